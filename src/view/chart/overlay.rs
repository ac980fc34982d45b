//! `a + b`: two charts on one pair of axes.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::positions::Direction;
use super::{Axis, Chart, Figure, Paint, Scale};
use crate::data::Result;
use crate::syntax::{error, plural};

impl Figure {
    /// Titles and labels are this figure's, and the other's where it has none. Facets meet those of
    /// the same value, and a single chart meets them all.
    pub fn overlaid(&self, other: &Figure) -> Result<Figure> {
        let is_tiled = |figure: &&Figure| figure.facet.is_none() && figure.charts.len() != 1;
        if let Some(tiled) = [self, other].into_iter().find(is_tiled) {
            let charts = plural(tiled.charts.len(), "chart");
            return Err(error!("`+` overlays single charts, but one of these plots has {charts}")
                .hint("overlay the charts first, and then tile them with `grid`"));
        }
        let title = self.heading().or(other.heading()).cloned();
        let faceted = || [self, other].into_iter().filter(|figure| figure.facet.is_some());
        if faceted().next().is_none() {
            return Ok(
                Chart { title, ..overlaid(&self.charts[0], other.charts[0].clone())? }.into()
            );
        }
        let values: IndexSet<&Option<String>> =
            faceted().flat_map(|figure| &figure.charts).map(|chart| &chart.title).collect();
        let panel = |value: &Option<String>| {
            let chart = overlaid(&self.panel(value), other.panel(value).into_owned())?;
            Ok(Chart { title: value.clone(), ..chart })
        };
        let mut charts = values.into_iter().map(panel).collect::<Result<Vec<_>>>()?;
        // A facet that only one side has may have kept that side's scales.
        let joined = overlaid(&self.charts[0], other.charts[0].clone())?;
        for chart in &mut charts {
            (chart.x, chart.y) = (joined.x.clone(), joined.y.clone());
        }
        let variable =
            faceted().filter_map(|figure| figure.facet.clone()).find(|name| !name.is_empty());
        let columns = faceted().map(|figure| figure.columns).max().unwrap_or(0);
        Ok(Figure { title, columns, ..Figure::faceted(variable.unwrap_or_default(), charts) })
    }

    /// The title of a figure that has facets or a single chart.
    fn heading(&self) -> Option<&String> {
        self.title.as_ref().or(self.charts[0].title.as_ref().filter(|_| self.facet.is_none()))
    }

    /// What it adds to the facet for this value. Where that is nothing it still has its layers, so
    /// that those above them get the same colours as elsewhere.
    fn panel(&self, value: &Option<String>) -> Cow<'_, Chart> {
        let own = self.charts.iter().find(|chart| self.facet.is_none() || chart.title == *value);
        own.map(Cow::Borrowed).unwrap_or_else(|| {
            let Chart { x, y, layers, colors, .. } = &self.charts[0];
            let layers = layers.iter().map(|layer| layer.part(&[])).collect();
            Cow::Owned(Chart { layers, colors: colors.clone(), ..Chart::new(x.clone(), y.clone()) })
        })
    }
}

/// Without a title.
fn overlaid(below: &Chart, mut above: Chart) -> Result<Chart> {
    let x = joined_axis(below, &mut above, Direction::X)?;
    let y = joined_axis(below, &mut above, Direction::Y)?;
    unify_groups(below, &mut above);
    Ok(Chart {
        title: None,
        x,
        y,
        layers: below.layers.iter().cloned().chain(above.layers).collect(),
        has_equal_units: below.has_equal_units || above.has_equal_units,
        notes: [below.notes.clone(), above.notes].concat(),
        colors: [below.colors.clone(), above.colors].concat(),
    })
}

fn joined_axis(below: &Chart, above: &mut Chart, direction: Direction) -> Result<Axis> {
    let (first, second) = (below.axis(direction), above.axis(direction).clone());
    let has_cells = below.has_cells() || above.has_cells();
    let scale = match (&first.scale, &second.scale) {
        (scale, Scale::Linear) if is_idle(above, direction) => scale.clone(),
        (Scale::Linear, scale) if is_idle(below, direction) => scale.clone(),
        (a, b) if a == b => a.clone(),
        (Scale::Categories(known), Scale::Categories(names)) if !above.has_cells() => {
            let mut all: IndexSet<String> = known.iter().cloned().collect();
            let places = places_among(&mut all, names);
            for layer in &mut above.layers {
                layer.mark.move_positions(direction, |position| {
                    let name = position.round().min(places.len() as f64 - 1.0).max(0.0);
                    *position += places.get(name as usize).map_or(0.0, |&to| f64::from(to) - name);
                });
            }
            Scale::Categories(all.into_iter().collect())
        }
        (Scale::Linear | Scale::Whole, Scale::Linear | Scale::Whole) => Scale::Linear,
        (Scale::Linear | Scale::Whole, scale) | (scale, Scale::Linear | Scale::Whole)
            if *scale == Scale::Hidden || (*scale == Scale::Log && !has_cells) =>
        {
            scale.clone()
        }
        (a, b) => {
            let (name, a, b) = (direction.pick("x", "y"), a.contents(), b.contents());
            let other = if a == b { "other " } else { "" };
            return Err(error!(
                "these plots cannot be overlaid: the first has {a} on its {name} axis, and the \
                 second has {other}{b}"
            )
            .hint(format!(
                "give both the same kind of {name}, or set them side by side with `grid([a, b])`"
            )));
        }
    };
    Ok(Axis {
        label: first.label.clone().or(second.label),
        scale,
        range: first.range.or(second.range),
        format: first.format.clone().or(second.format),
    })
}

impl Scale {
    /// What its positions are, for a message.
    pub fn contents(&self) -> &'static str {
        match self {
            Scale::Linear | Scale::Whole => "numbers",
            Scale::Log => "a log scale",
            Scale::Dates => "dates",
            Scale::Categories(_) => "categories",
            Scale::Hidden => "no scale",
        }
    }
}

/// Whether it has nothing on this axis, as a guide along it has not, and so fits any scale.
fn is_idle(chart: &Chart, direction: Direction) -> bool {
    let mut is_idle = true;
    chart.marks().for_each(|mark| mark.each_position(direction, |_| is_idle = false));
    is_idle
}

/// Renumbers groups, so that one name has one colour and a new name has a new one.
fn unify_groups(below: &Chart, above: &mut Chart) {
    let mut all = IndexSet::new();
    for layer in &below.layers {
        if let Paint::Groups { names, .. } = &layer.paint {
            all.extend(names.iter().cloned());
        }
    }
    for layer in &mut above.layers {
        if let Paint::Groups { codes, names } = &mut layer.paint {
            let places = places_among(&mut all, names);
            for code in codes {
                *code = places.get(*code as usize).copied().unwrap_or(u32::MAX);
            }
            *names = all.iter().cloned().collect();
        }
    }
}

fn places_among(all: &mut IndexSet<String>, names: &[String]) -> Vec<u32> {
    names.iter().map(|name| all.insert_full(name.clone()).0 as u32).collect()
}
