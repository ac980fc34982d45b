//! Logistic regression with a lasso, and the cross-validated path of either penalty.
//!
//! Parameters are scores × terms on standardised inputs, and the first term is always the intercept.
//! Two classes have one score, their log odds. More have one each, so that they are penalised alike.

mod proximal_newton;
mod quadratic;
mod standardized;

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Axis, s};

use self::proximal_newton::Solver;
use self::standardized::{Scaling, Standardized, predictors};
use super::Problem;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::models::glm::{Error, Optimum};
use crate::kernels::optimize::penalty_path::{Folds, Path, STEPS, Shrinkage, grid};

/// Newton decrements at which a fit ends, as fractions of its objective.
const FINAL_TOLERANCE: f64 = 1e-17;
const PATH_TOLERANCE: f64 = 1e-7;
/// Where a lasso's path ends, as a fraction of its start.
const LASSO_END: f64 = 1e-4;
const WIDE_LASSO_END: f64 = 1e-2;
/// A ridge this many times the loss's curvature leaves all but nothing, and one as many times smaller
/// takes all but nothing.
const RIDGE_REACH: f64 = 1e4;

#[derive(Clone, Copy, Debug)]
struct Amounts {
    ridge: f64,
    lasso: f64,
}

pub fn solve(problem: &Problem, monitor: &dyn Monitor) -> Result<Optimum, Error> {
    let (scaling, sample) = whole(problem, monitor)?;
    let mut solver = Solver::new(&sample, monitor)?;
    let (ridge, lasso) = problem.penalty.amounts();
    let (mut parameters, iterations) =
        solver.minimize(Amounts { ridge, lasso }, None, FINAL_TOLERANCE)?;
    let loss = sample.loss(&parameters, f64::INFINITY, monitor)?;
    parameters.slice_mut(s![.., 1..]).zip_mut_with(&scaling.factors, |slope, by| *slope *= by);
    let parameters = predictors(parameters.slice(s![.., usize::from(!problem.intercept)..]).t());
    Ok(Optimum {
        centre: scaling.means,
        parameters: parameters.t().as_standard_layout().into_owned(),
        loss,
        fitted: Array2::zeros((0, 0)),
        hessian: None,
        drift: 0.0,
        iterations,
    })
}

/// The problem's own penalty is added to the one that falls. Each class has weight outside any fold.
pub fn path(
    problem: &Problem,
    (shrinkage, folds): &(Shrinkage, Folds),
    monitor: &dyn Monitor,
) -> Result<Path, Error> {
    let (_, mut all) = whole(problem, monitor)?;
    all.shares_threads = false;
    let penalties = penalties(&all, *shrinkage, monitor)?;
    let (ridge, lasso) = problem.penalty.amounts();
    let steps = Vec::from_iter(penalties.iter().map(|&penalty| match shrinkage {
        Shrinkage::Ridge => Amounts { ridge: penalty, lasso },
        Shrinkage::Lasso => Amounts { ridge, lasso: penalty },
    }));
    let done = AtomicUsize::new(0);
    let advance =
        || monitor.advance(done.fetch_add(1, Ordering::Relaxed), (folds.count + 1) * STEPS);
    // Each job gives a row for each penalty: of slopes for all rows, and for a fold its summed loss.
    let jobs = std::iter::once(None).chain((0..folds.count).map(Some));
    let mut results = par_map(jobs, usize::MAX, |fold| {
        let result = match fold {
            None => largest_slopes(&all, &steps, &advance, monitor),
            Some(fold) => held_out_losses(problem, (folds, fold), &steps, &advance, monitor),
        };
        // Errors wait for their turn, so that the one reported does not depend on the threads.
        monitor.check().map(|()| result)
    })?
    .into_iter()
    .collect::<Result<Vec<_>, _>>()?;
    let losses =
        results.drain(1..).fold(Array2::<f64>::zeros((STEPS, 1)), |sum, losses| sum + losses);
    let errors = losses.iter().map(|loss| loss / all.weight).collect();
    Ok(Path { penalties, errors, slopes: results.swap_remove(0) })
}

fn whole(problem: &Problem, monitor: &dyn Monitor) -> Result<(Scaling, Standardized), Error> {
    let scaling = Scaling::of(problem, problem.weights, monitor)?;
    let sample = scaling.apply(problem, &Vec::from_iter(0..problem.x.nrows()), monitor)?;
    Ok((scaling, Standardized { shares_threads: true, ..sample }))
}

/// A lasso's path starts where the first input enters. A ridge's is measured by the curvature of the
/// null model's loss, for which that loss itself stands.
fn penalties(
    sample: &Standardized,
    shrinkage: Shrinkage,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Error> {
    let mut solver = Solver::new(sample, monitor)?;
    solver.minimize(Amounts { ridge: 0.0, lasso: f64::MAX }, None, FINAL_TOLERANCE)?;
    let (loss, gradient) = solver.last_evaluation();
    let (pulls, curvature) = (gradient.slice(s![.., 1..]).abs(), loss / 4.0);
    Ok(match shrinkage {
        Shrinkage::Lasso => {
            let first = pulls.fold(f64::EPSILON * sample.weight, |most, &pull| most.max(pull));
            let end = if sample.is_wide() { WIDE_LASSO_END } else { LASSO_END };
            // A hair above, so that rounding lets no input in.
            grid(first * (1.0 + 1e-9), first * end)
        }
        Shrinkage::Ridge => {
            // Inputs that all pull the same way need a larger ridge to hold them.
            let strength = (pulls / loss).pow2().sum().max(0.01);
            grid(curvature * RIDGE_REACH * strength, curvature / RIDGE_REACH)
        }
    })
}

type Advance<'a> = &'a (dyn Fn() -> Result<(), Halt> + Sync);

fn largest_slopes(
    sample: &Standardized,
    steps: &[Amounts],
    advance: Advance,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Error> {
    monitor.reserve(8.0 * STEPS as f64 * sample.shape().1 as f64)?;
    let mut slopes = Array2::<f64>::zeros((STEPS, sample.shape().1 - 1));
    follow(sample, steps, monitor, |step, parameters| {
        for score in parameters.slice(s![.., 1..]).outer_iter() {
            slopes.row_mut(step).zip_mut_with(&score, |largest, &slope| {
                *largest = if slope.abs() > largest.abs() { slope } else { *largest };
            });
        }
        Ok(advance()?)
    })?;
    Ok(slopes)
}

fn held_out_losses(
    problem: &Problem,
    (folds, fold): (&Folds, usize),
    steps: &[Amounts],
    advance: Advance,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Error> {
    let weights = folds.training_weights(fold, problem.weights);
    let scaling = Scaling::of(problem, Some(&weights), monitor)?;
    let kept = Vec::from_iter((0..weights.len()).filter(|&row| weights[row] > 0.0));
    let training = scaling.apply(problem, &kept, monitor)?;
    let held_out = scaling.apply(problem, &folds.held_out(fold), monitor)?;
    // As in the figure `log_loss`, no probability counts as less than a rounding error.
    let (mut losses, most) = (Array2::zeros((STEPS, 1)), -f64::EPSILON.ln());
    follow(&training, steps, monitor, |step, parameters| {
        losses[[step, 0]] = held_out.loss(parameters, most, monitor)?;
        Ok(advance()?)
    })?;
    Ok(losses)
}

/// Visits the fit for each step. Each starts where the two before it point.
fn follow(
    sample: &Standardized,
    steps: &[Amounts],
    monitor: &dyn Monitor,
    mut visit: impl FnMut(usize, &Array2<f64>) -> Result<(), Error>,
) -> Result<(), Error> {
    // A ridge keeps every input, but its slopes lie in the space that the rows span.
    let is_reducible = sample.is_wide() && steps[0].lasso == 0.0;
    let reduced = is_reducible.then(|| sample.principal_components(monitor)).transpose()?;
    let mut solver = Solver::new(reduced.as_ref().map_or(sample, |(sample, _)| sample), monitor)?;
    let (mut last, mut guess) = (None::<Array2<f64>>, None);
    for (step, &amounts) in steps.iter().enumerate() {
        let (fit, _) = solver.minimize(amounts, guess, PATH_TOLERANCE)?;
        match &reduced {
            Some((_, axes)) => visit(step, &standardized::restored(&fit, axes))?,
            None => visit(step, &fit)?,
        }
        guess = Some(last.map_or_else(|| fit.clone(), |last| extrapolated(last, &fit)));
        last = Some(fit);
    }
    Ok(())
}

/// The next of a row of evenly spaced fits. A slope stops at 0, where the path has a corner.
fn extrapolated(mut before: Array2<f64>, last: &Array2<f64>) -> Array2<f64> {
    for (mut before, last) in before.axis_iter_mut(Axis(0)).zip(last.outer_iter()) {
        for (term, (cell, &last)) in before.iter_mut().zip(last).enumerate() {
            let next = 2.0 * last - *cell;
            *cell = if term == 0 || next * last > 0.0 { next } else { 0.0 };
        }
    }
    before
}
