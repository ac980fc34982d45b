//! mls, a small scripting language for machine learning.

pub mod kernels;
