//! Packed panels (an array of structures of arrays): rows stored side by side, sixteen at a time, so
//! that one instruction treats many of them.
//!
//! With a row in each lane, a sum over the columns needs no step across lanes and no remainder, and
//! every row gets the same arithmetic wherever it stands.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};
use ndarray::{Array2, ArrayView2, Axis};

/// The rows in a panel.
pub const WIDTH: usize = 16;

/// One column of a panel.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Strip<T>(pub [T; WIDTH]);

/// A strip of numbers in registers.
pub type Halves<S> = [f64x8<S>; 2];

#[derive(Clone, Debug)]
pub struct Panels {
    strips: Vec<Strip<f64>>,
    columns: usize,
    rows: usize,
}

impl Panels {
    /// Spare lanes of the last panel hold zeros.
    pub fn new<'a>(rows: impl ExactSizeIterator<Item = &'a [f64]>, columns: usize) -> Self {
        let count = rows.len();
        let mut strips = vec![Strip::default(); count.div_ceil(WIDTH) * columns];
        for (position, row) in rows.enumerate() {
            set_lane(&mut strips[position / WIDTH * columns..], position % WIDTH, row);
        }
        Self { strips, columns, rows: count }
    }

    pub fn of(matrix: ArrayView2<f64>) -> Self {
        Self::new((0..matrix.nrows()).map(|position| row(matrix, position)), matrix.ncols())
    }

    /// Overwrites the leading cells of a row, or of a spare lane.
    pub fn set(&mut self, position: usize, cells: &[f64]) {
        set_lane(&mut self.strips[position / WIDTH * self.columns..], position % WIDTH, cells);
    }

    /// The number of panels.
    pub fn count(&self) -> usize {
        self.rows.div_ceil(WIDTH)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[Strip<f64>] {
        &self.strips[index * self.columns..][..self.columns]
    }
}

#[inline(always)]
pub fn set_lane<T: Copy>(panel: &mut [Strip<T>], lane: usize, row: &[T]) {
    for (strip, &cell) in panel.iter_mut().zip(row) {
        strip.0[lane] = cell;
    }
}

/// A row of a row-major matrix.
#[inline(always)]
pub fn row(matrix: ArrayView2<'_, f64>, position: usize) -> &[f64] {
    matrix.index_axis_move(Axis(0), position).to_slice().expect("matrices arrive row-major")
}

/// The rows at `positions`, as a row-major matrix.
pub fn gather(matrix: ArrayView2<f64>, positions: &[usize]) -> Array2<f64> {
    let mut cells = Vec::with_capacity(positions.len() * matrix.ncols());
    positions.iter().for_each(|&position| cells.extend_from_slice(row(matrix, position)));
    Array2::from_shape_vec((positions.len(), matrix.ncols()), cells).expect("the rows are whole")
}

/// Folds `step(sum, panel's cells, row's cell)` over the columns, for each of `rows`.
#[inline(always)]
pub fn fold_columns<S: Simd, const ROWS: usize>(
    simd: S,
    panel: &[Strip<f64>],
    rows: [&[f64]; ROWS],
    step: impl Fn(f64x8<S>, f64x8<S>, f64x8<S>) -> f64x8<S>,
) -> [Halves<S>; ROWS] {
    assert!(rows.iter().all(|row| row.len() == panel.len()));
    let mut sums = [[f64x8::splat(simd, 0.0); 2]; ROWS];
    for (column, strip) in panel.iter().enumerate() {
        let cells = strip.load(simd);
        for index in 0..ROWS {
            let (sum, cell) = (sums[index], f64x8::splat(simd, rows[index][column]));
            sums[index] = [step(sum[0], cells[0], cell), step(sum[1], cells[1], cell)];
        }
    }
    sums
}

/// A bit for each lane that is at most `limit`.
#[inline(always)]
pub fn at_most<S: Simd>(values: Halves<S>, limit: f64) -> u64 {
    values[0].simd_le(limit).to_bitmask() | values[1].simd_le(limit).to_bitmask() << (WIDTH / 2)
}

/// The least value and its first lane.
#[inline(always)]
pub fn least<S: Simd>(values: Halves<S>) -> (f64, usize) {
    let value = values[0].min(values[1]).reduce_min();
    (value, at_most(values, value).trailing_zeros() as usize)
}

/// `values` with `filler` in the lanes whose bits are set.
#[inline(always)]
pub fn replace_lanes<S: Simd>(simd: S, values: Halves<S>, lanes: u64, filler: f64) -> Halves<S> {
    let filler = f64x8::splat(simd, filler);
    [
        mask64x8::from_bitmask(simd, lanes).select(filler, values[0]),
        mask64x8::from_bitmask(simd, lanes >> (WIDTH / 2)).select(filler, values[1]),
    ]
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn lanes_of(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl Strip<f64> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Halves<S> {
        let (low, high) = self.0.split_at(WIDTH / 2);
        [f64x8::from_slice(simd, low), f64x8::from_slice(simd, high)]
    }

    #[inline(always)]
    pub fn from_halves<S: Simd>(halves: Halves<S>) -> Self {
        let mut cells = [0.0; WIDTH];
        halves[0].store_slice(&mut cells[..WIDTH / 2]);
        halves[1].store_slice(&mut cells[WIDTH / 2..]);
        Self(cells)
    }
}
