//! Regression of counts and of positive amounts: the GLMs with the log link.

mod family;
#[cfg(test)]
mod tests;
mod theta;

use std::f64::consts::TAU;

use ndarray::{Array1, ArrayView2};

pub use self::family::Distribution;
use self::family::{Fitted, LogLink, Tally, into_means};
use super::{
    Covariance, Error, Estimates, Hessian, Objective, Optimum, Outcomes, Separation,
    independent_means, irls, mean_over,
};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::glm;
use crate::kernels::models::regress::design::{self, Design};
use crate::kernels::stats::descriptive::{is_negligible, sum};
use crate::kernels::stats::moments::Sample;
use crate::kernels::stats::special::stirling_error;

/// A Hessian from before a step that moved a log mean so far would cost the standard errors digits.
const STALE_DRIFT: f64 = 5e-5;

#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// Without a column for the intercept.
    pub x: ArrayView2<'a, f64>,
    /// Whole and not negative, or for gamma positive. Some that have weight are above 0.
    pub y: &'a [f64],
    /// Factors on the rows' log-likelihoods. Degrees of freedom count the rows that have any, as in R.
    pub weights: Option<&'a [f64]>,
    pub offset: Option<&'a [f64]>,
    pub intercept: bool,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Poisson,
    NegativeBinomial,
    Gamma,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// With the intercept first, if there is one.
    pub coefficients: Array1<f64>,
    /// From the expected information. Only gamma's is multiplied by the dispersion.
    pub covariance: Covariance,
    /// Without the offset.
    pub log_mean: Projection,
    /// Of the negative binomial. It is infinite if the counts vary no more than a Poisson's.
    pub theta: Option<f64>,
    pub loglik: f64,
    pub aic: f64,
    pub deviance: f64,
    /// Of the model without inputs, with the same offsets and θ.
    pub null_deviance: f64,
    /// Pearson's χ² over `freedom`; NaN if that is 0.
    pub dispersion: f64,
    /// The residual degrees of freedom.
    pub freedom: usize,
}

pub fn fit(problem: &Problem, monitor: &dyn Monitor) -> Result<Fit, Error> {
    let first =
        if problem.kind == Kind::Gamma { Distribution::Gamma } else { Distribution::Poisson };
    let outcomes = problem.outcomes(first, problem.y);
    let model = problem.model(&outcomes);
    let (rows, terms) = (model.design().counted_rows(), model.design().terms());
    let solved = glm::solve(&model, monitor);
    if matches!(solved, Err(Error::NotConverged)) {
        problem.refuse_resting_on(|row| problem.y[row] == 0.0, monitor)?;
    }
    let mut optimum = solved?;
    if problem.kind == Kind::Gamma && rows == terms {
        return Err(design::Error::TooFewRows { rows, terms: terms + 1 }.into());
    }
    let mut theta = None;
    if problem.kind == Kind::NegativeBinomial {
        let found;
        (optimum, found) = theta::estimate(problem, optimum, monitor)?;
        theta = Some(found);
    }
    let (distribution, freedom) =
        (theta.map_or(first, Distribution::negative_binomial), rows - terms);
    let means = problem.means(&optimum);
    let total = sum(problem.y);
    let has_vanished = |row: usize| problem.y[row] == 0.0 && is_negligible(means[row], total);
    problem.refuse_resting_on(has_vanished, monitor)?;
    let fitted = problem.fitted(&means);
    let deviance = distribution.deviance(fitted);
    let dispersion = match freedom {
        0 => f64::NAN,
        _ => distribution.chi_squared(fitted) / freedom as f64,
    };
    let mut covariance = problem.inverse_information(distribution, &optimum, &means, monitor)?;
    let loglik = if problem.kind == Kind::Gamma {
        covariance.root *= dispersion.sqrt();
        problem.gamma_loglik(deviance)
    } else {
        let tally = Tally::of(problem.y, problem.weights);
        tally.saturated_loglik(theta.unwrap_or(f64::INFINITY)) - deviance / 2.0
    };
    let Estimates { coefficients, predictors } =
        Estimates::new(&optimum, Some(&covariance.standard_errors()));
    let parameters = terms + usize::from(problem.kind != Kind::Poisson);
    Ok(Fit {
        coefficients: coefficients.into_flat(),
        covariance,
        log_mean: predictors,
        theta,
        loglik,
        aic: 2.0 * (parameters as f64 - loglik),
        deviance,
        null_deviance: problem.null_deviance(distribution, monitor)?,
        dispersion,
        freedom,
    })
}

impl Problem<'_> {
    fn outcomes<'p>(&'p self, distribution: Distribution, y: &'p [f64]) -> Outcomes<'p> {
        Outcomes::new(LogLink { distribution, y: y.into() }, self.weights, self.offset)
    }

    fn model<'p>(&'p self, outcomes: &'p Outcomes) -> glm::Problem<'p> {
        glm::Problem { x: self.x.view(), outcomes, intercept: self.intercept, ridge: 0.0 }
    }

    fn means(&self, optimum: &Optimum) -> Vec<f64> {
        let mut means = optimum.fitted.column(0).to_vec();
        means.iter_mut().zip(self.offset.unwrap_or_default()).for_each(|(x, offset)| *x += offset);
        into_means(&mut means);
        means
    }

    fn fitted<'p>(&'p self, means: &'p [f64]) -> Fitted<'p> {
        Fitted { y: self.y, means, weights: self.weights }
    }

    /// Beside huge counts, the pull of a few zeros is lost in rounding, and a search that has no end
    /// stalls, or seems to end with their means vanished. Some coefficient then rests on them alone.
    fn refuse_resting_on(
        &self,
        is_suspect: impl Fn(usize) -> bool,
        monitor: &dyn Monitor,
    ) -> Result<(), Error> {
        if !(0..self.y.len()).any(&is_suspect) {
            return Ok(());
        }
        let counts = |row| !is_suspect(row) && self.weights.is_none_or(|all| all[row] > 0.0);
        let others = Vec::from_iter((0..self.y.len()).map(|row| f64::from(counts(row))));
        let sample = Sample { x: self.x.view(), target: None, weights: Some(&others) };
        match independent_means(Design { sample, intercept: self.intercept }, monitor) {
            Err(design::Error::Dependent(found)) => {
                Err(Separation { is_complete: false, columns: found.columns }.into())
            }
            Err(design::Error::Moments(error)) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// The expected information is the Hessian that there would be if every outcome were its mean.
    /// The Poisson's Hessian does not depend on the outcomes.
    fn inverse_information(
        &self,
        distribution: Distribution,
        optimum: &Optimum,
        means: &[f64],
        monitor: &dyn Monitor,
    ) -> Result<Covariance, Error> {
        if let (Distribution::Poisson, Some(hessian)) = (distribution, &optimum.hessian)
            && optimum.drift < STALE_DRIFT
        {
            return Ok(hessian.covariance());
        }
        let outcomes = self.outcomes(distribution, means);
        let model = self.model(&outcomes);
        let objective = Objective::unpenalized(&model, optimum.centre.clone(), monitor);
        let hessian = Hessian::at(&objective, &objective.at(optimum.parameters.clone(), None)?)?;
        Ok(hessian.ok_or(Error::NotConverged)?.covariance())
    }

    fn null_deviance(
        &self,
        distribution: Distribution,
        monitor: &dyn Monitor,
    ) -> Result<f64, Error> {
        let (outcomes, rows) = (self.outcomes(distribution, self.y), self.y.len());
        let means = match (self.offset, self.intercept) {
            (None, true) => vec![outcomes.null_intercepts()[0].exp(); rows],
            _ => self.means(&irls::null_fit(&outcomes, (rows, self.intercept), monitor)?),
        };
        Ok(distribution.deviance(self.fitted(&means)))
    }

    /// As R has it: with the mean deviance for the dispersion.
    fn gamma_loglik(&self, deviance: f64) -> f64 {
        let weight = self.weights.map_or(self.y.len() as f64, |weights| weights.iter().sum());
        let mean_log = mean_over(self.y.len(), self.weights, |row| self.y[row].ln());
        let shape = weight / deviance;
        weight * ((shape / TAU).ln() / 2.0 - stirling_error(shape) - mean_log - 0.5)
    }
}
