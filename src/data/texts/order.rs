//! The order of texts: by level in a category, and else by code point.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{TEXT_COST, Texts};
use crate::data::Text;
use crate::kernels::exec::{interrupt, parallel};

/// Eight bytes of a text, and its position.
type Key = (u64, u32);

impl Texts {
    /// Each cell's place in the sort order, and a bound on those places. A missing cell gets the
    /// last place.
    pub fn ranks(&self) -> (Vec<u32>, usize) {
        let texts = if self.is_category { Cow::Borrowed(self) } else { self.trimmed() };
        let count = texts.dictionary().len() as u32;
        if self.is_category {
            return (
                self.codes().iter().map(|&code| code.min(count)).collect(),
                count as usize + 1,
            );
        }
        let mut rank_of = vec![count; count as usize + 1];
        for (rank, (_, code)) in (0..).zip(sorted(texts.dictionary().as_slice())) {
            rank_of[code as usize] = rank;
        }
        let ranks = parallel::map_cells(texts.codes(), |code| rank_of[code.min(count) as usize]);
        (ranks, rank_of.len())
    }
}

/// A radix sort by eight bytes at a time, from the end of the start that all share. It fetches a text
/// once in each round, where a comparison would fetch two.
fn sorted(distinct: &[Text]) -> Vec<Key> {
    let first = distinct.first().map_or("", Text::as_str);
    let shared = distinct.iter().fold(first.len(), |shared, text| {
        text.bytes().zip(first.bytes()).take(shared).take_while(|(a, b)| a == b).count()
    });
    let mut keys = parallel::generate(distinct.len(), TEXT_COST, |position| {
        (digit(&distinct[position], shared), position as u32)
    });
    parallel::sort_by(&mut keys, |a, b| a.0.cmp(&b.0));
    break_ties(&mut keys, distinct, shared + 8, 1);
    keys
}

/// Sorts each run of equal keys by the bytes from `start` on.
fn break_ties(keys: &mut [Key], distinct: &[Text], start: usize, round: usize) {
    const FEW: usize = 3;
    const ROUNDS: usize = 8;
    let text = |key: &Key| &distinct[key.1 as usize];
    let sort = |tied: &mut [Key]| {
        if tied.len() <= FEW || round == ROUNDS {
            return parallel::sort_by(tied, |a, b| text(a).cmp(text(b)));
        }
        tied.iter_mut().for_each(|key| key.0 = digit(text(key), start));
        parallel::sort_by(tied, |a, b| a.0.cmp(&b.0));
        break_ties(tied, distinct, start + 8, round + 1);
    };
    let are_tied = |a: &Key, b: &Key| a.0 == b.0;
    if keys.len() < parallel::BLOCK {
        keys.chunk_by_mut(are_tied).filter(|tied| tied.len() > 1).for_each(sort);
    } else {
        interrupt::checkpoint();
        keys.par_chunk_by_mut(are_tied).filter(|tied| tied.len() > 1).for_each(sort);
    }
}

/// The eight bytes from `start`, with zeros past the end.
#[inline]
fn digit(text: &str, start: usize) -> u64 {
    let rest = text.as_bytes().get(start..).unwrap_or_default();
    match rest.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => (0..8).rev().zip(rest).map(|(place, &byte)| u64::from(byte) << (8 * place)).sum(),
    }
}
