//! What a column expression does with its table, for the verbs that evaluate it.

use std::rc::Rc;

use super::compile::Place;
use super::{Call, Closure, Machine, Result, Value};
use crate::data::{Kind, Table};
use crate::syntax::ast::Name;
use crate::syntax::{error, spell_name};

#[derive(Default)]
pub struct ColumnUse {
    /// Those written as `$name`.
    pub names: Vec<Name>,
    /// It has a `$[name]`, which is known only as it runs.
    pub may_read_any: bool,
    /// It has a `count()` or a `row_number()`.
    pub counts_rows: bool,
    pub(super) text_slips: Vec<(Name, TextSlip)>,
    /// Noted only for an expression without columns.
    pub(super) outer_reads: Vec<OuterRead>,
}

/// A question about a whole column, which of a column of texts was probably meant for each text.
#[derive(Clone, Copy, PartialEq)]
pub enum TextSlip {
    /// The expression is `len($x)`.
    Length,
    /// The expression is `$x[…]`.
    Element,
    /// It holds something like `mean(len($x))`.
    ReducedLength,
}

/// `variable.field.field`
pub(super) struct OuterRead {
    /// A local place is a position among the captured values.
    pub place: Place,
    pub fields: Vec<String>,
    /// The verb's table is made from this variable.
    pub is_source: bool,
}

impl ColumnUse {
    pub fn has_columns(&self) -> bool {
        self.may_read_any || self.counts_rows || !self.names.is_empty()
    }

    /// The columns of `table` that the expression needs.
    pub fn used(&self, table: &Table) -> Result<Table> {
        self.refuse_slips(table, &[TextSlip::ReducedLength])?;
        let column = |name: &Name| {
            let column = table.column(&name.text).map_err(|error| error.at(name.span))?;
            Ok((name.text.clone(), column.clone()))
        };
        let named = self.names.iter().map(column).collect::<Result<Vec<_>>>()?;
        match &named[..] {
            _ if self.may_read_any => Ok(table.clone()),
            // A table has rows only if it has a column.
            [] if self.counts_rows => {
                table.select(&table.names().as_slice()[..table.width().min(1)])
            }
            _ => Table::new(named),
        }
    }

    pub fn refuse_slips(&self, table: &Table, refused: &[TextSlip]) -> Result<()> {
        let is_made = |(name, slip): &&(Name, TextSlip)| {
            refused.contains(slip) && table.column(&name.text).is_ok_and(|x| x.kind() == Kind::Text)
        };
        let Some((name, slip)) = self.text_slips.iter().find(is_made) else { return Ok(()) };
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
}

impl Value {
    /// What it reads, if this is an argument with a `$` in it.
    pub fn column_use(&self) -> Option<&ColumnUse> {
        if let Value::Function(closure) = self { closure.columns() } else { None }
    }
}

impl Call<'_> {
    /// An argument's value on a whole table: that of a column expression, or else itself.
    pub fn evaluate_on(&mut self, argument: &Value, table: &Table) -> Result<Value> {
        match argument.column_use() {
            Some(usage) => self.apply(argument, &[usage.used(table)?.into()]),
            None => Ok(argument.clone()),
        }
    }
}

impl Closure {
    /// A column expression on one line and without its `$`s, to name its result.
    pub fn title(&self) -> String {
        let written = self.routine.source.slice(self.routine.span).replace(['$', '`'], "");
        written.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Whether this column expression has no `$`, yet reaches `table` through a variable.
    pub fn bypasses(&self, table: &Table, machine: &Machine) -> bool {
        let shares_a_column = |other: &Table| {
            let is_shared = |(name, column)| {
                table.find(name).is_some_and(|own| Rc::ptr_eq(&table.columns()[own], column))
            };
            other.iter().map(|(name, column)| (name.as_str(), column)).any(is_shared)
        };
        let reaches = |read: &OuterRead| {
            let mut value = match read.place {
                Place::Global(slot) => machine.globals[slot].as_ref(),
                Place::Local(position) => self.captured[position].as_ref(),
            };
            let mut fields = read.fields.iter();
            let mut is_source = read.is_source;
            while let Some(Value::Record(record)) = value {
                (value, is_source) = (fields.next().and_then(|name| record.get(name)), false);
            }
            matches!(value, Some(Value::Table(other)) if is_source || shares_a_column(other))
        };
        self.columns().is_some_and(|usage| usage.outer_reads.iter().any(reaches))
    }
}
