//! New columns from expressions: for every row, or for every group.

use std::rc::Rc;

use super::across::applications;
use super::grouping::{Expression, Grouping, fitted, refuse_bypass, single};
use super::subject;
use crate::data::{Cells, Column, Table};
use crate::runtime::{Builtin, Call, Intrinsic, Result, TextSlip, Value};
use crate::syntax::{Diagnostic, error};

const BY: (&str, &str) = (
    "by = none",
    "Columns, or expressions with `$`, whose values form groups. Each expression is then evaluated \
     for one group at a time.",
);

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("mutate(t, across..., ...columns)", mutate)
            .about(
                "Adds or replaces columns, each written as `name = expression`, or many at once \
                 with `across`. An expression works on whole columns, and sees those made before \
                 it. A single value is repeated for every row.",
            )
            .options(&[BY])
            .by_name()
            .example(r#"mutate(dataset("mtcars"), by = "cyl", gap = $mpg - mean($mpg))"#)
            .grouping_rows(),
        Builtin::new("summarize(t, across..., ...columns)", summarize)
            .about(
                "One row for each group, in sorted order, or one in all. Each column is written \
                 as `name = expression`, or many at once with `across`, and must give one value \
                 for a group.",
            )
            .options(&[BY])
            .by_name()
            .example(r#"summarize(dataset("mtcars"), by = "cyl", n = count(), mpg = mean($mpg))"#)
            .grouping_rows(),
        Builtin::new("row_number()", |call| Err::<(), _>(outside_a_verb(call)))
            .about(
                "Inside `filter`, `mutate` and `summarize`: each row's position in its group, or \
                 in the table, from 0.",
            )
            .example(r#"filter(dataset("mtcars"), row_number() == 0, by = "cyl")"#)
            .intrinsic(Intrinsic::RowNumber),
    ]
}

/// For `count()` and `row_number()`, which a column expression works out itself.
pub(super) fn outside_a_verb(call: &Call) -> Diagnostic {
    error!("`{}()` works only when written inside `filter`, `mutate` or `summarize`", call.name())
        .hint("elsewhere, `len(t)` is the number of rows, and `range(len(t))` their positions")
}

fn mutate(call: &mut Call) -> Result<Table> {
    let mut table = Table::clone(&*subject(call)?);
    let grouping = Grouping::of(call, &table)?;
    for (name, argument, span) in std::mem::take(&mut call.extras) {
        let before = table.clone();
        let work = |call: &mut Call, name: &str, expression: &dyn Expression| {
            let column = match &grouping {
                Some(grouping)
                    if argument.column_use().is_some() || argument.origin().is_some() =>
                {
                    grouping
                        .for_rows(call, (expression, &before), |it, rows| fitted(it, name, rows))?
                }
                _ => of_all_rows(
                    expression.on(call, expression.used(&before)?)?,
                    name,
                    &argument,
                    &before,
                )?,
            };
            table.set(name.into(), column)
        };
        each_column(call, (name.as_deref(), &argument), (&before, grouping.as_ref()), work)
            .map_err(|error| error.at(span))?;
    }
    Ok(table)
}

/// The value of `argument` for a whole table, as a column.
fn of_all_rows(value: Value, name: &str, argument: &Value, table: &Table) -> Result<Column> {
    let is_single = value.as_cell().is_some();
    let column = value.into_column(name, table.len());
    // `$name[order]` has a text for each row, and is no slip.
    let fills = !is_single && column.as_ref().is_ok_and(|column| column.len() == table.len());
    if let Some(usage) = argument.column_use().filter(|_| !fills) {
        usage.refuse_slips(table, &[TextSlip::Length, TextSlip::Element])?;
    }
    column
}

fn summarize(call: &mut Call) -> Result<Table> {
    let table = subject(call)?;
    let grouping = Grouping::of(call, &table)?;
    let mut summary = grouping.as_ref().map(Grouping::keys).unwrap_or_default();
    for (name, argument, span) in std::mem::take(&mut call.extras) {
        refuse_own_results(&argument, &table, &summary)?;
        let work = |call: &mut Call, name: &str, expression: &dyn Expression| {
            let column = match &grouping {
                Some(grouping) => grouping.for_groups(call, (expression, &table), name)?,
                None => {
                    let value = expression.on(call, expression.used(&table)?)?;
                    Rc::new(Cells::repeated(single(&value, name)?, 1).into())
                }
            };
            summary.add(name.into(), column)
        };
        each_column(call, (name.as_deref(), &argument), (&table, grouping.as_ref()), work)
            .map_err(|error| error.at(span))?;
    }
    Ok(summary)
}

/// In dplyr, an expression sees the summaries before it.
fn refuse_own_results(argument: &Value, table: &Table, summary: &Table) -> Result<()> {
    let mut names = argument.column_use().into_iter().flat_map(|usage| &usage.names);
    match names.find(|name| table.find(&name.text).is_none() && summary.find(&name.text).is_some())
    {
        Some(name) => Err(error!("`{}` is a column of the summary, not of the table", name.text)
            .hint("work on the summary's columns afterwards, with `|> mutate(…)`")
            .at(name.span)),
        None => Ok(()),
    }
}

/// Hands `work` the name and the expression of each column that an argument stands for. `across`
/// passes over the columns of `by`.
fn each_column(
    call: &mut Call,
    (name, argument): (Option<&str>, &Value),
    (table, grouping): (&Table, Option<&Grouping>),
    mut work: impl FnMut(&mut Call, &str, &dyn Expression) -> Result<()>,
) -> Result<()> {
    let Some(name) = name else {
        let all = applications(call, argument, table)?;
        let mut wanted =
            all.iter().filter(|each| grouping.is_none_or(|it| !it.has_key(&each.column)));
        return wanted.try_for_each(|each| work(call, &each.name, each));
    };
    if grouping.is_some() {
        refuse_bypass(call, argument, table)?;
    }
    work(call, name, argument)
}
