//! What a series looks like before it is modelled: autocorrelations, and tests of white noise and
//! of stationarity.

mod adf;
mod autocorrelation;
mod kpss;

pub use self::adf::adf;
pub use self::autocorrelation::{Correlogram, acf, ljung_box, pacf};
pub use self::kpss::kpss;
use super::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub statistic: f64,
    pub p_value: f64,
    pub lags: usize,
}

fn choose_lags(given: Option<usize>, usual: usize, most: usize) -> Result<usize, Error> {
    match given {
        Some(lags) if lags > most => Err(Error::TooManyLags { lags, most }),
        _ => Ok(given.unwrap_or(usual.min(most))),
    }
}
