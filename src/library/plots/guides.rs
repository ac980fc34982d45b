//! Lines across a plot, to be added to it with `+`.

use std::rc::Rc;

use super::inputs::{Variable, color, complete_rows, layer};
use super::options::{LABEL, PLAIN_COLOR, plotting};
use crate::data::Cells;
use crate::runtime::{Builtin, Call, Result};
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint};

const MOST_LINES: usize = 1000;

pub fn builtins() -> Vec<Builtin> {
    vec![
        plotting("hline(y)", &[LABEL, PLAIN_COLOR], |call| {
            guides(call, "y", Mark::Horizontal).map(|(y, layers)| Chart {
                y,
                layers,
                ..Chart::default()
            })
        })
        .about(
            "A dashed line across the plot that it is added to, at the height `y`, or at each of \
             several.",
        )
        .example("values = normal(50)\nline(values) + hline(mean(values), label = \"mean\")"),
        plotting("vline(x)", &[LABEL, PLAIN_COLOR], |call| {
            guides(call, "x", Mark::Vertical).map(|(x, layers)| Chart {
                x,
                layers,
                ..Chart::default()
            })
        })
        .about(
            "A dashed upright line at `x`, which is a number, a date or a category, or a vector \
             of them.",
        )
        .example("histogram(normal(500)) + vline([-1.96, 1.96], color = \"red\")"),
    ]
}

fn guides(call: &Call, name: &'static str, mark: fn(f64) -> Mark) -> Result<(Axis, Vec<Layer>)> {
    let places = Variable::new("", name, Rc::new(call.get::<Cells>(name)?.into()));
    if places.len() > MOST_LINES
        || !complete_rows(call, [&places]).is_ok_and(|(rows, _)| rows.len() == places.len())
    {
        return Err(call.wrong(name, &format!("a finite value, or up to {MOST_LINES} of them,")));
    }
    let paint = if call.has("color") { color(call, "color", &[])? } else { Paint::Ink };
    let (positions, axis) = places.positions();
    let layers =
        positions.into_iter().map(|position| layer(call, mark(position), paint.clone(), ""));
    Ok((axis, layers.collect::<Result<_>>()?))
}
