//! Reading a part of a value: `x[…]` and `x.name`.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{FromValue, List, Record, Result, Value, gradient};
use crate::data::tensor::compare::true_positions;
use crate::data::tensor::{Selector, Slice, position};
use crate::data::{Cells, Characters, Kind, Table, Tensor, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error, plural};

/// One evaluated subscript.
#[derive(Clone)]
pub enum Key {
    Value(Value),
    Slice(Box<Slice>),
}

impl Key {
    pub fn name(&self) -> Option<&Text> {
        if let Key::Value(Value::Text(name)) = self { Some(name) } else { None }
    }

    #[inline]
    pub fn number(&self) -> Option<f64> {
        if let Key::Value(Value::Number(number)) = self { Some(number.get()) } else { None }
    }

    pub fn selector(&self, length: usize) -> Result<Selector> {
        match self {
            Key::Slice(slice) => Selector::slice(**slice, length),
            Key::Value(Value::Number(index)) => Ok(Selector::At(position(index.get(), length)?)),
            Key::Value(Value::Tensor(index)) => Selector::from_tensor(index, length),
            Key::Value(other) => Err(error!(
                "an index is a number, a slice, a vector of positions or a mask, not {}",
                other.describe()
            )),
        }
    }
}

impl Value {
    /// `value.name`
    #[inline(always)]
    pub fn field(&self, name: &str) -> Result<Value> {
        match self {
            Value::Record(record) => record.field(name).map(Value::clone_inline),
            Value::Table(table) => Ok(Value::Tensor(table.column(name)?.clone())),
            Value::Model(model) => model.field(name),
            other => Err(no_fields(other, name)),
        }
    }
}

#[cold]
pub fn no_fields(value: &Value, name: &str) -> Diagnostic {
    let error = error!("{} has no field `{name}`", value.describe());
    match name {
        "shape" => error.hint("write `shape(x)`"),
        "T" => error.hint("write `transpose(x)`"),
        "length" | "size" => error.hint("write `len(x)`"),
        "str" | "dt" => error.hint("functions take a whole column: write `lower(x)` or `year(x)`"),
        _ => error,
    }
}

#[inline]
pub fn index(value: &Value, keys: &[Key], monitor: &dyn Monitor) -> Result<Value> {
    match (value, keys) {
        (Value::Tensor(tensor), _) => match cell_position(tensor, keys) {
            Some(position) => Ok(tensor.cells().get(position?).into()),
            None => index_tensor(tensor, keys, monitor),
        },
        (Value::List(list), [Key::Value(Value::Number(index))]) => {
            Ok(list[position(index.get(), list.len())?].clone())
        }
        (Value::Record(_) | Value::Table(_) | Value::Model(_), [Key::Value(Value::Text(name))]) => {
            value.field(name)
        }
        (Value::Traced(traced), _) => gradient::index(traced, keys, monitor),
        _ => index_other(value, keys),
    }
}

/// The flat position, if the keys are one number for each axis.
#[inline]
pub fn cell_position(tensor: &Tensor, keys: &[Key]) -> Option<Result<usize>> {
    if keys.len() != tensor.axes() {
        return None;
    }
    let mut flat = 0;
    for (key, &length) in keys.iter().zip(tensor.shape()) {
        match position(key.number()?, length) {
            Ok(position) => flat = flat * length + position,
            Err(error) => return Some(Err(error)),
        }
    }
    Some(Ok(flat))
}

fn index_tensor(tensor: &Tensor, keys: &[Key], monitor: &dyn Monitor) -> Result<Value> {
    Ok(match masked_cells(tensor, keys)? {
        Some(positions) => Tensor::from(tensor.cells().take(&positions)).detached().into(),
        None => tensor.select(&selectors(tensor, keys)?, monitor)?.detached().into(),
    })
}

/// The flat positions, if the key is a mask of the tensor's whole shape.
pub fn masked_cells(tensor: &Tensor, keys: &[Key]) -> Result<Option<Vec<u32>>> {
    match keys {
        [Key::Value(Value::Tensor(mask))]
            if mask.shape() == tensor.shape()
                && let Cells::Bools(flags) = mask.cells() =>
        {
            true_positions(flags, false).map(Some)
        }
        _ => Ok(None),
    }
}

pub fn selectors(tensor: &Tensor, keys: &[Key]) -> Result<SmallVec<[Selector; 2]>> {
    if keys.len() > tensor.axes() {
        return Err(error!(
            "{} takes {} at most, not {}",
            tensor.describe(),
            plural(tensor.axes(), "subscript"),
            keys.len()
        ));
    }
    if keys.iter().filter(|key| matches!(key, Key::Value(Value::Tensor(_)))).count() > 1 {
        return Err(error!("two vectors of positions at once could mean a block or single cells")
            .hint(
                "write `m[rows][:, cols]` for the block, or `pick(m, cols)` for one cell from \
                 each row",
            ));
    }
    keys.iter().zip(tensor.shape()).map(|(key, &length)| key.selector(length)).collect()
}

fn index_other(value: &Value, keys: &[Key]) -> Result<Value> {
    match (value, keys) {
        (Value::List(list), [key]) => Ok(key
            .selector(list.len())?
            .positions()
            .iter()
            .map(|&at| list[at as usize].clone())
            .collect::<List>()
            .into()),
        (Value::Text(text), [key]) => {
            let characters = Characters::of(text);
            Ok(characters.select(&key.selector(characters.count())?).into())
        }
        (Value::Table(table), [key]) => index_table(table, key),
        (Value::Record(_) | Value::Model(_), [Key::Value(key)]) => {
            Err(error!("a field's name is a text, not {}", key.describe())
                .hint("`text(x)` makes a key of a number"))
        }
        (Value::Table(_), _) => {
            Err(error!("a table takes one subscript, for its rows or its columns")
                .hint("write `t[rows][columns]`, or `t.name[row]`"))
        }
        (Value::List(_) | Value::Text(_) | Value::Record(_) | Value::Model(_), _) => {
            Err(error!("{} takes one plain subscript", value.describe())
                .hint("for a part of a part, write `x[i][j]`"))
        }
        _ => Err(error!("{} has no parts to index", value.describe())),
    }
}

fn index_table(table: &Rc<Table>, key: &Key) -> Result<Value> {
    if let Key::Value(names @ Value::Tensor(tensor)) = key
        && tensor.kind() == Kind::Text
        && let Some(names) = Vec::<Text>::from_value(names)
    {
        return Ok(table.select(&names)?.into());
    }
    Ok(match key.selector(table.len())? {
        Selector::At(row) => Record::of_row(table, row).into(),
        rows => table.take(&rows.positions()).detached().into(),
    })
}
