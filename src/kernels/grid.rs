//! Bounds on Euclidean distances, from rows snapped to a grid of 16-bit whole numbers.
//!
//! Squared distances on the grid are exact in 32 bits, and on x86 come twice as fast as products of
//! 32-bit floats. Snapping moves a row by at most half a step in each of its `d` columns, so by the
//! triangle inequality a distance changes by at most `sqrt(d)` steps. A row outside the grid's ball
//! is first pulled onto it; that never lengthens a distance, so lower bounds hold for every row.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};
use ndarray::ArrayView2;

use crate::kernels::panels::Strip;
use crate::kernels::simd::dot;

/// No snapped row is longer than this, so that a squared distance stays below 2^31.
const LONGEST: f64 = 23_000.0;

/// The rows that `squared_steps` takes at once: with their sums they fill the registers.
pub const TILE: usize = 4;

#[derive(Clone, Debug)]
pub struct Grid {
    origin: Vec<f64>,
    steps_per_unit: f64,
    /// The most steps by which snapping changes a distance, with room for the floats' rounding.
    slack: f64,
}

impl Grid {
    /// A grid over the ball of `radius` around `origin`.
    pub fn new(origin: Vec<f64>, radius: f64) -> Self {
        let slack = (origin.len() as f64).sqrt() + 0.01;
        let steps_per_unit = if radius.is_normal() { (LONGEST - slack) / radius } else { 1.0 };
        Self { origin, steps_per_unit, slack }
    }

    /// The length of a snapped row: its cells in pairs, then its squared norm.
    pub fn words(&self) -> usize {
        self.origin.len().div_ceil(2) + 1
    }

    /// Snaps rows one after another into `out`.
    #[inline(always)]
    pub fn snap<'a, S: Simd>(
        &self,
        simd: S,
        rows: impl Iterator<Item = &'a [f64]>,
        out: &mut [i32],
    ) {
        // Adding this leaves the nearest whole number in the low bits of the sum.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let reach = LONGEST - self.slack;
        let mut steps = vec![0.0; self.origin.len().next_multiple_of(2)];
        for (row, words) in rows.zip(out.chunks_exact_mut(self.words())) {
            for ((step, cell), origin) in steps.iter_mut().zip(row).zip(&self.origin) {
                *step = ((cell - origin) * self.steps_per_unit).clamp(-LONGEST, LONGEST);
            }
            let pull = (reach / dot(simd, &steps, &steps).sqrt()).min(1.0);
            let mut norm = 0;
            for (word, pair) in words.iter_mut().zip(steps.as_chunks::<2>().0) {
                let low = (pair[0] * pull + ROUNDER).to_bits() as i32;
                let high = (pair[1] * pull + ROUNDER).to_bits() as i32;
                *word = (low & 0xffff) | (high << 16);
                norm += low * low + high * high;
            }
            words[steps.len() / 2] = norm;
        }
    }

    /// Rows whose squared steps exceed this are certainly farther apart than `distance`.
    #[inline(always)]
    pub fn limit(&self, distance: f64) -> i32 {
        (distance * self.steps_per_unit + self.slack).powi(2) as i32
    }

    /// The least by which the `far` pair's distance exceeds the `near` pair's, given their squared
    /// steps. The near pair must lie within the ball.
    #[inline(always)]
    pub fn least_lead(&self, near: i32, far: i32) -> f64 {
        // The roots are in 32 bits, which costs under a hundredth of a step: `slack` allows for it.
        let steps = f64::from((far as f32).sqrt() - (near as f32).sqrt());
        (steps - 2.0 * self.slack) * self.steps_per_unit.recip()
    }
}

/// The squared grid distances from `TILE` snapped rows, back to back, to those of a panel.
#[inline(always)]
pub fn squared_steps<S: Simd>(simd: S, panel: &[Strip<i32>], tile: &[i32]) -> [i32x16<S>; TILE] {
    let pairs = panel.len() - 1;
    let rows: [&[i32]; TILE] = std::array::from_fn(|index| &tile[index * panel.len()..][..=pairs]);
    let mut sums = [i32x16::splat(simd, 0); TILE];
    // Four words a turn leave the loop's own instructions a small share of the work.
    let (runs, rest) = panel[..pairs].as_chunks::<4>();
    for (run, strips) in runs.iter().enumerate() {
        let words = rows.map(|row| &row[..pairs].as_chunks::<4>().0[run]);
        for (offset, strip) in strips.iter().enumerate() {
            add_products(simd, &mut sums, strip, words.map(|words| words[offset]));
        }
    }
    for (word, strip) in (pairs - rest.len()..).zip(rest) {
        add_products(simd, &mut sums, strip, rows.map(|row| row[word]));
    }
    let norms = i32x16::from_slice(simd, &panel[pairs].0);
    for index in 0..TILE {
        sums[index] = norms + rows[index][pairs] - (sums[index] + sums[index]);
    }
    sums
}

#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    sums: &mut [i32x16<S>; TILE],
    strip: &Strip<i32>,
    words: [i32; TILE],
) {
    let cells: i16x32<S> = i32x16::from_slice(simd, &strip.0).bitcast();
    for index in 0..TILE {
        let pair: i16x32<S> = i32x16::splat(simd, words[index]).bitcast();
        sums[index] += cells.pairwise_dot_product(pair);
    }
}

/// A point amid the rows that outliers cannot drag away: each column's median over a few rows.
pub fn middle(rows: ArrayView2<f64>) -> Vec<f64> {
    let stride = rows.nrows().div_ceil(31);
    let medians = rows.columns().into_iter().map(|column| {
        let mut cells: Vec<f64> = (0..column.len()).step_by(stride).map(|at| column[at]).collect();
        let half = cells.len() / 2;
        *cells.select_nth_unstable_by(half, f64::total_cmp).1
    });
    medians.collect()
}
