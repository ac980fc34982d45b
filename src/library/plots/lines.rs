//! Plots that join the rows in their order: `line` and `band`.

use super::facets::Facets;
use super::inputs::{Inputs, layer};
use super::options::{GROUPS, LABEL, NAMES, SCALES, TITLE, charting};
use super::variables::{Coloring, Variable, complete_rows};
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Stroke};

pub fn builtins() -> Vec<Builtin> {
    let strokes = &[
        ("dashed = false", "Whether the line is dashed."),
        ("step = false", "Whether each value holds until the next x, as a price or a stock does."),
    ];
    let color = &[(
        "color = none",
        "A column or a vector, for a band for each of its values, or a colour's name.",
    )];
    vec![
        charting(
            "line(data, x = none, y = none, color = none) | line(x, y, color = none) | line(y, \
             color = none)",
            &[strokes, GROUPS, TITLE, NAMES, LABEL, SCALES],
            line,
        )
        .about(
            "A line through the rows, in their order. A missing value breaks it. Without `x`, the \
             values are drawn against 0, 1, 2, …\n\n\
             `y` may name several columns, for a line each. `color` is a column or a vector, for \
             a line for each of its values, or a colour's name.",
        )
        .example(
            "x = linspace(0, 2 * pi, 100)\n\
             line(x, sin(x), label = \"sin\") + line(x, cos(x), label = \"cos\")",
        ),
        charting(
            "band(data, x = none, lower = none, upper = none) | band(x, lower, upper)",
            &[color, GROUPS, TITLE, NAMES, LABEL, SCALES],
            band,
        )
        .about(
            "A see-through area between `lower` and `upper`, through the rows in their order, \
             such as a forecast's interval. Either may be one number. A missing value breaks it. Added to a line, it takes \
             that line's colour.",
        )
        .example(
            "ahead = forecast(ets(dataset(\"nile\").flow), 10)\n\
             line(ahead, \"step\", \"mean\") + band(ahead, \"step\", \"lower\", \"upper\")",
        ),
    ]
}

fn line(call: &mut Call) -> Result<Figure> {
    let stroke = if call.get("dashed")? { Stroke::Dashed } else { Stroke::Solid };
    let mut inputs = Inputs::new(call, &["x", "y", "color"])?;
    let (rows, mut chart) = if let Some(columns) = inputs.named_columns("y")? {
        call.refuse(&["color", "label"], "does not apply to several columns, as each has its own")?;
        let x = inputs.variable("x")?.unwrap_or_else(|| Variable::counting(columns[0].len()));
        (x.len(), lines(call, &x, &columns, stroke)?)
    } else {
        let ((x, y), coloring) = (inputs.coordinates()?, inputs.coloring()?);
        complete_rows(call, [&x, &y])?;
        let ((x, across), (y, up)) = (x.positions(), y.positions());
        let (rows, notes) = (x.len(), Vec::from_iter(gaps(&x, &y, "")));
        let line =
            layer(call, Mark::Line { x, y, stroke }, coloring.grouped(call)?, coloring.name())?;
        (rows, Chart { notes, ..Chart::new(across, up).with(line) })
    };
    let is_stepped = call.get("step")?;
    chart.layers.iter_mut().for_each(|line| line.is_stepped = is_stepped);
    Facets::read(&mut inputs, rows)?.split(chart)
}

fn lines(call: &Call, x: &Variable, columns: &[Variable], stroke: Stroke) -> Result<Chart> {
    let (x, across) = x.positions();
    let mut chart = Chart::new(across, Axis::default());
    for column in columns {
        let y = column.numbers(call)?;
        chart.notes.extend(gaps(&x, &y, &format!(" of {}", column.name)));
        let line = Layer::new(Mark::Line { x: x.clone(), y, stroke }, Paint::Next);
        chart.layers.push(line.labelled(&column.name));
    }
    Ok(chart)
}

fn gaps(x: &[f64], y: &[f64], of: &str) -> Option<String> {
    let count = x.iter().zip(y).filter(|(x, y)| x.is_nan() || y.is_nan()).count();
    (count > 0).then(|| format!("Not drawn: {}{of} with a missing value.", plural(count, "point")))
}

fn band(call: &mut Call) -> Result<Figure> {
    let mut inputs = Inputs::new(call, &["x", "lower", "upper"])?.with_roles(&["color"]);
    let (Some(x), Some(lower), Some(upper)) =
        (inputs.variable("x")?, inputs.amount("lower")?, inputs.amount("upper")?)
    else {
        return Err(inputs.unnamed("\"x\", \"lower\", \"upper\""));
    };
    let (facets, coloring) = (Facets::read(&mut inputs, x.len())?, inputs.coloring()?);
    let ((x, across), lower, upper) = (x.positions(), lower.numbers(call)?, upper.numbers(call)?);
    let is_whole =
        |row: &usize| x[*row].is_finite() && !lower[*row].is_nan() && !upper[*row].is_nan();
    let notes = match x.len() - (0..x.len()).filter(is_whole).count() {
        0 => Vec::new(),
        all if all == x.len() => {
            return Err(error!("`band` has nothing to draw: every row has a missing value"));
        }
        count => vec![format!("No band for {} with a missing value.", plural(count, "row"))],
    };
    let paint = match coloring {
        Coloring::Plain(Paint::Next) => Paint::Same,
        _ => coloring.grouped(call)?,
    };
    let band = layer(call, Mark::Band { x, lower, upper }, paint, coloring.name())?;
    facets.split(Chart { notes, ..Chart::new(across, Axis::default()).with(band) })
}
