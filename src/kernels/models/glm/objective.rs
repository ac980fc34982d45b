//! A GLM's penalised negative log-likelihood and its derivatives, each in one pass over the rows.
//!
//! Parameters are predictors × terms, and apply to rows less a centre.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::{Error, Loss, Problem, independent_means, line_search, standardization};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::cholesky::add_scaled;
use crate::kernels::linalg::products::{multiply_add, multiply_into};
use crate::kernels::optimize::line_search::Armijo;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::moments::{Sample, stripes};

const BLOCK: usize = 64;

pub struct Objective<'a> {
    pub problem: Problem<'a>,
    pub centre: Array1<f64>,
    /// For each term, the ridge in the data's units; 0 for the intercept.
    pub(super) penalties: Array1<f64>,
    /// The usual weight of a row, which sets the scale of the loss.
    pub(super) unit: f64,
    pub monitor: &'a dyn Monitor,
}

/// The objective at some parameters.
pub struct Iterate {
    pub parameters: Array2<f64>,
    pub gradient: Array2<f64>,
    /// With the penalty.
    pub value: f64,
    pub loss: Loss,
    /// The most that a linear predictor changed from the previous iterate.
    pub(super) drift: f64,
    /// The same, but relatively for a predictor beyond 1.
    pub(super) movement: f64,
    /// Without the offsets.
    pub(super) predictors: Array2<f64>,
    curvatures: Array2<f64>,
}

/// From the positions of a block of rows and the rows themselves, turns their linear predictors into
/// the factors that they are summed with.
type Visit<'a> = dyn FnMut(Range<usize>, ArrayView2<f64>, &mut [f64]) + 'a;

/// What one thread fills in of an `Iterate`.
struct Part<'a> {
    predictors: &'a mut [f64],
    curvatures: &'a mut [f64],
    loss: Loss,
    drift: f64,
    movement: f64,
}

impl<'a> Objective<'a> {
    /// Centres the inputs, and either scales the ridge to them or checks that they are independent.
    pub fn new(problem: &'a Problem, monitor: &'a dyn Monitor) -> Result<Self, Error> {
        let (design, mut penalties) = (problem.design(), Array1::zeros(problem.shape().1));
        let centre = if problem.ridge > 0.0 {
            let (means, variances) = standardization(design, monitor)?;
            // Any penalty holds the slope of a constant column at 0.
            let variances = variances.mapv(|variance| if variance > 0.0 { variance } else { 1.0 });
            penalties.slice_mut(s![problem.intercepts()..]).assign(&(variances * problem.ridge));
            means
        } else {
            independent_means(design, monitor)?
        };
        Ok(Self { penalties, ..Self::unpenalized(problem, centre, monitor) })
    }

    /// Of inputs that are known to be independent.
    pub(super) fn unpenalized(
        problem: &'a Problem,
        centre: Array1<f64>,
        monitor: &'a dyn Monitor,
    ) -> Self {
        let (penalties, unit) = (Array1::zeros(problem.shape().1), problem.outcomes.mean_weight());
        Self { problem: problem.reborrow(), centre, penalties, unit, monitor }
    }

    /// The best parameters with every slope at 0.
    pub fn null_parameters(&self) -> Array2<f64> {
        let mut parameters = Array2::zeros(self.problem.shape());
        if self.problem.intercept {
            parameters.column_mut(0).assign(&self.problem.outcomes.null_intercepts());
        }
        parameters
    }

    pub fn at(&self, parameters: Array2<f64>, previous: Option<&Iterate>) -> Result<Iterate, Halt> {
        let (rows, count) = (self.problem.x.nrows(), parameters.nrows());
        let (outcomes, each) = (self.problem.outcomes, self.problem.outcomes.curvatures());
        self.monitor.reserve(2.0 * 8.0 * rows as f64 * (count + each) as f64)?;
        let [mut predictors, mut curvatures] =
            [count, each].map(|width| Array2::zeros((rows, width)));
        let [mut all_predictors, mut all_curvatures] = [&mut predictors, &mut curvatures]
            .map(|cells| cells.as_slice_mut().expect("a new array is row-major"));
        let part = |rows: usize| Part {
            predictors: take_first(&mut all_predictors, rows * count),
            curvatures: take_first(&mut all_curvatures, rows * each),
            loss: Loss::default(),
            drift: 0.0,
            movement: 0.0,
        };
        let previous = previous.and_then(|previous| previous.predictors.as_slice());
        let (sums, parts) = self.sum_rows(&parameters, part, |part, block, _, predictors| {
            take_first(&mut part.predictors, predictors.len()).copy_from_slice(predictors);
            let before = previous.map_or(&[][..], |all| &all[block.start * count..]);
            for (before, after) in before.iter().zip(&*predictors) {
                // A comparison is cheaper than a division, and rarely true.
                let change = (after - before).abs();
                if change > part.movement {
                    part.drift = part.drift.max(change);
                    part.movement = part.movement.max(change / after.abs().max(1.0));
                }
            }
            let curvatures = take_first(&mut part.curvatures, block.len() * each);
            let losses = &mut [0.0; BLOCK][..block.len()];
            part.loss.add(outcomes.evaluate(block, predictors, curvatures, losses));
        })?;
        let (mut loss, mut drift, mut movement) = (Loss::default(), 0.0, 0.0);
        for part in parts {
            loss.add(part.loss);
            (drift, movement) = (part.drift.max(drift), part.movement.max(movement));
        }
        let penalty = self.penalty_gradient(&parameters);
        let value = loss.value + (&penalty * &parameters).sum() / 2.0;
        let gradient = sums + penalty;
        Ok(Iterate { parameters, gradient, value, loss, drift, movement, predictors, curvatures })
    }

    /// The Hessian at `here` times `direction`, without forming it.
    pub(super) fn hessian_times(
        &self,
        here: &Iterate,
        direction: &Array2<f64>,
    ) -> Result<Array2<f64>, Halt> {
        let (sums, _) = self.sum_rows(direction, drop, |(), block, _, changes| {
            for (position, changes) in block.zip(changes.chunks_exact_mut(direction.nrows())) {
                here.multiply_by_curvature(position, changes);
            }
        })?;
        Ok(sums + self.penalty_gradient(direction))
    }

    fn penalty_gradient(&self, parameters: &Array2<f64>) -> Array2<f64> {
        let coupling = self.problem.outcomes.family.ridge_coupling();
        (parameters - parameters.sum_axis(Axis(0)) * coupling) * &self.penalties
    }

    /// For a step from where the objective is `value`.
    pub fn line_search(&self, value: f64) -> Armijo {
        line_search(value, self.unit * self.problem.x.nrows() as f64)
    }

    /// Sums the centred rows, each times the factors that `visit` makes of its linear predictors.
    /// Each stripe of rows has a state of its own, which `start` makes from their number.
    pub fn sum_rows<T: Send>(
        &self,
        parameters: &Array2<f64>,
        mut start: impl FnMut(usize) -> T,
        visit: impl Fn(&mut T, Range<usize>, ArrayView2<f64>, &mut [f64]) + Sync,
    ) -> Result<(Array2<f64>, Vec<T>), Halt> {
        let rows = self.problem.x.nrows();
        let jobs = stripes(rows, 0).map(|stripe| (start(stripe.len()), stripe));
        let work = rows.saturating_mul(parameters.len() + 32);
        let parts = par_map(jobs, work, |(mut state, stripe)| {
            let visit: &mut Visit = &mut |block, rows, cells| visit(&mut state, block, rows, cells);
            let sums =
                vectorized!(simd => sum_stripe(simd, self, parameters.view(), stripe, visit));
            sums.map(|sums| (sums, state))
        })?;
        let (sums, states): (Vec<_>, _) = parts.into_iter().unzip();
        Ok((sums.iter().fold(Array2::zeros(parameters.dim()), |all, part| all + part), states))
    }
}

fn take_first<'a>(cells: &mut &'a mut [f64], count: usize) -> &'a mut [f64] {
    cells.split_off_mut(..count).expect("the blocks cover the rows")
}

#[simd]
fn sum_stripe<S: Simd>(
    simd: S,
    objective: &Objective,
    parameters: ArrayView2<f64>,
    stripe: Range<usize>,
    visit: &mut Visit,
) -> Result<Array2<f64>, Halt> {
    let ((count, terms), most_rows) = (parameters.dim(), BLOCK.min(stripe.len()));
    let (sample, intercepts) = (Sample::of(objective.problem.x), objective.problem.intercepts());
    let centre = objective.centre.as_slice().expect("a centre is contiguous");
    let (mut cells, mut predictors) = (vec![1.0; most_rows * terms], vec![0.0; most_rows * count]);
    let mut sums = Array2::zeros((count, terms));
    for block in blocks(stripe.len(), BLOCK) {
        objective.monitor.check()?;
        let positions = stripe.start + block.start..stripe.start + block.end;
        for (index, position) in positions.clone().enumerate() {
            sample.deviations(position, centre, &mut cells[index * terms..][intercepts..terms]);
        }
        let design = ArrayView2::from_shape((block.len(), terms), &cells).expect("the block fits");
        let predictors = &mut predictors[..block.len() * count];
        predict_block(simd, design, parameters, predictors);
        visit(positions, design, predictors);
        add_block(design, predictors, &mut sums);
    }
    Ok(sums)
}

/// A general product is slow to set up for a single predictor.
#[inline(always)]
fn predict_block<S: Simd>(
    simd: S,
    design: ArrayView2<f64>,
    parameters: ArrayView2<f64>,
    predictors: &mut [f64],
) {
    if parameters.nrows() == 1 {
        for (index, predictor) in predictors.iter_mut().enumerate() {
            *predictor = dot(simd, row(design, index), row(parameters, 0));
        }
    } else {
        let predictors =
            ArrayViewMut2::from_shape((design.nrows(), parameters.nrows()), predictors);
        multiply_into(predictors.expect("the block fits"), design, parameters.t(), 1.0);
    }
}

#[inline(always)]
fn add_block(design: ArrayView2<f64>, factors: &[f64], sums: &mut Array2<f64>) {
    if sums.nrows() == 1 {
        let sums = sums.as_slice_mut().expect("a new array is row-major");
        for (index, &factor) in factors.iter().enumerate() {
            add_scaled(sums, factor, row(design, index));
        }
    } else {
        let factors = ArrayView2::from_shape((design.nrows(), sums.nrows()), factors);
        multiply_add(sums.view_mut(), factors.expect("the block fits").t(), design, 1.0);
    }
}

impl Iterate {
    /// Rows × predictors.
    pub(super) fn working_weights(&self) -> ArrayView2<'_, f64> {
        self.curvatures.slice(s![.., ..self.parameters.nrows()])
    }

    pub(super) fn cross_factors(&self, position: usize) -> &[f64] {
        &row(self.curvatures.view(), position)[self.parameters.nrows()..]
    }

    /// Multiplies `vector` by one row's second derivatives in its linear predictors.
    #[inline]
    pub fn multiply_by_curvature(&self, position: usize, vector: &mut [f64]) {
        let (weights, factors) = row(self.curvatures.view(), position).split_at(vector.len());
        if factors.is_empty() {
            return vector[0] *= weights[0];
        }
        let total: f64 = vector.iter().zip(factors).map(|(cell, factor)| cell * factor).sum();
        for ((cell, weight), factor) in vector.iter_mut().zip(weights).zip(factors) {
            *cell = weight * *cell - factor * (total - factor * *cell);
        }
    }
}
