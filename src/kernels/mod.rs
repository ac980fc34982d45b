//! Arrays in, arrays out. Nothing here knows a `Value`, a span, a column name or a terminal.
//!
//! `models` has the model families. Everything else is the groundwork that they share.

pub mod bases;
pub mod exec;
#[cfg(test)]
mod fixtures;
pub mod geometry;
pub mod linalg;
pub mod models;
pub mod optimize;
pub mod simd;
pub mod stats;
