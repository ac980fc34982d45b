//! Classification and regression trees, by Breiman's CART.
//!
//! `flat` is a tree with all that its rules show. `grower` makes one by any split `criterion`, and
//! `pruning` cuts it back. A forest's trees are grown with the same `ranks`, `sides` and `outcomes`.

mod criterion;
mod features;
mod flat;
mod grower;
mod level_lookup;
mod levels;
pub mod outcomes;
mod pruning;
pub mod ranks;
pub mod sides;
#[cfg(test)]
mod tests;

use self::criterion::{Criterion, Gini, SquaredError, Weighted};
pub use self::features::Features;
pub use self::flat::{Node, Split, Tree};
pub use self::outcomes::Outcomes;
use self::outcomes::{Scaled, counted_rows};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::random::Random;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The most questions on the way to a leaf.
    pub depth: Option<usize>,
    /// The fewest rows in a leaf: at least 1.
    pub min_leaf: usize,
}

pub enum Pruning {
    /// What a leaf costs, in mean impurity.
    Cost(f64),
    /// The cost that does best on folds drawn from this stream.
    CrossValidated(Random),
}

/// A tree, and the cost at which it was pruned.
///
/// There are fewer than 2^32 rows, and at least one has a weight above 0. Of equally good splits,
/// the earlier column and then the lower threshold is taken.
pub fn fit(
    features: &Features,
    outcomes: Outcomes,
    weights: Option<&[f64]>,
    settings: Settings,
    pruning: Pruning,
    monitor: &dyn Monitor,
) -> Result<(Tree, f64), Halt> {
    let weights = weights.map(Scaled::weights);
    let rows = counted_rows(features.x.nrows(), weights.as_ref());
    let job = Job { features, rows, weights, settings, monitor };
    match outcomes {
        Outcomes::Classes(classes) => job.run(Gini(classes), 1.0, pruning),
        Outcomes::Numbers(y) => {
            let Scaled { numbers, unit } = Scaled::targets(y, &job.rows);
            job.run(SquaredError(numbers), unit, pruning)
        }
    }
}

struct Job<'a, 'x> {
    features: &'a Features<'x>,
    rows: Vec<u32>,
    weights: Option<Scaled>,
    settings: Settings,
    monitor: &'a dyn Monitor,
}

impl Job<'_, '_> {
    /// The criterion measures the target in this `unit`.
    fn run(
        &self,
        criterion: impl Criterion,
        unit: f64,
        pruning: Pruning,
    ) -> Result<(Tree, f64), Halt> {
        let (mut tree, cost) = match &self.weights {
            Some(weights) => self.grow(&Weighted(criterion, &weights.numbers), unit, pruning)?,
            None => self.grow(&criterion, unit, pruning)?,
        };
        tree.values *= unit;
        tree.nodes.iter_mut().for_each(|node| node.impurity = node.impurity * unit * unit);
        tree.weights = tree.weights.zip(self.weights.as_ref()).map(|(own, Scaled { unit, .. })| {
            own.into_iter().map(|weight| weight * unit).collect()
        });
        Ok((tree, cost))
    }

    fn grow(
        &self,
        criterion: &impl Criterion,
        unit: f64,
        pruning: Pruning,
    ) -> Result<(Tree, f64), Halt> {
        let Job { features, rows, settings, monitor, .. } = self;
        let full = grower::grow(features, criterion, rows, *settings, *monitor)?;
        let (scaled_cost, cost) = match pruning {
            Pruning::Cost(cost) => (cost / unit / unit, cost),
            Pruning::CrossValidated(mut random) => {
                let (data, plan) = ((*features, criterion), (&rows[..], *settings));
                let cost = pruning::cross_validated_cost(&full, data, plan, &mut random, *monitor)?;
                (cost, cost * unit * unit)
            }
        };
        Ok((pruning::pruned(full, scaled_cost), cost))
    }
}
