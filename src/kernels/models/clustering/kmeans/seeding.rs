//! Seeding for k-means: greedy k-means++, random rows (Forgy), or farthest-first traversal.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, Axis, aview1};

use super::{BLOCK, Error};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::distances::{Metric, squared_distance};
use crate::kernels::geometry::duplicates::distinct_rows;
use crate::kernels::geometry::neighbors::brute_force::BruteForce;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::vectorized;
use crate::kernels::stats::random::Random;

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

    /// A new centre is the nearest to few rows, and a quantized filter finds them without measuring the rest.
    pub(super) fn filter(
        &self,
        x: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Option<BruteForce>, Halt> {
        matches!(self, Self::PlusPlus)
            .then(|| BruteForce::new(x, Metric::Euclidean, monitor))
            .transpose()
    }

    /// `x` has at least `k` distinct rows. `filter` is what `Self::filter` gave for it.
    pub(super) fn centers(
        &self,
        x: ArrayView2<f64>,
        k: usize,
        filter: Option<&BruteForce>,
        random: &mut Random,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Error> {
        let chosen = match self {
            Self::Given(centers) => return Ok(centers.clone()),
            Self::Random => distinct_rows(x, random.permutation(x.nrows())).take(k).collect(),
            Self::PlusPlus | Self::Farthest => {
                let mut chosen = vec![random.below(x.nrows())];
                let mut potential = Potential::new(x, x, |_| chosen[0], monitor)?;
                let trials = 2 + (k as f64).ln() as usize;
                monitor.reserve(16.0 * x.nrows() as f64 * trials as f64)?;
                while chosen.len() < k {
                    chosen.push(match filter {
                        Some(filter) => {
                            potential.add_best_drawn(trials, filter, random, monitor)?
                        }
                        None => potential.add_farthest(monitor)?,
                    });
                }
                chosen
            }
        };
        Ok(x.select(Axis(0), &chosen))
    }
}

/// The potential of k-means++: each row's squared distance to its nearest centre, as more centres
/// are placed on rows.
pub struct Potential<'a> {
    x: ArrayView2<'a, f64>,
    blocks: Vec<Squares>,
}

/// One block of a potential. With the sums at hand, a weighted draw reads a single block.
struct Squares {
    each: Vec<f64>,
    sum: f64,
}

impl Squares {
    fn new(each: Vec<f64>) -> Self {
        Self { sum: aview1(&each).sum(), each }
    }

    /// Adds a centre. `first` is the block's first row.
    #[simd]
    fn add<S: Simd>(&mut self, simd: S, x: ArrayView2<f64>, first: usize, center: &[f64]) {
        for (position, square) in (first..).zip(&mut self.each) {
            *square = squared_distance(simd, row(x, position), center).min(*square);
        }
        self.sum = aview1(&self.each).sum();
    }

    /// What each of the candidates would change as a centre.
    #[simd]
    fn gains<S: Simd>(
        &self,
        simd: S,
        x: ArrayView2<f64>,
        first: usize,
        filter: &BruteForce,
        candidates: &[&[f64]],
    ) -> Vec<Gain> {
        let pairs = filter.closer_candidates(simd, first, &self.each, candidates);
        // The rows are scattered. Touching them all first lets their cache misses overlap.
        let cells = pairs.iter().flat_map(|&(_, offset)| row(x, first + offset).iter().step_by(8));
        std::hint::black_box(cells.fold(0, |bits, cell| bits ^ cell.to_bits()));
        let mut gains = vec![Gain::default(); candidates.len()];
        for (trial, offset) in pairs {
            let known = self.each[offset];
            let square =
                squared_distance(simd, row(x, first + offset), candidates[trial]).min(known);
            gains[trial].total += known - square;
            gains[trial].squares.push((offset, square));
        }
        gains
    }

    fn accept(&mut self, gain: &Gain) {
        gain.squares.iter().for_each(|&(offset, square)| self.each[offset] = square);
        self.sum = aview1(&self.each).sum();
    }
}

/// The squares of a block that a centre may lower, by their offsets, and by how much in all.
#[derive(Clone, Default)]
struct Gain {
    squares: Vec<(usize, f64)>,
    total: f64,
}

impl<'a> Potential<'a> {
    /// `nearest` gives the position in `centers` of a row's centre.
    pub fn new(
        x: ArrayView2<'a, f64>,
        centers: ArrayView2<f64>,
        nearest: impl Fn(usize) -> usize + Sync,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let blocks = par_map(blocks(x.nrows(), BLOCK), x.len(), |positions| {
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
        let x = self.x;
        par_map(self.blocks.iter_mut().enumerate(), x.len(), |(index, block)| {
            vectorized!(simd => block.add(simd, x, index * BLOCK, row(x, position)));
            monitor.check()
        })?;
        Ok(position)
    }

    fn add_best_drawn(
        &mut self,
        trials: usize,
        filter: &BruteForce,
        random: &mut Random,
        monitor: &dyn Monitor,
    ) -> Result<usize, Error> {
        let drawn: Option<Vec<usize>> = (0..trials).map(|_| self.draw(random)).collect();
        Ok(self.add_best(&drawn.ok_or(Error::OutOfRange)?, filter, monitor)?)
    }

    /// D² sampling: a row with a chance in proportion to its square, unless they are all zero.
    fn draw(&self, random: &mut Random) -> Option<usize> {
        let mut mass = random.uniform() * self.total();
        let block = inverse_cdf(&mut mass, self.blocks.iter().map(|block| block.sum))?;
        Some(block * BLOCK + inverse_cdf(&mut mass, self.blocks[block].each.iter().copied())?)
    }

    /// Places a centre on the candidate row that leaves the least total, and returns that row.
    fn add_best(
        &mut self,
        candidates: &[usize],
        filter: &BruteForce,
        monitor: &dyn Monitor,
    ) -> Result<usize, Halt> {
        let x = self.x;
        let rows: Vec<_> = candidates.iter().map(|&position| row(x, position)).collect();
        let gains =
            par_map(self.blocks.iter().enumerate(), x.len() * rows.len(), |(index, block)| {
                monitor.check().map(
                    |()| vectorized!(simd => block.gains(simd, x, index * BLOCK, filter, &rows)),
                )
            })?;
        let total = |trial: usize| gains.iter().map(|block| block[trial].total).sum::<f64>();
        let best = (0..rows.len()).min_by(|&a, &b| total(b).total_cmp(&total(a))).unwrap_or(0);
        self.blocks.iter_mut().zip(&gains).for_each(|(block, gains)| block.accept(&gains[best]));
        Ok(candidates[best])
    }
}

/// Takes weights off `mass` up to the one that it falls in; if rounding leaves some over, that is
/// the last positive one.
fn inverse_cdf(mass: &mut f64, weights: impl Iterator<Item = f64>) -> Option<usize> {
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
