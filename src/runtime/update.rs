//! Changing a part of a value in place. Shared storage is copied first, and an update that fails
//! has changed nothing.

use std::rc::Rc;

use super::index::{Key, cell_position, index, masked_cells, no_fields, selectors};
use super::{Record, Result, Value, gradient, operators};
use crate::data::tensor::arithmetic::with_arithmetic;
use crate::data::tensor::{Selector, position};
use crate::data::{Cell, Cells, Column, Table, Tensor};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Arithmetic, Operator, error, plural};

/// What is done with the new value. It travels beside this, which keeps both in registers.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Set,
    Combine(Arithmetic),
    Push,
}

/// The way to a part: all subscripts in a row, and how many of them each step takes.
#[derive(Clone, Copy)]
pub struct Path<'p> {
    pub keys: &'p [Key],
    pub steps: &'p [usize],
}

#[inline(always)]
pub fn update(
    target: &mut Value,
    path: Path,
    change: Change,
    value: Value,
    monitor: &dyn Monitor,
) -> Result<()> {
    match path.steps.split_first() {
        None => apply(target, change, value, monitor),
        Some((&count, steps)) => {
            let (keys, later) = path.keys.split_at(count);
            update_part(target, keys, &Path { keys: later, steps }, change, value, monitor)
        }
    }
}

fn update_part(
    target: &mut Value,
    keys: &[Key],
    &rest: &Path,
    change: Change,
    value: Value,
    monitor: &dyn Monitor,
) -> Result<()> {
    let replaces_part = rest.steps.is_empty() && change == Change::Set;
    // Where the part is a value of its own, go into it rather than copy it out.
    match (&mut *target, keys) {
        (Value::Record(record), [Key::Value(Value::Text(name))]) => {
            let record = Rc::make_mut(record);
            match record.get_mut(name) {
                Some(field) => return update(field, rest, change, value, monitor),
                None if replaces_part => record.set(name.clone(), value),
                None => return Err(record.no_field(name)),
            }
            Ok(())
        }
        (Value::List(list), [Key::Value(Value::Number(index))]) => {
            let position = position(index.get(), list.len())?;
            update(&mut Rc::make_mut(list)[position], rest, change, value, monitor)
        }
        (Value::Tensor(tensor), _)
            if replaces_part
                && let Value::Number(number) = value
                && let Some(position) = cell_position(tensor, keys) =>
        {
            Rc::make_mut(tensor).set_cell(position?, Cell::Number(number.get()))
        }
        (Value::Table(table), [Key::Value(Value::Text(name))]) if !rest.steps.is_empty() => {
            let position = table.position(name)?;
            update_column(Rc::make_mut(table).column_mut(position), rest, change, value, monitor)
        }
        _ if replaces_part => assign(target, keys, value, monitor),
        _ => {
            let mut part = index(target, keys, monitor)?;
            update(&mut part, rest, change, value, monitor)?;
            assign(target, keys, part, monitor)
        }
    }
}

#[inline(always)]
fn apply(target: &mut Value, change: Change, value: Value, monitor: &dyn Monitor) -> Result<()> {
    let new = match (change, &*target, value.into_number()) {
        (Change::Combine(operator), Value::Number(a), Ok(b)) => {
            with_arithmetic!(operator, function => function(a.get(), b).into())
        }
        (_, _, value) => match (change, value.map_or_else(|other| other, Value::from)) {
            (Change::Set, value) => value,
            (Change::Combine(Arithmetic::Add), Value::Text(piece))
                if let Value::Text(text) = target =>
            {
                return text.append(&[&piece], monitor);
            }
            (Change::Combine(operator), value) => {
                operators::binary(Operator::Arithmetic(operator), target.clone(), value, monitor)?
            }
            (Change::Push, element) => return target.grow(element, monitor),
        },
    };
    std::mem::replace(target, new).discard();
    Ok(())
}

fn update_column(
    column: &mut Column,
    path: Path,
    change: Change,
    value: Value,
    monitor: &dyn Monitor,
) -> Result<()> {
    if value.is_traced() {
        return Err(gradient::refusal("a table"));
    }
    // Lent out whole, so that it has one owner and is not copied.
    let mut lent = Value::Tensor(std::mem::replace(column, Rc::new(Vec::new().into())));
    let result = interrupt::catch(|| update(&mut lent, path, change, value, monitor));
    if let Value::Tensor(tensor) = lent {
        *column = tensor;
    }
    result
}

pub fn assign(target: &mut Value, keys: &[Key], value: Value, monitor: &dyn Monitor) -> Result<()> {
    match (&mut *target, keys) {
        (Value::Tensor(tensor), _) if !value.is_traced() => {
            assign_tensor(tensor, keys, value, monitor)
        }
        (Value::Tensor(_) | Value::Traced(_), _) => gradient::assign(target, keys, value, monitor),
        (Value::List(list), [key]) => {
            let selector = key.selector(list.len())?;
            let (positions, elements) = (selector.positions(), value.elements()?);
            if positions.len() != elements.len() {
                return Err(error!(
                    "cannot put {} into {}",
                    value.describe(),
                    plural(positions.len(), "place")
                ));
            }
            // Gathered first, since an interruption must not find the list half changed.
            let (elements, list): (Vec<Value>, _) = (elements.collect(), Rc::make_mut(list));
            positions
                .iter()
                .zip(elements)
                .for_each(|(&position, element)| list[position as usize] = element);
            Ok(())
        }
        (Value::Table(table), [Key::Value(Value::Text(name))]) => {
            let column = value.into_column(name, table.len())?;
            Rc::make_mut(table).set(name.clone(), column)
        }
        (Value::Table(table), [key]) => match (key.selector(table.len())?, &value) {
            (Selector::At(row), Value::Record(record)) => {
                assign_row(Rc::make_mut(table), row, record)
            }
            _ => Err(error!(
                "only a whole column, or one row given as a record, can be put into a table"
            )
            .hint("to change some cells, go through their column: `t.name[rows] = value`")),
        },
        (Value::Text(_), _) => Err(error!("a text cannot be changed in place")
            .hint("make a new one with `replace`, slices or `+`")),
        (Value::Model(_), _) => {
            Err(error!("a model cannot be changed").hint("fit it again with other options"))
        }
        (other, [key]) if let Some(name) = key.name() => Err(no_fields(other, name)),
        // Reading the same part gives the right complaint.
        (other, _) => index(other, keys, monitor).map(drop),
    }
}

fn assign_tensor(
    tensor: &mut Rc<Tensor>,
    keys: &[Key],
    value: Value,
    monitor: &dyn Monitor,
) -> Result<()> {
    if let Some(position) = cell_position(tensor, keys)
        && let Some(cell) = value.as_cell()
    {
        return Rc::make_mut(tensor).set_cell(position?, cell);
    }
    let value = value.into_tensor().map_err(|other| {
        error!("cannot put {} into {}", other.describe(), tensor.describe())
            .hint("a tensor keeps one kind; `list(xs)` can hold anything")
    })?;
    match masked_cells(tensor, keys)? {
        Some(positions) => Rc::make_mut(tensor).assign_cells(positions, &value, monitor),
        None => {
            let selectors = selectors(tensor, keys)?;
            Rc::make_mut(tensor).assign(&selectors, &value, monitor)
        }
    }
}

fn assign_row(table: &mut Table, row: usize, record: &Record) -> Result<()> {
    record.keys().iter().try_for_each(|name| table.position(name).map(drop))?;
    let mut cells = Vec::new();
    for (name, column) in table.iter() {
        let value = record.field(name)?;
        let fits = |cell: &Cell| {
            cell.kind().is_none_or(|kind| kind == column.kind() || column.cells().is_blank())
        };
        let mismatch = || {
            error!(
                "cannot put {} into column `{name}`, which holds {}s",
                value.describe(),
                column.kind()
            )
        };
        cells.push(value.as_cell().filter(fits).ok_or_else(mismatch)?);
        if let Value::Text(text) = value {
            column.check_level(text)?;
        }
    }
    cells
        .into_iter()
        .enumerate()
        .try_for_each(|(column, cell)| Rc::make_mut(table.column_mut(column)).set_cell(row, cell))
}

impl Value {
    /// The value as the column `name`. A single value is repeated for `rows` rows.
    pub fn into_column(self, name: &str, rows: usize) -> Result<Column> {
        let value =
            if let Value::List(list) = &self { list.iter().cloned().collect() } else { self };
        match (value.as_cell(), value) {
            (Some(cell), _) => Ok(Rc::new(Cells::repeated(cell, rows).into())),
            (_, Value::Tensor(tensor)) if tensor.axes() == 1 => Ok(tensor),
            (_, other) => Err(error!(
                "column `{name}` must be a vector of one kind, or a single value, not {}",
                other.describe()
            )),
        }
    }
}
