//! Binary and multinomial logistic regression: the GLM with the logit link.
//!
//! Every class after the first has a linear predictor: its log odds against the first.

mod elastic_net;
mod firth;
mod logit;
mod selection;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};

pub use self::elastic_net::path;
use self::logit::Logit;
pub use self::selection::select;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::glm::{self, Covariance, Error, Estimates, Optimum, Outcomes};
use crate::kernels::stats::moments::Classes;

#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// Without a column for the intercept.
    pub x: ArrayView2<'a, f64>,
    /// Two or more, each with a row that has weight.
    pub classes: Classes<'a>,
    /// They count as repeated rows.
    pub weights: Option<&'a [f64]>,
    /// Of two classes only: it is added to the log odds of the second.
    pub offset: Option<&'a [f64]>,
    pub intercept: bool,
    pub penalty: Penalty,
}

/// What is added to the summed log loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Penalty {
    None,
    /// `ridge * sum(b^2) / 2 + lasso * sum(abs(b))` on standardised inputs; of three classes or more,
    /// for every class alike. Neither is negative, and one is positive.
    Elastic {
        ridge: f64,
        lasso: f64,
    },
    /// Minus half the log determinant of the Fisher information.
    Firth,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Logistic {
    /// A row for each class after the first, with the intercept first if there is one.
    pub coefficients: Array2<f64>,
    /// Of the same shape. A ridge or lasso fit has neither these nor a covariance.
    pub standard_errors: Option<Array2<f64>>,
    pub covariance: Option<Covariance>,
    /// Each class's log odds against the first, whose own are 0: evidence for `posterior`. They lack
    /// the offset.
    pub log_odds: Projection,
    /// Without the penalty. The deviance is −2 times this.
    pub loglik: f64,
    /// Of the model without inputs, with the same offsets.
    pub null_loglik: f64,
    /// It does not count the coefficients that a lasso has set to 0.
    pub aic: f64,
    pub iterations: usize,
}

pub fn fit(problem: &Problem, monitor: &dyn Monitor) -> Result<Logistic, Error> {
    let optimum = problem.solve(monitor)?;
    let (ridge, lasso) = problem.penalty.amounts();
    let covariance = optimum.hessian.as_ref().filter(|_| ridge == 0.0).map(|at| at.covariance());
    let errors = covariance.as_ref().map(Covariance::standard_errors);
    let Estimates { coefficients, predictors } = Estimates::new(&optimum, errors.as_ref());
    let Projection { centre, weights, offsets } = predictors;
    let weights = concatenate![Axis(0), Array2::zeros((1, centre.len())), weights];
    let log_odds = Projection {
        centre,
        weights: weights.as_standard_layout().into_owned(),
        offsets: concatenate![Axis(0), Array1::zeros(1), offsets],
    };
    let parameters = coefficients.iter().filter(|&&estimate| lasso == 0.0 || estimate != 0.0);
    Ok(Logistic {
        standard_errors: errors.and_then(|all| all.into_shape_with_order(coefficients.dim()).ok()),
        covariance,
        log_odds,
        loglik: -optimum.loss,
        null_loglik: problem.null_loglik(monitor)?,
        aic: 2.0 * (optimum.loss + parameters.count() as f64),
        coefficients,
        iterations: optimum.iterations,
    })
}

impl Penalty {
    /// The ridge and the lasso.
    pub fn amounts(self) -> (f64, f64) {
        if let Self::Elastic { ridge, lasso } = self { (ridge, lasso) } else { (0.0, 0.0) }
    }
}

impl<'a> Problem<'a> {
    fn outcomes(&self) -> Outcomes<'a> {
        Outcomes::new(Logit::new(self.classes), self.weights, self.offset)
    }

    fn solve(&self, monitor: &dyn Monitor) -> Result<Optimum, Error> {
        let (outcomes, (ridge, lasso)) = (&self.outcomes(), self.penalty.amounts());
        let model = glm::Problem { x: self.x.view(), outcomes, intercept: self.intercept, ridge };
        match self.penalty {
            Penalty::Firth => firth::solve(&model, monitor),
            _ if lasso > 0.0 => elastic_net::solve(self, monitor),
            _ => glm::solve(&model, monitor),
        }
    }

    fn null_loglik(&self, monitor: &dyn Monitor) -> Result<f64, Error> {
        if self.offset.is_some() || !self.intercept {
            let shape = (self.x.nrows(), self.intercept);
            return Ok(-glm::null_fit(&self.outcomes(), shape, monitor)?.loss);
        }
        let totals = self.classes.totals(self.weights);
        let all: f64 = totals.iter().sum();
        Ok(totals.iter().map(|total| total * (total / all).ln()).sum())
    }
}
