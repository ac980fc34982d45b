//! The vectors of all users, or of all items, and the half-iteration that improves them.

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::Feedback;
use super::conjugate_gradients::{ConjugateGradients, Loss, Problem};
use super::normal_equations::NormalEquations;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::linalg::products::multiply_into;
use crate::kernels::models::recommenders::factorization::{LANES, initial_vectors};
use crate::kernels::simd::vectorized;
use crate::kernels::stats::random::Random;

/// Vectors that one thread improves at a time.
const BLOCK_ROWS: usize = 32;

/// The Gram matrix is a sum over at most this many parts, of at least about `GRAM_ROWS` each.
const GRAM_PARTS: usize = 8;
const GRAM_ROWS: usize = 1024;

/// Below this many multiplications in a pass over the cells, a second thread does not pay.
const PARALLEL_WORK: usize = 1 << 17;

/// A vector with a cell of more confidence than this is solved exactly.
pub(super) const ILL_CONDITIONED_CONFIDENCE: f64 = 64.0;

pub(super) struct FactorMatrix {
    /// This side's observed cells, a row for each vector.
    cells: CsrMatrix<f32>,
    feedback: Feedback,
    /// Rows padded with zeros from `length` to a multiple of `LANES`.
    padded: Array2<f32>,
    length: usize,
    /// For each padded column, its penalty; none if it is held fixed.
    penalties: Vec<Option<f32>>,
    /// For each vector, whether conjugate gradients would stall on it.
    is_ill_conditioned: Vec<bool>,
}

/// For both sides together, and the fitted vectors.
pub(super) fn bytes_needed(data: &CsrMatrix, factors: usize) -> f64 {
    let (vectors, width) =
        ((data.row_count() + data.column_count()) as f64, factors as f64 + 2.0 + LANES as f64);
    // An exact solver's matrices have 64 bits: one for all, and one for each thread.
    let grams = (GRAM_PARTS + 3 + 2 * rayon::current_num_threads()) as f64 * width * width;
    4.0 * (2.0 * vectors * width + grams + 6.0 * data.values().len() as f64)
}

impl FactorMatrix {
    pub fn new(
        cells: CsrMatrix<f32>,
        penalties: &[Option<f32>],
        feedback: Feedback,
        random_factors: usize,
        random: &mut Random,
    ) -> Self {
        let padded = initial_vectors(&cells.rows_in_use(), penalties, random_factors, random);
        let (length, width) = (penalties.len(), padded.ncols());
        let penalties = (0..width).map(|column| penalties.get(column).copied().flatten()).collect();
        let has_large_count = |row| match feedback {
            Feedback::Explicit => false,
            Feedback::Implicit { alpha } => {
                let largest = cells.row(row).1.iter().copied().fold(0.0, f32::max);
                alpha * f64::from(largest) > ILL_CONDITIONED_CONFIDENCE
            }
        };
        let is_ill_conditioned = (0..cells.row_count()).map(has_large_count).collect();
        Self { cells, feedback, padded, length, penalties, is_ill_conditioned }
    }

    pub fn vectors(&self) -> ArrayView2<'_, f32> {
        self.padded.slice(s![.., ..self.length])
    }

    /// Moves each vector towards the best one given the `other` side. The loss that remains leaves
    /// out the other side's penalty.
    /// With a `cap`, no cell counts for more than that, and none needs the exact solver.
    pub fn improve(
        &mut self,
        other: &Self,
        cap: Option<f32>,
        monitor: &dyn Monitor,
    ) -> Result<Loss, Halt> {
        let capped = cap.map(|cap| self.cells.map(|value| value.min(cap)));
        let cells = capped.as_ref().unwrap_or(&self.cells);
        let width = self.padded.ncols();
        let is_parallel = (self.cells.values().len() + self.padded.len()) * width >= PARALLEL_WORK;
        let problem = Problem::new(self.feedback, &other.padded, other.gram(), &self.penalties);
        let exact = match self.feedback {
            Feedback::Implicit { alpha }
                if cap.is_none() && self.is_ill_conditioned.contains(&true) =>
            {
                Some(NormalEquations::new(other.vectors(), alpha, &problem.penalties))
            }
            _ => None,
        };
        let improve_block = |(index, block): (usize, &mut [f32])| -> Result<Loss, Halt> {
            let (mut solver, mut loss) = (ConjugateGradients::new(&problem), Loss::default());
            for (offset, vector) in block.chunks_exact_mut(width).enumerate() {
                monitor.check()?;
                let row = index * BLOCK_ROWS + offset;
                let (others, values) = cells.row(row);
                let own = match exact.as_ref().filter(|_| self.is_ill_conditioned[row]) {
                    Some(exact) => exact.solve(others, values, vector),
                    None => vectorized!(simd => solver.improve(simd, others, values, vector)),
                };
                loss = loss + own;
            }
            Ok(loss)
        };
        let vectors = self.padded.as_slice_mut().expect("the vectors are row-major");
        let losses: Result<Vec<Loss>, Halt> = if is_parallel {
            vectors.par_chunks_mut(BLOCK_ROWS * width).enumerate().map(improve_block).collect()
        } else {
            vectors.chunks_mut(BLOCK_ROWS * width).enumerate().map(improve_block).collect()
        };
        Ok(losses?.into_iter().fold(Loss::default(), |sum, loss| sum + loss))
    }

    /// `vectorsᵀ @ vectors`, padded.
    fn gram(&self) -> Array2<f32> {
        let (rows, width) = self.padded.dim();
        let gram_of = |part: ArrayView2<f32>| {
            let mut gram = Array2::zeros((width, width));
            multiply_into(gram.view_mut(), part.t(), part, 1.0);
            gram
        };
        if rows <= GRAM_ROWS {
            return gram_of(self.padded.view());
        }
        let parts: Vec<_> = self
            .padded
            .axis_chunks_iter(Axis(0), rows.div_ceil(GRAM_PARTS).max(GRAM_ROWS))
            .collect();
        let grams: Vec<_> = parts.into_par_iter().map(gram_of).collect();
        grams.iter().fold(Array2::zeros((width, width)), |sum, gram| sum + gram)
    }
}
