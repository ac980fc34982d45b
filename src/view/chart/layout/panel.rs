//! One chart of a figure: the size of its axes, and the room that it needs around them.

use super::axis::Ruler;
use super::boxes::{Need, room_for_boxes};
use super::legend::{ColorBar, Legend};
use super::marks::Plot;
use super::paint::{Gradient, Painted, Palette};
use super::scale::{Domain, Projection};
use super::write_lines;
use crate::view::chart::medium::{COLUMN, Font, Medium, ROW};
use crate::view::chart::scene::{Edge, Point, Rect, Shape, point};
use crate::view::chart::{Chart, Mark, Scale};

/// Beyond this many categories a chart grows no taller, and only some are named.
const MOST_ROWS: usize = 60;
/// The same for a drawing of lines, such as a dendrogram, in which a row means nothing without its name.
const MOST_LEAVES: usize = 200;
/// A category grows no taller for bars that are thinner than this share of it.
const THINNEST_BAR: f64 = 0.07;

/// What a figure settles for one of its charts.
pub struct Setting<'a, 's> {
    pub title: Option<String>,
    /// All facets, if it is one.
    pub facets: Option<&'a [Chart]>,
    pub domains: [Domain; 2],
    /// If the colour bars are the figure's.
    pub gradients: Option<&'s [Gradient]>,
    pub palette: &'s Palette<'a>,
}

/// The room that a figure offers a chart.
#[derive(Clone, Copy)]
pub struct Offer {
    /// Of the axes.
    pub width: f64,
    pub height: f64,
    /// Whether the height holds, whatever the contents would like.
    pub is_firm: bool,
    /// For names on the y axis.
    pub names: f64,
}

/// A chart with its colours and domains settled.
pub struct Panel<'a> {
    pub chart: &'a Chart,
    pub title: Option<String>,
    pub legend: Legend,
    /// Those that need a bar beside this chart.
    pub gradients: Vec<Gradient>,
    pub domains: [Domain; 2],
    /// For x and y, whether a neighbour's labels serve for this chart too.
    pub shares_labels: [bool; 2],
    pub layers: Vec<Painted<'a>>,
    /// The charts whose axes are as long as its own: all facets, or itself.
    family: &'a [Chart],
    is_facet: bool,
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
    pub fn new(chart: &'a Chart, setting: Setting<'a, '_>, medium: Medium) -> Panel<'a> {
        let Setting { title, facets, domains, gradients: shared, palette } = setting;
        let gradients =
            if shared.is_some() { Vec::new() } else { Gradient::all(chart.layers.iter()) };
        let family = facets.unwrap_or(std::slice::from_ref(chart));
        let layers = Painted::all(chart, family, shared.unwrap_or(&gradients), palette, medium);
        Panel {
            chart,
            title,
            legend: if facets.is_some() {
                Legend::default()
            } else {
                Legend::of(&[&layers], medium)
            },
            gradients,
            domains,
            shares_labels: [false; 2],
            layers,
            family,
            is_facet: facets.is_some(),
            boxes: room_for_boxes(chart, domains, medium),
            medium,
        }
    }

    /// With axes of about the size offered.
    pub fn fit(&self, offer: Offer) -> Fit {
        let medium = self.medium;
        let ([width, height], domains) = self.shaped(offer);
        let (width, height) = (medium.snap_width(width), medium.snap_height(height));
        let ruler = |index: usize, axis, edge, length| match Ruler::new(
            axis,
            domains[index],
            edge,
            length,
            offer.names,
            medium,
        ) {
            ruler if self.shares_labels[index] => ruler.without_words(),
            ruler if self.is_facet => ruler.without_name(),
            ruler => ruler,
        };
        let (x, y) = (
            ruler(0, &self.chart.x, Edge::Bottom, width),
            ruler(1, &self.chart.y, Edge::Left, height),
        );
        let bars: Vec<_> =
            self.gradients.iter().map(|gradient| ColorBar::new(gradient, height, medium)).collect();
        let (before, after) = x.overhang(domains[0], width);
        // Slanted names can pass beneath the facet to the left.
        let before =
            if self.is_facet && self.shares_labels[1] && x.is_slanted() { 0.0 } else { before };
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
    fn shaped(&self, Offer { width, height, is_firm, .. }: Offer) -> ([f64; 2], [Domain; 2]) {
        if let Some([across, up]) = self.boxes {
            let width = (across.length + COLUMN).max(width.min(1.5 * across.length));
            return ([width, up.length + ROW / 2.0], self.domains);
        }
        if self.chart.has_equal_units {
            let stretch = if is_firm { 1.0 } else { self.medium.pick(1.15, 1.25) };
            return self.with_equal_units(width, height * stretch);
        }
        match &self.chart.y.scale {
            Scale::Categories(names) if !is_firm => {
                ([width, self.height_for_names(names.len(), height)], self.domains)
            }
            _ => ([width, height], self.domains),
        }
    }

    fn height_for_names(&self, count: usize, usual: f64) -> f64 {
        let marks = || self.family.iter().flat_map(Chart::marks);
        let is_drawing =
            marks().all(|mark| matches!(mark, Mark::Segments { .. } | Mark::Vertical(_)));
        let rows = count.clamp(1, if is_drawing { MOST_LEAVES } else { MOST_ROWS }) as f64;
        let bars = marks()
            .flat_map(|mark| if let Mark::Rectangles(bars) = mark { &bars[..] } else { &[] });
        let thinnest =
            bars.map(|[_, y0, _, y1]| (y1 - y0).abs().max(THINNEST_BAR)).reduce(f64::min);
        rows * match (self.medium, thinnest) {
            // Bars side by side would hide each other in one line.
            (_, Some(share @ ..0.5)) => self.medium.pick(
                (usual / rows).clamp(9.0 / share, 24.0 / share),
                ROW / share + ROW / 2.0 / rows,
            ),
            (Medium::Picture, Some(_)) => (usual / rows).clamp(17.0, 44.0),
            (Medium::Picture, None) => (usual / rows).clamp(17.0, 110.0),
            // An odd number of lines has a middle one for the name.
            (Medium::Terminal(_), None) if usual / rows >= 3.0 * ROW => 3.0 * ROW,
            (Medium::Terminal(_), _) => ROW,
        }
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
        let title = self.title.as_deref().unwrap_or_default();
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
