//! The maximum-likelihood estimate, and its standard errors from the inverse Hessian.

use faer::Par;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::likelihood::{Likelihood, Solution};
use super::process::Process;
use super::search::{Effort, coefficients, constrain_ar, constrain_ma, loss, search};
use super::{Error, Orders, Settings};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::inv;
use crate::kernels::linalg::products::{as_faer, as_faer_mut};
use crate::kernels::optimize::finite_differences::{hessian, jacobian};
use crate::kernels::stats::descriptive::is_negligible;

/// No value of a scaled variable is larger.
const SCALED_SIZE: f64 = 2.0;

/// The fit, in the units of the scaled variables.
pub struct Estimate {
    pub coefficients: Vec<f64>,
    /// Empty after a quick search.
    pub standard_errors: Vec<f64>,
    /// The free numbers at which the search ended.
    pub point: Vec<f64>,
    pub solution: Solution,
    pub residual_norm: f64,
}

impl Estimate {
    pub fn find(
        mut likelihood: Likelihood,
        settings: Settings,
        effort: Effort,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let orders = &settings.orders;
        let white = likelihood.solve(&Process::default(), monitor)?.ok_or(Error::Overflow)?;
        let (triangle, used) = (likelihood.triangle(&white), white.used);
        let last = triangle.nrows() - 1;
        let is_explained = |norm: &f64| is_negligible(*norm, SCALED_SIZE * (used as f64).sqrt());
        match triangle.diag().iter().position(is_explained) {
            None => likelihood.precondition(&white),
            Some(variable) if variable < last => {
                let input = variable.checked_sub(usize::from(settings.constant));
                return Err(
                    input.map_or(Error::NoVariation, |input| Error::RedundantInput { input })
                );
            }
            Some(_) if orders.arma_count() > 0 => return Err(Error::NoVariation),
            Some(_) => return Ok(Self::perfect(white, &triangle)),
        }

        let with_dummies = likelihood.with_gap_dummies(orders.window(), used);
        let quickest = with_dummies.as_ref().unwrap_or(&likelihood);
        let minimum = search(quickest, orders, used, effort, monitor)?;
        let mut coefficients = coefficients(orders, &minimum.point);
        let solution = likelihood.solve(&Process::new(orders, &coefficients), monitor)?;
        let solution = solution.ok_or(Error::UnitRoot)?;
        let triangle = likelihood.triangle(&solution);
        coefficients.extend(regression_coefficients(&triangle));
        let standard_errors = match effort {
            Effort::Thorough => {
                standard_errors(quickest, orders, &minimum.point, &triangle, used, monitor)?
            }
            Effort::Quick { .. } => Vec::new(),
        };
        Ok(Self {
            coefficients,
            standard_errors,
            point: minimum.point,
            solution,
            residual_norm: triangle[[last, last]],
        })
    }

    fn perfect(solution: Solution, triangle: &Array2<f64>) -> Self {
        let coefficients = regression_coefficients(triangle).to_vec();
        let standard_errors = vec![f64::NAN; coefficients.len()];
        Self { coefficients, standard_errors, point: Vec::new(), solution, residual_norm: 0.0 }
    }
}

/// Of the last variable on the others, from the `R` of their QR decomposition.
fn regression_coefficients(triangle: &Array2<f64>) -> Array1<f64> {
    let last = triangle.nrows() - 1;
    let target = triangle.slice(s![..last, last..]).to_owned();
    solve_upper(triangle.slice(s![..last, ..last]), target).remove_axis(Axis(1))
}

/// From the curvature of the likelihood at `optimum`, a point of the search; NaN where it gives none.
///
/// The ARMA coefficients' covariance is the inverse Hessian of the loss. The regression's is that
/// of least squares under the fitted process, plus what uncertainty about the process passes on to
/// it. Together they equal the inverse Hessian over all coefficients, at far fewer evaluations.
fn standard_errors(
    likelihood: &Likelihood,
    orders: &Orders,
    optimum: &[f64],
    triangle: &Array2<f64>,
    used: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Halt> {
    let regressors = triangle.nrows() - 1;
    // The likelihood is smooth across the unit circle in moving-average coefficients, so these are
    // moved directly. Autoregressive ones stay free numbers, which no step can take across it.
    let point = constrain_ma(orders, optimum);
    let curvature =
        hessian(|at| loss(likelihood, orders, &constrain_ar(orders, at), monitor), &point)?;
    let all_coefficients = |at: &[f64]| {
        let mut all = constrain_ar(orders, at);
        if regressors > 0 {
            let solution = likelihood.solve(&Process::new(orders, &all), monitor)?;
            let solve = |found: Solution| regression_coefficients(&likelihood.triangle(&found));
            all.extend(solution.map_or(Array1::from_elem(regressors, f64::NAN), solve));
        }
        Ok::<_, Halt>(Array1::from(all))
    };
    let slopes = jacobian(all_coefficients, &point, point.len() + regressors)?;
    let is_finite = curvature.iter().all(|cell| cell.is_finite());
    let Some(covariance) = is_finite.then(|| inv(curvature.view()).ok()).flatten() else {
        return Ok(vec![f64::NAN; slopes.nrows()]);
    };
    let mut variances = (slopes.dot(&covariance) * &slopes).sum_axis(Axis(1));

    let spread = solve_upper(triangle.slice(s![..-1, ..-1]), Array2::eye(regressors))
        * triangle[[regressors, regressors]];
    variances.slice_mut(s![point.len()..]).scaled_add(1.0, &spread.pow2().sum_axis(Axis(1)));
    let root = |&sum: &f64| if sum.is_normal() { (sum / used as f64).sqrt() } else { f64::NAN };
    Ok(variances.iter().map(root).collect())
}

/// The `x` for which `triangle @ x = right`, by back substitution.
fn solve_upper(triangle: ArrayView2<f64>, mut right: Array2<f64>) -> Array2<f64> {
    solve_upper_triangular_in_place(as_faer(triangle), as_faer_mut(right.view_mut()), Par::Seq);
    right
}
