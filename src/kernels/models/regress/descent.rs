//! Least squares by gradient descent. The error and its gradient over all rows come from the
//! triangular factor of the cross-products, so a step costs the same for any number of rows.

use ndarray::{Array1, Array2, ArrayView1, Axis, array, s};

use super::least_squares::evaluate;
use super::{Error, Fit, Problem, through_means, triangle};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::stats::moments::Moments;
use crate::kernels::stats::random::Random;

/// Stochastic steps have diverged when they end with this many times the error they began with.
const BLOWN_UP: f64 = 2.0;
const MAX_STEPS: usize = 100_000;
/// The fitted values are right to this share of the target's spread when a descent has arrived.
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
pub fn descend(
    problem: &Problem,
    descent: Descent,
    monitor: &dyn Monitor,
) -> Result<(Fit, Vec<f64>), Error> {
    monitor.reserve(8.0 * descent.iterations as f64)?;
    let surface = Surface::new(problem, monitor)?;
    let limit = surface.stable_rate(problem.intercept)?;
    if descent.rate > limit {
        return Err(Error::Unstable { limit });
    }
    let batch = descent.batch.filter(|&size| size < problem.y.len());
    let mut batches = batch.map(|size| Batches::new(size, problem.y.len(), descent.seed));
    let mut point = Point { slopes: Array1::zeros(problem.x.ncols()), constant: 0.0 };
    let (start, mut gradient) = surface.at(&point);
    let mut history = Vec::with_capacity(descent.iterations);
    while history.len() < descent.iterations {
        if let Some(batches) = &mut batches {
            gradient = batch_gradient(problem, surface.moments.weight, batches.draw(), &point);
        }
        point.slopes.scaled_add(-descent.rate, &gradient.slopes);
        point.constant -= descent.rate * gradient.constant * f64::from(problem.intercept);
        let mse;
        (mse, gradient) = surface.at(&point);
        history.push(mse);
        if !mse.is_finite() || history.len() == descent.iterations && mse > BLOWN_UP * start {
            return Err(Error::Diverged { safe_rate: safe_rate(problem, surface.moments.weight) });
        }
        monitor.report(history.len(), descent.iterations, Some(("mse", mse)));
        monitor.check()?;
    }
    let line = Projection {
        centre: Array1::zeros(problem.x.ncols()),
        weights: point.slopes.insert_axis(Axis(0)),
        offsets: array![point.constant],
    };
    Ok((evaluate(problem, &surface.moments, line, monitor)?, history))
}

/// Descends on standardised inputs with the best rate and momentum at each step, which is the
/// method of conjugate gradients, until it arrives or has taken `iterations` (1 or more) steps.
pub fn descend_without_rate(
    problem: &Problem,
    iterations: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<(Fit, Vec<f64>), Error> {
    problem.check_rows()?;
    let Surface { moments, lower } = Surface::new(problem, monitor)?;
    triangle::whiten_inputs(&lower, &moments, monitor)?;
    let lengths = moments.products.diag().slice(s![..-1]).sqrt();
    let inputs = &lower.slice(s![..-1, ..-1]) / &lengths.view().insert_axis(Axis(1));
    let mut misses: Array1<f64> = lower.slice(s![-1, ..-1]).to_owned();
    let rss = lower.last().map_or(0.0, |left| left * left);
    let close_enough = TOLERANCE.powi(2) * misses.dot(&misses);
    let (mut slopes, mut direction) = (Array1::zeros(lengths.len()), Array1::zeros(lengths.len()));
    let (mut history, mut last_steepness) = (Vec::new(), f64::INFINITY);
    loop {
        monitor.check()?;
        let downhill = inputs.dot(&misses);
        let steepness = downhill.dot(&downhill);
        direction = direction * (steepness / last_steepness) + downhill;
        let change = direction.dot(&inputs);
        let rate = if steepness > 0.0 { steepness / change.dot(&change) } else { 0.0 };
        slopes.scaled_add(rate, &direction);
        misses.scaled_add(-rate, &change);
        last_steepness = steepness;
        history.push((rss + misses.dot(&misses)) / moments.weight);
        if misses.dot(&misses) <= close_enough || Some(history.len()) == iterations {
            let line = through_means(&moments, (slopes / lengths).view());
            return Ok((evaluate(problem, &moments, line, monitor)?, history));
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

/// The mean squared error as a function of the coefficients.
struct Surface {
    moments: Moments,
    lower: Array2<f64>,
}

impl Surface {
    fn new(problem: &Problem, monitor: &dyn Monitor) -> Result<Self, Error> {
        let moments = problem.moments(monitor)?;
        Ok(Self { lower: triangle::of(problem, &moments, monitor)?, moments })
    }

    fn input_means(&self) -> ArrayView1<'_, f64> {
        self.moments.means.slice(s![..-1])
    }

    /// The error, and half its gradient.
    fn at(&self, point: &Point) -> (f64, Point) {
        let (inputs, weight) = (self.lower.slice(s![..-1, ..]), self.moments.weight);
        let mut misses: Array1<f64> = -&self.lower.slice(s![-1, ..]);
        inputs.outer_iter().zip(&point.slopes).for_each(|(row, &b)| misses.scaled_add(b, &row));
        let at_means = point.constant + self.input_means().dot(&point.slopes);
        let mean_miss = at_means - self.moments.means[point.slopes.len()];
        let slopes = inputs.dot(&misses) / weight + &self.input_means() * mean_miss;
        (
            misses.dot(&misses) / weight + mean_miss * mean_miss,
            Point { slopes, constant: mean_miss },
        )
    }

    /// 2 over the largest eigenvalue of `transpose(X) @ X / n`.
    fn stable_rate(&self, intercept: bool) -> Result<f64, Error> {
        // The intercept's column takes the place of the target's.
        let mut means = self.moments.means.clone();
        means.slice_mut(s![-1]).fill(f64::from(intercept));
        let mut curvature = &means * &means.view().insert_axis(Axis(1));
        let spread = self.moments.products.slice(s![..-1, ..-1]);
        curvature.slice_mut(s![..-1, ..-1]).scaled_add(self.moments.weight.recip(), &spread);
        if !curvature.sum().is_finite() {
            return Err(Error::Overflow);
        }
        Ok(2.0 / linalg::eigen(curvature.view()).or(Err(Error::Overflow))?.values[0])
    }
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
fn emphasis(problem: &Problem, total_weight: f64, position: usize) -> f64 {
    problem.sample().weight(position) * problem.y.len() as f64 / total_weight
}

fn batch_gradient(problem: &Problem, total_weight: f64, batch: &[usize], point: &Point) -> Point {
    let mut gradient = Point { slopes: Array1::zeros(point.slopes.len()), constant: 0.0 };
    for &position in batch {
        let row = problem.x.row(position);
        let miss = point.constant + row.dot(&point.slopes) - problem.y[position];
        let share = miss * emphasis(problem, total_weight, position) / batch.len() as f64;
        gradient.slopes.scaled_add(share, &row);
        gradient.constant += share;
    }
    gradient
}

/// A rate at which no row's step overshoots that row.
fn safe_rate(problem: &Problem, total_weight: f64) -> f64 {
    let curvatures = problem.x.outer_iter().enumerate().map(|(position, row)| {
        (row.dot(&row) + f64::from(problem.intercept)) * emphasis(problem, total_weight, position)
    });
    curvatures.fold(0.0, f64::max).recip()
}
