//! The shape of a run of numbers: where they crowd, how lopsided they are and how heavy their tails.

use super::descriptive::{extent, is_negligible, mean, sum_of};
use crate::kernels::exec::parallel;

/// The most common number; of equally common ones, the least. There is one at least, and no NaN.
pub fn mode(numbers: &[f64]) -> f64 {
    let mut sorted = numbers.to_vec();
    parallel::sort_by(&mut sorted, f64::total_cmp);
    let runs = sorted.chunk_by(|a, b| a == b);
    runs.min_by_key(|run| std::cmp::Reverse(run.len())).map_or(f64::NAN, |run| run[0])
}

/// The mean of a power of the standard scores, with the variance over n. `None` if all are equal.
pub fn standardized_moment(numbers: &[f64], power: i32) -> Option<f64> {
    let (center, (low, high), count) = (mean(numbers), extent(numbers), numbers.len() as f64);
    if center.is_finite() && is_negligible(high - low, center) {
        return None;
    }
    // In this unit no power overflows or vanishes.
    let unit = (high - center).max(center - low);
    let moment = |power| sum_of(numbers, |number| ((number - center) / unit).powi(power)) / count;
    Some(moment(power) / moment(2).sqrt().powi(power))
}
