//! Finding equal things by their hashes. No result depends on the hashes, which differ from run to run.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::quality::RandomState;

use crate::kernels::exec::interrupt;
use crate::kernels::exec::parallel;

#[inline]
pub fn hash(value: impl Hash) -> u32 {
    static SEEDS: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    SEEDS.hash_one(value) as u32
}

/// For each row, the first row that equals it. Equal rows have equal hashes.
///
/// The rows are dealt into piles by hash, so that each pile's index fits in the cache of one thread.
pub fn earliest(hashes: &[u32], are_equal: impl Fn(usize, usize) -> bool + Sync) -> Vec<u32> {
    const PILE: usize = 1 << 13;
    const ROUND: usize = 1 << 17;
    let piles = hashes.len().div_ceil(PILE).min(256);
    let dealt =
        parallel::generate(hashes.len().div_ceil(ROUND), hashes.len().min(ROUND), |round| {
            let mut dealt = vec![Vec::new(); piles];
            for (position, &hash) in (0..).zip(hashes).skip(round * ROUND).take(ROUND) {
                dealt[((u64::from(hash) * piles as u64) >> 32) as usize].push((hash, position));
            }
            dealt
        });
    let repeats = parallel::generate(piles, PILE, |pile| {
        let rows = dealt.iter().map(|round| round[pile].len()).sum::<usize>();
        let (mut index, mut repeats) = (Index::with_room(rows.min(8 * PILE)), Vec::new());
        for &(hash, row) in dealt.iter().flat_map(|round| &round[pile]) {
            let first = index.find_or_add(hash, row, |known| are_equal(known, row));
            if first != row {
                repeats.push((row as u32, first as u32));
            }
        }
        repeats
    });
    let mut firsts: Vec<u32> = (0..hashes.len() as u32).collect();
    for pile in repeats {
        interrupt::checkpoint();
        pile.into_iter().for_each(|(row, first)| firsts[row as usize] = first);
    }
    firsts
}

/// Positions in a list that is kept elsewhere, found by the hash of what stands there.
#[derive(Clone, Debug)]
pub struct Index {
    /// A power of two, and at most half full. A position stands at or soon after its hash's slot.
    slots: Vec<Slot>,
    count: usize,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    hash: u32,
    position: u32,
}

const VACANT: u32 = u32::MAX;

impl Index {
    pub fn with_room(count: usize) -> Index {
        let size = (2 * count + 2).next_power_of_two();
        Index { slots: vec![Slot { hash: 0, position: VACANT }; size], count: 0 }
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, is_match: impl Fn(usize) -> bool) -> Option<usize> {
        self.probe(hash, is_match).ok()
    }

    /// The position that matches, or else `position`, which is added.
    #[inline]
    pub fn find_or_add(
        &mut self,
        hash: u32,
        position: usize,
        is_match: impl Fn(usize) -> bool,
    ) -> usize {
        self.probe(hash, is_match).unwrap_or_else(|vacancy| {
            self.slots[vacancy] = Slot { hash, position: position as u32 };
            self.count += 1;
            if 2 * self.count > self.slots.len() {
                self.grow();
            }
            position
        })
    }

    /// The position that matches, or the vacant slot at which the search ended.
    #[inline(always)]
    fn probe(&self, hash: u32, is_match: impl Fn(usize) -> bool) -> Result<usize, usize> {
        let mut at = hash as usize;
        loop {
            at &= self.slots.len() - 1;
            let slot = self.slots[at];
            if slot.position == VACANT {
                return Err(at);
            }
            if slot.hash == hash && is_match(slot.position as usize) {
                return Ok(slot.position as usize);
            }
            at += 1;
        }
    }

    #[cold]
    fn grow(&mut self) {
        const SMALL: usize = 1 << 12;
        let room = if self.count < SMALL { 2 * self.count } else { self.count };
        let old = std::mem::replace(self, Index::with_room(room));
        for slot in old.slots.iter().filter(|slot| slot.position != VACANT) {
            self.find_or_add(slot.hash, slot.position as usize, |_| false);
        }
    }
}
