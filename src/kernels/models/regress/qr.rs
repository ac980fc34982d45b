//! Tall-skinny Householder QR of the rows, a block at a time, keeping only the triangle R. It has
//! twice the digits that the cross-products have, for designs that need them.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, s};

use super::design::{Design, Marginals};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::cholesky::add_scaled;
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::moments::stripes;

const BLOCK: usize = 256;
/// The fraction of a column's length that the rounding in the reflections can amount to.
pub const RESOLUTION: f64 = 1e-13;

/// The transpose of R: a lower triangular factor of the design's cross-products.
pub fn lower_factor(
    design: &Design,
    marginals: &Marginals,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    // A first column for the intercept takes up the rounding of the means.
    let (sample, size) = (design.sample, marginals.means.len() + 1);
    let (rows, means) = (sample.x.nrows(), marginals.means.to_vec());
    let work = rows.saturating_mul(size * size / 4);
    let parts = par_map(stripes(rows, 4 * size), work, |stripe| {
        let (mut upper, mut cells) = (Array2::zeros((size, size)), vec![0.0; size]);
        cells[0] = f64::from(design.intercept);
        for block in blocks(stripe.len(), BLOCK) {
            let mut columns = vec![0.0; size * block.len()];
            for (index, position) in stripe.clone().skip(block.start).take(BLOCK).enumerate() {
                sample.deviations(position, &means, &mut cells[1..]);
                let root = sample.weight(position).sqrt();
                let places = columns[index..].iter_mut().step_by(block.len());
                places.zip(&cells).for_each(|(place, cell)| *place = root * cell);
            }
            vectorized!(simd => update_triangle(simd, &mut upper, &mut columns, monitor))?;
        }
        Ok::<_, Halt>(upper)
    })?;
    let mut parts = parts.into_iter();
    let mut upper = parts.next().expect("there is a row");
    for part in parts {
        let mut columns: Vec<f64> = part.t().iter().copied().collect();
        vectorized!(simd => update_triangle(simd, &mut upper, &mut columns, monitor))?;
    }
    let mut lower = upper.slice(s![1.., 1..]).t().as_standard_layout().into_owned();
    marginals.clear_constants(&mut lower);
    Ok(lower)
}

/// Reflects more rows, stored by column, into the triangle, whose diagonal stays non-negative.
#[simd]
fn update_triangle<S: Simd>(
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
