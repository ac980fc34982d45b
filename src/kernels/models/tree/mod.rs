//! Classification and regression trees, by Breiman's CART.
//!
//! `flat` is the stored form and its predictor. `grower` makes one, by any split `criterion`.

mod criterion;
mod features;
mod flat;
mod grower;
mod level_lookup;
mod levels;
#[cfg(test)]
mod tests;

use self::criterion::{Gini, SquaredError};
pub use self::features::Features;
pub use self::flat::{Node, Split, Tree};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::moments::Classes;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The most questions on the way to a leaf.
    pub depth: Option<usize>,
    /// The fewest rows in a leaf: at least 1.
    pub min_leaf: usize,
}

/// There is at least one row, and fewer than 2^32. Of equally good splits, the earlier column and
/// then the lower threshold is taken.
pub fn classify(
    features: &Features,
    classes: Classes,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Tree, Halt> {
    grower::grow(features, &Gini(classes), settings, monitor)
}

/// As `classify`.
pub fn regress(
    features: &Features,
    y: &[f64],
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Tree, Halt> {
    let criterion = SquaredError::new(y);
    let mut tree = grower::grow(features, &criterion, settings, monitor)?;
    tree.values *= criterion.unit;
    tree.nodes
        .iter_mut()
        .for_each(|node| node.impurity = node.impurity * criterion.unit * criterion.unit);
    Ok(tree)
}
