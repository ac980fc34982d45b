//! SIMD arithmetic at the widest level that the processor has, found at run time.
//!
//! A routine is written once, generic over `S: Simd` and marked `#[simd]`, and entered through
//! `vectorized!`. Enter inside a rayon closure, never around one: a closure that another thread
//! runs is compiled without the wide instructions.

pub mod elementary;
pub mod panels;

use fearless_simd::prelude::*;

/// `vectorized!(simd => routine(simd, …))` runs the best compiled copy of a routine.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorized;

/// The native vector of `T` at level `S`.
pub type Lanes<T, S> = <T as SimdFloatElement>::Native<S>;

/// `f32` or `f64`, for kernels that are written once for both.
pub trait Real: SimdFloatElement + ndarray::NdFloat + faer::traits::RealField {
    fn from_f64(value: f64) -> Self;

    fn into_f64(self) -> f64;

    /// `e^x` to within two units in the last place, without a branch. Arguments are clamped to where
    /// the result is a normal number, and NaN gives an unspecified value.
    #[inline(always)]
    fn exp_lanes<S: Simd>(x: Lanes<Self, S>) -> Lanes<Self, S> {
        let (scale, r, quotient) = Self::exp_parts::<S>(x);
        quotient.mul_add(r, Lanes::<Self, S>::splat(x.token(), Self::from_f64(1.0))) * scale
    }

    /// `(scale, r, quotient)`, where `e^x = scale * (1 + r * quotient)` and `scale` is a power of 2.
    fn exp_parts<S: Simd>(x: Lanes<Self, S>) -> (Lanes<Self, S>, Lanes<Self, S>, Lanes<Self, S>);
}

/// `x = n ln 2 + r`, so `e^x = 2^n e^r`: a Taylor polynomial in the small `r`, and `n` placed in the
/// exponent bits. Adding `ROUNDER` leaves the biased `n` in the low bits of the sum.
macro_rules! real {
    ($float:ty, $lanes:ident, limits: $limits:expr, ln_2: $ln_2:expr, degree: $degree:expr) => {
        impl Real for $float {
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn into_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn exp_parts<S: Simd>(x: S::$lanes) -> (S::$lanes, S::$lanes, S::$lanes) {
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                const ROUNDER: $float =
                    (3u64 << (FRACTION_BITS - 1)) as $float + (<$float>::MAX_EXP - 1) as $float;
                let ((low, high), (ln_2_head, ln_2_tail)) = ($limits, $ln_2);
                let x = x.max(low).min(high);
                let shifted = x.mul_add(std::f64::consts::LOG2_E as $float, ROUNDER);
                let n = shifted - ROUNDER;
                let r = n.mul_add(-ln_2_tail, n.mul_add(-ln_2_head, x));
                let mut sum = S::$lanes::splat(x.token(), INVERSE_FACTORIALS[$degree] as $float);
                for power in (1..$degree).rev() {
                    sum = sum.mul_add(r, INVERSE_FACTORIALS[power] as $float);
                }
                (S::$lanes::from_bits(shifted.to_bits() << FRACTION_BITS), r, sum)
            }
        }
    };
}

real!(f32, f32s, limits: (-87.0f32, 88.0f32), ln_2: (0.693_359_4_f32, -2.121_944_4e-4_f32), degree: 7);
real!(f64, f64s, limits: (-708.0f64, 709.0f64), ln_2: LN_2_PARTS, degree: 13);

/// A head so short that its multiples are exact, and the rest.
pub const LN_2_PARTS: (f64, f64) = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);

const INVERSE_FACTORIALS: [f64; 14] = {
    let mut terms = [1.0; 14];
    let (mut power, mut factorial) = (1, 1.0);
    while power < terms.len() {
        factorial *= power as f64;
        terms[power] = 1.0 / factorial;
        power += 1;
    }
    terms
};

/// The inner product of two slices of one length.
#[inline(always)]
pub fn dot<T: Real, S: Simd>(simd: S, a: &[T], b: &[T]) -> T {
    let width = Lanes::<T, S>::LEN;
    let mut sums = [Lanes::<T, S>::splat(simd, T::default()); 4];
    let (mut a_blocks, mut b_blocks) = (a.chunks_exact(4 * width), b.chunks_exact(4 * width));
    for (x, y) in a_blocks.by_ref().zip(b_blocks.by_ref()) {
        for (part, sum) in sums.iter_mut().enumerate() {
            let lanes = part * width..(part + 1) * width;
            let x = Lanes::<T, S>::from_slice(simd, &x[lanes.clone()]);
            *sum = x.mul_add(Lanes::<T, S>::from_slice(simd, &y[lanes]), *sum);
        }
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    let mut a_rest = a_blocks.remainder().chunks_exact(width);
    let mut b_rest = b_blocks.remainder().chunks_exact(width);
    for (x, y) in a_rest.by_ref().zip(b_rest.by_ref()) {
        sum = Lanes::<T, S>::from_slice(simd, x).mul_add(Lanes::<T, S>::from_slice(simd, y), sum);
    }
    let mut total = sum.reduce_sum();
    for (&x, &y) in a_rest.remainder().iter().zip(b_rest.remainder()) {
        total += x * y;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exp<T: Real, S: Simd>(simd: S, x: T) -> T {
        T::exp_lanes::<S>(Lanes::<T, S>::splat(simd, x))[0]
    }

    #[test]
    fn exp_is_within_two_units_of_the_standard_library() {
        for step in -8000..8000 {
            let x = f64::from(step) * 0.0871;
            let wide = vectorized!(simd => exp(simd, x));
            assert!((wide / x.exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
            let x = x as f32 / 8.1;
            let narrow = vectorized!(simd => exp(simd, x));
            assert!((narrow / x.exp() - 1.0).abs() <= 2.0 * f32::EPSILON, "{x}");
        }
    }

    #[test]
    fn dot_covers_every_remainder() {
        for length in 0..80 {
            let a: Vec<f64> = (0..length).map(f64::from).collect();
            let expected: f64 = a.iter().map(|x| x * x).sum();
            assert_eq!(vectorized!(simd => dot(simd, &a, &a)), expected);
        }
    }
}
