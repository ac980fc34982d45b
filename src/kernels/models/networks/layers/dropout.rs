//! Inverted dropout: zeroes random cells in training, and enlarges the rest to keep their mean.

use super::{Backward, Operation, Plan, any_cells};
use crate::kernels::simd::Real;
use crate::kernels::stats::random::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dropout {
    /// The chance that a cell is zeroed, in `[0, 1)`.
    pub rate: f64,
}

impl Dropout {
    pub(super) fn plan(&self, input: &[usize]) -> Result<Plan, &'static str> {
        Ok(Plan { kept_cells: any_cells(input)? as f64, ..Plan::giving(input.to_vec()) })
    }

    pub(super) fn operation<T>(&self) -> DropoutOperation<T> {
        DropoutOperation { rate: self.rate, noise: None, factors: Vec::new() }
    }
}

pub(super) struct DropoutOperation<T> {
    rate: f64,
    noise: Option<Random>,
    factors: Vec<T>,
}

impl<T: Real> Operation<T> for DropoutOperation<T> {
    fn start_training(&mut self, noise: Random) {
        self.noise = Some(noise);
    }

    fn forward(&mut self, _: &[T], input: &[T], output: &mut [T]) {
        let Some(noise) = &mut self.noise else { return output.copy_from_slice(input) };
        // A table, because a branch on a coin toss is mispredicted.
        let choices = [T::zero(), T::from_f64((1.0 - self.rate).recip())];
        let draws = input.iter().map(|_| choices[usize::from(noise.uniform() >= self.rate)]);
        self.factors.clear();
        self.factors.extend(draws);
        self.scale(input, output);
    }

    fn backward(&mut self, pass: Backward<T>) {
        if let Some(input_gradient) = pass.input_gradient {
            self.scale(pass.output_gradient, input_gradient);
        }
    }
}

impl<T: Real> DropoutOperation<T> {
    fn scale(&self, from: &[T], to: &mut [T]) {
        for ((scaled, &cell), &factor) in to.iter_mut().zip(from).zip(&self.factors) {
            *scaled = cell * factor;
        }
    }
}
