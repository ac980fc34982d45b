//! A quadratic with an elastic net's penalty, minimised to a few digits: the inner problem of a
//! proximal Newton step.
//!
//! Coordinate descent finds which slopes are 0. It crawls where inputs are closely related, so
//! conjugate gradients then move the others, as far as their signs hold.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::Amounts;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::add_scaled;
use crate::kernels::models::regress::soft_threshold;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};

const MAX_SWEEPS: usize = 2000;
/// Conjugate gradients take over when the signs have settled, and after so many sweeps anyway.
const MOST_SWEEPS_ALONE: usize = 8;
/// The search ends when a sweep gains this fraction of what the first one did.
const REDUCTION: f64 = 1e-4;
/// A change of this fraction of a value could be rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

pub struct Quadratic<'a> {
    /// Symmetric and positive definite, without the ridge.
    hessian: ArrayView2<'a, f64>,
    penalties: Vec<Amounts>,
    point: Vec<f64>,
    /// At `point`, with the ridge and without the lasso.
    gradient: Vec<f64>,
}

pub struct Minimum {
    pub point: Vec<f64>,
    /// The squared length of the step to it, by the Hessian.
    pub decrement: f64,
    pub is_solved: bool,
}

impl<'a> Quadratic<'a> {
    /// `gradient` is that of the loss at `point`.
    pub fn new(
        hessian: ArrayView2<'a, f64>,
        penalties: Vec<Amounts>,
        point: Vec<f64>,
        mut gradient: Vec<f64>,
    ) -> Self {
        for ((slope, value), penalty) in gradient.iter_mut().zip(&point).zip(&penalties) {
            *slope += penalty.ridge * value;
        }
        Self { hessian, penalties, point, gradient }
    }

    pub fn minimize(mut self, monitor: &dyn Monitor) -> Result<Minimum, Halt> {
        let (start, slopes) = (self.point.clone(), self.gradient.clone());
        let is_solved = vectorized!(simd => descend(simd, &mut self, monitor))?;
        let change = |at: usize| (self.point[at] - start[at]) * (self.gradient[at] - slopes[at]);
        let decrement = (0..start.len()).map(change).sum::<f64>().max(0.0);
        Ok(Minimum { point: self.point, decrement, is_solved })
    }

    #[inline(always)]
    fn curvature(&self, at: usize) -> f64 {
        self.hessian[[at, at]] + self.penalties[at].ridge
    }

    /// Moves each coordinate in turn to its best value. Gives about twice the gain, and whether a
    /// slope has met the lasso's corner.
    #[inline(always)]
    fn sweep(&mut self) -> (f64, bool) {
        let (mut gain, mut has_turned) = (0.0, false);
        for at in 0..self.point.len() {
            let (Amounts { ridge, lasso }, curvature) = (self.penalties[at], self.curvature(at));
            let value = self.point[at];
            let best = soft_threshold(value - self.gradient[at] / curvature, lasso / curvature);
            let change = best - value;
            if change.abs() > ROUNDING * value.abs() {
                add_scaled(&mut self.gradient, change, row(self.hessian, at));
                self.gradient[at] += ridge * change;
                self.point[at] = best;
                gain += curvature * change * change;
                has_turned |= lasso > 0.0 && best * value <= 0.0;
            }
        }
        (gain, has_turned)
    }

    /// With Jacobi's preconditioner, until a sweep would gain no more than `enough`.
    #[inline(always)]
    fn conjugate_gradients<S: Simd>(
        &mut self,
        simd: S,
        enough: f64,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let size = self.point.len();
        let is_free = |&at: &usize| self.point[at] != 0.0 || self.penalties[at].lasso == 0.0;
        let free = Vec::from_iter((0..size).filter(is_free));
        let [mut direction, mut scaled, mut image] = [0; 3].map(|_| vec![0.0; size]);
        let mut previous = f64::INFINITY;
        for _ in 0..2 * free.len() {
            monitor.check()?;
            let mut squares = 0.0;
            for &at in &free {
                let slope = self.gradient[at] + self.penalties[at].lasso.copysign(self.point[at]);
                scaled[at] = -slope / self.curvature(at);
                squares -= slope * scaled[at];
            }
            if squares <= enough {
                break;
            }
            free.iter()
                .for_each(|&at| direction[at] = scaled[at] + squares / previous * direction[at]);
            previous = squares;
            for (at, image) in image.iter_mut().enumerate() {
                *image = dot(simd, row(self.hessian, at), &direction)
                    + self.penalties[at].ridge * direction[at];
            }
            let curvature = dot(simd, &direction, &image);
            if curvature <= 0.0 {
                break;
            }
            let corner = self.first_corner(&free, &direction, squares / curvature);
            let length = corner.map_or(squares / curvature, |(_, length)| length);
            add_scaled(&mut self.point, length, &direction);
            add_scaled(&mut self.gradient, length, &image);
            if let Some((at, _)) = corner {
                self.point[at] = 0.0;
                break;
            }
        }
        Ok(())
    }

    /// The first penalised slope to reach 0 along `direction`, and where, if that is within `reach`.
    #[inline(always)]
    fn first_corner(&self, free: &[usize], direction: &[f64], reach: f64) -> Option<(usize, f64)> {
        let crosses = |&&at: &&usize| {
            self.penalties[at].lasso > 0.0
                && self.point[at] * (self.point[at] + reach * direction[at]) <= 0.0
        };
        let corners = free.iter().filter(crosses).map(|&at| (at, -self.point[at] / direction[at]));
        corners.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// Says whether it reached the minimum.
#[simd]
fn descend<S: Simd>(simd: S, model: &mut Quadratic, monitor: &dyn Monitor) -> Result<bool, Halt> {
    let enough = REDUCTION * model.sweep().0;
    for sweeps in 1..MAX_SWEEPS {
        monitor.check()?;
        let (gain, has_turned) = model.sweep();
        if gain <= enough {
            return Ok(true);
        }
        if !has_turned || sweeps % MOST_SWEEPS_ALONE == 0 {
            model.conjugate_gradients(simd, enough / 2.0, monitor)?;
        }
    }
    Ok(false)
}
