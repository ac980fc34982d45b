//! Convolution and pooling as plain functions of batch × channel × height × width arrays, in any
//! memory layout. The layers run the same routines. As in other arithmetic on arrays, a cell that
//! is not finite spreads to the results that depend on it.

mod convolution;
mod im2col;
mod pooling;
#[cfg(test)]
mod tests;

use ndarray::{Array4, ArrayView4};

pub(super) use self::convolution::{Convolver, Geometry};
pub use self::convolution::{Fill, Sliding};
pub(super) use self::pooling::Pooler;
pub use self::pooling::{Pool, PoolKind};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::room;

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum ImageError {
    /// The batch or the kernel has no cells.
    Empty {
        shape: [usize; 4],
    },
    ChannelsDiffer {
        image: usize,
        kernel: usize,
    },
    /// The height and width of the image with its padding, and of the kernel or pooling window.
    WindowTooLarge {
        image: [usize; 2],
        window: [usize; 2],
    },
    #[from]
    Halted(Halt),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConvGradients {
    pub input: Array4<f64>,
    pub kernel: Array4<f64>,
}

/// Cross-correlation with a kernel of filters × channels × height × width.
pub fn conv2d(
    x: ArrayView4<f64>,
    kernel: ArrayView4<f64>,
    sliding: Sliding,
    monitor: &dyn Monitor,
) -> Result<Array4<f64>, ImageError> {
    let (mut convolver, shape) = prepare_convolution(x, kernel, sliding, monitor)?;
    let (images, mut output) = (channels_last(x), vec![0.0; shape.iter().product()]);
    let outputs = output.chunks_exact_mut(convolver.sum_cells());
    for (image, sums) in images.chunks_exact(convolver.image_cells()).zip(outputs) {
        convolver.set_image(image);
        for band in convolver.bands() {
            monitor.check()?;
            convolver.write_sums(band, sums);
        }
    }
    Ok(channels_first(output, shape))
}

/// `output_gradient` must have the shape of [`conv2d`]'s result.
pub fn conv2d_backward(
    x: ArrayView4<f64>,
    kernel: ArrayView4<f64>,
    sliding: Sliding,
    output_gradient: ArrayView4<f64>,
    monitor: &dyn Monitor,
) -> Result<ConvGradients, ImageError> {
    let (mut convolver, shape) = prepare_convolution(x, kernel, sliding, monitor)?;
    assert_eq!(output_gradient.shape(), shape);
    // Each image gives way to its gradient.
    let (mut images, outer) = (channels_last(x), channels_last(output_gradient));
    let outers = outer.chunks_exact(convolver.sum_cells());
    for (image, outer) in images.chunks_exact_mut(convolver.image_cells()).zip(outers) {
        convolver.set_image(image);
        for band in convolver.bands() {
            monitor.check()?;
            convolver.gather_kernel_gradient(band.clone(), outer);
            convolver.gather_image_gradient(band, outer);
        }
        convolver.drain_image_gradient(image);
    }
    let mut kernel = Array4::zeros(kernel.dim());
    convolver.drain_kernel_gradient(kernel.view_mut());
    Ok(ConvGradients { input: channels_first(images, x.dim().into()), kernel })
}

pub fn pool2d(x: ArrayView4<f64>, pool: Pool) -> Result<Array4<f64>, ImageError> {
    let (pooler, shape) = prepare_pooling(x, pool)?;
    let mut output = room::filled(0.0, shape.iter().product());
    pooler.pool(&channels_last(x), &mut output);
    Ok(channels_first(output, shape))
}

/// The gradient of `x`. `output_gradient` must have the shape of [`pool2d`]'s result.
pub fn pool2d_backward(
    x: ArrayView4<f64>,
    pool: Pool,
    output_gradient: ArrayView4<f64>,
) -> Result<Array4<f64>, ImageError> {
    let (pooler, shape) = prepare_pooling(x, pool)?;
    assert_eq!(output_gradient.shape(), shape);
    let (images, outer) = (channels_last(x), channels_last(output_gradient));
    let (mut output, mut gradient) = (vec![0.0; outer.len()], vec![0.0; images.len()]);
    pooler.pool(&images, &mut output);
    pooler.spread(&images, &output, &outer, &mut gradient);
    Ok(channels_first(gradient, x.dim().into()))
}

/// Checks the shapes and the memory, and gives the shape of the result too.
fn prepare_convolution(
    x: ArrayView4<f64>,
    kernel: ArrayView4<f64>,
    sliding: Sliding,
    monitor: &dyn Monitor,
) -> Result<(Convolver<f64>, [usize; 4]), ImageError> {
    let [count, channels, height, width] = checked_shape(x)?;
    let kernel_shape @ [filters, depth, rows, columns] = checked_shape(kernel)?;
    if channels != depth {
        return Err(ImageError::ChannelsDiffer { image: channels, kernel: depth });
    }
    let geometry = Geometry { image: [height, width], kernel: kernel_shape, sliding };
    let misfit = ImageError::WindowTooLarge { image: geometry.padded(), window: [rows, columns] };
    let [height, width] = geometry.output().ok_or(misfit)?;
    let shape = [count, filters, height, width];
    let output: f64 = shape.iter().map(|&side| side as f64).product();
    monitor.reserve(8.0 * (2.0 * (x.len() as f64 + output) + geometry.working_cells()))?;
    let mut convolver = Convolver::new(geometry);
    convolver.set_kernel(kernel);
    Ok((convolver, shape))
}

fn prepare_pooling(x: ArrayView4<f64>, pool: Pool) -> Result<(Pooler, [usize; 4]), ImageError> {
    let [count, channels, height, width] = checked_shape(x)?;
    let misfit = ImageError::WindowTooLarge { image: [height, width], window: [pool.size; 2] };
    let [rows, columns] = pool.output([height, width]).ok_or(misfit)?;
    Ok((Pooler::new(pool, [channels, height, width]), [count, channels, rows, columns]))
}

fn checked_shape(x: ArrayView4<f64>) -> Result<[usize; 4], ImageError> {
    let shape: [usize; 4] = x.dim().into();
    if x.is_empty() { Err(ImageError::Empty { shape }) } else { Ok(shape) }
}

fn channels_last(images: ArrayView4<f64>) -> Vec<f64> {
    room::ask::<f64>(images.len());
    let permuted = images.permuted_axes([0, 2, 3, 1]);
    permuted.as_standard_layout().into_owned().into_raw_vec_and_offset().0
}

fn channels_first(cells: Vec<f64>, [count, channels, height, width]: [usize; 4]) -> Array4<f64> {
    let images = Array4::from_shape_vec([count, height, width, channels], cells);
    let images = images.expect("the cells were counted").permuted_axes([0, 3, 1, 2]);
    if images.is_standard_layout() {
        return images;
    }
    room::ask::<f64>(images.len());
    images.as_standard_layout().into_owned()
}
