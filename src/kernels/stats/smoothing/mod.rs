//! Curves through noisy data: local regression, trends with their bands, and densities. All inputs
//! are finite.

pub mod density;
mod knots;
pub mod loess;
mod moment_tree;
#[cfg(test)]
mod tests;
pub mod trend;
