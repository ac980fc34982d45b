//! Tensors, tables, dates, formulas and file formats. Nothing here knows a `Value`, evaluates code
//! or touches a file: formats turn bytes into data and back.

pub mod calendar;
mod cells;
mod characters;
pub mod date;
pub mod design;
mod error;
pub mod files;
pub mod formula;
pub mod groups;
pub mod metrics;
mod names;
pub mod number;
pub mod parallel;
mod permutation;
pub mod repeats;
pub mod spelling;
pub mod stored;
pub mod table;
pub mod tensor;
mod texts;
pub mod tree;

pub use crate::syntax::composed;
pub use cells::{Cell, Cells, Kind};
pub use characters::Characters;
pub use error::{Result, byte_size};
pub use formula::Formula;
pub use groups::Groups;
pub use names::{Names, Text, reserve_text};
pub(crate) use stored::stored;
pub use stored::{Stored, Unsaved};
pub(crate) use table::table;
pub use table::{Column, Table};
pub use tensor::Tensor;
pub use texts::Texts;
pub use tree::Tree;
