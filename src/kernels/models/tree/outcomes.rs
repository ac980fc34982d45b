//! What trees are grown to predict, and how much each row counts.

use crate::kernels::stats::descriptive::{extent, is_negligible};
use crate::kernels::stats::moments::Classes;

#[derive(Clone, Copy)]
pub enum Outcomes<'a> {
    Classes(Classes<'a>),
    Numbers(&'a [f64]),
}

/// Numbers in a `unit` that keeps their squares in range. It is a power of 2, so no digit changes.
pub struct Scaled {
    pub numbers: Vec<f64>,
    pub unit: f64,
}

impl Scaled {
    /// Only those of `rows` count. If they differ only by rounding, they become the same.
    pub fn targets(y: &[f64], rows: &[u32]) -> Self {
        let counted = Vec::from_iter(rows.iter().map(|&row| y[row as usize]));
        let (low, high) = extent(&counted);
        let (unit, is_constant) = (unit_of(high.max(-low)), is_negligible(high - low, high));
        let scaled = |&number: &f64| if is_constant { counted[0] / unit } else { number / unit };
        Self { numbers: y.iter().map(scaled).collect(), unit }
    }

    /// One that is nothing beside the largest, even in its square, becomes 0.
    pub fn weights(weights: &[f64]) -> Self {
        const LEAST: f64 = 1e-100;
        let unit = unit_of(extent(weights).1);
        let scaled = |weight: &f64| if weight / unit < LEAST { 0.0 } else { weight / unit };
        Self { numbers: weights.iter().map(scaled).collect(), unit }
    }
}

/// The positions below `rows`, but for those whose weight is 0.
pub fn counted_rows(rows: usize, weights: Option<&Scaled>) -> Vec<u32> {
    let counts = |&row: &u32| weights.is_none_or(|weights| weights.numbers[row as usize] > 0.0);
    (0..rows as u32).filter(counts).collect()
}

fn unit_of(size: f64) -> f64 {
    size.log2().floor().clamp(-1000.0, 1000.0).exp2()
}
