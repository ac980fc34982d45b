//! What sets the recurrent layers apart: how one step turns its sums into a state, and back.

use fearless_simd::prelude::*;

use crate::kernels::models::networks::lanes::{
    flush, load, sigmoid, sigmoid_slope, starts, store, tanh, tanh_slope,
};
use crate::kernels::simd::Real;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gating {
    /// One sum, under tanh.
    Plain,
    /// The sums are those of the input, forget, candidate and output gates.
    Lstm,
    /// The sums are the input's part of the candidate, the reset and update gates, and the state's
    /// part of the candidate, which the reset gate scales. The memory is a copy of the state.
    Gru,
}

/// One row at one step, going forward. All but `sums` have one cell for each hidden unit.
pub(super) struct Ahead<'a, T> {
    /// Replaced by the gates' values.
    pub sums: &'a mut [T],
    pub old_memory: &'a [T],
    pub memory: &'a mut [T],
    /// The tanh of an LSTM's new memory.
    pub squashed: &'a mut [T],
    pub state: &'a mut [T],
}

/// One row at one step, going back.
pub(super) struct Back<'a, T> {
    /// Replaced by the gradients of their sums.
    pub gates: &'a mut [T],
    pub old_memory: &'a [T],
    pub squashed: &'a [T],
    pub state_gradient: &'a [T],
    /// That of the new memory, replaced by that of the old.
    pub memory_gradient: &'a mut [T],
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
    pub fn forward<T: Real, S: Simd>(self, simd: S, step: Ahead<T>) {
        match self {
            Self::Plain => plain_forward(simd, step),
            Self::Lstm => lstm_forward(simd, step),
            Self::Gru => gru_forward(simd, step),
        }
    }

    #[inline(always)]
    pub fn backward<T: Real, S: Simd>(self, simd: S, step: Back<T>) {
        match self {
            Self::Plain => plain_backward(simd, step),
            Self::Lstm => lstm_backward(simd, step),
            Self::Gru => gru_backward(simd, step),
        }
    }
}

#[inline(always)]
fn plain_forward<T: Real, S: Simd>(simd: S, Ahead { sums, state, .. }: Ahead<T>) {
    for at in starts::<T, S>(state.len()) {
        let value = tanh::<T, S>(load(simd, sums, at));
        store::<T, S>(value, sums, at);
        store::<T, S>(value, state, at);
    }
}

#[inline(always)]
fn plain_backward<T: Real, S: Simd>(simd: S, Back { gates, state_gradient, .. }: Back<T>) {
    for at in starts::<T, S>(gates.len()) {
        let d_state = flush::<T, S>(load(simd, state_gradient, at));
        store::<T, S>(d_state * tanh_slope::<T, S>(load(simd, gates, at)), gates, at);
    }
}

#[inline(always)]
fn lstm_forward<T: Real, S: Simd>(simd: S, step: Ahead<T>) {
    let Ahead { sums, old_memory, memory, squashed, state } = step;
    let [input, forget, candidate, output] = split(sums, state.len());
    // Two short loops overlap their exponentials better than one long one.
    for at in starts::<T, S>(state.len()) {
        let i = sigmoid::<T, S>(load(simd, input, at));
        let f = sigmoid::<T, S>(load(simd, forget, at));
        let g = tanh::<T, S>(load(simd, candidate, at));
        store::<T, S>(i, input, at);
        store::<T, S>(f, forget, at);
        store::<T, S>(g, candidate, at);
        store::<T, S>(f.mul_add(load(simd, old_memory, at), i * g), memory, at);
    }
    for at in starts::<T, S>(state.len()) {
        let o = sigmoid::<T, S>(load(simd, output, at));
        let shown = tanh::<T, S>(load(simd, memory, at));
        store::<T, S>(o, output, at);
        store::<T, S>(shown, squashed, at);
        store::<T, S>(o * shown, state, at);
    }
}

#[inline(always)]
fn lstm_backward<T: Real, S: Simd>(simd: S, step: Back<T>) {
    let Back { gates, old_memory, squashed, state_gradient, memory_gradient } = step;
    let [input, forget, candidate, output] = split(gates, old_memory.len());
    for at in starts::<T, S>(old_memory.len()) {
        let (i, f) = (load(simd, input, at), load(simd, forget, at));
        let (g, o) = (load(simd, candidate, at), load(simd, output, at));
        let (old, shown) = (load(simd, old_memory, at), load(simd, squashed, at));
        let d_state = flush::<T, S>(load(simd, state_gradient, at));
        let later = load(simd, memory_gradient, at);
        let d_memory = flush::<T, S>((d_state * o).mul_add(tanh_slope::<T, S>(shown), later));
        store::<T, S>(d_memory * g * sigmoid_slope::<T, S>(i), input, at);
        store::<T, S>(d_memory * old * sigmoid_slope::<T, S>(f), forget, at);
        store::<T, S>(d_memory * i * tanh_slope::<T, S>(g), candidate, at);
        store::<T, S>(d_state * shown * sigmoid_slope::<T, S>(o), output, at);
        store::<T, S>(d_memory * f, memory_gradient, at);
    }
}

#[inline(always)]
fn gru_forward<T: Real, S: Simd>(simd: S, step: Ahead<T>) {
    let Ahead { sums, old_memory, memory, state, .. } = step;
    let [candidate, reset, update, recalled] = split(sums, state.len());
    for at in starts::<T, S>(state.len()) {
        store::<T, S>(sigmoid::<T, S>(load(simd, reset, at)), reset, at);
        store::<T, S>(sigmoid::<T, S>(load(simd, update, at)), update, at);
    }
    for at in starts::<T, S>(state.len()) {
        let (r, z) = (load(simd, reset, at), load(simd, update, at));
        let n = tanh::<T, S>(r.mul_add(load(simd, recalled, at), load(simd, candidate, at)));
        let blend = z.mul_add(load(simd, old_memory, at) - n, n);
        store::<T, S>(n, candidate, at);
        store::<T, S>(blend, memory, at);
        store::<T, S>(blend, state, at);
    }
}

#[inline(always)]
fn gru_backward<T: Real, S: Simd>(simd: S, step: Back<T>) {
    let Back { gates, old_memory, state_gradient, memory_gradient, .. } = step;
    let [candidate, reset, update, recalled] = split(gates, old_memory.len());
    for at in starts::<T, S>(old_memory.len()) {
        let (r, z) = (load(simd, reset, at), load(simd, update, at));
        let (n, old) = (load(simd, candidate, at), load(simd, old_memory, at));
        let d_state =
            flush::<T, S>(load(simd, state_gradient, at) + load(simd, memory_gradient, at));
        let d_sum = (d_state - d_state * z) * tanh_slope::<T, S>(n);
        store::<T, S>(d_sum, candidate, at);
        store::<T, S>(d_sum * load(simd, recalled, at) * sigmoid_slope::<T, S>(r), reset, at);
        store::<T, S>(d_state * (old - n) * sigmoid_slope::<T, S>(z), update, at);
        store::<T, S>(d_sum * r, recalled, at);
        store::<T, S>(d_state * z, memory_gradient, at);
    }
}

#[inline(always)]
fn split<T>(sums: &mut [T], hidden: usize) -> [&mut [T]; 4] {
    let (first, rest) = sums.split_at_mut(hidden);
    let (second, rest) = rest.split_at_mut(hidden);
    let (third, rest) = rest.split_at_mut(hidden);
    [first, second, third, &mut rest[..hidden]]
}
