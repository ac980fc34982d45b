//! Binary and multinomial logistic regression: the GLM with the logit link.
//!
//! Every class after the first has a linear predictor: its log odds against the first.

mod firth;
mod multinomial;
mod stepwise;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use self::multinomial::Multinomial;
pub use self::stepwise::select;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::glm::{self, Error, Optimum};
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::moments::Classes;

#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// Without a column for the intercept.
    pub x: ArrayView2<'a, f64>,
    /// Two or more, each with a row.
    pub classes: Classes<'a>,
    pub intercept: bool,
    pub penalty: Penalty,
}

/// What is added to the summed log loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Penalty {
    None,
    /// This positive number times `sum(b^2) / 2` on standardised inputs; of three classes or more,
    /// for every class alike.
    Ridge(f64),
    /// Minus half the log determinant of the Fisher information.
    Firth,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Logistic {
    /// A row for each class after the first, with the intercept first if there is one.
    pub coefficients: Array2<f64>,
    /// Of the same shape. A ridge fit has none.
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

pub fn fit(problem: &Problem, monitor: &dyn Monitor) -> Result<Logistic, Error> {
    let (family, intercept) = (Multinomial::new(problem.classes), problem.intercept);
    let model = glm::Problem {
        x: problem.x.view(),
        family: &family,
        intercept,
        ridge: problem.penalty.ridge(),
    };
    let Optimum { centre, parameters, loss, hessian, iterations } = match problem.penalty {
        Penalty::Firth => firth::solve(&model, monitor)?,
        Penalty::None | Penalty::Ridge(_) => glm::solve(&model, monitor)?,
    };
    let (columns, classes) = (problem.x.ncols(), problem.classes.count);
    let mut log_odds = Projection {
        centre,
        weights: Array2::zeros((classes, columns)),
        offsets: Array1::zeros(classes),
    };
    let (offsets, slopes) = parameters.view().split_at(Axis(1), model.intercepts());
    log_odds.weights.slice_mut(s![1.., ..]).assign(&slopes);
    log_odds.offsets.slice_mut(s![1..]).assign(&offsets.sum_axis(Axis(1)));
    let mut coefficients = parameters;
    if intercept {
        coefficients.column_mut(0).assign(&log_odds.constants().slice(s![1..]));
    }
    let standard_errors = hessian.filter(|_| model.ridge == 0.0).map(|at| at.standard_errors());
    for (coefficient, &error) in coefficients.iter_mut().zip(standard_errors.iter().flatten()) {
        if is_negligible(coefficient.abs(), error) {
            *coefficient = 0.0;
        }
    }
    Ok(Logistic {
        standard_errors,
        log_odds,
        loglik: -loss,
        null_loglik: problem.null_loglik(),
        aic: 2.0 * (loss + coefficients.len() as f64),
        coefficients,
        iterations,
    })
}

impl Penalty {
    /// 0 unless it is one.
    pub fn ridge(self) -> f64 {
        if let Self::Ridge(ridge) = self { ridge } else { 0.0 }
    }
}

impl Problem<'_> {
    fn null_loglik(&self) -> f64 {
        let rows = self.x.nrows() as f64;
        if !self.intercept {
            return -rows * (self.classes.count as f64).ln();
        }
        self.classes.sizes().iter().map(|&size| size as f64 * (size as f64 / rows).ln()).sum()
    }
}
