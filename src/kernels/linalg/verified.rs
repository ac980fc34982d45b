//! Checks an SVD or an eigendecomposition against its definition, by Freivalds' random probes, and
//! falls back on a slower method if it fails.
//!
//! faer 0.24 goes wrong on some degenerate matrices, in three ways:
//!
//! - Its divide and conquer, used from 128 columns on, orders deflated singular values by a single
//!   pass of swaps. The next merge takes them to be sorted, and looks for roots in wrong intervals.
//! - Its QR, which starts the SVD of an oblong matrix, drops what is left of a column below
//!   16 × rows × ε of its length.
//! - Equal rows get equal rounding errors, so their remainder shrinks by ε at each step of the
//!   reduction. Divide and conquer scales a half by its largest cell, and if that is subnormal, it
//!   iterates on NaN for seconds and gives up.
//!
//! QR iteration on the whole matrix avoids the first two, and dithering the third.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use ndarray::Array2;

use super::Error;
use crate::kernels::stats::random::Random;

/// The size from which faer divides and conquers.
const DIVIDED_FROM: usize = 128;
/// The square of anything less underflows.
const VANISHING: f64 = 1e-150;
/// One probe understates an error a thousandfold once in a thousand times, and two once in a million.
const PROBES: usize = 2;
/// The error of a sound decomposition, for each unit of the root of the longer side.
const SOUND: f64 = 16.0 * f64::EPSILON;
/// Long sums of equal numbers can round worse than that by any method, though never by this much.
const TOLERABLE: f64 = 1e-10;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// What faer chooses, which for a large matrix is divide and conquer.
    Fastest,
    QrIteration,
}

/// `left @ diag(values) @ transpose(right)`, with orthonormal columns on both sides.
pub struct Factors {
    pub left: Mat<f64>,
    pub values: Vec<f64>,
    /// `None` if it is `left`.
    pub right: Option<Mat<f64>>,
}

/// The first sound factors that `attempt` finds. The cells of `a` are at most about 1.
pub fn decompose(
    mut a: Mat<f64>,
    attempt: impl Fn(Method, MatRef<f64>) -> Option<Factors>,
) -> Result<Factors, Error> {
    if a.nrows().min(a.ncols()) >= DIVIDED_FROM {
        dither(&mut a);
    }
    let within = |tolerance: f64, method: Method| {
        attempt(method, a.as_ref()).filter(|factors| factors.reproduce(a.as_ref(), tolerance))
    };
    let sound = SOUND * (a.nrows().max(a.ncols()) as f64).sqrt();
    within(sound, Method::Fastest)
        .or_else(|| within(TOLERABLE, Method::QrIteration))
        .ok_or(Error::NotConverged)
}

/// Moves each cell but the zeros by a rounding error at most, so that no two rows are the same.
/// Cells on the way to being subnormal become zeros.
fn dither(a: &mut Mat<f64>) {
    let mut random = Random::new(0);
    for cell in a.col_iter_mut().flat_map(|column| column.iter_mut()) {
        let moved = *cell + *cell * f64::EPSILON * (2.0 * random.uniform() - 1.0);
        *cell = if moved.abs() < VANISHING { 0.0 } else { moved };
    }
}

impl Factors {
    pub fn right(&self) -> &Mat<f64> {
        self.right.as_ref().unwrap_or(&self.left)
    }

    /// The positions of the values, largest first.
    pub fn descending(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.values.len()).collect();
        order.sort_by(|&i, &j| self.values[j].total_cmp(&self.values[i]));
        order
    }

    /// Whether these are factors of `a`, to a relative `tolerance` in the Frobenius norm. NaN fails.
    fn reproduce(&self, a: MatRef<f64>, tolerance: f64) -> bool {
        let mut random = Random::new(0);
        let mut probes = |rows| Mat::from_fn(rows, PROBES, |_, _| 2.0 * random.uniform() - 1.0);
        let is_near = |found: Mat<f64>, expected: &Mat<f64>, size: f64| {
            (found - expected).norm_l2() <= tolerance * size
        };
        let (x, y) = (probes(a.ncols()), probes(self.values.len()));
        let is_orthonormal = |q: &Mat<f64>| {
            let size = (self.values.len() as f64).sqrt();
            is_near(times(q.transpose(), &times(q.as_ref(), &y)), &y, size)
        };
        let along = times(self.right().transpose(), &x);
        let stretched = Mat::from_fn(along.nrows(), PROBES, |i, j| self.values[i] * along[(i, j)]);
        let size = self.values.iter().map(|value| value * value).sum::<f64>().sqrt();
        size.is_finite()
            && is_near(times(self.left.as_ref(), &stretched), &times(a, &x), size)
            && is_orthonormal(&self.left)
            && self.right.iter().all(is_orthonormal)
    }
}

/// A row-major copy of the columns, in this order.
pub fn columns_of(matrix: &Mat<f64>, order: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((matrix.nrows(), order.len()), |(i, j)| matrix[(i, order[j])])
}

/// faer's own operator would use all threads.
fn times(a: MatRef<f64>, b: &Mat<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    for (out, b) in out.col_iter_mut().zip(b.col_iter()) {
        matmul(out, Accum::Replace, a, b, 1.0, Par::Seq);
    }
    out
}
