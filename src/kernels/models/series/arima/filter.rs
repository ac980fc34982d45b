//! Exact one-step predictions of series that follow a known process.
//!
//! The state is the expected value of the series over a window that starts at the present. How an
//! observation revises that window does not depend on the data, so one recursion serves them all.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2};

use super::process::{Polynomial, Process};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::vectorized;

/// Once no more than this share of a prediction's variance is left to be learnt, the gains are
/// final.
const SETTLED: f64 = 1e-12;
const STEPS_BETWEEN_CHECKS: usize = 64;

pub struct Predictions {
    /// A row for each series. It runs one window past the end.
    pub means: Array2<f64>,
    /// In units of the shocks' variance. Infinite where differencing leaves nothing to predict
    /// from.
    pub variances: Vec<f64>,
}

/// For stationary series without gaps, one a row. A step costs one pass over the window.
/// `None` if the process is not stationary, or too nearly so.
pub fn predict_complete(
    process: &Process,
    series: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Option<Predictions>, Halt> {
    let Some(mut gains) = Schur::new(process, series.ncols()) else { return Ok(None) };
    let mut found = vectorized!(simd => predict(simd, &mut gains, process, series, monitor))?;
    if let Some(predictions) = &mut found {
        finish_directly(predictions, process, series);
    }
    Ok(found)
}

/// For series that follow the process after `differences`, and are read only where `observed`.
/// A step costs the square of the window.
pub fn predict_with_gaps(
    process: &Process,
    differences: &Polynomial,
    series: ArrayView2<f64>,
    observed: &[bool],
    monitor: &dyn Monitor,
) -> Result<Option<Predictions>, Halt> {
    let integrated = Process { ar: process.ar.times(differences), ma: process.ma.clone() };
    monitor.reserve(16.0 * (integrated.window() as f64).powi(2))?;
    let Some(mut gains) = Kalman::new(process, &integrated, differences, observed) else {
        return Ok(None);
    };
    vectorized!(simd => predict(simd, &mut gains, &integrated, series, monitor))
}

/// Once the past shocks are known, the errors follow from the process's own equation.
fn finish_directly(predictions: &mut Predictions, process: &Process, series: ArrayView2<f64>) {
    let done = predictions.variances.len();
    if done == series.ncols() {
        return;
    }
    predictions.variances.resize(series.ncols(), 1.0);
    for (values, mut means) in series.rows().into_iter().zip(predictions.means.rows_mut()) {
        let mut errors = values.to_vec();
        process.ar.multiply(&mut errors);
        (done - process.window()..done).for_each(|t| errors[t] = values[t] - means[t]);
        process.ma.resume_division(&mut errors, done);
        (done..errors.len()).for_each(|t| means[t] = values[t] - errors[t]);
    }
}

trait Gains {
    /// Whether the last window of errors were the shocks themselves, as all later ones will be.
    fn knows_shocks(&self) -> bool {
        false
    }

    /// The variance of the prediction for time `t`, and the direction in which its error moves the
    /// window: empty at a gap. Called for each time in turn.
    fn step(&mut self, t: usize) -> (f64, &[f64]);
}

#[simd]
fn predict<S: Simd>(
    _simd: S,
    gains: &mut impl Gains,
    process: &Process,
    series: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Option<Predictions>, Halt> {
    let (length, window) = (series.ncols(), process.window());
    let mut means = Array2::zeros((series.nrows(), length + window));
    let cells = means.as_slice_mut().expect("a new array is contiguous");
    let mut variances = Vec::with_capacity(length);
    for t in 0..length {
        if gains.knows_shocks() {
            break;
        }
        if t % STEPS_BETWEEN_CHECKS == 0 {
            monitor.check()?;
        }
        let (variance, direction) = gains.step(t);
        // No prediction can beat the shock, unless rounding has taken over.
        if variance.is_nan() || variance < 0.999 {
            return Ok(None);
        }
        variances.push(variance);
        for row in 0..series.nrows() {
            let means = &mut cells[row * (length + window) + t..][..=window];
            if let [present, ahead @ ..] = direction {
                let revision = (series[[row, t]] - means[0]) * present.recip();
                means[1..].iter_mut().zip(ahead).for_each(|(mean, d)| *mean += revision * d);
            }
            means[window] = process.ar.next_after(&means[..window]);
        }
    }
    Ok(Some(Predictions { means, variances }))
}

/// From a stationary start and without gaps, each step changes the window's covariance by a matrix
/// of rank one. Schur's algorithm (the Chandrasekhar recursions) follows that change alone.
struct Schur<'a> {
    ar: &'a Polynomial,
    /// Between the present prediction error and the window.
    covariances: Vec<f64>,
    /// The direction of the change after time `t` is the window of this that starts at `t`.
    changes: Vec<f64>,
    settled_variance: f64,
    settled_steps: usize,
}

impl<'a> Schur<'a> {
    fn new(process: &'a Process, length: usize) -> Option<Self> {
        let window = process.window();
        let mut covariances = process.autocovariances(window + 1)?;
        let mut changes = covariances[1..].to_vec();
        changes.resize(length + window, 0.0);
        covariances.truncate(window);
        let settled_variance = 1.0 + SETTLED + 4.0 * f64::EPSILON * covariances[0];
        Some(Self { ar: &process.ar, covariances, changes, settled_variance, settled_steps: 0 })
    }
}

impl Gains for Schur<'_> {
    fn knows_shocks(&self) -> bool {
        self.settled_steps >= self.covariances.len()
    }

    #[inline(always)]
    fn step(&mut self, t: usize) -> (f64, &[f64]) {
        let window = self.covariances.len();
        if self.covariances[0] <= self.settled_variance {
            self.settled_steps += 1;
        } else if t > 0 {
            let change = &mut self.changes[t - 1..][..=window];
            let partial = change[0] / self.covariances[0];
            for (c, d) in self.covariances.iter_mut().zip(change.iter_mut()) {
                (*c, *d) = (*c - partial * *d, *d - partial * *c);
            }
            change[window] = self.ar.next_after(&change[..window]);
        }
        (self.covariances[0], &self.covariances)
    }
}

/// Kalman's filter, with an exact diffuse start for what differencing leaves unknown.
struct Kalman<'a> {
    ar: &'a Polynomial,
    differences: &'a Polynomial,
    observed: &'a [bool],
    response: Vec<f64>,
    /// Of the window, row by row. Only the upper triangle is kept up.
    covariance: Vec<f64>,
    /// Directions of infinite variance. Each is used up by one observation.
    unknowns: Vec<Vec<f64>>,
    direction: Vec<f64>,
    is_settled: bool,
}

impl<'a> Kalman<'a> {
    fn new(
        stationary: &Process,
        integrated: &'a Process,
        differences: &'a Polynomial,
        observed: &'a [bool],
    ) -> Option<Self> {
        let window = integrated.window();
        let unknown = |position| {
            let mut path = vec![0.0; differences.degree()];
            path[position] = 1.0;
            while path.len() < window {
                path.push(differences.next_after(&path));
            }
            path
        };
        Some(Self {
            ar: &integrated.ar,
            differences,
            observed,
            response: integrated.impulse_response(window),
            covariance: initial_covariance(stationary, differences, window)?,
            unknowns: (0..differences.degree()).map(unknown).collect(),
            direction: vec![0.0; window],
            is_settled: false,
        })
    }

    /// The unknown that bears most on the present value, if any does.
    fn leading_unknown(&self) -> Option<usize> {
        let weights = self.unknowns.iter().map(|path| path[0].abs()).enumerate();
        weights.filter(|each| each.1 > 1e-7).max_by(|a, b| a.1.total_cmp(&b.1)).map(|each| each.0)
    }

    /// Spends the present observation on fixing one unknown.
    fn resolve(&mut self, unknown: usize) {
        self.direction = self.unknowns.swap_remove(unknown);
        let present = self.direction[0];
        self.direction.iter_mut().for_each(|d| *d /= present);
        let gain = &self.direction;
        for path in self.unknowns.iter_mut().filter(|path| path[0] != 0.0) {
            let share = path[0];
            path.iter_mut().zip(gain).for_each(|(value, g)| *value -= share * g);
        }
        let first = self.covariance[..gain.len()].to_vec();
        for (i, row) in self.covariance.chunks_exact_mut(gain.len()).enumerate() {
            let (own, rest) = (gain[i], first[i] - first[0] * gain[i]);
            for ((cell, f), g) in row[i..].iter_mut().zip(&first[i..]).zip(&gain[i..]) {
                *cell -= own * f + rest * g;
            }
        }
    }

    /// Takes `weight` times the square of `direction` from the covariance, and moves a step on.
    #[inline(always)]
    fn advance(&mut self, weight: f64) {
        let (window, last) = (self.response.len(), self.response.len() - 1);
        for i in 0..last {
            let (row, below) = self.covariance[i * window + i..].split_at_mut(window + 1);
            let (learnt, shock) = (weight * self.direction[i + 1], self.response[i]);
            let terms = self.direction[i + 1..].iter().zip(&self.response[i..]);
            for ((cell, old), (d, r)) in row.iter_mut().zip(&*below).zip(terms) {
                *cell = old - learnt * d + shock * r;
            }
        }
        for i in 0..window {
            let cell = |j: usize| self.covariance[i.min(j) * window + i.max(j)];
            self.covariance[i * window + last] = self.ar.next_by(|lag| cell(last - lag));
        }
        for path in &mut self.unknowns {
            path.push(self.differences.next_after(path));
            path.remove(0);
        }
        let mut diagonal = self.covariance.iter().step_by(window + 1).zip(&self.response);
        self.is_settled = self.unknowns.is_empty()
            && diagonal.all(|(variance, r)| (variance - r * r).abs() < SETTLED * (1.0 + r * r));
    }
}

impl Gains for Kalman<'_> {
    #[inline(always)]
    fn step(&mut self, t: usize) -> (f64, &[f64]) {
        let unknown = self.leading_unknown();
        let variance = if unknown.is_some() { f64::INFINITY } else { self.covariance[0] };
        let (window, is_observed) = (self.response.len(), self.observed[t]);
        match unknown {
            Some(unknown) if is_observed => self.resolve(unknown),
            _ => self.direction.copy_from_slice(&self.covariance[..window]),
        }
        if !(is_observed && self.is_settled) {
            self.advance(if is_observed { variance.recip() } else { 0.0 });
        }
        (variance, if is_observed { &self.direction } else { &[] })
    }
}

/// The covariance of the stationary process's window, summed up by the differences on both sides.
fn initial_covariance(
    process: &Process,
    differences: &Polynomial,
    size: usize,
) -> Option<Vec<f64>> {
    let response = process.impulse_response(size);
    let mut cells = process.autocovariances(size)?;
    for i in 1..size {
        cells.push(cells[i]);
        for j in 1..size {
            cells.push(cells[(i - 1) * size + j - 1] - response[i - 1] * response[j - 1]);
        }
    }
    cells.chunks_exact_mut(size).for_each(|row| differences.divide(row));
    for cell in 0..cells.len() {
        let above = |lag: usize| cell.checked_sub(lag * size).map_or(0.0, |above| cells[above]);
        cells[cell] += differences.next_by(above);
    }
    Some(cells)
}
