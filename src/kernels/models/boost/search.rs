//! The best split of a node on one input, from that input's histogram.

use std::f64::consts::FRAC_2_PI;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::sums::{Scale, Sums};
use crate::kernels::simd::vectorized;
use crate::kernels::stats::sort_key::sort_key;

/// Levels are ordered as if each had this much more hessian, which draws the rare to the middle.
const LEVEL_SMOOTHING: f64 = 10.0;
/// A gain below this share of the node's own score is rounding.
const NEGLIGIBLE: f64 = 1e-13;
/// A position rides in these bits of a float, so that comparing whole numbers finds both.
const POSITION: u64 = 0xffff;

/// What a split of one node must satisfy. Hessians are in the scale's units.
#[derive(Clone, Copy)]
pub struct Search {
    pub scale: Scale,
    pub total: Sums,
    pub min_leaf: usize,
    pub min_hessian: f64,
    pub ridge: f64,
    /// The rows that a level needs here to be judged alone.
    pub support: usize,
    /// What a split at random gains, by which a set of levels is charged for its many choices; or 0.
    pub chance: f64,
}

pub struct Candidate {
    /// In the scale's units.
    pub gain: f64,
    pub input: usize,
    pub left: Sums,
    pub cut: Cut,
}

pub enum Cut {
    /// Numbers go left up to this bin, and so may the missing ones.
    Through { bin: usize, missing_left: bool },
    /// Whether each bin goes left.
    Set(Vec<bool>),
}

impl Cut {
    /// Whether each of so many `bins` goes left, with an answer for every byte at least.
    pub fn sides(&self, bins: usize) -> Vec<bool> {
        let mut goes_left = vec![false; bins.max(256)];
        match self {
            Cut::Through { bin, missing_left } => {
                goes_left[..=*bin].fill(true);
                goes_left[bins - 1] = *missing_left;
            }
            Cut::Set(set) => goes_left[..bins].copy_from_slice(set),
        }
        goes_left
    }
}

impl Search {
    /// What a leaf with these sums adds at a rate of 1.
    pub fn newton_step(&self, sums: Sums) -> f64 {
        let hessian = (sums.hessian(&self.scale) + self.ridge).max(self.min_hessian).max(1.0);
        -sums.gradient() / hessian * (self.scale.hessian / self.scale.gradient)
    }

    /// Improves on `best` if it can. `cumulative` ends with the missing numbers. With a `draw` from 0
    /// to 1, only the threshold at that share of the way is tried.
    pub fn numbers(
        &self,
        input: usize,
        cumulative: &[Sums],
        draw: Option<f64>,
        best: &mut Option<Candidate>,
    ) {
        let present = &cumulative[..cumulative.len() - 1];
        let missing = self.total - present[present.len() - 1];
        let sides = [(Sums::default(), false), (missing, true)];
        for &(head, missing_left) in &sides[..1 + usize::from(!missing.is_empty())] {
            let Some((bin, gain)) = self.best_prefix(present, head, draw, 0.0, best) else {
                continue;
            };
            let left = head + present[bin];
            // With all of this node's numbers on one side, so are any others.
            let bin = if self.total - left == missing { present.len() - 1 } else { bin };
            let missing_left = if missing.is_empty() { self.has_most(left) } else { missing_left };
            *best = Some(Candidate { gain, input, left, cut: Cut::Through { bin, missing_left } });
        }
    }

    /// As `numbers`. In the order of their values, the best set of levels is a prefix (Fisher, 1958).
    pub fn levels(&self, input: usize, cells: &[Sums], best: &mut Option<Candidate>) {
        // The levels that are rare in this node act as one, in the place of those rare in all.
        let is_rare = |bin: usize| bin == 0 || cells[bin].rows(&self.scale) < self.support;
        let (mut order, mut rare) = (Vec::with_capacity(cells.len()), Sums::default());
        let smoothing = LEVEL_SMOOTHING * self.scale.hessian;
        let key = |bin: usize, sums: Sums| {
            let value = sums.gradient() / (sums.hessian(&self.scale) + smoothing);
            sort_key(value) & !POSITION | bin as u64
        };
        for (bin, &sums) in cells.iter().enumerate() {
            if is_rare(bin) { rare = rare + sums } else { order.push(key(bin, sums)) }
        }
        order.extend((!rare.is_empty()).then(|| key(0, rare)));
        order.sort_unstable();
        let bins = order.iter().map(|key| (key & POSITION) as usize);
        let mut total = Sums::default();
        let cumulative = Vec::from_iter(bins.clone().map(|bin| {
            total = total + if bin == 0 { rare } else { cells[bin] };
            total
        }));
        // Parting normal noise by its sign explains 2/π of it, and each level brings its own.
        let charge = FRAC_2_PI * self.chance * order.len().saturating_sub(2) as f64;
        let Some((last, gain)) = self.best_prefix(&cumulative, Sums::default(), None, charge, best)
        else {
            return;
        };
        let left = cumulative[last];
        let mut set = vec![false; cells.len()];
        bins.take(last + 1).for_each(|bin| set[bin] = true);
        let (rare_left, most_left) = (set[0], self.has_most(left));
        for bin in (0..cells.len()).filter(|&bin| is_rare(bin)) {
            set[bin] = if cells[bin].is_empty() { most_left } else { rare_left };
        }
        *best = Some(Candidate { gain, input, left, cut: Cut::Set(set) });
    }

    fn has_most(&self, left: Sums) -> bool {
        left.rows(&self.scale) > (self.total - left).rows(&self.scale)
    }

    /// The position and gain of the best left side among `head` plus each of `cumulative`, if it is
    /// allowed and beats `best` after the `charge`. Of equal ones, the first.
    fn best_prefix(
        &self,
        cumulative: &[Sums],
        head: Sums,
        draw: Option<f64>,
        charge: f64,
        best: &Option<Candidate>,
    ) -> Option<(usize, f64)> {
        let is_enough = |side: Sums| {
            (side.rows(&self.scale) >= self.min_leaf)
                & (side.hessian(&self.scale) >= self.min_hessian)
        };
        let mut first = cumulative.partition_point(|&sums| !is_enough(head + sums));
        let mut end = cumulative.partition_point(|&sums| is_enough(self.total - head - sums));
        if first >= end {
            return None;
        }
        if let Some(draw) = draw {
            first += (draw * (end - first) as f64) as usize;
            end = first + 1;
        }
        let parent = self.total.gradient().powi(2) / (self.total.hessian(&self.scale) + self.ridge);
        let top = vectorized!(simd => top_gain(simd, self, &cumulative[first..end], head, parent));
        let gain = f64::from_bits(top & !POSITION) - charge;
        let to_beat = best.as_ref().map_or(NEGLIGIBLE * parent, |best| best.gain);
        (gain > to_beat).then_some((first + (!top & POSITION) as usize, gain))
    }
}

/// The bits of the greatest gain, with the complement of its position. Positive floats order as their
/// bits do, and a maximum of whole numbers is a loop that the compiler vectorises.
#[simd]
fn top_gain<S: Simd>(
    _simd: S,
    search: &Search,
    cumulative: &[Sums],
    head: Sums,
    parent: f64,
) -> u64 {
    let Search { scale, total, ridge, .. } = *search;
    let (all_gradient, all_hessian) = (total.gradient(), total.hessian(&scale) + 2.0 * ridge);
    let mut top = 0;
    for (place, &sums) in cumulative.iter().enumerate() {
        let left = head + sums;
        let (g_left, h_left) = (left.gradient(), left.hessian(&scale) + ridge);
        let (g_right, h_right) = (all_gradient - g_left, all_hessian - h_left);
        let score = (g_left * g_left * h_right + g_right * g_right * h_left) / (h_left * h_right);
        top = top.max((((score - parent).to_bits() | POSITION) - place as u64).cast_signed());
    }
    top.cast_unsigned()
}
