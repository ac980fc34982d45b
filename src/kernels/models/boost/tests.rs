use ndarray::{Array1, Array2};

use super::binning::{Binning, Voters};
use super::loss::median;
use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::models::ensemble::{GAP, Input};
use crate::kernels::stats::moments::Classes;

const SETTINGS: Settings = Settings {
    rounds: 3,
    rate: 0.5,
    leaves: 8,
    depth: None,
    min_leaf: 5,
    ridge: 0.0,
    row_share: 1.0,
    input_share: 1.0,
};
const ALL_OPEN: Open = Open { rate: true, leaves: true, min_leaf: true, ridge: true };

/// Nine numbers with gaps and two texts, one with too many levels for a byte, and a target of them.
fn table(rows: usize, seed: u64) -> (Inputs<'static>, Vec<f64>) {
    let mut random = Random::new(seed);
    let mut y = Vec::from_iter((0..rows).map(|_| random.normal()));
    let mut columns = Vec::new();
    for count in [5, 300] {
        let codes = Vec::from_iter((0..rows).map(|_| random.below(count + 1) as u32));
        y.iter_mut().zip(&codes).for_each(|(y, code)| *y += f64::from(code % 3));
        let codes = codes.into_iter().map(|code| code.checked_sub(1).unwrap_or(GAP)).collect();
        columns.push(Input::Levels { codes, count });
    }
    for _ in 0..9 {
        let numbers = Array1::from_iter(y.iter_mut().map(|y| {
            let number = random.normal();
            *y += number.sin();
            if number > 1.5 { f64::NAN } else { number }
        }));
        columns.push(Input::Numbers(numbers.into()));
    }
    (Inputs { rows, columns }, y)
}

fn plain(inputs: &Inputs, loss: Loss, weights: Option<&[f64]>, settings: Settings) -> Fit {
    fit(inputs, loss, weights, settings, None, Random::new(0), &Unwatched).unwrap()
}

fn scores(fit: &Fit, inputs: &Inputs) -> Array2<f64> {
    fit.ensemble.scores(inputs, &Unwatched).unwrap()
}

fn squared_error(y: impl Iterator<Item = f64> + Clone) -> f64 {
    let mean = y.clone().sum::<f64>() / y.clone().count().max(1) as f64;
    y.map(|y| (y - mean).powi(2)).sum()
}

#[test]
fn a_stump_is_the_best_of_all_thresholds_and_sets() {
    for seed in 0..20 {
        let (mut inputs, y) = table(120, seed);
        inputs.columns.remove(1);
        // Half the time, the text must do alone.
        inputs.columns.truncate(if seed % 2 == 0 { 1 } else { 4 });
        let error = |goes_left: &dyn Fn(usize) -> bool| -> f64 {
            let y = &y;
            let side = |side| (0..120).filter(move |&row| goes_left(row) == side).map(|row| y[row]);
            squared_error(side(true)) + squared_error(side(false))
        };
        let mut least = f64::INFINITY;
        for input in &inputs.columns {
            for choice in 0..240 {
                least = least.min(match input {
                    Input::Levels { codes, .. } => {
                        error(&|row| (choice >> codes[row].min(5)) & 1 == 1)
                    }
                    Input::Numbers(x) => error(&|row| {
                        x[row] <= x[choice / 2] || (x[row].is_nan() && choice % 2 == 1)
                    }),
                });
            }
        }
        let settings = Settings { rounds: 1, rate: 1.0, leaves: 2, min_leaf: 1, ..SETTINGS };
        let found = 120.0 * plain(&inputs, Loss::Squared(&y), None, settings).history[0];
        assert!((found / least - 1.0).abs() < 1e-9, "seed {seed}: {found} against {least}");
    }
}

#[test]
fn the_stored_trees_give_the_loss_that_training_reports() {
    let (inputs, y) = table(9000, 1);
    let weights = Vec::from_iter((0..9000).map(|row| f64::from(row % 3) * 40.0));
    let settings = Settings { row_share: 0.7, input_share: 0.8, leaves: 31, ..SETTINGS };
    let fit = plain(&inputs, Loss::Squared(&y), Some(&weights), settings);
    let scores = scores(&fit, &inputs);
    let errors = (0..9000).map(|row| weights[row] * (y[row] - scores[[row, 0]]).powi(2));
    assert!((errors.sum::<f64>() / sum(&weights) / fit.history[2] - 1.0).abs() < 1e-12);
    assert!(fit.ensemble.importance[1] > 0.0);
}

#[test]
fn threads_change_nothing() {
    for (rows, open) in [(150, Some(ALL_OPEN)), (50_000, None)] {
        let (inputs, y) = table(rows, 2);
        let codes = Vec::from_iter(y.iter().map(|y| y.abs() as u32 % 3));
        let loss = Loss::Log(Classes { codes: &codes, count: 3 });
        let settings = Settings { rounds: 1, row_share: 0.9, input_share: 0.9, ..SETTINGS };
        let [alone, shared] = [1, 3].map(|threads| {
            let run = || fit(&inputs, loss, None, settings, open, Random::new(0), &Unwatched);
            on_threads(threads, run).unwrap()
        });
        assert!(alone.ensemble == shared.ensemble && alone.history == shared.history);
    }
}

#[test]
fn the_unit_of_the_target_changes_no_digit() {
    let (inputs, y) = table(300, 3);
    let usual = scores(&plain(&inputs, Loss::Squared(&y), None, SETTINGS), &inputs);
    for unit in [2f64.powi(-900), 2f64.powi(900)] {
        let y = Vec::from_iter(y.iter().map(|y| y * unit));
        let fit = plain(&inputs, Loss::Squared(&y), None, SETTINGS);
        assert_eq!(scores(&fit, &inputs) / unit, usual);
    }
}

#[test]
fn a_weighted_median_is_that_of_the_repeated_numbers() {
    let mut random = Random::new(4);
    for count in (1..12).cycle().take(500) {
        let pairs =
            Vec::from_iter((0..count).map(|_| (random.below(6) as f64, 1 + random.below(3))));
        let mut all = Vec::from_iter(pairs.iter().flat_map(|&(number, times)| vec![number; times]));
        all.sort_by(f64::total_cmp);
        let expected = all[(all.len() - 1) / 2].midpoint(all[all.len() / 2]);
        let pairs = pairs.into_iter().map(|(number, times)| (number, times as f64));
        assert_eq!(median(pairs.collect()), expected);
    }
}

#[test]
fn a_value_gets_its_own_bin_if_it_is_very_common_or_there_is_room() {
    let edges = |numbers: Array1<f64>| {
        let voters = Voters::new(numbers.len(), None);
        match Binning::learn(&Input::Numbers(numbers.into()), &voters, 1) {
            Binning::Numbers { edges } => edges,
            Binning::Levels { .. } => unreachable!(),
        }
    };
    // The sample of rows misses most of these values.
    let rare = (0..100_000).map(|row| f64::from(if row < 20 { row } else { 0 }));
    assert_eq!(edges(rare.collect()), Vec::from_iter((0..19).map(|low| f64::from(low) + 0.5)));
    let capped = edges((0..5000).map(|row| f64::from(row.min(300))).collect());
    assert_eq!(capped.last(), Some(&299.5));
    assert_eq!(edges((0..5000).map(f64::from).collect()).len(), 254);
}

#[test]
fn it_stops_when_told_and_asks_for_its_memory() {
    let (inputs, y) = table(5000, 5);
    let halt = |monitor: &Strict| {
        fit(&inputs, Loss::Squared(&y), None, SETTINGS, None, Random::new(0), monitor).err()
    };
    assert_eq!(halt(&Strict::STOPPED), Some(Halt::Interrupted));
    assert!(matches!(halt(&Strict::with_budget(3e5)), Some(Halt::OutOfMemory { .. })));
}
