//! Damped Newton's method for a GLM, which is iteratively reweighted least squares (IRLS). It finds
//! the maximum of the likelihood, or the separation that leaves it without one.
//!
//! Under separation the loss levels out, yet every step still moves some linear predictor by 1 or
//! more. So the search ends on the movement of the predictors, never on the loss.

use ndarray::{Array1, Array2, Axis, s};

use super::hessian::truncated_newton_step;
use super::{
    Error, Hessian, Iterate, Objective, Outcomes, Problem, Separation, means_and_whitening,
    quasi_newton,
};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::regress::design;
use crate::kernels::optimize::line_search::{Armijo, Contraction, Ray, Trial};
use crate::kernels::simd::panels::gather;
use crate::kernels::stats::random::Random;

const MAX_ITERATIONS: usize = 200;
/// After a Newton step that moves no predictor further, the error is about the square of this.
const TOLERANCE: f64 = 3e-5;
/// The same for a fit to a subsample, which only has to be as near as its sampling error.
const PILOT_TOLERANCE: f64 = 0.1;
/// Steps with a Newton decrement below the first that move a predictor by the second never end.
const FLAT_DECREMENT: f64 = 1e-11;
const DIVERGING_MOVEMENT: f64 = 1e-3;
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
    /// Rows × predictors, without the offsets. A lasso leaves it empty.
    pub fitted: Array2<f64>,
    /// From before the last step.
    pub hessian: Option<Hessian>,
    /// The most that the last step moved a linear predictor.
    pub drift: f64,
    pub iterations: usize,
}

pub fn solve(problem: &Problem, monitor: &dyn Monitor) -> Result<Optimum, Error> {
    let from_warm_start =
        match (pilot_fit(problem, monitor)?, quasi_newton::affordable_steps(problem)) {
            (Some(pilot), _) => Some(from_pilot(problem, pilot, monitor)),
            (None, Some(steps)) => {
                let (centre, whitening) = means_and_whitening(problem.design(), monitor)?;
                let objective = Objective::unpenalized(problem, centre, monitor);
                let start = quasi_newton::approach(&objective, &whitening, steps, TOLERANCE / 4.0);
                Some(start.and_then(|(here, steps)| converge(&objective, here, steps, TOLERANCE)))
            }
            (None, None) => None,
        };
    match from_warm_start {
        Some(Ok(optimum)) => Ok(optimum),
        Some(Err(error)) if error.is_halt() => Err(error),
        // A pilot that missed an outlier can be a hopeless start, so a failure proves nothing.
        _ => from_null_model(problem, TOLERANCE, monitor),
    }
}

/// Of an unpenalised problem, from the optimum of a like one with the same inputs.
pub fn resume(problem: &Problem, like: Optimum, monitor: &dyn Monitor) -> Result<Optimum, Error> {
    let objective = Objective::unpenalized(problem, like.centre, monitor);
    converge(&objective, objective.at(like.parameters, None)?, like.iterations, TOLERANCE)
}

/// The fit to so many rows without their inputs.
pub fn null_fit(
    outcomes: &Outcomes,
    (rows, intercept): (usize, bool),
    monitor: &dyn Monitor,
) -> Result<Optimum, Error> {
    let x = Array2::zeros((rows, 0));
    let problem = Problem { x: x.view(), outcomes, intercept, ridge: 0.0 };
    let objective = Objective::unpenalized(&problem, Array1::zeros(0), monitor);
    let start = objective.at(objective.null_parameters(), None)?;
    match intercept && outcomes.offset.is_some() {
        true => converge(&objective, start, 0, TOLERANCE),
        false => Ok(Optimum::at(&objective, start, None, 0)),
    }
}

/// One that allows for the rounding in a loss that comes to `value` over rows of this total `weight`.
pub fn line_search(value: f64, weight: f64) -> Armijo {
    Armijo {
        contraction: Contraction::Halve,
        max_trials: 60,
        slack: 1e-13 * (value.abs() + weight),
    }
}

impl Optimum {
    pub fn at(
        objective: &Objective,
        here: Iterate,
        hessian: Option<Hessian>,
        iterations: usize,
    ) -> Self {
        let Iterate { parameters, loss, predictors: fitted, drift, .. } = here;
        let centre = objective.centre.clone();
        Self { centre, parameters, loss: loss.value, fitted, hessian, drift, iterations }
    }
}

fn from_null_model(
    problem: &Problem,
    tolerance: f64,
    monitor: &dyn Monitor,
) -> Result<Optimum, Error> {
    let objective = Objective::new(problem, monitor)?;
    converge(&objective, objective.at(objective.null_parameters(), None)?, 0, tolerance)
}

fn from_pilot(problem: &Problem, pilot: Optimum, monitor: &dyn Monitor) -> Result<Optimum, Error> {
    let objective = match problem.ridge > 0.0 {
        true => Objective { centre: pilot.centre, ..Objective::new(problem, monitor)? },
        // Columns that are independent in a subsample are so in the whole.
        false => Objective::unpenalized(problem, pilot.centre, monitor),
    };
    let start = objective.at(pilot.parameters, None)?;
    let (here, iterations) = match pilot.hessian {
        Some(hessian) => chord_steps(&objective, &hessian, start)?,
        None => (start, 0),
    };
    converge(&objective, here, iterations, TOLERANCE)
}

/// `None` when the problem is too small for that to pay, or the subsample has no fit.
fn pilot_fit(problem: &Problem, monitor: &dyn Monitor) -> Result<Option<Optimum>, Error> {
    let ((predictors, terms), rows) = (problem.shape(), problem.x.nrows() / THINNING);
    if rows < PILOT_ROWS * predictors * terms.max(4) {
        return Ok(None);
    }
    let mut random = Random::new(0);
    let positions = Vec::from_iter((0..rows).map(|run| run * THINNING + random.below(THINNING)));
    let outcomes = &problem.outcomes.subsample(&positions);
    if !outcomes.null_intercepts().iter().all(|intercept| intercept.is_finite()) {
        return Ok(None);
    }
    let (x, ridge) = (gather(problem.x, &positions), problem.ridge / THINNING as f64);
    let pilot = Problem { x: x.view(), outcomes, intercept: problem.intercept, ridge };
    match from_null_model(&pilot, PILOT_TOLERANCE, monitor) {
        Err(error) if error.is_halt() => Err(error),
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
    let flat = FLAT_DECREMENT * objective.unit;
    for iterations in (steps_taken + 1..).take(MAX_ITERATIONS) {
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
        if !is_penalized && decrement < flat && here.movement > DIVERGING_MOVEMENT {
            return Err(separation(objective, &step, false)?.into());
        }
        if length == 1.0 && here.movement < tolerance {
            return Ok(Optimum::at(objective, here, hessian, iterations));
        }
        objective.monitor.report(iterations, MAX_ITERATIONS, Some(("loss", here.loss.value)));
    }
    Err(Error::NotConverged)
}

/// Halves the step until it leads down. Also gives the fraction of it that was taken.
pub(super) fn damped_step(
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
    Ok(Separation::of_parts(parts.view(), is_complete))
}
