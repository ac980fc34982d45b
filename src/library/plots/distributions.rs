//! How one variable is spread: `histogram` and `boxplot`.

use super::inputs::{Inputs, Variable, color, complete_rows, layer, number_scale, wrong};
use super::options::{LABEL, NAMES, PLAIN_COLOR, SCALES, TITLE, plotting};
use crate::data::{Cells, Kind};
use crate::kernels::stats::descriptive::{extent, quantile};
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Scale, Stroke, round_numbers};

const MOST_BINS: usize = 10_000;
const MOST_BOXES: usize = 200;
/// Half a box's width, where boxes are 1 apart.
const REACH: f64 = 0.28;

pub fn builtins() -> Vec<Builtin> {
    let color =
        &[("color = none", "A column or a vector, whose groups are stacked, or a colour's name.")];
    vec![
        plotting(
            "histogram(data, x = none, bins = none) | histogram(x, bins = none)",
            &[TITLE, NAMES, LABEL, color, SCALES],
            histogram,
        )
        .about(
            "How many values fall into each of some equal intervals. `bins` is their number, or a \
             vector of their edges; by default they have round edges, and are finer for more \
             data.\n\n\
             A bin holds its lower edge, and the last its upper edge too.",
        )
        .example(r#"histogram(dataset("mtcars"), "mpg")"#),
        plotting(
            "boxplot(data, y = none, by = none) | boxplot(y, by = none)",
            &[TITLE, NAMES, LABEL, PLAIN_COLOR, SCALES],
            boxplot,
        )
        .about(
            "A box from the first to the third quartile, with a line at the median. Whiskers \
             reach the last values within 1.5 box lengths, and values beyond them are points.\n\n\
             There is a box for each value of `by`, or without `y`, for each number column.",
        )
        .example(r#"boxplot(dataset("mtcars"), "mpg", by = "cyl")"#),
    ]
}

fn histogram(call: &mut Call) -> Result<Chart> {
    let mut inputs = Inputs::new(call, &["x", "bins"])?.with_role("color");
    let x = inputs.variable("x")?.ok_or_else(|| inputs.unnamed("\"x\""))?;
    if matches!(x.cells().kind(), Kind::Text | Kind::Bool) {
        let error = error!(
            "`histogram` needs numbers or dates, but {} holds {}s",
            x.subject(),
            x.cells().kind()
        );
        return Err(x.blame(call, error.hint("`bar` counts how often each value occurs")));
    }
    let (mut rows, mut notes) = complete_rows(call, [&x])?;
    if let (Cells::Numbers(numbers), true) = (x.cells(), call.get("log_x")?) {
        let lost = rows.extract_if(.., |row| numbers[*row as usize] <= 0.0).count();
        if rows.is_empty() {
            return Err(
                x.blame(call, error!("a log axis needs values above 0, and there are none"))
            );
        }
        notes.extend(below_log(lost));
    }
    let ((values, across), coloring) = (x.take(&rows).positions(), inputs.coloring()?.take(&rows));
    let edges = edges(call, inputs.parameter("bins"), &values, &across.scale)?;
    let mut paint = coloring.grouped(call)?;
    let (codes, groups) = match &paint {
        Paint::Groups { codes, names } => (&codes[..], names.len()),
        _ => (&[][..], 1),
    };
    let (bins, mut outside) = (edges.len() - 1, 0);
    let mut counts = vec![0_u32; bins * groups];
    for (row, value) in values.iter().enumerate() {
        if (edges[0]..=edges[bins]).contains(value) {
            let bin = edges[1..bins].partition_point(|edge| edge <= value);
            counts[bin * groups + codes.get(row).map_or(0, |&code| code as usize)] += 1;
        } else {
            outside += 1;
        }
    }
    notes.extend(
        (outside > 0).then(|| format!("Not drawn: {} outside the bins.", plural(outside, "value"))),
    );
    let (corners, bar_groups) = stacked(&edges, &counts);
    if let Paint::Groups { codes, .. } = &mut paint {
        *codes = bar_groups;
    }
    let chart = Chart::new(across, Axis::new("count", Scale::Whole));
    Ok(Chart {
        notes,
        ..chart.with(layer(call, Mark::Rectangles(corners), paint, coloring.name())?)
    })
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

/// At least two, rising. On a log axis, bins look equal when their edges have equal ratios.
fn edges(call: &Call, bins: Option<&str>, values: &[f64], scale: &Scale) -> Result<Vec<f64>> {
    let expected = format!("a number from 1 to {MOST_BINS}, or a vector of rising edges");
    if let Some(name) = bins.filter(|name| matches!(call.value(name), Value::Tensor(_))) {
        let (edges, axis) = Variable::new("", "bins", call.get(name)?).positions();
        let is_rising =
            edges.is_sorted_by(|a, b| a < b) && edges.iter().all(|edge| edge.is_finite());
        let is_sound = is_rising
            && (2..=MOST_BINS + 1).contains(&edges.len())
            && axis.scale.contents() == scale.contents();
        return if is_sound { Ok(edges) } else { Err(wrong(call, name, "bins", &expected)) };
    }
    let count = |name: &str| match call.count(name) {
        Ok(count @ ..=MOST_BINS) => Ok(count as f64),
        _ => Err(wrong(call, name, "bins", &expected)),
    };
    let count = bins.map(count).transpose()?;
    let usual = (2.0 * (values.len() as f64).cbrt()).clamp(5.0, 50.0).ceil();
    let (low, high) = extent(values);
    if call.get("log_x")? && high > 0.0 {
        let least = values.iter().copied().filter(|&value| value > 0.0).fold(high, f64::min);
        let (least, high) = if least < high { (least, high) } else { (least / 2.0, high * 2.0) };
        let inner = evenly(least.ln(), high.ln(), count.unwrap_or(usual)).into_iter().map(f64::exp);
        let mut edges: Vec<f64> = inner.collect();
        let last = edges.len() - 1;
        (edges[0], edges[last]) = (least, high);
        return Ok(edges);
    }
    let half = if low < high { 0.0 } else { (1e-6 * low.abs()).max(0.5) };
    Ok(match (count, scale) {
        (None, Scale::Whole | Scale::Dates) if low < high => {
            lattice_edges(values, low, high, usual)
        }
        (None, Scale::Linear) if low < high => round_edges(low, high, usual),
        _ => evenly(low - half, high + half, count.unwrap_or(if low < high { usual } else { 1.0 })),
    })
}

fn evenly(low: f64, high: f64, bins: f64) -> Vec<f64> {
    let edge = |index: usize| low + index as f64 * (high / bins - low / bins);
    (0..bins as usize).map(edge).chain([high]).collect()
}

/// Whole numbers lie on a lattice, such as every fifth. Each bin gets equally many of its points, or
/// the bars would show peaks that the data does not have.
fn lattice_edges(values: &[f64], low: f64, high: f64, usual: f64) -> Vec<f64> {
    let gcd = |mut a: f64, mut b: f64| {
        while b != 0.0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let spacing =
        values.iter().fold(
            0.0,
            |spacing, value| {
                if spacing == 1.0 { spacing } else { gcd(value - low, spacing) }
            },
        );
    // A few scattered values lie on a coarse lattice by chance.
    let spacing = if (high - low) / spacing < 3.0 { 1.0 } else { spacing };
    let points = (high - low) / spacing + 1.0;
    if points <= 2.0 * usual + 1.0 {
        return evenly(low - spacing / 2.0, high + spacing / 2.0, points);
    }
    let round = round_edges(low, high, usual);
    let step = ((round[1] - round[0]) / spacing).ceil() * spacing;
    let first = if step == round[1] - round[0] { round[0] } else { low };
    let bins = ((high - first) / step).floor() + 1.0;
    // Where a bin holds very many points, one more in the last cannot be seen.
    if step > 100.0 * spacing && first == round[0] {
        round
    } else {
        evenly(first, first + bins * step, bins)
    }
}

/// The finest round edges that make not many more than `usual` bins.
fn round_edges(low: f64, high: f64, usual: f64) -> Vec<f64> {
    let mut edges = round_numbers(low, high, (1.5 * usual) as usize);
    let [first, second, ..] = edges[..] else { return evenly(low, high, usual) };
    let (step, last) = (second - first, edges[edges.len() - 1]);
    if low < first {
        edges.insert(0, (first - step).clamp(f64::MIN, low));
    }
    if high > last {
        edges.push((last + step).clamp(high, f64::MAX));
    }
    edges
}

fn boxplot(call: &mut Call) -> Result<Chart> {
    let mut inputs = Inputs::new(call, &["y", "by"])?;
    let (mut chart, mut samples, mut names) = (Chart::default(), Vec::new(), Vec::new());
    match (inputs.variable("y")?, inputs.variable("by")?) {
        (Some(y), Some(by)) => {
            let rows;
            (rows, chart.notes) = complete_rows(call, [&y])?;
            let codes;
            (codes, names) = by.take(&rows).groups();
            samples.resize(names.len(), Vec::new());
            codes
                .iter()
                .zip(y.take(&rows).numbers(call)?)
                .for_each(|(&code, value)| samples[code as usize].push(value));
            (chart.x, chart.y) = (Axis::linear(by.name), Axis::linear(y.name));
        }
        (None, Some(_)) => return Err(inputs.unnamed("\"y\", by = \"group\"")),
        (y, None) => {
            for column in y.map_or_else(|| inputs.number_columns(), |y| vec![y]) {
                let (rows, notes) = complete_rows(call, [&column])?;
                samples.push(column.take(&rows).numbers(call)?);
                let subject = if column.name.is_empty() {
                    String::new()
                } else {
                    format!("{}. ", column.name)
                };
                chart.notes.extend(notes.iter().map(|note| format!("{subject}{note}")));
                names.push(column.name);
            }
        }
    }
    if call.get("log_y")? {
        let before: usize = samples.iter().map(Vec::len).sum();
        samples.iter_mut().for_each(|values| values.retain(|&value| value > 0.0));
        chart.notes.extend(below_log(before - samples.iter().map(Vec::len).sum::<usize>()));
    }
    if !(1..=MOST_BOXES).contains(&names.len()) {
        return Err(error!(
            "`boxplot` draws from 1 to {MOST_BOXES} boxes, and this data makes {}",
            names.len()
        )
        .hint(
            "it needs a column of numbers, and `by` a column with few values; `cut` makes classes \
             of numbers",
        ));
    }
    chart.x.scale = Scale::Categories(names);
    chart.y.scale = number_scale(&samples.concat());
    chart.layers = boxes(call, samples)?;
    Ok(chart)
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

fn below_log(rows: usize) -> Option<String> {
    let count = plural(rows, "row");
    (rows > 0).then(|| format!("Not drawn: {count} at or below 0, which a log axis cannot show."))
}
