//! Dense layers as columns of units, joined by their weights.

use ndarray::Ix2;

use super::{caption, encoder};
use crate::data::Text;
use crate::data::design::numbered;
use crate::kernels::models::networks::Layer as NetworkLayer;
use crate::models::framework::pictures::refuse_data;
use crate::models::networks::model::NeuralNetwork;
use crate::models::networks::{layers, wording};
use crate::runtime::{Call, Result};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Ramp, Scale, Stroke};

/// A wider layer shows only its first units.
const UNITS_DRAWN: usize = 10;

pub fn layers(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    refuse_data(call)?;
    let weights = model.network.weights().map_err(wording::plain)?.into_iter();
    let matrices: Vec<_> =
        weights.filter_map(|(_, cells)| cells.into_dimensionality::<Ix2>().ok()).collect();
    let mut columns = columns(model);
    let labels = columns.iter().map(|(label, names)| match names.len() {
        ..=UNITS_DRAWN => label.clone(),
        count => format!("{label} ({UNITS_DRAWN} of {count})"),
    });
    let (last, labels) = (columns.len() - 1, labels.collect());
    columns.iter_mut().for_each(|(_, names)| names.truncate(UNITS_DRAWN));
    let names = |column: usize| columns[column].1.iter().map(Text::to_string).collect();
    // The inputs stand at the whole positions, where the axis names them. The others spread evenly.
    let span = columns[0].1.len() as f64;
    let heights = |column: usize| {
        let units = columns[column].1.len();
        (0..units).map(move |unit| (unit as f64 + 0.5) * span / units as f64 - 0.5)
    };

    let mut links = Vec::new();
    for (column, matrix) in matrices.iter().enumerate() {
        for (unit, to) in heights(column + 1).enumerate() {
            for (source, from) in heights(column).enumerate() {
                links
                    .push(([column as f64, from, column as f64 + 1.0, to], matrix[[unit, source]]));
            }
        }
    }
    let places = |column| heights(column).map(move |height| (column as f64, height));
    let (x, y) = (0..=last).flat_map(places).unzip();
    let units = Layer::points(x, y).painted(Paint::Ink);
    let (x, y) = places(last).unzip();
    let across =
        Axis::new("layer", Scale::Categories(labels)).between(-0.15, 1.2 * last as f64 + 0.1);
    Ok(Chart::new(across, Axis::new("", Scale::Categories(names(0))).between(span - 0.5, -0.5))
        .titled(caption(model))
        .with(weighted(links))
        .with(units)
        .with(Layer::new(Mark::Labels { x, y, texts: names(last) }, Paint::Ink))
        .into())
}

/// Coloured by weight, with the strong ones on top.
fn weighted(mut links: Vec<([f64; 4], f64)>) -> Layer {
    links.sort_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
    let (ends, values) = links.into_iter().unzip();
    let paint = Paint::Amounts { values, ramp: Ramp::Diverging };
    Layer::new(Mark::Segments { ends, stroke: Stroke::Solid }, paint).labelled("weight")
}

/// What each column is, and the names of its units.
fn columns(model: &NeuralNetwork) -> Vec<(String, Vec<Text>)> {
    let mut columns = vec![("inputs".to_owned(), encoder(model).names())];
    for layer in &model.network.layers {
        if let NetworkLayer::Dense(dense) = layer {
            let label = layers::activation(layer).unwrap_or("linear").to_owned();
            columns.push((label, numbered("", 0..dense.units)));
        }
    }
    let (last, target) = (columns.len() - 1, &model.outputs.target);
    columns[last].0 = "outputs".to_owned();
    match columns[last].1.len() {
        _ if model.outputs.classifies() => columns[last].1 = target.class_names(),
        1 => columns[last].1 = vec![target.label().into()],
        _ => {}
    }
    columns
}
