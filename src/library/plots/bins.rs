//! The edges of a histogram's bins.

use super::histograms::Sample;
use super::inputs::wrong;
use super::variables::Variable;
use crate::kernels::stats::descriptive::extent;
use crate::runtime::{Call, Result, Value};
use crate::view::chart::{Scale, round_numbers};

const MOST_BINS: usize = 10_000;

/// At least two, rising. On a log axis, bins look equal when their edges have equal ratios.
pub fn edges(call: &Call, bins: Option<&str>, sample: &Sample) -> Result<Vec<f64>> {
    let (values, scale) = (&sample.values[..], &sample.frame.x.scale);
    let expected = format!("a number from 1 to {MOST_BINS}, or a vector of rising edges");
    if let Some(name) = bins.filter(|name| matches!(call.value(name), Value::Tensor(_))) {
        let (edges, axis) = Variable::new("", "bins", call.get(name)?).positions();
        let is_rising =
            edges.is_sorted_by(|a, b| a < b) && edges.iter().all(|edge| edge.is_finite());
        let is_sound = is_rising
            && (2..=MOST_BINS + 1).contains(&edges.len())
            && axis.scale.contents() == scale.contents();
        return if is_sound { Ok(edges) } else { Err(wrong(call, name, "bins", &expected)) };
    }
    let count = |name: &str| match call.count(name) {
        Ok(count @ ..=MOST_BINS) => Ok(count as f64),
        _ => Err(wrong(call, name, "bins", &expected)),
    };
    let count = bins.map(count).transpose()?;
    let in_a_facet = values.len() as f64 / sample.facets.count() as f64;
    let usual = (2.0 * in_a_facet.cbrt()).clamp(5.0, 50.0).ceil();
    let (low, high) = extent(values);
    if sample.is_log && high > 0.0 {
        let least = values.iter().copied().filter(|&value| value > 0.0).fold(high, f64::min);
        let (least, high) = if least < high { (least, high) } else { (least / 2.0, high * 2.0) };
        let inner = evenly(least.ln(), high.ln(), count.unwrap_or(usual)).into_iter().map(f64::exp);
        let mut edges: Vec<f64> = inner.collect();
        let last = edges.len() - 1;
        (edges[0], edges[last]) = (least, high);
        return Ok(edges);
    }
    let half = if low < high { 0.0 } else { (1e-6 * low.abs()).max(0.5) };
    Ok(match (count, scale) {
        (None, Scale::Whole | Scale::Dates) if low < high => {
            lattice_edges(values, low, high, usual)
        }
        (None, Scale::Linear) if low < high => round_edges(low, high, usual),
        _ => evenly(low - half, high + half, count.unwrap_or(if low < high { usual } else { 1.0 })),
    })
}

fn evenly(low: f64, high: f64, bins: f64) -> Vec<f64> {
    let edge = |index: usize| low + index as f64 * (high / bins - low / bins);
    (0..bins as usize).map(edge).chain([high]).collect()
}

/// Whole numbers lie on a lattice, such as every fifth. Each bin gets equally many of its points, or
/// the bars would show peaks that the data does not have.
fn lattice_edges(values: &[f64], low: f64, high: f64, usual: f64) -> Vec<f64> {
    let gcd = |mut a: f64, mut b: f64| {
        while b != 0.0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let spacing =
        values.iter().fold(
            0.0,
            |spacing, value| {
                if spacing == 1.0 { spacing } else { gcd(value - low, spacing) }
            },
        );
    // A few scattered values lie on a coarse lattice by chance.
    let spacing = if (high - low) / spacing < 3.0 { 1.0 } else { spacing };
    let points = (high - low) / spacing + 1.0;
    if points <= 2.0 * usual + 1.0 {
        return evenly(low - spacing / 2.0, high + spacing / 2.0, points);
    }
    let round = round_edges(low, high, usual);
    let step = ((round[1] - round[0]) / spacing).ceil() * spacing;
    let first = if step == round[1] - round[0] { round[0] } else { low };
    let bins = ((high - first) / step).floor() + 1.0;
    // Where a bin holds very many points, one more in the last cannot be seen.
    if step > 100.0 * spacing && first == round[0] {
        round
    } else {
        evenly(first, first + bins * step, bins)
    }
}

/// The finest round edges that make not many more than `usual` bins.
fn round_edges(low: f64, high: f64, usual: f64) -> Vec<f64> {
    let mut edges = round_numbers(low, high, (1.5 * usual) as usize);
    let [first, second, ..] = edges[..] else { return evenly(low, high, usual) };
    let (step, last) = (second - first, edges[edges.len() - 1]);
    if low < first {
        edges.insert(0, (first - step).clamp(f64::MIN, low));
    }
    if high > last {
        edges.push((last + step).clamp(high, f64::MAX));
    }
    edges
}
