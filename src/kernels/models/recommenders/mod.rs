//! Collaborative filtering, matrix factorisation, content profiles and top-k ranking.

pub mod als;
pub mod collaborative;
pub mod content;
pub mod factorization;
pub mod factorize;
pub mod features;
pub mod mips;
pub mod shrinkage;
