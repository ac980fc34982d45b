//! Cholesky's factor of cross-products, and its inverse, which whitens the columns. If there is no
//! inverse, the collinear columns are found.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};

/// The relative error of a number that was stored, or written out with fifteen digits.
const STORAGE_ERROR: f64 = 2e-15;
/// Cross-products hold half the digits of the rows, so they cannot show a finer independence.
pub const PRODUCTS_RESOLUTION: f64 = 1e-6;
/// A column with a smaller part in a dependence than this is there through rounding.
const LEAST_PART: f64 = 1e-5;

#[derive(Clone, Debug, PartialEq)]
pub struct Whitening {
    /// `lower @ transpose(lower)` is the matrix of cross-products.
    pub lower: Array2<f64>,
    /// The inverse of `lower`.
    pub matrix: Array2<f64>,
}

/// A combination of columns that is constant. One column alone is itself constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Dependence {
    /// Ascending: the last is the first column that repeats those before it.
    pub columns: Vec<usize>,
    /// The constant is clearly not zero, so the intercept takes part.
    pub with_intercept: bool,
}

/// What is needed to tell a dependence from a close relation.
#[derive(Clone, Copy, Debug)]
pub struct Precision<'a> {
    /// The means that were taken from the columns, whose size limits the digits that are left.
    pub means: ArrayView1<'a, f64>,
    /// The weight of the rows that the products were summed over: 1 for a covariance.
    pub weight: f64,
    /// The fraction of a column's length that must be its own.
    pub resolution: f64,
}

impl Whitening {
    /// By Cholesky's method.
    pub fn of_products(
        products: ArrayView2<f64>,
        precision: Precision,
        monitor: &dyn Monitor,
    ) -> Result<Result<Self, Dependence>, Halt> {
        Self::of_factor(square_root(products, monitor)?, precision, monitor)
    }

    /// Of a Hessian; `None` if it is flat along some direction.
    pub fn of_hessian(
        curvature: ArrayView2<f64>,
        resolution: f64,
        monitor: &dyn Monitor,
    ) -> Result<Option<Self>, Halt> {
        let means = Array1::zeros(curvature.nrows());
        let precision = Precision { means: means.view(), weight: 1.0, resolution };
        Ok(Self::of_products(curvature, precision, monitor)?.ok())
    }

    /// From a lower triangular factor of the products, with no negative number on its diagonal.
    pub fn of_factor(
        lower: Array2<f64>,
        precision: Precision,
        monitor: &dyn Monitor,
    ) -> Result<Result<Self, Dependence>, Halt> {
        monitor.reserve(8.0 * lower.len() as f64)?;
        let inverse = vectorized!(simd => invert(simd, lower.view(), precision, monitor))?;
        Ok(inverse.map(|matrix| Self { lower, matrix }))
    }

    /// The inverse of the products, times `vector`.
    pub fn solve(&self, vector: ArrayView1<f64>) -> Array1<f64> {
        let mut solution = Array1::zeros(vector.len());
        for combination in self.matrix.outer_iter() {
            solution.scaled_add(combination.dot(&vector), &combination);
        }
        solution
    }

    /// The diagonal of the inverse of the products.
    pub fn inverse_diagonal(&self) -> Array1<f64> {
        self.matrix.columns().into_iter().map(|column| column.dot(&column)).collect()
    }

    /// Of the products.
    pub fn log_determinant(&self) -> f64 {
        2.0 * self.lower.diag().iter().map(|pivot| pivot.ln()).sum::<f64>()
    }
}

impl Precision<'_> {
    /// The length that errors could give to a column which measures `length`.
    pub fn noise(&self, column: usize, length: f64) -> f64 {
        self.resolution * length + STORAGE_ERROR * self.weight.sqrt() * self.means[column].abs()
    }

    fn describe(&self, combination: &[f64], lengths: &[f64], noise: f64) -> Dependence {
        let last = combination.len() - 1;
        let least = noise.max(LEAST_PART * lengths[last]).min(0.1 * lengths[last]);
        let takes_part = |&i: &usize| i == last || (combination[i] * lengths[i]).abs() > least;
        let columns: Vec<usize> = (0..=last).filter(takes_part).collect();
        let constant: f64 = columns.iter().map(|&i| combination[i] * self.means[i]).sum();
        // Each factor is in doubt by noise over length, which its column's mean magnifies.
        let others = columns.iter().filter(|&&i| i != last);
        let magnified: f64 = others.map(|&i| self.means[i].abs() / lengths[i]).sum();
        let doubt = noise * (self.weight.sqrt().recip() + magnified);
        Dependence { columns, with_intercept: constant.abs() > doubt }
    }
}

/// Cholesky's lower triangle, with a zero column for each column that has nothing of its own.
pub fn square_root(products: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
    monitor.reserve(8.0 * products.len() as f64)?;
    vectorized!(simd => factorize(simd, products, monitor))
}

#[simd]
fn factorize<S: Simd>(
    simd: S,
    products: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let size = products.nrows();
    let mut lower = vec![0.0; size * size];
    for i in 0..size {
        monitor.check()?;
        let (done, cells) = lower.split_at_mut(i * size);
        for (j, earlier) in done.chunks_exact(size).enumerate() {
            if earlier[j] > 0.0 {
                cells[j] = (products[[i, j]] - dot(simd, &cells[..j], &earlier[..j])) / earlier[j];
            }
        }
        let own = products[[i, i]] - dot(simd, &cells[..i], &cells[..i]);
        if own > 16.0 * f64::EPSILON * products[[i, i]] {
            cells[i] = own.sqrt();
        }
    }
    Ok(Array2::from_shape_vec((size, size), lower).expect("the cells fill a square"))
}

/// Each row of the inverse starts as the combination that leaves what is new in its column. That
/// is nothing, when the noise of the columns combined could account for it.
#[simd]
fn invert<S: Simd>(
    simd: S,
    lower: ArrayView2<f64>,
    precision: Precision,
    monitor: &dyn Monitor,
) -> Result<Result<Array2<f64>, Dependence>, Halt> {
    let size = lower.nrows();
    let (mut inverse, mut lengths) = (vec![0.0; size * size], Vec::with_capacity(size));
    for i in 0..size {
        monitor.check()?;
        let factors = row(lower, i);
        lengths.push(dot(simd, factors, factors).sqrt());
        let (done, rest) = inverse.split_at_mut(i * size);
        let combination = &mut rest[..=i];
        combination[i] = 1.0;
        for (j, earlier) in done.chunks_exact(size).enumerate() {
            add_scaled(combination, -factors[j], &earlier[..=j]);
        }
        let noises = (0..=i).map(|j| combination[j] * precision.noise(j, lengths[j]));
        let noise = noises.map(|noise| noise * noise).sum::<f64>().sqrt();
        if noise.is_nan() || factors[i] <= noise {
            return Ok(Err(precision.describe(combination, &lengths, noise)));
        }
        combination.iter_mut().for_each(|cell| *cell /= factors[i]);
    }
    Ok(Ok(Array2::from_shape_vec((size, size), inverse).expect("the cells fill a square")))
}

/// BLAS's axpy: `sums += factor * terms`, as far as the shorter goes. Runs of four suit short rows
/// better than the compiler's own unrolling does.
#[inline(always)]
pub fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    let length = sums.len().min(terms.len());
    let (sums, terms) = (sums[..length].as_chunks_mut::<4>(), terms[..length].as_chunks::<4>());
    for (sums, terms) in sums.0.iter_mut().zip(terms.0) {
        *sums = std::array::from_fn(|lane| sums[lane] + factor * terms[lane]);
    }
    for (sum, term) in sums.1.iter_mut().zip(terms.1) {
        *sum += factor * term;
    }
}
