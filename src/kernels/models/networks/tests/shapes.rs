//! What layers take and give, in training and in prediction.

use ndarray::{Axis, IxDyn};

use super::*;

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
fn only_images_shorten_a_pass() {
    let rows = |layer| backpropagation::rows_per_pass(&Stack::new(&[50, 50], &[layer]).unwrap());
    assert_eq!(rows(linear(10)), 128);
    assert_eq!(rows(conv(10, 1, zero_padded(0), Activation::None)), 4);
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
