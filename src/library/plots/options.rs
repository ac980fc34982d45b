//! The options that plots share, and what they do to a figure.

use std::rc::Rc;

use super::expressions;
use super::inputs::color_called;
use crate::data::{Cell, Cells, Text};
use crate::library::arguments::text_option;
use crate::runtime::{Builtin, Call, FromValue, Record, Result, Value, format_spec};
use crate::syntax::{Diagnostic, error};
use crate::view::chart::{Axis, Figure, Paint, Scale, TickFormat};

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
    (
        "x_format = none",
        "How the x axis writes its values: a format spec such as `\".0%\"` or `\",.0f\"`, or for \
         dates `\"%b %Y\"`.",
    ),
    ("y_format = none", "The same for the y axis."),
];
pub const COLORS: Options =
    &[("colors = none", "A record that fixes some groups' colours, such as `{north: \"red\"}`.")];
pub const FACET: Options = &[(
    "facet = none",
    "A column or a vector, for a panel for each of its values, or several columns. The panels \
     share their axes.",
)];
pub const GROUPS: Options = &[FACET[0], COLORS[0]];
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

/// `plotting`, for a chart of a table's rows, whose arguments may be column expressions.
pub fn charting(
    usage: &'static str,
    options: &[Options],
    draw: fn(&mut Call) -> Result<Figure>,
) -> Builtin {
    let draw = move |call: &mut Call| expressions::resolve(call).and_then(|()| draw(call));
    plotting(usage, options, draw).reading_columns()
}

fn styled(call: &Call, mut figure: Figure) -> Result<Figure> {
    if let Some(title) = words(call, "title")? {
        let place = match &mut figure.charts[..] {
            [chart] if figure.title.is_none() && figure.facet.is_none() => &mut chart.title,
            _ => &mut figure.title,
        };
        *place = Some(title).filter(|title| !title.is_empty());
    }
    let (colors, has_facets) = (fixed_colors(call, &figure)?, figure.facet.is_some());
    for chart in figure.charts.iter_mut().filter(|chart| has_facets || !chart.layers.is_empty()) {
        let has_cells = chart.has_cells();
        chart.colors.splice(..0, colors.iter().cloned());
        style_axis(call, &mut chart.x, ["x_label", "log_x", "x_range"], has_cells)?;
        style_axis(call, &mut chart.y, ["y_label", "log_y", "y_range"], has_cells)?;
        for (axis, name) in [(&mut chart.x, "x_format"), (&mut chart.y, "y_format")] {
            axis.format = tick_format(call, name, &axis.scale)?.or(axis.format.take());
        }
    }
    Ok(figure)
}

fn fixed_colors(call: &Call, figure: &Figure) -> Result<Vec<(String, [u8; 3])>> {
    let Some(colors) = call.optional_declared("colors", Call::get::<Rc<Record>>)? else {
        return Ok(Vec::new());
    };
    let mut layers = figure.charts.iter().flat_map(|chart| &chart.layers);
    if !layers.any(|layer| match layer.paint {
        Paint::Next => layer.label.is_some(),
        ref paint => matches!(paint, Paint::Groups { .. }),
    }) {
        let error = error!("`colors` fixes the colours of groups, and this plot has none").hint(
            "make groups with `color = \"column\"`, or give all one colour with `color = \"red\"`",
        );
        return Err(call.blame("colors", error));
    }
    let fixed = colors.iter().map(|(group, color)| {
        let name = Text::from_value(color).ok_or_else(|| {
            error!("the colour of `{group}` must be a name, but it is {}", color.describe())
        })?;
        Ok((group.to_string(), color_called(&name, &[])?))
    });
    call.about("colors", fixed.collect())
}

pub fn tick_format(call: &Call, name: &str, scale: &Scale) -> Result<Option<TickFormat>> {
    let Some(spec) = words(call, name)? else { return Ok(None) };
    let is_dates = match scale {
        Scale::Categories(_) | Scale::Hidden => return Err(not_graduated(call, name, scale)),
        scale => *scale == Scale::Dates,
    };
    let write = move |position: f64| {
        let (value, mut text) =
            (if is_dates { Cell::Date(position) } else { Cell::Number(position) }, String::new());
        format_spec::write(&mut text, &Value::from(value), &spec)?;
        Ok(text.strip_prefix('-').map_or_else(|| text.clone(), |size| format!("−{size}")))
    };
    call.about(name, write(0.0))?;
    Ok(Some(TickFormat(Rc::new(move |position| write(position).ok()))))
}

fn not_graduated(call: &Call, name: &str, scale: &Scale) -> Diagnostic {
    let error =
        error!("`{name}` needs an axis of numbers or dates, and this one has {}", scale.contents());
    call.blame(name, error.hint("leave it out"))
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
        other => return Err(not_graduated(call, name, other)),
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
