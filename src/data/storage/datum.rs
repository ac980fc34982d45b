//! Plain data of any shape: what a JSON or saved file holds. It can carry no code.

use std::rc::Rc;

use crate::data::{Cell, Table, Tensor, Text};

/// How deep a tree may be. Whatever builds one checks this, so that walking one may recurse.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub enum Datum {
    None,
    Cell(Cell),
    Tensor(Rc<Tensor>),
    Table(Rc<Table>),
    List(Vec<Datum>),
    /// The keys are distinct.
    Record(Vec<(Text, Datum)>),
    /// A value that the library rebuilds from its parts, such as a formula or a model.
    Tagged(Text, Box<Datum>),
}

impl Datum {
    pub fn equals(&self, other: &Datum) -> bool {
        match (self, other) {
            (Datum::None, Datum::None) => true,
            (Datum::Cell(a), Datum::Cell(b)) => a == b || a.kind().or(b.kind()).is_none(),
            (Datum::Tensor(a), Datum::Tensor(b)) => a.equals(b),
            (Datum::Table(a), Datum::Table(b)) => a.equals(b),
            (Datum::List(a), Datum::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.equals(b))
            }
            (Datum::Record(a), Datum::Record(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.equals(&b.1))
            }
            (Datum::Tagged(tag, a), Datum::Tagged(other, b)) => tag == other && a.equals(b),
            _ => false,
        }
    }
}
