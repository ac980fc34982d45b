//! Significance weighting: what rests on few ratings is shrunk, so that accidents top no list.
//!
//! In a long tail, some item with a single rating always has the highest prediction. And since
//! people rate what they chose to see, an item that few chose is taken to be a little worse than
//! the user's usual.

use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::stats::descriptive;

/// With no more raters than this to any item, there is no well-known item to prefer.
const SMALL_DATA_RATERS: f64 = 12.0;

/// A prediction counts in full from this fraction of the most rated item's raters.
const FULL_WEIGHT_FRACTION: f64 = 0.5;

/// A similarity counts in full from this many ratings at the latest (Herlocker and others, 1999).
const MOST_FOR_SIMILARITY: f64 = 50.0;

/// How far the prior lies below the user's mean, in standard deviations of all ratings.
const PRIOR_MARGIN: f64 = 0.5;

/// The weight of a figure, which grows with the number of ratings behind it until they are
/// `enough`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Significance {
    pub enough: f64,
}

/// The number of ratings behind each user, or each item.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    /// One that is known only by its features has the median.
    pub counts: Vec<f64>,
    least: f64,
    pub of_prediction: Significance,
    pub of_similarity: Significance,
}

/// Turns predicted ratings into the scores that lists are ranked by.
#[derive(Clone, Debug, PartialEq)]
pub struct Shrinkage {
    pub users: Evidence,
    pub items: Evidence,
    /// For each user, the score of an item of which nothing is known.
    pub priors: Vec<f64>,
    /// The prior of a user who has no ratings.
    pub newcomer_prior: f64,
}

impl Significance {
    #[inline]
    pub fn weight(self, count: f64) -> f64 {
        (count / self.enough).min(1.0)
    }
}

impl Evidence {
    fn new(mut counts: Vec<f64>, is_small: bool) -> Self {
        let mut observed: Vec<f64> = counts.iter().copied().filter(|&count| count > 0.0).collect();
        let (least, most) = descriptive::extent(&observed);
        let enough = if is_small { 1.0 } else { (FULL_WEIGHT_FRACTION * most).ceil() };
        if observed.len() < counts.len() {
            let median = descriptive::quantile(&mut observed, 0.5);
            counts.iter_mut().filter(|count| **count == 0.0).for_each(|count| *count = median);
        }
        Self {
            counts,
            least,
            of_prediction: Significance { enough },
            of_similarity: Significance { enough: enough.min(MOST_FOR_SIMILARITY) },
        }
    }

    #[inline]
    pub fn prediction_weight(&self, code: usize) -> f64 {
        self.of_prediction.weight(self.counts[code])
    }

    #[inline]
    pub fn similarity_weight(&self, code: usize) -> f64 {
        self.of_similarity.weight(self.counts[code])
    }
}

impl Shrinkage {
    /// `ratings` is users × items, and has at least one cell.
    pub fn new(ratings: &CsrMatrix) -> Self {
        let raters = ratings.column_totals(|_| 1.0);
        let rated = (0..ratings.row_count()).map(|user| ratings.row(user).0.len() as f64).collect();
        let is_small = descriptive::extent(&raters).1 <= SMALL_DATA_RATERS;
        let values = ratings.values();
        let spread = if values.len() > 1 { descriptive::variance(values).sqrt() } else { 0.0 };
        let (mean, margin) = (descriptive::mean(values), PRIOR_MARGIN * spread);
        Self {
            users: Evidence::new(rated, is_small),
            items: Evidence::new(raters, is_small),
            priors: ratings.row_means(mean).iter().map(|mean| mean - margin).collect(),
            newcomer_prior: mean - margin,
        }
    }

    /// Whether any item's score differs from its prediction.
    pub fn has_effect(&self) -> bool {
        self.items.least < self.items.of_prediction.enough
    }

    #[inline]
    pub fn score(&self, user: usize, item: usize, prediction: f64) -> f64 {
        self.towards(self.priors[user], item, prediction)
    }

    /// Exactly the `prediction` at full weight.
    #[inline]
    pub fn towards(&self, prior: f64, item: usize, prediction: f64) -> f64 {
        let weight = self.items.prediction_weight(item);
        prediction - (1.0 - weight) * (prediction - prior)
    }
}
