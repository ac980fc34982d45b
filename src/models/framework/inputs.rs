//! Reading a model's input rows from a call.

use std::rc::Rc;

use ndarray::{ArrayView1, ArrayView2};

use crate::data::design::{Encoder, Matrix, Recipe, Rows};
use crate::data::{Cells, Kind, Tensor};
use crate::kernels::geometry::distances::Metric;
use crate::runtime::{Call, Result, Value};
use crate::syntax::error;

pub const SCALE: (&str, &str) = (
    "scale = true",
    "Standardise each number input by its training mean and sd, so that units do not matter.",
);

/// Rows for a fitted model to work on.
pub struct NewRows {
    pub rows: Rows,
    /// They were given as one row, so the answer is one value.
    pub is_single: bool,
}

impl NewRows {
    pub fn read(call: &Call, name: &str, encoder: &Encoder) -> Result<NewRows> {
        call.about(name, NewRows::of(call.value(name), encoder))?
            .ok_or_else(|| call.wrong(name, "a table, a record for one row, or a matrix"))
    }

    pub fn of(value: &Value, encoder: &Encoder) -> Result<Option<NewRows>> {
        let (rows, is_single) = match value {
            Value::Table(_) | Value::Record(_) => return NewRows::of_columns(value),
            // To a model of several columns, a vector can only be one row.
            Value::Tensor(row)
                if row.axes() == 1
                    && encoder.positional.len() > 1
                    && row.len() == encoder.positional.len() =>
            {
                (Rows::Tensor(Rc::new(Tensor::clone(row).reshaped(&[1, row.len()])?)), true)
            }
            Value::Tensor(tensor) if tensor.axes() <= 2 => (Rows::Tensor(tensor.clone()), false),
            other => match other.as_cell() {
                Some(cell) => (Rows::Tensor(Rc::new(Cells::repeated(cell, 1).into())), true),
                None => return Ok(None),
            },
        };
        Ok(Some(NewRows { rows, is_single }))
    }

    /// A table, or a record of columns or of single values.
    pub fn of_columns(value: &Value) -> Result<Option<NewRows>> {
        Ok(match value {
            Value::Table(table) => {
                Some(NewRows { rows: Rows::Table(table.clone()), is_single: false })
            }
            Value::Record(record) => Some(NewRows {
                rows: Rows::Table(record.to_table()?.into()),
                is_single: record.values().iter().all(|value| value.as_cell().is_some()),
            }),
            _ => None,
        })
    }

    /// A result for each row, as the caller expects it.
    pub fn answer(&self, cells: Cells) -> Value {
        if self.is_single { cells.get(0).into() } else { cells.into() }
    }
}

/// The rows of a model without a target, every column of which must hold numbers.
pub fn numbers_only<'r>(call: &Call, rows: &'r Rows, scale: bool) -> Result<(Encoder, Matrix<'r>)> {
    let kinds: Vec<Kind> = match rows {
        Rows::Table(table) => table.columns().iter().map(|column| column.kind()).collect(),
        Rows::Tensor(tensor) => vec![tensor.kind()],
    };
    if let Some((name, kind)) =
        rows.names().into_iter().zip(kinds).find(|(_, kind)| *kind != Kind::Number)
    {
        let error = error!("`{}` works on numbers, but column `{name}` holds {kind}s", call.name());
        return Err(call.blame(
            call.first(),
            error.hint(format!(
                "leave it out with `drop(t, \"{name}\")`, or make 0/1 columns with `dummies`"
            )),
        ));
    }
    let (encoder, x) = call.about(
        call.first(),
        Encoder::fit(rows, None, None, Recipe { scale, ..Recipe::default() }, call.monitor()),
    )?;
    require_inputs(call, &encoder)?;
    Ok((encoder, x))
}

pub fn require_inputs(call: &Call, encoder: &Encoder) -> Result<()> {
    if encoder.columns.is_empty() {
        Err(error!("`{}` needs at least one input column", call.name()))
    } else {
        Ok(())
    }
}

/// A row whose values are all equal has no correlation with any other.
pub fn refuse_flat_rows(x: ArrayView2<f64>, metric: Metric) -> Result<()> {
    let is_flat = |row: ArrayView1<f64>| row.iter().all(|&cell| cell == row[0]);
    match (metric == Metric::Correlation).then(|| x.rows().into_iter().position(is_flat)) {
        Some(Some(row)) => Err(error!(
            "row {row} has the same value in every column, so it has no correlation with another"
        )
        .hint("leave that row out, or choose another `metric`")),
        _ => Ok(()),
    }
}
