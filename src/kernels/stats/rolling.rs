//! A figure of every full window of a series, at a cost that hardly depends on the window. The
//! window is at least 1, and one that holds a NaN gives NaN.

use std::ops::Add;

use super::descriptive::{between, greater, is_negligible, lesser};
use crate::kernels::exec::interrupt;

/// Each window's `term`s, put together by an associative `merge`.
///
/// A window is the end of one block of its own length and the start of the next. Merging those two
/// never takes anything away, so a huge value or a NaN leaves no trace once it has passed.
fn merged<T: Copy>(
    series: &[f64],
    window: usize,
    term: impl Fn(f64) -> T,
    merge: impl Fn(T, T) -> T,
    finish: impl Fn(T) -> f64,
) -> Vec<f64> {
    let Some(last_start) = series.len().checked_sub(window) else { return Vec::new() };
    let (mut figures, mut parts) = (Vec::with_capacity(last_start + 1), Vec::with_capacity(window));
    for (block, start) in (0..=last_start).step_by(window).enumerate() {
        interrupt::at_step(block);
        let (own, later) = series[start..].split_at(window);
        parts.clear();
        parts.extend(own.iter().map(|&value| term(value)));
        (1..window).rev().for_each(|next| parts[next - 1] = merge(parts[next - 1], parts[next]));
        figures.push(finish(parts[0]));
        let mut head = None;
        figures.extend(parts[1..].iter().zip(later).map(|(&tail, &value)| {
            let longer = head.map_or_else(|| term(value), |head| merge(head, term(value)));
            finish(merge(tail, *head.insert(longer)))
        }));
    }
    figures
}

pub fn window_sums(series: &[f64], window: usize) -> Vec<f64> {
    merged(series, window, |value| value, f64::add, |sum| sum)
}

pub fn window_means(series: &[f64], window: usize) -> Vec<f64> {
    if window > series.len() {
        return Vec::new();
    }
    // A power of two rounds nothing, and keeps the sums from overflowing.
    let shrink = (window.next_power_of_two() as f64).recip();
    let divisor = window as f64 * shrink;
    merged(series, window, |value| value * shrink, f64::add, |sum| sum / divisor)
}

pub fn window_minima(series: &[f64], window: usize) -> Vec<f64> {
    merged(series, window, |value| value, lesser, |least| least)
}

pub fn window_maxima(series: &[f64], window: usize) -> Vec<f64> {
    merged(series, window, |value| value, greater, |greatest| greatest)
}

/// Some numbers' mean, as a shift from the first, and their squared deviations from it.
#[derive(Clone, Copy)]
struct Scatter {
    count: f64,
    first: f64,
    shift: f64,
    squares: f64,
}

/// Over n − 1, by Chan's rule for pooling.
pub fn window_variances(series: &[f64], window: usize) -> Vec<f64> {
    let term = |first| Scatter { count: 1.0, first, shift: 0.0, squares: 0.0 };
    let pool = |a: Scatter, b: Scatter| {
        let (count, gap) = (a.count + b.count, (b.first - a.first) + (b.shift - a.shift));
        let step = gap * b.count / count;
        let squares = a.squares + b.squares + gap * step * a.count;
        Scatter { count, first: a.first, shift: a.shift + step, squares }
    };
    let variance = |all: Scatter| match is_negligible(all.squares.sqrt(), all.first) {
        true if all.count > 1.0 && all.squares.is_finite() => 0.0,
        _ => all.squares / (all.count - 1.0),
    };
    merged(series, window, term, pool, variance)
}

/// The window is kept sorted, which costs a short move of memory at each step.
pub fn window_medians(series: &[f64], window: usize) -> Vec<f64> {
    let Some(first) = series.get(..window) else { return Vec::new() };
    let mut sorted = first.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let median = |sorted: &[f64]| {
        // A NaN sorts to one end or the other, by its sign.
        let gap = [sorted[0], sorted[window - 1]].into_iter().find(|end| end.is_nan());
        gap.unwrap_or_else(|| between(sorted[(window - 1) / 2], sorted[window / 2], 0.5))
    };
    let mut medians = vec![median(&sorted)];
    for (step, (leaving, &coming)) in series.iter().zip(&series[window..]).enumerate() {
        if step % 256 == 255 {
            interrupt::checkpoint();
        }
        let place = |value: &f64| sorted.partition_point(|other| other.total_cmp(value).is_lt());
        match (place(leaving), place(&coming)) {
            (from, to) if to > from => {
                sorted.copy_within(from + 1..to, from);
                sorted[to - 1] = coming;
            }
            (from, to) => {
                sorted.copy_within(to..from, to + 1);
                sorted[to] = coming;
            }
        }
        medians.push(median(&sorted));
    }
    medians
}
