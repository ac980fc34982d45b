//! Linear regression of a number on the columns of a matrix.

mod descent;
mod least_squares;
mod penalized;
mod stepwise;
#[cfg(test)]
mod tests;
mod triangle;

use ndarray::{Array1, ArrayView1, ArrayView2, Axis, array, s};

pub use self::descent::{Descent, descend, descend_without_rate};
pub use self::least_squares::{Inference, least_squares};
pub use self::penalized::{Penalty, penalized};
pub use self::stepwise::select;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{Dependence, Precision};
use crate::kernels::linalg::projection::Projection;
use crate::kernels::stats::moments::{self, Moments, Sample};

/// A line that explains nothing misses by the total squares, but the two sums round differently.
const ROUNDING: f64 = 1e-14;

/// At least one row. `x` has no column for the intercept, and may have none at all.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    pub x: ArrayView2<'a, f64>,
    pub y: &'a [f64],
    /// None is negative, and some are positive. A row of weight 0 is not counted, as in R.
    pub weights: Option<&'a [f64]>,
    pub intercept: bool,
}

/// What every method of fitting gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The intercept first, if there is one.
    pub coefficients: Array1<f64>,
    /// The same function, measured from the middle of the data. It has one output.
    pub line: Projection,
    pub fitted: Vec<f64>,
    pub residuals: Vec<f64>,
    /// Weighted.
    pub rss: f64,
    /// Measured from zero when there is no intercept. NaN when the target does not vary.
    pub r2: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// `terms` counts the intercept.
    TooFewRows {
        rows: usize,
        terms: usize,
    },
    Dependent(Dependence),
    /// Gradient descent would diverge at any rate above `limit`.
    Unstable {
        limit: f64,
    },
    /// Stochastic steps diverged, though full ones would not. At `safe_rate` none can.
    Diverged {
        safe_rate: f64,
    },
    NotConverged,
    Overflow,
    /// A column is out of range, or the work was halted. The target counts as the column after
    /// the last.
    Moments(moments::Error),
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        Self::Moments(halt.into())
    }
}

impl From<moments::Error> for Error {
    fn from(error: moments::Error) -> Self {
        Self::Moments(error)
    }
}

impl<'a> Problem<'a> {
    fn sample(&self) -> Sample<'a> {
        Sample { x: self.x, target: Some(self.y), weights: self.weights }
    }

    fn counted_rows(&self) -> usize {
        self.weights.map_or(self.y.len(), |weights| weights.iter().filter(|&&w| w > 0.0).count())
    }

    fn terms(&self) -> usize {
        self.x.ncols() + usize::from(self.intercept)
    }

    fn check_rows(&self) -> Result<(), Error> {
        let (rows, terms) = (self.counted_rows(), self.terms());
        if rows < terms { Err(Error::TooFewRows { rows, terms }) } else { Ok(()) }
    }

    /// Of the inputs and then the target; about zero when there is no intercept.
    fn moments(&self, monitor: &dyn Monitor) -> Result<Moments, Error> {
        let moments = moments::overall(self.sample(), monitor)?;
        Ok(if self.intercept { moments } else { moments.about_zero()? })
    }
}

impl Fit {
    fn new(
        problem: &Problem,
        moments: &Moments,
        line: Projection,
        residuals: Vec<f64>,
        rss: f64,
    ) -> Result<Self, Error> {
        let constant = problem.intercept.then(|| line.constants()[0]);
        let coefficients = Array1::from_iter(constant.iter().chain(&line.weights).copied());
        if !(rss.is_finite() && coefficients.iter().all(|b| b.is_finite())) {
            return Err(Error::Overflow);
        }
        let fitted = problem.y.iter().zip(&residuals).map(|(y, residual)| y - residual).collect();
        let total = total_squares(moments);
        let r2 = if total > 0.0 { 1.0 - rss / total } else { f64::NAN };
        let r2 = if r2.abs() < ROUNDING { 0.0 } else { r2 };
        Ok(Self { coefficients, line, fitted, residuals, rss, r2 })
    }
}

/// The line with these slopes that passes through the means.
fn through_means(moments: &Moments, slopes: ArrayView1<f64>) -> Projection {
    Projection {
        centre: moments.means.slice(s![..-1]).to_owned(),
        weights: slopes.insert_axis(Axis(0)).as_standard_layout().into_owned(),
        offsets: array![moments.means[slopes.len()]],
    }
}

fn total_squares(moments: &Moments) -> f64 {
    moments.products.last().copied().expect("the target is a column")
}

fn precision(moments: &Moments, resolution: f64) -> Precision<'_> {
    Precision { means: moments.means.view(), weight: moments.weight, resolution }
}
