//! Fits are held to the conditions that define the optimum, worked out with the plain kernel.

use ndarray::{Array2, array, s};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::stats::random::Random;

const TOL: f64 = 1e-6;
const RBF: Kernel = Kernel::Rbf { gamma: 0.5 };
const KERNELS: [Kernel; 4] = [
    Kernel::Linear,
    Kernel::Poly { gamma: 0.3, coef0: 1.0, degree: 3 },
    Kernel::Sigmoid { gamma: 0.1, coef0: -0.5 },
    RBF,
];

/// Overlapping classes that take turns.
fn sample(rows: usize, classes: usize) -> (Array2<f64>, Vec<usize>) {
    let mut random = Random::new(1);
    let x = Array2::from_shape_fn((rows, 3), |(at, _)| random.normal() + (at % classes) as f64);
    (x, (0..rows).map(|at| at % classes).collect())
}

fn fit(x: &Array2<f64>, labels: &[usize], kernel: Kernel, c: f64) -> Result<Svm, Error> {
    let weights = vec![1.0; labels.iter().max().unwrap() + 1];
    fit_classes(x.view(), labels, &weights, &Settings { kernel, c, tol: TOL }, &Unwatched)
}

/// Checks that each row's error, target less output, is what its coefficient and bounds allow.
fn assert_optimal(
    model: &Svm,
    x: &Array2<f64>,
    epsilon: f64,
    target_and_bounds: impl Fn(usize) -> (f64, f64, f64),
) {
    let Machine { terms, bias, .. } = &model.machines[0];
    assert!(terms.iter().map(|term| term.1).sum::<f64>().abs() < 1e-8);
    let outputs = model.decisions(x.view(), &Unwatched).unwrap();
    for at in 0..x.nrows() {
        let kernel =
            |vector| model.kernel.value(row(model.vectors.view(), vector), row(x.view(), at));
        let output = bias + terms.iter().map(|term| term.1 * kernel(term.0)).sum::<f64>();
        assert!((output - outputs[[at, 0]]).abs() < 1e-8);
        let own = model.support.binary_search(&at).map_or(0.0, |index| terms[index].1);
        let (target, low, high) = target_and_bounds(at);
        assert!((low..=high).contains(&own));
        assert!(own == high || target - output < if own < 0.0 { -epsilon } else { epsilon } + TOL);
        assert!(own == low || target - output > if own > 0.0 { epsilon } else { -epsilon } - TOL);
    }
}

#[test]
fn weighted_classes_reach_the_optimum_in_one_working_set_or_many() {
    for (x, labels) in [sample(2, 2), sample(75, 2), sample(1100, 2)] {
        for kernel in KERNELS {
            let settings = Settings { kernel, c: 2.0, tol: TOL };
            let model = fit_classes(x.view(), &labels, &[0.5, 1.5], &settings, &Unwatched).unwrap();
            assert_optimal(&model, &x, 0.0, |at| [(-1.0, -1.0, 0.0), (1.0, 0.0, 3.0)][labels[at]]);
        }
    }
}

#[test]
fn regression_reaches_the_optimum() {
    for (x, _) in [sample(1, 1), sample(40, 1), sample(400, 1)] {
        let targets: Vec<f64> = x.rows().into_iter().map(|x| 50.0 + x[0].sin() + x[1]).collect();
        for (kernel, epsilon) in KERNELS.into_iter().zip([0.1, 0.0, 0.3, 0.1]) {
            let settings = Settings { kernel, c: 0.5, tol: TOL };
            let model = fit_numbers(x.view(), &targets, epsilon, &settings, &Unwatched).unwrap();
            assert_optimal(&model, &x, epsilon, |at| (targets[at], -0.5, 0.5));
        }
    }
}

/// By hand: the street runs between x = 1 and x = 5.
#[test]
fn a_hard_margin_is_the_widest_street_at_any_offset_and_unit() {
    let x = array![[0.0, 7.0], [1.0, 1.0], [5.0, 0.0], [5.0, 2.0], [9.0, 4.0]];
    for (unit, offset) in [(1.0, 0.0), (1.0, 1e9), (1e-9, 0.0), (1e30, 0.0)] {
        let moved = &x * unit + offset;
        let model = fit(&moved, &[0, 0, 1, 1, 1], Kernel::Linear, f64::INFINITY).unwrap();
        assert_eq!(model.support, [1, 2, 3]);
        assert!((model.machines[0].weights.as_ref().unwrap()[0] * unit - 0.5).abs() < 1e-5);
        let scores = model.scores(moved.view(), &Unwatched).unwrap();
        assert!((scores[[0, 0]] - 1.5).abs() < 1e-5 && (scores[[4, 1]] - 3.0).abs() < 1e-5);
    }
}

#[test]
fn an_impossible_hard_margin_is_an_error() {
    let refusal = Err(Error::Inseparable { classes: Some((0, 1)) });
    for (x, labels) in [sample(200, 2), sample(1500, 3)] {
        assert_eq!(fit(&x, &labels, Kernel::Linear, f64::INFINITY), refusal);
    }
    for kernel in KERNELS {
        assert_eq!(fit(&array![[1.0], [1.0], [2.0]], &[0, 1, 1], kernel, f64::INFINITY), refusal);
        assert_eq!(fit(&Array2::zeros((2, 1)), &[0, 1], kernel, f64::INFINITY), refusal);
    }
}

#[test]
fn several_classes_vote_in_pairs() {
    let (x, labels) = sample(90, 3);
    let model = fit(&x, &labels, RBF, 1.0).unwrap();
    let decisions = model.decisions(x.view(), &Unwatched).unwrap();
    let mut votes = Array2::<f64>::zeros((90, 3));
    for (machine, (first, last)) in class_pairs(3).enumerate() {
        let rows: Vec<usize> = (0..90).filter(|&at| [first, last].contains(&labels[at])).collect();
        let pair = fit(&x.select(Axis(0), &rows), &[0, 1].repeat(30), RBF, 1.0).unwrap();
        assert_eq!(
            pair.decisions(x.view(), &Unwatched).unwrap().column(0),
            decisions.column(machine)
        );
        for (at, winner) in pair.classify(x.view(), &Unwatched).unwrap().into_iter().enumerate() {
            votes[[at, [first, last][winner]]] += 1.0;
        }
    }
    assert_eq!(model.scores(x.view(), &Unwatched).unwrap(), votes);
}

#[test]
fn a_tie_goes_to_the_earlier_class() {
    let x = Array2::ones((3, 2));
    let model = fit(&x, &[2, 1, 0], RBF, 1.0).unwrap();
    assert_eq!(model.classify(x.view(), &Unwatched).unwrap(), [0, 0, 0]);
}

#[test]
fn neither_the_batch_nor_the_threads_matter() {
    let (x, labels) = sample(1500, 3);
    let run = |threads| on_threads(threads, || fit(&x, &labels, RBF, 1.0).unwrap());
    let model = run(1);
    assert_eq!(model, run(2));
    let alone = model.decisions(x.slice(s![77..78, ..]), &Unwatched).unwrap();
    assert_eq!(alone.row(0), model.decisions(x.view(), &Unwatched).unwrap().row(77));
}

#[test]
fn overflow_rounding_and_interruption_are_errors() {
    let (x, labels) = sample(20, 2);
    assert_eq!(fit(&(&x * 1e100), &labels, KERNELS[1], 1.0), Err(Error::Overflow));
    let far = array![[1e9], [1e9 + 1.0]];
    assert_eq!(fit(&far, &[0, 1], KERNELS[1], 1.0), Err(Error::Imprecise));
    let settings = Settings { kernel: RBF, c: 1.0, tol: TOL };
    let stopped = fit_classes(x.view(), &labels, &[1.0; 2], &settings, &Strict::STOPPED);
    assert_eq!(stopped, Err(Halt::Interrupted.into()));
}

#[test]
fn the_kernel_matrix_gives_the_same_sums_and_leads_to_the_optimum() {
    let x = crate::kernels::fixtures::normal(1201, 20, 1);
    let (kernel, panels) = (Kernel::Rbf { gamma: 0.05 }, Panels::of(x.view()));
    let terms: Vec<Term> = (0..1201).step_by(3).map(|at| (at, x[[at, 0]])).collect();
    let matrix = matrix::KernelMatrix::new(kernel, x.view(), &panels, &Unwatched).unwrap();
    let expanded = evaluate(kernel, x.view(), &[&terms], &panels, &Unwatched).unwrap();
    assert_eq!(&matrix.combine(&terms)[..1201], expanded.as_slice().unwrap());

    let targets: Vec<f64> = x.rows().into_iter().map(|x| x[0].sin() + x[1] * x[2]).collect();
    let settings = Settings { kernel, c: 3.0, tol: TOL };
    let model = fit_numbers(x.view(), &targets, 0.1, &settings, &Unwatched).unwrap();
    assert_optimal(&model, &x, 0.1, |at| (targets[at], -3.0, 3.0));
}
