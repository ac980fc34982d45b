//! Minimum-norm least squares, for matrices of any rank and columns in any units.

use ndarray::{Array2, ArrayView2, Axis};

use super::pivoted_qr::{PivotedQr, pivoted_qr};
use super::products::product;
use super::{Error, Svd, finite, solve, svd, units_along};

/// The columns' units may worsen the condition number by this factor before the SVD is given up.
const MOST_LOSS: f64 = 1e3;

/// The `x` that brings `a @ x` closest to `b`; of several, the shortest.
pub fn lstsq(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
    // The rank is judged free of the columns' units, but "shortest" is meant in those units.
    let units = units_along(a, Axis(1));
    let balanced = svd((&a / &units).view())?;
    let rank = balanced.rank();
    if rank == a.ncols() || rank == 0 || units.iter().all(|&unit| unit == units[0]) {
        return finite(balanced.solve(b, rank) / units.insert_axis(Axis(1)));
    }
    let condition = |svd: &Svd| svd.s[0] / svd.s[rank - 1];
    let limit = MOST_LOSS * condition(&balanced);
    drop(balanced);
    match svd(a)? {
        plain if plain.rank() >= rank && condition(&plain) <= limit => finite(plain.solve(b, rank)),
        _ => by_pivoted_qr(a, b, rank),
    }
}

/// An SVD loses small columns in the rounding of large ones. Pivoting keeps each to its own digits.
fn by_pivoted_qr(
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    rank: usize,
) -> Result<Array2<f64>, Error> {
    let rounding = f64::EPSILON * (a.nrows().max(a.ncols()) + 16) as f64;
    let PivotedQr { r, reflected } = pivoted_qr(a, b, rank, |_, length| rounding * length);
    // The ill condition is all in the sizes of the rows, so without them `r` can be squared.
    let units = units_along(r.view(), Axis(0)).insert_axis(Axis(1));
    let (r, reflected) = (r / &units, reflected / &units);
    let multipliers = solve(product(r.view(), r.t()).view(), reflected.view())?;
    finite(product(r.t(), multipliers.view()))
}
