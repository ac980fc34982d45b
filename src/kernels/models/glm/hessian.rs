//! A GLM's Hessian, or Fisher information, and Newton's step: by Cholesky's method, or by conjugate
//! gradients without forming it (Newton-CG).

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::{Covariance, Error, Iterate, Objective};
use crate::kernels::exec::monitor::Halt;
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::cholesky::Whitening;
use crate::kernels::linalg::products::multiply_add;
use crate::kernels::optimize::conjugate_gradient::{self, Stop};
use crate::kernels::stats::moments::{self, Moments, Sample, stripes};

/// Keeps the weighted squares of rows that are fitted with certainty in range.
const LEAST_WEIGHT: f64 = 1e-100;
/// With a smaller fraction of its length to itself, a direction's curvature is mostly rounding.
const RESOLUTION: f64 = 1e-7;
const TWO_DIGITS: Stop = Stop { tolerance: 0.01, max_steps: 2000 };
const BLOCK: usize = 128;

/// In parameters that apply to rows less `centre`. That is their mean under the working weights,
/// which may lie far from the plain mean.
pub struct Hessian {
    centre: Array1<f64>,
    intercept: bool,
    /// Of the parameters.
    shape: (usize, usize),
    whitening: Whitening,
}

impl Hessian {
    /// `None` if it is singular.
    pub fn at(objective: &Objective, here: &Iterate) -> Result<Option<Self>, Error> {
        let (problem, monitor) = (&objective.problem, objective.monitor);
        let (count, terms) = problem.shape();
        monitor.reserve(4.0 * 8.0 * (here.parameters.len() as f64).powi(2))?;
        let weights = here.working_weights();
        let moments =
            weights.columns().into_iter().map(|column| weighted_moments(objective, column));
        let moments = moments.collect::<Result<Vec<_>, _>>()?;
        let mut centre = objective.centre.clone();
        if problem.intercept {
            let weight: f64 = moments.iter().map(|part| part.weight).sum();
            for part in &moments {
                centre.scaled_add(part.weight / weight, &(&part.means - &objective.centre));
            }
        }
        let mut matrix = penalty_matrix(objective);
        for (index, moments) in moments.iter().enumerate() {
            let block = index * terms..(index + 1) * terms;
            let products = products_about(moments, &centre, problem.intercepts());
            matrix.slice_mut(s![block.clone(), block]).scaled_add(1.0, &products);
        }
        if count > 1 {
            for lower in cross_blocks(objective, here, &centre)? {
                matrix = matrix + &lower + lower.t();
            }
        }
        let whitening = Whitening::of_hessian(matrix.view(), RESOLUTION, monitor)?;
        let (intercept, shape) = (problem.intercept, (count, terms));
        Ok(whitening.map(|whitening| Self { centre, intercept, shape, whitening }))
    }

    /// To the minimum of the quadratic with this Hessian and `gradient`.
    pub fn newton_step(&self, objective: &Objective, mut gradient: Array2<f64>) -> Array2<f64> {
        let shift = &self.centre - &objective.centre;
        if self.intercept {
            for mut predictor in gradient.outer_iter_mut() {
                let level = predictor[0];
                predictor.slice_mut(s![1..]).scaled_add(-level, &shift);
            }
        }
        let mut step = shaped(-self.whitening.solve(gradient.flatten().view()), self.shape);
        if self.intercept {
            for mut predictor in step.outer_iter_mut() {
                predictor[0] -= predictor.slice(s![1..]).dot(&shift);
            }
        }
        step
    }

    pub fn log_determinant(&self) -> f64 {
        self.whitening.log_determinant()
    }

    /// Its inverse.
    pub fn covariance(&self) -> Covariance {
        let (centre, root) = (self.centre.clone(), self.whitening.matrix.clone());
        Covariance { centre, intercept: self.intercept, root }
    }
}

/// Newton's step to two digits, for a penalised objective.
pub fn truncated_newton_step(objective: &Objective, here: &Iterate) -> Result<Array2<f64>, Halt> {
    let shape = objective.problem.shape();
    let times = |direction: &Array1<f64>| {
        objective.hessian_times(here, &shaped(direction.clone(), shape)).map(Array2::into_flat)
    };
    let descent = -here.gradient.clone().into_flat();
    Ok(shaped(
        conjugate_gradient::solve(times, descent, preconditioner(objective, here), TWO_DIGITS)?,
        shape,
    ))
}

/// Jacobi's, as if the working weights were unrelated to the inputs. It is corrected along the
/// direction in which all predictors move together, which is far flatter than the diagonal says.
fn preconditioner(objective: &Objective, here: &Iterate) -> impl Fn(&Array1<f64>) -> Array1<f64> {
    let (problem, shape @ (count, _)) = (&objective.problem, objective.problem.shape());
    // The penalties are the columns' variances times the ridge.
    let variances = objective.penalties.mapv(|p| if p > 0.0 { p / problem.ridge } else { 1.0 });
    let own = (here.working_weights().sum_axis(Axis(0)) + problem.ridge).insert_axis(Axis(1));
    let (mut together, mut ones) = (problem.ridge, vec![1.0; count]);
    for position in 0..problem.x.nrows() {
        ones.fill(1.0);
        here.multiply_by_curvature(position, &mut ones);
        together += ones.iter().sum::<f64>().max(0.0);
    }
    move |residual| {
        let standardized = shaped(residual.clone(), shape) / &variances;
        (&standardized / &own + standardized.sum_axis(Axis(0)) / together).into_flat()
    }
}

fn shaped(cells: Array1<f64>, shape: (usize, usize)) -> Array2<f64> {
    cells.into_shape_with_order(shape).expect("there is a cell for each parameter")
}

fn weighted_moments(
    objective: &Objective,
    weights: ArrayView1<f64>,
) -> Result<Moments, moments::Error> {
    let weights = weights.mapv(|weight| weight.max(LEAST_WEIGHT));
    let sample =
        Sample { x: objective.problem.x.view(), target: None, weights: weights.as_slice() };
    moments::overall(sample, objective.monitor)
}

/// The weighted cross-products of the rows less `centre`, after a column of ones if there is one.
fn products_about(moments: &Moments, centre: &Array1<f64>, intercepts: usize) -> Array2<f64> {
    let mut means = Array1::ones(intercepts + centre.len());
    means.slice_mut(s![intercepts..]).assign(&(&moments.means - centre));
    let mut products = &means * &means.view().insert_axis(Axis(1)) * moments.weight;
    products.slice_mut(s![intercepts.., intercepts..]).scaled_add(1.0, &moments.products);
    products
}

/// The blocks below the diagonal, which pair two predictors, as a sum for each stripe of rows.
fn cross_blocks(
    objective: &Objective,
    here: &Iterate,
    centre: &Array1<f64>,
) -> Result<Vec<Array2<f64>>, Halt> {
    let (problem, size) = (&objective.problem, here.parameters.len());
    let (rows, terms, centre) = (problem.x.nrows(), problem.shape().1, centre.to_vec());
    let stripes = Vec::from_iter(stripes(rows, 4 * size));
    objective.monitor.reserve(8.0 * (stripes.len() + 1) as f64 * (size as f64).powi(2))?;
    par_map(stripes.into_iter(), rows.saturating_mul(size * size / 16 + size), |stripe| {
        let (mut lower, mut cells) = (Array2::zeros((size, size)), vec![1.0; terms]);
        for block in blocks(stripe.len(), BLOCK) {
            // Each row's Kronecker product with its cross factors.
            let mut scaled = Vec::with_capacity(block.len() * size);
            for position in stripe.start + block.start..stripe.start + block.end {
                let inputs = &mut cells[problem.intercepts()..];
                Sample::of(problem.x).deviations(position, &centre, inputs);
                for factor in here.cross_factors(position) {
                    scaled.extend(cells.iter().map(|cell| factor * cell));
                }
            }
            let scaled =
                Array2::from_shape_vec((block.len(), size), scaled).expect("rows are whole");
            for own in blocks(size, terms.max(1)).skip(1) {
                objective.monitor.check()?;
                let (earlier, out) = (s![.., ..own.start], s![own.clone(), ..own.start]);
                let own = scaled.slice(s![.., own]);
                multiply_add(lower.slice_mut(out), own.t(), scaled.slice(earlier), -1.0);
            }
        }
        Ok(lower)
    })
}

fn penalty_matrix(objective: &Objective) -> Array2<f64> {
    let (count, terms) = objective.problem.shape();
    let coupling = objective.problem.outcomes.family.ridge_coupling();
    let mut matrix = Array2::zeros((count * terms, count * terms));
    for (a, b, term) in ndarray::indices((count, count, terms)) {
        let factor = f64::from(a == b) - coupling;
        matrix[[a * terms + term, b * terms + term]] = factor * objective.penalties[term];
    }
    matrix
}
