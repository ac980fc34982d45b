//! What models have in common.

pub mod aliasing;
pub mod estimates;
pub mod evaluation;
pub mod explanation;
pub mod forecast;
pub mod generalized;
pub mod inputs;
pub mod metrics;
pub mod outcomes;
pub mod penalties;
pub mod pictures;
mod predictions;
pub mod priors;
pub mod selection;
pub mod separation;
pub mod significance;
pub mod summary;
pub mod supervised;
pub mod teaching;
pub mod verbs;
pub mod weights;
pub mod wording;

use crate::data::stored;
use crate::kernels::geometry::distances::Metric;
use crate::kernels::linalg::projection::{Ellipsoid, Projection};

pub const METRICS: [(&str, Metric); 4] = [
    ("euclidean", Metric::Euclidean),
    ("manhattan", Metric::Manhattan),
    ("cosine", Metric::Cosine),
    ("correlation", Metric::Correlation),
];

stored!(
    enum Metric {
        Euclidean,
        Manhattan,
        Cosine,
        Correlation,
    }
);
stored!(Projection { centre, weights, offsets } if weights.dim() == (offsets.len(), centre.len()));
stored!(Ellipsoid { centre, whitening } if whitening.dim() == (centre.len(), centre.len()));

/// The word that a script uses for a choice.
pub fn word_for<T: PartialEq>(choices: &[(&'static str, T)], choice: &T) -> &'static str {
    choices.iter().find(|(_, known)| known == choice).map_or("", |(word, _)| word)
}
