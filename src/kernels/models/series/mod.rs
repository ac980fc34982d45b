//! Describes a series by correlations, tests, averages and decompositions, and continues a regression
//! on its past.
//!
//! Series are finite, unless a function says otherwise.

pub mod arima;
mod average;
mod correlation;
mod decompose;
pub mod ets;
mod feedback;
mod stationarity;
mod stl;
#[cfg(test)]
pub(super) mod tests;

pub use self::average::moving_average;
pub use self::correlation::{Correlogram, acf, ljung_box, pacf};
pub(super) use self::decompose::{Line, seasonal_figure};
pub use self::decompose::{Method, Parts, Seasonality, decompose, split_cycle};
pub use self::feedback::{Feedback, Scale};
pub use self::stationarity::{adf, kpss};
use crate::kernels::exec::monitor::Halt;
use crate::kernels::stats::descriptive::{ROUNDING, extent, is_negligible, mean};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub statistic: f64,
    pub p_value: f64,
    pub lags: usize,
}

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
pub(super) struct Standardized {
    pub values: Vec<f64>,
    /// Differences between the values up to this size may be nothing but rounding.
    pub rounding: f64,
}

impl Standardized {
    /// `None` if the series is constant. It is not empty.
    pub fn new(series: &[f64]) -> Option<Self> {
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

fn choose_lags(given: Option<usize>, usual: usize, most: usize) -> Result<usize, Error> {
    match given {
        Some(lags) if lags > most => Err(Error::TooManyLags { lags, most }),
        _ => Ok(given.unwrap_or(usual.min(most))),
    }
}
