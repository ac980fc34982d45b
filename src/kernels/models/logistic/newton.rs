//! Finds the best parameters by Newton's method, or finds that there are none.
//!
//! Where classes are separable the loss levels out, yet every step still moves some score by 1 or
//! more. So the search ends on the movement of the scores, never on the loss.

use ndarray::{Array1, Array2, Axis, s};

use super::curvature::{Curvature, approximate_step};
use super::likelihood::{Objective, Position};
use super::{Error, Problem};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::cholesky::{PRODUCTS_RESOLUTION, Precision, Whitening};
use crate::kernels::stats::moments::{self, Classes, Moments, Sample};
use crate::kernels::stats::random::Random;

const MAX_ITERATIONS: usize = 200;
const MAX_HALVINGS: usize = 60;
/// The share of the fall that the slope promises which a step must deliver.
const SUFFICIENT_FALL: f64 = 1e-4;
/// After a Newton step that moves no score further, the error is about the square of this.
const SETTLED: f64 = 3e-5;
/// The same for a fit to a sample, which only has to be as near as its sampling error.
const ROUGHLY_SETTLED: f64 = 0.1;
/// Steps that promise less than `LEVEL` and move a score more than `RUNNING` will never end.
const LEVEL: f64 = 1e-11;
const RUNNING: f64 = 1e-3;
/// A large problem starts from a fit to one row in this many.
const THINNING: usize = 16;
/// The rows for each parameter that such a sample must have to be a guide.
const SAMPLE_ROWS: usize = 100;
/// A penalised problem with more parameters does not form its matrix of second derivatives.
const MAX_FACTORIZED: usize = 200;

pub struct Optimum {
    pub centre: Array1<f64>,
    pub parameters: Array2<f64>,
    /// Without the penalty.
    pub loss: f64,
    pub curvature: Option<Curvature>,
    pub iterations: usize,
}

pub fn solve(problem: &Problem, monitor: &dyn Monitor) -> Result<Optimum, Error> {
    let (rows, terms) = (problem.x.nrows(), problem.shape().1);
    if problem.ridge == 0.0 && rows < terms {
        return Err(Error::TooFewRows { rows, terms });
    }
    let guide = fit_sample(problem, monitor)?;
    let (objective, start, guide) = match guide {
        // Columns that are independent in a sample are so in the whole.
        Some(guide) if problem.ridge == 0.0 => {
            let (centre, penalties) = (guide.centre, Array1::zeros(terms));
            let objective = Objective { problem: problem.reborrow(), centre, penalties, monitor };
            (objective, guide.parameters, guide.curvature)
        }
        Some(guide) => {
            let objective = Objective { centre: guide.centre, ..prepare(problem, monitor)? };
            (objective, guide.parameters, guide.curvature)
        }
        None => (prepare(problem, monitor)?, without_inputs(problem), None),
    };
    let mut here = objective.at(start, None)?;
    let mut iterations = 0;
    if let Some(guide) = guide {
        (here, iterations) = follow_guide(&objective, &guide, here)?;
    }
    converge(&objective, here, iterations, SETTLED)
}

/// Centres the inputs, and either scales the penalty to them or checks that they are independent.
fn prepare<'a>(problem: &'a Problem, monitor: &'a dyn Monitor) -> Result<Objective<'a>, Error> {
    let moments = moments::overall(Sample::of(problem.x), monitor)?;
    let Moments { weight, means, products } =
        if problem.intercept { moments } else { moments.about_zero()? };
    let mut penalties = Array1::zeros(problem.shape().1);
    if problem.ridge > 0.0 {
        // Any penalty holds the slope of a constant column at 0.
        let variances =
            products.diag().mapv(|sum| if sum > 0.0 { sum / (weight - 1.0) } else { 1.0 });
        penalties.slice_mut(s![problem.intercepts()..]).assign(&(variances * problem.ridge));
    } else {
        let precision = Precision { means: means.view(), weight, resolution: PRODUCTS_RESOLUTION };
        Whitening::of_products(products.view(), precision, monitor)?.map_err(Error::Dependent)?;
    }
    Ok(Objective { problem: problem.reborrow(), centre: means, penalties, monitor })
}

fn without_inputs(problem: &Problem) -> Array2<f64> {
    let (mut parameters, sizes) = (Array2::zeros(problem.shape()), problem.classes.sizes());
    if problem.intercept {
        let log_odds = sizes[1..].iter().map(|&size| (size as f64 / sizes[0] as f64).ln());
        parameters.column_mut(0).assign(&Array1::from_iter(log_odds));
    }
    parameters
}

/// `None` when the problem is too small for that to pay, or the sample has no fit.
fn fit_sample(problem: &Problem, monitor: &dyn Monitor) -> Result<Option<Optimum>, Error> {
    let ((functions, terms), rows) = (problem.shape(), problem.x.nrows() / THINNING);
    if rows < SAMPLE_ROWS * functions * terms.max(4) {
        return Ok(None);
    }
    let mut random = Random::new(0);
    let positions = Vec::from_iter((0..rows).map(|run| run * THINNING + random.below(THINNING)));
    let x = problem.x.select(Axis(0), &positions);
    let codes = Vec::from_iter(positions.iter().map(|&position| problem.classes.codes[position]));
    let classes = Classes { codes: &codes, count: problem.classes.count };
    if classes.sizes().contains(&0) {
        return Ok(None);
    }
    let (x, ridge) = (x.as_standard_layout(), problem.ridge / THINNING as f64);
    let sample = Problem { x: x.view(), classes, intercept: problem.intercept, ridge };
    let optimum = prepare(&sample, monitor).and_then(|objective| {
        converge(&objective, objective.at(without_inputs(&sample), None)?, 0, ROUGHLY_SETTLED)
    });
    match optimum {
        Err(Error::Moments(moments::Error::Halted(halt))) => Err(halt.into()),
        optimum => Ok(optimum.ok()),
    }
}

/// Steps by the sample's curvature, which costs no pass of its own, while they shrink quickly.
fn follow_guide(
    objective: &Objective,
    guide: &Curvature,
    mut here: Position,
) -> Result<(Position, usize), Error> {
    let (mut steps, mut previous) = (0, f64::INFINITY);
    loop {
        let step = guide.step(objective, &here.gradient / THINNING as f64);
        (here, _) = search_line(objective, &here, &step)?;
        steps += 1;
        let (movement, ratio) = (here.tally.movement, here.tally.movement / previous);
        if movement < SETTLED || steps > 1 && (ratio > 0.5 || movement * ratio < SETTLED / 2.0) {
            return Ok((here, steps));
        }
        previous = movement;
    }
}

fn converge(
    objective: &Objective,
    mut here: Position,
    steps_taken: usize,
    settled: f64,
) -> Result<Optimum, Error> {
    let is_penalized = objective.problem.ridge > 0.0;
    for iterations in steps_taken + 1..=MAX_ITERATIONS {
        let is_factorized = !is_penalized || here.parameters.len() <= MAX_FACTORIZED;
        let curvature = if is_factorized { Curvature::at(objective, &here)? } else { None };
        let step = match &curvature {
            Some(curvature) => curvature.step(objective, here.gradient.clone()),
            None if is_penalized => approximate_step(objective, &here)?,
            // The inputs are independent, so the rows that tell them apart have become certain.
            None => return Err(Error::Separable { completely: false }),
        };
        let promised = -(&step * &here.gradient).sum();
        let is_whole;
        (here, is_whole) = search_line(objective, &here, &step)?;
        let (tally, completely) = (here.tally, here.tally.doubtful == 0);
        if !is_penalized && (completely || promised < LEVEL && tally.movement > RUNNING) {
            return Err(Error::Separable { completely });
        }
        if is_whole && tally.movement < settled {
            let (centre, parameters) = (objective.centre.clone(), here.parameters);
            return Ok(Optimum { centre, parameters, loss: tally.loss, curvature, iterations });
        }
        objective.monitor.report(iterations, MAX_ITERATIONS, Some(("log loss", tally.loss)));
    }
    Err(Error::NotConverged)
}

/// Halves the step until it leads down. Also says whether the whole of it was taken.
fn search_line(
    objective: &Objective,
    here: &Position,
    step: &Array2<f64>,
) -> Result<(Position, bool), Error> {
    let rounding = 1e-13 * (here.value + objective.problem.x.nrows() as f64);
    let (mut length, promised) = (1.0, -(step * &here.gradient).sum());
    for _ in 0..MAX_HALVINGS {
        let next = objective.at(&here.parameters + step * length, Some(here))?;
        // The objective is convex, so a slope that still falls proves a fall that rounding hides.
        let still_falls = next.value.is_finite() && (step * &next.gradient).sum() <= 0.0;
        if still_falls || next.value <= here.value - SUFFICIENT_FALL * length * promised + rounding
        {
            return Ok((next, length == 1.0));
        }
        length /= 2.0;
    }
    Err(Error::NotConverged)
}
