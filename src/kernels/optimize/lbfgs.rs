//! Limited-memory BFGS (L-BFGS), for objectives with a gradient and many variables.
//!
//! Curvatures may differ by many powers of ten, and change along the way. So the method restarts in
//! rounds, each of which asks the objective for a fresh diagonal preconditioner.

use std::collections::VecDeque;

use ndarray::Array1;

use super::Minimum;
use super::line_search::{Armijo, Contraction, Ray, Trial};
use crate::kernels::exec::monitor::{Halt, Monitor};

const HISTORY: usize = 8;
/// Rounds start short, while the curvature still changes fast, and double in length up to a limit.
const FIRST_ROUND: usize = 12;
const LONGEST_ROUND: usize = 200;
const MAX_ROUNDS: usize = 60;
/// A round ends early after this many steps in a row that gain no more than the tolerance.
const MAX_IDLE_STEPS: usize = 3;
const LINE_SEARCH: Armijo =
    Armijo { contraction: Contraction::Quadratic, max_trials: 30, slack: 0.0 };

pub trait Objective {
    /// Positive, so that gains can be judged relative to it. Not finite out of bounds.
    fn value(&mut self, point: &[f64]) -> f64;

    /// At `point`, which is where `value` was last taken.
    fn gradient(&self, point: &[f64]) -> Vec<f64>;

    /// The diagonal of the initial inverse Hessian, H₀. A zero holds its variable fixed.
    fn initial_hessian(&mut self, point: &[f64], value: f64, gradient: &[f64]) -> Vec<f64>;
}

/// A local minimum. It has converged when the steps of a whole round gain on average no more than
/// `tolerance`, relative to the value.
pub fn minimize(
    objective: &mut impl Objective,
    start: Vec<f64>,
    tolerance: f64,
    monitor: &dyn Monitor,
) -> Result<Minimum, Halt> {
    let value = objective.value(&start);
    let mut best = Minimum { point: start, value, iterations: 0, converged: false };
    let mut steps = FIRST_ROUND;
    for _ in 0..if value.is_finite() { MAX_ROUNDS } else { 0 } {
        let before = best.value;
        run_round(objective, &mut best, steps, tolerance, monitor)?;
        if before - best.value <= steps as f64 * tolerance * before {
            best.converged = true;
            break;
        }
        steps = LONGEST_ROUND.min(2 * steps);
    }
    Ok(best)
}

fn run_round(
    objective: &mut impl Objective,
    best: &mut Minimum,
    steps: usize,
    tolerance: f64,
    monitor: &dyn Monitor,
) -> Result<(), Halt> {
    best.value = objective.value(&best.point);
    let gradient = objective.gradient(&best.point);
    let mut inverse =
        InverseHessian::new(objective.initial_hessian(&best.point, best.value, &gradient).into());
    let (mut gradient, mut idle_steps) = (Array1::from(gradient), 0);
    for _ in 0..steps {
        let direction = inverse.direction(&gradient);
        let ray = Ray { value: best.value, slope: direction.dot(&gradient) };
        let found = LINE_SEARCH.backtrack(ray, 1.0, |length| {
            monitor.check()?;
            let point = super::step_along(&best.point, &direction, length);
            let value = objective.value(&point);
            Ok(Trial::new(point, value))
        })?;
        let Some((trial, length)) = found else { break };
        (best.point, best.value) = (trial.point, trial.value);
        best.iterations += 1;

        let next = Array1::from(objective.gradient(&best.point));
        inverse.update(direction * length, &next - &gradient);
        gradient = next;
        let is_idle = ray.value - best.value <= tolerance * ray.value;
        idle_steps = if is_idle { idle_steps + 1 } else { 0 };
        if idle_steps == MAX_IDLE_STEPS {
            break;
        }
    }
    Ok(())
}

/// A diagonal, corrected by the latest curvature pairs.
pub struct InverseHessian {
    initial_hessian: Array1<f64>,
    /// The latest first.
    pairs: VecDeque<CurvaturePair>,
}

/// Nocedal's s and y.
struct CurvaturePair {
    step: Array1<f64>,
    gradient_change: Array1<f64>,
    /// Their dot product, which is positive.
    curvature: f64,
}

impl InverseHessian {
    pub fn new(initial_hessian: Array1<f64>) -> Self {
        Self { initial_hessian, pairs: VecDeque::new() }
    }

    pub fn update(&mut self, step: Array1<f64>, gradient_change: Array1<f64>) {
        let curvature = step.dot(&gradient_change);
        if curvature > 0.0 {
            let scaled = &self.initial_hessian * &gradient_change;
            self.initial_hessian *= curvature / scaled.dot(&gradient_change);
            self.pairs.truncate(HISTORY - 1);
            self.pairs.push_front(CurvaturePair { step, gradient_change, curvature });
        } else {
            // The objective is concave along the step, so longer steps are safe.
            self.initial_hessian *= 2.0;
            self.pairs.clear();
        }
    }

    /// The two-loop recursion.
    pub fn direction(&self, gradient: &Array1<f64>) -> Array1<f64> {
        let mut direction = -gradient;
        let mut alphas = [0.0; HISTORY];
        for (pair, alpha) in self.pairs.iter().zip(&mut alphas) {
            *alpha = pair.step.dot(&direction) / pair.curvature;
            direction.scaled_add(-*alpha, &pair.gradient_change);
        }
        direction *= &self.initial_hessian;
        for (pair, alpha) in self.pairs.iter().zip(alphas).rev() {
            let beta = pair.gradient_change.dot(&direction) / pair.curvature;
            direction.scaled_add(alpha - beta, &pair.step);
        }
        direction
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::{Strict, Unwatched};
    use crate::kernels::fixtures::assert_close;

    /// One more than Rosenbrock's function, with a third variable that is held fixed.
    struct Rosenbrock;

    impl Objective for Rosenbrock {
        fn value(&mut self, x: &[f64]) -> f64 {
            1.0 + 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2) + x[2]
        }

        fn gradient(&self, x: &[f64]) -> Vec<f64> {
            let gap = x[1] - x[0] * x[0];
            vec![-400.0 * gap * x[0] - 2.0 * (1.0 - x[0]), 200.0 * gap, 1.0]
        }

        fn initial_hessian(&mut self, _: &[f64], _: f64, _: &[f64]) -> Vec<f64> {
            vec![1e-3, 1e-3, 0.0]
        }
    }

    #[test]
    fn follows_a_curved_valley_and_can_be_stopped() {
        let run = |monitor| minimize(&mut Rosenbrock, vec![-1.2, 1.0, 0.5], 1e-14, monitor);
        let found = run(&Unwatched).unwrap();
        assert!(found.converged);
        assert_close(&found.point, &[1.0, 1.0, 0.5], 1e-5);
        assert_eq!(run(&Strict::STOPPED), Err(Halt::Interrupted));
    }
}
