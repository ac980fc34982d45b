//! Optimisers that know nothing of the models they fit.

pub mod bfgs;
pub mod conjugate_gradient;
pub mod finite_differences;
pub mod lbfgs;
pub mod line_search;
pub mod penalty_path;
pub mod stepwise;

use ndarray::Array1;

/// Where a minimisation ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Minimum {
    pub point: Vec<f64>,
    pub value: f64,
    pub iterations: usize,
    /// False when the iterations ran out, or the start was out of bounds.
    pub converged: bool,
}

fn step_along(from: &[f64], direction: &Array1<f64>, length: f64) -> Vec<f64> {
    from.iter().zip(direction).map(|(x, d)| x + length * d).collect()
}
