//! Logistic regression of two classes or more, by maximum likelihood.
//!
//! Every class after the first has a linear function: its log odds against the first.

mod curvature;
mod likelihood;
mod newton;
mod stepwise;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use self::newton::Optimum;
pub use self::stepwise::select;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::Dependence;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::stats::moments::{self, Classes};

#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// Without a column for the intercept.
    pub x: ArrayView2<'a, f64>,
    /// Two or more, each with a row.
    pub classes: Classes<'a>,
    pub intercept: bool,
    /// Not negative. Adds `ridge * sum(b^2) / 2` on standardised inputs to the summed log loss; of
    /// three classes or more, for every class alike.
    pub ridge: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Logistic {
    /// A row for each class after the first, with the intercept first if there is one.
    pub coefficients: Array2<f64>,
    /// Of the same shape. A penalised fit has none.
    pub standard_errors: Option<Array2<f64>>,
    /// Each class's log odds against the first, whose own are 0: evidence for `posterior`.
    pub log_odds: Projection,
    /// Without the penalty. The deviance is −2 times this.
    pub loglik: f64,
    /// Of the model without inputs.
    pub null_loglik: f64,
    pub aic: f64,
    pub iterations: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// `terms` counts the intercept.
    TooFewRows {
        rows: usize,
        terms: usize,
    },
    Dependent(Dependence),
    /// The likelihood rises for ever. `completely` if the fit came to class every row correctly.
    Separable {
        completely: bool,
    },
    NotConverged,
    /// A column is out of range, or the work was halted.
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

pub fn fit(problem: &Problem, monitor: &dyn Monitor) -> Result<Logistic, Error> {
    let Optimum { centre, parameters, loss, curvature, iterations } =
        newton::solve(problem, monitor)?;
    let (columns, classes) = (problem.x.ncols(), problem.classes.count);
    let mut log_odds = Projection {
        centre,
        weights: Array2::zeros((classes, columns)),
        offsets: Array1::zeros(classes),
    };
    let (offsets, slopes) = parameters.view().split_at(Axis(1), problem.intercepts());
    log_odds.weights.slice_mut(s![1.., ..]).assign(&slopes);
    log_odds.offsets.slice_mut(s![1..]).assign(&offsets.sum_axis(Axis(1)));
    let mut coefficients = parameters;
    if problem.intercept {
        coefficients.column_mut(0).assign(&log_odds.constants().slice(s![1..]));
    }
    let curvature = curvature.filter(|_| problem.ridge == 0.0);
    Ok(Logistic {
        standard_errors: curvature.map(|curvature| curvature.standard_errors(problem)),
        log_odds,
        loglik: -loss,
        null_loglik: problem.null_loglik(),
        aic: 2.0 * (loss + coefficients.len() as f64),
        coefficients,
        iterations,
    })
}

impl Problem<'_> {
    /// A view's lifetime does not shorten by itself.
    fn reborrow(&self) -> Problem<'_> {
        Problem {
            x: self.x.view(),
            classes: self.classes,
            intercept: self.intercept,
            ridge: self.ridge,
        }
    }

    fn intercepts(&self) -> usize {
        usize::from(self.intercept)
    }

    /// Of the parameters: functions × terms.
    fn shape(&self) -> (usize, usize) {
        (self.classes.count - 1, self.intercepts() + self.x.ncols())
    }

    fn null_loglik(&self) -> f64 {
        let rows = self.x.nrows() as f64;
        if !self.intercept {
            return -rows * (self.classes.count as f64).ln();
        }
        self.classes.sizes().iter().map(|&size| size as f64 * (size as f64 / rows).ln()).sum()
    }
}
