//! Offsets: terms that are added to a linear predictor without a coefficient.
//!
//! They are variables of the encoder that no design column uses. A fit gets their sum apart from its
//! matrix. New rows have it as one more column, the last, so that it travels with them.

use ndarray::{ArrayView1, ArrayView2, s};

use super::variable::Values;
use super::{Encoder, Rows};
use crate::data::Result;
use crate::data::formula::Factor;
use crate::syntax::error;

/// The design columns of encoded rows, of which there are `columns`, and their offsets if they have any.
pub fn split_offset(
    x: ArrayView2<f64>,
    columns: usize,
) -> (ArrayView2<f64>, Option<ArrayView1<f64>>) {
    let offset = (x.ncols() > columns).then(|| x.slice_move(s![.., columns]));
    (x.slice_move(s![.., ..columns]), offset)
}

impl Encoder {
    pub fn has_offset(&self) -> bool {
        self.variables.iter().any(|variable| variable.is_offset())
    }

    /// The positions of the variables that are offsets.
    pub(super) fn offsets(&self) -> Vec<usize> {
        (0..self.variables.len()).filter(|&at| self.variables[at].is_offset()).collect()
    }

    /// Each row's offset, if the formula has any.
    pub fn offset(&self, rows: &Rows) -> Result<Option<Vec<f64>>> {
        if !self.has_offset() {
            return Ok(None);
        }
        let table = self.named(rows)?;
        let terms = self.offsets().into_iter().map(|at| self.variables[at].encode(&table, false));
        let mut sums = vec![0.0; table.len()];
        add_up(terms.collect::<Result<Vec<_>>>()?.iter(), 0, &mut sums);
        Ok(Some(sums))
    }
}

/// Sets `sums` to the sums of the terms' values from row `first` on.
pub(super) fn add_up<'v>(
    terms: impl Iterator<Item = &'v Values<'v>>,
    first: usize,
    sums: &mut [f64],
) {
    sums.fill(0.0);
    for term in terms {
        if let Values::Numbers(numbers) = term {
            sums.iter_mut().zip(&numbers[first..]).for_each(|(sum, x)| *sum += x);
        }
    }
}

/// The terms that get coefficients.
pub(super) fn without_offsets(
    mut terms: Vec<Vec<usize>>,
    factors: &[Factor],
    are_allowed: bool,
) -> Result<Vec<Vec<usize>>> {
    let offset_in = |term: &[usize]| {
        term.iter().map(|&at| &factors[at]).find(|factor| matches!(factor, Factor::Offset(_)))
    };
    for term in &terms {
        match offset_in(term) {
            Some(offset) if !are_allowed => {
                return Err(error!("this model cannot take `{offset}`")
                    .hint("`regress`, `logistic` and `glm` can; here, make it an ordinary term"));
            }
            Some(offset) if term.len() > 1 => {
                return Err(error!("`{offset}` cannot be part of a product")
                    .hint("multiply inside it, as in `offset(a * b)`"));
            }
            _ => {}
        }
    }
    terms.retain(|term| offset_in(term).is_none());
    Ok(terms)
}
