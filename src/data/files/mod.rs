//! File formats: bytes in, data out, and back. Nothing here opens a file or knows its name.
//!
//! A CSV file and a worksheet are both a grid that a person laid out, so they share the finding of
//! the header (`layout`), of what is below the data (`footer`) and of each column's kind (`kinds`).

pub mod csv;
mod encoding;
mod footer;
mod kinds;
mod layout;
pub mod npy;
mod options;
#[cfg(test)]
mod testing;

pub use options::ReadOptions;
