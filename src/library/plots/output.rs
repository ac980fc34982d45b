//! What is done with finished plots: tiling them, viewing them and saving them.

use std::rc::Rc;

use super::options::{TITLE, plotting};
use crate::data::Text;
use crate::library::files::access::write;
use crate::runtime::{Builtin, Call, FromValue, Result, Value};
use crate::syntax::error;
use crate::view::chart::{Chart, Figure, Scale};

const MOST_TILES: usize = 400;

pub fn builtins() -> Vec<Builtin> {
    vec![
        plotting("grid(plots, columns = none)", &[TITLE], grid)
            .about(
                "A list of plots as tiles of one picture, row by row. By default there are about \
                 as many columns as rows.",
            )
            .example(
                "cars = dataset(\"mtcars\")\n\
                 grid([histogram(cars, \"mpg\"), scatter(cars, \"wt\", \"mpg\")])",
            ),
        Builtin::new("view(plot)", view)
            .about(
                "Opens a plot in the system's picture viewer. It works only at the prompt, since \
                 a script starts no other programs.",
            )
            .example("p = line([1, 4, 9])\n# At the prompt: view(p)")
            .with_effect(),
    ]
}

fn grid(call: &mut Call) -> Result<Figure> {
    let plots = match call.value("plots") {
        Value::List(plots) => {
            plots.iter().map(Rc::<Figure>::from_value).collect::<Option<Vec<_>>>()
        }
        _ => None,
    };
    let plots = plots
        .filter(|plots| !plots.is_empty())
        .ok_or_else(|| call.wrong("plots", "a list of plots"))?;
    let count: usize = plots.iter().map(|plot| plot.charts.len()).sum();
    if count > MOST_TILES {
        return Err(call.blame(
            "plots",
            error!("`grid` tiles at most {MOST_TILES} charts, and these are {count}"),
        ));
    }
    let charts: Vec<Chart> = plots.iter().flat_map(|plot| tiles(plot)).collect();
    let is_gallery = charts.iter().all(|chart| chart.x.scale == Scale::Hidden && chart.has_cells());
    let usual = match charts.len() {
        count if is_gallery => count.div_ceil(count.div_ceil(10)),
        count @ ..=3 => count,
        count => (count as f64).sqrt().ceil() as usize,
    };
    Ok(Figure::tiled(charts, call.optional("columns", Call::count)?.unwrap_or(usual)))
}

/// A plot's charts, of which the first takes over its title.
fn tiles(plot: &Figure) -> Vec<Chart> {
    let mut charts: Vec<Chart> =
        plot.charts.iter().filter(|chart| !chart.layers.is_empty()).cloned().collect();
    if let (Some(title), Some(first)) = (&plot.title, charts.first_mut()) {
        first.title = Some(
            first.title.as_ref().map_or_else(|| title.clone(), |own| format!("{title}: {own}")),
        );
    }
    charts
}

fn view(call: &mut Call) -> Result<()> {
    let figure: Rc<Figure> = call.get("plot")?;
    call.machine.host.view(&figure)
}

/// `save`, for a plot.
pub fn save(call: &Call, figure: &Figure) -> Result<()> {
    let is_svg = call.get::<Text>("path")?.to_lowercase().ends_with(".svg");
    write(
        call,
        &["png", "svg"],
        |_| if is_svg { Ok(figure.svg().into_bytes()) } else { figure.png() },
    )
}
