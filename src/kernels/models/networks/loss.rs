//! Softmax cross-entropy and mean squared error (MSE), and the targets that go with each.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayViewD;

use super::NetworkError;
use super::lanes::{flush_subnormal, load, starts, store};
use super::stack::cells;
use crate::kernels::simd::{Real, vectorized};

/// One target a row, or rows × steps for one a step, in standard layout.
#[derive(Clone, Debug)]
pub enum Targets<'a> {
    /// Codes below `count`, learnt by softmax cross-entropy from one output for each class.
    Classes { codes: ArrayViewD<'a, usize>, count: usize },
    /// Learnt by mean squared error. The output has their shape, or a further axis of one unit.
    Numbers(ArrayViewD<'a, f64>),
}

impl Targets<'_> {
    /// Whether a last layer that gives `output` for each row can learn them.
    pub fn check_output(&self, output: &[usize]) -> Result<(), NetworkError> {
        let needed = match self {
            Self::Numbers(_) if output == self.shape() => return Ok(()),
            Self::Numbers(_) if output.len() == self.shape().len() => self.shape().to_vec(),
            Self::Numbers(_) => [self.shape(), &[1]].concat(),
            Self::Classes { count, .. } => [self.shape(), &[*count]].concat(),
        };
        if output == needed {
            Ok(())
        } else {
            Err(NetworkError::OutputShape { output: output.to_vec(), needed })
        }
    }

    /// The part of `rows` in the mean loss of a batch of `batch` rows. Its gradient with respect
    /// to their `output` goes into `gradient`.
    pub(super) fn loss<T: Real>(
        &self,
        rows: &[usize],
        batch: usize,
        output: &[T],
        gradient: &mut [T],
    ) -> f64 {
        let per_row = cells(self.shape());
        let weight = 1.0 / (batch * per_row) as f64;
        let positions = rows.iter().flat_map(|row| row * per_row..(row + 1) * per_row);
        match self {
            Self::Classes { codes, count } => {
                let codes = codes.as_slice().expect("targets are in standard layout");
                let codes = positions.map(|position| codes[position]);
                vectorized!(simd => cross_entropy(simd, codes, *count, weight, output, gradient))
            }
            Self::Numbers(values) => {
                let values = values.as_slice().expect("targets are in standard layout");
                squared_error(positions.map(|position| values[position]), weight, output, gradient)
            }
        }
    }

    /// The shape of one row's targets.
    fn shape(&self) -> &[usize] {
        match self {
            Self::Classes { codes, .. } => &codes.shape()[1..],
            Self::Numbers(values) => &values.shape()[1..],
        }
    }
}

fn squared_error<T: Real>(
    targets: impl Iterator<Item = f64>,
    weight: f64,
    output: &[T],
    gradient: &mut [T],
) -> f64 {
    let mut total = 0.0;
    for ((target, answer), derivative) in targets.zip(output).zip(gradient) {
        let error = answer.into_f64() - target;
        total += error * error;
        *derivative = T::from_f64(2.0 * weight * error);
    }
    weight * total
}

#[simd]
fn cross_entropy<T: Real, S: Simd>(
    simd: S,
    codes: impl Iterator<Item = usize>,
    classes: usize,
    weight: f64,
    output: &[T],
    gradient: &mut [T],
) -> f64 {
    // The vector exponential would hide a NaN.
    if output.iter().any(|score| !score.is_finite()) {
        return f64::NAN;
    }
    let highest = |scores: &[T]| scores.iter().copied().fold(scores[0], T::max);
    for (scores, shifted) in output.chunks_exact(classes).zip(gradient.chunks_exact_mut(classes)) {
        let top = highest(scores);
        shifted.iter_mut().zip(scores).for_each(|(cell, &score)| *cell = score - top);
    }
    for at in starts::<T, S>(gradient.len()) {
        store::<T, S>(
            flush_subnormal::<T, S>(T::exp_lanes::<S>(load(simd, gradient, at))),
            gradient,
            at,
        );
    }
    let mut total = 0.0;
    let cases = output.chunks_exact(classes).zip(gradient.chunks_exact_mut(classes));
    for (code, (scores, odds)) in codes.zip(cases) {
        let sum: f64 = odds.iter().map(|cell| cell.into_f64()).sum();
        total += sum.ln() + (highest(scores).into_f64() - scores[code].into_f64());
        let scale = T::from_f64(weight / sum);
        odds.iter_mut().for_each(|cell| *cell *= scale);
        odds[code] -= T::from_f64(weight);
    }
    weight * total
}
