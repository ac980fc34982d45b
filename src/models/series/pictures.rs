//! Pictures common to the models of a series, `acf` and `decompose`.

use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::series::{self, Correlogram, Error};
use crate::kernels::stats::descriptive::mean;
use crate::models::framework::forecast::{History, OBSERVED_PAINT, PREDICTED_PAINT};
use crate::runtime::Result;
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Scale, Stroke};

const HALF_BAR: f64 = 0.2;

/// The note below a fit that stands in for a forecast.
pub(super) const NEEDS_INPUTS: &str =
    "A forecast needs future inputs: draw it with plot(forecast(m, steps, inputs = …)).";

/// The series, and over it a prediction for each value.
pub(super) fn fit(history: &History, fitted: Vec<f64>) -> Result<Chart> {
    let times = history.times()?;
    let predicted = Layer::line(times.clone(), fitted);
    let observed = Layer::line(times, history.values().into_owned());
    Ok(Chart::new(history.time_axis(), Axis::linear(history.name.as_str()))
        .titled("Observed and fitted values")
        .with(observed.painted(OBSERVED_PAINT).labelled("observed"))
        .with(predicted.painted(PREDICTED_PAINT).labelled("fitted")))
}

/// The residuals through time, and their autocorrelations up to two periods.
pub(super) fn residuals(
    history: &History,
    residuals: Vec<f64>,
    period: usize,
    monitor: &dyn Monitor,
) -> Result<Figure> {
    let correlations = residual_correlations(&residuals, period, monitor)?;
    let over_time = Chart::new(history.time_axis(), Axis::linear("residual"))
        .titled("Residuals")
        .with(Layer::new(Mark::Horizontal(0.0), Paint::Muted))
        .with(Layer::line(history.times()?, residuals));
    let correlations = correlations.map(|found| {
        correlogram(1, &found.values[1..], found.bound, "autocorrelation")
            .titled("Autocorrelation of the residuals")
    });
    Ok(Figure::tiled([over_time].into_iter().chain(correlations).collect(), 1))
}

/// `None` if the residuals are too few or all alike.
fn residual_correlations(
    residuals: &[f64],
    period: usize,
    monitor: &dyn Monitor,
) -> Result<Option<Correlogram>> {
    const LEAST_LAGS: usize = 20;
    let known: Vec<f64> = residuals.iter().copied().filter(|e| !e.is_nan()).collect();
    // Closing up a gap would shift the lags across it, so it holds the mean, which adds nothing.
    let centre = mean(&known);
    let filled: Vec<f64> = residuals.iter().map(|&e| if e.is_nan() { centre } else { e }).collect();
    let lags = LEAST_LAGS.max(period.saturating_mul(2)).min(known.len() / 2);
    let dilution = (filled.len() as f64 / known.len() as f64).sqrt();
    match series::acf(&filled, Some(lags), monitor) {
        Ok(found) => Ok(Some(Correlogram { bound: found.bound * dilution, ..found })),
        Err(Error::Halted(halt)) => Err(halt.into()),
        Err(_) => Ok(None),
    }
}

/// A bar for each lag, between the bounds that noise keeps to.
pub fn correlogram(first_lag: usize, values: &[f64], bound: f64, label: &str) -> Chart {
    let bar =
        |(lag, &value): (usize, &f64)| [lag as f64 - HALF_BAR, 0.0, lag as f64 + HALF_BAR, value];
    let bars = Mark::Rectangles((first_lag..).zip(values).map(bar).collect());
    let (start, end) = (first_lag as f64 - 0.5, (first_lag + values.len()) as f64 - 0.5);
    let ends = [-bound, bound].map(|y| [start, y, end, y]).to_vec();
    let bounds = Layer::new(Mark::Segments { ends, stroke: Stroke::Dashed }, PREDICTED_PAINT);
    Chart::new(Axis::new("lag", Scale::Whole), Axis::linear(label))
        .with(Layer::new(bars, OBSERVED_PAINT))
        .with(bounds.labelled("95% bounds for noise"))
}

/// One chart for each named part of a series, one above another.
pub fn stacked_parts(history: &History, parts: Vec<(&str, Vec<f64>)>) -> Result<Figure> {
    let times = history.times()?;
    let chart = |(name, values): (&str, Vec<f64>)| {
        let time = history.time_axis().between(times[0], times[times.len() - 1]);
        Chart::new(time, Axis::linear(name)).with(Layer::line(times.clone(), values))
    };
    Ok(Figure::tiled(parts.into_iter().map(chart).collect(), 1))
}
