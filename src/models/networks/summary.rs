//! The page that a fitted network shows: its data, its layers and how training went.

use super::model::{NeuralNetwork, Preset};
use super::training::{OPTIMIZERS, Schedule};
use super::{layers, wording};
use crate::data::tensor::show_shape;
use crate::data::{Table, Tensor, Text, table};
use crate::kernels::models::networks::{self, History, Network};
use crate::models::framework::summary::target_sentence;
use crate::models::framework::word_for;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::percent;

/// The epochs shown are the first, and those that end each of this many stretches.
const STRETCHES: usize = 5;

pub fn of(model: &NeuralNetwork) -> Result<Document> {
    let history = &model.network.history;
    Ok(Document::titled(title(model))
        .paragraph(data_sentences(model))
        .table("Layers", &layer_table(&model.network)?)
        .pairs(settings(model))
        .table("Loss by epoch", &self::history(history)?.take(&shown_epochs(history)))
        .paragraph(warning(history))
        .paragraph(model.series.as_ref().map_or(String::new(), |series| series.describe_errors())))
}

pub fn history(history: &History) -> Result<Table> {
    let mut table = table! {"epoch" => 1..=history.loss.len(), "loss" => history.loss.clone()}?;
    if !history.validation_loss.is_empty() {
        let losses = Tensor::from(history.validation_loss.clone());
        table.add("validation_loss".into(), losses.into())?;
    }
    Ok(table)
}

pub fn kind(preset: Preset) -> &'static str {
    match preset {
        Preset::Network => "Neural network",
        Preset::Mlp => "Multilayer perceptron",
        Preset::Cnn => "Convolutional network",
        Preset::Rnn => "Recurrent network",
        Preset::Lstm => "LSTM network",
        Preset::Gru => "GRU network",
    }
}

pub fn loss_name(model: &NeuralNetwork) -> &'static str {
    match model.outputs.scaling {
        _ if model.outputs.classifies() => "softmax cross-entropy",
        Some(_) => "mean squared error of the standardised target",
        None => "mean squared error",
    }
}

fn title(model: &NeuralNetwork) -> String {
    let task = match model.series {
        Some(_) => "forecasting",
        None if model.outputs.classifies() => "classification",
        None => "regression",
    };
    let formula = model.formula.as_ref().map_or(String::new(), |formula| format!(": {formula}"));
    format!("{} for {task}{formula}", kind(model.preset))
}

fn data_sentences(model: &NeuralNetwork) -> String {
    let NeuralNetwork { inputs, outputs, network, rows, series, .. } = model;
    let sentences = [
        series.as_ref().map(|series| series.describe(*rows)),
        Some(format!("Fitted on {}", inputs.describe(*rows, &network.input).trim_end())),
        (!outputs.is_one_a_row())
            .then(|| format!("The target has {} values a row.", show_shape(&outputs.shape))),
        target_sentence(&outputs.target, 1),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn layer_table(network: &Network) -> Result<Table> {
    let stages = networks::summarize(&network.input, &network.layers).map_err(wording::plain)?;
    table! {
        "layer" => 0..stages.len(),
        "kind" => network.layers.iter().map(|layer| Text::from(layers::label(layer))),
        "output" => stages.iter().map(|stage| Text::from(show_shape(&stage.output))),
        "parameters" => stages.iter().map(|stage| stage.parameters),
    }
}

fn settings(model: &NeuralNetwork) -> Vec<(&'static str, String)> {
    let Schedule { epochs, batch, rate, optimizer, validation, clip } = model.schedule;
    let History { loss, kept_epoch, .. } = &model.network.history;
    let clipping = clip.map_or(String::new(), |clip| format!(", gradient clipped to {clip}"));
    let optimizer = word_for(&OPTIMIZERS, &optimizer);
    let length = match *kept_epoch == epochs {
        true => epochs.to_string(),
        false => format!("{} of {epochs}; the weights are those of epoch {kept_epoch}", loss.len()),
    };
    let mut pairs = vec![
        ("Parameters", model.network.parameters.len().to_string()),
        ("Loss", loss_name(model).to_owned()),
        (
            "Optimiser",
            format!(
                "{optimizer}, rate {rate}, {} a batch{clipping}",
                plural(batch.min(model.rows), "row")
            ),
        ),
        ("Epochs", length),
    ];
    pairs.extend(
        (validation > 0.0).then(|| ("Held out", format!("{} of the rows", percent(validation)))),
    );
    pairs
}

/// Their rows in the history, with the epoch whose weights were kept.
fn shown_epochs(history: &History) -> Vec<u32> {
    let ends = (1..=STRETCHES).map(|stretch| (stretch * history.loss.len()).div_ceil(STRETCHES));
    let epochs = ends.chain([1, history.kept_epoch]);
    let mut rows: Vec<u32> = epochs.map(|epoch| epoch.saturating_sub(1) as u32).collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

fn warning(history: &History) -> &'static str {
    /// How far a loss may rise before it is more than noise.
    const TOLERANCE: f64 = 1.1;
    let kept = |losses: &[f64]| losses.get(history.kept_epoch.saturating_sub(1)).copied();
    let has_risen = |losses, from: f64| kept(losses).is_some_and(|loss| loss > TOLERANCE * from);
    let lowest_held_out = history.validation_loss.iter().copied().fold(f64::INFINITY, f64::min);
    if history.loss.first().is_some_and(|&first| has_risen(&history.loss, first)) {
        "The loss ended higher than it began: lower the rate."
    } else if has_risen(&history.validation_loss, lowest_held_out) {
        "The validation loss has risen from its lowest, a sign of overfitting: `patience` keeps \
         the best epoch."
    } else {
        ""
    }
}
