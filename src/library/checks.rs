//! Assertions, and catching errors.

use std::rc::Rc;

use super::general::message;
use crate::data::number::exact;
use crate::data::{Cells, Tensor};
use crate::kernels::exec::room;
use crate::runtime::{Builtin, Call, Derivative, Record, Result, Value, record};
use crate::syntax::{Diagnostic, error};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("assert(condition)", assert)
            .about("Stops the script unless the condition is one `true`.")
            .option("message = none", "What the error says.")
            .example(r#"assert(len([1, 2]) == 2, "two values are needed")"#)
            .with_effect()
            .derivative(Derivative::Flat),
        Builtin::new("assert_equal(actual, expected)", assert_equal)
            .about("Stops the script unless two values are `equal`, and shows where they differ.")
            .example("assert_equal(sort([2, 1]), [1, 2])")
            .with_effect()
            .derivative(Derivative::Flat),
        Builtin::new("assert_close(actual, expected)", assert_close)
            .about(
                "Stops the script unless the shapes are equal and each cell is within `tol * \
                 maximum(1, abs(expected))`. `missing` and an infinity match only themselves.",
            )
            .option(
                "tol = 1e-8",
                "The difference allowed: relative for large numbers, absolute for those below 1.",
            )
            .example("assert_close(0.1 + 0.2, 0.3)")
            .with_effect()
            .derivative(Derivative::Flat),
        Builtin::new("attempt(f)", attempt)
            .about(
                "Calls `f()` and gives a record `{ok, value, error}` in place of stopping on an \
                 error. `error` is the message with its hints. Ctrl-C is never caught.",
            )
            .example(r#"attempt(fn() => number("twelve")).ok"#)
            .with_effect(),
    ]
}

fn assert(call: &mut Call) -> Result<()> {
    match call.get("condition") {
        Ok(true) => Ok(()),
        Ok(false) if call.has("message") => Err(Diagnostic::new(message(call.value("message")))),
        Ok(false) => Err(call.blame("condition", error!("this assertion is false"))),
        Err(error) if matches!(call.value("condition"), Value::Tensor(_)) => {
            Err(error.hint("use `all(…)`"))
        }
        Err(error) => Err(error),
    }
}

fn assert_equal(call: &mut Call) -> Result<()> {
    let (mut actual, mut expected) = (call.take("actual"), call.take("expected"));
    if actual.equals(&expected) {
        return Ok(());
    }
    let error = error!("expected {}, but got {}", expected.preview(), actual.preview());
    let mut path = String::new();
    while let Some((step, left, right)) =
        first_difference(&actual, &expected).filter(|_| path.len() < 200)
    {
        (actual, expected) = (left, right);
        path.push_str(&step);
    }
    Err(match path.is_empty() {
        true => error,
        false => error.hint(format!(
            "they first differ at {path}: expected {}, but got {}",
            expected.preview(),
            actual.preview()
        )),
    })
}

/// The first parts that differ, where two containers are otherwise alike.
fn first_difference(actual: &Value, expected: &Value) -> Option<(String, Value, Value)> {
    let differs = |(_, a, b): &(String, Value, Value)| !a.equals(b);
    match (actual, expected) {
        (Value::Record(a), Value::Record(b)) => a
            .iter()
            .filter_map(|(key, value)| {
                Some((format!(".{key}"), value.clone(), b.get(key)?.clone()))
            })
            .find(differs),
        (Value::Text(_), _) | (_, Value::Text(_)) => None,
        _ => {
            let (a, b) = (actual.elements().ok()?, expected.elements().ok()?);
            let pairs = (a.len() == b.len()).then(|| a.zip(b).enumerate())?;
            pairs.map(|(index, (a, b))| (format!("[{index}]"), a, b)).find(differs)
        }
    }
}

fn assert_close(call: &mut Call) -> Result<()> {
    let tolerance = call.non_negative("tol")?;
    let numbers = |name: &str| -> Result<Rc<Tensor>> {
        let tensor = match call.value(name) {
            Value::Table(table) => Rc::new(call.about(name, table.matrix())?.into()),
            Value::List(list) if let Value::Tensor(tensor) = list.iter().cloned().collect() => {
                tensor
            }
            _ => call.get::<Rc<Tensor>>(name)?,
        };
        Ok(Rc::new(
            tensor.with_cells(Cells::Numbers(room::owned(call.about(name, tensor.numbers())?))),
        ))
    };
    let (actual, expected) = (numbers("actual")?, numbers("expected")?);
    if actual.shape() != expected.shape() {
        return Err(error!("expected {}, but got {}", expected.describe(), actual.describe()));
    }
    let is_close = |a: f64, b: f64| {
        a == b
            || a.is_nan() && b.is_nan()
            || b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0)
    };
    let (found, wanted) = (actual.numbers()?, expected.numbers()?);
    let Some(cell) = (0..found.len()).find(|&cell| !is_close(found[cell], wanted[cell])) else {
        return Ok(());
    };
    let place = if actual.axes() == 0 { String::new() } else { format!(" in cell {cell}") };
    Err(error!(
        "expected {}{place}, but got {}, which is not within {}",
        exact(wanted[cell]),
        exact(found[cell]),
        exact(tolerance)
    ))
}

fn attempt(call: &mut Call) -> Result<Record> {
    let function = call.function("f")?;
    match call.apply(&function, &[]) {
        Ok(value) => Ok(record! {"ok" => true, "value" => value, "error" => ()}),
        Err(error) if error.is_interruption => Err(error),
        Err(error) => Ok(record! {"ok" => false, "value" => (), "error" => error.plain_text()}),
    }
}
