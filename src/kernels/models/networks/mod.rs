//! Neural networks: a stack of layers, trained by mini-batch descent in 32 or 64 bits.
//!
//! Weights are named, laid out, started and updated as PyTorch's are. Inside, they are one flat
//! vector, and a batch is a flat slice that holds one row of data after another.

mod backpropagation;
mod images;
mod lanes;
mod layers;
mod loss;
mod optimizer;
pub mod perceptron;
mod stack;
#[cfg(test)]
mod tests;
mod trace;
mod training;

use ndarray::{ArrayD, ArrayViewD};

pub use self::images::{
    ConvGradients, Fill, ImageError, Pool, PoolKind, Sliding, conv2d, conv2d_backward, pool2d,
    pool2d_backward,
};
pub use self::layers::{
    Activation, Conv, Dense, Dropout, Embedding, Gru, Layer, Lstm, Recurrent, Repeat, Rnn,
};
pub use self::loss::Targets;
pub use self::optimizer::Optimizer;
use self::stack::Stack;
pub use self::stack::{LayerSummary, summarize};
pub use self::trace::{GateSeries, Trace, lines};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::random::Random;

#[derive(Clone, Debug)]
pub struct Settings {
    /// At least 1.
    pub epochs: usize,
    /// Rows for each update, at least 1. A short last batch is kept.
    pub batch: usize,
    /// Positive.
    pub rate: f64,
    pub optimizer: Optimizer,
    pub shuffle: bool,
    /// The fraction of rows held out, in `[0, 1)`.
    pub validation: f64,
    /// Whether those are the last rows, and not random ones.
    pub holds_out_last: bool,
    /// An id of a leading embedding whose vector starts at zero, unless weights are given.
    pub zero_id: Option<usize>,
    /// Stop after this many epochs (at least 1) without a new lowest loss, and keep the best
    /// weights. The loss watched is that of the held-out rows, if there are any.
    pub patience: Option<usize>,
    /// A positive limit on the norm of the whole gradient.
    pub clip: Option<f64>,
    pub bits: Precision,
    pub seed: u64,
}

/// The rows to train on, and those held out.
#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub training: Vec<usize>,
    pub held_out: Vec<usize>,
}

impl Settings {
    /// It has a random stream of its own, so the caller can know it before the rows are encoded.
    pub fn split(&self, count: usize) -> Result<Split, NetworkError> {
        let least = usize::from(self.validation > 0.0);
        if count <= least {
            return Err(NetworkError::TooFewRows { rows: count });
        }
        let held = ((self.validation * count as f64).round() as usize).clamp(least, count - 1);
        let mut training: Vec<usize> = (0..count).collect();
        if held > 0 && !self.holds_out_last {
            Random::new(self.seed).fork().shuffle(&mut training);
        }
        let held_out = training.split_off(count - held);
        Ok(Split { training, held_out })
    }
}

/// The precision of training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

/// A weight array with its name, such as `0.weight_ih_l0` or `1.bias`.
pub type NamedWeight<'a> = (String, ArrayViewD<'a, f64>);

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// The shape of one row of the training data.
    pub input: Vec<usize>,
    pub layers: Vec<Layer>,
    /// The cells of all `weights`, in order.
    pub parameters: Vec<f64>,
    pub history: History,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// For each epoch, the mean loss of the training rows as each was met.
    pub loss: Vec<f64>,
    /// The mean loss of the held-out rows after each epoch; empty without any.
    pub validation_loss: Vec<f64>,
    /// The epoch, counted from 1, whose weights the network has.
    pub kept_epoch: usize,
}

/// Shapes are those of one row. Layer positions count from 0, and epochs from 1.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
pub enum NetworkError {
    /// `needs` describes what the layer takes, such as "steps × features".
    LayerInput {
        position: usize,
        input: Vec<usize>,
        needs: &'static str,
    },
    OutputShape {
        output: Vec<usize>,
        needed: Vec<usize>,
    },
    /// The rows to predict do not suit the weights.
    InputShape {
        given: Vec<usize>,
        trained: Vec<usize>,
    },
    AbsentWeight {
        name: String,
        needed: Vec<usize>,
    },
    SurplusWeight {
        name: String,
    },
    WeightShape {
        name: String,
        given: Vec<usize>,
        needed: Vec<usize>,
    },
    /// An embedding met a value that is not a whole number below its `count`.
    UnknownId {
        row: usize,
        value: f64,
        count: usize,
    },
    /// No row is left to train on.
    TooFewRows {
        rows: usize,
    },
    /// An input, target or starting weight is beyond the range of 32 bits, or an id beyond their
    /// precision.
    TooLarge {
        value: f64,
    },
    Diverged {
        epoch: usize,
    },
    /// A prediction is not finite.
    Overflow {
        row: usize,
    },
    #[from]
    Halted(Halt),
}

/// Trains `layers` on the rows of `x`, which lie along its first axis, as the targets' do.
pub fn fit(
    x: ArrayViewD<f64>,
    targets: &Targets,
    layers: &[Layer],
    start: Option<&[NamedWeight]>,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Network, NetworkError> {
    let input = &x.shape()[1..];
    let stack = Stack::new(input, layers)?;
    targets.check_output(stack.output())?;
    monitor.reserve(training::bytes_needed(&stack, x.shape()[0], settings))?;

    let mut random = Random::new(settings.seed);
    let start = match start {
        Some(weights) => stack.flatten(weights)?,
        None => {
            let mut drawn = stack.draw_parameters(&mut random);
            if let (Some(id), [Layer::Embedding(embedding), ..]) = (settings.zero_id, layers) {
                drawn[id * embedding.size..][..embedding.size].fill(0.0);
            }
            drawn
        }
    };
    let train = match settings.bits {
        Precision::Single => training::train::<f32>,
        Precision::Double => training::train::<f64>,
    };
    let (parameters, history) =
        train(&stack, x.view(), targets, &start, settings, random, monitor)?;
    Ok(Network { input: input.to_vec(), layers: layers.to_vec(), parameters, history })
}

impl Network {
    /// Every weight array, in the order of the layers.
    pub fn weights(&self) -> Result<Vec<NamedWeight<'_>>, NetworkError> {
        Ok(Stack::new(&self.input, &self.layers)?.unflatten(&self.parameters))
    }

    /// The last layer's raw output for each row of `x`: no softmax is applied.
    pub fn predict(
        &self,
        x: ArrayViewD<f64>,
        monitor: &dyn Monitor,
    ) -> Result<ArrayD<f64>, NetworkError> {
        self.layer_output(x, self.layers.len() - 1, monitor)
    }

    /// The output of the layer at `position` for each row of `x`. Sequences may have another length
    /// than in training. The arithmetic is always in 64 bits, so that a row's neighbours in the
    /// batch cannot show in any digit that is printed.
    pub fn layer_output(
        &self,
        x: ArrayViewD<f64>,
        position: usize,
        monitor: &dyn Monitor,
    ) -> Result<ArrayD<f64>, NetworkError> {
        let (given, layers) = (&x.shape()[1..], &self.layers[..=position]);
        let trained = Stack::new(&self.input, layers)?;
        let stack = Stack::new(given, layers)
            .ok()
            .filter(|stack| given.len() == self.input.len() && stack.has_same_weights(&trained))
            .ok_or_else(|| NetworkError::InputShape {
                given: given.to_vec(),
                trained: self.input.clone(),
            })?;
        backpropagation::predict(&stack, &self.parameters, x.view(), monitor)
    }
}
