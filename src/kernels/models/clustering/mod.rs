//! Clustering algorithms, and the silhouette that judges them.

pub mod agglomerative;
pub mod dbscan;
pub mod kmeans;
pub mod labels;
pub mod meanshift;
pub mod silhouette;
pub mod union_find;
