//! The forward pass and backpropagation, through one thread's replica of the layers.

use std::ops::Range;

use ndarray::{ArrayD, ArrayViewD};
use rayon::prelude::*;

use super::NetworkError;
use super::layers::{Backward, Operation, Transpose};
use super::stack::{Stack, Stage, cells};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::Real;
use crate::kernels::stats::random::Random;

/// Multiplications in one forward pass: few enough to notice an interruption promptly.
const PASS_WORK: f64 = 1e8;

/// More rows than this in one pass make the products no faster, and the buffers colder.
const PASS_ROWS: usize = 128;

/// Images are convolved one by one, so a pass may as well hold few enough to stay in the cache.
const PASS_IMAGE_CELLS: f64 = 1e5;

/// Below this many multiplications, a second thread does not pay for its start.
const PARALLEL_WORK: f64 = 1e7;

pub(super) struct Replica<'a, T> {
    stack: &'a Stack,
    steps: Vec<Step<T>>,
    /// The input, then each step's output.
    values: Vec<Vec<T>>,
    /// The gradient of each step's output.
    gradients: Vec<Vec<T>>,
}

/// A layer, or the change in the order of an image's cells at either end of the stack.
struct Step<T> {
    operation: Box<dyn Operation<T>>,
    /// Its part of the parameters.
    span: Range<usize>,
    /// The cells of its output for one row.
    width: usize,
}

impl<T: Real> Step<T> {
    fn of(stage: &Stage) -> Self {
        let operation = stage.layer.operation(&stage.input);
        Self { operation, span: stage.span.clone(), width: cells(&stage.plan.output) }
    }

    /// `first` counts the parameters that come before it.
    fn reordering(transpose: Transpose, shape: &[usize], first: usize) -> Option<Self> {
        let (span, width) = (first..first, cells(shape));
        transpose.moves_cells().then(|| Self { operation: Box::new(transpose), span, width })
    }
}

/// The most rows to send through a replica at once.
pub(super) fn rows_per_pass(stack: &Stack) -> usize {
    let outputs = stack.stages.iter().map(|stage| &stage.plan.output);
    let image_cells: f64 =
        outputs.filter(|shape| shape.len() == 3).map(|shape| cells(shape) as f64).sum();
    // Every pass reads all the weights, so there is no gain in images that take less room.
    let by_cache =
        PASS_IMAGE_CELLS.max(4.0 * stack.parameter_count() as f64) / image_cells.max(1.0);
    ((PASS_WORK / stack.work_per_row()).min(by_cache) as usize).clamp(1, PASS_ROWS)
}

/// An upper estimate of the cells in a replica.
pub(super) fn cells_needed(stack: &Stack, rows: usize) -> f64 {
    let fixed: f64 = stack.stages.iter().map(|stage| stage.plan.fixed_cells).sum();
    let reordered = cells(stack.input()) as f64 + 2.0 * cells(stack.output()) as f64;
    fixed + rows.min(rows_per_pass(stack)) as f64 * (stack.cells_per_row() + reordered)
}

impl<'a, T: Real> Replica<'a, T> {
    pub fn new(stack: &'a Stack) -> Self {
        let (input, output) = (stack.input(), stack.output());
        let steps: Vec<_> = Step::reordering(Transpose::inwards(input), input, 0)
            .into_iter()
            .chain(stack.stages.iter().map(Step::of))
            .chain(Step::reordering(Transpose::outwards(output), output, stack.parameter_count()))
            .collect();
        let gradients = vec![Vec::new(); steps.len()];
        Self { stack, values: vec![Vec::new(); steps.len() + 1], gradients, steps }
    }

    pub fn for_training(stack: &'a Stack, random: &mut Random) -> Self {
        let mut replica = Self::new(stack);
        replica.steps.iter_mut().for_each(|step| step.operation.start_training(random.fork()));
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
        for (position, step) in self.steps.iter_mut().enumerate() {
            let (earlier, later) = self.values.split_at_mut(position + 1);
            let (input, output) = (&earlier[position], &mut later[0]);
            output.resize(count * step.width, T::zero());
            step.operation.forward(&parameters[step.span.clone()], input, output);
        }
        let last = self.steps.len() - 1;
        let (output, gradient) = (&self.values[last + 1], &mut self.gradients[last]);
        gradient.resize(output.len(), T::zero());
        (output, gradient)
    }

    /// Once the output's gradient is filled in, adds that of the parameters to `gradient`.
    pub fn backward(&mut self, parameters: &[T], gradient: &mut [T]) {
        for (position, step) in self.steps.iter_mut().enumerate().rev() {
            let input = &self.values[position];
            let (earlier, later) = self.gradients.split_at_mut(position);
            let input_gradient = earlier.last_mut().filter(|_| step.span.start > 0).map(|buffer| {
                buffer.resize(input.len(), T::zero());
                buffer.as_mut_slice()
            });
            step.operation.backward(Backward {
                weights: &parameters[step.span.clone()],
                input,
                output: &self.values[position + 1],
                output_gradient: &mut later[0],
                weight_gradient: &mut gradient[step.span.clone()],
                input_gradient,
            });
            if step.span.start == 0 {
                break;
            }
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
    stack.check_ids::<f64>(x)?;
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
