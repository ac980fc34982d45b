//! The network kernel's errors, in the user's terms.

use super::inputs::Batch;
use super::layers;
use super::outputs::Outputs;
use crate::data::number::general;
use crate::data::tensor::show_shape;
use crate::kernels::models::networks::{Layer, NetworkError, Precision, Settings};
use crate::kernels::stats::posterior::TooFar;
use crate::runtime::Call;
use crate::syntax::{Diagnostic, error, plural};

pub fn of_training(
    call: &Call,
    error: NetworkError,
    layers: &[Layer],
    settings: &Settings,
) -> Diagnostic {
    match error {
        NetworkError::LayerInput { position, input, needs } => {
            let source = match position {
                0 => "each row of the data is".to_owned(),
                _ => format!("layer {} gives", position - 1),
            };
            let (label, shape) = (layers::label(&layers[position]), show_row(&input));
            let error = error!("layer {position} ({label}) needs {needs}, but {source} {shape}");
            let culprit = if call.name() == "network" { "layers" } else { call.first() };
            call.blame(culprit, error.hint(remedy(&layers[position], position, &input)))
        }
        NetworkError::Diverged { epoch } => {
            let scaling =
                if matches!(call.get("scale"), Ok(true)) { "" } else { "`scale = true`, " };
            error!("training diverged in epoch {epoch}: the loss or the weights blew up").hint(
                format!(
                    "try {scaling}a `rate` below {}, or `clip = 1`",
                    general(settings.rate, 6, false)
                ),
            )
        }
        NetworkError::TooLarge { value } if settings.bits == Precision::Single => {
            error!("{} is too large for 32 bits", general(value, 6, false))
                .hint("use `bits = 64`, or `scale = true`")
        }
        NetworkError::AbsentWeight { .. }
        | NetworkError::SurplusWeight { .. }
        | NetworkError::WeightShape { .. } => call.blame("start", plain(error)),
        NetworkError::UnknownId { .. } => call.blame(call.first(), plain(error)),
        _ => plain(error),
    }
}

fn remedy(layer: &Layer, position: usize, input: &[usize]) -> &'static str {
    match (layer, input.len()) {
        (Layer::Dense(_), _) => "put `layer.flatten()` before it",
        (Layer::Conv(_) | Layer::Pool(_), 2 | 3) => {
            "the image has become too small: use fewer layers, a smaller kernel, or padding"
        }
        (Layer::Conv(_) | Layer::Pool(_), _) => {
            "images are rows × height × width, which `reshape` makes; convolutions and pools come \
             before `layer.flatten()`"
        }
        (Layer::Embedding(_), _) => "it comes first, and takes rows × steps as `tokenize` gives",
        (Layer::Repeat(_), _) => "leave `sequences = true` off the layer before it",
        (_, 1) if position > 0 => {
            "give the recurrent layer before it `sequences = true`, or make steps with \
             `layer.repeat`"
        }
        _ => "sequences are rows × steps × features, which `reshape` makes",
    }
}

/// The last layer does not suit the target.
pub fn of_output(call: &Call, error: NetworkError, outputs: &Outputs) -> Diagnostic {
    let NetworkError::OutputShape { output, needed } = &error else { return plain(error) };
    let (units, has_same_axes) = (needed[needed.len() - 1], output.len() == needed.len());
    let hint = if has_same_axes && output[..output.len() - 1] == needed[..needed.len() - 1] {
        let each = if outputs.classifies() { "class" } else { "number to predict" };
        format!("end with `layer.dense({units})`: one unit for each {each}")
    } else if outputs.is_one_a_row() {
        "there is one target a row: leave `sequences = true` off the last recurrent layer, or put \
         `layer.flatten()` before the last layer"
            .to_owned()
    } else if outputs.classifies() && output.len() == 1 {
        "give each row's class itself, not 0/1 columns; several numbers a row need `task = \
         \"regress\"`, and a class a step needs `sequences = true`"
            .to_owned()
    } else {
        "a target for each step needs as many steps, from `sequences = true` or `layer.repeat`"
            .to_owned()
    };
    call.blame(if call.name() == "network" { "layers" } else { "y" }, plain(error).hint(hint))
}

/// The kernel counts only the complete rows of the batch.
pub fn of_prediction(mut error: NetworkError, batch: &Batch) -> Diagnostic {
    if let NetworkError::UnknownId { row, .. } | NetworkError::Overflow { row } = &mut error {
        *row = batch.given_row(*row);
    }
    plain(error)
}

/// What can be said without knowing the call.
pub fn plain(error: NetworkError) -> Diagnostic {
    const NAMING: &str = "weights are named by their layer's position in the list, from 0";
    match error {
        NetworkError::LayerInput { position, input, needs } => {
            error!("layer {position} needs {needs}, but gets {}", show_row(&input))
        }
        NetworkError::OutputShape { output, needed } => {
            let (output, needed) = (show_row(&output), show_row(&needed));
            error!("the last layer gives {output} for each row, but the target needs {needed}")
        }
        NetworkError::InputShape { given, trained } => {
            let (given, trained) = (show_row(&given), show_row(&trained));
            error!("this network was trained on rows of {trained}, but got rows of {given}")
                .hint("the first axis counts the rows")
        }
        NetworkError::AbsentWeight { name, needed } => {
            error!("`start` lacks the weight `{name}`, of {}", show_row(&needed)).hint(NAMING)
        }
        NetworkError::SurplusWeight { name } => {
            error!("`start` has `{name}`, which is no weight of these layers").hint(NAMING)
        }
        NetworkError::WeightShape { name, given, needed } => {
            let (given, needed) = (show_row(&given), show_row(&needed));
            error!("the starting weight `{name}` is {given}, but its layer needs {needed}")
                .hint("as in PyTorch, a layer's outputs come first, and then its inputs")
        }
        NetworkError::UnknownId { row, value, count } => {
            let (value, last) = (general(value, 15, false), count - 1);
            error!(
                "row {row} has {value}, but the embedding's ids are whole numbers from 0 to {last}"
            )
            .hint("the embedding's `count` must be above the largest id")
        }
        NetworkError::TooFewRows { rows } => {
            error!("{} cannot serve for both training and validation", plural(rows, "row"))
                .hint("leave out `validation`")
        }
        NetworkError::TooLarge { value } => {
            error!("{} is too large to train on", general(value, 6, false)).hint("change its unit")
        }
        NetworkError::Diverged { epoch } => error!("training diverged in epoch {epoch}"),
        NetworkError::Overflow { row } => TooFar { row }.into(),
        NetworkError::Halted(halt) => halt.into(),
    }
}

fn show_row(shape: &[usize]) -> String {
    match *shape {
        [] => "a single number".to_owned(),
        [count] => plural(count, "number"),
        _ => show_shape(shape),
    }
}
