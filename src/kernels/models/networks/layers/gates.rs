//! The RNN, LSTM and GRU cells: how one step turns its sums into a state, and back.

use fearless_simd::prelude::*;

use crate::kernels::models::networks::lanes::{
    flush_subnormal, load, sigmoid, sigmoid_derivative, starts, store, tanh, tanh_derivative,
};
use crate::kernels::simd::Real;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gating {
    /// One sum, under tanh.
    Plain,
    /// The sums are those of the input, forget, candidate and output gates.
    Lstm,
    /// The sums are the input's part of the candidate, the reset and update gates, and the state's
    /// part of the candidate, which the reset gate scales. The cell state is a copy of the state.
    Gru,
}

/// One row at one step, going forward. All but `sums` have one cell for each hidden unit.
pub(super) struct ForwardStep<'a, T> {
    /// Replaced by the gates' values.
    pub sums: &'a mut [T],
    pub old_cell_state: &'a [T],
    pub cell_state: &'a mut [T],
    /// The tanh of an LSTM's new cell state.
    pub tanh_cell_state: &'a mut [T],
    pub state: &'a mut [T],
}

/// One row at one step, going back.
pub(super) struct BackwardStep<'a, T> {
    /// Replaced by the gradients of their sums.
    pub gates: &'a mut [T],
    pub old_cell_state: &'a [T],
    pub tanh_cell_state: &'a [T],
    pub state_gradient: &'a [T],
    /// That of the new cell state, replaced by that of the old.
    pub cell_state_gradient: &'a mut [T],
}

impl Gating {
    /// For each of PyTorch's gates in order, the sum that its input weights add to.
    pub fn input_sums(self) -> &'static [usize] {
        match self {
            Self::Plain => &[0],
            Self::Lstm => &[0, 1, 2, 3],
            Self::Gru => &[1, 2, 0],
        }
    }

    /// Likewise for the state weights. These are always the last sums, in order.
    pub fn state_sums(self) -> &'static [usize] {
        match self {
            Self::Plain | Self::Lstm => self.input_sums(),
            Self::Gru => &[1, 2, 3],
        }
    }

    /// The sums of each hidden unit.
    pub fn sum_count(self) -> usize {
        self.state_sums()[0] + self.state_sums().len()
    }

    #[inline(always)]
    pub fn forward<T: Real, S: Simd>(self, simd: S, step: ForwardStep<T>) {
        match self {
            Self::Plain => plain_forward(simd, step),
            Self::Lstm => lstm_forward(simd, step),
            Self::Gru => gru_forward(simd, step),
        }
    }

    #[inline(always)]
    pub fn backward<T: Real, S: Simd>(self, simd: S, step: BackwardStep<T>) {
        match self {
            Self::Plain => plain_backward(simd, step),
            Self::Lstm => lstm_backward(simd, step),
            Self::Gru => gru_backward(simd, step),
        }
    }
}

#[inline(always)]
fn plain_forward<T: Real, S: Simd>(simd: S, ForwardStep { sums, state, .. }: ForwardStep<T>) {
    for at in starts::<T, S>(state.len()) {
        let value = tanh::<T, S>(load(simd, sums, at));
        store::<T, S>(value, sums, at);
        store::<T, S>(value, state, at);
    }
}

#[inline(always)]
fn plain_backward<T: Real, S: Simd>(
    simd: S,
    BackwardStep { gates, state_gradient, .. }: BackwardStep<T>,
) {
    for at in starts::<T, S>(gates.len()) {
        let d_state = flush_subnormal::<T, S>(load(simd, state_gradient, at));
        store::<T, S>(d_state * tanh_derivative::<T, S>(load(simd, gates, at)), gates, at);
    }
}

#[inline(always)]
fn lstm_forward<T: Real, S: Simd>(simd: S, step: ForwardStep<T>) {
    let ForwardStep { sums, old_cell_state, cell_state, tanh_cell_state, state } = step;
    let [input, forget, candidate, output] = split(sums, state.len());
    // Two short loops overlap their exponentials better than one long one.
    for at in starts::<T, S>(state.len()) {
        let i = sigmoid::<T, S>(load(simd, input, at));
        let f = sigmoid::<T, S>(load(simd, forget, at));
        let g = tanh::<T, S>(load(simd, candidate, at));
        store::<T, S>(i, input, at);
        store::<T, S>(f, forget, at);
        store::<T, S>(g, candidate, at);
        store::<T, S>(f.mul_add(load(simd, old_cell_state, at), i * g), cell_state, at);
    }
    for at in starts::<T, S>(state.len()) {
        let o = sigmoid::<T, S>(load(simd, output, at));
        let tanh_c = tanh::<T, S>(load(simd, cell_state, at));
        store::<T, S>(o, output, at);
        store::<T, S>(tanh_c, tanh_cell_state, at);
        store::<T, S>(o * tanh_c, state, at);
    }
}

#[inline(always)]
fn lstm_backward<T: Real, S: Simd>(simd: S, step: BackwardStep<T>) {
    let BackwardStep {
        gates,
        old_cell_state,
        tanh_cell_state,
        state_gradient,
        cell_state_gradient,
    } = step;
    let [input, forget, candidate, output] = split(gates, old_cell_state.len());
    for at in starts::<T, S>(old_cell_state.len()) {
        let (i, f) = (load(simd, input, at), load(simd, forget, at));
        let (g, o) = (load(simd, candidate, at), load(simd, output, at));
        let (old, tanh_c) = (load(simd, old_cell_state, at), load(simd, tanh_cell_state, at));
        let d_state = flush_subnormal::<T, S>(load(simd, state_gradient, at));
        let later = load(simd, cell_state_gradient, at);
        let d_cell_state =
            flush_subnormal::<T, S>((d_state * o).mul_add(tanh_derivative::<T, S>(tanh_c), later));
        store::<T, S>(d_cell_state * g * sigmoid_derivative::<T, S>(i), input, at);
        store::<T, S>(d_cell_state * old * sigmoid_derivative::<T, S>(f), forget, at);
        store::<T, S>(d_cell_state * i * tanh_derivative::<T, S>(g), candidate, at);
        store::<T, S>(d_state * tanh_c * sigmoid_derivative::<T, S>(o), output, at);
        store::<T, S>(d_cell_state * f, cell_state_gradient, at);
    }
}

#[inline(always)]
fn gru_forward<T: Real, S: Simd>(simd: S, step: ForwardStep<T>) {
    let ForwardStep { sums, old_cell_state, cell_state, state, .. } = step;
    let [candidate, reset, update, recalled] = split(sums, state.len());
    for at in starts::<T, S>(state.len()) {
        store::<T, S>(sigmoid::<T, S>(load(simd, reset, at)), reset, at);
        store::<T, S>(sigmoid::<T, S>(load(simd, update, at)), update, at);
    }
    for at in starts::<T, S>(state.len()) {
        let (r, z) = (load(simd, reset, at), load(simd, update, at));
        let n = tanh::<T, S>(r.mul_add(load(simd, recalled, at), load(simd, candidate, at)));
        let blend = z.mul_add(load(simd, old_cell_state, at) - n, n);
        store::<T, S>(n, candidate, at);
        store::<T, S>(blend, cell_state, at);
        store::<T, S>(blend, state, at);
    }
}

#[inline(always)]
fn gru_backward<T: Real, S: Simd>(simd: S, step: BackwardStep<T>) {
    let BackwardStep { gates, old_cell_state, state_gradient, cell_state_gradient, .. } = step;
    let [candidate, reset, update, recalled] = split(gates, old_cell_state.len());
    for at in starts::<T, S>(old_cell_state.len()) {
        let (r, z) = (load(simd, reset, at), load(simd, update, at));
        let (n, old) = (load(simd, candidate, at), load(simd, old_cell_state, at));
        let d_state = flush_subnormal::<T, S>(
            load(simd, state_gradient, at) + load(simd, cell_state_gradient, at),
        );
        let d_sum = (d_state - d_state * z) * tanh_derivative::<T, S>(n);
        store::<T, S>(d_sum, candidate, at);
        store::<T, S>(d_sum * load(simd, recalled, at) * sigmoid_derivative::<T, S>(r), reset, at);
        store::<T, S>(d_state * (old - n) * sigmoid_derivative::<T, S>(z), update, at);
        store::<T, S>(d_sum * r, recalled, at);
        store::<T, S>(d_state * z, cell_state_gradient, at);
    }
}

#[inline(always)]
fn split<T>(sums: &mut [T], hidden: usize) -> [&mut [T]; 4] {
    let (first, rest) = sums.split_at_mut(hidden);
    let (second, rest) = rest.split_at_mut(hidden);
    let (third, rest) = rest.split_at_mut(hidden);
    [first, second, third, &mut rest[..hidden]]
}
