//! The search in many columns: every row is screened on a grid, and the few that pass are measured.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::shortlist::{Candidate, Shortlist};
use crate::kernels::distances::squared_distance;
use crate::kernels::grid::{Grid, TILE, middle, squared_steps};
use crate::kernels::monitor::{Halt, Monitor};
use crate::kernels::panels::{Strip, WIDTH, lanes_of, row, set_lane};
use crate::kernels::share::{blocks, share};
use crate::kernels::simd::vectorized;

/// The rows that one job snaps: a whole number of panels.
const SNAP_BLOCK: usize = 64 * WIDTH;

#[derive(Clone, Debug)]
pub struct Screen {
    grid: Grid,
    /// The snapped training rows, panel after panel.
    strips: Vec<Strip<i32>>,
}

impl Screen {
    pub fn new(points: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let grid = grid_over_most(points);
        let words = grid.words();
        let mut strips = vec![Strip::default(); points.nrows().div_ceil(WIDTH) * words];
        let parts = strips.chunks_mut(SNAP_BLOCK / WIDTH * words);
        share(blocks(points.nrows(), SNAP_BLOCK).zip(parts), points.len(), |(positions, part)| {
            let mut snapped = vec![0; positions.len() * words];
            let rows = positions.map(|position| row(points, position));
            vectorized!(simd => grid.snap(simd, rows, &mut snapped));
            for (offset, point) in snapped.chunks_exact(words).enumerate() {
                set_lane(&mut part[offset / WIDTH * words..], offset % WIDTH, point);
            }
            monitor.check()
        })?;
        Ok(Self { grid, strips })
    }

    #[simd]
    pub fn search<S: Simd>(
        &self,
        simd: S,
        points: ArrayView2<f64>,
        queries: &[&[f64]],
        lists: &mut [Shortlist],
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let (words, padded) = (self.grid.words(), queries.len().next_multiple_of(TILE));
        let mut snapped = vec![0; padded * words];
        self.grid.snap(simd, queries.iter().copied(), &mut snapped);
        // Nothing passes for the places that only fill up the last tile.
        let mut limits = vec![-1; padded];
        limits[..queries.len()].fill(i32::MAX);

        for (index, panel) in self.strips.chunks_exact(words).enumerate() {
            monitor.check()?;
            for group in 0..padded / TILE {
                let first = group * TILE;
                let steps = squared_steps(simd, panel, &snapped[first * words..]);
                let mut passed = 0;
                for (offset, steps) in steps.iter().enumerate() {
                    let beyond = steps.simd_gt(limits[first + offset]).to_bitmask();
                    passed |= (beyond ^ ((1 << WIDTH) - 1)) << (offset * WIDTH);
                }
                for bit in lanes_of(passed) {
                    let (query, position) = (first + bit / WIDTH, index * WIDTH + bit % WIDTH);
                    if position < points.nrows() {
                        let key = squared_distance(simd, queries[query], row(points, position));
                        lists[query].offer(Candidate::new(key, position));
                        limits[query] = self.grid.limit(lists[query].limit().sqrt());
                    }
                }
            }
        }
        Ok(())
    }
}

/// Any grid gives right answers. One that leaves out the outliers has finer steps, and passes less.
fn grid_over_most(points: ArrayView2<f64>) -> Grid {
    let origin = middle(points);
    let sample = (0..points.nrows()).step_by(points.nrows().div_ceil(200));
    let mut squares: Vec<f64> = sample
        .map(|at| vectorized!(simd => squared_distance(simd, row(points, at), &origin)))
        .filter(|&square| square > 0.0)
        .collect();
    squares.sort_unstable_by(f64::total_cmp);
    let usual = squares.get(squares.len() * 19 / 20).map_or(0.0, |square| square.sqrt());
    Grid::new(origin, 2.0 * usual)
}
