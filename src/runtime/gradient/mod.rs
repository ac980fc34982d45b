//! Reverse-mode automatic differentiation (autodiff) of ordinary functions.
//!
//! `grad` calls the function on `Value::Traced` numbers and tensors. These miss the evaluator's fast
//! paths, and the general ones send them here, so code that does not use `grad` pays nothing. Each
//! operation works on the plain values as usual, and notes on a tape how to take a gradient back
//! through it. No traced value outlives its tape: a function changes no outer variable, and the
//! one thing that it may return is a number.

mod builtins;
mod cellwise;
mod operators;
mod parts;
mod tape;
mod traced;

use std::rc::Rc;

pub(super) use self::builtins::call_builtin;
pub use self::builtins::{Derivative, Pullback};
pub use self::cellwise::chain;
pub(super) use self::operators::{binary, negate};
pub(super) use self::parts::{assign, element, index, push};
use self::tape::Tape;
pub use self::traced::Traced;
use self::traced::map_leaves;
use super::function::Arguments;
use super::{Builtin, Call, Result, Value};
use crate::data::tensor::reduce::with_origin;
use crate::data::{Cells, Tensor};
use crate::syntax::{Diagnostic, error};

/// The function that `grad(function)` gives.
pub fn gradient_of(function: Value) -> Value {
    let builtin =
        Builtin::new("grad(arguments..., ...named)", move |call| differentiate(&function, call))
            .about(
                "Made by `grad(f)`. It takes the arguments of `f`, and gives the gradient with \
                 respect to the first.",
            )
            .derivative(Derivative::Carried);
    Value::Builtin(Rc::new(builtin))
}

/// The error for a traced value that is about to go where its gradient would be lost.
#[cold]
pub(super) fn refusal(place: &str) -> Diagnostic {
    error!("`grad` cannot differentiate through {place}").hint(
        "`help(grad)` lists what it can; work that does not depend on the first argument may use \
         anything",
    )
}

fn differentiate(function: &Value, call: &mut Call) -> Result<Value> {
    if call.machine.is_tracing {
        return Err(error!("`grad` cannot be nested inside another `grad`")
            .hint("for a second derivative, take the difference of two nearby gradients"));
    }
    let mut arguments: Arguments = call.extras.drain(..).collect();
    let tape = Tape::new(call.machine.host.clone());
    let (_, first, span) = first_argument(function, &mut arguments)?;
    let inputs = map_leaves(first, &mut |leaf| trace(&tape, leaf)).map_err(|e| e.at(*span))?;
    *first = inputs.clone();

    call.machine.is_tracing = true;
    let outcome = call.machine.call(function, arguments, call.span);
    call.machine.is_tracing = false;
    let result = call.machine.settle(outcome)?;
    check_result(result.plain())?;

    let mut gradients = tape.run_backward(result.node())?;
    map_leaves(&inputs, &mut |leaf| {
        let cells = leaf.node().map(|node| gradients.take(node)).unwrap_or_default();
        Ok(Tensor::new(leaf.shape(), Cells::Numbers(cells)).into())
    })
}

/// The argument for the function's first parameter, whether it came by position or by name.
fn first_argument<'a>(
    function: &Value,
    arguments: &'a mut Arguments,
) -> Result<&'a mut <Arguments as IntoIterator>::Item> {
    let parameter = match function {
        Value::Function(closure) => closure.routine.signature.parameters.first(),
        Value::Builtin(builtin) => builtin.forms()[0].signature.parameters.first(),
        _ => None,
    };
    let wanted = parameter.map(|parameter| &parameter.name);
    arguments.iter_mut().find(|(name, ..)| name.is_none() || name.as_ref() == wanted).ok_or_else(
        || {
            error!("a gradient is for a function's first argument, and this call does not give it")
                .hint("write `grad(f)(x)` for the gradient of `f` at `x`")
        },
    )
}

fn trace(tape: &Rc<Tape>, input: &Value) -> Result<Value> {
    if input.holds_numbers() {
        return Ok(tape.input(input.clone()));
    }
    Err(error!(
        "`grad` needs numbers, tensors of numbers, or lists or records of them in the first \
         argument, but found {}",
        input.describe()
    )
    .hint("put the numbers to be tuned first, and pass data and settings as later arguments"))
}

fn check_result(result: &Value) -> Result<()> {
    match result {
        Value::Number(number) if result.is_missing() => Err(with_origin(
            error!("the function's result is `missing` here, so it has no gradient"),
            &Cells::Numbers(vec![number.get()]),
        )),
        Value::Number(_) => Ok(()),
        other => Err(error!(
            "`grad` needs a function that gives one number, but this one gave {}",
            other.describe()
        )
        .hint(match other {
            Value::Tensor(_) => "reduce it to one number, with `sum` or `mean`",
            _ => "end the function with the number to differentiate, such as a loss",
        })),
    }
}
