//! Column expressions and formulas among a chart's arguments. Each becomes a column of the chart's
//! table, named as it was written, and from there on the chart knows only names.

use std::rc::Rc;

use super::inputs::table;
use crate::data::formula::Factor;
use crate::data::{Formula, Table, Tensor, Text};
use crate::runtime::{Call, ColumnUse, Result, Value};
use crate::syntax::error;

/// The parameters that take a value for each row.
const COLUMN_PARAMETERS: [&str; 10] =
    ["x", "y", "by", "color", "facet", "size", "labels", "errors", "lower", "upper"];

pub fn resolve(call: &mut Call) -> Result<()> {
    let is_pending =
        |value: &Value| matches!(value, Value::Formula(_)) || value.column_use().is_some();
    let mut pending = call.parameters();
    pending.retain(|name| name != "data" && is_pending(call.value(name)));
    let Some(first) = pending.first() else { return Ok(()) };
    let Some(data) = table(call)? else {
        let error = error!("this reads a table's columns, but `{}` was given none", call.name())
            .hint(format!("give the table first, as in `{}(t, $x)`", call.name()));
        return Err(call.blame(first, error));
    };
    let mut extended = Table::clone(&data);
    for parameter in &pending {
        match call.value(parameter).clone() {
            Value::Formula(formula) => spread(call, parameter, &formula, &mut extended)?,
            expression => {
                let value = call.evaluate_on(&expression, &data)?;
                let usage =
                    expression.column_use().filter(|_| COLUMN_PARAMETERS.contains(&&**parameter));
                let value = match usage {
                    Some(usage) => as_names(
                        value,
                        usage,
                        call.written(parameter).unwrap_or(parameter),
                        &mut extended,
                    )?,
                    None => value,
                };
                call.replace(parameter, value);
            }
        }
    }
    call.replace("data", extended.into());
    Ok(())
}

/// The name of the column that an expression gave, or the names for `[$a, $b]`. Any other value
/// stays as it is.
fn as_names(value: Value, usage: &ColumnUse, written: &str, table: &mut Table) -> Result<Value> {
    let named = || usage.names.iter().map(|name| Text::from(name.text.as_str()));
    if let Value::Tensor(column) = &value
        && column.shape() == [table.len()]
    {
        let is_it = |name: &Text| table.column(name).is_ok_and(|own| Rc::ptr_eq(own, column));
        if let Some(name) = named().chain(table.names().iter().cloned()).find(is_it) {
            return Ok(name.into());
        }
        let words: Vec<&str> = written.split_whitespace().collect();
        return add(table, words.join(" ").replace(['$', '`'], ""), column.clone());
    }
    let columns = named().map(|name| Ok(Value::Tensor(table.column(&name)?.clone())));
    let is_list = written.starts_with('[') && value.equals(&columns.collect::<Result<Value>>()?);
    Ok(if is_list { named().map(Value::from).collect() } else { value })
}

/// Gives the new column's name.
fn add(table: &mut Table, mut name: String, column: Rc<Tensor>) -> Result<Value> {
    while table.find(&name).is_some() {
        name.push(' ');
    }
    table.add(name.as_str().into(), column)?;
    Ok(name.as_str().into())
}

/// Puts the two sides of `y ~ x` in the places of the two names that it stands for.
fn spread(call: &mut Call, parameter: &str, formula: &Formula, table: &mut Table) -> Result<()> {
    let (across, own) = if call.declares("by") { ("by", "y") } else { ("x", "x") };
    if parameter != own || !call.declares("y") {
        return Err(call.wrong(parameter, "a column's name or a vector"));
    }
    call.refuse(&[if own == "x" { "y" } else { "by" }], "is settled by the formula")?;
    let terms = call.about(parameter, formula.terms(table))?.concat();
    let is_plain = |factor: &Factor| {
        matches!(factor, Factor::Column(_) | Factor::Category(_) | Factor::Computed(_))
    };
    let (Some(target), [input], true) = (&formula.target, &terms[..], terms.iter().all(is_plain))
    else {
        let error = error!("`{}` takes a formula with one column on each side", call.name())
            .hint("write `y ~ x`, and show a third column with `color` or `facet`");
        return Err(call.blame(parameter, error));
    };
    for (role, factor) in [("y", target), (across, input)] {
        let cells = call.about(parameter, factor.values(table))?.into_owned();
        let name = match factor {
            Factor::Column(name) | Factor::Category(name) => name.clone().into(),
            computed => add(table, computed.to_string(), Rc::new(cells.into()))?,
        };
        call.replace(role, name);
    }
    Ok(())
}
