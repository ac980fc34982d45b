//! Exact k nearest neighbours: an index over the training rows, and the votes of what it finds.

pub mod brute_force;
mod k_best;
mod kd_tree;
pub mod radius;
#[cfg(test)]
mod tests;
mod votes;

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, ArrayView2};

use self::brute_force::BruteForce;
use self::k_best::KBest;
use self::kd_tree::KdTree;
pub use self::votes::{TIE, Weighting};
use super::distances::{Metric, too_close};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::vectorized;

/// The queries that go through the training rows together, while those are in the cache.
const QUERY_BLOCK: usize = 64;

/// Everything in an index follows from `rows` and `metric`, so those are all that need saving.
#[derive(Clone, Debug)]
pub struct Index {
    rows: Array2<f64>,
    metric: Metric,
    /// The rows as `Metric::embed` gives them, where that changes them.
    embedded: Option<Array2<f64>>,
    method: Method,
}

#[derive(Clone, Debug)]
enum Method {
    KdTree(KdTree),
    BruteForce(BruteForce),
}

/// A row for each query: nearest first, and of equal distances the earlier training row.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbors {
    pub rows: Array2<usize>,
    pub distances: Array2<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// The rows are so far apart, or all so close, that squared distances leave the range of floats.
    OutOfRange,
    #[from]
    Halted(Halt),
}

impl Index {
    /// `rows` has at least one row and one column.
    pub fn new(rows: Array2<f64>, metric: Metric, monitor: &dyn Monitor) -> Result<Self, Error> {
        if metric == Metric::Euclidean && too_close(rows.view()) {
            return Err(Error::OutOfRange);
        }
        let points = metric.embed(rows.view());
        let method = if suits_a_tree(points.nrows(), points.ncols()) {
            Method::KdTree(KdTree::new(points.view(), metric, monitor)?)
        } else {
            Method::BruteForce(BruteForce::new(points.view(), metric, monitor)?)
        };
        let embedded = points.is_owned().then(|| points.into_owned());
        Ok(Self { rows, metric, embedded, method })
    }

    pub fn rows(&self) -> ArrayView2<'_, f64> {
        self.rows.view()
    }

    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// `queries` has the training columns, and `k` is from 1 to the number of training rows.
    pub fn nearest(
        &self,
        queries: ArrayView2<f64>,
        k: usize,
        monitor: &dyn Monitor,
    ) -> Result<Neighbors, Error> {
        let count = queries.nrows();
        monitor.reserve(48.0 * count as f64 * k as f64)?;
        let queries = self.metric.embed(queries);
        let order = match &self.method {
            Method::KdTree(tree) => tree.visiting_order(queries.view(), monitor)?,
            Method::BruteForce(_) => (0..count).collect(),
        };
        let done = AtomicUsize::new(0);
        let work = count.saturating_mul(self.rows.len());
        let lists = par_map(order.chunks(QUERY_BLOCK), work, |positions| {
            let block: Vec<_> = positions.iter().map(|&at| row(queries.view(), at)).collect();
            let lists = self.search(&block, k, monitor)?;
            let done = done.fetch_add(block.len(), Ordering::Relaxed) + block.len();
            monitor.advance(done, count).map(|()| lists)
        })?;

        let mut found =
            Neighbors { rows: Array2::zeros((count, k)), distances: Array2::zeros((count, k)) };
        for (&query, list) in order.iter().zip(lists.into_iter().flatten()) {
            for (rank, candidate) in list.finish().ok_or(Error::OutOfRange)?.iter().enumerate() {
                found.rows[[query, rank]] = candidate.row();
                found.distances[[query, rank]] = self.metric.distance(candidate.key());
            }
        }
        Ok(found)
    }

    fn search(
        &self,
        queries: &[&[f64]],
        k: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<KBest>, Halt> {
        let mut lists: Vec<_> = queries.iter().map(|_| KBest::new(k)).collect();
        let points = self.embedded.as_ref().unwrap_or(&self.rows).view();
        vectorized!(simd => match &self.method {
            Method::KdTree(tree) => tree.search(simd, queries, &mut lists, monitor),
            Method::BruteForce(scan) => scan.search(simd, points, queries, &mut lists, monitor),
        })?;
        Ok(lists)
    }
}

/// A tree rules out most rows only when there are enough of them to split every column.
fn suits_a_tree(rows: usize, columns: usize) -> bool {
    columns <= 6 || columns + 6 <= rows.ilog2() as usize
}
