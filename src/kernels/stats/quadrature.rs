//! Gauss–Legendre quadrature.

use std::f64::consts::PI;
use std::ops::Range;

/// `(point, weight)`s that integrate any polynomial of degree below `2 * count` exactly.
pub fn gauss_legendre(count: usize, interval: Range<f64>) -> Vec<(f64, f64)> {
    // From these guesses, Newton's method has every digit after so many steps.
    const STEPS: usize = 6;
    let half = (interval.end - interval.start) / 2.0;
    let pair = |index: usize| {
        let mut root = (PI * (index as f64 + 0.75) / (count as f64 + 0.5)).cos();
        for _ in 0..STEPS {
            let (value, slope) = legendre(count, root);
            root -= value / slope;
        }
        let slope = legendre(count, root).1;
        (interval.start + half * (1.0 - root), 2.0 * half / ((1.0 - root * root) * slope * slope))
    };
    (0..count).map(pair).collect()
}

/// The polynomial of a degree from 1 up, and its slope, strictly between -1 and 1.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut lower, mut value) = (1.0, x);
    for n in (1..degree).map(|n| n as f64) {
        (lower, value) = (value, ((2.0 * n + 1.0) * x * value - n * lower) / (n + 1.0));
    }
    (value, degree as f64 * (lower - x * value) / (1.0 - x * x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_are_integrated_exactly() {
        for count in [1, 2, 3, 10, 200] {
            let rule = gauss_legendre(count, 0.0..1.0);
            for power in 0..2 * count as i32 {
                let found: f64 =
                    rule.iter().map(|(point, weight)| weight * point.powi(power)).sum();
                assert!((found * f64::from(power + 1) - 1.0).abs() < 1e-11, "{count} {power}");
            }
        }
    }
}
