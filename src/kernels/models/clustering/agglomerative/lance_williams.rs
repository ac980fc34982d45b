//! Linkages that need only the distances, by Lance–Williams updates of a lazily filled distance matrix.
//!
//! A row of the data is measured only when the chain first reaches it, and a merge frees a line of
//! the matrix. A line learns of other clusters' merges only when it is next needed, by replaying
//! them. So few lines are held at once, and all the work runs along them, never across.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::nn_chain::{Clusters, Nearest};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::dissimilarities::Dissimilarities;
use crate::kernels::simd::panels::{Strip, WIDTH, at_most, lanes_of};
use crate::kernels::simd::vectorized;

/// A merged cluster's distance to a third, from the distances and the sizes of its two parts.
pub trait LanceWilliams: Fn([f64; 2], [f64; 2]) -> f64 {}

impl<F: Fn([f64; 2], [f64; 2]) -> f64> LanceWilliams for F {}

#[inline(always)]
pub fn single([a, b]: [f64; 2], _sizes: [f64; 2]) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn complete([a, b]: [f64; 2], _sizes: [f64; 2]) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn average([a, b]: [f64; 2], [m, n]: [f64; 2]) -> f64 {
    (m * a + n * b) / (m + n)
}

pub struct DistanceMatrix<'a, B> {
    source: Dissimilarities<'a>,
    /// By cluster; none before it is measured, or once it is merged away.
    lines: Vec<Option<Line>>,
    held: usize,
    /// By cluster; 0 once it is merged away.
    sizes: Vec<f64>,
    merges: Vec<Merge>,
    update: B,
}

struct Line {
    /// Infinite to the cluster itself, and to those merged away.
    distances: Vec<Strip<f64>>,
    /// How many of the merges these take into account.
    known: usize,
}

#[derive(Clone, Copy)]
struct Merge {
    early: usize,
    late: usize,
    sizes: [f64; 2],
}

impl Line {
    #[inline(always)]
    fn to(&mut self, cluster: usize) -> &mut f64 {
        &mut self.distances[cluster / WIDTH].0[cluster % WIDTH]
    }

    /// Every line makes the same steps in the same order, so the matrix stays exactly symmetric.
    fn replay(&mut self, merges: &[Merge], update: &impl LanceWilliams) {
        for &Merge { early, late, sizes } in &merges[self.known..] {
            let to_early = std::mem::replace(self.to(early), f64::INFINITY);
            let to_late = self.to(late);
            *to_late = update([to_early, *to_late], sizes);
        }
        self.known = merges.len();
    }
}

impl<'a, B: LanceWilliams> DistanceMatrix<'a, B> {
    pub fn new(
        source: Dissimilarities<'a>,
        update: B,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let count = source.rows();
        // If the rows merge in pairs there are this many lines. Better to be refused now than then.
        reserve(count / 2, count, monitor)?;
        let (lines, sizes) = ((0..count).map(|_| None).collect(), vec![1.0; count]);
        Ok(Self { source, lines, held: 0, sizes, merges: Vec::new(), update })
    }

    /// A row's distances to all rows.
    fn measure(&self, position: usize, monitor: &dyn Monitor) -> Result<Line, Halt> {
        let count = self.source.rows();
        reserve(self.held + 1, count, monitor)?;
        let mut line = Line { distances: self.source.line(position)?, known: 0 };
        for unreachable in (count..count.next_multiple_of(WIDTH)).chain([position]) {
            *line.to(unreachable) = f64::INFINITY;
        }
        Ok(line)
    }
}

fn reserve(lines: usize, length: usize, monitor: &dyn Monitor) -> Result<(), Halt> {
    monitor.reserve(8.0 * lines as f64 * length as f64)
}

impl<B: LanceWilliams> Clusters for DistanceMatrix<'_, B> {
    fn first(&self) -> usize {
        self.sizes.iter().position(|&size| size > 0.0).expect("a cluster is left")
    }

    fn search(
        &mut self,
        from: usize,
        nearest: &mut Nearest,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let mut line = match self.lines[from].take() {
            Some(line) => line,
            None => self.measure(from, monitor).inspect(|_| self.held += 1)?,
        };
        line.replay(&self.merges, &self.update);
        vectorized!(simd => scan(simd, &line, nearest));
        self.lines[from] = Some(line);
        Ok(())
    }

    fn merge(&mut self, early: usize, late: usize) {
        let [gone, mut kept] = [early, late].map(|cluster| {
            let mut line = self.lines[cluster].take().expect("both were searched");
            line.replay(&self.merges, &self.update);
            line
        });
        let sizes = [self.sizes[early], self.sizes[late]];
        vectorized!(simd => merge_lines(simd, &mut kept, &gone, sizes, &self.update));
        (*kept.to(early), *kept.to(late)) = (f64::INFINITY, f64::INFINITY);
        (self.sizes[early], self.sizes[late]) = (0.0, sizes[0] + sizes[1]);
        self.merges.push(Merge { early, late, sizes });
        self.lines[late] = Some(kept);
        self.held -= 1;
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
fn merge_lines<S: Simd, B: LanceWilliams>(
    _simd: S,
    kept: &mut Line,
    gone: &Line,
    sizes: [f64; 2],
    update: &B,
) {
    for (Strip(kept), Strip(gone)) in kept.distances.iter_mut().zip(&gone.distances) {
        *kept = std::array::from_fn(|lane| update([gone[lane], kept[lane]], sizes));
    }
}
