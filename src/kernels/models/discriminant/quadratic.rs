//! Classes that each have their own covariance.

use ndarray::{Array1, Array2, ArrayView2};

use super::{Error, Settings};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::projection::{Ellipsoid, squared_distances};
use crate::kernels::stats::moments::{self, Classes};

#[derive(Clone, Debug, PartialEq)]
pub struct Qda {
    pub priors: Array1<f64>,
    /// Each class's mean, and the whitening of its covariance over its rows − 1.
    pub shapes: Vec<Ellipsoid>,
    /// Of each class's covariance.
    pub log_determinants: Array1<f64>,
}

impl Qda {
    pub fn fit(
        x: ArrayView2<f64>,
        classes: Classes,
        settings: Settings,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let counts = classes.sizes();
        for (class, &rows) in counts.iter().enumerate() {
            settings.check_rows(Some(class), rows, (1, x.ncols()))?;
        }
        let (mut shapes, mut log_determinants) = (Vec::new(), Array1::zeros(classes.count));
        for (class, moments) in moments::by_class(x, classes, monitor)?.into_iter().enumerate() {
            let (mut covariance, centre) = (moments.covariance(), moments.means);
            let whitening =
                settings.whiten(Some(class), &mut covariance, centre.view(), monitor)?;
            log_determinants[class] = whitening.log_determinant();
            shapes.push(Ellipsoid { centre, whitening: whitening.matrix });
        }
        let priors = settings.priors(&counts.iter().map(|&rows| rows as f64).collect());
        Ok(Self { priors, shapes, log_determinants })
    }

    /// Classes × inputs.
    pub fn means(&self) -> Array2<f64> {
        let shape = (self.shapes.len(), self.shapes[0].centre.len());
        Array2::from_shape_fn(shape, |(class, column)| self.shapes[class].centre[column])
    }

    /// Rows × classes: the scores `log(prior) - (log_determinant + distance^2) / 2`, which are log
    /// probabilities but for a term that each row's classes share.
    pub fn evidence(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let constants = (self.priors.ln() - &self.log_determinants / 2.0).to_vec();
        let mut scores = squared_distances(x, &self.shapes, monitor)?;
        for (score, constant) in scores.iter_mut().zip(constants.iter().cycle()) {
            *score = constant - *score / 2.0;
        }
        Ok(scores)
    }
}
