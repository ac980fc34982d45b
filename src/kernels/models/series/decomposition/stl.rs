//! STL, the seasonal-trend decomposition by loess (Cleveland, Cleveland, McRae and Terpenning,
//! 1990), with the figures of R's `stl(s.window = 11)`.

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::rolling::window_means;

/// How many periods a season is smoothed over.
const SEASONAL_WINDOW: usize = 11;
const PASSES: usize = 2;

/// The trend and the seasons, of a series of two periods or more.
pub fn stl(series: &[f64], period: usize, monitor: &dyn Monitor) -> Result<[Vec<f64>; 2], Halt> {
    let trend_window = 1.5 * period as f64 / (1.0 - 1.5 / SEASONAL_WINDOW as f64);
    let trend_smoother = Loess { window: trend_window.ceil() as usize | 1, has_slope: true };
    let low_pass = Loess { window: period | 1, has_slope: true };
    let less = |whole: &[f64], part: &[f64]| -> Vec<f64> {
        whole.iter().zip(part).map(|(whole, part)| whole - part).collect()
    };
    let (mut trend, mut seasonal) = (vec![0.0; series.len()], Vec::new());
    for _ in 0..PASSES {
        let cycles = smooth_each_season(&less(series, &trend), period, monitor)?;
        let averaged = window_means(&window_means(&window_means(&cycles, period), period), 3);
        seasonal = less(&cycles[period..], &low_pass.smooth(&averaged, monitor)?);
        trend = trend_smoother.smooth(&less(series, &seasonal), monitor)?;
    }
    Ok([trend, seasonal])
}

/// Runs one period beyond each end of the series.
fn smooth_each_season(
    series: &[f64],
    period: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Halt> {
    let loess = Loess { window: SEASONAL_WINDOW, has_slope: false };
    let mut cycles = vec![0.0; series.len() + 2 * period];
    for season in 0..period {
        let values: Vec<f64> = series[season..].iter().step_by(period).copied().collect();
        let [before, after] = [-1.0, values.len() as f64].map(|time| [loess.at(&values, time)]);
        let smooth = before.into_iter().chain(loess.smooth(&values, monitor)?).chain(after);
        cycles[season..].iter_mut().step_by(period).zip(smooth).for_each(|(cell, x)| *cell = x);
    }
    Ok(cycles)
}

/// A weighted mean, or line, through the nearest values.
struct Loess {
    /// Odd, and at least 3.
    window: usize,
    has_slope: bool,
}

impl Loess {
    /// Fits at every tenth of a window and joins the fits, so a long window costs no more.
    fn smooth(&self, values: &[f64], monitor: &dyn Monitor) -> Result<Vec<f64>, Halt> {
        let (jump, last) = (self.window.div_ceil(10), values.len() - 1);
        let mut smooth = Vec::with_capacity(values.len());
        let mut left = self.at(values, 0.0);
        for start in (0..last).step_by(jump) {
            monitor.check()?;
            let width = jump.min(last - start);
            let right = self.at(values, (start + width) as f64);
            smooth
                .extend((0..width).map(|step| left + (right - left) * step as f64 / width as f64));
            left = right;
        }
        smooth.push(left);
        Ok(smooth)
    }

    fn at(&self, values: &[f64], time: f64) -> f64 {
        let size = self.window.min(values.len());
        let first = (time as usize).saturating_sub(self.window / 2).min(values.len() - size);
        let furthest = (time - first as f64).max((first + size - 1) as f64 - time);
        let reach = furthest + ((self.window - size) / 2) as f64;
        let origin = values[first];
        let [mut total, mut offsets, mut squares, mut heights, mut products] = [0.0; 5];
        for (value, position) in values[first..first + size].iter().zip(first..) {
            let (offset, height) = (position as f64 - time, value - origin);
            let weight = (1.0 - (offset.abs() / reach).powi(3)).powi(3);
            total += weight;
            offsets += weight * offset;
            squares += weight * offset * offset;
            heights += weight * height;
            products += weight * offset * height;
        }
        let (centre, height) = (offsets / total, heights / total);
        let spread = squares / total - centre * centre;
        let is_line = self.has_slope && spread > 1e-6;
        let slope = if is_line { (products / total - centre * height) / spread } else { 0.0 };
        origin + (height - slope * centre)
    }
}
