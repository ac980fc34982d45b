//! Linear algebra: products, systems and decompositions. A decomposition runs on one thread, so
//! that threads cannot change it.
//!
//! Matrices are finite, may be empty, and have shapes that fit. Scaling is by powers of two, which
//! rounds nothing.

pub mod cholesky;
pub mod csr;
pub mod gram;
pub mod jacobi;
mod least_squares;
mod lu;
pub mod pivoted_qr;
pub mod products;
pub mod projection;
mod qr;
pub mod rough_gram;
pub mod subspace;
mod svd;
mod symmetric;
#[cfg(test)]
mod tests;
pub mod tsqr;
pub mod updated_cholesky;
mod verified;

use faer::Mat;
use ndarray::{Array1, ArrayView2, Axis};

pub use self::least_squares::lstsq;
pub use self::lu::{det, inv, solve};
pub use self::qr::{Qr, qr};
pub use self::svd::{Svd, svd};
pub use self::symmetric::{Eigen, cholesky, eigen};
use crate::kernels::exec::interrupt;

/// In rows × columns × the fewer of them. Less takes some hundredths of a second at most.
const LONG_WORK: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// To working precision, even after the rows and columns are scaled.
    Singular,
    /// This cell differs from its mirror image.
    Asymmetric {
        row: usize,
        column: usize,
    },
    NotPositiveDefinite,
    NotConverged,
    Overflow,
}

/// faer cannot be polled, so the decomposition of a large matrix runs where it can be left.
fn abandonable<T: Send + 'static>(
    (rows, columns): (usize, usize),
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    interrupt::abandonable((rows * columns).saturating_mul(rows.min(columns)) >= LONG_WORK, work)
}

/// A copy in faer's order, which for a large matrix takes a while.
fn column_major(a: ArrayView2<f64>, convert: impl Fn(f64, (usize, usize)) -> f64) -> Mat<f64> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| {
        interrupt::at_step(j * a.nrows() + i);
        convert(a[[i, j]], (i, j))
    })
}

/// The power of two at or just below the largest size; 1 for zeros.
fn unit_of<'a>(cells: impl IntoIterator<Item = &'a f64>) -> f64 {
    match cells.into_iter().fold(0.0, |most, cell| cell.abs().max(most)) {
        0.0 => 1.0,
        most => f64::from_bits(most.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE),
    }
}

fn units_along(a: ArrayView2<f64>, axis: Axis) -> Array1<f64> {
    a.axis_iter(axis).inspect(|_| interrupt::checkpoint()).map(unit_of).collect()
}

fn finite<D: ndarray::Dimension>(
    result: ndarray::Array<f64, D>,
) -> Result<ndarray::Array<f64, D>, Error> {
    if result.iter().all(|cell| cell.is_finite()) { Ok(result) } else { Err(Error::Overflow) }
}

fn default<T: Default>() -> T {
    T::default()
}
