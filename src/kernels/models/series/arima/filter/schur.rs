//! Schur's algorithm (the Chandrasekhar recursions): the Kalman gains of a stationary series without
//! gaps. Each step changes the window's covariance by a matrix of rank one, and only that is followed.

use super::{Gains, SETTLED};
use crate::kernels::models::series::arima::{Polynomial, Process};

pub struct Schur<'a> {
    ar: &'a Polynomial,
    /// Between the present prediction error and the window.
    covariances: Vec<f64>,
    /// The direction of the change after time `t` is the window of this that starts at `t`.
    changes: Vec<f64>,
    settled_variance: f64,
    settled_steps: usize,
}

impl<'a> Schur<'a> {
    pub fn new(process: &'a Process, length: usize) -> Option<Self> {
        let window = process.window();
        let mut covariances = process.autocovariances(window + 1)?;
        let mut changes = covariances[1..].to_vec();
        changes.resize(length + window, 0.0);
        covariances.truncate(window);
        let settled_variance = 1.0 + SETTLED + 4.0 * f64::EPSILON * covariances[0];
        Some(Self { ar: &process.ar, covariances, changes, settled_variance, settled_steps: 0 })
    }
}

impl Gains for Schur<'_> {
    fn knows_shocks(&self) -> bool {
        self.settled_steps >= self.covariances.len()
    }

    #[inline(always)]
    fn step(&mut self, t: usize) -> (f64, &[f64]) {
        let window = self.covariances.len();
        if self.covariances[0] <= self.settled_variance {
            self.settled_steps += 1;
        } else if t > 0 {
            let change = &mut self.changes[t - 1..][..=window];
            let partial = change[0] / self.covariances[0];
            for (c, d) in self.covariances.iter_mut().zip(change.iter_mut()) {
                (*c, *d) = (*c - partial * *d, *d - partial * *c);
            }
            change[window] = self.ar.next_after(&change[..window]);
        }
        (self.covariances[0], &self.covariances)
    }
}
