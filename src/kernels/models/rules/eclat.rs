//! Finds the frequent itemsets depth first, by intersecting rows of bits (Zaki's Eclat).

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Baskets;
use super::allowance::{Allowance, Collector, Stop};
use super::itemsets::Found;
use super::layout::{Family, Layout, Member, Scratch};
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
    allowance: &Allowance,
) -> Result<Found, Stop> {
    let layout = Layout::new(baskets, min_count, allowance.monitor)?;
    let search = Search { layout, min_count, max_len, allowance, started: AtomicUsize::new(0) };
    let is_small = || baskets.items.len() < PARALLEL_ENTRIES && allowance.spent() < PARALLEL_BYTES;
    let mut found = search.work_while(is_small)?;
    if search.started.load(Ordering::Relaxed) < search.layout.members().len() {
        let workers = (0..rayon::current_num_threads()).into_par_iter();
        let parts: Result<Vec<Found>, Stop> = workers.map(|_| search.work_while(|| true)).collect();
        parts?.into_iter().for_each(|part| found.merge(part));
    }
    Ok(found)
}

struct Search<'a> {
    layout: Layout,
    min_count: u32,
    max_len: usize,
    allowance: &'a Allowance<'a>,
    /// How many items have been taken up as the root of a branch.
    started: AtomicUsize,
}

impl Search<'_> {
    /// Takes up one root after another, the rarest first.
    fn work_while(&self, should_go_on: impl Fn() -> bool) -> Result<Found, Stop> {
        let roots = self.layout.members().len();
        let mut walk = Walk::new(self);
        while should_go_on() {
            let started = self.started.fetch_add(1, Ordering::Relaxed);
            let Some(rank) = roots.checked_sub(started + 1) else { break };
            self.allowance.monitor.advance(started, roots)?;
            let root = Parent::Root { rank };
            vectorized!(simd => explore(simd, &mut walk, self.layout.members()[rank], root))?;
        }
        walk.collector.finish()
    }
}

/// One thread's place in the search.
struct Walk<'a> {
    search: &'a Search<'a>,
    /// The present set, sorted.
    set: Vec<u32>,
    collector: Collector<'a>,
    spare_families: Vec<Family>,
    scratch: Scratch,
}

/// Where the candidates for extending a set come from.
#[derive(Clone, Copy)]
enum Parent<'a> {
    Root { rank: usize },
    Family { family: &'a Family, position: usize },
}

impl<'a> Walk<'a> {
    fn new(search: &'a Search<'a>) -> Self {
        Self {
            search,
            set: Vec::new(),
            collector: Collector::new(search.allowance),
            spare_families: Vec::new(),
            scratch: Scratch::default(),
        }
    }
}

/// Records the present set with `member` added, and all that grows from that.
#[simd]
fn explore<S: Simd>(simd: S, walk: &mut Walk, member: Member, parent: Parent) -> Result<(), Stop> {
    let Search { layout, min_count, max_len, allowance, .. } = walk.search;
    if walk.set.len() == *max_len {
        return Ok(());
    }
    let place = walk.set.iter().filter(|&&item| item < member.item).count();
    walk.set.insert(place, member.item);
    walk.collector.record(&walk.set, member.count)?;
    if walk.set.len() < *max_len && !matches!(parent, Parent::Family { position: 0, .. }) {
        allowance.monitor.check()?;
        let mut children = walk.spare_families.pop().unwrap_or_default();
        match (parent, layout) {
            (Parent::Root { rank }, Layout::Sparse(lists)) => {
                lists.project(
                    rank,
                    *min_count,
                    &mut walk.scratch,
                    &mut children,
                    allowance.monitor,
                )?;
            }
            (Parent::Root { rank: position }, Layout::Dense(family))
            | (Parent::Family { family, position }, _) => {
                intersect(family, position, *min_count, &mut children);
            }
        }
        for (position, &child) in children.members.iter().enumerate() {
            explore(simd, walk, child, Parent::Family { family: &children, position })?;
        }
        walk.spare_families.push(children);
    }
    walk.set.remove(place);
    Ok(())
}

/// Fills `children` with the members before `position` that share enough baskets with the one at
/// it.
#[inline(always)]
fn intersect(family: &Family, position: usize, min_count: u32, children: &mut Family) {
    let words = family.words;
    let (earlier, own) = family.bits[..(position + 1) * words].split_at(position * words);
    children.members.clear();
    children.words = words;
    children.bits.resize(children.bits.len().max(earlier.len()), 0);
    for (member, row) in family.members.iter().zip(earlier.chunks_exact(words)) {
        let shared = &mut children.bits[children.members.len() * words..][..words];
        let mut count = 0;
        for (both, (a, b)) in shared.iter_mut().zip(own.iter().zip(row)) {
            *both = a & b;
            count += u64::from(both.count_ones());
        }
        if count >= u64::from(min_count) {
            children.members.push(Member { item: member.item, count: count as u32 });
        }
    }
}
