//! The covariance of least-squares estimates: the classical one, and White's sandwich (HC3).
//!
//! Both are worked out for the orthonormal combinations of the terms, where nothing cancels however
//! closely the inputs are related. The classical one is there `sigma` squared times the identity.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::{Error, Fit, Inference, Problem};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{PRODUCTS_RESOLUTION, Whitening};
use crate::kernels::linalg::gram::gram;
use crate::kernels::linalg::products::{multiply, multiply_into};

/// The rows whose variances are worked out together.
const BLOCK: usize = 1024;

impl Inference {
    /// Of the coefficients.
    pub fn covariance(&self, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let combinations = self.combinations();
        let scaled = match &self.sandwich {
            Some(sandwich) => multiply(sandwich.view(), combinations.view(), monitor)?,
            None => &combinations * self.sigma.powi(2),
        };
        let product = multiply(combinations.t(), scaled.view(), monitor)?;
        Ok(Array2::from_shape_fn(product.dim(), |(i, j)| product[[i.min(j), i.max(j)]]))
    }

    /// The same fit, with standard errors and an F test that allow each row a variance of its own.
    pub fn robust(
        mut self,
        problem: &Problem,
        fit: &Fit,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let leverages = self.leverages(problem.x, problem.weights, monitor)?;
        if let Some(row) = leverages.iter().position(|&leverage| leverage == 1.0) {
            return Err(Error::FullLeverage { row });
        }
        // Each row's error in the fit that leaves it out, times its weight.
        let (sample, is_inexact) = (problem.design().sample, f64::from(fit.rss > 0.0));
        let pull =
            |at: usize| is_inexact * sample.weight(at) * fit.residuals[at] / (1.0 - leverages[at]);
        let fill = |rows: Range<usize>, mut cells: ArrayViewMut2<f64>| {
            self.write_coordinates(problem.x.slice(s![rows.clone(), ..]), cells.view_mut());
            cells *= &Array1::from_iter(rows.map(pull));
        };
        let sandwich = gram((self.standard_errors.len(), leverages.len()), &fill, monitor)?;
        if self.f.is_finite() {
            self.f = self.wald(problem, fit, &sandwich, monitor)?;
        }
        self.sandwich = Some(sandwich);
        self.standard_errors = self.covariance(monitor)?.diag().abs().sqrt();
        Ok(self)
    }

    /// Of the line at each row.
    pub(super) fn robust_variances(
        &self,
        sandwich: &Array2<f64>,
        x: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>, Halt> {
        let mut variances = Vec::with_capacity(x.nrows());
        for block in x.axis_chunks_iter(Axis(0), BLOCK) {
            let mut coordinates = Array2::zeros((sandwich.nrows(), block.nrows()));
            self.write_coordinates(block, coordinates.view_mut());
            let products = multiply(sandwich.view(), coordinates.view(), monitor)? * coordinates;
            variances.extend(products.sum_axis(Axis(0)).abs());
        }
        Ok(variances)
    }

    fn intercepts(&self) -> usize {
        self.standard_errors.len() - self.vif.len()
    }

    /// The orthonormal combinations of the terms, one in each row.
    fn combinations(&self) -> Array2<f64> {
        let (whitening, first) = (&self.spread.whitening, self.intercepts());
        let mut combinations = Array2::zeros([self.standard_errors.len(); 2]);
        combinations.slice_mut(s![first.., first..]).assign(whitening);
        if first == 1 {
            combinations[[0, 0]] = self.central_leverage.sqrt();
            combinations.slice_mut(s![1.., 0]).assign(&-whitening.dot(&self.spread.centre));
        }
        combinations
    }

    /// Their values, in a column for each row of `x`.
    fn write_coordinates(&self, x: ArrayView2<f64>, out: ArrayViewMut2<f64>) {
        let (mut constant, others) = out.split_at(Axis(0), self.intercepts());
        constant.fill(self.central_leverage.sqrt());
        multiply_into(others, self.spread.whitening.view(), (&x - &self.spread.centre).t(), 1.0);
    }

    /// Wald's F against a line that is flat; or that is 0, if the terms span no constant.
    fn wald(
        &self,
        problem: &Problem,
        fit: &Fit,
        sandwich: &Array2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<f64, Halt> {
        let (whitening, first) = (&self.spread.whitening, self.intercepts());
        let of_slopes = sandwich.slice(s![first.., first..]);
        let Some(inverse) = Whitening::of_hessian(of_slopes, PRODUCTS_RESOLUTION, monitor)? else {
            return Ok(f64::NAN);
        };
        // By back substitution, the slopes become those of the orthonormal combinations.
        let mut estimates = fit.line.weights.row(0).to_owned();
        for j in (0..estimates.len()).rev() {
            let estimate = estimates[j] / whitening[[j, j]];
            estimates.slice_mut(s![..j]).scaled_add(-estimate, &whitening.slice(s![j, ..j]));
            estimates[j] = estimate;
        }
        let (mut scores, mut tested) = (inverse.matrix.dot(&estimates), estimates.len());
        if fit.spans_constant && !problem.intercept {
            let sample = problem.design().sample;
            let sums =
                Array1::from_shape_fn(problem.y.len(), |at| sample.weight(at)).dot(&problem.x);
            let flat = inverse.matrix.dot(&whitening.dot(&sums));
            scores -= &(&flat * (flat.dot(&scores) / flat.dot(&flat)));
            tested -= 1;
        }
        Ok(scores.dot(&scores) / tested as f64)
    }
}
