//! The pooling layer.

use super::{Backward, Operation, Plan, image_shape};
use crate::kernels::models::networks::images::{Pool, Pooler};
use crate::kernels::simd::Real;

impl Pool {
    pub(super) fn plan(&self, input: &[usize]) -> Result<Plan, &'static str> {
        let [_, height, width] = image_shape(input)?;
        let sides = self.output([height, width]).ok_or("an image no smaller than its window")?;
        let output = [&input[..input.len() - 2], &sides].concat();
        Ok(Plan { fixed_cells: 2.0 * height as f64 * width as f64, ..Plan::giving(output) })
    }

    pub(super) fn operation(&self, input: &[usize]) -> Pooler {
        Pooler::new(*self, image_shape(input).expect("the plan accepted this input"))
    }
}

impl<T: Real> Operation<T> for Pooler {
    fn forward(&mut self, _: &[T], input: &[T], output: &mut [T]) {
        self.pool(input, output);
    }

    fn backward(&mut self, pass: Backward<T>) {
        if let Some(input_gradient) = pass.input_gradient {
            self.spread(pass.input, pass.output, pass.output_gradient, input_gradient);
        }
    }
}
