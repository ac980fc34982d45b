//! Principal components: from the cross-products, or from the rows when they are fewer than the
//! columns.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::projection::Projection;
use crate::kernels::linalg::{self, Eigen};
use crate::kernels::stats::moments::{self, Sample};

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
    /// Shares of the variance of all columns.
    pub explained: Array1<f64>,
    /// Inputs × components, of length 1 in the scaled space.
    pub loadings: Array2<f64>,
    /// Each column's sample sd, whether or not it was divided by it.
    pub spreads: Array1<f64>,
    /// From rows in the data's units to their components. Its centre is the means.
    pub projection: Projection,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// All rows are the same, or there is only one.
    NoSpread,
    NotConverged,
    /// A column is out of range, or the work was halted.
    Moments(moments::Error),
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        Self::Moments(halt.into())
    }
}

impl From<moments::Error> for Error {
    fn from(error: moments::Error) -> Self {
        Self::Moments(error)
    }
}

pub fn fit(x: ArrayView2<f64>, settings: Settings, monitor: &dyn Monitor) -> Result<Pca, Error> {
    if x.nrows() < 2 {
        return Err(Error::NoSpread);
    }
    let decompose = if x.nrows() < x.ncols() { from_rows } else { from_products };
    let (columns, Eigen { values, vectors }) = decompose(x, settings.scale, monitor)?;
    let total = (&columns.spreads * &columns.factors).pow2().sum();
    if total == 0.0 {
        return Err(Error::NoSpread);
    }
    let variances = values.slice(s![..settings.components]).mapv(|value| value.max(0.0));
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
}

fn from_products(
    x: ArrayView2<f64>,
    scale: bool,
    monitor: &dyn Monitor,
) -> Result<(Columns, Eigen), Error> {
    let moments = moments::overall(Sample::of(x), monitor)?;
    let mut covariance = moments.covariance();
    let columns = Columns::new(moments.means, covariance.diag().to_owned(), scale);
    covariance *= &columns.factors;
    covariance *= &columns.factors.view().insert_axis(Axis(1));
    Ok((columns, linalg::eigen(covariance.view()).or(Err(Error::NotConverged))?))
}

fn from_rows(
    x: ArrayView2<f64>,
    scale: bool,
    monitor: &dyn Monitor,
) -> Result<(Columns, Eigen), Error> {
    monitor.reserve(6.0 * 8.0 * x.len() as f64)?;
    let (mut means, mut variances) = (Array1::zeros(x.ncols()), Array1::zeros(x.ncols()));
    for (column, cells) in x.axis_chunks_iter(Axis(1), 1).enumerate() {
        let moments =
            moments::overall(Sample::of(cells), monitor).map_err(|error| match error {
                moments::Error::OutOfRange { .. } => moments::Error::OutOfRange { column },
                halted => halted,
            })?;
        (means[column], variances[column]) = (moments.means[0], moments.covariance()[[0, 0]]);
    }
    let columns = Columns::new(means, variances, scale);
    let scaled = (&x - &columns.means) * &columns.factors;
    let svd = linalg::svd(scaled.view()).or(Err(Error::NotConverged))?;
    Ok((columns, Eigen { values: svd.s.pow2() / (x.nrows() - 1) as f64, vectors: svd.v }))
}

#[cfg(test)]
mod tests {
    use ndarray::{array, concatenate};

    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::fixtures::{assert_close, normal, three_classes};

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
            let pca = fit(x.view(), Settings { components: 5, scale }, &Unwatched).unwrap();
            let (_, expected) = from_products(x.view(), scale, &Unwatched).unwrap();
            assert_close(&pca.variances, expected.values.slice(s![..5]), 1e-12);
            assert_close(&pca.loadings.abs(), &expected.vectors.slice(s![.., ..5]).abs(), 1e-10);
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
