//! What is done with finished plots: tiling them, viewing them and saving them.

use std::rc::Rc;

use super::options::{TITLE, plotting};
use crate::data::Text;
use crate::library::files::access::write;
use crate::runtime::{Builtin, Call, FromValue, Result, Value};
use crate::syntax::error;
use crate::view::chart::{Chart, EXACT, Figure, SHARP, Scale};

const MOST_TILES: usize = 400;
/// Of a saved picture, in pixels.
const LONGEST_SIDE: usize = 10_000;

pub fn builtins() -> Vec<Builtin> {
    vec![
        plotting("grid(plots, columns = none)", &[TITLE], grid)
            .about(
                "A list of plots as tiles of one picture, row by row. By default there are about \
                 as many columns as rows. Of one plot with facets, it sets their columns.",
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
    let columns = call.optional("columns", Call::count)?;
    if let [plot] = &plots[..]
        && plot.facet.is_some()
    {
        return Ok(Figure { columns: columns.unwrap_or(plot.columns), ..Figure::clone(plot) });
    }
    let charts: Vec<Chart> = plots.iter().flat_map(|plot| plot.tiles()).collect();
    let is_gallery = charts.iter().all(|chart| chart.x.scale == Scale::Hidden && chart.has_cells());
    let usual = match charts.len() {
        count @ 1.. if is_gallery => count.div_ceil(count.div_ceil(10)),
        count => Figure::usual_columns(count),
    };
    Ok(Figure::tiled(charts, columns.unwrap_or(usual)))
}

fn view(call: &mut Call) -> Result<()> {
    let figure: Rc<Figure> = call.get("plot")?;
    call.machine.host.view(&figure)
}

/// `save`, for a plot.
pub fn save(call: &Call, figure: &Figure) -> Result<()> {
    let is_svg = call.get::<Text>("path")?.to_lowercase().ends_with(".svg");
    let side = |call: &Call, name: &str| {
        let side = call.count(name).ok().filter(|&pixels| pixels <= LONGEST_SIDE);
        side.ok_or_else(|| {
            call.wrong(name, &format!("a whole number of pixels from 1 to {LONGEST_SIDE}"))
        })
    };
    let (width, height) = (call.optional("width", side)?, call.optional("height", side)?);
    let host = &call.machine.host;
    write(call, &["png", "svg"], |monitor| match (is_svg, width.or(height)) {
        (true, _) => Ok(figure.svg_of_size(width, height).into_bytes()),
        (false, None) => host.png(figure.svg(), SHARP),
        (false, Some(_)) => host.png(figure.svg_for_png(width, height, monitor)?, EXACT),
    })
}
