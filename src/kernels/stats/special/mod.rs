//! Special functions, written so that a small result keeps its relative accuracy.

mod incomplete;

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

pub use self::incomplete::{beta_kernel, beta_tails, gamma_kernel, gamma_tails, stirling_error};

/// The factorial of the next whole number is beyond a float.
const LAST_FACTORIAL: f64 = 170.0;

/// P(X ≤ x) and P(X > x). The smaller is computed directly, never as 1 less the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    pub lower: f64,
    pub upper: f64,
}

impl Tails {
    pub fn from_lower(lower: f64) -> Tails {
        let lower = lower.clamp(0.0, 1.0);
        Tails { lower, upper: 1.0 - lower }
    }

    pub fn from_upper(upper: f64) -> Tails {
        Tails::from_lower(upper).swapped()
    }

    /// From the logarithm of the upper tail.
    pub fn from_log_upper(log: f64) -> Tails {
        Tails { lower: -log.exp_m1(), upper: log.exp() }
    }

    pub fn swapped(self) -> Tails {
        Tails { lower: self.upper, upper: self.lower }
    }
}

pub fn normal_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

pub fn normal_tails(z: f64) -> Tails {
    let tails = Tails::from_upper(0.5 * erfc(z.abs() * FRAC_1_SQRT_2));
    if z < 0.0 { tails.swapped() } else { tails }
}

/// For `x` from 0 up.
fn erfc(x: f64) -> f64 {
    let square = x * x;
    if x < 0.5 {
        let series = (1..14).rev().fold(1.0, |rest, k| 1.0 + rest * square / (f64::from(k) + 0.5));
        return 1.0 - 2.0 * x / PI.sqrt() * (-square).exp() * series;
    }
    if x > 28.0 {
        return 0.0;
    }
    // The trapezoid rule with steps of 1/2, less the pole's part (Matta and Reichel, 1971).
    let decay = (-0.25_f64).exp();
    let (mut sum, mut weight, mut ratio) = (0.5 / square, 1.0, decay);
    for k in 1..13 {
        weight *= ratio;
        ratio *= decay * decay;
        sum += weight / (0.25 * f64::from(k * k) + square);
    }
    let pole = if x < TAU { 2.0 / (2.0 * TAU * x).exp_m1() } else { 0.0 };
    x / PI * (-square).exp() * sum - pole
}

/// ln |Γ(x)|, which is infinite at 0 and the negative whole numbers.
pub fn log_gamma(x: f64) -> f64 {
    match x {
        f64::INFINITY => x,
        ..=0.0 if x == x.floor() => f64::INFINITY,
        ..0.0 => (PI / (PI * (x - x.round())).sin().abs()).ln() - log_gamma(1.0 - x),
        ..=20.0 if x == x.floor() => factorial(x - 1.0).ln(),
        _ => statrs::function::gamma::ln_gamma(x),
    }
}

/// Of a whole number from 0 up.
pub fn factorial(n: f64) -> f64 {
    if n > LAST_FACTORIAL { f64::INFINITY } else { (1..=n as u32).map(f64::from).product() }
}

/// Of whole numbers, `n` from 0 up. Exact wherever a float can be.
pub fn choose(n: f64, k: f64) -> f64 {
    if k < 0.0 || k > n {
        return 0.0;
    }
    // Each partial product is a binomial coefficient, and at least doubles the one before.
    let (k, mut taken, mut exact) = (k.min(n - k), 0.0, 1_u128);
    while taken < k && n < u64::MAX as f64 && exact <= u64::MAX.into() {
        exact = exact * (n as u128 - taken as u128) / (taken as u128 + 1);
        taken += 1.0;
    }
    let mut ways = exact as f64;
    while taken < k && ways.is_finite() {
        ways *= (n - taken) / (taken + 1.0);
        taken += 1.0;
    }
    ways
}

/// `coefficients[0] + coefficients[1]·x + …`
pub fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |rest, coefficient| rest * x + coefficient)
}
