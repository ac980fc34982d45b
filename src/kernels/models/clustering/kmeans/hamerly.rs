//! The assignment step of k-means, with Hamerly's bounds to skip most distances.
//!
//! Each row keeps a *margin*: the least by which any other centre is farther than its own, which is
//! Hamerly's lower bound less his upper. The centres' drift is taken off it, and only a row with no
//! margin left is measured again: first in quantized form, and exactly if that cannot tell.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::{BLOCK, Error};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::distances::{LARGEST_SPREAD, Metric, squared_distance, too_close};
use crate::kernels::geometry::quantized::{Quantizer, TILE, approximate_median, squared_steps};
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, lanes_of, row, set_lane};
use crate::kernels::simd::vectorized;

/// Bounds are widened by this factor, which is far more than rounding can do to them.
const ROUNDING_ALLOWANCE: f64 = 1.0 + 1e-9;

/// The rows, and their places on a grid whose ball holds every centre that can arise.
pub struct Points<'a> {
    pub rows: ArrayView2<'a, f64>,
    quantizer: Quantizer,
    quantized: Vec<i32>,
}

pub struct Assignment {
    pub labels: Vec<usize>,
    margins: Vec<f64>,
}

/// A row that has left cluster `from`.
#[derive(Clone, Copy)]
pub struct Move {
    pub row: usize,
    pub from: usize,
}

/// One round's centres, in the forms that the search needs.
struct Centers {
    exact: Panels,
    quantized: Vec<i32>,
    /// The most margin that a row of each cluster can have lost since the last round.
    drift: Vec<f64>,
}

impl<'a> Points<'a> {
    pub fn new(
        rows: ArrayView2<'a, f64>,
        given: Option<ArrayView2<f64>>,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let origin = approximate_median(rows);
        let mut radius = radius_about(rows, &origin, monitor)?;
        if let Some(centers) = given {
            radius = radius.max(radius_about(centers, &origin, monitor)?);
        }
        if radius > LARGEST_SPREAD || too_close(rows) {
            return Err(Error::OutOfRange);
        }
        let quantizer = Quantizer::new(origin, radius, Metric::Euclidean);
        let mut quantized = vec![0; rows.nrows() * quantizer.words()];
        let jobs = blocks(rows.nrows(), BLOCK).zip(quantized.chunks_mut(BLOCK * quantizer.words()));
        par_map(jobs, rows.len(), |(positions, part)| {
            vectorized!(simd => quantizer.quantize(simd, positions.map(|at| row(rows, at)), part));
            monitor.check()
        })?;
        Ok(Self { rows, quantizer, quantized })
    }
}

/// The distance from `origin` to the farthest row.
fn radius_about(rows: ArrayView2<f64>, origin: &[f64], monitor: &dyn Monitor) -> Result<f64, Halt> {
    let squares = par_map(blocks(rows.nrows(), BLOCK), rows.len(), |positions| {
        let square = |at| vectorized!(simd => squared_distance(simd, row(rows, at), origin));
        monitor.check().map(|()| positions.map(square).fold(0.0, f64::max))
    })?;
    Ok(squares.into_iter().fold(0.0, f64::max).sqrt())
}

impl Assignment {
    pub fn new(
        points: &Points,
        centers: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let count = points.rows.nrows();
        let mut assignment = Self { labels: vec![0; count], margins: vec![0.0; count] };
        assignment.update(points, centers, centers, monitor)?;
        Ok(assignment)
    }

    /// Brings the labels up to date with centres that have moved from `previous`.
    pub fn update(
        &mut self,
        points: &Points,
        previous: ArrayView2<f64>,
        centers: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Move>, Halt> {
        let work = self.labels.len().saturating_mul(centers.len());
        let centers = vectorized!(simd => Centers::new(simd, &points.quantizer, previous, centers));
        let jobs = self.labels.chunks_mut(BLOCK).zip(self.margins.chunks_mut(BLOCK)).enumerate();
        let moves = par_map(jobs, work, |(index, (labels, margins))| {
            let block = Block { first: index * BLOCK, labels, margins };
            vectorized!(simd => block.update(simd, points, &centers, monitor))
        })?;
        Ok(moves.concat())
    }
}

/// The part of an assignment that one job updates.
struct Block<'a> {
    first: usize,
    labels: &'a mut [usize],
    margins: &'a mut [f64],
}

impl Block<'_> {
    #[inline(always)]
    fn update<S: Simd>(
        mut self,
        simd: S,
        points: &Points,
        centers: &Centers,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Move>, Halt> {
        let words = points.quantizer.words();
        let mut panel = vec![Strip::default(); words];
        let mut moves = Vec::new();
        for group in self.subtract_drift(&centers.drift).chunks(WIDTH) {
            monitor.check()?;
            for (lane, offset) in group.iter().enumerate() {
                set_lane(&mut panel, lane, &points.quantized[(self.first + offset) * words..]);
            }
            let (labels, margins) = centers.nearest_quantized(simd, &points.quantizer, &panel);
            for ((&offset, label), margin) in group.iter().zip(labels).zip(margins) {
                let position = self.first + offset;
                let (label, margin) = if margin > 0.0 {
                    (label as usize, margin)
                } else {
                    centers.nearest_exactly(simd, row(points.rows, position))
                };
                self.margins[offset] = margin;
                let from = std::mem::replace(&mut self.labels[offset], label);
                if from != label {
                    moves.push(Move { row: position, from });
                }
            }
        }
        Ok(moves)
    }

    /// Returns the rows left without a margin. They are scattered at random, so it does not branch.
    #[inline(always)]
    fn subtract_drift(&mut self, drift: &[f64]) -> Vec<usize> {
        let mut doubtful = Vec::with_capacity(self.labels.len());
        for (run, (margins, labels)) in
            self.margins.chunks_mut(64).zip(self.labels.chunks(64)).enumerate()
        {
            let mut spent = 0;
            for (margin, &label) in margins.iter_mut().zip(labels).rev() {
                *margin -= drift[label];
                spent = spent << 1 | u64::from(*margin <= 0.0);
            }
            doubtful.extend(lanes_of(spent).map(|bit| run * 64 + bit));
        }
        doubtful
    }
}

impl Centers {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        quantizer: &Quantizer,
        previous: ArrayView2<f64>,
        now: ArrayView2<f64>,
    ) -> Self {
        let k = now.nrows();
        let mut quantized = vec![0; k.next_multiple_of(TILE) * quantizer.words()];
        quantizer.quantize(simd, (0..k).map(|center| row(now, center)), &mut quantized);
        let shifts: Vec<f64> = (0..k)
            .map(|at| squared_distance(simd, row(previous, at), row(now, at)).sqrt())
            .collect();
        let (mut most, mut next) = (0.0, 0.0);
        for &shift in &shifts {
            (most, next) = (shift.max(most), shift.min(most).max(next));
        }
        let drift = shifts
            .iter()
            .map(|&own| ROUNDING_ALLOWANCE * (own + if own == most { next } else { most }));
        Self { exact: Panels::of(now), quantized, drift: drift.collect() }
    }

    /// For each row of a panel, the nearest centre on the grid and its margin. Only a positive margin
    /// shows that the centre is truly the nearest.
    #[inline(always)]
    fn nearest_quantized<S: Simd>(
        &self,
        simd: S,
        quantizer: &Quantizer,
        panel: &[Strip<i32>],
    ) -> ([i32; WIDTH], [f64; WIDTH]) {
        let mut labels = i32x16::splat(simd, 0);
        let [mut least, mut second] = [i32x16::splat(simd, i32::MAX); 2];
        let k = self.exact.rows();
        for tile in 0..k.div_ceil(TILE) {
            let first = tile * TILE;
            let steps = squared_steps(simd, panel, &self.quantized[first * panel.len()..]);
            for (center, steps) in (first..k).zip(steps) {
                labels = steps.simd_lt(least).select(i32x16::splat(simd, center as i32), labels);
                second = second.min(least.max(steps));
                least = least.min(steps);
            }
        }
        let mut margins = [0.0; WIDTH];
        for (lane, margin) in margins.iter_mut().enumerate() {
            *margin = quantizer.margin_lower_bound(least[lane], second[lane]);
        }
        (labels.to_array(), margins)
    }

    /// The nearest centre by exact distances, and its margin.
    #[inline(always)]
    fn nearest_exactly<S: Simd>(&self, simd: S, point: &[f64]) -> (usize, f64) {
        let (label, [least, second]) = nearest_two(simd, &self.exact, point);
        (label, second.sqrt() - ROUNDING_ALLOWANCE * least.sqrt())
    }
}

/// The first of the nearest centres, and the two least squared distances.
#[simd]
pub fn nearest_two<S: Simd>(simd: S, centers: &Panels, point: &[f64]) -> (usize, [f64; 2]) {
    // Squares order as their bits do, and whole numbers are compared without branches.
    let (mut nearest, [mut least, mut second]) = (0, [f64::INFINITY.to_bits(); 2]);
    for index in 0..centers.count() {
        let keys = Strip::from_halves(Metric::Euclidean.keys(simd, centers.panel(index), point));
        for (center, key) in (index * WIDTH..centers.rows()).zip(keys.0.map(f64::to_bits)) {
            nearest = std::hint::select_unpredictable(key < least, center, nearest);
            second = second.min(least.max(key));
            least = least.min(key);
        }
    }
    (nearest, [least, second].map(f64::from_bits))
}
