//! Keeps every row with its nearest centre, measuring as little as it can.
//!
//! Each row remembers a *lead*: the least by which any other centre is farther than its own
//! (Hamerly's two bounds in one number). Moving centres wear the lead down, and only a row whose
//! lead is gone is looked at again: first on the grid, and exactly if the grid cannot tell.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::{BLOCK, Error};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::distances::{LARGEST_SPREAD, Metric, squared_distance, too_close};
use crate::kernels::geometry::quantized::{Grid, TILE, middle, squared_steps};
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, lanes_of, row, set_lane};
use crate::kernels::simd::vectorized;

/// Bounds are widened by this factor, which is far more than rounding can do to them.
const CAUTION: f64 = 1.0 + 1e-9;

/// The rows, and their places on a grid whose ball holds every centre that can arise.
pub struct Points<'a> {
    pub rows: ArrayView2<'a, f64>,
    grid: Grid,
    snapped: Vec<i32>,
}

pub struct Assignment {
    pub labels: Vec<usize>,
    leads: Vec<f64>,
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
    snapped: Vec<i32>,
    /// The most lead that a row of each cluster can have lost since the last round.
    wear: Vec<f64>,
}

impl<'a> Points<'a> {
    pub fn new(
        rows: ArrayView2<'a, f64>,
        given: Option<ArrayView2<f64>>,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let origin = middle(rows);
        let mut radius = reach(rows, &origin, monitor)?;
        if let Some(centers) = given {
            radius = radius.max(reach(centers, &origin, monitor)?);
        }
        if radius > LARGEST_SPREAD || too_close(rows) {
            return Err(Error::OutOfRange);
        }
        let grid = Grid::new(origin, radius, Metric::Euclidean);
        let mut snapped = vec![0; rows.nrows() * grid.words()];
        let jobs = blocks(rows.nrows(), BLOCK).zip(snapped.chunks_mut(BLOCK * grid.words()));
        par_map(jobs, rows.len(), |(positions, part)| {
            vectorized!(simd => grid.snap(simd, positions.map(|at| row(rows, at)), part));
            monitor.check()
        })?;
        Ok(Self { rows, grid, snapped })
    }
}

/// The distance from `origin` to the farthest row.
fn reach(rows: ArrayView2<f64>, origin: &[f64], monitor: &dyn Monitor) -> Result<f64, Halt> {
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
        let mut assignment = Self { labels: vec![0; count], leads: vec![0.0; count] };
        assignment.follow(points, centers, centers, monitor)?;
        Ok(assignment)
    }

    /// Brings the labels up to date with centres that have moved from `previous`.
    pub fn follow(
        &mut self,
        points: &Points,
        previous: ArrayView2<f64>,
        centers: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Move>, Halt> {
        let work = self.labels.len().saturating_mul(centers.len());
        let centers = vectorized!(simd => Centers::new(simd, &points.grid, previous, centers));
        let jobs = self.labels.chunks_mut(BLOCK).zip(self.leads.chunks_mut(BLOCK)).enumerate();
        let moves = par_map(jobs, work, |(index, (labels, leads))| {
            let block = Block { first: index * BLOCK, labels, leads };
            vectorized!(simd => block.follow(simd, points, &centers, monitor))
        })?;
        Ok(moves.concat())
    }
}

/// The part of an assignment that one job updates.
struct Block<'a> {
    first: usize,
    labels: &'a mut [usize],
    leads: &'a mut [f64],
}

impl Block<'_> {
    #[inline(always)]
    fn follow<S: Simd>(
        mut self,
        simd: S,
        points: &Points,
        centers: &Centers,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Move>, Halt> {
        let words = points.grid.words();
        let mut panel = vec![Strip::default(); words];
        let mut moves = Vec::new();
        for group in self.wear_down(&centers.wear).chunks(WIDTH) {
            monitor.check()?;
            for (lane, offset) in group.iter().enumerate() {
                set_lane(&mut panel, lane, &points.snapped[(self.first + offset) * words..]);
            }
            let (labels, leads) = centers.screen(simd, &points.grid, &panel);
            for ((&offset, label), lead) in group.iter().zip(labels).zip(leads) {
                let position = self.first + offset;
                let (label, lead) = if lead > 0.0 {
                    (label as usize, lead)
                } else {
                    centers.settle(simd, row(points.rows, position))
                };
                self.leads[offset] = lead;
                let from = std::mem::replace(&mut self.labels[offset], label);
                if from != label {
                    moves.push(Move { row: position, from });
                }
            }
        }
        Ok(moves)
    }

    /// Returns the rows left without a lead. They are scattered at random, so it does not branch.
    #[inline(always)]
    fn wear_down(&mut self, wear: &[f64]) -> Vec<usize> {
        let mut doubtful = Vec::with_capacity(self.labels.len());
        for (run, (leads, labels)) in
            self.leads.chunks_mut(64).zip(self.labels.chunks(64)).enumerate()
        {
            let mut spent = 0;
            for (lead, &label) in leads.iter_mut().zip(labels).rev() {
                *lead -= wear[label];
                spent = spent << 1 | u64::from(*lead <= 0.0);
            }
            doubtful.extend(lanes_of(spent).map(|bit| run * 64 + bit));
        }
        doubtful
    }
}

impl Centers {
    #[inline(always)]
    fn new<S: Simd>(simd: S, grid: &Grid, previous: ArrayView2<f64>, now: ArrayView2<f64>) -> Self {
        let k = now.nrows();
        let mut snapped = vec![0; k.next_multiple_of(TILE) * grid.words()];
        grid.snap(simd, (0..k).map(|center| row(now, center)), &mut snapped);
        let shifts: Vec<f64> = (0..k)
            .map(|at| squared_distance(simd, row(previous, at), row(now, at)).sqrt())
            .collect();
        let (mut most, mut next) = (0.0, 0.0);
        for &shift in &shifts {
            (most, next) = (shift.max(most), shift.min(most).max(next));
        }
        let wear =
            shifts.iter().map(|&own| CAUTION * (own + if own == most { next } else { most }));
        Self { exact: Panels::of(now), snapped, wear: wear.collect() }
    }

    /// For each row of a panel, the nearest centre on the grid and its lead. Only a positive lead
    /// shows that the centre is truly the nearest.
    #[inline(always)]
    fn screen<S: Simd>(
        &self,
        simd: S,
        grid: &Grid,
        panel: &[Strip<i32>],
    ) -> ([i32; WIDTH], [f64; WIDTH]) {
        let mut labels = i32x16::splat(simd, 0);
        let [mut least, mut second] = [i32x16::splat(simd, i32::MAX); 2];
        let k = self.exact.rows();
        for tile in 0..k.div_ceil(TILE) {
            let first = tile * TILE;
            let steps = squared_steps(simd, panel, &self.snapped[first * panel.len()..]);
            for (center, steps) in (first..k).zip(steps) {
                labels = steps.simd_lt(least).select(i32x16::splat(simd, center as i32), labels);
                second = second.min(least.max(steps));
                least = least.min(steps);
            }
        }
        let mut leads = [0.0; WIDTH];
        for (lane, lead) in leads.iter_mut().enumerate() {
            *lead = grid.least_lead(least[lane], second[lane]);
        }
        (labels.to_array(), leads)
    }

    /// The nearest centre by exact distances, and its lead.
    #[inline(always)]
    fn settle<S: Simd>(&self, simd: S, point: &[f64]) -> (usize, f64) {
        let (label, [least, second]) = nearest_two(simd, &self.exact, point);
        (label, second.sqrt() - CAUTION * least.sqrt())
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
