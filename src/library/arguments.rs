//! Kinds of argument that several topics take.

use std::rc::Rc;

use crate::data::tensor::{self, Shape};
use crate::data::{Characters, Tensor, Text};
use crate::runtime::{Call, List, Result, Value};

/// A shape that the memory budget has room for, and its number of cells.
pub fn shape(call: &Call) -> Result<(Shape, usize)> {
    let shape =
        Shape::from(if call.has("shape") { call.get::<Vec<usize>>("shape")? } else { Vec::new() });
    let count = call.about("shape", tensor::reserve(&shape, call.monitor()))?;
    Ok((shape, count))
}

/// A tensor or a single value, moved out of the call so that its memory can be reused. A list is
/// accepted if its elements make a tensor.
pub fn take_tensor(call: &mut Call, name: &str) -> Result<Rc<Tensor>> {
    if let Value::List(list) = call.value(name)
        && let Value::Tensor(tensor) = list.iter().cloned().collect()
    {
        return Ok(tensor);
    }
    let tensor = call.get::<Rc<Tensor>>(name).map_err(|error| match call.value(name) {
        Value::Table(_) => error.hint("pass a column such as `t.x`, or the matrix `tensor(t)`"),
        _ => error,
    })?;
    call.take(name);
    Ok(tensor)
}

pub fn text_option(call: &Call, name: &str) -> Result<Option<String>> {
    Ok(call.optional(name, Call::get::<Text>)?.map(|text| text.to_string()))
}

/// A tensor with one axis.
pub fn vector(call: &Call, name: &str) -> Result<Rc<Tensor>> {
    let error = match call.value(name) {
        Value::Tensor(tensor) if tensor.axes() == 1 => return Ok(tensor.clone()),
        Value::List(list)
            if let Value::Tensor(tensor) = list.iter().cloned().collect()
                && tensor.axes() == 1 =>
        {
            return Ok(tensor);
        }
        _ => call.wrong(name, "a vector"),
    };
    Err(if matches!(call.value(name), Value::Table(_)) {
        error.hint("pass a column, such as `t.x`")
    } else {
        error
    })
}

/// The number of elements of a sequence, or of rows of a table.
pub fn length(call: &Call, name: &str) -> Result<usize> {
    Ok(call.about(name, call.value(name).elements())?.len())
}

/// The elements of a sequence, rows of a table or characters of a text at positions within it.
pub fn take(sequence: &Value, positions: &[u32]) -> Value {
    match sequence {
        Value::Tensor(tensor) => tensor.take(positions).into(),
        Value::Table(table) => table.take(positions).into(),
        Value::List(list) => positions
            .iter()
            .map(|&position| list[position as usize].clone())
            .collect::<List>()
            .into(),
        Value::Text(text) => Characters::of(text).take(positions).into(),
        other => other.clone(),
    }
}
