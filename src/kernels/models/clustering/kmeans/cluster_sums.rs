//! The update step of k-means: each cluster's size, mean and scatter, kept up to date from the rows
//! that move.

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView2};

use super::BLOCK;
use super::hamerly::Move;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::distances::squared_distance;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::vectorized;

/// Sums are no longer trusted once what has passed through them is this many times the scatter.
const MOST_CANCELLATION: f64 = 1e6;

pub struct ClusterSums {
    /// Sums are taken from a row that was in the cluster, so that an offset costs no digits, and
    /// whole numbers and repeated rows average exactly.
    anchors: Array2<f64>,
    sums: Accumulators,
}

struct Accumulators {
    /// Clusters × columns.
    offsets: Vec<f64>,
    clusters: Vec<Cluster>,
}

#[derive(Clone, Copy, Default)]
struct Cluster {
    size: f64,
    /// The members' squared distances from the anchor.
    squares: f64,
    /// The same for every row that ever came or went.
    turnover: f64,
}

impl ClusterSums {
    pub fn count(
        x: ArrayView2<f64>,
        labels: &[usize],
        k: usize,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let mut members = vec![0; k];
        labels.iter().enumerate().for_each(|(position, &label)| members[label] = position);
        let anchors =
            Array2::from_shape_fn((k, x.ncols()), |(at, column)| x[[members[at], column]]);
        let mut sums = Self { anchors, sums: Accumulators::new(k, x.ncols()) };
        sums.record(x, labels.len(), |position| (position, labels[position], 1.0), monitor)?;
        Ok(sums)
    }

    /// `labels` says where the rows are after their moves.
    pub fn apply(
        &mut self,
        x: ArrayView2<f64>,
        labels: &[usize],
        moves: &[Move],
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let entry = |index: usize| {
            let Move { row, from } = moves[index / 2];
            if index.is_multiple_of(2) { (row, from, -1.0) } else { (row, labels[row], 1.0) }
        };
        self.record(x, 2 * moves.len(), entry, monitor)?;
        let k = self.anchors.nrows();
        let has_cancelled =
            |at: usize| self.sums.clusters[at].turnover > MOST_CANCELLATION * self.scatter(at);
        if !moves.is_empty() && (0..k).any(has_cancelled) {
            *self = Self::count(x, labels, k, monitor)?;
        }
        Ok(())
    }

    /// Adds `count` entries, each a row, a cluster, and 1 for coming or -1 for going.
    fn record(
        &mut self,
        x: ArrayView2<f64>,
        count: usize,
        entry: impl Fn(usize) -> (usize, usize, f64) + Sync,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let (anchors, (k, columns)) = (self.anchors.view(), self.anchors.dim());
        // Blocks are long enough for their sums to be small beside their rows.
        let parts = par_map(blocks(count, BLOCK.max(16 * k)), 4 * count * columns, |indices| {
            let mut part = Accumulators::new(k, columns);
            vectorized!(simd => for (position, label, sign) in indices.map(&entry) {
                part.add(simd, label, row(x, position), row(anchors, label), sign);
            });
            monitor.check().map(|()| part)
        })?;
        parts.iter().for_each(|part| self.sums.merge(part));
        Ok(())
    }

    pub fn empty_clusters(&self) -> Vec<usize> {
        (0..self.anchors.nrows()).filter(|&label| self.sums.clusters[label].size == 0.0).collect()
    }

    /// No cluster may be empty.
    pub fn means(&self) -> Array2<f64> {
        Array2::from_shape_fn(self.anchors.dim(), |(label, column)| {
            self.anchors[[label, column]]
                + self.offsets(label)[column] / self.sums.clusters[label].size
        })
    }

    /// The squared distances of all rows from their clusters' means.
    pub fn inertia(&self) -> f64 {
        (0..self.anchors.nrows()).map(|label| self.scatter(label)).sum()
    }

    fn scatter(&self, label: usize) -> f64 {
        let Cluster { size, squares, .. } = self.sums.clusters[label];
        let drift: f64 = self.offsets(label).iter().map(|sum| sum * sum).sum();
        (squares - drift / size.max(1.0)).max(0.0)
    }

    fn offsets(&self, label: usize) -> &[f64] {
        &self.sums.offsets[label * self.anchors.ncols()..][..self.anchors.ncols()]
    }
}

impl Accumulators {
    fn new(k: usize, columns: usize) -> Self {
        Self { offsets: vec![0.0; k * columns], clusters: vec![Cluster::default(); k] }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, label: usize, point: &[f64], anchor: &[f64], sign: f64) {
        let sums = &mut self.offsets[label * point.len()..];
        for ((sum, cell), anchor) in sums.iter_mut().zip(point).zip(anchor) {
            *sum += sign * (cell - anchor);
        }
        let (cluster, square) = (&mut self.clusters[label], squared_distance(simd, point, anchor));
        cluster.size += sign;
        cluster.squares += sign * square;
        cluster.turnover += square;
    }

    fn merge(&mut self, other: &Self) {
        self.offsets.iter_mut().zip(&other.offsets).for_each(|(sum, part)| *sum += part);
        for (cluster, part) in self.clusters.iter_mut().zip(&other.clusters) {
            cluster.size += part.size;
            cluster.squares += part.squares;
            cluster.turnover += part.turnover;
        }
    }
}
