//! A node's rows in the order of one input.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::bag::Sample;
use crate::kernels::models::ensemble::GAP;
use crate::kernels::simd::vectorized;

/// Up to so many rows are sorted by counting the keys below each,
const FEW: usize = 32;
/// if their keys leave room for a row's place in an `i32`.
const WIDEST_SPAN: usize = i32::MAX as usize / FEW - 1;

/// Rows with one key, and what they add to one output.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// A rank, a level, or `GAP`.
    pub key: u32,
    pub output: u32,
    pub rows: u32,
    pub weight: f64,
    /// The weighted sum of their values, less the node's origin.
    pub amount: f64,
}

/// One input's keys at a node. The room is reused.
#[derive(Default)]
pub struct Keys {
    /// Of each sample.
    pub keys: Vec<u32>,
    /// The least that is no gap, and how far the greatest is above it.
    pub low: u32,
    pub span: usize,
    order: Vec<u64>,
}

impl Keys {
    /// Takes the samples' keys from those of all rows, and tells whether they differ.
    pub fn read(&mut self, samples: &[Sample], all: &[u32]) -> bool {
        self.keys.clear();
        self.keys.extend(samples.iter().map(|sample| all[sample.row as usize]));
        let (low, beyond) = vectorized!(simd => bounds(simd, &self.keys));
        (self.low, self.span) = (low, beyond.wrapping_sub(1).wrapping_sub(low) as usize);
        low != GAP && (self.span > 0 || self.keys.contains(&GAP))
    }

    /// A tally for each sample, in the order of their keys.
    pub fn sort(&mut self, samples: &[Sample], origin: f64, tallies: &mut Vec<Tally>) {
        let tally = |&Sample { output, weight, value, .. }: &Sample, key: u32| Tally {
            key,
            output,
            rows: 1,
            weight,
            amount: weight * (value - origin),
        };
        if samples.len() > FEW || self.span > WIDEST_SPAN {
            let keyed = self.keys.iter().zip(0..).map(|(&key, at)| u64::from(key) << 32 | at);
            self.order.clear();
            self.order.extend(keyed);
            self.order.sort_unstable();
            tallies.clear();
            let of_keyed =
                |&keyed: &u64| tally(&samples[keyed as u32 as usize], (keyed >> 32) as u32);
            return tallies.extend(self.order.iter().map(of_keyed));
        }
        tallies.resize(samples.len(), Tally::default());
        let mut places = [0; FEW];
        match samples.len() {
            ..=8 => places[..8].copy_from_slice(&self.places::<8>()),
            9..=16 => places[..16].copy_from_slice(&self.places::<16>()),
            _ => places = self.places(),
        }
        for ((sample, &key), &place) in samples.iter().zip(&self.keys).zip(&places) {
            tallies[place as usize] = tally(sample, key);
        }
    }

    /// Where each of at most `N` keys belongs. All pairs are compared, in SIMD and without a branch.
    #[inline(always)]
    fn places<const N: usize>(&self) -> [i32; N] {
        let (mut distinct, mut places) = ([0; N], [0; N]);
        for (at, (distinct, key)) in distinct.iter_mut().zip(&self.keys).enumerate() {
            *distinct = (((key - self.low) as usize).min(self.span + 1) * FEW + at) as i32;
        }
        for other in &distinct[..self.keys.len().min(N)] {
            for (place, own) in places.iter_mut().zip(&distinct) {
                *place += i32::from(own > other);
            }
        }
        places
    }
}

/// The least key that is no gap, and one more than the greatest.
#[simd]
fn bounds<S: Simd>(simd: S, keys: &[u32]) -> (u32, u32) {
    // Adding 1 turns a gap from the highest key into the lowest.
    let Some(last) = keys.len().checked_sub(S::u32s::LEN) else {
        let widen =
            |(low, beyond): (u32, u32), &key: &u32| (low.min(key), beyond.max(key.wrapping_add(1)));
        return keys.iter().fold((GAP, 0), widen);
    };
    let mut low = S::u32s::from_slice(simd, &keys[last..]);
    let mut beyond = low + 1;
    for keys in keys.chunks_exact(S::u32s::LEN) {
        let keys = S::u32s::from_slice(simd, keys);
        (low, beyond) = (low.min(keys), beyond.max(keys + 1));
    }
    (low.reduce_min(), beyond.reduce_max())
}
