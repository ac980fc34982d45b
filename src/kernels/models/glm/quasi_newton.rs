//! A start for Newton's method where a Hessian costs as much as many passes over the rows: L-BFGS,
//! in whitened inputs. The check that the inputs are independent gives their whitening for nothing.

use ndarray::{Array1, Array2, Axis, s};

use super::irls::damped_step;
use super::{Error, Iterate, Objective, Problem};
use crate::kernels::linalg::cholesky::Whitening;
use crate::kernels::linalg::products::multiply_into;
use crate::kernels::optimize::lbfgs::InverseHessian;

/// The multiplications in a Hessian, below which Newton's method alone is quick enough.
const LEAST_WORK: f64 = 1e8;
/// A Hessian has so many multiplications for each cell of the inputs before this pays.
const LEAST_WORK_PER_CELL: usize = 100;
const MOST_STEPS: usize = 60;
/// Larger predictors are left to Newton's method, which must see them grow to tell separation.
const LARGEST_PREDICTOR: f64 = 20.0;

/// The most steps that are worth taking, if any are.
pub fn affordable_steps(problem: &Problem) -> Option<usize> {
    let (predictors, terms) = problem.shape();
    let per_cell = predictors.saturating_pow(2).saturating_mul(terms);
    let is_costly =
        per_cell >= LEAST_WORK_PER_CELL && per_cell as f64 * problem.x.len() as f64 >= LEAST_WORK;
    (is_costly && problem.ridge == 0.0).then(|| MOST_STEPS.min(8 + per_cell / 8))
}

/// Steps from the null model until no predictor moves by `tolerance`. Also gives how many it took.
pub fn approach(
    objective: &Objective,
    inputs: &Whitening,
    most_steps: usize,
    tolerance: f64,
) -> Result<(Iterate, usize), Error> {
    let (problem, shape @ (_, terms)) = (&objective.problem, objective.problem.shape());
    let (first, weight) = (problem.intercepts(), objective.unit * problem.x.nrows() as f64);
    let mut whitening = Array2::eye(terms) / weight.sqrt();
    whitening.slice_mut(s![first.., first..]).assign(&inputs.matrix);
    let whitened_gradient = |at: &Iterate| {
        let mut gradient = Array2::zeros(shape);
        multiply_into(gradient.view_mut(), at.gradient.view(), whitening.t(), 1.0);
        gradient.into_flat()
    };

    let mut here = objective.at(objective.null_parameters(), None)?;
    let curvatures = here.working_weights().sum_axis(Axis(0)) / weight;
    let diagonal =
        Array1::from_shape_fn(here.parameters.len(), |at| curvatures[at / terms].recip());
    let (mut inverse, mut gradient) = (InverseHessian::new(diagonal), whitened_gradient(&here));
    for steps in 0..most_steps {
        let (direction, mut step) = (inverse.direction(&gradient), Array2::zeros(shape));
        let by_predictor = direction.to_shape(shape).expect("there is a cell for each parameter");
        multiply_into(step.view_mut(), by_predictor.view(), whitening.view(), 1.0);
        let (next, length) = damped_step(objective, &here, &step)?;
        if next.predictors.iter().any(|predictor| predictor.abs() > LARGEST_PREDICTOR) {
            return Ok((here, steps));
        } else if next.movement < tolerance {
            return Ok((next, steps + 1));
        }
        let next_gradient = whitened_gradient(&next);
        inverse.update(direction * length, &next_gradient - &gradient);
        (here, gradient) = (next, next_gradient);
    }
    Ok((here, most_steps))
}
