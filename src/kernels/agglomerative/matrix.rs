//! Complete and average linkage, which hold each cluster's distances to all the others.
//!
//! A row of the data is measured only when the chain first reaches it, and a merge frees a line of
//! the matrix. So few lines are held at once, and nearly all the work runs along them, not across.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::chain::{Clusters, Nearest};
use super::pool::Pool;
use crate::kernels::distances::Metric;
use crate::kernels::monitor::{Halt, Monitor};
use crate::kernels::panels::{Strip, WIDTH, at_most, lanes_of, row};
use crate::kernels::simd::vectorized;

/// A merged cluster's distance to a third, from the distances and the sizes of its two parts.
pub trait Blend: Fn([f64; 2], [f64; 2]) -> f64 {}

impl<F: Fn([f64; 2], [f64; 2]) -> f64> Blend for F {}

#[inline(always)]
pub fn farthest([a, b]: [f64; 2], _sizes: [f64; 2]) -> f64 {
    a.max(b)
}

#[inline(always)]
pub fn mean([a, b]: [f64; 2], [m, n]: [f64; 2]) -> f64 {
    (m * a + n * b) / (m + n)
}

pub struct Matrix<'a, B> {
    x: ArrayView2<'a, f64>,
    /// The rows that have no line yet.
    unmeasured: Pool,
    /// In the order of their clusters.
    lines: Vec<Line>,
    blend: B,
}

struct Line {
    cluster: usize,
    size: f64,
    /// Infinite to the cluster itself, and to those merged away.
    distances: Vec<Strip<f64>>,
}

impl Line {
    #[inline(always)]
    fn to(&mut self, cluster: usize) -> &mut f64 {
        &mut self.distances[cluster / WIDTH].0[cluster % WIDTH]
    }
}

impl<'a, B: Blend> Matrix<'a, B> {
    pub fn new(x: ArrayView2<'a, f64>, blend: B, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let matrix = Self { x, unmeasured: Pool::new(x, 0.0), lines: Vec::new(), blend };
        // If the rows merge in pairs there are this many lines. Better to be refused now than then.
        matrix.reserve(x.nrows() / 2, monitor)?;
        Ok(matrix)
    }

    fn reserve(&self, lines: usize, monitor: &dyn Monitor) -> Result<(), Halt> {
        monitor.reserve(8.0 * lines as f64 * self.x.nrows() as f64)
    }

    fn find(&self, cluster: usize) -> Result<usize, usize> {
        self.lines.binary_search_by_key(&cluster, |line| line.cluster)
    }

    #[simd]
    fn measure<S: Simd>(&mut self, simd: S, position: usize) -> Line {
        self.unmeasured.remove(position, self.x);
        let distances = vec![Strip([f64::INFINITY; WIDTH]); self.x.nrows().div_ceil(WIDTH)];
        let mut line = Line { cluster: position, size: 1.0, distances };
        let point = row(self.x, position);
        for (index, rows) in self.unmeasured.rows.chunks(WIDTH).enumerate() {
            let [low, high] =
                Metric::Euclidean.keys(simd, self.unmeasured.panels.panel(index), point);
            for (&other, distance) in
                rows.iter().zip(Strip::from_halves([low.sqrt(), high.sqrt()]).0)
            {
                *line.to(other.unwrap_or(position)) = distance;
            }
        }
        for other in &mut self.lines {
            *line.to(other.cluster) = *other.to(position);
        }
        line
    }
}

impl<B: Blend> Clusters for Matrix<'_, B> {
    fn first(&self) -> usize {
        let measured = self.lines.first().map(|line| line.cluster);
        measured.into_iter().chain(self.unmeasured.first()).min().expect("a cluster is left")
    }

    fn search(
        &mut self,
        from: usize,
        nearest: &mut Nearest,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let (Ok(index) | Err(index)) = self.find(from);
        if self.find(from).is_err() {
            self.reserve(self.lines.len() + 1, monitor)?;
            let line = vectorized!(simd => self.measure(simd, from));
            self.lines.insert(index, line);
        }
        vectorized!(simd => scan(simd, &self.lines[index], nearest));
        Ok(())
    }

    fn merge(&mut self, early: usize, late: usize) {
        let [gone, kept] =
            [early, late].map(|cluster| self.find(cluster).expect("both were searched"));
        let (mut kept, gone, index) = (self.lines.remove(kept), self.lines.remove(gone), kept - 1);
        vectorized!(simd => absorb(simd, &mut kept, &gone, &self.blend));
        for other in &mut self.lines {
            *other.to(early) = f64::INFINITY;
            *other.to(late) = *kept.to(other.cluster);
        }
        self.lines.insert(index, kept);
    }
}

#[simd]
fn scan<S: Simd>(simd: S, line: &Line, nearest: &mut Nearest) {
    for (index, strip) in line.distances.iter().enumerate() {
        for lane in lanes_of(at_most(strip.load(simd), nearest.distance)) {
            nearest.offer(index * WIDTH + lane, strip.0[lane]);
        }
    }
}

#[simd]
fn absorb<S: Simd, B: Blend>(_simd: S, kept: &mut Line, gone: &Line, blend: &B) {
    let sizes = [gone.size, kept.size];
    for (Strip(kept), Strip(gone)) in kept.distances.iter_mut().zip(&gone.distances) {
        *kept = std::array::from_fn(|lane| blend([gone[lane], kept[lane]], sizes));
    }
    kept.size += gone.size;
}
