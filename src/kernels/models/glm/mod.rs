//! Generalised linear models (GLM): maximum likelihood by Newton's method, or IRLS, over a family.
//!
//! The fitter knows the inputs and the ridge. Only the `Family` knows the outcomes and the link.

mod hessian;
mod irls;
mod objective;

use std::ops::Range;

use ndarray::{Array1, ArrayView2};

pub use self::hessian::Hessian;
pub use self::irls::{Optimum, solve};
pub use self::objective::{Iterate, Objective};
use crate::kernels::exec::monitor::Halt;
use crate::kernels::models::regress::design::{self, Design};
use crate::kernels::stats::moments::{self, Sample};

/// The rows' outcomes, and their negative log-likelihood as a convex function of each row's linear
/// predictors.
pub trait Family: Sync {
    /// How many linear predictors a row has.
    fn predictors(&self) -> usize;

    /// The best intercepts of a model without inputs.
    fn null_intercepts(&self) -> Array1<f64>;

    /// Replaces the `predictors` of these rows by the loss's derivatives in them, and writes each
    /// row's `curvatures`: its IRLS working weights `w`, and then as many cross factors `c`. The second
    /// derivative is `w[a]` in one predictor and `-c[a] * c[b]` across two.
    fn evaluate(&self, rows: Range<usize>, predictors: &mut [f64], curvatures: &mut [f64]) -> Loss;

    /// The ridge falls on each predictor's slopes less this fraction of all the predictors' sum.
    fn ridge_coupling(&self) -> f64;

    /// The outcomes of some rows, unless those could have no fit.
    fn subsample(&self, rows: &[usize]) -> Option<Box<dyn Family>>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Loss {
    /// The negative log-likelihood.
    pub value: f64,
    /// The rows whose loss would not vanish if the predictors were scaled up without end.
    pub unseparated: usize,
}

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// Without a column for the intercept.
    pub x: ArrayView2<'a, f64>,
    pub family: &'a dyn Family,
    pub intercept: bool,
    /// Not negative. Adds `ridge * sum(b^2) / 2` on standardised inputs to the summed loss.
    pub ridge: f64,
}

#[derive(Clone, Debug, PartialEq, derive_more::From)]
pub enum Error {
    #[from(design::Error, moments::Error, Halt)]
    Design(design::Error),
    #[from]
    Separated(Separation),
    NotConverged,
}

/// The likelihood rises for ever along some direction.
#[derive(Clone, Debug, PartialEq)]
pub struct Separation {
    /// Every row's loss vanishes along it, as opposed to quasi-complete separation.
    pub is_complete: bool,
    /// The columns that take part, the one with the largest part first.
    pub columns: Vec<usize>,
}

impl<'a> Problem<'a> {
    pub fn design(&self) -> Design<'a> {
        Design { sample: Sample::of(self.x), intercept: self.intercept }
    }

    pub fn intercepts(&self) -> usize {
        usize::from(self.intercept)
    }

    /// Of the parameters: predictors × terms.
    pub fn shape(&self) -> (usize, usize) {
        (self.family.predictors(), self.design().terms())
    }

    /// A view's lifetime does not shorten by itself.
    fn reborrow(&self) -> Problem<'_> {
        let Self { family, intercept, ridge, .. } = *self;
        Problem { x: self.x.view(), family, intercept, ridge }
    }
}

impl Error {
    /// An error about some of a design's columns, with the numbers that they have in the whole.
    pub fn renumbered(self, number: impl Fn(usize) -> usize) -> Self {
        match self {
            Self::Design(error) => error.renumbered(number).into(),
            Self::Separated(Separation { is_complete, columns }) => {
                Separation { is_complete, columns: columns.into_iter().map(number).collect() }
                    .into()
            }
            Self::NotConverged => self,
        }
    }
}
