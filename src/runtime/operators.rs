//! The operators on any two values. The evaluator handles two numbers itself, and comes here for the rest.

use std::rc::Rc;

use super::{Result, Value, gradient};
use crate::data::reserve_text;
use crate::data::tensor::{arithmetic, compare};
use crate::data::{Tensor, Text};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Arithmetic, Comparison, Operator, error};

pub fn binary(operator: Operator, a: Value, b: Value, monitor: &dyn Monitor) -> Result<Value> {
    match (operator, &a, &b) {
        _ if a.is_traced() || b.is_traced() => return gradient::binary(operator, &a, &b, monitor),
        (Operator::In, ..) => return contains(b, a),
        (Operator::NotIn, ..) => return not(contains(b, a)?),
        (Operator::Arithmetic(Arithmetic::Add), Value::Text(a), Value::Text(b)) => {
            reserve_text((a.len() + b.len()) as f64, monitor)?;
            return Ok(Text::from([a.as_str(), b].concat()).into());
        }
        (Operator::Arithmetic(Arithmetic::Add), Value::Plot(a), Value::Plot(b)) => {
            return Ok(a.overlaid(b)?.into());
        }
        (Operator::Comparison(test @ (Comparison::Equal | Comparison::NotEqual)), ..) => {
            let answer = |are_equal: bool| Ok((are_equal == (test == Comparison::Equal)).into());
            match (&a, &b) {
                (Value::Text(a), Value::Text(b)) => return answer(a == b),
                _ if a.is_none() || b.is_none() => return answer(a.equals(&b)),
                _ => {}
            }
        }
        _ => {}
    }
    let (a, b) = (operand(a, operator.symbol())?, operand(b, operator.symbol())?);
    let result = interrupt::catch(|| match operator {
        Operator::Arithmetic(operator) => arithmetic::apply(operator, a, b, monitor),
        Operator::Comparison(operator) => compare::compare(operator, &a, &b, monitor),
        Operator::Logic(operator) => compare::logic(operator, &a, &b, monitor),
        _ => arithmetic::matrix_product(&a, &b, monitor),
    });
    Ok(result?.into())
}

pub fn negate(value: Value) -> Result<Value> {
    if value.is_traced() {
        return gradient::negate(&value);
    }
    Ok(arithmetic::map(operand(value, "-")?, |number| -number)?.into())
}

pub fn not(value: Value) -> Result<Value> {
    match value {
        Value::True => Ok(Value::False),
        Value::False => Ok(Value::True),
        other => Ok(compare::not(&*operand(other, "not")?)?.into()),
    }
}

/// What `if` and `while` make of a value that is not `true` or `false`.
#[cold]
pub fn bad_condition(value: &Value) -> crate::syntax::Diagnostic {
    error!("a condition must be `true` or `false`, but this is {}", value.describe()).hint(match value {
        Value::Tensor(_) => "use `any(…)` or `all(…)` for one answer, or `if_else(mask, a, b)` to choose cell by \
             cell",
        _ if value.is_missing() => "test for it first, as in `not is_missing(x) and x > 0`",
        _ => "write a comparison, such as `x != 0`, `x != none` or `len(x) > 0`",
    })
}

fn operand(value: Value, symbol: &str) -> Result<Rc<Tensor>> {
    value.into_tensor().map_err(|other| {
        let error = error!("`{symbol}` does not work on {}", other.describe());
        match other {
            Value::List(_) | Value::Record(_) | Value::Table(_)
                if matches!(symbol, "==" | "!=") =>
            {
                error.hint("`equal(a, b)` compares two whole values")
            }
            Value::List(_) => error.hint(
                "`tensor(xs)` makes a tensor of a list of numbers, and `concat([a, b])` joins \
                 lists",
            ),
            Value::Plot(_) => {
                error.hint("`a + b` overlays two plots, and `grid([a, b])` sets them side by side")
            }
            Value::Table(_) => {
                error.hint("work on a column such as `t.x`, or on the matrix `tensor(t)`")
            }
            Value::Function(_) | Value::Builtin(_) => {
                error.hint("call it, with `(…)`; in `filter` or `mutate`, a column is `$name`")
            }
            _ => error,
        }
    })
}

fn contains(whole: Value, part: Value) -> Result<Value> {
    let among = |test: &dyn Fn(&Value) -> Result<Value>| match &part {
        Value::Tensor(tensor) => {
            let flags =
                tensor.cells().iter().map(|cell| Ok(matches!(test(&cell.into())?, Value::True)));
            Ok(flags.collect::<Result<Tensor>>()?.reshaped(tensor.shape())?.into())
        }
        single => test(single),
    };
    let as_text = |value: &Value| match value {
        Value::Text(text) => Ok(Some(text.clone())),
        _ if value.is_missing() => Ok(None),
        _ => Err(error!(
            "`in` looks for a text in {}, not for {}",
            whole.describe(),
            value.describe()
        )),
    };
    match (&whole, &part) {
        (Value::Record(record), Value::Text(key)) => Ok(record.get(key).is_some().into()),
        (Value::Record(record), _) => {
            among(&|key| Ok(as_text(key)?.is_some_and(|key| record.get(&key).is_some()).into()))
        }
        (Value::Text(text), _) => {
            among(&|part| Ok(as_text(part)?.is_some_and(|part| text.contains(&*part)).into()))
        }
        (Value::List(list), _) => {
            among(&|part| Ok(list.iter().any(|element| element.equals(part)).into()))
        }
        (Value::Tensor(haystack), _) => match part.clone().into_tensor() {
            Ok(needles) => Ok(compare::membership(&needles, haystack)?.into()),
            Err(Value::None) => Ok(Value::False),
            Err(other) => Err(error!("`in` cannot look for {} in a tensor", other.describe())),
        },
        (Value::Table(_), _) => Err(error!("`in` does not look inside a table")
            .hint("write `name in columns(t)`, or `x in t.column`")),
        _ => {
            Err(error!("`in` looks in a sequence, a record or a text, not in {}", whole.describe()))
        }
    }
}
