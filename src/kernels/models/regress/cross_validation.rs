//! A penalty that chooses itself: the path of fits to all rows, and each fold's errors along it.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array1, Array2, Axis, s};

use super::elastic_net::{Penalty, fit_with, follow, largest_lasso};
use super::spectrum::Spectrum;
use super::standardized::{Form, Scaling, Standardized};
use super::{Error, Fit, Problem};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::linalg::products::multiply_into;
use crate::kernels::optimize::penalty_path::{Folds, Path, STEPS, Shrinkage, grid, least};
use crate::kernels::simd::panels::{gather, row};
use crate::kernels::stats::moments::Moments;

/// The lasso's last penalty over its first. Past the second, a fit to wide data only learns noise.
const FALL: f64 = 1e-4;
const WIDE_FALL: f64 = 1e-2;
/// A sum that keeps less than this fraction when a fold is taken from it has lost too many digits.
const LEAST_REMAINDER: f64 = 1e-4;
/// So has the gap between two means that lie more sds than this from 0.
const FARTHEST_MEAN: f64 = 1e4;
/// The held-out rows that are predicted together.
const BLOCK: usize = 128;

pub struct CrossValidation<'a> {
    pub shrinkage: Shrinkage,
    /// The other penalty, which stays as it is.
    pub fixed: f64,
    pub folds: &'a Folds,
    /// Takes a row's target, or a prediction of it, to the scale on which errors are measured.
    pub turn_back: Option<&'a (dyn Fn(usize, f64) -> f64 + Sync)>,
}

impl CrossValidation<'_> {
    /// The fit to all rows with the penalty of least mean squared error. Each fold is standardised by
    /// its own training rows, and the errors have the rows' weights.
    pub fn run(&self, problem: &Problem, monitor: &dyn Monitor) -> Result<(Fit, Path), Error> {
        let design = problem.design();
        let mut members = vec![Vec::new(); self.folds.count];
        let counted = (0..problem.y.len()).filter(|&at| design.sample.weight(at) > 0.0);
        counted.for_each(|at| members[self.folds.codes[at] as usize].push(at));
        let folds = Vec::from_iter(members.iter().enumerate().filter(|(_, rows)| !rows.is_empty()));
        if folds.len() < 2 {
            return Err(Error::OneFold);
        }
        let moments = (!design.is_wide()).then(|| design.moments(monitor)).transpose()?;
        let whole = match &moments {
            Some(moments) => Standardized::of_moments(moments.clone(), design.counted_rows()),
            None => Standardized::of(problem, monitor)?,
        };
        let is_ridge = self.shrinkage == Shrinkage::Ridge;
        let spectrum = is_ridge.then(|| Spectrum::of(&whole.form, monitor)).transpose()?;
        let (first, last) = spectrum.as_ref().map_or_else(|| lassos(&whole.form), Spectrum::range);
        let (penalties, done) = (grid(first, last), AtomicUsize::new(0));

        // The path of all rows is the first job, and gives slopes where the others give errors.
        let jobs = [None].into_iter().chain(folds.iter().map(Some));
        let mut results = par_map(jobs, problem.x.len().saturating_mul(10 * STEPS), |job| {
            let result = match job {
                None => self.slopes(&whole.form, spectrum.as_ref(), &penalties, monitor)?,
                Some(&(fold, rows)) => {
                    let part = self.training(problem, moments.as_ref(), (fold, rows), monitor)?;
                    let slopes = self.slopes(&part.form, None, &penalties, monitor)?;
                    let errors =
                        self.squared_errors(problem, rows, &part.scaling, &slopes, monitor)?;
                    errors.insert_axis(Axis(0))
                }
            };
            monitor.advance(done.fetch_add(1, Ordering::Relaxed) + 1, folds.len() + 1)?;
            Ok::<_, Error>(result)
        })?;
        let slopes = results.remove(0);
        let sums = results.iter().fold(Array1::<f64>::zeros(STEPS), |sum, own| sum + own.row(0));
        let errors = (sums / whole.scaling.marginals.weight).to_vec();
        if !errors[least(&errors)].is_finite() {
            return Err(Error::Overflow);
        }
        let fit = fit_with(problem, &whole.scaling, slopes.row(least(&errors)), monitor)?;
        Ok((fit, Path { penalties, errors, slopes }))
    }

    /// Both penalties, where the one that falls is at `amount`.
    pub fn penalty(&self, amount: f64) -> Penalty {
        match self.shrinkage {
            Shrinkage::Ridge => Penalty { ridge: amount, lasso: self.fixed },
            Shrinkage::Lasso => Penalty { ridge: self.fixed, lasso: amount },
        }
    }

    /// Penalties × inputs.
    fn slopes(
        &self,
        form: &Form,
        spectrum: Option<&Spectrum>,
        amounts: &[f64],
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Error> {
        if self.shrinkage == Shrinkage::Lasso || self.fixed > 0.0 {
            return follow(
                form,
                &Vec::from_iter(amounts.iter().map(|&at| self.penalty(at))),
                monitor,
            );
        }
        Ok(match spectrum {
            Some(spectrum) => spectrum.slopes(form, amounts, monitor)?,
            None => Spectrum::of(form, monitor)?.slopes(form, amounts, monitor)?,
        })
    }

    /// All but the `rows` of one fold. Given the moments of the whole, only those rows are read.
    fn training(
        &self,
        problem: &Problem,
        whole: Option<&Moments>,
        (fold, rows): (usize, &[usize]),
        monitor: &dyn Monitor,
    ) -> Result<Standardized, Error> {
        if let Some(whole) = whole {
            monitor.reserve(8.0 * rows.len() as f64 * problem.x.ncols() as f64)?;
            let pick = |all: &[f64]| Vec::from_iter(rows.iter().map(|&at| all[at]));
            let (x, y, weights) =
                (gather(problem.x, rows), pick(problem.y), problem.weights.map(pick));
            let intercept = problem.intercept;
            let held_out = Problem { x: x.view(), y: &y, weights: weights.as_deref(), intercept };
            if let Some(rest) = remainder(whole, held_out.design().moments(monitor)?) {
                return Ok(Standardized::of_moments(
                    rest,
                    problem.design().counted_rows() - rows.len(),
                ));
            }
        }
        let weights = self.folds.training_weights(fold, problem.weights);
        let (x, Problem { y, intercept, .. }) = (problem.x.view(), *problem);
        Standardized::of(&Problem { x, y, weights: Some(&weights), intercept }, monitor)
    }

    /// Their weighted sum over `rows`, for each row of `slopes`.
    fn squared_errors(
        &self,
        problem: &Problem,
        rows: &[usize],
        Scaling { marginals, factors }: &Scaling,
        slopes: &Array2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array1<f64>, Halt> {
        let (sample, means) = (problem.design().sample, marginals.means.to_vec());
        let (factors, height) = (factors.to_vec(), BLOCK.min(rows.len()));
        let mut inputs = Array2::zeros((height, factors.len()));
        let (mut fitted, mut sums) = (Array2::zeros((height, STEPS)), vec![0.0; STEPS]);
        for block in rows.chunks(BLOCK) {
            monitor.check()?;
            for (out, &at) in inputs.outer_iter_mut().zip(block) {
                let cells = row(problem.x, at).iter().zip(&means).zip(&factors);
                let out = out.into_slice().expect("a new array is row-major").iter_mut();
                out.zip(cells)
                    .for_each(|(out, ((cell, mean), factor))| *out = (cell - mean) * factor);
            }
            let used = s![..block.len(), ..];
            multiply_into(fitted.slice_mut(used), inputs.slice(used), slopes.t(), 1.0);
            for (fitted, &at) in fitted.outer_iter_mut().zip(block) {
                let fitted = fitted.into_slice().expect("a new array is row-major");
                let mut actual = problem.y[at] - means[factors.len()];
                if let Some(turn_back) = self.turn_back {
                    actual = turn_back(at, problem.y[at]);
                    fitted
                        .iter_mut()
                        .for_each(|fit| *fit = turn_back(at, *fit + means[factors.len()]));
                }
                let weight = sample.weight(at);
                sums.iter_mut()
                    .zip(fitted)
                    .for_each(|(sum, fit)| *sum += weight * (actual - *fit).powi(2));
            }
        }
        Ok(sums.into())
    }
}

/// The first and the last of a path. Where no input bears on the target, any will do.
fn lassos(form: &Form) -> (f64, f64) {
    let first = Some(largest_lasso(form)).filter(|lasso| lasso.is_normal()).unwrap_or(1.0);
    (first, first * if matches!(form, Form::Columns(_)) { WIDE_FALL } else { FALL })
}

/// The moments of the rows that are not in `part`, unless subtracting would lose too many digits.
fn remainder(whole: &Moments, part: Moments) -> Option<Moments> {
    let (weight, gap) = (whole.weight - part.weight, &whole.means - &part.means);
    let mut products = -part.products + &whole.products;
    let pull = part.weight * whole.weight / weight;
    for (mut row, own) in products.outer_iter_mut().zip(&gap) {
        row.scaled_add(-pull * own, &gap);
    }
    let is_sound = |column: usize| {
        let (left, all) = (products[[column; 2]], whole.products[[column; 2]]);
        let is_near = whole.means[column].abs() <= FARTHEST_MEAN * (left / weight).sqrt();
        all == 0.0 || left >= LEAST_REMAINDER * all && is_near
    };
    (weight >= LEAST_REMAINDER * whole.weight && (0..gap.len()).all(is_sound)).then(|| Moments {
        weight,
        means: &whole.means + gap * (part.weight / weight),
        products,
    })
}
