//! Linear regression: ordinary, weighted and partial least squares, the elastic net, and gradient
//! descent.

mod active_set;
pub mod anova;
mod covariance;
mod cross_validation;
pub mod design;
mod dual_newton;
mod dual_ridge;
mod elastic_net;
mod gradient;
mod gradient_descent;
mod influence;
mod least_squares;
mod marginals;
mod partial_least_squares;
mod spectrum;
mod standardized;
mod stepwise;
#[cfg(test)]
mod tests;

use ndarray::{Array1, ArrayView1, ArrayView2, Axis, array, s};

pub use self::cross_validation::CrossValidation;
pub use self::design::RESOLUTION;
use self::design::{Design, Marginals};
pub use self::elastic_net::{Penalty, elastic_net, soft_threshold};
pub use self::gradient_descent::{Descent, conjugate_gradient, gradient_descent};
pub use self::influence::Influence;
pub use self::least_squares::{Inference, least_squares};
pub use self::partial_least_squares::partial_least_squares;
pub use self::stepwise::select;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::projection::Projection;
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::moments::Sample;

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
    /// The residual sum of squares, weighted.
    pub rss: f64,
    /// The total sum of squares: about the mean if the terms span a constant, else about zero.
    pub tss: f64,
    pub spans_constant: bool,
}

#[derive(Clone, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// The target counts as the column after the last.
    #[from(design::Error, Halt)]
    Design(design::Error),
    /// Gradient descent would diverge at any rate above `limit`.
    Unstable {
        limit: f64,
    },
    /// Stochastic steps diverged, though full ones would not. At `safe_rate` none can.
    Diverged {
        safe_rate: f64,
    },
    /// The fit must pass through this row, so its residual says nothing of its variance.
    FullLeverage {
        row: usize,
    },
    /// Only one fold has rows of any weight.
    OneFold,
    NotConverged,
    Overflow,
}

impl<'a> Problem<'a> {
    /// The inputs and then the target.
    fn design(&self) -> Design<'a> {
        let sample = Sample { x: self.x, target: Some(self.y), weights: self.weights };
        Design { sample, intercept: self.intercept }
    }

    fn squares_about_mean(&self, monitor: &dyn Monitor) -> Result<f64, design::Error> {
        let x = self.x.slice(s![.., ..0]);
        let sample = Sample { x, target: Some(self.y), weights: self.weights };
        let marginals = Design { sample, intercept: true }.marginals(monitor);
        Ok(marginals.map_err(|error| error.renumbered(|_| self.x.ncols()))?.squares[0])
    }
}

impl Fit {
    fn new(
        problem: &Problem,
        marginals: &Marginals,
        line: Projection,
        (residuals, rss): (Vec<f64>, f64),
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let constant = problem.intercept.then(|| line.constants()[0]);
        let coefficients = Array1::from_iter(constant.iter().chain(&line.weights).copied());
        if !(rss.is_finite() && coefficients.iter().all(|b| b.is_finite())) {
            return Err(Error::Overflow);
        }
        let fitted = problem.y.iter().zip(&residuals).map(|(y, residual)| y - residual).collect();
        let spans_constant = problem.design().spans_constant(monitor)?;
        let tss = match spans_constant && !problem.intercept {
            true => problem.squares_about_mean(monitor)?,
            false => marginals.squares[problem.x.ncols()],
        };
        Ok(Self { coefficients, line, fitted, residuals, rss, tss, spans_constant })
    }

    /// NaN when the target does not vary.
    pub fn r2(&self) -> f64 {
        explained_fraction(self.rss, self.tss)
    }
}

/// A line that explains nothing leaves the whole of `total`, but the two sums round differently.
fn explained_fraction(left: f64, total: f64) -> f64 {
    match total - left {
        _ if total == 0.0 => f64::NAN,
        explained if is_negligible(explained.abs(), total) => 0.0,
        explained => explained / total,
    }
}

/// The line with these slopes that passes through the means.
fn through_means(marginals: &Marginals, slopes: ArrayView1<f64>) -> Projection {
    Projection {
        centre: marginals.means.slice(s![..-1]).to_owned(),
        weights: slopes.insert_axis(Axis(0)).as_standard_layout().into_owned(),
        offsets: array![marginals.means[slopes.len()]],
    }
}
