//! Eclat (Zaki): frequent itemsets depth first, by intersecting bitsets of baskets.

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Baskets;
use super::budget::{Abort, Collector, MemoryBudget};
use super::itemsets::ItemsetsBySize;
use super::vertical::{EquivalenceClass, ItemCount, Scratch, VerticalLayout};
use crate::kernels::simd::vectorized;

/// A search stays on the calling thread until its input has this many entries, or its result this
/// many bytes.
const PARALLEL_ENTRIES: usize = 50_000;
const PARALLEL_BYTES: u64 = 1 << 20;

/// Every set of up to `max_len` items that is in `min_count` baskets or more, in no fixed order.
pub fn search(
    baskets: Baskets,
    min_count: u32,
    max_len: usize,
    budget: &MemoryBudget,
) -> Result<ItemsetsBySize, Abort> {
    let layout = VerticalLayout::new(baskets, min_count, budget.monitor)?;
    let search = Search { layout, min_count, max_len, budget, started: AtomicUsize::new(0) };
    let is_small = || baskets.items.len() < PARALLEL_ENTRIES && budget.spent() < PARALLEL_BYTES;
    let mut found = search.work_while(is_small)?;
    if search.started.load(Ordering::Relaxed) < search.layout.members().len() {
        let workers = (0..rayon::current_num_threads()).into_par_iter();
        let parts: Result<Vec<ItemsetsBySize>, Abort> =
            workers.map(|_| search.work_while(|| true)).collect();
        parts?.into_iter().for_each(|part| found.merge(part));
    }
    Ok(found)
}

struct Search<'a> {
    layout: VerticalLayout,
    min_count: u32,
    max_len: usize,
    budget: &'a MemoryBudget<'a>,
    /// How many items have been taken up as the root of a branch.
    started: AtomicUsize,
}

impl Search<'_> {
    /// Takes up one root after another, the rarest first.
    fn work_while(&self, should_go_on: impl Fn() -> bool) -> Result<ItemsetsBySize, Abort> {
        let roots = self.layout.members().len();
        let mut traversal = Traversal::new(self);
        while should_go_on() {
            let started = self.started.fetch_add(1, Ordering::Relaxed);
            let Some(rank) = roots.checked_sub(started + 1) else { break };
            self.budget.monitor.advance(started, roots)?;
            let root = Parent::Root { rank };
            vectorized!(simd => explore(simd, &mut traversal, self.layout.members()[rank], root))?;
        }
        traversal.collector.finish()
    }
}

/// One thread's place in the search.
struct Traversal<'a> {
    search: &'a Search<'a>,
    /// The present set, sorted.
    set: Vec<u32>,
    collector: Collector<'a>,
    spare_classes: Vec<EquivalenceClass>,
    scratch: Scratch,
}

/// Where the candidates for extending a set come from.
#[derive(Clone, Copy)]
enum Parent<'a> {
    Root { rank: usize },
    EquivalenceClass { class: &'a EquivalenceClass, position: usize },
}

impl<'a> Traversal<'a> {
    fn new(search: &'a Search<'a>) -> Self {
        Self {
            search,
            set: Vec::new(),
            collector: Collector::new(search.budget),
            spare_classes: Vec::new(),
            scratch: Scratch::default(),
        }
    }
}

/// Records the present set with `member` added, and all that grows from that.
#[simd]
fn explore<S: Simd>(
    simd: S,
    traversal: &mut Traversal,
    member: ItemCount,
    parent: Parent,
) -> Result<(), Abort> {
    let Search { layout, min_count, max_len, budget, .. } = traversal.search;
    if traversal.set.len() == *max_len {
        return Ok(());
    }
    let place = traversal.set.iter().filter(|&&item| item < member.item).count();
    traversal.set.insert(place, member.item);
    traversal.collector.record(&traversal.set, member.count)?;
    if traversal.set.len() < *max_len
        && !matches!(parent, Parent::EquivalenceClass { position: 0, .. })
    {
        budget.monitor.check()?;
        let mut children = traversal.spare_classes.pop().unwrap_or_default();
        match (parent, layout) {
            (Parent::Root { rank }, VerticalLayout::Sparse(lists)) => {
                lists.project(
                    rank,
                    *min_count,
                    &mut traversal.scratch,
                    &mut children,
                    budget.monitor,
                )?;
            }
            (Parent::Root { rank: position }, VerticalLayout::Dense(class))
            | (Parent::EquivalenceClass { class, position }, _) => {
                intersect(class, position, *min_count, &mut children);
            }
        }
        for (position, &child) in children.members.iter().enumerate() {
            explore(
                simd,
                traversal,
                child,
                Parent::EquivalenceClass { class: &children, position },
            )?;
        }
        traversal.spare_classes.push(children);
    }
    traversal.set.remove(place);
    Ok(())
}

/// Fills `children` with the members before `position` that have enough baskets in common with the
/// one at it.
#[inline(always)]
fn intersect(
    class: &EquivalenceClass,
    position: usize,
    min_count: u32,
    children: &mut EquivalenceClass,
) {
    let words = class.words;
    let (earlier, own) = class.bits[..(position + 1) * words].split_at(position * words);
    children.members.clear();
    children.words = words;
    children.bits.resize(children.bits.len().max(earlier.len()), 0);
    for (member, row) in class.members.iter().zip(earlier.chunks_exact(words)) {
        let intersection = &mut children.bits[children.members.len() * words..][..words];
        let mut count = 0;
        for (both, (a, b)) in intersection.iter_mut().zip(own.iter().zip(row)) {
            *both = a & b;
            count += u64::from(both.count_ones());
        }
        if count >= u64::from(min_count) {
            children.members.push(ItemCount { item: member.item, count: count as u32 });
        }
    }
}
