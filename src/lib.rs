//! mls, a small scripting language for machine learning.

pub mod data;
pub mod kernels;
pub mod syntax;
