//! Each layer of a chart as shapes, cut off at the axes.

use std::cmp::Reverse;

use super::bubbles::SIZES_OMITTED;
use super::legend::marks_lines;
use super::paint::Painted;
use super::scale::Projection;
use super::{contours, thinning};
use crate::kernels::exec::interrupt;
use crate::syntax::plural;
use crate::view::chart::color::Tone;
use crate::view::chart::medium::{COLUMN, Medium, ROW};
use crate::view::chart::scene::{Growth, Pen, Point, Rect, Shape, Symbol, point};
use crate::view::chart::{Chart, Mark, Paint, Scale, Stroke};

/// A layer has at most one point or vertex for this many square pixels.
const AREA_PER_ITEM: f64 = 14.0;

/// The inside of a chart's axes, while it is being drawn.
pub struct Plot<'a> {
    pub chart: &'a Chart,
    pub medium: Medium,
    pub area: Rect,
    pub x: Projection,
    pub y: Projection,
    pub shapes: &'a mut Vec<Shape>,
    pub notes: Vec<String>,
    /// Where there are words already.
    pub taken: Vec<Rect>,
}

impl Plot<'_> {
    pub fn draw(&mut self, layers: &[Painted]) {
        let is_marked = marks_lines(layers, self.medium);
        let area = self.area;
        // A see-through area would only muddy bars, so it lies behind them.
        let mut order: Vec<&Painted> = layers.iter().collect();
        if self.chart.marks().any(|mark| matches!(mark, Mark::Rectangles(_))) {
            order.sort_by_key(|painted| !matches!(painted.layer.mark, Mark::Band { .. }));
        }
        for &painted in &order {
            interrupt::checkpoint();
            match &painted.layer.mark {
                Mark::Points { x, y, .. } => self.points(painted, x, y),
                Mark::Line { x, y, stroke } => {
                    let is_marked = is_marked && !has_own_points(painted, layers);
                    self.line(painted, x, y, *stroke, is_marked)
                }
                Mark::Band { x, lower, upper } => self.band(painted, x, lower, upper),
                Mark::Rectangles(corners) => self.rectangles(painted, corners),
                Mark::Segments { ends, stroke } => {
                    let ends =
                        ends.iter().map(|&[x0, y0, x1, y1]| [self.at(x0, y0), self.at(x1, y1)]);
                    self.segments(painted, ends.collect(), *stroke);
                }
                Mark::Horizontal(y) => {
                    self.guide(
                        painted,
                        [area.left, area.right - 0.01].map(|x| point(x, self.y.at(*y))),
                    );
                }
                Mark::Vertical(x) => {
                    self.guide(
                        painted,
                        [area.top, area.bottom - 0.01].map(|y| point(self.x.at(*x), y)),
                    );
                }
                Mark::Boxes { x, y, texts } => self.boxes(painted, x, y, texts),
                Mark::Cells { extent, columns, texts } => {
                    self.cells(painted, *extent, *columns, texts)
                }
                Mark::Contours { x, y, heights, levels, stroke } => {
                    for (item, &level) in levels.iter().enumerate() {
                        let curves = contours::curves(x, y, heights, level);
                        let runs = curves
                            .iter()
                            .flat_map(|curve| self.runs(curve.iter().map(|&[x, y]| self.at(x, y))));
                        let runs = thinning::lines(runs.collect(), self.budget() / levels.len());
                        self.stroke(runs, painted.tone(item), *stroke, Pen::Thin);
                    }
                }
                Mark::Labels { .. } | Mark::BarLabels { .. } => {}
            }
        }
        // Labels come last, as they must give way to everything else; and the many to the few.
        order.sort_by_key(|painted| match &painted.layer.mark {
            Mark::Labels { texts, .. } => texts.len(),
            _ => 0,
        });
        for painted in order {
            match &painted.layer.mark {
                Mark::Labels { x, y, texts } => self.labels(painted, x, y, texts),
                Mark::BarLabels { bars, texts, is_lying, is_inside } => {
                    self.bar_labels(painted, bars, texts, *is_lying, *is_inside)
                }
                _ => {}
            }
        }
    }

    pub fn at(&self, x: f64, y: f64) -> Point {
        point(self.x.at(x), self.y.at(y))
    }

    pub fn note_omitted(&mut self, count: usize, noun: &str, reason: &str) {
        if count > 0 {
            self.notes.push(format!("Not drawn: {} {reason}.", plural(count, noun)));
        }
    }

    pub fn budget(&self) -> usize {
        (self.area.width() * self.area.height() / AREA_PER_ITEM).min(16_000.0) as usize
    }

    /// Tells of the items that no axis has a place for.
    fn note_unplaced(&mut self, x: &[f64], y: &[f64]) {
        let items = || x.iter().zip(y);
        let infinite = items().filter(|(x, y)| x.is_infinite() || y.is_infinite()).count();
        let below =
            items().filter(|&(&x, &y)| self.x.is_below_log(x) || self.y.is_below_log(y)).count();
        self.note_omitted(infinite, "point", "with an infinite value");
        self.note_omitted(below, "point", "at or below 0, which a log axis cannot show");
    }

    fn points(&mut self, painted: &Painted, x: &[f64], y: &[f64]) {
        let places = x.iter().zip(y).map(|(&x, &y)| self.at(x, y));
        let outside =
            places.clone().filter(|&at| at.is_finite() && !self.area.contains(at)).count();
        interrupt::checkpoint();
        self.note_unplaced(x, y);
        let missing = x.iter().zip(y).filter(|(x, y)| x.is_nan() || y.is_nan()).count();
        self.note_omitted(missing, "point", "with a missing value");
        self.note_omitted(outside, "point", "beyond the axes");
        let places = x
            .iter()
            .zip(y)
            .map(|(&x, &y)| Some(self.at(x, y)).filter(|&at| self.area.contains(at)));
        if let Some(sizes) = painted.sizes(self.medium) {
            let sized = places.zip(&sizes.values).map(|(at, &value)| Some((at?, value)));
            return self.bubbles(sizes, painted.batches(sized));
        }
        let mut batches = painted.batches(places);
        if painted.layer.sizes.is_some() {
            self.notes.push(SIZES_OMITTED.to_owned());
        }
        if !painted.is_graded() {
            // A small group lies on top, where a large one cannot hide it.
            batches.sort_by_key(|(tone, points)| (*tone != Tone::MUTED, Reverse(points.len())));
        }
        let crowding = x.len() as f64 / self.budget().max(1) as f64;
        let radius = (1.4 * crowding.powf(-0.2)).clamp(1.7, 3.6);
        let is_crowded = x.len() > self.budget().max(1000);
        let most = if is_crowded { self.budget() / batches.len().max(1) } else { usize::MAX };
        // Crowded groups take turns to lie on top, spot by spot, so that all of them show.
        let (mut on_top, medium) = (Vec::new(), self.medium);
        let turns = if is_crowded && !painted.is_graded() { batches.len() } else { 1 };
        for (turn, (tone, points)) in batches.into_iter().enumerate() {
            let is_rare = turns > 1 && points.len() < 100;
            let (radius, points) =
                (if is_rare { 2.6 } else { radius }, thinning::points(points, most));
            let densest = points.iter().map(|&(_, count)| count).max().unwrap_or(1);
            let is_on_top =
                |at: Point| turns == 1 || is_rare || spot_number(at, medium) % turns == turn;
            let (above, below): (Vec<_>, Vec<_>) =
                points.into_iter().partition(|&(at, _)| is_on_top(at));
            let draw = |points: &[_]| shaded(points, densest, painted.symbol(tone), tone, radius);
            self.shapes.extend(draw(&below));
            on_top.extend(draw(&above));
        }
        self.shapes.extend(on_top);
    }

    fn line(&mut self, painted: &Painted, x: &[f64], y: &[f64], stroke: Stroke, is_marked: bool) {
        // Ink lines are parts of a drawing, such as a box's median, and stand for no rows.
        if !matches!(painted.layer.paint, Paint::Ink) {
            self.note_unplaced(x, y);
        }
        let points = x.iter().zip(y).map(|(&x, &y)| self.at(x, y));
        if painted.is_graded() {
            let pieces = points.clone().zip(points.skip(1)).map(<[Point; 2]>::from);
            return self.segments(painted, pieces.collect(), stroke);
        }
        let batches = painted.batches(points.map(Some));
        let most = (self.budget() / batches.len().max(1)).clamp(24, 5000);
        for (turn, (tone, points)) in batches.into_iter().enumerate() {
            let points = if painted.layer.is_stepped { stepped(&points) } else { points };
            let runs = thinning::lines(self.runs(points.into_iter()), most);
            let vertices: usize = runs.iter().map(Vec::len).sum();
            let pen = if vertices as f64 > self.area.width() { Pen::Thin } else { Pen::Solid };
            let points = if is_marked { milestones(&runs, turn) } else { Vec::new() };
            self.stroke(runs, tone, stroke, pen);
            self.shapes.push(Shape::Symbols {
                points,
                symbol: painted.symbol(tone),
                tone,
                radius: 3.0,
                opacity: 1.0,
            });
        }
    }

    /// The unbroken stretches of a line that lie inside the axes.
    fn runs(&self, points: impl Iterator<Item = Point>) -> Vec<Vec<Point>> {
        let mut runs: Vec<Vec<Point>> = Vec::new();
        let mut previous = point(f64::NAN, f64::NAN);
        for at in points {
            match (self.area.clip([previous, at]), runs.last_mut()) {
                (Some([_, to]), Some(run)) if self.area.contains(previous) => run.push(to),
                (Some(ends), _) => runs.push(ends.into()),
                (None, _) if self.area.contains(at) => runs.push(vec![at]),
                (None, _) => {}
            }
            previous = at;
        }
        runs
    }

    fn segments(&mut self, painted: &Painted, ends: Vec<[Point; 2]>, stroke: Stroke) {
        let batches = painted.batches(ends.into_iter().map(|ends| self.area.clip(ends)));
        let most = self.budget() / 2 / batches.len().max(1);
        for (tone, ends) in batches {
            let runs = thinning::segments(ends, most.max(200)).into_iter().map(Vec::from).collect();
            self.stroke(runs, tone, stroke, Pen::Thin);
        }
    }

    fn guide(&mut self, painted: &Painted, ends: [Point; 2]) {
        let runs = self.runs(ends.into_iter());
        self.note_omitted(usize::from(runs.is_empty()), "line", "beyond the axes");
        self.stroke(runs, painted.tone(0), Stroke::Dashed, Pen::Thin);
    }

    fn stroke(&mut self, mut runs: Vec<Vec<Point>>, tone: Tone, stroke: Stroke, solid: Pen) {
        if stroke == Stroke::Arrow {
            let pieces = runs.iter().flat_map(|run| run.windows(2));
            let heads: Vec<_> = pieces.filter_map(|pair| arrowhead(pair[0], pair[1])).collect();
            runs.extend(heads);
        }
        let pen = if stroke == Stroke::Dashed { Pen::Dashed } else { solid };
        self.shapes.push(Shape::Lines { runs, tone, pen });
    }

    fn band(&mut self, painted: &Painted, x: &[f64], lower: &[f64], upper: &[f64]) {
        let slice = |(&x, (&lower, &upper)): (&f64, (&f64, &f64))| {
            Some([lower, upper].map(|y| point(self.x.at(x), self.y.edge_at(y))))
        };
        for (tone, slices) in painted.batches(x.iter().zip(lower.iter().zip(upper)).map(slice)) {
            for run in slices.split(|ends| !ends.iter().all(|end| end.is_finite())) {
                let inside: Vec<_> =
                    run.iter().map(|ends| ends.map(|end| self.area.nearest(end))).collect();
                let slices = match inside[..] {
                    [] => continue,
                    // A lone interval gets a width, so that it can be seen.
                    [ends] => [-3.0, 3.0].map(|by| ends.map(|end| point(end.x + by, end.y))).into(),
                    _ => thinning::slices(&inside),
                };
                self.shapes.push(Shape::Band { slices, tone });
            }
        }
    }

    /// The part of a bar that is inside the axes. In a terminal, thin lying bars take a line each,
    /// next to each other around their category's.
    pub fn bar_between(&self, [a, b]: [Point; 2], middle: f64) -> Rect {
        let bar = Rect::between(self.area.nearest(a), self.area.nearest(b));
        let is_lying = matches!(self.chart.y.scale, Scale::Categories(_));
        if !(self.medium.is_terminal()
            && is_lying
            && (0.5 * ROW..1.5 * ROW).contains(&bar.height()))
        {
            return bar;
        }
        let name = self.y.at(middle.round());
        let lane = ((bar.center().y - name) / bar.height() + 0.25).round();
        let top = ((name / ROW).floor() + lane) * ROW;
        Rect::new(bar.left, top.min(self.area.bottom - ROW).max(self.area.top), bar.width(), ROW)
    }

    fn rectangles(&mut self, painted: &Painted, corners: &[[f64; 4]]) {
        let is_below = |&[x0, y0, x1, y1]: &[f64; 4]| {
            self.x.is_below_log(x0.max(x1)) || self.y.is_below_log(y0.max(y1))
        };
        let below = corners.iter().filter(|corners| is_below(corners)).count();
        let batches = painted.batches(corners.iter().map(|&[x0, y0, x1, y1]| {
            let [a, b] =
                [(x0, y0), (x1, y1)].map(|(x, y)| point(self.x.edge_at(x), self.y.edge_at(y)));
            let is_seen = a.is_finite() && b.is_finite() && Rect::between(a, b).overlaps(self.area);
            is_seen.then(|| self.bar_between([a, b], y0.midpoint(y1)))
        }));
        self.note_omitted(below, "bar", "at or below 0, which a log axis cannot show");
        let all_start_at_0 = |axis: usize| corners.iter().all(|corners| corners[axis] == 0.0);
        let growth = match self.chart.y.scale {
            Scale::Categories(_) => Growth::Right,
            _ if all_start_at_0(1) => Growth::Up,
            _ if all_start_at_0(0) => Growth::Right,
            _ => Growth::Stacked,
        };
        let has_bars = |mark: &&Mark| matches!(mark, Mark::Rectangles(bars) if !bars.is_empty());
        let is_sheer = self.chart.marks().filter(has_bars).count() > 1;
        for (tone, rects) in batches {
            self.shapes.push(Shape::Bars {
                rects: thinning::bars(rects, 1000),
                tone,
                growth,
                is_sheer,
            });
        }
    }
}

/// Whether a line's groups also have points, which symbols along it would be taken for.
fn has_own_points(line: &Painted, layers: &[Painted]) -> bool {
    let is_points = |painted: &&Painted| matches!(painted.layer.mark, Mark::Points { .. });
    let groups = &line.group_tones;
    !groups.is_empty()
        && layers.iter().filter(is_points).any(|points| points.group_tones == *groups)
}

/// With a corner before each point, at the height of the one before.
fn stepped(points: &[Point]) -> Vec<Point> {
    let steps = points.windows(2).flat_map(|pair| [point(pair[1].x, pair[0].y), pair[1]]);
    points.first().copied().into_iter().chain(steps).collect()
}

/// A point that stands for many is darker.
fn shaded(
    points: &[(Point, usize)],
    densest: usize,
    symbol: Symbol,
    tone: Tone,
    radius: f64,
) -> Vec<Shape> {
    let opacities: &[f64] = if densest < 8 { &[0.82] } else { &[0.45, 0.6, 0.75, 0.9] };
    let tier = |count: usize| {
        ((count as f64 / (densest + 1) as f64).sqrt() * opacities.len() as f64) as usize
    };
    let shape = |(index, &opacity): (usize, &f64)| {
        let points = points.iter().filter(|&&(_, count)| tier(count) == index).map(|&(at, _)| at);
        Shape::Symbols { points: points.collect(), symbol, tone, radius, opacity }
    };
    opacities.iter().enumerate().map(shape).collect()
}

/// Differs between neighbouring pixels, or characters.
fn spot_number(at: Point, medium: Medium) -> usize {
    let (width, height) = medium.pick((1.0, 1.0), (COLUMN, ROW));
    (at.x / width) as usize + (at.y / height) as usize
}

fn arrowhead(from: Point, tip: Point) -> Option<Vec<Point>> {
    let length = from.distance(tip);
    let base = tip.towards(from, (7.0 / length).min(0.5));
    let (across, down) = (0.42 * (tip.y - base.y), 0.42 * (base.x - tip.x));
    (length > 2.0).then(|| {
        vec![point(base.x + across, base.y + down), tip, point(base.x - across, base.y - down)]
    })
}

/// Evenly spaced points of a line. Each `turn` starts elsewhere, so that close lines all show theirs.
fn milestones(runs: &[Vec<Point>], turn: usize) -> Vec<Point> {
    let spacing = 10.0 * COLUMN;
    let (mut points, mut ahead) = (Vec::new(), (turn % 5) as f64 * spacing / 5.0);
    for pair in runs.iter().flat_map(|run| run.windows(2)) {
        let length = (pair[1].x - pair[0].x).abs();
        while ahead < length {
            points.push(pair[0].towards(pair[1], ahead / length));
            ahead += spacing;
        }
        ahead -= length;
    }
    points
}
