//! Pictures of a distribution, and of the tail that is a test's p-value.

use super::{Law, Step, Tail, TestResult, page};
use crate::kernels::stats::descriptive::extent;
use crate::kernels::stats::distributions::{Distribution, Tails};
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Scale};
use crate::view::figures::significant;

const CURVE_POINTS: usize = 240;
/// More counts than this are drawn as a curve.
const MOST_BARS: usize = 80;
const BINS: usize = 40;
/// The tail that may be left out of a picture.
const UNSEEN: f64 = 5e-4;
/// How many quartile distances from the median a heavy tail is followed.
const REACH: f64 = 10.0;
const SHADE: Paint = Paint::Series(1);

/// A distribution's heights at rising places.
struct Outline {
    x: Vec<f64>,
    heights: Vec<f64>,
    is_discrete: bool,
}

/// The values up to `below`, and those from `above` on.
#[derive(Clone, Copy)]
struct Region {
    below: f64,
    above: f64,
}

pub fn density_chart(law: Distribution) -> Chart {
    let outline = Outline::of(law, &[]);
    let layer = match outline.has_bars() {
        true => Layer::new(outline.bars(|_| true), Paint::Next),
        false => Layer::line(outline.x.clone(), outline.heights.clone()),
    };
    outline.axes("x").with(layer.labelled(law.to_string()))
}

pub(super) fn tail_chart(result: &TestResult) -> Chart {
    let Step { name, value, .. } = &result.steps[result.compared];
    let region = Region::of(&result.law, result.tail, *value);
    let chart = match &result.law {
        Law::Known(law) => {
            Outline::of(*law, &[*value, region.below, region.above]).shaded(name, region)
        }
        Law::Lattice { values, weights, .. } => {
            let step = values[1] - values[0];
            let area = weights.iter().sum::<f64>() * step;
            let heights = weights.iter().map(|weight| weight / area).collect();
            Outline { x: values.clone(), heights, is_discrete: step == 1.0 }.shaded(name, region)
        }
        Law::Draws { values, .. } => histogram(name, values, region),
    };
    let observed = format!("observed: {}", significant(*value, 4));
    let chart = match value.is_finite() {
        true => chart.with(Layer::new(Mark::Vertical(*value), Paint::Ink).labelled(observed)),
        false => chart.noted(format!("Not drawn: the observed {name}, which is infinite.")),
    };
    let is_sketch =
        matches!(&result.law, Law::Lattice { values, .. } if values[1] - values[0] != 1.0);
    let roughly = if is_sketch { "roughly " } else { "" };
    chart.titled(result.title.as_str()).noted(format!(
        "How {name} varies if the null hypothesis is true. The shaded share is {roughly}the \
         p-value, {}.",
        page::p_value(result)
    ))
}

impl Region {
    fn of(law: &Law, tail: Tail, observed: f64) -> Region {
        let (below, above) = match (tail, law) {
            (Tail::Lower, _) => (observed, f64::INFINITY),
            (Tail::Upper, _) => (f64::NEG_INFINITY, observed),
            (Tail::Unlikely, Law::Known(law)) if law.is_discrete() => law.no_likelier(observed),
            _ => {
                let opposite = opposite(law, observed);
                (observed.min(opposite), observed.max(opposite))
            }
        };
        Region { below, above }
    }

    fn contains(self, x: f64) -> bool {
        x <= self.below || x >= self.above
    }
}

/// The value that has as much beyond it, on the other side, as `observed` has.
fn opposite(law: &Law, observed: f64) -> f64 {
    match law {
        Law::Known(law) => law.inverse(law.tails(observed).swapped()),
        // Every lattice with two tails is symmetric.
        Law::Lattice { values, .. } => values[0] + values[values.len() - 1] - observed,
        Law::Draws { values, .. } => {
            let first = values.partition_point(|&value| value < observed);
            let last = values.partition_point(|&value| value <= observed).saturating_sub(1);
            let place = if first + last < values.len() { last } else { first };
            values[(values.len() - 1).saturating_sub(place)]
        }
    }
}

impl Outline {
    /// Over the bulk of the distribution, and as far as the finite ones of `marks`, which are among
    /// the places.
    fn of(law: Distribution, marks: &[f64]) -> Outline {
        let (least, greatest) = law.support();
        let (low, high) = bulk(law);
        let mut x: Vec<f64> = marks.iter().copied().filter(|mark| mark.is_finite()).collect();
        let (first, last) = extent(&[&x[..], &[low, high]].concat());
        let margin = 0.05 * (last - first);
        for (start, end) in
            [(low, high), ((first - margin).max(least), (last + margin).min(greatest))]
        {
            let part = |point: usize| point as f64 / CURVE_POINTS as f64;
            x.extend((0..=CURVE_POINTS).map(|point| start + (end - start) * part(point)));
        }
        if law.is_discrete() {
            x.iter_mut().for_each(|place| *place = place.round() + 0.0);
        }
        x.sort_by(f64::total_cmp);
        x.dedup();
        let points = x.into_iter().map(|x| (x, law.density(x)));
        let (x, heights) = points.filter(|(x, height)| x.is_finite() && height.is_finite()).unzip();
        Outline { x, heights, is_discrete: law.is_discrete() }
    }

    fn has_bars(&self) -> bool {
        let (first, last) = extent(&self.x);
        self.is_discrete && last - first < MOST_BARS as f64
    }

    fn axes(&self, name: &str) -> Chart {
        let (scale, height) = match self.is_discrete {
            true => (Scale::Whole, "probability"),
            false => (Scale::Linear, "density"),
        };
        Chart::new(Axis::new(name, scale), Axis::linear(height))
    }

    fn points(&self, is_kept: impl Fn(f64) -> bool) -> impl Iterator<Item = (f64, f64)> {
        self.x.iter().copied().zip(self.heights.iter().copied()).filter(move |&(x, _)| is_kept(x))
    }

    fn bars(&self, is_kept: impl Fn(f64) -> bool) -> Mark {
        Mark::Rectangles(
            self.points(is_kept).map(|(x, top)| [x - 0.4, 0.0, x + 0.4, top]).collect(),
        )
    }

    fn shaded(&self, name: &str, region: Region) -> Chart {
        if self.has_bars() {
            return self
                .axes(name)
                .with(Layer::new(self.bars(|x| !region.contains(x)), Paint::Muted))
                .with(Layer::new(self.bars(|x| region.contains(x)), SHADE));
        }
        let curve = Layer::line(self.x.clone(), self.heights.clone()).painted(Paint::Series(0));
        let mut chart = self.axes(name).with(curve);
        for side in [f64::NEG_INFINITY..=region.below, region.above..=f64::INFINITY] {
            let (x, upper): (Vec<f64>, Vec<f64>) = self.points(|x| side.contains(&x)).unzip();
            if x.len() > 1 {
                chart = chart.with(Layer::line(x.clone(), upper.clone()).painted(SHADE));
                chart = chart
                    .with(Layer::new(Mark::Band { lower: vec![0.0; x.len()], x, upper }, SHADE));
            }
        }
        chart
    }
}

/// The stretch that holds nearly all of a distribution, out to the ends of its support if they are near.
fn bulk(law: Distribution) -> (f64, f64) {
    let [mut low, first, median, third, mut high] =
        [UNSEEN, 0.25, 0.5, 0.75, 1.0 - UNSEEN].map(|share| law.inverse(Tails::from_lower(share)));
    if !law.is_discrete() {
        let reach = REACH * (third - median).max(median - first);
        (low, high) = (low.max(median - reach), high.min(median + reach));
    }
    let ((least, greatest), near) = (law.support(), 0.25 * (high - low));
    (
        if low - least <= near { least } else { low },
        if greatest - high <= near { greatest } else { high },
    )
}

/// Each bar has the draws within the region at its foot.
fn histogram(name: &str, draws: &[f64], region: Region) -> Chart {
    let finite: Vec<f64> = draws.iter().copied().filter(|draw| draw.is_finite()).collect();
    let (low, high) = extent(&finite);
    let width = if high > low { (high - low) / BINS as f64 } else { 1.0 };
    let mut counts = [[0.0; 2]; BINS];
    for &draw in &finite {
        counts[(((draw - low) / width) as usize).min(BINS - 1)]
            [usize::from(region.contains(draw))] += 1.0;
    }
    let bars = |ends: fn([f64; 2]) -> (f64, f64)| {
        let bar = |(bin, &count): (usize, &[f64; 2])| {
            let (left, (foot, top)) = (low + width * bin as f64, ends(count));
            (top > foot).then_some([left, foot, left + width, top])
        };
        Mark::Rectangles(counts.iter().enumerate().filter_map(bar).collect())
    };
    Chart::new(Axis::linear(name), Axis::new("count", Scale::Whole))
        .with(Layer::new(bars(|[others, extreme]| (extreme, extreme + others)), Paint::Muted))
        .with(Layer::new(bars(|[_, extreme]| (0.0, extreme)), SHADE))
}
