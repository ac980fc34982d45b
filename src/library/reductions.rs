//! Sums, means and the like, and measures of how columns or rows relate.

use std::rc::Rc;

use ndarray::{Array2, aview_mut1, s};

use super::arguments::take_tensor;
use super::distributions;
use crate::data::design::{Matrix, Rows};
use crate::data::table::matrix_of;
use crate::data::tensor::arithmetic::combine;
use crate::data::tensor::reduce::{Reduction, Scope, map_lanes, quantiles, reduce, refuse_missing};
use crate::data::{Cells, Table, Tensor};
use crate::kernels::geometry::distances::pairwise;
use crate::kernels::stats::descriptive::all_finite;
use crate::kernels::stats::moments::{self, Moments, Sample};
use crate::models::METRICS;
use crate::runtime::{Builtin, Call, Derivative, Pullback, Record, Result, Value, chain};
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

const REDUCTIONS: [(&str, Reduction, &str, &str); 12] = [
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
            .derivative(derivative(reduction));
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
            .example("quantile(range(101), [0.25, 0.75])"),
        Builtin::new("cor(x, y = none)", |call| relate(call, Moments::correlation))
            .about(
                "Pearson's correlation. Two vectors give a number; a matrix or a table gives \
                 every pair of its columns. It is `missing` where a column is constant.",
            )
            .example(r#"cor(dataset("mtcars")[["mpg", "wt", "hp"]])"#),
        Builtin::new("cov(x, y = none)", |call| relate(call, Moments::covariance))
            .about(
                "The sample covariance. Two vectors give a number; a matrix or a table gives \
                 every pair of its columns.",
            )
            .example("cov([1, 2, 3], [2, 4, 7])"),
        Builtin::new("distances(a, b = none)", distances)
            .about(
                "The distance from each row of `a` to each row of `b`, or of `a` again. A vector \
                 counts as one column.",
            )
            .option(
                "metric = \"euclidean\"",
                "Or \"manhattan\", or \"cosine\" for 1 minus the cosine.",
            )
            .example("distances([[0, 0], [3, 4]])"),
    ];
    reductions.into_iter().chain(others).collect()
}

/// What the library's function of this name does, if it is a reduction.
pub fn reduction_named(name: &str) -> Option<Reduction> {
    let found = REDUCTIONS.iter().find(|(usage, ..)| usage.strip_suffix("(x)") == Some(name));
    found.map(|&(_, reduction, ..)| reduction)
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
        Reduction::Product | Reduction::Quantile(_) => return Derivative::Unknown,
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

/// Rows of finite numbers.
pub fn finite_matrix<'r>(call: &Call, name: &str, rows: &'r Rows) -> Result<Matrix<'r>> {
    let matrix = call.about(
        name,
        match rows {
            Rows::Table(table) => table.matrix().map(Matrix::from),
            Rows::Tensor(tensor) => tensor.as_rows(tensor.len()),
        },
    )?;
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

fn relate(call: &mut Call, measure: fn(&Moments) -> Array2<f64>) -> Result<Value> {
    let (first, second) = (call.get::<Rows>("x")?, call.optional("y", Call::get::<Rows>)?);
    let (x, y) = (
        finite_matrix(call, "x", &first)?,
        second.as_ref().map(|rows| finite_matrix(call, "y", rows)).transpose()?,
    );
    let is_vector = |rows: &Rows| matches!(rows, Rows::Tensor(tensor) if tensor.axes() == 1);
    if y.is_none() && is_vector(&first) {
        return Err(error!(
            "`{}` relates two vectors, or the columns of a matrix or table",
            call.name()
        ));
    }
    if x.nrows() < 2 || y.as_ref().is_some_and(|y| y.nrows() != x.nrows()) {
        let lengths = std::iter::once(&x)
            .chain(&y)
            .map(|matrix| plural(matrix.nrows(), "row"))
            .collect::<Vec<_>>();
        return Err(error!(
            "`{}` needs the same rows in each, and two at least, but got {}",
            call.name(),
            lengths.join(" and ")
        ));
    }
    let width = x.ncols();
    let both: Matrix = match &y {
        Some(y) => matrix_of(x.nrows(), width + y.ncols(), &|column, first, cells| {
            let source = if column < width { x.column(column) } else { y.column(column - width) };
            let rows = first..first + cells.len();
            aview_mut1(cells).assign(&source.slice(s![rows]));
        })
        .into(),
        None => x,
    };
    crate::data::tensor::reserve(&[both.ncols(), both.ncols()], call.monitor())?;
    let moments =
        moments::overall(Sample::of(both.view()), call.monitor()).map_err(|error| match error {
            moments::Error::Halted(halt) => halt.into(),
            moments::Error::OutOfRange { column } => {
                error!("the numbers of column {column} are too large or too small to square")
                    .hint("change their unit")
            }
        })?;
    let matrix = measure(&moments).slice_move(s![..width, if y.is_some() { width } else { 0 }..]);
    let across = second.as_ref().unwrap_or(&first);
    Ok(match (&first, across) {
        (Rows::Table(_), _) => Table::labelled(
            "column",
            first.names().into_iter().collect::<Tensor>().into_cells(),
            across.names(),
            matrix.view(),
        )?
        .into(),
        _ => {
            let kept = [(&first, matrix.nrows()), (across, matrix.ncols())]
                .into_iter()
                .filter(|(rows, _)| !is_vector(rows));
            Tensor::from(matrix.clone())
                .reshaped(&kept.map(|(_, length)| length).collect::<Vec<_>>())?
                .into()
        }
    })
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
    Ok(pairwise(a.view(), b.view(), call.choice("metric", &METRICS)?, &*call.task())?)
}
