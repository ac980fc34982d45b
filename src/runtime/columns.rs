//! What a column expression does with its table, for the verbs that evaluate it.

use std::rc::Rc;

use super::compile::Place;
use super::{Closure, Machine, Value};
use crate::data::Table;
use crate::syntax::ast::Name;

#[derive(Default)]
pub struct ColumnUse {
    /// Those written as `$name`.
    pub names: Vec<Name>,
    /// It has a `$[name]`, which is known only as it runs.
    pub may_read_any: bool,
    /// The builtin, if the whole expression is a call like `sum($x)`.
    pub plain_call: Option<&'static str>,
    pub text_slips: Vec<(Name, TextSlip)>,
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
        self.may_read_any || !self.names.is_empty()
    }
}

impl Closure {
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
