//! Local quadratic regression with tricube weights, fitted afresh at each point.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::knots::{Knot, runs, sorted_pairs};
use super::moment_tree::MomentTree;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, generate, par_map};
use crate::kernels::stats::descriptive::mean;

/// The share of the rows that each local fit sees, by default.
pub const SPAN: f64 = 0.75;
/// With fewer neighbours, the farthest of which has no weight, nothing is left to fit a parabola to.
pub const FEWEST_NEIGHBORS: usize = 4;

/// Local fits in one job.
const BLOCK: usize = 256;
/// Of a power's sum of squares, what may be left by rounding alone once the lower powers are
/// taken out.
const DEGENERATE: f64 = 1e-26;

/// The rows that each local fit sees.
pub fn neighbors(rows: usize, span: f64) -> usize {
    // The allowance keeps 0.29 of 100 rows from being 28.
    ((rows as f64 * span + 1e-5) as usize).clamp(1, rows.max(1))
}

/// The fitted value of each row, in time proportional to n log n. `span` is above 0.
pub fn fitted(x: &[f64], y: &[f64], span: f64, monitor: &dyn Monitor) -> Result<Vec<f64>, Halt> {
    monitor.reserve(80.0 * x.len() as f64)?;
    let level = mean(y);
    let pairs = sorted_pairs(x, y.iter().map(|y| y - level));
    let knots: Vec<Knot> = runs(&pairs, 0.0, 1).map(Knot::of).collect();
    let (loess, tree) = (Loess { pairs: &pairs, knots: &knots, span }, MomentTree::new(&knots));
    let done = AtomicUsize::new(0);
    let values = par_map(blocks(knots.len(), BLOCK), 2000 * knots.len(), |block| {
        monitor.advance(done.fetch_add(block.len(), Ordering::Relaxed), knots.len())?;
        let fit = |knot: usize| {
            let window = loess.window(knots[knot].x);
            let slowly = || monitor.check().map(|()| loess.fit(&window).value);
            tree.fit(&window, knot).map_or_else(slowly, Ok)
        };
        block.map(fit).collect::<Result<Vec<f64>, Halt>>()
    })?
    .concat();
    Ok(generate(x.len(), 32, |row| level + values[knots.partition_point(|knot| knot.x < x[row])]))
}

/// Sorted rows, and the knots that stand for them.
pub(super) struct Loess<'a> {
    pub pairs: &'a [(f64, f64)],
    pub knots: &'a [Knot],
    pub span: f64,
}

/// The knots that have weight in the fit at `center`.
pub(super) struct Window {
    pub center: f64,
    pub radius: f64,
    pub knots: Range<usize>,
}

/// The fit at one place, which is a weighted sum of the rows' y.
#[derive(Clone, Copy)]
pub(super) struct LocalFit {
    pub value: f64,
    /// The weight in that sum of a row at this very place.
    pub leverage: f64,
    /// The sum of the squares of those weights.
    pub variance: f64,
}

impl Loess<'_> {
    pub fn window(&self, center: f64) -> Window {
        let (x, count) = (|row: usize| self.pairs[row].0, neighbors(self.pairs.len(), self.span));
        let (mut first, mut last) = (0, self.pairs.len() - count);
        while first < last {
            let middle = first.midpoint(last);
            match center - x(middle) > x(middle + count) - center {
                true => first = middle + 1,
                false => last = middle,
            }
        }
        let reach = f64::max(center - x(first), x(first + count - 1) - center);
        // Where all the neighbours are tied, they are the window.
        let radius = (reach * self.span.max(1.0).sqrt()).clamp(f64::MIN_POSITIVE, f64::MAX);
        let start = self.knots.partition_point(|knot| center - knot.x >= radius);
        let end = self.knots.partition_point(|knot| knot.x - center < radius);
        Window { center, radius, knots: start..end }
    }

    /// By polynomials that are orthogonal under the weights, which loses few digits however the knots
    /// lie. Powers that they cannot tell apart are left out. The window is not empty.
    pub fn fit(&self, window: &Window) -> LocalFit {
        let knots = &self.knots[window.knots.clone()];
        let offset = |knot: &Knot| (knot.x - window.center) / window.radius;
        let sum = |term: &dyn Fn(f64) -> [f64; 3]| {
            knots.iter().fold([0.0; 3], |sums, knot| {
                let (weight, terms) = (knot.count * tricube(offset(knot)), term(offset(knot)));
                std::array::from_fn(|index| sums[index] + weight * terms[index])
            })
        };
        let [total, first, second] = sum(&|u| [1.0, u, u * u]);
        let (linear, square) = (|u: f64| u - first / total, |u: f64| u * u - second / total);
        let [spread, shared, fourth] =
            sum(&|u| [linear(u).powi(2), linear(u) * square(u), u.powi(4)]);
        let has_slope = knots.len() > 1 && spread > DEGENERATE * second;
        let quadratic =
            |u: f64| square(u) - linear(u) * if has_slope { shared / spread } else { 0.0 };
        let [bend, ..] = sum(&|u| [quadratic(u).powi(2), 0.0, 0.0]);
        let has_bend = has_slope && knots.len() > 2 && bend > DEGENERATE * fourth;

        let slope = if has_slope { linear(0.0) / spread } else { 0.0 };
        let curvature = if has_bend { quadratic(0.0) / bend } else { 0.0 };
        let influence =
            |u: f64| tricube(u) * (1.0 / total + slope * linear(u) + curvature * quadratic(u));
        let mut fit = LocalFit { value: 0.0, leverage: influence(0.0), variance: 0.0 };
        for knot in knots {
            let influence = influence(offset(knot));
            fit.value += knot.count * influence * knot.y;
            fit.variance += knot.count * influence * influence;
        }
        fit
    }
}

pub(super) fn tricube(offset: f64) -> f64 {
    (1.0 - offset.abs().powi(3)).powi(3)
}
