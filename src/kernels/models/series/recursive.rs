//! Recursive multi-step forecasts from an autoregression, with variances by the delta method.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};

use super::Forecast;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::regress::Inference;
use crate::kernels::stats::descriptive::all_finite;

pub struct RecursiveForecast<'a> {
    pub line: &'a Projection,
    pub inference: &'a Inference,
    /// For each column, the lags of the series that are factors of it. Each is at least 1.
    pub lags: &'a [Vec<usize>],
    /// The last values of the series, at least as many as the longest lag.
    pub past: &'a [f64],
    pub inverse: InverseTransform,
}

/// From the scale of the line to that of the series.
#[derive(Clone, Copy)]
pub struct InverseTransform {
    pub apply: fn(f64) -> f64,
    pub derivative: fn(f64) -> f64,
}

/// How far a forecast moves with the one this many steps before it.
type Sensitivity = (usize, f64);

impl RecursiveForecast<'_> {
    /// `x` has a row for each step, in which every lag of the series counts as 1. The results are on
    /// the line's scale, and `None` if they overflow. The standard errors carry each step's noise and
    /// the uncertainty of the coefficients through the lags, to first order.
    pub fn forecast(
        &self,
        mut x: Array2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Option<Forecast>, Halt> {
        let (steps, width) = x.dim();
        let reach =
            self.lags.iter().flatten().copied().filter(|&lag| lag < steps).max().unwrap_or(0);
        let cells = steps as f64 * (width + 5) as f64 + (reach as f64 + 1.0).powi(2);
        monitor.reserve(8.0 * cells)?;
        let (mut covariances, mut leverages) =
            (Array2::zeros((reach + 1, reach + 1)), Array2::zeros((steps, width + 1)));
        let (mut series, mut means, mut standard_errors) =
            (self.past.to_vec(), Vec::new(), Vec::new());
        let mut sensitivities = Vec::new();
        for (step, mut row) in x.outer_iter_mut().enumerate() {
            monitor.check()?;
            sensitivities.clear();
            sensitivities.extend(self.sensitivities(row.view(), &series, &means));
            for (cell, lags) in row.iter_mut().zip(self.lags) {
                *cell *= lags.iter().map(|lag| series[series.len() - lag]).product::<f64>();
            }
            let mean =
                self.line.offsets[0] + self.line.weights.row(0).dot(&(&row - &self.line.centre));
            means.push(mean);
            series.push((self.inverse.apply)(mean));

            let leverage =
                self.leverage(row.view(), &sensitivities, leverages.slice(s![..step, ..]));
            let variance =
                propagate_noise(&mut covariances, step, &sensitivities) + leverage.dot(&leverage);
            leverages.row_mut(step).assign(&leverage);
            standard_errors.push(self.inference.sigma * variance.sqrt());
        }
        let is_held = all_finite(&series[self.past.len()..]) && all_finite(&standard_errors);
        Ok(is_held.then_some(Forecast { means, standard_errors }))
    }

    /// Only to earlier forecasts: the past is known.
    fn sensitivities(
        &self,
        row: ArrayView1<f64>,
        series: &[f64],
        means: &[f64],
    ) -> impl Iterator<Item = Sensitivity> {
        self.lags.iter().enumerate().flat_map(move |(column, lags)| {
            let weight = self.line.weights[[0, column]] * row[column];
            lags.iter().filter(move |&&lag| lag <= means.len()).map(move |&lag| {
                let others = lags.iter().filter(|&&other| other != lag);
                let others: f64 = others.map(|other| series[series.len() - other]).product();
                (lag, weight * others * (self.inverse.derivative)(means[means.len() - lag]))
            })
        })
    }

    /// How a forecast moves with the coefficients, along axes on which their errors are independent
    /// and of the size `sigma`.
    fn leverage(
        &self,
        row: ArrayView1<f64>,
        sensitivities: &[Sensitivity],
        earlier: ArrayView2<f64>,
    ) -> Array1<f64> {
        let Inference { spread, central_leverage, .. } = self.inference;
        let own = spread.whitening.dot(&(&row - &spread.centre));
        let mut leverage: Array1<f64> = own.into_iter().chain([central_leverage.sqrt()]).collect();
        for &(lag, sensitivity) in sensitivities {
            leverage.scaled_add(sensitivity, &earlier.row(earlier.nrows() - lag));
        }
        leverage
    }
}

/// Records the covariances of this step's error with those 0, 1, 2, … steps before it, for noise of
/// variance 1, and gives its variance. The rows are a ring, of as many steps as a lag can reach.
fn propagate_noise(
    covariances: &mut Array2<f64>,
    step: usize,
    sensitivities: &[Sensitivity],
) -> f64 {
    let size = covariances.nrows();
    let own = step % size;
    let row = |back: usize| if back <= own { own - back } else { own + size - back };
    for back in 1..size.min(step + 1) {
        let term = |&(lag, slope): &Sensitivity| {
            slope * covariances[[row(lag.min(back)), lag.abs_diff(back)]]
        };
        covariances[[own, back]] = sensitivities.iter().map(term).sum();
    }
    let carried: f64 =
        sensitivities.iter().map(|&(lag, slope)| slope * covariances[[own, lag]]).sum();
    covariances[[own, 0]] = 1.0 + carried;
    1.0 + carried
}
