use ndarray::{Array1, Array2, Axis};

use super::bag::Sample;
use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::{assert_close, normal};
use crate::kernels::stats::moments::Classes;

const FULL: tree::Settings = tree::Settings { depth: None, min_leaf: 1 };
const LEVELS: usize = 6;

/// A number with many values, one with few, and a text, all with gaps.
fn mixed_inputs(rows: usize, random: &mut Random) -> Inputs<'static> {
    let mut numbers = |values: usize| {
        let draw = || if random.below(6) == 0 { f64::NAN } else { random.below(values) as f64 };
        Input::Numbers(Array1::from_shape_simple_fn(rows, draw).into())
    };
    let mut columns = vec![numbers(200), numbers(4)];
    let level = |_| Some(random.below(LEVELS + 1) as u32).filter(|&code| code < LEVELS as u32);
    let codes = (0..rows).map(level).map(|code| code.unwrap_or(GAP)).collect();
    columns.push(Input::Levels { codes, count: LEVELS });
    Inputs { rows, columns }
}

/// The weighted squared error of some samples' one-hot amounts.
fn scatter(samples: &[Sample]) -> f64 {
    let sum = |of: &dyn Fn(&Sample) -> f64| samples.iter().map(|s| s.weight * of(s)).sum::<f64>();
    let total = |output| sum(&|sample| sample.value * f64::from(sample.output == output));
    sum(&|sample| sample.value.powi(2))
        - (0..3).map(|k| total(k).powi(2)).sum::<f64>() / sum(&|_| 1.0)
}

/// The most that any threshold with gaps on either side, or any set of levels, can gain.
fn best_gain(samples: &[Sample], input: &Input, min_leaf: usize) -> f64 {
    let gain = |goes_left: &dyn Fn(f64) -> bool| {
        let (left, right): (Vec<Sample>, Vec<Sample>) =
            samples.iter().partition(|sample| goes_left(input.value(sample.row as usize)));
        let is_allowed = left.len().min(right.len()) >= min_leaf;
        if is_allowed { scatter(samples) - scatter(&left) - scatter(&right) } else { 0.0 }
    };
    let gains = (0..200).map(|choice: u32| match input {
        Input::Levels { .. } => gain(&|code| !code.is_nan() && choice >> code as u32 & 1 == 1),
        Input::Numbers(_) => {
            let threshold = f64::from(choice);
            gain(&|value| value <= threshold).max(gain(&|value| value > threshold))
        }
    });
    gains.fold(0.0, f64::max)
}

#[test]
fn a_split_is_the_best_of_all_thresholds_gap_sides_and_sets_of_levels() {
    for seed in 0..60 {
        let (mut random, rows) = (Random::new(seed), [12, 24, 900][seed as usize % 3]);
        let mut inputs = mixed_inputs(rows, &mut random);
        inputs.columns = vec![inputs.columns.swap_remove(random.below(3))];
        let is_text = matches!(inputs.columns[0], Input::Levels { .. });
        // An order of levels holds the best set only for up to two classes, and without `min_leaf`.
        let outputs = 1 + random.below(if is_text { 2 } else { 3 });
        let min_leaf = if is_text { 1 } else { 1 + random.below(5) };
        let codes = Vec::from_iter((0..rows).map(|_| random.below(outputs) as u32));
        let y = Vec::from_iter((0..rows).map(|_| random.normal()));
        let outcomes = match outputs {
            1 => Outcomes::Numbers(&y),
            count => Outcomes::Classes(Classes { codes: &codes, count }),
        };
        let all = counted_rows(rows, None);
        let weights = Vec::from_iter((0..rows).map(|_| 0.1 + random.uniform()));
        let (samples, _) = Urn::new(rows, &all, Some(&weights)).draw(outcomes, &mut random);
        let keys = vec![keys_of(&inputs.columns[0], &all)];
        let training = Training { inputs: &inputs, keys, outcomes, outputs };
        let limits = tree::Settings { depth: Some(1), min_leaf };
        let settings = Settings { trees: 1, inputs: 1, limits };
        let (tree, gains) =
            grower::grow(&training, samples.clone(), settings, random, &Unwatched).unwrap();

        let leaf = |sample: &Sample| tree.leaf_of(|_| inputs.columns[0].value(sample.row as usize));
        let (left, right): (Vec<Sample>, Vec<Sample>) = samples.iter().partition(|s| leaf(s) == 1);
        let best = best_gain(&samples, &inputs.columns[0], min_leaf);
        assert_close(&gains, &[best], 1e-9);
        if tree.size() > 1 {
            assert_close(&[scatter(&samples) - scatter(&left) - scatter(&right)], &[best], 1e-9);
        }
    }
}

#[test]
fn one_tree_fits_the_rows_that_it_saw_and_judges_the_rest() {
    let (x, y) = (normal(3000, 2, 1), normal(3000, 1, 2).column(0).mapv(|y| y * 1e200).to_vec());
    let (inputs, settings) =
        (Inputs::of_matrix(x.view()), Settings { trees: 1, inputs: 1, limits: FULL });
    let (forest, judged) =
        fit(&inputs, Outcomes::Numbers(&y), None, settings, &mut Random::new(1), &Unwatched)
            .unwrap();
    let scores = forest.scores(&inputs, &Unwatched).unwrap();
    let missed = Vec::from_iter((0..3000).filter(|&row| scores[[row, 0]] != y[row]));
    assert!(missed.iter().map(|&row| row as u32).eq(judged.rows.iter().copied()));
    assert_eq!(judged.scores, scores.select(Axis(0), &missed));
    assert!((1000..1200).contains(&missed.len()), "a bootstrap leaves out 1 / e of the rows");
}

#[test]
fn a_cut_within_a_bucket_is_found_when_no_other_is_allowed() {
    let x = Array2::from_shape_fn((4000, 1), |(row, _)| row as f64);
    let (inputs, y) = (Inputs::of_matrix(x.view()), x.column(0).to_vec());
    let (all, outcomes) = (counted_rows(4000, None), Outcomes::Numbers(&y));
    let sample = |row: u32| Sample { row, output: 0, weight: 1.0, value: f64::from(row) };
    let keys = vec![keys_of(&inputs.columns[0], &all)];
    let training = Training { inputs: &inputs, keys, outcomes, outputs: 1 };
    let limits = tree::Settings { depth: None, min_leaf: 1999 };
    let (samples, settings) =
        ((0..3998).map(sample).collect(), Settings { trees: 1, inputs: 1, limits });
    let (tree, _) = grower::grow(&training, samples, settings, Random::new(1), &Unwatched).unwrap();
    assert_eq!(tree.weights(), [3998.0, 1999.0, 1999.0]);
}

#[test]
fn threads_change_nothing_and_a_monitor_can_stop_it() {
    let inputs = mixed_inputs(1500, &mut Random::new(1));
    let codes = Vec::from_iter((0..1500).map(|row| inputs.columns[0].value(row) as u32 % 3));
    let outcomes = Outcomes::Classes(Classes { codes: &codes, count: 3 });
    let run = |monitor: &dyn Monitor| {
        let settings = Settings { trees: 30, inputs: 2, limits: FULL };
        fit(&inputs, outcomes, None, settings, &mut Random::new(2), monitor)
    };
    assert_eq!(on_threads(1, || run(&Unwatched)), on_threads(2, || run(&Unwatched)));
    assert_eq!(run(&Strict::STOPPED), Err(Halt::Interrupted));
    assert!(matches!(run(&Strict::with_budget(1e5)), Err(Halt::OutOfMemory { .. })));

    let OutOfBag { rows, scores, history } = run(&Unwatched).unwrap().1;
    let winner = |scores: ndarray::ArrayView1<f64>| {
        crate::kernels::stats::descriptive::argmax(scores.as_slice().unwrap()) as u32
    };
    let wrong = rows
        .iter()
        .zip(scores.outer_iter())
        .filter(|(row, scores)| winner(*scores) != codes[**row as usize]);
    assert_close(&history[29..], &[wrong.count() as f64 / rows.len() as f64], 1e-12);
}
