//! Functions that work cell by cell, or along one axis.

use std::f64::consts::{LN_2, LN_10};
use std::rc::Rc;

use super::arguments::take_tensor;
use crate::data::table::Grouped;
use crate::data::tensor::arithmetic::{self, combine};
use crate::data::tensor::reduce::map_lanes;
use crate::data::tensor::{Selector, Slice};
use crate::data::{Cells, Table, Tensor, Text};
use crate::kernels::exec::room;
use crate::kernels::simd::elementary::Elementary::{
    self, Ceil, Exp, Floor, Log, Log1p, Sigmoid, Sqrt, Tanh,
};
use crate::kernels::stats::descriptive::{self, greater, lesser};
use crate::runtime::Derivative::{Flat, Slope};
use crate::runtime::{
    Builtin, Call, Derivative, FromValue, Groupwise, Intrinsic, Pullback, Result, Value, chain,
};
use crate::syntax::{Arithmetic, error};

/// `math!("usage", function, derivative, …)`. A macro, so that the tensor's loop inlines the function.
macro_rules! math {
    ($usage:literal, lanes $function:expr, $derivative:expr, $about:literal, $example:literal) => {
        math!(
            $usage,
            |call| map_runs(call, $function),
            |x| $function.of(x),
            $derivative,
            $about,
            $example
        )
    };
    ($usage:literal, $function:expr, $derivative:expr, $about:literal, $example:literal) => {
        math!($usage, |call| map(call, $function), $function, $derivative, $about, $example)
    };
    ($usage:literal, $body:expr, $scalar:expr, $derivative:expr, $about:literal, $example:literal) => {
        Builtin::new($usage, |call| by_column(call, &["x"], $body))
            .cell_by_cell()
            .intrinsic(Intrinsic::Scalar($scalar))
            .derivative($derivative)
            .about($about)
            .example($example)
    };
}

pub fn builtins() -> Vec<Builtin> {
    vec![
        math!(
            "abs(x)",
            f64::abs,
            Slope(|x, _| sign(x)),
            "The size, without a sign.",
            "abs([-2, 3])"
        ),
        math!(
            "sqrt(x)",
            |call| map_runs(call, Sqrt),
            f64::sqrt,
            Slope(|_, y| 0.5 / y),
            "The square root; `missing` for a negative number.",
            "sqrt([4, 2])"
        ),
        math!("exp(x)", lanes Exp, Slope(|_, y| y), "e to the power x.", "exp([0, 1])"),
        math!("log(x)", lanes Log, Slope(|x, _| 1.0 / x), "The natural logarithm.", "log([1, 10])")
            .surplus_hint("for another base, write `log2(x)`, `log10(x)` or `log(x) / log(base)`"),
        math!("log1p(x)", lanes Log1p, Slope(|x, _| 1.0 / (1.0 + x)), "log(1 + x), accurate also for a tiny x.", "log1p([0, 1e-12])"),
        math!(
            "log2(x)",
            f64::log2,
            Slope(|x, _| 1.0 / (x * LN_2)),
            "The logarithm to base 2.",
            "log2(1024)"
        ),
        math!(
            "log10(x)",
            f64::log10,
            Slope(|x, _| 1.0 / (x * LN_10)),
            "The logarithm to base 10.",
            "log10(1000)"
        ),
        math!(
            "sin(x)",
            f64::sin,
            Slope(|x, _| x.cos()),
            "The sine of an angle in radians.",
            "sin(pi / 2)"
        ),
        math!(
            "cos(x)",
            f64::cos,
            Slope(|x, _| -x.sin()),
            "The cosine of an angle in radians.",
            "cos(0)"
        ),
        math!(
            "tan(x)",
            f64::tan,
            Slope(|_, y| 1.0 + y * y),
            "The tangent of an angle in radians.",
            "tan(pi / 4)"
        ),
        math!("tanh(x)", lanes Tanh, Slope(|_, y| 1.0 - y * y), "The hyperbolic tangent, which squeezes numbers between -1 and 1.", "tanh([-2, 0, 2])"),
        math!("sigmoid(x)", lanes Sigmoid, Slope(|_, y| y * (1.0 - y)), "1 / (1 + exp(-x)), which squeezes numbers between 0 and 1.", "sigmoid([-2, 0, 2])"),
        math!(
            "relu(x)",
            relu,
            Slope(|_, y| sign(y)),
            "0 for a negative number, otherwise the number.",
            "relu([-2, 0, 2])"
        ),
        math!(
            "floor(x)",
            |call| map_runs(call, Floor),
            f64::floor,
            Flat,
            "Rounded down to a whole number.",
            "floor([-1.5, 1.5])"
        ),
        math!(
            "ceil(x)",
            |call| map_runs(call, Ceil),
            f64::ceil,
            Flat,
            "Rounded up to a whole number.",
            "ceil([-1.5, 1.5])"
        ),
        math!("sign(x)", sign, Flat, "-1, 0 or 1.", "sign([-2, 0, 2])"),
        Builtin::new("round(x)", round)
            .about("Rounded to the nearest; a half goes to the even neighbour.")
            .option("digits = 0", "How many decimals to keep. -2 rounds to hundreds.")
            .example("round(3.14159, 2)")
            .intrinsic(Intrinsic::Scalar(nearest_whole))
            .cell_by_cell()
            .derivative(Flat),
        Builtin::new("clip(x, low, high)", |call| by_column(call, &["x", "low", "high"], clip))
            .cell_by_cell()
            .about("Brought within two bounds.")
            .example("clip([-5, 0.5, 9], 0, 1)")
            .derivative(Derivative::Slopes(&["x", "low", "high"], clip_slope)),
        Builtin::new("minimum(a, b)", |call| {
            by_column(call, &["a", "b"], |call| pairwise(call, lesser))
        })
        .cell_by_cell()
        .about("The smaller of two, cell by cell. For the smallest cell of one tensor, see `min`.")
        .example("minimum([1, 5], 3)")
        .derivative(Derivative::Slopes(&["a", "b"], |which, cells| {
            subgradient(cells[1 - which], cells[which])
        })),
        Builtin::new("maximum(a, b)", |call| {
            by_column(call, &["a", "b"], |call| pairwise(call, greater))
        })
        .cell_by_cell()
        .about("The larger of two, cell by cell. For the largest cell of one tensor, see `max`.")
        .example("maximum([1, 5], 3)")
        .derivative(Derivative::Slopes(&["a", "b"], |which, cells| {
            subgradient(cells[which], cells[1 - which])
        })),
        Builtin::new("is_missing(x)", is_missing)
            .cell_by_cell()
            .about("Which cells are missing.")
            .example("is_missing([1, missing])")
            .derivative(Flat),
        Builtin::new("softmax(x)", softmax)
            .about("Turns scores into shares that add up to 1.")
            .option("axis = -1", "The axis along which they add up.")
            .example("softmax([1, 2, 3])")
            .derivative(Derivative::rule(&["x"], softmax_pullback)),
        Builtin::new("diff(x)", |call| by_column(call, &["x"], diff))
            .for_all_groups(diff_in_groups)
            .about("Each element minus an earlier one, so the result is shorter. Dates give days.")
            .option("lag = 1", "How many places earlier.")
            .option("times = 1", "How often to take differences.")
            .example("diff([1, 4, 9, 16])")
            .derivative(Derivative::rule(&["x"], diff_pullback)),
    ]
}

/// `body`; or, if some of the arguments `names` are tables, a table of its results for each column.
pub fn by_column<T: Into<Value>>(
    call: &mut Call,
    names: &[&str],
    body: impl Fn(&mut Call) -> Result<T>,
) -> Result<Value> {
    let Some(first) = names.iter().find_map(|name| Rc::<Table>::from_value(call.value(name)))
    else {
        return body(call).map(T::into);
    };
    let arguments: Vec<Value> = names.iter().map(|name| call.take(name)).collect();
    let of_column = |column: &Text| {
        for (name, argument) in names.iter().zip(&arguments) {
            call.replace(name, argument.clone());
            match argument {
                Value::Table(table) if table.names().as_slice() == first.names().as_slice() => {
                    call.replace(name, argument.field(column)?);
                }
                single if single.as_cell().is_some() => {}
                _ => {
                    return Err(
                        call.wrong(name, "a single value, or a table with the same columns,")
                    );
                }
            }
        }
        let result = body(call).and_then(|result| result.into().into_column(column, first.len()));
        Ok((
            column.clone(),
            result.map_err(|error| error.within(format_args!("column `{column}`")))?,
        ))
    };
    Ok(Table::new(first.names().iter().map(of_column).collect::<Result<Vec<_>>>()?)?.into())
}

fn relu(x: f64) -> f64 {
    greater(x, 0.0)
}

fn sign(x: f64) -> f64 {
    if x == 0.0 || x.is_nan() { x + 0.0 } else { x.signum() }
}

/// The slope of `maximum(own, other)` for `own`. A tie is shared.
fn subgradient(own: f64, other: f64) -> f64 {
    if own == other { 0.5 } else { f64::from(own > other) }
}

fn map(call: &mut Call, function: impl Fn(f64) -> f64 + Sync) -> Result<Tensor> {
    let tensor = take_tensor(call, "x")?;
    call.about("x", arithmetic::map(tensor, function))
}

fn map_runs(call: &mut Call, function: Elementary) -> Result<Tensor> {
    let tensor = take_tensor(call, "x")?;
    call.about("x", arithmetic::map_runs(tensor, &|run| function.apply(run)))
}

fn round(call: &mut Call) -> Result<Value> {
    let digits = call.get::<i64>("digits")?.clamp(-308, 308) as i32;
    let scale = 10f64.powi(digits.abs());
    let rounded = move |x: f64| match digits {
        ..0 => nearest_whole(x / scale) * scale,
        _ if (x * scale).abs() < 1e16 => nearest_whole(x * scale) / scale,
        _ => x,
    };
    if let Value::Table(table) = call.value("x") {
        let change = |cells: &Cells| match cells {
            Cells::Numbers(numbers) => {
                Cells::Numbers(room::collect(numbers.iter().copied().map(rounded)))
            }
            other => other.clone(),
        };
        return Ok(Table::map_columns(table, change).into());
    }
    Ok(map(call, rounded)?.into())
}

/// `f64::round_ties_even` without its library call: from 2^52 on, a sum has no room for a fraction.
fn nearest_whole(x: f64) -> f64 {
    const WHOLE: f64 = (1u64 << 52) as f64;
    if x.abs() < WHOLE { (x.abs() + WHOLE - WHOLE).copysign(x) } else { x }
}

fn pairwise(call: &mut Call, function: impl Fn(f64, f64) -> f64 + Sync) -> Result<Value> {
    if let (Value::Number(a), Value::Number(b)) = (call.value("a"), call.value("b")) {
        return Ok(function(a.get(), b.get()).into());
    }
    Ok(combine(take_tensor(call, "a")?, take_tensor(call, "b")?, function, call.monitor())?.into())
}

fn clip(call: &mut Call) -> Result<Value> {
    if let (Value::Number(low), Value::Number(high)) = (call.value("low"), call.value("high"))
        && let (low, high) = (low.get(), high.get())
        && low <= high
    {
        let clipped = move |x: f64| lesser(greater(x, low), high);
        if let Value::Number(x) = call.value("x") {
            return Ok(clipped(x.get()).into());
        }
        return Ok(map(call, clipped)?.into());
    }
    let (x, low, high) =
        (take_tensor(call, "x")?, take_tensor(call, "low")?, take_tensor(call, "high")?);
    if combine(low.clone(), high.clone(), |low, high| high - low, call.monitor())?
        .numbers()?
        .iter()
        .any(|&room| room < 0.0)
    {
        return Err(call.blame("low", error!("`low` is above `high`")));
    }
    let raised = Rc::new(combine(x, low, greater, call.monitor())?);
    Ok(combine(raised, high, lesser, call.monitor())?.into())
}

/// 1 for whichever of `x`, `low` and `high` is the result; at a bound, that is `x`.
fn clip_slope(which: usize, cells: &[f64]) -> f64 {
    let result = lesser(greater(cells[0], cells[1]), cells[2]);
    f64::from(cells.iter().position(|&cell| cell == result) == Some(which))
}

fn is_missing(call: &mut Call) -> Result<Value> {
    let gaps = |cells: &Cells| Cells::Bools(cells.gaps(Some));
    Ok(match call.value("x") {
        Value::Tensor(tensor) => tensor.with_cells(gaps(tensor.cells())).into(),
        Value::Table(table) => table.map_columns(gaps).into(),
        Value::List(list) => list.iter().map(Value::is_missing).collect::<Tensor>().into(),
        other => other.is_missing().into(),
    })
}

/// A tensor with at least one axis.
pub fn along(call: &mut Call) -> Result<Rc<Tensor>> {
    if call.value("x").as_cell().is_some() {
        Err(call.wrong("x", "a tensor"))
    } else {
        take_tensor(call, "x")
    }
}

fn softmax(call: &mut Call) -> Result<Value> {
    let table = Rc::<Table>::from_value(call.value("x"));
    let scores = match &table {
        Some(table) => Rc::new(call.about("x", table.matrix())?.into()),
        None => along(call)?,
    };
    let axis = call.about("axis", scores.axis(call.get("axis")?))?;
    let shares = map_lanes(&scores, axis, &descriptive::softmax)?;
    Ok(match table {
        Some(table) => Table::from_matrix(table.names().to_vec(), shares.matrix()?.view())?.into(),
        None => shares.into(),
    })
}

/// With shares y and their gradient g, that of the scores is y * (g - sum(g * y)).
fn softmax_pullback(call: &mut Call, probabilities: Rc<Tensor>) -> Result<Pullback> {
    let axis = probabilities.axis(call.get("axis")?)?;
    Ok(Box::new(move |outer, monitor| {
        let weighted = combine(outer.into(), probabilities.clone(), chain, monitor)?;
        let totals = map_lanes(&weighted, axis, &|lane| lane.fill(descriptive::sum(lane)))?;
        let pull = combine(totals.into(), probabilities, chain, monitor)?;
        Ok(vec![combine(weighted.into(), pull.into(), |own, pull| own - pull, monitor)?])
    }))
}

fn diff(call: &mut Call) -> Result<Value> {
    let (mut tensor, lag) = (along(call)?, call.count("lag")? as i64);
    for _ in 0..call.get::<usize>("times")?.min(tensor.len() + 1) {
        let part = |slice| {
            Ok::<_, crate::syntax::Diagnostic>(Rc::new(
                tensor.select(&[Selector::slice(slice, tensor.len())?], call.monitor())?,
            ))
        };
        let (later, earlier) = (
            part(Slice { start: Some(lag), ..Slice::default() })?,
            part(Slice { stop: Some(-lag), ..Slice::default() })?,
        );
        tensor = Rc::new(arithmetic::apply(Arithmetic::Subtract, later, earlier, call.monitor())?);
    }
    Ok(Value::Tensor(tensor))
}

fn diff_in_groups(call: &mut Call, x: &Grouped) -> Option<Groupwise> {
    let lag = call.count("lag").ok().filter(|_| call.get("times").ok() == Some(1usize))?;
    let earlier = x.moved(|position, _| position.checked_sub(lag)).column;
    let changes =
        arithmetic::apply(Arithmetic::Subtract, x.column.clone(), earlier, call.monitor());
    let later = Slice { start: Some(lag as i64), ..Slice::default() };
    x.with_cells(changes.ok()?.into_cells()).sliced(later).map(Groupwise::from)
}

fn diff_pullback(call: &mut Call, _: Rc<Tensor>) -> Result<Pullback> {
    let (lag, times) = (call.count("lag")?, call.get::<usize>("times")?);
    Ok(Box::new(move |outer, _| {
        let gap = lag * outer.shape()[1..].iter().product::<usize>();
        let mut gradient = room::owned(outer.numbers()?);
        for _ in 0..times {
            // Each cell was added to the difference `gap` before it, and taken from its own.
            gradient.resize(gradient.len() + gap, 0.0);
            for cell in (0..gradient.len()).rev() {
                let added = cell.checked_sub(gap).map_or(0.0, |earlier| gradient[earlier]);
                gradient[cell] = added - gradient[cell];
            }
        }
        Ok(vec![gradient.into()])
    }))
}
