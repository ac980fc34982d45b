//! Runs the filter past the end of a series, for exact multi-step forecasts.

use ndarray::{Axis, aview1, s};

use super::schur::Schur;
use super::{Gains, predict, predict_with_gaps};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::series::Forecast;
use crate::kernels::models::series::arima::{Polynomial, Process};
use crate::kernels::simd::vectorized;

/// About what one pair of steps costs `by_innovations`, in updates of one cell of a covariance.
const COST_PER_PAIR: f64 = 8.0;

/// A series that follows the process after `differences`, and is NaN at gaps.
pub struct Realization<'a> {
    pub process: &'a Process,
    pub differences: &'a Polynomial,
    pub series: &'a [f64],
}

impl Realization<'_> {
    /// The standard errors are in units of the shocks'. `None` if the process is not stationary, or
    /// too nearly so.
    pub fn forecast(&self, steps: usize, monitor: &dyn Monitor) -> Result<Option<Forecast>, Halt> {
        let Self { process, differences, series } = *self;
        let window = process.integrated(differences).window() as f64;
        let kalman_cost = (series.len() + steps) as f64 * window * window;
        let is_quicker = COST_PER_PAIR * (steps as f64).powi(2) < kalman_cost;
        let is_complete = series.len() > differences.degree() && !series.iter().any(|x| x.is_nan());
        if is_quicker && is_complete {
            self.by_innovations(steps, monitor)
        } else {
            self.by_kalman(steps, monitor)
        }
    }

    /// Takes the future as a run of gaps. Every step, past or future, costs the square of the window.
    fn by_kalman(&self, steps: usize, monitor: &dyn Monitor) -> Result<Option<Forecast>, Halt> {
        let Self { process, differences, series } = *self;
        let padded = [series, &vec![f64::NAN; steps]].concat();
        let observed: Vec<bool> = padded.iter().map(|value| !value.is_nan()).collect();
        let row = aview1(&padded).insert_axis(Axis(0));
        let found = predict_with_gaps(process, differences, row, &observed, monitor)?;
        Ok(found.map(|found| Forecast {
            means: found.means.slice(s![0, series.len()..padded.len()]).to_vec(),
            standard_errors: found.variances[series.len()..].iter().map(|v| v.sqrt()).collect(),
        }))
    }

    /// The future one-step errors are independent, and each moves the later values along its own gain.
    /// This costs one window for each value and a little for each pair of steps.
    fn by_innovations(
        &self,
        steps: usize,
        monitor: &dyn Monitor,
    ) -> Result<Option<Forecast>, Halt> {
        let Self { process, differences, series } = *self;
        let mut changes = series.to_vec();
        differences.multiply(&mut changes);
        let changes = aview1(&changes[differences.degree()..]).insert_axis(Axis(0));
        let length = changes.ncols();
        let Some(gains) = Schur::new(process, length + steps) else { return Ok(None) };
        let mut gains = ToTheEnd(gains);
        let found = vectorized!(simd => predict(simd, &mut gains, process, changes, monitor))?;
        let Some(found) = found else { return Ok(None) };

        // Past its window, a path follows the autoregression alone.
        let continued = |window: &[f64], count: usize| {
            let mut path = window[..count.min(window.len())].to_vec();
            path.resize(count, 0.0);
            process.ar.resume_division(&mut path, window.len());
            path
        };
        let mut path = series.to_vec();
        path.extend(continued(&found.means.slice(s![0, length..]).to_vec(), steps));
        differences.resume_division(&mut path, series.len());

        let mut variances = vec![0.0; steps];
        for step in 0..steps {
            monitor.check()?;
            let (variance, covariances) = gains.step(length + step);
            let mut covariances = continued(covariances, steps - step);
            differences.divide(&mut covariances);
            variances[step..]
                .iter_mut()
                .zip(covariances)
                .for_each(|(sum, c)| *sum += c * c / variance);
        }
        let standard_errors = variances.into_iter().map(f64::sqrt).collect();
        Ok(Some(Forecast { means: path.split_off(series.len()), standard_errors }))
    }
}

/// Keeps the filter running once its gains have settled, so that its last window is filled in.
struct ToTheEnd<G>(G);

impl<G: Gains> Gains for ToTheEnd<G> {
    #[inline(always)]
    fn step(&mut self, t: usize) -> (f64, &[f64]) {
        self.0.step(t)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::{Strict, Unwatched};
    use crate::kernels::fixtures::assert_close;
    use crate::kernels::models::series::arima::{Order, Orders};
    use crate::kernels::stats::random::Random;

    #[test]
    fn both_methods_agree() {
        let mut random = Random::new(1);
        for _ in 0..60 {
            let [plain, seasonal] = [(); 2].map(|()| {
                let [ar, differences, ma] = [(); 3].map(|()| random.below(2));
                Order { ar, differences, ma }
            });
            let orders = Orders { plain, seasonal, period: 2 + random.below(5) };
            let coefficients = [(); 4].map(|()| 0.95 * random.normal().sin());
            let process = Process::new(&orders, &coefficients);
            let differences = Polynomial::differences(&orders);
            let (length, steps) = (8 + random.below(90), 1 + random.below(30));
            let series: Vec<f64> = (0..length).map(|_| random.normal()).collect();
            let known =
                Realization { process: &process, differences: &differences, series: &series };
            let quick = known.by_innovations(steps, &Unwatched).unwrap().unwrap();
            let general = known.by_kalman(steps, &Unwatched).unwrap().unwrap();
            assert_close(&quick.means, &general.means, 1e-8);
            assert_close(&quick.standard_errors, &general.standard_errors, 1e-8);
        }
    }

    #[test]
    fn a_long_period_needs_no_square_of_memory() {
        let seasonal = Order { ar: 0, differences: 1, ma: 1 };
        let orders = Orders { plain: Order::default(), seasonal, period: 500 };
        let (process, differences) =
            (Process::new(&orders, &[-0.5]), Polynomial::differences(&orders));
        let known =
            Realization { process: &process, differences: &differences, series: &[2.0; 1500] };
        let found = known.forecast(3, &Strict::with_budget(1e6));
        assert_eq!(found.unwrap().unwrap().means, [2.0; 3]);
    }
}
