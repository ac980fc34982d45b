//! Grows one tree of a forest, depth first, so that a subtree's rows stay in the cache.
//!
//! A forest tries few inputs at a node, so it orders the rows by them there and then. Keeping every
//! input sorted, as a single tree does, would cost more. Few rows are sorted. Many are counted into
//! buckets, spread over the ranks that the node spans, and a number is cut between two of those.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::bag::Sample;
use super::cuts::{Cut, Rule, Totals};
use super::histogram::{HEAD, Histogram};
use super::tallies::{Keys, Tally};
use super::{Settings, Training};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::ensemble::{GAP, Input, LevelSet, Question, Side, Split, Tree};
use crate::kernels::stats::random::Random;

/// A node of up to so many rows tries every threshold.
const MOST_SORTED: usize = 16;
/// A larger one has a bucket for every four rows, within these limits.
const BUCKETS: (usize, usize) = (16, 256);
/// Counting beats sorting while it fills no more than this many cells for each row.
const CELLS_PER_ROW: usize = 16;

/// The tree, and what the splits on each input gained.
pub fn grow(
    training: &Training,
    mut samples: Vec<Sample>,
    settings: Settings,
    random: Random,
    monitor: &dyn Monitor,
) -> Result<(Tree, Vec<f64>), Halt> {
    let mut tree = Tree::new(samples.iter().map(|sample| sample.weight).sum());
    let mut gains = vec![0.0; training.keys.len()];
    let mut grower = Grower {
        training,
        settings,
        random,
        candidates: (0..training.keys.len()).collect(),
        totals: Totals::new(training.outputs),
        keys: Keys::default(),
        tallies: Vec::new(),
        histogram: Histogram::default(),
        spare: vec![Sample::default(); samples.len()],
        monitor,
    };
    let mut pending = vec![OpenNode { node: 0, range: 0..samples.len(), depth: 0, constants: 0 }];
    while let Some(mut open) = pending.pop() {
        let own = &mut samples[open.range.clone()];
        let Some((input, cut)) = grower.best_cut(own, &mut open)? else {
            tree.set_values(open.node, grower.totals.means());
            continue;
        };
        gains[input] += cut.gain.max(0.0);
        let (split, parted) = grower.divide(own, input, cut.rule);
        let left = tree.split(open.node, split, parted.weights);
        let (middle, depth) = (open.range.start + parted.left_rows, open.depth + 1);
        pending.push(OpenNode { node: left + 1, range: middle..open.range.end, depth, ..open });
        pending.push(OpenNode { node: left, range: open.range.start..middle, depth, ..open });
    }
    tree.shrink_to_fit();
    Ok((tree, gains))
}

struct Grower<'a, 'x> {
    training: &'a Training<'a, 'x>,
    settings: Settings,
    random: Random,
    /// All inputs. Those that are known to be constant at a node come first.
    candidates: Vec<usize>,
    totals: Totals,
    keys: Keys,
    tallies: Vec<Tally>,
    histogram: Histogram,
    spare: Vec<Sample>,
    monitor: &'a dyn Monitor,
}

struct OpenNode {
    node: usize,
    /// Among the samples.
    range: Range<usize>,
    depth: usize,
    /// How many of the first candidates are constant here, and so in all nodes below.
    constants: usize,
}

struct Parted {
    left_rows: usize,
    weights: [f64; 2],
}

impl Grower<'_, '_> {
    /// Leaves the node's sums in `totals`. Of equally good inputs, the first drawn is taken.
    fn best_cut(
        &mut self,
        samples: &[Sample],
        open: &mut OpenNode,
    ) -> Result<Option<(usize, Cut)>, Halt> {
        self.totals.add_up(samples);
        let limits = self.settings.limits;
        if self.totals.is_pure
            || samples.len() / 2 < limits.min_leaf
            || Some(open.depth) == limits.depth
        {
            return Ok(None);
        }
        let (mut best, mut tried) = (None::<(usize, Cut)>, 0);
        for place in open.constants..self.candidates.len() {
            self.monitor.check()?;
            let drawn = place + self.random.below(self.candidates.len() - place);
            self.candidates.swap(place, drawn);
            let input = self.candidates[place];
            if !self.keys.read(samples, &self.training.keys[input]) {
                self.candidates.swap(place, open.constants);
                open.constants += 1;
            } else if let Some(cut) = self.cut(samples, input) {
                if best.as_ref().is_none_or(|(_, best)| cut.gain > best.gain) {
                    best = Some((input, cut));
                }
                tried += 1;
            }
            if tried == self.settings.inputs {
                break;
            }
        }
        Ok(best)
    }

    /// By an input whose keys have been read.
    fn cut(&mut self, samples: &[Sample], input: usize) -> Option<Cut> {
        let Grower { keys, tallies, histogram, totals, training, .. } = self;
        let (rows, all_keys, min_leaf) =
            (samples.len(), keys.span + 1, self.settings.limits.min_leaf);
        let is_text = matches!(training.inputs.columns[input], Input::Levels { .. });
        // The nodes below mend a cut that is a little off, unless the depth is limited.
        let wanted = if self.settings.limits.depth.is_some() { 2 * rows } else { rows / 4 };
        let (buckets, may_count) = match is_text || rows <= MOST_SORTED {
            true => (all_keys, all_keys <= rows / 2),
            false => (all_keys.min(wanted.clamp(BUCKETS.0, BUCKETS.1)), true),
        };
        let is_counted = may_count && buckets * (HEAD + training.outputs) <= CELLS_PER_ROW * rows;
        if is_counted {
            histogram.count((samples, keys), buckets, (training.outputs, totals.origin));
        }
        if is_text {
            match is_counted {
                true => histogram.tallies(&totals.present, tallies),
                false => keys.sort(samples, totals.origin, tallies),
            }
            // Of many classes, a common one is likelier to set the order.
            let output = samples[self.random.below(rows)].output;
            return totals.cut_levels(tallies, output, min_leaf);
        }
        if is_counted {
            let cut = totals.cut_counted(histogram, min_leaf);
            // Otherwise the only cuts that leave enough rows may lie within a bucket.
            if cut.is_some() || buckets == all_keys {
                return cut;
            }
        }
        keys.sort(samples, totals.origin, tallies);
        totals.cut_sorted(tallies, min_leaf)
    }

    /// Puts the samples that go left first, and words the rule for any row.
    fn divide(&mut self, samples: &mut [Sample], input: usize, rule: Rule) -> (Split, Parted) {
        let keys = &*self.training.keys[input];
        match rule {
            Rule::Ranks { last_left, gaps } => {
                // `(rank, row)` of the highest number on the left, and of the lowest on the right.
                let (mut below, mut above) = (0, u64::MAX);
                let parted = partition(samples, &mut self.spare, |row| {
                    let key = keys[row as usize];
                    let (keyed, is_low) = (u64::from(key) << 32 | u64::from(row), key <= last_left);
                    below = below.max(select_unpredictable(is_low, keyed, 0));
                    above = above.min(select_unpredictable(is_low, u64::MAX, keyed));
                    is_low | ((key == GAP) & (gaps == Some(Side::Left)))
                });
                let column = &self.training.inputs.columns[input];
                let [below, above] =
                    [column.value(below as u32 as usize), column.value(above as u32 as usize)];
                let question = Question::Threshold(threshold_between(below, above));
                (Split { input, question, missing: gaps.unwrap_or(parted.heavier()) }, parted)
            }
            Rule::Levels([left, right]) => {
                let goes_left = LevelSet::from_iter(left.iter().copied());
                let parted = partition(samples, &mut self.spare, |row| {
                    goes_left.contains(keys[row as usize])
                });
                let missing = match (left.contains(&GAP), right.contains(&GAP)) {
                    (true, _) => Side::Left,
                    (_, true) => Side::Right,
                    _ => parted.heavier(),
                };
                let listed =
                    if missing == Side::Left { right.into_iter().collect() } else { goes_left };
                (Split { input, question: Question::Levels(listed), missing }, parted)
            }
        }
    }
}

impl Parted {
    fn heavier(&self) -> Side {
        if self.weights[0] > self.weights[1] { Side::Left } else { Side::Right }
    }
}

/// Writes every sample to both sides and keeps one, since a branch on the side cannot be predicted.
#[inline(always)]
fn partition(
    samples: &mut [Sample],
    spare: &mut [Sample],
    mut goes_left: impl FnMut(u32) -> bool,
) -> Parted {
    let (mut left, mut weights) = (0, [0.0; 2]);
    for index in 0..samples.len() {
        let sample = samples[index];
        (samples[left], spare[index - left]) = (sample, sample);
        let side = usize::from(goes_left(sample.row));
        let shares = [[0.0, 1.0], [1.0, 0.0]][side];
        weights = [weights[0] + shares[0] * sample.weight, weights[1] + shares[1] * sample.weight];
        left += side;
    }
    let right = samples.len() - left;
    samples[left..].copy_from_slice(&spare[..right]);
    Parted { left_rows: left, weights }
}

/// A hair above the midpoint, so that a row which lies halfway goes left in any units. With only gaps
/// above, every number goes left.
fn threshold_between(below: f64, above: f64) -> f64 {
    const SHARE: f64 = 0.500_001;
    match (1.0 - SHARE) * below + SHARE * above {
        middle if middle.is_nan() => f64::INFINITY,
        middle if (below..above).contains(&middle) => middle,
        // Between neighbouring floats, it may round to the higher.
        _ => below,
    }
}
