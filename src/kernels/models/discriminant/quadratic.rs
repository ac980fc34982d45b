//! Quadratic discriminant analysis (QDA): classes that each have their own covariance.

use ndarray::{Array1, Array2, ArrayView2};

use super::low_rank::{LowRankCovariance, LowRankEllipsoid};
use super::{Error, Settings};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::projection::{Ellipsoid, squared_distances};
use crate::kernels::simd::panels::gather;
use crate::kernels::stats::moments::{self, Centred, Classes};

#[derive(Clone, Debug, PartialEq)]
pub struct Qda {
    pub priors: Array1<f64>,
    pub shapes: Shapes,
    /// Of each class's covariance.
    pub log_determinants: Array1<f64>,
}

/// Each class's mean, and the whitening of its covariance over its rows − 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Shapes {
    Full(Vec<Ellipsoid>),
    LowRank(Vec<LowRankEllipsoid>),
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
        let is_low_rank = settings.is_low_rank(x.nrows() / classes.count, x.ncols());
        let fit = if is_low_rank { low_rank_shapes } else { full_shapes };
        let (shapes, log_determinants) = fit(x, classes, settings, monitor)?;
        let priors = settings.priors(&counts.iter().map(|&rows| rows as f64).collect());
        Ok(Self { priors, shapes, log_determinants })
    }

    /// Classes × inputs.
    pub fn means(&self) -> Array2<f64> {
        let centres = self.shapes.centres();
        Array2::from_shape_fn((centres.len(), centres[0].len()), |(i, j)| centres[i][j])
    }

    /// Rows × classes: the scores `log(prior) - (log_determinant + distance^2) / 2`, which are log
    /// probabilities but for a term common to each row's classes.
    pub fn logits(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let constants = (self.priors.ln() - &self.log_determinants / 2.0).to_vec();
        let mut scores = self.shapes.squared_distances(x, monitor)?;
        for (score, constant) in scores.iter_mut().zip(constants.iter().cycle()) {
            *score = constant - *score / 2.0;
        }
        Ok(scores)
    }
}

impl Shapes {
    pub fn centres(&self) -> Vec<&Array1<f64>> {
        match self {
            Self::Full(shapes) => shapes.iter().map(|shape| &shape.centre).collect(),
            Self::LowRank(shapes) => shapes.iter().map(|shape| &shape.discount.centre).collect(),
        }
    }

    /// Rows × classes: Mahalanobis's distances, squared.
    pub fn squared_distances(
        &self,
        x: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        let shapes = match self {
            Self::Full(shapes) => return squared_distances(x, shapes, monitor),
            Self::LowRank(shapes) => shapes,
        };
        monitor.reserve(8.0 * x.nrows() as f64 * shapes.len() as f64)?;
        let mut distances = Array2::zeros((x.nrows(), shapes.len()));
        for (mut column, shape) in distances.columns_mut().into_iter().zip(shapes) {
            column.assign(&shape.squared_distances(x, monitor)?);
        }
        Ok(distances)
    }
}

/// With the log determinant of each.
fn full_shapes(
    x: ArrayView2<f64>,
    classes: Classes,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<(Shapes, Array1<f64>), Error> {
    let (mut shapes, mut log_determinants) = (Vec::new(), Array1::zeros(classes.count));
    for (class, moments) in moments::by_class(x, classes, monitor)?.into_iter().enumerate() {
        let (covariance, centre) = (moments.covariance(), moments.means);
        let whitening = settings.whiten(Some(class), covariance, centre.view(), monitor)?;
        log_determinants[class] = whitening.log_determinant();
        shapes.push(Ellipsoid { centre, whitening: whitening.matrix });
    }
    Ok((Shapes::Full(shapes), log_determinants))
}

/// With the log determinant of each.
fn low_rank_shapes(
    x: ArrayView2<f64>,
    classes: Classes,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<(Shapes, Array1<f64>), Error> {
    monitor.reserve(8.0 * (x.nrows() + 2 * classes.count) as f64 * x.ncols() as f64)?;
    let mut members = vec![Vec::new(); classes.count];
    classes.codes.iter().enumerate().for_each(|(row, &code)| members[code as usize].push(row));
    let (mut shapes, mut log_determinants) = (Vec::new(), Array1::zeros(classes.count));
    for (class, rows) in members.iter().enumerate() {
        let Centred { means, deviations, squares, .. } =
            moments::centred(gather(x, rows).view(), None, monitor)?;
        let (centred, freedom) = ((deviations, squares), (rows.len() - 1) as f64);
        let covariance =
            LowRankCovariance::new(Some(class), centred, freedom, settings.shrink, monitor)?;
        log_determinants[class] = covariance.log_determinant();
        shapes.push(covariance.around(means.row(0).to_owned()));
    }
    Ok((Shapes::LowRank(shapes), log_determinants))
}
