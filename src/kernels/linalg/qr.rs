//! Householder QR decomposition, without pivoting.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder;
use faer::linalg::qr::no_pivoting as householder_qr;
use faer::{Conj, Mat, Par};
use ndarray::{Array2, ArrayView2, Axis};

use super::products::from_faer;
use super::{Error, abandonable, column_major, default, finite, units_along};

/// `a = q @ r`, with as many columns in `q` as the shorter side of `a`.
#[derive(Clone, Debug, PartialEq)]
pub struct Qr {
    pub q: Array2<f64>,
    pub r: Array2<f64>,
}

pub fn qr(a: ArrayView2<f64>) -> Result<Qr, Error> {
    let (rows, columns) = a.dim();
    let (size, units) = (rows.min(columns), units_along(a, Axis(1)));
    let mut factors = column_major(a, |cell, (_, j)| cell / units[j]);
    let (q, factors) = abandonable(a.dim(), move || {
        let mut q = Mat::identity(rows, size);
        if size == 0 {
            return (q, factors);
        }
        let block = householder_qr::factor::recommended_block_size::<f64>(rows, columns);
        let mut reflectors = Mat::zeros(block, size);
        let space = householder_qr::factor::qr_in_place_scratch::<f64>;
        let mut buffer = MemBuffer::new(space(rows, columns, block, Par::Seq, default()));
        let stack = MemStack::new(&mut buffer);
        let factorize = householder_qr::factor::qr_in_place;
        factorize(factors.as_mut(), reflectors.as_mut(), Par::Seq, stack, default());
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            factors.get(.., ..size),
            reflectors.as_ref(),
            Conj::No,
            q.as_mut(),
            Par::Seq,
            stack,
        );
        (q, factors)
    });
    let upper = |(i, j): (usize, usize)| if i <= j { factors[(i, j)] * units[j] } else { 0.0 };
    Ok(Qr { q: from_faer(q.as_ref()), r: finite(Array2::from_shape_fn((size, columns), upper))? })
}
