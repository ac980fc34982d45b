//! A problem as a penalty sees it: centred, each input of sample sd 1, and the weights adding up to 1.

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::design::Marginals;
use super::{Error, Problem};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::simd::panels::row;
use crate::kernels::stats::moments::Moments;

/// The columns that are turned into rows together.
const BLOCK: usize = 32;

pub(super) struct Standardized {
    pub scaling: Scaling,
    pub form: Form,
}

pub(super) struct Scaling {
    pub marginals: Marginals,
    /// One over each input's sd. A constant one gets 0, and so does its slope.
    pub factors: Array1<f64>,
}

/// Whichever is the smaller.
pub(super) enum Form {
    Products(Products),
    Columns(Columns),
}

/// The inputs' covariances with each other and with the target.
pub(super) struct Products {
    pub gram: Array2<f64>,
    pub covariances: Array1<f64>,
    pub target_sd: f64,
}

/// Vectors with those inner products: a cell for each row that counts. None is longer than 1.
pub(super) struct Columns {
    /// One in each row.
    pub inputs: Array2<f64>,
    pub target: Array1<f64>,
}

impl Standardized {
    pub fn of(problem: &Problem, monitor: &dyn Monitor) -> Result<Self, Error> {
        let design = problem.design();
        if !design.is_wide() {
            return Ok(Self::of_moments(design.moments(monitor)?, design.counted_rows()));
        }
        let scaling = Scaling::new(design.marginals(monitor)?, design.counted_rows());
        Ok(Self { form: Form::Columns(Columns::of(problem, &scaling, monitor)?), scaling })
    }

    /// Of the inputs and then the target, over so many `rows`.
    pub fn of_moments(moments: Moments, rows: usize) -> Self {
        let scaling = Scaling::new(Marginals::of(&moments), rows);
        let (Moments { weight, products, .. }, factors) = (moments, &scaling.factors);
        let inputs = factors.len();
        let cell = |(i, j): (usize, usize)| {
            products[[i, j]] * factors[i.min(j)] * factors[i.max(j)] / weight
        };
        let products = Products {
            gram: Array2::from_shape_fn((inputs, inputs), cell),
            covariances: &products.slice(s![-1, ..-1]) * factors / weight,
            target_sd: (products[[inputs; 2]].max(0.0) / weight).sqrt(),
        };
        Self { scaling, form: Form::Products(products) }
    }
}

impl Scaling {
    pub fn new(marginals: Marginals, rows: usize) -> Self {
        let per_row = rows as f64 / (rows as f64 - 1.0).max(1.0) / marginals.weight;
        let inverse_sd = |sum: f64| if sum > 0.0 { (sum * per_row).sqrt().recip() } else { 0.0 };
        Self { factors: marginals.squares.slice(s![..-1]).mapv(inverse_sd), marginals }
    }

    /// The square root of each row's share of the weight.
    pub fn roots(&self, problem: &Problem) -> Array1<f64> {
        let (sample, total) = (problem.design().sample, self.marginals.weight);
        Array1::from_shape_fn(problem.y.len(), |at| (sample.weight(at) / total).sqrt())
    }

    /// Each row's target less the mean, which leaves exactly 0 of a constant one.
    pub fn deviations(&self, problem: &Problem) -> Array1<f64> {
        let (Marginals { means, squares, .. }, at) = (&self.marginals, self.factors.len());
        problem.y.iter().map(|y| if squares[at] > 0.0 { y - means[at] } else { 0.0 }).collect()
    }
}

impl Form {
    pub fn inputs(&self) -> usize {
        match self {
            Self::Products(products) => products.covariances.len(),
            Self::Columns(columns) => columns.inputs.nrows(),
        }
    }

    /// Of the inputs with the target.
    pub fn covariances(&self) -> Array1<f64> {
        match self {
            Self::Products(products) => products.covariances.clone(),
            Self::Columns(Columns { inputs, target }) => inputs.dot(target),
        }
    }

    /// Of the inputs with this combination of them.
    pub fn covariances_with(&self, slopes: ArrayView1<f64>) -> Array1<f64> {
        match self {
            Self::Products(products) => products.gram.dot(&slopes),
            Self::Columns(Columns { inputs, .. }) => inputs.dot(&slopes.dot(inputs)),
        }
    }
}

impl Columns {
    pub fn of(problem: &Problem, scaling: &Scaling, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let (roots, means, factors) =
            (scaling.roots(problem), &scaling.marginals.means, &scaling.factors);
        let counted = Vec::from_iter((0..roots.len()).filter(|&at| roots[at] > 0.0));
        monitor.reserve(8.0 * counted.len() as f64 * factors.len() as f64)?;
        let mut inputs = Array2::zeros((factors.len(), counted.len()));
        let rows = Vec::from_iter(counted.iter().map(|&at| (row(problem.x, at), roots[at])));
        let blocks = inputs.axis_chunks_iter_mut(Axis(0), BLOCK).enumerate();
        par_map(blocks, problem.x.len(), |(block, mut vectors)| {
            for (column, vector) in (block * BLOCK..).zip(vectors.outer_iter_mut()) {
                let (mean, factor) = (means[column], factors[column]);
                let cells = vector.into_slice().expect("a new array is row-major");
                for (cell, (row, root)) in cells.iter_mut().zip(&rows) {
                    *cell = (row[column] - mean) * factor * root;
                }
            }
            monitor.check()
        })?;
        Ok(Self { inputs, target: (scaling.deviations(problem) * roots).select(Axis(0), &counted) })
    }
}
