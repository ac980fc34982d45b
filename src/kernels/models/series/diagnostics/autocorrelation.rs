//! The autocorrelation function (ACF), the partial one (PACF) and the Ljung-Box test. Figures and
//! default lags are those of R.

use rustfft::algorithm::Radix4;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection};

use super::{Test, choose_lags};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::series::{Error, Standardized, check_length, levinson};
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::distributions::{chi_squared_upper, normal_quantile};

/// From this many lags, two Fourier transforms are quicker than a dot product for each.
const FFT_LAGS: usize = 512;
/// A shorter transform is over before anyone could stop it.
const LONG_FFT: usize = 1 << 18;

#[derive(Clone, Debug, PartialEq)]
pub struct Correlogram {
    pub values: Vec<f64>,
    /// White noise stays this near zero at 95% of lags.
    pub bound: f64,
}

/// From lag 0.
pub fn acf(
    series: &[f64],
    lags: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<Correlogram, Error> {
    check_length(series, 2)?;
    let count = series.len() as f64;
    let lags = choose_lags(lags, (10.0 * count.log10()) as usize, series.len() - 1)?;
    let centred = Standardized::new(series).ok_or(Error::Constant)?.values;
    let products = lagged_products(&centred, lags, monitor)?;
    let values = products.iter().map(|product| product / products[0]).collect();
    Ok(Correlogram { values, bound: normal_quantile(0.975) / count.sqrt() })
}

/// From lag 1, by Durbin and Levinson's recursion.
pub fn pacf(
    series: &[f64],
    lags: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<Correlogram, Error> {
    let Correlogram { values: plain, bound } = acf(series, lags, monitor)?;
    let (mut values, mut predictor, mut unexplained) = (Vec::new(), Vec::<f64>::new(), 1.0);
    let reversed: Vec<f64> = plain.iter().rev().copied().collect();
    for lag in 1..plain.len() {
        monitor.check()?;
        let earlier = &reversed[plain.len() - lag..plain.len() - 1];
        let explained = vectorized!(simd => dot(simd, &predictor, earlier));
        let partial = (plain[lag] - explained) / unexplained;
        predictor.push(partial);
        levinson::raise_order(&mut predictor);
        unexplained *= 1.0 - partial * partial;
        if unexplained <= 0.0 {
            return Err(Error::PerfectFit);
        }
        values.push(partial);
    }
    Ok(Correlogram { values, bound })
}

/// Tests for white noise. `lags` is at least 1; by default 10, or a fifth of a short series.
pub fn ljung_box(
    series: &[f64],
    lags: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<Test, Error> {
    let lags = lags.unwrap_or((series.len() / 5).clamp(1, 10));
    let (values, count) = (acf(series, Some(lags), monitor)?.values, series.len() as f64);
    let sum: f64 = (1..=lags).map(|lag| values[lag].powi(2) / (count - lag as f64)).sum();
    let statistic = count * (count + 2.0) * sum;
    Ok(Test { statistic, p_value: chi_squared_upper(statistic, lags as f64), lags })
}

/// The sums of each value times the one `0..=lags` steps before it.
pub fn lagged_products(
    values: &[f64],
    lags: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Error> {
    if lags >= FFT_LAGS {
        return lagged_products_by_fft(values, lags, monitor);
    }
    let product = |lag: usize| {
        monitor.advance(lag, lags + 1)?;
        Ok(vectorized!(simd => dot(simd, &values[lag..], &values[..values.len() - lag])))
    };
    (0..=lags).map(product).collect()
}

/// By the Wiener-Khinchin theorem, they are the transform of the power spectrum. Padding with zeros
/// keeps the series' end from wrapping round to its start.
fn lagged_products_by_fft(
    values: &[f64],
    lags: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Error> {
    let size = (values.len() + lags).next_power_of_two();
    // The cells, the transform's scratch space and its twiddle factors.
    monitor.reserve(3.0 * size_of::<Complex<f64>>() as f64 * size as f64)?;
    let mut cells = vec![Complex::ZERO; size];
    cells.iter_mut().zip(values).for_each(|(cell, &value)| cell.re = value);
    Ok(interrupt::abandonable(size >= LONG_FFT, move || {
        let fft = Radix4::<f64>::new(size, FftDirection::Forward);
        fft.process(&mut cells);
        cells.iter_mut().for_each(|cell| *cell = cell.norm_sqr().into());
        // The spectrum is real and even, so the forward transform inverts it too.
        fft.process(&mut cells);
        cells[..=lags].iter().map(|cell| cell.re / size as f64).collect()
    }))
}
