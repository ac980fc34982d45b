//! One thread's working copy of the layers: rows go forward through it, and gradients come back.

use ndarray::{ArrayD, ArrayViewD};
use rayon::prelude::*;

use super::NetworkError;
use super::layers::{Backward, Operation};
use super::stack::{Stack, cells};
use crate::kernels::monitor::{Halt, Monitor};
use crate::kernels::random::Random;
use crate::kernels::simd::Real;

/// Multiplications in one forward pass: few enough to notice an interruption promptly.
const PASS_WORK: f64 = 1e8;

/// More rows than this in one pass make the products no faster, and the buffers colder.
const PASS_ROWS: usize = 128;

/// Below this many multiplications, a second thread does not pay for its start.
const PARALLEL_WORK: f64 = 1e7;

pub(super) struct Replica<'a, T> {
    stack: &'a Stack,
    operations: Vec<Box<dyn Operation<T>>>,
    /// The input, then each layer's output.
    values: Vec<Vec<T>>,
    /// The gradient of each layer's output.
    gradients: Vec<Vec<T>>,
}

/// The most rows to send through a replica at once.
pub(super) fn rows_per_pass(stack: &Stack) -> usize {
    ((PASS_WORK / stack.work_per_row()) as usize).clamp(1, PASS_ROWS)
}

/// An upper estimate of the cells in a replica. A layer may keep a rearranged copy of its weights.
pub(super) fn cells_needed(stack: &Stack, rows: usize) -> f64 {
    stack.parameter_count() as f64 + rows.min(rows_per_pass(stack)) as f64 * stack.cells_per_row()
}

impl<'a, T: Real> Replica<'a, T> {
    pub fn new(stack: &'a Stack) -> Self {
        Self {
            stack,
            operations: stack
                .stages
                .iter()
                .map(|stage| stage.layer.operation(&stage.input))
                .collect(),
            values: vec![Vec::new(); stack.stages.len() + 1],
            gradients: vec![Vec::new(); stack.stages.len()],
        }
    }

    pub fn for_training(stack: &'a Stack, random: &mut Random) -> Self {
        let mut replica = Self::new(stack);
        replica.operations.iter_mut().for_each(|operation| operation.start_training(random.fork()));
        replica
    }

    /// Gives the output for the chosen `rows` of `x`, and room for its gradient.
    pub fn forward(
        &mut self,
        parameters: &[T],
        x: &[f64],
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> (&[T], &mut [T]) {
        let (count, width) = (rows.len(), cells(self.stack.input()));
        self.values[0].clear();
        for row in rows {
            self.values[0].extend(x[row * width..][..width].iter().map(|&cell| T::from_f64(cell)));
        }
        for (position, stage) in self.stack.stages.iter().enumerate() {
            let (earlier, later) = self.values.split_at_mut(position + 1);
            let (input, output) = (&earlier[position], &mut later[0]);
            output.resize(count * cells(&stage.plan.output), T::zero());
            self.operations[position].forward(&parameters[stage.span.clone()], input, output);
        }
        let last = self.operations.len() - 1;
        let (output, gradient) = (&self.values[last + 1], &mut self.gradients[last]);
        gradient.resize(output.len(), T::zero());
        (output, gradient)
    }

    /// Once the output's gradient is filled in, adds that of the parameters to `gradient`.
    pub fn backward(&mut self, parameters: &[T], gradient: &mut [T]) {
        for (position, stage) in self.stack.stages.iter().enumerate().rev() {
            let input = &self.values[position];
            let (earlier, later) = self.gradients.split_at_mut(position);
            let input_gradient = earlier.last_mut().map(|buffer| {
                buffer.resize(input.len(), T::zero());
                buffer.as_mut_slice()
            });
            self.operations[position].backward(Backward {
                weights: &parameters[stage.span.clone()],
                input,
                output: &self.values[position + 1],
                output_gradient: &mut later[0],
                weight_gradient: &mut gradient[stage.span.clone()],
                input_gradient,
            });
        }
    }
}

/// The stack's output for every row of `x`.
pub(super) fn predict(
    stack: &Stack,
    parameters: &[f64],
    x: ArrayViewD<f64>,
    monitor: &dyn Monitor,
) -> Result<ArrayD<f64>, NetworkError> {
    let (rows, width, pass) = (x.shape()[0], cells(stack.output()), rows_per_pass(stack));
    let is_parallel = rows > pass && rows as f64 * stack.work_per_row() >= PARALLEL_WORK;
    let threads = if is_parallel { rayon::current_num_threads() } else { 1 };
    monitor
        .reserve(8.0 * (rows as f64 * width as f64 + threads as f64 * cells_needed(stack, rows)))?;

    let x = x.as_slice().expect("inputs are in standard layout");
    let mut output = vec![0.0; rows * width];
    let run =
        |replica: &mut Replica<f64>, (index, block): (usize, &mut [f64])| -> Result<(), Halt> {
            let chosen = index * pass..index * pass + block.len() / width;
            block.copy_from_slice(replica.forward(parameters, x, chosen).0);
            monitor.check()
        };
    if is_parallel {
        output
            .par_chunks_mut(pass * width)
            .enumerate()
            .try_for_each_init(|| Replica::new(stack), run)?;
    } else {
        let mut replica = Replica::new(stack);
        output
            .chunks_mut(pass * width)
            .enumerate()
            .try_for_each(|block| run(&mut replica, block))?;
    }
    if let Some(cell) = output.iter().position(|cell| !cell.is_finite()) {
        return Err(NetworkError::Overflow { row: cell / width });
    }
    let shape = [&[rows], stack.output()].concat();
    Ok(ArrayD::from_shape_vec(shape, output).expect("the cells were counted"))
}
