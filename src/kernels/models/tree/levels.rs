//! One-against-the-rest splits of a categorical feature, from the sums of each level.
//!
//! Gini impurity is the squared error of one-hot classes, so one formula serves both criteria.

use std::collections::VecDeque;
use std::ops::Range;

use super::criterion::{Criterion, rows_of};
use super::ranks::Entry;
use super::sides::LEAST_REST;
use crate::kernels::exec::interrupt;

/// The levels that a node's rows have, and what their outcomes add up to.
pub struct LevelSums {
    levels: Vec<Level>,
    /// `(output, sum)`, level after level, without the classes that a level lacks.
    terms: Vec<(usize, f64)>,
    /// What outcomes are measured from.
    origin: f64,
    /// Over the levels that are left: the rows, their weight, the sum for each output, and its
    /// squared length.
    rows: usize,
    weight: f64,
    totals: Vec<f64>,
    squared_total: f64,
}

struct Level {
    entries: Range<usize>,
    weight: f64,
    terms: Range<usize>,
}

impl LevelSums {
    /// `entries` are a node's rows in the order of their levels, and `values` are its own.
    pub fn new(criterion: &impl Criterion, entries: &[Entry], values: &[f64]) -> Self {
        let (mut levels, mut terms) = (Vec::<Level>::new(), Vec::new());
        let (origin, mut totals) = (criterion.origin(values), vec![0.0; values.len()]);
        // Where each output's term is, if that is among those of the present level.
        let mut places = vec![usize::MAX; values.len()];
        for (step, run) in entries.chunk_by(|a, b| a.rank == b.rank).enumerate() {
            interrupt::at_step(step);
            let first = terms.len();
            rows_of(run).for_each(|row| {
                let (output, outcome) = criterion.outcome(row);
                if !(first..terms.len()).contains(&places[output]) {
                    places[output] = terms.len();
                    terms.push((output, 0.0));
                }
                terms[places[output]].1 += criterion.weight(row) * (outcome - origin);
            });
            let start = levels.last().map_or(0, |level| level.entries.end);
            let (entries, weight) = (start..start + run.len(), criterion.total_weight(run));
            levels.push(Level { entries, weight, terms: first..terms.len() });
        }
        terms.iter().for_each(|&(output, sum)| totals[output] += sum);
        let squared_total = totals.iter().map(|total| total * total).sum();
        let weight = levels.iter().map(|level| level.weight).sum();
        Self { levels, terms, origin, rows: entries.len(), weight, totals, squared_total }
    }

    /// Each level that may be split off, in order: its entries, and the gain.
    pub fn splits(&self, min_leaf: usize) -> impl Iterator<Item = (Range<usize>, f64)> {
        (0..self.levels.len()).filter_map(move |level| {
            Some((self.levels[level].entries.clone(), self.gain(level, min_leaf)?))
        })
    }

    /// The fall in impurity times weight, unless a side would have too few rows.
    fn gain(&self, level: usize, min_leaf: usize) -> Option<f64> {
        let size = self.size(level);
        if size.min(self.rows - size) < min_leaf {
            return None;
        }
        let (mut own, mut cross) = (0.0, 0.0);
        for &(output, sum) in self.terms(level) {
            (own, cross) = (own + sum * sum, cross + sum * self.totals[output]);
        }
        let (part, whole) = (self.levels[level].weight, self.weight);
        let gap = own * whole / part - 2.0 * cross + self.squared_total * part / whole;
        Some(gap / (whole - part).max(LEAST_REST * whole))
    }

    fn size(&self, level: usize) -> usize {
        self.levels[level].entries.len()
    }

    /// Its rows and their weight.
    fn bulk(&self, level: usize) -> (usize, f64) {
        (self.size(level), self.levels[level].weight)
    }

    fn terms(&self, level: usize) -> &[(usize, f64)] {
        &self.terms[self.levels[level].terms.clone()]
    }

    fn remove(&mut self, level: usize) {
        self.rows -= self.size(level);
        self.weight -= self.levels[level].weight;
        for &(output, sum) in &self.terms[self.levels[level].terms.clone()] {
            let total = &mut self.totals[output];
            self.squared_total -= sum * (2.0 * *total - sum);
            *total -= sum;
        }
    }
}

/// Gives a node's levels in the order in which they are split off, without scoring them all each time.
///
/// Levels with equal sizes and sums always gain alike, so only the earliest of such a *group* is
/// scored. Of a number's levels of one size, the best has the least or the greatest sum, so only the
/// two ends of such a *lane* of groups are. With classes, each group is a lane.
pub struct LevelQueue {
    sums: LevelSums,
    /// Each group has its earliest level last.
    lanes: Vec<VecDeque<Vec<usize>>>,
}

impl LevelQueue {
    /// Sums that differ by at most `tolerance` are equal.
    pub fn new(mut sums: LevelSums, tolerance: f64) -> Self {
        for level in &sums.levels {
            sums.terms[level.terms.clone()].sort_unstable_by_key(|&(output, _)| output);
        }
        let key = |level: usize| (sums.bulk(level), sums.terms(level));
        let mut order = Vec::from_iter(0..sums.levels.len());
        order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).expect("the sums are finite"));
        let are_alike = |&a: &usize, &b: &usize| {
            let mut pairs = sums.terms(a).iter().zip(sums.terms(b));
            sums.bulk(a) == sums.bulk(b)
                && pairs.all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() <= tolerance)
        };
        let mut lanes: Vec<VecDeque<Vec<usize>>> = Vec::new();
        for mut group in order.chunk_by(are_alike).map(<[usize]>::to_vec) {
            group.sort_unstable_by(|a, b| b.cmp(a));
            match lanes.last_mut() {
                Some(lane)
                    if sums.totals.len() == 1 && sums.bulk(lane[0][0]) == sums.bulk(group[0]) =>
                {
                    lane.push_back(group);
                }
                _ => lanes.push(VecDeque::from([group])),
            }
        }
        Self { sums, lanes }
    }

    /// Takes out the earliest level whose gain is within `tie` of the best: its entries, and the gain.
    pub fn pop(&mut self, min_leaf: usize, tie: f64) -> Option<(Range<usize>, f64)> {
        let mut scored = Vec::new();
        for (lane, groups) in self.lanes.iter().enumerate() {
            for end in [0, groups.len() - 1].into_iter().take(groups.len()) {
                let level = groups[end][groups[end].len() - 1];
                scored.extend(self.sums.gain(level, min_leaf).map(|gain| (gain, level, lane, end)));
            }
        }
        let best = scored.iter().map(|&(gain, ..)| gain).reduce(f64::max)?;
        let tied = scored.into_iter().filter(|&(gain, ..)| gain >= best - tie);
        let (gain, level, lane, end) = tied.min_by_key(|&(_, level, ..)| level)?;

        self.lanes[lane][end].pop();
        if self.lanes[lane][end].is_empty() {
            self.lanes[lane].remove(end);
        }
        if self.lanes[lane].is_empty() {
            self.lanes.swap_remove(lane);
        }
        self.sums.remove(level);
        Some((self.sums.levels[level].entries.clone(), gain))
    }

    /// Of the rows that are left.
    pub fn weight(&self) -> f64 {
        self.sums.weight.max(f64::MIN_POSITIVE)
    }

    /// The mean outcomes of the rows that are left.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.sums.totals.iter().map(|total| self.sums.origin + total / self.weight())
    }
}
