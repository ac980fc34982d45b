//! Making a table, and choosing and naming its columns.

use std::rc::Rc;

use super::{named, subject};
use crate::data::design::Rows;
use crate::data::{Kind, Names, Table, Text};
use crate::kernels::exec::interrupt;
use crate::runtime::{Builtin, Call, FromValue, Record, Result, Value};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("table(x)", table)
            .about(
                "Makes a table from a record of columns, a sequence of records (one a row) or a \
                 matrix. Records inside records become columns named `a.b`, and a record of \
                 records alone is read as pandas writes it: by column, then by row label.",
            )
            .option("columns = none", "Names for a matrix's columns; by default x0, x1, ….")
            .example(r#"table({name: ["민준", "서연"], score: [91.5, 58]})"#),
        Builtin::new("columns(t, kind = none)", columns)
            .about(
                "The names of a table's columns, or of only those of one kind: \"number\", \
                 \"text\", \"date\" or \"bool\". A category is text.",
            )
            .example(r#"columns(dataset("iris"), "number")"#),
        Builtin::new("select(t, columns)", |call| named(call, &*subject(call)?, "columns"))
            .about("Only the named columns, in the order given.")
            .example(r#"select(dataset("iris"), ["species", "petal_width"])"#)
            .surplus_hint("put the names in brackets: `select(t, [\"a\", \"b\"])`"),
        Builtin::new("drop(t, columns)", drop_columns)
            .about("All but the named columns.")
            .example(r#"drop(dataset("iris"), "species")"#)
            .surplus_hint("put the names in brackets: `drop(t, [\"a\", \"b\"])`"),
        Builtin::new("rename(t, ...names) | rename(t, f)", rename)
            .about(
                "Gives columns other names, each written as `new = \"old\"`; or gives every \
                 column the name that a function makes of its old one.",
            )
            .example(r#"rename(dataset("iris"), 품종 = "species")"#)
            .reading_columns(),
    ]
}

fn table(call: &mut Call) -> Result<Table> {
    match call.value("x") {
        Value::Tensor(tensor) if tensor.shape() == [0] && !call.has("columns") => {
            return Ok(Table::default());
        }
        Value::Tensor(tensor) if tensor.axes() == 1 && !call.has("columns") => {
            return Err(call
                .wrong("x", "a record of columns, a sequence of records or a matrix")
                .hint(
                    "to count how often each value occurs, write `count(x)`, or `crosstab` for two",
                )
                .hint("to make it a column, give it a name: `table({name: x})`"));
        }
        Value::Tensor(tensor) if tensor.axes() <= 2 => {
            let rows = Rows::Tensor(tensor.clone());
            let names =
                call.optional("columns", Call::get::<Vec<Text>>)?.unwrap_or_else(|| rows.names());
            if names.len() != rows.names().len() {
                return Err(call.wrong("columns", &plural(rows.names().len(), "name")));
            }
            return rows.as_table(&names).map(Rc::unwrap_or_clone);
        }
        Value::List(rows)
            if call.has("columns")
                && rows.iter().all(|row| matches!(row, Value::List(_) | Value::Tensor(_))) =>
        {
            let names: Rc<Names> = Rc::new(call.get::<Vec<Text>>("columns")?.into_iter().collect());
            let record = |row: &Value| match row.elements()? {
                cells if cells.len() == names.len() => {
                    Ok(Rc::new(Record::new(names.clone(), cells.collect())))
                }
                cells => Err(error!(
                    "a row has {}, but there are {}",
                    plural(cells.len(), "value"),
                    plural(names.len(), "column")
                )),
            };
            return of_rows(&rows.iter().map(record).collect::<Result<Vec<_>>>()?);
        }
        _ => call.refuse(&["columns"], "only names the columns of a matrix")?,
    }
    let table = match call.value("x") {
        Value::Record(record) if let Some(columns) = labelled_columns(record) => {
            by_label(record, &columns)
        }
        Value::Record(record) => flattened(record).to_table(),
        Value::Table(table) => Ok(Table::clone(table)),
        Value::List(rows)
            if let Some(rows) = rows.iter().map(Rc::from_value).collect::<Option<Vec<_>>>() =>
        {
            of_nested_rows(&rows)
        }
        _ => Err(call.wrong("x", "a record of columns, a sequence of records or a matrix")),
    };
    call.about("x", table)
}

/// The fields of a record, if each is a record of single values.
fn labelled_columns(record: &Record) -> Option<Vec<Rc<Record>>> {
    let columns: Vec<Rc<Record>> =
        record.values().iter().map(Rc::from_value).collect::<Option<_>>()?;
    let is_flat = |column: &Rc<Record>| column.values().iter().all(|cell| cell.as_cell().is_some());
    (!columns.is_empty() && columns.iter().all(is_flat)).then_some(columns)
}

/// pandas' default layout for JSON. Labels that only number the rows are dropped.
fn by_label(record: &Record, columns: &[Rc<Record>]) -> Result<Table> {
    let labels: Names = columns.iter().flat_map(|column| column.keys().iter().cloned()).collect();
    // pandas writes a date as milliseconds, which no row number reaches.
    let is_row_number = |label: &Text| label.len() < 11 && label.parse::<i64>().is_ok();
    let index = (!labels.iter().all(is_row_number)).then(|| labels.to_vec().into());
    let cells = |column: &Rc<Record>| {
        labels.iter().map(|label| column.get(label).cloned().unwrap_or(Value::MISSING)).collect()
    };
    let names =
        std::iter::once("index".into()).filter(|_| index.is_some()).chain(record.keys().to_vec());
    let values = index.clone().into_iter().chain(columns.iter().map(cells));
    let column =
        |(name, value): (Text, Value)| Ok((name.clone(), value.into_column(&name, labels.len())?));
    Table::new(names.zip(values).map(column).collect::<Result<Vec<_>>>()?)
}

/// With the fields of inner records as its own, named `a.b`.
fn flattened(record: &Record) -> Record {
    let mut flat = Record::default();
    let mut pending: Vec<(Text, &Value)> =
        record.iter().map(|(key, value)| (key.clone(), value)).collect();
    pending.reverse();
    while let Some((name, value)) = pending.pop() {
        interrupt::checkpoint();
        match value {
            Value::Record(inner) => {
                let first = pending.len();
                pending.extend(
                    inner.iter().map(|(key, value)| (format!("{name}.{key}").into(), value)),
                );
                pending[first..].reverse();
            }
            cell => flat.set(name, cell.clone()),
        }
    }
    flat
}

fn of_nested_rows(rows: &[Rc<Record>]) -> Result<Table> {
    let is_nested =
        |row: &Rc<Record>| row.values().iter().any(|value| matches!(value, Value::Record(_)));
    if !rows.iter().any(is_nested) {
        return of_rows(rows);
    }
    let table = of_rows(&rows.iter().map(|row| Rc::new(flattened(row))).collect::<Vec<_>>())?;
    // A `null` in place of a record is no column of its own.
    let is_parent =
        |name: &Text| table.names().iter().any(|other| other.starts_with(&format!("{name}.")));
    let kept =
        table.iter().filter(|(name, column)| !(column.cells().is_blank() && is_parent(name)));
    Table::new(kept.map(|(name, column)| (name, column.clone())))
}

/// A field that only some rows have is missing in the others.
fn of_rows(rows: &[Rc<Record>]) -> Result<Table> {
    let names: Names = rows.iter().flat_map(|row| row.keys().iter().cloned()).collect();
    let column = |name: &Text| {
        let cells: Value = rows
            .iter()
            .map(|row| {
                row.get(name).filter(|value| !value.is_none()).cloned().unwrap_or(Value::MISSING)
            })
            .collect();
        Ok((name.clone(), cells.into_column(name, rows.len())?))
    };
    Table::new(names.iter().map(column).collect::<Result<Vec<_>>>()?)
}

fn columns(call: &mut Call) -> Result<Vec<Text>> {
    let kinds = [
        ("number", Kind::Number),
        ("text", Kind::Text),
        ("date", Kind::Date),
        ("bool", Kind::Bool),
    ];
    let (table, kind) =
        (subject(call)?, call.optional("kind", |call, it| call.choice(it, &kinds))?);
    let chosen = table.iter().filter(|(_, column)| kind.is_none_or(|kind| column.kind() == kind));
    Ok(chosen.map(|(name, _)| name.clone()).collect())
}

fn drop_columns(call: &mut Call) -> Result<Table> {
    let table = subject(call)?;
    let dropped = named(call, &table, "columns")?;
    Table::new(
        table
            .iter()
            .filter(|(name, _)| dropped.find(name).is_none())
            .map(|(name, column)| (name, column.clone())),
    )
}

fn rename(call: &mut Call) -> Result<Table> {
    let table = subject(call)?;
    if call.declares("f") {
        return rename_each(call, &table);
    }
    let mut names: Vec<Option<Text>> = vec![None; table.width()];
    for (new, old, span) in &std::mem::take(&mut call.extras) {
        let old = Text::from_value(old).or_else(|| call.column_name(old)).ok_or_else(|| {
            error!("the old name must be a text, as in `new = \"old\"`").at(*span)
        })?;
        let position = table.position(&old).map_err(|error| {
            match new.as_ref().and_then(|new| table.find(new)) {
                Some(_) => error.hint("the new name comes first: `new = \"old\"`").at(*span),
                None => error.at(*span),
            }
        })?;
        if std::mem::replace(&mut names[position], new.clone()).is_some() {
            return Err(error!("`{old}` is renamed twice").at(*span));
        }
    }
    Table::new(
        names
            .into_iter()
            .zip(table.iter())
            .map(|(new, (old, column))| (new.unwrap_or_else(|| old.clone()), column.clone())),
    )
}

fn rename_each(call: &mut Call, table: &Table) -> Result<Table> {
    let function = call.function("f").ok().filter(|function| function.column_use().is_none());
    let function = function.ok_or_else(|| {
        call.wrong("f", "a function of a name").hint("to rename one column, write `new = \"old\"`")
    })?;
    let mut renamed = Table::default();
    for (old, column) in table.iter() {
        let new = call.apply(&function, &[old.clone().into()])?;
        let name = Text::from_value(&new)
            .ok_or_else(|| error!("a name must be a text, but `{old}` became {}", new.describe()));
        call.about("f", name.and_then(|name| renamed.add(name, column.clone())))?;
    }
    Ok(renamed)
}
