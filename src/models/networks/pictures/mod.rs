//! `plot` for a network: which pictures a fit has, and those that treat it as any other model.

mod activations;
mod diagram;

use ndarray::ArrayView2;

use super::inputs::Inputs;
use super::model::NeuralNetwork;
use super::{summary, wording};
use crate::data::design::{Encoder, Response};
use crate::kernels::models::networks::{History, Layer};
use crate::models::framework::pictures::{
    self, Mesh, Shown, chosen_kind, loss_by_round, refuse_data,
};
use crate::runtime::{Call, Result};
use crate::view::chart::{self, Figure, Mark, Paint};

type Draw = fn(&NeuralNetwork, &Call) -> Result<Figure>;

pub fn plot(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    let layers = &model.network.layers;
    let has_columns = matches!(model.inputs, Inputs::Columns { .. });
    let is_tabular = has_columns && model.outputs.shape.is_empty();
    let classifies = model.outputs.classifies();
    let is_plain = layers.iter().all(|layer| matches!(layer, Layer::Dense(_) | Layer::Dropout(_)));
    let has_filters = layers.iter().any(activations::is_convolution);
    let all: [(&str, Draw, bool); 9] = [
        ("history", history, true),
        ("forecast", forecast, model.series.is_some()),
        ("regions", regions, is_tabular && classifies),
        ("fit", fit, is_tabular && !classifies),
        ("residuals", residuals, is_tabular && !classifies),
        ("layers", diagram::layers, has_columns && is_plain),
        ("filters", activations::filters, has_filters),
        ("maps", activations::feature_maps, has_filters),
        ("states", activations::states, layers.iter().any(activations::is_recurrent)),
    ];
    let kinds: Vec<_> =
        all.iter().filter(|(.., applies)| *applies).map(|&(kind, draw, _)| (kind, draw)).collect();
    chosen_kind(call, &kinds)?(model, call)
}

fn history(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    refuse_data(call)?;
    let History { loss, validation_loss, kept_epoch } = &model.network.history;
    let mut losses = vec![("training", &loss[..]), ("validation", validation_loss)];
    losses.retain(|(_, losses)| !losses.is_empty());
    let title = format!("{}: loss by epoch", summary::kind(model.preset));
    let chart = loss_by_round(&title, "epoch", summary::loss_name(model), &losses);
    let kept = chart::Layer::new(Mark::Vertical(*kept_epoch as f64), Paint::Muted)
        .labelled("weights kept");
    Ok(if *kept_epoch < loss.len() { chart.with(kept) } else { chart }.into())
}

fn forecast(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    refuse_data(call)?;
    let Some(series) = &model.series else { unreachable!("only a forecaster has this picture") };
    series.picture(model, call)
}

fn regions(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    let shown = shown(model, call)?;
    let classify = |x: ArrayView2<f64>| Ok(respond(model, x, call)?.codes().to_vec());
    Ok(Mesh::new(&shown, call.monitor())?.regions(&caption(model), classify)?.into())
}

fn fit(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    let predict = |x: ArrayView2<f64>| respond(model, x, call);
    Ok(pictures::fit(&caption(model), &shown(model, call)?, &predict, call.monitor())?.into())
}

fn residuals(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    let predict = |x: ArrayView2<f64>| respond(model, x, call);
    Ok(pictures::residuals(&caption(model), &shown(model, call)?, &predict)?.into())
}

fn shown<'m>(model: &'m NeuralNetwork, call: &Call) -> Result<Shown<'m>> {
    Shown::read(call, &model.kept, encoder(model), &model.outputs.target)
}

fn encoder(model: &NeuralNetwork) -> &Encoder {
    let Inputs::Columns { encoder } = &model.inputs else {
        unreachable!("only a model of columns has this picture")
    };
    encoder
}

/// To encoded rows.
fn respond(model: &NeuralNetwork, x: ArrayView2<f64>, call: &Call) -> Result<Response> {
    let raw = model.network.predict(x.as_standard_layout().view().into_dyn(), &*call.task());
    Ok(model.outputs.response(&raw.map_err(wording::plain)?))
}

/// "Multilayer perceptron, 2–8–2", if the layers are told by their sizes alone.
fn caption(model: &NeuralNetwork) -> String {
    let layers = model.network.layers.iter().filter(|layer| !matches!(layer, Layer::Dropout(_)));
    let sizes = layers.map(|layer| match layer {
        Layer::Dense(dense) => Some(format!("–{}", dense.units)),
        _ => None,
    });
    let kind = summary::kind(model.preset);
    match sizes.collect::<Option<String>>() {
        Some(sizes) => format!("{kind}, {}{sizes}", encoder(model).columns.len()),
        None => kind.to_owned(),
    }
}
