//! The whole kernel matrix, for a problem whose rounds keep asking for the same costly values.
//! Its arithmetic is that of `expansion`, so a fit is the same to the last bit with it or without.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::Kernel;
use super::expansion::Term;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{self, blocks, par_map};
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, row};
use crate::kernels::simd::vectorized;

/// LIBSVM's cache is as large.
const MOST_BYTES: f64 = 2e8;
/// With fewer columns, a value is worked out as soon as it is fetched from memory.
const LEAST_COLUMNS: usize = 16;
/// The rows that one job takes through each panel while that is in the nearest cache.
const JOB_ROWS: usize = 32;
const JOB_STRIPS: usize = 64;

pub struct KernelMatrix {
    /// Each holds `JOB_ROWS` rows, but for the last.
    bands: Vec<Vec<Strip<f64>>>,
    strips_in_row: usize,
}

impl KernelMatrix {
    /// Whether it pays to make one, now that so many values have been worked out without it.
    pub fn pays(kernel: Kernel, points: &Panels, values: f64, monitor: &dyn Monitor) -> bool {
        let cells = (points.rows() as f64).powi(2);
        kernel != Kernel::Linear
            && points.columns() >= LEAST_COLUMNS
            && values >= cells
            && 8.0 * cells <= MOST_BYTES
            // It must leave room for what cannot be done without.
            && monitor.reserve(4.0 * 8.0 * cells).is_ok()
    }

    pub fn new(
        kernel: Kernel,
        points: ArrayView2<f64>,
        panels: &Panels,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let bands = par_map(blocks(points.nrows(), JOB_ROWS), usize::MAX, |positions| {
            let rows: Vec<_> = positions.map(|position| row(points, position)).collect();
            monitor.check().map(|()| vectorized!(simd => band(simd, kernel, &rows, panels)))
        })?;
        Ok(Self { bands, strips_in_row: panels.count() })
    }

    #[inline(always)]
    pub fn row(&self, point: usize) -> &[Strip<f64>] {
        &self.bands[point / JOB_ROWS][point % JOB_ROWS * self.strips_in_row..][..self.strips_in_row]
    }

    /// `Σ coefficient × row`, padded to whole strips.
    pub fn combine(&self, terms: &[Term]) -> Vec<f64> {
        let cost = JOB_STRIPS * WIDTH * terms.len() / 8;
        let parts = parallel::generate(
            self.strips_in_row.div_ceil(JOB_STRIPS),
            cost,
            |job| vectorized!(simd => self.combine_strips(simd, terms, job * JOB_STRIPS)),
        );
        parts.iter().flatten().flat_map(|strip| strip.0).collect()
    }

    #[simd]
    fn combine_strips<S: Simd>(&self, simd: S, terms: &[Term], first: usize) -> Vec<Strip<f64>> {
        let mut totals = vec![Strip::default(); JOB_STRIPS.min(self.strips_in_row - first)];
        for &(point, coefficient) in terms {
            let factor = f64x8::splat(simd, coefficient);
            for (total, values) in totals.iter_mut().zip(&self.row(point)[first..]) {
                let (sum, value) = (total.load(simd), values.load(simd));
                *total = Strip::from_halves([
                    value[0].mul_add(factor, sum[0]),
                    value[1].mul_add(factor, sum[1]),
                ]);
            }
        }
        totals
    }
}

#[simd]
fn band<S: Simd>(simd: S, kernel: Kernel, rows: &[&[f64]], panels: &Panels) -> Vec<Strip<f64>> {
    let mut band = vec![Strip::default(); rows.len() * panels.count()];
    let mut values = [Strip::default(); JOB_ROWS];
    for index in 0..panels.count() {
        kernel.values(simd, panels.panel(index), rows, &mut values);
        for (strip, &value) in band[index..].iter_mut().step_by(panels.count()).zip(&values) {
            *strip = value;
        }
    }
    band
}
