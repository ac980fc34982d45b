//! The dense layer, `activation(x @ weightᵀ + bias)`. On a sequence it applies to each step.

use super::{Activation, Backward, Operation, Plan, WeightPlan, activation, matrix, matrix_mut};
use crate::kernels::linalg::products::{multiply_add, multiply_into};
use crate::kernels::simd::{Real, vectorized};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dense {
    pub units: usize,
    pub activation: Activation,
}

impl Dense {
    pub(super) fn plan(&self, input: &[usize]) -> Result<Plan, &'static str> {
        let (output, steps, features) = match *input {
            [features @ (1..)] => (vec![self.units], 1, features),
            [steps @ (1..), features @ (1..)] => (vec![steps, self.units], steps, features),
            _ => return Err("features, or steps × features"),
        };
        Ok(Plan {
            weights: vec![
                WeightPlan::uniform("weight", &[self.units, features], features),
                WeightPlan::uniform("bias", &[self.units], features),
            ],
            multiplications: steps as f64 * features as f64 * self.units as f64,
            ..Plan::giving(output)
        })
    }

    pub(super) fn operation(&self, input: &[usize]) -> DenseOperation {
        DenseOperation { layer: *self, features: input[input.len() - 1] }
    }
}

pub(super) struct DenseOperation {
    layer: Dense,
    features: usize,
}

impl<T: Real> Operation<T> for DenseOperation {
    fn forward(&mut self, weights: &[T], input: &[T], output: &mut [T]) {
        let Self { layer: Dense { units, activation }, features } = *self;
        let (weight, bias) = weights.split_at(units * features);
        let (input, weight) = (matrix(input, features), matrix(weight, features));
        multiply_into(matrix_mut(output, units), input, weight.t(), T::one());
        vectorized!(simd => activation::forward(simd, activation, bias, output));
    }

    fn backward(&mut self, pass: Backward<T>) {
        let Self { layer: Dense { units, activation }, features } = *self;
        let (weight_gradient, bias_gradient) = pass.weight_gradient.split_at_mut(units * features);
        let (output, gradient) = (pass.output, pass.output_gradient);
        vectorized!(simd => activation::backward(simd, activation, output, gradient, bias_gradient));

        let (gradient, input) = (matrix(gradient, units), matrix(pass.input, features));
        multiply_add(matrix_mut(weight_gradient, features), gradient.t(), input, T::one());
        if let Some(input_gradient) = pass.input_gradient {
            let weight = matrix(&pass.weights[..units * features], features);
            multiply_into(matrix_mut(input_gradient, features), gradient, weight, T::one());
        }
    }
}
