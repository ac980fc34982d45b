//! Systems and decompositions by faer, each on one thread, so that threads cannot change them.
//!
//! Matrices are finite, may be empty, and have shapes that fit. Scaling is by powers of two, which
//! rounds nothing.

pub mod cholesky;
pub mod csr;
pub mod products;
pub mod projection;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::qr::no_pivoting as householder_qr;
use faer::linalg::{evd, householder, svd as singular, triangular_solve};
use faer::{Conj, Mat, Par};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use self::products::{as_faer_mut, from_faer, multiply_into};
use crate::kernels::exec::interrupt;
use crate::kernels::stats::random::Random;

/// Mirrored cells may differ by this share of their size.
const ASYMMETRY: f64 = 1e-10;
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

/// `a = q @ r`, with as many columns in `q` as the shorter side of `a`.
#[derive(Clone, Debug, PartialEq)]
pub struct Qr {
    pub q: Array2<f64>,
    pub r: Array2<f64>,
}

/// `a = u @ diag(s) @ transpose(v)`, thin, with the largest value first.
#[derive(Clone, Debug, PartialEq)]
pub struct Svd {
    pub u: Array2<f64>,
    pub s: Array1<f64>,
    pub v: Array2<f64>,
}

/// The largest value first, and a column of `vectors` for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Eigen {
    pub values: Array1<f64>,
    pub vectors: Array2<f64>,
}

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

/// The `x` that brings `a @ x` closest to `b`; of several, the shortest.
pub fn lstsq(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
    // The rank is judged free of the columns' units, but "shortest" is meant in those units.
    let units = units_along(a, Axis(1));
    let balanced = svd((&a / &units).view())?;
    let rank = balanced.rank();
    if rank == a.ncols() {
        return finite(balanced.solve(b, rank) / units.insert_axis(Axis(1)));
    }
    let plain = svd(a)?;
    finite(plain.solve(b, rank.min(plain.rank())))
}

/// The lower triangle `l` for which `a = l @ transpose(l)`.
pub fn cholesky(a: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
    check_symmetry(a)?;
    let mut lower = copied(a, |cell, (i, j)| if j <= i { cell } else { 0.0 });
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

pub fn qr(a: ArrayView2<f64>) -> Result<Qr, Error> {
    let (rows, columns) = a.dim();
    let (size, units) = (rows.min(columns), units_along(a, Axis(1)));
    let mut factors = copied(a, |cell, (_, j)| cell / units[j]);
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

pub fn svd(a: ArrayView2<f64>) -> Result<Svd, Error> {
    let (rows, columns) = a.dim();
    let (size, unit, thin) = (rows.min(columns), unit_of(a), singular::ComputeSvdVectors::Thin);
    let scaled = copied(a, |cell, _| cell / unit);
    abandonable(a.dim(), move || {
        let (mut u, mut v) = (Mat::zeros(rows, size), Mat::zeros(columns, size));
        let mut values = Diag::zeros(size);
        if size > 0 {
            let space =
                singular::svd_scratch::<f64>(rows, columns, thin, thin, Par::Seq, default());
            singular::svd(
                scaled.as_ref(),
                values.as_mut(),
                Some(u.as_mut()),
                Some(v.as_mut()),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(space)),
                default(),
            )
            .map_err(|_| Error::NotConverged)?;
        }
        let s = finite(Array1::from_shape_fn(size, |index| values[index] * unit))?;
        Ok(Svd { u: from_faer(u.as_ref()), s, v: from_faer(v.as_ref()) })
    })
}

/// Of a symmetric matrix.
pub fn eigen(a: ArrayView2<f64>) -> Result<Eigen, Error> {
    check_symmetry(a)?;
    let (size, unit, wanted) = (a.nrows(), unit_of(a), evd::ComputeEigenvectors::Yes);
    let scaled = copied(a, |cell, _| cell / unit);
    abandonable(a.dim(), move || {
        let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
        if size > 0 {
            let space = evd::self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, default());
            evd::self_adjoint_evd(
                scaled.as_ref(),
                values.as_mut(),
                Some(vectors.as_mut()),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(space)),
                default(),
            )
            .map_err(|_| Error::NotConverged)?;
        }
        let values = finite((0..size).rev().map(|index| values[index] * unit).collect())?;
        Ok(Eigen { values, vectors: from_faer(vectors.as_ref().reverse_cols()) })
    })
}

impl Svd {
    fn rank(&self) -> usize {
        let rounding = f64::EPSILON * self.u.nrows().max(self.v.nrows()) as f64;
        self.s.iter().take_while(|&&value| value > rounding * self.s[0]).count()
    }

    fn solve(&self, b: ArrayView2<f64>, rank: usize) -> Array2<f64> {
        let mut along = Array2::zeros((rank, b.ncols()));
        multiply_into(along.view_mut(), self.u.slice(s![.., ..rank]).t(), b, 1.0);
        along /= &self.s.slice(s![..rank]).insert_axis(Axis(1));
        let mut solution = Array2::zeros((self.v.nrows(), b.ncols()));
        multiply_into(solution.view_mut(), self.v.slice(s![.., ..rank]), along.view(), 1.0);
        solution
    }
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

/// faer cannot be polled, so the decomposition of a large matrix runs where it can be left.
fn abandonable<T: Send + 'static>(
    (rows, columns): (usize, usize),
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    interrupt::abandonable((rows * columns).saturating_mul(rows.min(columns)) >= LONG_WORK, work)
}

/// In faer's order, column after column, which for a large matrix takes a while.
fn copied(a: ArrayView2<f64>, convert: impl Fn(f64, (usize, usize)) -> f64) -> Mat<f64> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| {
        interrupt::at_step(j * a.nrows() + i);
        convert(a[[i, j]], (i, j))
    })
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

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::kernels::fixtures::{assert_close, normal};

    #[test]
    fn solves_regular_systems_in_any_units() {
        let a = array![[1.0, 1.0, 2.0], [1.0, 3.0, 1.0], [0.0, 1.0, 1.0]];
        let (x, units) = (normal(3, 2, 1), array![[1e30], [1e-20], [1e-20]]);
        let b = a.dot(&x);
        assert_close(&solve((&a * &units).view(), (&b * &units).view()).unwrap(), &x, 1e-13);
        let stretched = &a * &units.t();
        assert_close(&(solve(stretched.view(), b.view()).unwrap() * &units), &x, 1e-13);
        assert_close(&(lstsq(stretched.view(), b.view()).unwrap() * &units), &x, 1e-13);
        assert_close(&inv(a.view()).unwrap().dot(&a), &Array2::eye(3), 1e-14);
        assert_close(&[det(a.view()), det(a.slice(s![..;-1, ..]))], &[3.0, -3.0], 1e-14);
        let extreme = Array2::from_diag(&array![1e300, 1e300, 1e-300, 1e-300]);
        assert_close(&[det(extreme.view())], &[1.0], 1e-14);
    }

    #[test]
    fn refuses_what_has_no_answer() {
        for size in 1..80 {
            let a = normal(size, size - 1, 1).dot(&normal(size - 1, size, 2));
            assert_eq!(inv(a.view()), Err(Error::Singular), "{size}");
        }
        assert_eq!(
            inv(array![[1., 2., 3.], [4., 5., 6.], [7., 8., 9.]].view()),
            Err(Error::Singular)
        );
        assert_eq!(det(Array2::ones((3, 3)).view()), 0.0);
        assert_eq!(cholesky(array![[1., 2.], [2., 1.]].view()), Err(Error::NotPositiveDefinite));
        let skew = array![[1., 2.], [0., 1.]];
        assert_eq!(eigen(skew.view()), Err(Error::Asymmetric { row: 0, column: 1 }));
    }

    #[test]
    fn least_squares_gives_the_shortest_of_many_answers() {
        let found = lstsq(array![[1., 2.], [2., 4.]].view(), array![[5.], [10.]].view());
        assert_close(&found.unwrap(), &[1.0, 2.0], 1e-14);
    }

    #[test]
    fn factors_multiply_back_at_any_shape_and_rank() {
        let shapes = [(0, 0), (0, 3), (3, 0), (1, 1), (7, 3), (3, 7), (200, 70), (140, 150)];
        for ((rows, columns), rank) in shapes.into_iter().flat_map(|s| [(s, 0), (s, 2), (s, 200)]) {
            let a = normal(rows, rank, 1).dot(&normal(rank, columns, 2));
            let Qr { q, r } = qr(a.view()).unwrap();
            assert_close(&q.dot(&r), &a, 1e-10);
            assert_close(&q.t().dot(&q), &Array2::eye(q.ncols()), 1e-12);
            let Svd { u, s, v } = svd(a.view()).unwrap();
            assert_close(&(u * &s).dot(&v.t()), &a, 1e-10);
            assert_close(&a.dot(&lstsq(a.view(), a.view()).unwrap()), &a, 1e-9);
            let square = a.t().dot(&a) + Array2::<f64>::eye(columns);
            let Eigen { values, vectors } = eigen(square.view()).unwrap();
            assert_close(values.iter().take(s.len()), &(&s * &s + 1.0), 1e-9);
            assert_close(&(&vectors * &values).dot(&vectors.t()), &square, 1e-9);
            let lower = cholesky(square.view()).unwrap();
            assert_close(&lower.dot(&lower.t()), &square, 1e-9);
            assert_close(&inv(square.view()).unwrap().dot(&square), &Array2::eye(columns), 1e-8);
        }
    }
}
