//! Partial least squares with one target (PLS1).

use ndarray::Array1;

use super::elastic_net::{TOLERANCE, fit_with};
use super::standardized::Standardized;
use super::{Error, Fit, Problem};
use crate::kernels::exec::monitor::Monitor;

/// Least squares on so many combinations of the standardised inputs. Each weighs the inputs by their
/// covariances with what the earlier ones leave of the target, and is uncorrelated with those. Once
/// nothing is left to explain, further ones add nothing.
pub fn partial_least_squares(
    problem: &Problem,
    components: usize,
    monitor: &dyn Monitor,
) -> Result<Fit, Error> {
    let Standardized { scaling, form } = Standardized::of(problem, monitor)?;
    monitor.reserve(16.0 * components as f64 * form.inputs() as f64)?;
    let (mut left, mut slopes) = (form.covariances(), Array1::zeros(form.inputs()));
    let negligible = TOLERANCE * left.abs().sum();
    // Each component's weights, scaled to variance 1, and its covariances with the inputs.
    let mut earlier: Vec<(Array1<f64>, Array1<f64>)> = Vec::new();
    while earlier.len() < components && left.abs().sum() > negligible {
        monitor.advance(earlier.len(), components)?;
        let mut weights = &left / left.abs().sum();
        for (other, loadings) in &earlier {
            let overlap = loadings.dot(&weights);
            weights.scaled_add(-overlap, other);
        }
        let loadings = form.covariances_with(weights.view());
        let variance = weights.dot(&loadings);
        if variance <= TOLERANCE * weights.dot(&weights) {
            break;
        }
        let (weights, loadings) = (weights / variance.sqrt(), loadings / variance.sqrt());
        let slope = weights.dot(&left);
        slopes.scaled_add(slope, &weights);
        left.scaled_add(-slope, &loadings);
        earlier.push((weights, loadings));
    }
    fit_with(problem, &scaling, slopes.view(), monitor)
}
