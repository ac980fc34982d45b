//! A tree's inputs, in which a categorical feature is one column of level codes.
//!
//! A tree is stated in *columns*, those of the one-hot design matrix. That matrix would take rows ×
//! levels cells, so it is never built.

use ndarray::ArrayView2;

pub struct Features<'a> {
    /// Rows × features. A code that is no level's means 0 in all its feature's columns.
    pub x: ArrayView2<'a, f64>,
    /// Each feature's first column, and then the number of columns.
    starts: Vec<usize>,
}

impl<'a> Features<'a> {
    /// `widths` has each feature's number of columns: 1 for a number, or else its levels.
    pub fn new(x: ArrayView2<'a, f64>, widths: impl IntoIterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        widths.into_iter().for_each(|width| starts.push(starts[starts.len() - 1] + width));
        Self { x, starts }
    }

    pub fn numeric(x: ArrayView2<'a, f64>) -> Self {
        Self::new(x, std::iter::repeat_n(1, x.ncols()))
    }

    pub fn columns(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn is_categorical(&self, feature: usize) -> bool {
        self.starts[feature + 1] - self.starts[feature] > 1
    }

    pub fn feature_of(&self, column: usize) -> usize {
        self.starts.partition_point(|&start| start <= column) - 1
    }

    /// The level that a column stands for, unless it is a number's.
    pub fn level_of(&self, column: usize) -> Option<usize> {
        let feature = self.feature_of(column);
        self.is_categorical(feature).then(|| column - self.starts[feature])
    }

    /// A numeric feature's column, or that of the row's level.
    pub fn column_of(&self, feature: usize, row: usize) -> usize {
        let level = if self.is_categorical(feature) { self.x[[row, feature]] as usize } else { 0 };
        self.starts[feature].saturating_add(level)
    }
}
