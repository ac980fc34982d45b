//! Ridge regression at many penalties, from one eigendecomposition of the smaller Gram matrix.

use ndarray::{Array1, Array2, s};

use super::Error;
use super::standardized::{Columns, Form};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::gram::gram_of_rows;
use crate::kernels::linalg::products::multiply;
use crate::kernels::linalg::{Eigen, eigen};

/// An eigenvalue under this fraction of the largest is rounding.
const ROUNDING: f64 = 1e-13;
/// A ridge this many times an eigenvalue all but removes its direction, and one this many times
/// smaller all but leaves it alone.
const MARGIN: f64 = 1e3;
/// A wider range of eigenvalues would leave the steps of a path too coarse.
const WIDEST_RANGE: f64 = 1e7;

pub(super) struct Spectrum {
    /// Positive and falling.
    values: Array1<f64>,
    /// One in each row.
    vectors: Array2<f64>,
    /// Of the system's right-hand side, along each.
    coordinates: Array1<f64>,
}

impl Spectrum {
    pub fn of(form: &Form, monitor: &dyn Monitor) -> Result<Self, Error> {
        let of_rows;
        let (matrix, side) = match form {
            Form::Products(products) => (&products.gram, &products.covariances),
            Form::Columns(Columns { inputs, target }) => {
                of_rows = gram_of_rows(inputs.t(), monitor)?;
                (&of_rows, target)
            }
        };
        monitor.reserve(Eigen::bytes(side.len()))?;
        let Eigen { values, vectors } = eigen(matrix.view()).map_err(|_| Error::NotConverged)?;
        let rank = values.iter().take_while(|&&value| value > ROUNDING * values[0]).count();
        let vectors = vectors.slice(s![.., ..rank]).t().as_standard_layout().into_owned();
        Ok(Self {
            values: values.slice(s![..rank]).to_owned(),
            coordinates: vectors.dot(side),
            vectors,
        })
    }

    /// The ridges that leave a fit all but null, and all but unpenalised.
    pub fn range(&self) -> (f64, f64) {
        let [largest, least] =
            [self.values.first(), self.values.last()].map(|v| *v.unwrap_or(&1.0));
        (largest * MARGIN, least.max(largest / WIDEST_RANGE) / MARGIN)
    }

    /// Ridges × inputs.
    pub fn slopes(
        &self,
        form: &Form,
        ridges: &[f64],
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        monitor.reserve(8.0 * ridges.len() as f64 * form.inputs() as f64)?;
        let shrunk = |(at, k): (usize, usize)| self.coordinates[k] / (self.values[k] + ridges[at]);
        let shrunk = Array2::from_shape_fn((ridges.len(), self.values.len()), shrunk);
        let mut solutions = multiply(shrunk.view(), self.vectors.view(), monitor)?;
        match form {
            Form::Columns(Columns { inputs, .. }) => {
                multiply(solutions.view(), inputs.t(), monitor)
            }
            Form::Products(products) => {
                // The eigenvectors' rounding must not give a constant input a slope.
                solutions *= &products.gram.diag().mapv(|variance| f64::from(variance > 0.0));
                Ok(solutions)
            }
        }
    }
}
