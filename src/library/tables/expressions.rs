//! The four verbs whose arguments may name columns with `$`.

use std::rc::Rc;

use super::{groups_of, named, subject};
use crate::data::table::aggregate::aggregate;
use crate::data::tensor::compare::{flags, true_positions};
use crate::data::{Cells, Column, Groups, Kind, Table, Tensor, Text};
use crate::library::arguments::{length, take};
use crate::library::reductions::reduction_named;
use crate::runtime::{Builtin, Call, ColumnUse, FromValue, Result, TextSlip, Value};
use crate::syntax::ast::Name;
use crate::syntax::{Diagnostic, error, plural, spell_name};

const BY: (&str, &str) = (
    "by = none",
    "Columns whose values form groups. Each expression is then evaluated for one group at a time.",
);

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("filter(t, mask) | filter(xs, f)", filter)
            .about(
                "The rows of a table for which a mask is true; `$name` is a column, and `$[name]` \
                 the one whose name is in a variable. Or the elements of a sequence for which a \
                 function gives `true`.",
            )
            .option(
                "skip_missing = false",
                "Leave out the rows where the mask is missing. Otherwise one is an error.",
            )
            .example(r#"filter(dataset("mtcars"), $mpg > 30 and $cyl == 4)"#)
            .surplus_hint("join conditions with `and`")
            .reading_columns(),
        Builtin::new("mutate(t, ...columns)", mutate)
            .about(
                "Adds or replaces columns, each written as `name = expression`. An expression \
                 works on whole columns, and sees those made before it. A single value is \
                 repeated for every row.",
            )
            .options(&[BY])
            .example(r#"mutate(dataset("mtcars"), by = "cyl", gap = $mpg - mean($mpg))"#)
            .reading_columns(),
        Builtin::new("summarize(t, ...columns)", summarize)
            .about(
                "One row for each group, in sorted order, or one in all. Each column is written \
                 as `name = expression`, and must give one value for a group.",
            )
            .options(&[BY])
            .example(r#"summarize(dataset("mtcars"), by = "cyl", n = len($mpg), mpg = mean($mpg))"#)
            .reading_columns(),
        Builtin::new("sort_by(t, keys)", sort_by)
            .about(
                "The rows in order of one or more keys: column names, or expressions with `$`. \
                 Equal rows keep their order, and missing values go last.",
            )
            .option("descending = false", "Largest first; or a bool for each key.")
            .example(r#"sort_by(dataset("mtcars"), $hp / $wt, descending = true)"#)
            .reading_columns(),
    ]
}

fn column_use(argument: &Value) -> Option<&ColumnUse> {
    if let Value::Function(closure) = argument { closure.columns() } else { None }
}

/// The columns that an expression reads.
fn used(table: &Table, usage: &ColumnUse) -> Result<Table> {
    refuse_slips(table, usage, &[TextSlip::ReducedLength])?;
    let column = |name: &Name| {
        Ok((
            name.text.clone(),
            table.column(&name.text).map_err(|error| error.at(name.span))?.clone(),
        ))
    };
    let named = usage.names.iter().map(column).collect::<Result<Vec<_>>>()?;
    if usage.may_read_any { Ok(table.clone()) } else { Table::new(named) }
}

fn refuse_slips(table: &Table, usage: &ColumnUse, refused: &[TextSlip]) -> Result<()> {
    let is_made = |(name, slip): &&(Name, TextSlip)| {
        refused.contains(slip) && table.column(&name.text).is_ok_and(|x| x.kind() == Kind::Text)
    };
    let Some((name, slip)) = usage.text_slips.iter().find(is_made) else { return Ok(()) };
    let column = format!("${}", spell_name(&name.text));
    let error = match slip {
        TextSlip::Element => error!(
            "an index of `{column}` picks rows, not characters of each text"
        )
        .hint(format!("for the first character of each, write `slice_text({column}, 0, 1)`")),
        _ => error!("`len({column})` counts the rows, not the characters of each text")
            .hint(format!("for each text's length, write `text_length({column})`")),
    };
    Err(error.at(name.span))
}

/// `mean(t.x)` would give every group the mean of all rows.
fn refuse_bypass(call: &Call, argument: &Value, table: &Table) -> Result<()> {
    match argument {
        Value::Function(closure) if closure.bypasses(table, call.machine) => Err(error!(
            "this reads the whole table, so it would be the same for every group"
        )
        .hint("for the group's own rows, write `$x`, or `$[name]` if a variable holds the name")
        .hint("if all rows are meant, work the value out on a line before")),
        _ => Ok(()),
    }
}

/// An argument's value on the whole table.
fn evaluate(call: &mut Call, argument: &Value, table: &Table) -> Result<Value> {
    match column_use(argument) {
        Some(usage) => call.apply(argument, &[used(table, usage)?.into()]),
        None => Ok(argument.clone()),
    }
}

/// Rows gathered by the columns of `by`.
struct Grouping {
    keys: Table,
    groups: Groups,
    /// The rows group after group, once something needs them so.
    order: std::cell::OnceCell<Vec<u32>>,
}

impl Grouping {
    fn of(call: &Call, table: &Table) -> Result<Option<Grouping>> {
        let keys =
            call.optional("by", |call, by| named(call, table, by))?.filter(|keys| keys.width() > 0);
        Ok(keys.map(|keys| Grouping {
            groups: groups_of(&keys, table.len()),
            keys,
            order: std::cell::OnceCell::new(),
        }))
    }

    /// A value for each group without evaluating anything, if the expression is like `sum($x)`.
    fn shortcut(&self, usage: &ColumnUse, used: &Table) -> Option<Cells> {
        let (function, cells) = (usage.plain_call?, used.columns()[0].cells());
        if function == "len" {
            return Some(self.groups.sizes.iter().copied().collect::<Tensor>().into_cells());
        }
        let reduction = reduction_named(function)?;
        aggregate(&cells.numbers()?, &self.groups, reduction).map(Cells::Numbers)
    }

    /// Evaluates an expression on each group, and hands each result to `keep` with the group's size.
    fn each(
        &self,
        call: &mut Call,
        argument: &Value,
        used: &Table,
        mut keep: impl FnMut(Value, usize) -> Result<()>,
    ) -> Result<()> {
        let sorted = used.take(self.order.get_or_init(|| self.groups.order()));
        for (group, ends) in self.groups.offsets().windows(2).enumerate() {
            let (start, size) = (ends[0] as u32, ends[1] - ends[0]);
            let part = sorted.map_columns(|cells| cells.take_runs(&[start], size));
            call.apply(argument, &[part.into()])
                .and_then(|value| keep(value, size))
                .map_err(|error| self.naming(group, error))?;
        }
        Ok(())
    }

    fn naming(&self, group: usize, error: Diagnostic) -> Diagnostic {
        let row = self.groups.firsts[group] as usize;
        let keys: Vec<String> = self
            .keys
            .iter()
            .map(|(name, column)| format!("{name} = {}", column.cells().get(row).quoted()))
            .collect();
        error.within(format_args!("the group {}", keys.join(", ")))
    }
}

fn filter(call: &mut Call) -> Result<Value> {
    let (source, test) = (call.either("t", "xs"), call.either("mask", "f"));
    let (rows, sequence, argument) =
        (length(call, source)?, call.value(source).clone(), call.value(test).clone());
    let mask = match (&sequence, column_use(&argument)) {
        (Value::Table(table), Some(_)) => match evaluate(call, &argument, table)? {
            Value::True | Value::False => {
                let error = error!(
                    "this condition gives one answer for the whole table, not one for each row"
                )
                .hint(
                    "to look inside each text, write `contains($name, \"part\")`; `in` asks \
                     whether any cell equals it",
                );
                return Err(call.blame(test, error));
            }
            mask => mask,
        },
        (_, Some(_)) => return Err(call.wrong(source, "a table, since `$` names a column,")),
        _ if argument.is_function() => sequence
            .elements()?
            .map(|element| call.apply(&argument, &[element]))
            .collect::<Result<_>>()?,
        _ => argument,
    };
    let wrong = |found: String| {
        call.blame(
            test,
            error!(
                "`filter` needs `true` or `false` for each of {}, but got {found}",
                plural(rows, "row")
            ),
        )
    };
    let mask = mask
        .clone()
        .into_column("mask", rows)
        .ok()
        .filter(|column| column.len() == rows)
        .ok_or_else(|| wrong(mask.describe()))?;
    let flags = flags(&mask, "")
        .map_err(|_| wrong(mask.describe()).hint("write a comparison, such as `$x > 0`"))?;
    let positions = true_positions(&flags, call.get("skip_missing")?).map_err(|mut error| {
        error.hints = vec![
            "pass `skip_missing = true` to leave those rows out, or test for them with \
             `is_missing`"
                .to_owned(),
        ];
        call.blame(test, error)
    })?;
    Ok(take(&sequence, &positions))
}

fn mutate(call: &mut Call) -> Result<Table> {
    let mut table = Table::clone(&*subject(call)?);
    let grouping = Grouping::of(call, &table)?;
    for (name, argument, span) in std::mem::take(&mut call.extras) {
        let name = name.unwrap_or_default();
        let mut column = || match (&grouping, column_use(&argument)) {
            (Some(grouping), Some(usage)) => {
                refuse_bypass(call, &argument, &table)?;
                mutate_groups(call, grouping, &name, &argument, (usage, &used(&table, usage)?))
            }
            (_, usage) => {
                let value = evaluate(call, &argument, &table)?;
                let column = value.clone().into_column(&name, table.len());
                // `$name[order]` has a text for each row, and is no slip.
                let fills = value.as_cell().is_none()
                    && column.as_ref().is_ok_and(|column| column.len() == table.len());
                if let Some(usage) = usage.filter(|_| !fills) {
                    refuse_slips(&table, usage, &[TextSlip::Length, TextSlip::Element])?;
                }
                column
            }
        };
        column().and_then(|column| table.set(name, column)).map_err(|error| error.at(span))?;
    }
    Ok(table)
}

fn mutate_groups(
    call: &mut Call,
    grouping: &Grouping,
    name: &str,
    argument: &Value,
    (usage, used): (&ColumnUse, &Table),
) -> Result<Column> {
    if let Some(cells) = grouping.shortcut(usage, used) {
        return Ok(Rc::new(cells.take(&grouping.groups.codes).into()));
    }
    let mut sorted = Cells::missing(Kind::Number, 0);
    grouping.each(call, argument, used, |value, size| match value.into_column(name, size)? {
        column if column.len() == size => sorted.extend(column.cells()),
        column => Err(error!(
            "column `{name}` has {} for {}",
            plural(column.len(), "value"),
            plural(size, "row")
        )),
    })?;
    let mut places = vec![0; sorted.len()];
    (0..)
        .zip(grouping.order.get().into_iter().flatten())
        .for_each(|(place, &row)| places[row as usize] = place);
    Ok(Rc::new(sorted.take(&places).into()))
}

fn summarize(call: &mut Call) -> Result<Table> {
    let table = subject(call)?;
    let grouping = Grouping::of(call, &table)?;
    let mut summary = grouping
        .as_ref()
        .map_or_else(Table::default, |grouping| grouping.keys.take(&grouping.groups.firsts));
    let rows = grouping.as_ref().map_or(1, |grouping| grouping.groups.len());
    for (name, argument, span) in std::mem::take(&mut call.extras) {
        let name = name.unwrap_or_default();
        let single = |value: Value| {
            let error = || {
                error!("`{name}` must be one value, but this is {}", value.describe())
                    .hint("reduce it, as with `mean`, or use `mutate` to keep every row")
            };
            value.as_cell().ok_or_else(error)
        };
        let mut column = || match (&grouping, column_use(&argument)) {
            (Some(grouping), Some(usage)) => {
                refuse_bypass(call, &argument, &table)?;
                let used = used(&table, usage)?;
                if let Some(cells) = grouping.shortcut(usage, &used) {
                    return Ok(Tensor::from(cells));
                }
                let mut cells = Tensor::from(Vec::new());
                grouping.each(call, &argument, &used, |value, _| {
                    match cells.push_cell(single(value)?) {
                        true => Ok(()),
                        false => Err(error!(
                            "`{name}` is of another kind here than in the groups before"
                        )),
                    }
                })?;
                Ok(cells)
            }
            _ => Ok(Cells::repeated(single(evaluate(call, &argument, &table)?)?, rows).into()),
        };
        column()
            .and_then(|column| summary.add(name.clone(), column.into()))
            .map_err(|error: Diagnostic| error.at(span))?;
    }
    Ok(summary)
}

fn sort_by(call: &mut Call) -> Result<Table> {
    let (table, argument) = (subject(call)?, call.value("keys").clone());
    let keys: Vec<Column> = if column_use(&argument).is_none()
        && Vec::<Text>::from_value(&argument).is_some()
    {
        named(call, &table, "keys")?.columns().to_vec()
    } else {
        let parts = match evaluate(call, &argument, &table)? {
            Value::Tensor(key) if key.axes() == 1 => vec![Value::Tensor(key)],
            several => several.elements().map_or_else(|_| vec![several.clone()], Iterator::collect),
        };
        let key = |part: Value| match part {
            Value::Tensor(key) if key.shape() == [table.len()] => Ok(key),
            other => Err(error!(
                "a key needs a value for each of {}, but this is {}",
                plural(table.len(), "row"),
                other.describe()
            )),
        };
        call.about("keys", parts.into_iter().map(key).collect())?
    };
    let descending: Vec<bool> = call.get("descending")?;
    if descending.len() != 1 && descending.len() != keys.len() {
        return Err(call.wrong("descending", "one bool, or one for each key,"));
    }
    let directed = keys.iter().map(|key| key.cells()).zip(descending.iter().copied().cycle());
    Ok(table.sorted_by(Groups::directed(directed, table.len())))
}
