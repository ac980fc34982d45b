//! Heat maps, images and regions: cells as a raster no finer than the medium can show.

use std::ops::Range;

use super::marks::Plot;
use super::paint::Painted;
use crate::view::chart::Paint;
use crate::view::chart::color::{Role, Tone};
use crate::view::chart::medium::{COLUMN, Font, ROW, legible};
use crate::view::chart::scene::{Anchor, Rect, Shape, Words, point};

impl Plot<'_> {
    pub fn cells(
        &mut self,
        painted: &Painted,
        [x0, y0, x1, y1]: [f64; 4],
        columns: usize,
        texts: &[String],
    ) {
        let count = match &painted.layer.paint {
            Paint::Groups { codes, .. } => codes.len(),
            Paint::Amounts { values, .. } => values.len(),
            Paint::Pixels(colors) => colors.len(),
            _ => texts.len().max(columns),
        };
        let (first, last) = (self.at(x0, y0), self.at(x1, y1));
        let rect = Rect::between(self.area.nearest(first), self.area.nearest(last));
        let rows = count.checked_div(columns).unwrap_or(0);
        if rows == 0
            || !first.is_finite()
            || !last.is_finite()
            || rect.width() * rect.height() == 0.0
        {
            return;
        }
        let tone = |item: usize| match painted.tone(item) {
            tone if !painted.is_graded() => tone.tinted(),
            Tone::MUTED => Tone::BLANK,
            tone => tone,
        };
        let (dot_width, dot_height) = self.medium.pick((1.0, 1.0), (COLUMN, ROW / 2.0));
        let across = samples(columns, [first.x, last.x], [rect.left, rect.right], dot_width);
        let down = samples(rows, [first.y, last.y], [rect.top, rect.bottom], dot_height);
        let blend = |rows: &Range<usize>, cells: &Range<usize>| {
            blended(
                rows.clone()
                    .flat_map(|row| cells.clone().map(move |cell| row * columns + cell))
                    .map(tone),
            )
        };
        let tones =
            down.iter().flat_map(|rows| across.iter().map(|cells| blend(rows, cells))).collect();
        self.shapes.push(Shape::Raster { rect, columns: across.len(), tones });

        let (width, height) =
            ((last.x - first.x) / columns as f64, (last.y - first.y) / rows as f64);
        let is_tall_enough = height.abs() + 0.1 >= self.medium.pick(Font::Small.size(), ROW);
        if !is_tall_enough
            || self.medium.widest(texts, Font::Small) + self.medium.pick(1.0, COLUMN / 2.0)
                > width.abs()
        {
            return self.note_omitted(texts.len(), "value", "as text, for want of room");
        }
        for (item, text) in texts.iter().enumerate() {
            let (column, row) = ((item % columns) as f64 + 0.5, (item / columns) as f64 + 0.5);
            let at = point(first.x + column * width, first.y + row * height);
            if self.area.contains(at) {
                let words = Words::new(legible(text), at, Anchor::Middle, Font::Small);
                self.shapes.push(Words { tone: tone(item).contrasting(), ..words }.into());
            }
        }
    }
}

/// The cells that each sample covers, from `near` to `far`, when `count` of them lie from `first` to
/// `last`. Samples are the cells themselves where those are all in view and larger than a dot.
fn samples(
    count: usize,
    [first, last]: [f64; 2],
    [near, far]: [f64; 2],
    dot: f64,
) -> Vec<Range<usize>> {
    let dots = ((far - near) / dot).round().max(1.0) as usize;
    let is_whole = (last - first).abs() - (far - near) < 0.5;
    let samples = if is_whole { count.min(dots) } else { dots };
    let cell_at = |sample: usize| {
        let pixel = near + (far - near) * sample as f64 / samples as f64;
        ((pixel - first) / (last - first) * count as f64).clamp(0.0, count as f64)
    };
    let covered = |sample: usize| {
        let (a, b) = (cell_at(sample), cell_at(sample + 1));
        let (start, end) = (a.min(b).round() as usize, a.max(b).round() as usize);
        let middle = (a.midpoint(b) as usize).min(count - 1);
        if start < end { start..end } else { middle..middle + 1 }
    };
    (0..samples).map(covered).collect()
}

/// The mean of levels. Groups do not mix, so of them it is the first.
fn blended(tones: impl Iterator<Item = Tone>) -> Tone {
    let (mut sums, mut count, mut other) = ([0_usize; 4], 0, None);
    for tone in tones {
        if let (Role::Level(level), [red, green, blue]) = (tone.role, tone.color) {
            sums.iter_mut()
                .zip([red, green, blue, level])
                .for_each(|(sum, part)| *sum += usize::from(part));
            count += 1;
        } else {
            other.get_or_insert(tone);
        }
    }
    if count == 0 {
        return other.unwrap_or(Tone::BLANK);
    }
    let [red, green, blue, level] = sums.map(|sum| (sum / count) as u8);
    Tone { role: Role::Level(level), color: [red, green, blue] }
}
