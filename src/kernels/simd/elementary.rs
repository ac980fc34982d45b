//! Vectorised elementary functions: exp, log, tanh, the sigmoid and others. A number gets the same
//! result alone and at any place in a run.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{LN_2_PARTS, Real, vectorized};

/// Within one unit in the last place, or three for `Tanh` and `Sigmoid`.
#[derive(Clone, Copy, Debug)]
pub enum Elementary {
    Exp,
    Log,
    Log1p,
    Tanh,
    Sigmoid,
    Sqrt,
    Floor,
    Ceil,
}

/// Numbers for one thread at a time. They cost more than arithmetic, so fewer are worth a thread.
const JOB: usize = 1 << 12;
const EVERY_NUMBER: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

impl Elementary {
    pub fn of(self, x: f64) -> f64 {
        let mut alone = [x];
        vectorized!(simd => apply(simd, self, &mut alone));
        alone[0]
    }

    pub fn apply(self, numbers: &mut [f64]) {
        let apply_here = |numbers: &mut [f64]| vectorized!(simd => apply(simd, self, numbers));
        if numbers.len() < 4 * JOB {
            apply_here(numbers);
        } else {
            numbers.par_chunks_mut(JOB).for_each(apply_here);
        }
    }
}

#[simd]
fn apply<S: Simd>(simd: S, function: Elementary, numbers: &mut [f64]) {
    macro_rules! each {
        ($range:expr, |$x:ident| $lanes:expr, $elsewhere:expr) => {
            each(
                simd,
                numbers,
                $range,
                #[inline(always)]
                |$x| $lanes,
                $elsewhere,
            )
        };
    }
    let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
    match function {
        Elementary::Exp => each!(-708.0..=709.0, |x| f64::exp_lanes::<S>(x), f64::exp),
        Elementary::Log => each!(f64::MIN_POSITIVE..=f64::MAX, |x| log_plus::<S>(x, zero), f64::ln),
        Elementary::Log1p => {
            // The second argument is what rounding took from `1 + x`.
            each!(
                -0.999..=1e15,
                |x| log_plus::<S>(x + 1.0, (x - (x + 1.0 - 1.0)) / (x + 1.0)),
                f64::ln_1p
            )
        }
        Elementary::Tanh => each!(-300.0..=300.0, |x| tanh::<S>(x), f64::tanh),
        Elementary::Sigmoid => {
            each!(-700.0..=700.0, |x| one / (f64::exp_lanes::<S>(-x) + 1.0), |x| 1.0
                / (1.0 + (-x).exp()))
        }
        Elementary::Sqrt => each!(EVERY_NUMBER, |x| x.sqrt(), f64::sqrt),
        Elementary::Floor => each!(EVERY_NUMBER, |x| x.floor(), f64::floor),
        Elementary::Ceil => each!(EVERY_NUMBER, |x| x.ceil(), f64::ceil),
    }
}

/// `lanes` of the numbers in `range`, and `elsewhere` of the others and of NaN.
#[inline(always)]
fn each<S: Simd>(
    simd: S,
    numbers: &mut [f64],
    range: RangeInclusive<f64>,
    lanes: impl Fn(S::f64s) -> S::f64s,
    elsewhere: fn(f64) -> f64,
) {
    let mut runs = numbers.chunks_exact_mut(S::f64s::LEN);
    for run in &mut runs {
        let x = S::f64s::from_slice(simd, run);
        lanes(x).store_slice(run);
        if (x.simd_ge(*range.start()) & x.simd_le(*range.end())).any_false() {
            for (result, &x) in run.iter_mut().zip(x.as_slice()).filter(|(_, x)| !range.contains(x))
            {
                *result = elsewhere(x);
            }
        }
    }
    for x in runs.into_remainder() {
        *x = if range.contains(x) { lanes(S::f64s::splat(simd, *x))[0] } else { elsewhere(*x) };
    }
}

/// By way of `e^2x - 1`, which keeps the digits of a small x.
#[inline(always)]
fn tanh<S: Simd>(x: S::f64s) -> S::f64s {
    let (scale, r, quotient) = f64::exp_parts::<S>(x.abs() * 2.0);
    let growth = scale.mul_add(r * quotient, scale - 1.0);
    (growth / (growth + 2.0)).copysign(x)
}

/// `log(x) + small`. With `x = 2^n (1 + f)` and `s = f / (2 + f)`, `log(1 + f)` is `2 atanh(s)`, whose
/// series is arranged as a correction to the exact `f`.
#[inline(always)]
fn log_plus<S: Simd>(x: S::f64s, small: S::f64s) -> S::f64s {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const WHOLE: f64 = (1u64 << FRACTION_BITS) as f64;
    const TERMS: i32 = 10;
    // After this shift the exponent steps up at √2, so that `1 + f` lies on either side of 1.
    let bits = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = S::f64s::from_bits((bits >> FRACTION_BITS) | WHOLE.to_bits()) - (WHOLE + 1023.0);
    let f = S::f64s::from_bits((bits & (WHOLE as u64 - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    let (s, half_square) = (f / (f + 2.0), f * f * 0.5);
    let mut series = S::f64s::splat(x.token(), 2.0 / f64::from(2 * TERMS + 1));
    for term in (1..TERMS).rev() {
        series = series.mul_add(s * s, 2.0 / f64::from(2 * term + 1));
    }
    let rest = s.mul_add(series.mul_add(s * s, half_square), n.mul_add(LN_2_PARTS.1, small));
    n.mul_add(LN_2_PARTS.0, f - (half_square - rest))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::Elementary::*;
    use super::*;
    use crate::kernels::fixtures::normal;

    type Reference = fn(f64) -> f64;

    /// The standard library's, and how many units in the last place the two may differ by.
    const REFERENCES: [(Elementary, Reference, u64); 8] = [
        (Exp, f64::exp, 1),
        (Log, f64::ln, 1),
        (Log1p, f64::ln_1p, 2),
        (Tanh, f64::tanh, 4),
        (Sigmoid, |x| 1.0 / (1.0 + (-x).exp()), 4),
        (Sqrt, f64::sqrt, 0),
        (Floor, f64::floor, 0),
        (Ceil, f64::ceil, 0),
    ];

    fn samples() -> Vec<f64> {
        let sizes = [1e-310, 1e-17, 1e-5, 0.3, 1.0, 20.0, 500.0, 1e15, 1e300];
        let spread = sizes.iter().flat_map(|size| normal(999, 1, 1) * *size);
        spread.chain([0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]).collect()
    }

    #[test]
    fn the_widest_and_the_plainest_instructions_match_the_standard_library() {
        for (function, reference, units) in REFERENCES {
            for level in [Level::new(), Level::baseline()] {
                let mut results = samples();
                dispatch!(level, simd => apply(simd, function, &mut results));
                for (x, found) in samples().into_iter().zip(results) {
                    let expected = reference(x);
                    let is_close = found.to_bits().abs_diff(expected.to_bits()) <= units;
                    assert!(is_close || found.is_nan() && expected.is_nan(), "{function:?} {x}");
                }
            }
        }
    }

    #[test]
    fn a_number_gets_the_same_result_alone() {
        for (function, ..) in REFERENCES {
            let mut results = samples();
            function.apply(&mut results);
            let alone = samples().into_iter().map(|x| function.of(x).to_bits());
            assert!(alone.eq(results.into_iter().map(f64::to_bits)), "{function:?}");
        }
    }

    #[test]
    fn the_values_that_everyone_knows_are_exact() {
        use std::f64::consts::{E, LN_2, LN_10};
        assert_eq!([0.0, 1.0].map(|x| Exp.of(x)), [1.0, E]);
        assert_eq!([1.0, 2.0, E, 10.0].map(|x| Log.of(x)), [0.0, LN_2, 1.0, LN_10]);
        assert_eq!(Sigmoid.of(0.0), 0.5);
    }
}
