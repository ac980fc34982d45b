//! Scalar quantization: bounds on distances, from rows rounded to a grid of 16-bit whole numbers.
//!
//! Squared distances on the grid are exact in 32 bits, and on x86 come twice as fast as products of
//! 32-bit floats. Rounding moves a row by at most half a step in each of its `d` columns, so by the
//! triangle inequality a distance changes by at most `sqrt(d)` steps. A row outside the grid's ball
//! is first pulled onto it; that never lengthens a distance, so lower bounds hold for every row.
//!
//! For Manhattan distances the ball is a cube, and quantizing changes a distance by at most `d` steps.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};
use ndarray::ArrayView2;

use super::distances::Metric;
use crate::kernels::simd::dot;
use crate::kernels::simd::panels::{Strip, WIDTH};

/// No quantized row is longer than this, so that a squared distance stays below 2^31.
const LONGEST: f64 = 23_000.0;

/// No cell of the cube is larger than this, so that four of them add up within 16 bits.
const LARGEST_CELL: f64 = 8191.0;

/// Adding this leaves the nearest whole number in the low bits of the sum.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The rows that `squared_steps` takes at once: with their sums they fill the registers.
pub const TILE: usize = 4;

#[derive(Clone, Debug)]
pub struct Quantizer {
    origin: Vec<f64>,
    is_cube: bool,
    /// The steps from the origin to the edge.
    extent: f64,
    steps_per_unit: f64,
    /// The most steps by which quantizing changes a distance, with room for the floats' rounding.
    slack: f64,
}

impl Quantizer {
    /// A grid over the ball of `radius` around `origin`.
    pub fn new(origin: Vec<f64>, radius: f64, metric: Metric) -> Self {
        let (columns, is_cube) = (origin.len() as f64, metric == Metric::Manhattan);
        let slack = if is_cube { columns } else { columns.sqrt() } + 0.01;
        let extent = if is_cube {
            LARGEST_CELL.min(f64::from(1 << 29) / columns).floor()
        } else {
            LONGEST - slack
        };
        let steps_per_unit = if radius.is_normal() { extent / radius } else { 1.0 };
        Self { origin, is_cube, extent, steps_per_unit, slack }
    }

    /// The length of a quantized row: its cells in pairs, then its squared norm, or in a cube its sum.
    pub fn words(&self) -> usize {
        self.origin.len().div_ceil(2) + 1
    }

    /// Quantizes rows one after another into `out`.
    #[inline(always)]
    pub fn quantize<'a, S: Simd>(
        &self,
        simd: S,
        rows: impl Iterator<Item = &'a [f64]>,
        out: &mut [i32],
    ) {
        let extent = self.extent;
        let mut steps = vec![0.0; self.origin.len().next_multiple_of(2)];
        for (row, words) in rows.zip(out.chunks_exact_mut(self.words())) {
            for ((step, cell), origin) in steps.iter_mut().zip(row).zip(&self.origin) {
                *step = ((cell - origin) * self.steps_per_unit).clamp(-extent, extent);
            }
            let shrink = if self.is_cube {
                1.0
            } else {
                (extent / dot(simd, &steps, &steps).sqrt()).min(1.0)
            };
            let mut norm = 0;
            for (word, pair) in words.iter_mut().zip(steps.as_chunks::<2>().0) {
                let low = (pair[0] * shrink + ROUNDER).to_bits() as i32;
                let high = (pair[1] * shrink + ROUNDER).to_bits() as i32;
                *word = (low & 0xffff) | (high << 16);
                norm += if self.is_cube { low + high } else { low * low + high * high };
            }
            words[steps.len() / 2] = norm;
        }
    }

    /// The keys, in steps, from `TILE` quantized rows to those of a panel.
    #[inline(always)]
    pub fn keys<S: Simd>(&self, simd: S, panel: &[Strip<i32>], tile: &[i32]) -> [i32x16<S>; TILE] {
        if self.is_cube {
            expand::<S, true>(simd, panel, tile)
        } else {
            squared_steps(simd, panel, tile)
        }
    }

    /// Rows whose key in steps exceeds this certainly have a true key above `key`.
    #[inline(always)]
    pub fn limit(&self, key: f64) -> i32 {
        if self.is_cube {
            (key * self.steps_per_unit + self.slack) as i32
        } else {
            (key.sqrt() * self.steps_per_unit + self.slack).powi(2) as i32
        }
    }

    /// Looser limits for squared distances, which take no root: `(a + b)² ≤ (1 + 1/m) a² + (1 + m) b²`.
    #[inline(always)]
    pub fn loose_limits(&self, squares: &[f64; WIDTH]) -> [i32; WIDTH] {
        const M: f64 = 64.0;
        let (scale, floor) =
            ((1.0 + 1.0 / M) * self.steps_per_unit.powi(2), (1.0 + M) * self.slack.powi(2));
        let mut limits = [0; WIDTH];
        for (limit, square) in limits.iter_mut().zip(squares) {
            *limit = ((square * scale + floor).min(f64::from(i32::MAX)) + ROUNDER).to_bits() as i32;
        }
        limits
    }

    /// The least by which the `far` pair's distance exceeds the `near` pair's, given their squared
    /// steps. The near pair must lie within the ball.
    #[inline(always)]
    pub fn margin_lower_bound(&self, near: i32, far: i32) -> f64 {
        // The roots are in 32 bits, which costs under a hundredth of a step: `slack` allows for it.
        let steps = f64::from((far as f32).sqrt() - (near as f32).sqrt());
        (steps - 2.0 * self.slack) * self.steps_per_unit.recip()
    }
}

/// The squared grid distances from `TILE` quantized rows, back to back, to those of a panel.
#[inline(always)]
pub fn squared_steps<S: Simd>(simd: S, panel: &[Strip<i32>], tile: &[i32]) -> [i32x16<S>; TILE] {
    expand::<S, false>(simd, panel, tile)
}

/// Sums `(a - b)² = a² + b² - 2ab`, or in a cube `|a - b| = a + b - 2 min(a, b)`, over the columns.
#[inline(always)]
fn expand<S: Simd, const CUBE: bool>(
    simd: S,
    panel: &[Strip<i32>],
    tile: &[i32],
) -> [i32x16<S>; TILE] {
    let pairs = panel.len() - 1;
    let rows: [&[i32]; TILE] = std::array::from_fn(|index| &tile[index * panel.len()..][..=pairs]);
    let mut sums = [i32x16::splat(simd, 0); TILE];
    // Four words a turn leave the loop's own instructions a small fraction of the work.
    let (runs, rest) = panel[..pairs].as_chunks::<4>();
    for (run, strips) in runs.iter().enumerate() {
        let words = rows.map(|row| &row[..pairs].as_chunks::<4>().0[run]);
        add_terms::<S, CUBE, 4>(simd, &mut sums, strips, words);
    }
    for (word, strip) in (pairs - rest.len()..).zip(rest) {
        let words = rows.map(|row| std::array::from_ref(&row[word]));
        add_terms::<S, CUBE, 1>(simd, &mut sums, std::array::from_ref(strip), words);
    }
    let norms = i32x16::from_slice(simd, &panel[pairs].0);
    for index in 0..TILE {
        sums[index] = norms + rows[index][pairs] - (sums[index] + sums[index]);
    }
    sums
}

#[inline(always)]
fn add_terms<S: Simd, const CUBE: bool, const WORDS: usize>(
    simd: S,
    sums: &mut [i32x16<S>; TILE],
    strips: &[Strip<i32>; WORDS],
    words: [&[i32; WORDS]; TILE],
) {
    let mut minima = [i16x32::splat(simd, 0); TILE];
    for (offset, strip) in strips.iter().enumerate() {
        let cells: i16x32<S> = i32x16::from_slice(simd, &strip.0).bitcast();
        for index in 0..TILE {
            let pair: i16x32<S> = i32x16::splat(simd, words[index][offset]).bitcast();
            if CUBE {
                minima[index] += cells.min(pair);
            } else {
                sums[index] += cells.pairwise_dot_product(pair);
            }
        }
    }
    if CUBE {
        for index in 0..TILE {
            sums[index] += minima[index].pairwise_dot_product(i16x32::splat(simd, 1));
        }
    }
}

/// A point amid the rows that outliers cannot drag away: each column's median over a few rows.
pub fn approximate_median(rows: ArrayView2<f64>) -> Vec<f64> {
    let stride = rows.nrows().div_ceil(31);
    let medians = rows.columns().into_iter().map(|column| {
        let mut cells: Vec<f64> = (0..column.len()).step_by(stride).map(|at| column[at]).collect();
        let half = cells.len() / 2;
        *cells.select_nth_unstable_by(half, f64::total_cmp).1
    });
    medians.collect()
}
