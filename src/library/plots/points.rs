//! Plots with a point for each row: `scatter` and `pairs`.

use super::facets::Facets;
use super::inputs::{Inputs, layer};
use super::options::{COLORS, GROUPS, LABEL, NAMES, SCALES, TITLE, charting};
use super::trends::Trends;
use super::variables::{Coloring, Variable, complete_rows};
use crate::kernels::stats::descriptive::extent;
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::error;
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Sizes};

const MOST_PAIRED: usize = 16;

pub fn builtins() -> Vec<Builtin> {
    let own = &[
        ("size = none", "A column or a vector of numbers. A larger one has a larger point."),
        (
            "labels = none",
            "A column or a vector with words to stand beside each point. A missing one has none.",
        ),
        (
            "trend = none",
            "\"line\" for the line of least squares, or \"smooth\" for the curve of `smooth`, \
             with its 95% confidence band. Each group gets its own.",
        ),
    ];
    vec![
        charting(
            "scatter(data, x = none, y = none, color = none) | scatter(x, y, color = none)",
            &[own, GROUPS, TITLE, NAMES, LABEL, SCALES],
            scatter,
        )
        .about(
            "A point for each row. `x` and `y` are columns of `data`, by name or as expressions \
             such as `log($mpg)`, or vectors. The formula `y ~ x` stands for both.\n\n\
             `color` is a column, a vector, or a colour's name. Texts, bools and up to 12 \
             different whole numbers make groups, each with its own colour and shape; other \
             numbers get a colour bar. `a + b` overlays two plots.",
        )
        .example(r#"scatter(dataset("mtcars"), "wt", "mpg", color = "cyl")"#),
        charting("pairs(data, color = none)", &[COLORS, TITLE, LABEL], pairs)
            .about(
                "A scatter plot for each pair of a table's number columns. `color` is as in \
                 `scatter`.",
            )
            .example(r#"pairs(dataset("iris"), "species")"#),
    ]
}

fn scatter(call: &mut Call) -> Result<Figure> {
    let mut inputs = Inputs::new(call, &["x", "y", "color"])?.with_roles(&["size", "labels"]);
    let ((x, y), coloring) = (inputs.coordinates()?, inputs.coloring()?);
    let (size, facets) = (inputs.variable("size")?, Facets::read(&mut inputs, x.len())?);
    complete_rows(call, [&x, &y].into_iter().chain(&size))?;
    let ((mut x, across), (y, up)) = (x.positions(), y.positions());
    let sizes = size.map(|size| sizes(call, size)).transpose()?;
    // A point without a size cannot be drawn, and is counted with those that have no place.
    for (x, size) in x.iter_mut().zip(sizes.iter().flat_map(|sizes| &sizes.values)) {
        *x = if size.is_finite() { *x } else { *size };
    }
    let paint = coloring.graded(call)?;
    let labels = inputs.variable("labels")?.map(|labels| {
        let ink = if matches!(paint, Paint::Groups { .. }) { paint.clone() } else { Paint::Ink };
        Layer::new(Mark::Labels { x: x.clone(), y: y.clone(), texts: labels.texts() }, ink)
    });
    let points = layer(call, Mark::Points { x, y, marker: Marker::Dot }, paint, coloring.name())?;
    let mut chart = Chart::new(across, up).with(Layer { sizes, ..points });
    chart.layers.extend(labels);
    let trends = Trends::read(call, &chart)?;
    let mut figure = facets.split(chart)?;
    if let Some(trends) = trends {
        figure.charts.iter_mut().for_each(|chart| trends.add_to(chart));
    }
    Ok(figure)
}

fn sizes(call: &Call, size: Variable) -> Result<Sizes> {
    let values = size.numbers(call)?;
    let extent = extent(&Vec::from_iter(values.iter().copied().filter(|value| value.is_finite())));
    Ok(Sizes {
        values,
        extent,
        label: if size.name.is_empty() { "size".to_owned() } else { size.name },
    })
}

/// The triangle below the diagonal, as the other half would only mirror it.
fn pairs(call: &mut Call) -> Result<Figure> {
    let mut inputs = Inputs::new(call, &["x", "color"])?;
    if inputs.table.is_none() {
        return Err(call.wrong("data", "a table or a matrix"));
    }
    let (coloring, mut columns) = (inputs.coloring()?, inputs.number_columns());
    columns.retain(|column| !matches!(&coloring, Coloring::By(by) if by.name == column.name));
    if !(2..=MOST_PAIRED).contains(&columns.len()) {
        let error = error!(
            "`pairs` draws from 2 to {MOST_PAIRED} number columns, and this data has {}",
            columns.len()
        );
        return Err(call.blame("data", error.hint("choose columns with `select(data, […])`")));
    }
    let (rows, notes) = complete_rows(call, &columns)?;
    call.monitor().reserve(12.0 * (rows.len() * columns.len().pow(2)) as f64)?;
    let coloring = coloring.take(&rows);
    let paint = coloring.graded(call)?;
    let columns: Vec<_> = columns.iter().map(|column| column.take(&rows).positions()).collect();
    let (side, mut charts) = (columns.len() - 1, Vec::new());
    for (row, (y, up)) in columns[1..].iter().enumerate() {
        for (x, across) in &columns[..=row] {
            let mark = Mark::Points { x: x.clone(), y: y.clone(), marker: Marker::Dot };
            let chart = Chart::new(across.clone(), up.clone()).with(layer(
                call,
                mark,
                paint.clone(),
                coloring.name(),
            )?);
            charts.push(Chart { notes: notes.clone(), ..chart });
        }
        charts.resize(side * (row + 1), Chart::new(Axis::hidden(), Axis::hidden()));
    }
    Ok(Figure::tiled(charts, side))
}
