//! Dropping and filling missing values.

use std::rc::Rc;

use super::{named_or_all, subject};
use crate::data::table::Grouped;
use crate::data::table::aggregate::aggregate;
use crate::data::tensor::compare::{if_else, true_positions};
use crate::data::tensor::reduce::{Reduction, Scope, reduce};
use crate::data::{Cell, Cells, Column, Kind, Table, Tensor, Text};
use crate::kernels::exec::room;
use crate::kernels::stats::descriptive::between;
use crate::library::arguments::vector;
use crate::runtime::{Builtin, Call, Groupwise, Result, Value};
use crate::syntax::error;

#[derive(Clone, Copy)]
enum Method {
    Figure(Reduction),
    Previous,
    Next,
    Linear,
}

const METHODS: [(&str, Method); 6] = [
    ("mean", Method::Figure(Reduction::Mean)),
    ("median", Method::Figure(Reduction::Quantile(0.5))),
    ("mode", Method::Figure(Reduction::Mode)),
    ("previous", Method::Previous),
    ("next", Method::Next),
    ("linear", Method::Linear),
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
        .example(r#"drop_missing(dataset("penguins"))"#)
        .for_all_groups(|call, x| (!call.has("columns")).then(|| x.known().into())),
        Builtin::new("fill_missing(t)", |call| on_table_or_vector(call, fill_missing))
            .about(
                "Puts something in the missing cells of a table or a vector. Give either `value` \
                 or `method`.",
            )
            .option("value = none", "One value, or a record with one for each column.")
            .option(
                "method = none",
                "\"mean\", \"median\", \"mode\" (of equally common values, the first in order); \
                 the \"previous\" or the \"next\" value that is there; or \"linear\", for the line \
                 between those two, by position. These three leave a gap that they cannot reach.",
            )
            .option("columns = none", "The columns to fill; by default all.")
            .example(
                r#"fill_missing(dataset("penguins"), method = "median", columns = "body_mass")"#,
            )
            .for_all_groups(fill_in_groups),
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
            (Some(method), _) => by_method(name, column, method)?,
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

fn by_method(name: &Text, column: &Column, method: Method) -> Result<Cells> {
    let cells = column.cells();
    match method {
        Method::Figure(_) if cells.is_blank() => {
            Err(error!("column `{name}` has no values to fill from")
                .hint("drop it, or fill it with a `value`"))
        }
        _ if !method.suits(cells) => {
            let lacking =
                if let Method::Linear = method { "line between them" } else { "mean or median" };
            Err(error!("column `{name}` holds {}s, which have no {lacking}", cells.kind())
                .hint("name the number columns with `columns =`, or use `method = \"mode\"`"))
        }
        Method::Figure(reduction) => {
            let figure =
                reduce(column, reduction, Scope { skip_missing: true, ..Scope::default() })?;
            with_value(name, cells, figure.cells().get(0))
        }
        _ => {
            let mut keys = room::owned(cells.sortable());
            method.fill_from_neighbors(&mut keys);
            Ok(cells.of_sortable(keys))
        }
    }
}

fn fill_in_groups(call: &mut Call, x: &Grouped) -> Option<Groupwise> {
    let filled = match call.optional("method", |call, name| call.choice(name, &METHODS)).ok()? {
        _ if call.has("columns") || call.has("method") == call.has("value") => return None,
        None => with_value(&Text::default(), x.cells(), call.get("value").ok()?).ok()?,
        Some(method) if !method.suits(x.cells()) => return None,
        Some(Method::Figure(reduction)) => {
            let figures = aggregate(x, reduction, true).filter(|all| all.count_missing() == 0)?;
            let is_known = Tensor::from(Cells::Bools(x.cells().gaps(|is_gap| Some(!is_gap))));
            let figures = figures.take(&x.partition.codes).into();
            if_else(&is_known, &x.column, &figures, call.monitor()).ok()?.into_cells()
        }
        Some(method) => x.cells().of_sortable(x.changed(|keys, filled| {
            filled.copy_from_slice(keys);
            method.fill_from_neighbors(filled);
        })),
    };
    Some(x.with_cells(filled).into())
}

impl Method {
    fn suits(self, cells: &Cells) -> bool {
        let takes_any =
            matches!(self, Method::Previous | Method::Next | Method::Figure(Reduction::Mode));
        takes_any || cells.kind() == Kind::Number
    }

    fn fill_from_neighbors(self, keys: &mut [f64]) {
        let mut start = 0;
        while let Some(known) = keys[start..].iter().position(|key| key.is_nan()) {
            start += known;
            let length = keys[start..].iter().take_while(|key| key.is_nan()).count();
            let (before, after) =
                (keys[..start].last().copied(), keys.get(start + length).copied());
            for (step, key) in (1..).zip(&mut keys[start..][..length]) {
                *key = match (self, before, after) {
                    (Method::Previous, Some(value), _) | (Method::Next, _, Some(value)) => value,
                    (Method::Linear, Some(before), Some(after)) => {
                        between(before, after, f64::from(step) / (length + 1) as f64)
                    }
                    _ => *key,
                };
            }
            start += length;
        }
    }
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
