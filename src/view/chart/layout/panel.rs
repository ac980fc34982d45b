//! One chart of a figure: the size of its axes, and the room that it needs around them.

use indexmap::IndexSet;

use super::axis::Ruler;
use super::legend::{ColorBar, Legend};
use super::marks::Plot;
use super::paint::{Gradient, Painted};
use super::scale::{Domain, Projection};
use super::words::{Need, room_for_boxes};
use super::write_lines;
use crate::view::chart::medium::{COLUMN, Font, Medium, ROW};
use crate::view::chart::positions::Direction;
use crate::view::chart::scene::{Edge, Point, Rect, Shape, point};
use crate::view::chart::{Chart, Mark, Scale};

/// Beyond this many categories a chart grows no taller, and only some are named.
const MOST_ROWS: usize = 60;

/// A chart with its colours and domains settled.
pub struct Panel<'a> {
    pub chart: &'a Chart,
    pub title: Option<&'a str>,
    pub legend: Legend,
    /// Those that need a bar beside this chart.
    pub gradients: Vec<Gradient>,
    pub domains: [Domain; 2],
    /// For x and y, whether a neighbour's labels serve for this chart too.
    pub shares_labels: [bool; 2],
    layers: Vec<Painted<'a>>,
    boxes: Option<[Need; 2]>,
    medium: Medium,
}

/// A panel at one size.
pub struct Fit {
    pub width: f64,
    pub height: f64,
    pub margins: Margins,
    domains: [Domain; 2],
    rulers: [Ruler; 2],
    bars: Vec<ColorBar>,
}

#[derive(Clone, Copy, Default)]
pub struct Margins {
    pub left: f64,
    pub right: f64,
    /// Without the title and the legend.
    pub top: f64,
    pub bottom: f64,
}

impl<'a> Panel<'a> {
    pub fn new(
        chart: &'a Chart,
        shared: Option<&[Gradient]>,
        groups: &IndexSet<&str>,
        medium: Medium,
    ) -> Panel<'a> {
        let gradients =
            if shared.is_some() { Vec::new() } else { Gradient::all(chart.layers.iter()) };
        let layers = Painted::all(chart, shared.unwrap_or(&gradients), groups, medium);
        let domains = [Direction::X, Direction::Y].map(|direction| Domain::of(chart, direction));
        Panel {
            chart,
            title: chart.title.as_deref(),
            legend: Legend::of(&layers, medium),
            gradients,
            domains,
            shares_labels: [false; 2],
            layers,
            boxes: room_for_boxes(chart, domains, medium),
            medium,
        }
    }

    /// With axes of about this size, in a tile that is `tile` wide.
    pub fn fit(&self, width: f64, height: f64, tile: f64) -> Fit {
        let medium = self.medium;
        let ([width, height], domains) = self.shaped(width, height);
        let (width, height) = (medium.snap_width(width), medium.snap_height(height));
        let ruler = |index: usize, axis, edge, length| {
            let ruler = Ruler::new(axis, domains[index], edge, length, 0.36 * tile, medium);
            if self.shares_labels[index] { ruler.without_words() } else { ruler }
        };
        let (x, y) = (
            ruler(0, &self.chart.x, Edge::Bottom, width),
            ruler(1, &self.chart.y, Edge::Left, height),
        );
        let bars: Vec<_> =
            self.gradients.iter().map(|gradient| ColorBar::new(gradient, height, medium)).collect();
        let (before, after) = x.overhang(domains[0], width);
        let whole = |width: f64| medium.pick(width.ceil(), (width / COLUMN).ceil() * COLUMN);
        let margins = Margins {
            left: whole(y.depth().max(before)),
            right: whole(bars.iter().map(ColorBar::width).sum::<f64>().max(after)),
            top: bars.iter().map(ColorBar::headroom).fold(y.headroom(), f64::max)
                + medium.pick(4.0, 0.0),
            bottom: x.depth(),
        };
        Fit { width, height, margins, domains, rulers: [x, y], bars }
    }

    /// The size that the contents ask for, and the domains that then fill it.
    fn shaped(&self, width: f64, height: f64) -> ([f64; 2], [Domain; 2]) {
        if let Some([across, up]) = self.boxes {
            let width = (across.length + COLUMN).max(width.min(1.5 * across.length));
            return ([width, up.length + ROW / 2.0], self.domains);
        }
        if self.chart.has_equal_units {
            return self.with_equal_units(width, height * self.medium.pick(1.15, 1.25));
        }
        let Scale::Categories(names) = &self.chart.y.scale else {
            return ([width, height], self.domains);
        };
        let rows = names.len().clamp(1, MOST_ROWS) as f64;
        let is_bars = self.chart.marks().any(|mark| matches!(mark, Mark::Rectangles(_)));
        let row = match self.medium {
            Medium::Picture => (height / rows).clamp(17.0, if is_bars { 44.0 } else { 110.0 }),
            // An odd number of lines has a middle one for the name.
            Medium::Terminal(_) if height / rows >= 3.0 * ROW && !is_bars => 3.0 * ROW,
            Medium::Terminal(_) => ROW,
        };
        ([width, rows * row], self.domains)
    }

    /// The axis with room to spare shows more if it may, and is shortened otherwise.
    fn with_equal_units(&self, width: f64, height: f64) -> ([f64; 2], [Domain; 2]) {
        let (mut size, mut domains) = ([width, height], self.domains);
        let ratio = (domains[0].half_span() / domains[1].half_span()).abs() * height / width;
        let (loose, filled) = if ratio < 1.0 { (0, ratio) } else { (1, 1.0 / ratio) };
        if domains[loose].is_fixed {
            size[loose] = (size[loose] * filled).max(ROW);
        } else {
            let margin = (1.0 / filled.max(1e-12) - 1.0) / 2.0;
            domains[loose] = domains[loose].widened(margin, margin);
        }
        (size, domains)
    }

    /// Writes the title and the legend from `corner` down, and gives their height.
    pub fn head(&self, corner: Point, width: f64, shapes: &mut Vec<Shape>) -> f64 {
        let title = self.title.unwrap_or_default();
        let height = write_lines(title, Font::Subtitle, corner, width, self.medium, shapes);
        height + self.legend.draw(point(corner.x, corner.y + height), width, self.medium, shapes)
    }

    /// With the axes' top left at `corner`. Gives the notes on what it left out.
    pub fn draw(&self, fit: &Fit, corner: Point, shapes: &mut Vec<Shape>) -> Vec<String> {
        let area = Rect::new(corner.x, corner.y, fit.width, fit.height);
        // Even the ends of an axis lie just inside, in the chart's own characters.
        let [across, up] =
            self.boxes.map_or([0.01; 2], |needs| needs.map(|need| need.inset + 0.01));
        let x = Projection {
            domain: fit.domains[0],
            from: area.left + across,
            to: area.right - across,
        };
        let y = Projection { domain: fit.domains[1], from: area.bottom - up, to: area.top + up };
        let rulers = || fit.rulers.iter().zip([x, y]);
        if !self.chart.has_cells() {
            shapes.extend(rulers().filter_map(|(ruler, along)| ruler.grid(area, along)));
        }
        let (chart, medium, notes) = (self.chart, self.medium, self.chart.notes.clone());
        let mut plot = Plot { chart, medium, area, x, y, shapes, notes, taken: Vec::new() };
        plot.draw(&self.layers);
        let notes = plot.notes;
        rulers().for_each(|(ruler, along)| ruler.draw(area, along, shapes));
        let mut left = area.right;
        for bar in &fit.bars {
            bar.draw(point(left, area.top), shapes);
            left += bar.width();
        }
        notes
    }
}
