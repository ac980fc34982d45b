//! The states of a fitted model at every step of a series.

use super::holt_winters::HoltWinters;
use super::{Ets, States};

/// Item `t` of each state is what predicted value `t`. A value revises the next level and slope,
/// and the season a period later, so the states run past the end of the series.
pub struct Trajectory {
    pub levels: Vec<f64>,
    pub slopes: Vec<f64>,
    /// Zeros without seasons.
    pub seasons: Vec<f64>,
    /// One for each value.
    pub errors: Vec<f64>,
}

impl Ets {
    /// `series` starts where the fitted one did.
    pub fn trajectory(&self, series: &[f64]) -> Trajectory {
        let mut initial = self.initial.clone();
        initial.seasons.resize(self.settings.period(), 0.0);
        let mut recursion = HoltWinters::new(series, &self.settings);
        let (_, States { level, slope, seasons }) = recursion.run(self.weights, &initial);
        let steps = || recursion.steps().iter();
        let levels = steps().map(|step| step.base - self.weights.phi * step.slope);
        Trajectory {
            levels: levels.chain([level]).collect(),
            slopes: steps().map(|step| step.slope).chain([slope]).collect(),
            seasons: steps().map(|step| step.season).chain(seasons).collect(),
            errors: recursion.errors().collect(),
        }
    }
}
