//! File formats: bytes in, data out, and back. Nothing here opens a file or knows its name.
//!
//! A CSV file and a worksheet are both a grid that a person laid out, so they reach a table by one
//! path, in `tabular`.

mod binary;
pub mod compression;
pub mod csv;
pub mod encoding;
pub mod excel;
pub mod image;
pub mod json;
pub mod npy;
pub mod parquet;
#[cfg(test)]
mod round_trips;
pub mod safetensors;
pub mod saved;
mod tabular;
#[cfg(test)]
mod testing;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::tabular::options::{Quote, ReadOptions, Totals};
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
