//! Moving averages, at a cost that does not depend on the window.

use crate::kernels::exec::interrupt;

/// The mean of each value and those before it, `window` in all, which is at least 1. NaN until the
/// window is full, and while it holds a NaN.
pub fn moving_average(series: &[f64], window: usize) -> Vec<f64> {
    let mut means = vec![f64::NAN; (window - 1).min(series.len())];
    means.extend(window_means(series, window));
    means
}

/// Of every full window.
///
/// A window is the end of one block of its own length and the start of the next. Adding those two
/// sums never subtracts, so a huge value or a NaN leaves no trace once it has passed.
pub fn window_means(series: &[f64], window: usize) -> Vec<f64> {
    let Some(last_start) = series.len().checked_sub(window) else { return Vec::new() };
    // A power of two rounds nothing, and keeps the sums from overflowing.
    let shrink = (window.next_power_of_two() as f64).recip();
    let divisor = window as f64 * shrink;
    let mut means = vec![0.0; (last_start + 1).next_multiple_of(window)];
    for (block, sums) in means.chunks_exact_mut(window).enumerate() {
        interrupt::at_step(block);
        let (own, later) = series[block * window..].split_at(window);
        let (mut tail, mut head) = (0.0, 0.0);
        for (sum, value) in sums.iter_mut().zip(own).rev() {
            tail += value * shrink;
            *sum = tail;
        }
        for (sum, value) in sums[1..].iter_mut().zip(later) {
            head += value * shrink;
            *sum += head;
        }
    }
    means.truncate(last_start + 1);
    means.iter_mut().for_each(|sum| *sum /= divisor);
    means
}
