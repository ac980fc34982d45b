//! Cell-by-cell loops that use all threads when there are enough cells to pay for them.

use rayon::prelude::*;

/// Cells for one task. Anything shorter than two blocks stays on the calling thread.
pub const BLOCK: usize = 1 << 15;

pub fn map<A: Copy + Sync, B: Send>(cells: &[A], convert: impl Fn(A) -> B + Sync) -> Vec<B> {
    if cells.len() < 2 * BLOCK {
        cells.iter().map(|&cell| convert(cell)).collect()
    } else {
        cells.par_iter().with_min_len(BLOCK).map(|&cell| convert(cell)).collect()
    }
}

/// Calls `visit` with each block of `size` cells and the position of its first cell.
pub fn for_blocks<T: Send>(cells: &mut [T], size: usize, visit: &(dyn Fn(usize, &mut [T]) + Sync)) {
    if cells.len() < 2 * BLOCK {
        cells.chunks_mut(size).enumerate().for_each(|(index, block)| visit(index * size, block));
    } else {
        cells
            .par_chunks_mut(size)
            .enumerate()
            .for_each(|(index, block)| visit(index * size, block));
    }
}

/// `make` of each position below `count`, where each call works through about `cost` cells.
pub fn generate<T: Send>(count: usize, cost: usize, make: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if count.saturating_mul(cost) < 2 * BLOCK {
        (0..count).map(make).collect()
    } else {
        (0..count).into_par_iter().with_min_len(BLOCK.div_ceil(cost)).map(&make).collect()
    }
}
