//! Mean shift with a flat kernel: from every row, move to the mean of the rows nearby until at rest.

#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView1, ArrayView2, aview1};

use super::labels::Numbering;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::distances::{Metric, inclusive_radius, pairwise, squares_in_range};
use crate::kernels::geometry::duplicates::Deduplicated;
use crate::kernels::geometry::neighbors::radius::{Matches, RadiusIndex, Visitor};
use crate::kernels::geometry::neighbors::{self, Index};
use crate::kernels::simd::panels::{Strip, WIDTH, gather, replace_lanes, row};
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::random::Random;

/// A seed stops at a step shorter than this fraction of the bandwidth.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 10_000;

/// The default bandwidth takes in this fraction of the rows, judged on at most so many.
const BANDWIDTH_QUANTILE: f64 = 0.3;
const SAMPLE_ROWS: usize = 1500;

/// Clusters are numbered by first appearance, and none is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct MeanShift {
    pub bandwidth: f64,
    pub centers: Array2<f64>,
    /// The clusters, densest centre first. A row equally near two centres goes to the earlier.
    pub precedence: Vec<usize>,
    /// What `predict` gives for the training rows.
    pub labels: Vec<usize>,
    pub sizes: Vec<usize>,
    /// The steps of the slowest seed.
    pub iterations: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// Rows are so far apart or so close that squared distances leave the range of floats.
    OutOfRange,
    NotConverged {
        iterations: usize,
    },
    #[from]
    Halted(Halt),
}

impl From<neighbors::Error> for Error {
    fn from(error: neighbors::Error) -> Self {
        match error {
            neighbors::Error::OutOfRange => Self::OutOfRange,
            neighbors::Error::Halted(halt) => Self::Halted(halt),
        }
    }
}

/// `x` has at least one row and one column. A given `bandwidth` is positive.
pub fn fit(
    x: ArrayView2<f64>,
    bandwidth: Option<f64>,
    monitor: &dyn Monitor,
) -> Result<MeanShift, Error> {
    if !squares_in_range(x) {
        return Err(Error::OutOfRange);
    }
    let bandwidth = bandwidth.map_or_else(|| default_bandwidth(x, monitor), Ok)?;
    let radius = inclusive_radius(bandwidth, x);
    let index = RadiusIndex::weighted(&Deduplicated::of(x, monitor)?, radius, monitor)?;
    let seeds = index.in_batches(index.order().len(), monitor, |places| {
        shift_to_modes(&index, places, bandwidth, monitor)
    })?;
    let iterations = seeds.iter().map(|seed| seed.steps).max().unwrap_or(0);
    let modes = distinct_modes(seeds, radius, monitor)?;

    let mut numbering = Numbering::new(modes.nrows());
    let nearest = nearest_centers(modes.clone(), x, monitor)?;
    let labels = nearest.iter().map(|&mode| numbering.label(mode)).collect();
    let (centers, precedence) =
        (gather(modes.view(), &numbering.codes), numbering.labels_by_code());
    Ok(MeanShift { bandwidth, centers, precedence, labels, sizes: numbering.sizes, iterations })
}

impl MeanShift {
    /// The nearest centre to each row.
    pub fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<usize>, Error> {
        let nearest = nearest_centers(gather(self.centers.view(), &self.precedence), x, monitor)?;
        Ok(nearest.iter().map(|&rank| self.precedence[rank]).collect())
    }
}

fn nearest_centers(
    centers: Array2<f64>,
    x: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<usize>, Error> {
    Ok(Index::new(centers, Metric::Euclidean, monitor)?.nearest(x, 1, monitor)?.rows)
}

/// The mean radius that takes in `BANDWIDTH_QUANTILE` of the rows. Where repeated rows make that zero,
/// half the least gap, which keeps them apart.
fn default_bandwidth(x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<f64, Halt> {
    let is_constant = |column: ArrayView1<f64>| {
        column.iter().all(|cell| is_negligible((cell - column[0]).abs(), column[0]))
    };
    if x.columns().into_iter().all(is_constant) {
        return Ok(x.row(0).fold(1.0, |largest, cell| cell.abs().max(largest)));
    }
    let count = x.nrows().min(SAMPLE_ROWS);
    let sample = gather(x, &Random::new(0).permutation(x.nrows())[..count]);
    let mut distances = pairwise(sample.view(), sample.view(), Metric::Euclidean, monitor)?;
    let distances = distances.as_slice_mut().expect("a new matrix is row-major");
    let rank = ((count as f64 * BANDWIDTH_QUANTILE) as usize).max(2).min(count) - 1;
    let radii = distances
        .chunks_mut(count)
        .map(|from| *from.select_nth_unstable_by(rank, f64::total_cmp).1);
    let mean = radii.sum::<f64>() / count as f64;
    if mean > 0.0 {
        return Ok(mean);
    }
    let least_gap = distances.iter().copied().filter(|&gap| gap > 0.0).reduce(f64::min);
    Ok(least_gap.map_or(1.0, |gap| gap / 2.0))
}

struct Seed {
    point: Vec<f64>,
    /// The rows within the bandwidth at the last step.
    density: usize,
    steps: usize,
}

/// Shifts a seed from each of the rows at these places, side by side, until it rests at a mode.
fn shift_to_modes(
    index: &RadiusIndex,
    places: Range<usize>,
    bandwidth: f64,
    monitor: &dyn Monitor,
) -> Result<Vec<Seed>, Error> {
    let start = |point: &[f64]| Seed { point: point.to_vec(), density: 0, steps: 0 };
    let mut moving: Vec<_> = index.points(places).into_iter().map(start).collect();
    let mut resting = Vec::new();
    for _ in 0..MOST_STEPS {
        let points: Vec<_> = moving.iter().map(|seed| seed.point.as_slice()).collect();
        let sums = points.iter().map(|point| WindowSum::new(point.len())).collect();
        let mut windows = WindowSums { index, points: &points, sums };
        index.search(&points, 0, &mut windows, monitor)?;
        let sums = windows.sums;
        for (mut seed, window) in std::mem::take(&mut moving).into_iter().zip(sums) {
            let is_resting = seed.step(&window) <= TOLERANCE * bandwidth;
            if is_resting { &mut resting } else { &mut moving }.push(seed);
        }
        if moving.is_empty() {
            return Ok(resting);
        }
    }
    Err(Error::NotConverged { iterations: MOST_STEPS })
}

impl Seed {
    /// Returns the distance moved.
    fn step(&mut self, window: &WindowSum) -> f64 {
        (self.density, self.steps) = (window.rows, self.steps + 1);
        let mut square = 0.0;
        for (cell, Strip(offsets)) in self.point.iter_mut().zip(&window.offsets) {
            let moved = *cell + aview1(offsets).sum() / window.rows.max(1) as f64;
            square += (moved - *cell).powi(2);
            *cell = moved;
        }
        square.sqrt()
    }
}

/// The rows near a point. Summing their offsets from it loses nothing far from the origin.
struct WindowSum {
    rows: usize,
    offsets: Vec<Strip<f64>>,
}

impl WindowSum {
    fn new(columns: usize) -> Self {
        Self { rows: 0, offsets: vec![Strip::default(); columns] }
    }
}

struct WindowSums<'a> {
    index: &'a RadiusIndex,
    points: &'a [&'a [f64]],
    sums: Vec<WindowSum>,
}

impl Visitor for WindowSums<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: usize, found: &Matches) -> ControlFlow<()> {
        let window = &mut self.sums[query];
        window.rows += self.index.count(found);
        for first in found.leaf.clone().step_by(WIDTH) {
            let outside = !found.lanes >> (first - found.leaf.start);
            let weights = self.index.weights(first / WIDTH).load(simd);
            let weights = replace_lanes(simd, weights, outside, 0.0);
            let columns = self.index.panels().panel(first / WIDTH).iter().zip(self.points[query]);
            for (sum, (strip, &cell)) in window.offsets.iter_mut().zip(columns) {
                let (cells, sums) = (strip.load(simd), sum.load(simd));
                let offsets = [(cells[0] - cell) * weights[0], (cells[1] - cell) * weights[1]];
                *sum = Strip::from_halves([sums[0] + offsets[0], sums[1] + offsets[1]]);
            }
        }
        ControlFlow::Continue(())
    }
}

/// Non-maximum suppression: the modes, densest first, without those within the bandwidth of a denser
/// one that is kept.
fn distinct_modes(
    mut seeds: Vec<Seed>,
    bandwidth: f64,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    seeds.sort_by(|a, b| {
        (b.density, &b.point).partial_cmp(&(a.density, &a.point)).expect("the points are finite")
    });
    seeds.dedup_by(|a, b| a.point == b.point);
    let shape = (seeds.len(), seeds[0].point.len());
    let modes = Array2::from_shape_fn(shape, |(mode, column)| seeds[mode].point[column]);
    let index = RadiusIndex::new(modes.view(), bandwidth, monitor)?;
    let mut suppression =
        Suppression { order: index.order(), is_suppressed: vec![false; modes.nrows()] };
    let mut kept = Vec::new();
    for mode in 0..modes.nrows() {
        if !suppression.is_suppressed[mode] {
            kept.push(mode);
            index.search(&[row(modes.view(), mode)], 0, &mut suppression, monitor)?;
        }
    }
    Ok(gather(modes.view(), &kept))
}

struct Suppression<'a> {
    order: &'a [usize],
    is_suppressed: Vec<bool>,
}

impl Visitor for Suppression<'_> {
    fn visit<S: Simd>(&mut self, _: S, _: usize, found: &Matches) -> ControlFlow<()> {
        found.places().for_each(|place| self.is_suppressed[self.order[place]] = true);
        ControlFlow::Continue(())
    }
}
