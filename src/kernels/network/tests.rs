//! Networks against PyTorch and finite differences, and on awkward input.

use ndarray::{Array, Axis, IxDyn};

use super::*;
use crate::kernels::monitor::Unwatched;

const SETTINGS: Settings = Settings {
    epochs: 3,
    batch: 8,
    rate: 0.01,
    optimizer: Optimizer::Adam,
    shuffle: false,
    validation: 0.0,
    patience: None,
    clip: None,
    bits: Bits::Double,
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

/// `expected` is three epochs' losses and then the first row's output, from PyTorch 2.16 in
/// float64. They are matched to 1e-11 in 64 bits and to 1e-5 in 32.
fn check_pytorch(
    x: &ArrayD<f64>,
    targets: &Targets,
    layers: &[Layer],
    settings: Settings,
    expected: [f64; 6],
) {
    for (bits, tolerance) in [(Bits::Double, 1e-11), (Bits::Single, 1e-5)] {
        let network = resume(&wave_network(x, layers), x, targets, &Settings { bits, ..settings });
        let output = network.predict(x.view(), &Unwatched).unwrap();
        for (found, expected) in network.history.loss.iter().chain(&output).zip(expected) {
            assert!((found - expected).abs() < tolerance, "{found} against {expected}");
        }
    }
}

#[test]
fn dense_layers_under_adam_match_pytorch() {
    let layers = [dense(9, Activation::Tanh), dense(5, Activation::Relu), linear(3)];
    let expected = [
        1.152706046909,
        1.125716918425,
        1.103927664576,
        0.374013049137,
        0.420881979102,
        0.188321863913,
    ];
    check_pytorch(&wave(&[20, 4], 0.7), &classes(&three_codes(&[20])), &layers, SETTINGS, expected);
}

#[test]
fn stacked_lstms_match_pytorch() {
    let layers = [lstm(5, true), lstm(4, false), linear(3)];
    let expected = [
        1.158968421745,
        1.135135216069,
        1.115294202212,
        0.318646161586,
        -0.012788133885,
        -0.402145546769,
    ];
    check_pytorch(
        &wave(&[20, 3, 2], 0.7),
        &classes(&three_codes(&[20])),
        &layers,
        SETTINGS,
        expected,
    );
}

#[test]
fn a_target_a_step_under_clipped_sgd_matches_pytorch() {
    let settings = Settings { optimizer: Optimizer::Sgd, rate: 0.1, clip: Some(0.3), ..SETTINGS };
    let (x, y) = (wave(&[20, 3, 2], 0.7), wave(&[20, 3], 0.4));
    let expected = [
        0.680898728343,
        0.60964167842,
        0.562928300046,
        0.169668547027,
        0.200860039492,
        0.052869394713,
    ];
    check_pytorch(&x, &Targets::Numbers(y.view()), &[lstm(5, true), linear(1)], settings, expected);
}

/// One step of plain descent over all rows at rate 1 subtracts exactly the gradient.
const ONE_STEP: Settings =
    Settings { epochs: 1, batch: usize::MAX, rate: 1.0, optimizer: Optimizer::Sgd, ..SETTINGS };

fn check_gradient(x: &ArrayD<f64>, targets: &Targets, layers: &[Layer], stride: usize) {
    let start = wave_network(x, layers);
    let stepped = resume(&start, x, targets, &ONE_STEP);
    for index in (0..start.parameters.len()).step_by(stride) {
        let loss_at = |shift: f64| {
            let mut shifted = start.clone();
            shifted.parameters[index] += shift;
            resume(&shifted, x, targets, &ONE_STEP).history.loss[0]
        };
        let slope = (loss_at(1e-5) - loss_at(-1e-5)) / 2e-5;
        let gradient = start.parameters[index] - stepped.parameters[index];
        assert!((gradient - slope).abs() < 1e-7, "{index}: {gradient} against {slope}");
    }
}

#[test]
fn gradients_match_finite_differences() {
    let layers = [dense(3, Activation::Sigmoid), lstm(9, true), lstm(2, true), linear(3)];
    check_gradient(&wave(&[3, 4, 2], 0.7), &classes(&three_codes(&[3, 4])), &layers, 1);
    let (layers, y) =
        ([lstm(1, false), dense(17, Activation::Tanh), linear(2)], wave(&[1, 2], 0.4));
    check_gradient(&wave(&[1, 1, 1], 0.7), &Targets::Numbers(y.view()), &layers, 1);
}

#[test]
fn gradients_add_up_over_shards_and_passes() {
    let layers = [lstm(8, false), linear(3)];
    check_gradient(&wave(&[1101, 6, 2], 0.7), &classes(&three_codes(&[1101])), &layers, 37);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let (x, layers) = (wave(&[322, 100], 0.7), [dense(200, Activation::Relu), linear(1)]);
    let settings = Settings {
        batch: 256,
        shuffle: true,
        validation: 0.2,
        clip: Some(1.0),
        bits: Bits::Single,
        ..SETTINGS
    };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| regress(&x, &layers, &settings).unwrap())
    };
    assert_eq!(on(1), on(2));
}

#[test]
fn a_row_alone_is_predicted_as_in_a_batch() {
    let x = wave(&[600, 8, 3], 0.7);
    let network = wave_network(&x, &[lstm(24, false), linear(2)]);
    let together = network.predict(x.view(), &Unwatched).unwrap();
    for row in [0, 128, 599] {
        let alone = network.predict(x.slice_axis(Axis(0), (row..=row).into()), &Unwatched).unwrap();
        assert!((0..2).all(|unit| (alone[[0, unit]] - together[[row, unit]]).abs() < 1e-13));
    }
}

#[test]
fn prediction_takes_other_lengths_but_not_other_features() {
    let network = wave_network(&wave(&[1, 4, 2], 0.7), &[lstm(3, true), linear(1)]);
    let shape_of = |shape: &[usize], position| {
        let output = network.layer_output(wave(shape, 0.7).view(), position, &Unwatched);
        output.map(|output| output.raw_dim())
    };
    assert_eq!(shape_of(&[5, 9, 2], 0), Ok(IxDyn(&[5, 9, 3])));
    assert_eq!(shape_of(&[0, 4, 2], 1), Ok(IxDyn(&[0, 4, 1])));
    let refusal = NetworkError::InputShape { given: vec![4, 3], trained: vec![4, 2] };
    assert_eq!(shape_of(&[5, 4, 3], 1), Err(refusal));
}

#[test]
fn patience_stops_early_and_keeps_the_best_weights() {
    let (x, layers) = (
        wave(&[20, 6], 0.77).mapv(|cell| (90.0 * cell).sin()),
        [dense(30, Activation::Tanh), linear(1)],
    );
    let settings = Settings { epochs: 500, validation: 0.3, patience: Some(4), ..SETTINGS };
    let stopped = regress(&x, &layers, &settings).unwrap();
    let History { loss, validation_loss, kept_epoch } = &stopped.history;
    assert_eq!((loss.len(), validation_loss.len()), (kept_epoch + 4, kept_epoch + 4));
    assert!(validation_loss.iter().all(|&loss| loss >= validation_loss[kept_epoch - 1]));
    let shorter =
        regress(&x, &layers, &Settings { epochs: *kept_epoch, patience: None, ..settings });
    assert_eq!(shorter.unwrap().parameters, stopped.parameters);
}

#[test]
fn shapes_are_inferred_and_checked() {
    let summary = summarize(&[5, 3], &[lstm(4, false), linear(3)]).unwrap();
    assert_eq!(summary[0], LayerSummary { output: vec![4], parameters: 144 });
    assert_eq!(summary[1], LayerSummary { output: vec![3], parameters: 15 });
    let misfit =
        NetworkError::LayerInput { position: 1, input: vec![4], needs: "steps × features" };
    assert_eq!(summarize(&[5, 3], &[lstm(4, false), lstm(4, false)]), Err(misfit));
    let too_wide = NetworkError::OutputShape { output: vec![2], needed: vec![1] };
    assert_eq!(regress(&wave(&[4, 3], 0.7), &[linear(2)], &SETTINGS), Err(too_wide));
}

#[test]
fn starting_weights_must_be_exactly_the_layers() {
    let stack = Stack::new(&[2], &[linear(1)]).unwrap();
    let (weight, bias) = (wave(&[1, 2], 1.0), wave(&[1], 1.0));
    let refusal = |given: &[(&str, &ArrayD<f64>)]| {
        let given: Vec<_> =
            given.iter().map(|(name, values)| (name.to_string(), values.view())).collect();
        stack.flatten(&given).unwrap_err()
    };
    assert_eq!(
        refusal(&[("0.weight", &weight)]),
        NetworkError::AbsentWeight { name: "0.bias".into(), needed: vec![1] }
    );
    assert_eq!(
        refusal(&[("0.bias", &bias), ("1.bias", &bias), ("0.weight", &weight)]),
        NetworkError::SurplusWeight { name: "1.bias".into() }
    );
    assert_eq!(
        refusal(&[("0.weight", &bias), ("0.bias", &bias)]),
        NetworkError::WeightShape { name: "0.weight".into(), given: vec![1], needed: vec![1, 2] }
    );
}

#[test]
fn overflow_is_an_error() {
    let (x, layers) = (wave(&[20, 2], 0.7), [dense(8, Activation::Relu), linear(1)]);
    let single = Settings { bits: Bits::Single, ..SETTINGS };
    let reckless = Settings { optimizer: Optimizer::Sgd, rate: 1e30, ..single };
    assert_eq!(regress(&x, &layers, &reckless), Err(NetworkError::Diverged { epoch: 1 }));
    assert_eq!(regress(&(&x * 1e15), &layers, &single), Err(NetworkError::Diverged { epoch: 1 }));
    assert!(matches!(regress(&(&x * 1e40), &layers, &single), Err(NetworkError::TooLarge { .. })));
    let mut network = wave_network(&x, &layers);
    network.parameters.fill(1e200);
    assert_eq!(network.predict(x.view(), &Unwatched), Err(NetworkError::Overflow { row: 0 }));
}

#[test]
fn one_row_trains_unless_it_is_held_out() {
    let x = wave(&[1, 1], 0.7);
    assert!(regress(&x, &[linear(1)], &SETTINGS).is_ok());
    let holding_out = Settings { validation: 0.1, ..SETTINGS };
    assert_eq!(regress(&x, &[linear(1)], &holding_out), Err(NetworkError::TooFewRows { rows: 1 }));
}

struct Impatient;

impl Monitor for Impatient {
    fn should_stop(&self) -> bool {
        true
    }

    fn memory_budget(&self) -> f64 {
        1e9
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

#[test]
fn training_obeys_the_monitor() {
    let (x, codes) = (wave(&[4, 3, 2], 0.7), three_codes(&[4]));
    let with = |hidden| {
        fit(
            x.view(),
            &classes(&codes),
            &[lstm(hidden, false), linear(3)],
            None,
            &SETTINGS,
            &Impatient,
        )
    };
    assert_eq!(with(4), Err(NetworkError::Halted(Halt::Interrupted)));
    assert!(matches!(with(usize::MAX), Err(NetworkError::Halted(Halt::OutOfMemory { .. }))));
}
