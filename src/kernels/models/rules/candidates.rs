//! Apriori's candidate generation: the join and prune steps.

use std::ops::Range;

use crate::kernels::exec::monitor::{Halt, Monitor};

/// Sorted sets of one size, end to end in dictionary order.
pub struct Sets {
    pub size: usize,
    pub items: Vec<u32>,
}

impl Sets {
    pub fn new(size: usize) -> Self {
        Self { size, items: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.items.len() / self.size
    }

    pub fn get(&self, set: usize) -> &[u32] {
        &self.items[set * self.size..][..self.size]
    }

    /// The first set in the range that `is_before` denies, or the range's end.
    pub fn first_not(&self, mut range: Range<usize>, is_before: impl Fn(&[u32]) -> bool) -> usize {
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            range = if is_before(self.get(middle)) {
                middle + 1..range.end
            } else {
                range.start..middle
            };
        }
        range.start
    }

    /// Offers, in order, each set one larger that two of these make. If one of its subsets is not
    /// here, it comes with the place of the item which that subset leaves out, and is to be pruned.
    pub fn join<E: From<Halt>>(
        &self,
        monitor: &dyn Monitor,
        mut offer: impl FnMut(&[u32], Option<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        let last = self.size - 1;
        let mut candidate = vec![0; self.size + 1];
        for first in 0..self.len() {
            monitor.check()?;
            let set = self.get(first);
            let partners = self.starting_with(&set[..last]);
            if first + 1 == partners.end {
                continue;
            }
            candidate[..self.size].copy_from_slice(set);
            // Leaving out either of the last two items gives the sets that were joined.
            let without = |gap: usize| self.starting_with(&[&set[..gap], &set[gap + 1..]].concat());
            let subsets: Vec<Range<usize>> = (0..last).map(without).collect();
            for partner in first + 1..partners.end {
                let item = self.get(partner)[last];
                let has_item = |range: &Range<usize>| {
                    let place = self.first_not(range.clone(), |set| set[last] < item);
                    place < range.end && self.get(place)[last] == item
                };
                candidate[self.size] = item;
                offer(&candidate, subsets.iter().position(|subsets| !has_item(subsets)))?;
            }
        }
        Ok(())
    }

    fn starting_with(&self, prefix: &[u32]) -> Range<usize> {
        let start = self.first_not(0..self.len(), |set| set[..prefix.len()] < *prefix);
        start..self.first_not(start..self.len(), |set| set.starts_with(prefix))
    }
}
