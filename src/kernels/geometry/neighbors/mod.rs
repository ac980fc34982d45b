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
use self::k_best::{Candidate, KBest};
use self::kd_tree::KdTree;
pub use self::votes::{TIE, Weighting};
use super::distances::{Metric, too_close};
use super::duplicates::Deduplicated;
use crate::kernels::exec::interrupt;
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
    /// What is searched, unless that is `rows`: those as `Metric::embed` gives them, deduplicated.
    points: Option<Array2<f64>>,
    /// The rows that each point stands for, if they were deduplicated.
    copies: Option<Vec<Vec<usize>>>,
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
        let embedded = metric.embed(rows.view());
        let distinct = Deduplicated::of(embedded.view(), monitor)?;
        let method = if suits_a_tree(embedded.nrows(), embedded.ncols()) {
            Method::KdTree(KdTree::new(distinct.rows.view(), metric, monitor)?)
        } else {
            Method::BruteForce(BruteForce::new(distinct.rows.view(), metric, monitor)?)
        };
        let copies = distinct.copies();
        let points = match copies {
            Some(_) => Some(distinct.rows.into_owned()),
            None => embedded.is_owned().then(|| embedded.into_owned()),
        };
        Ok(Self { rows, metric, points, copies, method })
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
        let shape = (queries.nrows(), k);
        monitor.reserve(48.0 * queries.nrows() as f64 * k as f64)?;
        let embedded = self.metric.embed(queries);
        let distinct = Deduplicated::of(embedded.view(), monitor)?;
        let (queries, count) = (distinct.rows.view(), distinct.rows.nrows());
        let order = match &self.method {
            Method::KdTree(tree) => tree.visiting_order(queries, monitor)?,
            Method::BruteForce(_) => (0..count).collect(),
        };
        let done = AtomicUsize::new(0);
        let work = count.saturating_mul(self.rows.len());
        let lists = par_map(order.chunks(QUERY_BLOCK), work, |positions| {
            let block: Vec<_> = positions.iter().map(|&at| row(queries, at)).collect();
            let lists = self.search(&block, k, monitor)?;
            let done = done.fetch_add(block.len(), Ordering::Relaxed) + block.len();
            monitor.advance(done, count).map(|()| lists)
        })?;

        let (mut rows, mut distances) = (vec![0; count * k], vec![0.0; count * k]);
        for (step, list) in lists.into_iter().flatten().enumerate() {
            interrupt::at_step(step);
            for (at, candidate) in (order[step] * k..).zip(list.finish().ok_or(Error::OutOfRange)?)
            {
                (rows[at], distances[at]) =
                    (candidate.row(), self.metric.distance(candidate.key()));
            }
        }
        let rows = Array2::from_shape_vec(shape, distinct.expand(rows, k));
        let distances = Array2::from_shape_vec(shape, distinct.expand(distances, k));
        Ok(Neighbors {
            rows: rows.expect("each query has k rows"),
            distances: distances.expect("each query has k distances"),
        })
    }

    fn search(
        &self,
        queries: &[&[f64]],
        k: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<KBest>, Halt> {
        let points = self.points.as_ref().unwrap_or(&self.rows).view();
        let mut lists: Vec<_> = queries.iter().map(|_| KBest::new(k.min(points.nrows()))).collect();
        vectorized!(simd => match &self.method {
            Method::KdTree(tree) => tree.search(simd, queries, &mut lists, monitor),
            Method::BruteForce(scan) => scan.search(simd, points, queries, &mut lists, monitor),
        })?;
        let Some(copies) = &self.copies else { return Ok(lists) };
        Ok(lists.into_iter().map(|list| with_copies(list, copies, k)).collect())
    }
}

/// The `k` best rows are among the copies of the `k` best points, since a point has the rank of its
/// first copy.
fn with_copies(points: KBest, copies: &[Vec<usize>], k: usize) -> KBest {
    let mut rows = KBest::new(k);
    for point in points.into_sorted() {
        for candidate in copies[point.row()].iter().map(|&row| Candidate::new(point.key(), row)) {
            if !rows.admits(candidate) {
                break;
            }
            rows.offer(candidate);
        }
    }
    rows
}

/// A tree rules out most rows only when there are enough of them to split every column.
fn suits_a_tree(rows: usize, columns: usize) -> bool {
    columns <= 6 || columns + 6 <= rows.ilog2() as usize
}
