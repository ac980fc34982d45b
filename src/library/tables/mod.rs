//! The table verbs.

mod across;
mod columns;
mod crosstab;
mod expressions;
mod gaps;
mod grouping;
mod levels;
mod look;
mod reshape;
mod rows;
mod split;

use std::rc::Rc;

pub(super) use self::grouping::Grouping;
use self::grouping::fitted;
use crate::data::{Cells, Groups, Table, Text};
use crate::runtime::{Builtin, Call, Result, Value};

pub fn builtins() -> Vec<Builtin> {
    let topics = [
        columns::builtins,
        look::builtins,
        rows::builtins,
        expressions::builtins,
        across::builtins,
        reshape::builtins,
        crosstab::builtins,
        gaps::builtins,
        levels::builtins,
        split::builtins,
    ];
    topics.into_iter().flat_map(|builtins| builtins()).collect()
}

/// The table that a verb works on.
fn subject(call: &Call) -> Result<Rc<Table>> {
    call.get(call.first())
}

/// The columns that an argument names.
fn named(call: &Call, table: &Table, argument: &str) -> Result<Table> {
    call.about(argument, table.select(&call.get::<Vec<Text>>(argument)?))
}

/// The columns that an argument names, or works out with `$`.
fn keys(call: &mut Call, table: &Table, argument: &str) -> Result<Table> {
    let items = match call.value(argument) {
        Value::List(items) => items.to_vec(),
        one if one.column_use().is_some() => vec![one.clone()],
        _ => return named(call, table, argument),
    };
    let mut keys = Table::default();
    for item in &items {
        let key = match item {
            Value::Text(name) => table.column(name).map(|column| (name.clone(), column.clone())),
            Value::Function(closure) if closure.columns().is_some() => {
                let name = closure.title();
                let key =
                    call.evaluate_on(item, table).and_then(|it| fitted(it, &name, table.len()));
                key.map(|key| (name.into(), key))
            }
            _ => Err(call.wrong(argument, "names of columns, or expressions with `$`,")),
        };
        call.about(argument, key.and_then(|(name, column)| keys.add(name, column)))?;
    }
    Ok(keys)
}

/// The columns that an argument names, or all if it is `none`.
fn named_or_all(call: &Call, table: &Table, argument: &str) -> Result<Table> {
    if call.has(argument) { named(call, table, argument) } else { Ok(table.clone()) }
}

/// The one column that an argument names.
fn one_named<'t>(call: &Call, table: &'t Table, argument: &str) -> Result<&'t Cells> {
    Ok(call.about(argument, table.column(&call.get::<Text>(argument)?))?.cells())
}

fn groups_of(keys: &Table, rows: usize) -> Groups {
    Groups::by(keys.columns().iter().map(|column| column.cells()), rows)
}
