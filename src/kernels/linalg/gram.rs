//! The Gram matrix of a few long vectors (SYRK), which are never held whole.

use std::ops::Range;

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::products::{as_faer, as_faer_mut};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};

/// The cells of each vector that are multiplied at a time; fewer if that would be too long to wait for.
const DEPTH: usize = 256;
const BLOCK_WORK: usize = 1 << 31;
/// Each has a table of its own.
const MAX_STRIPES: usize = 4;

/// Writes these cells of every vector, one vector in each row.
pub type Fill<'a> = dyn Fn(Range<usize>, ArrayViewMut2<f64>) + Sync + 'a;

/// The inner products of `count` vectors of some `length`.
pub fn gram(
    (count, length): (usize, usize),
    fill: &Fill,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let depth = (BLOCK_WORK / count.pow(2).max(1)).clamp(16, DEPTH).min(length.max(1));
    let stripes: usize = 1 << (length / depth).clamp(1, MAX_STRIPES).ilog2();
    monitor.reserve(8.0 * stripes as f64 * count as f64 * (count + depth) as f64)?;
    let work = count.pow(2).saturating_mul(length) / 16;
    let tables = par_map(blocks(length, length.div_ceil(stripes).max(1)), work, |stripe| {
        let (mut table, mut cells) = (Array2::zeros((count, count)), Array2::zeros((count, depth)));
        for block in blocks(stripe.len(), depth) {
            monitor.check()?;
            let mut cells = cells.slice_mut(s![.., ..block.len()]);
            fill(stripe.start + block.start..stripe.start + block.end, cells.view_mut());
            triangular::matmul(
                as_faer_mut(table.view_mut().reversed_axes()),
                BlockStructure::TriangularLower,
                Accum::Add,
                as_faer(cells.view()),
                BlockStructure::Rectangular,
                as_faer(cells.t()),
                BlockStructure::Rectangular,
                1.0,
                Par::Seq,
            );
        }
        Ok::<_, Halt>(table)
    })?;
    let sum = tables.into_iter().reduce(|sum, table| sum + table);
    let mut table = sum.unwrap_or_else(|| Array2::zeros((count, count)));
    for i in 0..table.nrows() {
        (0..i).for_each(|j| table[[i, j]] = table[[j, i]]);
    }
    Ok(table)
}

/// `vectors @ transpose(vectors)`.
pub fn gram_of_rows(vectors: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
    gram(vectors.dim(), &|block, mut cells| cells.assign(&vectors.slice(s![.., block])), monitor)
}
