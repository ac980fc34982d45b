//! Exponential smoothing: simple, Holt's, damped and Holt-Winters, fitted by least squares.
//!
//! The equations are those of Hyndman and Athanasopoulos, and of statsmodels. With `base` the last
//! level plus the damped slope, and additive seasons:
//!
//! ```text
//! level  = α (x − season)         + (1 − α) base
//! slope  = β (level − last level) + (1 − β) φ slope
//! season = γ (x − base)           + (1 − γ) season
//! ```

mod forecast;
mod holt_winters;
mod objective;
mod selection;
mod starts;
#[cfg(test)]
mod tests;
mod trajectory;

use self::holt_winters::HoltWinters;
use self::objective::SquaredErrors;
pub use self::selection::{Candidate, Selection, select};
pub use self::trajectory::Trajectory;
use super::Seasonality;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::optimize::{Minimum, lbfgs};
use crate::kernels::stats::descriptive::{all_finite, extent, is_negligible, mean, norm};

/// Fractions of the squared errors that are not worth gaining: among the starts, and at the end.
const ROUGH_TOLERANCE: f64 = 1e-5;
const FINE_TOLERANCE: f64 = 1e-9;
/// A descent that ends on the bound of 0 stops short of it by less than this.
const NEGLIGIBLE_WEIGHT: f64 = 1e-9;
/// About the arithmetic steps that one descent spends on each value.
const WORK_PER_VALUE: usize = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trend {
    #[default]
    None,
    Linear,
    Damped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seasons {
    pub kind: Seasonality,
    /// At least 2.
    pub period: usize,
}

/// A weight that is given lies in `0..=1`, and is ignored if its part is absent. Those that are
/// estimated keep `alpha + gamma` at most 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    pub trend: Trend,
    pub seasons: Option<Seasons>,
    pub alpha: Option<f64>,
    pub beta: Option<f64>,
    pub gamma: Option<f64>,
}

/// `beta` is 0 without a trend, `gamma` 0 without seasons, and `phi` 1 without damping.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    pub alpha: f64,
    pub beta: f64,
    pub gamma: f64,
    pub phi: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct States {
    pub level: f64,
    pub slope: f64,
    /// For the next period of steps, in turn. Empty without seasons.
    pub seasons: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ets {
    pub settings: Settings,
    pub weights: Weights,
    /// Before the first value. Its seasons average 0, or 1 if they multiply.
    pub initial: States,
    /// After the last value.
    pub last: States,
    pub sse: f64,
    /// The sd of a one-step forecast's error, by Akaike's final prediction error, which allows for
    /// what was estimated. When seasons multiply, so do errors, and it is relative to the forecast.
    pub sigma: f64,
    /// Those of `sigma`, for Student's t. `None` in older files, whose intervals are normal.
    pub degrees_of_freedom: Option<usize>,
    pub fitted: Vec<f64>,
    pub residuals: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    TooShort {
        observed: usize,
        needed: usize,
    },
    /// Seasons multiply, and the value at this position is zero or less.
    NotPositive {
        position: usize,
    },
    NotConverged,
    /// A figure is too large to be held, or the weights that were given make the errors explode.
    Overflow,
    #[from]
    Halted(Halt),
}

/// `series` is finite.
pub fn fit(series: &[f64], settings: Settings, monitor: &dyn Monitor) -> Result<Ets, Error> {
    settings.check(series)?;
    monitor.reserve(400.0 * series.len() as f64)?;
    let (low, high) = extent(series);
    let middle = low.midpoint(high);
    let is_constant = is_negligible(high - middle, middle);
    let (origin, unit) = match (settings.multiplies(), is_constant) {
        (true, _) => (0.0, high),
        (false, true) => (middle, 1.0),
        (false, false) => (middle, high - middle),
    };
    let scale = |&x: &f64| (if is_constant { middle } else { x } - origin) / unit;
    let scaled: Vec<f64> = series.iter().map(scale).collect();

    let best = search(&scaled, settings, monitor)?;
    let (mut weights, mut initial) = objective::decode(&settings, &best.point);
    for weight in [&mut weights.alpha, &mut weights.beta, &mut weights.gamma] {
        if *weight < NEGLIGIBLE_WEIGHT {
            *weight = 0.0;
        }
    }
    initial.centre_seasons(settings.multiplies());
    let mut recursion = HoltWinters::new(&scaled, &settings);
    let (_, last) = recursion.run(weights, &initial);
    let mut residuals: Vec<f64> = recursion.errors().map(|error| error * unit).collect();
    if residuals.iter().all(|error| is_negligible(error.abs(), high.max(-low))) {
        residuals.fill(0.0);
    }
    let fitted: Vec<f64> = series.iter().zip(&residuals).map(|(x, error)| x - error).collect();
    let size = norm(&residuals);
    let (count, parameters) = (series.len(), settings.parameter_count());
    let degrees_of_freedom = count.saturating_sub(parameters).max(1);
    let inflation = 1.0 + parameters as f64 / count as f64;
    let error_norm = if settings.multiplies() { relative_norm(&residuals, &fitted) } else { size };
    let sigma = error_norm * (inflation / degrees_of_freedom as f64).sqrt();
    if !all_finite(&[size * size, sigma]) || !all_finite(&fitted) {
        return Err(Error::Overflow);
    }
    Ok(Ets {
        settings,
        weights,
        initial: initial.rescaled(origin, unit, &settings),
        last: last.rescaled(origin, unit, &settings),
        sse: size * size,
        sigma,
        degrees_of_freedom: Some(degrees_of_freedom),
        fitted,
        residuals,
    })
}

/// The root of the sum of the squared residuals, each relative to its fitted value.
fn relative_norm(residuals: &[f64], fitted: &[f64]) -> f64 {
    norm(&residuals.iter().zip(fitted).map(|(error, mean)| error / mean).collect::<Vec<_>>())
}

/// The squared errors have several local minima: runs L-BFGS roughly from each start, then finely
/// from the best.
fn search(series: &[f64], settings: Settings, monitor: &dyn Monitor) -> Result<Minimum, Error> {
    let run = |start, tolerance| {
        lbfgs::minimize(&mut SquaredErrors::new(series, settings), start, tolerance, monitor)
    };
    let starts = starts::starts(series, &settings);
    let work = starts.len() * series.len() * WORK_PER_VALUE;
    let mut rough = par_map(starts.into_iter(), work, |start| run(start, ROUGH_TOLERANCE))?;
    rough.retain(|descent| descent.value.is_finite());
    rough.sort_by(|a, b| a.value.total_cmp(&b.value));
    let mut failure = Error::Overflow;
    for Minimum { point, .. } in rough {
        let fine = run(point, FINE_TOLERANCE)?;
        if fine.converged {
            return Ok(fine);
        }
        failure = Error::NotConverged;
    }
    Err(failure)
}

impl Settings {
    fn multiplies(&self) -> bool {
        self.seasons.is_some_and(|seasons| seasons.kind == Seasonality::Multiplicative)
    }

    /// A series without seasons is smoothed as if it had one, which stays zero.
    pub fn period(&self) -> usize {
        self.seasons.map_or(1, |seasons| seasons.period)
    }

    /// The level adds none, as it could be moved into the seasons.
    fn state_count(&self) -> usize {
        self.period().saturating_add(usize::from(self.trend != Trend::None))
    }

    /// The initial states, and the weights that are estimated.
    fn parameter_count(&self) -> usize {
        self.state_count() + self.free_weights().count()
    }

    /// The positions, among alpha, beta, gamma and phi, of those to be estimated.
    fn free_weights(&self) -> impl Iterator<Item = usize> + use<> {
        let is_free = [
            self.alpha.is_none(),
            self.beta.is_none() && self.trend != Trend::None,
            self.gamma.is_none() && self.seasons.is_some(),
            self.trend == Trend::Damped,
        ];
        (0..is_free.len()).filter(move |&weight| is_free[weight])
    }

    fn check(&self, series: &[f64]) -> Result<(), Error> {
        let needed = self.period().saturating_mul(2).max(self.state_count().saturating_add(1));
        if series.len() < needed {
            return Err(Error::TooShort { observed: series.len(), needed });
        }
        match series.iter().position(|&x| x <= 0.0) {
            Some(position) if self.multiplies() => Err(Error::NotPositive { position }),
            _ => Ok(()),
        }
    }
}

impl States {
    /// Moves the seasons' mean into the level, which changes no prediction.
    fn centre_seasons(&mut self, multiplies: bool) {
        let centre = mean(&self.seasons);
        if multiplies {
            self.seasons.iter_mut().for_each(|season| *season /= centre);
            (self.level, self.slope) = (self.level * centre, self.slope * centre);
        } else {
            self.seasons.iter_mut().for_each(|season| *season -= centre);
            self.level += centre;
        }
    }

    fn rescaled(mut self, origin: f64, unit: f64, settings: &Settings) -> Self {
        match settings.seasons.map(|seasons| seasons.kind) {
            None => self.seasons.clear(),
            Some(Seasonality::Additive) => self.seasons.iter_mut().for_each(|s| *s *= unit),
            Some(Seasonality::Multiplicative) => {}
        }
        Self { level: origin + unit * self.level, slope: unit * self.slope, ..self }
    }
}
