//! A density as a sum of normal curves, one for each value.

use std::f64::consts::TAU;

use super::knots::{Knot, runs, sorted_pairs};
use crate::kernels::exec::parallel::generate;
use crate::kernels::stats::descriptive::{mean, norm, quantiles};

/// In bandwidths: how far the curve runs beyond the values, and how far a value has any effect.
const TAIL: f64 = 3.0;
const REACH: f64 = 6.0;
/// Values within this share of a bandwidth are taken together.
const CLOSE: f64 = 0.02;
/// The curve has at least this many steps, and this many in a bandwidth.
const STEPS: f64 = 400.0;
const STEPS_IN_BANDWIDTH: f64 = 4.0;

/// Silverman's rule of thumb, as R's `bw.nrd0`. It is not above 0 unless the values differ.
pub fn bandwidth(values: &[f64]) -> f64 {
    let (count, center) = (values.len() as f64, mean(values));
    let sd = norm(&Vec::from_iter(values.iter().map(|x| x - center))) / (count - 1.0).sqrt();
    let quartiles = quantiles(&mut values.to_vec(), &[0.25, 0.75]);
    let robust = (quartiles[1] - quartiles[0]) / 1.34;
    0.9 * if robust > 0.0 { sd.min(robust) } else { sd } * count.powf(-0.2)
}

/// Places from left to right, and the density at each. Stretches without values are stepped over, so
/// an outlier costs the rest no detail. There is no curve unless the values differ.
pub fn curve(values: &[f64]) -> Option<(Vec<f64>, Vec<f64>)> {
    let width = (values.len() > 1).then(|| bandwidth(values)).filter(|width| width.is_normal())?;
    let pairs = sorted_pairs(values, std::iter::repeat(0.0));
    let knots: Vec<Knot> = runs(&pairs, CLOSE * width, usize::MAX).map(Knot::of).collect();
    let length = knots[knots.len() - 1].x - knots[0].x + 2.0 * TAIL * width;
    let step = f64::min(length / STEPS, width / STEPS_IN_BANDWIDTH);

    let mut places = Vec::new();
    let clumps: Vec<_> = knots.chunk_by(|a, b| b.x - a.x <= 2.0 * REACH * width).collect();
    for (index, clump) in clumps.iter().enumerate() {
        let margin = |is_outer: bool| width * if is_outer { TAIL } else { REACH };
        let start = clump[0].x - margin(index == 0);
        let end = clump[clump.len() - 1].x + margin(index + 1 == clumps.len());
        let steps = Some(((end - start) / step).ceil()).filter(|steps| steps.is_finite())?.max(1.0);
        places.extend((0..=steps as usize).map(|at| start + (end - start) * (at as f64 / steps)));
    }
    let height = |place: usize| {
        let offset = |knot: &Knot| (knot.x - places[place]) / width;
        let near = &knots[knots.partition_point(|knot| offset(knot) < -REACH)..];
        let near = near.iter().take_while(|knot| offset(knot) <= REACH);
        let sum: f64 = near.map(|knot| knot.count * (-0.5 * offset(knot).powi(2)).exp()).sum();
        sum / (values.len() as f64 * TAU.sqrt()) / width
    };
    let heights = generate(places.len(), (2.0 * REACH / CLOSE) as usize, height);
    Some((places, heights))
}
