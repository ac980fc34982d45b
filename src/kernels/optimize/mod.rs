//! Minimises a smooth function of a few numbers from its values alone, and measures its curvature.
//!
//! The arguments should be scaled so that a change of 1 is a large one. A function marks a point as
//! out of bounds by a value that is not finite, and stops the work by returning an error.

pub mod conjugate_gradient;
pub mod line_search;
pub mod stepwise;

use ndarray::{Array1, Array2, Axis};

const FORWARD_STEP: f64 = 1e-7;
const CENTRAL_STEP: f64 = 1e-5;
const CURVATURE_STEP: f64 = 4e-5;
/// No argument moves further at once: a long leap can land on a plateau and never return.
const LONGEST_MOVE: f64 = 1.0;
/// The share of the fall that the slope promises which a step must deliver (Armijo's rule).
const SUFFICIENT_FALL: f64 = 1e-4;
const MAX_BACKTRACKS: usize = 20;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A fall in the function's value that is too small to matter. Positive.
    pub tolerance: f64,
    pub max_iterations: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Minimum {
    pub point: Vec<f64>,
    pub value: f64,
    pub iterations: usize,
    /// False when the iterations ran out, or the start was out of bounds.
    pub converged: bool,
}

/// A local minimum, by the quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno.
///
/// Slopes come from forward differences until progress stalls, and then from central ones, which
/// cost twice as much and are accurate enough to finish.
pub fn minimize<E>(
    mut function: impl FnMut(&[f64]) -> Result<f64, E>,
    start: &[f64],
    settings: Settings,
) -> Result<Minimum, E> {
    let mut here = Probe { point: start.to_vec(), value: function(start)? };
    if !here.value.is_finite() {
        return Ok(here.into_minimum(0, false));
    }
    let mut differences = Differences::Forward;
    let mut slope = gradient(&mut function, &here, differences)?;
    let mut inverse_hessian = Array2::eye(start.len());
    let mut has_learnt = false;
    for iteration in 1..=settings.max_iterations {
        let direction = -inverse_hessian.dot(&slope);
        let promised = -direction.dot(&slope);
        let found = search_line(&mut function, &here, &direction, promised)?;
        let is_stuck = found.is_none();
        let mut fall = 0.0;
        if let Some(next) = found {
            let next_slope = gradient(&mut function, &next, differences)?;
            let step = next.point.iter().zip(&here.point).map(|(to, from)| to - from).collect();
            has_learnt |= learn_curvature(&mut inverse_hessian, &step, &(&next_slope - &slope));
            fall = here.value - next.value;
            (here, slope) = (next, next_slope);
        }
        if fall > settings.tolerance {
            continue;
        }
        if differences == Differences::Forward {
            differences = Differences::Central;
            slope = gradient(&mut function, &here, differences)?;
        } else if promised <= settings.tolerance || !has_learnt {
            return Ok(here.into_minimum(iteration, true));
        } else if is_stuck || fall < promised / 100.0 {
            (inverse_hessian, has_learnt) = (Array2::eye(start.len()), false);
        }
    }
    Ok(here.into_minimum(settings.max_iterations, false))
}

/// Second derivatives by central differences. Not finite where a step goes out of bounds.
pub fn hessian<E>(
    mut function: impl FnMut(&[f64]) -> Result<f64, E>,
    point: &[f64],
) -> Result<Array2<f64>, E> {
    let centre = function(point)?;
    let mut curvature_along = |axes: &[usize]| {
        let mut sum = -2.0 * centre;
        for step in [CURVATURE_STEP, -CURVATURE_STEP] {
            let mut moved = point.to_vec();
            axes.iter().for_each(|&axis| moved[axis] += step);
            sum += function(&moved)?;
        }
        Ok(sum / (CURVATURE_STEP * CURVATURE_STEP))
    };
    let mut hessian = Array2::zeros((point.len(), point.len()));
    for i in 0..point.len() {
        hessian[[i, i]] = curvature_along(&[i])?;
        for j in 0..i {
            let mixed = (curvature_along(&[i, j])? - hessian[[i, i]] - hessian[[j, j]]) / 2.0;
            (hessian[[i, j]], hessian[[j, i]]) = (mixed, mixed);
        }
    }
    Ok(hessian)
}

/// First derivatives by central differences: a row for each of the function's `outputs` results,
/// and a column for each argument.
pub fn jacobian<E>(
    mut function: impl FnMut(&[f64]) -> Result<Array1<f64>, E>,
    point: &[f64],
    outputs: usize,
) -> Result<Array2<f64>, E> {
    let mut jacobian = Array2::zeros((outputs, point.len()));
    for (axis, mut column) in jacobian.axis_iter_mut(Axis(1)).enumerate() {
        let ahead = function(&nudged(point, axis, CENTRAL_STEP))?;
        let behind = function(&nudged(point, axis, -CENTRAL_STEP))?;
        column.assign(&((ahead - behind) / (2.0 * CENTRAL_STEP)));
    }
    Ok(jacobian)
}

struct Probe {
    point: Vec<f64>,
    value: f64,
}

impl Probe {
    fn into_minimum(self, iterations: usize, converged: bool) -> Minimum {
        Minimum { point: self.point, value: self.value, iterations, converged }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Differences {
    Forward,
    Central,
}

fn nudged(point: &[f64], axis: usize, step: f64) -> Vec<f64> {
    let mut moved = point.to_vec();
    moved[axis] += step;
    moved
}

/// Beside a bound, only the side that is within it counts.
fn gradient<E>(
    function: &mut impl FnMut(&[f64]) -> Result<f64, E>,
    at: &Probe,
    differences: Differences,
) -> Result<Array1<f64>, E> {
    let is_central = differences == Differences::Central;
    let step = if is_central { CENTRAL_STEP } else { FORWARD_STEP };
    let slope_along = |axis| {
        let (mut sum, mut sides) = (0.0, 0.0_f64);
        for step in [step, -step] {
            let slope = (function(&nudged(&at.point, axis, step))? - at.value) / step;
            if slope.is_finite() {
                (sum, sides) = (sum + slope, sides + 1.0);
                if !is_central {
                    break;
                }
            }
        }
        Ok(sum / sides.max(1.0))
    };
    (0..at.point.len()).map(slope_along).collect()
}

/// A lower point along `direction`, where the function starts to fall at the rate `promised`.
fn search_line<E>(
    function: &mut impl FnMut(&[f64]) -> Result<f64, E>,
    from: &Probe,
    direction: &Array1<f64>,
    promised: f64,
) -> Result<Option<Probe>, E> {
    let mut probe = |length: f64| {
        let point: Vec<f64> =
            from.point.iter().zip(direction).map(|(x, d)| x + length * d).collect();
        let value = function(&point)?;
        Ok(Probe { point, value: if value.is_finite() { value } else { f64::INFINITY } })
    };
    let longest = LONGEST_MOVE / direction.fold(0.0, |most, d| d.abs().max(most));
    let mut length = longest.min(1.0);
    for _ in 0..MAX_BACKTRACKS {
        let expected = length * promised;
        if expected.is_nan() || expected <= f64::EPSILON * from.value.abs() {
            break;
        }
        let mut best = probe(length)?;
        let fall = from.value - best.value;
        if fall < SUFFICIENT_FALL * expected {
            // The lowest point of the parabola through what is known.
            length *= (expected / (2.0 * (expected - fall))).clamp(0.1, 0.5);
            continue;
        }
        // While the ground has hardly begun to level, a longer step gains more and teaches more.
        while from.value - best.value > 0.8 * length * promised && length < longest {
            length = longest.min(3.0 * length);
            let further = probe(length)?;
            if further.value >= best.value {
                break;
            }
            best = further;
        }
        return Ok(Some(best));
    }
    Ok(None)
}

/// The BFGS update, skipped when the function does not curve upwards along the step.
fn learn_curvature(inverse: &mut Array2<f64>, step: &Array1<f64>, change: &Array1<f64>) -> bool {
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
    use ndarray::array;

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

    #[test]
    fn derivatives_match_calculus() {
        let error =
            hessian(rosenbrock, &[1.0, 1.0]).unwrap() - array![[802., -400.], [-400., 200.]];
        assert!(error.iter().all(|e| e.abs() < 1e-4), "{error}");
        let product = |x: &[f64]| Ok::<_, ()>(array![x[0] * x[1]]);
        let error = jacobian(product, &[2.0, 3.0], 1).unwrap() - array![[3.0, 2.0]];
        assert!(error.iter().all(|e| e.abs() < 1e-9), "{error}");
    }
}
