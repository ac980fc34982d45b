//! Everything that is shown is first a `Document`, so that all front ends show the same. Nothing
//! here knows a `Value` or a model.

pub mod chart;
mod document;
pub mod figures;
mod grid;
pub mod html;
pub mod markdown;
pub mod terminal;

pub use document::{Block, Document};
pub use grid::{Grid, GridColumn, ROWS_SHOWN, abridge};
