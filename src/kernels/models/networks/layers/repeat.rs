//! The layer that makes a sequence by giving the same features at every step.

use super::{Backward, Operation, Plan, add_to};
use crate::kernels::simd::Real;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repeat {
    pub steps: usize,
}

impl Repeat {
    pub(super) fn plan(&self, input: &[usize]) -> Result<Plan, &'static str> {
        let [features @ (1..)] = *input else { return Err("features without steps") };
        Ok(Plan::giving(vec![self.steps, features]))
    }

    pub(super) fn operation(&self, input: &[usize]) -> RepeatOperation {
        RepeatOperation { steps: self.steps, features: input[0] }
    }
}

pub(super) struct RepeatOperation {
    steps: usize,
    features: usize,
}

impl<T: Real> Operation<T> for RepeatOperation {
    fn forward(&mut self, _: &[T], input: &[T], output: &mut [T]) {
        let Self { steps, features } = *self;
        for (index, step) in output.chunks_exact_mut(features).enumerate() {
            step.copy_from_slice(&input[index / steps * features..][..features]);
        }
    }

    fn backward(&mut self, pass: Backward<T>) {
        let Self { steps, features } = *self;
        let Some(input_gradient) = pass.input_gradient else { return };
        input_gradient.fill(T::zero());
        for (index, step) in pass.output_gradient.chunks_exact(features).enumerate() {
            add_to(&mut input_gradient[index / steps * features..], step);
        }
    }
}
