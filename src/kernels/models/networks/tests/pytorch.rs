//! Losses and outputs against PyTorch's.

use super::*;

/// `expected` is three epochs' losses and then the first row's output, from PyTorch 2.16 in
/// float64. They are matched to 1e-11 in 64 bits and to 1e-5 in 32.
fn check_pytorch(
    x: &ArrayD<f64>,
    targets: &Targets,
    layers: &[Layer],
    settings: Settings,
    expected: [f64; 6],
) {
    for (bits, tolerance) in [(Precision::Double, 1e-11), (Precision::Single, 1e-5)] {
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
