//! Least squares by gradient descent: full-batch, stochastic (SGD), or along conjugate directions.
//!
//! The error and its gradient over all rows come from a factor of the Gram matrix, so a step costs
//! the columns times the fewer of rows and columns.

use ndarray::{Array1, Axis, array, s};

use super::design::GramFactor;
use super::least_squares::evaluate;
use super::{Error, Fit, Problem, through_means};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg;
use crate::kernels::linalg::products::multiply;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::optimize::conjugate_gradient::LeastSquares;
use crate::kernels::stats::random::Random;

/// Stochastic steps have diverged when they end with this many times the error they began with.
const DIVERGENCE: f64 = 2.0;
const MAX_STEPS: usize = 100_000;
/// The fitted values are right to this fraction of the target's spread when a descent has arrived.
const TOLERANCE: f64 = 1e-11;

#[derive(Clone, Copy, Debug)]
pub struct Descent {
    /// Positive.
    pub rate: f64,
    pub iterations: usize,
    /// The rows in a step, at least 1, drawn from successive shuffles. By default all.
    pub batch: Option<usize>,
    pub seed: u64,
}

/// Exactly `iterations` steps of `b -= rate * transpose(X) @ (X @ b - y) / n` from zero. Also gives
/// the mean squared error over all rows after each step.
pub fn gradient_descent(
    problem: &Problem,
    descent: Descent,
    monitor: &dyn Monitor,
) -> Result<(Fit, Vec<f64>), Error> {
    monitor.reserve(8.0 * descent.iterations as f64)?;
    let factor = problem.design().gram_factor(monitor)?;
    let (limit, weight) =
        (stable_rate(&factor, problem.intercept, monitor)?, factor.marginals.weight);
    if descent.rate > limit {
        return Err(Error::Unstable { limit });
    }
    let batch = descent.batch.filter(|&size| size < problem.y.len());
    let mut batches = batch.map(|size| Batches::new(size, problem.y.len(), descent.seed));
    let mut point = Point { slopes: Array1::zeros(problem.x.ncols()), constant: 0.0 };
    let (start, mut gradient) = mse_and_gradient(&factor, &point);
    let mut history = Vec::with_capacity(descent.iterations);
    while history.len() < descent.iterations {
        if let Some(batches) = &mut batches {
            gradient = batch_gradient(problem, weight, batches.draw(), &point);
        }
        point.slopes.scaled_add(-descent.rate, &gradient.slopes);
        point.constant -= descent.rate * gradient.constant * f64::from(problem.intercept);
        let mse;
        (mse, gradient) = mse_and_gradient(&factor, &point);
        history.push(mse);
        if !mse.is_finite() || history.len() == descent.iterations && mse > DIVERGENCE * start {
            return Err(Error::Diverged { safe_rate: safe_rate(problem, weight) });
        }
        monitor.report(history.len(), descent.iterations, Some(("mse", mse)));
        monitor.check()?;
    }
    let line = Projection {
        centre: Array1::zeros(problem.x.ncols()),
        weights: point.slopes.insert_axis(Axis(0)),
        offsets: array![point.constant],
    };
    Ok((evaluate(problem, &factor.marginals, line, monitor)?, history))
}

/// Conjugate gradients on standardised inputs, which take the best rate and momentum at each step,
/// until they arrive or have taken `iterations` (1 or more) steps.
pub fn conjugate_gradient(
    problem: &Problem,
    iterations: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<(Fit, Vec<f64>), Error> {
    problem.design().check_rows()?;
    let factor = problem.design().gram_factor(monitor)?;
    factor.whiten_inputs(monitor)?;
    let GramFactor { marginals, vectors } = factor;
    let lengths = marginals.squares.slice(s![..-1]).sqrt();
    let inputs = &vectors.slice(s![..-1, ..-1]) / &lengths.view().insert_axis(Axis(1));
    let target: Array1<f64> = vectors.slice(s![-1, ..-1]).to_owned();
    let least_rss = vectors.last().map_or(0.0, |left| left * left);
    let close_enough = TOLERANCE.powi(2) * target.dot(&target);
    let (mut search, mut history) = (LeastSquares::new(inputs.view(), target), Vec::new());
    loop {
        monitor.check()?;
        let excess = search.step();
        history.push((least_rss + excess) / marginals.weight);
        if excess <= close_enough || Some(history.len()) == iterations {
            let line = through_means(&marginals, (search.solution() / &lengths).view());
            return Ok((evaluate(problem, &marginals, line, monitor)?, history));
        }
        if history.len() >= iterations.unwrap_or(MAX_STEPS) {
            return Err(Error::NotConverged);
        }
    }
}

/// Coefficients, or a gradient in them.
struct Point {
    slopes: Array1<f64>,
    constant: f64,
}

/// The mean squared error over all rows, and half its gradient.
fn mse_and_gradient(GramFactor { marginals, vectors }: &GramFactor, point: &Point) -> (f64, Point) {
    let (inputs, means) = (vectors.slice(s![..-1, ..]), marginals.means.slice(s![..-1]));
    let mut errors: Array1<f64> = -&vectors.slice(s![-1, ..]);
    inputs.outer_iter().zip(&point.slopes).for_each(|(row, &b)| errors.scaled_add(b, &row));
    let bias = point.constant + means.dot(&point.slopes) - marginals.means[means.len()];
    let slopes = inputs.dot(&errors) / marginals.weight + &means * bias;
    (errors.dot(&errors) / marginals.weight + bias * bias, Point { slopes, constant: bias })
}

/// 2 over the largest eigenvalue of `transpose(X) @ X / n`.
fn stable_rate(factor: &GramFactor, intercept: bool, monitor: &dyn Monitor) -> Result<f64, Error> {
    // A factor of that matrix has the means as one more cell, and the intercept in the target's place.
    let GramFactor { marginals, vectors } = factor;
    monitor.reserve(16.0 * vectors.len() as f64)?;
    let mut root = vectors / marginals.weight.sqrt();
    root.push_column(marginals.means.view()).expect("each vector has a mean");
    root.slice_mut(s![-1, ..]).fill(0.0);
    root.slice_mut(s![-1, -1]).fill(f64::from(intercept));
    // Multiplied this way round it has the same eigenvalues, and is small for wide data too.
    let gram = multiply(root.t(), root.view(), monitor)?;
    if !gram.sum().is_finite() {
        return Err(Error::Overflow);
    }
    Ok(2.0 / linalg::eigen(gram.view()).or(Err(Error::Overflow))?.values[0])
}

/// Full batches from one shuffle after another.
struct Batches {
    size: usize,
    order: Vec<usize>,
    used: usize,
    random: Random,
}

impl Batches {
    fn new(size: usize, rows: usize, seed: u64) -> Self {
        Self { size, order: (0..rows).collect(), used: rows, random: Random::new(seed) }
    }

    /// Shuffles only as far as it draws.
    fn draw(&mut self) -> &[usize] {
        let first = if self.used + self.size > self.order.len() { 0 } else { self.used };
        self.used = first + self.size;
        for place in first..self.used {
            let other = place + self.random.below(self.order.len() - place);
            self.order.swap(place, other);
        }
        &self.order[first..self.used]
    }
}

/// A row's weight over the mean weight.
fn relative_weight(problem: &Problem, total_weight: f64, position: usize) -> f64 {
    problem.design().sample.weight(position) * problem.y.len() as f64 / total_weight
}

fn batch_gradient(problem: &Problem, total_weight: f64, batch: &[usize], point: &Point) -> Point {
    let mut gradient = Point { slopes: Array1::zeros(point.slopes.len()), constant: 0.0 };
    for &position in batch {
        let row = problem.x.row(position);
        let error = point.constant + row.dot(&point.slopes) - problem.y[position];
        let factor = error * relative_weight(problem, total_weight, position) / batch.len() as f64;
        gradient.slopes.scaled_add(factor, &row);
        gradient.constant += factor;
    }
    gradient
}

/// A rate at which no row's step overshoots that row.
fn safe_rate(problem: &Problem, total_weight: f64) -> f64 {
    let curvatures = problem.x.outer_iter().enumerate().map(|(position, row)| {
        (row.dot(&row) + f64::from(problem.intercept))
            * relative_weight(problem, total_weight, position)
    });
    curvatures.fold(0.0, f64::max).recip()
}
