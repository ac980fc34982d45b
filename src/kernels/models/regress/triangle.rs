//! Householder's QR of the rows, a block at a time, keeping only the triangle. It has twice the
//! digits that the cross-products have, for designs that need them.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, s};

use super::{Error, Problem, precision};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::cholesky::{Whitening, add_scaled};
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::moments::{Moments, stripes};

const BLOCK: usize = 256;
/// Cholesky's method keeps ten digits when this share of each column's length is its own.
pub const WELL_CONDITIONED: f64 = 3e-3;
/// The share of a column's length that the rounding in the reflections can amount to.
pub const RESOLUTION: f64 = 1e-13;

/// The lower triangular factor of `moments.products`: from them if that is accurate.
pub fn of(
    problem: &Problem,
    moments: &Moments,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let easy = precision(moments, WELL_CONDITIONED);
    match Whitening::of_products(moments.products.view(), easy, monitor)? {
        Ok(whitening) => Ok(whitening.lower),
        Err(_) => from_rows(problem, moments, monitor),
    }
}

/// From the factor of the inputs and the target. Fails if the inputs depend on one another.
pub fn whiten_inputs(
    lower: &Array2<f64>,
    moments: &Moments,
    monitor: &dyn Monitor,
) -> Result<Whitening, Error> {
    let of_inputs = lower.slice(s![..-1, ..-1]).to_owned();
    Whitening::of_factor(of_inputs, precision(moments, RESOLUTION), monitor)?
        .map_err(Error::Dependent)
}

/// The factor of `moments.products`, computed from the rows themselves.
pub fn from_rows(
    problem: &Problem,
    moments: &Moments,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    // A first column for the intercept takes up the rounding of the means.
    let (sample, size) = (problem.sample(), moments.means.len() + 1);
    let means = moments.means.to_vec();
    let work = problem.y.len().saturating_mul(size * size / 4);
    let parts = par_map(stripes(problem.y.len(), 4 * size), work, |stripe| {
        let (mut upper, mut cells) = (Array2::zeros((size, size)), vec![0.0; size]);
        cells[0] = f64::from(problem.intercept);
        for block in blocks(stripe.len(), BLOCK) {
            let mut columns = vec![0.0; size * block.len()];
            for (index, position) in stripe.clone().skip(block.start).take(BLOCK).enumerate() {
                sample.deviations(position, &means, &mut cells[1..]);
                let root = sample.weight(position).sqrt();
                let places = columns[index..].iter_mut().step_by(block.len());
                places.zip(&cells).for_each(|(place, cell)| *place = root * cell);
            }
            vectorized!(simd => absorb(simd, &mut upper, &mut columns, monitor))?;
        }
        Ok::<_, Halt>(upper)
    })?;
    let mut parts = parts.into_iter();
    let mut upper = parts.next().expect("there is a row");
    for part in parts {
        let mut columns: Vec<f64> = part.t().iter().copied().collect();
        vectorized!(simd => absorb(simd, &mut upper, &mut columns, monitor))?;
    }
    Ok(upper.slice(s![1.., 1..]).t().as_standard_layout().into_owned())
}

/// Reflects more rows, stored by column, into the triangle, whose diagonal stays non-negative.
#[simd]
fn absorb<S: Simd>(
    simd: S,
    upper: &mut Array2<f64>,
    columns: &mut [f64],
    monitor: &dyn Monitor,
) -> Result<(), Halt> {
    let rows = columns.len() / upper.nrows();
    for (j, mut top) in upper.outer_iter_mut().enumerate() {
        monitor.check()?;
        let (reflector, later) = columns[j * rows..].split_at_mut(rows);
        let squares = dot(simd, reflector, reflector);
        if squares < f64::MIN_POSITIVE {
            continue;
        }
        let length = (top[j] * top[j] + squares).sqrt();
        let head = top[j] + length;
        reflector.iter_mut().for_each(|cell| *cell /= head);
        top[j] = length;
        for (top, column) in top.iter_mut().skip(j + 1).zip(later.chunks_exact_mut(rows)) {
            let along = (*top + dot(simd, reflector, column)) * (head / length);
            *top = along - *top;
            add_scaled(column, -along, reflector);
        }
    }
    Ok(())
}
