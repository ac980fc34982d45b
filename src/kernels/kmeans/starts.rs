//! The centres from which a run begins.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, Axis, aview1};

use super::{BLOCK, Error};
use crate::kernels::distances::squared_distance;
use crate::kernels::monitor::{Halt, Monitor};
use crate::kernels::panels::row;
use crate::kernels::random::Random;
use crate::kernels::share::{blocks, share};
use crate::kernels::simd::vectorized;

#[derive(Clone, Debug)]
pub enum Start {
    /// Greedy k-means++: each centre is the best of a few rows drawn by their squared distance.
    PlusPlus,
    /// Distinct rows at random.
    Random,
    /// A row at random, then each time the row farthest from those chosen.
    Farthest,
    /// k × columns, finite and row-major.
    Given(Array2<f64>),
}

impl Start {
    pub(super) fn given(&self) -> Option<ArrayView2<'_, f64>> {
        if let Self::Given(centers) = self { Some(centers.view()) } else { None }
    }

    /// `x` has at least `k` distinct rows.
    pub(super) fn centers(
        &self,
        x: ArrayView2<f64>,
        k: usize,
        random: &mut Random,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Error> {
        let chosen = match self {
            Self::Given(centers) => return Ok(centers.clone()),
            Self::Random => distinct_rows(x, random.permutation(x.nrows()), k),
            Self::PlusPlus | Self::Farthest => {
                let mut chosen = vec![random.below(x.nrows())];
                let mut coverage = Coverage::new(x, x, |_| chosen[0], monitor)?;
                let trials = 2 + (k as f64).ln() as usize;
                monitor.reserve(8.0 * x.nrows() as f64 * trials as f64)?;
                while chosen.len() < k {
                    chosen.push(match self {
                        Self::Farthest => coverage.add_farthest(monitor)?,
                        _ => coverage.add_best_drawn(trials, random, monitor)?,
                    });
                }
                chosen
            }
        };
        Ok(x.select(Axis(0), &chosen))
    }
}

/// The first `most` of `positions` whose rows all differ.
pub fn distinct_rows(
    x: ArrayView2<f64>,
    positions: impl IntoIterator<Item = usize>,
    most: usize,
) -> Vec<usize> {
    let mut seen = foldhash::HashSet::<Vec<u64>>::default();
    // Adding zero makes the two zeros one.
    let bits = |position| row(x, position).iter().map(|cell| (cell + 0.0).to_bits()).collect();
    positions.into_iter().filter(|&position| seen.insert(bits(position))).take(most).collect()
}

/// Each row's squared distance to its nearest centre, as more centres are placed on rows.
pub struct Coverage<'a> {
    x: ArrayView2<'a, f64>,
    blocks: Vec<Squares>,
}

/// One block of a coverage. With the sums at hand, a weighted draw reads a single block.
struct Squares {
    each: Vec<f64>,
    sum: f64,
}

impl Squares {
    fn new(each: Vec<f64>) -> Self {
        Self { sum: aview1(&each).sum(), each }
    }

    /// What they would be with one more centre. `cells` begins at the block's first row.
    #[simd]
    fn with<S: Simd>(&self, simd: S, cells: &[f64], center: &[f64]) -> Self {
        let mut each = self.each.clone();
        for (square, point) in each.iter_mut().zip(cells.chunks_exact(center.len())) {
            *square = squared_distance(simd, point, center).min(*square);
        }
        Self::new(each)
    }
}

impl<'a> Coverage<'a> {
    /// `nearest` gives the position in `centers` of a row's centre.
    pub fn new(
        x: ArrayView2<'a, f64>,
        centers: ArrayView2<f64>,
        nearest: impl Fn(usize) -> usize + Sync,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let blocks = share(blocks(x.nrows(), BLOCK), x.len(), |positions| {
            let square = |at| vectorized!(simd => squared_distance(simd, row(x, at), row(centers, nearest(at))));
            monitor.check().map(|()| Squares::new(positions.map(square).collect()))
        })?;
        Ok(Self { x, blocks })
    }

    pub fn total(&self) -> f64 {
        self.blocks.iter().map(|block| block.sum).sum()
    }

    /// Places a centre on the first of the farthest rows, and returns that row.
    pub fn add_farthest(&mut self, monitor: &dyn Monitor) -> Result<usize, Error> {
        let squares = self.blocks.iter().flat_map(|block| &block.each).enumerate();
        let farthest = squares.reduce(|best, next| if next.1 > best.1 { next } else { best });
        let (position, _) =
            farthest.filter(|&(_, &square)| square > 0.0).ok_or(Error::OutOfRange)?;
        Ok(self.add_best(&[position], monitor)?)
    }

    fn add_best_drawn(
        &mut self,
        trials: usize,
        random: &mut Random,
        monitor: &dyn Monitor,
    ) -> Result<usize, Error> {
        let drawn: Option<Vec<usize>> = (0..trials).map(|_| self.draw(random)).collect();
        Ok(self.add_best(&drawn.ok_or(Error::OutOfRange)?, monitor)?)
    }

    /// A row with a chance in proportion to its square, unless they are all zero.
    fn draw(&self, random: &mut Random) -> Option<usize> {
        let mut mass = random.uniform() * self.total();
        let block = spend(&mut mass, self.blocks.iter().map(|block| block.sum))?;
        Some(block * BLOCK + spend(&mut mass, self.blocks[block].each.iter().copied())?)
    }

    /// Places a centre on the candidate row that leaves the least total, and returns that row.
    fn add_best(&mut self, candidates: &[usize], monitor: &dyn Monitor) -> Result<usize, Halt> {
        let (x, cells) = (self.x, self.x.to_slice().expect("matrices arrive row-major"));
        let work = x.len() * candidates.len();
        let outcomes = share(self.blocks.iter().enumerate(), work, |(index, block)| {
            let cells = &cells[index * BLOCK * x.ncols()..];
            let outcome = |&at: &usize| vectorized!(simd => block.with(simd, cells, row(x, at)));
            monitor.check().map(|()| candidates.iter().map(outcome).collect::<Vec<_>>())
        })?;
        let total = |trial: usize| outcomes.iter().map(|block| block[trial].sum).sum::<f64>();
        let best =
            (0..candidates.len()).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
        self.blocks = outcomes.into_iter().map(|mut block| block.swap_remove(best)).collect();
        Ok(candidates[best])
    }
}

/// Takes weights off `mass` up to the one that it falls in; if rounding leaves some over, that is
/// the last positive one.
fn spend(mass: &mut f64, weights: impl Iterator<Item = f64>) -> Option<usize> {
    let mut reached = None;
    for (position, weight) in weights.enumerate().filter(|&(_, weight)| weight > 0.0) {
        reached = Some(position);
        if *mass < weight {
            break;
        }
        *mass -= weight;
    }
    reached
}
