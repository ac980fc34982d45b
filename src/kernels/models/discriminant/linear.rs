//! Classes that share one covariance, and so have straight boundaries.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::{Error, Settings};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg;
use crate::kernels::linalg::products::multiply;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::stats::moments::{self, Classes, Pooled};

#[derive(Clone, Debug, PartialEq)]
pub struct Lda {
    pub priors: Array1<f64>,
    /// Classes × inputs.
    pub means: Array2<f64>,
    /// Pooled over rows − classes, and shrunk.
    pub covariance: Array2<f64>,
    /// Fisher's classification functions, whose offsets are their constants with the log prior.
    pub functions: Projection,
    /// The same functions less a term that all share, which would swamp them far from the origin.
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
        let Pooled { counts, means, products } = moments::pooled(x, classes, monitor)?;
        let (priors, freedom) = (settings.priors(&counts), (x.nrows() - classes.count) as f64);
        let offsets = &means - &means.row(0);
        let centre = multiply(priors.view().insert_axis(Axis(0)), offsets.view(), monitor)?;
        let centre = &centre.row(0) + &means.row(0);
        let mut covariance = products / freedom;
        let whitening = settings.whiten(None, &mut covariance, centre.view(), monitor)?.matrix;

        let whitened_from =
            |origin: &Array1<f64>| multiply((&means - origin).view(), whitening.t(), monitor);
        let functions_from = |origin: Array1<f64>| {
            let whitened = whitened_from(&origin)?;
            let squares = whitened.pow2().sum_axis(Axis(1));
            if !squares.sum().is_finite() {
                return Err(Error::Overflow);
            }
            let weights = multiply(whitened.view(), whitening.view(), monitor)?;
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
        let axes = multiply(between.v.slice(s![.., ..count]).t(), whitening.view(), monitor)?;
        let axes = Projection::onto_axes(centre, axes.view());
        let eigenvalues = between.s.slice(s![..count]).pow2();
        let explained = &eigenvalues / eigenvalues.sum().max(f64::MIN_POSITIVE);
        Ok(Self { priors, means, covariance, functions, contrasts, axes, eigenvalues, explained })
    }

    /// Rows × classes: log probabilities, but for a term that each row's classes share.
    pub fn evidence(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        self.contrasts.apply(x, monitor)
    }
}
