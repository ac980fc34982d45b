//! The negative binomial's θ by maximum likelihood. It and the coefficients are fitted in turn, which
//! takes few rounds, since their estimates are uncorrelated.

use super::{Distribution, Problem, Tally};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::glm::{Error, Optimum, irls};
use crate::kernels::optimize::bfgs::{self, Settings};
use crate::kernels::stats::descriptive::extent;

const MAX_ROUNDS: usize = 200;
/// A change in log θ that ends the search.
const TOLERANCE: f64 = 1e-7;
/// A gain in log-likelihood, as a fraction of it, that could be rounding.
const ROUNDING: f64 = 1e-14;
/// The first guess at log θ is the best of those from this one up, in steps of `GUESS_STEP`.
const LEAST_GUESS: f64 = -6.0;
const GUESS_STEP: f64 = 2.0;
/// A θ this many times the largest mean adds nothing to the variance that data could show.
const AS_IF_INFINITE: f64 = 1e6;

/// From the Poisson's optimum, which is kept if θ is infinite.
pub fn estimate(
    problem: &Problem,
    poisson: Optimum,
    monitor: &dyn Monitor,
) -> Result<(Optimum, f64), Error> {
    let (tally, mut means) = (Tally::of(problem.y, problem.weights), problem.means(&poisson));
    let loss = |log_theta: f64, means: &[f64]| {
        let theta = log_theta.exp();
        let deviance = Distribution::negative_binomial(theta).deviance(problem.fitted(means));
        monitor.check().map(|()| deviance / 2.0 - tally.saturated_loglik(theta))
    };
    // The likelihood can have a peak at infinity and a higher one elsewhere, so all sizes are tried.
    let (ceiling, limit) = ((AS_IF_INFINITE * extent(&means).1).ln(), loss(f64::INFINITY, &means)?);
    let (mut log_theta, mut least) = (f64::INFINITY, limit - ROUNDING * limit);
    let guesses = (0..).map(|step| LEAST_GUESS + GUESS_STEP * f64::from(step));
    for guess in guesses.take_while(|&guess| guess < ceiling) {
        let value = loss(guess, &means)?;
        if value < least {
            (log_theta, least) = (guess, value);
        }
    }
    if log_theta.is_infinite() {
        return Ok((poisson, f64::INFINITY));
    }
    let (mut optimum, unit) = (poisson, least.abs());
    for round in 0..MAX_ROUNDS {
        let settings = Settings { tolerance: ROUNDING, max_iterations: 100 };
        let scaled = |point: &[f64]| Ok::<_, Halt>(loss(point[0], &means)? / unit);
        let found = bfgs::minimize(scaled, &[log_theta], settings)?.point[0];
        if round > 0 && (found - log_theta).abs() < TOLERANCE {
            return Ok((optimum, log_theta.exp()));
        }
        log_theta = found;
        let outcomes = problem.outcomes(Distribution::NegativeBinomial(found.exp()), problem.y);
        optimum = irls::resume(&problem.model(&outcomes), optimum, monitor)?;
        means = problem.means(&optimum);
    }
    Err(Error::NotConverged)
}
