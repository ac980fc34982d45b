//! Newton's step: from the factorised matrix of second derivatives, or without forming it.

use ndarray::{Array1, Array2, Axis, s};

use super::likelihood::{Objective, Position};
use super::{Error, Problem};
use crate::kernels::exec::monitor::Halt;
use crate::kernels::linalg::cholesky::Whitening;
use crate::kernels::stats::moments::{self, Moments, Sample};

/// Keeps the weighted squares of rows that are classed with certainty in range.
const LEAST_WEIGHT: f64 = 1e-100;
/// With a smaller share of its length to itself, a direction's curvature is mostly rounding.
const RESOLUTION: f64 = 1e-7;
const MAX_CONJUGATE_STEPS: usize = 2000;
/// Conjugate gradients stop when this share of the gradient's length is left.
const LEFT_OVER: f64 = 0.01;

/// The second derivatives in parameters that apply to rows less `centre`. That is the middle of the
/// rows still in doubt, which may lie far from the middle of all.
pub struct Curvature {
    centre: Array1<f64>,
    whitening: Whitening,
}

impl Curvature {
    /// `None` if the objective is flat along some direction.
    ///
    /// Each pair of classes adds the rows' cross-products, weighted by both probabilities, along
    /// the difference of the two functions.
    pub fn at(objective: &Objective, here: &Position) -> Result<Option<Self>, Error> {
        let (functions, terms) = objective.problem.shape();
        objective.monitor.reserve(4.0 * 8.0 * (here.parameters.len() as f64).powi(2))?;
        let pairs = Vec::from_iter((1..=functions).flat_map(|a| (0..a).map(move |b| (a, b))));
        let moments = pairs.iter().map(|&pair| moments_between(objective, here, pair));
        let moments = moments.collect::<Result<Vec<_>, _>>()?;
        let mut centre = objective.centre.clone();
        if objective.problem.intercept {
            let weight: f64 = moments.iter().map(|pair| pair.weight).sum();
            for pair in &moments {
                centre.scaled_add(pair.weight / weight, &(&pair.means - &objective.centre));
            }
        }
        let mut matrix = penalty_matrix(objective);
        for (&(a, b), moments) in pairs.iter().zip(&moments) {
            let products = products_about(moments, &centre, objective.problem.intercepts());
            for (i, j, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
                if i > 0 && j > 0 {
                    let block = s![(i - 1) * terms..i * terms, (j - 1) * terms..j * terms];
                    matrix.slice_mut(block).scaled_add(sign, &products);
                }
            }
        }
        let whitening = Whitening::of_curvature(matrix.view(), RESOLUTION, objective.monitor)?;
        Ok(whitening.map(|whitening| Self { centre, whitening }))
    }

    /// The step to the lowest point of the parabola with this curvature and `gradient`.
    pub fn step(&self, objective: &Objective, mut gradient: Array2<f64>) -> Array2<f64> {
        let (shift, shape) = (&self.centre - &objective.centre, gradient.dim());
        if objective.problem.intercept {
            for mut function in gradient.outer_iter_mut() {
                let level = function[0];
                function.slice_mut(s![1..]).scaled_add(-level, &shift);
            }
        }
        let step = -self.whitening.solve(gradient.flatten().view());
        let mut step = step.into_shape_with_order(shape).expect("the cells are as many");
        if objective.problem.intercept {
            for mut function in step.outer_iter_mut() {
                function[0] -= function.slice(s![1..]).dot(&shift);
            }
        }
        step
    }

    /// Of the coefficients in the data's units.
    pub fn standard_errors(&self, problem: &Problem) -> Array2<f64> {
        let (functions, terms) = problem.shape();
        let variances = self.whitening.inverse_diagonal().into_shape_with_order((functions, terms));
        let mut variances = variances.expect("the cells are as many");
        if problem.intercept {
            let of_functions = self.whitening.matrix.axis_chunks_iter(Axis(1), terms);
            for (variance, whitening) in variances.column_mut(0).iter_mut().zip(of_functions) {
                let origin = &whitening.column(0) - whitening.slice(s![.., 1..]).dot(&self.centre);
                *variance = origin.dot(&origin);
            }
        }
        variances.sqrt()
    }
}

/// Newton's step to two digits by conjugate gradients, for a penalised objective.
pub fn approximate_step(objective: &Objective, here: &Position) -> Result<Array2<f64>, Halt> {
    // The penalties are the columns' variances times the ridge, so this standardises the inputs.
    let scales =
        objective.penalties.mapv(|p| if p > 0.0 { objective.problem.ridge / p } else { 1.0 });
    let (mut step, mut left) = (Array2::zeros(here.gradient.dim()), -&here.gradient);
    let mut direction = &left * &scales;
    let mut size = (&left * &direction).sum();
    let small_enough = size * LEFT_OVER.powi(2);
    for _ in 0..MAX_CONJUGATE_STEPS {
        if size <= small_enough {
            break;
        }
        let bent = objective.bend(here, &direction)?;
        let length = size / (&direction * &bent).sum();
        step.scaled_add(length, &direction);
        left.scaled_add(-length, &bent);
        let scaled = &left * &scales;
        let previous = std::mem::replace(&mut size, (&left * &scaled).sum());
        direction = direction * (size / previous) + scaled;
    }
    Ok(step)
}

fn moments_between(
    objective: &Objective,
    here: &Position,
    (a, b): (usize, usize),
) -> Result<Moments, moments::Error> {
    let probabilities = here.probabilities();
    let both = probabilities.column(a).into_iter().zip(probabilities.column(b));
    let weights: Vec<f64> = both.map(|(a, b)| (a * b).max(LEAST_WEIGHT)).collect();
    let sample = Sample { x: objective.problem.x.view(), target: None, weights: Some(&weights) };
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

fn penalty_matrix(objective: &Objective) -> Array2<f64> {
    let (functions, terms) = objective.problem.shape();
    let mut matrix = Array2::zeros((functions * terms, functions * terms));
    for (a, b, term) in ndarray::indices((functions, functions, terms)) {
        let share = f64::from(a == b) - objective.coupling();
        matrix[[a * terms + term, b * terms + term]] = share * objective.penalties[term];
    }
    matrix
}
