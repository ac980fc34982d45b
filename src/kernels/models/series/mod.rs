//! Time series.
//!
//! | Module | Job |
//! |---|---|
//! | `diagnostics` | ACF and PACF; the Ljung-Box, Dickey-Fuller and KPSS tests |
//! | `decomposition` | Moving averages; classical and STL decomposition |
//! | `arima` | Seasonal ARIMA, by the Kalman filter's exact likelihood |
//! | `ets` | Exponential smoothing, up to Holt-Winters |
//! | `recursive` | Multi-step forecasts from a regression on the series' own lags |
//!
//! The last three give a `Forecast`. The first two have this module's `Error`, and help the models
//! to choose their differences and starting states.
//!
//! Series are finite, unless a function says otherwise.

pub mod arima;
mod decomposition;
mod diagnostics;
pub mod ets;
mod levinson;
mod recursive;
#[cfg(test)]
pub(super) mod tests;

pub use self::decomposition::{Method, Parts, Seasonality, decompose, moving_average, split_cycle};
pub use self::diagnostics::{Correlogram, Test, acf, adf, kpss, ljung_box, pacf};
pub use self::recursive::{InverseTransform, RecursiveForecast};
use crate::kernels::exec::monitor::Halt;
use crate::kernels::stats::descriptive::{ROUNDING, extent, is_negligible, mean};

/// What any model of a series says of the steps to come.
#[derive(Clone, Debug)]
pub struct Forecast {
    pub means: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    TooShort {
        observed: usize,
        needed: usize,
    },
    TooManyLags {
        lags: usize,
        most: usize,
    },
    Constant,
    /// The test's regression leaves no error, or its terms repeat one another.
    PerfectFit,
    /// Seasons multiply, and the value at this position is zero or less.
    NotPositive {
        position: usize,
    },
    Overflow,
    #[from]
    Halted(Halt),
}

/// A series less its mean, in units of half its range, so that no square overflows or vanishes.
struct Standardized {
    values: Vec<f64>,
    /// Differences between the values up to this size may be nothing but rounding.
    rounding: f64,
}

impl Standardized {
    /// `None` if the series is constant. It is not empty.
    fn new(series: &[f64]) -> Option<Self> {
        let (low, high) = extent(series);
        let middle = low.midpoint(high);
        let (unit, size) = (high - middle, high.max(-low));
        (!is_negligible(unit, size)).then(|| {
            let mut values: Vec<f64> = series.iter().map(|x| (x - middle) / unit).collect();
            let centre = mean(&values);
            values.iter_mut().for_each(|value| *value -= centre);
            Self { values, rounding: ROUNDING * size / unit }
        })
    }
}

fn check_length(series: &[f64], needed: usize) -> Result<(), Error> {
    let observed = series.len();
    if observed < needed { Err(Error::TooShort { observed, needed }) } else { Ok(()) }
}
