//! Classification and regression trees, by Breiman's CART.

mod growth;
mod target;
#[cfg(test)]
mod tests;

use ndarray::{Array2, ArrayView1, ArrayView2};

use self::target::{Gini, SquaredError};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::stats::moments::Classes;

const BLOCK: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The most questions on the way to a leaf.
    pub depth: Option<usize>,
    /// The fewest rows in a leaf: at least 1.
    pub min_leaf: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// The root first, and every node before its children.
    pub nodes: Vec<Node>,
    /// A row for each node: the shares of the classes, or the one mean.
    pub values: Array2<f64>,
    /// Each column's share of the impurity that the splits removed. All 0 if they removed none.
    pub importance: Vec<f64>,
    /// For each node, the distance from its threshold to the nearest of its training rows; 0 for a
    /// leaf. A saved tree may lack them.
    pub margins: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub rows: usize,
    /// Gini's index, or the mean squared error.
    pub impurity: f64,
    /// A leaf has none.
    pub split: Option<Split>,
}

/// Rows at or below the threshold go to the node `left`, and the others to the one after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub column: usize,
    pub threshold: f64,
    pub left: usize,
}

/// `x` has at least one row, and fewer than 2^32. Of equally good splits, the earlier column and
/// then the lower threshold is taken.
pub fn classify(
    x: ArrayView2<f64>,
    classes: Classes,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Tree, Halt> {
    growth::grow(x, &Gini(classes), settings, monitor)
}

/// As `classify`.
pub fn regress(
    x: ArrayView2<f64>,
    y: &[f64],
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Tree, Halt> {
    let target = SquaredError::new(y);
    let mut tree = growth::grow(x, &target, settings, monitor)?;
    tree.values *= target.unit;
    tree.nodes
        .iter_mut()
        .for_each(|node| node.impurity = node.impurity * target.unit * target.unit);
    Ok(tree)
}

impl Tree {
    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The nodes that a row passes, from the root to its leaf.
    pub fn path(&self, row: ArrayView1<f64>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&node| {
            let split = self.nodes[node].split?;
            Some(split.left + usize::from(row[split.column] > split.threshold))
        })
    }

    /// Each row's leaf.
    pub fn locate(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<usize>, Halt> {
        let parts = par_map(blocks(x.nrows(), BLOCK), 64 * x.nrows(), |block| {
            monitor.check()?;
            Ok(Vec::from_iter(block.map(|row| self.path(x.row(row)).last().unwrap_or(0))))
        })?;
        Ok(parts.concat())
    }
}
