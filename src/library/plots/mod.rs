//! Charts of data, and the usual picture of a model or a result.

mod results;

use crate::runtime::Builtin;

pub fn builtins() -> Vec<Builtin> {
    results::builtins()
}
