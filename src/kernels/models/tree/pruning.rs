//! Cost-complexity pruning: each leaf has a cost, and a split stays if what it and the splits below
//! it remove of the mean impurity is more than their leaves cost.

use std::collections::BinaryHeap;

use ndarray::{Array2, Axis};

use super::criterion::Criterion;
use super::{Features, Node, Settings, Split, Tree, grower};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::ensemble::shares;
use crate::kernels::simd::panels::row;
use crate::kernels::stats::descriptive::{argmax, extent};
use crate::kernels::stats::random::Random;

const FOLDS: usize = 10;
/// Costs or errors that differ by a smaller fraction are equal but for rounding.
const TIE: f64 = 1e-9;

/// The tree without the splits that do not repay `cost`. At 0, all stay.
pub fn pruned(tree: Tree, cost: f64) -> Tree {
    if cost == 0.0 {
        return tree;
    }
    let (limits, mut gains) = (limits(&tree), vec![0.0; tree.importance.len()]);
    let (mut kept, mut nodes) = (vec![0], Vec::new());
    while let Some(&at) = kept.get(nodes.len()) {
        let split = tree.nodes[at].split.filter(|_| limits[at] > cost).map(|split| {
            gains[split.column] += gain(&tree, at, split);
            kept.extend([split.left, split.left + 1]);
            Split { left: kept.len() - 2, ..split }
        });
        nodes.push(Node { split, ..tree.nodes[at] });
    }
    let of_kept = |all: &Vec<f64>| kept.iter().map(|&at| all[at]).collect();
    Tree {
        nodes,
        values: tree.values.select(Axis(0), &kept),
        importance: shares(&gains),
        margins: tree.margins.as_ref().map(of_kept),
        weights: tree.weights.as_ref().map(of_kept),
    }
}

/// The cost with the least error on held-out rows: their weight in wrong classes, or their squared
/// error. Of equals, the highest. `full` was grown on all of `rows`.
pub fn cross_validated_cost(
    full: &Tree,
    (features, criterion): (&Features, &impl Criterion),
    (rows, settings): (&[u32], Settings),
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<f64, Halt> {
    let candidates = candidates(full);
    if candidates.len() == 1 {
        return Ok(candidates[0]);
    }
    let (mut shuffled, folds) = (rows.to_vec(), FOLDS.min(rows.len()));
    random.shuffle(&mut shuffled);
    // From each candidate to the next.
    let mut changes = vec![0.0; candidates.len() + 1];
    for fold in 0..folds {
        let mut training = shuffled.clone();
        let held = fold * rows.len() / folds..(fold + 1) * rows.len() / folds;
        let held = Vec::from_iter(training.drain(held));
        training.sort_unstable();
        let tree = grower::grow(features, criterion, &training, settings, monitor)?;
        let errors = errors(&tree, criterion, &held, &tree.locate(features, monitor)?);
        // A node is a leaf from the first candidate that reaches its limit, until its parent is.
        let firsts = limits(&tree).into_iter();
        let firsts = Vec::from_iter(firsts.map(|limit| candidates.partition_point(|&c| c < limit)));
        let mut ends = vec![candidates.len(); tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate() {
            changes[firsts[at]] += errors[at];
            changes[ends[at]] -= errors[at];
            if let Some(split) = node.split {
                ends[split.left..split.left + 2].fill(firsts[at]);
            }
        }
    }
    let errors = Vec::from_iter(changes[..candidates.len()].iter().scan(0.0, |error, change| {
        *error += change;
        Some(*error)
    }));
    let (least, most) = extent(&errors);
    let best = errors.iter().rposition(|&error| error <= least + TIE * (most - least));
    Ok(candidates[best.unwrap_or(0)])
}

/// A cost for each different tree that pruning can leave, in order: as in rpart, the geometric mean
/// of the limits between which it is the best.
fn candidates(tree: &Tree) -> Vec<f64> {
    let mut limits = limits(tree);
    limits.retain(|&limit| limit > 0.0);
    limits.sort_unstable_by(f64::total_cmp);
    limits.dedup_by(|higher, lower| *higher <= *lower * (1.0 + TIE));
    let between = limits.windows(2).map(|pair| pair[0].sqrt() * pair[1].sqrt());
    [0.0].into_iter().chain(between).chain(limits.last().map(|last| 2.0 * last)).collect()
}

/// For each node, the least cost at which it is no longer split. None has more than its parent.
///
/// As the cost rises, a subtree loses its splits in batches, the weakest first. A node's own batch
/// takes in those below it that would outlast it, and they are found in a heap.
fn limits(tree: &Tree) -> Vec<f64> {
    let mut limits = vec![0.0; tree.nodes.len()];
    // The bits of a batch's limit, which sort as it does, and the number of its splits.
    let mut batches = vec![BinaryHeap::<(u64, usize)>::new(); tree.nodes.len()];
    for at in interrupt::steps(tree.nodes.len()).rev() {
        let Some(split) = tree.nodes[at].split else { continue };
        let mut below = std::mem::take(&mut batches[split.left]);
        below.append(&mut std::mem::take(&mut batches[split.left + 1]));
        let (mut removed, mut splits) = (gain(tree, at, split), 1);
        while let Some(&(limit, count)) = below.peek()
            && f64::from_bits(limit) >= removed / splits as f64
        {
            (removed, splits) = (removed + f64::from_bits(limit) * count as f64, splits + count);
            below.pop();
        }
        limits[at] = removed / splits as f64;
        below.push((limits[at].to_bits(), splits));
        batches[at] = below;
    }
    for (at, node) in tree.nodes.iter().enumerate() {
        for child in node.split.iter().flat_map(|split| [split.left, split.left + 1]) {
            limits[child] = limits[child].min(limits[at]);
        }
    }
    limits
}

/// What a split removes of the whole tree's mean impurity.
fn gain(tree: &Tree, node: usize, split: Split) -> f64 {
    let scatter = |node: usize| tree.nodes[node].impurity * tree.weight(node);
    let removed = scatter(node) - scatter(split.left) - scatter(split.left + 1);
    if removed > 0.0 { removed / tree.weight(0) } else { 0.0 }
}

/// Each node's error as a leaf, on the `held` rows that pass it, but for a part that no pruning
/// changes. `leaves` has every row's leaf.
fn errors(tree: &Tree, criterion: &impl Criterion, held: &[u32], leaves: &[usize]) -> Vec<f64> {
    let values = tree.values.view();
    let origin = criterion.origin(row(values, 0));
    let (mut weights, mut sums) = (vec![0.0; values.nrows()], Array2::<f64>::zeros(values.dim()));
    for row in held.iter().map(|&row| row as usize) {
        let ((output, outcome), weight) = (criterion.outcome(row), criterion.weight(row));
        weights[leaves[row]] += weight;
        sums[[leaves[row], output]] += weight * (outcome - origin);
    }
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        let Some(Split { left, .. }) = node.split else { continue };
        weights[at] = weights[left] + weights[left + 1];
        for output in 0..values.ncols() {
            sums[[at, output]] = sums[[left, output]] + sums[[left + 1, output]];
        }
    }
    let error = |at: usize| match row(values, at) {
        [mean] => (mean - origin) * ((mean - origin) * weights[at] - 2.0 * sums[[at, 0]]),
        proportions => -sums[[at, argmax(proportions)]],
    };
    (0..values.nrows()).map(error).collect()
}
