//! Seeded random numbers from a PCG generator. The conversions from bits are spelt out here, so that
//! no upgrade of a dependency can change the numbers that a script prints.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::kernels::exec::interrupt;

#[derive(Clone, Debug)]
pub struct Random(Pcg64Mcg);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    /// A stream of its own, for a piece of work that may run on any thread.
    pub fn fork(&mut self) -> Self {
        Self::new(self.seed())
    }

    /// A seed for another stream.
    pub fn seed(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform on `[0, 1)`.
    pub fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Standard normal, by Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        self.in_disc().normal()
    }

    /// The part of `normal` that must be done in turn.
    pub fn in_disc(&mut self) -> InDisc {
        loop {
            let (u, v) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let radius = u * u + v * v;
            if radius > 0.0 && radius < 1.0 {
                return InDisc { u, radius };
            }
        }
    }

    /// Uniform on `0..bound`, without bias (Lemire's method). `bound` must be positive.
    pub fn below(&mut self, bound: usize) -> usize {
        self.below_wide(bound as u64) as usize
    }

    /// `below`, for a bound that a browser's `usize` may not hold.
    pub fn below_wide(&mut self, bound: u64) -> u64 {
        loop {
            let wide = u128::from(self.0.next_u64()) * u128::from(bound);
            let low = wide as u64;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (wide >> 64) as u64;
            }
        }
    }

    /// By Fisher and Yates.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            interrupt::at_step(last);
            items.swap(last, self.below(last + 1));
        }
    }

    /// The positions `0..count` in random order.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut positions: Vec<usize> = (0..count).collect();
        self.shuffle(&mut positions);
        positions
    }
}

/// A point of the unit disc: one coordinate, and the square of its distance from the centre.
#[derive(Clone, Copy)]
pub struct InDisc {
    u: f64,
    radius: f64,
}

impl InDisc {
    pub fn normal(self) -> f64 {
        self.u * (-2.0 * self.radius.ln() / self.radius).sqrt()
    }
}
