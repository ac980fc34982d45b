//! Grows one tree of a forest, depth first, so that a subtree's rows stay in the cache.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::bag::Sample;
use super::cuts::{Cut, Rule, Totals};
use super::tallies::Tallier;
use super::{Settings, Training};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::ensemble::{GAP, Input, LevelSet, Question, Side, Split, Tree};
use crate::kernels::stats::random::Random;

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
        tallier: Tallier::default(),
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
    tallier: Tallier,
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
            if !self.tallier.read(samples, &self.training.keys[input]) {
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

    /// By an input that the tallier has read.
    fn cut(&mut self, samples: &[Sample], input: usize) -> Option<Cut> {
        let Grower { tallier, totals, training, .. } = self;
        let min_leaf = self.settings.limits.min_leaf;
        if let Input::Levels { .. } = training.inputs.columns[input] {
            tallier.tally(samples, totals.origin, training.outputs, true);
            // Of many classes, a common one is likelier to set the order.
            let output = samples[self.random.below(samples.len())].output;
            return totals.cut_levels(&tallier.tallies, output, min_leaf);
        }
        let is_exact = tallier.tally(samples, totals.origin, training.outputs, false);
        let cut = totals.cut_numbers(&mut tallier.tallies, min_leaf);
        if cut.is_some() || is_exact {
            return cut;
        }
        // The only cuts that leave enough rows may lie within a bucket.
        tallier.tally(samples, totals.origin, training.outputs, true);
        totals.cut_numbers(&mut tallier.tallies, min_leaf)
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
                    [below, above].map(|keyed| column.value(keyed as u32 as usize));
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
    let mut left = 0;
    for index in 0..samples.len() {
        let sample = samples[index];
        (samples[left], spare[index - left]) = (sample, sample);
        left += usize::from(goes_left(sample.row));
    }
    let (low, high) = samples.split_at_mut(left);
    high.copy_from_slice(&spare[..high.len()]);
    let weights = [low, high].map(|side| side.iter().map(|sample| sample.weight).sum());
    Parted { left_rows: left, weights }
}

/// With only gaps above, every number goes left.
fn threshold_between(below: f64, above: f64) -> f64 {
    match below.midpoint(above) {
        middle if middle.is_nan() => f64::INFINITY,
        // Between neighbouring floats, the midpoint may round up to the higher.
        middle if middle < above => middle,
        _ => below,
    }
}
