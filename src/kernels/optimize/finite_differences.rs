//! Gradients, Jacobians and Hessians by finite differences.
//!
//! The arguments should be scaled so that a change of 1 is a large one.

use ndarray::{Array1, Array2, Axis};

const FORWARD_STEP: f64 = 1e-7;
const CENTRAL_STEP: f64 = 1e-5;
const CURVATURE_STEP: f64 = 4e-5;

/// Central differences cost twice as much as forward ones, and are far more accurate.
#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Forward,
    Central,
}

/// At `point`, where the function is `value`. Beside a bound, only the side within it counts.
pub fn gradient<E>(
    function: &mut impl FnMut(&[f64]) -> Result<f64, E>,
    point: &[f64],
    value: f64,
    scheme: Scheme,
) -> Result<Array1<f64>, E> {
    let is_central = scheme == Scheme::Central;
    let step = if is_central { CENTRAL_STEP } else { FORWARD_STEP };
    let slope_along = |axis| {
        let (mut sum, mut sides) = (0.0, 0.0_f64);
        for step in [step, -step] {
            let slope = (function(&nudged(point, axis, step))? - value) / step;
            if slope.is_finite() {
                (sum, sides) = (sum + slope, sides + 1.0);
                if !is_central {
                    break;
                }
            }
        }
        Ok(sum / sides.max(1.0))
    };
    (0..point.len()).map(slope_along).collect()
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

fn nudged(point: &[f64], axis: usize, step: f64) -> Vec<f64> {
    let mut moved = point.to_vec();
    moved[axis] += step;
    moved
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn derivatives_match_calculus() {
        let rosenbrock =
            |x: &[f64]| Ok::<_, ()>(100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2));
        let error =
            hessian(rosenbrock, &[1.0, 1.0]).unwrap() - array![[802., -400.], [-400., 200.]];
        assert!(error.iter().all(|e| e.abs() < 1e-4), "{error}");
        let product = |x: &[f64]| Ok::<_, ()>(array![x[0] * x[1]]);
        let error = jacobian(product, &[2.0, 3.0], 1).unwrap() - array![[3.0, 2.0]];
        assert!(error.iter().all(|e| e.abs() < 1e-9), "{error}");
    }
}
