//! Moving averages, at a cost that does not depend on the window.

use crate::kernels::stats::rolling::window_means;

/// The mean of each value and those before it, `window` in all, which is at least 1. NaN until the
/// window is full, and while it holds a NaN.
pub fn moving_average(series: &[f64], window: usize) -> Vec<f64> {
    let mut means = vec![f64::NAN; (window - 1).min(series.len())];
    means.extend(window_means(series, window));
    means
}
