//! Sums of gradients and hessians in fixed point. Whole numbers add up alike in any order, and a
//! histogram taken from its parent's leaves exactly its sibling's.

use std::ops::{Add, Sub};

/// Between 2^52 and 2^53 floats are the whole numbers, so adding this converts between the two kinds
/// with instructions that every SIMD level has.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// No sum needs more bits than this, so `ROUNDER` converts it.
const MOST_BITS: u32 = 50;

/// Of some rows. One 128-bit addition serves all three sums.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(16))]
pub struct Sums {
    gradient: i64,
    /// The hessian, above the number of rows.
    packed: u64,
}

/// The fixed point of one tree.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// The units in a gradient of 1. Both are powers of 2, which scale without rounding.
    pub gradient: f64,
    pub hessian: f64,
    count_bits: u32,
}

impl Scale {
    /// The finest that holds any sum, given the sums of all rows' absolute gradients and hessians.
    pub fn new(rows: usize, gradients: f64, hessians: f64) -> Scale {
        let count_bits = rows.ilog2() + 1;
        let filling = |bits: u32, total: f64| {
            2f64.powi(bits as i32 - total.log2().ceil().clamp(-400.0, 400.0) as i32)
        };
        Scale {
            gradient: filling(MOST_BITS, gradients),
            hessian: filling(MOST_BITS.min(63 - count_bits), hessians),
            count_bits,
        }
    }

    #[inline(always)]
    pub fn of_row(&self, gradient: f64, hessian: f64) -> Sums {
        let whole = |x: f64| (x + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
        // A hessian of one unit at least keeps every quotient finite.
        let hessian = whole((hessian * self.hessian).max(1.0));
        let gradient = whole(gradient * self.gradient).cast_signed();
        Sums { gradient, packed: hessian << self.count_bits | 1 }
    }
}

impl Sums {
    #[inline(always)]
    pub fn rows(self, scale: &Scale) -> usize {
        (self.packed & ((1 << scale.count_bits) - 1)) as usize
    }

    /// In the scale's units.
    #[inline(always)]
    pub fn gradient(self) -> f64 {
        as_float(self.gradient.cast_unsigned())
    }

    /// In the scale's units.
    #[inline(always)]
    pub fn hessian(self, scale: &Scale) -> f64 {
        as_float(self.packed >> scale.count_bits)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.packed == 0
    }
}

#[inline(always)]
fn as_float(whole: u64) -> f64 {
    f64::from_bits(whole.wrapping_add(ROUNDER.to_bits())) - ROUNDER
}

impl Add for Sums {
    type Output = Sums;

    #[inline(always)]
    fn add(self, other: Sums) -> Sums {
        Sums { gradient: self.gradient + other.gradient, packed: self.packed + other.packed }
    }
}

impl Sub for Sums {
    type Output = Sums;

    #[inline(always)]
    fn sub(self, other: Sums) -> Sums {
        Sums { gradient: self.gradient - other.gradient, packed: self.packed - other.packed }
    }
}
