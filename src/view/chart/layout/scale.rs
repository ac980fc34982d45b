//! The stretch of an axis that a chart shows, and the way from there to pixels.

use crate::data::date::DAY;
use crate::view::chart::positions::Direction;
use crate::view::chart::{Chart, Mark, Scale};

/// Beyond this share of their size, floats are too close to have ticks between them.
const FINEST: f64 = 1e-14;
const SMALLEST_SPAN: f64 = 1e-300;
/// Far outside any picture, and small enough to compute with.
const FARTHEST: f64 = 1e9;

#[derive(Clone, Copy, PartialEq)]
pub struct Domain {
    /// On a log axis these are logarithms.
    start: f64,
    end: f64,
    is_log: bool,
    /// Whether showing more would be wrong, as beyond an image's edge.
    pub is_fixed: bool,
    /// Whether its dates have no times of day.
    pub is_daily: bool,
}

impl Domain {
    pub fn linear(start: f64, end: f64) -> Domain {
        Domain { start, end, is_log: false, is_fixed: true, is_daily: false }.opened(&Scale::Linear)
    }

    /// The one for all these charts, of which there is at least one.
    pub fn of(charts: &[Chart], direction: Direction) -> Domain {
        let axis = charts[0].axis(direction);
        let is_daily = axis.scale == Scale::Dates && has_whole_days(charts, direction);
        let unit =
            Domain { is_log: axis.scale == Scale::Log, is_daily, ..Domain::linear(0.0, 1.0) };
        let range = axis.range.map(|(start, end)| (unit.warp(start), unit.warp(end)));
        match (range, &axis.scale) {
            (Some((start, end)), _) if start.is_finite() && end.is_finite() => {
                Domain { start, end, ..unit }.opened(&axis.scale)
            }
            (_, Scale::Categories(names)) => Domain::linear(-0.5, names.len().max(1) as f64 - 0.5),
            _ => unit.covering(charts, direction),
        }
    }

    /// The layers' extent, with a margin except at the foot of bars and the edge of a grid.
    fn covering(self, charts: &[Chart], direction: Direction) -> Domain {
        let (mut low, mut high, mut walls) = (f64::INFINITY, f64::NEG_INFINITY, Vec::new());
        let marks = || charts.iter().flat_map(Chart::marks);
        // Boxes get the room that they need in pixels.
        let has_boxes = marks().any(|mark| matches!(mark, Mark::Boxes { .. }));
        let mut margins = [if has_boxes { 0.0 } else { 0.04 }; 2];
        for mark in marks() {
            mark.each_position(direction, |&position| {
                if position.is_finite() && (position > 0.0 || !self.is_log) {
                    (low, high) = (low.min(position), high.max(position));
                }
            });
            match mark {
                Mark::Cells { .. } | Mark::Contours { .. } => {
                    mark.each_position(direction, |&edge| walls.push(edge))
                }
                Mark::Rectangles(_) if self.is_log => margins[0] = 0.12,
                Mark::Rectangles(_) => walls.push(0.0),
                Mark::Labels { .. } if !has_boxes => margins = [0.09; 2],
                Mark::BarLabels { is_lying, is_inside: false, .. }
                    if *is_lying == (direction == Direction::X) =>
                {
                    let is_small = charts.len() > 1;
                    margins = [direction.pick(0.13, 0.09) * if is_small { 2.0 } else { 1.0 }; 2]
                }
                _ => {}
            }
        }
        if low > high {
            return Domain { is_fixed: false, ..self };
        }
        let is_bars_only = low == 0.0 && high == 0.0 && !walls.is_empty();
        let (start, end) =
            if is_bars_only { (0.0, 1.0) } else { (self.warp(low), self.warp(high)) };
        let margin = |edge, fraction| if walls.contains(&edge) { 0.0 } else { fraction };
        Domain { start, end, is_fixed: charts.iter().any(Chart::has_cells), ..self }
            .opened(&charts[0].axis(direction).scale)
            .widened(margin(low, margins[0]), margin(high, margins[1]))
    }

    /// Gives constant data some room.
    fn opened(self, scale: &Scale) -> Domain {
        let size = self.start.abs().max(self.end.abs());
        if self.half_span().abs()
            > (FINEST * size).max(if self.is_log { FINEST } else { SMALLEST_SPAN })
        {
            return self;
        }
        let reach = match scale {
            Scale::Dates => DAY.max(1e-3 * size),
            _ if self.is_log || size < 1e3 * SMALLEST_SPAN => 1.0,
            Scale::Whole => (1e-3 * size).max(1.0),
            _ => 0.1 * size,
        };
        self.between(self.start - reach, self.start + reach)
    }

    /// Longer at each end by a share of its length.
    pub fn widened(self, before: f64, after: f64) -> Domain {
        let half = self.half_span();
        self.between(self.start - 2.0 * before * half, self.end + 2.0 * after * half)
    }

    fn between(self, start: f64, end: f64) -> Domain {
        let (start, end) = (start.clamp(f64::MIN, f64::MAX), end.clamp(f64::MIN, f64::MAX));
        Domain { start, end, ..self }
    }

    /// Half, so that it cannot overflow.
    pub fn half_span(self) -> f64 {
        self.end / 2.0 - self.start / 2.0
    }

    /// The least and the greatest value that it shows.
    pub fn bounds(self) -> (f64, f64) {
        let value = |at: f64| if self.is_log { 10_f64.powf(at).clamp(1e-307, 1e308) } else { at };
        (value(self.start.min(self.end)), value(self.start.max(self.end)))
    }

    /// 0 at the start and 1 at the end. Not finite for a value that has no place.
    pub fn fraction(self, value: f64) -> f64 {
        let at = self.warp(value);
        let fraction = (at / 2.0 - self.start / 2.0) / self.half_span();
        if at.is_finite() { fraction.clamp(-FARTHEST, FARTHEST) } else { f64::NAN }
    }

    fn warp(self, value: f64) -> f64 {
        if self.is_log { value.log10() } else { value }
    }
}

/// The ends of an axis that holds all these charts, unless its categories settle those.
pub fn shared_range(charts: &[Chart], direction: Direction) -> Option<(f64, f64)> {
    let has_names = matches!(charts.first()?.axis(direction).scale, Scale::Categories(_));
    (!has_names).then(|| Domain::of(charts, direction).bounds())
}

/// Whether it has positions, and all are midnights or the sides of bars about as wide as a day.
fn has_whole_days(charts: &[Chart], direction: Direction) -> bool {
    let mut are_whole = None;
    let mut note = |is_whole: bool| are_whole = Some(is_whole && are_whole != Some(false));
    for mark in charts.iter().flat_map(Chart::marks) {
        match mark {
            Mark::BarLabels { .. } => {}
            Mark::Rectangles(bars) => bars.iter().for_each(|[x0, y0, x1, y1]| {
                note(direction.pick(x1 - x0, y1 - y0).abs() >= DAY / 2.0)
            }),
            _ => {
                mark.each_position(direction, |moment| note(moment.is_nan() || moment % DAY == 0.0))
            }
        }
    }
    are_whole == Some(true)
}

/// A domain laid along a stretch of pixels.
#[derive(Clone, Copy)]
pub struct Projection {
    pub domain: Domain,
    pub from: f64,
    pub to: f64,
}

impl Projection {
    pub fn at(self, value: f64) -> f64 {
        self.from + self.domain.fraction(value) * (self.to - self.from)
    }

    /// For the edge of an area, which runs off the chart where it is infinite or below a log axis.
    pub fn edge_at(self, value: f64) -> f64 {
        let least = if self.domain.is_log { f64::MIN_POSITIVE } else { f64::MIN };
        self.at(value.clamp(least, f64::MAX))
    }

    pub fn is_below_log(self, value: f64) -> bool {
        self.domain.is_log && value <= 0.0
    }
}
