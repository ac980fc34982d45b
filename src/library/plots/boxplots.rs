//! `boxplot`: the quartiles and the outliers of each group or column.

use super::facets::Facets;
use super::inputs::{Inputs, color, layer};
use super::options::{FACET, LABEL, NAMES, PLAIN_COLOR, SCALES, TITLE, charting};
use super::variables::{below_log, complete_rows, number_scale};
use crate::kernels::stats::descriptive::{extent, quantile};
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::error;
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Scale, Stroke};

const MOST_BOXES: usize = 200;
/// Half a box's width, where boxes are 1 apart.
const REACH: f64 = 0.28;

pub fn builtins() -> Vec<Builtin> {
    let boxplot = charting(
        "boxplot(data, y = none, by = none) | boxplot(y, by = none)",
        &[FACET, TITLE, NAMES, LABEL, PLAIN_COLOR, SCALES],
        boxplot,
    )
    .about(
        "A box from the first to the third quartile, with a line at the median. Whiskers reach \
         the last values within 1.5 box lengths, and values beyond them are points.\n\n\
         There is a box for each value of `by`, or without `y`, for each number column. The \
         formula `y ~ by` stands for both.",
    )
    .example(r#"boxplot(dataset("mtcars"), "mpg", by = "cyl")"#);
    vec![boxplot]
}

/// For each row of a column, its box and its value, if it is drawn.
type Boxed = Vec<Option<(u32, f64)>>;

fn boxplot(call: &mut Call) -> Result<Figure> {
    let mut inputs = Inputs::new(call, &["y", "by"])?;
    let (y, by) = (inputs.variable("y")?, inputs.variable("by")?);
    let rows = y.as_ref().map(|y| y.len()).or(inputs.table.as_ref().map(|table| table.len()));
    let facets = Facets::read(&mut inputs, rows.unwrap_or(0))?;
    let columns = match y {
        Some(y) => vec![y],
        None if by.is_some() => return Err(inputs.unnamed("\"y\", by = \"group\"")),
        None => {
            Vec::from_iter(inputs.number_columns().into_iter().filter(|y| !facets.go_by(&y.name)))
        }
    };
    let (mut frame, mut names, mut boxed) = (Chart::default(), Vec::new(), Vec::<Boxed>::new());
    let (is_log, mut lost, mut is_whole) = (call.get::<bool>("log_y")?, 0, true);
    for y in columns {
        let ((rows, notes), values) = (complete_rows(call, [&y])?, y.numbers(call)?);
        let (codes, subject) = if let Some(by) = &by {
            (frame.x, frame.y) = (Axis::linear(&by.name), Axis::linear(&y.name));
            let (codes, groups) = by.take(&rows).groups();
            names = groups;
            (codes, String::new())
        } else {
            let subject = if y.name.is_empty() { String::new() } else { format!("{}. ", y.name) };
            names.push(y.name);
            (vec![names.len() as u32 - 1; rows.len()], subject)
        };
        frame.notes.extend(notes.iter().map(|note| format!("{subject}{note}")));
        is_whole &= number_scale(&values) == Scale::Whole;
        let column = boxed.push_mut(vec![None; values.len()]);
        for (row, code) in rows.into_iter().map(|row| row as usize).zip(codes) {
            column[row] = Some((code, values[row])).filter(|&(_, value)| !is_log || value > 0.0);
            lost += usize::from(column[row].is_none());
        }
    }
    frame.notes.extend(below_log(lost));
    let count = names.len();
    if !(1..=MOST_BOXES).contains(&count) {
        return Err(error!(
            "`boxplot` draws from 1 to {MOST_BOXES} boxes, and this data makes {count}"
        )
        .hint(
            "it needs a column of numbers, and `by` a column with few values; `cut` makes classes \
             of numbers",
        ));
    }
    frame.x.scale = Scale::Categories(names);
    frame.y.scale = if is_whole { Scale::Whole } else { Scale::Linear };
    facets.figure(frame, |chart, rows| {
        let mut samples = vec![Vec::new(); count];
        for column in &boxed {
            let drawn = rows.iter().filter_map(|&row| column[row as usize]);
            drawn.for_each(|(code, value)| samples[code as usize].push(value));
        }
        chart.layers = boxes(call, samples)?;
        Ok(())
    })
}

fn boxes(call: &Call, samples: Vec<Vec<f64>>) -> Result<Vec<Layer>> {
    let (mut x, mut lower, mut upper) = (Vec::new(), Vec::new(), Vec::new());
    let (mut outlines, mut medians, mut outliers) =
        (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
    for (place, mut values) in samples.into_iter().enumerate().filter(|(_, x)| !x.is_empty()) {
        let (middle, [first, median, third]) =
            (place as f64, [0.25, 0.5, 0.75].map(|probability| quantile(&mut values, probability)));
        let (left, right, fence) = (middle - REACH, middle + REACH, 1.5 * (third - first));
        let (near, far): (Vec<f64>, Vec<f64>) =
            values.iter().partition(|value| (first - fence..=third + fence).contains(*value));
        let (low, high) = extent(&near);
        x.extend([left, right, f64::NAN]);
        lower.extend([first; 3]);
        upper.extend([third; 3]);
        outlines.extend([left, right].map(|side| [side, first, side, third]));
        for (edge, end) in [(first, low.min(first)), (third, high.max(third))] {
            let cap = [middle - REACH / 3.0, end, middle + REACH / 3.0, end];
            outlines.extend([[left, edge, right, edge], [middle, edge, middle, end], cap]);
        }
        medians[0].extend([left, right, f64::NAN]);
        medians[1].extend([median; 3]);
        outliers.extend(far.into_iter().map(|value| (middle, value)));
    }
    let paint = if call.has("color") { color(call, "color", &[])? } else { Paint::Series(0) };
    let ((far_x, far_y), [median_x, median_y]) = (outliers.into_iter().unzip(), medians);
    Ok(vec![
        layer(call, Mark::Band { x, lower, upper }, paint.clone(), "")?,
        Layer::new(Mark::Segments { ends: outlines, stroke: Stroke::Solid }, paint.clone()),
        Layer::line(median_x, median_y).painted(Paint::Ink),
        Layer::points(far_x, far_y).painted(paint),
    ])
}
