//! Damped Newton's method for a GLM, which is iteratively reweighted least squares (IRLS). It finds
//! the maximum of the likelihood, or the separation that leaves it without one.
//!
//! Under separation the loss levels out, yet every step still moves some linear predictor by 1 or
//! more. So the search ends on the movement of the predictors, never on the loss.

use ndarray::{Array1, Array2, Axis, s};

use super::hessian::truncated_newton_step;
use super::{Error, Hessian, Iterate, Objective, Problem, Separation};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::regress::design;
use crate::kernels::optimize::line_search::{Ray, Trial};
use crate::kernels::simd::panels::gather;
use crate::kernels::stats::moments;
use crate::kernels::stats::random::Random;

const MAX_ITERATIONS: usize = 200;
/// After a Newton step that moves no predictor further, the error is about the square of this.
const TOLERANCE: f64 = 3e-5;
/// The same for a fit to a subsample, which only has to be as near as its sampling error.
const PILOT_TOLERANCE: f64 = 0.1;
/// Steps with a Newton decrement below the first that move a predictor by the second never end.
const FLAT_DECREMENT: f64 = 1e-11;
const DIVERGING_MOVEMENT: f64 = 1e-3;
/// A column with a smaller fraction of the largest part in a separation has none.
const LEAST_PART: f64 = 1e-3;
/// A large problem is warm-started from a pilot fit to one row in this many.
const THINNING: usize = 16;
/// The rows for each parameter that a pilot fit must have.
const PILOT_ROWS: usize = 100;
/// A penalised problem with more parameters does not form its Hessian.
const MAX_FACTORIZED: usize = 200;

pub struct Optimum {
    pub centre: Array1<f64>,
    /// Predictors × terms, for rows less `centre`.
    pub parameters: Array2<f64>,
    /// Without the penalty.
    pub loss: f64,
    pub hessian: Option<Hessian>,
    pub iterations: usize,
}

pub fn solve(problem: &Problem, monitor: &dyn Monitor) -> Result<Optimum, Error> {
    let Some(Optimum { centre, parameters, hessian, .. }) = pilot_fit(problem, monitor)? else {
        return from_null_model(problem, TOLERANCE, monitor);
    };
    // Columns that are independent in a subsample are so in the whole.
    let penalties = match problem.ridge > 0.0 {
        true => Objective::new(problem, monitor)?.penalties,
        false => Array1::zeros(problem.shape().1),
    };
    let objective = Objective { problem: problem.reborrow(), centre, penalties, monitor };
    let start = objective.at(parameters, None)?;
    let (here, iterations) = match hessian {
        Some(hessian) => chord_steps(&objective, &hessian, start)?,
        None => (start, 0),
    };
    converge(&objective, here, iterations, TOLERANCE)
}

fn from_null_model(
    problem: &Problem,
    tolerance: f64,
    monitor: &dyn Monitor,
) -> Result<Optimum, Error> {
    let objective = Objective::new(problem, monitor)?;
    converge(&objective, objective.at(objective.null_parameters(), None)?, 0, tolerance)
}

/// `None` when the problem is too small for that to pay, or the subsample has no fit.
fn pilot_fit(problem: &Problem, monitor: &dyn Monitor) -> Result<Option<Optimum>, Halt> {
    let ((predictors, terms), rows) = (problem.shape(), problem.x.nrows() / THINNING);
    if rows < PILOT_ROWS * predictors * terms.max(4) {
        return Ok(None);
    }
    let mut random = Random::new(0);
    let positions = Vec::from_iter((0..rows).map(|run| run * THINNING + random.below(THINNING)));
    let Some(family) = problem.family.subsample(&positions) else { return Ok(None) };
    let (x, ridge) = (gather(problem.x, &positions), problem.ridge / THINNING as f64);
    let pilot = Problem { x: x.view(), family: &*family, intercept: problem.intercept, ridge };
    match from_null_model(&pilot, PILOT_TOLERANCE, monitor) {
        Err(Error::Design(design::Error::Moments(moments::Error::Halted(halt)))) => Err(halt),
        optimum => Ok(optimum.ok()),
    }
}

/// Steps by the pilot fit's Hessian, which costs no pass of its own, while they shrink quickly.
fn chord_steps(
    objective: &Objective,
    pilot: &Hessian,
    mut here: Iterate,
) -> Result<(Iterate, usize), Error> {
    let (mut steps, mut previous) = (0, f64::INFINITY);
    loop {
        let step = pilot.newton_step(objective, &here.gradient / THINNING as f64);
        (here, _) = damped_step(objective, &here, &step)?;
        steps += 1;
        let (movement, ratio) = (here.movement, here.movement / previous);
        if movement < TOLERANCE || steps > 1 && (ratio > 0.5 || movement * ratio < TOLERANCE / 2.0)
        {
            return Ok((here, steps));
        }
        previous = movement;
    }
}

fn converge(
    objective: &Objective,
    mut here: Iterate,
    steps_taken: usize,
    tolerance: f64,
) -> Result<Optimum, Error> {
    let (is_penalized, mut step) = (objective.problem.ridge > 0.0, here.parameters.clone());
    for iterations in steps_taken + 1..=MAX_ITERATIONS {
        let is_factorized = !is_penalized || here.parameters.len() <= MAX_FACTORIZED;
        let hessian = if is_factorized { Hessian::at(objective, &here)? } else { None };
        step = match &hessian {
            Some(hessian) => hessian.newton_step(objective, here.gradient.clone()),
            None if is_penalized => truncated_newton_step(objective, &here)?,
            // The inputs are independent, so the rows that tell them apart have become certain.
            None => return Err(separation(objective, &step, false)?.into()),
        };
        let decrement = -(&step * &here.gradient).sum();
        let length;
        (here, length) = damped_step(objective, &here, &step)?;
        if !is_penalized && here.loss.unseparated == 0 {
            return Err(separation(objective, &here.parameters, true)?.into());
        }
        if !is_penalized && decrement < FLAT_DECREMENT && here.movement > DIVERGING_MOVEMENT {
            return Err(separation(objective, &step, false)?.into());
        }
        if length == 1.0 && here.movement < tolerance {
            let (centre, parameters) = (objective.centre.clone(), here.parameters);
            return Ok(Optimum { centre, parameters, loss: here.loss.value, hessian, iterations });
        }
        objective.monitor.report(iterations, MAX_ITERATIONS, Some(("log loss", here.loss.value)));
    }
    Err(Error::NotConverged)
}

/// Halves the step until it leads down. Also gives the fraction of it that was taken.
fn damped_step(
    objective: &Objective,
    here: &Iterate,
    step: &Array2<f64>,
) -> Result<(Iterate, f64), Error> {
    let ray = Ray { value: here.value, slope: (step * &here.gradient).sum() };
    let found = objective.line_search(here.value).backtrack(ray, 1.0, |length| {
        let next = objective.at(&here.parameters + step * length, Some(here))?;
        let is_known_lower = (step * &next.gradient).sum() <= 0.0;
        Ok::<_, Halt>(Trial { value: next.value, point: next, is_known_lower })
    })?;
    found.map(|(trial, length)| (trial.point, length)).ok_or(Error::NotConverged)
}

/// From a `direction` along which the likelihood rises for ever.
fn separation(
    objective: &Objective,
    direction: &Array2<f64>,
    is_complete: bool,
) -> Result<Separation, design::Error> {
    let lengths = objective.problem.design().marginals(objective.monitor)?.squares.sqrt();
    let slopes = direction.slice(s![.., objective.problem.intercepts()..]);
    let parts = slopes.abs().sum_axis(Axis(0)) * lengths;
    let least = LEAST_PART * parts.fold(0.0, |most, part| part.max(most));
    let mut columns = Vec::from_iter((0..parts.len()).filter(|&column| parts[column] > least));
    columns.sort_by(|&a, &b| parts[b].total_cmp(&parts[a]));
    Ok(Separation { is_complete, columns })
}
