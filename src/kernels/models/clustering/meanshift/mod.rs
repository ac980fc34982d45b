//! Mean shift with a flat kernel: from every row, move to the mean of the rows nearby until at rest.

#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView1, ArrayView2, aview1};

use super::labels::Numbering;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::distances::{Metric, inclusive_radius, pairwise, squares_in_range};
use crate::kernels::geometry::neighbors::vicinity::{Found, Vicinity, Visitor};
use crate::kernels::geometry::neighbors::{self, Index};
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, gather, replace_lanes, row};
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::random::Random;

/// A climb ends with a step shorter than this share of the bandwidth.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 10_000;

/// The default bandwidth takes in this share of the rows, judged on at most so many.
const NEIGHBOR_SHARE: f64 = 0.3;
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
    /// The steps of the longest climb.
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
    let vicinity = Vicinity::new(x, radius, monitor)?;
    let climbers = vicinity
        .in_batches(x.nrows(), monitor, |places| climb(&vicinity, places, bandwidth, monitor))?;
    let iterations = climbers.iter().map(|climber| climber.steps).max().unwrap_or(0);
    let peaks = distinct_peaks(climbers, radius, monitor)?;

    let mut numbering = Numbering::new(peaks.nrows());
    let nearest = nearest_centers(peaks.clone(), x, monitor)?;
    let labels = nearest.iter().map(|&peak| numbering.label(peak)).collect();
    let (centers, precedence) =
        (gather(peaks.view(), &numbering.codes), numbering.labels_by_code());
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

/// The mean radius that takes in `NEIGHBOR_SHARE` of the rows. Where repeated rows make that zero,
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
    let rank = ((count as f64 * NEIGHBOR_SHARE) as usize).max(2).min(count) - 1;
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

struct Climber {
    point: Vec<f64>,
    /// The rows within the bandwidth at the last step.
    crowd: usize,
    steps: usize,
}

/// Climbs from the rows at these places, side by side.
fn climb(
    vicinity: &Vicinity,
    places: Range<usize>,
    bandwidth: f64,
    monitor: &dyn Monitor,
) -> Result<Vec<Climber>, Error> {
    let start = |point: &[f64]| Climber { point: point.to_vec(), crowd: 0, steps: 0 };
    let mut moving: Vec<_> = vicinity.points(places).into_iter().map(start).collect();
    let mut resting = Vec::new();
    for _ in 0..MOST_STEPS {
        let points: Vec<_> = moving.iter().map(|climber| climber.point.as_slice()).collect();
        let pulls = points.iter().map(|point| Pull::new(point.len())).collect();
        let mut survey = Survey { panels: vicinity.panels(), points: &points, pulls };
        vicinity.sweep(&points, 0, &mut survey, monitor)?;
        let pulls = survey.pulls;
        for (mut climber, pull) in std::mem::take(&mut moving).into_iter().zip(pulls) {
            let is_resting = climber.step(&pull) <= TOLERANCE * bandwidth;
            if is_resting { &mut resting } else { &mut moving }.push(climber);
        }
        if moving.is_empty() {
            return Ok(resting);
        }
    }
    Err(Error::NotConverged { iterations: MOST_STEPS })
}

impl Climber {
    /// Returns the distance moved.
    fn step(&mut self, pull: &Pull) -> f64 {
        (self.crowd, self.steps) = (pull.rows, self.steps + 1);
        let mut square = 0.0;
        for (cell, Strip(offsets)) in self.point.iter_mut().zip(&pull.offsets) {
            let moved = *cell + aview1(offsets).sum() / pull.rows.max(1) as f64;
            square += (moved - *cell).powi(2);
            *cell = moved;
        }
        square.sqrt()
    }
}

/// The rows near a point. Summing their offsets from it loses nothing far from the origin.
struct Pull {
    rows: usize,
    offsets: Vec<Strip<f64>>,
}

impl Pull {
    fn new(columns: usize) -> Self {
        Self { rows: 0, offsets: vec![Strip::default(); columns] }
    }
}

struct Survey<'a> {
    panels: &'a Panels,
    points: &'a [&'a [f64]],
    pulls: Vec<Pull>,
}

impl Visitor for Survey<'_> {
    #[inline(always)]
    fn meet<S: Simd>(&mut self, simd: S, query: usize, found: &Found) -> ControlFlow<()> {
        let pull = &mut self.pulls[query];
        pull.rows += found.lanes.count_ones() as usize;
        for first in found.leaf.clone().step_by(WIDTH) {
            let outside = !found.lanes >> (first - found.leaf.start);
            let columns = self.panels.panel(first / WIDTH).iter().zip(self.points[query]);
            for (sum, (strip, &cell)) in pull.offsets.iter_mut().zip(columns) {
                let (cells, sums) = (strip.load(simd), sum.load(simd));
                let offsets = replace_lanes(simd, [cells[0] - cell, cells[1] - cell], outside, 0.0);
                *sum = Strip::from_halves([sums[0] + offsets[0], sums[1] + offsets[1]]);
            }
        }
        ControlFlow::Continue(())
    }
}

/// The resting points, densest first, without those within the bandwidth of a denser one kept.
fn distinct_peaks(
    mut climbers: Vec<Climber>,
    bandwidth: f64,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    climbers.sort_by(|a, b| {
        (b.crowd, &b.point).partial_cmp(&(a.crowd, &a.point)).expect("the points are finite")
    });
    climbers.dedup_by(|a, b| a.point == b.point);
    let shape = (climbers.len(), climbers[0].point.len());
    let peaks = Array2::from_shape_fn(shape, |(peak, column)| climbers[peak].point[column]);
    let vicinity = Vicinity::new(peaks.view(), bandwidth, monitor)?;
    let mut shadow = Shadow { order: vicinity.order(), is_covered: vec![false; peaks.nrows()] };
    let mut kept = Vec::new();
    for peak in 0..peaks.nrows() {
        if !shadow.is_covered[peak] {
            kept.push(peak);
            vicinity.sweep(&[row(peaks.view(), peak)], 0, &mut shadow, monitor)?;
        }
    }
    Ok(gather(peaks.view(), &kept))
}

struct Shadow<'a> {
    order: &'a [usize],
    is_covered: Vec<bool>,
}

impl Visitor for Shadow<'_> {
    fn meet<S: Simd>(&mut self, _: S, _: usize, found: &Found) -> ControlFlow<()> {
        found.places().for_each(|place| self.is_covered[self.order[place]] = true);
        ControlFlow::Continue(())
    }
}
