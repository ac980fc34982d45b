//! Top-k selection with a bounded heap.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// Ordered from best to worst: by falling score, and then by item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub item: u32,
    pub score: f64,
}

impl Ord for Scored {
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.item.cmp(&other.item))
    }
}

impl PartialOrd for Scored {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Scored {}

/// The best few of the entries offered, in whatever order they come.
#[derive(Clone, Debug)]
pub struct TopK {
    /// The worst of them is on top.
    entries: BinaryHeap<Scored>,
    k: usize,
}

impl TopK {
    pub fn new(k: usize) -> Self {
        Self { entries: BinaryHeap::new(), k }
    }

    /// The `k` best of `entries`, best first.
    pub fn among(entries: impl Iterator<Item = Scored>, k: usize) -> Vec<Scored> {
        let mut best = Self::new(k);
        entries.for_each(|entry| best.offer(entry));
        best.into_list()
    }

    /// What `count` lists of `k` entries hold.
    pub fn bytes_needed(count: usize, k: usize) -> f64 {
        count as f64 * (k as f64 + 2.0) * size_of::<Scored>() as f64
    }

    #[inline]
    pub fn offer(&mut self, entry: Scored) {
        if self.entries.len() < self.k {
            self.entries.push(entry);
        } else if let Some(mut worst) = self.entries.peek_mut()
            && entry < *worst
        {
            *worst = entry;
        }
    }

    /// Whether `offer` would keep it. Once it would not, it never will.
    #[inline]
    pub fn admits(&self, entry: Scored) -> bool {
        self.entries.len() < self.k || self.entries.peek().is_some_and(|worst| entry < *worst)
    }

    /// No lower score can get in.
    #[inline]
    pub fn threshold(&self) -> f64 {
        if self.entries.len() < self.k {
            return f64::NEG_INFINITY;
        }
        self.entries.peek().map_or(f64::INFINITY, |worst| worst.score)
    }

    pub fn into_unsorted(self) -> Vec<Scored> {
        self.entries.into_vec()
    }

    /// Best first.
    pub fn into_list(self) -> Vec<Scored> {
        self.entries.into_sorted_vec()
    }
}
