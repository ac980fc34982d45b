//! Plots of a grid of values: `heatmap`, `image` and `contour`.

use ndarray::Array2;

use super::inputs::{color, layer};
use super::options::{LABEL, NAMES, PLAIN_COLOR, SCALES, TITLE, plotting};
use super::variables::amounts;
use crate::data::parse::numbers::parse_number;
use crate::data::{Kind, Table};
use crate::kernels::exec::room;
use crate::kernels::stats::descriptive::{all_finite, extent};
use crate::runtime::{Builtin, Call, FromValue, Origin, Result, Value};
use crate::syntax::{error, plural};
use crate::view::chart::{
    self, Axis, Chart, Mark, Paint, Ramp, Scale, Stroke, matrix_cells, round_numbers,
};
use crate::view::figures::label;
use crate::view::figures::significant;

/// Points along each side, when `contour` is given only the ends.
const FINENESS: usize = 81;

pub fn builtins() -> Vec<Builtin> {
    let levels = &[("levels = 10", "About how many curves to draw, or a vector of their heights.")];
    vec![
        plotting("heatmap(matrix)", &[TITLE, NAMES, LABEL], heatmap)
            .about(
                "Each cell of a matrix as a colour, with the first row on top. The rows of what \
                 `pivot`, `cor` and `confusion` give are named by their labels. In any other \
                 table, so are they by a first column that does not hold numbers, or if all the \
                 other columns are named by numbers. Values on both sides of 0 are blue and red.",
            )
            .example(r#"heatmap(cor(dataset("mtcars")[["mpg", "wt", "hp"]]))"#),
        plotting("image(matrix)", &[TITLE, NAMES], image)
            .about(
                "A matrix as shades of grey, or channel × height × width with 1 or 3 channels, as \
                 `read_image` gives. 0 is black and 1 is white; if values lie beyond those, the \
                 least and the greatest are.",
            )
            .example("image(eye(8))"),
        plotting("contour(f, x, y)", &[TITLE, NAMES, LABEL, levels, PLAIN_COLOR, SCALES], contour)
            .about(
                "The curves along which `f(x, y)` is constant. `x` and `y` are the two ends of \
                 each axis, or all the points at which to call `f`. `f` may also be a matrix, \
                 with a row for each `y`.",
            )
            .example("contour(fn(x, y) => x^2 + 3 * y^2, [-3, 3], [-2, 2])"),
    ]
}

fn heatmap(call: &mut Call) -> Result<Chart> {
    let (matrix, across, down) = match call.value("matrix") {
        Value::Table(table) => {
            call.about("matrix", labelled(table, call.value("matrix").origin()))?
        }
        Value::Tensor(tensor) if tensor.axes() == 2 => {
            room::ask::<f64>(tensor.cells().len());
            let matrix = call.about("matrix", tensor.matrix())?.into_owned();
            (matrix, Axis::new("", Scale::Whole), Axis::new("", Scale::Whole))
        }
        _ => return Err(call.wrong("matrix", "a matrix or a table")),
    };
    let ((rows, columns), values) = (matrix.dim(), Vec::from_iter(matrix));
    let gaps = values.iter().filter(|value| !value.is_finite()).count();
    if gaps == values.len() {
        return Err(
            call.blame("matrix", error!("this has no finite numbers, so there is nothing to draw"))
        );
    }
    let mark = matrix_cells(&values, (rows, columns));
    let values =
        values.into_iter().map(|value| if value.is_finite() { value } else { f64::NAN }).collect();
    let cells = layer(call, mark, amounts(values), "")?;
    let notes = Vec::from_iter(
        (gaps > 0)
            .then(|| format!("Grey: {} with a missing or infinite value.", plural(gaps, "cell"))),
    );
    Ok(Chart { notes, ..Chart::new(across, down.between(rows as f64 - 0.5, -0.5)).with(cells) })
}

/// A table's numbers, and axes that name its columns and rows.
fn labelled(table: &Table, origin: Option<&Origin>) -> Result<(Array2<f64>, Axis, Axis)> {
    let mut names: Vec<String> = table.names().iter().map(ToString::to_string).collect();
    let is_word = |name: &String| parse_number(name).is_none();
    let heads_numbers = names.len() > 1 && is_word(&names[0]) && !names[1..].iter().any(is_word);
    let labels = match (origin, table.columns().first()) {
        (Some(Origin::RowLabels(count, _)), _) => *count,
        (_, Some(first)) => usize::from(heads_numbers || first.kind() != Kind::Number),
        _ => 0,
    };
    let name_of = |row: usize| {
        let cells = table.columns()[..labels].iter().map(|column| label(&column.cells().get(row)));
        cells.collect::<Vec<_>>().join(", ")
    };
    let heading = names.drain(..labels).collect::<Vec<_>>().join(", ");
    let down = match labels {
        0 => Axis::new("", Scale::Whole),
        _ => Axis::new(heading, Scale::Categories((0..table.len()).map(name_of).collect())),
    };
    Ok((table.select(&names)?.matrix()?, Axis::new("", Scale::Categories(names)), down))
}

fn image(call: &mut Call) -> Result<Chart> {
    let wrong =
        || call.wrong("matrix", "a matrix, or channel × height × width with 1 or 3 channels,");
    let Value::Tensor(tensor) = call.value("matrix") else { return Err(wrong()) };
    let (channels, rows, columns) = match *tensor.shape() {
        [rows, columns] if !tensor.cells().is_empty() => (1, rows, columns),
        [channels @ (1 | 3), rows, columns] if !tensor.cells().is_empty() => {
            (channels, rows, columns)
        }
        _ => {
            return Err(wrong().hint(
                "`reshape` makes a matrix of a row of pixels, and `grid` tiles several images",
            ));
        }
    };
    let values = call.about("matrix", tensor.numbers())?;
    if !all_finite(&values) {
        let error = error!("an image cannot have missing or infinite values")
            .hint("`heatmap` shows where they are");
        return Err(call.blame("matrix", error));
    }
    let (low, high) = match extent(&values) {
        (low, high) if low < high && (low < 0.0 || high > 1.0) => (low, high),
        _ => (0.0, 1.0),
    };
    let level =
        |value: f64| (255.0 * (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)).round() as u8;
    let pixel = |place: usize| {
        [0, 1, 2].map(|channel| level(values[channel % channels * rows * columns + place]))
    };
    Ok(chart::image((0..rows * columns).map(pixel).collect(), columns))
}

fn contour(call: &mut Call) -> Result<Chart> {
    let (x, y) = (grid_line(call, "x")?, grid_line(call, "y")?);
    let heights = heights(call, &x, &y)?;
    let finite: Vec<f64> = heights.iter().copied().filter(|height| height.is_finite()).collect();
    let (low, high) = extent(&finite);
    if low >= high {
        return Err(call.blame(
            "f",
            error!("`f` has no two different finite values here, so it has no contours"),
        ));
    }
    let levels = match call.value("levels") {
        Value::Tensor(_) => call
            .get::<Vec<f64>>("levels")
            .ok()
            .filter(|levels| all_finite(levels) && (1..=100).contains(&levels.len())),
        _ => call.count("levels").ok().filter(|&count| count <= 50).map(|count| {
            let round = round_numbers(low, high, count + count / 2);
            Some(round)
                .filter(|round| !round.is_empty())
                .unwrap_or_else(|| vec![low.midpoint(high)])
        }),
    };
    let levels = levels.ok_or_else(|| {
        call.wrong("levels", "a number from 1 to 50, or a vector of up to 100 heights,")
    })?;
    let paint = match levels.len() {
        _ if call.has("color") => color(call, "color", &[])?,
        1 => Paint::Ink,
        _ => Paint::Amounts { values: levels.clone(), ramp: Ramp::Rising },
    };
    let mut chart = Chart::default();
    if finite.len() < heights.len() {
        chart = chart.noted(format!(
            "No curves near {} where the height is missing or infinite.",
            plural(heights.len() - finite.len(), "point")
        ));
    }
    if !levels.iter().any(|level| (low..high).contains(level)) {
        chart = chart.noted(format!(
            "No curves: the heights run only from {} to {}.",
            significant(low, 4),
            significant(high, 4)
        ));
    }
    Ok(chart.with(layer(
        call,
        Mark::Contours { x, y, heights, levels, stroke: Stroke::Solid },
        paint,
        "",
    )?))
}

/// The places along one side of the grid.
fn grid_line(call: &Call, name: &str) -> Result<Vec<f64>> {
    let places = call.get::<Vec<f64>>(name).unwrap_or_default();
    if places.len() < 2 || !all_finite(&places) || !places.is_sorted_by(|a, b| a < b) {
        return Err(call
            .wrong(name, "two or more rising numbers")
            .hint("give the ends of the axis, such as `[-3, 3]`"));
    }
    let count = match call.value("f") {
        Value::Tensor(matrix) if matrix.axes() == 2 => {
            matrix.shape()[usize::from(name == "x")].max(2)
        }
        _ => FINENESS,
    };
    let [low, high] = places[..] else { return Ok(places) };
    let fractions = (0..count).map(|step| step as f64 / (count - 1) as f64);
    Ok(fractions.map(|fraction| low * (1.0 - fraction) + high * fraction).collect())
}

fn heights(call: &mut Call, x: &[f64], y: &[f64]) -> Result<Vec<f64>> {
    let f = call.value("f").clone();
    match &f {
        Value::Tensor(matrix) if matrix.shape() == [y.len(), x.len()] => {
            return Ok(room::owned(call.about("f", matrix.numbers())?));
        }
        _ if f.is_function() => call.monitor().reserve(16.0 * x.len() as f64 * y.len() as f64)?,
        _ => {
            return Err(call.wrong(
                "f",
                &format!("a function of x and y, or a {} × {} matrix,", y.len(), x.len()),
            ));
        }
    }
    let mut height = |x: f64, y: f64| {
        let value = call.apply(&f, &[x.into(), y.into()])?;
        f64::from_value(&value).ok_or_else(|| {
            call.blame("f", error!("`f` must give a number, but gave {}", value.describe()))
        })
    };
    y.iter().flat_map(|&y| x.iter().map(move |&x| (x, y))).map(|(x, y)| height(x, y)).collect()
}
