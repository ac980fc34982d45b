use ndarray::Array2;

use super::*;
use crate::kernels::exec::monitor::{Halt, Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::normal;

const KINDS: [Kind; 3] = [Kind::Poisson, Kind::NegativeBinomial, Kind::Gamma];

/// Counts above 0 of about this `size`, which follow the first column through noise.
fn counts(rows: usize, size: f64) -> (Array2<f64>, Vec<f64>) {
    let x = normal(rows, 3, 1);
    let logs = &x.column(0) * 0.5 + &normal(rows, 1, 2).column(0) * 0.7;
    (x, logs.iter().map(|log| (size * log.exp()).ceil()).collect())
}

fn problem<'a>(x: &'a Array2<f64>, y: &'a [f64], kind: Kind) -> Problem<'a> {
    Problem { x: x.view(), y, weights: None, offset: None, intercept: true, kind }
}

/// The score equations, worked out plainly, hold to a small part of their standard errors.
fn assert_optimal(problem: &Problem) {
    let found = fit(problem, &Unwatched).unwrap();
    let means = found.log_mean.apply(problem.x, &Unwatched).unwrap().into_flat().exp();
    let factors = means.mapv(|mean| match problem.kind {
        Kind::Gamma => mean.recip(),
        _ => (1.0 + mean / found.theta.unwrap_or(f64::INFINITY)).recip(),
    });
    let errors = (&ndarray::aview1(problem.y) - &means) * factors;
    let limit = 1e-6 * errors.dot(&errors).sqrt();
    assert!(errors.dot(&problem.x).iter().all(|score| score.abs() < limit), "{:?}", problem.kind);
}

#[test]
fn every_family_reaches_the_optimum_for_counts_of_any_size() {
    for (rows, size) in [(50, 3.0), (200, 1e10), (8000, 5.0)] {
        let (x, y) = counts(rows, size);
        KINDS.iter().for_each(|&kind| assert_optimal(&problem(&x, &y, kind)));
    }
}

#[test]
fn an_outlier_that_the_pilot_fit_misses_does_no_harm() {
    let (mut x, y) = counts(8000, 5.0);
    x[[4321, 0]] = 5000.0;
    assert_optimal(&problem(&x, &y, Kind::Poisson));
}

#[test]
fn a_level_of_zeros_is_found_beside_counts_of_any_size() {
    for (size, level) in [(3.0, 1.0), (3.0, 0.0), (1e6, 1.0), (1e6, 0.0), (1e12, 1.0), (1e12, 0.0)]
    {
        let (mut x, mut y) = counts(90, size);
        x.column_mut(2).fill(1.0 - level);
        (0..5).for_each(|row| (x[[row, 2]], y[row]) = (level, 0.0));
        let found = fit(&problem(&x, &y, Kind::Poisson), &Unwatched);
        assert!(
            matches!(&found, Err(Error::Separated(by)) if by.columns == [2]),
            "{size}: {found:?}"
        );
    }
}

#[test]
fn threads_change_nothing_and_interruption_stops() {
    let (x, y) = counts(70_000, 3.0);
    let problem = problem(&x, &y, Kind::Poisson);
    let run = || fit(&problem, &Unwatched).unwrap();
    assert_eq!(on_threads(1, run), on_threads(2, run));
    assert_eq!(fit(&problem, &Strict::STOPPED), Err(Halt::Interrupted.into()));
}
