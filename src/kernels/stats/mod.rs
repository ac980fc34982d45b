//! Statistical groundwork: summaries, moments, distributions and random numbers.

pub mod correlation;
pub mod descriptive;
pub mod distributions;
pub mod moments;
pub mod posterior;
pub mod quadrature;
pub mod quantile_plot;
pub mod random;
pub mod ranks;
pub mod rolling;
pub mod shape;
pub mod significance;
pub mod smoothing;
pub mod sort_key;
pub mod special;
