//! Fixed-radius neighbour search (a range query). A visitor sees the matches leaf by leaf, and they
//! are never stored.
//!
//! A batch of queries goes down the k-d tree together, so a leaf is loaded once for them all. In
//! many columns, where boxes rule out little, a leaf is filtered in quantized form first.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2};

use super::brute_force::BruteForce;
use super::kd_tree::{KdTree, LEAF_PANELS, LEAF_ROWS};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::distances::Metric;
use crate::kernels::geometry::duplicates::Deduplicated;
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, at_most, gather, lanes_of, row};
use crate::kernels::simd::vectorized;

/// The most queries in one search: as many as a leaf has rows.
pub const BATCH: usize = LEAF_ROWS;

/// From this many columns, filtering saves more than it costs.
const FILTERED_COLUMNS: usize = 12;

/// Rows are known by their *place* in the tree, where near rows tend to stand together.
pub struct RadiusIndex {
    tree: KdTree,
    filter: Option<BruteForce>,
    /// The rows by place.
    points: Array2<f64>,
    /// By place, how many rows each stands for, if they were deduplicated.
    weights: Option<Vec<Strip<f64>>>,
    /// The greatest squared distance whose root is within the radius.
    limit: f64,
}

/// What a search does with the rows that it finds. Queries are numbered within their batch.
pub trait Visitor {
    /// A bit for each query that still cares about the rows at these places.
    fn wanted(&self, _places: Range<usize>) -> u64 {
        u64::MAX
    }

    /// The squared distance beyond which a query has lost interest.
    fn bound(&self, _query: usize) -> f64 {
        f64::INFINITY
    }

    /// `Break` spares the remaining queries this leaf.
    fn visit<S: Simd>(&mut self, simd: S, query: usize, found: &Matches) -> ControlFlow<()>;
}

/// The rows of one leaf that are within the radius of a query: at least one.
pub struct Matches {
    /// The places of the whole leaf.
    pub leaf: Range<usize>,
    /// A bit for each row found, from the start of the leaf.
    pub lanes: u64,
    squares: [Strip<f64>; LEAF_PANELS],
}

impl Matches {
    #[inline(always)]
    pub fn places(&self) -> impl Iterator<Item = usize> {
        lanes_of(self.lanes).map(|lane| self.leaf.start + lane)
    }

    #[inline(always)]
    pub fn squared_distance(&self, place: usize) -> f64 {
        self.squares[place / WIDTH % LEAF_PANELS].0[place % WIDTH]
    }
}

impl RadiusIndex {
    /// `rows` has at least one row and one column. `radius` is not negative, and is inclusive.
    pub fn new(rows: ArrayView2<f64>, radius: f64, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let tree = KdTree::new(rows, Metric::Euclidean, monitor)?;
        let points = gather(rows, &tree.order);
        let is_wide = rows.ncols() >= FILTERED_COLUMNS;
        let filter = is_wide
            .then(|| BruteForce::new(points.view(), Metric::Euclidean, monitor))
            .transpose()?;
        Ok(Self { tree, filter, points, weights: None, limit: greatest_square(radius) })
    }

    /// An index of distinct rows, each of which counts as often as it occurred.
    pub fn weighted(
        distinct: &Deduplicated,
        radius: f64,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let mut index = Self::new(distinct.rows.view(), radius, monitor)?;
        index.weights = distinct.copies().map(|copies| {
            let weight = |row: Option<&usize>| row.map_or(0.0, |&row| copies[row].len() as f64);
            let strip = |rows: &[usize]| Strip(std::array::from_fn(|lane| weight(rows.get(lane))));
            index.order().chunks(WIDTH).map(strip).collect()
        });
        Ok(index)
    }

    /// How many rows each place of a panel stands for.
    #[inline(always)]
    pub fn weights(&self, panel: usize) -> &Strip<f64> {
        self.weights.as_ref().map_or(&Strip([1.0; WIDTH]), |weights| &weights[panel])
    }

    /// How many rows the matches stand for.
    #[inline(always)]
    pub fn count(&self, found: &Matches) -> usize {
        let Some(weights) = &self.weights else { return found.lanes.count_ones() as usize };
        found.places().map(|place| weights[place / WIDTH].0[place % WIDTH] as usize).sum()
    }

    /// The positions of the queries, with near ones together.
    pub fn visiting_order(
        &self,
        queries: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<usize>, Halt> {
        self.tree.visiting_order(queries, monitor)
    }

    /// A place near the query, from which to start a search.
    pub fn home(&self, query: &[f64]) -> usize {
        vectorized!(simd => self.tree.home(simd, query)) * WIDTH * LEAF_ROWS
    }

    /// The row at each place.
    pub fn order(&self) -> &[usize] {
        &self.tree.order
    }

    pub fn panels(&self) -> &Panels {
        &self.tree.panels
    }

    pub fn points(&self, places: Range<usize>) -> Vec<&[f64]> {
        places.map(|place| row(self.points.view(), place)).collect()
    }

    /// Runs batches of `0..count` in parallel, and concatenates their results.
    pub fn in_batches<T: Send, E: Send + From<Halt>>(
        &self,
        count: usize,
        monitor: &dyn Monitor,
        run: impl Fn(Range<usize>) -> Result<Vec<T>, E> + Sync,
    ) -> Result<Vec<T>, E> {
        // In few columns a query meets only a small fraction of the rows.
        let work = count.saturating_mul(self.points.len()) / WIDTH;
        let done = AtomicUsize::new(0);
        let results = par_map(blocks(count, BATCH), work, |batch| {
            monitor.advance(done.fetch_add(batch.len(), Ordering::Relaxed), count)?;
            run(batch)
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Shows `visitor` the rows near each of at most `BATCH` queries, starting around place `home`.
    pub fn search(
        &self,
        queries: &[&[f64]],
        home: usize,
        visitor: &mut impl Visitor,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let quantized =
            self.filter.as_ref().map(|filter| filter.quantize(queries)).unwrap_or_default();
        let traversal = Traversal { index: self, queries, quantized, home, monitor };
        let (top, all) = (self.tree.levels.len() - 1, (1 << queries.len()) - 1);
        vectorized!(simd => traversal.descend(simd, top, 0, all, visitor))
    }
}

struct Traversal<'a> {
    index: &'a RadiusIndex,
    queries: &'a [&'a [f64]],
    quantized: Vec<i32>,
    home: usize,
    monitor: &'a dyn Monitor,
}

impl Traversal<'_> {
    /// Takes the `active` queries to the children of `node`, which are boxes at `height`.
    #[simd]
    fn descend<S: Simd, V: Visitor>(
        &self,
        simd: S,
        height: usize,
        node: usize,
        active: u64,
        visitor: &mut V,
    ) -> Result<(), Halt> {
        self.monitor.check()?;
        let RadiusIndex { tree, limit, .. } = self.index;
        let mut reached = [0; BATCH];
        for query in lanes_of(active) {
            let keys = tree.levels[height].keys(simd, Metric::Euclidean, node, self.queries[query]);
            reached[query] = at_most(keys, limit.min(visitor.bound(query))) as u32;
        }
        let span = LEAF_ROWS * WIDTH.pow(height as u32);
        let home = (self.home / span).saturating_sub(node * WIDTH).min(WIDTH - 1);
        let any = reached.iter().fold(0, |any, boxes| any | boxes);
        for lane in (0..=home).rev().chain(home + 1..WIDTH).filter(|lane| any >> lane & 1 == 1) {
            let child = node * WIDTH + lane;
            let places = child * span..tree.order.len().min((child + 1) * span);
            let mut near = 0;
            for (query, boxes) in reached.iter().enumerate() {
                near |= (boxes >> lane & 1) << query;
            }
            match u64::from(near) & visitor.wanted(places.clone()) {
                0 => {}
                near if height == 0 => self.measure(simd, places, near, visitor),
                near => self.descend(simd, height - 1, child, near, visitor)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn measure<S: Simd>(
        &self,
        simd: S,
        leaf: Range<usize>,
        mut active: u64,
        visitor: &mut impl Visitor,
    ) {
        let RadiusIndex { tree, filter, limit, .. } = self.index;
        let panels = leaf.start / WIDTH..leaf.end.div_ceil(WIDTH);
        if let Some(filter) = filter {
            active = filter.filter_queries(simd, panels.clone(), &self.quantized, active, *limit);
        }
        let filled = (1 << leaf.len()) - 1;
        let mut found = Matches { leaf, lanes: 0, squares: Default::default() };
        for query in lanes_of(active) {
            let (from, mut lanes) = (self.queries[query], 0);
            for (offset, index) in panels.clone().enumerate() {
                let keys = Metric::Euclidean.keys(simd, tree.panels.panel(index), from);
                lanes |= at_most(keys, *limit) << (offset * WIDTH);
                found.squares[offset] = Strip::from_halves(keys);
            }
            found.lanes = lanes & filled;
            if found.lanes != 0 && visitor.visit(simd, query, &found).is_break() {
                return;
            }
        }
    }
}

/// The square of the radius may round to either side of a pair that is exactly that far apart.
fn greatest_square(radius: f64) -> f64 {
    let mut square = (radius * radius).min(f64::MAX);
    while square.sqrt() > radius {
        square = square.next_down();
    }
    while square < f64::MAX && square.next_up().sqrt() <= radius {
        square = square.next_up();
    }
    square
}
