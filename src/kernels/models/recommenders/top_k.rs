//! The best items for each of many users, when a score is the product of their two vectors.
//!
//! Scores are made a cache-sized tile at a time, and only those that beat a user's shortlist stay.
//! With the longest item vectors first, a user is done once no shorter one could reach the list:
//! a product is at most the product of the lengths.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2, s};
use rayon::prelude::*;

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::csr::SparseRows;
use crate::kernels::linalg::products::multiply_into;
use crate::kernels::simd::vectorized;

const TILE_USERS: usize = 128;
const TILE_ITEMS: usize = 192;

/// For fewer users than this, sorting the items costs more than it saves.
const SORTING_USERS: usize = 64;

/// Scores that are compared with a shortlist's bar at once: the bits of one mask.
const GROUP: usize = 64;

/// Blocks of users between two reports of progress.
const BLOCKS_PER_REPORT: usize = 64;

/// Below this many scores, a second thread does not pay for its start.
const PARALLEL_SCORES: usize = 1 << 18;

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
pub struct Best {
    /// The worst of them is on top.
    entries: BinaryHeap<Scored>,
    room: usize,
}

impl Best {
    pub fn new(room: usize) -> Self {
        Self { entries: BinaryHeap::new(), room }
    }

    /// The `room` best of `entries`, best first.
    pub fn among(entries: impl Iterator<Item = Scored>, room: usize) -> Vec<Scored> {
        let mut best = Self::new(room);
        entries.for_each(|entry| best.offer(entry));
        best.into_list()
    }

    /// What `count` lists of `room` entries hold.
    pub fn bytes_needed(count: usize, room: usize) -> f64 {
        count as f64 * (room as f64 + 2.0) * size_of::<Scored>() as f64
    }

    #[inline]
    pub fn offer(&mut self, entry: Scored) {
        if self.entries.len() < self.room {
            self.entries.push(entry);
        } else if let Some(mut worst) = self.entries.peek_mut()
            && entry < *worst
        {
            *worst = entry;
        }
    }

    /// No lower score can get in.
    #[inline]
    pub fn bar(&self) -> f64 {
        if self.entries.len() < self.room {
            return f64::NEG_INFINITY;
        }
        self.entries.peek().map_or(f64::INFINITY, |worst| worst.score)
    }

    /// Best first.
    pub fn into_list(self) -> Vec<Scored> {
        self.entries.into_sorted_vec()
    }
}

/// For each of the `wanted` rows of `users`, the `n` best rows of `items` that are not in its row
/// of `seen`, best first; fewer if fewer are left. Products must be finite in 32 bits, in which the
/// items are chosen. Their scores and their order are then those of [`score`].
pub fn top_items(
    users: ArrayView2<f32>,
    items: ArrayView2<f32>,
    seen: &SparseRows,
    wanted: &[u32],
    n: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<Scored>>, Halt> {
    let n = n.min(items.nrows());
    monitor.reserve(Best::bytes_needed(wanted.len(), n))?;
    let is_parallel =
        wanted.len() > TILE_USERS && wanted.len().saturating_mul(items.nrows()) >= PARALLEL_SCORES;
    let catalogue = if wanted.len() < SORTING_USERS {
        Catalogue::as_given(items.view())
    } else {
        Catalogue::longest_first(items)
    };
    let rank = |block: &[u32]| {
        let start =
            |&user: &u32| Shortlist::new(users.row(user as usize), seen.row(user as usize).0, n);
        let mut shortlists: Vec<_> = block.iter().map(start).collect();
        catalogue.offer_to(shortlists.iter_mut().collect(), monitor)?;
        Ok(shortlists.into_iter().map(|shortlist| shortlist.settle(items)).collect::<Vec<_>>())
    };
    let mut lists = Vec::with_capacity(wanted.len());
    for round in wanted.chunks(BLOCKS_PER_REPORT * TILE_USERS) {
        let blocks: Result<Vec<_>, Halt> = if is_parallel {
            round.par_chunks(TILE_USERS).map(rank).collect()
        } else {
            round.chunks(TILE_USERS).map(rank).collect()
        };
        lists.extend(blocks?.into_iter().flatten());
        monitor.advance(lists.len(), wanted.len())?;
    }
    Ok(lists)
}

/// The product of two vectors, summed in 64 bits.
pub fn score(user: ArrayView1<f32>, item: ArrayView1<f32>) -> f64 {
    user.iter().zip(item).fold(0.0, |sum, (&a, &b)| sum + f64::from(a) * f64::from(b))
}

fn length(vector: ArrayView1<f32>) -> f64 {
    score(vector, vector).sqrt()
}

/// The items, in the order in which they are scored.
struct Catalogue<'a> {
    vectors: CowArray<'a, f32, Ix2>,
    items: Vec<usize>,
    /// For each tile, what no score in it or after it exceeds for a user of length 1. May be empty.
    reaches: Vec<f64>,
}

impl<'a> Catalogue<'a> {
    fn as_given(vectors: ArrayView2<'a, f32>) -> Self {
        Self { items: (0..vectors.nrows()).collect(), vectors: vectors.into(), reaches: Vec::new() }
    }

    fn longest_first(vectors: ArrayView2<f32>) -> Self {
        let lengths: Vec<f64> = vectors.outer_iter().map(length).collect();
        let mut items: Vec<usize> = (0..lengths.len()).collect();
        items.sort_by(|&a, &b| lengths[b].total_cmp(&lengths[a]));
        let rounding = 1.0 + vectors.ncols() as f64 * f64::from(f32::EPSILON);
        let reaches = items.chunks(TILE_ITEMS).map(|tile| rounding * lengths[tile[0]]).collect();
        Self { vectors: vectors.select(Axis(0), &items).into(), items, reaches }
    }

    fn offer_to(&self, mut open: Vec<&mut Shortlist>, monitor: &dyn Monitor) -> Result<(), Halt> {
        let mut users = Array2::zeros((open.len(), self.vectors.ncols()));
        users
            .outer_iter_mut()
            .zip(&open)
            .for_each(|(mut row, shortlist)| row.assign(&shortlist.user));
        let mut tile = Array2::zeros((open.len(), TILE_ITEMS));
        let parts = self.vectors.axis_chunks_iter(Axis(0), TILE_ITEMS);
        for (index, (vectors, items)) in parts.zip(self.items.chunks(TILE_ITEMS)).enumerate() {
            monitor.check()?;
            if let Some(&reach) = self.reaches.get(index) {
                drop_finished(&mut open, &mut users, reach);
            }
            if open.is_empty() {
                break;
            }
            let (scores, users) = (
                tile.slice_mut(s![..open.len(), ..items.len()]),
                users.slice(s![..open.len(), ..]),
            );
            multiply_into(scores, users, vectors.t(), 1.0);
            for (shortlist, row) in open.iter_mut().zip(tile.outer_iter()) {
                let scores = row.to_slice().expect("the tile is row-major");
                vectorized!(simd => shortlist.consider(simd, items, scores));
            }
        }
        Ok(())
    }
}

/// Removes the shortlists that are out of `reach`, keeping the first rows of `users` in step.
fn drop_finished(open: &mut Vec<&mut Shortlist>, users: &mut Array2<f32>, reach: f64) {
    for index in (0..open.len()).rev() {
        if open[index].user_length * reach < f64::from(open[index].bar) {
            open.swap_remove(index);
            if let Some(moved) = open.get(index) {
                users.row_mut(index).assign(&moved.user);
            }
        }
    }
}

/// One user's best items so far.
struct Shortlist<'a> {
    user: ArrayView1<'a, f32>,
    user_length: f64,
    seen: &'a [u32],
    best: Best,
    /// No lower score can get in.
    bar: f32,
}

impl<'a> Shortlist<'a> {
    fn new(user: ArrayView1<'a, f32>, seen: &'a [u32], room: usize) -> Self {
        let best = Best::new(room);
        Self { user, user_length: length(user), seen, best, bar: f32::NEG_INFINITY }
    }

    /// `scores` begins with those of `items`, and is padded with anything to whole groups.
    #[simd]
    fn consider<S: Simd>(&mut self, simd: S, items: &[usize], scores: &[f32]) {
        for (items, group) in items.chunks(GROUP).zip(scores.as_chunks::<GROUP>().0) {
            let (bar, mut reaching) = (S::f32s::splat(simd, self.bar), 0);
            for (part, lanes) in group.chunks_exact(S::f32s::LEN).enumerate() {
                reaching |= S::f32s::from_slice(simd, lanes).simd_ge(bar).to_bitmask()
                    << (part * S::f32s::LEN);
            }
            while let Some(&item) = items.get(reaching.trailing_zeros() as usize) {
                let score = group[reaching.trailing_zeros() as usize];
                reaching &= reaching - 1;
                if score >= self.bar && self.seen.binary_search(&(item as u32)).is_err() {
                    // Adding zero turns -0 into 0, which `total_cmp` would tell apart.
                    self.admit(Scored { item: item as u32, score: f64::from(score) + 0.0 });
                }
            }
        }
    }

    fn admit(&mut self, entry: Scored) {
        self.best.offer(entry);
        self.bar = self.best.bar() as f32;
    }

    fn settle(self, items: ArrayView2<f32>) -> Vec<Scored> {
        let mut list = self.best.entries.into_vec();
        for entry in &mut list {
            entry.score = score(self.user, items.row(entry.item as usize));
        }
        list.sort_unstable();
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::linalg::csr::Triples;
    use crate::kernels::stats::random::Random;

    /// Small whole numbers make every product exact, and ties common.
    #[test]
    fn lists_match_a_full_sort() {
        let mut random = Random::new(1);
        for (user_count, item_count, n) in
            [(250, 1100, 10), (70, 400, 150), (1, 513, 600), (3, 1, 1), (5, 64, 0)]
        {
            let mut vectors =
                |count| Array2::from_shape_simple_fn((count, 5), || random.below(7) as f32 - 3.0);
            let (users, items) = (vectors(user_count), vectors(item_count));
            let cells = user_count * item_count / 3;
            let mut codes =
                |bound| (0..cells).map(|_| random.below(bound) as u32).collect::<Vec<_>>();
            let (rows, columns) = (&codes(user_count), &codes(item_count));
            let seen = SparseRows::summing(Triples {
                rows,
                columns,
                values: &vec![1.0; cells],
                shape: (user_count, item_count),
            });

            let wanted: Vec<u32> = (0..user_count as u32).rev().collect();
            let lists =
                top_items(users.view(), items.view(), &seen, &wanted, n, &Unwatched).unwrap();
            assert_eq!(lists.len(), user_count);
            for (user, list) in lists.iter().rev().enumerate() {
                let unseen = (0..item_count as u32)
                    .filter(|item| seen.row(user).0.binary_search(item).is_err());
                let scored =
                    |item| Scored { item, score: score(users.row(user), items.row(item as usize)) };
                let mut expected: Vec<_> = unseen.map(scored).collect();
                expected.sort();
                expected.truncate(n);
                assert_eq!(*list, expected);
            }
        }
    }
}
