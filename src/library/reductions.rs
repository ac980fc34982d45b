//! Sums, means and the like, and distances between rows.

use std::rc::Rc;

use ndarray::Array2;

use super::arguments::take_tensor;
use super::distributions;
use crate::data::design::{Matrix, Rows};
use crate::data::table::Grouped;
use crate::data::table::aggregate::aggregate;
use crate::data::tensor::arithmetic::combine;
use crate::data::tensor::reduce::{Reduction, Scope, map_lanes, quantiles, reduce, refuse_missing};
use crate::data::{Cells, Tensor};
use crate::kernels::geometry::distances::pairwise;
use crate::kernels::stats::descriptive::all_finite;
use crate::models::{METRICS, refuse_flat_rows};
use crate::runtime::{
    Builtin, Call, Derivative, Groupwise, Pullback, Record, Result, Value, chain,
};
use crate::syntax::{error, plural};

const SCOPE: [(&str, &str); 3] = [
    (
        "axis = none",
        "Reduce along one axis only: 0 gives a result for each column, 1 for each row.",
    ),
    (
        "keep_axis = false",
        "Keep that axis with length 1, so that the result broadcasts against `x`.",
    ),
    (
        "skip_missing = false",
        "Leave missing cells out, and give `missing` if nothing is left. Otherwise either is an \
         error.",
    ),
];

const REDUCTIONS: [(&str, Reduction, &str, &str); 16] = [
    (
        "sum(x)",
        Reduction::Sum,
        "The total. Of a mask, the number of `true` cells.",
        "sum([[1, 2], [3, 4]], axis = 0)",
    ),
    (
        "mean(x)",
        Reduction::Mean,
        "The average. Of a mask, the share of `true` cells.",
        "mean([1, missing, 5], skip_missing = true)",
    ),
    ("min(x)", Reduction::Min, "The smallest number, or the earliest date.", "min([3, 1, 2])"),
    ("max(x)", Reduction::Max, "The largest number, or the latest date.", "max([3, 1, 2])"),
    ("prod(x)", Reduction::Product, "The product.", "prod([2, 3, 4])"),
    (
        "median(x)",
        Reduction::Quantile(0.5),
        "The middle value, or the mean of the middle two.",
        "median([9, 1, 2])",
    ),
    (
        "var(x)",
        Reduction::Variance,
        "The sample variance, which divides by n - 1. `missing` for one value.",
        "var([1, 2, 6])",
    ),
    (
        "sd(x)",
        Reduction::Deviation,
        "The sample standard deviation, which divides by n - 1. `missing` for one value.",
        "sd([1, 2, 6])",
    ),
    (
        "mode(x)",
        Reduction::Mode,
        "The most common value, of any kind; of equally common ones, the first in sorted order.",
        r#"mode(["tea", "coffee", "tea"])"#,
    ),
    (
        "iqr(x)",
        Reduction::InterquartileRange,
        "The interquartile range: the width of the middle half, between the `quantile`s 0.25 and \
         0.75.",
        "iqr([1, 2, 4, 8, 100])",
    ),
    (
        "skewness(x)",
        Reduction::Skewness,
        "How lopsided the numbers are: above 0 for a long tail to the right. It is the plain \
         ratio of moments, as in SciPy, and `missing` if all are equal.",
        "skewness([1, 2, 2, 3, 12])",
    ),
    (
        "kurtosis(x)",
        Reduction::Kurtosis,
        "How heavy the tails are: 0 for a normal distribution. It is the plain ratio of moments \
         less 3, as in SciPy, and `missing` if all are equal.",
        "kurtosis([1, 2, 2, 3, 12])",
    ),
    (
        "argmin(x)",
        Reduction::ArgMin,
        "The position of the smallest cell; of equal ones, the first.",
        "argmin([3, 1, 2])",
    ),
    (
        "argmax(x)",
        Reduction::ArgMax,
        "The position of the largest cell; of equal ones, the first.",
        "argmax([3, 1, 2])",
    ),
    ("any(x)", Reduction::Any, "Whether at least one cell of a mask is `true`.", "any([1, 5] > 3)"),
    ("all(x)", Reduction::All, "Whether every cell of a mask is `true`.", "all([1, 5] > 3)"),
];

pub fn builtins() -> Vec<Builtin> {
    let reductions = REDUCTIONS.map(|(usage, reduction, about, example)| {
        let builtin = Builtin::new(usage, move |call| reduce_argument(call, reduction))
            .about(about)
            .example(example)
            .derivative(derivative(reduction))
            .for_all_groups(move |call, x| reduce_groups(call, x, reduction));
        builtin.options(&SCOPE).by_name().surplus_hint(match reduction {
            Reduction::Min => "for the smaller of two values, write `minimum(a, b)`",
            Reduction::Max => "for the larger of two values, write `maximum(a, b)`",
            _ => "put several values in brackets: `[a, b]`",
        })
    });
    let others = [
        Builtin::new("quantile(x, q)", quantile)
            .about(
                "The value below which a share `q` of the cells lie, interpolated linearly (R's \
                 type 7, NumPy's default). Several `q` give a result for each. Of a distribution, \
                 it is the least value whose `cdf` reaches `q`.",
            )
            .options(&SCOPE)
            .by_name()
            .example("quantile(range(101), [0.25, 0.75])")
            .for_all_groups(|call, x| {
                reduce_groups(call, x, Reduction::Quantile(call.fraction("q").ok()?))
            }),
        Builtin::new("distances(a, b = none)", distances)
            .about(
                "The distance from each row of `a` to each row of `b`, or of `a` again. A vector \
                 counts as one column.",
            )
            .option(
                "metric = \"euclidean\"",
                "Or \"manhattan\", \"cosine\" for 1 minus the cosine, or \"correlation\" for 1 \
                 minus the two rows' correlation.",
            )
            .example("distances([[0, 0], [3, 4]])"),
    ];
    reductions.into_iter().chain(others).collect()
}

/// What a function does, if it is one of the library's reductions.
pub fn reduction_of(function: &Value) -> Option<Reduction> {
    let Value::Builtin(builtin) = function else { return None };
    let found = REDUCTIONS.iter().find(|(usage, ..)| *usage == builtin.manual.usage);
    found.map(|&(_, reduction, ..)| reduction)
}

fn reduce_groups(call: &Call, x: &Grouped, reduction: Reduction) -> Option<Groupwise> {
    let Scope { axis: None, keep_axis: false, skip_missing } = scope(call, &x.column).ok()? else {
        return None;
    };
    aggregate(x, reduction, skip_missing).map(Groupwise::singles)
}

fn scope(call: &Call, tensor: &Tensor) -> Result<Scope> {
    let axis =
        call.optional("axis", |call, name| call.about(name, tensor.axis(call.get(name)?)))?;
    Ok(Scope { axis, keep_axis: call.get("keep_axis")?, skip_missing: call.get("skip_missing")? })
}

/// A table gives a record with a result for each column.
fn reduce_argument(call: &mut Call, reduction: Reduction) -> Result<Value> {
    if let Value::Distribution(law) = call.value("x") {
        return distributions::summary(call, **law, reduction);
    }
    if let Value::Table(table) = call.value("x") {
        call.refuse(
            &["axis", "keep_axis"],
            "does not apply to a table, which is reduced column by column",
        )?;
        let of_column = |(name, column): (&crate::data::Text, &Rc<Tensor>)| {
            let result = reduce(column, reduction, scope(call, column)?)
                .map_err(|error| error.within(format_args!("column `{name}`")));
            Ok((name.clone(), call.about("x", result)?.into()))
        };
        return Ok(table.iter().map(of_column).collect::<Result<Record>>()?.into());
    }
    let tensor = take_tensor(call, "x")?;
    Ok(call.about("x", reduce(&tensor, reduction, scope(call, &tensor)?))?.into())
}

/// What the slope for a cell depends on, of the known cells that are reduced with it.
struct Lane {
    result: f64,
    count: f64,
    mean: f64,
    /// How many cells equal the result.
    ties: f64,
}

fn derivative(reduction: Reduction) -> Derivative {
    let slope: fn(f64, &Lane) -> f64 = match reduction {
        Reduction::Sum => |_, _| 1.0,
        Reduction::Mean => |_, lane| 1.0 / lane.count,
        Reduction::Min | Reduction::Max => |x, lane| f64::from(x == lane.result) / lane.ties,
        Reduction::Variance => |x, lane| 2.0 * (x - lane.mean) / (lane.count - 1.0),
        Reduction::Deviation => |x, lane| match lane.result {
            0.0 => 0.0,
            sd => (x - lane.mean) / (sd * (lane.count - 1.0)),
        },
        Reduction::ArgMin | Reduction::ArgMax | Reduction::Any | Reduction::All => {
            return Derivative::Flat;
        }
        _ => return Derivative::Unknown,
    };
    let to_slopes = move |cells: &mut [f64]| {
        let result = reduction.of(cells, true);
        let count = cells.iter().filter(|cell| !cell.is_nan()).count() as f64;
        let ties = cells.iter().filter(|&&cell| cell == result).count() as f64;
        let lane = Lane { result, count, mean: Reduction::Mean.of(cells, true), ties };
        cells.iter_mut().for_each(|x| *x = if x.is_nan() { 0.0 } else { slope(*x, &lane) });
    };
    Derivative::rule(&["x"], move |call, _| pullback(call, to_slopes))
}

/// `to_slopes` replaces the cells that made one result with its slope for each.
fn pullback(call: &mut Call, to_slopes: impl Fn(&mut [f64]) + Sync + 'static) -> Result<Pullback> {
    let x = take_tensor(call, "x")?;
    let axis = scope(call, &x)?.axis;
    Ok(Box::new(move |outer, monitor| {
        let slopes = match axis {
            Some(axis) => map_lanes(&x, axis, &to_slopes)?,
            None => map_lanes(&x.cells().clone().into(), 0, &to_slopes)?,
        };
        let mut kept = slopes.shape().to_vec();
        kept[axis.unwrap_or(0)] = 1;
        Ok(vec![combine(outer.reshaped(&kept)?.into(), slopes.into(), chain, monitor)?])
    }))
}

fn quantile(call: &mut Call) -> Result<Value> {
    if let Value::Distribution(law) = call.value("x") {
        return distributions::quantile(**law, call);
    }
    let are_probabilities = |probabilities: &Vec<f64>| {
        probabilities.iter().all(|probability| (0.0..=1.0).contains(probability))
    };
    if let Some(shares) = call.get::<Vec<f64>>("q").ok().filter(are_probabilities) {
        let tensor = take_tensor(call, "x")?;
        let results = call.about("x", quantiles(&tensor, &shares, scope(call, &tensor)?))?;
        return Ok(results.into_iter().map(Value::from).collect());
    }
    reduce_argument(call, Reduction::Quantile(call.fraction("q")?))
}

/// The rows of an argument, as numbers.
pub fn matrix_of_rows<'r>(call: &Call, name: &str, rows: &'r Rows) -> Result<Matrix<'r>> {
    let matrix = match rows {
        Rows::Table(table) => table.matrix().map(Matrix::from),
        Rows::Tensor(tensor) => tensor.as_rows(tensor.len()),
    };
    call.about(name, matrix)
}

/// Rows of finite numbers.
pub fn finite_matrix<'r>(call: &Call, name: &str, rows: &'r Rows) -> Result<Matrix<'r>> {
    let matrix = matrix_of_rows(call, name, rows)?;
    if matrix.as_slice().is_some_and(all_finite) {
        return Ok(matrix);
    }
    let gaps = refuse_missing(&Cells::Numbers(matrix.iter().copied().collect()));
    Err(call.blame(
        name,
        match gaps {
            Err(error) => error
                .hint("leave out the incomplete rows first, with `drop_missing` or `is_missing`"),
            Ok(()) => error!("`{}` cannot work on infinite values", call.name()),
        },
    ))
}

fn distances(call: &mut Call) -> Result<Array2<f64>> {
    let (first, mut second) = (call.get::<Rows>("a")?, call.optional("b", Call::get::<Rows>)?);
    if let (Rows::Table(a), Some(Rows::Table(b))) = (&first, &second) {
        second = Some(Rows::Table(call.about("b", b.select(&a.names().to_vec()))?.into()));
    }
    let a = finite_matrix(call, "a", &first)?;
    let b = second
        .as_ref()
        .map_or_else(|| Ok(a.view().into()), |rows| finite_matrix(call, "b", rows))?;
    if a.ncols() != b.ncols() {
        return Err(error!(
            "the rows of `a` have {} and those of `b` {}",
            plural(a.ncols(), "column"),
            b.ncols()
        )
        .hint("a vector counts as one column; make one point a row with `[v]`"));
    }
    crate::data::tensor::reserve(&[a.nrows(), b.nrows()], call.monitor())?;
    let metric = call.choice("metric", &METRICS)?;
    call.about("a", refuse_flat_rows(a.view(), metric))?;
    call.about("b", refuse_flat_rows(b.view(), metric))?;
    Ok(pairwise(a.view(), b.view(), metric, &*call.task())?)
}
