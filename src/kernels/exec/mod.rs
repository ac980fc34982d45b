//! How work runs: in parallel, with progress and a memory budget, and until it is interrupted.

pub mod interrupt;
pub mod monitor;
pub mod parallel;
pub mod room;
pub mod shares;
