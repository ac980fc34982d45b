//! Takes a block of rows down a tree of any size.
//!
//! One row's steps wait for each other, and the end of its path cannot be predicted. So a few rows
//! take a few steps side by side, standing still at a leaf. When all have, those that have arrived
//! are dropped from the list. None of this has a branch.

use std::hint::select_unpredictable;

use super::tree::Node;
use super::{Block, Tree};
use crate::kernels::stats::descriptive::all_finite;

/// The rows that walk side by side.
const LANES: usize = 8;
/// The steps that they take before the list is shortened.
const STEPS: usize = 3;

/// For one block, with room that is reused from tree to tree.
pub struct Walker<'b> {
    block: &'b Block,
    /// Unknown until a tree is walked.
    has_gaps: Option<bool>,
    /// `(row, node)` for the rows that are still on their way.
    walking: Vec<(u32, u32)>,
    /// By row, the last node that it reached.
    reached: Vec<u32>,
}

impl<'b> Walker<'b> {
    pub fn new(block: &'b Block) -> Self {
        Self { block, has_gaps: None, walking: Vec::new(), reached: vec![0; block.rows] }
    }

    /// `(row, leaf)` for some of the block's `rows`.
    pub fn descend(
        &mut self,
        tree: &Tree,
        rows: impl Iterator<Item = usize> + Clone,
    ) -> impl Iterator<Item = (usize, usize)> {
        self.walking.clear();
        self.walking.extend(rows.clone().map(|row| (row as u32, 0)));
        if tree.asks_about_levels() {
            self.walk(tree, |node, value| node.left > 0 && tree.goes_right(node, value));
        } else if *self.has_gaps.get_or_insert_with(|| !all_finite(&self.block.values)) {
            self.walk(tree, Node::is_exceeded_by);
        } else {
            self.walk(tree, |node, value| value > node.number());
        }
        rows.map(|row| (row, self.reached[row] as usize))
    }

    fn walk(&mut self, tree: &Tree, goes_right: impl Fn(Node, f64) -> bool) {
        let (nodes, values, rows) = (&tree.nodes[..], &self.block.values[..], self.block.rows);
        let step = |(row, at): &mut (u32, u32)| {
            let node = nodes[*at as usize];
            // A leaf's index is no input, and whatever it reads is ignored.
            let value = values[(node.index() * rows + *row as usize).min(values.len() - 1)];
            let next = node.left + u32::from(goes_right(node, value));
            *at = select_unpredictable(node.left > 0, next, *at);
        };
        let (mut walking, reached) = (&mut self.walking[..], &mut self.reached[..]);
        while !walking.is_empty() {
            let (groups, rest) = walking.as_chunks_mut::<LANES>();
            for group in groups {
                (0..STEPS).for_each(|_| group.iter_mut().for_each(step));
            }
            (0..STEPS).for_each(|_| rest.iter_mut().for_each(step));
            let mut kept = 0;
            for index in 0..walking.len() {
                let (row, at) = walking[index];
                (reached[row as usize], walking[kept]) = (at, (row, at));
                kept += usize::from(nodes[at as usize].left > 0);
            }
            walking = &mut walking[..kept];
        }
    }
}
