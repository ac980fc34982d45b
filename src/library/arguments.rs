//! Kinds of argument that several topics take.

use std::rc::Rc;

use crate::data::tensor::{self, Shape};
use crate::data::{Characters, Tensor, Text};
use crate::runtime::{Call, List, Result, Value};

/// A shape that the memory budget has room for, and its number of cells.
pub fn shape(call: &Call) -> Result<(Shape, usize)> {
    let shape = Shape::from(if call.has_declared("shape") {
        call.get::<Vec<usize>>("shape")?
    } else {
        Vec::new()
    });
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

/// What a page calls an argument: `mpg` for `cars.mpg`, any other short expression as it is written,
/// and else the parameter's name.
pub fn title_of(call: &Call, name: &str) -> String {
    const LONGEST: usize = 40;
    let is_name = |word: &str| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let written = call.written(name).unwrap_or(name);
    let (owner, column) = match written.strip_suffix('`').and_then(|rest| rest.split_once('`')) {
        Some((owner, quoted)) if !quoted.contains('`') => (owner, quoted),
        _ => written.split_at(written.rfind(['.', '$']).map_or(0, |end| end + 1)),
    };
    let is_column = owner.split(['.', '$']).all(|part| part.is_empty() || is_name(part));
    let is_literal = written.starts_with(|first: char| first == '[' || first.is_ascii_digit());
    match written {
        _ if is_column && (is_name(column) || written.ends_with('`')) => column,
        _ if is_literal || written.contains('\n') || written.chars().count() > LONGEST => name,
        _ => written,
    }
    .to_owned()
}

/// One idea has one name throughout the library, so a parameter's name tells whether it takes the
/// names of a table's columns.
pub fn names_columns(first: &str, parameter: &str) -> bool {
    match parameter {
        "column" | "columns" | "input" => true,
        "basket" | "by" | "item" | "keep" | "labels" | "on" | "rating" | "rows" | "stratify"
        | "target" | "user" | "values" | "weights" => {
            matches!(first, "t" | "data" | "ratings" | "a" | "xs")
        }
        _ => false,
    }
}
