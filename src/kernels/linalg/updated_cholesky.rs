//! Cholesky's factor of a matrix that gains and loses a row and a column at a time.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{ArrayView2, s};

use super::cholesky::add_scaled;
use crate::kernels::simd::{dot, vectorized};

#[derive(Clone, Debug, Default)]
pub struct UpdatedCholesky {
    /// The rows of the upper triangle, each from the diagonal on.
    rows: Vec<Vec<f64>>,
}

impl UpdatedCholesky {
    pub fn of_lower(lower: ArrayView2<f64>) -> Self {
        Self { rows: (0..lower.ncols()).map(|j| lower.slice(s![j.., j]).to_vec()).collect() }
    }

    /// Adds a last column, whose cells above the `diagonal` are `products`. The diagonal is raised if
    /// it would leave a squared pivot under `least`.
    pub fn push(&mut self, products: &mut [f64], diagonal: f64, least: f64) {
        vectorized!(simd => forward(simd, &self.rows, products));
        self.rows.iter_mut().zip(&*products).for_each(|(row, &cell)| row.push(cell));
        let own = diagonal - products.iter().map(|cell| cell * cell).sum::<f64>();
        self.rows.push(vec![own.max(least).sqrt()]);
    }

    pub fn remove(&mut self, column: usize) {
        let spare = &mut self.rows.remove(column)[1..];
        let (above, below) = self.rows.split_at_mut(column);
        above.iter_mut().enumerate().for_each(|(j, row)| _ = row.remove(column - j));
        vectorized!(simd => absorb(simd, below, spare));
    }

    /// Multiplies by the inverse of the matrix.
    pub fn solve(&self, vector: &mut [f64]) {
        vectorized!(simd => {
            forward(simd, &self.rows, vector);
            backward(simd, &self.rows, vector);
        });
    }
}

#[simd]
fn forward<S: Simd>(_simd: S, rows: &[Vec<f64>], vector: &mut [f64]) {
    for (j, row) in rows.iter().enumerate() {
        let cell = vector[j] / row[0];
        vector[j] = cell;
        if cell != 0.0 {
            add_scaled(&mut vector[j + 1..], -cell, &row[1..]);
        }
    }
}

#[simd]
fn backward<S: Simd>(simd: S, rows: &[Vec<f64>], vector: &mut [f64]) {
    for (j, row) in rows.iter().enumerate().rev() {
        vector[j] = (vector[j] - dot(simd, &row[1..], &vector[j + 1..])) / row[0];
    }
}

/// Givens rotations, which fold a spare row into a triangle.
#[simd]
fn absorb<S: Simd>(_simd: S, rows: &mut [Vec<f64>], spare: &mut [f64]) {
    for (j, row) in rows.iter_mut().enumerate() {
        let length = (row[0] * row[0] + spare[j] * spare[j]).sqrt();
        let (cos, sin) = (row[0] / length, spare[j] / length);
        for (a, b) in row.iter_mut().zip(&mut spare[j..]) {
            (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
        }
    }
}
