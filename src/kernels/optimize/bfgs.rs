//! BFGS with finite-difference gradients, for a smooth function of a few variables.
//!
//! The arguments should be scaled so that a change of 1 is a large one. A function marks a point as
//! out of bounds by a value that is not finite, and stops the work by returning an error.

use ndarray::{Array1, Array2};

use super::finite_differences::{Scheme, gradient};
use super::line_search::{Armijo, Contraction, Ray, Trial};
use super::{Minimum, step_along};

/// No argument moves further at once: a long step can land on a plateau and never return.
const MAX_STEP: f64 = 1.0;
/// A step that delivers this fraction of the decrease that its slope predicts is worth extending.
const NEARLY_LINEAR: f64 = 0.8;
const LINE_SEARCH: Armijo =
    Armijo { contraction: Contraction::Quadratic, max_trials: 20, slack: 0.0 };

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A decrease in the function's value that is too small to matter. Positive.
    pub tolerance: f64,
    pub max_iterations: usize,
}

/// A local minimum, by the quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno.
///
/// Gradients come from forward differences until progress stalls, and then from central ones.
pub fn minimize<E>(
    mut function: impl FnMut(&[f64]) -> Result<f64, E>,
    start: &[f64],
    settings: Settings,
) -> Result<Minimum, E> {
    let (mut point, mut value) = (start.to_vec(), function(start)?);
    if !value.is_finite() {
        return Ok(Minimum { point, value, iterations: 0, converged: false });
    }
    let mut scheme = Scheme::Forward;
    let mut slopes = gradient(&mut function, &point, value, scheme)?;
    let mut inverse_hessian = Array2::eye(start.len());
    let mut is_updated = false;
    for iterations in 1..=settings.max_iterations {
        let direction = -inverse_hessian.dot(&slopes);
        let ray = Ray { value, slope: direction.dot(&slopes) };
        let found = line_search(&mut function, &point, &direction, ray)?;
        let is_stuck = found.is_none();
        if let Some(next) = found {
            let next_slopes = gradient(&mut function, &next.point, next.value, scheme)?;
            let step = next.point.iter().zip(&point).map(|(to, from)| to - from).collect();
            is_updated |= update(&mut inverse_hessian, &step, &(&next_slopes - &slopes));
            (point, value, slopes) = (next.point, next.value, next_slopes);
        }
        let (decrease, predicted) = (ray.value - value, -ray.slope);
        if decrease > settings.tolerance {
            continue;
        }
        if scheme == Scheme::Forward {
            scheme = Scheme::Central;
            slopes = gradient(&mut function, &point, value, scheme)?;
        } else if predicted <= settings.tolerance || !is_updated {
            return Ok(Minimum { point, value, iterations, converged: true });
        } else if is_stuck || decrease < predicted / 100.0 {
            (inverse_hessian, is_updated) = (Array2::eye(start.len()), false);
        }
    }
    Ok(Minimum { point, value, iterations: settings.max_iterations, converged: false })
}

/// Backtracks to a lower point, and then extends the step while the function is nearly linear: a
/// longer one gains more, and says more about the curvature.
fn line_search<E>(
    function: &mut impl FnMut(&[f64]) -> Result<f64, E>,
    from: &[f64],
    direction: &Array1<f64>,
    ray: Ray,
) -> Result<Option<Trial<Vec<f64>>>, E> {
    let mut try_length = |length: f64| {
        let point = step_along(from, direction, length);
        function(&point).map(|value| Trial::new(point, value))
    };
    let longest = MAX_STEP / direction.fold(0.0, |most, d| d.abs().max(most));
    let found = LINE_SEARCH.backtrack(ray, longest.min(1.0), &mut try_length)?;
    let Some((mut best, mut length)) = found else { return Ok(None) };
    while ray.value - best.value > NEARLY_LINEAR * length * -ray.slope && length < longest {
        length = longest.min(3.0 * length);
        let further = try_length(length)?;
        if !further.value.is_finite() || further.value >= best.value {
            break;
        }
        best = further;
    }
    Ok(Some(best))
}

/// The BFGS update, skipped when the function does not curve upwards along the step.
fn update(inverse: &mut Array2<f64>, step: &Array1<f64>, change: &Array1<f64>) -> bool {
    let curvature = step.dot(change);
    let curves_up = curvature > 1e-10 * (step.dot(step) * change.dot(change)).sqrt();
    if curves_up {
        let image = inverse.dot(change);
        let stretch = 1.0 + change.dot(&image) / curvature;
        for ((i, j), cell) in inverse.indexed_iter_mut() {
            let crossed = image[i] * step[j] + step[i] * image[j];
            *cell += (stretch * step[i] * step[j] - crossed) / curvature;
        }
    }
    curves_up
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTINGS: Settings = Settings { tolerance: 1e-12, max_iterations: 200 };

    fn rosenbrock(x: &[f64]) -> Result<f64, ()> {
        Ok(100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2))
    }

    #[test]
    fn follows_a_curved_valley() {
        let found = minimize(rosenbrock, &[-1.2, 1.0], SETTINGS).unwrap();
        assert!(found.converged && found.point.iter().all(|x| (x - 1.0).abs() < 1e-5), "{found:?}");
    }

    #[test]
    fn stays_within_bounds() {
        let function = |x: &[f64]| Ok::<_, ()>(100.0 * x[0] - x[0].ln());
        let found = minimize(function, &[0.7], SETTINGS).unwrap();
        assert!(found.converged && (found.point[0] - 0.01).abs() < 1e-6, "{found:?}");
        assert!(!minimize(function, &[-1.0], SETTINGS).unwrap().converged);
    }

    #[test]
    fn says_when_there_is_no_minimum_and_passes_errors_on() {
        assert!(!minimize(|x| Ok::<_, ()>(x[0]), &[0.0], SETTINGS).unwrap().converged);
        assert_eq!(minimize(|_| Err("stop"), &[0.0], SETTINGS), Err("stop"));
    }
}
