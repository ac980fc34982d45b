//! The exact greedy tree grower: breadth first, on presorted features.
//!
//! Each feature is sorted once. A node's rows then lie in one range of every feature's order, and a
//! split partitions that range without disturbing the order.

use std::ops::Range;

use ndarray::Array2;

use super::criterion::{Criterion, STRETCH, rows_of};
use super::levels::{LevelQueue, LevelSums};
use super::ranks::{Entry, presorted};
use super::{Features, Node, Settings, Split, Tree};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::models::ensemble::shares;

/// Gains that differ by a smaller fraction of the node's impurity are equal but for rounding.
const TIE: f64 = 1e-12;
/// The arithmetic steps that one entry costs, roughly.
const ENTRY_WORK: usize = 16;
/// A weight kept up by subtraction is measured again once it has fallen to this fraction.
const LEAST_WEIGHT: f64 = 1e-5;
/// An impurity kept up by subtraction is measured again once it has fallen to this fraction.
const MOST_CANCELLATION: f64 = 1.0 / 16.0;

pub fn grow<C: Criterion>(
    features: &Features,
    criterion: &C,
    rows: &[u32],
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Tree, Halt> {
    let x = features.x;
    monitor.reserve(8.0 * x.len() as f64)?;
    let orders = par_map(x.columns().into_iter(), 4 * ENTRY_WORK * x.len(), |feature| {
        monitor.check().map(|()| presorted(feature, rows))
    })?;
    let mut grower = Grower {
        features,
        criterion,
        settings,
        orders,
        goes_left: vec![false; x.nrows()],
        nodes: Vec::new(),
        margins: Vec::new(),
        weights: Vec::new(),
        values: Vec::new(),
        gains: vec![0.0; features.columns()],
        monitor,
    };
    let all = Vec::from_iter(rows.iter().map(|&row| Entry { row, rank: 0 }));
    grower.add_nodes(1)?;
    let mut frontier = Vec::from_iter(grower.summarize(0, &all, 0, 0));
    while !frontier.is_empty() {
        monitor.advance(rows.len() - rows_in(&frontier), rows.len())?;
        frontier = grower.advance(&frontier)?;
    }
    let values = Array2::from_shape_vec((grower.nodes.len(), criterion.outputs()), grower.values);
    Ok(Tree {
        nodes: grower.nodes,
        values: values.expect("every node has its values"),
        importance: shares(&grower.gains),
        margins: Some(grower.margins),
        weights: Some(grower.weights),
    })
}

struct Grower<'a, 'x, C> {
    features: &'a Features<'x>,
    criterion: &'a C,
    settings: Settings,
    orders: Vec<Vec<Entry>>,
    /// By row, its side in the latest split that it met.
    goes_left: Vec<bool>,
    nodes: Vec<Node>,
    margins: Vec<f64>,
    weights: Vec<f64>,
    values: Vec<f64>,
    /// What each column's splits have removed.
    gains: Vec<f64>,
    monitor: &'a dyn Monitor,
}

/// A node that may yet be split.
struct OpenNode {
    node: usize,
    range: Range<usize>,
    depth: usize,
}

/// A possible split of a node.
#[derive(Clone)]
struct Candidate {
    feature: usize,
    /// The entries that go right, among the node's own in the feature's order.
    right: Range<usize>,
    gain: f64,
}

impl<C: Criterion> Grower<'_, '_, C> {
    /// Splits every node of the frontier that can be split, and gives the next frontier.
    fn advance(&mut self, frontier: &[OpenNode]) -> Result<Vec<OpenNode>, Halt> {
        let work = ENTRY_WORK * rows_in(frontier) * self.orders.len();
        let by_feature = par_map(0..self.orders.len(), work, |feature| {
            let mut candidates = Vec::with_capacity(frontier.len());
            for open in frontier {
                candidates.push(self.best_split(open, feature)?);
            }
            Ok(candidates)
        })?;
        let (mut next, mut parted) = (Vec::new(), Vec::new());
        for (index, open) in frontier.iter().enumerate() {
            let offers = || by_feature.iter().filter_map(|candidates| candidates[index].clone());
            let Some(best) = first_best(offers(), self.tie(open)) else { continue };
            let children = if self.features.is_categorical(best.feature) && offers().count() == 1 {
                [self.split_off_levels(open, best.feature)?, None]
            } else {
                self.split(open, best)?
            };
            if children.iter().any(Option::is_some) {
                parted.push(open.range.clone());
                next.extend(children.into_iter().flatten());
            }
        }
        let longest = parted.iter().map(Range::len).max().unwrap_or(0);
        par_map(self.orders.iter_mut(), work / 2, |order| {
            let mut spare = vec![Entry::default(); longest];
            parted.iter().try_for_each(|range| {
                partition(&mut order[range.clone()], &self.goes_left, &mut spare);
                self.monitor.check()
            })
        })?;
        Ok(next)
    }

    /// A split that gains nothing counts too, because the splits after it may.
    fn best_split(&self, open: &OpenNode, feature: usize) -> Result<Option<Candidate>, Halt> {
        let entries = &self.orders[feature][open.range.clone()];
        if entries[0].rank == entries[entries.len() - 1].rank {
            return Ok(None);
        }
        let (min_leaf, tie) = (self.settings.min_leaf, self.tie(open));
        let values = &self.values[self.values_of(open.node)];
        if self.features.is_categorical(feature) {
            self.monitor.check()?;
            let levels = LevelSums::new(self.criterion, entries, values);
            let splits = levels.splits(min_leaf);
            return Ok(first_best(
                splits.map(|(right, gain)| Candidate { feature, right, gain }),
                tie,
            ));
        }
        let mut gain_after = self.criterion.sweep(entries, values);
        let (mut best, mut to_beat) = (None, f64::NEG_INFINITY);
        for block in blocks(entries.len() - min_leaf, STRETCH) {
            self.monitor.check()?;
            for (left, pair) in (block.start + 1..).zip(entries[block.start..=block.end].windows(2))
            {
                let gain = gain_after(pair[0].row);
                if gain > to_beat && left >= min_leaf && pair[0].rank != pair[1].rank {
                    (best, to_beat) = (Some((left, gain)), gain + tie);
                }
            }
        }
        Ok(best.map(|(left, gain)| Candidate { feature, right: left..entries.len(), gain }))
    }

    fn split(&mut self, open: &OpenNode, best: Candidate) -> Result<[Option<OpenNode>; 2], Halt> {
        let mut order = std::mem::take(&mut self.orders[best.feature]);
        let entries = &mut order[open.range.clone()];
        let child = self.add_split(open.node, entries, &best)?;
        // A level's rows may lie amid the others.
        entries[best.right.start..].rotate_left(best.right.len());
        let (left, right) = entries.split_at(entries.len() - best.right.len());
        self.send(left, true);
        self.send(right, false);
        let children = [
            self.summarize(child, left, open.range.start, open.depth + 1),
            self.summarize(child + 1, right, open.range.start + left.len(), open.depth + 1),
        ];
        self.orders[best.feature] = order;
        Ok(children)
    }

    /// Where no other feature can split a node, none can split any node below it. Its levels then
    /// become leaves one after another, which needs only their sums: a pass over the rows for each
    /// would be quadratic. Gives the node of the rows that are left.
    fn split_off_levels(
        &mut self,
        open: &OpenNode,
        feature: usize,
    ) -> Result<Option<OpenNode>, Halt> {
        let mut order = std::mem::take(&mut self.orders[feature]);
        let entries = &mut order[open.range.clone()];
        let sums = LevelSums::new(self.criterion, entries, &self.values[self.values_of(open.node)]);
        let sd = self.nodes[open.node].impurity.sqrt();
        let mut queue = LevelQueue::new(sums, TIE * sd * self.weights[open.node]);
        self.send(entries, true);

        let (mut node, mut rows, mut depth) = (open.node, entries.len(), open.depth);
        let mut scatter = self.scatter(node);
        while scatter > MOST_CANCELLATION * self.scatter(open.node)
            && queue.weight() > LEAST_WEIGHT * self.weights[open.node]
            && self.may_split(rows, depth)
            && let Some((right, gain)) = queue.pop(self.settings.min_leaf, TIE * scatter)
        {
            let level = &entries[right.clone()];
            node = self.add_split(node, entries, &Candidate { feature, right, gain })?;
            (rows, depth) = (rows - level.len(), depth + 1);
            self.send(level, false);
            self.summarize(node + 1, level, 0, depth);
            scatter -= gain + self.scatter(node + 1);
            self.weights[node] = queue.weight();
            self.nodes[node] = Node { rows, impurity: scatter / queue.weight(), split: None };
            let values = self.values_of(node);
            self.values[values].iter_mut().zip(queue.values()).for_each(|(cell, new)| *cell = new);
        }
        partition(entries, &self.goes_left, &mut vec![Entry::default(); open.range.len()]);
        let rest = self.summarize(node, &entries[..rows], open.range.start, depth);
        self.orders[feature] = order;
        Ok(rest)
    }

    /// Gives a node its question and two blank children, and returns the left one.
    fn add_split(
        &mut self,
        node: usize,
        entries: &[Entry],
        best: &Candidate,
    ) -> Result<usize, Halt> {
        let row = |at: usize| entries[at].row as usize;
        let [below, above] = match self.features.is_categorical(best.feature) {
            true => [0.0, 1.0],
            false => [best.right.start - 1, best.right.start]
                .map(|at| self.features.x[[row(at), best.feature]]),
        };
        let column = self.features.column_of(best.feature, row(best.right.start));
        let (threshold, left) = (threshold_between(below, above), self.nodes.len());
        self.nodes[node].split = Some(Split { column, threshold, left });
        self.margins[node] = (threshold - below).min(above - threshold);
        self.gains[column] += best.gain.max(0.0);
        self.add_nodes(2).map(|()| left)
    }

    fn add_nodes(&mut self, count: usize) -> Result<(), Halt> {
        let (nodes, outputs) = (self.nodes.len() + count, self.criterion.outputs());
        self.monitor.reserve(8.0 * nodes as f64 * outputs as f64)?;
        self.nodes.resize(nodes, Node { rows: 0, impurity: 0.0, split: None });
        self.margins.resize(nodes, 0.0);
        self.weights.resize(nodes, 0.0);
        self.values.resize(nodes * outputs, 0.0);
        self.monitor.check()
    }

    /// Makes a node the leaf of these entries, which begin at `start` in every order.
    fn summarize(
        &mut self,
        node: usize,
        entries: &[Entry],
        start: usize,
        depth: usize,
    ) -> Option<OpenNode> {
        let (rows, values) = (entries.len(), self.values_of(node));
        let values = &mut self.values[values];
        values.fill(0.0);
        let impurity = self.criterion.summarize(entries, values);
        self.nodes[node] = Node { rows, impurity, split: None };
        self.weights[node] = self.criterion.total_weight(entries);
        let is_open = impurity > 0.0 && self.may_split(rows, depth);
        is_open.then_some(OpenNode { node, range: start..start + rows, depth })
    }

    fn send(&mut self, entries: &[Entry], goes_left: bool) {
        let sides = self.goes_left.as_mut_slice();
        rows_of(entries).for_each(|row| sides[row] = goes_left);
    }

    fn may_split(&self, rows: usize, depth: usize) -> bool {
        rows / 2 >= self.settings.min_leaf && Some(depth) != self.settings.depth
    }

    fn values_of(&self, node: usize) -> Range<usize> {
        node * self.criterion.outputs()..(node + 1) * self.criterion.outputs()
    }

    /// Impurity times weight, the unit of gains.
    fn scatter(&self, node: usize) -> f64 {
        self.nodes[node].impurity * self.weights[node]
    }

    fn tie(&self, open: &OpenNode) -> f64 {
        TIE * self.scatter(open.node)
    }
}

fn first_best(candidates: impl Iterator<Item = Candidate>, tie: f64) -> Option<Candidate> {
    candidates.reduce(|best, next| if next.gain > best.gain + tie { next } else { best })
}

/// The midpoint of two neighbouring values, without its rounding error: between 0.1 and 0.7 it is
/// the very float that 0.4 reads as, so a row on the threshold goes the way that the rule says.
fn threshold_between(below: f64, above: f64) -> f64 {
    let (middle, size) = (below.midpoint(above), below.abs().max(above.abs()));
    let scale = 10f64.powi(13 - size.log10().floor() as i32);
    let decimal = (middle * scale).round() / scale + 0.0;
    // Between neighbouring floats, the midpoint may round up to the higher.
    let parts_them = |threshold: &f64| (below..above).contains(threshold);
    let is_close = |threshold: &f64| (threshold - middle).abs() <= 2.0 * f64::EPSILON * size;
    [decimal, middle].into_iter().filter(is_close).find(parts_them).unwrap_or(below)
}

fn rows_in(frontier: &[OpenNode]) -> usize {
    frontier.iter().map(|open| open.range.len()).sum()
}

/// Writes every entry to both sides and keeps one, since a branch on the side cannot be predicted.
fn partition(entries: &mut [Entry], goes_left: &[bool], spare: &mut [Entry]) {
    let mut left = 0;
    for index in 0..entries.len() {
        let entry = entries[index];
        (entries[left], spare[index - left]) = (entry, entry);
        left += usize::from(goes_left[entry.row as usize]);
    }
    let right = entries.len() - left;
    entries[left..].copy_from_slice(&spare[..right]);
}
