//! Cross-correlation of one image at a time, with its channels last, and both its gradients.
//!
//! All three are products with the image's patches. They work on a band of output pixels at a time,
//! which keeps a large image's patches in the cache and lets the caller stop in between.

use std::ops::Range;

use ndarray::{Array4, ArrayView4, ArrayViewMut4};

use super::im2col::{Patches, Product};
use crate::kernels::exec::parallel::blocks;
use crate::kernels::simd::Real;

const BAND_PIXELS: usize = 1024;

/// Multiplications in a band: few enough to notice an interruption promptly.
const BAND_WORK: usize = 1 << 25;

/// From PyTorch's axes of a kernel to row × column × channel × filter.
const BY_TAP: [usize; 4] = [2, 3, 1, 0];

/// From PyTorch's axes of a kernel to row × filter × column × channel.
const BY_ROW: [usize; 4] = [2, 0, 3, 1];

/// How a kernel moves over an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sliding {
    /// At least 1.
    pub stride: usize,
    /// Pixels added on every side.
    pub padding: usize,
    pub fill: Fill,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    Zero,
    /// The nearest pixel of the image.
    Edge,
}

/// The sizes of a convolution, none of them 0.
#[derive(Clone, Copy)]
pub struct Geometry {
    /// Height and width.
    pub image: [usize; 2],
    /// Filters, channels, height and width.
    pub kernel: [usize; 4],
    pub sliding: Sliding,
}

impl Geometry {
    pub fn padded(&self) -> [usize; 2] {
        self.image.map(|side| side.saturating_add(self.sliding.padding.saturating_mul(2)))
    }

    /// The height and width of the result, unless the kernel is larger than the padded image.
    pub fn output(&self) -> Option<[usize; 2]> {
        let side = |axis: usize| {
            Some(self.padded()[axis].checked_sub(self.kernel[2 + axis])? / self.sliding.stride + 1)
        };
        Some([side(0)?, side(1)?])
    }

    /// An upper estimate of the cells in a [`Convolver`], counting a position as two.
    pub fn working_cells(&self) -> f64 {
        let pixels: f64 = self.padded().iter().map(|&side| side as f64).product();
        let weights: f64 = self.kernel.iter().map(|&side| side as f64).product();
        pixels * (2.0 * self.kernel[1] as f64 + 2.0) + 7.0 * weights
    }

    /// Visits each stretch of the padded image that is a copy, with the cells that it copies.
    fn for_each_copy(&self, mut visit: impl FnMut(Range<usize>, Range<usize>)) {
        let ([height, width], channels) = (self.image, self.kernel[1]);
        let ([padded_height, padded_width], padding) = (self.padded(), self.sliding.padding);
        let border = if self.sliding.fill == Fill::Edge { padding } else { 0 };
        let cells = |first: usize, count: usize| first * channels..(first + count) * channels;
        for y in padding - border..padded_height - padding + border {
            let to = y * padded_width + padding;
            let from = y.saturating_sub(padding).min(height - 1) * width;
            visit(cells(to, width), cells(from, width));
            for x in 0..border {
                visit(cells(to - 1 - x, 1), cells(from, 1));
                visit(cells(to + width + x, 1), cells(from + width - 1, 1));
            }
        }
    }
}

/// A convolution with its buffers. Sums and their gradients are output pixels × filters.
pub struct Convolver<T> {
    geometry: Geometry,
    /// Where each output pixel's patch begins in the padded image.
    corners: Vec<usize>,
    /// Where each cell of a patch lies from its corner.
    taps: Vec<usize>,
    /// The multiples of the number of filters, and the numbers below it.
    filter_rows: Vec<usize>,
    filter_columns: Vec<usize>,
    padded: Vec<T>,
    padded_gradient: Vec<T>,
    by_tap: Array4<T>,
    by_row: Array4<T>,
    by_tap_gradient: Array4<T>,
}

impl<T: Real> Convolver<T> {
    /// The geometry must have an output.
    pub fn new(geometry: Geometry) -> Self {
        let [filters, channels, rows, columns] = geometry.kernel;
        let [height, width] = geometry.output().expect("the kernel fits");
        let (line, stride) = (geometry.padded()[1] * channels, geometry.sliding.stride);
        let corner = |y: usize, x: usize| y * stride * line + x * stride * channels;
        let taps = (0..rows).flat_map(|row| row * line..row * line + columns * channels);
        let filter_rows = (height * width).min(BAND_PIXELS).max(rows * columns * channels);
        let zeros = |axes: [usize; 4]| Array4::zeros(axes.map(|axis| geometry.kernel[axis]));
        Self {
            geometry,
            corners: (0..height).flat_map(|y| (0..width).map(move |x| corner(y, x))).collect(),
            taps: taps.collect(),
            filter_rows: (0..filter_rows).map(|row| row * filters).collect(),
            filter_columns: (0..filters).collect(),
            padded: vec![T::zero(); geometry.padded()[0] * line],
            padded_gradient: vec![T::zero(); geometry.padded()[0] * line],
            by_tap: zeros(BY_TAP),
            by_row: zeros(BY_ROW),
            by_tap_gradient: zeros(BY_TAP),
        }
    }

    pub fn image_cells(&self) -> usize {
        self.geometry.image[0] * self.geometry.image[1] * self.geometry.kernel[1]
    }

    pub fn sum_cells(&self) -> usize {
        self.corners.len() * self.filters()
    }

    pub fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<T> {
        blocks(self.corners.len(), (BAND_WORK / self.by_tap.len()).clamp(1, BAND_PIXELS))
    }

    pub fn set_kernel(&mut self, kernel: ArrayView4<T>) {
        self.by_tap.assign(&kernel.permuted_axes(BY_TAP));
        self.by_row.assign(&kernel.permuted_axes(BY_ROW));
    }

    pub fn set_image(&mut self, image: &[T]) {
        self.geometry.for_each_copy(|to, from| self.padded[to].copy_from_slice(&image[from]));
    }

    /// The bands must come in order.
    pub fn write_sums(&self, band: Range<usize>, sums: &mut [T]) {
        let (width, places) = (self.filters(), &self.filter_rows);
        let left =
            Patches { cells: &self.padded, rows: &self.corners[band.clone()], columns: &self.taps };
        let right = self.by_tap.as_slice().expect("made in standard layout");
        Product { left, right, width, places }.write_to(&mut sums[band.start * width..]);
    }

    pub fn gather_kernel_gradient(&mut self, band: Range<usize>, sum_gradient: &[T]) {
        let (width, places) = (self.filters(), &self.filter_rows);
        let right = &sum_gradient[band.start * width..];
        let patches =
            Patches { cells: &self.padded, rows: &self.corners[band], columns: &self.taps };
        let gathered = self.by_tap_gradient.as_slice_mut().expect("made in standard layout");
        Product { left: patches.transposed(), right, width, places }.add_to(gathered);
    }

    /// Adds what has been gathered to `gradient`, and starts afresh.
    pub fn drain_kernel_gradient(&mut self, gradient: ArrayViewMut4<T>) {
        let mut gradient = gradient.permuted_axes(BY_TAP);
        gradient += &self.by_tap_gradient;
        self.by_tap_gradient.fill(T::zero());
    }

    /// One product for each row of the kernel, whose cells are adjacent in the image.
    pub fn gather_image_gradient(&mut self, band: Range<usize>, sum_gradient: &[T]) {
        let [filters, channels, _, columns] = self.geometry.kernel;
        let left = Patches {
            cells: &sum_gradient[band.start * filters..],
            rows: &self.filter_rows[..band.len()],
            columns: &self.filter_columns,
        };
        let (width, places) = (columns * channels, &self.corners[band]);
        let by_row = self.by_row.as_slice().expect("made in standard layout");
        for row in 0..self.geometry.kernel[2] {
            let right = &by_row[row * filters * width..];
            let gathered = &mut self.padded_gradient[self.taps[row * width]..];
            Product { left, right, width, places }.add_to(gathered);
        }
    }

    /// Overwrites `gradient` with what has been gathered, and starts afresh.
    pub fn drain_image_gradient(&mut self, gradient: &mut [T]) {
        gradient.fill(T::zero());
        self.geometry.for_each_copy(|copy, original| {
            for (total, &part) in gradient[original].iter_mut().zip(&self.padded_gradient[copy]) {
                *total += part;
            }
        });
        self.padded_gradient.fill(T::zero());
    }

    fn filters(&self) -> usize {
        self.geometry.kernel[0]
    }
}
