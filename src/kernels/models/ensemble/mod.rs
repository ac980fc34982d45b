//! A sum of decision trees: the form in which forests and boosted models are stored, predict and
//! explain themselves. It knows nothing of how the trees were grown.
//!
//! `Inputs` are rows where they lie, gaps included. A `Tree` is built split by split.

mod inputs;
mod tree;
mod walk;

use ndarray::Array2;

pub use self::inputs::{Block, GAP, Input, Inputs};
pub use self::tree::{LevelSet, Question, Side, Split, Tree};
pub use self::walk::Walker;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;

/// The rows in one job of a prediction.
const BLOCK: usize = 512;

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
        let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let importance = gains.iter().map(|gain| gain / total).collect();
        Self { base, trees, divisor: 1.0, importance }
    }

    pub fn inputs(&self) -> usize {
        self.importance.len()
    }

    pub fn outputs(&self) -> usize {
        self.base.len()
    }

    /// Rows × outputs.
    pub fn scores(&self, inputs: &Inputs, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let outputs = self.outputs();
        monitor.reserve(8.0 * inputs.rows as f64 * outputs as f64)?;
        let mut scores = Array2::zeros((inputs.rows, outputs));
        let cells = scores.as_slice_mut().expect("a new array is contiguous");
        let work = 32 * inputs.rows * self.trees.len();
        par_map(cells.chunks_mut(BLOCK * outputs).enumerate(), work, |(index, sums)| {
            let block = inputs.block(index * BLOCK..index * BLOCK + sums.len() / outputs);
            let mut walker = Walker::default();
            for tree in &self.trees {
                monitor.check()?;
                for (row, leaf) in walker.descend(tree, &block, 0..block.rows) {
                    tree.for_values(leaf, |output, value| sums[row * outputs + output] += value);
                }
            }
            for (sum, base) in sums.iter_mut().zip(self.base.iter().cycle()) {
                *sum = base + *sum / self.divisor;
            }
            Ok(())
        })?;
        Ok(scores)
    }
}
