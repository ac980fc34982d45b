//! How one input's values map to bins. The bin of the missing values is always the last.

use foldhash::HashSet;
use ndarray::ArrayView1;

use super::search::Cut;
use crate::kernels::exec::interrupt;
use crate::kernels::models::ensemble::{Input, Question, Side, Split};
use crate::kernels::stats::random::Random;

/// Of numbers. With the missing ones they fit a byte.
const MOST_BINS: usize = 255;
/// Of levels. With the rare and the missing ones they fit two bytes.
const MOST_LEVELS: usize = u16::MAX as usize - 1;
/// Quantiles come from about so many rows, which puts a hundred in each bin.
const SAMPLE: usize = 100 * MOST_BINS;

pub enum Binning {
    /// A number's bin is the count of the edges below it.
    Numbers { edges: Vec<f64> },
    /// Each level's bin. Those too rare to be judged alone share the first.
    Levels { bins: Vec<u16>, count: usize },
}

/// The rows that have a say in the bins.
pub struct Voters<'a> {
    weights: Option<&'a [f64]>,
    sample: Vec<usize>,
    is_whole: bool,
}

impl<'a> Voters<'a> {
    pub fn new(rows: usize, weights: Option<&'a [f64]>) -> Self {
        let all = || (0..rows).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
        let share = SAMPLE as f64 / all().count() as f64;
        // A fixed stream, so that `seed` changes nothing where the settings draw nothing.
        let mut random = Random::new(0);
        let sample = all().filter(|_| random.uniform() < share).collect();
        Voters { weights, sample, is_whole: share >= 1.0 }
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

impl Binning {
    /// A level needs `support` rows for a bin of its own.
    pub fn learn(input: &Input, voters: &Voters, support: usize) -> Binning {
        match input {
            Input::Numbers(numbers) => Binning::Numbers { edges: edges(numbers.view(), voters) },
            Input::Levels { codes, count } => level_bins(codes, *count, voters, support),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Binning::Numbers { edges } => edges.len() + 2,
            Binning::Levels { count, .. } => *count,
        }
    }

    /// A cut of this `input`'s bins, in terms of its values.
    pub fn unbinned(&self, input: usize, cut: &Cut) -> Split {
        let (question, missing_left) = match (self, cut) {
            (Binning::Numbers { edges }, &Cut::Through { bin, missing_left }) => (
                Question::Threshold(edges.get(bin).copied().unwrap_or(f64::INFINITY)),
                missing_left,
            ),
            (Binning::Levels { bins, count }, Cut::Set(set)) => {
                let levels =
                    (0..).zip(bins).filter(|&(_, &bin)| set[bin as usize] != set[count - 1]);
                (Question::Levels(levels.map(|(level, _)| level).collect()), set[count - 1])
            }
            _ => unreachable!("a cut is of its input's kind"),
        };
        Split { input, question, missing: if missing_left { Side::Left } else { Side::Right } }
    }

    /// Hands `put` the bin of each row from `first` on, with its distance from that one.
    #[inline]
    pub fn apply(&self, input: &Input, first: usize, rows: usize, mut put: impl FnMut(usize, u16)) {
        let missing = (self.len() - 1) as u16;
        match (self, input) {
            (Binning::Numbers { edges }, Input::Numbers(numbers)) => {
                const AT_ONCE: usize = 8;
                let numbers = numbers.view();
                let mut padded = [f64::INFINITY; 256];
                padded[..edges.len()].copy_from_slice(edges);
                // Binary searches without branches, side by side so that their loads overlap.
                for start in (0..rows).step_by(AT_ONCE) {
                    let values: [f64; AT_ONCE] =
                        std::array::from_fn(|lane| numbers[first + (start + lane).min(rows - 1)]);
                    let mut bins = [0; AT_ONCE];
                    let mut step = (edges.len() + 1).next_power_of_two() / 2;
                    while step > 0 {
                        for (bin, &value) in bins.iter_mut().zip(&values) {
                            let is_above = value > padded[(*bin + step - 1) % 256];
                            *bin = std::hint::select_unpredictable(is_above, *bin + step, *bin);
                        }
                        step /= 2;
                    }
                    for (row, (bin, value)) in (start..rows).zip(bins.into_iter().zip(values)) {
                        put(
                            row,
                            std::hint::select_unpredictable(value.is_nan(), missing, bin as u16),
                        );
                    }
                }
            }
            (Binning::Levels { bins, .. }, Input::Levels { codes, .. }) => {
                for (row, &code) in codes[first..first + rows].iter().enumerate() {
                    put(row, bins.get(code as usize).copied().unwrap_or(missing));
                }
            }
            _ => unreachable!("a binning is learnt from its input"),
        }
    }
}

fn edges(numbers: ArrayView1<f64>, voters: &Voters) -> Vec<f64> {
    let sampled = voters.sample.iter().map(|&row| (numbers[row], voters.weight(row)));
    let mut values = distinct(sampled.filter(|(number, _)| !number.is_nan()).collect());
    if values.len() <= MOST_BINS && !voters.is_whole {
        values = completed(values, numbers, voters);
    }
    let between = |below: usize| {
        let (low, high) = (values[below].0, values[below + 1].0);
        // Halfway between neighbouring floats may round up.
        Some(low.midpoint(high)).filter(|&edge| edge < high).unwrap_or(low)
    };
    if values.len() <= MOST_BINS {
        return (1..values.len()).map(|above| between(above - 1)).collect();
    }
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    let (mut cuts, mut passed, mut reached) = (Vec::new(), 0.0, 0);
    for (place, (_, weight)) in values.iter().enumerate() {
        passed += weight;
        let quantile = ((passed * MOST_BINS as f64 / total) as usize).min(MOST_BINS);
        // A value that spans two quantiles is cut off on both sides.
        cuts.extend((quantile > reached + 1 && place > 0).then(|| place - 1));
        cuts.extend((quantile > reached && place + 1 < values.len()).then_some(place));
        reached = quantile;
    }
    cuts.dedup();
    cuts.into_iter().take(MOST_BINS - 1).map(between).collect()
}

/// Sorted, with the weights of equal numbers added up.
fn distinct(mut values: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    values.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
    values
}

/// The sample's `values` and those that it missed, until there are too many for a bin each.
fn completed(
    mut values: Vec<(f64, f64)>,
    numbers: ArrayView1<f64>,
    voters: &Voters,
) -> Vec<(f64, f64)> {
    let key = |number: f64| (number + 0.0).to_bits();
    let mut seen: HashSet<u64> = values.iter().map(|&(number, _)| key(number)).collect();
    for row in interrupt::steps(numbers.len()) {
        let number = numbers[row];
        if !number.is_nan() && voters.weight(row) > 0.0 && seen.insert(key(number)) {
            values.push((number, voters.weight(row)));
            if values.len() > MOST_BINS {
                break;
            }
        }
    }
    distinct(values)
}

fn level_bins(codes: &[u32], count: usize, voters: &Voters, support: usize) -> Binning {
    let mut sizes = vec![0; count];
    for (row, &code) in codes.iter().enumerate() {
        if let Some(size) = sizes.get_mut(code as usize) {
            *size += usize::from(voters.weight(row) > 0.0);
        }
    }
    let mut common: Vec<usize> = (0..count).filter(|&level| sizes[level] >= support).collect();
    common.sort_by_key(|&level| std::cmp::Reverse(sizes[level]));
    common.truncate(MOST_LEVELS);
    // A level that only rows of no weight have is one that training lacked.
    let missing = common.len() as u16 + 1;
    let mut bins: Vec<u16> =
        sizes.iter().map(|&size| if size == 0 { missing } else { 0 }).collect();
    for (place, &level) in common.iter().enumerate() {
        bins[level] = place as u16 + 1;
    }
    Binning::Levels { bins, count: common.len() + 2 }
}
