//! A figure as a scene: its title, its legend, its charts and its notes.

mod axis;
mod boxes;
mod bubbles;
mod cells;
mod contours;
mod labels;
mod legend;
mod marks;
mod paint;
mod panel;
mod scale;
mod strips;
mod thinning;
mod ticks;
mod tiling;

use indexmap::IndexSet;

use self::legend::ColorBar;
pub use self::scale::shared_range;
pub use self::ticks::round_numbers;
use self::tiling::{Size, Tiling};
use super::medium::{Font, Medium, ROW, legible};
use super::scene::{Anchor, Point, Scene, Shape, Words, point};
use super::{Chart, Figure};

/// Around a picture.
const BORDER: f64 = 14.0;
/// A smaller picture has smaller words, rather than less room for its charts.
const LEAST_SIZE: [f64; 2] = [400.0, 260.0];
const LEAST_AXIS: f64 = 50.0;

pub fn scene(figure: &Figure, medium: Medium) -> Scene {
    lay_out(Tiling::new(figure, medium, None))
}

/// In a picture that is larger than usual both ways, everything is larger.
pub fn scene_of_size(figure: &Figure, width: Option<usize>, height: Option<usize>) -> Scene {
    let usual = scene(figure, Medium::Picture);
    let ratio = usual.width / usual.height;
    let (width, height) = match [width, height].map(|side| side.map(|pixels| pixels as f64)) {
        [Some(width), Some(height)] => (width, height),
        [Some(width), None] => {
            return Scene { frame: Some([width, (width / ratio).ceil()]), ..usual };
        }
        [None, Some(height)] => {
            return Scene { frame: Some([(height * ratio).ceil(), height]), ..usual };
        }
        [None, None] => return usual,
    };
    let within = |[across, down]: [f64; 2]| f64::min(width / across, height / down);
    let zoom = within([usual.width, usual.height]).max(within(LEAST_SIZE).min(1.0));
    let tiling = |axes_height: f64| {
        let size = Size { width: width / zoom - 2.0 * BORDER, height: height / zoom, axes_height };
        Tiling::new(figure, Medium::Picture, Some(size))
    };
    // A first try shows how much of the height the words take.
    let first = tiling(LEAST_SIZE[1]);
    let rows = first.rows().max(1) as f64;
    let axes_height = LEAST_SIZE[1] + (height / zoom - lay_out(first).height) / rows;
    Scene { frame: Some([width, height]), ..lay_out(tiling(axes_height.max(LEAST_AXIS).floor())) }
}

fn lay_out(mut tiling: Tiling) -> Scene {
    let (figure, medium) = (tiling.figure, tiling.medium);
    // The only chart's title is the figure's, and stands above the legend.
    let title = match &mut tiling.panels[..] {
        [panel] if figure.title.is_none() && figure.facet.is_none() => panel.title.take(),
        _ => figure.title.clone(),
    };
    let legend = tiling.take_common_legend();
    let fits = tiling.fits();
    let border = medium.pick(BORDER, 0.0);
    let right = border + tiling.width_of(&fits);
    let tallest = fits.iter().map(|fit| fit.height).fold(0.0, f64::max);
    let bar_height = (tallest * tiling.rows() as f64).min(medium.pick(220.0, 10.0 * ROW));
    let bars: Vec<_> = tiling
        .gradients
        .iter()
        .map(|gradient| ColorBar::new(gradient, bar_height, medium))
        .collect();
    let drawn = right - border + bars.iter().map(ColorBar::width).sum::<f64>();
    let width = drawn.max(medium.pick(360.0, tiling.width));

    let (mut shapes, mut notes, mut y) = (Vec::new(), IndexSet::new(), border);
    let title = title.unwrap_or_default();
    y += write_lines(&title, Font::Title, point(border, y), width, medium, &mut shapes);
    y += legend.draw(point(border, y), width, medium, &mut shapes);
    let (mut left, mut bars_end) = (right, y);
    for bar in &bars {
        let top = y + bar.headroom() + medium.pick(8.0, 0.0);
        bar.draw(point(left, top), &mut shapes);
        (left, bars_end) = (left + bar.width(), bars_end.max(top + bar_height));
    }
    y = tiling.draw(&fits, point(border, y), &mut shapes, &mut notes);
    y = y.max(bars_end) + if notes.is_empty() { 0.0 } else { medium.pick(6.0, 0.0) };
    for note in &notes {
        y += write_lines(note, Font::Note, point(border, y), width, medium, &mut shapes);
    }
    let (width, height) = (width + 2.0 * border, y + border);
    Scene { width, height, frame: None, summary: summary(figure), shapes }
}

/// Writes wrapped text from `corner` down, and gives the height that it takes.
fn write_lines(
    text: &str,
    font: Font,
    corner: Point,
    width: f64,
    medium: Medium,
    shapes: &mut Vec<Shape>,
) -> f64 {
    let (lines, step) = (medium.wrap(text, font, width, 4), medium.line_height(font));
    let gap = if lines.is_empty() || font == Font::Note {
        0.0
    } else {
        medium.pick(0.3 * font.size(), 0.0).round()
    };
    let height = lines.len() as f64 * step + gap;
    for (row, line) in lines.into_iter().enumerate() {
        let at = point(corner.x, corner.y + (row as f64 + 0.5) * step);
        shapes.push(Words::new(line, at, Anchor::Start, font).into());
    }
    height
}

fn summary(figure: &Figure) -> String {
    let of_chart = |chart: &Chart| match (&chart.title, &chart.x.label, &chart.y.label) {
        (Some(title), ..) => Some(title.clone()),
        (None, Some(x), Some(y)) => Some(format!("{y} against {x}")),
        (None, x, y) => x.clone().or(y.clone()),
    };
    let parts: Vec<String> = figure.charts.iter().filter_map(of_chart).take(6).collect();
    let whole = figure.title.clone().unwrap_or_else(|| parts.join("; "));
    if whole.is_empty() { "Chart".to_owned() } else { legible(&whole) }
}
