//! The exact greedy tree grower: breadth first, on presorted columns.
//!
//! Each column is sorted once. A node's rows then lie in one range of every column's order, and a
//! split divides that range without disturbing the order.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::criterion::{Criterion, Entry};
use super::{Node, Settings, Split, Tree};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::sort_key::sort_key;

/// Gains that differ by a smaller fraction of the node's impurity are equal but for rounding.
const TIE: f64 = 1e-12;
/// The arithmetic steps that one entry costs, roughly.
const ENTRY_WORK: usize = 16;

pub fn grow<T: Criterion>(
    x: ArrayView2<f64>,
    criterion: &T,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Tree, Halt> {
    monitor.reserve(8.0 * x.len() as f64)?;
    let orders = par_map(x.columns().into_iter(), 4 * ENTRY_WORK * x.len(), |column| {
        monitor.check().map(|()| presorted(column))
    })?;
    let (nodes, values, gains) = (Vec::new(), Vec::new(), vec![0.0; x.ncols()]);
    let mut grower = Grower {
        x: x.view(),
        criterion,
        settings,
        orders,
        nodes,
        margins: Vec::new(),
        values,
        gains,
        monitor,
    };
    let all = Vec::from_iter((0..x.nrows() as u32).map(|row| Entry { row, rank: 0 }));
    let mut level = Vec::from_iter(grower.add_node(&all, 0, 0));
    let mut goes_left = vec![false; x.nrows()];
    while !level.is_empty() {
        monitor.advance(x.nrows() - rows_in(&level), x.nrows())?;
        level = grower.split_level(&level, &mut goes_left)?;
    }
    let total = grower.gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let values = Array2::from_shape_vec((grower.nodes.len(), criterion.outputs()), grower.values);
    Ok(Tree {
        nodes: grower.nodes,
        values: values.expect("every node has its values"),
        importance: grower.gains.iter().map(|gain| gain / total).collect(),
        margins: Some(grower.margins),
    })
}

fn presorted(column: ArrayView1<f64>) -> Vec<Entry> {
    let mut keyed: Vec<(u64, u32)> =
        column.iter().map(|&number| sort_key(number)).zip(0..).collect();
    keyed.sort_unstable_by_key(|&(key, _)| key);
    let [low, high] = [0, keyed.len() - 1].map(|at| column[keyed[at].1 as usize]);
    let varies = !is_negligible(high - low, high);
    let (mut rank, mut last) = (0, keyed[0].0);
    let entry = |&(key, row): &(u64, u32)| {
        rank += u32::from(std::mem::replace(&mut last, key) != key && varies);
        Entry { row, rank }
    };
    keyed.iter().map(entry).collect()
}

struct Grower<'a, T> {
    x: ArrayView2<'a, f64>,
    criterion: &'a T,
    settings: Settings,
    orders: Vec<Vec<Entry>>,
    nodes: Vec<Node>,
    margins: Vec<f64>,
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

#[derive(Clone, Copy)]
struct Candidate {
    column: usize,
    /// The rows before it.
    left: usize,
    gain: f64,
}

impl<T: Criterion> Grower<'_, T> {
    fn add_node(&mut self, entries: &[Entry], start: usize, depth: usize) -> Option<OpenNode> {
        let (node, rows, first) = (self.nodes.len(), entries.len(), self.values.len());
        self.values.resize(first + self.criterion.outputs(), 0.0);
        let impurity = self.criterion.summarize(entries, &mut self.values[first..]);
        self.nodes.push(Node { rows, impurity, split: None });
        self.margins.push(0.0);
        let may_split = rows / 2 >= self.settings.min_leaf && Some(depth) != self.settings.depth;
        (may_split && impurity > 0.0).then_some(OpenNode {
            node,
            range: start..start + rows,
            depth,
        })
    }

    /// Gives the next level.
    fn split_level(
        &mut self,
        level: &[OpenNode],
        goes_left: &mut [bool],
    ) -> Result<Vec<OpenNode>, Halt> {
        let nodes = (self.nodes.len() + 2 * level.len()) as f64;
        self.monitor.reserve(8.0 * nodes * self.criterion.outputs() as f64)?;
        let work = ENTRY_WORK * rows_in(level) * self.orders.len();
        let candidates = par_map(0..self.orders.len(), work, |column| {
            self.monitor.check()?;
            Ok(Vec::from_iter(level.iter().map(|open| self.best_split(open, column))))
        })?;
        let (mut next, mut partitioned) = (Vec::new(), Vec::new());
        for (index, open) in level.iter().enumerate() {
            let (offers, tie) =
                (candidates.iter().filter_map(|candidates| candidates[index]), self.tie(open));
            let best =
                offers.reduce(
                    |best, candidate| {
                        if candidate.gain > best.gain + tie { candidate } else { best }
                    },
                );
            let children =
                best.map(|candidate| self.split(open, candidate, goes_left)).unwrap_or_default();
            if children.iter().any(Option::is_some) {
                partitioned.push(open.range.clone());
                next.extend(children.into_iter().flatten());
            }
        }
        par_map(self.orders.iter_mut(), work / 2, |order| {
            let mut spare =
                vec![Entry::default(); partitioned.iter().map(Range::len).max().unwrap_or(0)];
            partitioned
                .iter()
                .for_each(|range| partition(&mut order[range.clone()], goes_left, &mut spare));
            self.monitor.check()
        })?;
        Ok(next)
    }

    fn tie(&self, open: &OpenNode) -> f64 {
        TIE * self.nodes[open.node].impurity * open.range.len() as f64
    }

    /// A split that gains nothing counts too, because the splits after it may.
    fn best_split(&self, open: &OpenNode, column: usize) -> Option<Candidate> {
        let (entries, outputs) =
            (&self.orders[column][open.range.clone()], self.criterion.outputs());
        if entries[0].rank == entries[entries.len() - 1].rank {
            return None;
        }
        let (min_leaf, tie) = (self.settings.min_leaf, self.tie(open));
        let mut gain_after =
            self.criterion.sweep(entries, &self.values[open.node * outputs..][..outputs]);
        let (mut best, mut to_beat) = (None, f64::NEG_INFINITY);
        for (left, pair) in (1..).zip(entries[..=entries.len() - min_leaf].windows(2)) {
            let gain = gain_after(pair[0].row);
            if gain > to_beat && left >= min_leaf && pair[0].rank != pair[1].rank {
                (best, to_beat) = (Some(Candidate { column, left, gain }), gain + tie);
            }
        }
        best
    }

    fn split(
        &mut self,
        open: &OpenNode,
        candidate: Candidate,
        goes_left: &mut [bool],
    ) -> [Option<OpenNode>; 2] {
        let order = std::mem::take(&mut self.orders[candidate.column]);
        let (left, right) = order[open.range.clone()].split_at(candidate.left);
        left.iter().for_each(|entry| goes_left[entry.row as usize] = true);
        right.iter().for_each(|entry| goes_left[entry.row as usize] = false);
        let [below, above] = [left[candidate.left - 1], right[0]]
            .map(|e| self.x[[e.row as usize, candidate.column]]);
        let threshold = threshold_between(below, above);
        self.margins[open.node] = (threshold - below).min(above - threshold);
        self.nodes[open.node].split =
            Some(Split { column: candidate.column, threshold, left: self.nodes.len() });
        self.gains[candidate.column] += candidate.gain.max(0.0);
        let children = [(left, 0), (right, candidate.left)].map(|(entries, before)| {
            self.add_node(entries, open.range.start + before, open.depth + 1)
        });
        self.orders[candidate.column] = order;
        children
    }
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

fn rows_in(level: &[OpenNode]) -> usize {
    level.iter().map(|open| open.range.len()).sum()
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
