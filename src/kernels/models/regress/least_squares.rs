//! Ordinary and weighted least squares (OLS, WLS), with the figures that R's `lm` reports.

use std::f64::consts::TAU;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView2, aview1, s};

use super::design::{GramFactor, Marginals, WELL_CONDITIONED};
use super::influence::durbin_watson;
use super::{Error, Fit, Problem, explained_fraction, through_means};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::cholesky::{Whitening, add_scaled};
use crate::kernels::linalg::projection::{Ellipsoid, Projection, squared_distances};
use crate::kernels::optimize::stepwise::{Information, Score};
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};

const BLOCK: usize = 2048;
const MAX_REFINEMENTS: usize = 2;
/// A correction that would lower the sum of squares by a smaller fraction changes no residual.
const NEGLIGIBLE_GAIN: f64 = 1e-22;
/// A difference that is this fraction of the numbers that it comes from is their rounding.
const ROUNDING: f64 = 1e-15;

/// Figures that need a spare row are NaN when there are only as many rows as terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Inference {
    /// One for each coefficient.
    pub standard_errors: Array1<f64>,
    /// The degrees of freedom of the residuals.
    pub freedom: usize,
    pub sigma: f64,
    pub adj_r2: f64,
    /// Against the model of a constant if the terms span one, else of 0. NaN if it is that model.
    pub f: f64,
    pub loglik: f64,
    pub aic: f64,
    pub bic: f64,
    /// One for each column. Measured from zero when there is no intercept.
    pub vif: Array1<f64>,
    /// The variance of the line at a row, over `sigma` squared, is the squared distance that this
    /// measures plus `central_leverage`.
    pub spread: Ellipsoid,
    pub central_leverage: f64,
    /// Of a robust fit: the covariance of the estimates of the orthonormal combinations of the terms.
    /// It takes the place of `sigma` squared.
    pub sandwich: Option<Array2<f64>>,
    /// A file of 0.1.0 lacks it.
    pub durbin_watson: Option<f64>,
}

pub fn least_squares(problem: &Problem, monitor: &dyn Monitor) -> Result<(Fit, Inference), Error> {
    problem.design().check_rows()?;
    let moments = problem.design().moments(monitor)?;
    let (products, marginals) = (&moments.products, Marginals::of(&moments));
    let precision = marginals.precision(WELL_CONDITIONED);
    let (whitening, mut fit) =
        match Whitening::of_products(products.slice(s![..-1, ..-1]), precision, monitor)? {
            Ok(whitening) => {
                let slopes = whitening.solve(products.slice(s![-1, ..-1]));
                let line = through_means(&marginals, slopes.view());
                let fit = refine(problem, &marginals, &whitening, line, monitor)?;
                (whitening, fit)
            }
            Err(_) => by_qr(problem, &marginals, monitor)?,
        };
    clear_rounding(&mut fit, &marginals);
    let inference = Inference::new(problem, &marginals, whitening, &fit);
    Ok((fit, inference))
}

/// Reports as 0 the coefficients, and the errors of an exact fit, that are only rounding.
fn clear_rounding(fit: &mut Fit, marginals: &Marginals) {
    let (inputs, Marginals { weight, means, squares }) = (fit.line.centre.len(), marginals);
    let (sds, slopes) = ((squares / *weight).sqrt(), fit.line.weights.row(0));
    let target_size = means[inputs].abs() + sds[inputs];
    let intercept_size = target_size + slopes.abs().dot(&fit.line.centre.abs());
    let slope_sizes = sds.iter().take(inputs).map(|sd| sds[inputs] / sd);
    let sizes = slope_sizes.rev().chain([intercept_size]);
    for (coefficient, size) in fit.coefficients.iter_mut().rev().zip(sizes) {
        if coefficient.abs() <= ROUNDING * size {
            *coefficient = 0.0;
        }
    }
    if (fit.rss / weight).sqrt() <= ROUNDING * target_size {
        fit.rss = 0.0;
    }
}

/// Iterative refinement: corrects the line by regressing its own residuals.
fn refine(
    problem: &Problem,
    marginals: &Marginals,
    whitening: &Whitening,
    mut line: Projection,
    monitor: &dyn Monitor,
) -> Result<Fit, Error> {
    let mut residuals = Residuals::of(problem, &line, monitor)?;
    for _ in 0..MAX_REFINEMENTS {
        let step = whitening.solve(residuals.products.view());
        let shift = if problem.intercept { residuals.sum / marginals.weight } else { 0.0 };
        line.weights += &step;
        line.offsets += shift;
        if step.dot(&residuals.products) + shift * residuals.sum
            <= NEGLIGIBLE_GAIN * residuals.squares
        {
            break;
        }
        residuals = Residuals::of(problem, &line, monitor)?;
    }
    Fit::new(problem, marginals, line, (residuals.values, residuals.squares), monitor)
}

fn by_qr(
    problem: &Problem,
    marginals: &Marginals,
    monitor: &dyn Monitor,
) -> Result<(Whitening, Fit), Error> {
    let vectors = problem.design().qr_factor(marginals, monitor)?;
    let factor = GramFactor { marginals: marginals.clone(), vectors };
    let (whitening, lower) = (factor.whiten_inputs(monitor)?, factor.vectors);
    // Back substitution leaves smaller residuals than multiplying by the inverse would.
    let mut slopes = lower.slice(s![-1, ..-1]).to_owned();
    for j in (0..slopes.len()).rev() {
        let slope = slopes[j] / lower[[j, j]];
        slopes.slice_mut(s![..j]).scaled_add(-slope, &lower.slice(s![j, ..j]));
        slopes[j] = slope;
    }
    let fit = evaluate(problem, marginals, through_means(marginals, slopes.view()), monitor)?;
    Ok((whitening, fit))
}

/// Measures a line against the rows.
pub(super) fn evaluate(
    problem: &Problem,
    marginals: &Marginals,
    line: Projection,
    monitor: &dyn Monitor,
) -> Result<Fit, Error> {
    let residuals = Residuals::of(problem, &line, monitor)?;
    Fit::new(problem, marginals, line, (residuals.values, residuals.squares), monitor)
}

/// The variance counts as a parameter, as in R's `AIC`.
pub(super) struct Likelihood {
    rows: f64,
    log_weights: f64,
}

impl Likelihood {
    pub fn new(problem: &Problem) -> Self {
        let weights = problem.weights.unwrap_or_default().iter().filter(|&&weight| weight > 0.0);
        Self {
            rows: problem.design().counted_rows() as f64,
            log_weights: weights.map(|w| w.ln()).sum(),
        }
    }

    fn log(&self, rss: f64) -> f64 {
        (self.log_weights - self.rows * ((TAU * rss / self.rows).ln() + 1.0)) / 2.0
    }

    pub fn score(&self, rss: f64, terms: usize) -> Score {
        Score { deviance: -2.0 * self.log(rss), parameters: terms + 1 }
    }
}

impl Inference {
    fn new(problem: &Problem, marginals: &Marginals, whitening: Whitening, fit: &Fit) -> Self {
        let (likelihood, terms) = (Likelihood::new(problem), problem.design().terms());
        let freedom = problem.design().counted_rows() - terms;
        let variance = if freedom > 0 { fit.rss / freedom as f64 } else { f64::NAN };
        let tested = (terms - usize::from(fit.spans_constant)) as f64;
        let central_leverage = f64::from(problem.intercept) / marginals.weight;
        let origin = whitening.matrix.dot(&fit.line.centre);
        let of_intercept = problem.intercept.then(|| central_leverage + origin.dot(&origin));
        let of_slopes = whitening.inverse_diagonal();
        let (sigma, loglik) = (variance.sqrt(), likelihood.log(fit.rss));
        let explained = if tested > 0.0 { fit.r2() * fit.tss } else { f64::NAN };
        let criterion = |information: Information| {
            likelihood.score(fit.rss, terms).criterion(information.price(likelihood.rows))
        };
        Self {
            standard_errors: of_intercept
                .iter()
                .chain(&of_slopes)
                .map(|v| sigma * v.sqrt())
                .collect(),
            freedom,
            sigma,
            adj_r2: explained_fraction(variance * (freedom as f64 + tested), fit.tss),
            f: explained / tested / variance,
            loglik,
            aic: criterion(Information::Akaike),
            bic: criterion(Information::Bayes),
            vif: of_slopes * marginals.squares.slice(s![..-1]),
            spread: Ellipsoid { centre: fit.line.centre.clone(), whitening: whitening.matrix },
            central_leverage,
            sandwich: None,
            durbin_watson: Some(durbin_watson(&fit.residuals, problem.weights, fit.rss)),
        }
    }

    /// The variance of the line's value at each row. A new observation adds `sigma` squared.
    pub fn variances(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<f64>, Halt> {
        if let Some(sandwich) = &self.sandwich {
            return self.robust_variances(sandwich, x, monitor);
        }
        let distances = squared_distances(x, std::slice::from_ref(&self.spread), monitor)?;
        Ok(distances.iter().map(|d| (self.central_leverage + d) * self.sigma.powi(2)).collect())
    }
}

/// Residuals, and their weighted sum, sum of squares and products with the centred columns.
struct Residuals {
    values: Vec<f64>,
    sum: f64,
    squares: f64,
    products: Array1<f64>,
}

impl Residuals {
    fn of(problem: &Problem, line: &Projection, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let mut residuals = vec![0.0; problem.y.len()];
        let jobs = blocks(problem.y.len(), BLOCK).zip(residuals.chunks_mut(BLOCK));
        let parts = par_map(jobs, problem.x.len(), |(block, residuals)| {
            monitor.check().map(
                |()| vectorized!(simd => block_residuals(simd, problem, line, block, residuals)),
            )
        })?;
        let products = Array1::zeros(problem.x.ncols());
        let mut all = Self { values: residuals, sum: 0.0, squares: 0.0, products };
        for (sum, squares, products) in parts {
            all.sum += sum;
            all.squares += squares;
            all.products += &aview1(&products);
        }
        Ok(all)
    }
}

#[simd]
fn block_residuals<S: Simd>(
    simd: S,
    problem: &Problem,
    line: &Projection,
    block: Range<usize>,
    residuals: &mut [f64],
) -> (f64, f64, Vec<f64>) {
    let (sample, slopes) = (problem.design().sample, row(line.weights.view(), 0));
    let origin: Vec<f64> = line.centre.iter().chain(&line.offsets).copied().collect();
    let mut cells = vec![0.0; origin.len()];
    let (mut sum, mut squares, mut products) = (0.0, 0.0, vec![0.0; slopes.len()]);
    for (position, residual) in block.zip(residuals) {
        sample.deviations(position, &origin, &mut cells);
        *residual = cells[slopes.len()] - dot(simd, &cells[..slopes.len()], slopes);
        let weighted = sample.weight(position) * *residual;
        (sum, squares) = (sum + weighted, squares + weighted * *residual);
        add_scaled(&mut products, weighted, &cells);
    }
    (sum, squares, products)
}
