//! Dropping and filling missing values.

use std::rc::Rc;

use super::{named_or_all, subject};
use crate::data::tensor::compare::true_positions;
use crate::data::tensor::reduce::Reduction;
use crate::data::{Cell, Cells, Groups, Table, Text};
use crate::library::arguments::vector;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::error;

#[derive(Clone, Copy)]
enum Method {
    Figure(Reduction),
    Mode,
    Previous,
}

const METHODS: [(&str, Method); 4] = [
    ("mean", Method::Figure(Reduction::Mean)),
    ("median", Method::Figure(Reduction::Quantile(0.5))),
    ("mode", Method::Mode),
    ("previous", Method::Previous),
];

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("drop_missing(t, columns = none)", |call| {
            on_table_or_vector(call, drop_missing)
        })
        .about(
            "The rows that have no missing cell in the named columns, or in any. It takes a \
             vector too.",
        )
        .example(r#"drop_missing(dataset("penguins"))"#),
        Builtin::new("fill_missing(t)", |call| on_table_or_vector(call, fill_missing))
            .about(
                "Puts something in the missing cells of a table or a vector. Give either `value` \
                 or `method`.",
            )
            .option("value = none", "One value, or a record with one for each column.")
            .option(
                "method = none",
                "\"mean\", \"median\", \"mode\" (of equally common values, the first in order) or \
                 \"previous\".",
            )
            .option("columns = none", "The columns to fill; by default all.")
            .example(
                r#"fill_missing(dataset("penguins"), method = "median", columns = "body_mass")"#,
            ),
    ]
}

fn on_table_or_vector(call: &Call, verb: fn(&Call, &Table) -> Result<Table>) -> Result<Value> {
    if let Value::Tensor(_) = call.value("t") {
        let changed = verb(call, &Table::new([("x", vector(call, "t")?)])?)?;
        return Ok(Value::Tensor(changed.columns()[0].clone()));
    }
    Ok(verb(call, &*subject(call)?)?.into())
}

fn drop_missing(call: &Call, table: &Table) -> Result<Table> {
    let mut is_complete = vec![Some(true); table.len()];
    for column in named_or_all(call, table, "columns")?.columns() {
        for (is_complete, is_gap) in is_complete.iter_mut().zip(column.cells().gaps(bool::from)) {
            *is_complete = Some((*is_complete == Some(true)) & !is_gap);
        }
    }
    let rows = true_positions(&is_complete, true)?;
    Ok(if rows.len() == table.len() { table.clone() } else { table.take(&rows) })
}

fn fill_missing(call: &Call, table: &Table) -> Result<Table> {
    let method = call.optional("method", |call, name| call.choice(name, &METHODS))?;
    if method.is_some() == call.has("value") {
        return Err(error!("`fill_missing` needs either `value` or `method`, and not both"));
    }
    let chosen = match call.value("value") {
        Value::Record(values) => {
            call.refuse(&["columns"], "is not needed, since the record names them")?;
            call.about("value", table.select(&values.keys().to_vec()))?
        }
        _ => named_or_all(call, table, "columns")?,
    };
    let mut filled = table.clone();
    for (name, column) in chosen.iter().filter(|(_, column)| column.cells().count_missing() > 0) {
        let cells = match (method, call.value("value")) {
            (Some(method), _) => by_method(name, column.cells(), method)?,
            (None, Value::Record(values)) => with_value(
                name,
                column.cells(),
                values
                    .field(name)?
                    .as_cell()
                    .ok_or_else(|| call.wrong("value", "single values"))?,
            )?,
            (None, _) => with_value(name, column.cells(), call.get("value")?)?,
        };
        filled.set(name.clone(), Rc::new(cells.into()))?;
    }
    Ok(filled)
}

fn by_method(name: &Text, cells: &Cells, method: Method) -> Result<Cells> {
    let value = match (method, cells) {
        (Method::Previous, _) => {
            let latest = (0..cells.len()).scan(Cells::ABSENT, |latest, row| {
                *latest = if cells.is_missing(row) { *latest } else { row as u32 };
                Some(*latest)
            });
            return Ok(cells.take(&latest.collect::<Vec<_>>()));
        }
        _ if cells.is_blank() => {
            return Err(error!("column `{name}` has no values to fill from")
                .hint("drop it, or fill it with a `value`"));
        }
        (Method::Figure(reduction), Cells::Numbers(numbers)) => {
            Cell::Number(reduction.of(numbers, true))
        }
        (Method::Figure(_), _) => {
            return Err(error!(
                "column `{name}` holds {}s, which have no mean or median",
                cells.kind()
            )
            .hint("name the number columns with `columns =`, or use `method = \"mode\"`"));
        }
        (Method::Mode, _) => {
            let groups = Groups::of(cells);
            let known = groups
                .firsts
                .iter()
                .zip(&groups.sizes)
                .filter(|(row, _)| !cells.is_missing(**row as usize));
            known
                .min_by_key(|(_, size)| std::cmp::Reverse(**size))
                .map_or(Cell::MISSING, |(&row, _)| cells.get(row as usize))
        }
    };
    with_value(name, cells, value)
}

fn with_value(name: &Text, cells: &Cells, value: Cell) -> Result<Cells> {
    let mut filled = cells.clone();
    if !filled.admit(value.kind()) {
        return Err(error!(
            "cannot fill column `{name}`, which holds {}s, with {}",
            cells.kind(),
            value.quoted()
        )
        .hint("name the columns with `columns =`, or give a record with a value for each"));
    }
    for row in true_positions(&cells.gaps(Some), true)? {
        filled.set(row as usize, value.clone());
    }
    Ok(filled)
}
