//! The linear, polynomial, sigmoid and RBF kernels, between a panel and a row or two at a time.

use fearless_simd::prelude::*;

use crate::kernels::simd::Real;
use crate::kernels::simd::panels::{Strip, fold_columns};

/// Exponents stop here: the result is nothing beside a bias, yet no product with it is subnormal,
/// which processors are slow at.
const LEAST_EXPONENT: f64 = -500.0;

/// `gamma` is positive and `degree` is from 1 to `i32::MAX`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// `a · b`
    Linear,
    /// `(gamma a · b + coef0)^degree`
    Poly { gamma: f64, coef0: f64, degree: u32 },
    /// `tanh(gamma a · b + coef0)`
    Sigmoid { gamma: f64, coef0: f64 },
    /// `exp(-gamma |a - b|^2)`
    Rbf { gamma: f64 },
}

impl Kernel {
    /// The kernel of one pair of rows.
    pub fn value(self, a: &[f64], b: &[f64]) -> f64 {
        let pairs = a.iter().zip(b);
        let product = || pairs.clone().map(|(a, b)| a * b).sum::<f64>();
        match self {
            Self::Linear => product(),
            Self::Poly { gamma, coef0, degree } => {
                (gamma * product() + coef0).powi(degree.cast_signed())
            }
            Self::Sigmoid { gamma, coef0 } => (gamma * product() + coef0).tanh(),
            Self::Rbf { gamma } => {
                (-gamma * pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f64>()).exp()
            }
        }
    }

    /// A strip for each row, at the start of `out`, whose length is even.
    #[inline(always)]
    pub(super) fn values<S: Simd>(
        self,
        simd: S,
        panel: &[Strip<f64>],
        rows: &[&[f64]],
        out: &mut [Strip<f64>],
    ) {
        for (pair, out) in rows.chunks(2).zip(out.chunks_exact_mut(2)) {
            self.sums(simd, panel, [pair[0], pair[pair.len() - 1]], out);
        }
        self.finish(simd, &mut out[..rows.len()]);
    }

    /// The first half of the work: the sums over the columns. Distances come from differences, not
    /// from products, so that no offset costs digits.
    #[inline(always)]
    pub(super) fn sums<S: Simd, const ROWS: usize>(
        self,
        simd: S,
        panel: &[Strip<f64>],
        rows: [&[f64]; ROWS],
        out: &mut [Strip<f64>],
    ) {
        let sums = if let Self::Rbf { .. } = self {
            fold_columns(
                simd,
                panel,
                rows,
                #[inline(always)]
                |sum, a, b| (a - b).mul_add(a - b, sum),
            )
        } else {
            fold_columns(
                simd,
                panel,
                rows,
                #[inline(always)]
                |sum, a, b| a.mul_add(b, sum),
            )
        };
        for index in 0..ROWS {
            out[index] = Strip::from_halves(sums[index]);
        }
    }

    /// The second half: turns sums into the kernel's values.
    #[inline(always)]
    pub(super) fn finish<S: Simd>(self, simd: S, sums: &mut [Strip<f64>]) {
        match self {
            Self::Linear => {}
            Self::Poly { gamma, coef0, degree } => {
                map(
                    simd,
                    sums,
                    #[inline(always)]
                    |x| power::<S>(x.mul_add(gamma, coef0), degree),
                );
            }
            Self::Sigmoid { gamma, coef0 } => {
                map(
                    simd,
                    sums,
                    #[inline(always)]
                    |x| tanh::<S>(x.mul_add(gamma, coef0)),
                );
            }
            Self::Rbf { gamma } => {
                map(
                    simd,
                    sums,
                    #[inline(always)]
                    |x| exp::<S>(x * -gamma),
                );
            }
        }
    }
}

#[inline(always)]
fn map<S: Simd>(simd: S, strips: &mut [Strip<f64>], function: impl Fn(S::f64s) -> S::f64s) {
    for strip in strips {
        for lanes in strip.0.chunks_exact_mut(S::f64s::LEN) {
            function(S::f64s::from_slice(simd, lanes)).store_slice(lanes);
        }
    }
}

#[inline(always)]
fn exp<S: Simd>(x: S::f64s) -> S::f64s {
    f64::exp_lanes::<S>(x.max(LEAST_EXPONENT))
}

#[inline(always)]
fn tanh<S: Simd>(x: S::f64s) -> S::f64s {
    let decay = exp::<S>(x.abs() * -2.0);
    ((decay - 1.0) / (decay + 1.0)).copysign(x)
}

#[inline(always)]
fn power<S: Simd>(base: S::f64s, degree: u32) -> S::f64s {
    let mut result = base;
    for bit in (0..degree.ilog2()).rev() {
        result *= result;
        if degree >> bit & 1 == 1 {
            result *= base;
        }
    }
    result
}
