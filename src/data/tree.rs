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
