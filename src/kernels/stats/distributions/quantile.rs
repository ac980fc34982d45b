//! Quantiles: in closed form where there is one, and else by inverting the smaller tail.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use super::Distribution::{self, *};
use crate::kernels::stats::special::Tails;

/// A count's cdf that misses a share by no more than this part of it has reached it.
const ROUNDING: f64 = 1e-12;
/// After so many of Newton's steps, only halving goes on.
const NEWTON_STEPS: usize = 40;

impl Distribution {
    /// The least value at which the cdf reaches `share`. NaN unless that is from 0 to 1.
    pub fn quantile(self, share: f64) -> f64 {
        if (0.0..=1.0).contains(&share) { self.inverse(Tails::from_lower(share)) } else { f64::NAN }
    }

    /// The least value with these tails.
    pub fn inverse(self, wanted: Tails) -> f64 {
        let (least, greatest) = self.support();
        let is_low = wanted.lower <= wanted.upper;
        match self {
            _ if wanted.lower == 0.0 || least == greatest => least,
            _ if wanted.upper == 0.0 => greatest,
            Normal { mean, sd } if is_low => mean - sd * SQRT_2 * erfc_inv(2.0 * wanted.lower),
            Normal { mean, sd } => mean + sd * SQRT_2 * erfc_inv(2.0 * wanted.upper),
            LogNormal { mean, sd } => Normal { mean, sd }.inverse(wanted).exp(),
            Uniform { low, high } => low + (high - low) * wanted.lower,
            Exponential { rate } if is_low => -(-wanted.lower).ln_1p() / rate,
            Exponential { rate } => -wanted.upper.ln() / rate,
            T { .. } if wanted.lower == wanted.upper => 0.0,
            T { .. } if is_low => -self.inverse(wanted.swapped()),
            T { .. } => self.solve(wanted, Self::STANDARD_NORMAL.inverse(wanted)),
            F { .. } => self.solve(wanted, 1.0),
            ChiSquare { .. } | Beta { .. } => self.solve(wanted, self.mean()),
            Gamma { shape, rate } => Gamma { shape, rate: 1.0 }.solve(wanted, shape) / rate,
            Binomial { .. } | Poisson { .. } | Geometric { .. } | Hypergeometric { .. } => {
                let guess = self.mean() + self.sd() * Self::STANDARD_NORMAL.inverse(wanted);
                least_count(guess.max(least).min(greatest).round(), |count| {
                    let Tails { lower, upper } = self.tails(count);
                    match is_low {
                        true => lower >= wanted.lower * (1.0 - ROUNDING),
                        false if lower == wanted.lower && lower < 1.0 => true,
                        false => upper <= wanted.upper * (1.0 + ROUNDING),
                    }
                })
            }
        }
    }

    /// A positive quantile by Newton's method, in the logarithms of the value and of its tail, where
    /// the curve is nearly straight. A step out of the known bracket halves the bracket instead.
    fn solve(self, wanted: Tails, start: f64) -> f64 {
        let (mut low, mut high, mut x) = (0.0, self.support().1, start);
        for step in 0.. {
            let found = self.tails(x);
            let (tail, excess) = match wanted.lower <= wanted.upper {
                true => (found.lower, (found.lower / wanted.lower).ln()),
                false => (found.upper, (wanted.upper / found.upper).ln()),
            };
            *(if excess < 0.0 { &mut low } else { &mut high }) = x;
            let next = x * (-excess * tail / (x * self.density(x))).exp();
            if excess.abs() < 1e-9 && (next / x - 1.0).abs() < 1e-3 {
                return next.clamp(low, high);
            }
            x = if step < NEWTON_STEPS && low < next && next < high {
                next
            } else {
                between(low, high)
            };
            if x == low {
                break;
            }
        }
        if low == 0.0 { low } else { high }
    }
}

/// Positive floats are ordered as their bits, so halving those needs no scale.
fn between(low: f64, high: f64) -> f64 {
    f64::from_bits(low.to_bits().midpoint(high.to_bits()))
}

/// The least positive number from which on `holds` is true, or infinity.
pub fn least_positive(mut holds: impl FnMut(f64) -> bool) -> f64 {
    let (mut low, mut high) = (0.0, f64::INFINITY);
    loop {
        match between(low, high) {
            middle if middle == low => return high,
            middle if holds(middle) => high = middle,
            middle => low = middle,
        }
    }
}

/// The least count from which on `holds` is true, sought in growing strides from a `guess`.
pub(super) fn least_count(guess: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high, mut stride) = (guess - 1.0, guess, 1.0);
    while high.is_finite() && !holds(high) {
        (low, high, stride) = (high, high + stride, 2.0 * stride);
    }
    while low >= 0.0 && low.is_finite() && holds(low) {
        (low, high, stride) = ((low - stride).max(-1.0), low, 2.0 * stride);
    }
    loop {
        match low.midpoint(high).floor() {
            middle if middle <= low || middle >= high => return high,
            middle if holds(middle) => high = middle,
            middle => low = middle,
        }
    }
}
