//! Chooses between no seasons, additive and multiplicative ones by AICc.

use std::f64::consts::TAU;

use super::{Error, Ets, Seasons, Settings, fit, relative_norm};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::series::Seasonality;
use crate::kernels::stats::descriptive::{ROUNDING, extent, norm, sum_of};

/// Errors below this fraction of a series' range are what the optimiser leaves of a perfect fit.
const PERFECT_FIT: f64 = 1e-7;

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub period: usize,
    /// The simplest first.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub seasonality: Option<Seasonality>,
    /// `None` if the series does not allow it, or is too short for the correction.
    pub aicc: Option<f64>,
}

/// The seasons in `settings` are ignored, but a given `gamma` rules out having none. Of equals, the
/// simplest wins. Fails only if every candidate does, and then as the simplest.
pub fn select(
    series: &[f64],
    settings: Settings,
    period: usize,
    monitor: &dyn Monitor,
) -> Result<(Ets, Selection), Error> {
    let kinds = [None, Some(Seasonality::Additive), Some(Seasonality::Multiplicative)];
    let (mut candidates, mut fits) = (Vec::new(), Vec::new());
    for &seasonality in &kinds[usize::from(settings.gamma.is_some())..] {
        let seasons = seasonality.map(|kind| Seasons { kind, period });
        let outcome = fit(series, Settings { seasons, ..settings }, monitor);
        if let Err(Error::Halted(halt)) = outcome {
            return Err(halt.into());
        }
        let aicc = outcome.as_ref().ok().and_then(|model| aicc(model, series));
        candidates.push(Candidate { seasonality, aicc });
        fits.push(outcome);
    }
    let scored = candidates.iter().enumerate().filter_map(|(i, each)| Some((i, each.aicc?)));
    let best = scored.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(i, _)| i);
    let best = best.or_else(|| fits.iter().position(Result::is_ok)).unwrap_or(0);
    Ok((fits.swap_remove(best)?, Selection { period, candidates }))
}

/// From the Gaussian likelihood of the errors, which multiply if the seasons do. A model without
/// seasons gets the likelier of the two, so that noise which grows is not taken for seasons.
fn aicc(model: &Ets, series: &[f64]) -> Option<f64> {
    let (n, k) = (series.len() as f64, model.settings.parameter_count() as f64 + 1.0);
    let (low, high) = extent(series);
    let additive = norm(&model.residuals);
    let multiplicative = || {
        let geometric_mean = (sum_of(&model.fitted, |mean| mean.abs().ln()) / n).exp();
        relative_norm(&model.residuals, &model.fitted) * geometric_mean
    };
    let error_norm = match model.settings.seasons.map(|seasons| seasons.kind) {
        Some(Seasonality::Multiplicative) => multiplicative(),
        None if low > 0.0 => additive.min(multiplicative()),
        _ => additive,
    };
    let least = (PERFECT_FIT * (high - low)).max(ROUNDING * high.max(-low)).max(f64::MIN_POSITIVE);
    let deviance = n * (2.0 * (error_norm / n.sqrt()).max(least).ln() + TAU.ln() + 1.0);
    (n > k + 1.0).then(|| deviance + 2.0 * k * n / (n - k - 1.0))
}
