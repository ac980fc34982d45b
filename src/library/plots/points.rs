//! Plots with a point for each row: `scatter`, `line` and `pairs`.

use super::inputs::{Coloring, Inputs, Variable, complete_rows, layer};
use super::options::{LABEL, NAMES, SCALES, TITLE, plotting};
use crate::data::{Kind, Text};
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Stroke};

const MOST_PAIRED: usize = 16;

pub fn builtins() -> Vec<Builtin> {
    let dashed = &[("dashed = false", "Whether the line is dashed.")];
    vec![
        plotting(
            "scatter(data, x = none, y = none, color = none) | scatter(x, y, color = none)",
            &[TITLE, NAMES, LABEL, SCALES],
            scatter,
        )
        .about(
            "A point for each row. `x` and `y` are columns of `data`, by name, or vectors.\n\n\
             `color` is a column, a vector, or a colour's name. Texts, bools and up to 12 \
             different whole numbers make groups, each with its own colour and shape; other \
             numbers get a colour bar. `a + b` overlays two plots.",
        )
        .example(r#"scatter(dataset("mtcars"), "wt", "mpg", color = "cyl")"#),
        plotting(
            "line(data, x = none, y = none, color = none) | line(x, y, color = none) | line(y, \
             color = none)",
            &[TITLE, NAMES, LABEL, dashed, SCALES],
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
        plotting("pairs(data, color = none)", &[TITLE, LABEL], pairs)
            .about(
                "A scatter plot for each pair of a table's number columns. `color` is as in \
                 `scatter`.",
            )
            .example(r#"pairs(dataset("iris"), "species")"#),
    ]
}

fn scatter(call: &mut Call) -> Result<Chart> {
    let mut inputs = Inputs::new(call, &["x", "y", "color"])?;
    let (x, y) = coordinates(&mut inputs)?;
    let coloring = inputs.coloring()?;
    complete_rows(call, [&x, &y])?;
    let ((x, across), (y, up)) = (x.positions(), y.positions());
    let mark = Mark::Points { x, y, marker: Marker::Dot };
    Ok(Chart::new(across, up).with(layer(call, mark, coloring.graded(call)?, coloring.name())?))
}

/// A lone variable is drawn against its positions, and a table of just two numbers needs no names.
fn coordinates(inputs: &mut Inputs) -> Result<(Variable, Variable)> {
    match (inputs.variable("x")?, inputs.variable("y")?) {
        (Some(x), Some(y)) => Ok((x, y)),
        (Some(y), None) | (None, Some(y)) => Ok((Variable::counting(y.len()), y)),
        (None, None) => match &inputs.number_columns()[..] {
            [x, y] => Ok((x.clone(), y.clone())),
            _ => Err(inputs.unnamed("\"x\", \"y\"")),
        },
    }
}

fn line(call: &mut Call) -> Result<Chart> {
    let stroke = if call.get("dashed")? { Stroke::Dashed } else { Stroke::Solid };
    let mut inputs = Inputs::new(call, &["x", "y", "color"])?;
    if let Some(columns) = named_columns(&inputs)? {
        call.refuse(&["color", "label"], "does not apply to several columns, as each has its own")?;
        let x = inputs.variable("x")?.unwrap_or_else(|| Variable::counting(columns[0].len()));
        return lines(call, &x, &columns, stroke);
    }
    let (x, y) = coordinates(&mut inputs)?;
    let coloring = inputs.coloring()?;
    complete_rows(call, [&x, &y])?;
    let ((x, across), (y, up)) = (x.positions(), y.positions());
    let notes = Vec::from_iter(gaps(&x, &y, ""));
    let layer = layer(call, Mark::Line { x, y, stroke }, coloring.grouped(call)?, coloring.name())?;
    Ok(Chart { notes, ..Chart::new(across, up).with(layer) })
}

/// The columns that `y` lists, if it is a list of names rather than a value for each row.
fn named_columns(inputs: &Inputs) -> Result<Option<Vec<Variable>>> {
    let call = inputs.call;
    let (Some(table), Value::Tensor(tensor)) = (&inputs.table, call.value("y")) else {
        return Ok(None);
    };
    if tensor.kind() != Kind::Text || tensor.is_empty() {
        return Ok(None);
    }
    let column =
        |name: &Text| Ok(Variable::new(name, "y", call.about("y", table.column(name))?.clone()));
    match call.get::<Vec<Text>>("y").and_then(|names| names.iter().map(column).collect()) {
        Err(_) if tensor.len() == table.len() => Ok(None),
        columns => columns.map(Some),
    }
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

/// The triangle below the diagonal, as the other half would only mirror it.
fn pairs(call: &mut Call) -> Result<Figure> {
    let mut inputs = Inputs::new(call, &["x", "color"])?;
    if inputs.table.is_none() {
        return Err(call.wrong("data", "a table or a matrix"));
    }
    let (coloring, mut columns) = (inputs.coloring()?, inputs.number_columns());
    columns.retain(|column| !matches!(&coloring, Coloring::By(by) if by.name == column.name));
    if !(2..=MOST_PAIRED).contains(&columns.len()) {
        let error = error!(
            "`pairs` draws from 2 to {MOST_PAIRED} number columns, and this data has {}",
            columns.len()
        );
        return Err(call.blame("data", error.hint("choose columns with `select(data, […])`")));
    }
    let (rows, notes) = complete_rows(call, &columns)?;
    call.monitor().reserve(12.0 * (rows.len() * columns.len().pow(2)) as f64)?;
    let coloring = coloring.take(&rows);
    let paint = coloring.graded(call)?;
    let columns: Vec<_> = columns.iter().map(|column| column.take(&rows).positions()).collect();
    let (side, mut charts) = (columns.len() - 1, Vec::new());
    for (row, (y, up)) in columns[1..].iter().enumerate() {
        for (x, across) in &columns[..=row] {
            let mark = Mark::Points { x: x.clone(), y: y.clone(), marker: Marker::Dot };
            let chart = Chart::new(across.clone(), up.clone()).with(layer(
                call,
                mark,
                paint.clone(),
                coloring.name(),
            )?);
            charts.push(Chart { notes: notes.clone(), ..chart });
        }
        charts.resize(side * (row + 1), Chart::new(Axis::hidden(), Axis::hidden()));
    }
    Ok(Figure::tiled(charts, side))
}
