//! The course of training: noise, threads, early stops and failures.

use super::*;
use crate::kernels::exec::monitor::Strict;
use crate::kernels::exec::parallel::testing::on_threads;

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
        bits: Precision::Single,
        ..SETTINGS
    };
    for (x, layers) in stacks {
        let on = |threads| on_threads(threads, || regress(&x, &layers, &settings).unwrap());
        assert_eq!(on(1), on(2));
    }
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
fn overflow_is_an_error() {
    let (x, layers) = (wave(&[20, 2], 0.7), [dense(8, Activation::Relu), linear(1)]);
    let single = Settings { bits: Precision::Single, ..SETTINGS };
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
