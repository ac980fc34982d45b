//! The rows that trees are grown on or asked about, read where they lie.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut1, CowArray, Ix1, s};

/// The code of a missing level, or of one that training lacked.
pub const GAP: u32 = u32::MAX;

pub struct Inputs<'a> {
    pub rows: usize,
    pub columns: Vec<Input<'a>>,
}

pub enum Input<'a> {
    /// Finite, or NaN for a gap. A table's column is contiguous, and a matrix's is strided.
    Numbers(CowArray<'a, f64, Ix1>),
    /// Each code is below `count`, or is `GAP`.
    Levels { codes: Vec<u32>, count: usize },
}

/// A copy of a few rows, small enough to stay in the cache while every tree reads it.
pub struct Block {
    pub rows: usize,
    /// Input after input, as `Input::read` gives them.
    pub(super) values: Vec<f64>,
}

impl<'a> Inputs<'a> {
    /// Every column as numbers. A tree that asks about levels takes them for codes.
    pub fn of_matrix(x: ArrayView2<'a, f64>) -> Self {
        let column = |index| Input::Numbers(x.index_axis_move(ndarray::Axis(1), index).into());
        Self { rows: x.nrows(), columns: (0..x.ncols()).map(column).collect() }
    }

    pub fn block(&self, rows: Range<usize>) -> Block {
        let mut values = vec![0.0; rows.len() * self.columns.len()];
        for (column, cells) in self.columns.iter().zip(values.chunks_mut(rows.len().max(1))) {
            column.read(rows.start, cells);
        }
        Block { rows: rows.len(), values }
    }
}

impl Input<'_> {
    /// A number, a level's code, or NaN for a gap.
    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match self {
            Input::Numbers(numbers) => numbers[row],
            Input::Levels { codes, .. } => code_as_value(codes[row]),
        }
    }

    /// Fills `values` with those of the rows from `first` on.
    pub fn read(&self, first: usize, values: &mut [f64]) {
        match self {
            Input::Numbers(numbers) => {
                let stretch = numbers.slice(s![first..first + values.len()]);
                ArrayViewMut1::from(values).assign(&stretch);
            }
            Input::Levels { codes, .. } => {
                for (value, &code) in values.iter_mut().zip(&codes[first..]) {
                    *value = code_as_value(code);
                }
            }
        }
    }

    pub fn into_owned<'b>(self) -> Input<'b> {
        match self {
            Input::Numbers(numbers) => Input::Numbers(numbers.into_owned().into()),
            Input::Levels { codes, count } => Input::Levels { codes, count },
        }
    }
}

impl Block {
    #[inline(always)]
    pub fn value(&self, input: usize, row: usize) -> f64 {
        self.values[input * self.rows + row]
    }

    #[inline(always)]
    pub fn column(&self, input: usize) -> &[f64] {
        &self.values[input * self.rows..][..self.rows]
    }
}

#[inline]
fn code_as_value(code: u32) -> f64 {
    if code == GAP { f64::NAN } else { f64::from(code) }
}
