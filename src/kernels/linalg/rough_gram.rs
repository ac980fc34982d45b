//! A Gram matrix to about four digits, from 16-bit integers, at some four times the speed of the
//! exact one. It is the Gram matrix of slightly different vectors, and so serves as a preconditioner.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x16, i32x8};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayViewMut2, Axis};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::simd::panels::{Strip, WIDTH};
use crate::kernels::simd::{dot, vectorized};

/// The cells of each vector that are multiplied at a time.
const DEPTH: usize = 512;
/// Those are scaled to this length, so that none overflows 16 bits, and no inner product 32.
const LENGTH: f64 = 32_000.0;
/// The vectors whose products with a panel fit in the registers together.
const GROUP: usize = 4;
/// Adding this to a small number leaves the nearest integer in the low bits of the sum.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Writes some cells of one vector.
pub type Fill<'a> = dyn Fn(usize, Range<usize>, &mut [f64]) + Sync + 'a;

/// Of `count` vectors of some `length`. Only the upper triangle is meaningful.
pub fn rough_gram(
    (count, length): (usize, usize),
    fill: &Fill,
    monitor: &dyn Monitor,
) -> Result<Array2<f32>, Halt> {
    monitor.reserve(4.0 * count as f64 * (count + DEPTH.min(length)) as f64)?;
    let mut gram = Array2::zeros((count, count));
    for cells in blocks(length, DEPTH) {
        let panels = par_map(blocks(count, WIDTH), 4 * count * cells.len(), |vectors| {
            monitor.check().map(|()| vectorized!(simd => pack(simd, vectors, cells.clone(), fill)))
        })?;
        let bands = gram.axis_chunks_iter_mut(Axis(0), WIDTH).enumerate();
        par_map(bands, (count.pow(2) / 16).saturating_mul(cells.len()), |(first, band)| {
            monitor.check().map(|()| vectorized!(simd => add_band(simd, &panels, first, band)))
        })?;
    }
    Ok(gram)
}

/// Some cells of `WIDTH` vectors. Spare lanes hold zeros.
struct Panel {
    /// Each lane has two cells, as multiples of its unit.
    pairs: Vec<Strip<i32>>,
    units: [f32; WIDTH],
}

#[simd]
fn pack<S: Simd>(simd: S, vectors: Range<usize>, cells: Range<usize>, fill: &Fill) -> Panel {
    let pairs = cells.len().div_ceil(2);
    let mut panel = Panel { pairs: vec![Strip::default(); pairs], units: [0.0; WIDTH] };
    let (mut exact, mut rounded) = (vec![0.0; 2 * pairs], vec![0; pairs]);
    for (lane, vector) in vectors.enumerate() {
        fill(vector, cells.clone(), &mut exact[..cells.len()]);
        let unit = dot(simd, &exact, &exact).sqrt() / LENGTH;
        let scale = if unit > 0.0 { unit.recip() } else { 0.0 };
        let round = |cell: f64| (cell * scale + ROUNDER).to_bits() as i32;
        let (low, high) = exact.split_at(pairs);
        for (pair, (&low, &high)) in rounded.iter_mut().zip(low.iter().zip(high)) {
            *pair = round(high) << 16 | round(low) & 0xffff;
        }
        panel.pairs.iter_mut().zip(&rounded).for_each(|(strip, &pair)| strip.0[lane] = pair);
        panel.units[lane] = unit as f32;
    }
    panel
}

/// Adds the products of the `first` panel's vectors with those from there on.
#[simd]
fn add_band<S: Simd>(simd: S, panels: &[Panel], first: usize, mut band: ArrayViewMut2<f32>) {
    let (own, width) = (&panels[first], band.ncols());
    let band = band.as_slice_mut().expect("a new array is row-major");
    for (index, other) in panels.iter().enumerate().skip(first) {
        for (group, rows) in band.chunks_mut(GROUP * width).enumerate() {
            let sums = products(simd, own, group, other);
            for (at, row) in rows.chunks_mut(width).enumerate() {
                let mut terms = [0.0; WIDTH];
                for (half, sums) in sums[at].iter().enumerate() {
                    let lanes = half * WIDTH / 2..(half + 1) * WIDTH / 2;
                    let units = f32x8::from_slice(simd, &other.units[lanes.clone()]);
                    let scaled = sums.to_float::<f32x8<S>>() * units;
                    (scaled * own.units[group * GROUP + at]).store_slice(&mut terms[lanes]);
                }
                row[index * WIDTH..].iter_mut().zip(terms).for_each(|(cell, term)| *cell += term);
            }
        }
    }
}

/// Of one group of a panel's vectors with all of another's.
#[inline(always)]
fn products<S: Simd>(simd: S, own: &Panel, group: usize, other: &Panel) -> [[i32x8<S>; 2]; GROUP] {
    let mut sums = [[i32x8::splat(simd, 0); 2]; GROUP];
    for (own, other) in own.pairs.iter().zip(&other.pairs) {
        let (low, high) = other.0.split_at(WIDTH / 2);
        let low: i16x16<S> = i32x8::from_slice(simd, low).bitcast();
        let high: i16x16<S> = i32x8::from_slice(simd, high).bitcast();
        let pairs = &own.0.as_chunks::<GROUP>().0[group];
        for at in 0..GROUP {
            let pair: i16x16<S> = i32x8::splat(simd, pairs[at]).bitcast();
            sums[at][0] += simd.pairwise_dot_product_i16x16(pair, low);
            sums[at][1] += simd.pairwise_dot_product_i16x16(pair, high);
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::fixtures::normal;

    #[test]
    fn is_close_for_vectors_of_any_size_and_shape() {
        let mut x = normal(37, 1101, 1) * normal(37, 1, 2).mapv(|power| (5.0 * power).exp());
        x.row_mut(3).fill(0.0);
        x.row_mut(4).fill(-1.0);
        x[[5, 700]] = 1e9;
        let fill = |vector: usize, cells: Range<usize>, out: &mut [f64]| {
            cells.zip(out).for_each(|(cell, out)| *out = x[[vector, cell]]);
        };
        let (rough, exact) = (rough_gram(x.dim(), &fill, &Unwatched).unwrap(), x.dot(&x.t()));
        for ((i, j), &cell) in rough.indexed_iter().filter(|((i, j), _)| i <= j) {
            let size = (exact[[i, i]] * exact[[j, j]]).sqrt();
            assert!((f64::from(cell) - exact[[i, j]]).abs() <= 1e-3 * size, "{i}, {j}");
        }
    }
}
