//! Facets: charts that each show a part of the rows, on the same axes.

use super::layout::shared_range;
use super::positions::Direction;
use super::{Chart, Figure, Layer, Mark, Paint, Sizes, Stroke};

impl Figure {
    /// The charts have the same axes, and their titles are values of `variable`.
    pub fn faceted(variable: String, charts: Vec<Chart>) -> Figure {
        Figure { facet: Some(variable), ..Figure::tiled(charts, 0) }
    }

    /// About as many as there are rows.
    pub fn usual_columns(charts: usize) -> usize {
        if charts <= 3 { charts } else { (charts as f64).sqrt().ceil() as usize }
    }

    /// The title of one of its charts, as it is written.
    pub(super) fn title_of(&self, chart: &Chart) -> Option<String> {
        match self.facet.as_deref() {
            None | Some("") => chart.title.clone(),
            Some(variable) => chart.title.as_ref().map(|value| format!("{variable} = {value}")),
        }
    }

    /// Its charts, to stand among others. Facets keep the ends of their axes, and the first chart
    /// takes over the figure's title.
    pub fn tiles(&self) -> Vec<Chart> {
        let ranges = self.facet.as_ref().map(|_| {
            [Direction::X, Direction::Y].map(|direction| shared_range(&self.charts, direction))
        });
        let tile = |chart: &Chart| {
            let mut chart = Chart { title: self.title_of(chart), ..chart.clone() };
            if let Some([x, y]) = ranges {
                (chart.x.range, chart.y.range) = (chart.x.range.or(x), chart.y.range.or(y));
            }
            chart
        };
        let is_shown = |chart: &&Chart| self.facet.is_some() || !chart.layers.is_empty();
        let mut charts: Vec<Chart> = self.charts.iter().filter(is_shown).map(tile).collect();
        if let (Some(title), Some(first)) = (&self.title, charts.first_mut()) {
            first.title = Some(
                first.title.as_ref().map_or_else(|| title.clone(), |own| format!("{title}: {own}")),
            );
        }
        charts
    }
}

/// The values at these positions.
pub fn picked<T: Clone>(values: &[T], positions: &[u32]) -> Vec<T> {
    positions.iter().map(|&position| values[position as usize].clone()).collect()
}

impl Layer {
    /// Some of its items, in the colours and sizes that they have among all. A mark that is all of
    /// one piece has no part but the empty one.
    pub fn part(&self, items: &[u32]) -> Layer {
        let of = |values: &[f64]| picked(values, items);
        let mark = match &self.mark {
            Mark::Points { x, y, marker } => Mark::Points { x: of(x), y: of(y), marker: *marker },
            Mark::Line { x, y, stroke } => Mark::Line { x: of(x), y: of(y), stroke: *stroke },
            Mark::Band { x, lower, upper } => {
                Mark::Band { x: of(x), lower: of(lower), upper: of(upper) }
            }
            Mark::Rectangles(corners) => Mark::Rectangles(picked(corners, items)),
            Mark::Segments { ends, stroke } => {
                Mark::Segments { ends: picked(ends, items), stroke: *stroke }
            }
            Mark::Labels { x, y, texts } => {
                Mark::Labels { x: of(x), y: of(y), texts: picked(texts, items) }
            }
            Mark::BarLabels { bars, texts, is_lying, is_inside } => Mark::BarLabels {
                bars: picked(bars, items),
                texts: picked(texts, items),
                is_lying: *is_lying,
                is_inside: *is_inside,
            },
            _ => Mark::Segments { ends: Vec::new(), stroke: Stroke::Dashed },
        };
        let sizes = self.sizes.as_ref().map(|sizes| Sizes {
            values: of(&sizes.values),
            extent: sizes.extent,
            label: sizes.label.clone(),
        });
        let (label, is_stepped) = (self.label.clone(), self.is_stepped);
        Layer { mark, paint: self.paint.part(items), label, sizes, is_stepped }
    }
}

impl Paint {
    /// Of some of the items.
    pub fn part(&self, items: &[u32]) -> Paint {
        match self {
            Paint::Groups { codes, names } => {
                Paint::Groups { codes: picked(codes, items), names: names.clone() }
            }
            Paint::Amounts { values, ramp } => {
                Paint::Amounts { values: picked(values, items), ramp: *ramp }
            }
            Paint::Pixels(colors) => Paint::Pixels(picked(colors, items)),
            plain => plain.clone(),
        }
    }
}
