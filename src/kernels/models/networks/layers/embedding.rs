//! The layer that looks up a learnt vector for each id of a sequence.

use super::{Backward, Operation, Plan, WeightPlan, add_to};
use crate::kernels::models::networks::NetworkError;
use crate::kernels::simd::Real;
use crate::kernels::stats::random::Random;

/// Only ever the first layer: no other gives ids.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Embedding {
    /// Ids are whole numbers from 0 to `count - 1`.
    pub count: usize,
    pub size: usize,
}

impl Embedding {
    pub(super) fn plan(&self, input: &[usize], is_first: bool) -> Result<Plan, &'static str> {
        if !is_first {
            return Err("ids straight from the data");
        }
        let [steps @ (1..)] = *input else { return Err("one id a step") };
        let shape = vec![self.count, self.size];
        Ok(Plan {
            weights: vec![WeightPlan { name: "weight", shape, draw: Random::normal, scale: 1.0 }],
            ..Plan::giving(vec![steps, self.size])
        })
    }

    /// Each cell of `x`, which has `steps` in a row, must be an id that `T` holds exactly.
    pub(in crate::kernels::models::networks) fn check_ids<T: Real>(
        &self,
        x: &[f64],
        steps: usize,
    ) -> Result<(), NetworkError> {
        for (cell, &value) in x.iter().enumerate() {
            let id = value as usize;
            if id as f64 != value || id >= self.count {
                return Err(NetworkError::UnknownId {
                    row: cell / steps,
                    value,
                    count: self.count,
                });
            }
            if T::from_f64(value).into_f64() != value {
                return Err(NetworkError::TooLarge { value });
            }
        }
        Ok(())
    }
}

impl<T: Real> Operation<T> for Embedding {
    fn forward(&mut self, weights: &[T], input: &[T], output: &mut [T]) {
        for (id, vector) in input.iter().zip(output.chunks_exact_mut(self.size)) {
            vector.copy_from_slice(&weights[id.into_f64() as usize * self.size..][..self.size]);
        }
    }

    fn backward(&mut self, pass: Backward<T>) {
        for (id, vector) in pass.input.iter().zip(pass.output_gradient.chunks_exact(self.size)) {
            add_to(&mut pass.weight_gradient[id.into_f64() as usize * self.size..], vector);
        }
    }
}
