//! Descends by limited-memory BFGS, whose steps cost no more than the period is long.
//!
//! The curvatures along weights and states differ by many powers of ten, and change with the
//! weights. So the descent goes in rounds, each of which measures them afresh.

use std::collections::VecDeque;

use ndarray::Array1;

use super::objective::Objective;
use crate::kernels::exec::monitor::{Halt, Monitor};

const REMEMBERED_STEPS: usize = 8;
/// Rounds start short, while the weights still move far, and double in length up to a limit.
const FIRST_ROUND: usize = 12;
const LONGEST_ROUND: usize = 200;
const MAX_ROUNDS: usize = 60;
/// The share of the fall that the slope promises which a step must deliver (Armijo's rule).
const SUFFICIENT_FALL: f64 = 1e-4;
const MAX_BACKTRACKS: usize = 30;

pub struct Descent {
    pub point: Vec<f64>,
    pub value: f64,
    pub converged: bool,
}

/// Has converged when the steps of a whole round gain on average no more than `tolerance`, a share
/// of the value.
pub fn descend(
    objective: &mut Objective,
    start: Vec<f64>,
    tolerance: f64,
    monitor: &dyn Monitor,
) -> Result<Descent, Halt> {
    let value = objective.value(&start);
    let mut descent = Descent { point: start, value, converged: false };
    let mut steps = FIRST_ROUND;
    for _ in 0..if value.is_finite() { MAX_ROUNDS } else { 0 } {
        let before = descent.value;
        descent.run_round(objective, steps, tolerance, monitor)?;
        if before - descent.value <= steps as f64 * tolerance * before {
            descent.converged = true;
            break;
        }
        steps = LONGEST_ROUND.min(2 * steps);
    }
    Ok(descent)
}

impl Descent {
    fn run_round(
        &mut self,
        objective: &mut Objective,
        steps: usize,
        tolerance: f64,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        self.value = objective.value(&self.point);
        let gradient = objective.gradient(&self.point);
        let flatness = objective.flatness(&self.point, self.value, &gradient).into();
        let mut memory = Memory { flatness, lessons: VecDeque::new() };
        let (mut gradient, mut idle_steps) = (Array1::from(gradient), 0);
        for _ in 0..steps {
            monitor.check()?;
            let (before, direction) = (self.value, memory.direction(&gradient));
            let promised = -direction.dot(&gradient);
            let Some(step) = self.step_along(objective, direction, promised) else { break };
            let next = Array1::from(objective.gradient(&self.point));
            memory.learn(step, &next - &gradient);
            gradient = next;
            idle_steps = if before - self.value <= tolerance * before { idle_steps + 1 } else { 0 };
            if idle_steps == 3 {
                break;
            }
        }
        Ok(())
    }

    /// Moves to a lower point, if there is one, and returns the move.
    fn step_along(
        &mut self,
        objective: &mut Objective,
        mut step: Array1<f64>,
        mut promised: f64,
    ) -> Option<Array1<f64>> {
        for _ in 0..MAX_BACKTRACKS {
            if promised.is_nan() || promised <= f64::EPSILON * self.value {
                break;
            }
            let point: Vec<f64> = self.point.iter().zip(&step).map(|(x, d)| x + d).collect();
            let value = objective.value(&point);
            let fall = self.value - value;
            if fall >= SUFFICIENT_FALL * promised {
                (self.point, self.value) = (point, value);
                return Some(step);
            }
            // The lowest point of the parabola through what is known.
            let lowest = promised / (2.0 * (promised - fall));
            let shortening = if lowest > 0.1 { lowest } else { 0.1 };
            step *= shortening;
            promised *= shortening;
        }
        None
    }
}

/// Stands in for the inverse Hessian: a diagonal, corrected by the latest steps.
struct Memory {
    flatness: Array1<f64>,
    /// The latest first.
    lessons: VecDeque<Lesson>,
}

struct Lesson {
    step: Array1<f64>,
    /// Of the gradient, over the step.
    change: Array1<f64>,
    curvature: f64,
}

impl Memory {
    fn learn(&mut self, step: Array1<f64>, change: Array1<f64>) {
        let curvature = step.dot(&change);
        if curvature > 0.0 {
            self.flatness *= curvature / (&self.flatness * &change).dot(&change);
            self.lessons.truncate(REMEMBERED_STEPS - 1);
            self.lessons.push_front(Lesson { step, change, curvature });
        } else {
            // The ground curves downwards, so longer steps are safe.
            self.flatness *= 2.0;
            self.lessons.clear();
        }
    }

    /// Nocedal's two-loop recursion.
    fn direction(&self, gradient: &Array1<f64>) -> Array1<f64> {
        let mut direction = -gradient;
        let mut shares = [0.0; REMEMBERED_STEPS];
        for (lesson, share) in self.lessons.iter().zip(&mut shares) {
            *share = lesson.step.dot(&direction) / lesson.curvature;
            direction.scaled_add(-*share, &lesson.change);
        }
        direction *= &self.flatness;
        for (lesson, share) in self.lessons.iter().zip(shares).rev() {
            let excess = lesson.change.dot(&direction) / lesson.curvature;
            direction.scaled_add(share - excess, &lesson.step);
        }
        direction
    }
}
