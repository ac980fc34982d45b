//! The dual problem, solved a working set at a time.
//!
//! With each multiplier carrying its label's sign, classes and numbers pose one problem: maximise
//! `Σ target × value - ½ Σ Σ value × value × kernel`, with each value between 0 and its limit and
//! all of them summing to 0. A variable's *slope* is its target less the machine's output at its row.
//! At the optimum, nothing that can rise has a greater slope than something that can fall.
//!
//! Each round shrinks the problem to the variables that break that rule most, or come nearest to
//! it, and lets SMO work on those alone. Then one parallel pass brings all the slopes up to date.

use ndarray::{ArrayView2, Axis, aview1};

use super::expansion::{Term, collapse, evaluate};
use super::smo::Smo;
use super::{Error, Kernel, Settings};
use crate::kernels::monitor::{Halt, Monitor};
use crate::kernels::panels::{Panels, row};

/// The sizes of a working set. The larger bounds the cache of kernel values, at 128 MB.
const SMALLEST_SET: usize = 512;
const LARGEST_SET: usize = 4096;

/// A round on part of the variables ends when their violation has fallen to this share.
const ROUND_GOAL: f64 = 0.1;
const ROUND_STEPS_PER_VARIABLE: usize = 50;

/// The steps allowed to any problem, and for each variable of a large one.
const MOST_STEPS: usize = 20_000_000;
const MOST_STEPS_PER_VARIABLE: usize = 200;

/// When a machine's terms are this many times its targets, rounding is a visible part of the margin.
const MOST_CANCELLATION: f64 = 1e13;

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    target: f64,
    pub low: f64,
    pub high: f64,
    pub value: f64,
    pub slope: f64,
}

impl Variable {
    /// A variable at 0 that may go as far as `limit`, on either side.
    pub fn new(target: f64, limit: f64) -> Self {
        Self { target, low: limit.min(0.0), high: limit.max(0.0), value: 0.0, slope: target }
    }

    pub fn can_rise(&self) -> bool {
        self.value < self.high
    }

    pub fn can_fall(&self) -> bool {
        self.value > self.low
    }

    fn is_free(&self) -> bool {
        self.can_rise() && self.can_fall()
    }
}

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
        let (mut steps, most_steps) = (0, MOST_STEPS.max(MOST_STEPS_PER_VARIABLE * count));
        loop {
            let (rise, fall) = self.extreme_slopes();
            let violation = rise - fall;
            if violation < tol {
                let values = self.variables.iter().map(|variable| variable.value).enumerate();
                return Ok(Solution { terms: self.by_point(values), bias: self.bias(), steps });
            }
            if steps >= most_steps {
                return Err(Error::NotConverged { iterations: steps, violation });
            }
            if reports {
                let settled =
                    self.variables.iter().filter(|v| !(v.can_rise() && v.slope > fall + tol));
                monitor.report(settled.count(), count, Some(("violation", violation)));
            }

            let set = self.working_set(monitor)?;
            let goal =
                if set.len() == count { tol } else { (ROUND_GOAL * violation).max(tol / 2.0) };
            let rows = set.iter().map(|&at| row(self.points, at % self.points.nrows())).collect();
            let mut smo =
                Smo::new(kernel, rows, set.iter().map(|&at| self.variables[at]).collect());
            // A round counts as a step even if rounding has left it nothing to do.
            steps += smo.improve(goal, ROUND_STEPS_PER_VARIABLE * set.len(), monitor)?.max(1);
            self.adopt(&set, &smo.into_variables(), &panels, monitor)?;

            if c == f64::INFINITY {
                self.stretch(kernel_size)?;
            }
            if !self.variables.iter().all(|variable| variable.slope.is_finite()) {
                return Err(Error::Overflow);
            }
        }
    }

    /// The largest kernel value of a point with itself, in magnitude.
    fn kernel_size(&self) -> Result<f64, Error> {
        let points = (0..self.points.nrows()).map(|at| row(self.points, at));
        let size = points.map(|x| self.settings.kernel.value(x, x).abs()).fold(0.0, f64::max);
        if (4.0 * size).is_finite() { Ok(size) } else { Err(Error::Overflow) }
    }

    /// The greatest slope of what can rise, and the least of what can fall.
    fn extreme_slopes(&self) -> (f64, f64) {
        let rising = self.variables.iter().filter(|v| v.can_rise()).map(|v| v.slope);
        let falling = self.variables.iter().filter(|v| v.can_fall()).map(|v| v.slope);
        (rising.fold(f64::NEG_INFINITY, f64::max), falling.fold(f64::INFINITY, f64::min))
    }

    /// The steepest variables in either direction, ascending: enough for the free ones and more.
    fn working_set(&self, monitor: &dyn Monitor) -> Result<Vec<usize>, Halt> {
        let count = self.variables.len();
        let free = self.variables.iter().filter(|variable| variable.is_free()).count();
        // The cache gives way to a tight budget, since a smaller set reaches the same optimum.
        let affordable = (monitor.memory_budget() / 64.0).sqrt() as usize;
        let size = (3 * free).min(affordable).clamp(SMALLEST_SET, LARGEST_SET);
        monitor.reserve(8.0 * (size.min(count) as f64).powi(2))?;
        if count <= size {
            return Ok((0..count).collect());
        }
        let mut chosen = vec![false; count];
        for (sign, can_move) in
            [(-1.0, Variable::can_rise as fn(&_) -> _), (1.0, Variable::can_fall)]
        {
            let movable = self.variables.iter().enumerate().filter(|(_, v)| can_move(v));
            let mut ranked: Vec<_> = movable.map(|(at, v)| (sign * v.slope, at)).collect();
            if ranked.len() > size / 2 {
                ranked.select_nth_unstable_by(size / 2, |a, b| {
                    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
                });
            }
            ranked.iter().take(size / 2).for_each(|&(_, at)| chosen[at] = true);
        }
        Ok((0..count).filter(|&at| chosen[at]).collect())
    }

    /// Takes over a working set's new values, and updates every slope.
    fn adopt(
        &mut self,
        set: &[usize],
        improved: &[Variable],
        panels: &Panels,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        if set.len() == self.variables.len() {
            self.variables.copy_from_slice(improved);
            return Ok(());
        }
        let change = |(&at, new): (&usize, &Variable)| (at, new.value - self.variables[at].value);
        let mut changes = self.by_point(set.iter().zip(improved).map(change));
        set.iter().zip(improved).for_each(|(&at, new)| self.variables[at].value = new.value);

        let kernel = self.settings.kernel;
        let vectors = if kernel == Kernel::Linear {
            let weights = collapse(self.points, &std::mem::replace(&mut changes, vec![(0, 1.0)]));
            aview1(&weights).insert_axis(Axis(0)).to_owned()
        } else {
            let moved: Vec<usize> = changes.iter().map(|&(point, _)| point).collect();
            changes.iter_mut().enumerate().for_each(|(index, term)| term.0 = index);
            self.points.select(Axis(0), &moved)
        };
        let outputs = evaluate(kernel, vectors.view(), &[&changes], panels, monitor)?;
        for side in self.variables.chunks_mut(self.points.nrows()) {
            side.iter_mut().zip(&outputs).for_each(|(variable, output)| variable.slope -= output);
        }
        Ok(())
    }

    /// Sums amounts that are given by variable into the non-zero terms of the points.
    fn by_point(&self, amounts: impl Iterator<Item = (usize, f64)>) -> Vec<Term> {
        let mut sums = vec![0.0; self.points.nrows()];
        amounts.for_each(|(at, amount)| sums[at % self.points.nrows()] += amount);
        sums.into_iter().enumerate().filter(|&(_, sum)| sum != 0.0).collect()
    }

    /// Under a hard margin any multiple of the values is allowed, so this takes the best one. When
    /// there is no margin the values then grow geometrically, where SMO alone would creep for ever.
    fn stretch(&mut self, kernel_size: f64) -> Result<(), Error> {
        let sum = |term: fn(&Variable) -> f64| self.variables.iter().map(term).sum::<f64>();
        let gain = sum(|v| v.value * v.target);
        let curvature = sum(|v| v.value * (v.target - v.slope));
        let factor = (gain / curvature).max(1.0);
        let terms = factor * sum(|v| v.value.abs()) * kernel_size;
        let largest_target = self.variables.iter().map(|v| v.target.abs()).fold(0.0, f64::max);
        let bounded = curvature > 0.0 && terms < MOST_CANCELLATION * largest_target;
        if !bounded {
            return Err(Error::Inseparable { classes: None });
        }
        for variable in &mut self.variables {
            variable.value *= factor;
            variable.slope -= (factor - 1.0) * (variable.target - variable.slope);
        }
        Ok(())
    }

    /// The slope of the free variables; without any, the middle of the range that is left.
    fn bias(&self) -> f64 {
        let free = self.variables.iter().filter(|variable| variable.is_free());
        match free.clone().count() {
            0 => {
                let (rise, fall) = self.extreme_slopes();
                rise.midpoint(fall)
            }
            count => free.map(|variable| variable.slope).sum::<f64>() / count as f64,
        }
    }
}
