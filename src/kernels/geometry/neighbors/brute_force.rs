//! Brute-force search, for many columns, by filter and refine: every row is compared in quantized
//! form, and the few that pass are measured exactly.

use std::ops::Range;

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::k_best::{Candidate, KBest};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::distances::{Metric, squared_distance};
use crate::kernels::geometry::quantized::{Quantizer, TILE, approximate_median};
use crate::kernels::simd::panels::{Strip, WIDTH, lanes_of, row, set_lane};
use crate::kernels::simd::vectorized;

/// The rows that one job quantizes: a whole number of panels.
const QUANTIZE_BLOCK: usize = 64 * WIDTH;

/// The panels that are filtered before any row is measured.
const WARM_UP_PANELS: usize = 128;

#[derive(Clone, Debug)]
pub struct BruteForce {
    metric: Metric,
    quantizer: Quantizer,
    /// The quantized training rows, panel after panel.
    strips: Vec<Strip<i32>>,
}

impl BruteForce {
    pub fn new(
        points: ArrayView2<f64>,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let quantizer = robust_quantizer(points, metric);
        let words = quantizer.words();
        let mut strips = vec![Strip::default(); points.nrows().div_ceil(WIDTH) * words];
        let parts = strips.chunks_mut(QUANTIZE_BLOCK / WIDTH * words);
        par_map(
            blocks(points.nrows(), QUANTIZE_BLOCK).zip(parts),
            points.len(),
            |(positions, part)| {
                let mut quantized = vec![0; positions.len() * words];
                let rows = positions.map(|position| row(points, position));
                vectorized!(simd => quantizer.quantize(simd, rows, &mut quantized));
                for (offset, point) in quantized.chunks_exact(words).enumerate() {
                    set_lane(&mut part[offset / WIDTH * words..], offset % WIDTH, point);
                }
                monitor.check()
            },
        )?;
        Ok(Self { metric, quantizer, strips })
    }

    /// The queries on the grid, filled up with its origin to a whole number of tiles.
    pub fn quantize(&self, queries: &[&[f64]]) -> Vec<i32> {
        let mut quantized = vec![0; queries.len().next_multiple_of(TILE) * self.quantizer.words()];
        vectorized!(simd => self.quantizer.quantize(simd, queries.iter().copied(), &mut quantized));
        quantized
    }

    /// Of the quantized queries with a bit in `active`, those that may be within `key` of a row in
    /// these panels.
    #[simd]
    pub fn filter_queries<S: Simd>(
        &self,
        simd: S,
        panels: Range<usize>,
        quantized: &[i32],
        active: u64,
        key: f64,
    ) -> u64 {
        let (words, limit) = (self.quantizer.words(), self.quantizer.limit(key));
        let mut passed = 0;
        for (group, tile) in quantized.chunks_exact(TILE * words).enumerate() {
            if active >> (group * TILE) & ((1 << TILE) - 1) == 0 {
                continue;
            }
            for index in panels.clone() {
                let steps = self.quantizer.keys(simd, &self.strips[index * words..][..words], tile);
                for (offset, &steps) in steps.iter().enumerate() {
                    passed |= u64::from(within(steps, limit) != 0) << (group * TILE + offset);
                }
            }
        }
        passed & active
    }

    /// The pairs `(query, offset)` where the query may be nearer to the row `first + offset`
    /// than the squared distance `squares[offset]`. `first` begins a panel.
    #[inline(always)]
    pub fn closer_candidates<S: Simd>(
        &self,
        simd: S,
        first: usize,
        squares: &[f64],
        queries: &[&[f64]],
    ) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        let (words, quantized) = (self.quantizer.words(), self.quantize(queries));
        let (whole, rest) = squares.as_chunks::<WIDTH>();
        let last = (!rest.is_empty()).then(|| std::array::from_fn(|lane| rest[lane % rest.len()]));
        for (index, strip) in whole.iter().chain(&last).enumerate() {
            let limits = i32x16::from_slice(simd, &self.quantizer.loose_limits(strip));
            let panel = &self.strips[(first / WIDTH + index) * words..][..words];
            for (group, tile) in quantized.chunks_exact(TILE * words).enumerate() {
                // Nothing passes for the places that only fill up the last tile.
                let mut failed =
                    u64::MAX.unbounded_shl(((queries.len() - group * TILE) * WIDTH) as u32);
                for (offset, &steps) in self.quantizer.keys(simd, panel, tile).iter().enumerate() {
                    failed |= steps.simd_gt(limits).to_bitmask() << (offset * WIDTH);
                }
                for bit in
                    lanes_of(!failed).filter(|bit| index * WIDTH + bit % WIDTH < squares.len())
                {
                    pairs.push((group * TILE + bit / WIDTH, index * WIDTH + bit % WIDTH));
                }
            }
        }
        pairs
    }

    #[simd]
    pub(super) fn search<S: Simd>(
        &self,
        simd: S,
        points: ArrayView2<f64>,
        queries: &[&[f64]],
        lists: &mut [KBest],
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let (words, padded) = (self.quantizer.words(), queries.len().next_multiple_of(TILE));
        let quantized = self.quantize(queries);
        // Nothing passes for the places that only fill up the last tile.
        let mut batch = Batch {
            metric: self.metric,
            quantizer: &self.quantizer,
            points,
            queries,
            lists,
            limits: vec![-1; padded],
        };
        batch.limits[..queries.len()].fill(i32::MAX);

        let warm_up = WARM_UP_PANELS.min(points.nrows() / WIDTH);
        let mut steps = [(); TILE].map(|()| Vec::with_capacity(warm_up));
        for tile in blocks(queries.len(), TILE) {
            monitor.check()?;
            for panel in self.strips.chunks_exact(words).take(warm_up) {
                let found = self.quantizer.keys(simd, panel, &quantized[tile.start * words..]);
                steps.iter_mut().zip(found).for_each(|(steps, found)| steps.push(found));
            }
            for (query, steps) in tile.zip(&mut steps) {
                batch.warm_up(simd, query, steps);
                steps.clear();
            }
        }

        for (index, panel) in self.strips.chunks_exact(words).enumerate().skip(warm_up) {
            monitor.check()?;
            for group in 0..padded / TILE {
                let first = group * TILE;
                let steps = self.quantizer.keys(simd, panel, &quantized[first * words..]);
                let mut passed = 0;
                for (offset, &steps) in steps.iter().enumerate() {
                    passed |= within(steps, batch.limits[first + offset]) << (offset * WIDTH);
                }
                for bit in lanes_of(passed) {
                    batch.measure(simd, first + bit / WIDTH, index * WIDTH + bit % WIDTH);
                }
            }
        }
        Ok(())
    }
}

/// The queries of one search, and what they have found.
struct Batch<'a, 'p> {
    metric: Metric,
    quantizer: &'a Quantizer,
    points: ArrayView2<'p, f64>,
    queries: &'a [&'a [f64]],
    lists: &'a mut [KBest],
    /// For each query, the greatest key in steps at which a row could still enter its list.
    limits: Vec<i32>,
}

impl Batch<'_, '_> {
    /// Goes through the warm-up panels, the likeliest rows first: taken in order, most of the early
    /// rows would enter the list only to be pushed out.
    #[inline(always)]
    fn warm_up<S: Simd>(&mut self, simd: S, query: usize, steps: &[i32x16<S>]) {
        let mut lane_bests = i32x16::splat(simd, i32::MAX);
        for &steps in steps {
            lane_bests = lane_bests.min(steps);
        }
        let mut lane_bests = lane_bests.to_array();
        lane_bests.sort_unstable();
        let likely = lane_bests[self.lists[query].k().min(WIDTH) - 1];
        for (index, &steps) in steps.iter().enumerate() {
            for lane in lanes_of(within(steps, likely)) {
                self.measure(simd, query, index * WIDTH + lane);
            }
        }
        if self.limits[query] <= likely {
            return;
        }
        for (index, &steps) in steps.iter().enumerate() {
            for lane in lanes_of(within(steps, self.limits[query]) & !within(steps, likely)) {
                self.measure(simd, query, index * WIDTH + lane);
            }
        }
    }

    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, query: usize, position: usize) {
        if position < self.points.nrows() {
            let key = self.metric.key(simd, self.queries[query], row(self.points, position));
            self.lists[query].offer(Candidate::new(key, position));
            self.limits[query] = self.quantizer.limit(self.lists[query].limit());
        }
    }
}

/// A bit for each lane that is at most `limit`.
#[inline(always)]
fn within<S: Simd>(steps: i32x16<S>, limit: i32) -> u64 {
    steps.simd_gt(limit).to_bitmask() ^ ((1 << WIDTH) - 1)
}

/// Any grid gives right answers. One that leaves out the outliers has finer steps, and passes less.
fn robust_quantizer(points: ArrayView2<f64>, metric: Metric) -> Quantizer {
    let origin = approximate_median(points);
    let sample = (0..points.nrows()).step_by(points.nrows().div_ceil(200));
    let mut squares: Vec<f64> = sample
        .map(|at| vectorized!(simd => squared_distance(simd, row(points, at), &origin)))
        .filter(|&square| square > 0.0)
        .collect();
    squares.sort_unstable_by(f64::total_cmp);
    let usual = squares.get(squares.len() * 19 / 20).map_or(0.0, |square| square.sqrt());
    Quantizer::new(origin, 2.0 * usual, metric)
}
