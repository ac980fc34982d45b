//! A QR factorisation that is updated as columns enter and leave. It works on short vectors with the
//! columns' inner products, so any nearby choice of columns is measured without the rows.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{Precision, add_scaled};
use crate::kernels::stats::descriptive::norm;

#[derive(Clone, Debug)]
pub struct Basis {
    columns: Vec<Column>,
    /// The vector of `chosen[i]` ends at its cell `i`.
    chosen: Vec<usize>,
    /// Optional columns that have entered, but add nothing to the chosen ones.
    aliased: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Column {
    vector: Vec<f64>,
    /// The length that rounding could give it.
    noise: f64,
    is_optional: bool,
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
    /// From a factor of the cross-products, with a row for each column. It may be singular.
    pub fn new(factor: ArrayView2<f64>, precision: Precision) -> Self {
        let columns = factor.outer_iter().enumerate().map(|(index, vector)| {
            let vector = vector.to_vec();
            Column { noise: precision.noise(index, norm(&vector)), vector, is_optional: false }
        });
        Self { columns: columns.collect(), chosen: Vec::new(), aliased: Vec::new() }
    }

    /// These columns may enter though they depend on the chosen ones, and then count for nothing.
    pub fn with_optional(mut self, optional: &[bool]) -> Self {
        self.columns.iter_mut().zip(optional).for_each(|(column, &is)| column.is_optional = is);
        self
    }

    /// Enters every column in turn, and gives those that depend on earlier ones.
    pub fn into_aliased(mut self, monitor: &dyn Monitor) -> Result<Vec<usize>, Halt> {
        for column in 0..self.columns.len() {
            monitor.check()?;
            self.columns[column].is_optional = true;
            self.change(column, true);
        }
        Ok(self.aliased)
    }

    pub fn volume(&self) -> Volume {
        let pivots = self.chosen.iter().enumerate().map(|(i, &at)| self.columns[at].vector[i]);
        let left = self.columns.last().map_or(0.0, |last| self.own_length(last).max(last.noise));
        Volume {
            columns: self.chosen.len(),
            log_determinant: 2.0 * pivots.map(|pivot| pivot.abs().ln()).sum::<f64>(),
            unexplained: left * left,
        }
    }

    /// `None` if a column that is not optional would depend on the others.
    pub fn volume_after(&self, columns: Range<usize>, enters: bool) -> Option<Volume> {
        // The trial copies only the columns that it needs.
        let entered = self.chosen.iter().chain(&self.aliased).copied();
        let last = self.columns.len().checked_sub(1);
        let mut needed = Vec::from_iter(entered.chain(columns.clone()).chain(last));
        needed.sort_unstable();
        needed.dedup();
        let place = |column: &usize| needed.partition_point(|earlier| earlier < column);
        let mut trial = Self {
            columns: needed.iter().map(|&column| self.columns[column].clone()).collect(),
            chosen: self.chosen.iter().map(place).collect(),
            aliased: self.aliased.iter().map(place).collect(),
        };
        for column in columns.map(|column| place(&column)) {
            if enters && !trial.columns[column].is_optional && trial.is_in_span(column) {
                return None;
            }
            trial.change(column, enters);
        }
        Some(trial.volume())
    }

    pub fn change(&mut self, column: usize, enters: bool) {
        if !enters {
            self.remove(&[column]);
        } else if self.columns[column].is_optional && self.is_in_span(column) {
            self.aliased.push(column);
        } else {
            self.reflect(column, self.chosen.len());
            self.chosen.push(column);
        }
    }

    /// Takes columns out for good, so that nothing more is spent on them.
    pub fn discard(&mut self, columns: &[usize]) {
        columns.iter().for_each(|&column| self.columns[column].vector = Vec::new());
        self.remove(columns);
    }

    /// The optional columns that have entered, but add nothing to the others.
    pub fn aliased(&self) -> &[usize] {
        &self.aliased
    }

    fn remove(&mut self, columns: &[usize]) {
        self.aliased.retain(|aliased| !columns.contains(aliased));
        if let Some(place) = self.chosen.iter().position(|chosen| columns.contains(chosen)) {
            self.chosen.retain(|chosen| !columns.contains(chosen));
            for i in place..self.chosen.len() {
                self.reflect(self.chosen[i], i);
            }
            // One of them may now have something of its own.
            for aliased in std::mem::take(&mut self.aliased) {
                self.change(aliased, true);
            }
        }
    }

    /// Of the part that the chosen columns do not reach.
    fn own_length(&self, column: &Column) -> f64 {
        column.vector.iter().skip(self.chosen.len()).map(|cell| cell * cell).sum::<f64>().sqrt()
    }

    /// Whether its own part is within the noise of the combination that gives the rest of it.
    fn is_in_span(&self, column: usize) -> bool {
        let column = &self.columns[column];
        let (mut rest, mut squares) = (column.vector.clone(), column.noise.powi(2));
        for (i, &chosen) in self.chosen.iter().enumerate().rev() {
            let Column { vector, noise, .. } = &self.columns[chosen];
            let factor = rest[i] / vector[i];
            add_scaled(&mut rest[..i], -factor, vector);
            squares += (factor * noise).powi(2);
        }
        self.own_length(column) <= squares.sqrt()
    }

    /// A Householder reflection of every vector, after which the column's ends at its cell `pivot`.
    fn reflect(&mut self, column: usize, pivot: usize) {
        let tail = &self.columns[column].vector[pivot..];
        let Some(last) = tail.iter().rposition(|&cell| cell != 0.0) else { return };
        let length = norm(&tail[..=last]);
        let mut normal = Vec::from_iter(tail[..=last].iter().map(|cell| cell / length));
        normal[0] += normal[0].signum();
        for Column { vector, .. } in &mut self.columns {
            let Some(part) = vector.get_mut(pivot..=pivot + last) else { continue };
            let along: f64 = part.iter().zip(&normal).map(|(a, b)| a * b).sum();
            add_scaled(part, -along / normal[0].abs(), &normal);
        }
        self.columns[column].vector[pivot + 1..].fill(0.0);
    }
}
