//! The squared errors as a function of unconstrained parameters.
//!
//! When seasons multiply, each error is first divided by its season's classical index. Plain least
//! squares would ignore the low seasons, and bend their states to steer the level instead.
//!
//! A point holds four angles, then the initial level, slope and seasons. The squared sine of an
//! angle is its weight's fraction of the range allowed, so a weight can rest on either end.

use super::holt_winters::HoltWinters;
use super::{Settings, States, Trend, Weights};
use crate::kernels::models::series::decomposition::{Seasonality, seasonal_figure};
use crate::kernels::optimize::lbfgs::Objective;

const LEVEL: usize = 4;
const SLOPE: usize = 5;
const SEASONS: usize = 6;

/// Stronger damping is hard to tell from no trend, and weaker from no damping.
const LEAST_PHI: f64 = 0.8;
const PHI_RANGE: f64 = 0.195;
/// Errors this small, in a series of size 1, are as good as none.
const NEGLIGIBLE_ERROR: f64 = 1e-10;
const ANGLE_STEP: f64 = 1e-4;

pub struct SquaredErrors<'a> {
    settings: Settings,
    recursion: HoltWinters<'a>,
    /// The unit of each season's errors.
    scales: Vec<f64>,
    length: f64,
}

impl<'a> SquaredErrors<'a> {
    /// The largest value of `series` is about 1.
    pub fn new(series: &'a [f64], settings: Settings) -> Self {
        let scales = match settings.multiplies() {
            true => seasonal_figure(series, settings.period(), Seasonality::Multiplicative),
            false => vec![1.0; settings.period()],
        };
        let recursion = HoltWinters::new(series, &settings).with_scales(&scales);
        Self { settings, recursion, scales, length: series.len() as f64 }
    }
}

impl Objective for SquaredErrors<'_> {
    /// Positive even for a perfect fit.
    fn value(&mut self, point: &[f64]) -> f64 {
        let (weights, initial) = decode(&self.settings, point);
        self.recursion.run(weights, &initial).0 + self.length * NEGLIGIBLE_ERROR.powi(2)
    }

    fn gradient(&self, point: &[f64]) -> Vec<f64> {
        let (settings, weights) = (&self.settings, weights(&self.settings, point));
        let (by, by_states) = self.recursion.derivatives(weights);
        let by_alpha = match settings.given_gamma() {
            Some(gamma) => by.alpha * (1.0 - gamma),
            None => by.alpha - by.gamma * point[2].sin().powi(2),
        };
        let by_fractions =
            [by_alpha, by.beta, by.gamma * (1.0 - weights.alpha), by.phi * PHI_RANGE];
        let by_angles = std::array::from_fn(|i| by_fractions[i] * (2.0 * point[i]).sin());
        join(by_angles, &by_states)
    }

    /// One over the curvature along each number, and zero for those that are not to move. The first
    /// season speaks for all, in proportion to their scales.
    fn initial_hessian(&mut self, point: &[f64], value: f64, gradient: &[f64]) -> Vec<f64> {
        let (settings, first_scale) = (self.settings, self.scales[0]);
        let mut curvature = |axis: usize, step: f64| {
            let mut moved = point.to_vec();
            moved[axis] += step;
            (2.0 * (self.value(&moved) - value - step * gradient[axis]) / (step * step)).abs()
        };
        let mut diagonal = vec![0.0; point.len()];
        for axis in settings.free_weights() {
            diagonal[axis] = curvature(axis, ANGLE_STEP).max(0.05 * value).recip();
        }
        let step = 1e-3 * value.sqrt().max(1e-3);
        let mut along_state = |axis, scale: f64| curvature(axis, step * scale).max(1e-6).recip();
        diagonal[LEVEL] = along_state(LEVEL, 1.0);
        if settings.trend != Trend::None {
            diagonal[SLOPE] = along_state(SLOPE, 1.0);
        }
        if settings.seasons.is_some() {
            let first = along_state(SEASONS, first_scale);
            for (cell, scale) in diagonal[SEASONS..].iter_mut().zip(&self.scales) {
                *cell = first * (scale / first_scale).powi(2);
            }
        }
        diagonal
    }
}

/// `fractions` says where in its range each of alpha, beta, gamma and phi lies.
pub fn encode(fractions: [f64; 4], initial: &States) -> Vec<f64> {
    join(fractions.map(|fraction| fraction.sqrt().asin()), initial)
}

pub fn decode(settings: &Settings, point: &[f64]) -> (Weights, States) {
    let seasons = point[SEASONS..].to_vec();
    (weights(settings, point), States { level: point[LEVEL], slope: point[SLOPE], seasons })
}

fn join(angles: [f64; 4], states: &States) -> Vec<f64> {
    [&angles[..], &[states.level, states.slope], &states.seasons].concat()
}

fn weights(settings: &Settings, point: &[f64]) -> Weights {
    let fraction = |weight: usize| point[weight].sin().powi(2);
    let gamma = settings.given_gamma();
    let alpha = settings.alpha.unwrap_or_else(|| fraction(0) * (1.0 - gamma.unwrap_or(0.0)));
    let beta = if settings.trend == Trend::None { Some(0.0) } else { settings.beta };
    Weights {
        alpha,
        beta: beta.unwrap_or_else(|| fraction(1)),
        gamma: gamma.unwrap_or_else(|| fraction(2) * (1.0 - alpha)),
        phi: if settings.trend == Trend::Damped {
            LEAST_PHI + PHI_RANGE * fraction(3)
        } else {
            1.0
        },
    }
}

impl Settings {
    fn given_gamma(&self) -> Option<f64> {
        if self.seasons.is_some() { self.gamma } else { Some(0.0) }
    }
}
