//! The KPSS test of level stationarity, with a Newey-West long-run variance.

use super::autocorrelation::lagged_products;
use super::{Test, choose_lags};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::series::{Error, Standardized, check_length};

/// Critical values and their p-values (Kwiatkowski, Phillips, Schmidt and Shin, 1992, table 1).
const KPSS_TABLE: [(f64, f64); 4] = [(0.347, 0.1), (0.463, 0.05), (0.574, 0.025), (0.739, 0.01)];

/// A small p-value speaks against a steady level. It is read from a table that ends at 0.01 and
/// 0.1. The default lags are the "short" ones of R's tseries and urca.
pub fn kpss(series: &[f64], lags: Option<usize>, monitor: &dyn Monitor) -> Result<Test, Error> {
    check_length(series, 2)?;
    let count = series.len() as f64;
    let lags = choose_lags(lags, (4.0 * (count / 100.0).powf(0.25)) as usize, series.len() - 1)?;
    let centred = Standardized::new(series).ok_or(Error::Constant)?.values;
    let products = lagged_products(&centred, lags, monitor)?;
    let weighted = |lag: usize| 2.0 * (1.0 - lag as f64 / (lags + 1) as f64) * products[lag];
    let long_run = products[0] + (1..=lags).map(weighted).sum::<f64>();
    let (mut total, mut squares) = (0.0, 0.0);
    for value in centred {
        total += value;
        squares += total * total;
    }
    let statistic = squares / (count * long_run);
    Ok(Test { statistic, p_value: kpss_p_value(statistic), lags })
}

fn kpss_p_value(statistic: f64) -> f64 {
    let above = KPSS_TABLE.partition_point(|row| row.0 < statistic);
    if above == 0 || above == KPSS_TABLE.len() {
        return KPSS_TABLE[above.saturating_sub(1)].1;
    }
    let ((low, low_p), (high, high_p)) = (KPSS_TABLE[above - 1], KPSS_TABLE[above]);
    low_p + (high_p - low_p) * (statistic - low) / (high - low)
}
