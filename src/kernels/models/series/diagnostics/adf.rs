//! The augmented Dickey-Fuller (ADF) test of a unit root, with MacKinnon's p-values.

use ndarray::{Array2, Axis, concatenate, s};

use super::{Test, choose_lags};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel::blocks;
use crate::kernels::linalg::qr;
use crate::kernels::models::series::{Error, Standardized, check_length};
use crate::kernels::stats::distributions::normal_two_sided;

/// Errors below this fraction of a series' range come from the arithmetic that made it.
const EXACT: f64 = 1e-11;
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
        monitor.reserve(32.0 * width as f64 * (width + ROWS_AT_ONCE) as f64)?;
        let cell = |t: usize, column: usize| match column {
            0 => 1.0,
            1 => x[t - 1],
            _ if column == width - 1 => x[t] - x[t - 1],
            _ => x[t + 1 - column] - x[t - column],
        };
        let (rows, mut triangle) = (x.len() - lags - 1, Array2::zeros((0, width)));
        for block in blocks(rows, ROWS_AT_ONCE) {
            monitor.advance(block.start, rows)?;
            let first = lags + 1 + block.start;
            let fresh = Array2::from_shape_fn((block.len(), width), |(i, j)| cell(first + i, j));
            triangle =
                qr(concatenate![Axis(0), triangle, fresh].view()).or(Err(Error::Overflow))?.r;
        }
        let rows = rows as f64;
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
