//! Bootstrap samples of weighted rows.

use std::ops::{Range, RangeInclusive};

use crate::kernels::exec::interrupt;
use crate::kernels::models::tree::Outcomes;
use crate::kernels::stats::random::Random;

/// A row is drawn in proportion to its weight, as its copies would be, but on average no more or
/// less often than this. Every row is then seen by some trees and judged by others, and the rest of
/// its weight goes with each draw.
const RATES: RangeInclusive<f64> = 1.0 / 3.0..=3.0;

/// A row of a tree's sample, however often it was drawn. It adds `weight × value` to `output`.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub row: u32,
    pub output: u32,
    pub weight: f64,
    /// Its number, or 1 for a class.
    pub value: f64,
}

/// A bit for each row.
pub struct RowSet(Vec<u64>);

pub struct Urn<'a> {
    all_rows: usize,
    /// Those that can be drawn.
    rows: &'a [u32],
    /// For each of those, unless all weigh the same: the sum of the rates up to and with its own,
    /// and the weight of one draw.
    chances: Option<(Vec<f64>, Vec<f64>)>,
}

impl<'a> Urn<'a> {
    pub fn new(all_rows: usize, rows: &'a [u32], weights: Option<&[f64]>) -> Self {
        let weights = weights.map(|all| Vec::from_iter(rows.iter().map(|&row| all[row as usize])));
        let differ = |weights: &Vec<f64>| weights.iter().any(|&weight| weight != weights[0]);
        let chances = weights.filter(differ).map(|weights| {
            let (mean, mut sum) = (weights.iter().sum::<f64>() / weights.len() as f64, 0.0);
            let chance = |weight: &f64| {
                let rate = (weight / mean).clamp(*RATES.start(), *RATES.end());
                sum += rate;
                (sum, weight / mean / rate)
            };
            weights.iter().map(chance).unzip()
        });
        Self { all_rows, rows, chances }
    }

    /// A sample in the order of the rows, and the rows that could have been in it but are not.
    pub fn draw(&self, outcomes: Outcomes, random: &mut Random) -> (Vec<Sample>, RowSet) {
        let (count, last) = (self.rows.len(), self.rows.len() - 1);
        let mut weights = vec![0.0; count];
        match &self.chances {
            None => interrupt::steps(count).for_each(|_| weights[random.below(count)] += 1.0),
            Some((sums, worth)) => interrupt::steps(sums[last].ceil() as usize).for_each(|_| {
                let point = random.uniform() * sums[last];
                let place = sums[..last].partition_point(|&sum| sum <= point);
                weights[place] += worth[place];
            }),
        }
        let (mut samples, mut drawn) = (vec![Sample::default(); count], 0);
        let mut left_out = vec![0; self.all_rows.div_ceil(64)];
        for (&row, weight) in self.rows.iter().zip(weights) {
            let (output, value) = match outcomes {
                Outcomes::Classes(classes) => (classes.codes[row as usize], 1.0),
                Outcomes::Numbers(numbers) => (0, numbers[row as usize]),
            };
            samples[drawn] = Sample { row, output, weight, value };
            drawn += usize::from(weight > 0.0);
            left_out[row as usize / 64] |= u64::from(weight == 0.0) << (row % 64);
        }
        samples.truncate(drawn);
        (samples, RowSet(left_out))
    }
}

impl RowSet {
    /// Its members among `rows`, counted from their start, which is a multiple of 64.
    pub fn within(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let words = self.0[rows.start / 64..rows.end.div_ceil(64)].iter().enumerate();
        words.flat_map(|(index, &word)| {
            let mut rest = word;
            (0..word.count_ones()).map(move |_| {
                let lowest = rest.trailing_zeros() as usize;
                rest &= rest - 1;
                64 * index + lowest
            })
        })
    }
}
