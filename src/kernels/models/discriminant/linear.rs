//! Fisher's linear discriminant analysis (LDA): classes that have one covariance, and so have straight boundaries.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::low_rank::LowRankCovariance;
use super::{Error, Settings};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::products::multiply;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::linalg::{self, Svd};
use crate::kernels::stats::moments::{self, Centred, Classes, Pooled};

/// An axis with less of the separation than this is too close to rounding to have a pattern.
const LEAST_EXPLAINED: f64 = 1e-12;

#[derive(Clone, Debug, PartialEq)]
pub struct Lda {
    pub priors: Array1<f64>,
    /// Classes × inputs.
    pub means: Array2<f64>,
    /// Fisher's classification functions, whose offsets are their constants with the log prior.
    pub functions: Projection,
    /// The same functions less a term common to all, which would swamp them far from the origin.
    pub contrasts: Projection,
    /// The discriminant axes, of unit variance within classes: one fewer than the classes, at most.
    pub axes: Projection,
    /// Between over within sums of squares, along each axis.
    pub eigenvalues: Array1<f64>,
    pub explained: Array1<f64>,
}

impl Lda {
    pub fn fit(
        x: ArrayView2<f64>,
        classes: Classes,
        settings: Settings,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        settings.check_rows(None, x.nrows(), (classes.count, x.ncols()))?;
        let freedom = (x.nrows() - classes.count) as f64;
        let Within { priors, means, centre, whitener } = Within::of(x, classes, settings, monitor)?;
        monitor.reserve(4.0 * 8.0 * means.len() as f64 + Svd::bytes(means.dim()))?;

        let whitened_from =
            |origin: &Array1<f64>| whitener.whiten((&means - origin).view(), monitor);
        let functions_from = |origin: Array1<f64>| {
            let whitened = whitened_from(&origin)?;
            let squares = whitened.pow2().sum_axis(Axis(1));
            if !squares.sum().is_finite() {
                return Err(Error::Overflow);
            }
            let weights = whitener.pull_back(whitened.view(), monitor)?;
            Ok(Projection { centre: origin, weights, offsets: priors.ln() - squares / 2.0 })
        };
        let functions = functions_from(Array1::zeros(x.ncols()))?;
        let contrasts = functions_from(centre.clone())?;

        let sizes = (&priors * (x.nrows() as f64 / freedom)).sqrt().insert_axis(Axis(1));
        let mut between =
            linalg::svd((whitened_from(&centre)? * sizes).view()).or(Err(Error::Overflow))?;
        let rank = between.rank();
        between.s.slice_mut(s![rank..]).fill(0.0);
        let count = x.ncols().min(classes.count - 1);
        let axes = whitener.pull_back(between.v.slice(s![.., ..count]).t(), monitor)?;
        let axes = Projection::onto_axes(centre, axes.view());
        let eigenvalues = between.s.slice(s![..count]).pow2();
        let explained = &eigenvalues / eigenvalues.sum().max(f64::MIN_POSITIVE);
        Ok(Self { priors, means, functions, contrasts, axes, eigenvalues, explained })
    }

    /// Rows × classes: log probabilities, but for a term common to each row's classes.
    pub fn logits(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        self.contrasts.apply(x, monitor)
    }

    /// The covariance times an axis: the step that takes a row one unit along it, and along no other.
    /// It is the regression of the class means on the axis, and zero if they do not differ along it.
    pub fn pattern(&self, axis: usize) -> Array1<f64> {
        if self.explained[axis] < LEAST_EXPLAINED {
            return Array1::zeros(self.means.ncols());
        }
        let offsets = &self.means - &self.axes.centre;
        let places = offsets.dot(&self.axes.weights.row(axis));
        let weighted = &places * &self.priors;
        weighted.dot(&offsets) / weighted.dot(&places)
    }
}

/// The classes' means, and the covariance around them.
struct Within {
    priors: Array1<f64>,
    means: Array2<f64>,
    /// The mean of the means, by their priors.
    centre: Array1<f64>,
    whitener: Whitener,
}

/// Makes the pooled and shrunk covariance the identity.
enum Whitener {
    /// The inverse of Cholesky's factor.
    Full(Array2<f64>),
    LowRank(LowRankCovariance),
}

impl Within {
    fn of(
        x: ArrayView2<f64>,
        classes: Classes,
        settings: Settings,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let freedom = (x.nrows() - classes.count) as f64;
        let locate = |counts: &Array1<f64>, means: &Array2<f64>| {
            let priors = settings.priors(counts);
            let centre = priors.dot(&(means - &means.row(0))) + means.row(0);
            (priors, centre)
        };
        if settings.is_low_rank(x.nrows(), x.ncols()) {
            let Centred { counts, means, deviations, squares } =
                moments::centred(x, Some(classes), monitor)?;
            let (priors, centre) = locate(&counts, &means);
            let covariance = LowRankCovariance::new(
                None,
                (deviations, squares),
                freedom,
                settings.shrink,
                monitor,
            )?;
            return Ok(Self { priors, means, centre, whitener: Whitener::LowRank(covariance) });
        }
        let Pooled { counts, means, products } = moments::pooled(x, classes, monitor)?;
        let (priors, centre) = locate(&counts, &means);
        let whitening = settings.whiten(None, products / freedom, centre.view(), monitor)?;
        Ok(Self { priors, means, centre, whitener: Whitener::Full(whitening.matrix) })
    }
}

impl Whitener {
    fn whiten(&self, rows: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        match self {
            Self::Full(matrix) => multiply(rows, matrix.t(), monitor),
            Self::LowRank(covariance) => covariance.whiten(rows, monitor),
        }
    }

    /// The weights on the columns that do what these `weights` do on whitened rows.
    fn pull_back(
        &self,
        weights: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        match self {
            Self::Full(matrix) => multiply(weights, matrix.view(), monitor),
            Self::LowRank(covariance) => covariance.pull_back(weights, monitor),
        }
    }
}
