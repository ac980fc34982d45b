//! Distances and similarities between rows, and nearest-neighbour search.

pub mod cosine;
pub mod dissimilarities;
pub mod distances;
pub mod duplicates;
pub mod neighbors;
pub mod quantized;
pub mod top_k;
