//! Royston's approximations (1992) to the weights of Shapiro and Wilk's W, and to its distribution.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_6};

use crate::kernels::stats::distributions::{Distribution, Tails, normal_quantile};
use crate::kernels::stats::special::polynomial;

/// The sizes for which they were fitted.
pub const SIZES: std::ops::RangeInclusive<usize> = 3..=5000;

/// What the outermost two weights differ by from their normal scores, as polynomials in 1 / √n.
const CORRECTIONS: [[f64; 6]; 2] = [
    [0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056],
    [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
];

/// The weights of `n` sorted values. They add up to 0, and their squares to 1.
pub fn weights(n: usize) -> Vec<f64> {
    if n == 3 {
        return vec![-FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    }
    let size = n as f64;
    let squares = |numbers: &[f64]| 2.0 * numbers.iter().map(|x| x * x).sum::<f64>();
    let scores: Vec<f64> =
        (1..=n / 2).map(|rank| -normal_quantile((rank as f64 - 0.375) / (size + 0.25))).collect();
    let (outer, inner) = scores.split_at(if n > 5 { 2 } else { 1 });
    let corrected = |(score, correction): (&f64, &[f64; 6])| {
        score / squares(&scores).sqrt() + polynomial(correction, 1.0 / size.sqrt())
    };
    let mut half: Vec<f64> = outer.iter().zip(&CORRECTIONS).map(corrected).collect();
    let scale = ((1.0 - squares(&half)) / squares(inner)).sqrt();
    half.extend(inner.iter().map(|score| score * scale));
    let middle = (n % 2 == 1).then_some(0.0);
    half.iter().map(|weight| -weight).chain(middle).chain(half.iter().rev().copied()).collect()
}

/// A standard normal value for normal data, which rises as `w` falls from 1.
pub fn normalized(w: f64, n: usize) -> f64 {
    let (size, shortfall) = (n as f64, (1.0 - w).ln());
    let (value, mean, log_sd) = match n {
        // With three values the angle whose cosine is √W is uniform.
        3 => {
            let lower = Tails::from_lower(w.sqrt().acos() / FRAC_PI_6);
            return Distribution::STANDARD_NORMAL.inverse(lower);
        }
        ..=11 => (
            -(0.459 * size - 2.273 - shortfall).max(0.0).ln(),
            polynomial(&[0.544, -0.39978, 0.025054, -6.714e-4], size),
            polynomial(&[1.3822, -0.77857, 0.062767, -0.0020322], size),
        ),
        _ => (
            shortfall,
            polynomial(&[-1.5861, -0.31082, -0.083751, 0.0038915], size.ln()),
            polynomial(&[-0.4803, -0.082676, 0.0030302], size.ln()),
        ),
    };
    (value - mean) / log_sd.exp()
}
