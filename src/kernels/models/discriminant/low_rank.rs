//! A shrunk covariance of far more columns than rows, held as a diagonal plus a low-rank part. It is
//! inverted through the SVD of the rows (Woodbury's identity), so no table of columns × columns exists.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::Error;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::products::multiply;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::linalg::{self, Svd};

/// With each column over its spread, the covariance has `variances` along the `directions`, and 1
/// along every other.
pub struct LowRankCovariance {
    spreads: Array1<f64>,
    /// Orthonormal rows.
    directions: Array2<f64>,
    variances: Array1<f64>,
}

/// The squared Mahalanobis distance is the squared length of `(row - centre) / spreads`, less that
/// of the row's `discount`.
#[derive(Clone, Debug, PartialEq)]
pub struct LowRankEllipsoid {
    pub spreads: Array1<f64>,
    pub discount: Projection,
}

impl LowRankCovariance {
    /// Of centred rows whose columns have these sums of `squares`. `shrink` is positive.
    pub fn new(
        class: Option<usize>,
        (mut deviations, squares): (Array2<f64>, Array1<f64>),
        freedom: f64,
        shrink: f64,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        if let Some(column) = squares.iter().position(|&squares| squares == 0.0) {
            return Err(Error::NoSpread { class, column });
        }
        monitor.reserve(Svd::bytes(deviations.dim()))?;
        let spreads = (squares * (shrink / freedom)).sqrt();
        deviations /= &spreads;
        let Svd { s, v, .. } = linalg::svd(deviations.view()).or(Err(Error::Overflow))?;
        let variances = s.pow2() * ((1.0 - shrink) / freedom) + 1.0;
        Ok(Self { spreads, directions: v.t().as_standard_layout().into_owned(), variances })
    }

    pub fn log_determinant(&self) -> f64 {
        2.0 * self.spreads.ln().sum() + self.variances.ln().sum()
    }

    /// The rows in a space where the covariance is the identity.
    pub fn whiten(
        &self,
        rows: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        self.flatten((&rows / &self.spreads).view(), monitor)
    }

    /// The weights on the columns that do what these `weights` do on whitened rows.
    pub fn pull_back(
        &self,
        weights: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        Ok(self.flatten(weights, monitor)? / &self.spreads)
    }

    pub fn around(self, centre: Array1<f64>) -> LowRankEllipsoid {
        let gains = (1.0 - self.variances.recip()).sqrt().insert_axis(Axis(1));
        let weights = self.directions * gains / &self.spreads;
        let discount = Projection { centre, offsets: Array1::zeros(weights.nrows()), weights };
        LowRankEllipsoid { spreads: self.spreads, discount }
    }

    /// Divides each row's part along a direction by the sd along it.
    fn flatten(&self, rows: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let along = multiply(rows, self.directions.t(), monitor)?;
        let change = along * (self.variances.sqrt().recip() - 1.0);
        Ok(multiply(change.view(), self.directions.view(), monitor)? + rows)
    }
}

impl LowRankEllipsoid {
    pub fn squared_distances(
        &self,
        x: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array1<f64>, Halt> {
        let discounts = self.discount.apply(x, monitor)?;
        let rows = x.outer_iter().zip(discounts.outer_iter());
        rows.map(|(row, discount)| {
            let standardised = (&row - &self.discount.centre) / &self.spreads;
            let distance = standardised.dot(&standardised) - discount.dot(&discount);
            // Unlike `max`, this lets the NaN of an overflow through.
            monitor.check().map(|()| if distance < 0.0 { 0.0 } else { distance })
        })
        .collect()
    }
}
