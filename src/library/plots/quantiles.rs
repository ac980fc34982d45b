//! `qq_plot`: a sample's quantiles against a distribution's.

use super::facets::Facets;
use super::inputs::{Inputs, layer};
use super::options::{LABEL, NAMES, SCALES, TITLE, plotting};
use super::variables::{Variable, complete_rows};
use crate::data::groups::sorted_numbers;
use crate::kernels::stats::distributions::Distribution;
use crate::kernels::stats::quantile_plot::QuantilePlot;
use crate::library::arguments::{title_of, vector};
use crate::runtime::{Builtin, Call, Result};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Stroke, picked};

pub fn builtins() -> Vec<Builtin> {
    let facet = &[("facet = none", "A vector, for a panel for each of its values.")];
    vec![
        plotting("qq_plot(x, d = none)", &[facet, TITLE, NAMES, LABEL, SCALES], qq_plot)
            .about(
                "The sorted values against what a distribution would give in their places, by \
                 default `dist.normal()`. If they have its shape, whatever their centre and \
                 spread, the points follow the line, which runs through the quartiles.",
            )
            .example(r#"qq_plot(dataset("mtcars").mpg)"#),
    ]
}

fn qq_plot(call: &mut Call) -> Result<Figure> {
    let law = call.optional("d", Call::get)?.unwrap_or(Distribution::STANDARD_NORMAL);
    let sample = Variable::new(&title_of(call, "x"), "x", vector(call, "x")?);
    let (rows, notes) = complete_rows(call, [&sample])?;
    let mut inputs = Inputs::new(call, &[])?;
    inputs.expect_rows(sample.len());
    let (facets, values) =
        (Facets::read(&mut inputs, sample.len())?, sample.take(&rows).numbers(call)?);
    let frame = Chart::new(Axis::linear(format!("quantiles of {law}")), Axis::linear(&sample.name));
    facets.take(&rows).figure(Chart { notes, ..frame }, |chart, rows| {
        let (guide, points) = marks(picked(&values, rows), &law);
        chart.layers = vec![Layer::new(guide, Paint::Muted), layer(call, points, Paint::Next, "")?];
        Ok(())
    })
}

/// The line and the points.
fn marks(mut values: Vec<f64>, law: &Distribution) -> (Mark, Mark) {
    let y = sorted_numbers(&values, false);
    let QuantilePlot { expected: x, guide: [ends, heights] } = QuantilePlot::of(&mut values, law);
    let guide = Mark::Line { x: ends, y: heights, stroke: Stroke::Dashed };
    (guide, Mark::Points { x, y, marker: Marker::Dot })
}
