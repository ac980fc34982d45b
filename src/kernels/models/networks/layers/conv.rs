//! The convolution layer, `activation(conv2d(x, weight) + bias)`, with a square kernel.

use ndarray::{ArrayView4, ArrayViewMut4};

use super::{Activation, Backward, Operation, Plan, WeightPlan, activation, image_shape};
use crate::kernels::models::networks::images::{Convolver, Geometry, Sliding};
use crate::kernels::simd::{Real, vectorized};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conv {
    pub filters: usize,
    pub kernel: usize,
    pub sliding: Sliding,
    pub activation: Activation,
}

impl Conv {
    pub(super) fn plan(&self, input: &[usize]) -> Result<Plan, &'static str> {
        let geometry = self.geometry(input)?;
        let [height, width] = geometry.output().ok_or("an image no smaller than its kernel")?;
        let fan = geometry.kernel[1].saturating_mul(self.kernel).saturating_mul(self.kernel);
        Ok(Plan {
            weights: vec![
                WeightPlan::uniform("weight", &geometry.kernel, fan),
                WeightPlan::uniform("bias", &[self.filters], fan),
            ],
            multiplications: height as f64 * width as f64 * fan as f64 * self.filters as f64,
            fixed_cells: geometry.working_cells(),
            ..Plan::giving(vec![self.filters, height, width])
        })
    }

    pub(super) fn operation<T: Real>(&self, input: &[usize]) -> ConvOperation<T> {
        let geometry = self.geometry(input).expect("the plan accepted this input");
        ConvOperation {
            kernel: geometry.kernel,
            activation: self.activation,
            convolver: Convolver::new(geometry),
        }
    }

    fn geometry(&self, input: &[usize]) -> Result<Geometry, &'static str> {
        let [channels, height, width] = image_shape(input)?;
        let kernel = [self.filters, channels, self.kernel, self.kernel];
        Ok(Geometry { image: [height, width], kernel, sliding: self.sliding })
    }
}

pub(super) struct ConvOperation<T> {
    kernel: [usize; 4],
    activation: Activation,
    convolver: Convolver<T>,
}

impl<T: Real> Operation<T> for ConvOperation<T> {
    fn forward(&mut self, weights: &[T], input: &[T], output: &mut [T]) {
        let Self { kernel, activation, ref mut convolver } = *self;
        let (weight, bias) = weights.split_at(kernel.iter().product());
        convolver.set_kernel(ArrayView4::from_shape(kernel, weight).expect("the cells fit"));
        let outputs = output.chunks_exact_mut(convolver.sum_cells());
        for (image, sums) in input.chunks_exact(convolver.image_cells()).zip(outputs) {
            convolver.set_image(image);
            convolver.bands().for_each(|band| convolver.write_sums(band, sums));
            vectorized!(simd => activation::forward(simd, activation, bias, sums));
        }
    }

    fn backward(&mut self, mut pass: Backward<T>) {
        let Self { kernel, activation, ref mut convolver } = *self;
        let (weight, bias) = pass.weight_gradient.split_at_mut(kernel.iter().product());
        let (cells, sums) = (convolver.image_cells(), convolver.sum_cells());
        for (row, gradient) in pass.output_gradient.chunks_exact_mut(sums).enumerate() {
            let output = &pass.output[row * sums..][..sums];
            vectorized!(simd => activation::backward(simd, activation, output, gradient, bias));
            convolver.set_image(&pass.input[row * cells..][..cells]);
            convolver.bands().for_each(|band| convolver.gather_kernel_gradient(band, gradient));
            if let Some(input_gradient) = &mut pass.input_gradient {
                convolver.bands().for_each(|band| convolver.gather_image_gradient(band, gradient));
                convolver.drain_image_gradient(&mut input_gradient[row * cells..][..cells]);
            }
        }
        let weight = ArrayViewMut4::from_shape(kernel, weight).expect("the cells fit");
        convolver.drain_kernel_gradient(weight);
    }
}
