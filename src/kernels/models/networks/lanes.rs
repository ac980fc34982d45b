//! SIMD helpers for the layers, losses and optimisers, on slices of any length.

use fearless_simd::prelude::*;

use crate::kernels::simd::{Lanes, Real};

/// Where each vector of a slice of `length` cells begins.
#[inline(always)]
pub fn starts<T: Real, S: Simd>(length: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(Lanes::<T, S>::LEN)).map(|index| index * Lanes::<T, S>::LEN)
}

/// The vector that begins `at` a cell, with zeros past the end of the slice.
#[inline(always)]
pub fn load<T: Real, S: Simd>(simd: S, cells: &[T], at: usize) -> Lanes<T, S> {
    match cells.get(at..at + Lanes::<T, S>::LEN) {
        Some(whole) => Lanes::<T, S>::from_slice(simd, whole),
        None => {
            std::hint::cold_path();
            Lanes::<T, S>::from_fn(simd, |lane| cells.get(at + lane).copied().unwrap_or_default())
        }
    }
}

/// Writes as much of a vector as the slice has room for.
#[inline(always)]
pub fn store<T: Real, S: Simd>(vector: Lanes<T, S>, cells: &mut [T], at: usize) {
    match cells.get_mut(at..at + Lanes::<T, S>::LEN) {
        Some(whole) => vector.store_slice(whole),
        None => {
            std::hint::cold_path();
            let rest = &mut cells[at..];
            rest.copy_from_slice(&vector.to_array().as_ref()[..rest.len()]);
        }
    }
}

#[inline(always)]
pub fn splat<T: Real, S: Simd>(simd: S, value: f64) -> Lanes<T, S> {
    Lanes::<T, S>::splat(simd, T::from_f64(value))
}

#[inline(always)]
pub fn sigmoid<T: Real, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let one = splat::<T, S>(x.token(), 1.0);
    one / (one + T::exp_lanes::<S>(-x))
}

#[inline(always)]
pub fn tanh<T: Real, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (one, two) = (splat::<T, S>(x.token(), 1.0), splat::<T, S>(x.token(), 2.0));
    one - two / (one + T::exp_lanes::<S>(x + x))
}

/// The derivative of the sigmoid, from its value.
#[inline(always)]
pub fn sigmoid_derivative<T: Real, S: Simd>(value: Lanes<T, S>) -> Lanes<T, S> {
    value * (splat::<T, S>(value.token(), 1.0) - value)
}

/// The derivative of tanh, from its value.
#[inline(always)]
pub fn tanh_derivative<T: Real, S: Simd>(value: Lanes<T, S>) -> Lanes<T, S> {
    splat::<T, S>(value.token(), 1.0) - value * value
}

/// Zero for a number that is fading towards the subnormal range, where some processors are a
/// hundred times slower. Gradients through time and the moments of idle weights both get there.
#[inline(always)]
pub fn flush_subnormal<T: Real, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let negligible = T::min_positive_value() / T::epsilon();
    x.abs()
        .simd_lt(Lanes::<T, S>::splat(x.token(), negligible))
        .select(splat::<T, S>(x.token(), 0.0), x)
}
