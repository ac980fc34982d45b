//! The past values and shocks that the model's equation turns into the next forecast.
//!
//! The equation holds for expectations too, so it gives the exact forecast once each shock and each
//! gap is replaced by its smoothed estimate, from the whole series.

use ndarray::{Array2, ArrayView2, Axis, aview1, s};

use super::filter::{predict_complete, predict_with_gaps};
use super::likelihood::differenced;
use super::polynomial::Polynomial;
use super::process::Process;
use super::{Arima, Error};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::lstsq;

/// One term of the equation.
#[derive(Clone, Copy, Debug)]
pub struct LaggedTerm {
    /// 1 for the last value. On a short series it may reach before the first.
    pub lag: usize,
    pub weight: f64,
    pub value: f64,
}

/// The weighted values of both lists add up to the next value of `Arima::noise`.
#[derive(Clone, Debug)]
pub struct EquationTerms {
    pub values: Vec<LaggedTerm>,
    pub shocks: Vec<LaggedTerm>,
}

impl Arima {
    pub fn equation_terms(&self, monitor: &dyn Monitor) -> Result<EquationTerms, Error> {
        let orders = &self.settings.orders;
        let (process, differences) =
            (Process::new(orders, &self.coefficients), Polynomial::differences(orders));
        let whole = process.integrated(&differences);
        let mut series = self.padded_noise(whole.window());
        let end = series.len();
        let value_lags = || whole.ar.terms().iter().map(|&(lag, _)| lag);
        let gaps: Vec<usize> =
            value_lags().map(|lag| end - lag).filter(|&t| series[t].is_nan()).collect();
        let stand_in = series.iter().copied().rfind(|value| !value.is_nan()).unwrap_or(0.0);
        gaps.iter().for_each(|&t| series[t] = stand_in);

        // The series, then what a unit in each gap adds to it, then what a unit of each shock does.
        let (first_shock, shocks) = (1 + gaps.len(), whole.ma.terms());
        monitor.reserve(24.0 * (first_shock + shocks.len()) as f64 * end as f64)?;
        let mut paths = Array2::zeros((first_shock + shocks.len(), end));
        paths.row_mut(0).assign(&aview1(&series));
        gaps.iter().zip(1..).for_each(|(&t, row)| paths[[row, t]] = 1.0);
        let response = whole.impulse_response(whole.window());
        for (&(lag, _), row) in shocks.iter().zip(first_shock..) {
            paths.slice_mut(s![row, end - lag..]).assign(&aview1(&response[..lag]));
        }
        let errors = standardized_errors(&process, &differences, paths.view(), monitor)?;

        // The likeliest values of the gaps are those that leave the least squared errors.
        let mut left = errors.slice(s![..1, ..]).reversed_axes().to_owned();
        if !gaps.is_empty() {
            let effects = errors.slice(s![1..first_shock, ..]).reversed_axes();
            let excess = lstsq(effects, left.view()).map_err(|_| Error::Overflow)?;
            gaps.iter().zip(&excess).for_each(|(&t, excess)| series[t] -= excess);
            left -= &effects.dot(&excess);
        }
        let estimates = errors.slice(s![first_shock.., ..]).dot(&left);
        let value = |&(lag, weight): &(usize, f64)| LaggedTerm {
            lag,
            weight: -weight,
            value: series[end - lag],
        };
        let shock =
            |(&(lag, weight), &value): (&(usize, f64), &f64)| LaggedTerm { lag, weight, value };
        Ok(EquationTerms {
            values: whole.ar.terms().iter().map(value).collect(),
            shocks: shocks.iter().zip(&estimates).map(shock).collect(),
        })
    }

    /// From its first known value, after enough gaps to make it `length` long.
    fn padded_noise(&self, length: usize) -> Vec<f64> {
        let known = self.known_noise();
        [&vec![f64::NAN; length.saturating_sub(known.len())], known].concat()
    }
}

/// Each row's one-step errors over their sd, from the times that count: not the first row's gaps,
/// nor those that differencing uses up. The others are 0 or left out.
fn standardized_errors(
    process: &Process,
    differences: &Polynomial,
    paths: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Error> {
    let observed: Vec<bool> = paths.row(0).iter().map(|value| !value.is_nan()).collect();
    let (paths, observed, predictions) = if observed.contains(&false) {
        let found = predict_with_gaps(process, differences, paths, &observed, monitor)?;
        (paths.to_owned(), &observed[..], found)
    } else {
        let changes = differenced(paths.to_owned(), differences);
        let found = predict_complete(process, changes.view(), monitor)?;
        (changes, &observed[differences.degree()..], found)
    };
    let predictions = predictions.ok_or(Error::UnitRoot)?;
    let mut errors = paths - predictions.means.slice(s![.., ..observed.len()]);
    for (t, mut column) in errors.axis_iter_mut(Axis(1)).enumerate() {
        match observed[t] {
            true => column /= predictions.variances[t].sqrt(),
            false => column.fill(0.0),
        }
    }
    Ok(errors)
}
