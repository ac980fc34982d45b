//! `a + b`: two charts on one pair of axes.

use indexmap::IndexSet;

use super::positions::Direction;
use super::{Axis, Chart, Figure, Mark, Paint, Scale};
use crate::data::Result;
use crate::syntax::{error, plural};

impl Figure {
    /// Titles and labels are this figure's, and the other's where it has none.
    pub fn overlaid(&self, other: &Figure) -> Result<Figure> {
        let ([below], [above]) = (&self.charts[..], &other.charts[..]) else {
            let charts = plural(self.charts.len().max(other.charts.len()), "chart");
            return Err(error!("`+` overlays single charts, but one of these plots has {charts}")
                .hint("overlay the charts first, and then tile them with `grid`"));
        };
        let mut above = above.clone();
        let x = joined_axis(below, &mut above, Direction::X)?;
        let y = joined_axis(below, &mut above, Direction::Y)?;
        unify_groups(below, &mut above);
        let titles = [&self.title, &below.title, &other.title, &above.title];
        let chart = Chart {
            title: titles.into_iter().flatten().next().cloned(),
            x,
            y,
            layers: below.layers.iter().cloned().chain(above.layers).collect(),
            has_equal_units: below.has_equal_units || above.has_equal_units,
            notes: [below.notes.clone(), above.notes].concat(),
        };
        Ok(chart.into())
    }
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

/// Whether it has only guides that run along this axis, and so fit any scale.
fn is_idle(chart: &Chart, direction: Direction) -> bool {
    chart.marks().all(|mark| {
        direction.pick(matches!(mark, Mark::Horizontal(_)), matches!(mark, Mark::Vertical(_)))
    })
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
