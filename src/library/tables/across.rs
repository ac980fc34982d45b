//! One function, or several, for many columns.

use std::rc::Rc;

use super::grouping::Expression;
use crate::data::table::{Grouped, Partition};
use crate::data::{Table, Text};
use crate::runtime::{Builtin, Call, Groupwise, Origin, Result, Value, record};
use crate::syntax::error;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("across(columns, f)", across)
            .about(
                "An argument without a name for `mutate` or `summarize`: `f` of each of the \
                 columns, under that column's name. With a record of functions such as `{mean, \
                 sd}`, it gives `x_mean`, `x_sd` and so on, column by column.",
            )
            .example(
                "flowers = dataset(\"iris\")\n\
                 summarize(flowers, across(columns(flowers, \"number\"), mean), by = \"species\")",
            ),
    ]
}

/// What `across` asks for.
struct Request(Vec<Application>);

/// A function of a column.
#[derive(Clone)]
pub(super) struct Application {
    pub name: Text,
    pub column: Text,
    function: Value,
    /// If the function reads other columns too, it has to be made anew for each group: by this
    /// argument, as its application at this position.
    source: Option<(Value, usize)>,
}

fn across(call: &mut Call) -> Result<Value> {
    let functions: Vec<(Option<&Text>, &Value)> = match call.value("f") {
        Value::Record(record) => record.iter().map(|(key, value)| (Some(key), value)).collect(),
        other => vec![(None, other)],
    };
    if !functions.iter().all(|(_, function)| function.is_function()) {
        return Err(call.wrong("f", "a function, or a record of functions,"));
    }
    let mut applications = Vec::new();
    for column in call.get::<Vec<Text>>("columns")? {
        applications.extend(functions.iter().map(|&(suffix, function)| Application {
            name: suffix.map_or_else(|| column.clone(), |end| format!("{column}_{end}").into()),
            column: column.clone(),
            function: function.clone(),
            source: None,
        }));
    }
    let shown = record! {"columns" => call.take("columns"), "f" => call.take("f")};
    Ok(Origin::Evidence(Box::new(Request(applications))).of_record(shown))
}

fn requested(value: &Value) -> Result<&[Application]> {
    match value.origin() {
        Some(Origin::Evidence(evidence)) if let Some(Request(all)) = evidence.downcast_ref() => {
            Ok(all)
        }
        _ => Err(error!("a new column needs a name, but this is just {}", value.describe())
            .hint("give it one, as in `name = …`; only `across(…)` goes without")
            .hint("the columns to group by go by name too: `by = …`")),
    }
}

/// What an argument without a name asks of a table.
pub(super) fn applications(
    call: &mut Call,
    argument: &Value,
    table: &Table,
) -> Result<Vec<Application>> {
    let mut applications = requested(&call.evaluate_on(argument, table)?)?.to_vec();
    if argument.column_use().is_some_and(|usage| usage.has_columns()) {
        for (position, application) in applications.iter_mut().enumerate() {
            application.source = Some((argument.clone(), position));
        }
    }
    Ok(applications)
}

impl Expression for Application {
    fn used(&self, table: &Table) -> Result<Table> {
        let others = self.source.as_ref().map(|(argument, _)| argument.used(table));
        let mut used = others.transpose()?.unwrap_or_default();
        used.set(self.column.clone(), table.column(&self.column)?.clone())?;
        Ok(used)
    }

    fn on(&self, call: &mut Call, rows: Table) -> Result<Value> {
        let column = Value::Tensor(rows.column(&self.column)?.clone());
        let function = match &self.source {
            Some((argument, position)) => {
                match requested(&argument.on(call, rows)?)?.get(*position) {
                    Some(own) if own.name == self.name => own.function.clone(),
                    _ => return Err(error!("`across` must name the same columns in every group")),
                }
            }
            None => self.function.clone(),
        };
        let result = call.apply(&function, &[column]);
        result.map_err(|error| error.within(format_args!("column `{}`", self.column)))
    }

    fn on_all(&self, call: &mut Call, table: &Table, groups: &Rc<Partition>) -> Option<Groupwise> {
        let column = table.column(&self.column).ok().filter(|_| self.source.is_none())?;
        call.apply_to_all(&self.function, Grouped::new(column, groups))
    }
}
