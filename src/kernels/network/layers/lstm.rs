//! The long short-term memory layer, with PyTorch's gates: input, forget, candidate, output.
//!
//! A step is one product, `[x, h, 1] @ [weight_ih, weight_hh, bias_ih + bias_hh]ᵀ`, and one pass
//! over the gates. The buffers hold step after step, so that a step's rows are adjacent.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::s;

use super::{Backward, Operation, Plan, WeightPlan, matrix, matrix_mut};
use crate::kernels::network::lanes::{
    flush, load, sigmoid, sigmoid_slope, starts, store, tanh, tanh_slope,
};
use crate::kernels::products::{multiply_add, multiply_into};
use crate::kernels::simd::{Real, vectorized};

const GATES: usize = 4;

/// Rows, over several steps, that add to the weights' gradient while still in the cache.
const GRADIENT_ROWS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lstm {
    pub hidden: usize,
    /// Whether to give the state of every step, or only the last.
    pub sequences: bool,
}

impl Lstm {
    pub(super) fn plan(&self, input: &[usize]) -> Result<Plan, &'static str> {
        let [steps @ (1..), features @ (1..)] = *input else { return Err("steps × features") };
        let (hidden, gates) = (self.hidden, self.hidden.saturating_mul(GATES));
        let sources = features as f64 + hidden as f64 + 1.0;
        Ok(Plan {
            output: if self.sequences { vec![steps, hidden] } else { vec![hidden] },
            weights: vec![
                WeightPlan::uniform("weight_ih_l0", &[gates, features], hidden),
                WeightPlan::uniform("weight_hh_l0", &[gates, hidden], hidden),
                WeightPlan::uniform("bias_ih_l0", &[gates], hidden),
                WeightPlan::uniform("bias_hh_l0", &[gates], hidden),
            ],
            multiplications: steps as f64 * sources * gates as f64,
            kept_cells: (steps as f64 + 1.0) * (sources + gates as f64 + 2.0 * hidden as f64),
        })
    }

    pub(super) fn operation<T: Real>(&self, input: &[usize]) -> LstmOperation<T> {
        LstmOperation {
            steps: input[0],
            features: input[1],
            hidden: self.hidden,
            first_given: if self.sequences { 0 } else { input[0] - 1 },
            ..LstmOperation::default()
        }
    }
}

#[derive(Default)]
pub(super) struct LstmOperation<T> {
    steps: usize,
    features: usize,
    hidden: usize,
    /// The output holds the states of this step and the later ones.
    first_given: usize,
    rows: usize,
    /// Sources × gates: all the weights going forward, and their gradient going back.
    joined: Vec<T>,
    /// `[x, h, 1]` as each step finds it. One more step holds the last state.
    sources: Vec<T>,
    /// The memory as each step finds it, and as the last leaves it.
    memory: Vec<T>,
    /// The tanh of the memory that each step leaves.
    squashed: Vec<T>,
    /// The gates' values. Going back, the gradients of their sums replace them.
    gates: Vec<T>,
    state_gradient: Vec<T>,
    memory_gradient: Vec<T>,
}

impl<T: Real> Operation<T> for LstmOperation<T> {
    fn forward(&mut self, weights: &[T], input: &[T], output: &mut [T]) {
        self.join_weights(weights);
        self.lay_out(input);
        let (sources, gates) = (self.source_count(), GATES * self.hidden);
        for step in 0..self.steps {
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
        let (features, hidden, gates) = (self.features, self.hidden, GATES * self.hidden);
        let weight_ih = matrix(&pass.weights[..gates * features], features);
        let weight_hh = matrix(&pass.weights[gates * features..][..gates * hidden], hidden);
        let output_gradient =
            matrix(pass.output_gradient, (self.steps - self.first_given) * hidden);
        for gradient in [&mut self.state_gradient, &mut self.memory_gradient] {
            gradient.clear();
            gradient.resize(self.rows * hidden, T::zero());
        }
        self.joined.fill(T::zero());
        let steps_at_once = GRADIENT_ROWS.div_ceil(self.rows);
        for step in (0..self.steps).rev() {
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
                multiply_into(
                    matrix_mut(&mut self.state_gradient, hidden),
                    gradient,
                    weight_hh,
                    T::one(),
                );
            }
            if let Some(input_gradient) = &mut pass.input_gradient {
                let all_steps = matrix_mut(input_gradient, self.steps * features);
                let this_step =
                    all_steps.slice_move(s![.., step * features..(step + 1) * features]);
                multiply_into(this_step, gradient, weight_ih, T::one());
            }
        }
        self.split_joined_gradient(pass.weight_gradient);
    }
}

impl<T: Real> LstmOperation<T> {
    fn source_count(&self) -> usize {
        self.features + self.hidden + 1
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

    fn join_weights(&mut self, weights: &[T]) {
        let (features, hidden, gates) = (self.features, self.hidden, GATES * self.hidden);
        let (weight_ih, rest) = weights.split_at(gates * features);
        let (weight_hh, biases) = rest.split_at(gates * hidden);
        self.joined.clear();
        for (weight, width) in [(weight_ih, features), (weight_hh, hidden)] {
            for source in 0..width {
                self.joined.extend(weight.chunks_exact(width).map(|gate| gate[source]));
            }
        }
        self.joined.extend((0..gates).map(|gate| biases[gate] + biases[gates + gate]));
    }

    /// Sizes the buffers, and fills in all that is known before the first step.
    fn lay_out(&mut self, input: &[T]) {
        let (steps, features, hidden) = (self.steps, self.features, self.hidden);
        let (rows, sources) = (input.len() / (steps * features), self.source_count());
        self.rows = rows;
        self.sources.resize((steps + 1) * rows * sources, T::zero());
        self.memory.resize((steps + 1) * rows * hidden, T::zero());
        self.squashed.resize(steps * rows * hidden, T::zero());
        self.gates.resize(steps * rows * GATES * hidden, T::zero());
        self.sources[..rows * sources].fill(T::zero());
        self.memory[..rows * hidden].fill(T::zero());
        for (row, sequence) in input.chunks_exact(steps * features).enumerate() {
            for (step, x) in sequence.chunks_exact(features).enumerate() {
                let span = self.row_span(step, row, sources);
                let found = &mut self.sources[span];
                found[..features].copy_from_slice(x);
                found[sources - 1] = T::one();
            }
        }
    }

    /// From the gates' sums to their values, the new memory and the new state.
    #[simd]
    fn step_forward<S: Simd>(&mut self, simd: S, step: usize) {
        let hidden = self.hidden;
        for row in 0..self.rows {
            let (units, gates) =
                (self.row_span(step, row, hidden), self.row_span(step, row, GATES * hidden));
            let next_sources = self.row_span(step + 1, row, self.source_count());
            let [input, forget, candidate, output] = split_gates(&mut self.gates[gates], hidden);
            let (old, new) = self.memory[units.start..].split_at_mut(self.rows * hidden);
            let (old, new) = (&old[..hidden], &mut new[..hidden]);
            let squashed = &mut self.squashed[units][..hidden];
            let state = &mut self.sources[next_sources][self.features..][..hidden];
            // Two short loops overlap their exponentials better than one long one.
            for at in starts::<T, S>(hidden) {
                let i = sigmoid::<T, S>(load(simd, input, at));
                let f = sigmoid::<T, S>(load(simd, forget, at));
                let g = tanh::<T, S>(load(simd, candidate, at));
                store::<T, S>(i, input, at);
                store::<T, S>(f, forget, at);
                store::<T, S>(g, candidate, at);
                store::<T, S>(f.mul_add(load(simd, old, at), i * g), new, at);
            }
            for at in starts::<T, S>(hidden) {
                let o = sigmoid::<T, S>(load(simd, output, at));
                let shown = tanh::<T, S>(load(simd, new, at));
                store::<T, S>(o, output, at);
                store::<T, S>(shown, squashed, at);
                store::<T, S>(o * shown, state, at);
            }
        }
    }

    /// From the gradients of the new state and memory to those of the sums and the old memory.
    #[simd]
    fn step_backward<S: Simd>(&mut self, simd: S, step: usize) {
        let hidden = self.hidden;
        for row in 0..self.rows {
            let (units, gates) =
                (self.row_span(step, row, hidden), self.row_span(step, row, GATES * hidden));
            let [input, forget, candidate, output] = split_gates(&mut self.gates[gates], hidden);
            let (old, squashed) =
                (&self.memory[units.start..][..hidden], &self.squashed[units][..hidden]);
            let state_gradient = &self.state_gradient[row * hidden..][..hidden];
            let memory_gradient = &mut self.memory_gradient[row * hidden..][..hidden];
            for at in starts::<T, S>(hidden) {
                let (i, f) = (load(simd, input, at), load(simd, forget, at));
                let (g, o) = (load(simd, candidate, at), load(simd, output, at));
                let shown = load(simd, squashed, at);
                let d_state = flush::<T, S>(load(simd, state_gradient, at));
                let later = load(simd, memory_gradient, at);
                let d_memory =
                    flush::<T, S>((d_state * o).mul_add(tanh_slope::<T, S>(shown), later));
                store::<T, S>(d_memory * g * sigmoid_slope::<T, S>(i), input, at);
                store::<T, S>(
                    d_memory * load(simd, old, at) * sigmoid_slope::<T, S>(f),
                    forget,
                    at,
                );
                store::<T, S>(d_memory * i * tanh_slope::<T, S>(g), candidate, at);
                store::<T, S>(d_state * shown * sigmoid_slope::<T, S>(o), output, at);
                store::<T, S>(d_memory * f, memory_gradient, at);
            }
        }
    }

    fn add_joined_gradient(&mut self, steps: Range<usize>) {
        let (sources, gates) = (self.source_count(), GATES * self.hidden);
        let rows = s![steps.start * self.rows..steps.end * self.rows, ..];
        let found = matrix(&self.sources, sources).slice_move(rows);
        let gradient = matrix(&self.gates, gates).slice_move(rows);
        multiply_add(matrix_mut(&mut self.joined, gates), found.t(), gradient, T::one());
    }

    /// The reverse of `join_weights`, adding to `gradient`. Both biases get the same.
    fn split_joined_gradient(&self, gradient: &mut [T]) {
        let (features, hidden, gates) = (self.features, self.hidden, GATES * self.hidden);
        let (sources, joined) = (self.source_count(), matrix(&self.joined, gates));
        let bias = sources - 1..sources;
        for (first, part) in [
            (0, 0..features),
            (features, features..features + hidden),
            (sources - 1, bias.clone()),
            (sources, bias),
        ] {
            let mut weight =
                matrix_mut(&mut gradient[first * gates..][..part.len() * gates], part.len());
            weight += &joined.slice(s![part, ..]).t();
        }
    }
}

#[inline(always)]
fn split_gates<T>(gates: &mut [T], hidden: usize) -> [&mut [T]; GATES] {
    let (input, rest) = gates.split_at_mut(hidden);
    let (forget, rest) = rest.split_at_mut(hidden);
    let (candidate, output) = rest.split_at_mut(hidden);
    [input, forget, candidate, &mut output[..hidden]]
}
