//! Max, average and L2 pooling of images that have their channels last, and its gradient.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::kernels::models::networks::lanes::{load, splat, starts, store};
use crate::kernels::simd::{Real, vectorized};

/// Square windows that do not overlap. Rows and columns that fill no window are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pool {
    /// At least 1.
    pub size: usize,
    pub kind: PoolKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolKind {
    /// Of equal cells, the first in reading order gets the gradient.
    Max,
    Mean,
    /// The root of the sum of squares.
    L2,
}

impl Pool {
    /// The height and width of the result, unless the image holds no window.
    pub(in crate::kernels::models::networks) fn output(
        &self,
        image: [usize; 2],
    ) -> Option<[usize; 2]> {
        Some(image.map(|side| side / self.size)).filter(|sides| !sides.contains(&0))
    }
}

pub struct Pooler {
    kind: PoolKind,
    channels: usize,
    image_cells: usize,
    /// Where each window begins in an image.
    corners: Vec<usize>,
    /// Where each pixel of a window lies from its corner.
    taps: Vec<usize>,
}

impl Pooler {
    /// The images must have a channel, and hold a window.
    pub fn new(Pool { size, kind }: Pool, [channels, height, width]: [usize; 3]) -> Self {
        let grid = |rows: usize, columns: usize, step: usize| {
            let place = move |y: usize, x: usize| (y * width + x) * step * channels;
            (0..rows).flat_map(|y| (0..columns).map(move |x| place(y, x))).collect()
        };
        Self {
            kind,
            channels,
            image_cells: channels * height * width,
            corners: grid(height / size, width / size, size),
            taps: grid(size, size, 1),
        }
    }

    pub fn pool<T: Real>(&self, images: &[T], output: &mut [T]) {
        let outputs = output.chunks_exact_mut(self.corners.len() * self.channels);
        for (image, output) in images.chunks_exact(self.image_cells).zip(outputs) {
            vectorized!(simd => self.pool_image(simd, image, output));
        }
    }

    /// Overwrites `gradient` with that of the images, given their `output` and its gradient.
    pub fn spread<T: Real>(&self, images: &[T], output: &[T], outer: &[T], gradient: &mut [T]) {
        let pooled = self.corners.len() * self.channels;
        for (index, gradient) in gradient.chunks_exact_mut(self.image_cells).enumerate() {
            if pooled * self.taps.len() < self.image_cells {
                gradient.fill(T::zero());
            }
            let image = &images[index * self.image_cells..];
            let (output, outer) = (&output[index * pooled..], &outer[index * pooled..]);
            vectorized!(simd => self.spread_image(simd, image, output, outer, gradient));
        }
    }

    #[simd]
    fn pool_image<T: Real, S: Simd>(&self, simd: S, image: &[T], output: &mut [T]) {
        let (zero, area) = (splat::<T, S>(simd, 0.0), splat::<T, S>(simd, self.taps.len() as f64));
        let lowest = splat::<T, S>(simd, f64::NEG_INFINITY);
        for (corner, pixel) in self.corners.iter().zip(output.chunks_exact_mut(self.channels)) {
            for at in starts::<T, S>(self.channels) {
                let mut total = if self.kind == PoolKind::Max { lowest } else { zero };
                for tap in &self.taps {
                    let cell = load(simd, image, corner + tap + at);
                    total = match self.kind {
                        PoolKind::Max => (cell.simd_gt(total) | cell.is_nan()).select(cell, total),
                        PoolKind::Mean => total + cell,
                        PoolKind::L2 => cell.mul_add(cell, total),
                    };
                }
                let value = match self.kind {
                    PoolKind::Max => total,
                    PoolKind::Mean => total / area,
                    PoolKind::L2 => total.sqrt(),
                };
                store::<T, S>(value, pixel, at);
            }
        }
    }

    #[simd]
    fn spread_image<T: Real, S: Simd>(
        &self,
        simd: S,
        image: &[T],
        output: &[T],
        outer: &[T],
        gradient: &mut [T],
    ) {
        let (zero, area) = (splat::<T, S>(simd, 0.0), splat::<T, S>(simd, self.taps.len() as f64));
        for (pixel, corner) in self.corners.iter().enumerate() {
            for at in starts::<T, S>(self.channels) {
                let value = load(simd, output, pixel * self.channels + at);
                let mut due = load(simd, outer, pixel * self.channels + at);
                for tap in &self.taps {
                    let cell = load(simd, image, corner + tap + at);
                    let routed = match self.kind {
                        PoolKind::Max => {
                            let is_passed_over = cell.simd_lt(value);
                            let routed = is_passed_over.select(zero, due);
                            due = is_passed_over.select(due, zero);
                            routed
                        }
                        PoolKind::Mean => due / area,
                        PoolKind::L2 => value.simd_eq(zero).select(zero, due * (cell / value)),
                    };
                    store::<T, S>(routed, &mut gradient[corner + tap..][..self.channels], at);
                }
            }
        }
    }
}
