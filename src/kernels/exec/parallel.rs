//! Data parallelism over rayon's pool: maps, blocked loops and a sort. Small work stays on the
//! calling thread, and long loops have checkpoints.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;

use super::shares::Shares;
use super::{interrupt, room};

/// Below this many arithmetic steps, waking a second thread costs more than it saves.
const PARALLEL_WORK: usize = 1 << 19;

/// Runs every job and keeps the results in the jobs' order. `work` estimates the steps of them all.
pub fn par_map<J: Send, T: Send, E: Send>(
    jobs: impl Iterator<Item = J>,
    work: usize,
    run: impl Fn(J) -> Result<T, E> + Sync + Send,
) -> Result<Vec<T>, E> {
    let jobs: Vec<J> = jobs.collect();
    if work < PARALLEL_WORK || jobs.len() < 2 {
        jobs.into_iter().map(run).collect()
    } else {
        jobs.into_par_iter().with_max_len(1).map(run).collect()
    }
}

/// `0..count` in consecutive ranges of `size`; the last may be shorter.
pub fn blocks(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(size).map(move |first| first..count.min(first + size))
}

/// Neighbouring slices of the given sizes.
pub fn cut<'s, T>(mut cells: &'s mut [T], sizes: &[usize]) -> impl Iterator<Item = &'s mut [T]> {
    sizes.iter().map(move |&size| cells.split_off_mut(..size).unwrap_or_default())
}

/// Cells for one task. Anything shorter than two blocks stays on the calling thread.
pub const BLOCK: usize = 1 << 15;

/// The cells of a mask are single bytes, and so take much less time.
pub const fn block_of<T>() -> usize {
    if size_of::<T>() == 1 { 4 * BLOCK } else { BLOCK }
}

pub fn map_cells<A: Copy + Sync, B: Send>(cells: &[A], convert: impl Fn(A) -> B + Sync) -> Vec<B> {
    let convert_block = |block: Range<usize>| cells[block].iter().map(|&cell| convert(cell));
    collect_blocks(cells.len(), block_of::<A>(), convert_block, |_, _| ())
}

/// `vec![value; count]`, where the threads share the writing, and so the getting of fresh pages.
pub fn filled<T: Copy + Send + Sync>(value: T, count: usize) -> Vec<T> {
    collect_blocks(count, BLOCK, |block| block.map(move |_| value), |_, _| ())
}

/// The parts' bytes end to end.
pub fn concat(parts: &[impl AsRef<[u8]> + Sync]) -> Vec<u8> {
    let sizes: Vec<usize> = parts.iter().map(|part| part.as_ref().len()).collect();
    let mut bytes = Shares::new(&sizes);
    let mut shares: Vec<_> = bytes.each().collect();
    let is_large = sizes.iter().sum::<usize>() >= PARALLEL_WORK;
    share_out(&mut shares, 1, is_large, &|at, share| {
        share[0].extend(parts[at].as_ref().iter().copied())
    });
    bytes.join()
}

/// The items that `make` gives for each block of `size` positions below `count`, one for each
/// position. `revise` then has the block, with its first position, while it is in the cache.
#[allow(unsafe_code)]
pub fn collect_blocks<T: Send, I: Iterator<Item = T>>(
    count: usize,
    size: usize,
    make: impl Fn(Range<usize>) -> I + Sync,
    revise: impl Fn(usize, &mut [T]) + Sync,
) -> Vec<T> {
    if const { std::mem::needs_drop::<T>() } {
        if count < 2 * size {
            let mut items: Vec<T> = make(0..count).collect();
            revise(0, &mut items);
            return items;
        }
        // A stop must free what has been made so far.
        let mut blocks: Vec<Vec<T>> = blocks(count, size).map(|_| Vec::new()).collect();
        room::ask::<T>(count);
        share_out(&mut blocks, 1, true, &|index, block| {
            block[0] = make(index * size..count.min((index + 1) * size)).collect();
            revise(index * size, &mut block[0]);
        });
        let mut items = room::with_capacity(count);
        blocks.into_iter().for_each(|block| items.extend(block));
        return items;
    }
    let mut items = room::with_capacity(count);
    let slots = &mut items.spare_capacity_mut()[..count];
    share_out(slots, size, count >= 2 * size, &|first, slots| {
        let made = make(first..first + slots.len());
        let written = slots.iter_mut().zip(made).map(|(slot, item)| _ = slot.write(item)).count();
        assert_eq!(written, slots.len(), "there is an item for each position");
        // SAFETY: each slot has just been written.
        revise(first, unsafe { slots.assume_init_mut() });
    });
    // SAFETY: the blocks cover the slots. Zeroing them first is one more pass over memory, and rayon's
    // own `collect` keeps the compiler from vectorising.
    unsafe { items.set_len(count) };
    items
}

/// Calls `visit` with each block of `size` cells and the position of its first cell.
pub fn for_blocks<T: Send>(cells: &mut [T], size: usize, visit: &(dyn Fn(usize, &mut [T]) + Sync)) {
    share_out(cells, size, cells.len() >= 2 * BLOCK, visit);
}

fn share_out<T: Send>(
    cells: &mut [T],
    size: usize,
    is_large: bool,
    visit: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    if is_large {
        cells.par_chunks_mut(size).enumerate().for_each(|(index, block)| {
            interrupt::checkpoint();
            visit(index * size, block);
        });
    } else {
        cells.chunks_mut(size).enumerate().for_each(|(index, block)| visit(index * size, block));
    }
}

/// `make` of each position below `count`, where each call works through about `cost` cells.
pub fn generate<T: Send>(count: usize, cost: usize, make: impl Fn(usize) -> T + Sync) -> Vec<T> {
    collect_blocks(count, BLOCK.div_ceil(cost.max(1)), |block| block.map(&make), |_, _| ())
}

/// What fits in a word.
pub trait Word: Copy + Send {
    type Atomic: Default + Send + Sync;

    fn store(self, cell: &Self::Atomic);

    fn of(cell: Self::Atomic) -> Self;
}

impl Word for u32 {
    type Atomic = AtomicU32;

    fn store(self, cell: &AtomicU32) {
        cell.store(self, Relaxed);
    }

    fn of(cell: AtomicU32) -> u32 {
        cell.into_inner()
    }
}

impl Word for f64 {
    type Atomic = AtomicU64;

    fn store(self, cell: &AtomicU64) {
        cell.store(self.to_bits(), Relaxed);
    }

    fn of(cell: AtomicU64) -> f64 {
        f64::from_bits(cell.into_inner())
    }
}

/// `make` of each position, put at the place that a permutation has for it. Relaxed atomic stores
/// are plain ones to the processor, and let all threads write to one vector.
pub fn scatter<T: Word>(places: &[u32], make: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let cells = generate(places.len(), 1, |_| T::Atomic::default());
    generate(places.len().div_ceil(BLOCK), BLOCK, |block| {
        for (position, &place) in places.iter().enumerate().skip(block * BLOCK).take(BLOCK) {
            make(position).store(&cells[place as usize]);
        }
    });
    cells.into_iter().map(T::of).collect()
}

/// `convert` of each item, at about `cost` cells each. A run of items shares scratch space from
/// `start`, which stays on its thread.
pub fn map_with<A: Sync, S, T: Send, C: FromIterator<T> + FromParallelIterator<T>>(
    items: &[A],
    cost: usize,
    start: impl Fn() -> S + Sync,
    convert: impl Fn(&mut S, &A) -> T + Sync,
) -> C {
    room::ask::<T>(items.len());
    if items.len().saturating_mul(cost) < 2 * BLOCK {
        let mut scratch = start();
        return items.iter().map(|item| convert(&mut scratch, item)).collect();
    }
    let block = BLOCK.div_ceil(cost).next_power_of_two();
    let convert = |scratch: &mut S, (position, item): (usize, &A)| {
        if position & (block - 1) == 0 {
            interrupt::checkpoint();
        }
        convert(scratch, item)
    };
    items
        .par_iter()
        .enumerate()
        .with_min_len(block / 2)
        .with_max_len(64 * block)
        .map_init(&start, convert)
        .collect()
}

/// An unstable sort, so cells that `order` cannot tell apart must be interchangeable.
pub fn sort_by<T: Send>(cells: &mut [T], order: impl Fn(&T, &T) -> Ordering + Copy + Send + Sync) {
    fn in_parts<T: Send>(
        cells: &mut [T],
        parts: usize,
        order: impl Fn(&T, &T) -> Ordering + Copy + Send + Sync,
    ) {
        interrupt::checkpoint();
        if parts < 2 || cells.len() < BLOCK {
            return cells.sort_unstable_by(order);
        }
        let (low, _, high) = cells.select_nth_unstable_by(cells.len() / 2, order);
        let parts = parts.div_ceil(2);
        rayon::join(|| in_parts(low, parts, order), || in_parts(high, parts, order));
    }
    // Asking for the number of threads would start them.
    let threads = if cells.len() < BLOCK { 1 } else { rayon::current_num_threads() };
    in_parts(cells, threads.max(cells.len() / interrupt::LONG_SORT), order);
}

/// Thread pools for tests.
#[cfg(test)]
pub mod testing {

    pub fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
    }
}
