//! How much each row bears on a least-squares fit, and whether its neighbours err alike.

use ndarray::ArrayView2;

use super::Inference;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::projection::squared_distances;

/// A leverage this close to 1 is 1.
const ROUNDING: f64 = 1e-10;

/// A figure for each row. Those of its residual are NaN where the fit has to pass through the row,
/// and where there is no scatter to measure it by.
#[derive(Clone, Debug, PartialEq)]
pub struct Influence {
    /// The diagonal of the hat matrix.
    pub leverage: Vec<f64>,
    /// Each residual over its sd.
    pub standardized: Vec<f64>,
    /// The same, with the sd of the fit that leaves the row out.
    pub studentized: Vec<f64>,
    pub cooks: Vec<f64>,
}

impl Inference {
    /// Of the training rows.
    pub(super) fn leverages(
        &self,
        x: ArrayView2<f64>,
        weights: Option<&[f64]>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>, Halt> {
        let distances = squared_distances(x, std::slice::from_ref(&self.spread), monitor)?;
        let leverage = |(at, distance): (usize, &f64)| {
            let leverage = weight(weights, at) * (self.central_leverage + distance);
            if leverage > 1.0 - ROUNDING { 1.0 } else { leverage }
        };
        Ok(distances.iter().enumerate().map(leverage).collect())
    }

    /// Of the training rows.
    pub fn influence(
        &self,
        x: ArrayView2<f64>,
        residuals: &[f64],
        weights: Option<&[f64]>,
        monitor: &dyn Monitor,
    ) -> Result<Influence, Halt> {
        let (leverage, freedom) = (self.leverages(x, weights, monitor)?, self.freedom as f64);
        let standardize = |(at, residual): (usize, &f64)| {
            let sd = self.sigma * (1.0 - leverage[at]).sqrt();
            if sd > 0.0 { weight(weights, at).sqrt() * residual / sd } else { f64::NAN }
        };
        let standardized = Vec::from_iter(residuals.iter().enumerate().map(standardize));
        let studentize = |r: &f64| match self.freedom {
            0 | 1 => f64::NAN,
            _ => r * ((freedom - 1.0) / (freedom - r * r).max(0.0)).sqrt(),
        };
        let terms = self.standard_errors.len().max(1) as f64;
        let cooks = standardized.iter().zip(&leverage).map(|(r, h)| r * r * h / (1.0 - h) / terms);
        Ok(Influence {
            studentized: standardized.iter().map(studentize).collect(),
            cooks: cooks.collect(),
            leverage,
            standardized,
        })
    }
}

/// Of the weighted residuals in their order, passing over rows of weight 0. `rss` is their sum of
/// squares, and an exact fit gives NaN.
pub(super) fn durbin_watson(residuals: &[f64], weights: Option<&[f64]>, rss: f64) -> f64 {
    let squared_steps =
        |errors: &[f64]| errors.windows(2).map(|e| (e[1] - e[0]).powi(2)).sum::<f64>();
    let steps = weights.map_or_else(
        || squared_steps(residuals),
        |weights| {
            let counted = residuals.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
            squared_steps(&Vec::from_iter(counted.map(|(error, weight)| error * weight.sqrt())))
        },
    );
    if rss > 0.0 { steps / rss } else { f64::NAN }
}

fn weight(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}
