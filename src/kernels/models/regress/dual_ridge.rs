//! Ridge regression with more columns than rows, through its dual: one linear system in the rows' Gram
//! matrix. The data is never copied.
//!
//! Nearly all the work is that matrix, so only a rough one is made, and factorised in single
//! precision. Iterative refinement against the data itself then gives the answer all its digits.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::{Par, linalg::triangular_solve};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::elastic_net::TOLERANCE;
use super::standardized::Scaling;
use super::{Error, Fit, Problem, through_means};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::products::{as_faer, as_faer_mut};
use crate::kernels::linalg::rough_gram::rough_gram;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};

/// The columns that are read twice while they are in the cache.
const BLOCK: usize = 512;
/// A refinement that leaves more of the error than this is not worth going on with.
const SLOWEST_CONTRACTION: f64 = 0.3;
/// A Gram matrix with more rows takes long enough to factorise that someone may want to stop it.
const LONG_FACTORIZATION: usize = 2000;

/// `None` if the ridge is too faint for so rough a matrix.
pub(super) fn fit(
    problem: &Problem,
    ridge: f64,
    monitor: &dyn Monitor,
) -> Result<Option<Fit>, Error> {
    let design = problem.design();
    let scaling = Scaling::new(design.marginals(monitor)?, design.counted_rows());
    let (roots, deviations) = (scaling.roots(problem), scaling.deviations(problem));
    let inputs = Inputs {
        x: problem.x,
        roots: &roots,
        means: &scaling.marginals.means.to_vec(),
        factors: &scaling.factors.to_vec(),
    };
    // Centring leaves the Gram matrix nothing along this direction, in which the target has no part.
    // Filling that in changes no answer.
    let constant = &roots * f64::from(problem.intercept);
    let Some(factor) = inputs.factorize(ridge, &constant, monitor)? else { return Ok(None) };

    let target = &deviations * &roots;
    let (mut duals, mut gap) = (Array1::<f64>::zeros(target.len()), target.clone());
    loop {
        let before = length(&gap);
        duals += &solve(&factor, &gap);
        let (slopes, fitted) = inputs.line_of(&duals, monitor)?;
        let residuals = &deviations - &fitted;
        let weighted = &residuals * &roots;
        gap = &weighted - &duals * ridge - &constant * constant.dot(&duals);
        // No input is longer than 1, so no part of the gradient is larger than the gap.
        if length(&gap) <= TOLERANCE * (length(&target) + slopes.abs().sum()) {
            let marginals = &scaling.marginals;
            let line = through_means(marginals, (slopes * &scaling.factors).view());
            let errors = (residuals.to_vec(), marginals.weight * weighted.dot(&weighted));
            return Fit::new(problem, marginals, line, errors, monitor).map(Some);
        }
        if length(&gap).is_nan() || length(&gap) >= SLOWEST_CONTRACTION * before {
            return Ok(None);
        }
    }
}

fn length(vector: &Array1<f64>) -> f64 {
    vector.dot(vector).sqrt()
}

/// By the upper triangle `factor`, to single precision.
fn solve(factor: &Array2<f32>, vector: &Array1<f64>) -> Array1<f64> {
    let unit = length(vector).max(f64::MIN_POSITIVE);
    let mut cells = vector.mapv(|cell| (cell / unit) as f32).insert_axis(Axis(1));
    let (upper, mut column) = (as_faer(factor.view()), as_faer_mut(cells.view_mut()));
    triangular_solve::solve_lower_triangular_in_place(upper.transpose(), column.as_mut(), Par::Seq);
    triangular_solve::solve_upper_triangular_in_place(upper, column, Par::Seq);
    cells.iter().map(|&cell| f64::from(cell) * unit).collect()
}

/// The standardised inputs, as the data and what is to be done to it.
struct Inputs<'a> {
    x: ArrayView2<'a, f64>,
    roots: &'a Array1<f64>,
    means: &'a [f64],
    factors: &'a [f64],
}

impl Inputs<'_> {
    /// The upper Cholesky factor of the rows' Gram matrix, with the ridge and one more column.
    fn factorize(
        &self,
        ridge: f64,
        column: &Array1<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Option<Array2<f32>>, Halt> {
        let fill = |at, columns, out: &mut [f64]| {
            vectorized!(simd => standardize(simd, self, at, columns, out));
        };
        let (mut gram, column) =
            (rough_gram(self.x.dim(), &fill, monitor)?, column.mapv(|c| c as f32));
        gram.outer_iter_mut().zip(&column).for_each(|(mut row, &c)| row.scaled_add(c, &column));
        gram.diag_mut().mapv_inplace(|cell| cell + ridge as f32);
        Ok(interrupt::abandonable(gram.nrows() >= LONG_FACTORIZATION, move || {
            let params = Default::default();
            let space =
                llt::factor::cholesky_in_place_scratch::<f32>(gram.nrows(), Par::Seq, params);
            let (lower, mut buffer) =
                (as_faer_mut(gram.view_mut().reversed_axes()), MemBuffer::new(space));
            let stack = MemStack::new(&mut buffer);
            llt::factor::cholesky_in_place(lower, Default::default(), Par::Seq, stack, params)
                .ok()?;
            Some(gram)
        }))
    }

    /// The slopes that `duals` stand for, and what they add to the mean in each row.
    fn line_of(
        &self,
        duals: &Array1<f64>,
        monitor: &dyn Monitor,
    ) -> Result<(Array1<f64>, Array1<f64>), Halt> {
        let shares = (duals * self.roots).to_vec();
        let parts = par_map(blocks(self.x.ncols(), BLOCK), self.x.len(), |columns| {
            monitor.check().map(|()| vectorized!(simd => line_part(simd, self, &shares, columns)))
        })?;
        let (mut slopes, mut fitted) = (Vec::new(), Array1::zeros(shares.len()));
        for (own_slopes, own_fitted) in parts {
            slopes.extend(own_slopes);
            fitted += &own_fitted;
        }
        Ok((slopes.into(), fitted))
    }
}

#[simd]
fn standardize<S: Simd>(
    _simd: S,
    inputs: &Inputs,
    at: usize,
    columns: Range<usize>,
    out: &mut [f64],
) {
    let (means, factors) = (&inputs.means[columns.clone()], &inputs.factors[columns.clone()]);
    let (cells, root) = (&row(inputs.x, at)[columns], inputs.roots[at]);
    for (((out, cell), mean), factor) in out.iter_mut().zip(cells).zip(means).zip(factors) {
        *out = (cell - mean) * factor * root;
    }
}

#[simd]
fn line_part<S: Simd>(
    simd: S,
    inputs: &Inputs,
    shares: &[f64],
    columns: Range<usize>,
) -> (Vec<f64>, Array1<f64>) {
    let (means, factors) = (&inputs.means[columns.clone()], &inputs.factors[columns.clone()]);
    let mut slopes = vec![0.0; columns.len()];
    for (at, share) in shares.iter().enumerate() {
        let cells = &row(inputs.x, at)[columns.clone()];
        for ((slope, cell), mean) in slopes.iter_mut().zip(cells).zip(means) {
            *slope += share * (cell - mean);
        }
    }
    slopes.iter_mut().zip(factors).for_each(|(slope, factor)| *slope *= factor);
    let per_unit = Vec::from_iter(slopes.iter().zip(factors).map(|(slope, factor)| slope * factor));
    let (mut fitted, mut centred) = (Array1::zeros(shares.len()), vec![0.0; columns.len()]);
    for at in 0..shares.len() {
        let cells = &row(inputs.x, at)[columns.clone()];
        for ((out, cell), mean) in centred.iter_mut().zip(cells).zip(means) {
            *out = cell - mean;
        }
        fitted[at] = dot(simd, &centred, &per_unit);
    }
    (slopes, fitted)
}
