//! Frequent itemsets: gathered in any order by a search, then sorted as they are shown.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::Baskets;
use crate::kernels::exec::monitor::{Halt, Monitor};

/// Below this many sets or rules, a second thread costs more than it saves.
pub const PARALLEL_LENGTH: usize = 4096;

/// By size, then count descending, then items. Every subset of a set is among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Itemsets {
    /// Set `i` is `items[offsets[i]..offsets[i + 1]]`, sorted.
    pub offsets: Vec<usize>,
    pub items: Vec<u32>,
    /// The number of baskets that hold each set.
    pub counts: Vec<u32>,
    /// The same by item code, with zero for an item that is not frequent.
    pub item_counts: Vec<u32>,
    pub baskets: usize,
}

impl Itemsets {
    pub(super) fn new(
        found: ItemsetsBySize,
        baskets: Baskets,
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let mut sets = Self {
            offsets: vec![0],
            items: Vec::with_capacity(found.levels.iter().map(|level| level.items.len()).sum()),
            counts: Vec::new(),
            item_counts: vec![0; baskets.distinct_items],
            baskets: baskets.len(),
        };
        if let Some(singles) = found.levels.first() {
            let pairs = singles.items.iter().zip(&singles.counts);
            pairs.for_each(|(&item, &count)| sets.item_counts[item as usize] = count);
        }
        for (level, size) in found.levels.into_iter().zip(1..) {
            for batch in level.sorted(size, baskets).chunks(PARALLEL_LENGTH) {
                monitor.check()?;
                for &(_, set) in batch {
                    sets.items.extend_from_slice(level.set(set, size));
                    sets.offsets.push(sets.items.len());
                    sets.counts.push(level.counts[set]);
                }
            }
        }
        Ok(sets)
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    pub fn items_of(&self, set: usize) -> &[u32] {
        &self.items[self.offsets[set]..self.offsets[set + 1]]
    }

    pub fn support(&self, set: usize) -> f64 {
        f64::from(self.counts[set]) / self.baskets as f64
    }

    /// The support of the set's rarest item over that of its commonest.
    pub fn cross_support(&self, set: usize) -> f64 {
        let counts = self.items_of(set).iter().map(|&item| self.item_counts[item as usize]);
        let (least, most) =
            counts.fold((u32::MAX, 0), |(a, b), count| (a.min(count), b.max(count)));
        f64::from(least) / f64::from(most)
    }
}

/// What a search has gathered.
#[derive(Default)]
pub struct ItemsetsBySize {
    /// The sets of one item, of two, and so on.
    levels: Vec<Level>,
}

#[derive(Default)]
struct Level {
    items: Vec<u32>,
    counts: Vec<u32>,
}

impl ItemsetsBySize {
    /// `set` is sorted and not empty.
    pub fn push(&mut self, set: &[u32], count: u32) {
        let level = self.level(set.len());
        level.items.extend_from_slice(set);
        level.counts.push(count);
    }

    pub fn merge(&mut self, other: Self) {
        for (mut part, size) in other.levels.into_iter().zip(1..) {
            let level = self.level(size);
            level.items.append(&mut part.items);
            level.counts.append(&mut part.counts);
        }
    }

    pub fn longest(&self) -> usize {
        self.levels.len()
    }

    fn level(&mut self, size: usize) -> &mut Level {
        if self.levels.len() < size {
            self.levels.resize_with(size, Level::default);
        }
        &mut self.levels[size - 1]
    }
}

impl Level {
    fn set(&self, set: usize, size: usize) -> &[u32] {
        &self.items[set * size..][..size]
    }

    /// The sets' positions in order, each after its sort key. The key packs the count and as many
    /// items as fit, so that few comparisons need to look at the sets themselves.
    fn sorted(&self, size: usize, baskets: Baskets) -> Vec<(u64, usize)> {
        let bits = |most: usize| most.max(1).ilog2() + 1;
        let item_bits = bits(baskets.distinct_items);
        let packed = ((u64::BITS - bits(baskets.len())) / item_bits) as usize;
        let key = |set: usize| {
            let lacking = baskets.len() as u64 - u64::from(self.counts[set]);
            let items = self.set(set, size).iter().take(packed);
            (items.fold(lacking, |key, &item| key << item_bits | u64::from(item)), set)
        };
        let mut keys: Vec<(u64, usize)> = (0..self.counts.len()).map(key).collect();
        sort(&mut keys, |a, b| {
            a.0.cmp(&b.0).then_with(|| self.set(a.1, size).cmp(self.set(b.1, size)))
        });
        keys
    }
}

/// `compare` finds no two values equal, so the result is the same on any number of threads.
pub fn sort<T: Send>(values: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    if values.len() < PARALLEL_LENGTH {
        values.sort_unstable_by(compare);
    } else {
        values.par_sort_unstable_by(compare);
    }
}
