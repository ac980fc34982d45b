//! The proximal Newton method, on a working set of the coordinates.
//!
//! A Hessian is kept from step to step, and from penalty to penalty, for as long as the steps shrink
//! quickly. So most steps cost one pass over the working columns.

use ndarray::{Array2, s};

use super::Amounts;
use super::quadratic::Quadratic;
use super::standardized::Standardized;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::glm::{Error, line_search};
use crate::kernels::optimize::line_search::{Ray, Trial};

const MAX_ITERATIONS: usize = 1000;
/// A decrement that falls by a smaller factor calls for a new Hessian.
const SLOW_CONTRACTION: f64 = 0.05;
/// Below this decrement, as a fraction of the objective, the other coordinates are worth a look.
const NEARLY_THERE: f64 = 1e-3;
/// The working set at most doubles at once, or else grows by so many.
const LEAST_GROWTH: usize = 32;
/// A slope at 0 leaves the working set if its gradient is under this fraction of the lasso.
const FAR_FROM_ENTERING: f64 = 0.9;
/// Keeps a step finite along a flat direction, as a fraction of the rows' weight.
const DAMPING: f64 = 1e-13;

pub struct Solver<'a> {
    sample: &'a Standardized,
    monitor: &'a dyn Monitor,
    /// The coordinates that may be other than 0.
    working: Vec<usize>,
    here: Iterate,
    /// Of the loss at `anchor`, in the leading coordinates of `working`.
    hessian: Array2<f64>,
    /// `None` when the Hessian is stale.
    anchor: Option<Array2<f64>>,
}

struct Iterate {
    parameters: Array2<f64>,
    /// Without the penalty, like the gradient.
    loss: f64,
    gradient: Array2<f64>,
    /// Whether the gradient is known outside the working set too.
    is_complete: bool,
}

impl<'a> Solver<'a> {
    /// Starts from the null model. The first of several scores has no intercept, which would be idle.
    pub fn new(sample: &'a Standardized, monitor: &'a dyn Monitor) -> Result<Self, Halt> {
        let (mut parameters, mut working) = (Array2::zeros(sample.shape()), Vec::new());
        if sample.intercept {
            let intercepts = sample.outcomes.null_intercepts();
            let first = parameters.nrows() - intercepts.len();
            parameters.slice_mut(s![first.., 0]).assign(&intercepts);
            working.extend((first..parameters.nrows()).map(|score| score * parameters.ncols()));
        }
        let here = Iterate::at(sample, parameters, None, monitor)?;
        Ok(Self { sample, monitor, working, here, hessian: Array2::zeros((0, 0)), anchor: None })
    }

    /// The loss and its gradient, a step short of the last fit.
    pub fn last_evaluation(&self) -> (f64, &Array2<f64>) {
        (self.here.loss, &self.here.gradient)
    }

    /// The fit, and the number of steps to it. A `guess` is 0 wherever the last fit was.
    pub fn minimize(
        &mut self,
        amounts: Amounts,
        guess: Option<Array2<f64>>,
        tolerance: f64,
    ) -> Result<(Array2<f64>, usize), Error> {
        if let Some(guess) = guess {
            self.admit(amounts);
            self.here = self.evaluate(guess, false)?;
        }
        let mut previous = f64::INFINITY;
        for iteration in 1..=MAX_ITERATIONS {
            if self.here.is_complete && self.admit(amounts) {
                previous = f64::INFINITY;
            }
            self.update_hessian(amounts)?;
            let (target, decrement, is_solved) = self.newton_point(amounts)?;
            if decrement > SLOW_CONTRACTION * previous {
                self.anchor = None;
            }
            let value = self.here.value(amounts);
            let is_small = is_solved && decrement <= tolerance * value;
            if is_small && self.here.is_complete && self.entrants(amounts).is_empty() {
                return Ok((target, iteration));
            }
            self.step_towards(target, amounts, Ray { value, slope: -decrement })?;
            previous = decrement;
        }
        Err(Error::NotConverged)
    }

    /// The coordinates outside the working set that would leave 0, each with its gradient's size.
    fn entrants(&self, amounts: Amounts) -> Vec<(usize, f64)> {
        let (terms, mut is_working) =
            (self.sample.shape().1, vec![false; self.here.gradient.len()]);
        self.working.iter().for_each(|&coordinate| is_working[coordinate] = true);
        let pulls = cells(&self.here.gradient).iter().map(|pull| pull.abs()).enumerate();
        pulls
            .filter(|&(at, pull)| pull > amounts.lasso && !is_working[at] && at % terms > 0)
            .collect()
    }

    /// Adds the strongest entrants to the working set, and says whether there were any.
    fn admit(&mut self, amounts: Amounts) -> bool {
        let mut entrants = self.entrants(amounts);
        if amounts.lasso > 0.0 {
            entrants.sort_by(|a, b| b.1.total_cmp(&a.1));
            entrants.truncate(self.working.len().max(LEAST_GROWTH));
        }
        self.working.extend(entrants.iter().map(|&(coordinate, _)| coordinate));
        !entrants.is_empty()
    }

    /// Extends it to the whole working set. A stale one starts afresh, without the idle coordinates.
    fn update_hessian(&mut self, amounts: Amounts) -> Result<(), Halt> {
        let Iterate { parameters, gradient, .. } = &self.here;
        if self.anchor.is_none() {
            self.working.retain(|&at| {
                at % parameters.ncols() == 0
                    || cells(parameters)[at] != 0.0
                    || cells(gradient)[at].abs() > FAR_FROM_ENTERING * amounts.lasso
            });
            self.hessian = Array2::zeros((0, 0));
        }
        let anchor = self.anchor.get_or_insert_with(|| parameters.clone());
        let (known, size) = (self.hessian.nrows(), self.working.len());
        if known == size {
            return Ok(());
        }
        self.monitor.reserve(3.0 * 8.0 * (size as f64).powi(2))?;
        let rows = self.sample.hessian_rows(anchor, &self.working, known, self.monitor)?;
        let mut hessian = Array2::zeros((size, size));
        hessian.slice_mut(s![..known, ..known]).assign(&self.hessian);
        for (i, row) in (known..).zip(rows.outer_iter()) {
            hessian.slice_mut(s![i, ..i]).assign(&row.slice(s![..i]));
            hessian.slice_mut(s![..i, i]).assign(&row.slice(s![..i]));
            hessian[[i, i]] = row[i].max(0.0) + DAMPING * self.sample.weight;
        }
        self.hessian = hessian;
        Ok(())
    }

    /// The minimum of the quadratic model, the Newton decrement, and whether they were fully found.
    fn newton_point(&self, amounts: Amounts) -> Result<(Array2<f64>, f64, bool), Halt> {
        let Iterate { parameters, gradient, .. } = &self.here;
        let gather = |all| Vec::from_iter(self.working.iter().map(|&at| cells(all)[at]));
        let penalty = |&at: &usize| match at % parameters.ncols() {
            0 => Amounts { ridge: 0.0, lasso: 0.0 },
            _ => amounts,
        };
        let penalties = self.working.iter().map(penalty).collect();
        let model =
            Quadratic::new(self.hessian.view(), penalties, gather(parameters), gather(gradient));
        let found = model.minimize(self.monitor)?;
        let mut target = parameters.clone();
        let places = target.as_slice_mut().expect("parameters are row-major");
        self.working.iter().zip(found.point).for_each(|(&at, value)| places[at] = value);
        Ok((target, found.decrement, found.is_solved))
    }

    fn step_towards(
        &mut self,
        target: Array2<f64>,
        amounts: Amounts,
        ray: Ray,
    ) -> Result<(), Error> {
        let (step, is_near) =
            (&target - &self.here.parameters, -ray.slope < NEARLY_THERE * ray.value);
        let found = line_search(ray.value, self.sample.weight).backtrack(ray, 1.0, |length| {
            let next = self.evaluate(&target - &step * (1.0 - length), is_near)?;
            let value = next.value(amounts);
            Ok::<_, Halt>(Trial::new(next, value))
        })?;
        let (trial, length) = found.ok_or(Error::NotConverged)?;
        self.here = trial.point;
        if length < 1.0 {
            self.anchor = None;
        }
        Ok(())
    }

    /// The whole gradient is found if it is wanted, or if the working set is most of it anyway.
    fn evaluate(&self, parameters: Array2<f64>, wants_all: bool) -> Result<Iterate, Halt> {
        let is_complete = wants_all || 2 * self.working.len() >= parameters.len();
        let wanted = (!is_complete).then_some(&self.working[..]);
        Iterate::at(self.sample, parameters, wanted, self.monitor)
    }
}

impl Iterate {
    /// With the gradient in the `wanted` coordinates, or by default in all.
    fn at(
        sample: &Standardized,
        parameters: Array2<f64>,
        wanted: Option<&[usize]>,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let (loss, gradient) = match wanted {
            Some(wanted) => sample.evaluate(&parameters, wanted, monitor)?,
            None => sample.evaluate(&parameters, &Vec::from_iter(0..parameters.len()), monitor)?,
        };
        Ok(Self { parameters, loss, gradient, is_complete: wanted.is_none() })
    }

    fn value(&self, Amounts { ridge, lasso }: Amounts) -> f64 {
        let slopes = self.parameters.slice(s![.., 1..]);
        slopes.fold(self.loss, |sum, slope| sum + slope.abs() * (lasso + ridge * slope.abs() / 2.0))
    }
}

fn cells(matrix: &Array2<f64>) -> &[f64] {
    matrix.as_slice().expect("parameters are row-major")
}
