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
use crate::data::{Cells, Groups, Table, Text};
use crate::runtime::{Builtin, Call, Result};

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
