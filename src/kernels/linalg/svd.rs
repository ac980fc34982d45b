//! The singular value decomposition (SVD), and the pseudo-inverse that follows from it.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd::{self as singular, ComputeSvdVectors, SvdParams};
use faer::{Auto, Mat, MatRef, Par};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::products::product;
use super::verified::{self, Factors, Method};
use super::{Error, abandonable, column_major, finite, unit_of};

/// `a = u @ diag(s) @ transpose(v)`, thin, with the largest value first.
#[derive(Clone, Debug, PartialEq)]
pub struct Svd {
    pub u: Array2<f64>,
    pub s: Array1<f64>,
    pub v: Array2<f64>,
}

pub fn svd(a: ArrayView2<f64>) -> Result<Svd, Error> {
    let unit = unit_of(a);
    let scaled = column_major(a, |cell, _| cell / unit);
    abandonable(a.dim(), move || {
        let factors = verified::decompose(scaled, svd_by)?;
        let order = factors.descending();
        Ok(Svd {
            u: verified::columns_of(&factors.left, &order),
            s: finite(order.iter().map(|&index| factors.values[index] * unit).collect())?,
            v: verified::columns_of(factors.right(), &order),
        })
    })
}

fn svd_by(method: Method, a: MatRef<f64>) -> Option<Factors> {
    let (rows, columns) = a.shape();
    let (size, thin) = (rows.min(columns), ComputeSvdVectors::Thin);
    let mut params: SvdParams = Auto::<f64>::auto();
    if method == Method::QrIteration {
        (params.recursion_threshold, params.qr_ratio_threshold) = (usize::MAX, f64::INFINITY);
    }
    let (mut u, mut v) = (Mat::zeros(rows, size), Mat::zeros(columns, size));
    let mut values = Diag::zeros(size);
    if size > 0 {
        let space =
            singular::svd_scratch::<f64>(rows, columns, thin, thin, Par::Seq, params.into());
        singular::svd(
            a,
            values.as_mut(),
            Some(u.as_mut()),
            Some(v.as_mut()),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(space)),
            params.into(),
        )
        .ok()?;
    }
    let values = (0..size).map(|index| values[index].abs()).collect();
    Some(Factors { left: u, values, right: Some(v) })
}

impl Svd {
    /// The most memory that `svd` takes for a matrix of this shape.
    pub fn bytes((rows, columns): (usize, usize)) -> f64 {
        let size = rows.min(columns) as f64;
        8.0 * (3.0 * rows as f64 * columns as f64 + 7.0 * size * size)
    }

    /// How many of the values are more than rounding.
    pub fn rank(&self) -> usize {
        let rounding = f64::EPSILON * self.u.nrows().max(self.v.nrows()) as f64;
        self.s.iter().take_while(|&&value| value > rounding * self.s[0]).count()
    }

    /// The pseudo-inverse of the leading `rank` values, times `b`.
    pub(super) fn solve(&self, b: ArrayView2<f64>, rank: usize) -> Array2<f64> {
        let mut along = product(self.u.slice(s![.., ..rank]).t(), b);
        along /= &self.s.slice(s![..rank]).insert_axis(Axis(1));
        product(self.v.slice(s![.., ..rank]), along.view())
    }
}
