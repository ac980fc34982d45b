//! Choosing and ordering rows.

use std::rc::Rc;

use super::grouping::{Grouping, refuse_bypass};
use super::{keys, subject};
use crate::data::table::Grouped;
use crate::data::tensor::compare::{flags, logic, true_positions};
use crate::data::tensor::{Slice, reserve};
use crate::data::{Column, Groups, Table, Text};
use crate::library::arguments::{length, take};
use crate::runtime::{Builtin, Call, FromValue, Groupwise, List, Record, Result, Value, record};
use crate::syntax::{Logic, error, plural};

pub fn builtins() -> Vec<Builtin> {
    let end = |usage, is_tail| {
        Builtin::new(usage, move |call| end(call, is_tail))
            .option("by = none", "Columns whose values form groups, for `n` rows of each.")
            .keyed_by(&["by"])
            .for_all_groups(move |call, x| end_of_groups(call, x, is_tail))
    };
    vec![
        Builtin::new("filter(t, mask, masks...) | filter(xs, f)", filter)
            .about(
                "The rows of a table for which every mask is true, in their order; `$name` is a \
                 column, and `$[name]` the one whose name is in a variable. Or the elements of a \
                 sequence for which a function gives `true`.",
            )
            .option(
                "by = none",
                "Columns whose values form groups. A condition then sees one group at a time, and \
                 may be one bool for all its rows.",
            )
            .option(
                "skip_missing = false",
                "Leave out the rows where the mask is missing. Otherwise one is an error.",
            )
            .by_name()
            .example(r#"filter(dataset("mtcars"), $mpg == max($mpg), by = "cyl")"#)
            .grouping_rows(),
        Builtin::new("sort_by(t, keys)", sort_by)
            .about(
                "The rows in order of one or more keys: column names, or expressions with `$`. \
                 Equal rows keep their order, and missing values go last.",
            )
            .option("descending = false", "Largest first; or a bool for each key.")
            .example(r#"sort_by(dataset("mtcars"), ["cyl", -$hp / $wt])"#)
            .reading_columns(),
        end("head(t, n = 6)", false)
            .about("The first rows of a table, in its order, or elements of a sequence.")
            .example(r#"head(dataset("iris"), 2, by = "species")"#),
        end("tail(t, n = 6)", true)
            .about("The last rows of a table, in its order, or elements of a sequence.")
            .example(r#"tail(dataset("iris"), 3)"#),
        Builtin::new("groups(t, by)", groups)
            .about(
                "A list with a `{key, rows}` for each combination of values in the named columns, \
                 in sorted order. `key` is a record of those values, and `rows` a table.",
            )
            .example(
                "for {key, rows} in groups(dataset(\"mtcars\"), \"cyl\") {\n  \
                 print(key.cyl, regress(rows, mpg ~ wt).r2)\n}",
            )
            .keyed_by(&["by"]),
    ]
}

fn filter(call: &mut Call) -> Result<Value> {
    let (source, test) = (call.either("t", "xs"), call.either("mask", "f"));
    let (rows, grouping) = (length(call, source)?, Grouping::of_argument(call, source)?);
    let first = call.value(test).clone();
    let mask = mask_of(call, &first, grouping.as_ref(), rows);
    let mut mask = call.about(test, mask)?;
    for (_, condition, span) in std::mem::take(&mut call.extras) {
        if bool::from_value(&condition).is_some() {
            return Err(error!("this is one bool, not a condition for each row")
                .hint("options go by name, as in `skip_missing = true`")
                .at(span));
        }
        let next = mask_of(call, &condition, grouping.as_ref(), rows).map_err(|it| it.at(span))?;
        mask = Rc::new(logic(Logic::And, &mask, &next, call.monitor())?);
    }
    let positions = true_positions(&flags(&mask, "")?, call.get("skip_missing")?);
    let positions = positions.map_err(|mut error| {
        let hint = "pass `skip_missing = true` to leave those rows out, or test for them with \
                    `is_missing`";
        error.hints = vec![hint.to_owned()];
        call.blame(test, error)
    })?;
    Ok(take(call.value(source), &positions))
}

/// One condition's answer for each row.
fn mask_of(
    call: &mut Call,
    test: &Value,
    grouping: Option<&Grouping>,
    rows: usize,
) -> Result<Column> {
    let source = call.either("t", "xs");
    let sequence = call.value(source).clone();
    let mask = match (&sequence, test.column_use(), grouping) {
        (Value::Table(table), Some(_), Some(grouping)) => {
            refuse_bypass(call, test, table)?;
            return grouping.for_rows(call, (test, table), as_mask);
        }
        (Value::Table(table), Some(usage), None) => match call.evaluate_on(test, table)? {
            Value::True | Value::False if usage.has_columns() && !usage.counts_rows => {
                return Err(error!(
                    "this condition gives one answer for the whole table, not one for each row"
                )
                .hint(
                    "to look inside each text, write `contains($name, \"part\")`; `in` asks \
                     whether any cell equals it",
                )
                .hint("to keep or drop whole groups, give `by`"));
            }
            mask => mask,
        },
        (_, Some(usage), _) if usage.has_columns() => {
            return Err(call.wrong(source, "a table, since `$` names a column,"));
        }
        (_, Some(_), _) => call.evaluate_on(test, &Table::default())?,
        _ => test.clone(),
    };
    if mask.is_function() {
        let answers = sequence.elements()?.map(|element| call.apply(&mask, &[element]));
        return as_mask(answers.collect::<Result<_>>()?, rows);
    }
    as_mask(mask, rows)
}

fn as_mask(value: Value, rows: usize) -> Result<Column> {
    let wrong = || {
        let (rows, found) = (plural(rows, "row"), value.describe());
        error!("`filter` needs `true` or `false` for each of {rows}, but got {found}")
    };
    let mask = value.clone().into_column("mask", rows).ok().filter(|mask| mask.len() == rows);
    let mask = mask.ok_or_else(wrong)?;
    flags(&mask, "").map_err(|_| wrong().hint("write a comparison, such as `$x > 0`"))?;
    Ok(mask)
}

fn sort_by(call: &mut Call) -> Result<Table> {
    let (table, argument) = (subject(call)?, call.value("keys").clone());
    let parts = match (call.evaluate_on(&argument, &table)?, Vec::<Text>::from_value(&argument)) {
        (_, Some(names)) => names.into_iter().map(Value::from).collect(),
        (Value::Tensor(key), _) if key.axes() == 1 => vec![Value::Tensor(key)],
        (Value::Text(name), _) => vec![name.into()],
        (several, _) => {
            several.elements().map_or_else(|_| vec![several.clone()], Iterator::collect)
        }
    };
    let key = |part: Value| match part {
        Value::Text(name) => table.column(&name).cloned(),
        Value::Tensor(key) if key.shape() == [table.len()] => Ok(key),
        other => Err(error!(
            "a key needs a value for each of {}, but this is {}",
            plural(table.len(), "row"),
            other.describe()
        )),
    };
    let keys: Vec<Column> = call.about("keys", parts.into_iter().map(key).collect())?;
    let descending: Vec<bool> = call
        .get("descending")
        .map_err(|error| error.hint("several keys go in brackets: `sort_by(t, [$a, $b])`"))?;
    if descending.len() != 1 && descending.len() != keys.len() {
        return Err(call.wrong("descending", "one bool, or one for each key,"));
    }
    let directed = keys.iter().map(|key| key.cells()).zip(descending.iter().copied().cycle());
    Ok(table.sorted_by(Groups::directed(directed, table.len())))
}

fn end(call: &mut Call, is_tail: bool) -> Result<Value> {
    let (rows, count) = (length(call, "t")?, call.get::<usize>("n")?);
    let positions = match Grouping::of_argument(call, "t")? {
        Some(grouping) => grouping.partition.rows_in(end_slice(count, is_tail)).unwrap_or_default(),
        None if is_tail => (rows.saturating_sub(count) as u32..rows as u32).collect(),
        None => (0..count.min(rows) as u32).collect(),
    };
    Ok(take(call.value("t"), &positions))
}

fn end_of_groups(call: &Call, x: &Grouped, is_tail: bool) -> Option<Groupwise> {
    let count = call.get("n").ok().filter(|_| !call.has("by"))?;
    x.sliced(end_slice(count, is_tail)).map(Groupwise::from)
}

fn end_slice(count: usize, is_tail: bool) -> Slice {
    match count as i64 {
        count @ 1.. if is_tail => Slice { start: Some(-count), ..Slice::default() },
        count => Slice { stop: Some(count), ..Slice::default() },
    }
}

fn groups(call: &mut Call) -> Result<List> {
    let table = subject(call)?;
    let keys = keys(call, &table, "by")?;
    if keys.width() == 0 {
        return Err(call.wrong("by", "one column or more"));
    }
    let grouping = Grouping::by(keys);
    let (keys, members) = (grouping.keys(), grouping.partition.members());
    // Beside its cells, each column of each group takes about as much as 20 numbers.
    reserve(&[table.len() + 20 * keys.len(), table.width()], call.monitor())?;
    let group = |group: usize| {
        call.monitor().check()?;
        let (key, rows) = (Record::of_row(&keys, group), table.take(members.of(group)));
        Ok(Value::from(record! {"key" => key, "rows" => rows}))
    };
    (0..keys.len()).map(group).collect()
}
