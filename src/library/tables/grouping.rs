//! The groups that `by` makes, and the value of an expression in each.

use std::rc::Rc;

use super::{groups_of, keys};
use crate::data::table::Partition;
use crate::data::{Cell, Cells, Column, Kind, Table, Tensor, Text};
use crate::runtime::{Call, Groupwise, Result, Value};
use crate::syntax::{Diagnostic, error, plural};

/// Rows gathered by the columns of `by`.
pub struct Grouping {
    keys: Table,
    pub partition: Rc<Partition>,
}

/// Something that has a value for any rows of a table.
pub(super) trait Expression {
    /// The columns that it reads.
    fn used(&self, table: &Table) -> Result<Table>;

    /// Its value for some rows of those.
    fn on(&self, call: &mut Call, rows: Table) -> Result<Value>;

    /// Its value in every group, if that can be had at once.
    fn on_all(&self, call: &mut Call, table: &Table, groups: &Rc<Partition>) -> Option<Groupwise>;
}

/// An argument of a verb.
impl Expression for Value {
    fn used(&self, table: &Table) -> Result<Table> {
        self.column_use().map_or_else(|| Ok(Table::default()), |usage| usage.used(table))
    }

    fn on(&self, call: &mut Call, rows: Table) -> Result<Value> {
        if self.column_use().is_some() {
            call.apply(self, &[rows.into()])
        } else {
            Ok(self.clone())
        }
    }

    fn on_all(&self, call: &mut Call, table: &Table, groups: &Rc<Partition>) -> Option<Groupwise> {
        match self.column_use() {
            Some(_) => call.evaluate_for_all(self, table, groups),
            None => Some(Groupwise::Shared(self.clone())),
        }
    }
}

impl Grouping {
    /// `None` unless `by` names some column.
    pub fn of(call: &mut Call, table: &Table) -> Result<Option<Grouping>> {
        let keys = call.has("by").then(|| keys(call, table, "by")).transpose()?;
        Ok(keys.filter(|keys| keys.width() > 0).map(Grouping::by))
    }

    /// Likewise, for an argument that may be other than a table if there is no `by`.
    pub fn of_argument(call: &mut Call, name: &str) -> Result<Option<Grouping>> {
        match call.value(name).clone() {
            Value::Table(table) => Grouping::of(call, &table),
            _ => call.refuse(&["by"], "names columns, so it needs a table").map(|()| None),
        }
    }

    pub fn by(keys: Table) -> Grouping {
        Grouping { partition: Rc::new(Partition::new(groups_of(&keys, keys.len()))), keys }
    }

    pub fn has_key(&self, name: &str) -> bool {
        self.keys.find(name).is_some()
    }

    /// A row for each group.
    pub fn keys(&self) -> Table {
        self.keys.take(&self.partition.firsts)
    }

    pub fn naming(&self, group: usize, error: Diagnostic) -> Diagnostic {
        let row = self.partition.firsts[group] as usize;
        let key = |(name, column): (&Text, &Column)| {
            format!("{name} = {}", column.cells().get(row).quoted())
        };
        let keys: Vec<String> = self.keys.iter().map(key).collect();
        error.within(format_args!("the group {}", keys.join(", ")))
    }

    /// An expression's value for each row. `fit` makes cells of its value for so many rows.
    pub(super) fn for_rows(
        &self,
        call: &mut Call,
        (expression, table): (&dyn Expression, &Table),
        fit: impl Fn(Value, usize) -> Result<Column>,
    ) -> Result<Column> {
        let (used, partition) = (expression.used(table)?, &self.partition);
        match expression.on_all(call, table, partition) {
            Some(Groupwise::Shared(value)) if value.as_cell().is_some() => {
                return fit(value, table.len());
            }
            Some(Groupwise::Singles(singles)) => {
                return fit(singles.cells().take(&partition.codes).into(), table.len());
            }
            Some(Groupwise::Vectors(vectors)) if vectors.is_over(partition) => {
                return fit(Value::Tensor(vectors.column), table.len());
            }
            _ => {}
        }
        let mut sorted = Cells::missing(Kind::Number, 0);
        self.in_turn(call, expression, &used, |value, size| {
            sorted.extend(fit(value, size)?.cells())
        })?;
        Ok(Rc::new(sorted.take(partition.places()).into()))
    }

    /// An expression's one value for each group, as the column `name`.
    pub(super) fn for_groups(
        &self,
        call: &mut Call,
        (expression, table): (&dyn Expression, &Table),
        name: &str,
    ) -> Result<Column> {
        let used = expression.used(table)?;
        match expression.on_all(call, table, &self.partition) {
            Some(Groupwise::Shared(value)) if let Some(cell) = value.as_cell() => {
                return Ok(Rc::new(Cells::repeated(cell, self.partition.len()).into()));
            }
            Some(Groupwise::Singles(singles)) => return Ok(singles),
            _ => {}
        }
        let mut cells = Tensor::from(Vec::new());
        self.in_turn(call, expression, &used, |value, _| {
            match cells.push_cell(single(&value, name)?) {
                true => Ok(()),
                false => Err(error!("`{name}` is of another kind here than in the groups before")),
            }
        })?;
        Ok(Rc::new(cells))
    }

    /// Evaluates an expression on each group, and hands each result to `keep` with the group's size.
    fn in_turn(
        &self,
        call: &mut Call,
        expression: &dyn Expression,
        used: &Table,
        mut keep: impl FnMut(Value, usize) -> Result<()>,
    ) -> Result<()> {
        let sorted = used.take(self.partition.order());
        for (group, ends) in self.partition.offsets().windows(2).enumerate() {
            let (start, size) = (ends[0] as u32, ends[1] - ends[0]);
            let rows = sorted.map_columns(|cells| cells.take_runs(&[start], size));
            let kept = expression.on(call, rows).and_then(|value| keep(value, size));
            kept.map_err(|error| self.naming(group, error))?;
        }
        Ok(())
    }
}

/// A value as one cell of the summary's column `name`.
pub(super) fn single(value: &Value, name: &str) -> Result<Cell> {
    value.as_cell().ok_or_else(|| {
        error!("`{name}` must be one value, but this is {}", value.describe()).hint(match value {
            Value::Table(_) => "for the number of rows, write `count()`",
            _ => "reduce it, as with `mean`, or use `mutate` to keep every row",
        })
    })
}

/// A value as the column `name`, for so many rows.
pub(super) fn fitted(value: Value, name: &str, rows: usize) -> Result<Column> {
    match value.into_column(name, rows)? {
        column if column.len() == rows => Ok(column),
        column => Err(error!(
            "column `{name}` has {} for {}",
            plural(column.len(), "value"),
            plural(rows, "row")
        )),
    }
}

/// `mean(t.x)` would give every group the mean of all rows.
pub(super) fn refuse_bypass(call: &Call, argument: &Value, table: &Table) -> Result<()> {
    match argument {
        Value::Function(closure) if closure.bypasses(table, call.machine) => Err(error!(
            "this reads the whole table, so it would be the same for every group"
        )
        .hint("for the group's own rows, write `$x`, or `$[name]` if a variable holds the name")
        .hint("if all rows are meant, work the value out on a line before")),
        _ => Ok(()),
    }
}
