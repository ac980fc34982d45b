//! Implicit im2col: a matrix product (GEMM) with image patches, without copying the patches out.

use std::borrow::Cow;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::kernels::models::networks::lanes::{load, splat, store};
use crate::kernels::simd::{Lanes, Real, vectorized};

/// A matrix whose cell `(i, j)` is `cells[rows[i] + columns[j]]`. The columns ascend.
#[derive(Clone, Copy)]
pub(super) struct Patches<'a, T> {
    pub cells: &'a [T],
    pub rows: &'a [usize],
    pub columns: &'a [usize],
}

impl<T> Patches<'_, T> {
    pub fn transposed(self) -> Self {
        Self { cells: self.cells, rows: self.columns, columns: self.rows }
    }
}

/// `left @ right`, where `right` is row-major and `width` wide.
pub(super) struct Product<'a, T> {
    pub left: Patches<'a, T>,
    pub right: &'a [T],
    pub width: usize,
    /// Where each row of the result begins in the output, ascending. Rows that are added may overlap.
    pub places: &'a [usize],
}

impl<T: Real> Product<'_, T> {
    /// The rows must lie end to end. The few cells after the last are overwritten too.
    pub fn write_to(&self, output: &mut [T]) {
        vectorized!(simd => self.run::<_, false>(simd, output));
    }

    pub fn add_to(&self, output: &mut [T]) {
        vectorized!(simd => self.run::<_, true>(simd, output));
    }

    /// The tiles are as large as sixteen registers allow.
    #[simd]
    fn run<S: Simd, const ADDS: bool>(&self, simd: S, output: &mut [T]) {
        let lanes = Lanes::<T, S>::LEN;
        // The last row of `right` is read in whole vectors too.
        let read = (self.left.columns.len() - 1) * self.width + self.width.next_multiple_of(lanes);
        let mut right = Cow::Borrowed(self.right);
        if right.len() < read {
            right.to_mut().resize(read, T::zero());
        }
        // From the right, since the last strip spills into the start of the next row.
        for column in (0..self.width).step_by(2 * lanes).rev() {
            if self.width - column > lanes {
                self.strip::<S, ADDS, 6, 2>(simd, &right[column..], column, output);
            } else {
                self.strip::<S, ADDS, 8, 1>(simd, &right[column..], column, output);
            }
        }
    }

    /// Works out `VECTORS` vectors of every row, from `column` on, where `right` begins.
    #[inline(always)]
    fn strip<S: Simd, const ADDS: bool, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        right: &[T],
        column: usize,
        output: &mut [T],
    ) {
        let lanes = Lanes::<T, S>::LEN;
        let last_kept = (self.width - column - (VECTORS - 1) * lanes).min(lanes);
        let numbers = Lanes::<T, S>::from_fn(simd, |lane| T::from_f64(lane as f64));
        let is_kept = numbers.simd_lt(splat::<T, S>(simd, last_kept as f64));
        // Whole vectors are stored. Their spare lanes add nothing, or are written over later.
        let kept = |sum: Lanes<T, S>, vector: usize| match ADDS && vector == VECTORS - 1 {
            true => is_kept.select(sum, splat::<T, S>(simd, 0.0)),
            false => sum,
        };
        for (rows, places) in self.left.rows.chunks(ROWS).zip(self.places.chunks(ROWS)) {
            if rows.len() == ROWS && places[ROWS - 1] + column + VECTORS * lanes <= output.len() {
                // With nothing left to decide, the usual tile goes straight from the registers.
                let tile = self.tile::<S, ROWS, VECTORS>(simd, rows, right);
                for row in 0..ROWS {
                    let cells = &mut output[places[row] + column..][..VECTORS * lanes];
                    for (vector, &sum) in tile[row].iter().enumerate() {
                        put::<T, S, ADDS>(simd, kept(sum, vector), cells, vector);
                    }
                }
                continue;
            }
            let tile = self.tile::<S, ROWS, VECTORS>(simd, rows, right);
            for (sums, place) in tile.iter().zip(&places[..rows.len()]) {
                for (vector, &sum) in sums.iter().enumerate() {
                    put::<T, S, ADDS>(
                        simd,
                        kept(sum, vector),
                        &mut output[place + column..],
                        vector,
                    );
                }
            }
        }
    }

    /// Spare rows repeat the last one, and spare lanes run on into the next row of `right`.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        rows: &[usize],
        right: &[T],
    ) -> [[Lanes<T, S>; VECTORS]; ROWS] {
        let (Patches { cells, columns, .. }, lanes) = (self.left, Lanes::<T, S>::LEN);
        // Slices of one length need only one check of bounds between them.
        let reach = columns[columns.len() - 1] + 1;
        let mut patches = [cells; ROWS];
        for (row, patch) in patches.iter_mut().enumerate() {
            *patch = &cells[rows[row.min(rows.len() - 1)]..][..reach];
        }
        let zeros = [splat::<T, S>(simd, 0.0); VECTORS];
        let mut tile = [zeros; ROWS];
        let last_start = right.len().checked_sub(VECTORS * lanes).expect("the vectors fit");
        for (depth, &offset) in columns.iter().enumerate() {
            let start = depth * self.width;
            assert!(start <= last_start && offset < reach);
            let (line, mut factors) = (&right[start..][..VECTORS * lanes], zeros);
            for (factor, cells) in factors.iter_mut().zip(line.chunks_exact(lanes)) {
                *factor = Lanes::<T, S>::from_slice(simd, cells);
            }
            for row in 0..ROWS {
                let cell = Lanes::<T, S>::splat(simd, patches[row][offset]);
                for vector in 0..VECTORS {
                    tile[row][vector] = cell.mul_add(factors[vector], tile[row][vector]);
                }
            }
        }
        tile
    }
}

#[inline(always)]
fn put<T: Real, S: Simd, const ADDS: bool>(
    simd: S,
    sum: Lanes<T, S>,
    row: &mut [T],
    vector: usize,
) {
    let at = vector * Lanes::<T, S>::LEN;
    store::<T, S>(if ADDS { sum + load(simd, row, at) } else { sum }, row, at);
}
