//! Takes a block of rows down a tree of any size.
//!
//! One row's steps wait for each other, and the end of its path cannot be predicted. So all rows
//! take a step in turn, and those that reach a leaf are dropped from the list without a branch.

use super::{Block, Tree};

/// Room that is reused from tree to tree.
#[derive(Default)]
pub struct Walker {
    /// `(row, node)` for the rows that are still on their way.
    walking: Vec<(u32, u32)>,
    /// By row, the last node that it reached.
    reached: Vec<u32>,
}

impl Walker {
    /// `(row, leaf)` for some of a block's `rows`.
    pub fn descend(
        &mut self,
        tree: &Tree,
        block: &Block,
        rows: impl Iterator<Item = usize> + Clone,
    ) -> impl Iterator<Item = (usize, usize)> {
        self.walking.clear();
        self.walking.extend(rows.clone().map(|row| (row as u32, 0)));
        self.reached.clear();
        self.reached.resize(block.rows, 0);
        let (nodes, reached) = (tree.nodes.as_slice(), self.reached.as_mut_slice());
        let mut walking = &mut self.walking[..];
        while !walking.is_empty() && nodes.len() > 1 {
            let mut kept = 0;
            for index in 0..walking.len() {
                let (row, at) = walking[index];
                let node = nodes[at as usize];
                let value = block.value(node.index(), row as usize);
                let next = node.left + u32::from(tree.goes_right(node, value));
                (reached[row as usize], walking[kept]) = (next, (row, next));
                kept += usize::from(nodes[next as usize].left > 0);
            }
            walking = &mut walking[..kept];
        }
        rows.map(|row| (row, reached[row] as usize))
    }
}
