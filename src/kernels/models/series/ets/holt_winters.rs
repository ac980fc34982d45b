//! The Holt-Winters recursion, and its adjoint for the gradient of the squared errors.

use super::{Settings, States, Weights};

pub struct HoltWinters<'a> {
    series: &'a [f64],
    multiplies: bool,
    /// For each season, what its squared errors count for.
    precisions: Vec<f64>,
    /// Of the latest run.
    steps: Vec<Step>,
}

/// What was known just before one value, and the error made in predicting it.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub slope: f64,
    pub base: f64,
    pub season: f64,
    pub error: f64,
}

impl<'a> HoltWinters<'a> {
    pub fn new(series: &'a [f64], settings: &Settings) -> Self {
        let (multiplies, precisions) = (settings.multiplies(), vec![1.0; settings.period()]);
        Self { series, multiplies, precisions, steps: vec![Step::default(); series.len()] }
    }

    /// Measures each error in units of its season's `scale`.
    pub fn with_scales(self, scales: &[f64]) -> Self {
        Self { precisions: scales.iter().map(|scale| scale.powi(-2)).collect(), ..self }
    }

    /// The weighted sum of squared errors, and the last states. `initial` has at least one season.
    pub fn run(&mut self, weights: Weights, initial: &States) -> (f64, States) {
        let Weights { alpha, beta, gamma, phi } = weights;
        let States { mut level, mut slope, mut seasons } = initial.clone();
        let (period, mut sse) = (seasons.len(), 0.0);
        for (values, steps) in self.series.chunks(period).zip(self.steps.chunks_mut(period)) {
            let seasons = seasons.iter_mut().zip(&self.precisions);
            for ((value, step), (season, precision)) in values.iter().zip(steps).zip(seasons) {
                let base = level + phi * slope;
                let (error, level_error, season_error) = if self.multiplies {
                    let error = value - base * *season;
                    (error, error * season.recip(), error / base)
                } else {
                    let error = value - *season - base;
                    (error, error, error)
                };
                *step = Step { slope, base, season: *season, error };
                level = base + alpha * level_error;
                slope = phi * slope + alpha * beta * level_error;
                *season += gamma * season_error;
                sse += precision * error * error;
            }
        }
        seasons.rotate_left(self.series.len() % period);
        (sse, States { level, slope, seasons })
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn errors(&self) -> impl Iterator<Item = f64> {
        self.steps.iter().map(|step| step.error)
    }

    /// The derivatives of the latest run's sum by each weight and initial state. One pass finds
    /// them all, however long the period: `by_x` is how the errors still to come vary with `x`.
    pub fn derivatives(&self, weights: Weights) -> (Weights, States) {
        let period = self.precisions.len();
        let Weights { alpha, beta, gamma, phi } = weights;
        let (mut by_level, mut by_slope, mut by_seasons) = (0.0, 0.0, vec![0.0; period]);
        let (mut by_alpha, mut by_product, mut by_gamma, mut by_phi) = (0.0, 0.0, 0.0, 0.0);
        for steps in self.steps.chunks(period).rev() {
            let seasons = by_seasons.iter_mut().zip(&self.precisions);
            for (step, (by_season, precision)) in steps.iter().zip(seasons).rev() {
                let Step { slope, base, season, error } = *step;
                let (per_season, per_base) =
                    if self.multiplies { (season.recip(), base.recip()) } else { (1.0, 1.0) };
                let (level_error, season_error) = (error * per_season, error * per_base);
                by_alpha += by_level * level_error;
                by_product += by_slope * level_error;
                by_gamma += *by_season * season_error;

                let through_level =
                    alpha * per_season * by_level + alpha * beta * per_season * by_slope;
                let through_season = gamma * per_base * *by_season;
                let by_error = 2.0 * precision * error + through_season + through_level;
                if self.multiplies {
                    by_level -= by_error * season + through_season * season_error;
                    *by_season -= by_error * base + through_level * level_error;
                } else {
                    by_level -= by_error;
                    *by_season -= by_error;
                }
                by_phi += (by_level + by_slope) * slope;
                by_slope = phi * (by_level + by_slope);
            }
        }
        let by_weights = Weights {
            alpha: by_alpha + beta * by_product,
            beta: alpha * by_product,
            gamma: by_gamma,
            phi: by_phi,
        };
        (by_weights, States { level: by_level, slope: by_slope, seasons: by_seasons })
    }
}
