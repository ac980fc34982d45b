//! LU decomposition with partial pivoting, after equilibration: solving, inverses and determinants.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::triangular_solve;
use faer::{Mat, Par};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::products::as_faer_mut;
use super::{Error, LONG_WORK, abandonable, default, finite, unit_of, units_along};
use crate::kernels::exec::interrupt;
use crate::kernels::stats::random::Random;

/// The `x` for which `a @ x = b`, with `a` square.
pub fn solve(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
    let mut attempts = [Axis(0), Axis(1)].into_iter().map(|first| Lu::new(a, first));
    finite(attempts.find(Lu::is_regular).ok_or(Error::Singular)?.solve(b))
}

pub fn inv(a: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
    solve(a, Array2::eye(a.nrows()).view())
}

/// Infinite only if the determinant itself is beyond the range of numbers.
pub fn det(a: ArrayView2<f64>) -> f64 {
    let lu = Lu::new(a, Axis(0));
    let mut product = if lu.swaps.is_multiple_of(2) { 1.0 } else { -1.0 };
    let mut exponent: f64 = lu.units.iter().flatten().map(|unit| unit.log2()).sum();
    for &pivot in lu.factors.diagonal().column_vector().iter() {
        if !pivot.is_normal() {
            return 0.0;
        }
        let unit = unit_of([&(product * pivot)]);
        (product, exponent) = (product * pivot / unit, exponent + unit.log2());
    }
    product * exponent.round().exp2()
}

/// Gaussian elimination of a square matrix whose rows and columns were divided by `units`.
struct Lu {
    factors: Mat<f64>,
    row_order: Vec<usize>,
    swaps: usize,
    units: [Array1<f64>; 2],
    norm: f64,
}

impl Lu {
    /// Which axis is scaled first matters when both rows and columns differ hugely in size.
    fn new(a: ArrayView2<f64>, first: Axis) -> Self {
        let (size, mut scaled, mut units) =
            (a.nrows(), a.to_owned(), <[Array1<f64>; 2]>::default());
        for axis in [first.0, 1 - first.0] {
            units[axis] = units_along(scaled.view(), Axis(axis));
            scaled /= &units[axis].view().insert_axis(Axis(1 - axis));
        }
        abandonable(a.dim(), move || {
            let mut factors = Mat::from_fn(size, size, |i, j| scaled[[i, j]]);
            let (mut row_order, mut places) = (vec![0; size], vec![0; size]);
            let space =
                lu::factor::lu_in_place_scratch::<usize, f64>(size, size, Par::Seq, default());
            let (info, _) = lu::factor::lu_in_place(
                factors.as_mut(),
                &mut row_order,
                &mut places,
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(space)),
                default(),
            );
            let norm = scaled.fold(0.0, |sum, cell| sum + cell * cell).sqrt();
            Self { factors, row_order, swaps: info.transposition_count, units, norm }
        })
    }

    /// Solving twice stretches almost any vector as far as the inverse can stretch one.
    fn is_regular(&self) -> bool {
        let mut random = Random::new(0);
        let mut probe = Array2::from_shape_simple_fn((self.row_order.len(), 1), || random.normal());
        let length = |probe: &Array2<f64>| probe.fold(0.0, |sum, cell| sum + cell * cell).sqrt();
        self.substitute(&mut probe);
        probe /= length(&probe);
        let (transposed, mut cells) = (self.factors.transpose(), as_faer_mut(probe.view_mut()));
        triangular_solve::solve_lower_triangular_in_place(transposed, cells.as_mut(), Par::Seq);
        triangular_solve::solve_unit_upper_triangular_in_place(transposed, cells, Par::Seq);
        self.norm * length(&probe) < 1.0 / f64::EPSILON
    }

    fn solve(self, b: ArrayView2<f64>) -> Array2<f64> {
        let scaled =
            |(i, j): (usize, usize)| b[[self.row_order[i], j]] / self.units[0][self.row_order[i]];
        let mut solution = Array2::from_shape_fn(b.dim(), scaled);
        let is_long = b.len().saturating_mul(b.nrows()) >= LONG_WORK;
        interrupt::abandonable(is_long, move || {
            self.substitute(&mut solution);
            solution / self.units[1].view().insert_axis(Axis(1))
        })
    }

    fn substitute(&self, b: &mut Array2<f64>) {
        let (factors, mut cells) = (self.factors.as_ref(), as_faer_mut(b.view_mut()));
        triangular_solve::solve_unit_lower_triangular_in_place(factors, cells.as_mut(), Par::Seq);
        triangular_solve::solve_upper_triangular_in_place(factors, cells, Par::Seq);
    }
}
