//! Prediction: every tree in turn over a block of rows, and the blocks in parallel.

use ndarray::Array2;

use super::binned::{self, Binned};
use super::{Ensemble, Inputs, Walker};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;

/// The arithmetic steps of one row in one tree, roughly.
const TREE_WORK: usize = 16;

impl Ensemble {
    /// Rows × outputs. A row gets the same bits alone as among others.
    pub fn scores(&self, inputs: &Inputs, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let (outputs, size) = (self.outputs(), self.block_size());
        monitor.reserve(8.0 * inputs.rows as f64 * outputs as f64)?;
        let binned = Binned::new(&self.trees, self.inputs(), inputs.rows);
        let mut scores = Array2::zeros((inputs.rows, outputs));
        let cells = scores.as_slice_mut().expect("a new array is contiguous");
        let work = TREE_WORK * inputs.rows * self.trees.len();
        par_map(cells.chunks_mut(size * outputs).enumerate(), work, |(index, cells)| {
            let (first, rows) = (index * size, cells.len() / outputs);
            monitor.report(first, inputs.rows, None);
            let block = inputs.block(first..first + rows);
            let (mut bytes, mut walker) = (binned.bytes(&block), Walker::new(&block));
            // Output after output.
            let mut sums = vec![0.0; cells.len()];
            for (tree, small) in self.trees.iter().zip(&binned.trees) {
                monitor.check()?;
                match small {
                    Some(small) => small.add_to(&mut sums, tree, &mut bytes),
                    None => walker.descend(tree, 0..rows).for_each(|(row, leaf)| {
                        tree.for_values(leaf, |output, value| sums[output * rows + row] += value);
                    }),
                }
            }
            for (output, (sums, base)) in sums.chunks(rows).zip(&self.base).enumerate() {
                for (cell, sum) in cells[output..].iter_mut().step_by(outputs).zip(sums) {
                    *cell = base + sum / self.divisor;
                }
            }
            Ok(())
        })?;
        Ok(scores)
    }

    /// The rows to take through the trees together. A large tree needs many to repay its way into
    /// the cache. It is a multiple of 64.
    pub fn block_size(&self) -> usize {
        const MOST_CELLS: usize = 1 << 17;
        let nodes = self.trees.first().map_or(0, |tree| tree.size());
        let rows = (nodes / 4).min(MOST_CELLS / (self.inputs() + self.outputs()));
        rows.max(1).next_multiple_of(binned::STRIDE)
    }
}
