//! Fourier terms: the sine and cosine of each of a period's first harmonics.

use std::f64::consts::TAU;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fourier {
    pub period: f64,
    pub pairs: usize,
}

impl Fourier {
    /// The functions run sine, cosine, sine, …, from the longest wave.
    pub(super) fn value(&self, function: usize, x: f64) -> f64 {
        let harmonic = (function / 2 + 1) as f64;
        let turn = (harmonic * (x % self.period)).rem_euclid(self.period) / self.period;
        let turn = if function.is_multiple_of(2) { turn } else { turn + 0.25 };
        // A wave that is sampled only at its zeros must be seen as constant, and not fitted as noise.
        if (2.0 * turn).fract() == 0.0 { 0.0 } else { (TAU * turn).sin() }
    }
}
