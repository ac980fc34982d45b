//! The design matrix of a linear model: its moments, a factor of its Gram matrix, and its aliased
//! (linearly dependent) columns. With more columns than rows, nothing here is columns × columns.

use ndarray::{Array1, Array2, ArrayView2, s};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{Dependence, Precision, Whitening};
use crate::kernels::linalg::tsqr;
use crate::kernels::optimize::stepwise::Basis;
use crate::kernels::stats::moments::{self, Moments, Sample};

/// The fraction of a column's length that the rounding in a QR factorisation can amount to.
pub const RESOLUTION: f64 = 1e-13;

/// Cholesky's method keeps ten digits when this fraction of each column's length is its own.
pub(super) const WELL_CONDITIONED: f64 = 3e-3;

/// At least one row. With an intercept the columns are centred on their means, and otherwise on 0.
#[derive(Clone, Copy, Debug)]
pub struct Design<'a> {
    /// Without a column for the intercept. Its target, if any, counts as the last column.
    pub sample: Sample<'a>,
    pub intercept: bool,
}

/// What is known of each column by itself.
#[derive(Clone, Debug)]
pub struct Marginals {
    /// The sum of the weights, or else the number of rows.
    pub weight: f64,
    pub means: Array1<f64>,
    /// Weighted, about `means`. Exactly 0 for a constant column.
    pub squares: Array1<f64>,
}

/// A vector for each column, with the same inner products as the centred and weighted columns have.
pub struct GramFactor {
    pub marginals: Marginals,
    /// One in each row. Lower triangular, unless the design is wide.
    pub vectors: Array2<f64>,
}

/// Why no linear model can be fitted to a design.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// `terms` counts the intercept.
    TooFewRows { rows: usize, terms: usize },
    #[from]
    Dependent(Dependence),
    /// A column is out of range, or the work was halted.
    #[from(moments::Error, Halt)]
    Moments(moments::Error),
}

impl Design<'_> {
    /// A row of weight 0 is not counted, as in R.
    pub fn counted_rows(&self) -> usize {
        let counted = |weights: &[f64]| weights.iter().filter(|&&weight| weight > 0.0).count();
        self.sample.weights.map_or(self.sample.x.nrows(), counted)
    }

    pub fn terms(&self) -> usize {
        self.sample.x.ncols() + usize::from(self.intercept)
    }

    pub fn is_wide(&self) -> bool {
        self.sample.x.ncols() > self.sample.x.nrows()
    }

    pub fn check_rows(&self) -> Result<(), Error> {
        let (rows, terms) = (self.counted_rows(), self.terms());
        if rows < terms { Err(Error::TooFewRows { rows, terms }) } else { Ok(()) }
    }

    pub fn moments(&self, monitor: &dyn Monitor) -> Result<Moments, Error> {
        let moments = moments::overall(self.sample, monitor)?;
        Ok(if self.intercept { moments } else { moments.about_zero()? })
    }

    /// A lower triangular factor of the cross-products, with twice the digits that they have.
    pub fn qr_factor(
        &self,
        marginals: &Marginals,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        let mut lower =
            tsqr::lower_factor(self.sample, marginals.means.view(), self.intercept, monitor)?;
        marginals.clear_constants(&mut lower);
        Ok(lower)
    }

    /// By Cholesky's method if that is accurate, else by QR; of a wide design, the columns themselves.
    pub fn gram_factor(&self, monitor: &dyn Monitor) -> Result<GramFactor, Error> {
        if self.is_wide() {
            let marginals = self.marginals(monitor)?;
            return Ok(GramFactor { vectors: self.columns(&marginals, monitor)?, marginals });
        }
        let moments = self.moments(monitor)?;
        let marginals = Marginals::of(&moments);
        let precision = marginals.precision(WELL_CONDITIONED);
        let vectors = match Whitening::of_products(moments.products.view(), precision, monitor)? {
            Ok(whitening) => whitening.lower,
            Err(_) => self.qr_factor(&marginals, monitor)?,
        };
        Ok(GramFactor { marginals, vectors })
    }

    /// Centred and weighted, one in each row.
    fn columns(&self, marginals: &Marginals, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let (rows, width) = (self.sample.x.nrows(), self.sample.width());
        monitor.reserve(8.0 * rows as f64 * width as f64)?;
        let (mut columns, mut cells) = (Array2::zeros((width, rows)), vec![0.0; width]);
        let means = marginals.means.to_vec();
        for (position, mut places) in columns.columns_mut().into_iter().enumerate() {
            monitor.check()?;
            self.sample.deviations(position, &means, &mut cells);
            let root = self.sample.weight(position).sqrt();
            places.iter_mut().zip(&cells).for_each(|(place, cell)| *place = root * cell);
        }
        marginals.clear_constants(&mut columns);
        Ok(columns)
    }

    /// The columns that are constant or a combination of earlier ones, with at most the fraction
    /// `resolution` of their length left over. Too few rows make any column such a combination, so
    /// then only the constant ones are given.
    pub fn aliased(&self, resolution: f64, monitor: &dyn Monitor) -> Result<Vec<usize>, Error> {
        if self.check_rows().is_err() {
            let squares = self.marginals(monitor)?.squares;
            return Ok((0..squares.len()).filter(|&column| squares[column] == 0.0).collect());
        }
        Ok(self.gram_factor(monitor)?.basis(resolution).into_aliased(monitor)?)
    }

    /// Whether the intercept, or else some combination of the inputs, is the same in every row.
    pub fn spans_constant(&self, monitor: &dyn Monitor) -> Result<bool, Error> {
        if self.intercept {
            return Ok(true);
        }
        let Sample { x, weights, .. } = self.sample;
        let ones = vec![1.0; x.nrows()];
        let sample = Sample { x: x.view(), target: Some(&ones), weights };
        let factor = Design { sample, intercept: false }.gram_factor(monitor)?;
        Ok(factor.basis(RESOLUTION).into_aliased(monitor)?.last() == Some(&x.ncols()))
    }
}

/// These columns of `x`, row-major.
pub fn columns_of(x: ArrayView2<f64>, columns: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((x.nrows(), columns.len()), |(row, index)| x[[row, columns[index]]])
}

impl Marginals {
    pub fn of(moments: &Moments) -> Self {
        let Moments { weight, means, products } = moments;
        Self { weight: *weight, means: means.clone(), squares: products.diag().to_owned() }
    }

    pub fn precision(&self, resolution: f64) -> Precision<'_> {
        Precision { means: self.means.view(), weight: self.weight, resolution }
    }

    /// Zeroes the vectors of the constant columns, which hold nothing but rounding.
    pub(super) fn clear_constants(&self, vectors: &mut Array2<f64>) {
        let columns = vectors.outer_iter_mut().zip(&self.squares);
        columns.filter(|(_, squares)| **squares == 0.0).for_each(|(mut cells, _)| cells.fill(0.0));
    }
}

impl GramFactor {
    /// It has a margin over `resolution`, so that a fit accepts whatever columns it accepts.
    pub(super) fn basis(&self, resolution: f64) -> Basis {
        Basis::new(self.vectors.view(), self.marginals.precision(2.0 * resolution))
    }

    /// Of a design with a target and enough rows. Fails if the inputs depend on one another.
    pub(super) fn whiten_inputs(&self, monitor: &dyn Monitor) -> Result<Whitening, Error> {
        let of_inputs = self.vectors.slice(s![..-1, ..-1]).to_owned();
        Ok(Whitening::of_factor(of_inputs, self.marginals.precision(RESOLUTION), monitor)??)
    }
}

impl Error {
    /// Whether leaving columns out could help.
    pub fn is_rank_deficiency(&self) -> bool {
        matches!(self, Self::TooFewRows { .. } | Self::Dependent(_))
    }

    /// An error about some of a design's columns, with the numbers that they have in the whole.
    pub fn renumbered(self, number: impl Fn(usize) -> usize) -> Self {
        match self {
            Self::Dependent(Dependence { columns, with_intercept }) => {
                Dependence { columns: columns.into_iter().map(number).collect(), with_intercept }
                    .into()
            }
            Self::Moments(moments::Error::OutOfRange { column }) => {
                moments::Error::OutOfRange { column: number(column) }.into()
            }
            other => other,
        }
    }
}
