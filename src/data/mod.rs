//! Tensors, tables, dates, formulas and file formats. Nothing here knows a `Value`, evaluates code
//! or touches a file: formats turn bytes into data and back.

mod cells;
pub mod date;
mod error;
pub mod groups;
mod names;
pub mod number;
pub mod parallel;
pub mod table;
pub mod tensor;
mod texts;
pub mod tree;

pub use crate::syntax::composed;
pub use cells::{Cell, Cells, Kind};
pub use error::Result;
pub use groups::Groups;
pub use names::{Names, Text};
pub use table::{Column, Table};
pub use tensor::Tensor;
pub use texts::Texts;
pub use tree::Tree;
