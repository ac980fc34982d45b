//! The start of a tree: each row's gradient and hessian, in the fixed point that suits them.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::jobs;
use super::loss::Loss;
use super::shard::Shard;
use super::sums::{Scale, Sums};
use crate::kernels::exec::parallel::blocks;
use crate::kernels::simd::vectorized;
use crate::kernels::stats::descriptive::{sum, sum_of};
use crate::kernels::stats::random::Random;

/// Derivatives are worked out for so many rows at a time, and twice, which is cheaper than keeping
/// them.
const BLOCK: usize = 256;

/// What one tree is to improve: one output of the loss.
pub struct Goal<'a> {
    pub loss: Loss<'a>,
    pub output: usize,
    pub predictions: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

/// The first node of a tree.
pub struct Root {
    pub scale: Scale,
    pub sums: Sums,
    /// What a split that is drawn at random gains on average, in the scale's units.
    pub noise: f64,
}

impl Goal<'_> {
    /// Starts a tree in the shards, on a `share` of the rows that have weight.
    pub fn plant(&self, shards: &mut [Shard], share: f64, random: &mut Random) -> Root {
        let rows = self.predictions.len();
        let totals = jobs::each(
            shards,
            2 * rows,
            |_, shard| vectorized!(simd => totals(simd, self, shard.rows.clone())),
        );
        let [sizes, squares, hessians] =
            [0, 1, 2].map(|part| totals.iter().map(|all| all[part]).sum());
        let scale = Scale::new(rows, sizes, hessians);
        let seed = random.seed();
        let sums = jobs::each(shards, 4 * rows, |place, shard| {
            vectorized!(simd => quantize(simd, self, &scale, shard));
            let mut random = Random::new(seed.wrapping_add(place as u64));
            let learns = |row: usize| {
                self.weights.is_none_or(|weights| weights[row] > 0.0)
                    && (share == 1.0 || random.uniform() < share)
            };
            shard.plant((self.weights.is_some() || share < 1.0).then_some(learns))
        });
        Root {
            scale,
            sums: sums.into_iter().fold(Sums::default(), |total, part| total + part),
            noise: squares * scale.gradient.powi(2) / (hessians * scale.hessian).max(1.0),
        }
    }

    /// Visits the weighted gradients and hessians of the `rows` in blocks, each with its place there.
    #[inline(always)]
    fn in_blocks(&self, rows: Range<usize>, mut visit: impl FnMut(Range<usize>, &[f64], &[f64])) {
        let (mut gradients, mut hessians) = ([0.0; BLOCK], [0.0; BLOCK]);
        for place in blocks(rows.len(), BLOCK) {
            let block = rows.start + place.start..rows.start + place.end;
            let (gradients, hessians) =
                (&mut gradients[..block.len()], &mut hessians[..block.len()]);
            let predictions = &self.predictions[block.clone()];
            self.loss.derivatives(self.output, block.clone(), predictions, gradients, hessians);
            if let Some(weights) = self.weights {
                for ((g, h), weight) in
                    gradients.iter_mut().zip(hessians.iter_mut()).zip(&weights[block])
                {
                    (*g, *h) = (*g * weight, *h * weight);
                }
            }
            visit(place, gradients, hessians);
        }
    }
}

/// Of the gradients' sizes, of their squares, and of the hessians.
#[simd]
fn totals<S: Simd>(_simd: S, goal: &Goal, rows: Range<usize>) -> [f64; 3] {
    let mut totals = [0.0; 3];
    goal.in_blocks(
        rows,
        #[inline(always)]
        |_, gradients, hessians| {
            totals[0] += sum_of(gradients, f64::abs);
            totals[1] += sum_of(gradients, |g| g * g);
            totals[2] += sum(hessians);
        },
    );
    totals
}

#[simd]
fn quantize<S: Simd>(_simd: S, goal: &Goal, scale: &Scale, shard: &mut Shard) {
    goal.in_blocks(
        shard.rows.clone(),
        #[inline(always)]
        |place, gradients, hessians| {
            for ((sums, &g), &h) in shard.sums[place].iter_mut().zip(gradients).zip(hessians) {
                *sums = scale.of_row(g, h);
            }
        },
    );
}
