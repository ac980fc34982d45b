//! A sum of decision trees: the form in which forests and boosted models are stored, predict and
//! explain themselves. It knows nothing of how the trees were grown.
//!
//! `Inputs` are rows where they lie, gaps included. A `Tree` is built split by split. `scores`
//! predicts, through `binned` for small trees and `walk` for any other, and `shap` explains.

mod binned;
mod inputs;
mod scores;
mod shap;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

pub use self::inputs::{Block, GAP, Input, Inputs};
pub use self::tree::{LevelSet, Question, Side, Split, Tree};
pub use self::walk::Walker;

/// A row's score for each output is `base + (what its leaves hold for that output) / divisor`.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    /// One for each output.
    pub base: Vec<f64>,
    pub trees: Vec<Tree>,
    /// A forest's number of trees. Dividing last keeps a tied vote an exact tie.
    pub divisor: f64,
    /// Each input's share of the splits' gain. All 0 if they gained nothing.
    pub importance: Vec<f64>,
}

impl Ensemble {
    /// The plain sum of `trees`. `gains` has what the splits on each input gained, in any unit.
    pub fn new(base: Vec<f64>, trees: Vec<Tree>, gains: &[f64]) -> Self {
        Self { base, trees, divisor: 1.0, importance: shares(gains) }
    }

    pub fn inputs(&self) -> usize {
        self.importance.len()
    }

    pub fn outputs(&self) -> usize {
        self.base.len()
    }
}

/// Each gain as a fraction of them all, or 0 if that is nothing.
pub fn shares(gains: &[f64]) -> Vec<f64> {
    let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    gains.iter().map(|gain| gain / total).collect()
}
