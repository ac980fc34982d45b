//! The words of facets: a strip above each with its value, and one name for each axis of them all.

use crate::view::chart::color::Tone;
use crate::view::chart::medium::{Font, Medium};
use crate::view::chart::scene::{Anchor, Rect, Shape, Words, point};

const MOST_LINES: usize = 3;
/// Between a strip's edge and its words, in a picture.
const PADDING: f64 = 3.0;

fn lines(title: &str, width: f64, medium: Medium) -> Vec<String> {
    medium.wrap(title, font(medium), width - medium.pick(2.0 * PADDING, 0.0), MOST_LINES)
}

/// A terminal has no tint to set a title off, so there it is bold.
fn font(medium: Medium) -> Font {
    medium.pick(Font::Small, Font::Subtitle)
}

/// Of the strips of one row.
pub fn height<'t>(titles: impl Iterator<Item = &'t str>, width: f64, medium: Medium) -> f64 {
    let most = titles.map(|title| lines(title, width, medium).len()).fold(1, usize::max);
    most as f64 * medium.line_height(font(medium)) + medium.pick(2.0 * PADDING, 0.0)
}

pub fn draw(title: &str, strip: Rect, medium: Medium, shapes: &mut Vec<Shape>) {
    if !medium.is_terminal() {
        shapes.push(Shape::Raster { rect: strip, columns: 1, tones: vec![Tone::GRID] });
    }
    let (lines, step) = (lines(title, strip.width(), medium), medium.line_height(font(medium)));
    let spare = strip.height() - lines.len() as f64 * step;
    let top = strip.top + medium.pick(spare / 2.0, spare);
    for (row, line) in lines.into_iter().enumerate() {
        let at = point(strip.center().x, top + (row as f64 + 0.5) * step);
        shapes.push(Words::new(line, at, Anchor::Middle, font(medium)).into());
    }
}

/// The room that a name takes beside the axes.
pub fn name_depth(medium: Medium) -> f64 {
    medium.line_height(Font::Label) + medium.pick(6.0, 0.0)
}

/// Below `axes`. Gives the height that it takes.
pub fn lying_name(name: &str, axes: Rect, medium: Medium, shapes: &mut Vec<Shape>) -> f64 {
    if name.is_empty() {
        return 0.0;
    }
    let middle = axes.bottom + name_depth(medium) - medium.line_height(Font::Label) / 2.0;
    let text = medium.shorten(name, Font::Label, axes.width());
    shapes
        .push(Words::new(text, point(axes.center().x, middle), Anchor::Middle, Font::Label).into());
    name_depth(medium)
}

/// From `left` on, as high as the middle of `axes`.
pub fn upright_name(name: &str, left: f64, axes: Rect, medium: Medium, shapes: &mut Vec<Shape>) {
    if !name.is_empty() {
        let at = point(left + medium.line_height(Font::Label) / 2.0, axes.center().y);
        let text = medium.shorten(name, Font::Label, axes.height());
        shapes.push(
            Words { angle: 90.0, ..Words::new(text, at, Anchor::Middle, Font::Label) }.into(),
        );
    }
}
