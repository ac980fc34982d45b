//! Least squares, with the figures that R's `lm` reports.

use std::f64::consts::TAU;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, ArrayView2, aview1, s};

use super::{Error, Fit, Problem, precision, through_means, total_squares, triangle};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::cholesky::{Whitening, add_scaled};
use crate::kernels::linalg::projection::{Ellipsoid, Projection, squared_distances};
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::moments::Moments;

const BLOCK: usize = 2048;
const MAX_REFINEMENTS: usize = 2;
/// A correction that would lower the sum of squares by a smaller share changes no residual.
const NEGLIGIBLE_GAIN: f64 = 1e-22;

/// Figures that need a spare row are NaN when there are only as many rows as terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Inference {
    /// One for each coefficient.
    pub standard_errors: Array1<f64>,
    /// The degrees of freedom of the residuals. Those of `f`'s numerator are the columns.
    pub freedom: usize,
    pub sigma: f64,
    pub adj_r2: f64,
    /// NaN without a column.
    pub f: f64,
    pub loglik: f64,
    pub aic: f64,
    pub bic: f64,
    /// One for each column. Measured from zero when there is no intercept, as `r2` is.
    pub vif: Array1<f64>,
    /// The variance of the line at a row, over `sigma` squared, is the squared distance that this
    /// measures plus `central_leverage`.
    pub spread: Ellipsoid,
    pub central_leverage: f64,
}

pub fn least_squares(problem: &Problem, monitor: &dyn Monitor) -> Result<(Fit, Inference), Error> {
    problem.check_rows()?;
    let moments = problem.moments(monitor)?;
    let (products, easy) = (&moments.products, precision(&moments, triangle::WELL_CONDITIONED));
    let (whitening, fit) =
        match Whitening::of_products(products.slice(s![..-1, ..-1]), easy, monitor)? {
            Ok(whitening) => {
                let slopes = whitening.solve(products.slice(s![-1, ..-1]));
                let line = through_means(&moments, slopes.view());
                let fit = refine(problem, &moments, &whitening, line, monitor)?;
                (whitening, fit)
            }
            Err(_) => by_reflections(problem, &moments, monitor)?,
        };
    let inference = Inference::new(problem, &moments, whitening, &fit);
    Ok((fit, inference))
}

/// Corrects the line by regressing its own residuals.
fn refine(
    problem: &Problem,
    moments: &Moments,
    whitening: &Whitening,
    mut line: Projection,
    monitor: &dyn Monitor,
) -> Result<Fit, Error> {
    let mut misses = Misses::of(problem, &line, monitor)?;
    for _ in 0..MAX_REFINEMENTS {
        let step = whitening.solve(misses.products.view());
        let lift = if problem.intercept { misses.sum / moments.weight } else { 0.0 };
        line.weights += &step;
        line.offsets += lift;
        if step.dot(&misses.products) + lift * misses.sum <= NEGLIGIBLE_GAIN * misses.squares {
            break;
        }
        misses = Misses::of(problem, &line, monitor)?;
    }
    Fit::new(problem, moments, line, misses.residuals, misses.squares)
}

fn by_reflections(
    problem: &Problem,
    moments: &Moments,
    monitor: &dyn Monitor,
) -> Result<(Whitening, Fit), Error> {
    let lower = triangle::from_rows(problem, moments, monitor)?;
    let whitening = triangle::whiten_inputs(&lower, moments, monitor)?;
    // Substitution leaves smaller residuals than multiplying by the inverse would.
    let mut slopes = lower.slice(s![-1, ..-1]).to_owned();
    for j in (0..slopes.len()).rev() {
        let slope = slopes[j] / lower[[j, j]];
        slopes.slice_mut(s![..j]).scaled_add(-slope, &lower.slice(s![j, ..j]));
        slopes[j] = slope;
    }
    let fit = evaluate(problem, moments, through_means(moments, slopes.view()), monitor)?;
    Ok((whitening, fit))
}

/// Measures a line against the rows.
pub(super) fn evaluate(
    problem: &Problem,
    moments: &Moments,
    line: Projection,
    monitor: &dyn Monitor,
) -> Result<Fit, Error> {
    let misses = Misses::of(problem, &line, monitor)?;
    Fit::new(problem, moments, line, misses.residuals, misses.squares)
}

/// Akaike's criterion counts the variance as a parameter, as R's `AIC` does.
pub(super) struct Likelihood {
    rows: f64,
    log_weights: f64,
}

impl Likelihood {
    pub fn new(problem: &Problem) -> Self {
        let weights = problem.weights.unwrap_or_default().iter().filter(|&&weight| weight > 0.0);
        Self { rows: problem.counted_rows() as f64, log_weights: weights.map(|w| w.ln()).sum() }
    }

    fn log(&self, rss: f64) -> f64 {
        (self.log_weights - self.rows * ((TAU * rss / self.rows).ln() + 1.0)) / 2.0
    }

    pub fn aic(&self, rss: f64, terms: usize) -> f64 {
        2.0 * (terms + 1) as f64 - 2.0 * self.log(rss)
    }
}

impl Inference {
    fn new(problem: &Problem, moments: &Moments, whitening: Whitening, fit: &Fit) -> Self {
        let (likelihood, terms) = (Likelihood::new(problem), problem.terms());
        let freedom = problem.counted_rows() - terms;
        let variance = if freedom > 0 { fit.rss / freedom as f64 } else { f64::NAN };
        let (columns, total) = (problem.x.ncols(), total_squares(moments));
        let central_leverage = f64::from(problem.intercept) / moments.weight;
        let origin = whitening.matrix.dot(&fit.line.centre);
        let of_intercept = problem.intercept.then(|| central_leverage + origin.dot(&origin));
        let of_slopes = whitening.inverse_diagonal();
        let (sigma, loglik) = (variance.sqrt(), likelihood.log(fit.rss));
        let explained = if columns > 0 { (total - fit.rss).max(0.0) } else { f64::NAN };
        Self {
            standard_errors: of_intercept
                .iter()
                .chain(&of_slopes)
                .map(|v| sigma * v.sqrt())
                .collect(),
            freedom,
            sigma,
            adj_r2: 1.0 - variance * (freedom + columns) as f64 / total,
            f: explained / columns as f64 / variance,
            loglik,
            aic: likelihood.aic(fit.rss, terms),
            bic: likelihood.rows.ln() * (terms + 1) as f64 - 2.0 * loglik,
            vif: of_slopes * moments.products.diag().slice(s![..-1]),
            spread: Ellipsoid { centre: fit.line.centre.clone(), whitening: whitening.matrix },
            central_leverage,
        }
    }

    /// The variance of the line's value at each row. A new observation adds `sigma` squared.
    pub fn variances(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<f64>, Halt> {
        let distances = squared_distances(x, std::slice::from_ref(&self.spread), monitor)?;
        Ok(distances.iter().map(|d| (self.central_leverage + d) * self.sigma.powi(2)).collect())
    }
}

/// Residuals, and their weighted sum, sum of squares and products with the centred columns.
struct Misses {
    residuals: Vec<f64>,
    sum: f64,
    squares: f64,
    products: Array1<f64>,
}

impl Misses {
    fn of(problem: &Problem, line: &Projection, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let mut residuals = vec![0.0; problem.y.len()];
        let jobs = blocks(problem.y.len(), BLOCK).zip(residuals.chunks_mut(BLOCK));
        let parts = par_map(jobs, problem.x.len(), |(block, residuals)| {
            monitor
                .check()
                .map(|()| vectorized!(simd => miss(simd, problem, line, block, residuals)))
        })?;
        let products = Array1::zeros(problem.x.ncols());
        let mut misses = Self { residuals, sum: 0.0, squares: 0.0, products };
        for (sum, squares, products) in parts {
            misses.sum += sum;
            misses.squares += squares;
            misses.products += &aview1(&products);
        }
        Ok(misses)
    }
}

#[simd]
fn miss<S: Simd>(
    simd: S,
    problem: &Problem,
    line: &Projection,
    block: Range<usize>,
    residuals: &mut [f64],
) -> (f64, f64, Vec<f64>) {
    let (sample, slopes) = (problem.sample(), row(line.weights.view(), 0));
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
