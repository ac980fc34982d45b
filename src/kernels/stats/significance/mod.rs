//! The parts of significance tests that are too delicate or too slow for a script.

pub mod kolmogorov;
pub mod odds_ratio;
pub mod ranks;
pub mod shapiro;
pub mod studentized_range;
