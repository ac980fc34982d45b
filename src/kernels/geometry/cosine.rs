//! Cosine similarity of dense vectors. A vector of zeros has a cosine of 0 with any other.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::linalg::products::{multiply, multiply_into};
use crate::kernels::stats::descriptive::norm;

const TILE_QUERIES: usize = 64;
const TILE_CANDIDATES: usize = 256;

/// Queries between two reports of progress.
const ROUND: usize = 64 * TILE_QUERIES;

/// Rows of length 1, or of zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct UnitVectors(pub Array2<f64>);

/// To twelve decimals, so that rounding neither breaks a tie nor passes for a faint likeness.
#[inline]
pub fn round_similarity(similarity: f64) -> f64 {
    // Numbers of this size have no fraction.
    const WHOLE: f64 = (3u64 << 51) as f64;
    ((similarity * 1e12 + WHOLE) - WHOLE) / 1e12
}

impl UnitVectors {
    pub fn of(mut vectors: Array2<f64>) -> Self {
        for mut vector in vectors.outer_iter_mut() {
            let length = norm(&vector.to_vec());
            if length > 0.0 {
                vector /= length;
            }
        }
        Self(vectors)
    }

    /// The cosine of a row and a `direction` of length 1.
    pub fn cosine(&self, row: usize, direction: ArrayView1<f64>) -> f64 {
        round_similarity(self.0.row(row).dot(&direction))
    }

    /// Whether a row is anything but zeros.
    pub fn is_nonzero(&self, row: usize) -> bool {
        self.0.row(row).iter().any(|&cell| cell != 0.0)
    }

    /// Of all pairs of rows; NaN where either is zeros.
    pub fn similarities(&self, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let mut cosines = multiply(self.0.view(), self.0.t(), monitor)?;
        cosines.mapv_inplace(round_similarity);
        for row in (0..self.0.nrows()).filter(|&row| !self.is_nonzero(row)) {
            cosines.row_mut(row).fill(f64::NAN);
            cosines.column_mut(row).fill(f64::NAN);
        }
        Ok(cosines)
    }

    /// For each of `rows`, the `n` most similar others. A row of zeros is similar to none.
    pub fn similar(
        &self,
        rows: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let is_excluded =
            |row, other| row == other || !(self.is_nonzero(row) && self.is_nonzero(other));
        self.closest(self, rows, is_excluded, n, monitor)
    }

    /// The `n` other rows whose cosine with `row`, times their `weight`, is highest.
    pub fn similar_weighted(
        &self,
        row: usize,
        weight: impl Fn(usize) -> f64,
        n: usize,
    ) -> Vec<Scored> {
        if !self.is_nonzero(row) {
            return Vec::new();
        }
        let others = (0..self.0.nrows()).filter(|&other| other != row && self.is_nonzero(other));
        let scored = |other: usize| Scored {
            item: other as u32,
            score: weight(other) * self.cosine(other, self.0.row(row)),
        };
        TopK::among(others.map(scored), n)
    }

    /// For each `wanted` row of `queries`, the `n` closest rows but for those where
    /// `is_excluded(query, row)`.
    pub fn closest(
        &self,
        queries: &Self,
        wanted: &[u32],
        is_excluded: impl Fn(usize, usize) -> bool + Sync,
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        monitor.reserve(TopK::bytes_needed(wanted.len(), n.min(self.0.nrows())))?;
        let rank = |block: &[u32]| {
            let block: Vec<usize> = block.iter().map(|&query| query as usize).collect();
            let vectors = queries.0.select(Axis(0), &block);
            self.rank(vectors.view(), |index, row| is_excluded(block[index], row), n, monitor)
        };
        let mut lists = Vec::with_capacity(wanted.len());
        for round in wanted.chunks(ROUND) {
            let blocks = par_map(round.chunks(TILE_QUERIES), round.len() * self.0.len(), rank)?;
            lists.extend(blocks.into_iter().flatten());
            monitor.advance(lists.len(), wanted.len())?;
        }
        Ok(lists)
    }

    fn rank(
        &self,
        queries: ArrayView2<f64>,
        is_excluded: impl Fn(usize, usize) -> bool,
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let mut lists = vec![TopK::new(n); queries.nrows()];
        let mut tile = Array2::zeros((queries.nrows(), TILE_CANDIDATES));
        for (part, candidates) in self.0.axis_chunks_iter(Axis(0), TILE_CANDIDATES).enumerate() {
            monitor.check()?;
            let mut cosines = tile.slice_mut(s![.., ..candidates.nrows()]);
            multiply_into(cosines.view_mut(), queries, candidates.t(), 1.0);
            for (query, (best, cosines)) in lists.iter_mut().zip(cosines.outer_iter()).enumerate() {
                let mut threshold = best.threshold();
                for (row, &cosine) in (part * TILE_CANDIDATES..).zip(cosines) {
                    // Rows come in order, so one that only ties with the threshold would lose.
                    if cosine > threshold && !is_excluded(query, row) {
                        best.offer(Scored { item: row as u32, score: round_similarity(cosine) });
                        threshold = best.threshold();
                    }
                }
            }
        }
        Ok(lists.into_iter().map(TopK::into_list).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::{Strict, Unwatched};
    use crate::kernels::exec::parallel::testing::on_threads;
    use crate::kernels::stats::random::Random;

    #[test]
    fn lists_match_a_full_sort_despite_ties() {
        let mut random = Random::new(1);
        let all =
            UnitVectors::of(Array2::from_shape_simple_fn((600, 4), || random.below(2) as f64));
        let rows: Vec<u32> = (0..300).collect();
        let lists = on_threads(2, || all.similar(&rows, 70, &Unwatched).unwrap());
        for (row, list) in lists.iter().enumerate() {
            let scored = |item| Scored { item, score: all.cosine(item as usize, all.0.row(row)) };
            let mut others: Vec<_> = (0..600)
                .filter(|&i| i != row as u32 && all.is_nonzero(i as usize))
                .map(scored)
                .collect();
            others.sort();
            assert_eq!(list[..], others[..if all.is_nonzero(row) { 70 } else { 0 }]);
        }
        assert_eq!(all.similar(&rows, 1, &Strict::STOPPED), Err(Halt::Interrupted));
    }
}
