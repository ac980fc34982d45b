//! Legends and colour bars. Both stand outside the axes, so they never cover data.

use super::axis::Ruler;
use super::bubbles::Bubble;
use super::paint::{Gradient, Painted};
use super::scale::{Domain, Projection};
use crate::view::chart::color::Tone;
use crate::view::chart::medium::{COLUMN, Font, Medium};
use crate::view::chart::scene::{
    Anchor, Edge, Growth, Pen, Point, Rect, Shape, Symbol, Words, point,
};
use crate::view::chart::{Axis, Mark, Paint, Stroke};

const MOST_ENTRIES: usize = 30;

#[derive(Clone, Default)]
pub struct Legend {
    entries: Vec<Entry>,
}

/// Without keys, a heading.
#[derive(Clone, PartialEq)]
struct Entry {
    text: String,
    keys: Vec<(Key, Tone)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Ground,
    Band,
    Bar,
    Line(Pen),
    Symbol(Symbol),
    Bubble(Bubble),
}

impl Legend {
    /// For the layers of one chart, or of each facet.
    pub fn of(charts: &[&[Painted]], medium: Medium) -> Legend {
        let mut legend = Legend::default();
        let is_marked = charts.iter().any(|layers| marks_lines(layers, medium));
        let layers = || charts.iter().copied().flatten();
        // What needs no heading comes first, so that it does not seem to stand under one.
        let (grouped, plain): (Vec<_>, Vec<_>) =
            layers().partition(|painted| matches!(painted.layer.paint, Paint::Groups { .. }));
        for painted in plain.into_iter().filter(|painted| !painted.is_graded()) {
            if let Some(label) = &painted.layer.label {
                legend.add(label, keys(painted, painted.tone(0), is_marked));
            }
        }
        let mut waiting: Vec<&Painted> =
            grouped.into_iter().filter(|painted| needs_key(painted)).collect();
        while let Some(&first) = waiting.first() {
            let alike: Vec<_> =
                waiting.extract_if(.., |other| have_one_key(first, other)).collect();
            legend.add_groups(&alike, is_marked);
        }
        for sizes in layers().filter_map(|painted| painted.sizes(medium)) {
            legend.add(&format!("{}:", sizes.label), Vec::new());
            for (text, bubble) in sizes.samples(medium) {
                let entry = Entry { text, keys: vec![(Key::Bubble(bubble), Tone::SOFT)] };
                legend.entries.extend((!legend.entries.contains(&entry)).then_some(entry));
            }
        }
        legend
    }

    /// The layers all have the same groups.
    fn add_groups(&mut self, layers: &[&Painted], is_marked: bool) {
        let painted = layers[0];
        let Paint::Groups { names, .. } = &painted.layer.paint else { return };
        let mut is_used = vec![false; names.len()];
        for other in layers {
            let Paint::Groups { codes, .. } = &other.layer.paint else { continue };
            for &code in codes.iter().filter(|&&code| (code as usize) < names.len()) {
                is_used[code as usize] = true;
            }
        }
        let used: Vec<usize> = (0..names.len()).filter(|&code| is_used[code]).collect();
        if let Some(label) = &painted.layer.label {
            let heading = Entry { text: format!("{label}:"), keys: Vec::new() };
            let is_first = |entry: &Entry| used.iter().any(|&code| names[code] == entry.text);
            let place = self.entries.iter().position(is_first).unwrap_or(self.entries.len());
            let is_headed = place < self.entries.len()
                && self.entries[..place].iter().any(|entry| entry.keys.is_empty());
            if !is_headed && !self.entries.contains(&heading) {
                self.entries.insert(place, heading);
            }
        }
        for &code in used.iter().take(MOST_ENTRIES) {
            self.add(&names[code], keys(painted, painted.group_tones[code], is_marked));
        }
        if used.len() > MOST_ENTRIES {
            self.add(&format!("and {} more", used.len() - MOST_ENTRIES), Vec::new());
        }
    }

    /// Layers that give one name to one colour share an entry.
    fn add(&mut self, text: &str, keys: Vec<(Key, Tone)>) {
        let tone = |keys: &[(Key, Tone)]| keys.first().map(|&(_, tone)| tone);
        match self
            .entries
            .iter_mut()
            .find(|entry| entry.text == text && tone(&entry.keys) == tone(&keys))
        {
            Some(entry) => {
                let has_symbol = entry.keys.iter().any(|(key, _)| matches!(key, Key::Symbol(_)));
                let is_new = |key: &(Key, Tone)| {
                    !(entry.keys.contains(key) || has_symbol && matches!(key.0, Key::Symbol(_)))
                };
                let new: Vec<_> = keys.into_iter().filter(is_new).collect();
                entry.keys.extend(new);
            }
            None => self.entries.push(Entry { text: text.to_owned(), keys }),
        }
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn includes(&self, other: &Legend) -> bool {
        other.entries.iter().all(|entry| self.entries.contains(entry))
    }

    /// Sets the entries in rows from `corner`, and gives the height that they take.
    pub fn draw(&self, corner: Point, width: f64, medium: Medium, shapes: &mut Vec<Shape>) -> f64 {
        let has_bubbles = self
            .entries
            .iter()
            .flat_map(|entry| &entry.keys)
            .any(|(key, _)| matches!(key, Key::Bubble(_)));
        let usual = if has_bubbles { 25.0 } else { 19.0 };
        let (line, space) = (medium.pick(usual, medium.line_height(Font::Small)), 2.0 * COLUMN);
        let (mut x, mut rows) = (0.0, 0.0);
        let measure = |entry: &Entry| {
            let key_width = entry.keys.iter().map(|(key, _)| key.width(medium)).fold(0.0, f64::max);
            let indent =
                if entry.keys.is_empty() { 0.0 } else { key_width + medium.pick(5.0, COLUMN) };
            let text = medium.shorten(&entry.text, Font::Small, (width - indent).min(400.0));
            (key_width, indent, indent + medium.width(&text, Font::Small), text)
        };
        for (position, entry) in self.entries.iter().enumerate() {
            let (key_width, indent, length, text) = measure(entry);
            // A heading stays with the first entry under it.
            let headed = self.entries.get(position + 1).filter(|_| entry.keys.is_empty());
            let needed = length + headed.map_or(0.0, |next| COLUMN + measure(next).2);
            if rows == 0.0 || x > 0.0 && x + needed > width {
                (x, rows) = (0.0, rows + 1.0);
            }
            let (left, middle) = (corner.x + x, corner.y + (rows - 0.5) * line);
            let rect = Rect::around(
                point(left + key_width / 2.0, middle),
                key_width,
                medium.pick(12.0, line),
            );
            shapes.extend(entry.keys.iter().map(|&(key, tone)| key.shape(rect, tone)));
            let font = if entry.keys.is_empty() { Font::Note } else { Font::Small };
            shapes.push(Words::new(text, point(left + indent, middle), Anchor::Start, font).into());
            x += length + if entry.keys.is_empty() { COLUMN } else { space };
        }
        rows * line + if rows > 0.0 { medium.pick(5.0, 0.0) } else { 0.0 }
    }
}

/// Without colour, several lines are told apart by symbols along them.
pub fn marks_lines(layers: &[Painted], medium: Medium) -> bool {
    let count = |painted: &Painted| match (&painted.layer.mark, &painted.layer.paint) {
        (Mark::Line { .. }, Paint::Groups { names, .. }) => names.len(),
        (Mark::Line { stroke: Stroke::Solid, .. }, _) => usize::from(painted.layer.label.is_some()),
        _ => 0,
    };
    !medium.has_color() && layers.iter().map(count).sum::<usize>() > 1
}

/// Words say for themselves what they are.
fn needs_key(painted: &Painted) -> bool {
    !matches!(painted.layer.mark, Mark::Labels { .. } | Mark::BarLabels { .. })
}

/// Whether two layers draw the same groups in the same way, as those of two facets do.
fn have_one_key(a: &Painted, b: &Painted) -> bool {
    let [of_a, of_b] = [a, b].map(|painted| {
        let names = match &painted.layer.paint {
            Paint::Groups { names, .. } => &names[..],
            _ => &[],
        };
        let look = keys(painted, Tone::INK, false);
        (look, &painted.layer.label, names)
    });
    of_a == of_b
}

fn keys(painted: &Painted, tone: Tone, is_marked: bool) -> Vec<(Key, Tone)> {
    let line = |stroke: &Stroke| {
        Key::Line(if *stroke == Stroke::Dashed { Pen::Dashed } else { Pen::Solid })
    };
    let keys = match &painted.layer.mark {
        Mark::Points { .. } => vec![Key::Symbol(painted.symbol(tone))],
        Mark::Line { stroke, .. } if is_marked => {
            vec![line(stroke), Key::Symbol(painted.symbol(tone))]
        }
        Mark::Line { stroke, .. }
        | Mark::Segments { stroke, .. }
        | Mark::Contours { stroke, .. } => vec![line(stroke)],
        Mark::Horizontal(_) | Mark::Vertical(_) => vec![Key::Line(Pen::Dashed)],
        Mark::Band { .. } => vec![Key::Band],
        Mark::Rectangles(_) | Mark::Labels { .. } | Mark::BarLabels { .. } => vec![Key::Bar],
        Mark::Cells { .. } | Mark::Boxes { .. } => vec![Key::Ground],
    };
    keys.into_iter().map(|key| (key, tone)).collect()
}

impl Key {
    fn width(self, medium: Medium) -> f64 {
        match self {
            Key::Symbol(_) => medium.pick(12.0, COLUMN),
            Key::Bubble(bubble) => medium.pick(2.0 * bubble.radius, COLUMN),
            Key::Bar => medium.pick(12.0, 2.0 * COLUMN),
            _ => medium.pick(20.0, 3.0 * COLUMN),
        }
    }

    fn shape(self, rect: Rect, tone: Tone) -> Shape {
        let (center, left, right) = (rect.center(), rect.left + 0.5, rect.right - 0.5);
        match self {
            Key::Ground => Shape::Raster { rect, columns: 1, tones: vec![tone.tinted()] },
            Key::Band => {
                let slices =
                    [left, right].map(|x| [point(x, rect.top + 0.5), point(x, rect.bottom - 0.5)]);
                Shape::Band { slices: slices.into(), tone }
            }
            Key::Bar => {
                Shape::Bars { rects: vec![rect], tone, growth: Growth::Up, is_sheer: false }
            }
            Key::Line(pen) => Shape::Lines {
                runs: vec![vec![point(left, center.y), point(right, center.y)]],
                tone,
                pen,
            },
            Key::Bubble(bubble) => bubble.shape(vec![center], tone),
            Key::Symbol(symbol) => {
                Shape::Symbols { points: vec![center], symbol, tone, radius: 3.6, opacity: 1.0 }
            }
        }
    }
}

pub struct ColorBar {
    gradient: Gradient,
    ruler: Ruler,
    height: f64,
    medium: Medium,
}

impl ColorBar {
    pub fn new(gradient: &Gradient, height: f64, medium: Medium) -> ColorBar {
        let axis = Axis { label: gradient.label.clone(), ..Axis::default() };
        let domain = Domain::linear(gradient.low, gradient.high);
        let ruler = Ruler::new(&axis, domain, Edge::Right, height, 8.0 * COLUMN, medium);
        ColorBar { gradient: gradient.clone(), ruler, height, medium }
    }

    /// With the gap before it.
    pub fn width(&self) -> f64 {
        4.0 * COLUMN + self.ruler.depth()
    }

    pub fn headroom(&self) -> f64 {
        self.ruler.headroom()
    }

    pub fn draw(&self, corner: Point, shapes: &mut Vec<Shape>) {
        let rect = Rect::new(corner.x + 2.0 * COLUMN, corner.y, 2.0 * COLUMN, self.height);
        let steps = (self.height / self.medium.pick(1.0, 8.0)).max(2.0) as usize;
        let tone = |step: usize| self.gradient.tone_at(step as f64 / (steps - 1) as f64);
        shapes.push(Shape::Raster {
            rect,
            columns: 1,
            tones: (0..steps).rev().map(tone).collect(),
        });
        let domain = Domain::linear(self.gradient.low, self.gradient.high);
        self.ruler.draw(
            rect,
            Projection { domain, from: rect.bottom - 0.01, to: rect.top + 0.01 },
            shapes,
        );
    }
}
