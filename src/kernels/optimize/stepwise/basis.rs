//! Short vectors with the same cross-products as the columns of the data, kept turned so that the
//! chosen ones form a triangle. Any nearby choice can then be measured without the rows.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::kernels::linalg::cholesky::{Precision, add_scaled};
use crate::kernels::stats::descriptive::norm;

#[derive(Clone, Debug)]
pub struct Basis {
    /// One for each column. A trial leaves out those that it does not need.
    vectors: Vec<Option<Vec<f64>>>,
    /// For each column, the length that rounding could give it.
    noises: Vec<f64>,
    /// The vector of `chosen[i]` ends at its cell `i`.
    chosen: Vec<usize>,
}

/// Figures of a choice of columns.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    pub columns: usize,
    /// Of their cross-products.
    pub log_determinant: f64,
    /// The sum of squares that they leave of the last column; no less than rounding could.
    pub unexplained: f64,
}

impl Basis {
    /// From a square factor of the cross-products, which may be singular.
    pub fn new(lower: ArrayView2<f64>, precision: Precision) -> Self {
        let vectors = Vec::from_iter(lower.outer_iter().map(|vector| vector.to_vec()));
        let noises = vectors.iter().enumerate().map(|(i, v)| precision.noise(i, norm(v))).collect();
        Self { vectors: vectors.into_iter().map(Some).collect(), noises, chosen: Vec::new() }
    }

    pub fn volume(&self) -> Volume {
        let pivots = self.chosen.iter().enumerate().map(|(i, &column)| self.vector(column)[i]);
        let left = self
            .noises
            .len()
            .checked_sub(1)
            .map_or(0.0, |last| self.own_length(last).max(self.noises[last]));
        Volume {
            columns: self.chosen.len(),
            log_determinant: 2.0 * pivots.map(|pivot| pivot.abs().ln()).sum::<f64>(),
            unexplained: left * left,
        }
    }

    /// `None` if the columns would depend on one another.
    pub fn volume_after(&self, columns: Range<usize>, enters: bool) -> Option<Volume> {
        let mut vectors = vec![None; self.vectors.len()];
        let last = self.vectors.len().checked_sub(1);
        for column in self.chosen.iter().copied().chain(columns.clone()).chain(last) {
            vectors[column].clone_from(&self.vectors[column]);
        }
        let mut trial = Self { vectors, noises: self.noises.clone(), chosen: self.chosen.clone() };
        for column in columns {
            if enters && trial.own_length(column) <= trial.noises[column] {
                return None;
            }
            trial.change(column, enters);
        }
        Some(trial.volume())
    }

    pub fn change(&mut self, column: usize, enters: bool) {
        if enters {
            self.reflect(column, self.chosen.len()..self.vectors.len());
            self.chosen.push(column);
        } else if let Some(place) = self.chosen.iter().position(|&chosen| chosen == column) {
            self.chosen.remove(place);
            (place..self.chosen.len()).for_each(|i| self.reflect(self.chosen[i], i..i + 2));
        }
    }

    fn vector(&self, column: usize) -> &[f64] {
        self.vectors[column].as_deref().expect("a trial keeps the vectors that it needs")
    }

    /// Of the part that the chosen columns do not reach.
    fn own_length(&self, column: usize) -> f64 {
        self.vector(column)[self.chosen.len()..].iter().map(|cell| cell * cell).sum::<f64>().sqrt()
    }

    /// Mirrors every vector so that, of these cells, the column's keeps only the first.
    fn reflect(&mut self, column: usize, cells: Range<usize>) {
        let mut normal = self.vector(column)[cells.clone()].to_vec();
        let length = norm(&normal);
        if length == 0.0 {
            return;
        }
        normal.iter_mut().for_each(|cell| *cell /= length);
        normal[0] += normal[0].signum();
        for vector in self.vectors.iter_mut().flatten() {
            let part = &mut vector[cells.clone()];
            let along: f64 = part.iter().zip(&normal).map(|(a, b)| a * b).sum();
            add_scaled(part, -along / normal[0].abs(), &normal);
        }
    }
}
