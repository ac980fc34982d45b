//! The elastic net, with ridge regression and the lasso as its special cases.

use ndarray::{Array1, Array2, ArrayView1};

use super::active_set::ActiveSet;
use super::least_squares::evaluate;
use super::standardized::{Columns, Form, Scaling, Standardized};
use super::{Error, Fit, Problem, dual_newton, dual_ridge, through_means};
use crate::kernels::exec::monitor::Monitor;

/// The gradient that may remain at the optimum, as a fraction of the numbers that it is the
/// difference of.
pub(super) const TOLERANCE: f64 = 1e-13;
/// A lasso is reached from above, in steps of this ratio.
const APPROACH: f64 = 0.5;
/// With more free slopes than this for each row, the dual problem is the smaller.
const SLOPES_PER_ROW: usize = 3;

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
    if penalty.lasso == 0.0
        && problem.design().is_wide()
        && let Some(fit) = dual_ridge::fit(problem, penalty.ridge, monitor)?
    {
        return Ok(fit);
    }
    let Standardized { scaling, form } = Standardized::of(problem, monitor)?;
    let slopes = match &form {
        Form::Columns(columns) => dual_newton::solve(columns, penalty, None, monitor)?,
        Form::Products(_) => {
            let lassos =
                std::iter::successors(Some(largest_lasso(&form)), |at| Some(at * APPROACH));
            let above = lassos.take_while(|&lasso| lasso > penalty.lasso && penalty.lasso > 0.0);
            let way = above.map(|lasso| Penalty { lasso, ..penalty }).chain([penalty]);
            let slopes = follow(&form, &Vec::from_iter(way), monitor)?;
            slopes.row(slopes.nrows() - 1).to_owned()
        }
    };
    fit_with(problem, &scaling, slopes.view(), monitor)
}

/// The fit that has these slopes on the standardised inputs.
pub(super) fn fit_with(
    problem: &Problem,
    Scaling { marginals, factors }: &Scaling,
    slopes: ArrayView1<f64>,
    monitor: &dyn Monitor,
) -> Result<Fit, Error> {
    evaluate(problem, marginals, through_means(marginals, (factors * &slopes).view()), monitor)
}

/// The least lasso that leaves every slope at 0.
pub(super) fn largest_lasso(form: &Form) -> f64 {
    form.covariances().fold(0.0, |most, covariance| covariance.abs().max(most))
}

/// Penalties × inputs: the slopes at each, found from those at the one before.
pub(super) fn follow(
    form: &Form,
    penalties: &[Penalty],
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Error> {
    let (mut solver, inputs) = (ActiveSet::new(form, monitor), form.inputs());
    monitor.reserve(8.0 * penalties.len() as f64 * inputs as f64)?;
    let mut path = Array2::zeros((penalties.len(), inputs));
    let most = match form {
        Form::Columns(Columns { target, .. }) => SLOPES_PER_ROW * target.len() + 8,
        Form::Products(_) => inputs,
    };
    for (&penalty, mut slopes) in penalties.iter().zip(path.outer_iter_mut()) {
        let is_solved = solver.solve(penalty, most)?;
        solver.slopes().for_each(|(input, slope)| slopes[input] = slope);
        if let (false, Form::Columns(columns)) = (is_solved, form) {
            let found: Array1<f64> =
                dual_newton::solve(columns, penalty, Some(slopes.view()), monitor)?;
            solver.restart(&found);
            slopes.assign(&found);
        }
    }
    Ok(path)
}

pub fn soft_threshold(value: f64, threshold: f64) -> f64 {
    value - value.clamp(-threshold, threshold)
}
