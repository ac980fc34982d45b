//! Kernel expansions, which are weighted sums of kernel values: a machine's output, and the change
//! in it during training.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, Axis};

use super::Kernel;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, row};
use crate::kernels::simd::{dot, vectorized};

/// A vector's position and its coefficient.
pub type Term = (usize, f64);

/// A job takes its panels through the vectors in batches that stay in the nearest cache.
const JOB_PANELS: usize = 8;
const BATCH: usize = 64;

/// Points × sums: `Σ coefficient × kernel(vector, point)` for each list of ascending terms. A kernel
/// value is computed once, however many sums use it.
pub fn evaluate(
    kernel: Kernel,
    vectors: ArrayView2<f64>,
    sums: &[&[Term]],
    points: &Panels,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let mut out = Array2::zeros((points.rows(), sums.len()));
    let jobs = blocks(points.count(), JOB_PANELS)
        .zip(out.axis_chunks_iter_mut(Axis(0), JOB_PANELS * WIDTH));
    par_map(jobs, vectors.len().saturating_mul(points.rows()), |(indices, mut out)| {
        let panels: Vec<_> = indices.map(|index| points.panel(index)).collect();
        let totals = vectorized!(simd => add_up(simd, kernel, vectors, sums, &panels, monitor))?;
        for ((point, sum), cell) in out.indexed_iter_mut() {
            *cell = totals[point / WIDTH * sums.len() + sum].0[point % WIDTH];
        }
        Ok(())
    })?;
    Ok(out)
}

/// A strip for each panel and sum.
#[simd]
fn add_up<S: Simd>(
    simd: S,
    kernel: Kernel,
    vectors: ArrayView2<f64>,
    sums: &[&[Term]],
    panels: &[&[Strip<f64>]],
    monitor: &dyn Monitor,
) -> Result<Vec<Strip<f64>>, Halt> {
    let mut totals = vec![Strip::default(); panels.len() * sums.len()];
    let mut values = [Strip::default(); BATCH];
    let mut remaining = sums.to_vec();
    for batch in blocks(vectors.nrows(), BATCH) {
        monitor.check()?;
        let rows: Vec<_> = batch.clone().map(|position| row(vectors, position)).collect();
        let due: Vec<_> = remaining.iter_mut().map(|terms| take_before(terms, batch.end)).collect();
        for (panel, totals) in panels.iter().zip(totals.chunks_exact_mut(sums.len())) {
            kernel.values(simd, panel, &rows, &mut values);
            // Among many classes, most machines have no term in a batch.
            for (terms, total) in due.iter().zip(totals).filter(|(terms, _)| !terms.is_empty()) {
                let mut sum = total.load(simd);
                for &(position, coefficient) in *terms {
                    let value = values[position - batch.start].load(simd);
                    let factor = f64x8::splat(simd, coefficient);
                    sum = [value[0].mul_add(factor, sum[0]), value[1].mul_add(factor, sum[1])];
                }
                *total = Strip::from_halves(sum);
            }
        }
    }
    Ok(totals)
}

/// Splits off the terms whose positions are below `end`.
fn take_before<'a>(terms: &mut &'a [Term], end: usize) -> &'a [Term] {
    let (before, rest) = terms.split_at(terms.partition_point(|&(position, _)| position < end));
    *terms = rest;
    before
}

/// `Σ coefficient × vector`: under a linear kernel, the one vector that stands for them all.
pub fn collapse(vectors: ArrayView2<f64>, terms: &[Term]) -> Vec<f64> {
    let mut weights = vec![0.0; vectors.ncols()];
    for &(position, coefficient) in terms {
        for (weight, cell) in weights.iter_mut().zip(row(vectors, position)) {
            *weight += coefficient * cell;
        }
    }
    weights
}

/// Points × machines: each point's product with each machine's collapsed weights.
pub fn linear_values(
    points: ArrayView2<f64>,
    weights: &[&[f64]],
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let mut out = Array2::zeros((points.nrows(), weights.len()));
    for (at, mut values) in out.rows_mut().into_iter().enumerate() {
        monitor.check()?;
        for (value, weights) in values.iter_mut().zip(weights) {
            *value = vectorized!(simd => dot(simd, row(points, at), weights));
        }
    }
    Ok(out)
}
