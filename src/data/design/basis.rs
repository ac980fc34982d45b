//! How a variable becomes design columns. A basis is learned from the training rows, and saved.

use crate::data::Cells;

#[derive(Clone, Debug)]
pub enum Basis {
    /// One column: the number less `origin`, which is the first training day for `elapsed`.
    Linear { origin: f64 },
    /// A 0/1 column for each of these levels, which are sorted.
    Indicators(Cells),
}

impl Basis {
    pub const IDENTITY: Basis = Basis::Linear { origin: 0.0 };

    /// The number of its functions, where a design column has to say which one it means.
    pub fn size(&self) -> Option<usize> {
        match self {
            Basis::Linear { .. } => None,
            Basis::Indicators(levels) => Some(levels.len()),
        }
    }

    /// Whether its functions add up to a constant, so that one is redundant beside an intercept.
    pub fn spans_constant(&self) -> bool {
        matches!(self, Basis::Indicators(_))
    }
}
