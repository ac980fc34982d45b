//! Reading, filtering and shrinking images.

use std::rc::Rc;

use ndarray::{Array4, CowArray, Ix4};

use super::arguments::take_tensor;
use super::files::access::read;
use crate::data::Tensor;
use crate::data::files::image;
use crate::data::tensor::show_shape;
use crate::kernels::models::networks::{self, ImageError, Pool, Sliding};
use crate::models::{FILLS, POOLS};
use crate::runtime::{Builtin, Call, Derivative, Pullback, Result};
use crate::syntax::{Diagnostic, error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("conv2d(x, kernel)", conv2d)
            .about(
                "Slides a kernel over an image, and at each place adds up the products of their \
                 cells. As in PyTorch the kernel is not flipped, so strictly this is \
                 cross-correlation.\n\n\
                 Either both are matrices, or `x` is batch × channel × height × width and \
                 `kernel` is out × in × height × width, which gives batch × out × height × width.",
            )
            .option("stride = 1", "How many cells the kernel moves at a time.")
            .option("padding = 0", "How many cells to add on every side of the image first.")
            .option(
                "fill = \"zero\"",
                "What those cells hold; \"edge\" repeats the nearest cell of the image.",
            )
            .example("conv2d([[0, 0, 9, 9], [0, 0, 9, 9]], [[-1, 1]])")
            .derivative(Derivative::rule(&["x", "kernel"], conv2d_pullback)),
        Builtin::new("pool2d(x)", pool2d)
            .about(
                "Shrinks an image by making one cell of each square window. The windows do not \
                 overlap, and rows or columns that fill none are left out. `x` is a matrix, or \
                 batch × channel × height × width.",
            )
            .option("size = 2", "The side of a window.")
            .option("kind = \"max\"", "Or \"mean\", or \"l2\" for the root of the sum of squares.")
            .example("pool2d(reshape(range(16), [4, 4]))")
            .derivative(Derivative::rule(&["x"], pool2d_pullback)),
        Builtin::new("read_image(path)", |call| {
            read(call, |bytes, monitor| image::read(&bytes, monitor))
        })
        .about(
            "Reads a PNG or JPEG file as channel × height × width, from 0 for black to 1 for \
             white. A grey image has one channel and a colour image three (red, green, blue); \
             transparency adds one more. A photo is turned upright as its EXIF orientation says.",
        )
        .example(
            "photo = attempt(fn() => read_image(\"photo.jpg\"))\n\
             if photo.ok { shape(photo.value) } else { \"put a photo.jpg in this folder\" }",
        ),
    ]
}

impl From<ImageError> for Diagnostic {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Empty { .. } => error!("an image or a kernel needs at least one cell"),
            ImageError::ChannelsDiffer { image, kernel } => error!(
                "the images have {}, but the kernel is for {kernel}",
                plural(image, "channel")
            )
            .hint(
                "axis 1 of both must match: images are batch × channel × height × width, and a \
                 kernel is out × in × height × width",
            ),
            ImageError::WindowTooLarge { image, window } => error!(
                "a window of {} does not fit in an image of {}",
                show_shape(&window),
                show_shape(&image)
            )
            .hint("use a smaller window, or pad the image"),
            ImageError::Halted(halt) => halt.into(),
        }
    }
}

fn conv2d(call: &mut Call) -> Result<Tensor> {
    let (x, kernel, sliding) = convolution_arguments(call)?;
    let (images, weights) = (as_batch(&x)?, as_batch(&kernel)?);
    shaped_like(&x, networks::conv2d(images.view(), weights.view(), sliding, &*call.task())?)
}

fn conv2d_pullback(call: &mut Call, _: Rc<Tensor>) -> Result<Pullback> {
    let (x, kernel, sliding) = convolution_arguments(call)?;
    Ok(Box::new(move |outer, monitor| {
        let (x, kernel, outer) = (as_batch(&x)?, as_batch(&kernel)?, as_batch(&outer)?);
        let gradients =
            networks::conv2d_backward(x.view(), kernel.view(), sliding, outer.view(), monitor)?;
        Ok(vec![gradients.input.into(), gradients.kernel.into()])
    }))
}

fn convolution_arguments(call: &mut Call) -> Result<(Rc<Tensor>, Rc<Tensor>, Sliding)> {
    let (x, kernel) = (images(call)?, take_tensor(call, "kernel")?);
    if kernel.axes() != x.axes() {
        let wanted = if x.axes() == 2 { "a matrix" } else { "out × in × height × width" };
        let error =
            error!("for {} the kernel must be {wanted}, not {}", x.describe(), kernel.describe());
        return Err(call.blame("kernel", error));
    }
    let sliding = Sliding {
        stride: call.count("stride")?,
        padding: call.get("padding")?,
        fill: call.choice("fill", &FILLS)?,
    };
    Ok((x, kernel, sliding))
}

fn pool2d(call: &mut Call) -> Result<Tensor> {
    let (x, pool) = (images(call)?, pool(call)?);
    let batch = as_batch(&x)?;
    shaped_like(&x, networks::pool2d(batch.view(), pool)?)
}

fn pool2d_pullback(call: &mut Call, _: Rc<Tensor>) -> Result<Pullback> {
    let (x, pool) = (images(call)?, pool(call)?);
    Ok(Box::new(move |outer, _| {
        let (x, outer) = (as_batch(&x)?, as_batch(&outer)?);
        Ok(vec![networks::pool2d_backward(x.view(), pool, outer.view())?.into()])
    }))
}

fn pool(call: &Call) -> Result<Pool> {
    Ok(Pool { size: call.count("size")?, kind: call.choice("kind", &POOLS)? })
}

/// The argument `x`: a matrix, or a batch.
fn images(call: &mut Call) -> Result<Rc<Tensor>> {
    let x = take_tensor(call, "x")?;
    if matches!(x.axes(), 2 | 4) {
        return Ok(x);
    }
    let error = error!(
        "`{}` needs a matrix, or batch × channel × height × width, but got {}",
        call.name(),
        x.describe()
    );
    let hint = match x.axes() {
        3 => "`[image]` is a batch of one image, and `image[0]` is its first channel as a matrix",
        _ => "give the cells such a shape with `reshape`",
    };
    Err(call.blame("x", error.hint(hint)))
}

/// A matrix is a batch of one image with one channel.
fn as_batch(tensor: &Tensor) -> Result<CowArray<'_, f64, Ix4>> {
    let mut shape = [1; 4];
    shape[4 - tensor.axes()..].copy_from_slice(tensor.shape());
    Ok(tensor.as_rows(1)?.into_shape_with_order(shape).expect("the shape counts the cells"))
}

/// A matrix again, if `x` is one.
fn shaped_like(x: &Tensor, batch: Array4<f64>) -> Result<Tensor> {
    let shape = batch.shape()[4 - x.axes()..].to_vec();
    Tensor::from(batch).reshaped(&shape)
}
