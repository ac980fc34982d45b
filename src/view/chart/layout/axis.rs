//! An axis as it is drawn: its ticks, their labels arranged so that none collide, and its name.

use super::scale::{Domain, Projection};
use super::ticks::{Room, Tick, ticks};
use crate::view::chart::color::Tone;
use crate::view::chart::medium::{COLUMN, Font, Medium, ROW, legible};
use crate::view::chart::scene::{Anchor, Edge, Pen, Rect, Shape, Words, point};
use crate::view::chart::{Axis, Scale};

/// Of names too long to stand side by side, in degrees.
const SLANT: f64 = 40.0;
const LONGEST_SLANTED: f64 = 150.0;

pub struct Ruler {
    medium: Medium,
    edge: Edge,
    ticks: Vec<Tick>,
    is_slanted: bool,
    is_shown: bool,
    has_grid: bool,
    name: Vec<String>,
}

impl Ruler {
    /// An upright ruler's names take at most `depth` pixels across.
    pub fn new(
        axis: &Axis,
        domain: Domain,
        edge: Edge,
        length: f64,
        depth: f64,
        medium: Medium,
    ) -> Ruler {
        let is_lying = edge == Edge::Bottom;
        let name_room = if is_lying || !medium.is_terminal() {
            length + medium.pick(30.0, 0.0)
        } else {
            2.5 * depth
        };
        let mut ruler = Ruler {
            medium,
            edge,
            ticks: Vec::new(),
            is_slanted: false,
            is_shown: axis.scale != Scale::Hidden,
            has_grid: false,
            name: medium.wrap(axis.label.as_deref().unwrap_or_default(), Font::Label, name_room, 2),
        };
        match &axis.scale {
            Scale::Hidden => {}
            Scale::Categories(names) => ruler.name_categories(names, domain, length, depth),
            _ => ruler.graduate(axis, domain, length),
        }
        ruler
    }

    /// For an axis whose neighbour already says it all.
    pub fn without_words(mut self) -> Ruler {
        self.ticks.iter_mut().for_each(|tick| tick.label.clear());
        self.without_name()
    }

    pub fn without_name(self) -> Ruler {
        Ruler { name: Vec::new(), ..self }
    }

    pub fn is_slanted(&self) -> bool {
        self.is_slanted
    }

    fn graduate(&mut self, axis: &Axis, domain: Domain, length: f64) {
        let (medium, is_lying) = (self.medium, self.edge == Edge::Bottom);
        let of_label = |label: &str| match is_lying {
            true => {
                medium.widest(label.lines(), Font::Small)
                    + medium.pick((length / 20.0).clamp(8.0, 24.0), 2.0 * COLUMN)
            }
            false => medium.line_height(Font::Small),
        };
        let spacing = if is_lying { medium.pick(62.0, 72.0) } else { medium.pick(44.0, 40.0) };
        let spacing = f64::min(spacing, length / 4.0);
        self.ticks = ticks(axis, domain, &Room { length, spacing, of_label: &of_label });
        self.has_grid = true;
        for tick in &mut self.ticks {
            let mut lines: Vec<String> = tick.label.lines().map(legible).collect();
            if !is_lying {
                lines.reverse();
            }
            tick.label = lines.join(if is_lying { "\n" } else { " " });
        }
    }

    fn name_categories(&mut self, names: &[String], domain: Domain, length: f64, depth: f64) {
        let (medium, font) = (self.medium, Font::Small);
        let slot = length / (2.0 * domain.half_span().abs());
        let shown = |least: f64| {
            let stride = (least / slot - 1e-6).ceil().max(1.0);
            let places = names.iter().enumerate().step_by(stride as usize);
            let places =
                places.filter(|(place, _)| (0.0..=1.0).contains(&domain.fraction(*place as f64)));
            (places, stride * slot)
        };
        let tick = |place: usize, label: String| Tick { value: place as f64, label };
        let space = medium.pick(6.0, COLUMN);
        let words = names.iter().flat_map(|name| name.split(' '));
        let (widest, widest_word) = (medium.widest(names, font), medium.widest(words, font));
        self.ticks = if self.edge != Edge::Bottom {
            let (places, _) = shown(medium.pick(13.0, ROW));
            places.map(|(place, name)| tick(place, medium.shorten(name, font, depth))).collect()
        } else if (widest_word + space <= slot && widest <= 2.2 * slot) || widest <= 3.0 * COLUMN {
            let (places, room) = shown(widest_word + space);
            let wrapped = |name: &str| medium.wrap(name, font, room - space + 0.01, 3).join("\n");
            places.map(|(place, name)| tick(place, wrapped(name))).collect()
        } else if medium.is_terminal() {
            // Letters cannot slant here, so neighbours take turns on up to three rows.
            let rows = ((widest + 2.0 * space) / slot).ceil().min(3.0);
            let (places, room) = shown(3.0 * COLUMN);
            let room = (rows * room - 2.0 * space).min(24.0 * COLUMN);
            let staggered = |(turn, (place, name)): (usize, (usize, &String))| {
                tick(place, "\n".repeat(turn % rows as usize) + &medium.shorten(name, font, room))
            };
            places.enumerate().map(staggered).collect()
        } else {
            self.is_slanted = true;
            let (places, _) = shown(17.0);
            places
                .map(|(place, name)| tick(place, medium.shorten(name, font, LONGEST_SLANTED)))
                .collect()
        };
    }

    /// The room that it takes away from its edge.
    pub fn depth(&self) -> f64 {
        let beside = if self.has_name_above() { 0.0 } else { self.name_height() };
        self.labels_depth() + beside
    }

    /// The room that it takes above the chart.
    pub fn headroom(&self) -> f64 {
        if self.has_name_above() { self.name_height() } else { 0.0 }
    }

    /// How far the labels of a lying ruler stick out to the left and to the right.
    pub fn overhang(&self, domain: Domain, length: f64) -> (f64, f64) {
        self.ticks.iter().fold((0.0, 0.0), |(left, right), tick| {
            let width = self.medium.widest(tick.label.lines(), Font::Small);
            let before =
                if self.is_slanted { width * SLANT.to_radians().cos() } else { width / 2.0 };
            let after = if self.is_slanted { 0.0 } else { before };
            let at = domain.fraction(tick.value) * length;
            (f64::max(left, before - at), f64::max(right, at + after - length))
        })
    }

    fn has_name_above(&self) -> bool {
        self.medium.is_terminal() && self.edge != Edge::Bottom
    }

    fn name_height(&self) -> f64 {
        let gap = if self.name.is_empty() { 0.0 } else { self.medium.pick(6.0, 0.0) };
        gap + self.name.len() as f64 * self.medium.line_height(Font::Label)
    }

    /// From the edge to the labels.
    fn offset(&self) -> f64 {
        self.medium.pick(7.0, if self.edge == Edge::Bottom { ROW } else { 2.0 * COLUMN })
    }

    fn labels_depth(&self) -> f64 {
        let labels = || self.ticks.iter().map(|tick| &tick.label);
        let (widest, line) =
            (self.medium.widest(labels(), Font::Small), self.medium.line_height(Font::Small));
        let lines = labels().map(|label| label.lines().count()).max().unwrap_or(0);
        match self.edge {
            _ if !self.is_shown => 0.0,
            Edge::Bottom if self.is_slanted => {
                (self.offset() + widest * SLANT.to_radians().sin() + 0.75 * line).ceil()
            }
            Edge::Bottom => self.offset() + lines as f64 * line,
            _ => self.offset() + widest.ceil(),
        }
    }

    pub fn grid(&self, area: Rect, along: Projection) -> Option<Shape> {
        let line = |tick: &Tick| match (self.edge, along.at(tick.value)) {
            (Edge::Bottom, x) => vec![point(x, area.top), point(x, area.bottom)],
            (_, y) => vec![point(area.left, y), point(area.right, y)],
        };
        let runs = self.ticks.iter().map(line).collect();
        self.has_grid.then_some(Shape::Lines { runs, tone: Tone::GRID, pen: Pen::Grid })
    }

    pub fn draw(&self, area: Rect, along: Projection, shapes: &mut Vec<Shape>) {
        if self.is_shown {
            let ticks = self.ticks.iter().map(|tick| along.at(tick.value)).collect();
            shapes.push(Shape::Ruler { area, edge: self.edge, ticks });
        }
        for tick in &self.ticks {
            for (row, line) in tick.label.lines().enumerate().filter(|(_, line)| !line.is_empty()) {
                shapes.push(self.label(line, row, area, along.at(tick.value)).into());
            }
        }
        shapes.extend(
            self.name.iter().enumerate().map(|(row, line)| self.name_line(line, row, area).into()),
        );
    }

    fn label(&self, text: &str, row: usize, area: Rect, at: f64) -> Words {
        let below = area.bottom + self.offset();
        let middle = below + (row as f64 + 0.5) * self.medium.line_height(Font::Small);
        let (place, anchor) = match self.edge {
            Edge::Left => (point(area.left - self.offset(), at), Anchor::End),
            Edge::Right => (point(area.right + self.offset(), at), Anchor::Start),
            Edge::Bottom if self.is_slanted => (point(at + 2.0, below + 3.0), Anchor::End),
            Edge::Bottom => (point(at, middle), Anchor::Middle),
        };
        let angle = if self.is_slanted { SLANT } else { 0.0 };
        Words { angle, ..Words::new(text, place, anchor, Font::Small) }
    }

    fn name_line(&self, text: &str, row: usize, area: Rect) -> Words {
        let step = (row as f64 + 0.5) * self.medium.line_height(Font::Label);
        let (center, beyond) = (area.center(), self.labels_depth() + self.medium.pick(6.0, 0.0));
        let above = area.top - self.headroom() + step;
        let (place, anchor, angle) = match (self.edge, self.has_name_above()) {
            (Edge::Bottom, _) => {
                (point(center.x, area.bottom + beyond + step), Anchor::Middle, 0.0)
            }
            (Edge::Left, true) => (point(area.left - beyond, above), Anchor::Start, 0.0),
            (Edge::Right, true) => (point(area.right + beyond, above), Anchor::End, 0.0),
            (Edge::Left, false) => {
                (point(area.left - self.depth() + step, center.y), Anchor::Middle, 90.0)
            }
            (Edge::Right, false) => {
                (point(area.right + beyond + step, center.y), Anchor::Middle, 90.0)
            }
        };
        Words { angle, ..Words::new(text, place, anchor, Font::Label) }
    }
}
