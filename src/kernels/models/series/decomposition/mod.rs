//! Seasonal decomposition, classical or by STL, into trend, seasons and remainder.

mod moving_average;
mod stl;

pub use self::moving_average::moving_average;
use self::stl::stl;
use super::{Error, check_length};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive::{all_finite, mean};
use crate::kernels::stats::rolling::window_means;

/// The three parts, and the working copies from which they are made.
const BYTES_PER_VALUE: f64 = 56.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seasonality {
    Additive,
    Multiplicative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// A centred moving average, and seasons that never change, as in R's `decompose`.
    Classical,
    /// Local regressions, with seasons that change slowly. Of the logarithms, if seasons multiply.
    Stl,
}

/// They add, or multiply, to the series. The classical trend and remainder are NaN for half a
/// period at each end.
#[derive(Clone, Debug)]
pub struct Parts {
    pub trend: Vec<f64>,
    pub seasonal: Vec<f64>,
    pub remainder: Vec<f64>,
}

/// `period` is at least 2.
pub fn decompose(
    series: &[f64],
    period: usize,
    kind: Seasonality,
    method: Method,
    monitor: &dyn Monitor,
) -> Result<Parts, Error> {
    check_length(series, period.saturating_mul(2))?;
    if kind == Seasonality::Multiplicative
        && let Some(position) = series.iter().position(|&x| x <= 0.0)
    {
        return Err(Error::NotPositive { position });
    }
    monitor.reserve(BYTES_PER_VALUE * series.len() as f64)?;
    let [trend, seasonal] = match (method, kind) {
        (Method::Classical, _) => {
            let seasons = seasonal_figure(series, period, kind).into_iter().cycle();
            let mut trend = vec![f64::NAN; period / 2];
            trend.extend(centred_means(series, period));
            trend.resize(series.len(), f64::NAN);
            [trend, seasons.take(series.len()).collect()]
        }
        (Method::Stl, Seasonality::Additive) => stl(series, period, monitor)?,
        (Method::Stl, Seasonality::Multiplicative) => {
            let logs: Vec<f64> = series.iter().map(|x| x.ln()).collect();
            stl(&logs, period, monitor)?.map(|part| part.into_iter().map(f64::exp).collect())
        }
    };
    let rest = |t: usize| kind.remove(kind.remove(series[t], seasonal[t]), trend[t]);
    let remainder: Vec<f64> = (0..series.len()).map(rest).collect();
    let blank = if method == Method::Classical { period / 2 } else { 0 };
    if !all_finite(&seasonal) || !all_finite(&remainder[blank..series.len() - blank]) {
        return Err(Error::Overflow);
    }
    Ok(Parts { trend, seasonal, remainder })
}

/// A trend as its least-squares line, and the cycle about that line: the two add up to it. Both
/// are NaN where it is, which may only be at its ends.
pub fn split_cycle(trend: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let first = trend.iter().take_while(|value| value.is_nan()).count();
    let known = trend[first..].iter().take_while(|value| !value.is_nan()).count();
    let line = Line::through(&trend[first..first + known]);
    let split = |(t, &value): (usize, &f64)| {
        let straight = if value.is_nan() { value } else { line.at((t - first) as f64) };
        (straight, value - straight)
    };
    trend.iter().enumerate().map(split).unzip()
}

/// The classical seasons for one period, from a series of at least two.
pub fn seasonal_figure(series: &[f64], period: usize, kind: Seasonality) -> Vec<f64> {
    let mut tallies = vec![(0.0, 0.0); period];
    for (trend, t) in centred_means(series, period).into_iter().zip(period / 2..) {
        let (sum, count) = &mut tallies[t % period];
        *sum += kind.remove(series[t], trend);
        *count += 1.0;
    }
    let figure: Vec<f64> = tallies.into_iter().map(|(sum, count)| sum / count).collect();
    let centre = mean(&figure);
    figure.into_iter().map(|season| kind.remove(season, centre)).collect()
}

/// An even period has no middle, so two neighbouring means are averaged.
fn centred_means(series: &[f64], period: usize) -> Vec<f64> {
    let means = window_means(series, period);
    if period.is_multiple_of(2) { window_means(&means, 2) } else { means }
}

impl Seasonality {
    pub(crate) fn remove(self, whole: f64, part: f64) -> f64 {
        match self {
            Self::Additive => whole - part,
            Self::Multiplicative => whole / part,
        }
    }
}

/// Of least squares, through values at the times 0, 1, 2 and so on.
pub struct Line {
    pub slope: f64,
    middle: f64,
    mean: f64,
}

impl Line {
    pub fn through(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let (middle, mean) = ((count - 1.0) / 2.0, mean(values));
        let spread = (count * (count * count - 1.0) / 12.0).max(f64::MIN_POSITIVE);
        let term = |(t, value): (usize, &f64)| (t as f64 - middle) / spread * (value - mean);
        Self { slope: values.iter().enumerate().map(term).sum(), middle, mean }
    }

    pub fn at(&self, time: f64) -> f64 {
        self.mean + self.slope * (time - self.middle)
    }
}
