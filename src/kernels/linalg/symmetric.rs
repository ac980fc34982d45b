//! Decompositions of symmetric matrices: eigenvalues with their vectors, and Cholesky's factor.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::evd::{self, SelfAdjointEvdParams};
use faer::{Auto, Mat, MatRef, Par};
use ndarray::{Array1, Array2, ArrayView2};

use super::verified::{self, Factors, Method};
use super::{Error, abandonable, column_major, default, finite, unit_of};
use crate::kernels::exec::interrupt;

/// Mirrored cells may differ by this fraction of their size.
const ASYMMETRY: f64 = 1e-10;

/// The largest value first, and a column of `vectors` for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Eigen {
    pub values: Array1<f64>,
    pub vectors: Array2<f64>,
}

impl Eigen {
    /// The most memory that `eigen` takes for a matrix with so many rows.
    pub fn bytes(size: usize) -> f64 {
        6.0 * 8.0 * (size as f64).powi(2)
    }
}

pub fn eigen(a: ArrayView2<f64>) -> Result<Eigen, Error> {
    check_symmetry(a)?;
    let unit = unit_of(a);
    // faer reads the lower triangle, so that is what its answer is checked against.
    let scaled = column_major(a, |cell, (i, j)| if j <= i { cell } else { a[[j, i]] } / unit);
    abandonable(a.dim(), move || {
        let factors = verified::decompose(scaled, eigen_by)?;
        let order = factors.descending();
        let values = finite(order.iter().map(|&index| factors.values[index] * unit).collect())?;
        Ok(Eigen { values, vectors: verified::columns_of(&factors.left, &order) })
    })
}

fn eigen_by(method: Method, a: MatRef<f64>) -> Option<Factors> {
    let (size, wanted) = (a.nrows(), evd::ComputeEigenvectors::Yes);
    let mut params: SelfAdjointEvdParams = Auto::<f64>::auto();
    if method == Method::QrIteration {
        params.recursion_threshold = usize::MAX;
    }
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    if size > 0 {
        let space = evd::self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, params.into());
        evd::self_adjoint_evd(
            a,
            values.as_mut(),
            Some(vectors.as_mut()),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(space)),
            params.into(),
        )
        .ok()?;
    }
    let values = (0..size).rev().map(|index| values[index]).collect();
    Some(Factors { left: vectors.reverse_cols().to_owned(), values, right: None })
}

/// The lower triangle `l` for which `a = l @ transpose(l)`.
pub fn cholesky(a: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
    check_symmetry(a)?;
    let mut lower = column_major(a, |cell, (i, j)| if j <= i { cell } else { 0.0 });
    let space = llt::factor::cholesky_in_place_scratch::<f64>(a.nrows(), Par::Seq, default());
    let lower = abandonable(a.dim(), move || {
        let mut buffer = MemBuffer::new(space);
        let stack = MemStack::new(&mut buffer);
        llt::factor::cholesky_in_place(lower.as_mut(), default(), Par::Seq, stack, default())
            .map_err(|_| Error::NotPositiveDefinite)?;
        Ok(lower)
    })?;
    Ok(Array2::from_shape_fn(a.dim(), |(i, j)| if j <= i { lower[(i, j)] } else { 0.0 }))
}

fn check_symmetry(a: ArrayView2<f64>) -> Result<(), Error> {
    let roots = a.diag().abs().sqrt();
    let rounding = 16.0 * f64::EPSILON * unit_of(a);
    let differs = |&((i, j), &cell): &((usize, usize), &f64)| {
        interrupt::at_step(i * a.ncols() + j);
        (cell - a[[j, i]]).abs() > rounding.max(ASYMMETRY * cell.abs().max(roots[i] * roots[j]))
    };
    let found = a.indexed_iter().find(differs);
    found.map_or(Ok(()), |((row, column), _)| Err(Error::Asymmetric { row, column }))
}
