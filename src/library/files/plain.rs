//! Values as plain data, which is what a file can hold, and back.

use crate::data::storage::datum::MAX_DEPTH;
use crate::data::{Datum, Formula, Stored};
use crate::models;
use crate::runtime::{List, Record, Result, Value};
use crate::syntax::error;

const FORMULA: &str = "formula";

pub fn to_datum(value: &Value, depth: usize) -> Result<Datum> {
    if depth >= MAX_DEPTH {
        return Err(error!(
            "this value is nested more than {MAX_DEPTH} deep, which is too deep to write"
        ));
    }
    let part = |value: &Value| to_datum(value, depth + 1);
    Ok(match value {
        Value::None => Datum::None,
        Value::Tensor(tensor) => Datum::Tensor(tensor.clone()),
        Value::Table(table) => Datum::Table(table.clone()),
        Value::List(list) => Datum::List(list.iter().map(part).collect::<Result<_>>()?),
        Value::Record(record) => Datum::Record(
            record
                .iter()
                .map(|(key, value)| Ok((key.clone(), part(value)?)))
                .collect::<Result<_>>()?,
        ),
        Value::Formula(formula) => Datum::Tagged(FORMULA.into(), formula.store().into()),
        Value::Model(model) => models::store(model),
        Value::Plot(_) => {
            return Err(error!("a plot can be written only as a picture")
                .hint("save it alone, to a name that ends in `.png` or `.svg`"));
        }
        other => Datum::Cell(other.as_cell().ok_or_else(|| {
            error!("a function cannot be written to a file")
                .hint("keep functions in a script, and `import` it")
        })?),
    })
}

/// With `make_tensors`, lists follow the sequence rule, as JSON's arrays should.
pub fn from_datum(datum: Datum, make_tensors: bool) -> Result<Value> {
    let part = |datum| from_datum(datum, make_tensors);
    Ok(match datum {
        Datum::None => Value::None,
        Datum::Cell(cell) => cell.into(),
        Datum::Tensor(tensor) if tensor.axes() == 0 => tensor.cells().get(0).into(),
        Datum::Tensor(tensor) => Value::Tensor(tensor),
        Datum::Table(table) => Value::Table(table),
        Datum::List(items) if make_tensors => {
            items.into_iter().map(part).collect::<Result<Value>>()?
        }
        Datum::List(items) => items.into_iter().map(part).collect::<Result<List>>()?.into(),
        Datum::Record(fields) => fields
            .into_iter()
            .map(|(key, field)| Ok((key, part(field)?)))
            .collect::<Result<Record>>()?
            .into(),
        Datum::Tagged(tag, parts) => {
            let restored = if tag == FORMULA {
                Formula::restore(&parts).map(Value::from)
            } else {
                models::restore(&tag, &parts)
            };
            restored.ok_or_else(|| {
                error!("it holds a `{tag}` that is damaged, or that this mls does not know")
                    .hint("save it again; or, if a newer mls saved it, upgrade")
            })?
        }
    })
}
