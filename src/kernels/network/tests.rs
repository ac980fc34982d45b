//! Networks against PyTorch and finite differences, and on awkward input.

use std::collections::HashSet;
use std::mem::discriminant;

use ndarray::{Array, Axis, IxDyn, aview1};

use super::*;
use crate::kernels::monitor::{Strict, Unwatched};
use crate::kernels::share::testing::on_threads;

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

#[test]
fn convolutions_and_pools_match_pytorch() {
    let layers = [
        conv(3, 3, Sliding { stride: 2, padding: 2, fill: Fill::Edge }, Activation::Relu),
        pool(PoolKind::Max),
        conv(4, 2, zero_padded(1), Activation::Tanh),
        pool(PoolKind::L2),
        Layer::Flatten,
        linear(3),
    ];
    let expected = [
        1.325181540464,
        1.123381712824,
        1.110873283128,
        0.131821506574,
        0.215629690641,
        -0.550311935478,
    ];
    let x = wave(&[20, 2, 11, 10], 0.7);
    check_pytorch(&x, &classes(&three_codes(&[20])), &layers, SETTINGS, expected);
}

#[test]
fn images_as_targets_match_pytorch() {
    let layers = [conv(3, 2, zero_padded(0), Activation::Sigmoid), pool(PoolKind::Mean)];
    let settings = Settings { optimizer: Optimizer::Sgd, rate: 0.1, ..SETTINGS };
    let expected = [
        0.792184374027,
        0.786477967613,
        0.780860918623,
        0.667984020856,
        0.5866582558,
        0.518758277676,
    ];
    let (x, y) = (wave(&[20, 2, 5, 6], 0.7), wave(&[20, 3, 2, 2], 0.4));
    check_pytorch(&x, &Targets::Numbers(y.view()), &layers, settings, expected);
}

#[test]
fn an_encoder_and_decoder_match_pytorch() {
    let layers = [
        Layer::Embedding(Embedding { count: 7, size: 3 }),
        Layer::Gru(Gru { hidden: 5, sequences: false }),
        Layer::Repeat(Repeat { steps: 2 }),
        Layer::Rnn(Rnn { hidden: 4, sequences: true }),
        linear(3),
    ];
    let expected = [
        1.124209005119,
        1.102125181992,
        1.097524828624,
        -0.315594454721,
        -0.285355069413,
        -0.013110798899,
    ];
    let ids = Array::from_shape_fn((20, 4), |(row, step)| ((4 * row + step).pow(2) % 7) as f64);
    check_pytorch(&ids.into_dyn(), &classes(&three_codes(&[20, 2])), &layers, SETTINGS, expected);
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

/// A layer of any kind and of small sizes, which may not suit its place.
fn random_layer(random: &mut Random) -> Layer {
    let [width, size, stride, padding] = [10, 3, 2, 3].map(|bound| 1 + random.below(bound));
    let activations = [Activation::None, Activation::Relu, Activation::Tanh, Activation::Sigmoid];
    let activation = activations[random.below(4)];
    let fill = [Fill::Zero, Fill::Edge][random.below(2)];
    let recurrent = Recurrent { hidden: width, sequences: random.below(2) == 0 };
    let kinds = [
        dense(width, activation),
        conv(width, size, Sliding { stride, padding: padding - 1, fill }, activation),
        Layer::Pool(Pool {
            size,
            kind: [PoolKind::Max, PoolKind::Mean, PoolKind::L2][random.below(3)],
        }),
        Layer::Flatten,
        Layer::Dropout(Dropout { rate: 0.3 }),
        Layer::Embedding(Embedding { count: 3, size: width }),
        Layer::Rnn(recurrent),
        Layer::Lstm(recurrent),
        Layer::Gru(recurrent),
        Layer::Repeat(Repeat { steps: size }),
    ];
    kinds[random.below(kinds.len())]
}

/// The gradient is checked along a random direction, in which every parameter has a part. Dropout
/// draws the same noise each time, because the seed is the same.
#[test]
fn random_stacks_match_finite_differences() {
    let (mut random, mut kinds) = (Random::new(1), HashSet::new());
    for _ in 0..400 {
        let shape: Vec<usize> = (0..2 + random.below(3)).map(|_| 1 + random.below(6)).collect();
        let mut layers = Vec::new();
        while layers.len() < 4 {
            layers.push(random_layer(&mut random));
            if summarize(&shape[1..], &layers).is_err() {
                layers.pop();
            }
        }
        kinds.extend(layers.iter().map(discriminant));
        let x = match layers[0] {
            Layer::Embedding(_) => three_codes(&shape).mapv(|id| id as f64),
            _ => Array::from_shape_simple_fn(&*shape, || random.normal()),
        };
        let mut start = wave_network(&x, &layers);
        start.parameters.fill_with(|| random.uniform() - 0.5);
        let y = wave(start.predict(x.view(), &Unwatched).unwrap().shape(), 0.4);
        let step = |from: &Network| resume(from, &x, &Targets::Numbers(y.view()), &ONE_STEP);

        let direction = Array::from_shape_simple_fn(start.parameters.len(), || random.normal());
        let loss_at = |shift: f64| {
            let parameters = (&direction * shift + aview1(&start.parameters)).to_vec();
            step(&Network { parameters, ..start.clone() }).history.loss[0]
        };
        let slope = (loss_at(1e-7) - loss_at(-1e-7)) / 2e-7;
        let found =
            (&aview1(&start.parameters) - &aview1(&step(&start).parameters)).dot(&direction);
        assert!((found - slope).abs() < 1e-6, "{shape:?} {layers:?}: {found} against {slope}");
    }
    assert_eq!(kinds.len(), 10);
}

#[test]
fn dropout_keeps_the_mean_and_acts_only_in_training() {
    let (x, layers) = (ArrayD::ones(vec![100, 200]), [Layer::Dropout(Dropout { rate: 0.2 })]);
    let settings = Settings { validation: 0.1, ..SETTINGS };
    let targets = Targets::Numbers(x.view());
    let network = fit(x.view(), &targets, &layers, None, &settings, &Unwatched).unwrap();
    // The variance of a cell is rate / (1 - rate).
    let History { loss, validation_loss, .. } = &network.history;
    assert!(loss.iter().all(|loss| (loss - 0.25).abs() < 0.01) && loss[0] != loss[1]);
    assert_eq!(validation_loss, &[0.0; 3]);
    assert_eq!(network.predict(x.view(), &Unwatched), Ok(x));
}

#[test]
fn an_embedding_takes_only_its_ids() {
    let embedding = Layer::Embedding(Embedding { count: 3, size: 2 });
    let (layers, mut x) = ([embedding, Layer::Flatten, linear(1)], ArrayD::zeros(vec![4, 2]));
    let network = regress(&x, &layers, &SETTINGS).unwrap();
    for value in [-1.0, 0.5, 3.0] {
        x[[2, 1]] = value;
        let refusal = NetworkError::UnknownId { row: 2, value, count: 3 };
        assert_eq!(regress(&x, &layers, &SETTINGS), Err(refusal.clone()));
        assert_eq!(network.predict(x.view(), &Unwatched), Err(refusal));
    }
    let late = summarize(&[2], &[linear(2), embedding]);
    assert!(matches!(late, Err(NetworkError::LayerInput { position: 1, .. })));
}

#[test]
fn images_must_be_large_enough_and_keep_their_shape() {
    let shrinking = [conv(2, 3, zero_padded(0), Activation::None), pool(PoolKind::Max)];
    let needs = "an image no smaller than its kernel";
    let misfit = NetworkError::LayerInput { position: 6, input: vec![2, 1, 1], needs };
    assert_eq!(summarize(&[28, 28], &shrinking.repeat(4)), Err(misfit));

    let layers = [shrinking[0], Layer::Flatten, linear(1)];
    let (network, turned) = (wave_network(&wave(&[1, 4, 6], 0.7), &layers), wave(&[1, 6, 4], 0.7));
    assert_eq!(network.layer_output(turned.view(), 0, &Unwatched).unwrap().shape(), [1, 2, 4, 2]);
    let refusal = NetworkError::InputShape { given: vec![6, 4], trained: vec![4, 6] };
    assert_eq!(network.predict(turned.view(), &Unwatched), Err(refusal));
}

#[test]
fn gradients_add_up_over_shards_and_passes() {
    let layers = [lstm(8, false), linear(3)];
    check_gradient(&wave(&[1101, 6, 2], 0.7), &classes(&three_codes(&[1101])), &layers, 37);
}

#[test]
fn only_images_shorten_a_pass() {
    let rows = |layer| replica::rows_per_pass(&Stack::new(&[50, 50], &[layer]).unwrap());
    assert_eq!(rows(linear(10)), 128);
    assert_eq!(rows(conv(10, 1, zero_padded(0), Activation::None)), 4);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let dropout = Layer::Dropout(Dropout { rate: 0.1 });
    let gru = Layer::Gru(Gru { hidden: 12, sequences: false });
    let filters = conv(9, 3, zero_padded(1), Activation::Relu);
    let stacks = [
        (wave(&[322, 100], 0.7), vec![dense(200, Activation::Relu), dropout, linear(1)]),
        (wave(&[322, 8, 8], 0.7), vec![filters, pool(PoolKind::Max), Layer::Flatten, linear(1)]),
        (wave(&[322, 8, 8], 0.7), vec![lstm(6, true), gru, linear(1)]),
    ];
    let settings = Settings {
        batch: 256,
        shuffle: true,
        validation: 0.2,
        clip: Some(1.0),
        bits: Bits::Single,
        ..SETTINGS
    };
    for (x, layers) in stacks {
        let on = |threads| on_threads(threads, || regress(&x, &layers, &settings).unwrap());
        assert_eq!(on(1), on(2));
    }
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

const IMPATIENT: Strict = Strict { is_stopped: true, budget: 1e9 };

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
            &IMPATIENT,
        )
    };
    assert_eq!(with(4), Err(NetworkError::Halted(Halt::Interrupted)));
    assert!(matches!(with(usize::MAX), Err(NetworkError::Halted(Halt::OutOfMemory { .. }))));
    for (filters, padding) in [(usize::MAX, 0), (1, usize::MAX)] {
        let layers =
            [conv(filters, 1, zero_padded(padding), Activation::None), Layer::Flatten, linear(3)];
        let refusal = fit(x.view(), &classes(&codes), &layers, None, &SETTINGS, &IMPATIENT);
        assert!(matches!(refusal, Err(NetworkError::Halted(Halt::OutOfMemory { .. }))));
    }
}
