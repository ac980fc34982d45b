//! Rank-revealing Householder QR with column pivoting (Businger and Golub, 1965), which judges each
//! column by its own rounding error, so that a small one survives beside a huge one.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::cholesky::add_scaled;
use super::units_along;
use crate::kernels::exec::interrupt;
use crate::kernels::simd::{dot, vectorized};

/// `a = q @ r`, where `q` has an orthonormal column for each unit of rank.
pub struct PivotedQr {
    /// Row-major, with the columns in the order of `a`. Each row is no larger than the one before.
    pub r: Array2<f64>,
    /// `transpose(q) @ b`.
    pub reflected: Array2<f64>,
}

/// A column, over its `unit`.
struct Column {
    cells: Vec<f64>,
    unit: f64,
    /// The length of the part that the pivots so far do not account for.
    remainder: f64,
    /// A remainder no longer than this is rounding error.
    noise: f64,
}

/// Takes `most` pivots at most. `noise(column, length)` is the length of a column's own error.
pub fn pivoted_qr(
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    most: usize,
    noise: impl Fn(usize, f64) -> f64,
) -> PivotedQr {
    let units = units_along(a, Axis(1));
    let read = |(index, &unit): (usize, &f64)| {
        interrupt::checkpoint();
        let cells: Vec<f64> = a.column(index).iter().map(|cell| cell / unit).collect();
        let remainder = length(&cells);
        Column { cells, unit, remainder, noise: noise(index, remainder * unit) / unit }
    };
    let mut columns: Vec<Column> = units.iter().enumerate().map(read).collect();
    let mut sides: Vec<Vec<f64>> = b.columns().into_iter().map(|side| side.to_vec()).collect();
    let mut r = Array2::zeros((most.min(a.nrows()).min(a.ncols()), a.ncols()));
    let mut rank = 0;
    while rank < r.nrows() {
        let open = (0..columns.len()).filter(|&index| columns[index].is_open());
        let size = |&index: &usize| columns[index].remainder * columns[index].unit;
        let Some(pivot) = open.max_by(|i, j| size(i).total_cmp(&size(j))) else { break };
        let Column { cells, remainder, noise, .. } = &columns[pivot];
        let (reflection, doubt) = (Reflection::new(&cells[rank..], *remainder), noise / remainder);
        for (column, cell) in columns.iter_mut().zip(r.row_mut(rank)) {
            if column.is_open() {
                reflection.apply(&mut column.cells[rank..]);
                *cell = column.cells[rank] * column.unit;
                column.remainder = length(&column.cells[rank + 1..]);
                // A multiple of the pivot was taken away, and its error with it.
                column.noise = column.noise.max(doubt * column.cells[rank].abs());
            }
        }
        columns[pivot].remainder = 0.0;
        sides.iter_mut().for_each(|side| reflection.apply(&mut side[rank..]));
        rank += 1;
    }
    let reflected = Array2::from_shape_fn((rank, sides.len()), |(i, j)| sides[j][i]);
    PivotedQr { r: r.slice_move(s![..rank, ..]), reflected }
}

impl Column {
    fn is_open(&self) -> bool {
        self.remainder > self.noise
    }
}

/// `I - normal @ transpose(normal)`, with a normal of length √2.
struct Reflection {
    normal: Vec<f64>,
}

impl Reflection {
    /// The one that takes `cells`, which measure `length`, onto the first axis.
    fn new(cells: &[f64], length: f64) -> Self {
        let scale = (length * (length + cells[0].abs())).sqrt().recip();
        let mut normal: Vec<f64> = cells.iter().map(|cell| cell * scale).collect();
        normal[0] += length.copysign(cells[0]) * scale;
        Self { normal }
    }

    fn apply(&self, cells: &mut [f64]) {
        interrupt::checkpoint();
        let along = vectorized!(simd => dot(simd, &self.normal, cells));
        add_scaled(cells, -along, &self.normal);
    }
}

fn length(cells: &[f64]) -> f64 {
    vectorized!(simd => dot(simd, cells, cells)).sqrt()
}
