//! Rows in the order of a feature. Growers compare these ranks, never the numbers themselves.

use ndarray::ArrayView1;

use crate::kernels::exec::{interrupt, parallel};
use crate::kernels::models::ensemble::GAP;
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::sort_key::sort_key;

/// A row in a feature's sorted order. Equal numbers have equal ranks, and a gap has `GAP`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub row: u32,
    pub rank: u32,
}

/// There is at least one of `rows`. Numbers that all differ only by rounding have one rank.
pub fn presorted(feature: ArrayView1<f64>, rows: &[u32]) -> Vec<Entry> {
    let keyed = interrupt::steps(rows.len()).map(|at| rows[at]);
    let mut keyed = Vec::from_iter(keyed.map(|row| (sort_key(feature[row as usize]), row)));
    if keyed.len() < interrupt::LONG_SORT {
        keyed.sort_unstable_by_key(|&(key, _)| key);
    } else {
        // This sort can be stopped. Rows break its ties, so that the threads do not.
        parallel::sort_by(&mut keyed, Ord::cmp);
    }
    let gap = sort_key(f64::NAN);
    let highest = keyed.partition_point(|&(key, _)| key < gap).saturating_sub(1);
    let [low, high] = [0, highest].map(|at| feature[keyed[at].1 as usize]);
    let varies = !is_negligible(high - low, high);
    let (mut rank, mut last) = (0, keyed[0].0);
    let entry = |&(key, row): &(u64, u32)| {
        rank += u32::from(std::mem::replace(&mut last, key) != key && varies);
        Entry { row, rank: if key == gap { GAP } else { rank } }
    };
    keyed.iter().map(entry).collect()
}
