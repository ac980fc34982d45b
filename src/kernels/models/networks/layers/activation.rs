//! The bias and activation (ReLU, tanh or sigmoid) that end a layer, in one pass each way.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::kernels::models::networks::lanes::{
    load, sigmoid, sigmoid_derivative, splat, starts, store, tanh, tanh_derivative,
};
use crate::kernels::simd::{Lanes, Real};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    None,
    Relu,
    Tanh,
    Sigmoid,
}

/// Adds `bias` to each row of `sums`, and applies the activation.
#[simd]
pub(super) fn forward<T: Real, S: Simd>(
    simd: S,
    activation: Activation,
    bias: &[T],
    sums: &mut [T],
) {
    let zero = splat::<T, S>(simd, 0.0);
    let bias: &[T] = match rows_as_one::<T, S>(bias.len(), sums.len()) {
        1 => bias,
        rows => &bias.repeat(rows),
    };
    for row in sums.chunks_mut(bias.len()) {
        for at in starts::<T, S>(row.len()) {
            let sum = load(simd, row, at) + load(simd, bias, at);
            let value = match activation {
                Activation::None => sum,
                // Unlike `max`, this lets a NaN through to be noticed.
                Activation::Relu => sum.simd_lt(zero).select(zero, sum),
                Activation::Tanh => tanh::<T, S>(sum),
                Activation::Sigmoid => sigmoid::<T, S>(sum),
            };
            store::<T, S>(value, row, at);
        }
    }
}

/// Turns the gradient of the output into that of the sums, and adds its rows to `bias_gradient`.
#[simd]
pub(super) fn backward<T: Real, S: Simd>(
    simd: S,
    activation: Activation,
    output: &[T],
    gradient: &mut [T],
    bias_gradient: &mut [T],
) {
    let width = bias_gradient.len();
    let rows = rows_as_one::<T, S>(width, gradient.len());
    if rows == 1 {
        return backward_by_rows(simd, activation, output, gradient, bias_gradient);
    }
    let mut totals = vec![T::zero(); rows * width];
    backward_by_rows(simd, activation, output, gradient, &mut totals);
    for row in totals.chunks_exact(width) {
        bias_gradient.iter_mut().zip(row).for_each(|(total, &part)| *total += part);
    }
}

/// Many short rows that end inside a vector are taken several at a time, so that they do not.
#[inline(always)]
fn rows_as_one<T: Real, S: Simd>(width: usize, cells: usize) -> usize {
    let lanes = Lanes::<T, S>::LEN;
    if !width.is_multiple_of(lanes) && width < 8 * lanes && cells >= 4 * lanes * width {
        lanes
    } else {
        1
    }
}

#[inline(always)]
fn backward_by_rows<T: Real, S: Simd>(
    simd: S,
    activation: Activation,
    output: &[T],
    gradient: &mut [T],
    bias_gradient: &mut [T],
) {
    let (zero, width) = (splat::<T, S>(simd, 0.0), bias_gradient.len());
    for (row, values) in gradient.chunks_mut(width).zip(output.chunks(width)) {
        for at in starts::<T, S>(row.len()) {
            let (outer, value) = (load(simd, row, at), load(simd, values, at));
            let inner = match activation {
                Activation::None => outer,
                Activation::Relu => value.simd_gt(zero).select(outer, zero),
                Activation::Tanh => outer * tanh_derivative::<T, S>(value),
                Activation::Sigmoid => outer * sigmoid_derivative::<T, S>(value),
            };
            store::<T, S>(inner, row, at);
            store::<T, S>(load(simd, bias_gradient, at) + inner, bias_gradient, at);
        }
    }
}
