//! Which tone and symbol each item of a layer gets.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::scale::Domain;
use crate::kernels::exec::interrupt;
use crate::view::chart::color::{Rgb, Role, Tone, WHITE, named_color};
use crate::view::chart::medium::Medium;
use crate::view::chart::scene::Symbol;
use crate::view::chart::{Chart, Layer, Mark, Marker, Paint, Ramp};

/// Among more points than this, shapes cannot be made out.
const CROWD: usize = 4000;

/// The colours of the amounts that share a colour bar.
#[derive(Clone)]
pub struct Gradient {
    pub label: Option<String>,
    pub low: f64,
    pub high: f64,
    ramp: Ramp,
    /// Points and lines would vanish in the palest colours, which suit only cells.
    avoids_pale: bool,
}

impl Gradient {
    /// One for each ramp and label among the layers.
    pub fn all<'a>(layers: impl Iterator<Item = &'a Layer>) -> Vec<Gradient> {
        let mut gradients: Vec<Gradient> = Vec::new();
        for layer in layers {
            let Paint::Amounts { values, ramp } = &layer.paint else { continue };
            let place =
                gradients.iter().position(|known| known.serves(layer)).unwrap_or_else(|| {
                    let (label, low, high) =
                        (layer.label.clone(), f64::INFINITY, f64::NEG_INFINITY);
                    gradients.push(Gradient { label, low, high, ramp: *ramp, avoids_pale: false });
                    gradients.len() - 1
                });
            let gradient = &mut gradients[place];
            gradient.avoids_pale |= !matches!(layer.mark, Mark::Cells { .. });
            for &value in values.iter().filter(|value| value.is_finite()) {
                let mirror = if *ramp == Ramp::Diverging { -value } else { value };
                gradient.low = gradient.low.min(value.min(mirror));
                gradient.high = gradient.high.max(value.max(mirror));
            }
        }
        gradients.retain(|gradient| gradient.low <= gradient.high);
        for gradient in &mut gradients {
            (gradient.low, gradient.high) = Domain::linear(gradient.low, gradient.high).bounds();
        }
        gradients
    }

    fn serves(&self, layer: &Layer) -> bool {
        layer.label == self.label
            && matches!(layer.paint, Paint::Amounts { ramp, .. } if ramp == self.ramp)
    }

    pub fn tone_at(&self, fraction: f64) -> Tone {
        // Marks are drawn colour by colour, so theirs are fewer.
        let steps = if self.avoids_pale { 32.0 } else { 254.0 };
        let fraction = (fraction.clamp(0.0, 1.0) * steps).round() / steps;
        let start = if self.avoids_pale && self.ramp == Ramp::Rising { 0.22 } else { 0.0 };
        // Without colour, the lowest fifth of the levels is blank.
        let level = if self.avoids_pale { 52.0 + 203.0 * fraction } else { 255.0 * fraction };
        Tone {
            role: Role::Level(level as u8),
            color: self.ramp.color(start + (1.0 - start) * fraction),
        }
    }

    fn tone(&self, value: f64) -> Tone {
        self.tone_at((value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0))
    }
}

/// What the charts of a figure have in common, so that one name has one colour in all.
pub struct Palette<'a> {
    /// Of all the charts, if there are several.
    groups: IndexSet<&'a str>,
    fixed: Vec<&'a (String, Rgb)>,
}

impl<'a> Palette<'a> {
    pub fn of(charts: &'a [Chart]) -> Palette<'a> {
        let layers = charts.iter().filter(|_| charts.len() > 1).flat_map(|chart| &chart.layers);
        let names = layers.flat_map(|layer| match &layer.paint {
            Paint::Groups { names, .. } => &names[..],
            _ => &[],
        });
        let fixed: IndexSet<_> = charts.iter().flat_map(|chart| &chart.colors).collect();
        Palette { groups: names.map(String::as_str).collect(), fixed: fixed.into_iter().collect() }
    }

    /// A chart's own choice comes before another's.
    fn fixed_color(&self, chart: &Chart, name: &str) -> Option<Rgb> {
        let mut choices = chart.colors.iter().chain(self.fixed.iter().copied());
        choices.find(|(known, _)| known == name).map(|&(_, color)| color)
    }

    fn is_reserved(&self, index: usize) -> bool {
        index < Tone::DISTINCT
            && self.fixed.iter().any(|(_, color)| *color == Tone::series(index).color)
    }

    /// Groups that are all named after colours get those. Others go by their place among all groups.
    fn group_tones(&self, chart: &Chart, names: &[String]) -> Vec<Tone> {
        let named: Option<Vec<_>> = names.iter().map(|name| named_color(name)).collect();
        let tone = |code: usize| {
            let place = self.groups.get_index_of(&*names[code]).unwrap_or(code);
            let own = self.fixed_color(chart, &names[code]);
            let color = own.or(named.as_ref().map(|colors| colors[code])).or_else(|| {
                let free = (0..).filter(|&index| !self.is_reserved(index)).nth(place)?;
                Some(Tone::series(free).color)
            });
            recolored(Tone::series(place), color)
        };
        (0..names.len()).map(tone).collect()
    }
}

fn recolored(tone: Tone, color: Option<Rgb>) -> Tone {
    match color {
        // White would vanish into the page.
        Some(WHITE) => Tone { color: Tone::BLANK.color, ..tone },
        Some(color) => Tone { color, ..tone },
        None => tone,
    }
}

/// A layer with its paint settled.
pub struct Painted<'a> {
    pub layer: &'a Layer,
    /// Of all items if they are alike, and otherwise of those without a group or an amount.
    tone: Tone,
    /// By the group's code.
    pub group_tones: Vec<Tone>,
    gradient: Option<Gradient>,
    /// The symbol of all its points, unless that goes by group.
    symbol: Option<Symbol>,
}

impl<'a> Painted<'a> {
    /// `family` is the chart and its fellow facets, whose points all get the same symbols.
    pub fn all(
        chart: &'a Chart,
        family: &[Chart],
        gradients: &[Gradient],
        palette: &Palette,
        medium: Medium,
    ) -> Vec<Painted<'a>> {
        let is_taken = |index: usize| {
            chart.layers.iter().any(|layer| match &layer.paint {
                Paint::Series(series) => *series == index,
                Paint::Groups { names, .. } => index < names.len().max(palette.groups.len()),
                Paint::Exact(color) => *color == Tone::series(index).color,
                _ => false,
            })
        };
        let mut free =
            (0..).filter(|&index| !is_taken(index) && !palette.is_reserved(index)).peekable();
        let mut latest = None;
        let groups_of_points =
            chart.layers.iter().filter_map(|layer| match (&layer.mark, &layer.paint) {
                (Mark::Points { .. }, Paint::Groups { names, .. }) => Some(names.len()),
                _ => None,
            });
        let mut shapes = (groups_of_points.max().unwrap_or(0)..).map(Symbol::of_series);
        let paint = |(place, layer): (usize, &'a Layer)| {
            let fixed = layer.label.as_ref().and_then(|label| palette.fixed_color(chart, label));
            let tone = match layer.paint {
                Paint::Next => recolored(Tone::series(free.next().unwrap_or(0)), fixed),
                Paint::Same => latest.unwrap_or_else(|| Tone::series(*free.peek().unwrap_or(&0))),
                Paint::Series(index) => Tone::series(index),
                Paint::Ink => Tone::INK,
                Paint::Exact(color) => Tone::exact(color),
                _ => Tone::MUTED,
            };
            if matches!(layer.paint, Paint::Next | Paint::Series(_) | Paint::Exact(_)) {
                latest = Some(tone);
            }
            let crowd = most_points(family, place);
            let is_grouped = matches!(layer.paint, Paint::Groups { .. });
            let is_keyed = layer.label.is_some() || matches!(layer.paint, Paint::Amounts { .. });
            let symbol = match &layer.mark {
                Mark::Points { marker: Marker::Ring, .. } => Some(Symbol::Ring),
                Mark::Points { marker: Marker::Cross, .. } => Some(Symbol::Cross),
                Mark::Points { .. } if layer.sizes.is_some() && medium.has_color() => {
                    Some(Symbol::Circle)
                }
                Mark::Points { .. } if crowd > CROWD && !medium.is_terminal() => {
                    Some(Symbol::Circle)
                }
                Mark::Points { .. } if is_grouped => None,
                Mark::Points { .. } if medium.is_terminal() && crowd > 100 && !is_keyed => {
                    Some(Symbol::Speck)
                }
                Mark::Points { .. } => shapes.next(),
                _ => None,
            };
            let gradient = gradients.iter().find(|gradient| gradient.serves(layer)).cloned();
            let group_tones = match &layer.paint {
                Paint::Groups { names, .. } => palette.group_tones(chart, names),
                _ => Vec::new(),
            };
            Painted { layer, tone, group_tones, gradient, symbol }
        };
        chart.layers.iter().enumerate().map(paint).collect()
    }

    pub fn tone(&self, item: usize) -> Tone {
        let own = match &self.layer.paint {
            Paint::Groups { codes, .. } => {
                codes.get(item).and_then(|&code| self.group_tones.get(code as usize)).copied()
            }
            Paint::Amounts { values, .. } => (values.get(item).filter(|value| !value.is_nan()))
                .and_then(|&value| Some(self.gradient.as_ref()?.tone(value))),
            Paint::Pixels(colors) => colors.get(item).copied().map(Tone::pixel),
            _ => None,
        };
        own.unwrap_or(self.tone)
    }

    pub fn symbol(&self, tone: Tone) -> Symbol {
        self.symbol.unwrap_or(match tone.role {
            Role::Series(index) => Symbol::of_series(index as usize),
            _ => Symbol::Speck,
        })
    }

    /// Whether each item has a colour of its own, rather than a group's.
    pub fn is_graded(&self) -> bool {
        matches!(self.layer.paint, Paint::Amounts { .. } | Paint::Pixels(_))
    }

    /// Gathers one thing for each item by tone, muted ones first. `None` is an item left out.
    pub fn batches<T>(&self, things: impl Iterator<Item = Option<T>>) -> Vec<(Tone, Vec<T>)> {
        let mut batches: BTreeMap<Tone, Vec<T>> = BTreeMap::new();
        for (item, thing) in things.enumerate() {
            interrupt::at_step(item);
            if let Some(thing) = thing {
                batches.entry(self.tone(item)).or_default().push(thing);
            }
        }
        batches.into_iter().collect()
    }
}

/// In the layer at this place of any of the charts.
fn most_points(charts: &[Chart], place: usize) -> usize {
    let counts =
        charts.iter().map(|chart| match chart.layers.get(place).map(|layer| &layer.mark) {
            Some(Mark::Points { x, .. }) => x.len(),
            _ => 0,
        });
    counts.max().unwrap_or(0)
}
