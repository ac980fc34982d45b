//! Generalised linear models (GLM): maximum likelihood by Newton's method, or IRLS, over a family.
//!
//! The fitter knows the inputs and the ridge. Only the `Family` knows the outcomes and the link.

mod estimates;
mod hessian;
mod irls;
pub mod log_link;
mod objective;
mod outcomes;
mod quasi_newton;

use ndarray::{Array1, ArrayView1, ArrayView2};

pub use self::estimates::{Covariance, Estimates};
pub use self::hessian::Hessian;
pub use self::irls::{Optimum, line_search, null_fit, solve};
pub use self::objective::{Iterate, Objective};
pub use self::outcomes::{Family, Loss, Outcomes, mean_over};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{PRODUCTS_RESOLUTION, Whitening};
use crate::kernels::models::regress::design::{self, Design, Marginals};
use crate::kernels::stats::moments::{self, Sample};

/// A column with a smaller fraction of the largest part in a separation has none.
const LEAST_PART: f64 = 1e-3;

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// Without a column for the intercept.
    pub x: ArrayView2<'a, f64>,
    pub outcomes: &'a Outcomes<'a>,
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
        let sample = Sample { weights: self.outcomes.weights.as_deref(), ..Sample::of(self.x) };
        Design { sample, intercept: self.intercept }
    }

    pub fn intercepts(&self) -> usize {
        usize::from(self.intercept)
    }

    /// Of the parameters: predictors × terms.
    pub fn shape(&self) -> (usize, usize) {
        (self.outcomes.family.predictors(), self.design().terms())
    }

    /// A view's lifetime does not shorten by itself.
    fn reborrow(&self) -> Problem<'_> {
        let Self { outcomes, intercept, ridge, .. } = *self;
        Problem { x: self.x.view(), outcomes, intercept, ridge }
    }
}

/// The means of the inputs, unless they depend on one another.
pub fn independent_means(
    design: Design,
    monitor: &dyn Monitor,
) -> Result<Array1<f64>, design::Error> {
    Ok(means_and_whitening(design, monitor)?.0)
}

fn means_and_whitening(
    design: Design,
    monitor: &dyn Monitor,
) -> Result<(Array1<f64>, Whitening), design::Error> {
    design.check_rows()?;
    let moments = design.moments(monitor)?;
    let marginals = Marginals::of(&moments);
    let precision = marginals.precision(PRODUCTS_RESOLUTION);
    let whitening = Whitening::of_products(moments.products.view(), precision, monitor)??;
    Ok((moments.means, whitening))
}

/// The means and sample variances by which a penalty standardises the inputs. Weights count as
/// repeated rows, unless they average under 1. A constant column has the variance 0.
pub fn standardization(
    design: Design,
    monitor: &dyn Monitor,
) -> Result<(Array1<f64>, Array1<f64>), design::Error> {
    let Marginals { weight, means, squares } = design.marginals(monitor)?;
    let freedom = weight - (weight / design.counted_rows() as f64).min(1.0);
    Ok((means, squares / if freedom > 0.0 { freedom } else { weight }))
}

impl Separation {
    /// From how far each column moves the linear predictors along the direction.
    pub fn of_parts(parts: ArrayView1<f64>, is_complete: bool) -> Self {
        let least = LEAST_PART * parts.fold(0.0, |most, part| part.max(most));
        let mut columns = Vec::from_iter((0..parts.len()).filter(|&column| parts[column] > least));
        columns.sort_by(|&a, &b| parts[b].total_cmp(&parts[a]));
        Self { is_complete, columns }
    }
}

impl Error {
    pub fn is_halt(&self) -> bool {
        matches!(self, Self::Design(design::Error::Moments(moments::Error::Halted(_))))
    }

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
