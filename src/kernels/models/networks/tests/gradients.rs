//! Gradients against finite differences.

use std::collections::HashSet;
use std::mem::discriminant;

use ndarray::aview1;

use super::*;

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
        let derivative = (loss_at(1e-5) - loss_at(-1e-5)) / 2e-5;
        let gradient = start.parameters[index] - stepped.parameters[index];
        assert!((gradient - derivative).abs() < 1e-7, "{index}: {gradient} against {derivative}");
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
        let derivative = (loss_at(1e-7) - loss_at(-1e-7)) / 2e-7;
        let found =
            (&aview1(&start.parameters) - &aview1(&step(&start).parameters)).dot(&direction);
        assert!(
            (found - derivative).abs() < 1e-6,
            "{shape:?} {layers:?}: {found} against {derivative}"
        );
    }
    assert_eq!(kinds.len(), 10);
}

#[test]
fn gradients_add_up_over_shards_and_passes() {
    let layers = [lstm(8, false), linear(3)];
    check_gradient(&wave(&[1101, 6, 2], 0.7), &classes(&three_codes(&[1101])), &layers, 37);
}
