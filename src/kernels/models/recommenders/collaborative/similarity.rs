//! Pearson or cosine similarities of one sparse row to all others, on the columns in common.
//!
//! Walking the row's columns reaches only the rows that have one too. Nothing is kept from one row
//! to the next, so memory is a few numbers for each row.

use std::cell::Cell;

use super::Similarity;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::cosine::round_similarity;
use crate::kernels::geometry::top_k::Scored;
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::models::recommenders::shrinkage::Significance;

/// Rows whose results are held at once.
pub(super) const BATCH_ROWS: usize = 128;

thread_local! {
    /// Kept between calls, since making room for all rows can cost more than comparing one.
    static SCRATCH: Cell<Similarities> = Cell::default();
}

#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub similarity: Similarity,
    pub rows: &'a CsrMatrix,
    /// The transpose of `rows`, or of just those that are worth comparing with.
    pub columns: &'a CsrMatrix,
}

impl Comparison<'_> {
    /// What `visit` makes of one row's similarities.
    pub fn with_row<T>(&self, row: usize, visit: impl FnOnce(&Similarities) -> T) -> T {
        let mut similarities = SCRATCH.take();
        similarities.measure(self, row);
        let result = visit(&similarities);
        SCRATCH.set(similarities);
        result
    }

    /// Has `visit` look at the similarities of each `wanted` row, on any thread, and hands the
    /// results to `collect` in order. Both are told the position in `wanted`.
    pub fn for_rows<T: Send>(
        &self,
        wanted: &[u32],
        monitor: &dyn Monitor,
        visit: impl Fn(usize, &Similarities) -> T + Sync,
        mut collect: impl FnMut(usize, T),
    ) -> Result<(), Halt> {
        let run = |position: usize| {
            monitor.check()?;
            Ok::<_, Halt>(self.with_row(wanted[position] as usize, |found| visit(position, found)))
        };
        for batch in blocks(wanted.len(), BATCH_ROWS) {
            let results = par_map(batch.clone(), batch.len() * self.rows.values().len(), run)?;
            batch.clone().zip(results).for_each(|(position, result)| collect(position, result));
            monitor.advance(batch.end, wanted.len())?;
        }
        Ok(())
    }
}

/// Those of one row to every row, itself included.
#[derive(Default)]
pub(super) struct Similarities {
    pub row: usize,
    /// NaN where undefined.
    pub values: Vec<f64>,
    /// The rows that have a column in common with `row`, and how many each has.
    overlapping: Vec<u32>,
    common: Vec<f64>,
    /// All empty between two measurements.
    sums: Vec<Sums>,
}

impl Similarities {
    /// The other rows whose similarity is defined, in no particular order. Each similarity is
    /// weighted by the number of columns that it rests on.
    pub fn others(&self, significance: Significance) -> impl Iterator<Item = Scored> {
        let entries = self.overlapping.iter().zip(&self.common).map(move |(&item, &common)| {
            Scored { item, score: significance.weight(common) * self.values[item as usize] }
        });
        entries.filter(|entry| entry.item as usize != self.row && !entry.score.is_nan())
    }

    /// As `others`, without weights.
    pub fn plain_others(&self) -> impl Iterator<Item = Scored> {
        self.others(Significance { enough: 1.0 })
    }

    fn measure(&mut self, comparison: &Comparison, row: usize) {
        self.row = row;
        self.overlapping.drain(..).for_each(|other| self.values[other as usize] = f64::NAN);
        let room = self.values.len().max(comparison.rows.row_count());
        self.values.resize(room, f64::NAN);
        self.sums.resize(room, Sums::default());
        for (column, own) in comparison.rows.cells(row) {
            for (other, theirs) in comparison.columns.cells(column) {
                let sums = &mut self.sums[other];
                if sums.count == 0.0 {
                    self.overlapping.push(other as u32);
                    if comparison.similarity == Similarity::Pearson {
                        sums.origin = [own, theirs];
                    }
                }
                sums.add([own, theirs]);
            }
        }
        self.common.clear();
        for &other in &self.overlapping {
            let sums = std::mem::take(&mut self.sums[other as usize]);
            self.common.push(sums.count);
            self.values[other as usize] = sums.similarity(comparison.similarity);
        }
    }
}

/// Over the pairs of ratings that two rows have in common. It fills one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Sums {
    /// Correlations are measured from the first pair: no offset cancels, and equal ratings give 0.
    origin: [f64; 2],
    totals: [f64; 2],
    squares: [f64; 2],
    products: f64,
    count: f64,
}

impl Sums {
    fn add(&mut self, pair: [f64; 2]) {
        let (x, y) = (pair[0] - self.origin[0], pair[1] - self.origin[1]);
        self.totals = [self.totals[0] + x, self.totals[1] + y];
        self.squares = [self.squares[0] + x * x, self.squares[1] + y * y];
        self.products += x * y;
        self.count += 1.0;
    }

    fn similarity(&self, kind: Similarity) -> f64 {
        let Self { totals: [x, y], squares: [xx, yy], products: xy, count, .. } = *self;
        let (product, squares) = match kind {
            Similarity::Cosine => (xy, xx * yy),
            Similarity::Pearson => {
                (count * xy - x * y, (count * xx - x * x) * (count * yy - y * y))
            }
        };
        if squares > 0.0 {
            round_similarity(product / squares.sqrt()).clamp(-1.0, 1.0)
        } else {
            f64::NAN
        }
    }
}
