//! The elastic net, with ridge regression and the lasso as its special cases.

use ndarray::{Array1, Axis, s};

use super::design::{GramFactor, Marginals};
use super::least_squares::evaluate;
use super::{Error, Fit, Problem, coordinate_descent, dual_newton, through_means};
use crate::kernels::exec::monitor::Monitor;

/// The gradient that may remain at the optimum, as a fraction of the numbers that it is the
/// difference of.
pub(super) const TOLERANCE: f64 = 1e-13;

/// Neither is negative, and one is positive.
#[derive(Clone, Copy, Debug)]
pub struct Penalty {
    pub ridge: f64,
    pub lasso: f64,
}

/// Minimises `rss / 2n + ridge * sum(b^2) / 2 + lasso * sum(abs(b))` on inputs standardised by
/// their sample sd (about zero, without an intercept). Weights count as if their mean were 1.
pub fn elastic_net(
    problem: &Problem,
    penalty: Penalty,
    monitor: &dyn Monitor,
) -> Result<Fit, Error> {
    let design = problem.design();
    let (marginals, slopes) = if design.is_wide() {
        let GramFactor { marginals, mut vectors } = design.gram_factor(monitor)?;
        let scales = inverse_sds(&marginals, design.counted_rows());
        vectors /= marginals.weight.sqrt();
        let (mut inputs, target) = vectors.view_mut().split_at(Axis(0), scales.len());
        inputs *= &scales.view().insert_axis(Axis(1));
        (marginals, dual_newton::solve(inputs.view(), target.row(0), penalty, monitor)? * scales)
    } else {
        let moments = design.moments(monitor)?;
        let (marginals, products) = (Marginals::of(&moments), moments.products / moments.weight);
        let scales = inverse_sds(&marginals, design.counted_rows());
        let mut gram = &products.slice(s![..-1, ..-1]) * &scales;
        gram *= &scales.view().insert_axis(Axis(1));
        let covariances = &products.slice(s![-1, ..-1]) * &scales;
        let target_sd = products[[scales.len(); 2]].sqrt();
        let slopes = coordinate_descent::solve(gram, covariances, target_sd, penalty, monitor)?;
        (marginals, slopes * scales)
    };
    evaluate(problem, &marginals, through_means(&marginals, slopes.view()), monitor)
}

/// Of the inputs. A constant one gets 0, and so does its slope.
fn inverse_sds(marginals: &Marginals, rows: usize) -> Array1<f64> {
    let per_row = rows as f64 / (rows as f64 - 1.0).max(1.0) / marginals.weight;
    let inverse_sd = |sum: f64| if sum > 0.0 { (sum * per_row).sqrt().recip() } else { 0.0 };
    marginals.squares.slice(s![..-1]).mapv(inverse_sd)
}

pub(super) fn soft_threshold(value: f64, threshold: f64) -> f64 {
    value - value.clamp(-threshold, threshold)
}
