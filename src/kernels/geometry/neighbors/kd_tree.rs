//! A k-d tree, for the search in few columns, whose nodes have a panel's worth of children.
//!
//! Median splits put the rows in an order in which every aligned run of 2^i leaves is one cell of
//! the tree. So a level needs no pointers, only the box around each run, and a query measures
//! sixteen boxes at once. A box's key is summed as a row's is and rounding is monotone, so it never
//! exceeds the key of a row inside.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2};

use super::k_best::{Candidate, KBest};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::distances::Metric;
use crate::kernels::simd::panels::{
    Halves, Panels, Strip, WIDTH, at_most, lanes_of, least, replace_lanes, row,
};
use crate::kernels::simd::vectorized;
use crate::kernels::stats::sort_key::sort_key;

pub const LEAF_PANELS: usize = 2;
pub const LEAF_ROWS: usize = LEAF_PANELS * WIDTH;

/// From this many rows, the halves of a split are worth a thread each.
const PARALLEL_ROWS: usize = 8192;

#[derive(Clone, Debug)]
pub struct KdTree {
    metric: Metric,
    /// The training rows in the tree's order, and where each came from.
    pub panels: Panels,
    pub order: Vec<usize>,
    /// The boxes around the leaves first; the last level fits in one panel.
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug)]
pub struct Level {
    lows: Panels,
    highs: Panels,
    /// The earliest training row in each box, which decides whether a tie is worth a visit.
    earliest: Vec<usize>,
}

impl KdTree {
    pub fn new(
        points: ArrayView2<f64>,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        monitor.reserve(8.0 * points.len() as f64 + 24.0 * points.nrows() as f64)?;
        let mut entries: Vec<_> = (0..points.nrows()).map(|position| (0, position)).collect();
        split_at_medians(points, &mut entries, monitor)?;
        let order: Vec<usize> = entries.into_iter().map(|(_, position)| position).collect();
        let rows = interrupt::steps(order.len()).map(|place| row(points, order[place]));
        let panels = Panels::new(rows, points.ncols());
        let mut levels = vec![Level::around(&panels, &panels, &order, LEAF_PANELS)];
        while let Some(top) = levels.last().filter(|top| top.earliest.len() > WIDTH) {
            levels.push(Level::around(&top.lows, &top.highs, &top.earliest, 1));
        }
        Ok(Self { metric, panels, order, levels })
    }

    /// The queries sorted by their place in the tree, so that each finds the last one's rows cached.
    pub fn visiting_order(
        &self,
        queries: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<usize>, Halt> {
        let work = queries.len() * WIDTH * (self.levels.len() - 1);
        let homes = par_map(blocks(queries.nrows(), 4096), work, |positions| {
            let home = |at| (vectorized!(simd => self.home(simd, row(queries, at))), at);
            monitor.check().map(|()| positions.map(home).collect::<Vec<_>>())
        })?;
        let mut homes = homes.concat();
        homes.sort_unstable_by_key(|&(home, _)| home);
        Ok(homes.into_iter().map(|(_, position)| position).collect())
    }

    /// The group of leaves that is reached by always taking the nearest box.
    #[simd]
    pub fn home<S: Simd>(&self, simd: S, query: &[f64]) -> usize {
        let mut node = 0;
        for level in self.levels[1..].iter().rev() {
            node = node * WIDTH + least(level.keys(simd, self.metric, node, query)).1;
        }
        node
    }

    pub fn search<S: Simd>(
        &self,
        simd: S,
        queries: &[&[f64]],
        lists: &mut [KBest],
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        for (query, list) in queries.iter().zip(lists) {
            monitor.check()?;
            self.visit(simd, self.levels.len() - 1, 0, query, list);
        }
        Ok(())
    }

    /// Visits the children of `node`, which are boxes at `height`, nearest first.
    #[simd]
    fn visit<S: Simd>(&self, simd: S, height: usize, node: usize, query: &[f64], list: &mut KBest) {
        let level = &self.levels[height];
        let mut keys = level.keys(simd, self.metric, node, query);
        loop {
            let (key, lane) = least(keys);
            if key > list.limit() || key == f64::INFINITY {
                return;
            }
            keys = replace_lanes(simd, keys, 1 << lane, f64::INFINITY);
            let child = node * WIDTH + lane;
            if key == list.limit() && !list.admits(Candidate::new(key, level.earliest[child])) {
                continue;
            }
            if height > 0 {
                self.visit(simd, height - 1, child, query, list);
                continue;
            }
            for index in child * LEAF_PANELS..self.panels.count().min((child + 1) * LEAF_PANELS) {
                self.offer_panel(simd, index, query, list);
            }
        }
    }

    #[inline(always)]
    fn offer_panel<S: Simd>(&self, simd: S, index: usize, query: &[f64], list: &mut KBest) {
        let keys = self.metric.keys(simd, self.panels.panel(index), query);
        if keys[0].min(keys[1]).simd_gt(list.limit()).all_true() {
            return;
        }
        let (near, keys) = (at_most(keys, list.limit()), Strip::from_halves(keys));
        for lane in lanes_of(near) {
            if let Some(&position) = self.order.get(index * WIDTH + lane) {
                list.offer(Candidate::new(keys.0[lane], position));
            }
        }
    }
}

impl Level {
    /// A box around each run of `span` panels of boxes. A row is a box whose corners coincide.
    fn around(lows: &Panels, highs: &Panels, earliest: &[usize], span: usize) -> Self {
        let runs = earliest.chunks(span * WIDTH);
        Self {
            lows: corners(lows, span, f64::INFINITY, f64::min),
            highs: corners(highs, span, f64::NEG_INFINITY, f64::max),
            earliest: runs.map(|run| run.iter().copied().fold(usize::MAX, usize::min)).collect(),
        }
    }

    /// The keys from a query to the boxes under `node`; infinite where there is no box.
    #[inline(always)]
    pub fn keys<S: Simd>(&self, simd: S, metric: Metric, node: usize, query: &[f64]) -> Halves<S> {
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        let sides = self.lows.panel(node).iter().zip(self.highs.panel(node));
        for ((low, high), &cell) in sides.zip(query) {
            let (low, high, cell) = (low.load(simd), high.load(simd), f64x8::splat(simd, cell));
            for half in 0..2 {
                sums[half] += metric.term(cell.max(low[half]).min(high[half]) - cell);
            }
        }
        let boxes = (self.earliest.len() - node * WIDTH).min(WIDTH);
        replace_lanes(simd, sums, u64::MAX << boxes, f64::INFINITY)
    }
}

/// Each column's extreme over each run of `span` panels.
fn corners(panels: &Panels, span: usize, start: f64, pick: impl Fn(f64, f64) -> f64) -> Panels {
    let mut corners = Array2::from_elem((panels.count().div_ceil(span), panels.columns()), start);
    for index in interrupt::steps(panels.count()) {
        let filled = (panels.rows() - index * WIDTH).min(WIDTH);
        for (corner, Strip(cells)) in
            corners.row_mut(index / span).iter_mut().zip(panels.panel(index))
        {
            *corner = cells[..filled].iter().copied().fold(*corner, &pick);
        }
    }
    Panels::of(corners.view())
}

/// Puts `(scratch, row)` entries in the tree's order. The first part of a split is a power of two
/// of leaves, and takes the earlier of equal rows.
fn split_at_medians(
    points: ArrayView2<f64>,
    entries: &mut [(u64, usize)],
    monitor: &dyn Monitor,
) -> Result<(), Halt> {
    let count = entries.len();
    if count <= LEAF_ROWS {
        return Ok(());
    }
    let column = points.column(widest_column(points, entries));
    for (rank, position) in entries.iter_mut() {
        *rank = sort_key(column[*position]);
    }
    let split = count.div_ceil(LEAF_ROWS).next_power_of_two() / 2 * LEAF_ROWS;
    entries.select_nth_unstable_by_key(split, |&(rank, at)| u128::from(rank) << 64 | at as u128);
    let (first, second) = entries.split_at_mut(split);
    if count < PARALLEL_ROWS {
        return split_at_medians(points, first, monitor)
            .and_then(|()| split_at_medians(points, second, monitor));
    }
    monitor.check()?;
    let halves = rayon::join(
        || split_at_medians(points, first, monitor),
        || split_at_medians(points, second, monitor),
    );
    halves.0.and(halves.1)
}

/// The column of the greatest variance, judged by a sample.
fn widest_column(points: ArrayView2<f64>, entries: &[(u64, usize)]) -> usize {
    let stride = entries.len().div_ceil(64);
    let spreads = points.columns().into_iter().map(|column| {
        let sample =
            entries.iter().step_by(stride).map(|&(_, at)| column[at] - column[entries[0].1]);
        let count = sample.len() as f64;
        let (sum, squares) =
            sample.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
        squares - sum * sum / count
    });
    spreads.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(column, _)| column)
}
