//! Seasonal ARIMA of given or chosen orders, by exact Gaussian likelihood. Signs and figures are
//! those of R's `arima`: a regression on a constant and inputs, plus noise from the process.

mod auto;
mod differences;
mod estimate;
mod filter;
mod likelihood;
mod polynomial;
mod process;
mod search;
mod terms;
#[cfg(test)]
mod tests;

use std::f64::consts::TAU;
use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, aview1};

pub use self::auto::{AutoSettings, Selection, Trial, select};
use self::estimate::Estimate;
use self::filter::Realization;
use self::likelihood::Likelihood;
pub use self::polynomial::Polynomial;
use self::process::Process;
use self::search::Effort;
pub use self::terms::{EquationTerms, LaggedTerm};
pub use super::Forecast;
use crate::kernels::exec::monitor::{Halt, Monitor};

/// `[p, d, q]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    pub ar: usize,
    pub differences: usize,
    pub ma: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders {
    pub plain: Order,
    pub seasonal: Order,
    /// At least 1.
    pub period: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub orders: Orders,
    /// The mean when nothing is differenced, and the drift per step with one difference of either
    /// kind. Must be false with more.
    pub constant: bool,
}

#[derive(Clone, Debug)]
pub struct Arima {
    pub settings: Settings,
    /// In the order ar, ma, sar, sma, constant, inputs.
    pub coefficients: Vec<f64>,
    /// NaN where the likelihood's curvature gives none.
    pub standard_errors: Vec<f64>,
    /// The maximum-likelihood variance of the shocks. Zero for a perfect fit, which only a model
    /// without ARMA terms may have; its log-likelihood is infinite.
    pub sigma2: f64,
    pub log_likelihood: f64,
    /// Those that are neither missing nor lost to differencing.
    pub observations: usize,
    /// One-step errors, each scaled to the variance `sigma2`. NaN where an observation does not
    /// count.
    pub residuals: Vec<f64>,
    /// The series less its residuals.
    pub fitted: Vec<f64>,
    /// The series less its constant and inputs, from which forecasts continue. NaN at gaps.
    pub noise: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// Both count values that are not missing.
    TooShort {
        observed: usize,
        needed: usize,
    },
    /// After differencing, this input is zero or a combination of the constant and earlier inputs.
    RedundantInput {
        input: usize,
    },
    /// Differences, constant and inputs explain the series exactly, leaving nothing for ARMA terms.
    NoVariation,
    NotConverged,
    /// The fitted process is so nearly non-stationary that rounding swamps its predictions. It
    /// takes a series with next to no noise, such as a polynomial.
    UnitRoot,
    /// A figure is too large or too small to be held.
    Overflow,
    #[from]
    Halted(Halt),
}

/// `series` is finite or NaN, which marks a gap. `inputs` has a row for each of its values, and may
/// have no columns; a NaN in it makes that time a gap too.
pub fn fit(
    series: &[f64],
    inputs: ArrayView2<f64>,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Arima, Error> {
    fit_with(series, inputs, settings, Effort::Thorough, monitor).map(|(model, _)| model)
}

/// Also gives the point at which the search ended.
fn fit_with(
    series: &[f64],
    inputs: ArrayView2<f64>,
    settings: Settings,
    effort: Effort,
    monitor: &dyn Monitor,
) -> Result<(Arima, Vec<f64>), Error> {
    let orders = &settings.orders;
    let regressors = settings.regressors(inputs, 0);
    let is_observed =
        |t: usize| !series[t].is_nan() && !regressors.row(t).iter().any(|x| x.is_nan());
    let observed: Vec<bool> = (0..series.len()).map(is_observed).collect();
    orders.check_length(&observed, regressors.ncols())?;
    monitor.reserve(64.0 * orders.window() as f64)?;

    let first = observed.iter().take_while(|&&seen| !seen).count();
    let (variables, units) = scaled_variables(series, regressors.view(), &observed, first);
    let likelihood =
        Likelihood::new(variables, Polynomial::differences(orders), &observed[first..]);
    let estimate = Estimate::find(likelihood, settings, effort, monitor)?;

    let unit = units[regressors.ncols()];
    let rescale = |mut values: Vec<f64>| {
        let slopes = values.iter_mut().skip(orders.arma_count());
        slopes.zip(&units).for_each(|(slope, regressor_unit)| *slope *= unit / regressor_unit);
        values
    };
    let coefficients = rescale(estimate.coefficients);
    let (count, norm) = (estimate.solution.used as f64, estimate.residual_norm * unit);
    let sigma2 = (norm / count.sqrt()).powi(2);
    if !(sigma2.is_normal() || norm == 0.0) || coefficients.iter().any(|c| !c.is_finite()) {
        return Err(Error::Overflow);
    }
    let mut residuals: Vec<f64> = estimate.solution.residuals(norm).collect();
    residuals.splice(..0, std::iter::repeat_n(f64::NAN, series.len() - residuals.len()));
    let explained = regressors.dot(&aview1(&coefficients[orders.arma_count()..]));
    let model = Arima {
        settings,
        coefficients,
        standard_errors: rescale(estimate.standard_errors),
        sigma2,
        log_likelihood: -0.5
            * (count * (sigma2.ln() + TAU.ln() + 1.0) + estimate.solution.log_determinant),
        observations: estimate.solution.used,
        fitted: series.iter().zip(&residuals).map(|(x, residual)| x - residual).collect(),
        residuals,
        noise: series.iter().zip(explained).map(|(x, part)| x - part).collect(),
    };
    Ok((model, estimate.point))
}

impl Arima {
    pub fn aic(&self) -> f64 {
        2.0 * (self.parameters() - self.log_likelihood)
    }

    /// Infinite when there are too few observations for the correction.
    pub fn aicc(&self) -> f64 {
        let k = self.parameters();
        let spare = self.observations as f64 - k - 1.0;
        if spare > 0.0 { self.aic() + 2.0 * k * (k + 1.0) / spare } else { f64::INFINITY }
    }

    pub fn bic(&self) -> f64 {
        self.parameters() * (self.observations as f64).ln() - 2.0 * self.log_likelihood
    }

    /// The coefficients and `sigma2`.
    fn parameters(&self) -> f64 {
        (self.coefficients.len() + 1) as f64
    }

    /// A step for each row of `inputs`, which is finite and has the columns that `fit` was given.
    /// As in R, the standard errors take the coefficients as known. A step that nothing observed
    /// bears on, such as one in a season that is always missing from a seasonally differenced
    /// series, has a NaN mean and an infinite standard error.
    pub fn forecast(
        &self,
        inputs: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Forecast, Error> {
        let (orders, steps) = (&self.settings.orders, inputs.nrows());
        monitor.reserve(64.0 * (self.noise.len() as f64 + steps as f64))?;
        let (process, differences) =
            (Process::new(orders, &self.coefficients), Polynomial::differences(orders));
        let series = self.known_noise();
        let known = Realization { process: &process, differences: &differences, series };
        let noise = known.forecast(steps, monitor)?.ok_or(Error::UnitRoot)?;

        let slopes = aview1(&self.coefficients[orders.arma_count()..]);
        let means =
            self.settings.regressors(inputs, self.noise.len()).dot(&slopes) + aview1(&noise.means);
        if means.iter().any(|mean| !mean.is_finite()) {
            return Err(Error::Overflow);
        }
        let step = |(&mean, &error): (&f64, &f64)| match error {
            f64::INFINITY => (f64::NAN, f64::INFINITY),
            _ => (mean, error * self.sigma2.sqrt()),
        };
        let (means, standard_errors) = means.iter().zip(&noise.standard_errors).map(step).unzip();
        Ok(Forecast { means, standard_errors })
    }

    /// From its first value that is not a gap.
    fn known_noise(&self) -> &[f64] {
        &self.noise[self.noise.iter().take_while(|value| value.is_nan()).count()..]
    }
}

impl Settings {
    /// The constant's column and the inputs, for the times that follow the first `elapsed`.
    pub fn regressors(&self, inputs: ArrayView2<f64>, elapsed: usize) -> Array2<f64> {
        let is_drift = self.orders.differences() > 0;
        let offset = usize::from(self.constant);
        Array2::from_shape_fn((inputs.nrows(), offset + inputs.ncols()), |(t, column)| match column
            .checked_sub(offset)
        {
            Some(input) => inputs[[t, input]],
            None if is_drift => (elapsed + t + 1) as f64,
            None => 1.0,
        })
    }
}

impl Orders {
    /// Where ar, ma, sar and sma lie among the coefficients.
    pub fn groups(&self) -> [Range<usize>; 4] {
        let mut end = 0;
        [self.plain.ar, self.plain.ma, self.seasonal.ar, self.seasonal.ma].map(|count| {
            end += count;
            end - count..end
        })
    }

    /// The number of coefficients before the constant.
    pub fn arma_count(&self) -> usize {
        self.groups()[3].end
    }

    /// Of both kinds.
    pub fn differences(&self) -> usize {
        self.plain.differences.saturating_add(self.seasonal.differences)
    }

    /// Whether a series is long enough for them.
    pub fn suit(&self, series: &[f64]) -> bool {
        let observed: Vec<bool> = series.iter().map(|value| !value.is_nan()).collect();
        self.check_length(&observed, 0).is_ok()
    }

    /// `Process::window` when no coefficient is zero.
    fn window(&self) -> usize {
        let ar = self.plain.ar + self.seasonal.ar * self.period;
        ar.max(self.plain.ma + self.seasonal.ma * self.period + 1) + 1
    }

    /// After differencing there must be more values than coefficients, and seasonal terms need more
    /// than one season.
    fn check_length(&self, observed: &[bool], regressors: usize) -> Result<(), Error> {
        let Self { plain, seasonal, period } = *self;
        let lost = [plain.differences, seasonal.differences.saturating_mul(period)];
        let counts = [plain.ar, plain.ma, seasonal.ar, seasonal.ma, regressors];
        let spent = lost.into_iter().chain(counts).fold(0, usize::saturating_add);
        let season = if seasonal == Order::default() { 0 } else { period };
        let needed = spent.max(season).saturating_add(1);
        let observed = observed.iter().filter(|&&seen| seen).count();
        if observed < needed { Err(Error::TooShort { observed, needed }) } else { Ok(()) }
    }
}

/// A row for each regressor and then the series, from time `first`, and the unit of each: a power
/// of two near its largest value, so that no square overflows. A gap repeats the value before it.
fn scaled_variables(
    series: &[f64],
    regressors: ArrayView2<f64>,
    observed: &[bool],
    first: usize,
) -> (Array2<f64>, Vec<f64>) {
    let mut variables = Array2::zeros((regressors.ncols() + 1, series.len() - first));
    let sources =
        regressors.columns().into_iter().map(ArrayView1::reborrow).chain([aview1(series)]);
    let mut units = Vec::new();
    for (mut row, source) in variables.rows_mut().into_iter().zip(sources) {
        for t in 0..row.len() {
            row[t] = if observed[first + t] { source[first + t] } else { row[t - 1] };
        }
        let largest = row.fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
        let unit = largest.log2().floor().min(1023.0).exp2();
        row /= unit;
        units.push(unit);
    }
    (variables, units)
}
