//! Reading and writing data files. The formats are in `data`, and the write rules in the host.

pub mod access;
pub mod plain;
mod reading;
mod writing;

use crate::runtime::Builtin;

pub fn builtins() -> Vec<Builtin> {
    reading::builtins().into_iter().chain(writing::builtins()).collect()
}
