//! The options that plots share, and what they do to a figure.

use crate::data::Cells;
use crate::library::arguments::text_option;
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::error;
use crate::view::chart::{Axis, Figure, Scale};

type Options = &'static [(&'static str, &'static str)];

pub const TITLE: Options = &[("title = none", "Written above the plot.")];
pub const NAMES: Options = &[
    ("x_label = none", "Written below the x axis, in place of the column's name."),
    ("y_label = none", "Written beside the y axis."),
];
pub const SCALES: Options = &[
    ("log_x = false", "Whether the x axis is logarithmic."),
    ("log_y = false", "Whether the y axis is logarithmic."),
    ("x_range = none", "The two ends of the x axis, such as `[0, 10]`."),
    ("y_range = none", "The two ends of the y axis."),
];
pub const LABEL: Options = &[("label = none", "Its name in the legend.")];
pub const PLAIN_COLOR: Options = &[("color = none", "A colour's name, or `\"#rrggbb\"`.")];

/// A builtin that gives a plot. It takes these groups of options, of which the title and the axes'
/// are applied here.
pub fn plotting<F: Into<Figure>>(
    usage: &'static str,
    options: &[Options],
    draw: impl Fn(&mut Call) -> Result<F> + 'static,
) -> Builtin {
    let body = move |call: &mut Call| {
        let figure = draw(call)?.into();
        styled(call, figure)
    };
    Builtin::new(usage, body).options(&options.concat()).by_name().drawing()
}

fn styled(call: &Call, mut figure: Figure) -> Result<Figure> {
    if let Some(title) = words(call, "title")? {
        let place = match &mut figure.charts[..] {
            [chart] if figure.title.is_none() => &mut chart.title,
            _ => &mut figure.title,
        };
        *place = Some(title).filter(|title| !title.is_empty());
    }
    for chart in figure.charts.iter_mut().filter(|chart| !chart.layers.is_empty()) {
        let has_cells = chart.has_cells();
        style_axis(call, &mut chart.x, ["x_label", "log_x", "x_range"], has_cells)?;
        style_axis(call, &mut chart.y, ["y_label", "log_y", "y_range"], has_cells)?;
    }
    Ok(figure)
}

fn words(call: &Call, name: &str) -> Result<Option<String>> {
    if call.declares(name) { text_option(call, name) } else { Ok(None) }
}

fn style_axis(
    call: &Call,
    axis: &mut Axis,
    [label, log, range]: [&str; 3],
    has_cells: bool,
) -> Result<()> {
    if let Some(label) = words(call, label)? {
        axis.label = Some(label).filter(|label| !label.is_empty());
    }
    if call.declares(log) && call.was_given(log) {
        let is_log: bool = call.get(log)?;
        match axis.scale {
            Scale::Log if !is_log => axis.scale = Scale::Linear,
            _ if !is_log => {}
            _ if has_cells => call.refuse(&[log], "does not apply to a plot of equal cells")?,
            Scale::Linear | Scale::Whole | Scale::Log => axis.scale = Scale::Log,
            _ => call.refuse(
                &[log],
                &format!("needs an axis of numbers, and this one has {}", axis.scale.contents()),
            )?,
        }
    }
    if call.has_declared(range) {
        axis.range = Some(ends(call, range, &axis.scale)?);
    } else if axis.scale == Scale::Log
        && axis.range.is_some_and(|(start, end)| start.min(end) <= 0.0)
    {
        axis.range = None;
    }
    Ok(())
}

fn ends(call: &Call, name: &str, scale: &Scale) -> Result<(f64, f64)> {
    let (expected, least) = match scale {
        Scale::Dates => ("two different dates", f64::NEG_INFINITY),
        Scale::Log => ("two different numbers above 0", 0.0),
        Scale::Linear | Scale::Whole => ("two different numbers", f64::NEG_INFINITY),
        other => {
            let error = error!(
                "`{name}` needs an axis of numbers or dates, and this one has {}",
                other.contents()
            );
            return Err(call.blame(name, error.hint("leave it out")));
        }
    };
    let ends = match call.get::<Cells>(name) {
        Ok(Cells::Dates(ends)) if *scale == Scale::Dates => ends,
        Ok(Cells::Numbers(ends)) if *scale != Scale::Dates => ends,
        _ => Vec::new(),
    };
    match ends[..] {
        [start, end] if start != end && ends.iter().all(|end| end.is_finite() && *end > least) => {
            Ok((start, end))
        }
        _ => Err(call.wrong(name, expected)),
    }
}
