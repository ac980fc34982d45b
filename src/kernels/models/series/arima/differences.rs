//! Chooses the orders of differencing, by seasonal strength and KPSS tests, as Hyndman and
//! Khandakar (2008) and R's `auto.arima` do.

use ndarray::ArrayView2;

use super::auto::AutoSettings;
use super::{Error, Order, Orders, Settings, fit};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::series::{self, Method, Seasonality, Standardized, decompose, kpss};
use crate::kernels::stats::descriptive::{extent, is_negligible, variance};

/// Seasons are strong when they explain more than this fraction of what the trend leaves.
const STRONG_SEASONS: f64 = 0.64;
const SIGNIFICANCE: f64 = 0.05;
const MAX_DIFFERENCES: usize = 2;

/// Orders that have the differences and nothing else.
pub fn choose(
    series: &[f64],
    inputs: ArrayView2<f64>,
    settings: AutoSettings,
    monitor: &dyn Monitor,
) -> Result<Orders, Error> {
    let AutoSettings { period, seasonal, constant } = settings;
    let white = |orders, constant| fit(series, inputs, Settings { orders, constant }, monitor);
    // A difference may leave too few values, no room for the constant, or an input all zeros.
    let is_possible = |orders: Orders| match white(orders, constant == Some(true)) {
        Err(Error::Halted(halt)) => Err(halt),
        outcome => Ok(outcome.is_ok()),
    };
    let has_room = |orders: Orders| constant != Some(true) || orders.differences() == 0;
    let mut orders = Orders { plain: Order::default(), seasonal: Order::default(), period };
    let mut noise = match inputs.ncols() {
        0 => series.to_vec(),
        _ => match white(orders, true) {
            // The inputs may hold a constant of their own.
            Err(Error::RedundantInput { .. }) => white(orders, false)?.noise,
            outcome => outcome?.noise,
        },
    };
    // What the inputs leave carries the rounding of the series that they were taken from.
    let size = largest(series).max(largest(&noise));
    let varies = |values: &[f64]| {
        let (low, high) = extent(values);
        !is_negligible((high - low) / 2.0, size)
    };

    let once = Order { differences: 1, ..Order::default() };
    if let Some(given) = seasonal {
        orders.seasonal.differences = given.differences;
    } else if period > 1
        && varies(&noise)
        && seasonal_strength(&noise, period, monitor)? > STRONG_SEASONS
        && is_possible(Orders { seasonal: once, ..orders })?
    {
        orders.seasonal = once;
    }
    for _ in 0..orders.seasonal.differences.min(series.len()) {
        noise = differenced(&noise, period);
    }
    while orders.plain.differences < MAX_DIFFERENCES && has_room(orders) {
        let values: Vec<f64> = noise.iter().copied().filter(|x| !x.is_nan()).collect();
        let needs_one = if varies(&values) {
            needs_difference(&values, monitor)?
        } else {
            // With no constant to hold it, only a difference keeps a steady value up.
            !is_negligible(largest(&values), size)
                && (constant == Some(false) || orders.differences() > 1)
        };
        let mut further = orders;
        further.plain.differences += 1;
        if !(needs_one && is_possible(further)?) {
            break;
        }
        (orders, noise) = (further, differenced(&noise, 1));
    }
    Ok(orders)
}

fn largest(values: &[f64]) -> f64 {
    let (low, high) = extent(values);
    high.max(-low)
}

fn differenced(series: &[f64], lag: usize) -> Vec<f64> {
    series.iter().skip(lag).zip(series).map(|(later, earlier)| later - earlier).collect()
}

fn needs_difference(values: &[f64], monitor: &dyn Monitor) -> Result<bool, Halt> {
    let lags = (3.0 * (values.len() as f64).sqrt() / 13.0) as usize;
    Ok(unless_halted(kpss(values, Some(lags), monitor))?
        .is_some_and(|test| test.p_value < SIGNIFICANCE))
}

/// Zero for a series that is constant, or no longer than two periods.
fn seasonal_strength(series: &[f64], period: usize, monitor: &dyn Monitor) -> Result<f64, Halt> {
    let filled = interpolate_gaps(series);
    let is_long = filled.len() > period.saturating_mul(2);
    let Some(series) = is_long.then(|| Standardized::new(&filled)).flatten() else {
        return Ok(0.0);
    };
    let parts = decompose(&series.values, period, Seasonality::Additive, Method::Stl, monitor);
    Ok(unless_halted(parts)?.map_or(0.0, |parts| {
        let both: Vec<f64> =
            parts.seasonal.iter().zip(&parts.remainder).map(|(s, r)| s + r).collect();
        1.0 - variance(&parts.remainder) / variance(&both)
    }))
}

/// Draws straight lines across the gaps, and drops those at the ends.
fn interpolate_gaps(series: &[f64]) -> Vec<f64> {
    let mut known = series.iter().copied().enumerate().filter(|each| !each.1.is_nan());
    let Some((mut start, mut from)) = known.next() else { return Vec::new() };
    let mut filled = vec![from];
    for (end, to) in known {
        let width = end - start;
        filled.extend((1..width).map(|step| from + (to - from) * step as f64 / width as f64));
        filled.push(to);
        (start, from) = (end, to);
    }
    filled
}

/// A test that cannot be made gives no reason to difference.
fn unless_halted<T>(outcome: Result<T, series::Error>) -> Result<Option<T>, Halt> {
    match outcome {
        Err(series::Error::Halted(halt)) => Err(halt),
        other => Ok(other.ok()),
    }
}
