//! The augmented Dickey-Fuller (ADF) test of a unit root, with MacKinnon's p-values.

use ndarray::{Array2, Axis, concatenate, s};

use super::{Test, choose_lags};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel::blocks;
use crate::kernels::linalg::{cholesky, qr};
use crate::kernels::models::series::{Error, Standardized, check_length};
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::descriptive::sum;
use crate::kernels::stats::distributions::normal_two_sided;

/// Errors below this fraction of a series' range come from the arithmetic that made it.
const EXACT: f64 = 1e-11;
/// Cross-products keep enough digits while each column has this fraction of its square to itself.
const WELL_CONDITIONED: f64 = 1e-4;
const ROWS_AT_ONCE: usize = 2048;

/// The augmented Dickey-Fuller test with a constant: a small p-value speaks against a unit root.
/// Lags that are not given are chosen by AIC, as in statsmodels.
pub fn adf(series: &[f64], lags: Option<usize>, monitor: &dyn Monitor) -> Result<Test, Error> {
    check_length(series, 4)?;
    let usual = (12.0 * (series.len() as f64 / 100.0).powf(0.25)).ceil() as usize;
    let most = choose_lags(lags, usual, series.len() / 2 - 2)?;
    let series = Standardized::new(series).ok_or(Error::Constant)?;
    let lags = match lags {
        Some(lags) => lags,
        None => AdfRegression::new(&series, most, monitor)?.best_lags(),
    };
    let statistic = AdfRegression::new(&series, lags, monitor)?.level_statistic()?;
    Ok(Test { statistic, p_value: mackinnon_p_value(statistic), lags })
}

/// Of each change on a constant, the level before it and earlier changes.
struct AdfRegression {
    /// `R` of the QR decomposition of those terms and then the change. It holds every regression
    /// on fewer lags too.
    triangle: Array2<f64>,
    rows: f64,
    /// The length of a column of nothing but rounding.
    rounding: f64,
}

impl AdfRegression {
    fn new(series: &Standardized, lags: usize, monitor: &dyn Monitor) -> Result<Self, Error> {
        let (x, width) = (&series.values, lags + 3);
        monitor.reserve(64.0 * width as f64 * width.max(ROWS_AT_ONCE) as f64)?;
        let triangle = match triangle_by_cholesky(x, lags, monitor)? {
            Some(triangle) => triangle,
            None => triangle_by_qr(x, lags, monitor)?,
        };
        let rows = (x.len() - lags - 1) as f64;
        Ok(Self { triangle, rows, rounding: series.rounding.max(EXACT) * rows.sqrt() })
    }

    /// How many columns come before the first that the earlier ones explain.
    fn independent_columns(&self) -> usize {
        self.triangle.diag().iter().take_while(|length| length.abs() > self.rounding).count()
    }

    fn best_lags(&self) -> usize {
        let aic = |terms: usize| {
            let rss = self.triangle.slice(s![terms.., -1]).pow2().sum();
            self.rows * rss.ln() + 2.0 * terms as f64
        };
        let most = self.independent_columns().min(self.triangle.ncols() - 1);
        (2..=most).min_by(|&a, &b| aic(a).total_cmp(&aic(b))).map_or(0, |terms| terms - 2)
    }

    /// The level's coefficient over its standard error, which the triangle shows directly once the
    /// level is the last term.
    fn level_statistic(&self) -> Result<f64, Error> {
        let terms = self.triangle.ncols() - 1;
        if self.independent_columns() <= terms {
            return Err(Error::PerfectFit);
        }
        let mut order: Vec<usize> = (0..=terms).collect();
        order.swap(1, terms - 1);
        let r = qr(self.triangle.select(Axis(1), &order).view()).or(Err(Error::Overflow))?.r;
        let spread = r[[terms, terms]].abs() / (self.rows - terms as f64).sqrt();
        Ok(r[[terms - 1, terms]] * r[[terms - 1, terms - 1]].signum() / spread)
    }
}

/// From the columns' cross-products, at one pass over the series for each lag. `None` if the columns
/// are too nearly dependent for that.
fn triangle_by_cholesky(
    x: &[f64],
    lags: usize,
    monitor: &dyn Monitor,
) -> Result<Option<Array2<f64>>, Error> {
    let changes: Vec<f64> = x.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let (end, width) = (changes.len(), lags + 3);
    let (level, lagged) = (&x[lags..end], |lag: usize| &changes[lags - lag..end - lag]);
    let column = |lag: usize| if lag == 0 { width - 1 } else { lag + 1 };
    let product = |a: &[f64], b: &[f64]| vectorized!(simd => dot(simd, a, b));
    let mut products = Array2::zeros((width, width));
    let mut set = |i: usize, j: usize, value| (products[[i, j]], products[[j, i]]) = (value, value);
    set(0, 0, level.len() as f64);
    set(0, 1, sum(level));
    set(1, 1, product(level, level));
    for gap in 0..=lags {
        monitor.advance(gap, lags + 1)?;
        set(0, column(gap), sum(lagged(gap)));
        set(1, column(gap), product(level, lagged(gap)));
        let mut total = product(lagged(0), lagged(gap));
        set(column(0), column(gap), total);
        // Lagging both columns once more brings in one pair of changes, and drops another.
        for lag in 1..=lags - gap {
            let pair = |t: usize| changes[t - lag] * changes[t - lag - gap];
            total += pair(lags) - pair(end);
            set(column(lag), column(lag + gap), total);
        }
    }
    let Ok(lower) = cholesky(products.view()) else { return Ok(None) };
    let all_changes = product(&changes, &changes);
    let square = |j: usize| if j < 2 { products[[j, j]] } else { all_changes };
    let is_accurate = (0..width).all(|j| lower[[j, j]].powi(2) > WELL_CONDITIONED * square(j));
    Ok(is_accurate.then(|| lower.reversed_axes()))
}

/// A block of rows at a time, at a cost for each row of the square of the lags.
fn triangle_by_qr(x: &[f64], lags: usize, monitor: &dyn Monitor) -> Result<Array2<f64>, Error> {
    let (rows, width) = (x.len() - lags - 1, lags + 3);
    let cell = |t: usize, column: usize| match column {
        0 => 1.0,
        1 => x[t - 1],
        _ if column == width - 1 => x[t] - x[t - 1],
        _ => x[t + 1 - column] - x[t - column],
    };
    let mut triangle = Array2::zeros((0, width));
    for block in blocks(rows, ROWS_AT_ONCE.max(width)) {
        monitor.advance(block.start, rows)?;
        let first = lags + 1 + block.start;
        let fresh = Array2::from_shape_fn((block.len(), width), |(i, j)| cell(first + i, j));
        triangle = qr(concatenate![Axis(0), triangle, fresh].view()).or(Err(Error::Overflow))?.r;
    }
    Ok(triangle)
}

/// MacKinnon's (1994) approximation: a polynomial in the statistic is a normal score.
fn mackinnon_p_value(statistic: f64) -> f64 {
    let coefficients: &[f64] = match statistic {
        ..-18.83 => return 0.0,
        ..=-1.61 => &[2.1659, 1.4412, 0.038269],
        ..=2.74 => &[1.7339, 0.93202, -0.12745, -0.010368],
        _ => return 1.0,
    };
    let score = coefficients.iter().rfold(0.0, |sum, c| sum * statistic + c);
    let tail = normal_two_sided(score) / 2.0;
    if score < 0.0 { tail } else { 1.0 - tail }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::fixtures::{assert_close, normal};

    #[test]
    fn both_factorizations_agree_and_only_qr_takes_smooth_series() {
        let noise = normal(2500, 1, 1).into_raw_vec_and_offset().0;
        for lags in [0, 1, 7] {
            let quick = triangle_by_cholesky(&noise, lags, &Unwatched).unwrap().unwrap();
            let careful = triangle_by_qr(&noise, lags, &Unwatched).unwrap();
            assert_close(&quick.t().dot(&quick), &careful.t().dot(&careful), 1e-9);
        }
        let wave: Vec<f64> = (0..500).map(|t| (t as f64 / 9.0).sin() + 1e-7 * noise[t]).collect();
        assert_eq!(triangle_by_cholesky(&wave, 4, &Unwatched), Ok(None));
    }
}
