//! File formats: bytes in, data out, and back. Nothing here opens a file or knows its name.
//!
//! A CSV file and a worksheet are both a grid that a person laid out, so they share the finding of
//! the header (`layout`), of what is below the data (`footer`) and of each column's kind (`kinds`).

mod binary;
pub mod csv;
mod encoding;
pub mod excel;
mod footer;
pub mod image;
pub mod json;
mod kinds;
mod layout;
pub mod npy;
mod options;
pub mod parquet;
pub mod safetensors;
pub mod saved;
#[cfg(test)]
mod testing;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::options::ReadOptions;
use super::Result;
use crate::kernels::exec::interrupt;
use crate::syntax::{Diagnostic, error};

fn damaged(format: &str, cause: &str) -> Diagnostic {
    error!("this {format} is damaged: {cause}").hint("copy or save it again")
}

/// Runs another crate's decoder, which may panic on bytes that contradict each other.
fn without_panics<T>(format: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| interrupt::catch(decode)))
        .unwrap_or_else(|_| Err(damaged(format, "its parts do not fit together")))
}
