//! Apriori (Agrawal and Srikant) and direct hashing and pruning (DHP; Park, Chen and Yu): frequent
//! itemsets one size at a time, with a pass over the baskets for each.
//!
//! DHP adds two things. It counts the baskets' subsets in a hash table, and drops a candidate whose
//! bucket is not frequent. And after each pass it trims from the baskets what can no longer count.

use std::ops::Range;

use super::Baskets;
use super::budget::{Abort, Collector, MemoryBudget};
use super::candidates::Sets;
use super::itemsets::ItemsetsBySize;
use super::transactions::{self, Transaction};
use crate::kernels::exec::monitor::{Halt, Monitor};

const MAX_BUCKETS: usize = 1 << 19;
/// Beyond pairs, hashing is skipped once an item is in more subsets of its basket than this.
const MAX_SUBSETS_PER_ENTRY: f64 = 64.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Apriori,
    Dhp,
}

pub fn search(
    baskets: Baskets,
    min_count: u32,
    max_len: usize,
    variant: Variant,
    budget: &MemoryBudget,
) -> Result<ItemsetsBySize, Abort> {
    let (members, mut transactions) = transactions::read(baskets, min_count, max_len, budget)?;
    let (monitor, mut collector) = (budget.monitor, Collector::new(budget));
    let mut candidates = Sets { size: 1, items: (0..members.len() as u32).collect() };
    let mut counts: Vec<u32> = members.iter().map(|member| member.count).collect();
    while candidates.size <= max_len && !counts.is_empty() {
        let (mut frequent, mut items) = (Sets::new(candidates.size), Vec::new());
        for (set, &count) in counts.iter().enumerate().filter(|each| *each.1 >= min_count) {
            frequent.items.extend(candidates.get(set));
            items.clear();
            items.extend(candidates.get(set).iter().map(|&rank| members[rank as usize].item));
            items.sort_unstable();
            collector.record(&items, count)?;
        }
        if frequent.size == max_len {
            break;
        }
        candidates = Sets::new(frequent.size + 1);
        let buckets = match variant {
            Variant::Apriori => None,
            Variant::Dhp => Buckets::fill(&transactions, candidates.size, monitor)?,
        };
        frequent.join(monitor, |set, gap| {
            if gap.is_none()
                && buckets.as_ref().is_none_or(|buckets| buckets.count(set) >= min_count)
            {
                candidates.items.extend(set);
            }
            // With room for their counts, and for the list to grow.
            budget.require(12.0 * candidates.items.len() as f64)
        })?;
        counts = count(&candidates, &mut transactions, variant, monitor)?;
    }
    collector.finish()
}

/// One pass over the baskets.
fn count(
    candidates: &Sets,
    transactions: &mut Vec<Transaction>,
    variant: Variant,
    monitor: &dyn Monitor,
) -> Result<Vec<u32>, Halt> {
    let (mut counts, total) = (vec![0; candidates.len()], transactions.len());
    let mut held = Vec::new();
    for (done, Transaction { ranks, weight }) in transactions.iter_mut().enumerate() {
        monitor.advance(done, total)?;
        held.clear();
        find_held(candidates, 0..candidates.len(), 0, ranks, &mut held);
        held.iter().for_each(|&set| counts[set] += *weight);
        if variant == Variant::Dhp {
            trim(ranks, candidates, &held);
        }
    }
    if variant == Variant::Dhp {
        transactions.retain(|each| each.ranks.len() > candidates.size);
        transactions::merge(transactions);
    }
    Ok(counts)
}

/// Lists the candidates that a basket holds, by walking them as a prefix tree. Those in `range`
/// have the same first `depth` items, which the basket has before `rest`.
pub fn find_held(
    sets: &Sets,
    mut range: Range<usize>,
    depth: usize,
    rest: &[u32],
    held: &mut Vec<usize>,
) {
    for (place, &item) in rest.iter().enumerate() {
        if range.is_empty() || rest.len() - place < sets.size - depth {
            return;
        }
        if item < sets.get(range.start)[depth] {
            continue;
        }
        let start = sets.first_not(range.clone(), |set| set[depth] < item);
        range.start = start;
        if range.is_empty() || sets.get(start)[depth] > item {
            continue;
        }
        if depth + 1 == sets.size {
            held.push(start);
            range.start += 1;
        } else {
            range.start = sets.first_not(range.clone(), |set| set[depth] == item);
            find_held(sets, start..range.start, depth + 1, &rest[place + 1..], held);
        }
    }
}

/// An item of a frequent set of size k + 1 is in k of its subsets of size k, all candidates.
fn trim(ranks: &mut Vec<u32>, candidates: &Sets, held: &[usize]) {
    let mut uses = vec![0; ranks.len()];
    for item in held.iter().flat_map(|&set| candidates.get(set)) {
        uses[ranks.partition_point(|rank| rank < item)] += 1;
    }
    let mut uses = uses.into_iter();
    ranks.retain(|_| uses.next() >= Some(candidates.size));
}

/// The counts of the baskets' subsets of one size, by hash. A set's own count is never higher.
struct Buckets {
    counts: Vec<u32>,
}

impl Buckets {
    /// `None` when there are too many subsets to be worth it.
    fn fill(
        transactions: &[Transaction],
        size: usize,
        monitor: &dyn Monitor,
    ) -> Result<Option<Self>, Halt> {
        let lengths = || transactions.iter().map(|each| each.ranks.len());
        let ways = |length: usize| {
            (0..size).map(|i| length.saturating_sub(i) as f64 / (i + 1) as f64).product::<f64>()
        };
        let subsets: f64 = lengths().map(ways).sum();
        if size > 2 && subsets > MAX_SUBSETS_PER_ENTRY * lengths().sum::<usize>() as f64 {
            return Ok(None);
        }
        let length = (subsets as usize).min(MAX_BUCKETS).next_power_of_two();
        let mut buckets = Self { counts: vec![0; length] };
        for Transaction { ranks, weight } in transactions {
            for (place, &first) in ranks.iter().enumerate() {
                monitor.check()?;
                buckets.add(mix(0, first), &ranks[place + 1..], size - 1, *weight);
            }
        }
        Ok(Some(buckets))
    }

    /// Counts each way to finish a subset with `lacking` items from `rest`.
    fn add(&mut self, hash: u64, rest: &[u32], lacking: usize, weight: u32) {
        if lacking == 0 {
            let bucket = self.bucket(hash);
            self.counts[bucket] = self.counts[bucket].saturating_add(weight);
            return;
        }
        for place in 0..(rest.len() + 1).saturating_sub(lacking) {
            self.add(mix(hash, rest[place]), &rest[place + 1..], lacking - 1, weight);
        }
    }

    fn count(&self, set: &[u32]) -> u32 {
        self.counts[self.bucket(set.iter().copied().fold(0, mix))]
    }

    fn bucket(&self, hash: u64) -> usize {
        hash as usize & (self.counts.len() - 1)
    }
}

fn mix(hash: u64, item: u32) -> u64 {
    (hash + 1 + u64::from(item)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32
}
