//! The truncated singular value decomposition of ratings whose gaps hold their item's mean.
//!
//! Less those means, which become the items' biases, the filled matrix is zero in every gap, so it
//! is never formed. Subspace iteration finds the singular vectors of its shorter side.

use ndarray::{Array1, Array2, ArrayViewMut1, Axis, s};

use super::{FactorizeError, units};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::linalg::products::multiply;
use crate::kernels::linalg::{self, Eigen};
use crate::kernels::models::recommenders::factorization::Factorization;
use crate::kernels::stats::random::Random;

/// A side this short is taken whole, which is exact in one pass.
const WHOLE_SIDE: usize = 400;

/// Directions beyond the wanted ones speed up the iteration.
const OVERSAMPLING: usize = 12;

/// The iteration ends when the explained squares grow by less than this fraction.
const TOLERANCE: f64 = 1e-6;
const MOST_ITERATIONS: usize = 1000;

/// Parts of the rows that are summed apart, for the threads.
const STRIPES: usize = 4;

/// A squared singular value below this fraction of the largest is rounding.
const NEGLIGIBLE: f64 = 1e-14;

/// Factorises `data`, which is users × items, with at least one factor; those beyond its rank are
/// zeros. The history is the sum of the squared errors on the filled matrix.
pub fn fit(
    data: &CsrMatrix,
    factors: usize,
    monitor: &dyn Monitor,
) -> Result<Factorization, FactorizeError> {
    let (mean, scale) = units(data)?;
    let (users, items) = (data.row_count(), data.column_count());
    let short = users.min(items);
    let width =
        if short <= WHOLE_SIDE { short } else { short.min(2 * factors.min(short) + OVERSAMPLING) };
    let fitted = 12.0 * (users + items) as f64 * (factors as f64 + 2.0);
    let working = 8.0 * (STRIPES + 4) as f64 * short as f64 * width as f64;
    monitor.reserve(fitted + working + 36.0 * data.values().len() as f64)?;

    let by_item = data.transposed().map(|rating| (rating - mean) / scale);
    let biases = by_item.row_means(0.0);
    let by_item = by_item.filter_map(|item, _, rating| Some(rating - biases[item]));
    let tall = if users < items { by_item } else { by_item.transposed() };
    let (leading, errors) = subspace_iteration(&tall, factors.min(short), width, monitor)?;
    let [long, short] = split(&tall, leading, factors, monitor)?;
    let [mut user_vectors, mut item_vectors] =
        if users < items { [short, long] } else { [long, short] };
    user_vectors.column_mut(factors + 1).fill(1.0);
    item_vectors.column_mut(factors).fill(1.0);
    item_vectors.column_mut(factors + 1).assign(&Array1::from(biases).mapv(|bias| bias as f32));
    let history = errors.iter().map(|error| error * scale * scale).collect();
    Ok(Factorization { factors, mean, scale, user_vectors, item_vectors, history })
}

/// The first `rank` eigenpairs of `tallᵀ @ tall`, and the squares left over after each iteration.
fn subspace_iteration(
    tall: &CsrMatrix,
    rank: usize,
    width: usize,
    monitor: &dyn Monitor,
) -> Result<(Eigen, Vec<f64>), FactorizeError> {
    let failed = |_: linalg::Error| FactorizeError::NotConverged;
    let total: f64 = tall.values().iter().map(|value| value * value).sum();
    let mut random = Random::new(0);
    let mut image = Array2::from_shape_simple_fn((tall.column_count(), width), || random.normal());
    let (mut errors, mut last) = (Vec::new(), f64::NEG_INFINITY);
    for iteration in 1..=MOST_ITERATIONS {
        let basis = linalg::qr(image.view()).map_err(failed)?.q;
        image = apply_gram(tall, &basis, monitor)?;
        let within = multiply(basis.t(), image.view(), monitor)?;
        let found = linalg::eigen(((&within + &within.t()) / 2.0).view()).map_err(failed)?;
        let values = found.values.slice_move(s![..rank]);
        let explained = values.sum();
        errors.push((total - explained).max(0.0));
        if width == tall.column_count() || explained - last <= TOLERANCE * explained {
            let vectors = multiply(basis.view(), found.vectors.slice(s![.., ..rank]), monitor)?;
            return Ok((Eigen { values, vectors }, errors));
        }
        last = explained;
        monitor.advance(iteration, MOST_ITERATIONS)?;
    }
    Err(FactorizeError::NotConverged)
}

/// `tallᵀ @ tall @ basis`, a row of `tall` at a time.
fn apply_gram(
    tall: &CsrMatrix,
    basis: &Array2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let stripes = blocks(tall.row_count(), tall.row_count().div_ceil(STRIPES));
    let parts = par_map(stripes, tall.values().len() * basis.ncols(), |rows| {
        let (mut image, mut along) = (Array2::zeros(basis.dim()), Array1::zeros(basis.ncols()));
        for row in rows {
            monitor.check()?;
            project(tall, row, basis, along.view_mut());
            tall.cells(row)
                .for_each(|(column, value)| image.row_mut(column).scaled_add(value, &along));
        }
        Ok::<_, Halt>(image)
    })?;
    Ok(parts.iter().fold(Array2::zeros(basis.dim()), |sum, part| sum + part))
}

/// Sets `out` to a row of `tall @ basis`.
fn project(tall: &CsrMatrix, row: usize, basis: &Array2<f64>, mut out: ArrayViewMut1<f64>) {
    out.fill(0.0);
    tall.cells(row).for_each(|(column, value)| out.scaled_add(value, &basis.row(column)));
}

/// The vectors of the rows and of the columns, each with the square root of the singular values,
/// and with room for the biases.
fn split(
    tall: &CsrMatrix,
    Eigen { values, vectors }: Eigen,
    factors: usize,
    monitor: &dyn Monitor,
) -> Result<[Array2<f32>; 2], Halt> {
    let rank = values.iter().take_while(|&&value| value > NEGLIGIBLE * values[0]).count();
    let roots = values.slice(s![..rank]).sqrt().sqrt();
    let vectors = vectors.slice(s![.., ..rank]);
    let (basis, mut long) = (&vectors / &roots, Array2::zeros((tall.row_count(), rank)));
    for (row, out) in long.axis_iter_mut(Axis(0)).enumerate() {
        monitor.check()?;
        project(tall, row, &basis, out);
    }
    Ok([long, &vectors * &roots].map(|side| {
        let cell = |place| side.get(place).map_or(0.0, |&cell| cell as f32);
        Array2::from_shape_fn((side.nrows(), factors + 2), cell)
    }))
}
