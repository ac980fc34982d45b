//! Arrays in, arrays out. Nothing here knows a `Value`, a span, a column name or a terminal.

pub mod monitor;
pub mod products;
pub mod random;
pub mod simd;
pub mod statistics;
