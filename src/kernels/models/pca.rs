//! Principal component analysis (PCA): the eigenvectors of the covariance, or the SVD of the rows
//! when they are fewer than the columns. Variances too small for either to resolve are found by
//! pivoted QR and Jacobi's method.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::pivoted_qr::pivoted_qr;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::linalg::subspace::leading_eigen;
use crate::kernels::linalg::{self, Eigen, Svd, jacobi, tsqr};
use crate::kernels::stats::descriptive::ROUNDING;
use crate::kernels::stats::moments::{self, Centred, Sample};

/// An eigenvalue or a singular value keeps half its digits down to this fraction of the largest.
const RESOLVED: f64 = 1e-8;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// From 1 to the lesser of the rows and the columns.
    pub components: usize,
    /// Divides each column by its sample sd. A constant column then counts as 0.
    pub scale: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pca {
    /// Along each component, over n − 1.
    pub variances: Array1<f64>,
    /// Fractions of the variance of all columns.
    pub explained: Array1<f64>,
    /// Inputs × components, of length 1 in the scaled space.
    pub loadings: Array2<f64>,
    /// Each column's sample sd, whether or not it was divided by it.
    pub spreads: Array1<f64>,
    /// From rows in the data's units to their components. Its centre is the means.
    pub projection: Projection,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// All rows are the same, or there is only one.
    NoSpread,
    NotConverged,
    /// A column is out of range, or the work was halted.
    #[from(moments::Error, Halt)]
    Moments(moments::Error),
}

impl From<linalg::Error> for Error {
    fn from(_: linalg::Error) -> Self {
        Self::NotConverged
    }
}

pub fn fit(x: ArrayView2<f64>, settings: Settings, monitor: &dyn Monitor) -> Result<Pca, Error> {
    if x.nrows() < 2 {
        return Err(Error::NoSpread);
    }
    let decompose = if x.nrows() < x.ncols() { from_rows } else { from_products };
    let (columns, Eigen { values, vectors }) = decompose(x, settings, monitor)?;
    let total = (&columns.spreads * &columns.factors).pow2().sum();
    if total == 0.0 {
        return Err(Error::NoSpread);
    }
    let variances = values.slice_move(s![..settings.components]);
    let axes = vectors.slice(s![.., ..settings.components]).reversed_axes();
    let mut projection = Projection::onto_axes(columns.means, axes);
    let loadings = projection.weights.t().as_standard_layout().into_owned();
    projection.weights *= &columns.factors;
    Ok(Pca {
        explained: &variances / total,
        variances,
        loadings,
        spreads: columns.spreads,
        projection,
    })
}

struct Columns {
    means: Array1<f64>,
    spreads: Array1<f64>,
    /// What each centred column is multiplied by.
    factors: Array1<f64>,
}

impl Columns {
    fn new(means: Array1<f64>, variances: Array1<f64>, scale: bool) -> Self {
        let spreads = variances.sqrt();
        let factors = spreads.mapv(|spread| match spread {
            _ if !scale => 1.0,
            0.0 => 0.0,
            _ => spread.recip(),
        });
        Self { means, spreads, factors }
    }

    /// Whether the descending `values` give each of the first `wanted` to half its digits. Each
    /// constant column accounts for a zero.
    fn are_resolved(&self, values: &Array1<f64>, wanted: usize) -> bool {
        let varying = self.spreads.iter().filter(|&&spread| spread > 0.0).count();
        values.iter().take(wanted.min(varying)).all(|&value| value >= RESOLVED * values[0])
    }
}

fn from_products(
    x: ArrayView2<f64>,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<(Columns, Eigen), Error> {
    monitor.reserve(8.0 * (x.ncols() as f64).powi(2) + Eigen::bytes(x.ncols()))?;
    let moments = moments::overall(Sample::of(x), monitor)?;
    let mut covariance = moments.products / (moments.weight - 1.0);
    let columns = Columns::new(moments.means, covariance.diag().to_owned(), settings.scale);
    covariance *= &columns.factors;
    covariance *= &columns.factors.view().insert_axis(Axis(1));
    let mut eigen = leading_eigen(covariance.view(), settings.components)?;
    // Among standardised columns, a variance that is lost in the rounding is as good as none.
    if settings.scale || columns.are_resolved(&eigen.values, settings.components) {
        let rounding = (x.ncols() as f64 * f64::EPSILON).max(ROUNDING) * eigen.values[0];
        eigen.values.mapv_inplace(|value| if value > rounding { value } else { 0.0 });
    } else {
        let lower = tsqr::lower_factor(Sample::of(x), columns.means.view(), true, monitor)?;
        eigen = graded(lower.t(), x.nrows(), &columns, settings.components, monitor)?;
    }
    Ok((columns, eigen))
}

fn from_rows(
    x: ArrayView2<f64>,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<(Columns, Eigen), Error> {
    monitor.reserve(8.0 * x.len() as f64 + Svd::bytes(x.dim()))?;
    let Centred { means, mut deviations, squares, .. } = moments::centred(x, None, monitor)?;
    let freedom = x.nrows() - 1;
    let columns = Columns::new(means.row(0).to_owned(), squares / freedom as f64, settings.scale);
    deviations *= &columns.factors;
    let mut svd = linalg::svd(deviations.view())?;
    if settings.scale || columns.are_resolved(&svd.s, settings.components.min(freedom)) {
        let rank = svd.rank().min(freedom);
        svd.s.slice_mut(s![rank..]).fill(0.0);
        return Ok((columns, Eigen { values: svd.s.pow2() / freedom as f64, vectors: svd.v }));
    }
    drop(svd);
    let eigen = graded(deviations.view(), x.nrows(), &columns, settings.components, monitor)?;
    Ok((columns, eigen))
}

/// At least `components` of unscaled columns, each variance to its own digits however small, from
/// a `factor` that has the cross-products of so many centred `rows`.
fn graded(
    factor: ArrayView2<f64>,
    rows: usize,
    columns: &Columns,
    components: usize,
    monitor: &dyn Monitor,
) -> Result<Eigen, Error> {
    monitor.reserve(8.0 * factor.len() as f64 + Svd::bytes(factor.dim()))?;
    let noise = |column: usize, length: f64| {
        let storage = f64::EPSILON * columns.means[column].abs() * (rows as f64).sqrt();
        if columns.spreads[column] > 0.0 { ROUNDING * length + storage } else { f64::INFINITY }
    };
    let r = pivoted_qr(factor, factor.slice(s![.., ..0]), rows - 1, noise).r;
    let Svd { s: mut singular, v: mut vectors, .. } = linalg::svd(r.view())?;
    if !columns.are_resolved(&singular, components) {
        (singular, vectors) = jacobi::right_singular(r.view())?;
    }
    let (rank, count) = (singular.len(), singular.len().max(components));
    let mut values = Array1::zeros(count);
    values.slice_mut(s![..rank]).assign(&(singular.pow2() / (rows - 1) as f64));
    // The components without variance are any that complete the basis.
    let mut padded = Array2::zeros((factor.ncols(), count));
    padded.slice_mut(s![.., ..rank]).assign(&vectors);
    if rank < count {
        let basis = linalg::qr(padded.view())?.q;
        padded.slice_mut(s![.., rank..]).assign(&basis.slice(s![.., rank..]));
    }
    Ok(Eigen { values, vectors: padded })
}

#[cfg(test)]
mod tests {
    use ndarray::{array, concatenate};

    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::fixtures::{assert_close, degenerate_matrices, normal, three_classes};

    /// R 4.5.3, `prcomp(scale. = TRUE)`, which units, offsets and a constant column do not change.
    #[test]
    fn figures_match_prcomp() {
        let x = concatenate![Axis(1), three_classes().0, Array2::zeros((40, 1))];
        let x = x.as_standard_layout().into_owned();
        let x = x * array![1e-9, 1.0, 1e30, 0.0] + array![0.0, 1e5, 0.0, 0.1];
        let pca = fit(x.view(), Settings { components: 2, scale: true }, &Unwatched).unwrap();
        assert_close(&pca.variances, &[1.4148636854, 1.0141766251], 1e-9);
        assert_close(&pca.explained, &(&pca.variances / 3.0), 1e-14);
        assert_close(
            pca.loadings.column(0),
            &[0.7129084679, 0.35293217338, -0.6059706242, 0.0],
            1e-9,
        );
        let reduced = pca.projection.apply(x.view(), &Unwatched).unwrap();
        assert_close(&[reduced[[0, 0]]], &[0.34710238733], 1e-9);
    }

    #[test]
    fn wide_data_gives_what_the_products_would() {
        let x = normal(6, 15, 1) + 100.0;
        for scale in [false, true] {
            let settings = Settings { components: 5, scale };
            let pca = fit(x.view(), settings, &Unwatched).unwrap();
            let (_, expected) = from_products(x.view(), settings, &Unwatched).unwrap();
            assert_close(&pca.variances, expected.values.slice(s![..5]), 1e-12);
            assert_close(&pca.loadings.abs(), &expected.vectors.slice(s![.., ..5]).abs(), 1e-10);
        }
    }

    /// Orthonormal loadings, whose scores are uncorrelated and have the variances that are given.
    #[test]
    fn components_of_degenerate_data_meet_the_definition() {
        let shapes = [(9, 5), (40, 41), (140, 127), (140, 129), (130, 250)];
        for (name, x) in degenerate_matrices(&shapes) {
            for scale in [false, true] {
                let components = x.nrows().min(x.ncols());
                let pca = fit(x.view(), Settings { components, scale }, &Unwatched).unwrap();
                assert!(pca.variances.iter().rev().is_sorted(), "{name}");
                assert_close(&[pca.explained.sum()], &[1.0], 1e-11);
                assert_close(&pca.loadings.t().dot(&pca.loadings), &Array2::eye(components), 1e-11);
                let scores = (&x - &pca.projection.centre).dot(&pca.projection.weights.t());
                let covariance = scores.t().dot(&scores) / (x.nrows() - 1) as f64;
                let error = (covariance - Array2::from_diag(&pca.variances)) / pca.variances[0];
                assert!(error.iter().all(|error| error.abs() < 1e-11), "{name}");
            }
        }
    }

    /// By hand: the columns are orthogonal waves of known sizes, turned in pairs by 45 degrees.
    #[test]
    fn small_variances_survive_beside_huge_ones() {
        let sizes = [1e40, 1e32, 1e3, 1.0, 1e-20, 1e-25];
        let wave = |row: usize, k: usize| {
            sizes[k] * (std::f64::consts::PI * (k + 1) as f64 * (row as f64 + 0.5) / 20.0).cos()
        };
        for constants in [0, 3, 30] {
            let x = Array2::from_shape_fn((20, 6 + constants), |(row, column)| match column {
                0..3 => wave(row, 2 * column) + wave(row, 2 * column + 1),
                3..6 => wave(row, 2 * column - 6) - wave(row, 2 * column - 5),
                _ => [0.3, 0.1 + 0.2][row % 2],
            });
            let components = x.ncols().min(9);
            let pca = fit(x.view(), Settings { components, scale: false }, &Unwatched).unwrap();
            let ratios = &pca.variances.slice(s![..6]) / Array1::from_iter(sizes).pow2();
            assert_close(&ratios, &[20.0 / 19.0; 6], 1e-6);
            assert!(pca.variances.iter().skip(6).all(|&variance| variance == 0.0));
        }
    }

    #[test]
    fn equal_rows_have_no_components() {
        for rows in [1, 2, 9] {
            let (x, settings) =
                (Array2::from_elem((rows, 3), 0.1), Settings { components: 1, scale: true });
            assert_eq!(fit(x.view(), settings, &Unwatched), Err(Error::NoSpread));
        }
    }
}
