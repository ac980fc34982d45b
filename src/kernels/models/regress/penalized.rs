//! Ridge, lasso and both, from the cross-products alone.
//!
//! Coordinate descent finds which slopes are zero. It crawls where inputs are closely related, so
//! the others are then solved for exactly.

use ndarray::{Array1, Array2, Axis, s};

use super::least_squares::evaluate;
use super::{Error, Fit, Problem, through_means, total_squares};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::Whitening;

const MAX_ROUNDS: usize = 500;
const SWEEPS_PER_ROUND: usize = 50;
/// The pull that may remain on a slope, as a share of the numbers that it is the difference of.
const TOLERANCE: f64 = 1e-13;
/// Keeps a step finite where the inputs depend on one another.
const DAMPING: f64 = 1e-11;

/// Neither is negative, and one is positive.
#[derive(Clone, Copy, Debug)]
pub struct Penalty {
    pub ridge: f64,
    pub lasso: f64,
}

/// Minimises `rss / 2n + ridge * sum(b^2) / 2 + lasso * sum(abs(b))` on inputs standardised by
/// their sample sd (about zero, without an intercept). Weights count as if their mean were 1.
pub fn penalized(problem: &Problem, penalty: Penalty, monitor: &dyn Monitor) -> Result<Fit, Error> {
    let moments = problem.moments(monitor)?;
    let (rows, products) = (problem.counted_rows() as f64, &moments.products / moments.weight);
    let variances = &products.diag().slice(s![..-1]) * (rows / (rows - 1.0).max(1.0));
    let factors =
        variances.mapv(|variance| if variance > 0.0 { variance.sqrt().recip() } else { 0.0 });
    let mut curvature = &products.slice(s![..-1, ..-1]) * &factors;
    curvature *= &factors.view().insert_axis(Axis(1));
    curvature.diag_mut().mapv_inplace(|cell| if cell > 0.0 { cell + penalty.ridge } else { 1.0 });
    let targets = &products.slice(s![-1, ..-1]) * &factors;
    let (slopes, pulls) = (Array1::zeros(targets.len()), targets.clone());
    let mut bowl = Bowl { curvature, targets, lasso: penalty.lasso, slopes, pulls };
    let spread = (total_squares(&moments) / moments.weight).sqrt();
    for _ in 0..MAX_ROUNDS {
        if bowl.is_settled(spread) {
            let slopes = bowl.slopes * factors;
            return evaluate(problem, &moments, through_means(&moments, slopes.view()), monitor);
        }
        if penalty.lasso > 0.0 {
            bowl.thin_out(monitor)?;
        }
        while !bowl.is_settled(spread) && bowl.slide(monitor)? == Slide::StoppedAtZero {}
    }
    Err(Error::NotConverged)
}

/// `b @ curvature @ b / 2 - targets @ b + lasso * sum(abs(b))`, and a point in it.
struct Bowl {
    curvature: Array2<f64>,
    targets: Array1<f64>,
    lasso: f64,
    slopes: Array1<f64>,
    /// `targets - curvature @ slopes`: the way down, but for the lasso.
    pulls: Array1<f64>,
}

#[derive(PartialEq)]
enum Slide {
    Finished,
    StoppedAtZero,
}

impl Bowl {
    /// Also clears the rounding that has gathered in the pulls.
    fn is_settled(&mut self, spread: f64) -> bool {
        self.pulls.assign(&self.targets);
        for j in self.nonzero() {
            self.pulls.scaled_add(-self.slopes[j], &self.curvature.row(j));
        }
        let limit = TOLERANCE * (spread + self.slopes.abs().sum());
        (0..self.slopes.len()).all(|j| self.net_pull(j).abs() <= limit)
    }

    fn net_pull(&self, j: usize) -> f64 {
        match self.slopes[j] {
            0.0 => self.shrink(self.pulls[j]),
            slope => self.pulls[j] - self.lasso.copysign(slope),
        }
    }

    fn shrink(&self, pull: f64) -> f64 {
        pull - pull.clamp(-self.lasso, self.lasso)
    }

    fn nonzero(&self) -> Vec<usize> {
        (0..self.slopes.len()).filter(|&j| self.slopes[j] != 0.0).collect()
    }

    /// Sweeps for as long as that turns slopes to zero, which a slide does only one at a time.
    fn thin_out(&mut self, monitor: &dyn Monitor) -> Result<(), Halt> {
        let mut before = usize::MAX;
        loop {
            for _ in 0..SWEEPS_PER_ROUND {
                monitor.check()?;
                self.sweep();
            }
            let now = self.nonzero().len();
            if now >= std::mem::replace(&mut before, now) {
                return Ok(());
            }
        }
    }

    fn sweep(&mut self) {
        for (j, row) in self.curvature.outer_iter().enumerate() {
            let best = self.shrink(self.pulls[j] + row[j] * self.slopes[j]) / row[j];
            if best != self.slopes[j] {
                self.pulls.scaled_add(self.slopes[j] - best, &row);
                self.slopes[j] = best;
            }
        }
    }

    /// Moves the free slopes towards their best values, as far as the lasso's kinks allow.
    fn slide(&mut self, monitor: &dyn Monitor) -> Result<Slide, Halt> {
        let has_kinks = self.lasso > 0.0;
        let free = if has_kinks { self.nonzero() } else { (0..self.slopes.len()).collect() };
        let cell = |(i, j): (usize, usize)| {
            self.curvature[[free[i], free[j]]] + DAMPING * f64::from(i == j)
        };
        let curvature = Array2::from_shape_fn((free.len(), free.len()), cell);
        let Some(whitening) = Whitening::of_curvature(curvature.view(), 0.0, monitor)? else {
            return Ok(Slide::Finished);
        };
        let step =
            whitening.solve(Array1::from_iter(free.iter().map(|&j| self.net_pull(j))).view());
        let crossings = free.iter().zip(&step).map(|(&j, step)| (j, -self.slopes[j] / step));
        let crossings = crossings.filter(|&(_, length)| has_kinks && length > 0.0 && length <= 1.0);
        let first = crossings.min_by(|a, b| a.1.total_cmp(&b.1));
        let length = first.map_or(1.0, |(_, length)| length);
        free.iter().zip(&step).for_each(|(&j, step)| self.slopes[j] += length * step);
        let Some((j, _)) = first else { return Ok(Slide::Finished) };
        self.slopes[j] = 0.0;
        Ok(Slide::StoppedAtZero)
    }
}
