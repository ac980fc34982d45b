//! Figures that run along a sequence: totals so far, and those of a sliding window.

use std::rc::Rc;

use super::arguments::vector;
use super::cellwise::{along, by_column};
use super::reductions::reduction_of;
use crate::data::number::MISSING;
use crate::data::table::Grouped;
use crate::data::tensor::reduce::{Reduction, map_lanes};
use crate::data::{Cell, Cells, Kind, Tensor};
use crate::kernels::exec::{parallel, room};
use crate::kernels::stats::descriptive::{greater, lesser};
use crate::kernels::stats::rolling;
use crate::runtime::{Builtin, Call, Derivative, Groupwise, Pullback, Result, Value};
use crate::syntax::error;

pub fn builtins() -> Vec<Builtin> {
    vec![
        cumulative("cumsum(x)", &[], |a, b| a + b)
            .about(
                "Running totals, down the rows of a matrix. They are `missing` from the first \
                 missing cell on.",
            )
            .example("cumsum([1, 2, 3])")
            .derivative(Derivative::rule(&["x"], cumsum_pullback)),
        cumulative("cumprod(x)", &[], |a, b| a * b)
            .about("Running products, laid out as `cumsum`'s totals are.")
            .example("cumprod(1 + [0.1, -0.05, 0.2])"),
        cumulative("cummin(x)", &[Kind::Date], lesser)
            .about("The smallest number, or earliest date, so far. Otherwise as `cumsum`.")
            .example("cummin([3, 1, 2, 0])"),
        cumulative("cummax(x)", &[Kind::Date], greater)
            .about("The largest number, or latest date, so far. Otherwise as `cumsum`.")
            .example("cummax([1, 3, 2, 5])"),
        Builtin::new("rolling(x, window, f)", rolling)
            .about(
                "`f` of each value and those before it, `window` in all. It is `missing` until the \
                 window is full, and while it holds a missing value. With `sum`, `mean`, `min`, \
                 `max`, `var` or `sd`, a wide window takes no longer than a narrow one.",
            )
            .example("rolling([3, 5, 4, 9, 12, 10], 3, max)")
            .for_all_groups(rolling_in_groups),
    ]
}

/// `also` has the kinds, besides numbers, whose results are of their own kind.
fn cumulative(
    usage: &'static str,
    also: &'static [Kind],
    combine: impl Fn(f64, f64) -> f64 + Copy + Sync + 'static,
) -> Builtin {
    let accumulate = move |lane: &mut [f64]| {
        (1..lane.len()).for_each(|index| lane[index] = combine(lane[index - 1], lane[index]));
    };
    let of_tensor = move |call: &mut Call| {
        let x = along(call)?;
        if !also.contains(&x.kind()) {
            return map_lanes(&x, 0, &accumulate);
        }
        let mut keys = room::owned(x.cells().sortable());
        accumulate(&mut keys);
        Ok(x.cells().of_sortable(keys).into())
    };
    Builtin::new(usage, move |call| by_column(call, &["x"], of_tensor)).for_all_groups(
        move |_, x| {
            let results = x.changed(|numbers, results| {
                results.copy_from_slice(numbers);
                accumulate(results);
            });
            let cells = match x.column.kind() {
                Kind::Number | Kind::Bool => Cells::Numbers(results),
                kind => also.contains(&kind).then(|| x.cells().of_sortable(results))?,
            };
            Some(x.with_cells(cells).into())
        },
    )
}

/// A cell counts in its own total and all later ones.
fn cumsum_pullback(_: &mut Call, _: Rc<Tensor>) -> Result<Pullback> {
    let from_the_end =
        |lane: &mut [f64]| (1..lane.len()).rev().for_each(|index| lane[index - 1] += lane[index]);
    Ok(Box::new(move |outer, _| Ok(vec![map_lanes(&outer, 0, &from_the_end)?])))
}

fn rolling(call: &mut Call) -> Result<Cells> {
    let (x, window, function) = (vector(call, "x")?, call.count("window")?, call.function("f")?);
    if let Some(reduction) = reduction_for(&function, x.kind()) {
        let mut figures = vec![0.0; x.len()];
        roll(&x.cells().sortable(), window, reduction, &mut figures);
        return Ok(reduction.output(figures, x.cells()));
    }
    let (mut results, mut known) = (Tensor::from(Vec::new()), 0);
    for last in 0..x.len() {
        known = if x.cells().is_missing(last) { 0 } else { known + 1 };
        let mut result = Value::MISSING;
        if known >= window {
            let cells = x.cells().take_runs(&[(last + 1 - window) as u32], window);
            result = call.apply(&function, &[cells.into()])?;
        }
        if !result.as_cell().is_some_and(|cell: Cell| results.push_cell(cell)) {
            let found = result.describe();
            let error = error!(
                "`f` must give one value for a window, always of one kind, but gave {found}"
            );
            return Err(call.blame("f", error));
        }
    }
    Ok(results.into_cells())
}

fn rolling_in_groups(call: &mut Call, x: &Grouped) -> Option<Groupwise> {
    let reduction = reduction_for(call.value("f"), x.column.kind())?;
    let window = call.count("window").ok()?;
    let figures = x.changed(|numbers, figures| roll(numbers, window, reduction, figures));
    Some(x.with_cells(reduction.output(figures, x.cells())).into())
}

/// What `function` does to such cells, if that is to make a number of them, or to pick a date.
fn reduction_for(function: &Value, kind: Kind) -> Option<Reduction> {
    reduction_of(function).filter(|reduction| match (reduction, kind) {
        (Reduction::Any | Reduction::All, _) => false,
        (Reduction::Min | Reduction::Max, Kind::Date) | (_, Kind::Number | Kind::Bool) => true,
        _ => false,
    })
}

fn roll(series: &[f64], window: usize, reduction: Reduction, figures: &mut [f64]) {
    let full = match reduction {
        _ if window < reduction.fewest_values() => vec![MISSING; series.len()],
        Reduction::Sum => rolling::window_sums(series, window),
        Reduction::Mean => rolling::window_means(series, window),
        Reduction::Min => rolling::window_minima(series, window),
        Reduction::Max => rolling::window_maxima(series, window),
        Reduction::Variance => rolling::window_variances(series, window),
        Reduction::Deviation => {
            rolling::window_variances(series, window).into_iter().map(f64::sqrt).collect()
        }
        Reduction::Quantile(0.5) => rolling::window_medians(series, window),
        _ => parallel::generate(series.windows(window).len(), window, |start| {
            let numbers = &series[start..][..window];
            let has_gap = numbers.iter().any(|number| number.is_nan());
            if has_gap { MISSING } else { reduction.of(numbers, false) }
        }),
    };
    let (short, others) = figures.split_at_mut(series.len() - full.len());
    short.fill(MISSING);
    others.copy_from_slice(&full);
}
