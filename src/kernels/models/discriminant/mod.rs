//! Linear and quadratic discriminant analysis (LDA and QDA), with the conventions of R's MASS.

mod linear;
mod low_rank;
mod quadratic;
mod stepwise;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView1, aview1};

pub use self::linear::Lda;
pub use self::low_rank::LowRankEllipsoid;
pub use self::quadratic::{Qda, Shapes};
pub use self::stepwise::select;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{Dependence, PRODUCTS_RESOLUTION, Precision, Whitening};
use crate::kernels::stats::moments;

/// With less shrinkage a covariance may be singular to rounding, which only its full form can tell.
const LEAST_LOW_RANK_SHRINK: f64 = 1e-8;

/// There are two classes or more, and each has a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings<'a> {
    /// One for each class, none negative, adding up to 1. By default the classes' proportions.
    pub priors: Option<&'a [f64]>,
    /// From 0 to 1: how far a covariance moves towards its own diagonal.
    pub shrink: f64,
}

/// A `class` of `None` stands for the covariance that all classes have in common.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
pub enum Error {
    TooFewRows {
        class: Option<usize>,
        rows: usize,
        needed: usize,
    },
    /// The column is constant within the class, or within every class.
    NoSpread {
        class: Option<usize>,
        column: usize,
    },
    /// Within the class, the last of the columns follows from the others.
    Dependent {
        class: Option<usize>,
        columns: Vec<usize>,
    },
    Overflow,
    /// A column is out of range, or the work was halted.
    #[from(moments::Error, Halt)]
    Moments(moments::Error),
}

impl Settings<'_> {
    fn priors(&self, counts: &Array1<f64>) -> Array1<f64> {
        self.priors.map_or_else(|| counts / counts.sum(), |priors| aview1(priors).to_owned())
    }

    /// A covariance needs a row for each mean, and then one for each column unless it is shrunk.
    fn check_rows(
        &self,
        class: Option<usize>,
        rows: usize,
        (means, columns): (usize, usize),
    ) -> Result<(), Error> {
        let needed = means + if self.shrink > 0.0 { columns.min(1) } else { columns };
        if rows < needed { Err(Error::TooFewRows { class, rows, needed }) } else { Ok(()) }
    }

    /// Whether a covariance of so many rows is better held as a `LowRankCovariance`.
    fn is_low_rank(&self, rows: usize, columns: usize) -> bool {
        self.shrink >= LEAST_LOW_RANK_SHRINK && 4 * rows <= columns
    }

    /// Shrinks the covariance, and whitens it.
    fn whiten(
        &self,
        class: Option<usize>,
        mut covariance: Array2<f64>,
        means: ArrayView1<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Whitening, Error> {
        let variances = covariance.diag().to_owned();
        covariance *= 1.0 - self.shrink;
        covariance.diag_mut().assign(&variances);
        let precision = Precision { means, weight: 1.0, resolution: PRODUCTS_RESOLUTION };
        let whitening = Whitening::of_products(covariance.view(), precision, monitor)?;
        whitening.map_err(|Dependence { columns, .. }| match columns[..] {
            [column] => Error::NoSpread { class, column },
            _ => Error::Dependent { class, columns },
        })
    }
}
