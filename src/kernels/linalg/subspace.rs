//! The leading eigenvalues and vectors of a large covariance matrix, by subspace iteration with
//! Rayleigh-Ritz steps.

use ndarray::{Array2, ArrayView2, s};

use super::products::product;
use super::{Eigen, Error, eigen, qr, unit_of};
use crate::kernels::stats::random::Random;

/// Vectors that are carried along, beside as many again as are wanted. They hasten convergence.
const SPARE: usize = 8;
/// The whole decomposition costs more than multiplying this many vectors for each row.
const VECTORS_TO_A_ROW: f64 = 1.5;
/// The steps before the Ritz values are trusted to foretell how many more it will take.
const SETTLING: usize = 3;

/// At least the `count` largest of a positive semidefinite matrix, as exactly as `eigen` gives them.
/// Where the values fall too slowly for iteration to pay, they come from that.
pub fn leading_eigen(a: ArrayView2<f64>, count: usize) -> Result<Eigen, Error> {
    iterate(a, count).map_or_else(|| eigen(a), Ok)
}

fn iterate(a: ArrayView2<f64>, count: usize) -> Option<Eigen> {
    let (size, width) = (a.nrows(), 2 * count + SPARE);
    let most_steps = (VECTORS_TO_A_ROW * size as f64 / width as f64) as usize;
    if most_steps < 4 * SETTLING {
        return None;
    }
    let tolerance = 4.0 * f64::EPSILON * (size as f64).sqrt();
    let (mut random, unit) = (Random::new(0), unit_of(a));
    let mut image = Array2::from_shape_simple_fn((size, width), || random.uniform() - 0.5);
    for step in 1..=most_steps {
        let basis = qr(image.view()).ok()?.q;
        image = product(a, basis.view()) / unit;
        let small = product(basis.t(), image.view());
        let Eigen { values, vectors } = eigen(((&small + &small.t()) / 2.0).view()).ok()?;
        image = product(image.view(), vectors.view());
        let ritz = product(basis.view(), vectors.slice(s![.., ..count]));
        let residuals = &image.slice(s![.., ..count]) - &ritz * &values.slice(s![..count]);
        let error = residuals.pow2().sum().sqrt() / values[0];
        if error <= tolerance {
            return Some(Eigen { values: values.slice_move(s![..count]) * unit, vectors: ritz });
        }
        let rate = (values[width - 1] / values[count - 1]).abs();
        let will_converge = error * rate.powf((most_steps - step) as f64) <= tolerance;
        if step >= SETTLING && !will_converge {
            return None;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;
    use crate::kernels::fixtures::{assert_close, normal};

    fn with_values(value: impl Fn(usize) -> f64) -> (Array2<f64>, Array1<f64>) {
        let axes = qr(normal(300, 300, 1).view()).unwrap().q;
        let values = Array1::from_shape_fn(300, value);
        (product((&axes * &values).view(), axes.t()), values)
    }

    #[test]
    fn finds_the_values_that_a_matrix_was_made_with() {
        let falling = |at: usize| 0.7_f64.powi(at as i32);
        let repeated = |at: usize| if at < 6 { 1e90 } else { 1e88 };
        let low_rank = |at: usize| if at < 2 { 3.0 - at as f64 } else { 0.0 };
        for value in [falling, repeated, low_rank] {
            let (a, expected) = with_values(value);
            let Eigen { values, vectors } = iterate(a.view(), 4).unwrap();
            assert!((0..4).all(|at| (values[at] - expected[at]).abs() < 1e-13 * expected[0]));
            assert_close(&vectors.t().dot(&vectors), &Array2::eye(4), 1e-13);
            let residuals = (a.dot(&vectors) - &vectors * &values) / expected[0];
            assert!(residuals.iter().all(|residual| residual.abs() < 1e-13));
        }
    }

    #[test]
    fn values_that_hardly_fall_come_from_the_whole_decomposition() {
        let (a, expected) = with_values(|at| 2.0 - at as f64 / 300.0);
        assert!(iterate(a.view(), 4).is_none());
        assert_close(&leading_eigen(a.view(), 4).unwrap().values, &expected, 1e-12);
    }
}
