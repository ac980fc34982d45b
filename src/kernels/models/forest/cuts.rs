//! The best way to divide a node by one input, from its tallies or its histogram.

use std::hint::select_unpredictable;

use super::bag::Sample;
use super::histogram::{HEAD, Histogram};
use super::tallies::Tally;
use crate::kernels::models::ensemble::{GAP, Side};
use crate::kernels::models::tree::sides::{Sides, explained};

pub struct Cut {
    pub gain: f64,
    pub rule: Rule,
}

pub enum Rule {
    /// Ranks up to `last_left` go left. `gaps` is their side, if the node has any.
    Ranks { last_left: u32, gaps: Option<Side> },
    /// The node's levels on each side, among which may be `GAP`.
    Levels([Vec<u32>; 2]),
}

/// What a node's rows add up to. It is reused from node to node, at a cost that does not grow with
/// the classes that a node lacks.
pub struct Totals {
    /// What values are measured from, so that their sums lose no digits.
    pub origin: f64,
    pub is_pure: bool,
    rows: usize,
    weight: f64,
    /// The outputs that the rows add to.
    pub present: Vec<usize>,
    /// By output, its weight and its amount.
    by_output: Vec<[f64; 2]>,
    sides: Vec<[f64; 2]>,
}

impl Totals {
    pub fn new(outputs: usize) -> Self {
        let (by_output, sides) = (vec![[0.0; 2]; outputs], vec![[0.0; 2]; outputs]);
        Self { origin: 0.0, is_pure: true, rows: 0, weight: 0.0, present: vec![], by_output, sides }
    }

    pub fn add_up(&mut self, samples: &[Sample]) {
        self.present.drain(..).for_each(|output| self.by_output[output] = [0.0; 2]);
        let (first, mut are_equal) = (samples[0].value, true);
        self.origin = if self.by_output.len() == 1 { first } else { 0.0 };
        for sample in samples {
            let [weight, amount] = &mut self.by_output[sample.output as usize];
            if *weight == 0.0 {
                self.present.push(sample.output as usize);
            }
            *weight += sample.weight;
            *amount += sample.weight * (sample.value - self.origin);
            are_equal &= sample.value == first;
        }
        self.weight = self.present.iter().map(|&output| self.by_output[output][0]).sum();
        (self.rows, self.is_pure) = (samples.len(), are_equal && self.present.len() == 1);
    }

    /// The shares of the classes that are present, or the mean.
    pub fn means(&self) -> impl Iterator<Item = (usize, f64)> {
        let mean = |output: usize| self.origin + self.by_output[output][1] / self.weight;
        self.present.iter().map(move |&output| (output, mean(output)))
    }

    /// From a tally for each row.
    pub fn cut_sorted(&mut self, tallies: &mut [Tally], min_leaf: usize) -> Option<Cut> {
        let gaps = tallies.iter().rev().take_while(|tally| tally.key == GAP).count();
        cut_numbers(gaps > 0, |side| {
            if side == Side::Left {
                tallies.rotate_right(gaps);
            }
            self.sweep(tallies, min_leaf).filter(|&(_, last_left)| last_left != GAP)
        })
    }

    pub fn cut_counted(&mut self, histogram: &Histogram, min_leaf: usize) -> Option<Cut> {
        let (buckets, gaps) = histogram.cells.split_at(histogram.cells.len() - histogram.stride);
        cut_numbers(gaps[0] > 0.0, |side| {
            let on_the_left = (side == Side::Left).then_some(gaps);
            let (gain, bucket) = self.sweep_buckets(buckets, on_the_left, min_leaf)?;
            Some((gain, histogram.last_key(bucket)))
        })
    }

    /// Levels are ordered by their mean for one `output`, and a gap is one more level. For a number
    /// or two classes, the best of all divisions is a cut in that order.
    pub fn cut_levels(&mut self, tallies: &[Tally], output: u32, min_leaf: usize) -> Option<Cut> {
        let mean = |level: &[Tally]| {
            let amounts = level.iter().filter(|tally| tally.output == output);
            amounts.map(|tally| tally.amount).sum::<f64>()
                / level.iter().map(|tally| tally.weight).sum::<f64>()
        };
        let levels = tallies.chunk_by(|a, b| a.key == b.key);
        let mut levels = Vec::from_iter(levels.map(|level| (mean(level), level)));
        levels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut ordered = Vec::with_capacity(tallies.len());
        levels.iter().for_each(|(_, level)| ordered.extend_from_slice(level));
        let (gain, last_left) = self.sweep(&ordered, min_leaf)?;
        let mut left = Vec::from_iter(levels.iter().map(|(_, level)| level[0].key));
        let right = left.split_off(left.iter().position(|&level| level == last_left)? + 1);
        Some(Cut { gain, rule: Rule::Levels([left, right]) })
    }

    /// The best gain between two keys, and the key before it. A cut that gains nothing counts too,
    /// because the cuts after it may.
    fn sweep(&mut self, tallies: &[Tally], min_leaf: usize) -> Option<(f64, u32)> {
        let totals = self.present.iter().map(|&output| (output, self.by_output[output][1]));
        let mut sides = Sides::new(self.sides.as_mut_slice(), totals, self.weight);
        let (mut rows, most_rows) = (0, self.rows - min_leaf);
        let mut best = Best::default();
        for [tally, next] in tallies.array_windows() {
            sides.move_left(tally.output as usize, tally.weight, tally.amount);
            rows += tally.rows as usize;
            let is_allowed = (tally.key != next.key) & (rows >= min_leaf) & (rows <= most_rows);
            best.offer(sides.gain(), is_allowed, tally.key as usize);
        }
        best.found().map(|(gain, key)| (gain, key as u32))
    }

    /// As `sweep`, but after each bucket. `first` is one more, which is on the left from the start.
    /// The lowest bucket has rows.
    fn sweep_buckets(
        &mut self,
        buckets: &[f64],
        first: Option<&[f64]>,
        min_leaf: usize,
    ) -> Option<(f64, usize)> {
        let first = |cell: usize| first.map_or(0.0, |cells| cells[cell]);
        // Here each present output in turn has its sum on the left, and its total.
        let sums = &mut self.sides[..self.present.len()];
        for (sums, &output) in sums.iter_mut().zip(&self.present) {
            *sums = [first(HEAD + output), self.by_output[output][1]];
        }
        let (mut rows, mut weight) = (first(0), first(1));
        let (fewest, most) = (min_leaf as f64, (self.rows - min_leaf) as f64);
        let mut best = Best::default();
        for (bucket, cells) in buckets.chunks_exact(HEAD + self.by_output.len()).enumerate() {
            (rows, weight) = (rows + cells[0], weight + cells[1]);
            let mut squares = [0.0; 2];
            for ([left, total], &output) in sums.iter_mut().zip(&self.present) {
                *left += cells[HEAD + output];
                let right = *total - *left;
                squares = [squares[0] + *left * *left, squares[1] + right * right];
            }
            let is_allowed = (rows >= fewest) & (rows <= most);
            best.offer(explained(squares, weight, self.weight), is_allowed, bucket);
        }
        let whole = sums.iter().map(|[_, total]| total * total).sum::<f64>() / self.weight;
        best.found().map(|(explained, bucket)| (explained - whole, bucket))
    }
}

/// `sweep` gives the best gain and last rank on the left, with the gaps on one side. On the right,
/// they may also be the only rows there.
#[inline(always)]
fn cut_numbers(has_gaps: bool, mut sweep: impl FnMut(Side) -> Option<(f64, u32)>) -> Option<Cut> {
    let mut cut = |side| {
        let (gain, last_left) = sweep(side)?;
        Some(Cut { gain, rule: Rule::Ranks { last_left, gaps: has_gaps.then_some(side) } })
    };
    let right = cut(Side::Right);
    if !has_gaps {
        return right;
    }
    cut(Side::Left).into_iter().chain(right).max_by(|a, b| a.gain.total_cmp(&b.gain))
}

/// The first of the highest scores, kept without a branch.
struct Best {
    score: f64,
    place: usize,
}

impl Default for Best {
    fn default() -> Self {
        Best { score: f64::NEG_INFINITY, place: 0 }
    }
}

impl Best {
    #[inline(always)]
    fn offer(&mut self, score: f64, is_allowed: bool, place: usize) {
        let score = score + [f64::NEG_INFINITY, 0.0][usize::from(is_allowed)];
        self.place = select_unpredictable(score > self.score, place, self.place);
        self.score = if score > self.score { score } else { self.score };
    }

    fn found(self) -> Option<(f64, usize)> {
        (self.score > f64::NEG_INFINITY).then_some((self.score, self.place))
    }
}
