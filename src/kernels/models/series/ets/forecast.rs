//! Forecasts and their variances, by propagating the covariance of the states.

use super::{Error, Ets, Weights};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::series::Forecast;
use crate::kernels::stats::descriptive::all_finite;

/// The variances of the level and the slope, and their covariance.
#[derive(Default)]
struct TrendCovariance {
    level: f64,
    slope: f64,
    cross: f64,
}

/// A season's variance, and its covariances as they were when it was last revised.
#[derive(Clone, Default)]
struct SeasonCovariance {
    own: f64,
    with_level: f64,
    with_slope: f64,
}

impl Ets {
    /// Given `sigma`, the standard errors are exact when seasons add, and right to first order when
    /// they multiply.
    pub fn forecast(&self, steps: usize, monitor: &dyn Monitor) -> Result<Forecast, Error> {
        monitor.reserve(24.0 * steps as f64)?;
        let Weights { alpha, beta, gamma, phi } = self.weights;
        let (period, multiplies) = (self.settings.period(), self.settings.multiplies());
        let (fading, reach) =
            (0..period).fold((1.0, 0.0), |(power, sum), _| (power * phi, sum + power * phi));
        let (mut level, mut slope) = (self.last.level, self.last.slope);
        // Covariances are in units of `sigma`, and of the series' size if errors multiply.
        let size = if multiplies { level.abs().max(slope.abs()) } else { 1.0 };
        let (mut trend, mut seasons) =
            (TrendCovariance::default(), vec![SeasonCovariance::default(); period]);
        let (mut means, mut standard_errors) = (Vec::new(), Vec::new());
        for position in (0..period).cycle().take(steps) {
            if position == 0 {
                monitor.check()?;
            }
            slope *= phi;
            level += slope;
            trend.advance(phi);
            let covariance = &mut seasons[position];
            covariance.with_level += reach * covariance.with_slope;
            covariance.with_slope *= fading;

            let season = self.last.seasons.get(position).copied().unwrap_or(0.0);
            // How far the forecast moves with the level, and with the season.
            let (by_level, by_season) =
                if multiplies { (season, level / size) } else { (1.0, 1.0) };
            let variance = by_level.powi(2) * trend.level
                + 2.0 * by_level * by_season * covariance.with_level
                + by_season.powi(2) * covariance.own
                + (by_level * by_season).powi(2);
            means.push(if multiplies { level * season } else { level + season });
            standard_errors.push(self.sigma * size * variance.sqrt());

            let (to_level, to_season) = (alpha * by_season, gamma * by_level);
            trend.add_error(to_level, beta * to_level);
            covariance.own += to_season * to_season;
            covariance.with_level += to_season * to_level;
            covariance.with_slope += to_season * beta * to_level;
        }
        let is_held = all_finite(&means) && all_finite(&standard_errors);
        if is_held { Ok(Forecast { means, standard_errors }) } else { Err(Error::Overflow) }
    }
}

impl TrendCovariance {
    fn advance(&mut self, phi: f64) {
        self.slope *= phi * phi;
        self.level += 2.0 * phi * self.cross + self.slope;
        self.cross = phi * self.cross + self.slope;
    }

    fn add_error(&mut self, to_level: f64, to_slope: f64) {
        self.level += to_level * to_level;
        self.slope += to_slope * to_slope;
        self.cross += to_level * to_slope;
    }
}
