//! An ensemble in a saved file.
//!
//! A tree is saved as the steps that built it, and loaded by taking them again. A step is refused
//! unless it names a leaf that is there by then, so no file can hold a cycle or a stray child.

use crate::data::storage::{agree, are_below};
use crate::data::{Datum, Stored, stored};
use crate::kernels::models::ensemble::{Ensemble, Question, Side, Split, Tree};
use crate::kernels::stats::descriptive::all_finite;

stored!(Ensemble { base, trees, divisor, importance }
    if all_finite(base)
        && (divisor.is_finite() && *divisor > 0.0)
        && importance.iter().all(|share| (0.0..=1.0).contains(share))
        && trees.iter().all(|tree| tree.is_within(importance.len(), base.len())));

/// Split number `k` made the nodes `2k + 1` and `2k + 2`.
#[derive(Default)]
struct SavedTree {
    /// By node.
    weights: Vec<f64>,
    /// By split: the node that it divided, its input, and 1 if gaps go right.
    parents: Vec<u32>,
    inputs: Vec<u32>,
    gap_sides: Vec<u32>,
    /// By split. One that asks about levels has none, and the next of `level_counts` instead.
    thresholds: Vec<f64>,
    level_counts: Vec<u32>,
    levels: Vec<u32>,
    /// What the leaves add, leaf after leaf.
    leaves: Vec<u32>,
    outputs: Vec<u32>,
    values: Vec<f64>,
}

stored!(SavedTree {
    weights, parents, inputs, gap_sides, thresholds, level_counts, levels, leaves, outputs, values,
} if weights.len() == 2 * parents.len() + 1
    && agree([parents.len(), inputs.len(), gap_sides.len(), thresholds.len()])
    && agree([leaves.len(), outputs.len(), values.len()])
    && are_below(Tree::MOST_INDICES, inputs.iter().chain(outputs))
    && are_below(2, gap_sides));

impl Stored for Tree {
    fn store(&self) -> Datum {
        let mut saved = SavedTree { weights: self.weights().to_vec(), ..SavedTree::default() };
        saved.parents.resize(self.leaves() - 1, 0);
        for node in 0..self.size() {
            match self.children(node) {
                Some([left, _]) => saved.parents[left / 2] = node as u32,
                None => self.for_values(node, |output, value| {
                    saved.leaves.push(node as u32);
                    saved.outputs.push(output as u32);
                    saved.values.push(value);
                }),
            }
        }
        for split in saved.parents.iter().filter_map(|&node| self.split_at(node as usize)) {
            saved.inputs.push(split.input as u32);
            saved.gap_sides.push(u32::from(split.missing == Side::Right));
            saved.thresholds.push(match split.question {
                Question::Threshold(threshold) => threshold,
                Question::Levels(levels) => {
                    saved.level_counts.push(levels.iter().count() as u32);
                    saved.levels.extend(levels.iter());
                    f64::NAN
                }
            });
        }
        saved.store()
    }

    fn restore(datum: &Datum) -> Option<Tree> {
        let saved = SavedTree::restore(datum)?;
        let mut tree = Tree::new(saved.weights[0]);
        let leaf = |tree: &Tree, node: u32| {
            Some(node as usize).filter(|&node| node < tree.size() && tree.children(node).is_none())
        };
        let (mut level_counts, mut levels) = (saved.level_counts.iter(), saved.levels.as_slice());
        for (step, &weights) in saved.weights[1..].as_chunks().0.iter().enumerate() {
            let question = match saved.thresholds[step] {
                threshold if threshold.is_nan() => {
                    let own = levels.split_off(..*level_counts.next()? as usize)?;
                    Question::Levels(own.iter().copied().collect())
                }
                threshold => Question::Threshold(threshold),
            };
            let missing = [Side::Left, Side::Right][saved.gap_sides[step] as usize];
            let split = Split { input: saved.inputs[step] as usize, question, missing };
            tree.split(leaf(&tree, saved.parents[step])?, split, weights);
        }
        let mut values = saved.outputs.iter().map(|&output| output as usize).zip(saved.values);
        for run in saved.leaves.chunk_by(|a, b| a == b) {
            tree.set_values(leaf(&tree, run[0])?, values.by_ref().take(run.len()));
        }
        Some(tree)
    }
}
