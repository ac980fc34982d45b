//! RNN, LSTM and GRU layers, with backpropagation through time (BPTT).
//!
//! A step is one product, `[x, h, 1] @ [weight_ih, weight_hh, bias_ih + bias_hh]ᵀ`, and one pass
//! over the gates. The buffers hold step after step, so that a step's rows are adjacent.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::s;

use super::gates::{BackwardStep, ForwardStep, Gating};
use super::{Backward, Operation, Plan, WeightPlan, matrix, matrix_mut};
use crate::kernels::exec::interrupt;
use crate::kernels::linalg::products::{multiply_add, multiply_into};
use crate::kernels::simd::{Real, vectorized};

/// Rows, over several steps, that add to the weights' gradient while still in the cache.
const GRADIENT_ROWS: usize = 128;

/// A pass holds at least one row, however long that is, so its steps have checkpoints.
const STEPS_PER_CHECK: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recurrent {
    pub hidden: usize,
    /// Whether to give the state of every step, or only the last.
    pub sequences: bool,
}

pub type Rnn = Recurrent;
pub type Lstm = Recurrent;
pub type Gru = Recurrent;

impl Recurrent {
    pub(super) fn plan(&self, gating: Gating, input: &[usize]) -> Result<Plan, &'static str> {
        let [steps @ (1..), features @ (1..)] = *input else { return Err("steps × features") };
        let (hidden, gates) = (self.hidden, self.hidden.saturating_mul(gating.input_sums().len()));
        let sources = features as f64 + hidden as f64 + 1.0;
        let sums = hidden as f64 * gating.sum_count() as f64;
        Ok(Plan {
            output: if self.sequences { vec![steps, hidden] } else { vec![hidden] },
            weights: vec![
                WeightPlan::uniform("weight_ih_l0", &[gates, features], hidden),
                WeightPlan::uniform("weight_hh_l0", &[gates, hidden], hidden),
                WeightPlan::uniform("bias_ih_l0", &[gates], hidden),
                WeightPlan::uniform("bias_hh_l0", &[gates], hidden),
            ],
            multiplications: steps as f64 * sources * sums,
            kept_cells: (steps as f64 + 1.0) * (sources + sums + 2.0 * hidden as f64),
            fixed_cells: 2.0 * sources * sums,
        })
    }

    pub(super) fn operation<T: Real>(
        &self,
        gating: Gating,
        input: &[usize],
    ) -> RecurrentOperation<T> {
        RecurrentOperation {
            gating,
            steps: input[0],
            features: input[1],
            hidden: self.hidden,
            first_given: if self.sequences { 0 } else { input[0] - 1 },
            rows: 0,
            joined: Vec::new(),
            joined_gradient: Vec::new(),
            sources: Vec::new(),
            cell_state: Vec::new(),
            tanh_cell_state: Vec::new(),
            gates: Vec::new(),
            state_gradient: Vec::new(),
            cell_state_gradient: Vec::new(),
        }
    }
}

pub(super) struct RecurrentOperation<T> {
    gating: Gating,
    steps: usize,
    features: usize,
    hidden: usize,
    /// The output holds the states of this step and the later ones.
    first_given: usize,
    rows: usize,
    /// Sources × sums: all the weights.
    joined: Vec<T>,
    joined_gradient: Vec<T>,
    /// `[x, h, 1]` as each step finds it. One more step holds the last state.
    sources: Vec<T>,
    /// The cell state as each step finds it, and as the last leaves it.
    cell_state: Vec<T>,
    tanh_cell_state: Vec<T>,
    /// The gates' values. Going back, the gradients of their sums replace them.
    gates: Vec<T>,
    state_gradient: Vec<T>,
    cell_state_gradient: Vec<T>,
}

impl<T: Real> Operation<T> for RecurrentOperation<T> {
    fn forward(&mut self, weights: &[T], input: &[T], output: &mut [T]) {
        self.join_weights(weights);
        self.lay_out(input);
        let (sources, gates) = (self.source_count(), self.sum_count());
        for step in 0..self.steps {
            poll(step);
            let (found, sums) = (self.span(step, sources), self.span(step, gates));
            let (found, joined) =
                (matrix(&self.sources[found], sources), matrix(&self.joined, gates));
            multiply_into(matrix_mut(&mut self.gates[sums], gates), found, joined, T::one());
            vectorized!(simd => self.step_forward(simd, step));
        }
        let given = self.steps - self.first_given;
        for (index, state) in output.chunks_exact_mut(self.hidden).enumerate() {
            let (row, step) = (index / given, self.first_given + index % given);
            let found = &self.sources[self.row_span(step + 1, row, sources)];
            state.copy_from_slice(&found[self.features..][..self.hidden]);
        }
    }

    fn backward(&mut self, mut pass: Backward<T>) {
        let (features, hidden, gates) = (self.features, self.hidden, self.sum_count());
        let recalling = self.gating.state_sums().len() * hidden;
        let weight_hh = matrix(&pass.weights[recalling * features..][..recalling * hidden], hidden);
        let output_gradient =
            matrix(pass.output_gradient, (self.steps - self.first_given) * hidden);
        for gradient in [&mut self.state_gradient, &mut self.cell_state_gradient] {
            gradient.clear();
            gradient.resize(self.rows * hidden, T::zero());
        }
        self.joined_gradient.clear();
        self.joined_gradient.resize(self.joined.len(), T::zero());
        let steps_at_once = GRADIENT_ROWS.div_ceil(self.rows);
        for step in (0..self.steps).rev() {
            poll(step);
            if let Some(given) = step.checked_sub(self.first_given) {
                let mut state_gradient = matrix_mut(&mut self.state_gradient, hidden);
                state_gradient +=
                    &output_gradient.slice(s![.., given * hidden..(given + 1) * hidden]);
            }
            vectorized!(simd => self.step_backward(simd, step));
            if step % steps_at_once == 0 {
                self.add_joined_gradient(step..self.steps.min(step + steps_at_once));
            }
            let gradient = matrix(&self.gates[self.span(step, gates)], gates);
            if step > 0 {
                let gradient = gradient.slice(s![.., gates - recalling..]);
                let state_gradient = matrix_mut(&mut self.state_gradient, hidden);
                multiply_into(state_gradient, gradient, weight_hh, T::one());
            }
            if let Some(input_gradient) = &mut pass.input_gradient {
                let all_steps = matrix_mut(input_gradient, self.steps * features);
                let this_step =
                    all_steps.slice_move(s![.., step * features..(step + 1) * features]);
                let weight_ih = matrix(&self.joined[..features * gates], gates);
                multiply_into(this_step, gradient, weight_ih.t(), T::one());
            }
        }
        self.split_joined_gradient(pass.weight_gradient);
    }
}

impl<T: Real> RecurrentOperation<T> {
    fn source_count(&self) -> usize {
        self.features + self.hidden + 1
    }

    fn sum_count(&self) -> usize {
        self.gating.sum_count() * self.hidden
    }

    /// Where a step lies in a buffer that has `width` cells for each row.
    #[inline(always)]
    fn span(&self, step: usize, width: usize) -> Range<usize> {
        step * self.rows * width..(step + 1) * self.rows * width
    }

    #[inline(always)]
    fn row_span(&self, step: usize, row: usize, width: usize) -> Range<usize> {
        let first = (step * self.rows + row) * width;
        first..first + width
    }

    /// For each gate of each weight array in order, its sources and sums in the joined matrix.
    fn blocks(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<T> {
        let (features, hidden, one) = (self.features, self.hidden, self.source_count() - 1);
        let (input, state) = (self.gating.input_sums(), self.gating.state_sums());
        [(0..features, input), (features..one, state), (one..one + 1, input), (one..one + 1, state)]
            .into_iter()
            .flat_map(move |(sources, sums)| {
                sums.iter().map(move |sum| (sources.clone(), sum * hidden..(sum + 1) * hidden))
            })
    }

    fn join_weights(&mut self, mut weights: &[T]) {
        let width = self.sum_count();
        self.joined.clear();
        self.joined.resize(self.source_count() * width, T::zero());
        for (sources, sums) in self.blocks() {
            let block;
            (block, weights) = weights.split_at(sources.len() * sums.len());
            for (column, source) in sources.clone().enumerate() {
                let line = &mut self.joined[source * width..][sums.clone()];
                for (unit, cell) in line.iter_mut().enumerate() {
                    *cell += block[unit * sources.len() + column];
                }
            }
        }
    }

    /// Sizes the buffers, and fills in all that is known before the first step.
    fn lay_out(&mut self, input: &[T]) {
        let (steps, features, hidden) = (self.steps, self.features, self.hidden);
        let (rows, sources) = (input.len() / (steps * features), self.source_count());
        self.rows = rows;
        self.sources.resize((steps + 1) * rows * sources, T::zero());
        self.cell_state.resize((steps + 1) * rows * hidden, T::zero());
        self.tanh_cell_state.resize(steps * rows * hidden, T::zero());
        self.gates.resize(steps * rows * self.sum_count(), T::zero());
        self.sources[..rows * sources].fill(T::zero());
        self.cell_state[..rows * hidden].fill(T::zero());
        for (row, sequence) in input.chunks_exact(steps * features).enumerate() {
            for (step, x) in sequence.chunks_exact(features).enumerate() {
                let span = self.row_span(step, row, sources);
                let found = &mut self.sources[span];
                found[..features].copy_from_slice(x);
                found[sources - 1] = T::one();
            }
        }
    }

    /// From the sums to the gates' values, the new cell state and the new state.
    #[simd]
    fn step_forward<S: Simd>(&mut self, simd: S, step: usize) {
        let (hidden, sum_count) = (self.hidden, self.sum_count());
        for row in 0..self.rows {
            let first = self.row_span(step, row, hidden).start;
            let sums = self.row_span(step, row, sum_count);
            let next_sources = self.row_span(step + 1, row, self.source_count());
            let (old, new) = self.cell_state[first..].split_at_mut(self.rows * hidden);
            let forward = ForwardStep {
                sums: &mut self.gates[sums],
                old_cell_state: &old[..hidden],
                cell_state: &mut new[..hidden],
                tanh_cell_state: &mut self.tanh_cell_state[first..][..hidden],
                state: &mut self.sources[next_sources][self.features..][..hidden],
            };
            self.gating.forward(simd, forward);
        }
    }

    /// From the gradients of the new state and cell state to those of the sums and the old cell
    /// state.
    #[simd]
    fn step_backward<S: Simd>(&mut self, simd: S, step: usize) {
        let (hidden, sum_count) = (self.hidden, self.sum_count());
        for row in 0..self.rows {
            let first = self.row_span(step, row, hidden).start;
            let gates = self.row_span(step, row, sum_count);
            let backward = BackwardStep {
                gates: &mut self.gates[gates],
                old_cell_state: &self.cell_state[first..][..hidden],
                tanh_cell_state: &self.tanh_cell_state[first..][..hidden],
                state_gradient: &self.state_gradient[row * hidden..][..hidden],
                cell_state_gradient: &mut self.cell_state_gradient[row * hidden..][..hidden],
            };
            self.gating.backward(simd, backward);
        }
    }

    fn add_joined_gradient(&mut self, steps: Range<usize>) {
        let (sources, gates) = (self.source_count(), self.sum_count());
        let rows = s![steps.start * self.rows..steps.end * self.rows, ..];
        let found = matrix(&self.sources, sources).slice_move(rows);
        let gradient = matrix(&self.gates, gates).slice_move(rows);
        multiply_add(matrix_mut(&mut self.joined_gradient, gates), found.t(), gradient, T::one());
    }

    /// The reverse of `join_weights`, adding to `gradient`.
    fn split_joined_gradient(&self, mut gradient: &mut [T]) {
        let joined = matrix(&self.joined_gradient, self.sum_count());
        for (sources, sums) in self.blocks() {
            let block;
            (block, gradient) = gradient.split_at_mut(sources.len() * sums.len());
            let mut block = matrix_mut(block, sources.len());
            block += &joined.slice(s![sources, sums]).t();
        }
    }
}

fn poll(step: usize) {
    if (step + 1).is_multiple_of(STEPS_PER_CHECK) {
        interrupt::checkpoint();
    }
}
