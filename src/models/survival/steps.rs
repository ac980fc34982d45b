//! Survival curves as staircases on a chart.

use crate::view::chart::{Axis, Chart};

/// More curves than this cannot be told apart.
pub const MOST_CURVES: usize = 8;

pub fn survival_chart(title: String, time: &str) -> Chart {
    Chart::new(Axis::linear(time), Axis::linear("survival").between(0.0, 1.02)).titled(title)
}

/// The corners' times, of a staircase that runs from 0 to `end` and falls at `times`.
pub fn corner_times(times: &[f64], end: f64) -> Vec<f64> {
    [0.0].into_iter().chain(times.iter().flat_map(|&time| [time; 2])).chain([end]).collect()
}

/// The corners' heights, of one that starts at 1 and falls to these `heights`.
pub fn corner_heights(heights: impl IntoIterator<Item = f64>) -> Vec<f64> {
    [1.0].into_iter().chain(heights).flat_map(|height| [height; 2]).collect()
}
