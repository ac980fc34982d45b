//! The vertical layout for Eclat: for each frequent item, its baskets (tidset) as a bitset.

use std::cmp::Reverse;
use std::ops::Range;

use super::Baskets;
use crate::kernels::exec::monitor::{Halt, Monitor};

/// Baskets are dense when the average one holds more than this fraction of the frequent items.
const DENSE_FRACTION: f64 = 0.1;
/// A few baskets make rows of bits so short that half that fraction is enough.
const FEW_BASKETS: usize = 2048;
const BASKETS_BETWEEN_CHECKS: usize = 4096;
const STRIDE: usize = 16;
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct ItemCount {
    pub item: u32,
    pub count: u32,
}

/// The items that extend one set to a frequent one, each with a bit for the baskets in which it
/// does.
#[derive(Default)]
pub struct EquivalenceClass {
    pub members: Vec<ItemCount>,
    /// A row for each member. What follows the last row is spare.
    pub bits: Vec<u64>,
    pub words: usize,
}

impl EquivalenceClass {
    fn clear_bits(&mut self, baskets: usize, monitor: &dyn Monitor) -> Result<(), Halt> {
        self.words = baskets.div_ceil(64);
        monitor.reserve(8.0 * self.members.len() as f64 * self.words as f64)?;
        self.bits.clear();
        self.bits.resize((self.members.len() + 1) * self.words, 0);
        Ok(())
    }

    /// A member that is `ABSENT` marks a spare row, which saves a branch.
    fn mark(&mut self, member: u32, basket: u32) {
        let row = self.members.len().min(member as usize);
        self.bits[row * self.words + basket as usize / 64] |= 1 << (basket % 64);
    }
}

/// Items are ranked commonest first, and a set is only ever extended by items of earlier rank. The
/// rarest items then have the most candidates, and the fewest baskets in which to count them.
pub enum VerticalLayout {
    /// Every frequent item, with a bit for every basket.
    Dense(EquivalenceClass),
    Sparse(OccurrenceLists),
}

impl VerticalLayout {
    pub fn new(baskets: Baskets, min_count: u32, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let members = frequent_items(baskets, min_count, monitor)?;
        let mut ranks = vec![ABSENT; baskets.distinct_items];
        members.iter().zip(0..).for_each(|(member, rank)| ranks[member.item as usize] = rank);
        let entries: usize = members.iter().map(|member| member.count as usize).sum();
        let fraction =
            if baskets.len() <= FEW_BASKETS { DENSE_FRACTION / 2.0 } else { DENSE_FRACTION };
        if (entries as f64) < fraction * members.len() as f64 * baskets.len() as f64 {
            monitor.reserve(24.0 * entries as f64)?;
            return OccurrenceLists::new(baskets, members, &ranks, monitor).map(Self::Sparse);
        }
        let mut class = EquivalenceClass { members, ..EquivalenceClass::default() };
        class.clear_bits(baskets.len(), monitor)?;
        visit(baskets, monitor, |basket, item| class.mark(ranks[item], basket))?;
        Ok(Self::Dense(class))
    }

    /// The frequent items, by rank.
    pub fn members(&self) -> &[ItemCount] {
        match self {
            Self::Dense(class) => &class.members,
            Self::Sparse(lists) => &lists.members,
        }
    }
}

/// Calls `each` with the basket and the item of every entry, repeats included.
fn visit(
    baskets: Baskets,
    monitor: &dyn Monitor,
    mut each: impl FnMut(u32, usize),
) -> Result<(), Halt> {
    for (basket, items) in baskets.rows().enumerate() {
        if basket % BASKETS_BETWEEN_CHECKS == 0 {
            monitor.check()?;
        }
        items.iter().for_each(|&item| each(basket as u32, item as usize));
    }
    Ok(())
}

/// Commonest first.
pub fn frequent_items(
    baskets: Baskets,
    min_count: u32,
    monitor: &dyn Monitor,
) -> Result<Vec<ItemCount>, Halt> {
    let mut tallies = vec![(0, ABSENT); baskets.distinct_items];
    visit(baskets, monitor, |basket, item| {
        let (count, last_basket) = tallies[item];
        tallies[item] = (count + u32::from(last_basket != basket), basket);
    })?;
    let all = tallies.iter().zip(0..).map(|(&(count, _), item)| ItemCount { item, count });
    let mut members: Vec<ItemCount> = all.filter(|member| member.count >= min_count).collect();
    members.sort_by_key(|member| Reverse(member.count));
    Ok(members)
}

/// Sparse baskets as sorted lists of ranks. Bits are made for one item's baskets at a time.
pub struct OccurrenceLists {
    members: Vec<ItemCount>,
    ranks: Vec<u32>,
    /// For each member, and each basket that holds it, where the ranks before its own lie.
    prefixes: Vec<Vec<Range<usize>>>,
}

/// Working space for `OccurrenceLists::project`.
#[derive(Default)]
pub struct Scratch {
    /// One item's prefixes, and the basket of each among that item's.
    ranks: Vec<u32>,
    owners: Vec<u32>,
    /// By rank: zero and `ABSENT` between calls.
    counts: Vec<u32>,
    positions: Vec<u32>,
}

impl OccurrenceLists {
    fn new(
        baskets: Baskets,
        members: Vec<ItemCount>,
        rank_of: &[u32],
        monitor: &dyn Monitor,
    ) -> Result<Self, Halt> {
        let mut holders: Vec<Vec<u32>> =
            members.iter().map(|member| Vec::with_capacity(member.count as usize)).collect();
        visit(baskets, monitor, |basket, item| {
            if let Some(holders) = holders.get_mut(rank_of[item] as usize)
                && holders.last() != Some(&basket)
            {
                holders.push(basket);
            }
        })?;
        // Dealing the items back in rank order sorts every basket without a comparison.
        let mut ranks = vec![0; baskets.items.len() + STRIDE];
        let mut dealt: Vec<Range<usize>> =
            baskets.offsets.iter().map(|&start| start..start).collect();
        let mut prefixes = Vec::with_capacity(members.len());
        for (holders, rank) in holders.into_iter().zip(0..) {
            monitor.check()?;
            let deal = |basket: u32| {
                let before = dealt[basket as usize].clone();
                ranks[before.end] = rank;
                dealt[basket as usize].end += 1;
                before
            };
            prefixes.push(holders.into_iter().map(deal).collect());
        }
        Ok(Self { members, ranks, prefixes })
    }

    /// Fills `class` with what extends the item of this rank, over the baskets that hold it.
    pub fn project(
        &self,
        rank: usize,
        min_count: u32,
        scratch: &mut Scratch,
        class: &mut EquivalenceClass,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        self.gather(rank, scratch);
        let Scratch { ranks, owners, counts, positions } = scratch;
        counts.resize(self.members.len(), 0);
        positions.resize(self.members.len(), ABSENT);

        let mut frequent = Vec::new();
        for &other in ranks.iter() {
            let count = &mut counts[other as usize];
            *count += 1;
            if *count == min_count {
                frequent.push(other as usize);
            }
        }
        frequent.sort_by_key(|&other| Reverse(counts[other]));
        class.members.clear();
        for (&other, position) in frequent.iter().zip(0..) {
            class.members.push(ItemCount { item: self.members[other].item, count: counts[other] });
            positions[other] = position;
        }
        class.clear_bits(self.prefixes[rank].len(), monitor)?;
        for (&other, &owner) in ranks.iter().zip(owners.iter()) {
            counts[other as usize] = 0;
            class.mark(positions[other as usize], owner);
        }
        frequent.iter().for_each(|&other| positions[other] = ABSENT);
        Ok(())
    }

    /// Lays an item's prefixes end to end. Copying whole strides and cutting back is quicker than
    /// a loop for each short basket, whose end the processor cannot foresee.
    fn gather(&self, rank: usize, Scratch { ranks, owners, .. }: &mut Scratch) {
        let prefixes = &self.prefixes[rank];
        let total = prefixes.iter().map(Range::len).sum();
        ranks.resize(total + STRIDE, 0);
        owners.resize(total + STRIDE, 0);
        let mut end = 0;
        for (range, owner) in prefixes.iter().zip(0..) {
            let mut done = 0;
            loop {
                ranks[end + done..][..STRIDE]
                    .copy_from_slice(&self.ranks[range.start + done..][..STRIDE]);
                owners[end + done..][..STRIDE].fill(owner);
                done += STRIDE;
                if done >= range.len() {
                    break;
                }
            }
            end += range.len();
        }
        ranks.truncate(total);
    }
}
