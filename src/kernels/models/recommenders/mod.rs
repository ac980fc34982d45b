//! Collaborative filtering, matrix factorisation, content profiles and top-k ranking.

pub mod als;
pub mod collaborative;
pub mod content;
pub mod factorize;
pub mod features;
pub mod shrinkage;
pub mod top_k;
