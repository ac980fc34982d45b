//! Standardised inputs, stored by column, and the log loss on them. A pass reads only the columns
//! that it needs, a block of rows at a time.
//!
//! A coordinate is a position among the parameters, counted score by score.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::products::{multiply, multiply_add, multiply_into};
use crate::kernels::linalg::{Eigen, eigen};
use crate::kernels::models::glm::{Error, Outcomes, standardization};
use crate::kernels::models::logistic::Problem;
use crate::kernels::models::regress::design::Design;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::moments::{Sample, stripes};

const BLOCK: usize = 512;
/// The rows of a Hessian that are multiplied out together, as far as their diagonal.
const BAND: usize = 48;
/// A principal component with a smaller fraction of the first one's variance is rounding.
const LEAST_VARIANCE: f64 = 1e-12;

pub struct Scaling {
    pub means: Array1<f64>,
    /// 1 over each input's sd, or 0 for a constant one.
    pub factors: Array1<f64>,
}

pub struct Standardized {
    /// Terms × rows, starting with the intercept's ones, whether or not there is an `intercept`.
    pub(super) columns: Array2<f64>,
    pub outcomes: Outcomes<'static>,
    pub intercept: bool,
    /// Of all the rows.
    pub weight: f64,
    /// Whether a pass may use all threads. It need not while they each have a fold.
    pub shares_threads: bool,
}

/// The loss and its derivatives in a block of rows.
struct Block {
    rows: Range<usize>,
    loss: f64,
    /// Each row's own, unweighted.
    losses: Vec<f64>,
    /// Scores × rows.
    gradients: Array2<f64>,
    curvatures: Vec<f64>,
}

impl Scaling {
    pub fn of(
        problem: &Problem,
        weights: Option<&[f64]>,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let sample = Sample { x: problem.x.view(), target: None, weights };
        let (means, variances) =
            standardization(Design { sample, intercept: problem.intercept }, monitor)?;
        let factor = |variance: f64| if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
        Ok(Self { means, factors: variances.mapv(factor) })
    }

    pub fn apply(
        &self,
        problem: &Problem,
        rows: &[usize],
        monitor: &dyn Monitor,
    ) -> Result<Standardized, Halt> {
        monitor.reserve(8.0 * (3 + self.means.len()) as f64 * rows.len() as f64)?;
        let mut columns = Array2::ones((1 + self.means.len(), rows.len()));
        // A few rows at a time, so that both what is read and what is written stay in the cache.
        for block in blocks(rows.len(), 32) {
            monitor.check()?;
            let sources = Vec::from_iter(rows[block.clone()].iter().map(|&at| row(problem.x, at)));
            for (input, mut cells) in columns.slice_mut(s![1.., block]).outer_iter_mut().enumerate()
            {
                let (mean, factor) = (self.means[input], self.factors[input]);
                cells.iter_mut().zip(&sources).for_each(|(z, x)| *z = (x[input] - mean) * factor);
            }
        }
        let outcomes = problem.outcomes().subsample(rows);
        let weight = (0..rows.len()).map(|row| outcomes.weight(row)).sum();
        let intercept = problem.intercept;
        Ok(Standardized { columns, outcomes, intercept, weight, shares_threads: false })
    }
}

impl Standardized {
    /// Of the parameters: scores × terms.
    pub fn shape(&self) -> (usize, usize) {
        let predictors = self.outcomes.family.predictors();
        (predictors + usize::from(predictors > 1), self.columns.nrows())
    }

    pub fn is_wide(&self) -> bool {
        self.columns.nrows() - 1 > self.columns.ncols()
    }

    /// The summed loss, in which no row's own counts as more than `most`.
    pub fn loss(&self, at: &Array2<f64>, most: f64, monitor: &dyn Monitor) -> Result<f64, Halt> {
        let sums = self.sum_blocks(at, (1, 1), monitor, |block, mut sum| {
            for (row, loss) in block.rows.clone().zip(&block.losses) {
                sum[[0, 0]] += self.outcomes.weight(row) * loss.min(most);
            }
            Ok(())
        })?;
        Ok(sums[[0, 0]])
    }

    /// The loss, and its gradient in the `wanted` coordinates. The others are left at 0.
    pub fn evaluate(
        &self,
        at: &Array2<f64>,
        wanted: &[usize],
        monitor: &dyn Monitor,
    ) -> Result<(f64, Array2<f64>), Halt> {
        let sums = self.sum_blocks(at, (1, 1 + wanted.len()), monitor, |block, mut sums| {
            let sums = sums.as_slice_mut().expect("a new array is row-major");
            sums[0] += block.loss;
            vectorized!(simd => add_gradient(simd, self, block, wanted, &mut sums[1..]));
            Ok(())
        })?;
        let mut gradient = Array1::zeros(at.len());
        wanted.iter().zip(sums.iter().skip(1)).for_each(|(&at, &sum)| gradient[at] = sum);
        Ok((sums[[0, 0]], gradient.into_shape_with_order(at.dim()).expect("the shapes are equal")))
    }

    /// The Hessian's rows for the `coordinates` from the `first` on, as far as the diagonal.
    pub fn hessian_rows(
        &self,
        at: &Array2<f64>,
        coordinates: &[usize],
        first: usize,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        let (scores, terms) = self.shape();
        let shape = (coordinates.len() - first, coordinates.len());
        self.sum_blocks(at, shape, monitor, |block, mut sums| {
            if scores == 1 {
                let roots = Array1::from_iter(block.curvatures.iter().map(|weight| weight.sqrt()));
                let scaled = self.scaled(block, coordinates, roots.view().insert_axis(Axis(0)));
                return add_products(sums, scaled.view(), 1.0, monitor);
            }
            // A row's curvature is `diag(p) - outer(p, p)`, times its weight.
            let (cross, own) = self.curvature_factors(block);
            let scaled = self.scaled(block, coordinates, cross.view());
            add_products(sums.view_mut(), scaled.view(), -1.0, monitor)?;
            for score in 0..scores {
                let places = (0..coordinates.len()).filter(|&at| coordinates[at] / terms == score);
                let (places, members): (Vec<_>, Vec<_>) =
                    places.map(|at| (at, coordinates[at])).unzip();
                let new = &places[places.partition_point(|&place| place < first)..];
                let mut products = Array2::zeros((new.len(), places.len()));
                let scaled = self.scaled(block, &members, own.view());
                add_products(products.view_mut(), scaled.view(), 1.0, monitor)?;
                for ((i, j), product) in products.indexed_iter() {
                    sums[[new[i] - first, places[j]]] += product;
                }
            }
            Ok(())
        })
    }

    /// The same rows with their principal components for inputs, and those components' axes.
    pub fn principal_components(
        &self,
        monitor: &dyn Monitor,
    ) -> Result<(Self, Array2<f64>), Error> {
        let (inputs, rows) = (self.columns.slice(s![1.., ..]), self.columns.ncols());
        monitor.reserve(Eigen::bytes(rows) + 8.0 * inputs.len() as f64)?;
        let products = multiply(inputs.t(), inputs, monitor)?;
        let Eigen { values, vectors } = eigen(products.view()).map_err(|_| Error::NotConverged)?;
        let count = values.iter().take_while(|&&value| value > LEAST_VARIANCE * values[0]).count();
        let (vectors, lengths) = (vectors.slice(s![.., ..count]), values.slice(s![..count]).sqrt());
        let axes = multiply((&vectors / &lengths).t(), inputs.t(), monitor)?;
        let mut columns = Array2::ones((1 + count, rows));
        columns.slice_mut(s![1.., ..]).assign(&(&vectors * &lengths).t());
        let outcomes = self.outcomes.subsample(&Vec::from_iter(0..rows));
        Ok((Self { columns, outcomes, ..*self }, axes))
    }

    /// Adds up what `add` makes of each block at some parameters, in an order that is fixed.
    fn sum_blocks(
        &self,
        at: &Array2<f64>,
        shape: (usize, usize),
        monitor: &dyn Monitor,
        add: impl Fn(&Block, ArrayViewMut2<f64>) -> Result<(), Halt> + Sync,
    ) -> Result<Array2<f64>, Halt> {
        let support = at.indexed_iter().filter(|(_, value)| **value != 0.0);
        let support = Vec::from_iter(support.map(|(place, &value)| (place, value)));
        let rows = self.columns.ncols();
        let stripes = stripes(rows, if self.shares_threads { 4 * shape.0 } else { rows });
        let parts = par_map(stripes, rows * (support.len() + shape.1 + 32), |stripe| {
            let mut sums = Array2::zeros(shape);
            for block in blocks(stripe.len(), BLOCK) {
                monitor.check()?;
                let rows = stripe.start + block.start..stripe.start + block.end;
                add(&vectorized!(simd => block_at(simd, self, &support, rows)), sums.view_mut())?;
            }
            Ok::<_, Halt>(sums)
        })?;
        Ok(parts.into_iter().reduce(|all, part| all + part).unwrap_or_else(|| Array2::zeros(shape)))
    }

    #[inline(always)]
    fn cells(&self, term: usize, rows: &Range<usize>) -> &[f64] {
        &row(self.columns.view(), term)[rows.clone()]
    }

    /// Each coordinate's column, times its score's row of `factors`.
    fn scaled(
        &self,
        block: &Block,
        coordinates: &[usize],
        factors: ArrayView2<f64>,
    ) -> Array2<f64> {
        let (terms, shape) = (self.shape().1, (coordinates.len(), block.rows.len()));
        let mut cells = Vec::with_capacity(shape.0 * shape.1);
        for &coordinate in coordinates {
            let column = self.cells(coordinate % terms, &block.rows);
            cells.extend(column.iter().zip(row(factors, coordinate / terms)).map(|(x, by)| x * by));
        }
        Array2::from_shape_vec(shape, cells).expect("the columns are whole")
    }

    /// Scores × rows, of three classes or more: `sqrt(w) * p`, and `sqrt(w * p)`.
    fn curvature_factors(&self, block: &Block) -> (Array2<f64>, Array2<f64>) {
        let (mut cross, each) = (Array2::zeros(block.gradients.dim()), self.shape().0 - 1);
        let roots =
            Array1::from_iter(block.rows.clone().map(|row| self.outcomes.weight(row).sqrt()));
        for (index, curvatures) in block.curvatures.chunks_exact(2 * each).enumerate() {
            let later = &curvatures[each..];
            cross[[0, index]] = (roots[index] - later.iter().sum::<f64>()).max(0.0);
            (1..).zip(later).for_each(|(score, &factor)| cross[[score, index]] = factor);
        }
        let own = (&cross * &roots).mapv_into(f64::sqrt);
        (cross, own)
    }
}

/// From a column for each score to one for each linear predictor, in row-major order.
pub fn predictors(scores: ArrayView2<f64>) -> Array2<f64> {
    match scores.ncols() {
        1 => scores.as_standard_layout().into_owned(),
        count => Array2::from_shape_fn((scores.nrows(), count - 1), |(row, predictor)| {
            scores[[row, predictor + 1]] - scores[[row, 0]]
        }),
    }
}

/// Parameters on the inputs, from those on the principal components with these `axes`.
pub fn restored(parameters: &Array2<f64>, axes: &Array2<f64>) -> Array2<f64> {
    let mut restored = Array2::zeros((parameters.nrows(), 1 + axes.ncols()));
    restored.column_mut(0).assign(&parameters.column(0));
    multiply_into(restored.slice_mut(s![.., 1..]), parameters.slice(s![.., 1..]), axes.view(), 1.0);
    restored
}

/// `support` has the parameters that are not 0, each after its score and term.
#[simd]
fn block_at<S: Simd>(
    _simd: S,
    sample: &Standardized,
    support: &[((usize, usize), f64)],
    rows: Range<usize>,
) -> Block {
    let (count, length) = (sample.shape().0, rows.len());
    let mut scores = Array2::zeros((count, length));
    let cells = scores.as_slice_mut().expect("a new array is row-major");
    for &((score, term), value) in support {
        let sums = cells[score * length..].iter_mut().zip(sample.cells(term, &rows));
        sums.for_each(|(sum, x): (&mut f64, _)| *sum += value * x);
    }
    let mut several = (count > 1).then(|| predictors(scores.t()));
    let cells = several.as_mut().unwrap_or(&mut scores).as_slice_mut().expect("it is row-major");
    let mut curvatures = vec![0.0; length * sample.outcomes.curvatures()];
    let mut losses = vec![0.0; length];
    let loss = sample.outcomes.evaluate(rows.clone(), cells, &mut curvatures, &mut losses).value;
    if let Some(gradients) = several {
        scores.slice_mut(s![1.., ..]).assign(&gradients.t());
        let first = -scores.slice(s![1.., ..]).sum_axis(Axis(0));
        scores.row_mut(0).assign(&first);
    }
    Block { rows, loss, losses, gradients: scores, curvatures }
}

#[simd]
fn add_gradient<S: Simd>(
    simd: S,
    sample: &Standardized,
    block: &Block,
    wanted: &[usize],
    sums: &mut [f64],
) {
    let terms = sample.shape().1;
    for (sum, &coordinate) in sums.iter_mut().zip(wanted) {
        let column = sample.cells(coordinate % terms, &block.rows);
        *sum += dot(simd, column, row(block.gradients.view(), coordinate / terms));
    }
}

/// Adds the inner products of the last rows of `vectors` with themselves and all before them.
fn add_products(
    mut sums: ArrayViewMut2<f64>,
    vectors: ArrayView2<f64>,
    scale: f64,
    monitor: &dyn Monitor,
) -> Result<(), Halt> {
    let first = vectors.nrows() - sums.nrows();
    for band in blocks(sums.nrows(), BAND) {
        monitor.check()?;
        let (start, end) = (first + band.start, first + band.end);
        let (own, earlier) = (vectors.slice(s![start..end, ..]), vectors.slice(s![..end, ..]));
        multiply_add(sums.slice_mut(s![band, ..end]), own, earlier.t(), scale);
    }
    Ok(())
}
