//! The one-sided Jacobi SVD. On the triangle of a pivoted QR it finds even the smallest singular
//! values to nearly all their digits (Drmač and Veselić, 2008), at several times the usual cost.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView2};

use super::Error;
use crate::kernels::exec::interrupt;
use crate::kernels::simd::{dot, vectorized};

/// Convergence is quadratic, and takes about ten.
const MOST_SWEEPS: usize = 60;

/// The singular values, largest first, and a column for each right singular vector. The rows of
/// `a` are independent, and their sums of squares neither overflow nor vanish.
pub fn right_singular(a: ArrayView2<f64>) -> Result<(Array1<f64>, Array2<f64>), Error> {
    let mut rows: Vec<Row> =
        a.outer_iter().map(|row| Row { cells: row.to_vec(), squares: row.dot(&row) }).collect();
    let tolerance = f64::EPSILON * (a.ncols() as f64 + 16.0).sqrt();
    if (0..MOST_SWEEPS).all(|_| vectorized!(simd => sweep(simd, &mut rows, tolerance))) {
        return Err(Error::NotConverged);
    }
    rows.sort_by(|a, b| b.squares.total_cmp(&a.squares));
    let values: Array1<f64> = rows.iter().map(|row| row.squares.sqrt()).collect();
    let vectors = Array2::from_shape_fn(a.t().dim(), |(i, j)| rows[j].cells[i] / values[j]);
    Ok((values, vectors))
}

struct Row {
    cells: Vec<f64>,
    squares: f64,
}

/// Rotates each pair of rows whose cosine is above `tolerance`. Says whether there was one.
#[simd]
fn sweep<S: Simd>(simd: S, rows: &mut [Row], tolerance: f64) -> bool {
    let mut has_rotated = false;
    for last in 1..rows.len() {
        interrupt::checkpoint();
        let (earlier, later) = rows.split_at_mut(last);
        let second = &mut later[0];
        for first in earlier {
            let mixed = dot(simd, &first.cells, &second.cells);
            if mixed.abs() <= tolerance * first.squares.sqrt() * second.squares.sqrt() {
                continue;
            }
            let cotangent = (second.squares - first.squares) / (2.0 * mixed);
            let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
            let cosine = tangent.hypot(1.0).recip();
            let sine = cosine * tangent;
            for (a, b) in first.cells.iter_mut().zip(&mut second.cells) {
                (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
            }
            first.squares = dot(simd, &first.cells, &first.cells);
            second.squares = dot(simd, &second.cells, &second.cells);
            has_rotated = true;
        }
    }
    has_rotated
}
