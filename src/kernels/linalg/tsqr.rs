//! Tall-skinny QR (TSQR): Householder reflections of the rows, a block at a time, keeping only the
//! triangle. It has twice the digits that the cross-products have.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView1, s};

use super::cholesky::add_scaled;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::moments::{Sample, stripes};

const BLOCK: usize = 256;

/// The lower triangular factor of the sample's cross-products about `means`. There is a row.
pub fn lower_factor(
    sample: Sample,
    means: ArrayView1<f64>,
    has_intercept: bool,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    // A first column for the intercept takes up the rounding of the means.
    let (rows, size, means) = (sample.x.nrows(), means.len() + 1, means.to_vec());
    let stripes: Vec<_> = stripes(rows, 4 * size).collect();
    monitor.reserve(8.0 * (stripes.len() + 2) as f64 * size as f64 * (size + BLOCK) as f64)?;
    let work = rows.saturating_mul(size * size / 4);
    let parts = par_map(stripes.into_iter(), work, |stripe| {
        let (mut upper, mut cells) = (Array2::zeros((size, size)), vec![0.0; size]);
        cells[0] = f64::from(has_intercept);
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
