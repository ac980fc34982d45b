//! How one variable is spread: `histogram` and `density`.

use super::bins::edges;
use super::curves::Curves;
use super::facets::Facets;
use super::inputs::{Inputs, layer};
use super::options::{GROUPS, LABEL, NAMES, SCALES, TITLE, charting};
use super::variables::{Coloring, below_log, complete_rows};
use crate::data::date::DAY;
use crate::data::{Cells, Kind};
use crate::kernels::stats::smoothing::density::curve;
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Mark, Paint, Scale, picked};

pub fn builtins() -> Vec<Builtin> {
    let own = &[
        ("color = none", "A column or a vector, whose groups are stacked, or a colour's name."),
        (
            "density = false",
            "Whether the bars' areas add up to 1, so that a curve such as `density` fits over \
             them.",
        ),
    ];
    vec![
        charting(
            "histogram(data, x = none, bins = none) | histogram(x, bins = none)",
            &[own, GROUPS, TITLE, NAMES, LABEL, SCALES],
            histogram,
        )
        .about(
            "How many values fall into each of some equal intervals. `bins` is their number, or a \
             vector of their edges; by default they have round edges, and are finer for more \
             data.\n\n\
             A bin holds its lower edge, and the last its upper edge too.",
        )
        .example(r#"histogram(dataset("mtcars"), "mpg")"#),
        charting(
            "density(data, x = none, color = none) | density(x, color = none)",
            &[GROUPS, TITLE, NAMES, LABEL, SCALES],
            density,
        )
        .about(
            "A smooth curve that is high where the values are many, with an area of 1 beneath it. \
             `color` is a column or a vector, for a curve for each of its values, or a colour's \
             name.\n\n\
             It is R's density: the mean of a normal curve around each value, as wide as \
             Silverman's rule says. Of dates it is a share per day, and with `log_x` a share per \
             power of ten.",
        )
        .example(r#"density(dataset("iris"), "petal_length", color = "species")"#),
    ]
}

/// The values whose spread is drawn, with a colour and a facet for each.
pub struct Sample {
    pub values: Vec<f64>,
    coloring: Coloring,
    pub facets: Facets,
    /// With the x axis and the notes.
    pub frame: Chart,
    pub is_log: bool,
}

impl Sample {
    fn read(inputs: &mut Inputs) -> Result<Sample> {
        let (call, x) =
            (inputs.call, inputs.variable("x")?.ok_or_else(|| inputs.unnamed("\"x\""))?);
        if let kind @ (Kind::Text | Kind::Bool) = x.cells().kind() {
            let (name, subject) = (call.name(), x.subject());
            let error = error!("`{name}` needs numbers or dates, but {subject} holds {kind}s");
            return Err(x.blame(call, error.hint("`bar` counts how often each value occurs")));
        }
        let ((mut rows, mut notes), is_log) = (complete_rows(call, [&x])?, call.get("log_x")?);
        if let (Cells::Numbers(numbers), true) = (x.cells(), is_log) {
            let lost = rows.extract_if(.., |row| numbers[*row as usize] <= 0.0).count();
            if rows.is_empty() {
                return Err(
                    x.blame(call, error!("a log axis needs values above 0, and there are none"))
                );
            }
            notes.extend(below_log(lost));
        }
        let (values, across) = x.take(&rows).positions();
        let (coloring, facets) =
            (inputs.coloring()?.take(&rows), Facets::read(inputs, x.len())?.take(&rows));
        let frame = Chart { notes, ..Chart::new(across, Axis::linear("density")) };
        Ok(Sample { values, coloring, facets, frame, is_log })
    }

    /// A value in the units that a density is a share per.
    fn measured(&self, value: f64) -> f64 {
        match self.frame.x.scale {
            Scale::Dates => value / DAY,
            _ if self.is_log => value.log10(),
            _ => value,
        }
    }

    /// The way back from `measured`.
    fn restored(&self, measure: f64) -> f64 {
        match self.frame.x.scale {
            Scale::Dates => measure * DAY,
            _ if self.is_log => 10_f64.powf(measure),
            _ => measure,
        }
    }
}

fn density(call: &mut Call) -> Result<Figure> {
    let sample = Sample::read(&mut Inputs::new(call, &["x", "color"])?)?;
    let (paint, mut frame) = (sample.coloring.grouped(call)?, sample.frame.clone());
    if frame.x.scale == Scale::Whole {
        frame.x.scale = Scale::Linear;
    }
    let mut has_curve = false;
    let figure = sample.facets.figure(frame, |chart, rows| {
        let (values, paint) = (picked(&sample.values, rows), paint.part(rows));
        let mut curves = Curves::new(&paint);
        for (group, rows) in curves.members(values.len()) {
            let Some((x, y)) =
                curve(&Vec::from_iter(rows.iter().map(|&row| sample.measured(values[row]))))
            else {
                curves.lack(group);
                continue;
            };
            let (x, floor) =
                (x.into_iter().map(|x| sample.restored(x)).collect(), vec![0.0; y.len()]);
            curves.add(group, x, [y.clone(), floor, y]);
            has_curve = true;
        }
        chart.notes.extend(curves.note("density", "there are no two different values"));
        let [line, area] = curves.layers(paint.clone(), Paint::Same);
        chart.layers.extend([layer(call, line.mark, line.paint, sample.coloring.name())?, area]);
        Ok(())
    })?;
    let error = || {
        error!("`density` has nothing to draw: a curve needs values that differ")
            .hint("`histogram` and `bar` count values that do not")
    };
    has_curve.then_some(figure).ok_or_else(error)
}

fn histogram(call: &mut Call) -> Result<Figure> {
    let mut inputs = Inputs::new(call, &["x", "bins"])?.with_roles(&["color"]);
    let (sample, is_density) = (Sample::read(&mut inputs)?, call.get::<bool>("density")?);
    let (edges, paint) =
        (edges(call, inputs.parameter("bins"), &sample)?, sample.coloring.grouped(call)?);
    let mut frame = sample.frame.clone();
    if !is_density {
        frame.y = Axis::new("count", Scale::Whole);
    }
    sample.facets.figure(frame, |chart, rows| {
        let mut paint = paint.part(rows);
        let counts = counts(&picked(&sample.values, rows), &paint, &edges);
        let inside = counts.iter().map(|&count| count as usize).sum::<usize>();
        if let outside @ 1.. = rows.len() - inside {
            chart.notes.push(format!("Not drawn: {} outside the bins.", plural(outside, "value")));
        }
        let (mut corners, bar_groups) = stacked(&edges, &counts);
        for [left, foot, right, top] in corners.iter_mut().filter(|_| is_density) {
            let whole = inside as f64 * (sample.measured(*right) - sample.measured(*left));
            (*foot, *top) = (*foot / whole, *top / whole);
        }
        if let Paint::Groups { codes, .. } = &mut paint {
            *codes = bar_groups;
        }
        chart.layers.push(layer(call, Mark::Rectangles(corners), paint, sample.coloring.name())?);
        Ok(())
    })
}

/// For each bin, the count of each group.
fn counts(values: &[f64], paint: &Paint, edges: &[f64]) -> Vec<u32> {
    let (codes, groups) = match paint {
        Paint::Groups { codes, names } => (&codes[..], names.len()),
        _ => (&[][..], 1),
    };
    let bins = edges.len() - 1;
    let mut counts = vec![0; bins * groups];
    for (row, value) in values.iter().enumerate() {
        if (edges[0]..=edges[bins]).contains(value) {
            let bin = edges[1..bins].partition_point(|edge| edge <= value);
            counts[bin * groups + codes.get(row).map_or(0, |&code| code as usize)] += 1;
        }
    }
    counts
}

/// The bars' corners and groups, from each bin's count for each group.
fn stacked(edges: &[f64], counts: &[u32]) -> (Vec<[f64; 4]>, Vec<u32>) {
    let mut bars = Vec::new();
    for (sides, counts) in edges.windows(2).zip(counts.chunks(counts.len() / (edges.len() - 1))) {
        let mut top = 0.0;
        for (group, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            bars.push(([sides[0], top, sides[1], top + f64::from(count)], group as u32));
            top += f64::from(count);
        }
    }
    bars.into_iter().unzip()
}
