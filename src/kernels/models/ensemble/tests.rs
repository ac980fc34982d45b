use ndarray::{Array2, s};

use super::*;
use crate::kernels::exec::monitor::{Halt, Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::assert_close;
use crate::kernels::stats::random::Random;

/// Each input's number of levels, or 0 for a number.
const LEVELS: [usize; 6] = [0, 0, 0, 5, 90, 0];
const OUTPUTS: usize = 3;

/// In hundredths, so that some values lie on a threshold.
fn random_number(random: &mut Random) -> f64 {
    (100.0 * random.normal()).round() / 100.0
}

fn random_rows(rows: usize, random: &mut Random) -> Array2<f64> {
    Array2::from_shape_fn((rows, LEVELS.len()), |(_, input)| match LEVELS[input] {
        _ if random.below(8) == 0 => f64::NAN,
        0 => random_number(random),
        levels => random.below(levels) as f64,
    })
}

fn random_split(random: &mut Random) -> Split {
    let input = random.below(LEVELS.len());
    let question = match LEVELS[input] as u32 {
        0 if random.below(20) == 0 => Question::Threshold(f64::INFINITY),
        0 => Question::Threshold(random_number(random)),
        levels => Question::Levels((0..levels).filter(|_| random.below(2) == 0).collect()),
    };
    Split { input, question, missing: [Side::Left, Side::Right][random.below(2)] }
}

fn random_tree(leaves: usize, random: &mut Random) -> Tree {
    let (mut tree, mut open) = (Tree::new(100.0), vec![0]);
    while open.len() < leaves {
        let node = open.swap_remove(random.below(open.len()));
        let (weight, share) = (tree.weights()[node], 0.02 + 0.96 * random.uniform());
        let left = tree.split(node, random_split(random), [weight * share, weight * (1.0 - share)]);
        open.extend([left, left + 1]);
    }
    let (is_mixed, output) = (random.below(2) == 0, random.below(OUTPUTS));
    for leaf in open {
        let outputs = if is_mixed { random.below(OUTPUTS)..OUTPUTS } else { output..output + 1 };
        tree.set_values(leaf, outputs.map(|output| (output, random.normal())));
    }
    tree
}

fn random_ensemble(sizes: &[usize], random: &mut Random) -> Ensemble {
    let trees = sizes.iter().map(|&leaves| random_tree(leaves, random)).collect();
    Ensemble { divisor: 3.0, ..Ensemble::new(vec![1.0, -2.0, 0.5], trees, &[1.0; LEVELS.len()]) }
}

/// The mean of a subtree's output when only the `known` inputs of a row are, a bit for each.
fn expected(tree: &Tree, node: usize, (row, known): (&[f64], u32), output: usize) -> f64 {
    let Some((split, children)) = tree.split_at(node).zip(tree.children(node)) else {
        let mut sum = 0.0;
        tree.for_values(node, |own, value| sum += if own == output { value } else { 0.0 });
        return sum;
    };
    let below = |child: usize| expected(tree, child, (row, known), output);
    if known >> split.input & 1 == 0 {
        let weighted = children.map(|child| tree.weights()[child] * below(child));
        return (weighted[0] + weighted[1]) / tree.weights()[node];
    }
    let (value, gaps_go_right) = (row[split.input], split.missing == Side::Right);
    let goes_right = match split.question {
        _ if value.is_nan() => gaps_go_right,
        Question::Threshold(threshold) => value > threshold,
        Question::Levels(levels) => levels.iter().any(|own| own == value as u32) != gaps_go_right,
    };
    below(children[usize::from(goes_right)])
}

fn expected_score(ensemble: &Ensemble, given: (&[f64], u32), output: usize) -> f64 {
    let sum: f64 = ensemble.trees.iter().map(|tree| expected(tree, 0, given, output)).sum();
    ensemble.base[output] + sum / ensemble.divisor
}

#[test]
fn every_way_of_predicting_gives_the_same_bits() {
    let mut random = Random::new(1);
    let ensemble =
        random_ensemble(&[[1, 2, 31, 256, 257], [200; 5], [255; 5]].concat(), &mut random);
    let x = random_rows(4200, &mut random);
    for rows in [0, 1, 9, 300, 4200] {
        let inputs = Inputs::of_matrix(x.slice(s![..rows, ..]));
        for ((row, output), &found) in ensemble.scores(&inputs, &Unwatched).unwrap().indexed_iter()
        {
            let given = (x.row(row).to_slice().unwrap(), u32::MAX);
            assert_eq!(found, expected_score(&ensemble, given, output), "row {row} of {rows}");
        }
    }
}

#[test]
fn contributions_equal_the_sum_over_all_subsets() {
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let width = LEVELS.len() as u32;
    for seed in 0..24 {
        let mut random = Random::new(seed);
        let ensemble = random_ensemble(&[1, 2, 7, 40], &mut random);
        let (x, output) =
            (random_rows([3, 35][seed as usize % 2], &mut random), random.below(OUTPUTS));
        let (base, parts) =
            ensemble.contributions(&Inputs::of_matrix(x.view()), output, &Unwatched).unwrap();
        for (row, parts) in x.outer_iter().zip(parts.outer_iter()) {
            let score = |known| expected_score(&ensemble, (row.as_slice().unwrap(), known), output);
            let scores = Vec::from_iter((0..1 << width).map(score));
            let shapley = |input: u32| {
                let others = (0..1u32 << width).filter(|known| known >> input & 1 == 0);
                let terms = others.map(|known| {
                    let orders =
                        factorial(known.count_ones()) * factorial(width - 1 - known.count_ones());
                    orders * (scores[(known | 1 << input) as usize] - scores[known as usize])
                });
                terms.sum::<f64>() / factorial(width)
            };
            assert_close(&[base], &scores[..1], 1e-12);
            assert_close(parts, &Vec::from_iter((0..width).map(shapley)), 1e-11);
        }
    }
}

#[test]
fn a_deep_path_over_many_inputs_still_adds_up() {
    let (mut random, depth, width) = (Random::new(1), 3000, 150);
    let (mut tree, mut node) = (Tree::new(depth as f64 + 1.0), 0);
    for step in 0..depth {
        let question = Question::Threshold(3.0 - step as f64 / depth as f64);
        let split = Split { input: step % width, question, missing: Side::Left };
        node = tree.split(node, split, [(depth - step) as f64, 1.0]);
        tree.set_value(node + 1, 0, random.normal());
    }
    let ensemble = Ensemble::new(vec![0.0], vec![tree], &vec![1.0; width]);
    let x = Array2::from_shape_simple_fn((4, width), || random.normal());
    let inputs = Inputs::of_matrix(x.view());
    let (base, parts) = ensemble.contributions(&inputs, 0, &Unwatched).unwrap();
    let scores = ensemble.scores(&inputs, &Unwatched).unwrap();
    assert_close(&(parts.sum_axis(ndarray::Axis(1)) + base), &scores, 1e-10);
}

#[test]
fn threads_change_nothing_and_interruption_stops() {
    let mut random = Random::new(2);
    let (ensemble, x) = (random_ensemble(&[30; 40], &mut random), random_rows(900, &mut random));
    let inputs = Inputs::of_matrix(x.view());
    let run =
        || (ensemble.scores(&inputs, &Unwatched), ensemble.contributions(&inputs, 1, &Unwatched));
    assert_eq!(on_threads(1, run), on_threads(2, run));
    assert_eq!(ensemble.scores(&inputs, &Strict::STOPPED), Err(Halt::Interrupted));
    assert_eq!(ensemble.contributions(&inputs, 0, &Strict::STOPPED), Err(Halt::Interrupted));
}
