//! Cell-by-cell arithmetic, on numbers and on the dates and texts that allow some of it.

use std::ops::Range;
use std::rc::Rc;

use super::Tensor;
use super::broadcast::{self, common_shape};
use crate::data::date::{self, DAY};
use crate::data::{Cells, Kind, Result, Text, Texts, number};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::kernels::linalg::products;
use crate::kernels::simd::vectorized;
use crate::syntax::{Arithmetic, Diagnostic, error};

/// Binds `$function` to the operator's function on two numbers, so that `$body` is compiled once for
/// each operator with that function inlined.
macro_rules! with_arithmetic {
    ($operator:expr, $function:ident => $body:expr) => {{
        use $crate::data::number;
        use $crate::syntax::Arithmetic;
        match $operator {
            Arithmetic::Add => {
                let $function = |a: f64, b: f64| a + b;
                $body
            }
            Arithmetic::Subtract => {
                let $function = |a: f64, b: f64| a - b;
                $body
            }
            Arithmetic::Multiply => {
                let $function = |a: f64, b: f64| a * b;
                $body
            }
            Arithmetic::Divide => {
                let $function = |a: f64, b: f64| a / b;
                $body
            }
            Arithmetic::FloorDivide => {
                let $function = number::floor_divide;
                $body
            }
            Arithmetic::Remainder => {
                let $function = number::floor_remainder;
                $body
            }
            Arithmetic::Power => {
                let $function = number::power;
                $body
            }
        }
    }};
}
pub(crate) use with_arithmetic;

pub fn apply(
    operator: Arithmetic,
    a: Rc<Tensor>,
    b: Rc<Tensor>,
    monitor: &dyn Monitor,
) -> Result<Tensor> {
    match (a.kind(), b.kind()) {
        (Kind::Text, _) | (_, Kind::Text) => join_texts(operator, &a, &b, monitor),
        (Kind::Date, _) | (_, Kind::Date) => shift_dates(operator, &a, &b, monitor),
        // A square is common enough to deserve a loop without a branch.
        _ if operator == Arithmetic::Power && b.axes() == 0 && b.numbers()?[0] == 2.0 => {
            map(a, |x| x * x)
        }
        _ => with_arithmetic!(operator, function => combine(a, b, function, monitor)),
    }
}

/// `function` of each pair of numbers. An operand that nobody else holds lends its memory.
pub fn combine(
    a: Rc<Tensor>,
    b: Rc<Tensor>,
    function: impl Fn(f64, f64) -> f64 + Sync,
    monitor: &dyn Monitor,
) -> Result<Tensor> {
    let shape = common_shape(a.shape(), b.shape(), monitor)?;
    let numbers = match reclaim(a, &shape) {
        Ok(mut left) => {
            broadcast::update(&shape, &mut left, (b.shape(), &b.numbers()?), function);
            left
        }
        Err(a) => match reclaim(b, &shape) {
            Ok(mut right) => {
                broadcast::update(&shape, &mut right, (a.shape(), &a.numbers()?), |b, a| {
                    function(a, b)
                });
                right
            }
            Err(b) => broadcast::zip(
                &shape,
                (a.shape(), &a.numbers()?),
                (b.shape(), &b.numbers()?),
                function,
            ),
        },
    };
    Ok(Tensor { shape, cells: Cells::Numbers(numbers) })
}

/// `function` of each number.
pub fn map(tensor: Rc<Tensor>, function: impl Fn(f64) -> f64 + Sync) -> Result<Tensor> {
    map_runs(tensor, &|run| {
        vectorized!(_ => for x in run {
            *x = function(*x);
        })
    })
}

/// The same, for a function that changes many numbers at once.
pub fn map_runs(tensor: Rc<Tensor>, change: &(dyn Fn(&mut [f64]) + Sync)) -> Result<Tensor> {
    let shape = tensor.shape.clone();
    let numbers = match reclaim(tensor, &shape) {
        Ok(mut numbers) => {
            parallel::for_blocks(&mut numbers, parallel::BLOCK, &|_, block| change(block));
            numbers
        }
        Err(shared) => {
            let source = shared.numbers()?;
            let copy = |block: Range<usize>| source[block].iter().copied();
            parallel::collect_blocks(source.len(), parallel::BLOCK, copy, |_, block| change(block))
        }
    };
    Ok(Tensor { shape, cells: Cells::Numbers(numbers) })
}

/// The tensor's own numbers, if it has this shape and no other owner.
fn reclaim(tensor: Rc<Tensor>, shape: &[usize]) -> std::result::Result<Vec<f64>, Rc<Tensor>> {
    if tensor.shape() != shape || tensor.kind() != Kind::Number {
        return Err(tensor);
    }
    match Rc::try_unwrap(tensor)? {
        Tensor { cells: Cells::Numbers(numbers), .. } => Ok(numbers),
        other => Err(Rc::new(other)),
    }
}

fn join_texts(
    operator: Arithmetic,
    a: &Tensor,
    b: &Tensor,
    monitor: &dyn Monitor,
) -> Result<Tensor> {
    if operator != Arithmetic::Add {
        return Err(refusal(operator, a, b).hint("`number(x)` reads texts that spell numbers"));
    }
    if a.cells.as_kind(Kind::Text).is_none() || b.cells.as_kind(Kind::Text).is_none() {
        return Err(refusal(operator, a, b)
            .hint("make both texts with `text(x)`, or use an f-string: f\"n = {n}\""));
    }
    let shape = flat_shape(a, b, monitor)?;
    let (left, right) = (a.cells.texts(), b.cells.texts());
    let joined = match (right.len() == 1).then(|| right.str_at(0)).flatten() {
        Some(end) => left.map_texts(|start, out| out.extend([start, end])),
        None => Texts::of(&left.zip(&right, |start, end| Text::from([start, end].concat()))),
    };
    Ok(Tensor { shape, cells: Cells::Texts(joined) })
}

fn shift_dates(
    operator: Arithmetic,
    a: &Tensor,
    b: &Tensor,
    monitor: &dyn Monitor,
) -> Result<Tensor> {
    let shape = flat_shape(a, b, monitor)?;
    let zip = |left: &[f64], right: &[f64], function: fn(f64, f64) -> f64| {
        broadcast::zip(&shape, (a.shape(), left), (b.shape(), right), function)
    };
    let moments = match (operator, &a.cells, &b.cells) {
        (Arithmetic::Subtract, Cells::Dates(a), Cells::Dates(b)) => {
            return Ok(Tensor::new(&shape, Cells::Numbers(zip(a, b, |a, b| (a - b) / DAY))));
        }
        (Arithmetic::Subtract, _, Cells::Dates(_)) if a.cells.is_blank() => {
            return Ok(Tensor::new(
                &shape,
                Cells::Numbers(vec![number::MISSING; shape.iter().product()]),
            ));
        }
        (Arithmetic::Add, Cells::Dates(a), Cells::Numbers(b)) => {
            zip(a, b, |a, days| a + days * DAY)
        }
        (Arithmetic::Add, Cells::Numbers(a), Cells::Dates(b)) => {
            zip(a, b, |days, b| b + days * DAY)
        }
        (Arithmetic::Subtract, Cells::Dates(a), Cells::Numbers(b)) => {
            zip(a, b, |a, days| a - days * DAY)
        }
        _ => return Err(refusal(operator, a, b).hint(
            "a date plus or minus a number moves it by days, and a date minus a date counts them",
        )),
    };
    let dates = moments.into_iter().map(date::checked).collect::<Result<_>>()?;
    Ok(Tensor::new(&shape, Cells::Dates(dates)))
}

/// The common shape of an operation whose result is texts or dates.
fn flat_shape(a: &Tensor, b: &Tensor, monitor: &dyn Monitor) -> Result<super::Shape> {
    let shape = common_shape(a.shape(), b.shape(), monitor)?;
    super::reshape::check_axes(Kind::Text, &shape)?;
    Ok(shape)
}

fn refusal(operator: Arithmetic, a: &Tensor, b: &Tensor) -> Diagnostic {
    error!("`{}` does not work on {} and {}", operator.symbol(), a.describe(), b.describe())
}

/// The matrix product. A vector is a row on the left and a column on the right.
pub fn matrix_product(a: &Tensor, b: &Tensor, monitor: &dyn Monitor) -> Result<Tensor> {
    let problem = || error!("`@` cannot multiply {} by {}", a.describe(), b.describe());
    if !(1..=2).contains(&a.axes()) || !(1..=2).contains(&b.axes()) {
        return Err(problem().hint("`@` takes matrices and vectors; `*` multiplies cell by cell"));
    }
    let (kept_left, inner) = a.shape.split_at(a.axes() - 1);
    if inner[0] != b.len() {
        return Err(problem().hint(format!(
            "the left side's last length ({}) must equal the right side's first ({}); is a \
             `transpose` needed?",
            inner[0],
            b.len()
        )));
    }
    let shape = [kept_left, &b.shape[1..]].concat();
    super::reserve(&shape, monitor)?;
    let (left, right) = (a.as_rows(kept_left.iter().product())?, b.as_rows(b.len())?);
    let product = products::multiply(left.view(), right.view(), monitor)?;
    Ok(Tensor::new(&shape, Tensor::from(product).cells))
}

/// `transpose(a) @ b`, for a matrix `a` and a matrix or vector `b` with as many rows.
pub fn transposed_matrix_product(a: &Tensor, b: &Tensor, monitor: &dyn Monitor) -> Result<Tensor> {
    let shape = [&a.shape[1..], &b.shape[1..]].concat();
    super::reserve(&shape, monitor)?;
    let product = products::multiply(a.matrix()?.t(), b.as_rows(b.len())?.view(), monitor)?;
    Ok(Tensor::new(&shape, Tensor::from(product).cells))
}
