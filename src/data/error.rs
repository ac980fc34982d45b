//! Errors about data, in the user's terms and without a position.

use crate::kernels::exec::monitor::Halt;
use crate::syntax::{Diagnostic, error};

pub type Result<T> = std::result::Result<T, Diagnostic>;

impl From<Halt> for Diagnostic {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Interrupted => Diagnostic::interruption(),
            Halt::OutOfMemory { needed, budget } => {
                let (needed, left) = (byte_size(needed), byte_size(budget));
                error!("this needs {needed} of memory, and the limit leaves {left}")
                    .hint("check the sizes involved, or work on a part of the data at a time")
            }
        }
    }
}

/// "8.0 MB"
pub fn byte_size(bytes: f64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|&(unit, _)| bytes >= unit) {
        Some(_) if bytes >= 1e16 => format!("{bytes:.1e} bytes"),
        Some((unit, name)) => format!("{:.1} {name}", bytes / unit),
        None => format!("{bytes} bytes"),
    }
}
