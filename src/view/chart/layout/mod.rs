//! A figure as a scene: its title, its charts in rows and columns whose axes line up, and its notes.

mod axis;
mod cells;
mod contours;
mod legend;
mod marks;
mod paint;
mod panel;
mod scale;
mod thinning;
mod ticks;
mod words;

use indexmap::IndexSet;

use self::legend::{ColorBar, Legend};
use self::paint::Gradient;
use self::panel::{Fit, Panel};
pub use self::ticks::round_numbers;
use super::medium::{COLUMN, Font, Medium, ROW, legible};
use super::scene::{Anchor, Point, Scene, Shape, Words, point};
use super::{Axis, Chart, Figure, Paint, Scale};

pub fn scene(figure: &Figure, medium: Medium) -> Scene {
    let mut tiling = Tiling::new(figure, medium);
    // The only chart's title is the figure's, and stands above the legend.
    let title = match &mut tiling.panels[..] {
        [panel] if figure.title.is_none() => panel.title.take(),
        _ => figure.title.as_deref(),
    };
    let legend = tiling.take_common_legend();
    let fits = tiling.fits();
    let columns = tiling.columns_of(&fits);
    let border = medium.pick(14.0, 0.0);
    let right =
        border + columns.iter().map(|column| column.total() + tiling.gap).sum::<f64>() - tiling.gap;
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
    y += write_lines(
        title.unwrap_or_default(),
        Font::Title,
        point(border, y),
        width,
        medium,
        &mut shapes,
    );
    y += legend.draw(point(border, y), width, medium, &mut shapes);
    let (mut left, mut bars_end) = (right, y);
    for bar in &bars {
        let top = y + bar.headroom() + medium.pick(8.0, 0.0);
        bar.draw(point(left, top), &mut shapes);
        (left, bars_end) = (left + bar.width(), bars_end.max(top + bar_height));
    }
    for (row, (panels, fits)) in
        tiling.panels.chunks(tiling.columns).zip(fits.chunks(tiling.columns)).enumerate()
    {
        y += if row == 0 { 0.0 } else { medium.pick(10.0, ROW) };
        y = tiling.draw_row(panels, fits, &columns, point(border, y), &mut shapes, &mut notes);
    }
    y = y.max(bars_end) + if notes.is_empty() { 0.0 } else { medium.pick(6.0, 0.0) };
    for note in &notes {
        y += write_lines(note, Font::Note, point(border, y), width, medium, &mut shapes);
    }
    Scene { width: width + 2.0 * border, height: y + border, summary: summary(figure), shapes }
}

/// The charts of a figure, and the tiles that they get.
struct Tiling<'a> {
    panels: Vec<Panel<'a>>,
    columns: usize,
    /// Of all tiles together. Contents that need more get it.
    width: f64,
    gap: f64,
    /// Those that all charts share.
    gradients: Vec<Gradient>,
    medium: Medium,
}

/// The widths of a column of tiles: left of the axes, inside them, and right of them.
#[derive(Clone, Copy, Default)]
struct TileWidths {
    left: f64,
    inside: f64,
    right: f64,
}

impl TileWidths {
    fn total(self) -> f64 {
        self.left + self.inside + self.right
    }
}

impl<'a> Tiling<'a> {
    fn new(figure: &'a Figure, medium: Medium) -> Tiling<'a> {
        let is_gallery = figure.charts.len() > 1 && figure.charts.iter().all(has_no_axes);
        let wanted = figure.columns.clamp(1, figure.charts.len().max(1));
        let layers = figure.charts.iter().filter(|_| is_gallery).flat_map(|chart| &chart.layers);
        let gradients = Gradient::all(layers);
        let (width, columns) = match medium {
            Medium::Picture if is_gallery => (f64::max(660.0, 76.0 * wanted as f64), wanted),
            Medium::Picture => ([660.0, 800.0, 880.0][wanted.min(3) - 1], wanted),
            Medium::Terminal(page) => {
                let beside = 12 * gradients.len();
                let room = page
                    .width
                    .min(if wanted == 1 { 80 } else { 120 })
                    .saturating_sub(beside)
                    .max(20);
                (COLUMN * room as f64, wanted.min(room / if is_gallery { 12 } else { 24 }).max(1))
            }
        };
        let width = if is_gallery || medium.is_terminal() {
            width
        } else {
            width.max(140.0 * wanted as f64)
        };
        // Empty charts only keep others in their columns.
        let charts =
            figure.charts.iter().filter(|chart| columns == wanted || !chart.layers.is_empty());
        let groups = shared_groups(figure);
        let panels = charts
            .map(|chart| Panel::new(chart, is_gallery.then_some(&gradients[..]), &groups, medium))
            .collect();
        let gap = if is_gallery { medium.pick(10.0, 2.0 * COLUMN) } else { 2.0 * COLUMN };
        let mut tiling = Tiling { panels, columns, width, gap, gradients, medium };
        tiling.hide_repeated_labels();
        tiling
    }

    fn rows(&self) -> usize {
        self.panels.len().div_ceil(self.columns)
    }

    /// An axis that repeats the one below it, or to its left, goes without words.
    fn hide_repeated_labels(&mut self) {
        for index in 0..self.panels.len() {
            let panel = &self.panels[index];
            let repeats = |other: Option<&Panel>, axis: usize| {
                other.is_some_and(|other| {
                    let [a, b] = [panel, other].map(|panel| [&panel.chart.x, &panel.chart.y][axis]);
                    let is_plain = !panel.chart.has_equal_units && !other.chart.has_equal_units;
                    is_plain && is_same_axis(a, b) && panel.domains[axis] == other.domains[axis]
                })
            };
            let left = (index % self.columns > 0).then(|| &self.panels[index - 1]);
            let shares = [repeats(self.panels.get(index + self.columns), 0), repeats(left, 1)];
            self.panels[index].shares_labels = shares;
        }
    }

    /// One legend serves all charts if it has every chart's entries.
    fn take_common_legend(&mut self) -> Legend {
        let legends = || self.panels.iter().map(|panel| &panel.legend);
        let fullest = legends().max_by_key(|legend| legend.size()).cloned().unwrap_or_default();
        let is_titled = self.panels.len() == 1 && self.panels[0].title.is_some();
        let is_rare =
            self.panels.len() > 1 && legends().filter(|legend| legend.size() > 0).count() == 1;
        if is_titled || is_rare || !legends().all(|legend| fullest.includes(legend)) {
            return Legend::default();
        }
        self.panels.iter_mut().for_each(|panel| panel.legend = Legend::default());
        fullest
    }

    /// Ticks depend on the axes' lengths, and those on the room that the ticks take, so it takes a
    /// few rounds. Axes only ever get shorter, and all get the same length.
    fn fits(&self) -> Vec<Fit> {
        let (medium, count) = (self.medium, self.columns as f64);
        let room = self.width - (count - 1.0) * self.gap;
        let tile = room / count;
        let height = match (self.columns, self.rows()) {
            (1, 1) => medium.pick(340.0, 16.0 * ROW),
            (1, 2) => medium.pick(210.0, 10.0 * ROW),
            (1, _) => medium.pick(130.0, 7.0 * ROW),
            _ if self.panels.iter().all(|panel| has_no_axes(panel.chart)) => 0.9 * tile,
            _ => medium.pick(0.68 * tile, (0.55 * tile).max(7.0 * ROW)),
        };
        let fit_all = |width: f64| {
            self.panels.iter().map(|panel| panel.fit(width, height, tile)).collect::<Vec<_>>()
        };
        let (mut width, mut fits) = (tile, fit_all(tile));
        for _ in 0..4 {
            let margins: f64 =
                self.columns_of(&fits).iter().map(|column| column.left + column.right).sum();
            let left_over = ((room - margins) / count).max(6.0 * COLUMN);
            if left_over >= width {
                break;
            }
            (width, fits) = (left_over, fit_all(left_over));
        }
        fits
    }

    fn columns_of(&self, fits: &[Fit]) -> Vec<TileWidths> {
        let mut columns = vec![TileWidths::default(); self.columns];
        for (index, fit) in fits.iter().enumerate() {
            let column = &mut columns[index % self.columns];
            column.left = column.left.max(fit.margins.left);
            column.inside = column.inside.max(fit.width);
            column.right = column.right.max(fit.margins.right);
        }
        columns
    }

    /// Gives the row's lower edge.
    fn draw_row(
        &self,
        panels: &[Panel],
        fits: &[Fit],
        columns: &[TileWidths],
        corner: Point,
        shapes: &mut Vec<Shape>,
        notes: &mut IndexSet<String>,
    ) -> f64 {
        let (mut left, mut top, mut lefts) = (corner.x, corner.y, Vec::new());
        for ((panel, fit), column) in panels.iter().zip(fits).zip(columns) {
            let indent = self.medium.pick(column.left.min(0.2 * column.total()), 0.0);
            let head = panel.head(point(left + indent, corner.y), column.total() - indent, shapes);
            top = top.max(corner.y + head + fit.margins.top);
            lefts.push(left + column.left);
            left += column.total() + self.gap;
        }
        let mut bottom = top;
        for ((panel, fit), left) in panels.iter().zip(fits).zip(lefts) {
            let subject = panel.title.filter(|_| self.panels.len() > 1);
            let is_general =
                |note: &String| self.panels.iter().all(|panel| panel.chart.notes.contains(note));
            let about = |note: String| match subject {
                Some(title) if !is_general(&note) => format!("{title}. {note}"),
                _ => note,
            };
            notes.extend(panel.draw(fit, point(left, top), shapes).into_iter().map(about));
            bottom = bottom.max(top + fit.height + fit.margins.bottom);
        }
        bottom
    }
}

/// The groups of a figure of several charts, so that one name has one colour in all.
fn shared_groups(figure: &Figure) -> IndexSet<&str> {
    let charts = figure.charts.iter().filter(|_| figure.charts.len() > 1);
    let names = charts.flat_map(|chart| &chart.layers).flat_map(|layer| match &layer.paint {
        Paint::Groups { names, .. } => &names[..],
        _ => &[],
    });
    names.map(String::as_str).collect()
}

fn has_no_axes(chart: &Chart) -> bool {
    chart.x.scale == Scale::Hidden && chart.y.scale == Scale::Hidden
}

fn is_same_axis(a: &Axis, b: &Axis) -> bool {
    a.label.is_some() && a.label == b.label && a.scale == b.scale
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
