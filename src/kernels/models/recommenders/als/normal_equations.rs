//! One vector's normal equations, solved by Cholesky in 64 bits.
//!
//! Large counts make them so ill-conditioned that conjugate gradients in 32 bits stall.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::cholesky::llt::factor::LltRegularization;
use faer::{MatMut, Par};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use super::conjugate_gradients::Loss;
use crate::kernels::linalg::products::{as_faer_mut, multiply_add};

/// Observed cells whose rows are gathered for one matrix product.
const BLOCK_CELLS: usize = 256;

/// As a fraction of a diagonal entry, for each row: what keeps rounding from making a pivot
/// negative.
const JITTER: f64 = 4.0 * f64::EPSILON;

/// The implicit-feedback problems of one side. It leaves out the vectors' padding.
pub(super) struct NormalEquations<'a> {
    others: ArrayView2<'a, f32>,
    alpha: f64,
    penalties: Array1<f64>,
    /// The matrix of a vector that has no observed cell.
    unobserved: Array2<f64>,
}

impl<'a> NormalEquations<'a> {
    pub fn new(others: ArrayView2<'a, f32>, alpha: f64, penalties: &[f32]) -> Self {
        let penalties = aview1(&penalties[..others.ncols()]).mapv(f64::from);
        let mut unobserved = Array2::from_diag(&penalties);
        for block in others.axis_chunks_iter(Axis(0), BLOCK_CELLS) {
            let block = block.mapv(f64::from);
            multiply_add(unobserved.view_mut(), block.t(), block.view(), 1.0);
        }
        Self { others, alpha, penalties, unobserved }
    }

    /// Sets `vector` to the best one for these cells. The loss is NaN after an overflow.
    pub fn solve(&self, columns: &[u32], counts: &[f32], vector: &mut [f32]) -> Loss {
        let factors = self.others.ncols();
        let (mut matrix, mut solution) = (self.unobserved.clone(), Array1::<f64>::zeros(factors));
        let mut scaled = Array2::zeros((columns.len().min(BLOCK_CELLS), factors));
        for (columns, counts) in columns.chunks(BLOCK_CELLS).zip(counts.chunks(BLOCK_CELLS)) {
            for ((mut row, &column), &count) in scaled.outer_iter_mut().zip(columns).zip(counts) {
                let extra = self.alpha * f64::from(count);
                row.zip_mut_with(&self.others.row(column as usize), |to, &from| *to = from.into());
                solution.scaled_add(f64::from(count > 0.0) * (1.0 + extra), &row);
                row *= extra.sqrt();
            }
            let block = scaled.slice(s![..columns.len(), ..]);
            multiply_add(matrix.view_mut(), block.t(), block, 1.0);
        }
        if !cholesky_solve(matrix, &mut solution) {
            return Loss { total: f64::NAN, penalty: f64::NAN };
        }
        vector.iter_mut().zip(&solution).for_each(|(cell, &exact)| *cell = exact as f32);
        self.loss(columns, counts, &aview1(&vector[..factors]).mapv(f64::from))
    }

    fn loss(&self, columns: &[u32], counts: &[f32], vector: &Array1<f64>) -> Loss {
        let correction = |(&column, &count): (&u32, &f32)| {
            let other = self.others.row(column as usize);
            let score: f64 = other.iter().zip(vector).map(|(&a, b)| f64::from(a) * b).sum();
            let error = score - f64::from(count > 0.0);
            (1.0 + self.alpha * f64::from(count)) * error * error - score * score
        };
        let observed: f64 = columns.iter().zip(counts).map(correction).sum();
        Loss {
            total: vector.dot(&self.unobserved.dot(vector)) + observed,
            penalty: (vector * vector).dot(&self.penalties),
        }
    }
}

/// Overwrites the right-hand side with the solution; false if the `matrix` is not finite.
fn cholesky_solve(mut matrix: Array2<f64>, right: &mut Array1<f64>) -> bool {
    let size = right.len();
    let jitter = JITTER * size as f64;
    matrix.diag_mut().mapv_inplace(|cell| cell * (1.0 + jitter) + f64::MIN_POSITIVE);
    // The matrix is symmetric, so its rows serve as the columns that faer prefers.
    let mut lower = as_faer_mut(matrix.view_mut()).transpose_mut();
    let space = llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
    let mut buffer = MemBuffer::new(space);
    let (stack, plain) = (MemStack::new(&mut buffer), LltRegularization::default());
    let outcome =
        llt::factor::cholesky_in_place(lower.as_mut(), plain, Par::Seq, stack, Default::default());
    let right = right.as_slice_mut().expect("the vector is contiguous");
    let right = MatMut::from_column_major_slice_mut(right, size, 1);
    llt::solve::solve_in_place(lower.as_ref(), right, Par::Seq, stack);
    outcome.is_ok()
}
