//! Adam and SGD, with gradient norm clipping, in one pass and by PyTorch's formulas and defaults.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Settings;
use super::lanes::{flush_subnormal, load, splat, starts, store};
use crate::kernels::simd::{Lanes, Real, vectorized};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Optimizer {
    Adam,
    Sgd,
}

const ADAM_BETA1: f64 = 0.9;
const ADAM_BETA2: f64 = 0.999;
const ADAM_EPSILON: f64 = 1e-8;
const CLIP_EPSILON: f64 = 1e-6;

/// Parameters that one thread updates at a time.
const BLOCK: usize = 1 << 13;

/// The parameters, and what the optimiser remembers of their gradients.
pub(super) struct OptimizerState<'a, T> {
    pub parameters: Vec<T>,
    first_moments: Vec<T>,
    second_moments: Vec<T>,
    updates: u64,
    settings: &'a Settings,
}

/// What all parameters have in common in one update.
struct Update<'a, T> {
    optimizer: Optimizer,
    rate: f64,
    /// This update's number, from 1.
    count: f64,
    /// The gradient is their sum, times `clip_factor`.
    shards: &'a [&'a [T]],
    clip_factor: f64,
}

impl<'a, T: Real> OptimizerState<'a, T> {
    pub fn new(parameters: Vec<T>, settings: &'a Settings) -> Self {
        let zeros = vec![T::zero(); parameters.len()];
        Self {
            parameters,
            first_moments: zeros.clone(),
            second_moments: zeros,
            updates: 0,
            settings,
        }
    }

    /// Takes one step against the sum of the gradients in `shards`.
    pub fn step(&mut self, shards: &[&[T]]) {
        self.updates += 1;
        let Settings { optimizer, rate, clip, .. } = *self.settings;
        let factor =
            clip.map_or(1.0, |limit| clip_factor(limit, vectorized!(simd => norm(simd, shards))));
        let update =
            Update { optimizer, rate, count: self.updates as f64, shards, clip_factor: factor };
        let Self { parameters, first_moments, second_moments, .. } = self;
        if shards.len() == 1 || parameters.len() <= BLOCK {
            return vectorized!(simd => update.apply(simd, 0, parameters, first_moments, second_moments));
        }
        let blocks = (
            parameters.par_chunks_mut(BLOCK),
            first_moments.par_chunks_mut(BLOCK),
            second_moments.par_chunks_mut(BLOCK),
        );
        blocks.into_par_iter().enumerate().for_each(|(index, (parameters, first_moments, second_moments))| {
            vectorized!(simd => update.apply(simd, index * BLOCK, parameters, first_moments, second_moments));
        });
    }

    /// An infinite mean square counts too: it would quietly freeze its parameter.
    pub fn has_overflowed(&self) -> bool {
        self.parameters.iter().chain(&self.second_moments).any(|cell| !cell.is_finite())
    }
}

impl<T: Real> Update<'_, T> {
    /// Updates the block of parameters that begins at `first`.
    #[simd]
    fn apply<S: Simd>(
        &self,
        simd: S,
        first: usize,
        parameters: &mut [T],
        first_moments: &mut [T],
        second_moments: &mut [T],
    ) {
        let constant = |value: f64| splat::<T, S>(simd, value);
        let (rate, clip_factor) = (constant(self.rate), constant(self.clip_factor));
        let mean_correction = constant(1.0 / (1.0 - ADAM_BETA1.powf(self.count)));
        let square_correction = constant(1.0 / (1.0 - ADAM_BETA2.powf(self.count)).sqrt());
        for at in starts::<T, S>(parameters.len()) {
            let gradient = summed(simd, self.shards, first + at) * clip_factor;
            let direction = match self.optimizer {
                Optimizer::Sgd => gradient,
                Optimizer::Adam => {
                    let mean = moving_average(simd, first_moments, at, gradient, ADAM_BETA1);
                    let square =
                        moving_average(simd, second_moments, at, gradient * gradient, ADAM_BETA2);
                    mean * mean_correction
                        / square.sqrt().mul_add(square_correction, constant(ADAM_EPSILON))
                }
            };
            store::<T, S>(load(simd, parameters, at) - rate * direction, parameters, at);
        }
    }
}

/// Moves a vector of running `averages` towards `latest`, and returns it.
#[inline(always)]
fn moving_average<T: Real, S: Simd>(
    simd: S,
    averages: &mut [T],
    at: usize,
    latest: Lanes<T, S>,
    decay: f64,
) -> Lanes<T, S> {
    let kept = load(simd, averages, at) * splat::<T, S>(simd, decay);
    let average = flush_subnormal::<T, S>(latest.mul_add(splat::<T, S>(simd, 1.0 - decay), kept));
    store::<T, S>(average, averages, at);
    average
}

#[inline(always)]
fn summed<T: Real, S: Simd>(simd: S, shards: &[&[T]], at: usize) -> Lanes<T, S> {
    let mut sum = splat::<T, S>(simd, 0.0);
    for shard in shards {
        sum += load(simd, shard, at);
    }
    sum
}

#[simd]
fn norm<T: Real, S: Simd>(simd: S, shards: &[&[T]]) -> f64 {
    let mut squares = splat::<T, S>(simd, 0.0);
    for at in starts::<T, S>(shards[0].len()) {
        let gradient = summed(simd, shards, at);
        squares = gradient.mul_add(gradient, squares);
    }
    squares.reduce_sum().into_f64().sqrt()
}

/// A norm that overflowed gives NaN, which shows as divergence; zero would quietly stall training.
fn clip_factor(limit: f64, norm: f64) -> f64 {
    if norm.is_finite() { (limit / (norm + CLIP_EPSILON)).min(1.0) } else { f64::NAN }
}
