//! Pictures with a line for each input: bars, one row's waterfall, and many rows' contributions.

use crate::data::Table;
use crate::kernels::models::ensemble::Inputs;
use crate::kernels::stats::descriptive::sum_of;
use crate::models::framework::pictures::strewn;
use crate::runtime::Result;
use crate::syntax::error;
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Ramp, Scale, Stroke};
use crate::view::figures::significant;

/// A picture of contributions has at most this many inputs,
const MOST_INPUTS: usize = 12;
/// and this many rows.
const MOST_ROWS: usize = 400;
/// Of a bar, where lines are 1 apart.
const HALF_HEIGHT: f64 = 0.35;

/// Named bars that lie along `x` between their two ends.
pub fn bars(spans: Vec<(String, [f64; 2])>, x: Axis, paint: Paint) -> Chart {
    let (names, ends): (Vec<String>, Vec<[f64; 2]>) = spans.into_iter().unzip();
    let rectangles = ends.iter().enumerate().map(|(line, &[from, to])| {
        [from, line as f64 - HALF_HEIGHT, to, line as f64 + HALF_HEIGHT]
    });
    Chart::new(x, lines(names)).with(Layer::new(Mark::Rectangles(rectangles.collect()), paint))
}

/// The first at the top.
fn lines(names: Vec<String>) -> Axis {
    let last = names.len() as f64 - 0.5;
    Axis::new("", Scale::Categories(names)).between(last, -0.5)
}

/// From `base` to the prediction by named `steps`, the largest first. `score` is what they add to.
pub fn waterfall(score: &str, base: f64, mut steps: Vec<(String, f64)>) -> Chart {
    if steps.len() > MOST_INPUTS {
        let others = steps.split_off(MOST_INPUTS - 1);
        steps.push((format!("the other {}", others.len()), others.iter().map(|step| step.1).sum()));
    }
    let codes = steps.iter().map(|(_, step)| u32::from(*step >= 0.0)).collect();
    let paint = Paint::Groups { codes, names: vec!["lowers it".into(), "raises it".into()] };
    let (mut reached, mut links) = (base, Vec::new());
    let spans = steps.into_iter().enumerate().map(|(line, (name, step))| {
        let (from, line) = (reached, line as f64);
        reached += step;
        links.push([from, (line - 1.0 + HALF_HEIGHT).max(-0.5), from, line - HALF_HEIGHT]);
        (name, [from, reached])
    });
    bars(spans.collect(), Axis::linear(score), paint)
        .titled(format!("From the base, {}, to {}", significant(base, 4), significant(reached, 4)))
        .with(Layer::new(Mark::Segments { ends: links, stroke: Stroke::Solid }, Paint::Muted))
        .with(Layer::new(Mark::Vertical(reached), Paint::Ink))
}

/// What the picture of a table of contributions needs besides the table: some of its rows' inputs.
pub struct Swarm {
    score: String,
    /// One in so many of the complete rows is drawn.
    stride: usize,
    /// Of those rows, for each input that is a number.
    values: Vec<Option<Vec<f64>>>,
}

impl Swarm {
    pub fn new(score: String, inputs: &Inputs, are_levels: Vec<bool>) -> Swarm {
        let stride = inputs.rows.div_ceil(MOST_ROWS).max(1);
        let values = inputs.columns.iter().zip(are_levels).map(|(input, is_level)| {
            (!is_level)
                .then(|| (0..inputs.rows).step_by(stride).map(|row| input.value(row)).collect())
        });
        Swarm { score, stride, values: values.collect() }
    }

    /// A point for each row and input, coloured by how high that row's value is.
    pub fn chart(&self, table: &Table) -> Result<Chart> {
        let mut inputs = Vec::new();
        for (name, values) in table.names().iter().skip(1).zip(&self.values) {
            let mut parts = table.numbers(name)?.into_owned();
            parts.retain(|part| !part.is_nan());
            if parts.is_empty() {
                return Err(error!("there is no row to draw"));
            }
            let drawn = Vec::from_iter(parts.iter().copied().step_by(self.stride));
            inputs.push((sum_of(&parts, f64::abs), name.to_string(), drawn, values));
        }
        inputs.sort_by(|a, b| b.0.total_cmp(&a.0));
        inputs.truncate(MOST_INPUTS);
        let mut points: Vec<[f64; 3]> = Vec::new();
        for (line, (_, _, parts, values)) in inputs.iter().enumerate() {
            let ranks = values.as_deref().map_or(vec![f64::NAN; parts.len()], percentiles);
            let heights = strewn(&vec![line as f64; parts.len()], 0);
            points.extend(parts.iter().zip(heights).zip(ranks).map(|((&x, y), rank)| [x, y, rank]));
        }
        let (plain, ranked): (Vec<_>, Vec<_>) =
            points.into_iter().partition(|point| point[2].is_nan());
        let along =
            |points: &[[f64; 3]], axis: usize| points.iter().map(|point| point[axis]).collect();
        let layer = |points: &[[f64; 3]]| Layer::points(along(points, 0), along(points, 1));
        let paint = Paint::Amounts { values: along(&ranked, 2), ramp: Ramp::Rising };

        let names = inputs.into_iter().map(|(_, name, ..)| name).collect();
        let mut chart = Chart::new(Axis::linear("contribution"), lines(names))
            .titled(format!("What each input adds to {}", self.score))
            .with(Layer::new(Mark::Vertical(0.0), Paint::Muted));
        if !plain.is_empty() {
            chart =
                chart.with(layer(&plain).painted(Paint::Muted)).noted("Texts and gaps are grey.");
        }
        if !ranked.is_empty() {
            chart = chart.with(layer(&ranked).painted(paint).labelled("value's percentile"));
        }
        if self.values.len() > MOST_INPUTS {
            chart =
                chart.noted(format!("The leading {MOST_INPUTS} of {} inputs.", self.values.len()));
        }
        Ok(match self.stride {
            1 => chart,
            stride => chart.noted(format!("One row in {stride} is drawn.")),
        })
    }
}

/// Each value's place among those that are there, from 0 to 100. A gap stays one.
fn percentiles(values: &[f64]) -> Vec<f64> {
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    sorted.sort_unstable_by(f64::total_cmp);
    let percentile = |&value: &f64| {
        let below = sorted.partition_point(|&other| other < value);
        let up_to = sorted.partition_point(|&other| other <= value);
        if value.is_nan() { value } else { 50.0 * (below + up_to) as f64 / sorted.len() as f64 }
    };
    values.iter().map(percentile).collect()
}
