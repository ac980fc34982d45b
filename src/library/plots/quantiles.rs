//! `qq_plot`: a sample's quantiles against a distribution's.

use super::facets::Facets;
use super::inputs::{Inputs, layer};
use super::options::{LABEL, NAMES, SCALES, TITLE, plotting};
use super::variables::{Variable, complete_rows};
use crate::data::groups::sorted_numbers;
use crate::kernels::exec::parallel;
use crate::kernels::stats::descriptive::quantiles;
use crate::kernels::stats::distributions::Distribution;
use crate::library::arguments::{title_of, vector};
use crate::runtime::{Builtin, Call, Result};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Stroke, picked};

/// About how many cells of plain arithmetic one quantile costs.
const QUANTILE_COST: usize = 100;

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
    // The plotting positions of R's `ppoints`.
    let (count, offset) = (y.len() as f64, if y.len() <= 10 { 0.375 } else { 0.5 });
    let x = parallel::generate(y.len(), QUANTILE_COST, |place| {
        law.quantile((place as f64 + 1.0 - offset) / (count + 1.0 - 2.0 * offset))
    });
    let (found, [first, third]) =
        (quantiles(&mut values, &[0.25, 0.75]), [0.25, 0.75].map(|share| law.quantile(share)));
    let ends = vec![x[0], x[x.len() - 1]];
    let height = |x: &f64| found[0] + (found[1] - found[0]) * (x - first) / (third - first);
    let guide =
        Mark::Line { y: ends.iter().map(height).collect(), x: ends, stroke: Stroke::Dashed };
    (guide, Mark::Points { x, y, marker: Marker::Dot })
}
