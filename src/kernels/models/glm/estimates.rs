//! A fitted GLM's coefficients in the data's units, and their covariance.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::Optimum;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::products::multiply_into;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::stats::descriptive::is_negligible;

/// The rows whose variances are worked out together.
const BLOCK: usize = 1024;

pub struct Estimates {
    /// Predictors × terms, with the intercept first if there is one.
    pub coefficients: Array2<f64>,
    /// From a row's inputs to its linear predictors, without the offset.
    pub predictors: Projection,
}

/// It is kept as a factor and about a centre, so that inputs far from 0 cost no digits.
#[derive(Clone, Debug, PartialEq)]
pub struct Covariance {
    pub centre: Array1<f64>,
    pub intercept: bool,
    /// `transpose(root) @ root` is the covariance of the parameters that apply to rows less `centre`,
    /// one predictor after another.
    pub root: Array2<f64>,
}

impl Estimates {
    /// A coefficient that is mere rounding beside its standard error becomes 0.
    pub fn new(optimum: &Optimum, standard_errors: Option<&Array1<f64>>) -> Self {
        let Optimum { centre, parameters, .. } = optimum;
        let predictors = projection(parameters, centre);
        let mut coefficients = parameters.clone();
        if parameters.ncols() > centre.len() {
            coefficients.column_mut(0).assign(&predictors.constants());
        }
        for (estimate, &error) in coefficients.iter_mut().zip(standard_errors.into_iter().flatten())
        {
            if is_negligible(estimate.abs(), error) {
                *estimate = 0.0;
            }
        }
        Self { coefficients, predictors }
    }
}

impl Covariance {
    /// The `root` for parameters that apply to rows less another `centre`.
    pub fn root_about(&self, centre: &Array1<f64>) -> Array2<f64> {
        let (mut root, shift) = (self.root.clone(), centre - &self.centre);
        if self.intercept {
            for mut block in root.axis_chunks_iter_mut(Axis(1), 1 + centre.len()) {
                let moved = block.slice(s![.., 1..]).dot(&shift);
                block.column_mut(0).scaled_add(1.0, &moved);
            }
        }
        root
    }

    fn root_at_origin(&self) -> Array2<f64> {
        self.root_about(&Array1::zeros(self.centre.len()))
    }

    /// Of the coefficients.
    pub fn matrix(&self) -> Array2<f64> {
        let (root, mut matrix) = (self.root_at_origin(), Array2::zeros(self.root.dim()));
        multiply_into(matrix.view_mut(), root.t(), root.view(), 1.0);
        matrix
    }

    pub fn standard_errors(&self) -> Array1<f64> {
        self.root_at_origin().mapv_into(|cell| cell * cell).sum_axis(Axis(0)).sqrt()
    }

    /// The standard error of each row's linear predictor, of which there is only one.
    pub fn errors_at(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<f64>, Halt> {
        let whitening = projection(&self.root, &self.centre);
        let mut errors = Vec::with_capacity(x.nrows());
        for rows in x.axis_chunks_iter(Axis(0), BLOCK) {
            let whitened = whitening.apply(rows, monitor)?;
            errors.extend(whitened.outer_iter().map(|cells| cells.dot(&cells).sqrt()));
        }
        Ok(errors)
    }
}

/// The functions of rows less `centre` with these parameters, which may start with an intercept.
fn projection(parameters: &Array2<f64>, centre: &Array1<f64>) -> Projection {
    let (levels, slopes) = parameters.view().split_at(Axis(1), parameters.ncols() - centre.len());
    Projection {
        centre: centre.clone(),
        weights: slopes.as_standard_layout().into_owned(),
        offsets: levels.sum_axis(Axis(1)),
    }
}
