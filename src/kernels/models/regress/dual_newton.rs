//! The elastic net with more columns than rows, by semismooth Newton steps on its dual, which has
//! one unknown for each row: the residual. Time and memory are linear in the columns.
//!
//! The dual is smooth only under a ridge. Where that is small or absent, the proximal point method
//! adds one about the previous slopes, and weakens it until they stop moving.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::Error;
use super::elastic_net::{Penalty, TOLERANCE, soft_threshold};
use super::standardized::Columns;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::Whitening;
use crate::kernels::linalg::gram::gram_of_rows;
use crate::kernels::optimize::line_search::{Armijo, Contraction, Ray, Trial};
use crate::kernels::simd::panels::gather;

const MAX_ROUNDS: usize = 500;
/// A round that needs more is left unfinished, and the next goes on from there.
const MAX_NEWTON_STEPS: usize = 50;
const LINE_SEARCH: Armijo =
    Armijo { contraction: Contraction::Quadratic, max_trials: 60, slack: 0.0 };
/// The relative error of a computed slope or residual.
const ROUNDING: f64 = 1e-15;
/// The least fraction of its diagonal that is added to a Gram matrix, so that it factorises.
const DAMPING: f64 = 1e-13;
/// Each round divides the added ridge by this.
const WEAKENING: f64 = 5.0;
/// The slopes are differences divided by the whole ridge, so a smaller one leaves few digits.
const LEAST_RIDGE: f64 = 1e-11;
/// Without a lasso, or near the optimum, the dual is quadratic, and Newton's method needs no gentle
/// start.
const FIRST_QUADRATIC_RIDGE: f64 = 1e-4;

/// Minimises `|target - b @ inputs|² / 2` with the penalty. `start` is the slopes for a similar one.
pub fn solve(
    Columns { inputs, target }: &Columns,
    penalty: Penalty,
    start: Option<ArrayView1<f64>>,
    monitor: &dyn Monitor,
) -> Result<Array1<f64>, Error> {
    monitor.reserve(8.0 * (inputs.len() + 4 * target.len().pow(2)) as f64)?;
    let mut slopes = start.map_or_else(|| Array1::zeros(inputs.nrows()), |start| start.to_owned());
    let mut residuals = target - combination(inputs.view(), &slopes);
    let mut covariances = inputs.dot(&residuals);
    let mut floor =
        if penalty.lasso > 0.0 && start.is_none() { 1.0 } else { FIRST_QUADRATIC_RIDGE };
    for _ in 0..MAX_ROUNDS {
        let ridge = penalty.ridge.max(floor);
        let added = ridge - penalty.ridge;
        let dual = Dual {
            inputs: inputs.view(),
            target: target.view(),
            penalty: Penalty { ridge, ..penalty },
            anchor: &slopes * added,
            monitor,
        };
        let mut here = dual.at(residuals, covariances);
        let is_minimum = dual.minimize(&mut here)?;
        // The added ridge's gradient is all that the true conditions of optimality lack.
        let movement = (&here.slopes - &slopes).fold(0.0, |most, step| step.abs().max(most));
        Iterate { residuals, covariances, slopes, .. } = here;
        if is_minimum && added * movement <= TOLERANCE * dual.magnitude(&slopes) {
            return Ok(slopes);
        }
        floor = (floor / WEAKENING).max(LEAST_RIDGE);
    }
    Err(Error::NotConverged)
}

/// `|r - target|² / 2 + ridge * |b|² / 2` in the residuals `r`, where `b` is the best slopes for them.
struct Dual<'a> {
    inputs: ArrayView2<'a, f64>,
    target: ArrayView1<'a, f64>,
    /// Its ridge is positive.
    penalty: Penalty,
    /// The added ridge times the previous slopes.
    anchor: Array1<f64>,
    monitor: &'a dyn Monitor,
}

struct Iterate {
    residuals: Array1<f64>,
    /// Of each input with the residuals. They are updated by each step and never worked out afresh,
    /// because the slopes would magnify the new rounding.
    covariances: Array1<f64>,
    slopes: Array1<f64>,
    gradient: Array1<f64>,
}

impl Dual<'_> {
    /// Says whether it got there.
    fn minimize(&self, here: &mut Iterate) -> Result<bool, Error> {
        for _ in 0..MAX_NEWTON_STEPS {
            if here.gradient_length() <= self.gradient_noise(here) {
                return Ok(true);
            }
            let hessian = Hessian::at(self, here)?;
            if let Some((next, length)) = self.damped_step(here, &-hessian.solve(&here.gradient))? {
                // A whole step within one quadratic piece lands on the minimum.
                let is_last = length == 1.0 && self.is_same_piece(here, &next);
                *here = next;
                if !is_last {
                    continue;
                }
            }
            // One step of iterative refinement gains the digits that the solve lost.
            let step = -hessian.solve(&here.gradient);
            let covariances = &here.covariances + self.inputs.dot(&step);
            let refined = self.at(&here.residuals + step, covariances);
            if refined.gradient_length() < here.gradient_length() {
                *here = refined;
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// With its length. Values are measured from here, so that a small decrease keeps its digits.
    fn damped_step(
        &self,
        here: &Iterate,
        step: &Array1<f64>,
    ) -> Result<Option<(Iterate, f64)>, Halt> {
        let (changes, gap) = (self.inputs.dot(step), &here.residuals - &self.target);
        let ray = Ray { value: 0.0, slope: step.dot(&here.gradient) };
        let found = LINE_SEARCH.backtrack(ray, 1.0, |length| {
            self.monitor.check()?;
            let next =
                self.at(&here.residuals + step * length, &here.covariances + &changes * length);
            let of_slopes = (&next.slopes - &here.slopes).dot(&(&next.slopes + &here.slopes));
            let of_residuals = length * (2.0 * step.dot(&gap) + length * step.dot(step));
            let value = (of_residuals + self.penalty.ridge * of_slopes) / 2.0;
            let is_known_lower = step.dot(&next.gradient) <= 0.0;
            Ok::<_, Halt>(Trial { point: next, value, is_known_lower })
        })?;
        Ok(found.map(|(trial, length)| (trial.point, length)))
    }

    fn at(&self, residuals: Array1<f64>, covariances: Array1<f64>) -> Iterate {
        let Penalty { ridge, lasso } = self.penalty;
        let slopes =
            (&covariances + &self.anchor).mapv_into(|sum| soft_threshold(sum, lasso) / ridge);
        let gradient = &residuals - &self.target + combination(self.inputs, &slopes);
        Iterate { residuals, covariances, slopes, gradient }
    }

    /// Of the numbers that a gradient is the difference of.
    fn magnitude(&self, slopes: &Array1<f64>) -> f64 {
        self.target.dot(&self.target).sqrt() + slopes.abs().sum()
    }

    fn gradient_noise(&self, here: &Iterate) -> f64 {
        let active = here.slopes.iter().filter(|&&slope| slope != 0.0).count() as f64;
        ROUNDING * (self.magnitude(&here.slopes) + active * self.penalty.lasso / self.penalty.ridge)
    }

    fn is_same_piece(&self, a: &Iterate, b: &Iterate) -> bool {
        let sign = |slope: &f64| slope.partial_cmp(&0.0);
        self.penalty.lasso == 0.0 || a.slopes.iter().map(sign).eq(b.slopes.iter().map(sign))
    }
}

impl Iterate {
    fn gradient_length(&self) -> f64 {
        self.gradient.dot(&self.gradient).sqrt()
    }
}

/// `I + transpose(active) @ active / ridge`, factorised on whichever side is the shorter.
struct Hessian {
    /// The inputs whose slopes are free to move.
    active: Array2<f64>,
    ridge: f64,
    whitening: Whitening,
}

impl Hessian {
    fn at(dual: &Dual, here: &Iterate) -> Result<Self, Error> {
        let Penalty { ridge, lasso } = dual.penalty;
        let is_active = |&column: &usize| lasso == 0.0 || here.slopes[column] != 0.0;
        let active = gather(dual.inputs, &Vec::from_iter((0..here.slopes.len()).filter(is_active)));
        let short = if active.nrows() < active.ncols() { active.view() } else { active.t() };
        let mut gram = gram_of_rows(short, dual.monitor)?;
        gram.diag_mut().mapv_inplace(|cell| cell + ridge.max(DAMPING * cell));
        let whitening = Whitening::of_hessian(gram.view(), 0.0, dual.monitor)?;
        Ok(Self { active, ridge, whitening: whitening.ok_or(Error::NotConverged)? })
    }

    fn solve(&self, vector: &Array1<f64>) -> Array1<f64> {
        if self.active.nrows() < self.active.ncols() {
            // Woodbury's identity.
            let factors = self.whitening.solve(self.active.dot(vector).view());
            vector - combination(self.active.view(), &factors)
        } else {
            self.whitening.solve(vector.view()) * self.ridge
        }
    }
}

/// `factors @ rows`, passing over the factors that are 0.
fn combination(rows: ArrayView2<f64>, factors: &Array1<f64>) -> Array1<f64> {
    let mut sum = Array1::zeros(rows.ncols());
    let terms = rows.axis_iter(Axis(0)).zip(factors).filter(|(_, factor)| **factor != 0.0);
    terms.for_each(|(row, &factor)| sum.scaled_add(factor, &row));
    sum
}
