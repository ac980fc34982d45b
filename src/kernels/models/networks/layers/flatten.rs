//! The layer that puts a row's cells in one line, and the moves between the two orders of an image.

use super::{Backward, Operation, Plan, any_cells};
use crate::kernels::models::networks::stack::cells;
use crate::kernels::simd::Real;

pub(super) fn plan(input: &[usize]) -> Result<Plan, &'static str> {
    Ok(Plan::giving(vec![any_cells(input)?]))
}

/// Reads each row of data as a matrix, and transposes it.
pub struct Transpose {
    rows: usize,
    columns: usize,
}

impl Transpose {
    /// From the order of the cells between layers to their order in an array of this shape.
    pub fn outwards(shape: &[usize]) -> Self {
        let channels = if let [channels, _, _] = *shape { channels } else { 1 };
        Self { rows: cells(shape) / channels, columns: channels }
    }

    pub fn inwards(shape: &[usize]) -> Self {
        Self::outwards(shape).reversed()
    }

    pub fn moves_cells(&self) -> bool {
        self.rows > 1 && self.columns > 1
    }

    fn reversed(&self) -> Self {
        Self { rows: self.columns, columns: self.rows }
    }

    fn apply<T: Copy>(&self, from: &[T], to: &mut [T]) {
        if !self.moves_cells() {
            return to.copy_from_slice(from);
        }
        let size = self.rows * self.columns;
        for (from, to) in from.chunks_exact(size).zip(to.chunks_exact_mut(size)) {
            for (column, line) in to.chunks_exact_mut(self.rows).enumerate() {
                for (row, cell) in line.iter_mut().enumerate() {
                    *cell = from[row * self.columns + column];
                }
            }
        }
    }
}

impl<T: Real> Operation<T> for Transpose {
    fn forward(&mut self, _: &[T], input: &[T], output: &mut [T]) {
        self.apply(input, output);
    }

    fn backward(&mut self, pass: Backward<T>) {
        if let Some(input_gradient) = pass.input_gradient {
            self.reversed().apply(pass.output_gradient, input_gradient);
        }
    }
}
