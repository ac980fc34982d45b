//! The SVM's dual problem, solved by decomposition: a working set at a time.
//!
//! Each round shrinks the problem to some variables that are not yet optimal, or only just, and
//! lets SMO work on those alone. Then one parallel pass brings all the slopes up to date.

use ndarray::{ArrayView2, Axis, aview1};

use super::expansion::{Term, collapse, evaluate};
use super::matrix::KernelMatrix;
use super::smo::Smo;
use super::variables::{Variable, bias, extreme_slopes, working_set};
use super::{Error, Kernel, Settings};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::panels::{Panels, row};
use crate::kernels::stats::random::Random;

/// A round on part of the variables ends when their violation has fallen to this fraction.
const ROUND_GOAL: f64 = 0.3;
const ROUND_STEPS_PER_VARIABLE: usize = 50;

/// The steps allowed to any problem, and for each variable of a large one.
const MOST_STEPS: usize = 20_000_000;
const MOST_STEPS_PER_VARIABLE: usize = 200;

/// When a machine's terms are this many times its targets, rounding is a visible part of the margin.
const MOST_CANCELLATION: f64 = 1e13;

pub struct Problem<'a> {
    pub points: ArrayView2<'a, f64>,
    /// One for each point, or for regression two: the points in order, and then again.
    pub variables: Vec<Variable>,
    pub settings: &'a Settings,
}

pub struct Solution {
    pub terms: Vec<Term>,
    pub bias: f64,
    pub steps: usize,
}

impl Problem<'_> {
    /// `reports` says whether this problem's progress is that of the whole fit.
    pub fn solve(mut self, reports: bool, monitor: &dyn Monitor) -> Result<Solution, Error> {
        let Settings { kernel, c, tol } = *self.settings;
        let count = self.variables.len();
        let kernel_size = self.kernel_size()?;
        let panels = Panels::of(self.points);
        // The draws only choose the path to the optimum, so they need no seed from the user.
        let mut random = Random::new(0);
        let (mut steps, most_steps) = (0, MOST_STEPS.max(MOST_STEPS_PER_VARIABLE * count));
        let (mut matrix, mut kernel_values) = (None, 0.0);
        loop {
            let (rise, fall) = extreme_slopes(&self.variables);
            let violation = rise - fall;
            if violation < tol {
                return Ok(Solution { terms: self.terms(), bias: bias(&self.variables), steps });
            }
            if steps >= most_steps {
                return Err(Error::NotConverged { iterations: steps, violation });
            }
            if reports {
                let settled =
                    self.variables.iter().filter(|v| !(v.can_rise() && v.slope > fall + tol));
                monitor.report(settled.count(), count, Some(("violation", violation)));
            }

            let set = working_set(&self.variables, &mut random, monitor)?;
            let goal =
                if set.len() == count { tol } else { (ROUND_GOAL * violation).max(tol / 2.0) };
            if matrix.is_none() && KernelMatrix::pays(kernel, &panels, kernel_values, monitor) {
                matrix = Some(KernelMatrix::new(kernel, self.points, &panels, monitor)?);
            }
            let positions = set.iter().map(|&at| at % self.points.nrows()).collect();
            let variables = set.iter().map(|&at| self.variables[at]).collect();
            let mut smo =
                Smo::new(kernel, (self.points.view(), matrix.as_ref()), positions, variables);
            // A round counts as a step even if rounding has left it nothing to do.
            steps += smo.improve(goal, ROUND_STEPS_PER_VARIABLE * set.len(), monitor)?.max(1);
            kernel_values += smo.values_fetched() as f64;
            let moved =
                self.update(&set, &smo.into_variables(), (&panels, matrix.as_ref()), monitor)?;
            kernel_values += moved as f64 * panels.rows() as f64;

            if c == f64::INFINITY {
                self.rescale(kernel_size)?;
            }
            self.check_arithmetic()?;
        }
    }

    fn terms(&self) -> Vec<Term> {
        self.by_point(self.variables.iter().map(|variable| variable.value).enumerate())
    }

    /// Refuses to go on with slopes that have overflowed, or that are mostly rounding.
    fn check_arithmetic(&self) -> Result<(), Error> {
        if !self.variables.iter().all(|variable| variable.slope.is_finite()) {
            return Err(Error::Overflow);
        }
        let size: f64 =
            self.terms().iter().map(|&(at, value)| value.abs() * self.own_kernel(at)).sum();
        if size * f64::EPSILON > self.largest_target() { Err(Error::Imprecise) } else { Ok(()) }
    }

    /// The largest kernel value of a point with itself.
    fn kernel_size(&self) -> Result<f64, Error> {
        let size = (0..self.points.nrows()).map(|at| self.own_kernel(at)).fold(0.0, f64::max);
        if (4.0 * size).is_finite() { Ok(size) } else { Err(Error::Overflow) }
    }

    fn own_kernel(&self, point: usize) -> f64 {
        self.settings.kernel.value(row(self.points, point), row(self.points, point)).abs()
    }

    fn largest_target(&self) -> f64 {
        self.variables.iter().map(|variable| variable.target.abs()).fold(0.0, f64::max)
    }

    /// Takes over a working set's new values, and updates every slope. Gives the number of kernel
    /// rows that this took.
    fn update(
        &mut self,
        set: &[usize],
        improved: &[Variable],
        (panels, matrix): (&Panels, Option<&KernelMatrix>),
        monitor: &dyn Monitor,
    ) -> Result<usize, Halt> {
        if set.len() == self.variables.len() {
            self.variables.copy_from_slice(improved);
            return Ok(0);
        }
        let change = |(&at, new): (&usize, &Variable)| (at, new.value - self.variables[at].value);
        let changes = self.by_point(set.iter().zip(improved).map(change));
        set.iter().zip(improved).for_each(|(&at, new)| self.variables[at].value = new.value);

        let outputs = match matrix {
            Some(matrix) => matrix.combine(&changes),
            None => self.expand(&changes, panels, monitor)?,
        };
        for side in self.variables.chunks_mut(self.points.nrows()) {
            side.iter_mut().zip(&outputs).for_each(|(variable, output)| variable.slope -= output);
        }
        Ok(changes.len())
    }

    /// `Σ coefficient × kernel(term's point, point)` for each point.
    fn expand(
        &self,
        terms: &[Term],
        panels: &Panels,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>, Halt> {
        let kernel = self.settings.kernel;
        let (vectors, terms) = if kernel == Kernel::Linear {
            (aview1(&collapse(self.points, terms)).insert_axis(Axis(0)).to_owned(), vec![(0, 1.0)])
        } else {
            let (moved, coefficients): (Vec<usize>, Vec<f64>) = terms.iter().copied().unzip();
            (self.points.select(Axis(0), &moved), coefficients.into_iter().enumerate().collect())
        };
        Ok(evaluate(kernel, vectors.view(), &[&terms], panels, monitor)?.into_flat().to_vec())
    }

    /// Sums amounts that are given by variable into the non-zero terms of the points.
    fn by_point(&self, amounts: impl Iterator<Item = (usize, f64)>) -> Vec<Term> {
        let mut sums = vec![0.0; self.points.nrows()];
        amounts.for_each(|(at, amount)| sums[at % self.points.nrows()] += amount);
        sums.into_iter().enumerate().filter(|&(_, sum)| sum != 0.0).collect()
    }

    /// Under a hard margin any multiple of the values is allowed, so this takes the best one. When
    /// there is no margin the values then grow geometrically, where SMO alone would creep for ever.
    fn rescale(&mut self, kernel_size: f64) -> Result<(), Error> {
        let sum = |term: fn(&Variable) -> f64| self.variables.iter().map(term).sum::<f64>();
        let gain = sum(|v| v.value * v.target);
        let curvature = sum(|v| v.value * (v.target - v.slope));
        let factor = (gain / curvature).max(1.0);
        let terms = factor * sum(|v| v.value.abs()) * kernel_size;
        let bounded = curvature > 0.0 && terms < MOST_CANCELLATION * self.largest_target();
        if !bounded {
            return Err(Error::Inseparable { classes: None });
        }
        for variable in &mut self.variables {
            variable.value *= factor;
            variable.slope -= (factor - 1.0) * (variable.target - variable.slope);
        }
        Ok(())
    }
}
