//! How the states went, value by value.

use super::recursion::Recursion;
use super::{Ets, States};

/// Item `t` of each state is what predicted value `t`. A value revises the next level and slope,
/// and the season a period later, so the states run past the end of the series.
pub struct Course {
    pub levels: Vec<f64>,
    pub slopes: Vec<f64>,
    /// Zeros without seasons.
    pub seasons: Vec<f64>,
    /// One for each value.
    pub errors: Vec<f64>,
}

impl Ets {
    /// `series` starts where the fitted one did.
    pub fn course(&self, series: &[f64]) -> Course {
        let mut initial = self.initial.clone();
        initial.seasons.resize(self.settings.period(), 0.0);
        let mut recursion = Recursion::new(series, &self.settings);
        let (_, States { level, slope, seasons }) = recursion.run(self.weights, &initial);
        let steps = || recursion.steps().iter();
        let levels = steps().map(|step| step.base - self.weights.phi * step.slope);
        Course {
            levels: levels.chain([level]).collect(),
            slopes: steps().map(|step| step.slope).chain([slope]).collect(),
            seasons: steps().map(|step| step.season).chain(seasons).collect(),
            errors: recursion.errors().collect(),
        }
    }
}
