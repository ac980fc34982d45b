//! Tensors, tables, dates, formulas and file formats. Nothing here knows a `Value`, evaluates code
//! or touches a file: formats turn bytes into data and back.

pub mod bands;
pub mod calendar;
mod cells;
mod characters;
pub mod date;
pub mod design;
pub mod distribution;
mod error;
pub mod files;
pub mod formula;
pub mod groups;
pub mod hashing;
mod names;
pub mod number;
pub mod parse;
pub mod pattern;
mod permutation;
pub mod storage;
pub mod table;
pub mod tensor;
mod text;
mod texts;
pub mod zone;

pub use self::storage::datum::Datum;
pub(crate) use self::storage::stored;
pub use self::storage::{Stored, Unsaved};
pub use crate::syntax::composed;
pub use cells::{Cell, Cells, Kind};
pub use characters::Characters;
pub use error::{Result, byte_size};
pub use formula::Formula;
pub use groups::Groups;
pub use names::Names;
pub(crate) use table::table;
pub use table::{Column, Table};
pub use tensor::Tensor;
pub use text::{Text, reserve_text};
pub use texts::{Run, TEXT_COST, Texts};
