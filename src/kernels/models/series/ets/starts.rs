//! Starting points for the optimiser, with initial states from a classical decomposition.

use super::objective::encode;
use super::{Seasons, Settings, States, Trend};
use crate::kernels::models::series::decomposition::{Line, seasonal_figure};
use crate::kernels::stats::descriptive::mean;

/// Fractions of the ranges of alpha, beta, gamma and phi: from states that hardly move to ones that
/// follow every value. None is on a bound, where the slope vanishes.
const FRACTIONS: [[f64; 4]; 5] = [
    [0.001, 0.01, 0.001, 0.9],
    [0.15, 0.02, 0.1, 0.8],
    [0.8, 0.01, 0.1, 0.5],
    [0.35, 0.3, 0.6, 0.3],
    [0.95, 0.7, 0.3, 0.1],
];

pub fn starts(series: &[f64], settings: &Settings) -> Vec<Vec<f64>> {
    let (seasons, adjusted) = match settings.seasons {
        Some(Seasons { kind, period }) => {
            let figure = seasonal_figure(series, period, kind);
            let pairs = series.iter().zip(figure.iter().cycle());
            let adjusted = pairs.map(|(&value, &season)| kind.remove(value, season)).collect();
            (figure, adjusted)
        }
        None => (vec![0.0], series.to_vec()),
    };
    let start = |fractions: [f64; 4]| {
        // The initial states bear on about as many values as the level remembers.
        let remembered = (2.0 / settings.alpha.unwrap_or(fractions[0])) as usize;
        let (level, slope) = level_and_slope(&adjusted, remembered, settings);
        encode(fractions, &States { level, slope, seasons: seasons.clone() })
    };
    let count = if settings.free_weights().count() == 0 { 1 } else { FRACTIONS.len() };
    FRACTIONS.into_iter().take(count).map(start).collect()
}

fn level_and_slope(adjusted: &[f64], remembered: usize, settings: &Settings) -> (f64, f64) {
    let first = |count: usize| &adjusted[..count.min(adjusted.len())];
    if settings.trend != Trend::None {
        let line = Line::through(first(remembered.max(10)));
        if line.at(-1.0) > 0.0 || !settings.multiplies() {
            return (line.at(-1.0), line.slope);
        }
    }
    (mean(first(remembered)), 0.0)
}
