//! Places in the sort order, from 1.

use super::sort_key::sort_key;
use crate::kernels::exec::parallel;

/// What equal numbers get.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    /// The mean of their places.
    Average,
    Min,
    Max,
    /// One place, and the next number the one after it.
    Dense,
    /// Their places, in the order that they come in.
    First,
}

/// Up to this many, comparing all pairs is quicker than sorting: it has no branch to mispredict.
const FEW: usize = 64;

/// A NaN keeps its place in `ranks`, and takes none in the order.
pub fn rank(numbers: &[f64], ties: Ties, descending: bool, ranks: &mut [f64]) {
    match numbers.len() {
        ..=FEW if ties != Ties::Dense => by_counting(numbers, ties, descending, ranks),
        _ => by_sorting(numbers, ties, descending, ranks),
    }
}

/// Rising, with ties sharing their mean place.
pub fn midranks(numbers: &[f64]) -> Vec<f64> {
    let mut ranks = vec![0.0; numbers.len()];
    rank(numbers, Ties::Average, false, &mut ranks);
    ranks
}

fn by_counting(numbers: &[f64], ties: Ties, descending: bool, ranks: &mut [f64]) {
    fn count(numbers: &[f64], holds: impl Fn(f64) -> bool) -> f64 {
        numbers.iter().map(|&number| i64::from(holds(number))).sum::<i64>() as f64
    }
    for (position, (&own, rank)) in numbers.iter().zip(ranks).enumerate() {
        let before = match descending {
            true => count(numbers, |other| other > own),
            false => count(numbers, |other| other < own),
        };
        let equal = |among| count(among, |other| other == own);
        *rank = match ties {
            _ if own.is_nan() => own,
            Ties::Average => before + (equal(numbers) + 1.0) / 2.0,
            Ties::Max => before + equal(numbers),
            Ties::First => before + equal(&numbers[..=position]),
            Ties::Min | Ties::Dense => before + 1.0,
        };
    }
}

fn by_sorting(numbers: &[f64], ties: Ties, descending: bool, ranks: &mut [f64]) {
    ranks.copy_from_slice(numbers);
    let flip = if descending { u64::MAX } else { 0 };
    let known = numbers.iter().zip(0u32..).filter(|(number, _)| !number.is_nan());
    let mut keys: Vec<(u64, u32)> = Vec::with_capacity(numbers.len());
    keys.extend(known.map(|(&number, position)| (sort_key(number) ^ flip, position)));
    match ties {
        Ties::First => parallel::sort_by(&mut keys, Ord::cmp),
        _ => parallel::sort_by(&mut keys, |a, b| a.0.cmp(&b.0)),
    }
    let mut before = 0;
    for (distinct, equal) in keys.chunk_by(|a, b| a.0 == b.0).enumerate() {
        for (turn, &(_, position)) in equal.iter().enumerate() {
            ranks[position as usize] = match ties {
                Ties::Average => before as f64 + (equal.len() + 1) as f64 / 2.0,
                Ties::Min => (before + 1) as f64,
                Ties::Max => (before + equal.len()) as f64,
                Ties::Dense => (distinct + 1) as f64,
                Ties::First => (before + turn + 1) as f64,
            };
        }
        before += equal.len();
    }
}
