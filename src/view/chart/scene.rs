//! A picture as plain shapes, in pixels from its top left corner.

use super::color::Tone;
use super::medium::Font;

#[derive(Default)]
pub struct Scene {
    pub width: f64,
    pub height: f64,
    /// The width and the height of a picture that it is scaled to fill.
    pub frame: Option<[f64; 2]>,
    /// What it shows, for someone who cannot see it.
    pub summary: String,
    /// Later ones lie on top.
    pub shapes: Vec<Shape>,
}

pub enum Shape {
    Lines {
        runs: Vec<Vec<Point>>,
        tone: Tone,
        pen: Pen,
    },
    /// A see-through area, through the ends of upright slices.
    Band {
        slices: Vec<[Point; 2]>,
        tone: Tone,
    },
    Bars {
        rects: Vec<Rect>,
        tone: Tone,
        growth: Growth,
        is_sheer: bool,
    },
    Symbols {
        points: Vec<Point>,
        symbol: Symbol,
        tone: Tone,
        radius: f64,
        opacity: f64,
    },
    /// Equal cells, row by row from the top.
    Raster {
        rect: Rect,
        columns: usize,
        tones: Vec<Tone>,
    },
    /// An outlined box that hides what is under it.
    Plate {
        rect: Rect,
        tone: Tone,
    },
    /// An axis along one edge of `area`, with marks at `ticks`.
    Ruler {
        area: Rect,
        edge: Edge,
        ticks: Vec<f64>,
    },
    Words(Words),
}

/// Where bars have their free end.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    Up,
    Right,
    /// Some stand on others.
    Stacked,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pen {
    Grid,
    Thin,
    Solid,
    Dashed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Symbol {
    Circle,
    Triangle,
    Square,
    Diamond,
    Wedge,
    Plus,
    Star,
    /// Lesser circles, for a medium that cannot heed a radius.
    Middling,
    Small,
    /// The smallest dot that the medium has.
    Speck,
    Ring,
    Cross,
}

impl Symbol {
    /// Seven shapes against ten colours: a pair comes back only after seventy groups.
    pub fn of_series(index: usize) -> Symbol {
        use Symbol::*;
        [Circle, Triangle, Square, Diamond, Wedge, Plus, Star][index % 7]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Left,
    Right,
    Bottom,
}

/// One line of text.
pub struct Words {
    pub text: String,
    /// Halfway up the line.
    pub at: Point,
    pub anchor: Anchor,
    pub font: Font,
    pub tone: Tone,
    /// In degrees, against the clock.
    pub angle: f64,
    /// Whether a pale rim sets it off from the marks behind it.
    pub has_halo: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Words {
    pub fn new(text: impl Into<String>, at: Point, anchor: Anchor, font: Font) -> Words {
        let tone = if font == Font::Note { Tone::SOFT } else { Tone::INK };
        Words { text: text.into(), at, anchor, font, tone, angle: 0.0, has_halo: false }
    }
}

impl From<Words> for Shape {
    fn from(words: Words) -> Shape {
        Shape::Words(words)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Point {
    pub fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }

    pub fn distance(self, other: Point) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    pub fn towards(self, other: Point, fraction: f64) -> Point {
        point(self.x + fraction * (other.x - self.x), self.y + fraction * (other.y - self.y))
    }
}

#[derive(Clone, Copy)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn new(left: f64, top: f64, width: f64, height: f64) -> Rect {
        Rect { left, top, right: left + width, bottom: top + height }
    }

    pub fn between(a: Point, b: Point) -> Rect {
        Rect { left: a.x.min(b.x), top: a.y.min(b.y), right: a.x.max(b.x), bottom: a.y.max(b.y) }
    }

    pub fn around(center: Point, width: f64, height: f64) -> Rect {
        Rect::new(center.x - width / 2.0, center.y - height / 2.0, width, height)
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn center(self) -> Point {
        point(self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn contains(self, at: Point) -> bool {
        (self.left..=self.right).contains(&at.x) && (self.top..=self.bottom).contains(&at.y)
    }

    /// The point of it that is closest to `to`.
    pub fn nearest(self, to: Point) -> Point {
        point(to.x.max(self.left).min(self.right), to.y.max(self.top).min(self.bottom))
    }

    pub fn overlaps(self, other: Rect) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    pub fn union(self, other: Rect) -> Rect {
        Rect {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// The part of a segment that lies inside.
    pub fn clip(self, [from, to]: [Point; 2]) -> Option<[Point; 2]> {
        if self.contains(from) && self.contains(to) {
            return Some([from, to]);
        }
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for (start, end, low, high) in
            [(from.x, to.x, self.left, self.right), (from.y, to.y, self.top, self.bottom)]
        {
            if !(start + end).is_finite() || start.max(end) < low || start.min(end) > high {
                return None;
            }
            if start != end {
                let (a, b) = ((low - start) / (end - start), (high - start) / (end - start));
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            }
        }
        (enter <= leave).then(|| [from.towards(to, enter), from.towards(to, leave)])
    }
}
