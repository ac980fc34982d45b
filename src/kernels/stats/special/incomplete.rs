//! The regularised incomplete gamma and beta functions, for shapes of any size.
//!
//! Their leading factors are taken in Loader's saddle-point form (2000), since a difference of
//! log-gammas loses a digit for each tenfold rise in the shapes.

use std::f64::consts::TAU;

use super::{Tails, log_gamma, normal_density, normal_tails, polynomial};

/// From these shapes on, an expansion about the normal replaces sums that would be long.
const LARGE_GAMMA: f64 = 1e5;
const LARGE_BETA: f64 = 1e10;
/// Far more than any shapes below those need.
const MOST_TERMS: u32 = 200_000;

/// xᵃ e⁻ˣ / Γ(a), which is x times the gamma density.
pub fn gamma_kernel(a: f64, x: f64) -> f64 {
    (a / TAU).sqrt() * (-stirling_error(a) - deviance(a, x, x - a)).exp()
}

/// xᵃ yᵇ / B(a, b). Here and below `y` is 1 − x, which the caller often knows to more digits.
pub fn beta_kernel(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let errors = stirling_error(a + b) - stirling_error(a) - stirling_error(b);
    (a / (a + b) * b / TAU).sqrt() * (errors - beta_deviance(a, b, x, y)).exp()
}

/// For `x` from 0 up.
pub fn gamma_tails(a: f64, x: f64) -> Tails {
    if x == f64::INFINITY {
        return Tails::from_upper(0.0);
    }
    if a >= LARGE_GAMMA {
        // Temme's uniform expansion (1979).
        let z = (2.0 * deviance(a, x, x - a)).sqrt().copysign(x - a);
        let eta = z / a.sqrt();
        let first =
            [-1.0 / 3.0, 1.0 / 12.0, -2.0 / 135.0, 1.0 / 864.0, 1.0 / 2835.0, -139.0 / 777600.0];
        let second = [-1.0 / 540.0, -1.0 / 288.0, 1.0 / 378.0];
        return near_normal(z, (polynomial(&first, eta) + polynomial(&second, eta) / a) / a.sqrt());
    }
    if x < a + 1.0 {
        let (mut term, mut sum, mut divisor) = (1.0, 1.0, a);
        while term > 0.1 * f64::EPSILON * sum {
            divisor += 1.0;
            term *= x / divisor;
            sum += term;
        }
        return Tails::from_lower(gamma_kernel(a, x) / a * sum);
    }
    let fraction = continued_fraction(x - a + 1.0, |m| (m * (a - m), x - a + 1.0 + 2.0 * m));
    Tails::from_upper(gamma_kernel(a, x) / fraction)
}

pub fn beta_tails(a: f64, b: f64, x: f64, y: f64) -> Tails {
    if a.min(b) >= LARGE_BETA {
        let z = (2.0 * beta_deviance(a, b, x, y)).sqrt().copysign(b * x - a * y);
        return near_normal(z, (a - b) / (3.0 * (a * b * (a + b)).sqrt()));
    }
    if x * (b + 1.0) < y * (a + 1.0) {
        Tails::from_lower(lower_beta(a, b, x, y))
    } else {
        Tails::from_upper(lower_beta(b, a, y, x))
    }
}

/// By the fraction of DiDonato and Morris (1992), which does not cancel when one shape is huge.
fn lower_beta(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let kernel = beta_kernel(a, b, x, y);
    if kernel == 0.0 {
        return 0.0;
    }
    let shortfall = a * y - b * x + 1.0;
    let terms = |m: f64| {
        let (before, after) = (a + (2.0 * m - 1.0), a + (2.0 * m + 1.0));
        let shared = m * (b - m) * x / before;
        let numerator = shared * (a + (m - 1.0)) / before * (a + b + (m - 1.0)) * x;
        (numerator, m + shared + (a + m) / after * (shortfall + m * (1.0 + y)))
    };
    kernel / continued_fraction(a / (a + 1.0) * shortfall, terms)
}

/// The normal's tails, with `shift` times its density moved from the lower to the upper.
fn near_normal(z: f64, shift: f64) -> Tails {
    let (tails, density) = (normal_tails(z), normal_density(z));
    let moved = if density > 0.0 { shift * density } else { 0.0 };
    if z < 0.0 {
        Tails::from_lower(tails.lower - moved)
    } else {
        Tails::from_upper(tails.upper + moved)
    }
}

/// b₀ + a₁ / (b₁ + a₂ / (b₂ + …)) by Lentz's method, where `terms(m)` is (aₘ, bₘ).
fn continued_fraction(first: f64, terms: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0.0 { 1e-150 } else { x };
    let mut value = nonzero(first);
    let (mut above, mut below) = (value, 0.0);
    for m in 1..MOST_TERMS {
        let (a, b) = terms(m.into());
        (above, below) = (nonzero(b + a / above), 1.0 / nonzero(b + a * below));
        value *= above * below;
        if (above * below - 1.0).abs() <= f64::EPSILON || value.is_nan() {
            break;
        }
    }
    value
}

/// ln x! less Stirling's approximation of it.
pub fn stirling_error(x: f64) -> f64 {
    const SERIES: [f64; 7] = [
        1.0 / 12.0,
        -1.0 / 360.0,
        1.0 / 1260.0,
        -1.0 / 1680.0,
        1.0 / 1188.0,
        -691.0 / 360360.0,
        1.0 / 156.0,
    ];
    if x < 8.0 {
        log_gamma(x + 1.0) - (x + 0.5) * x.ln() + x - 0.5 * TAU.ln()
    } else {
        polynomial(&SERIES, 1.0 / (x * x)) / x
    }
}

/// k·ln(k / mean) + mean − k, given `excess`, which is mean − k.
fn deviance(k: f64, mean: f64, excess: f64) -> f64 {
    let ratio = excess / (k + mean);
    if ratio.abs() < 0.1 {
        let square = ratio * ratio;
        let odd_powers =
            (1..10).rev().fold(0.0, |rest, j| (rest + 1.0 / f64::from(2 * j + 1)) * square);
        return ratio * (excess - 2.0 * k * odd_powers);
    }
    let quotient = mean / k;
    excess - k * if quotient.is_normal() { quotient.ln() } else { mean.ln() - k.ln() }
}

fn beta_deviance(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let excess = b * x - a * y;
    deviance(a, (a + b) * x, excess) + deviance(b, (a + b) * y, -excess)
}
