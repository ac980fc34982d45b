//! `bar`: a bar for each row, or for each value with its count.

use std::rc::Rc;

use super::facets::Facets;
use super::inputs::{Inputs, layer};
use super::options::{GROUPS, LABEL, NAMES, SCALES, TITLE, charting, tick_format};
use super::variables::{Coloring, Variable, complete_rows, number_scale};
use crate::data::{Cell, Cells, Groups, Kind, Tensor};
use crate::kernels::exec::parallel;
use crate::runtime::{Builtin, Call, Record, Result, Value};
use crate::syntax::error;
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Scale, Stroke, picked};
use crate::view::figures::{brief, figure};

/// Of the distance between neighbouring places, the share that their bars fill.
const FILLED: f64 = 0.76;
/// Of a bar's width, the share that the ends of its error line take.
const CAP: f64 = 0.3;

pub fn builtins() -> Vec<Builtin> {
    let own = &[
        (
            "horizontal = false",
            "Whether the bars lie, which leaves room for long names. The names are then on the y \
             axis.",
        ),
        ("stacked = false", "Whether the bars of one place stand on each other."),
        ("labels = false", "Whether each bar says its height, in its axis' format."),
        ("errors = none", "A column, a vector or a number: each bar's ±, as a line at its end."),
    ];
    vec![
        charting(
            "bar(data, x = none, y = none, color = none) | bar(x, y = none, color = none)",
            &[own, GROUPS, TITLE, NAMES, LABEL, SCALES],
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

/// What the bars show, with an item for each.
struct Bars {
    x: Variable,
    heights: Vec<f64>,
    /// Of the heights.
    name: String,
    coloring: Coloring,
    facets: Facets,
    errors: Option<Vec<f64>>,
    notes: Vec<String>,
}

fn bar(call: &mut Call) -> Result<Figure> {
    let (is_lying, is_stacked): (bool, bool) = (call.get("horizontal")?, call.get("stacked")?);
    let Bars { x, heights, name, coloring, facets, errors, notes } = Bars::read(call, is_stacked)?;
    let ((places, across), paint) = (places(&x), coloring.grouped(call)?);
    let slots = Groups::by(std::iter::once(x.cells()).chain(facets.cells()), x.len());
    let is_shared = slots.len() < x.len();
    let feet = if is_stacked { feet(&heights, &slots, &paint) } else { vec![0.0; x.len()] };
    let sides = sides(&places, Some(&paint).filter(|_| is_shared && !is_stacked));
    let bars: Vec<[f64; 4]> = (sides.zip(feet).zip(&heights))
        .map(|(((left, right), foot), height)| [left, foot, right, foot + height])
        .collect();
    let turned = |corners: Vec<[f64; 4]>| match is_lying {
        true => corners.into_iter().map(|[a, b, c, d]| [b, a, d, c]).collect(),
        false => corners,
    };

    let up = Axis::new(name, if errors.is_some() { Scale::Linear } else { number_scale(&heights) });
    let mut layers =
        vec![layer(call, Mark::Rectangles(turned(bars.clone())), paint, coloring.name())?];
    if call.get("labels")? {
        let texts =
            match tick_format(call, if is_lying { "x_format" } else { "y_format" }, &up.scale)? {
                Some(format) => heights
                    .iter()
                    .map(|&height| format.0(height).unwrap_or_else(|| figure(height)))
                    .collect(),
                None => brief(&heights),
            };
        let (bars, is_inside) =
            (turned(beyond_errors(&bars, errors.as_deref())), is_stacked && is_shared);
        let labels = Mark::BarLabels { bars, texts, is_lying, is_inside };
        let ground =
            if let Paint::Next = layers[0].paint { Paint::Same } else { layers[0].paint.clone() };
        layers.push(Layer::new(labels, ground));
    }
    let frame =
        if is_lying { Chart::new(up, from_the_top(across)) } else { Chart::new(across, up) };
    facets.figure(Chart { notes, ..frame }, |chart, items| {
        chart.layers.extend(layers.iter().map(|layer| layer.part(items)));
        if let Some(errors) = &errors {
            let ends = turned(error_lines(&picked(&bars, items), &picked(errors, items)));
            chart
                .layers
                .push(Layer::new(Mark::Segments { ends, stroke: Stroke::Solid }, Paint::Ink));
        }
        Ok(())
    })
}

impl Bars {
    fn read(call: &Call, is_stacked: bool) -> Result<Bars> {
        let mut inputs = Inputs::new(call, &["x", "y", "color"])?.with_roles(&["errors"]);
        let (x, y) = variables(&mut inputs)?;
        let coloring = inputs.coloring()?;
        if matches!((&coloring, call.value("data")), (Coloring::By(_), Value::Record(_))) {
            return Err(call.wrong("color", "a colour's name"));
        } else if y.is_none() {
            call.refuse(&["errors"], "needs `y`, since counted bars are not the rows")?;
        } else if is_stacked {
            call.refuse(&["errors"], "does not apply to stacked bars, whose ends are sums")?;
        }
        let (errors, facets) = (errors(&mut inputs)?, Facets::read(&mut inputs, x.len())?);
        let (mut rows, notes) = complete_rows(call, std::iter::once(&x).chain(&y))?;
        let by = if let Coloring::By(by) = &coloring { Some(by.cells()) } else { None };
        let keys = std::iter::once(x.cells()).chain(by).chain(facets.cells());
        let bars = Groups::by(&Vec::from_iter(keys.map(|cells| cells.take(&rows))), rows.len());
        let (heights, name) = match y {
            Some(y) if is_stacked => (y.take(&rows).numbers(call)?, y.name),
            Some(y) => {
                refuse_repeats(call, &x.take(&rows), &bars)?;
                (y.take(&rows).numbers(call)?, y.name)
            }
            None => {
                rows = picked(&rows, &bars.firsts);
                (bars.sizes.into_iter().map(f64::from).collect(), "count".to_owned())
            }
        };
        let (x, coloring, facets) = (x.take(&rows), coloring.take(&rows), facets.take(&rows));
        let errors = errors.map(|errors| picked(&errors, &rows));
        Ok(Bars { x, heights, name, coloring, facets, errors, notes })
    }
}

/// The bars' places, and their heights unless they count the rows.
fn variables(inputs: &mut Inputs) -> Result<(Variable, Option<Variable>)> {
    if let Value::Record(record) = inputs.call.value("data") {
        inputs.expect_rows(record.len());
        return fields(inputs.call, record);
    }
    let x = inputs.variable("x")?.ok_or_else(|| inputs.unnamed("\"x\", \"y\""))?;
    Ok(match inputs.variable("y")? {
        None if inputs.table.is_none() && x.cells().kind() == Kind::Number => {
            (Variable::counting(x.len()), Some(x))
        }
        y => (x, y),
    })
}

/// A missing one draws no line.
fn errors(inputs: &mut Inputs) -> Result<Option<Vec<f64>>> {
    let Some(variable) = inputs.amount("errors")? else { return Ok(None) };
    let errors = variable.numbers(inputs.call)?;
    let Some(row) = errors.iter().position(|&error| error < 0.0 || error.is_infinite()) else {
        return Ok(Some(errors));
    };
    let error =
        error!("an error is a finite size from 0 up, but row {row} has {}", figure(errors[row]))
            .hint("give how far the line reaches on each side of the bar's end");
    Err(variable.blame(inputs.call, error))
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

/// Each bar's two sides. The groups of `beside` stand side by side.
fn sides(places: &[f64], beside: Option<&Paint>) -> impl Iterator<Item = (f64, f64)> {
    let mut sorted = places.to_vec();
    parallel::sort_by(&mut sorted, f64::total_cmp);
    let distances = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    let width =
        FILLED * distances.filter(|&distance| distance > 0.0).reduce(f64::min).unwrap_or(1.0);
    let (codes, count) = match beside {
        Some(Paint::Groups { codes, names }) => (&codes[..], names.len() as f64),
        _ => (&[][..], 1.0),
    };
    places.iter().enumerate().map(move |(bar, place)| {
        let left =
            place + width * (codes.get(bar).map_or(0.0, |&code| f64::from(code)) / count - 0.5);
        (left, left + width / count)
    })
}

/// Where each bar of a stack starts. The groups go in their order, upwards from 0 or downwards.
fn feet(heights: &[f64], stacks: &Groups, paint: &Paint) -> Vec<f64> {
    let mut order = Vec::from_iter(0..heights.len());
    if let Paint::Groups { codes, .. } = paint {
        order.sort_by_key(|&bar| codes[bar]);
    }
    let (mut feet, mut ends) = (vec![0.0; heights.len()], vec![[0.0; 2]; stacks.len()]);
    for bar in order {
        let end = &mut ends[stacks.codes[bar] as usize][usize::from(heights[bar] < 0.0)];
        (feet[bar], *end) = (*end, *end + heights[bar]);
    }
    feet
}

/// A line through the end of each bar, and a cap at each end of that.
fn error_lines(bars: &[[f64; 4]], errors: &[f64]) -> Vec<[f64; 4]> {
    let lines = |(&[left, _, right, top], error): (&[f64; 4], &f64)| {
        let (middle, reach) = (left.midpoint(right), CAP * (right - left) / 2.0);
        let cap = |y: f64| [middle - reach, y, middle + reach, y];
        [[middle, top - error, middle, top + error], cap(top - error), cap(top + error)]
    };
    bars.iter().zip(errors).filter(|(_, error)| !error.is_nan()).flat_map(lines).collect()
}

/// The bars as long as they look with their error lines, which a label must clear.
fn beyond_errors(bars: &[[f64; 4]], errors: Option<&[f64]>) -> Vec<[f64; 4]> {
    let longer = |(bar, &[left, foot, right, top]): (usize, &[f64; 4])| {
        [left, foot, right, top + errors.map_or(0.0, |errors| errors[bar].max(0.0)).copysign(top)]
    };
    bars.iter().enumerate().map(longer).collect()
}

/// Names are read downwards.
fn from_the_top(axis: Axis) -> Axis {
    let Scale::Categories(names) = &axis.scale else { return axis };
    let last = names.len() as f64 - 0.5;
    axis.between(last, -0.5)
}
