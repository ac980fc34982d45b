//! Small networks and made-up data, which the tests of each subject share.

mod gradients;
mod pytorch;
mod schedule;
mod shapes;

use ndarray::Array;

use super::*;
use crate::kernels::exec::monitor::Unwatched;

const SETTINGS: Settings = Settings {
    epochs: 3,
    batch: 8,
    rate: 0.01,
    optimizer: Optimizer::Adam,
    shuffle: false,
    validation: 0.0,
    holds_out_last: true,
    zero_id: None,
    patience: None,
    clip: None,
    bits: Precision::Double,
    seed: 1,
};

fn dense(units: usize, activation: Activation) -> Layer {
    Layer::Dense(Dense { units, activation })
}

fn linear(units: usize) -> Layer {
    dense(units, Activation::None)
}

fn lstm(hidden: usize, sequences: bool) -> Layer {
    Layer::Lstm(Lstm { hidden, sequences })
}

fn conv(filters: usize, kernel: usize, sliding: Sliding, activation: Activation) -> Layer {
    Layer::Conv(Conv { filters, kernel, sliding, activation })
}

fn zero_padded(padding: usize) -> Sliding {
    Sliding { stride: 1, padding, fill: Fill::Zero }
}

fn pool(kind: PoolKind) -> Layer {
    Layer::Pool(Pool { size: 2, kind })
}

/// `sin(frequency * i + 1)` in the `i`th cell.
fn wave(shape: &[usize], frequency: f64) -> ArrayD<f64> {
    let cells = (0..stack::cells(shape)).map(|index| (frequency * index as f64 + 1.0).sin());
    Array::from_shape_vec(shape, cells.collect()).unwrap()
}

fn three_codes(shape: &[usize]) -> ArrayD<usize> {
    Array::from_shape_vec(shape, (0..stack::cells(shape)).map(|index| index % 3).collect()).unwrap()
}

fn classes(codes: &ArrayD<usize>) -> Targets<'_> {
    Targets::Classes { codes: codes.view(), count: 3 }
}

fn wave_network(x: &ArrayD<f64>, layers: &[Layer]) -> Network {
    let input = x.shape()[1..].to_vec();
    let count = summarize(&input, layers).unwrap().iter().map(|layer| layer.parameters).sum();
    let parameters = wave(&[count], 1.3).iter().map(|cell| cell / 2.0).collect();
    Network { input, layers: layers.to_vec(), parameters, history: History::default() }
}

fn resume(from: &Network, x: &ArrayD<f64>, targets: &Targets, settings: &Settings) -> Network {
    let start = from.weights().unwrap();
    fit(x.view(), targets, &from.layers, Some(&start), settings, &Unwatched).unwrap()
}

fn regress(
    x: &ArrayD<f64>,
    layers: &[Layer],
    settings: &Settings,
) -> Result<Network, NetworkError> {
    let y = wave(&x.shape()[..1], 0.4);
    fit(x.view(), &Targets::Numbers(y.view()), layers, None, settings, &Unwatched)
}
