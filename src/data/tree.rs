//! Plain data of any shape: what a JSON or saved file holds. It can carry no code.

use std::rc::Rc;

use super::{Cell, Table, Tensor, Text};

/// How deep a tree may be. Whatever builds one checks this, so that walking one may recurse.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub enum Tree {
    None,
    Cell(Cell),
    Tensor(Rc<Tensor>),
    Table(Rc<Table>),
    List(Vec<Tree>),
    /// The keys are distinct.
    Record(Vec<(Text, Tree)>),
    /// A value that the library rebuilds from its parts, such as a formula or a model.
    Tagged(Text, Box<Tree>),
}

impl Tree {
    pub fn equals(&self, other: &Tree) -> bool {
        match (self, other) {
            (Tree::None, Tree::None) => true,
            (Tree::Cell(a), Tree::Cell(b)) => a == b || a.kind().or(b.kind()).is_none(),
            (Tree::Tensor(a), Tree::Tensor(b)) => a.equals(b),
            (Tree::Table(a), Tree::Table(b)) => a.equals(b),
            (Tree::List(a), Tree::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.equals(b))
            }
            (Tree::Record(a), Tree::Record(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.equals(&b.1))
            }
            (Tree::Tagged(tag, a), Tree::Tagged(other, b)) => tag == other && a.equals(b),
            _ => false,
        }
    }
}
