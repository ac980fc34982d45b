//! Lines across a plot and words on it, to be added to it with `+`.

use std::rc::Rc;

use super::facets::Facets;
use super::inputs::{color, layer};
use super::options::{LABEL, PLAIN_COLOR, plotting};
use super::variables::{Variable, complete_rows};
use crate::data::Cells;
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::{error, plural};
use crate::view::chart::{Chart, Figure, Layer, Mark, Paint};

const MOST_ITEMS: usize = 1000;

pub fn builtins() -> Vec<Builtin> {
    let facet = &[(
        "facet = none",
        "The value of the one facet that it belongs in, or a vector with one for each. By default \
         it is in all.",
    )];
    vec![
        plotting("hline(y)", &[LABEL, PLAIN_COLOR, facet], |call| {
            guides(call, "y", Mark::Horizontal)
        })
        .about(
            "A dashed line across the plot that it is added to, at the height `y`, or at each \
                 of several.",
        )
        .example("values = normal(50)\nline(values) + hline(mean(values), label = \"mean\")"),
        plotting("vline(x)", &[LABEL, PLAIN_COLOR, facet], |call| {
            guides(call, "x", Mark::Vertical)
        })
        .about(
            "A dashed upright line at `x`, which is a number, a date or a category, or a \
                 vector of them.",
        )
        .example("histogram(normal(500)) + vline([-1.96, 1.96], color = \"red\")"),
        plotting("annotate(x, y, text)", &[PLAIN_COLOR, facet], annotate)
            .about(
                "Words beside the place `x`, `y` of the plot that it is added to, where they \
                 cover the least. Each of the three may also be a vector, for several notes.",
            )
            .example(
                "line(dataset(\"nile\"), \"year\", \"flow\") + annotate(1913, 456, \"the driest \
                 year\")",
            ),
    ]
}

fn guides(call: &Call, name: &'static str, mark: fn(f64) -> Mark) -> Result<Figure> {
    let count = longest(call, &[name, "facet"])?;
    let ((positions, axis), paint) = (places(call, name, count)?.positions(), paint(call)?);
    let mut frame = Chart::default();
    *(if name == "x" { &mut frame.x } else { &mut frame.y }) = axis;
    facets(call, count)?.figure(frame, |chart, rows| {
        for &row in rows {
            chart.layers.push(layer(call, mark(positions[row as usize]), paint.clone(), "")?);
        }
        Ok(())
    })
}

fn annotate(call: &mut Call) -> Result<Figure> {
    let count = longest(call, &["x", "y", "text", "facet"])?;
    let (x, across) = places(call, "x", count)?.positions();
    let (y, up) = places(call, "y", count)?.positions();
    let words = Mark::Labels { x, y, texts: values(call, "text", count)?.texts() };
    facets(call, count)?.split(Chart::new(across, up).with(Layer::new(words, paint(call)?)))
}

/// The length of the longest of these arguments, each of which is a value or a vector.
fn longest(call: &Call, names: &[&str]) -> Result<usize> {
    let mut longest = 1;
    for name in names.iter().filter(|name| call.has(name)) {
        match call.get::<Cells>(name)?.len() {
            count @ 1..=MOST_ITEMS => longest = longest.max(count),
            _ => return Err(call.wrong(name, &format!("a value, or up to {MOST_ITEMS} of them,"))),
        }
    }
    Ok(longest)
}

/// One value stands for all `count`.
fn values(call: &Call, name: &'static str, count: usize) -> Result<Variable> {
    let cells = match call.get::<Cells>(name)? {
        cells if cells.len() == 1 => cells.take(&vec![0; count]),
        cells if cells.len() == count => cells,
        cells => {
            let error = error!(
                "`{name}` has {}, but another argument has {count}",
                plural(cells.len(), "value")
            );
            return Err(call.blame(name, error.hint(format!("give it one, or {count}"))));
        }
    };
    Ok(Variable::new("", name, Rc::new(cells.into())))
}

fn places(call: &Call, name: &'static str, count: usize) -> Result<Variable> {
    let places = values(call, name, count)?;
    let is_complete = complete_rows(call, [&places]).is_ok_and(|(rows, _)| rows.len() == count);
    if is_complete { Ok(places) } else { Err(call.wrong(name, "a finite value, or several,")) }
}

fn facets(call: &Call, count: usize) -> Result<Facets> {
    let by = call.optional("facet", |call, _| values(call, "facet", count))?;
    Facets::new(call, Vec::from_iter(by), count)
}

fn paint(call: &Call) -> Result<Paint> {
    if call.has("color") { color(call, "color", &[]) } else { Ok(Paint::Ink) }
}
