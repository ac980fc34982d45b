//! Words in boxes, and the room that those need.

use super::marks::Plot;
use super::paint::Painted;
use super::scale::Domain;
use crate::view::chart::medium::{COLUMN, Font, Medium, ROW};
use crate::view::chart::scene::{Anchor, Rect, Shape, Words, point};
use crate::view::chart::{Chart, Mark};

const WIDEST: f64 = 260.0;

impl Plot<'_> {
    pub fn boxes(&mut self, painted: &Painted, x: &[f64], y: &[f64], texts: &[String]) {
        let line_height = self.medium.line_height(Font::Small);
        for (item, ((&x, &y), text)) in x.iter().zip(y).zip(texts).enumerate() {
            let (center, (lines, width, height)) = (self.at(x, y), boxed(text, self.medium));
            if !self.area.contains(center) {
                continue;
            }
            let rect = self.on_grid(Rect::around(center, width, height));
            self.taken.push(rect);
            self.shapes.push(Shape::Plate { rect, tone: painted.tone(item) });
            let top = rect.center().y - lines.len() as f64 * line_height / 2.0;
            for (row, line) in lines.into_iter().enumerate() {
                let at = point(rect.center().x, top + (row as f64 + 0.5) * line_height);
                self.shapes.push(Words::new(line, at, Anchor::Middle, Font::Small).into());
            }
        }
    }

    /// In a terminal, moved to whole characters.
    pub fn on_grid(&self, rect: Rect) -> Rect {
        let (left, top) = ((rect.left / COLUMN).round() * COLUMN, (rect.top / ROW).round() * ROW);
        self.medium.pick(rect, Rect::new(left, top, rect.width(), rect.height()))
    }
}

/// A box's lines, width and height.
fn boxed(text: &str, medium: Medium) -> (Vec<String>, f64, f64) {
    let lines = medium.wrap(text, Font::Small, WIDEST, 12);
    let width = medium.widest(&lines, Font::Small) + 2.0 * COLUMN;
    let height =
        lines.len() as f64 * medium.line_height(Font::Small) + medium.pick(10.0, 2.0 * ROW);
    (lines, width, height)
}

/// What a chart's boxes need along one axis so as not to touch.
#[derive(Clone, Copy)]
pub struct Need {
    /// In all, with the insets.
    pub length: f64,
    /// At each end, for the boxes that would stick out there.
    pub inset: f64,
}

/// Across and up, if the chart has boxes.
pub fn room_for_boxes(
    chart: &Chart,
    [across, up]: [Domain; 2],
    medium: Medium,
) -> Option<[Need; 2]> {
    // Each as its shares of the two axes, and its size along them.
    let mut boxes: Vec<([f64; 2], [f64; 2])> = Vec::new();
    for mark in chart.marks() {
        let Mark::Boxes { x, y, texts } = mark else { continue };
        for ((&x, &y), text) in x.iter().zip(y).zip(texts) {
            let (_, width, height) = boxed(text, medium);
            boxes.push(([across.fraction(x), up.fraction(y)], [width, height]));
        }
    }
    boxes.retain(|(place, _)| place.iter().all(|fraction| (0.0..=1.0).contains(fraction)));
    boxes.sort_by(|(a, _), (b, _)| a[1].total_cmp(&b[1]).then(a[0].total_cmp(&b[0])));
    let tallest = boxes.iter().map(|(_, size)| size[1]).reduce(f64::max)?;
    let mut lengths = [0.0_f64; 2];
    for ((a, size_a), (b, size_b)) in boxes.iter().zip(&boxes[1..]) {
        if b[1] > a[1] {
            lengths[1] = lengths[1].max((tallest + medium.pick(38.0, 2.0 * ROW)) / (b[1] - a[1]));
        } else if b[0] > a[0] {
            lengths[0] = lengths[0].max((size_a[0].midpoint(size_b[0]) + COLUMN) / (b[0] - a[0]));
        }
    }
    Some([0, 1].map(|axis| {
        let length = lengths[axis].min(medium.pick(30_000.0, 6000.0));
        let sticking_out = boxes.iter().map(|(place, size)| {
            size[axis] / 2.0 + 1.0 - length * place[axis].min(1.0 - place[axis])
        });
        let inset = sticking_out.fold(0.0, f64::max);
        Need { length: length + 2.0 * inset, inset }
    }))
}
