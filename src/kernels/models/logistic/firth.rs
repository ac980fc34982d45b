//! Firth's bias-reduced logistic regression: the likelihood penalised by Jeffreys' prior, whose
//! maximum is finite under separation too.
//!
//! Fisher scoring leaves out the penalty's own curvature, which in a small sample is as large as the
//! likelihood's. So each step's length is set by the secant of the one before (Barzilai–Borwein).

use ndarray::{Array2, Array3, ArrayView2, Axis, aview1, s};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::products::multiply_into;
use crate::kernels::models::glm::{Error, Hessian, Iterate, Objective, Optimum, Problem};
use crate::kernels::optimize::line_search::{Ray, Trial};
use crate::kernels::stats::descriptive::softmax;

const MAX_ITERATIONS: usize = 1000;
/// The Newton decrement at which the estimates are right to 1e-8 of their standard errors.
const TOLERANCE: f64 = 1e-16;
const SHORTEST_STEP: f64 = 0.25;
const LONGEST_STEP: f64 = 4.0;
/// The rows whose leverages are worked out together.
const BLOCK: usize = 16;

/// The penalised objective at some parameters.
struct Penalized {
    plain: Iterate,
    information: Hessian,
    value: f64,
    gradient: Array2<f64>,
}

/// The link is the logit, without a ridge. The optimum's Hessian is the Fisher information.
pub fn solve(problem: &Problem, monitor: &dyn Monitor) -> Result<Optimum, Error> {
    let objective = Objective::new(problem, monitor)?;
    let start = Penalized::at(&objective, objective.null_parameters())?;
    let (mut here, mut length) = (start.ok_or(Error::NotConverged)?, 1.0);
    for iterations in 0..MAX_ITERATIONS {
        let step = here.information.newton_step(&objective, here.gradient.clone());
        let slope_at = |point: &Penalized| (&step * &point.gradient).sum();
        let ray = Ray { value: here.value, slope: slope_at(&here) };
        if -ray.slope <= TOLERANCE {
            return Ok(Optimum::at(&objective, here.plain, Some(here.information), iterations));
        }
        let found = objective.line_search(here.value).backtrack(ray, length, |length| {
            let next = Penalized::at(&objective, &here.plain.parameters + &step * length)?;
            Ok::<_, Error>(Trial {
                value: next.as_ref().map_or(f64::INFINITY, |next| next.value),
                is_known_lower: next.as_ref().is_some_and(|next| slope_at(next) <= 0.0),
                point: next,
            })
        })?;
        let Some((Trial { point: Some(next), .. }, taken)) = found else { break };
        let secant = taken * ray.slope / (ray.slope - slope_at(&next));
        length = if secant > 0.0 { secant.clamp(SHORTEST_STEP, LONGEST_STEP) } else { 1.0 };
        here = next;
        monitor.report(iterations, MAX_ITERATIONS, Some(("log loss", here.plain.loss.value)));
    }
    Err(Error::NotConverged)
}

impl Penalized {
    /// `None` where the information is singular, and the penalty infinite.
    fn at(objective: &Objective, parameters: Array2<f64>) -> Result<Option<Self>, Error> {
        let plain = objective.at(parameters, None)?;
        let Some(information) = Hessian::at(objective, &plain)? else { return Ok(None) };
        let value = plain.value - information.log_determinant() / 2.0;
        let gradient = &plain.gradient - score_adjustment(objective, &plain, &information)?;
        Ok(Some(Self { plain, information, value, gradient }))
    }
}

/// The gradient of half the log determinant. A row adds `W @ (diag(Q) / 2 - Q @ p)` times itself,
/// where `p` is its probabilities, `W` its curvature and `Q` the covariance of its linear predictors.
/// Of two classes that is `h * (1/2 - p)`, with the row's leverage `h`.
fn score_adjustment(
    objective: &Objective,
    here: &Iterate,
    information: &Hessian,
) -> Result<Array2<f64>, Halt> {
    let (count, size) = (here.parameters.nrows(), here.parameters.len());
    objective.monitor.reserve(8.0 * (BLOCK * count + size) as f64 * size as f64)?;
    let root = information.covariance().root_about(&objective.centre);
    let offset = objective.problem.outcomes.offset.as_deref();
    let (sums, _) =
        objective.sum_rows(&here.parameters, drop, |(), positions, rows, factors| {
            let mut results = positions.zip(factors.chunks_exact_mut(count));
            let mut chances = vec![0.0; 1 + count];
            for rows in rows.axis_chunks_iter(Axis(0), BLOCK) {
                let whitened = whitened(rows, root.view(), count);
                for (of_row, (position, factors)) in whitened.outer_iter().zip(results.by_ref()) {
                    chances[0] = offset.map_or(0.0, |offset| -offset[position]);
                    chances[1..].copy_from_slice(factors);
                    softmax(&mut chances);
                    let mean = aview1(&chances[1..]).dot(&of_row);
                    for (factor, own) in factors.iter_mut().zip(of_row.outer_iter()) {
                        *factor = own.dot(&own) / 2.0 - own.dot(&mean);
                    }
                    here.multiply_by_curvature(position, factors);
                }
            }
        })?;
    Ok(sums)
}

/// Rows × predictors × parameters: vectors whose inner products are each row's `Q`.
fn whitened(rows: ArrayView2<f64>, root: ArrayView2<f64>, count: usize) -> Array3<f64> {
    let (mut whitened, terms) = (Array3::zeros((rows.nrows(), count, root.nrows())), rows.ncols());
    for (index, out) in whitened.axis_iter_mut(Axis(1)).enumerate() {
        multiply_into(out, rows, root.slice(s![.., index * terms..(index + 1) * terms]).t(), 1.0);
    }
    whitened
}
