//! Backtracking line search with Armijo's sufficient-decrease condition.

/// Armijo's c₁: the fraction of the decrease that the slope predicts which a step must deliver.
const SUFFICIENT_DECREASE: f64 = 1e-4;

/// The objective at the start of a search direction.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub value: f64,
    /// The directional derivative, which is negative along a descent direction.
    pub slope: f64,
}

/// How a rejected step is shortened.
#[derive(Clone, Copy, Debug)]
pub enum Contraction {
    Halve,
    /// To the minimum of the interpolating parabola, kept between a tenth and a half of the step.
    Quadratic,
}

#[derive(Clone, Copy, Debug)]
pub struct Armijo {
    pub contraction: Contraction,
    pub max_trials: usize,
    /// An increase up to this size is put down to rounding.
    pub slack: f64,
}

/// The objective at one step length, with whatever the caller wants back if the step is accepted.
#[derive(Debug)]
pub struct Trial<T> {
    pub point: T,
    /// Not finite if the point is out of bounds.
    pub value: f64,
    /// Accepts the step whatever its value. A convex objective whose slope is still negative has
    /// decreased, even if rounding hides it.
    pub is_known_lower: bool,
}

impl<T> Trial<T> {
    /// One that is judged by its value alone.
    pub fn new(point: T, value: f64) -> Self {
        Self { point, value, is_known_lower: false }
    }
}

impl Armijo {
    /// Shortens the step from `length` until it decreases the objective enough, and gives that
    /// trial with its length. `None` if the trials run out, or no decrease could show any more.
    pub fn backtrack<T, E>(
        &self,
        ray: Ray,
        mut length: f64,
        mut try_length: impl FnMut(f64) -> Result<Trial<T>, E>,
    ) -> Result<Option<(Trial<T>, f64)>, E> {
        for _ in 0..self.max_trials {
            let predicted = -ray.slope * length;
            if predicted.is_nan() || predicted + self.slack <= f64::EPSILON * ray.value.abs() {
                break;
            }
            let trial = try_length(length)?;
            let is_feasible = trial.value.is_finite();
            let decrease = if is_feasible { ray.value - trial.value } else { f64::NEG_INFINITY };
            let is_sufficient = decrease + self.slack >= SUFFICIENT_DECREASE * predicted;
            if is_sufficient || is_feasible && trial.is_known_lower {
                return Ok(Some((trial, length)));
            }
            length *= match self.contraction {
                Contraction::Halve => 0.5,
                Contraction::Quadratic => {
                    (predicted / (2.0 * (predicted - decrease))).clamp(0.1, 0.5)
                }
            };
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HALVING: Armijo = Armijo { contraction: Contraction::Halve, max_trials: 30, slack: 0.0 };
    const RAY: Ray = Ray { value: 1.0, slope: -10.0 };

    fn accepted(search: Armijo, ray: Ray, objective: fn(f64) -> f64) -> Option<f64> {
        let found = search.backtrack(ray, 1.0, |t| Ok::<_, ()>(Trial::new((), objective(t))));
        found.unwrap().map(|(_, length)| length)
    }

    #[test]
    fn interpolation_lands_on_the_minimum_of_a_parabola() {
        let parabola = |t: f64| (5.0 * t - 1.0).powi(2);
        let quadratic = Armijo { contraction: Contraction::Quadratic, ..HALVING };
        assert_eq!(accepted(quadratic, RAY, parabola), Some(0.2));
        assert_eq!(accepted(HALVING, RAY, parabola), Some(0.25));
    }

    #[test]
    fn backs_away_from_points_out_of_bounds() {
        assert_eq!(accepted(HALVING, RAY, |t| if t > 0.2 { f64::NAN } else { 0.0 }), Some(0.125));
        assert_eq!(accepted(HALVING, RAY, |_| f64::NEG_INFINITY), None);
    }

    #[test]
    fn a_decrease_that_rounding_hides_needs_slack_or_other_evidence() {
        let flat = Ray { value: 1.0, slope: -1e-18 };
        assert_eq!(accepted(HALVING, flat, |_| 1.0), None);
        assert_eq!(accepted(Armijo { slack: 1e-13, ..HALVING }, flat, |_| 1.0), Some(1.0));
        let known = |_| Ok::<_, ()>(Trial { point: (), value: 1.0, is_known_lower: true });
        assert!(HALVING.backtrack(RAY, 1.0, known).unwrap().is_some());
    }
}
