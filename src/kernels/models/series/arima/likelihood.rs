//! The exact profile likelihood of a series under a process. The regression (by GLS) and the
//! shocks' variance are solved for, so that a search need only cover the ARMA coefficients.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, s};

use super::filter::{Predictions, predict_complete, predict_with_gaps};
use super::polynomial::Polynomial;
use super::process::Process;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::{dot, vectorized};

pub struct Likelihood {
    /// A row for each regressor, and last the series.
    variables: Array2<f64>,
    form: Form,
    /// The upper triangle that turns `variables` back into those that were given.
    basis: Array2<f64>,
}

enum Form {
    /// Differenced already. Each of the first `dummies` regressors absorbs the value put in one
    /// gap.
    Complete {
        dummies: usize,
    },
    Gapped {
        differences: Polynomial,
        observed: Vec<bool>,
    },
}

/// Generalised least squares under one process.
pub struct Solution {
    /// `R` of the QR decomposition of the variables' standardised prediction errors.
    triangle: Array2<f64>,
    /// Of length 1 in all, and NaN where a time does not count.
    residuals: Vec<f64>,
    /// Of the series' covariance, in units of the shocks' variance.
    pub log_determinant: f64,
    /// The number of observations that count.
    pub used: usize,
}

impl Likelihood {
    /// `variables` has a row for each regressor and then the series, finite even where not
    /// `observed`, and longer than the degree of `differences`.
    pub fn new(mut variables: Array2<f64>, differences: Polynomial, observed: &[bool]) -> Self {
        let basis = Array2::eye(variables.nrows());
        if observed.iter().all(|&seen| seen) {
            let variables = differenced(variables, &differences);
            return Self { variables, form: Form::Complete { dummies: 0 }, basis };
        }
        if differences.degree() > 0 {
            // The level has no bearing, but a high one would cost the filter digits.
            variables -= &variables.slice(s![.., ..1]).to_owned();
        }
        Self { variables, form: Form::Gapped { differences, observed: observed.to_vec() }, basis }
    }

    /// Makes the variables orthonormal under the process that `solution` came from. Large offsets
    /// and near collinearity then cancel once, and do not add fresh noise to every evaluation.
    pub fn precondition(&mut self, solution: &Solution) {
        for j in 0..self.variables.nrows() {
            for i in 0..j {
                let (earlier, mut row) = self.variables.multi_slice_mut((s![i, ..], s![j, ..]));
                row.scaled_add(-solution.triangle[[i, j]], &earlier);
            }
            self.variables.row_mut(j).mapv_inplace(|value| value / solution.triangle[[j, j]]);
        }
        self.basis = self.triangle(solution);
    }

    /// The same likelihood up to a constant, with a dummy regressor for each gap (Gómez, Maravall
    /// and Peña, 1999), if that is quicker. `window` is the process's, and `used` from any
    /// solution.
    pub fn with_gap_dummies(&self, window: usize, used: usize) -> Option<Self> {
        let Form::Gapped { differences, observed } = &self.form else { return None };
        let gaps: Vec<usize> = (0..observed.len()).filter(|&t| !observed[t]).collect();
        let dummies = gaps.len();
        let is_quicker = 2 * dummies * (window + dummies) < window.max(differences.degree()).pow(2);
        let are_independent = used + dummies + differences.degree() == observed.len();
        (is_quicker && are_independent).then(|| {
            let mut variables = Array2::zeros((dummies + self.variables.nrows(), observed.len()));
            gaps.iter().enumerate().for_each(|(row, &t)| variables[[row, t]] = 1.0);
            variables.slice_mut(s![dummies.., ..]).assign(&self.variables);
            let variables = differenced(variables, differences);
            Self { variables, form: Form::Complete { dummies }, basis: self.basis.clone() }
        })
    }

    /// The last variable after differencing, with zero wherever a gap has a part in it.
    pub fn differenced_series(&self) -> Vec<f64> {
        let mut series = self.variables.row(self.variables.nrows() - 1).to_vec();
        let Form::Gapped { differences, observed } = &self.form else { return series };
        series.iter_mut().zip(observed).filter(|each| !each.1).for_each(|each| *each.0 = f64::NAN);
        differences.multiply(&mut series);
        series[differences.degree()..].iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect()
    }

    /// `None` if the process is not stationary, or too nearly so.
    pub fn solve(
        &self,
        process: &Process,
        monitor: &dyn Monitor,
    ) -> Result<Option<Solution>, Halt> {
        let variables = self.variables.view();
        monitor.reserve(
            24.0 * variables.nrows() as f64 * (variables.ncols() + process.window()) as f64,
        )?;
        let (predictions, dummies, observed) = match &self.form {
            Form::Complete { dummies } => {
                (predict_complete(process, variables, monitor)?, *dummies, &[][..])
            }
            Form::Gapped { differences, observed } => {
                let found = predict_with_gaps(process, differences, variables, observed, monitor)?;
                (found, 0, &observed[..])
            }
        };
        let Some(mut predictions) = predictions else { return Ok(None) };
        let variances = predictions.variances.iter_mut().zip(observed);
        variances.filter(|each| !each.1).for_each(|each| *each.0 = f64::INFINITY);
        vectorized!(simd => regress(simd, variables, &predictions, dummies, monitor)).map(Some)
    }

    /// The solution's triangle for the variables as they were given.
    pub fn triangle(&self, solution: &Solution) -> Array2<f64> {
        solution.triangle.dot(&self.basis)
    }
}

impl Solution {
    /// Minus the log-likelihood of the average observation, up to a constant.
    pub fn loss(&self) -> f64 {
        let last = self.triangle.nrows() - 1;
        self.triangle[[last, last]].ln() + 0.5 * self.log_determinant / self.used as f64
    }

    /// The standardised prediction errors, given the root of their sum of squares.
    pub fn residuals(&self, norm: f64) -> impl Iterator<Item = f64> {
        self.residuals.iter().map(move |residual| residual * norm)
    }
}

/// Each row loses as many values as the degree of `differences`.
pub fn differenced(mut variables: Array2<f64>, differences: &Polynomial) -> Array2<f64> {
    for mut row in variables.rows_mut() {
        differences.multiply(row.as_slice_mut().expect("rows are contiguous"));
    }
    variables.slice(s![.., differences.degree()..]).to_owned()
}

/// Times of infinite variance do not count.
#[simd]
fn regress<S: Simd>(
    simd: S,
    variables: ArrayView2<f64>,
    predictions: &Predictions,
    dummies: usize,
    monitor: &dyn Monitor,
) -> Result<Solution, Halt> {
    let Predictions { means, variances } = predictions;
    let mut weights = variances.clone();
    weights.iter_mut().for_each(|weight| *weight = weight.sqrt().recip());
    let mut triangle = Array2::zeros((variables.nrows(), variables.nrows()));
    let mut units: Vec<Vec<f64>> = Vec::new();
    for (j, (values, means)) in variables.rows().into_iter().zip(means.rows()).enumerate() {
        monitor.check()?;
        let mut errors = values.to_vec();
        let terms = means.to_slice().expect("rows are contiguous").iter().zip(&weights);
        errors.iter_mut().zip(terms).for_each(|(x, (mean, weight))| *x = (*x - mean) * weight);
        for (i, part) in orthonormalize(simd, &mut errors, &units).into_iter().enumerate() {
            triangle[[i, j]] = part;
        }
        units.push(errors);
    }
    let mut residuals = units.pop().unwrap_or_default();
    for (residual, &weight) in residuals.iter_mut().zip(&weights) {
        *residual = if weight > 0.0 { *residual } else { f64::NAN };
    }
    let absorbed: f64 = triangle.diag().iter().take(dummies).map(|norm| norm.ln()).sum();
    Ok(Solution {
        triangle: triangle.slice_move(s![dummies.., dummies..]),
        residuals,
        log_determinant: log_product(variances) + 2.0 * absorbed,
        used: weights.iter().filter(|&&weight| weight > 0.0).count() - dummies,
    })
}

/// One step of modified Gram-Schmidt: the parts of `vector` along `units`, then the length of the
/// rest.
#[inline(always)]
fn orthonormalize<S: Simd>(simd: S, vector: &mut [f64], units: &[Vec<f64>]) -> Vec<f64> {
    let mut parts = vec![0.0; units.len()];
    let mut square = dot(simd, vector, vector);
    // When nearly everything cancels, the rest is mostly rounding, which a second pass removes.
    for _ in 0..2 {
        for (unit, total) in units.iter().zip(&mut parts) {
            let part = dot(simd, unit, vector);
            vector.iter_mut().zip(unit).for_each(|(x, u)| *x -= part * u);
            *total += part;
        }
        let before = std::mem::replace(&mut square, dot(simd, vector, vector));
        if square > 1e-8 * before {
            break;
        }
    }
    let scale = if square > 0.0 { square.sqrt().recip() } else { 0.0 };
    vector.iter_mut().for_each(|x| *x *= scale);
    parts.push(square.sqrt());
    parts
}

/// Of the finite variances. They are multiplied a few at a time, since logarithms are slow.
fn log_product(variances: &[f64]) -> f64 {
    let product = |few: &[f64]| few.iter().filter(|v| v.is_finite()).product::<f64>();
    variances.chunks(12).map(|few| product(few).ln()).sum()
}
