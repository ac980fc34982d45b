//! What a table or record from the library knows beyond its contents. `equal` ignores it, `save`
//! keeps only a `Finding`, and an edit drops it.

use std::rc::Rc;

use super::{Call, Record, Result, Value};
use crate::data::{Stored, Table, Text};
use crate::view::Document;
use crate::view::chart::Figure;

/// Given the value itself and the call of `plot`.
type Draw = dyn Fn(&Value, &mut Call) -> Result<Figure>;

/// A result that shows, explains and draws itself, such as a test's.
pub trait Finding: Stored {
    fn page(&self) -> Document;

    fn explanation(&self) -> Value;

    fn figure(&self) -> Figure;
}

pub enum Origin {
    /// What showing it prints, in place of its parts.
    Page(Document),
    /// What `plot` draws of it.
    Drawing(Box<Draw>),
    /// A page, and what `plot` draws of it.
    Illustrated(Document, Figure),
    Finding(Box<dyn Finding>),
    /// The columns to leave out first, where the page is too narrow for all.
    MinorColumns(&'static [&'static str]),
    /// Its first so many columns label the rows. A crosstab also knows whose values head the others.
    RowLabels(usize, Option<Text>),
    /// What it was worked out from, for a library function that carries on from there.
    Evidence(Box<dyn std::any::Any>),
}

impl Origin {
    pub fn drawing(draw: impl Fn(&Value, &mut Call) -> Result<Figure> + 'static) -> Origin {
        Origin::Drawing(Box::new(draw))
    }

    pub fn of_table(self, table: Table) -> Value {
        table.with_origin(Rc::new(self)).into()
    }

    pub fn of_record(self, mut record: Record) -> Value {
        record.origin = Some(Rc::new(self));
        record.into()
    }
}

impl Value {
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Value::Table(table) => table.origin()?.downcast_ref(),
            Value::Record(record) => record.origin.as_deref(),
            _ => None,
        }
    }
}
