//! A line or a smooth curve to draw through points, with the 95% confidence band of its height.

use super::knots::{Knot, runs, sorted_pairs};
use super::loess::{FEWEST_NEIGHBORS, LocalFit, Loess, SPAN, neighbors};
use crate::kernels::exec::parallel::generate;
use crate::kernels::stats::descriptive::{extent, mean, norm};
use crate::kernels::stats::distributions::t_quantile;

const UPPER_TAIL: f64 = 0.975;
/// Evenly spaced places at which a trend is worked out.
const PLACES: usize = 101;
/// Of more rows than this, neighbours are taken together, but never more than one in this many of
/// the rows or of their range. No picture shows the difference.
const FINENESS: usize = 600;

/// From left to right. The band is NaN where the rows are too few to have one.
#[derive(Default)]
pub struct Trend {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
}

/// By least squares. There is none without two different x.
pub fn line(x: &[f64], y: &[f64]) -> Option<Trend> {
    let (low, high) = Some(extent(x)).filter(|(low, high)| low < high)?;
    let (count, center, level) = (x.len() as f64, mean(x), mean(y));
    let size = norm(&Vec::from_iter(x.iter().map(|x| x - center)));
    let offset = |x: f64| (x - center) / size;
    let slope: f64 = x.iter().zip(y).map(|(&x, y)| offset(x) * (y - level)).sum();
    let height = |x: f64| level + slope * offset(x);
    let residuals = Vec::from_iter(x.iter().zip(y).map(|(&x, y)| y - height(x)));
    let points = places(low, high).map(|x| (x, height(x), 1.0 / count + offset(x).powi(2)));
    Trend::banded(points, norm(&residuals), count - 2.0)
}

/// By `loess` at its usual span, in time proportional to n log n. There is none without two
/// different x and enough rows.
pub fn smooth(x: &[f64], y: &[f64]) -> Option<Trend> {
    let (low, high) = Some(extent(x)).filter(|(low, high)| low < high)?;
    if neighbors(x.len(), SPAN) < FEWEST_NEIGHBORS {
        return None;
    }
    let level = mean(y);
    let pairs = sorted_pairs(x, y.iter().map(|y| y - level));
    let runs = || runs(&pairs, (high - low) / FINENESS as f64, x.len() / FINENESS);
    let knots: Vec<Knot> = runs().map(Knot::of).collect();
    let loess = Loess { pairs: &pairs, knots: &knots, span: SPAN };
    let fits: Vec<LocalFit> =
        generate(knots.len(), 16 * knots.len(), |knot| loess.fit(&loess.window(knots[knot].x)));

    let residuals = runs().zip(&fits).flat_map(|(run, fit)| run.iter().map(|(_, y)| y - fit.value));
    let used =
        knots.iter().zip(&fits).map(|(at, fit)| at.count * (2.0 * fit.leverage - fit.variance));
    let freedom = x.len() as f64 - used.sum::<f64>();

    // Between knots, fewer than three of them settle no parabola.
    let windows = places(low, high).map(|x| loess.window(x)).filter(|near| near.knots.len() > 2);
    let mut points: Vec<_> = windows.map(|near| (near.center, loess.fit(&near))).collect();
    if points.len() < PLACES {
        points.extend(knots.iter().map(|knot| knot.x).zip(fits.iter().copied()));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    let points = points.into_iter().map(|(x, fit)| (x, level + fit.value, fit.variance));
    Trend::banded(points, norm(&Vec::from_iter(residuals)), freedom)
}

fn places(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let shares = (0..PLACES).map(|place| place as f64 / (PLACES - 1) as f64);
    shares.map(move |share| low * (1.0 - share) + high * share)
}

impl Trend {
    /// Each point is an x, a height, and the height's variance over that of a row. `scatter` is the
    /// root of the residuals' sum of squares.
    fn banded(
        points: impl Iterator<Item = (f64, f64, f64)>,
        scatter: f64,
        freedom: f64,
    ) -> Option<Trend> {
        let reach = match freedom >= 1.0 {
            true => t_quantile(UPPER_TAIL, freedom) * scatter / freedom.sqrt(),
            false => f64::NAN,
        };
        let mut trend = Trend::default();
        for (x, y, variance) in points {
            trend.x.push(x);
            trend.y.push(y);
            trend.lower.push(y - reach * variance.sqrt());
            trend.upper.push(y + reach * variance.sqrt());
        }
        trend.y.iter().all(|y| y.is_finite()).then_some(trend)
    }
}
