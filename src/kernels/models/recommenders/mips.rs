//! Maximum inner product search (MIPS): each user's top-k items by the product of their vectors.
//!
//! Scores are made a cache-sized tile at a time, and only those that beat a user's shortlist stay.
//! With the longest item vectors first, a user is done once no shorter one could reach the list:
//! by Cauchy-Schwarz, a product is at most the product of the norms.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2, s};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::linalg::products::multiply_into;
use crate::kernels::simd::vectorized;

const TILE_USERS: usize = 128;
const TILE_ITEMS: usize = 192;

/// For fewer users than this, sorting the items costs more than it saves.
const SORTING_USERS: usize = 64;

/// Scores that are compared with a shortlist's threshold at once: the bits of one mask.
const GROUP: usize = 64;

/// Blocks of users between two reports of progress.
const BLOCKS_PER_REPORT: usize = 64;

/// What one score costs, in arithmetic steps, when deciding on a second thread.
const SCORE_WORK: usize = 2;

/// For each of the `wanted` rows of `users`, the `n` best rows of `items` that are not in its row
/// of `seen`, best first; fewer if fewer are left. Products must be finite in 32 bits, in which the
/// items are chosen. Their scores and their order are then those of [`score`].
pub fn top_items(
    users: ArrayView2<f32>,
    items: ArrayView2<f32>,
    seen: &CsrMatrix,
    wanted: &[u32],
    n: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<Scored>>, Halt> {
    let n = n.min(items.nrows());
    monitor.reserve(TopK::bytes_needed(wanted.len(), n))?;
    let work = wanted.len().saturating_mul(SCORE_WORK * items.nrows());
    let catalogue = if wanted.len() < SORTING_USERS {
        Catalogue::as_given(items.view())
    } else {
        Catalogue::by_falling_norm(items)
    };
    let rank = |block: &[u32]| {
        let start =
            |&user: &u32| Shortlist::new(users.row(user as usize), seen.row(user as usize).0, n);
        let mut shortlists: Vec<_> = block.iter().map(start).collect();
        catalogue.offer_to(shortlists.iter_mut().collect(), monitor)?;
        Ok::<_, Halt>(
            shortlists.into_iter().map(|shortlist| shortlist.rescored(items)).collect::<Vec<_>>(),
        )
    };
    let mut lists = Vec::with_capacity(wanted.len());
    for round in wanted.chunks(BLOCKS_PER_REPORT * TILE_USERS) {
        lists.extend(par_map(round.chunks(TILE_USERS), work, rank)?.into_iter().flatten());
        monitor.advance(lists.len(), wanted.len())?;
    }
    Ok(lists)
}

/// The product of two vectors, summed in 64 bits.
pub fn score(user: ArrayView1<f32>, item: ArrayView1<f32>) -> f64 {
    user.iter().zip(item).fold(0.0, |sum, (&a, &b)| sum + f64::from(a) * f64::from(b))
}

fn norm(vector: ArrayView1<f32>) -> f64 {
    score(vector, vector).sqrt()
}

/// The items, in the order in which they are scored.
struct Catalogue<'a> {
    vectors: CowArray<'a, f32, Ix2>,
    items: Vec<usize>,
    /// For each tile, what no score in it or after it exceeds for a user of length 1. May be empty.
    bounds: Vec<f64>,
}

impl<'a> Catalogue<'a> {
    fn as_given(vectors: ArrayView2<'a, f32>) -> Self {
        Self { items: (0..vectors.nrows()).collect(), vectors: vectors.into(), bounds: Vec::new() }
    }

    fn by_falling_norm(vectors: ArrayView2<f32>) -> Self {
        let norms: Vec<f64> = vectors.outer_iter().map(norm).collect();
        let mut items: Vec<usize> = (0..norms.len()).collect();
        items.sort_by(|&a, &b| norms[b].total_cmp(&norms[a]));
        let rounding = 1.0 + vectors.ncols() as f64 * f64::from(f32::EPSILON);
        let bounds = items.chunks(TILE_ITEMS).map(|tile| rounding * norms[tile[0]]).collect();
        Self { vectors: vectors.select(Axis(0), &items).into(), items, bounds }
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
            if let Some(&bound) = self.bounds.get(index) {
                drop_finished(&mut open, &mut users, bound);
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

/// Removes the shortlists that no score within `bound` can enter, keeping the first rows of `users`
/// in step.
fn drop_finished(open: &mut Vec<&mut Shortlist>, users: &mut Array2<f32>, bound: f64) {
    for index in (0..open.len()).rev() {
        if open[index].user_norm * bound < f64::from(open[index].threshold) {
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
    user_norm: f64,
    seen: &'a [u32],
    best: TopK,
    /// No lower score can get in.
    threshold: f32,
}

impl<'a> Shortlist<'a> {
    fn new(user: ArrayView1<'a, f32>, seen: &'a [u32], k: usize) -> Self {
        let best = TopK::new(k);
        Self { user, user_norm: norm(user), seen, best, threshold: f32::NEG_INFINITY }
    }

    /// `scores` begins with those of `items`, and is padded with anything to whole groups.
    #[simd]
    fn consider<S: Simd>(&mut self, simd: S, items: &[usize], scores: &[f32]) {
        for (items, group) in items.chunks(GROUP).zip(scores.as_chunks::<GROUP>().0) {
            let (threshold, mut passing) = (S::f32s::splat(simd, self.threshold), 0);
            for (part, lanes) in group.chunks_exact(S::f32s::LEN).enumerate() {
                passing |= S::f32s::from_slice(simd, lanes).simd_ge(threshold).to_bitmask()
                    << (part * S::f32s::LEN);
            }
            while let Some(&item) = items.get(passing.trailing_zeros() as usize) {
                let score = group[passing.trailing_zeros() as usize];
                passing &= passing - 1;
                if score >= self.threshold && self.seen.binary_search(&(item as u32)).is_err() {
                    // Adding zero turns -0 into 0, which `total_cmp` would tell apart.
                    self.admit(Scored { item: item as u32, score: f64::from(score) + 0.0 });
                }
            }
        }
    }

    fn admit(&mut self, entry: Scored) {
        self.best.offer(entry);
        self.threshold = self.best.threshold() as f32;
    }

    fn rescored(self, items: ArrayView2<f32>) -> Vec<Scored> {
        let mut list = self.best.into_unsorted();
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
    use crate::kernels::linalg::csr::Triplets;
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
            let seen = CsrMatrix::summing(Triplets {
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
