//! Sparse matrices, such as users × items, in compressed sparse row (CSR) form.

use std::ops::Range;

use crate::kernels::stats::descriptive;

/// The observed cells of each row, in the order of their columns. An observed cell may be zero.
#[derive(Clone, Debug, PartialEq)]
pub struct CsrMatrix<V = f64> {
    /// Where each row begins in `columns` and `values`, and then where the last ends.
    offsets: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<V>,
    column_count: usize,
}

/// Coordinate (COO) form. Cells in any order: three slices of one length, at most `u32::MAX`, with codes within `shape`.
#[derive(Clone, Copy, Debug)]
pub struct Triplets<'a> {
    pub rows: &'a [u32],
    pub columns: &'a [u32],
    pub values: &'a [f64],
    pub shape: (usize, usize),
}

/// The positions of the earliest triplet that repeats a cell, and of the one that it repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RepeatedPair {
    pub first: usize,
    pub second: usize,
}

impl CsrMatrix {
    /// Adds up the triplets that share a cell.
    pub fn summing(triplets: Triplets) -> Self {
        Self::compress(triplets).0
    }

    /// Refuses triplets that share a cell.
    pub fn distinct(triplets: Triplets) -> Result<Self, RepeatedPair> {
        match Self::compress(triplets) {
            (matrix, None) => Ok(matrix),
            (_, Some(repeat)) => Err(repeat),
        }
    }

    /// The mean of each row's observed cells, or `otherwise` if it has none.
    pub fn row_means(&self, otherwise: f64) -> Vec<f64> {
        let mean = |row| match self.row(row).1 {
            [] => otherwise,
            values => descriptive::mean(values),
        };
        (0..self.row_count()).map(mean).collect()
    }

    /// The mean of each column's observed cells, or `otherwise` if it has none.
    pub fn column_means(&self, otherwise: f64) -> Vec<f64> {
        let columns =
            self.column_totals(|value| value).into_iter().zip(self.column_totals(|_| 1.0));
        columns.map(|(total, count)| if count > 0.0 { total / count } else { otherwise }).collect()
    }

    /// For each column, the sum of a `term` of its observed cells.
    pub fn column_totals(&self, term: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.column_count];
        for (&column, &value) in self.columns.iter().zip(&self.values) {
            totals[column as usize] += term(value);
        }
        totals
    }

    fn compress(triplets: Triplets) -> (Self, Option<RepeatedPair>) {
        // A key has the column above the triplet's position, so repeats sort in their given order.
        let (column_of, position_of) =
            (|key: u64| (key >> 32) as u32, |key: u64| key as u32 as usize);
        let bounds = group_offsets(triplets.rows, triplets.shape.0);
        let (mut keys, mut next) = (vec![0; triplets.rows.len()], bounds.clone());
        for (position, (&row, &column)) in triplets.rows.iter().zip(triplets.columns).enumerate() {
            keys[next[row as usize]] = u64::from(column) << 32 | position as u64;
            next[row as usize] += 1;
        }

        let (mut columns, mut values) =
            (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
        let (mut offsets, mut repeat) = (vec![0], None::<RepeatedPair>);
        for row in bounds.windows(2) {
            let keys = &mut keys[row[0]..row[1]];
            keys.sort_unstable();
            for cell in keys.chunk_by(|&a, &b| column_of(a) == column_of(b)) {
                columns.push(column_of(cell[0]));
                values.push(cell.iter().map(|&key| triplets.values[position_of(key)]).sum());
                if let [first, second, ..] = *cell
                    && repeat.is_none_or(|earliest| position_of(second) < earliest.second)
                {
                    repeat = Some(RepeatedPair {
                        first: position_of(first),
                        second: position_of(second),
                    });
                }
            }
            offsets.push(columns.len());
        }
        (Self { offsets, columns, values, column_count: triplets.shape.1 }, repeat)
    }
}

impl<V: Copy + Default> CsrMatrix<V> {
    pub fn row_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The observed columns of a row, ascending, and their values.
    pub fn row(&self, row: usize) -> (&[u32], &[V]) {
        (&self.columns[self.span(row)], &self.values[self.span(row)])
    }

    /// The observed columns of a row, ascending, each with its value.
    pub fn cells(&self, row: usize) -> impl Iterator<Item = (usize, V)> {
        let (columns, values) = self.row(row);
        columns.iter().zip(values).map(|(&column, &value)| (column as usize, value))
    }

    pub fn is_observed(&self, row: usize, column: usize) -> bool {
        self.row(row).0.binary_search(&(column as u32)).is_ok()
    }

    /// Whether each row has an observed cell.
    pub fn rows_in_use(&self) -> Vec<bool> {
        self.offsets.windows(2).map(|span| span[0] < span[1]).collect()
    }

    /// Whether each column has an observed cell.
    pub fn columns_in_use(&self) -> Vec<bool> {
        let mut in_use = vec![false; self.column_count];
        self.columns.iter().for_each(|&column| in_use[column as usize] = true);
        in_use
    }

    /// Every observed value, row after row.
    pub fn values(&self) -> &[V] {
        &self.values
    }

    pub fn map<W>(&self, convert: impl Fn(V) -> W) -> CsrMatrix<W> {
        CsrMatrix {
            offsets: self.offsets.clone(),
            columns: self.columns.clone(),
            values: self.values.iter().copied().map(convert).collect(),
            column_count: self.column_count,
        }
    }

    /// The cells for which `convert`, given the row, column and value, has a new value.
    pub fn filter_map<W>(&self, convert: impl Fn(usize, usize, V) -> Option<W>) -> CsrMatrix<W> {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..self.row_count() {
            for (column, value) in self.cells(row) {
                if let Some(converted) = convert(row, column, value) {
                    columns.push(column as u32);
                    values.push(converted);
                }
            }
            offsets.push(columns.len());
        }
        CsrMatrix { offsets, columns, values, column_count: self.column_count }
    }

    pub fn transposed(&self) -> Self {
        let offsets = group_offsets(&self.columns, self.column_count);
        let (mut columns, mut values) =
            (vec![0; self.values.len()], vec![V::default(); self.values.len()]);
        let mut next = offsets.clone();
        for row in 0..self.row_count() {
            for cell in self.span(row) {
                let place = &mut next[self.columns[cell] as usize];
                (columns[*place], values[*place]) = (row as u32, self.values[cell]);
                *place += 1;
            }
        }
        Self { offsets, columns, values, column_count: self.row_count() }
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }
}

/// Where each of `count` codes would begin if `codes` were sorted, and then their end.
fn group_offsets(codes: &[u32], count: usize) -> Vec<usize> {
    let mut offsets = vec![0; count + 1];
    for &code in codes {
        offsets[code as usize + 1] += 1;
    }
    for code in 0..count {
        offsets[code + 1] += offsets[code];
    }
    offsets
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIPLETS: Triplets = Triplets {
        rows: &[2, 0, 2, 2, 0, 0],
        columns: &[1, 3, 0, 1, 3, 1],
        values: &[1.0, 2.0, 0.0, 4.0, 8.0, 16.0],
        shape: (3, 5),
    };

    #[test]
    fn rows_are_sorted_and_repeats_summed() {
        let matrix = CsrMatrix::summing(TRIPLETS);
        assert_eq!(matrix.row(0), (&[1, 3][..], &[16.0, 10.0][..]));
        assert_eq!(matrix.row(1), (&[][..], &[][..]));
        assert_eq!(matrix.row(2), (&[0, 1][..], &[0.0, 5.0][..]));
    }

    #[test]
    fn the_earliest_repeat_is_reported() {
        assert_eq!(CsrMatrix::distinct(TRIPLETS), Err(RepeatedPair { first: 0, second: 3 }));
    }

    #[test]
    fn transposing_swaps_rows_and_columns() {
        let swapped =
            Triplets { rows: TRIPLETS.columns, columns: TRIPLETS.rows, shape: (5, 3), ..TRIPLETS };
        assert_eq!(CsrMatrix::summing(TRIPLETS).transposed(), CsrMatrix::summing(swapped));
    }
}
