//! The Kalman filter: exact one-step predictions of series that follow a known process.
//!
//! The state is the expected value of the series over a window that starts at the present. How an
//! observation revises that window does not depend on the data, so one recursion serves them all.

mod forecast;
mod kalman;
mod schur;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2};

pub use self::forecast::Realization;
use self::kalman::Kalman;
use self::schur::Schur;
use super::{Polynomial, Process};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::vectorized;

/// Once no more than this fraction of a prediction's variance is left to be learnt, the gains are
/// final.
const SETTLED: f64 = 1e-12;
/// The steps between two checks for an interruption, of which a long window allows fewer.
const STEPS_BETWEEN_CHECKS: usize = 64;
const CELLS_BETWEEN_CHECKS: usize = 1 << 24;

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
    let integrated = process.integrated(differences);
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

/// The part of the filter that does not depend on the data.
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
    let stride = (CELLS_BETWEEN_CHECKS / window / window).clamp(1, STEPS_BETWEEN_CHECKS);
    let stride_mask = stride.next_power_of_two() - 1;
    for t in 0..length {
        if gains.knows_shocks() {
            break;
        }
        if t & stride_mask == 0 {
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
