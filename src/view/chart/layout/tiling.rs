//! The charts of a figure in rows and columns whose axes line up.

use indexmap::IndexSet;

use super::bubbles::SIZES_OMITTED;
use super::legend::{ColorBar, Legend};
use super::paint::{Gradient, Palette};
use super::panel::{Fit, Offer, Panel, Setting};
use super::scale::Domain;
use super::{strips, write_lines};
use crate::view::chart::medium::{COLUMN, Font, Medium, ROW};
use crate::view::chart::positions::Direction;
use crate::view::chart::scene::{Point, Rect, Shape, point};
use crate::view::chart::{Axis, Chart, Figure, Scale};

/// Width over height.
const TILE_SHAPE: f64 = 1.1;

/// What a picture of a given size leaves for its charts.
#[derive(Clone, Copy)]
pub struct Size {
    /// Of all tiles and colour bars.
    pub width: f64,
    /// Of the whole picture.
    pub height: f64,
    /// Of each row.
    pub axes_height: f64,
}

impl Size {
    /// Those that give the largest tiles of a pleasant shape.
    fn columns_for(self, tiles: usize) -> usize {
        let side = |columns: &usize| {
            let (across, down) = (*columns as f64, tiles.div_ceil(*columns) as f64);
            f64::min(self.width / across / TILE_SHAPE, self.height / down)
        };
        (1..=tiles).max_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or(1)
    }
}

pub struct Tiling<'a> {
    pub figure: &'a Figure,
    pub panels: Vec<Panel<'a>>,
    /// Of all tiles together. Contents that need more get it.
    pub width: f64,
    /// Those that all charts share.
    pub gradients: Vec<Gradient>,
    pub medium: Medium,
    columns: usize,
    gap: f64,
    axes_height: Option<f64>,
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
    pub fn new(figure: &'a Figure, medium: Medium, size: Option<Size>) -> Tiling<'a> {
        let facets =
            Some(&figure.charts[..]).filter(|charts| figure.facet.is_some() && !charts.is_empty());
        let is_gallery = figure.charts.len() > 1 && figure.charts.iter().all(has_no_axes);
        let shares_gradients = is_gallery || facets.is_some();
        let wanted = match (figure.columns, facets, size) {
            (0, Some(facets), Some(size)) => size.columns_for(facets.len()),
            (0, Some(facets), None) => Figure::usual_columns(facets.len()),
            (columns, ..) => columns.clamp(1, figure.charts.len().max(1)),
        };
        let charts = figure.charts.iter().filter(|_| shares_gradients);
        let gradients = Gradient::all(charts.flat_map(|chart| &chart.layers));
        let (width, columns) = match (medium, size) {
            (_, Some(size)) => {
                let bar = |gradient| ColorBar::new(gradient, size.axes_height, medium).width();
                (size.width - gradients.iter().map(bar).sum::<f64>(), wanted)
            }
            (Medium::Picture, _) if is_gallery => (f64::max(660.0, 76.0 * wanted as f64), wanted),
            (Medium::Picture, _) => {
                (f64::max([660.0, 800.0, 880.0][wanted.min(3) - 1], 140.0 * wanted as f64), wanted)
            }
            (Medium::Terminal(page), _) => {
                let beside = 12 * gradients.len();
                let room = page
                    .width
                    .min(if wanted == 1 { 80 } else { 120 })
                    .saturating_sub(beside)
                    .max(20);
                (COLUMN * room as f64, wanted.min(room / if is_gallery { 12 } else { 24 }).max(1))
            }
        };
        let domains = |charts| [Direction::X, Direction::Y].map(|along| Domain::of(charts, along));
        let (palette, shared) = (Palette::of(&figure.charts), facets.map(domains));
        let panel = |chart: &'a Chart| {
            let setting = Setting {
                title: figure.title_of(chart),
                facets,
                domains: shared.unwrap_or_else(|| domains(std::slice::from_ref(chart))),
                gradients: shares_gradients.then_some(&gradients[..]),
                palette: &palette,
            };
            Panel::new(chart, setting, medium)
        };
        // Empty charts only keep others in their columns.
        let is_kept =
            |chart: &&Chart| columns == wanted || facets.is_some() || !chart.layers.is_empty();
        let panels = figure.charts.iter().filter(is_kept).map(panel).collect();
        let gap = match facets {
            Some(_) => medium.pick(6.0, COLUMN),
            None if is_gallery => medium.pick(10.0, 2.0 * COLUMN),
            None => 2.0 * COLUMN,
        };
        let axes_height = size.map(|size| size.axes_height);
        let mut tiling =
            Tiling { figure, panels, width, gradients, medium, columns, gap, axes_height };
        tiling.hide_repeated_labels();
        tiling
    }

    pub fn rows(&self) -> usize {
        self.panels.len().div_ceil(self.columns)
    }

    fn has_facets(&self) -> bool {
        self.figure.facet.is_some()
    }

    /// The names of the x and y axes that facets share.
    fn shared_names(&self) -> [&'a str; 2] {
        let chart = self.figure.charts.first().filter(|_| self.has_facets());
        [Direction::X, Direction::Y].map(|along| {
            chart.and_then(|chart| chart.axis(along).label.as_deref()).unwrap_or_default()
        })
    }

    /// The room for a shared name to the left of all tiles. A terminal has it above them.
    fn indent(&self) -> f64 {
        let has_room = !self.shared_names()[1].is_empty() && !self.medium.is_terminal();
        if has_room { strips::name_depth(self.medium) } else { 0.0 }
    }

    /// An axis that repeats the one below it, or to its left, goes without words.
    fn hide_repeated_labels(&mut self) {
        for index in 0..self.panels.len() {
            let panel = &self.panels[index];
            let repeats = |other: Option<&Panel>, axis: usize| {
                other.is_some_and(|other| {
                    let [a, b] = [panel, other].map(|panel| [&panel.chart.x, &panel.chart.y][axis]);
                    let is_plain = !panel.chart.has_equal_units && !other.chart.has_equal_units;
                    let is_same = is_same_axis(a, b) && panel.domains[axis] == other.domains[axis];
                    self.has_facets() || is_plain && is_same
                })
            };
            let left = (index % self.columns > 0).then(|| &self.panels[index - 1]);
            let shares = [repeats(self.panels.get(index + self.columns), 0), repeats(left, 1)];
            self.panels[index].shares_labels = shares;
        }
    }

    /// One legend serves all charts if it has every chart's entries.
    pub fn take_common_legend(&mut self) -> Legend {
        if self.has_facets() {
            let layers = self.panels.iter().map(|panel| &panel.layers[..]);
            return Legend::of(&Vec::from_iter(layers), self.medium);
        }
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
    pub fn fits(&self) -> Vec<Fit> {
        let (medium, count) = (self.medium, self.columns as f64);
        let room = self.width - self.indent() - (count - 1.0) * self.gap;
        let tile = room / count;
        let height = match (self.columns, self.rows()) {
            (1, 1) => medium.pick(340.0, 16.0 * ROW),
            (1, 2) => medium.pick(210.0, 10.0 * ROW),
            (1, _) => medium.pick(130.0, 7.0 * ROW),
            _ if self.panels.iter().all(|panel| has_no_axes(panel.chart)) => 0.9 * tile,
            (_, 1) if self.has_facets() => medium.pick((0.68 * tile).max(240.0), 12.0 * ROW),
            _ => medium.pick(0.68 * tile, (0.55 * tile).max(7.0 * ROW)),
        };
        let (height, is_firm) = (self.axes_height.unwrap_or(height), self.axes_height.is_some());
        // Only the first column of facets has names.
        let names = f64::max(0.36 * tile, if self.has_facets() { 0.26 * room } else { 0.0 });
        let fit_all = |width: f64| {
            let offer = Offer { width, height, is_firm, names };
            self.panels.iter().map(|panel| panel.fit(offer)).collect::<Vec<_>>()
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

    pub fn width_of(&self, fits: &[Fit]) -> f64 {
        let tiles: f64 = self.columns_of(fits).iter().map(|column| column.total() + self.gap).sum();
        self.indent() + tiles - self.gap
    }

    /// Gives the lower edge.
    pub fn draw(
        &self,
        fits: &[Fit],
        corner: Point,
        shapes: &mut Vec<Shape>,
        notes: &mut IndexSet<String>,
    ) -> f64 {
        let (medium, columns, [x_name, y_name]) =
            (self.medium, self.columns_of(fits), self.shared_names());
        let (left, mut y) = (corner.x + self.indent(), corner.y);
        if medium.is_terminal() {
            y += write_lines(y_name, Font::Label, corner, self.width, medium, shapes);
        }
        let rows = self.panels.chunks(self.columns).zip(fits.chunks(self.columns));
        for (row, (panels, fits)) in rows.enumerate() {
            let gap =
                if self.has_facets() { medium.pick(3.0, 0.0) } else { medium.pick(10.0, ROW) };
            y += if row == 0 { 0.0 } else { gap };
            y = self.draw_row(panels, fits, &columns, point(left, y), shapes, notes);
        }
        let axes = Rect {
            left: left + columns[0].left,
            top: corner.y,
            right: corner.x + self.width_of(fits) - columns[self.columns - 1].right,
            bottom: y,
        };
        if !medium.is_terminal() {
            strips::upright_name(y_name, corner.x, axes, medium, shapes);
        }
        y + strips::lying_name(x_name, axes, medium, shapes)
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
        let titles = || panels.iter().map(|panel| panel.title.as_deref().unwrap_or_default());
        let strip = strips::height(titles(), columns[0].inside, self.medium);
        for (((panel, fit), column), title) in panels.iter().zip(fits).zip(columns).zip(titles()) {
            let indent = self.medium.pick(column.left.min(0.2 * column.total()), 0.0);
            let head = if self.has_facets() {
                let rect = Rect::new(left + column.left, corner.y, column.inside, strip);
                strips::draw(title, rect, self.medium, shapes);
                strip
            } else {
                panel.head(point(left + indent, corner.y), column.total() - indent, shapes)
            };
            top = top.max(corner.y + head + fit.margins.top);
            lefts.push(left + column.left);
            left += column.total() + self.gap;
        }
        let mut bottom = top;
        for ((panel, fit), left) in panels.iter().zip(fits).zip(lefts) {
            let subject = panel.title.as_ref().filter(|_| self.panels.len() > 1);
            let is_general = |note: &String| {
                note == SIZES_OMITTED
                    || self.panels.iter().all(|panel| panel.chart.notes.contains(note))
            };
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

fn has_no_axes(chart: &Chart) -> bool {
    chart.x.scale == Scale::Hidden && chart.y.scale == Scale::Hidden
}

fn is_same_axis(a: &Axis, b: &Axis) -> bool {
    a.label.is_some() && a.label == b.label && a.scale == b.scale
}
