//! The biplot and the scree plot.

use super::Components;
use crate::kernels::stats::descriptive::extent;
use crate::models::framework::explanation::leading;
use crate::models::framework::inputs::NewRows;
use crate::models::framework::pictures::{complete_only, row_names, strewn};
use crate::runtime::{Call, Result};
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Scale, Stroke};
use crate::view::figures::{percent, significant};

/// Only the longest arrows are drawn.
const MOST_ARROWS: usize = 13;
/// The longest arrow goes this fraction of the way to the farthest row.
const ARROW_REACH: f64 = 0.9;
/// With one component, the arrows lie one above the other, this far apart.
const ARROW_SPACING: f64 = 0.15;
const BAR_HALF_WIDTH: f64 = 0.4;

/// The rows on the first two components, and an arrow for each input's loadings. A loaded model
/// without `data` has only the arrows.
pub fn biplot(model: &Components, call: &Call) -> Result<Chart> {
    let rows = match call.has("data") {
        true => Some(NewRows::read(call, "data", &model.encoder)?.rows),
        false => model.kept.get().ok().cloned(),
    };
    let explained = &model.fit.explained;
    let axis = |index: usize| match explained.get(index) {
        Some(&fraction) => {
            Axis::linear(format!("pc{} ({} of the variance)", index + 1, percent(fraction)))
        }
        None => Axis::hidden(),
    };
    let (mut chart, mut reach) = (Chart::new(axis(0), axis(1)), None);
    chart.has_equal_units = explained.len() > 1;
    if let Some(rows) = &rows {
        let encoded = call.about("data", model.encoder.encode(rows, call.monitor()))?;
        let scores = model.fit.projection.leading(2).apply(encoded.x.view(), call.monitor())?;
        reach = Some(extent(&scores.iter().map(|score| score.abs()).collect::<Vec<_>>()).1);
        let up = if scores.ncols() > 1 {
            scores.column(1).to_vec()
        } else {
            strewn(&vec![0.0; scores.nrows()], 1)
        };
        let (x, y) = (scores.column(0).to_vec(), up);
        chart
            .layers
            .push(Layer::points(x.clone(), y.clone()).painted(Paint::Muted).labelled("row"));
        if let Some(names) = row_names(call, rows.len())? {
            let texts = complete_only(names, encoded.places.as_deref());
            chart.layers.push(Layer::new(Mark::Labels { x, y, texts }, Paint::Muted));
        }
    } else {
        call.refuse(&["labels"], "names rows, which a loaded model draws only if given `data`")?;
    }
    let inputs = model.encoder.columns.len();
    let cut = if inputs > MOST_ARROWS {
        format!(", with the {MOST_ARROWS} strongest of {inputs} inputs")
    } else {
        String::new()
    };
    let title = if rows.is_some() { "Biplot" } else { "Loadings" };
    chart.layers.extend(arrows(model, reach.filter(|reach| *reach > 0.0)));
    Ok(chart.titled(format!("{title}{cut}")))
}

/// Stretched to suit rows that `reach` so far from the origin.
fn arrows(model: &Components, reach: Option<f64>) -> [Layer; 2] {
    let loadings = &model.fit.loadings;
    let loading = |input: usize, axis: usize| loadings.get((input, axis)).copied().unwrap_or(0.0);
    let lengths: Vec<f64> =
        (0..loadings.nrows()).map(|input| loading(input, 0).hypot(loading(input, 1))).collect();
    let stretch = reach.map_or(1.0, |reach| ARROW_REACH * reach / extent(&lengths).1);
    let inputs = leading(&lengths, MOST_ARROWS);
    let arrow = |(rank, &input): (usize, &usize)| {
        let level = if loadings.ncols() > 1 { 0.0 } else { 0.5 + ARROW_SPACING * rank as f64 };
        [0.0, level, stretch * loading(input, 0), level + stretch * loading(input, 1)]
    };
    let ends: Vec<[f64; 4]> = inputs.iter().enumerate().map(arrow).collect();
    let (x, y) = ends.iter().map(|&[_, _, x, y]| (x, y)).unzip();
    let texts = inputs.iter().map(|&input| model.encoder.columns[input].name.to_string()).collect();
    let label =
        reach.map_or("loading".to_owned(), |_| format!("loading × {}", significant(stretch, 2)));
    [
        Layer::new(Mark::Segments { ends, stroke: Stroke::Arrow }, Paint::Series(0))
            .labelled(label),
        Layer::new(Mark::Labels { x, y, texts }, Paint::Series(0)),
    ]
}

pub fn scree(model: &Components, call: &Call) -> Result<Chart> {
    call.refuse(&["data", "labels"], "has no bearing on the components' variances")?;
    let numbers = || (1..=model.fit.explained.len()).map(|number| number as f64);
    let bars = numbers().zip(&model.fit.explained).map(|(number, fraction)| {
        [number - BAR_HALF_WIDTH, 0.0, number + BAR_HALF_WIDTH, 100.0 * fraction]
    });
    let totals: Vec<f64> = model.cumulative().map(|fraction| 100.0 * fraction).collect();
    Ok(Chart::new(Axis::new("component", Scale::Whole), Axis::linear("share of the variance (%)"))
        .titled("Scree plot")
        .with(Layer::new(Mark::Rectangles(bars.collect()), Paint::Series(0)).labelled("each"))
        .with(
            Layer::line(numbers().collect(), totals.clone())
                .painted(Paint::Series(1))
                .labelled("cumulative"),
        )
        .with(Layer::points(numbers().collect(), totals).painted(Paint::Series(1))))
}
