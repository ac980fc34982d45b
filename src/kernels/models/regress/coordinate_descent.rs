//! The elastic net by cyclic coordinate descent on the Gram matrix, finished by an active-set method.
//!
//! Coordinate descent finds which slopes are zero. It crawls where inputs are closely related, so
//! the others are then solved for exactly.

use ndarray::{Array1, Array2};

use super::Error;
use super::elastic_net::{Penalty, TOLERANCE, soft_threshold};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::Whitening;

const MAX_ROUNDS: usize = 500;
const SWEEPS_PER_ROUND: usize = 50;
/// Keeps a step finite where the inputs depend on one another.
const DAMPING: f64 = 1e-11;

/// The slopes, from the standardised inputs' covariances with each other and with the target.
pub fn solve(
    mut gram: Array2<f64>,
    covariances: Array1<f64>,
    target_sd: f64,
    Penalty { ridge, lasso }: Penalty,
    monitor: &dyn Monitor,
) -> Result<Array1<f64>, Error> {
    gram.diag_mut().mapv_inplace(|cell| if cell > 0.0 { cell + ridge } else { 1.0 });
    let (slopes, descent) = (Array1::zeros(covariances.len()), covariances.clone());
    let mut solver = Solver { hessian: gram, covariances, lasso, slopes, descent };
    for _ in 0..MAX_ROUNDS {
        if solver.is_optimal(target_sd) {
            return Ok(solver.slopes);
        }
        if lasso > 0.0 {
            solver.sweep_while_shrinking(monitor)?;
        }
        while !solver.is_optimal(target_sd) && solver.newton_step(monitor)? == Step::StoppedAtZero {
        }
    }
    Err(Error::NotConverged)
}

/// `b @ hessian @ b / 2 - covariances @ b + lasso * sum(abs(b))`, and the current `b`.
struct Solver {
    hessian: Array2<f64>,
    covariances: Array1<f64>,
    lasso: f64,
    slopes: Array1<f64>,
    /// `covariances - hessian @ slopes`: the negative gradient of the smooth part.
    descent: Array1<f64>,
}

#[derive(PartialEq)]
enum Step {
    Finished,
    StoppedAtZero,
}

impl Solver {
    /// By the KKT conditions. Also clears the rounding that has gathered in the gradient.
    fn is_optimal(&mut self, target_sd: f64) -> bool {
        self.descent.assign(&self.covariances);
        for j in self.active_set() {
            self.descent.scaled_add(-self.slopes[j], &self.hessian.row(j));
        }
        let limit = TOLERANCE * (target_sd + self.slopes.abs().sum());
        (0..self.slopes.len()).all(|j| self.kkt_residual(j).abs() <= limit)
    }

    /// The negative of the smallest subgradient.
    fn kkt_residual(&self, j: usize) -> f64 {
        match self.slopes[j] {
            0.0 => soft_threshold(self.descent[j], self.lasso),
            slope => self.descent[j] - self.lasso.copysign(slope),
        }
    }

    fn active_set(&self) -> Vec<usize> {
        (0..self.slopes.len()).filter(|&j| self.slopes[j] != 0.0).collect()
    }

    /// Sweeps for as long as that turns slopes to zero, which a Newton step does only one at a time.
    fn sweep_while_shrinking(&mut self, monitor: &dyn Monitor) -> Result<(), Halt> {
        let mut before = usize::MAX;
        loop {
            for _ in 0..SWEEPS_PER_ROUND {
                monitor.check()?;
                self.sweep();
            }
            let now = self.active_set().len();
            if now >= std::mem::replace(&mut before, now) {
                return Ok(());
            }
        }
    }

    fn sweep(&mut self) {
        for (j, row) in self.hessian.outer_iter().enumerate() {
            let best =
                soft_threshold(self.descent[j] + row[j] * self.slopes[j], self.lasso) / row[j];
            if best != self.slopes[j] {
                self.descent.scaled_add(self.slopes[j] - best, &row);
                self.slopes[j] = best;
            }
        }
    }

    /// Moves the active slopes towards their best values, as far as the lasso's kinks allow.
    fn newton_step(&mut self, monitor: &dyn Monitor) -> Result<Step, Halt> {
        let has_kinks = self.lasso > 0.0;
        let active = if has_kinks { self.active_set() } else { (0..self.slopes.len()).collect() };
        let cell = |(i, j): (usize, usize)| {
            self.hessian[[active[i], active[j]]] + DAMPING * f64::from(i == j)
        };
        let hessian = Array2::from_shape_fn((active.len(), active.len()), cell);
        let Some(whitening) = Whitening::of_hessian(hessian.view(), 0.0, monitor)? else {
            return Ok(Step::Finished);
        };
        let step =
            whitening.solve(Array1::from_iter(active.iter().map(|&j| self.kkt_residual(j))).view());
        let crossings = active.iter().zip(&step).map(|(&j, step)| (j, -self.slopes[j] / step));
        let crossings = crossings.filter(|&(_, length)| has_kinks && length > 0.0 && length <= 1.0);
        let first = crossings.min_by(|a, b| a.1.total_cmp(&b.1));
        let length = first.map_or(1.0, |(_, length)| length);
        active.iter().zip(&step).for_each(|(&j, step)| self.slopes[j] += length * step);
        let Some((j, _)) = first else { return Ok(Step::Finished) };
        self.slopes[j] = 0.0;
        Ok(Step::StoppedAtZero)
    }
}
