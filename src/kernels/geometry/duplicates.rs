//! Deduplication of rows. Copies of a row tie in every comparison, which defeats the pruning of any
//! search, so searches work on the distinct rows and expand their results.

use std::hash::{Hash, Hasher};

use foldhash::{HashMap, HashMapExt, HashSet};
use ndarray::{ArrayView2, CowArray, Ix2};

use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::panels::{gather, row};
use crate::kernels::stats::random::Random;
use crate::kernels::stats::sort_key::sort_key;

/// Among fewer rows than this, copies cost nothing worth saving.
const FEWEST_ROWS: usize = 256;

/// A sample of `2√n` rows has this many repeats if each row has 8 copies, or one has `8√n`. Below
/// that, comparing all copies with each other is linear work.
const TELLING_REPEATS: usize = 16;

/// The rows of a matrix without their later copies, if there are enough of those to matter.
pub struct Deduplicated<'a> {
    /// In order of first appearance.
    pub rows: CowArray<'a, f64, Ix2>,
    /// For each row of the matrix, its position in `rows`. None if all were kept.
    positions: Option<Vec<usize>>,
}

impl<'a> Deduplicated<'a> {
    pub fn of(x: ArrayView2<'a, f64>, monitor: &dyn Monitor) -> Result<Self, Halt> {
        if !has_many_copies(x) {
            return Ok(Self { rows: x.into(), positions: None });
        }
        monitor.reserve(64.0 * x.nrows() as f64)?;
        // Growing the map would rehash every row, with no chance to stop.
        let (mut seen, mut firsts) = (HashMap::with_capacity(x.nrows()), Vec::new());
        let positions = Vec::from_iter(interrupt::steps(x.nrows()).map(|at| {
            *seen.entry(RowKey(row(x, at))).or_insert_with(|| {
                firsts.push(at);
                firsts.len() - 1
            })
        }));
        Ok(Self { rows: gather(x, &firsts).into(), positions: Some(positions) })
    }

    /// For each of `rows`, the rows of the matrix that equal it, in order. None if all were kept.
    pub fn copies(&self) -> Option<Vec<Vec<usize>>> {
        let positions = self.positions.as_ref()?;
        let mut copies = vec![Vec::new(); self.rows.nrows()];
        interrupt::steps(positions.len()).for_each(|at| copies[positions[at]].push(at));
        Some(copies)
    }

    /// From `width` results for each of `rows` to those for each row of the matrix.
    pub fn expand<T: Copy>(&self, results: Vec<T>, width: usize) -> Vec<T> {
        let Some(positions) = &self.positions else { return results };
        let of_row = |at: usize| &results[positions[at] * width..][..width];
        interrupt::steps(positions.len()).flat_map(of_row).copied().collect()
    }
}

/// Those of `positions` whose rows differ from all before them.
pub fn distinct_rows(
    x: ArrayView2<f64>,
    positions: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    let mut seen = HashSet::default();
    let is_new = move |(step, position)| {
        interrupt::at_step(step);
        seen.insert(RowKey(row(x, position))).then_some(position)
    };
    positions.into_iter().enumerate().filter_map(is_new)
}

fn has_many_copies(x: ArrayView2<f64>) -> bool {
    if x.nrows() < FEWEST_ROWS {
        return false;
    }
    let (size, mut random) = (2 * x.nrows().isqrt(), Random::new(0));
    let sample = (0..size).map(|_| random.below(x.nrows()));
    size - distinct_rows(x, sample).count() >= TELLING_REPEATS
}

/// A finite row as the key of a hash table.
#[derive(PartialEq)]
struct RowKey<'a>(&'a [f64]);

impl Eq for RowKey<'_> {}

impl Hash for RowKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&cell| state.write_u64(sort_key(cell)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::fixtures::normal;

    #[test]
    fn expanding_the_distinct_rows_gives_the_matrix_back() {
        let x = normal(2000, 2, 1).mapv(f64::round);
        let distinct = Deduplicated::of(x.view(), &Unwatched).unwrap();
        assert_eq!(distinct.rows.nrows(), distinct_rows(x.view(), 0..2000).count());
        let cells = distinct.expand(distinct.rows.iter().copied().collect(), 2);
        assert_eq!(cells, x.as_slice().unwrap());
    }

    #[test]
    fn rows_that_all_differ_are_not_copied() {
        let x = normal(2000, 2, 1);
        assert!(Deduplicated::of(x.view(), &Unwatched).unwrap().rows.is_view());
    }
}
