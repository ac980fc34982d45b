//! A model's input rows before they are encoded.

use std::rc::Rc;

use super::Matrix;
use crate::data::{Cells, Result, Table, Tensor, Text};
use crate::kernels::stats::descriptive::all_finite;
use crate::syntax::error;

/// Rows of inputs, as the user has them.
#[derive(Clone)]
pub enum Rows {
    Table(Rc<Table>),
    /// A matrix, or a vector as one column.
    Tensor(Rc<Tensor>),
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Rows::Table(table) => table.len(),
            Rows::Tensor(tensor) => tensor.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The table's column names, or `x0`, `x1`, ….
    pub fn names(&self) -> Vec<Text> {
        match self {
            Rows::Table(table) => table.names().to_vec(),
            Rows::Tensor(tensor) => numbered("x", 0..tensor.shape().get(1).copied().unwrap_or(1)),
        }
    }

    /// `names` are for a tensor's columns.
    pub fn as_table(&self, names: &[Text]) -> Result<Rc<Table>> {
        Ok(match self {
            Rows::Table(table) => table.clone(),
            Rows::Tensor(tensor) if tensor.axes() == 1 => {
                Table::new([(names[0].clone(), tensor.clone())])?.into()
            }
            Rows::Tensor(tensor) => {
                let (rows, width) = (tensor.len() as u32, names.len() as u32);
                let column = |index| {
                    tensor
                        .cells()
                        .take(&(0..rows).map(|row| row * width + index).collect::<Vec<_>>())
                };
                Table::new(
                    names.iter().cloned().zip((0..width).map(|index| Tensor::from(column(index)))),
                )?
                .into()
            }
        })
    }

    /// The rows' own memory, if they are a matrix of finite numbers.
    pub(super) fn finite_matrix(&self) -> Option<Matrix<'_>> {
        let Rows::Tensor(tensor) = self else { return None };
        let is_finite = matches!(tensor.cells(), Cells::Numbers(numbers) if all_finite(numbers));
        tensor.as_rows(tensor.len()).ok().filter(|_| is_finite)
    }
}

/// `x0`, `x1`, … or `pc1`, `pc2`, ….
pub fn numbered(prefix: &str, numbers: impl Iterator<Item = usize>) -> Vec<Text> {
    numbers.map(|number| format!("{prefix}{number}").into()).collect()
}

pub fn refuse_no_rows(rows: &Rows) -> Result<()> {
    match rows.is_empty() {
        true => {
            Err(error!("there are no rows to fit on")
                .hint("check the steps that filtered the data"))
        }
        false => Ok(()),
    }
}
