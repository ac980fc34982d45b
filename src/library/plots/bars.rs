//! `bar`: a bar for each row, or for each value with its count.

use std::rc::Rc;

use super::inputs::{Coloring, Inputs, Variable, complete_rows, layer, number_scale};
use super::options::{LABEL, NAMES, SCALES, TITLE, plotting};
use crate::data::{Cell, Cells, Groups, Kind, Tensor};
use crate::kernels::exec::parallel;
use crate::runtime::{Builtin, Call, Record, Result, Value};
use crate::syntax::error;
use crate::view::chart::{Axis, Chart, Mark, Paint, Scale};

/// Of the distance between neighbouring places, the share that their bars fill.
const FILLED: f64 = 0.76;

pub fn builtins() -> Vec<Builtin> {
    let horizontal = &[(
        "horizontal = false",
        "Whether the bars lie, which leaves room for long names. The names are then on the y axis.",
    )];
    vec![
        plotting(
            "bar(data, x = none, y = none, color = none) | bar(x, y = none, color = none)",
            &[TITLE, NAMES, LABEL, horizontal, SCALES],
            bar,
        )
        .about(
            "A bar of height `y` for each `x`, in the rows' order. Without `y`, the bars count \
             how often each `x` occurs. A lone vector of numbers, or a record of them, gives the \
             heights.\n\n\
             `color` is a column or a vector, whose groups get bars side by side, or a colour's \
             name.",
        )
        .example(r#"bar(dataset("penguins"), "island", color = "species")"#),
    ]
}

fn bar(call: &mut Call) -> Result<Chart> {
    let mut inputs = Inputs::new(call, &["x", "y", "color"])?;
    let (x, y) = match call.value("data") {
        Value::Record(record) => fields(call, record)?,
        _ => (
            inputs.variable("x")?.ok_or_else(|| inputs.unnamed("\"x\", \"y\""))?,
            inputs.variable("y")?,
        ),
    };
    let (x, y) = match y {
        None if inputs.table.is_none() && x.cells().kind() == Kind::Number => {
            (Variable::counting(x.len()), Some(x))
        }
        y => (x, y),
    };
    let coloring = inputs.coloring()?;
    if matches!((&coloring, call.value("data")), (Coloring::By(_), Value::Record(_))) {
        return Err(call.wrong("color", "a colour's name"));
    }
    let (rows, notes) = complete_rows(call, std::iter::once(&x).chain(&y))?;
    let (x, coloring) = (x.take(&rows), coloring.take(&rows));
    let by = if let Coloring::By(by) = &coloring { Some(by.cells()) } else { None };
    let bars = Groups::by(std::iter::once(x.cells()).chain(by), x.len());
    let (rows, heights, name) = match y {
        Some(y) => {
            refuse_repeats(call, &x, &bars)?;
            ((0..x.len() as u32).collect(), y.take(&rows).numbers(call)?, y.name)
        }
        None => (bars.firsts, bars.sizes.into_iter().map(f64::from).collect(), "count".to_owned()),
    };
    let coloring = coloring.take(&rows);
    let ((places, across), paint) = (places(&x.take(&rows)), coloring.grouped(call)?);
    let corners = sides(&places, &paint)
        .zip(&heights)
        .map(|((left, right), &height)| [left, 0.0, right, height]);
    let up = Axis::new(name, number_scale(&heights));
    let (chart, corners) = if call.get("horizontal")? {
        (Chart::new(up, from_the_top(across)), corners.map(|[a, b, c, d]| [b, a, d, c]).collect())
    } else {
        (Chart::new(across, up), corners.collect())
    };
    Ok(Chart {
        notes,
        ..chart.with(layer(call, Mark::Rectangles(corners), paint, coloring.name())?)
    })
}

fn fields(call: &Call, record: &Record) -> Result<(Variable, Option<Variable>)> {
    call.refuse(&["x", "y"], "does not apply to a record, whose fields are the bars")?;
    let height = |(_, value): (_, &Value)| match value.as_cell() {
        Some(Cell::Number(height)) => Ok(height),
        _ => Err(call.wrong("data", "a table, a vector, or a record of numbers")),
    };
    let heights = Cells::Numbers(record.iter().map(height).collect::<Result<_>>()?);
    let names: Tensor = record.iter().map(|(name, _)| name.clone()).collect();
    Ok((
        Variable::new("", "data", Rc::new(names)),
        Some(Variable::new("", "data", Rc::new(heights.into()))),
    ))
}

/// Bars in one place would hide each other.
fn refuse_repeats(call: &Call, x: &Variable, bars: &Groups) -> Result<()> {
    let Some((&first, size)) = bars.firsts.iter().zip(&bars.sizes).find(|&(_, &size)| size > 1)
    else {
        return Ok(());
    };
    let error =
        error!("{size} rows would share the bar for {}", x.cells().get(first as usize).quoted())
            .hint("make one row of them first, as in `summarize(data, by = \"x\", y = mean($y))`")
            .hint("or leave out `y` to count them, or draw their spread with `boxplot`");
    Err(x.blame(call, error))
}

/// Numbers and dates keep their distances. Names stand in the order in which they first appear.
fn places(x: &Variable) -> (Vec<f64>, Axis) {
    let (mut places, mut axis) = x.positions();
    if let Scale::Categories(sorted) = &axis.scale {
        let mut order = indexmap::IndexSet::new();
        places.iter_mut().for_each(|place| *place = order.insert_full(*place as usize).0 as f64);
        axis.scale = Scale::Categories(order.iter().map(|&code| sorted[code].clone()).collect());
    }
    (places, axis)
}

/// Each bar's two sides. Groups stand side by side only if some share a place.
fn sides(places: &[f64], paint: &Paint) -> impl Iterator<Item = (f64, f64)> {
    let mut sorted = places.to_vec();
    parallel::sort_by(&mut sorted, f64::total_cmp);
    let distances = || sorted.windows(2).map(|pair| pair[1] - pair[0]);
    let width =
        FILLED * distances().filter(|&distance| distance > 0.0).reduce(f64::min).unwrap_or(1.0);
    let (codes, count) = match paint {
        Paint::Groups { codes, names } if distances().any(|distance| distance == 0.0) => {
            (&codes[..], names.len() as f64)
        }
        _ => (&[][..], 1.0),
    };
    places.iter().enumerate().map(move |(bar, place)| {
        let left =
            place + width * (codes.get(bar).map_or(0.0, |&code| f64::from(code)) / count - 0.5);
        (left, left + width / count)
    })
}

/// Names are read downwards.
fn from_the_top(axis: Axis) -> Axis {
    let Scale::Categories(names) = &axis.scale else { return axis };
    let last = names.len() as f64 - 0.5;
    axis.between(last, -0.5)
}
