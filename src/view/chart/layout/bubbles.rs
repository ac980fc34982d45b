//! Points whose sizes stand for values.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::marks::Plot;
use super::paint::Painted;
use super::thinning;
use super::ticks::round_ticks;
use crate::view::chart::color::Tone;
use crate::view::chart::medium::Medium;
use crate::view::chart::scene::{Point, Shape, Symbol};
use crate::view::chart::{Paint, Sizes};
use crate::view::figures::significant;

/// Of the least value's circle and the greatest's. Areas rise evenly between them.
const RADII: [f64; 2] = [2.4, 11.0];
/// Points are drawn size by size, so radii go by steps of one pixel in this many.
const STEPS_IN_PIXEL: f64 = 4.0;
const OPACITY: f64 = 0.6;

pub const SIZES_OMITTED: &str = "Not drawn: the points' sizes, for want of colour.";

/// How a point of one size is drawn.
#[derive(Clone, Copy, PartialEq)]
pub struct Bubble {
    pub radius: f64,
    symbol: Symbol,
}

impl Bubble {
    fn new(steps: u32, medium: Medium) -> Bubble {
        let radius = f64::from(steps) / STEPS_IN_PIXEL;
        let symbol = match share_of(radius) {
            ..0.3 if medium.is_terminal() => Symbol::Small,
            ..0.7 if medium.is_terminal() => Symbol::Middling,
            _ => Symbol::Circle,
        };
        Bubble { radius, symbol }
    }

    pub fn shape(self, points: Vec<Point>, tone: Tone) -> Shape {
        Shape::Symbols { points, symbol: self.symbol, tone, radius: self.radius, opacity: OPACITY }
    }
}

fn share_of(radius: f64) -> f64 {
    let [least, greatest] = RADII.map(|radius| radius * radius);
    (radius * radius - least) / (greatest - least)
}

impl Sizes {
    fn steps(&self, value: f64) -> u32 {
        let ((low, high), [least, greatest]) = (self.extent, RADII.map(|radius| radius * radius));
        let share =
            if low < high { (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0) } else { 0.2 };
        ((least + share.clamp(0.0, 1.0) * (greatest - least)).sqrt() * STEPS_IN_PIXEL).round()
            as u32
    }

    /// A few round values, for the legend.
    pub(super) fn samples(&self, medium: Medium) -> Vec<(String, Bubble)> {
        let (low, high) = self.extent;
        let ticks = round_ticks(low, high, medium.pick(5, 3)).into_iter();
        let mut samples: Vec<_> = ticks.map(|tick| (tick.label, tick.value)).collect();
        if samples.len() < 2 || low == high {
            samples = [low, high].map(|value| (significant(value, 3), value)).into();
            samples.dedup();
        }
        let sample = |(text, value)| (text, Bubble::new(self.steps(value), medium));
        samples.into_iter().map(sample).collect()
    }
}

/// Without colour, a character can show a point's group or its size, and the group comes first.
fn shows_sizes(paint: &Paint, medium: Medium) -> bool {
    medium.has_color() || !matches!(paint, Paint::Groups { .. } | Paint::Amounts { .. })
}

impl Plot<'_> {
    /// Each tone's points, with their values. The small lie on top of the large.
    pub fn bubbles(&mut self, sizes: &Sizes, batches: Vec<(Tone, Vec<(Point, f64)>)>) {
        let mut by_size: BTreeMap<_, Vec<Point>> = BTreeMap::new();
        for (tone, points) in batches {
            for (at, value) in points {
                by_size.entry((Reverse(sizes.steps(value)), tone)).or_default().push(at);
            }
        }
        let is_crowded = sizes.values.len() > self.budget().max(1000);
        let most = if is_crowded { self.budget() / by_size.len().max(1) } else { usize::MAX };
        for ((Reverse(steps), tone), points) in by_size {
            let points = thinning::points(points, most).into_iter().map(|(at, _)| at).collect();
            self.shapes.push(Bubble::new(steps, self.medium).shape(points, tone));
        }
    }
}

impl<'a> Painted<'a> {
    /// Its sizes, if this medium can show them.
    pub fn sizes(&self, medium: Medium) -> Option<&'a Sizes> {
        self.layer.sizes.as_ref().filter(|_| shows_sizes(&self.layer.paint, medium))
    }
}
