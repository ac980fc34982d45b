//! One row's way through a network, with the values that a prediction does not keep.
//!
//! Each layer runs as a network of its own, so the arithmetic is that of prediction.

use ndarray::{Array2, ArrayD, ArrayView2, ArrayViewD, Axis, s};

use super::{Activation, Conv, Dense, History, Layer, Network, NetworkError, Recurrent, summarize};
use crate::kernels::exec::monitor::Monitor;

/// One layer at work on one row.
pub struct Trace {
    pub layer: Layer,
    /// In the order of `Network::weights`.
    pub weights: Vec<ArrayD<f64>>,
    pub input: ArrayD<f64>,
    /// A dense or convolution layer's sums before the activation, a recurrent layer's state after
    /// every step, and otherwise the output.
    pub inner: ArrayD<f64>,
    pub output: ArrayD<f64>,
}

/// Steps × hidden units, under its usual name.
pub type GateSeries = (&'static str, Array2<f64>);

impl Network {
    /// `row` suits the weights, and has no axis for the rows.
    pub fn trace(
        &self,
        row: ArrayViewD<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Trace>, NetworkError> {
        let (mut traces, mut rest) = (Vec::new(), &self.parameters[..]);
        let mut input = row.to_owned();
        for (&layer, stage) in self.layers.iter().zip(summarize(row.shape(), &self.layers)?) {
            let own;
            (own, rest) = rest.split_at(stage.parameters);
            monitor.reserve(16.0 * own.len() as f64)?;
            let mut alone = Network {
                input: input.shape().to_vec(),
                layers: vec![layer],
                parameters: own.to_vec(),
                history: History::default(),
            };
            let weights = alone.weights()?.iter().map(|(_, cells)| cells.to_owned()).collect();
            let mut run = |layer| {
                alone.layers[0] = layer;
                let output = alone.predict(input.view().insert_axis(Axis(0)), monitor);
                output.map(|output| output.remove_axis(Axis(0)))
            };
            let (output, inner) = (run(layer)?, run(pre_activation(layer))?);
            let input = std::mem::replace(&mut input, output.clone());
            traces.push(Trace { layer, weights, input, inner, output });
        }
        Ok(traces)
    }
}

/// The layer whose output is `Trace::inner`.
fn pre_activation(layer: Layer) -> Layer {
    let activation = Activation::None;
    let every_step = |layer| Recurrent { sequences: true, ..layer };
    match layer {
        Layer::Dense(dense) => Layer::Dense(Dense { activation, ..dense }),
        Layer::Conv(conv) => Layer::Conv(Conv { activation, ..conv }),
        Layer::Rnn(rnn) => Layer::Rnn(every_step(rnn)),
        Layer::Lstm(lstm) => Layer::Lstm(every_step(lstm)),
        Layer::Gru(gru) => Layer::Gru(every_step(gru)),
        other => other,
    }
}

/// A line for each position on the other axes, and a column for each on the last.
pub fn lines(cells: &ArrayD<f64>) -> ArrayView2<'_, f64> {
    let width = cells.shape()[cells.ndim() - 1];
    cells.view().into_shape_with_order((cells.len() / width, width)).expect("cells are row-major")
}

impl Trace {
    /// What leads to each state of a recurrent layer, and then the state. Other layers have none.
    pub fn gate_series(&self) -> Vec<GateSeries> {
        let [weight_ih, weight_hh, bias_ih, bias_hh] = &self.weights[..] else { return Vec::new() };
        let states = lines(&self.inner).to_owned();
        let mut before = Array2::zeros(states.dim());
        before.slice_mut(s![1.., ..]).assign(&states.slice(s![..-1, ..]));
        let fresh = lines(&self.input).dot(&lines(weight_ih).t()) + lines(bias_ih);
        let recalled = before.dot(&lines(weight_hh).t()) + lines(bias_hh);
        let hidden = states.ncols();
        let part = |sums: &Array2<f64>, gate: usize| {
            sums.slice(s![.., gate * hidden..(gate + 1) * hidden]).to_owned()
        };
        let sum = |gate| part(&fresh, gate) + part(&recalled, gate);
        let gate = |gate| sum(gate).mapv(|sum| 1.0 / (1.0 + (-sum).exp()));
        let mut gate_series = match self.layer {
            Layer::Lstm(_) => {
                let (input, forget, candidate) = (gate(0), gate(1), sum(2).mapv(f64::tanh));
                let mut memory = &input * &candidate;
                for step in 1..memory.nrows() {
                    let kept = &forget.row(step) * &memory.row(step - 1);
                    memory.row_mut(step).scaled_add(1.0, &kept);
                }
                vec![
                    ("forget_gate", forget),
                    ("input_gate", input),
                    ("candidate", candidate),
                    ("memory", memory),
                    ("output_gate", gate(3)),
                ]
            }
            Layer::Gru(_) => {
                let candidate = (part(&fresh, 2) + gate(0) * part(&recalled, 2)).mapv(f64::tanh);
                vec![("reset_gate", gate(0)), ("update_gate", gate(1)), ("candidate", candidate)]
            }
            _ => vec![("from_input", part(&fresh, 0)), ("from_state", part(&recalled, 0))],
        };
        gate_series.push(("state", states));
        gate_series
    }
}
