//! Making tensors and moving their cells about.

use std::rc::Rc;

use ndarray::Array2;

use super::arguments::{shape, take_tensor};
use crate::data::tensor::{self, Selector};
use crate::data::{Cell, Cells, Tensor};
use crate::kernels::exec::room;
use crate::runtime::{Builtin, Call, Derivative, FromValue, Intrinsic, Result, Value};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    const ONE_SHAPE: &str = "a shape is one argument, such as `[2, 3]`";
    vec![
        Builtin::new("zeros(shape)", |call| filled(call, Cell::Number(0.0)))
            .about("A tensor of zeros. A shape is a length, or a sequence of lengths.")
            .example("zeros([2, 3])")
            .surplus_hint(ONE_SHAPE),
        Builtin::new("ones(shape)", |call| filled(call, Cell::Number(1.0)))
            .about("A tensor of ones.")
            .example("ones(3)")
            .surplus_hint(ONE_SHAPE),
        Builtin::new("full(shape, value)", |call| filled(call, call.get("value")?))
            .about("A tensor with one value in every cell.")
            .example(r#"full(3, "?")"#)
            .derivative(Derivative::Moves(&["value"])),
        Builtin::new("eye(n)", eye).about("The n × n identity matrix.").example("eye(3)"),
        Builtin::new("linspace(start, stop, count)", linspace)
            .about("`count` evenly spaced numbers, with both ends included.")
            .example("linspace(0, 1, 5)"),
        Builtin::new("tensor(x)", to_tensor)
            .about("A table of numbers as a matrix, or a list as a tensor.")
            .example("tensor(table({a: [1, 2], b: [3, 4]}))")
            .derivative(Derivative::Moves(&["x"])),
        Builtin::new("shape(x)", shape_of)
            .about("The length of each axis of a tensor, or the rows and columns of a table.")
            .example("shape([[1, 2, 3], [4, 5, 6]])")
            .derivative(Derivative::Flat),
        Builtin::new("reshape(x, shape)", reshape)
            .about(
                "The same cells, row after row, in another shape. One length may be -1, to be \
                 worked out.",
            )
            .example("reshape(range(6), [2, -1])")
            .surplus_hint(ONE_SHAPE)
            .derivative(Derivative::Moves(&["x"])),
        Builtin::new("flatten(x)", |call| {
            Ok(Rc::unwrap_or_clone(take_tensor(call, "x")?).into_cells())
        })
        .about("All cells as one vector, row after row.")
        .example("flatten([[1, 2], [3, 4]])")
        .derivative(Derivative::Moves(&["x"])),
        Builtin::new("transpose(x)", transpose)
            .about("Rows become columns. A vector stays as it is.")
            .option("axes = none", "The order of the axes in the result; by default, reversed.")
            .example("transpose([[1, 2, 3], [4, 5, 6]])")
            .intrinsic(Intrinsic::Transpose)
            .derivative(Derivative::Moves(&["x"])),
        Builtin::new("stack(parts)", stack)
            .about("Joins tensors of one shape along a new axis.")
            .option("axis = 0", "Where the new axis goes: 0 makes vectors rows, and 1 columns.")
            .example("stack([[1, 2, 3], [4, 5, 6]], axis = 1)")
            .derivative(Derivative::Moves(&["parts"])),
        Builtin::new("pick(m, cols)", pick)
            .about("One cell from each row of a matrix: for row `i`, that in column `cols[i]`.")
            .example("pick([[1, 2], [3, 4]], [1, 0])")
            .derivative(Derivative::Moves(&["m"])),
        Builtin::new("one_hot(positions, count)", one_hot)
            .about(
                "A row of `count` cells for each position, with 1 at that position and 0 \
                 elsewhere.",
            )
            .example("one_hot([2, 0], 3)"),
    ]
}

fn filled(call: &Call, cell: Cell) -> Result<Tensor> {
    call.get::<Vec<usize>>("shape")?;
    let (shape, count) = shape(call)?;
    Tensor::from(Cells::repeated(cell, count)).reshaped(&shape)
}

fn eye(call: &mut Call) -> Result<Array2<f64>> {
    let size = call.get("n")?;
    tensor::reserve(&[size, size], call.monitor())?;
    Ok(Array2::eye(size))
}

fn linspace(call: &mut Call) -> Result<Tensor> {
    let (start, stop) = (call.finite("start")?, call.finite("stop")?);
    let count = tensor::reserve(&[call.get("count")?], call.monitor())?;
    let step = (stop - start) / (count.max(2) - 1) as f64;
    Ok((0..count)
        .map(
            |index| {
                if index > 0 && index + 1 == count { stop } else { start + index as f64 * step }
            },
        )
        .collect())
}

fn to_tensor(call: &mut Call) -> Result<Value> {
    fn narrowed(value: &Value, depth: usize) -> Value {
        match value {
            Value::List(list) if depth < 32 => {
                list.iter().map(|element| narrowed(element, depth + 1)).collect()
            }
            other => other.clone(),
        }
    }
    match narrowed(call.value("x"), 0) {
        Value::Table(table) => Ok(call.about("x", table.matrix())?.into()),
        tensor @ Value::Tensor(_) => Ok(tensor),
        Value::List(_) => Err(call.blame(
            "x",
            error!("the elements of this list differ in kind or shape, so they make no tensor"),
        )),
        _ => Err(call.wrong("x", "a table or a sequence")),
    }
}

fn shape_of(call: &mut Call) -> Result<Value> {
    Ok(match call.value("x") {
        Value::Table(table) => [table.len(), table.width()][..].into(),
        Value::List(list) => [list.len()][..].into(),
        _ => call.get::<Rc<Tensor>>("x")?.shape().into(),
    })
}

fn reshape(call: &mut Call) -> Result<Tensor> {
    let is_length = |&length: &f64| length >= -1.0 && length.fract() == 0.0;
    let lengths =
        call.get::<Cells>("shape").ok().and_then(|cells| Some(room::owned(cells.numbers()?)));
    let lengths = lengths.filter(|lengths| {
        lengths.iter().all(is_length) && lengths.iter().filter(|&&length| length < 0.0).count() <= 1
    });
    let lengths =
        lengths.ok_or_else(|| call.wrong("shape", "whole numbers, of which one may be -1,"))?;
    let tensor = take_tensor(call, "x")?;
    let known: f64 = lengths.iter().filter(|&&length| length >= 0.0).product();
    let rest = tensor.cells().len() as f64 / known;
    if lengths.contains(&-1.0) && rest.fract() != 0.0 {
        return Err(error!(
            "{} cannot be split into parts of {known}",
            plural(tensor.cells().len(), "cell")
        ));
    }
    let shape: Vec<usize> =
        lengths.iter().map(|&length| if length < 0.0 { rest } else { length } as usize).collect();
    tensor::reserve(&shape, call.monitor())?;
    Rc::unwrap_or_clone(tensor).reshaped(&shape)
}

fn transpose(call: &mut Call) -> Result<Tensor> {
    let tensor = take_tensor(call, "x")?;
    let order = call
        .optional("axes", Call::get::<Vec<usize>>)?
        .unwrap_or_else(|| (0..tensor.axes()).rev().collect());
    if order.len() != tensor.axes() || !(0..tensor.axes()).all(|axis| order.contains(&axis)) {
        return Err(call.wrong("axes", &format!("each of the {} axes once", tensor.axes())));
    }
    Ok(tensor.permuted(&order))
}

fn stack(call: &mut Call) -> Result<Tensor> {
    let parts = call
        .about("parts", call.value("parts").elements())?
        .map(|part| Rc::<Tensor>::from_value(&part))
        .collect::<Option<Vec<_>>>();
    let parts = parts
        .filter(|parts| !parts.is_empty())
        .ok_or_else(|| call.wrong("parts", "a sequence of tensors"))?;
    if let Some(odd) = parts.iter().find(|part| part.shape() != parts[0].shape()) {
        return Err(error!("cannot stack {} with {}", parts[0].describe(), odd.describe())
            .hint("all parts need one shape; `concat` joins end to end"));
    }
    let axis = call.about("axis", tensor::position(call.get("axis")?, parts[0].axes() + 1))?;
    Tensor::stack(&parts.iter().map(Rc::as_ref).collect::<Vec<_>>(), axis, call.monitor())
}

/// An argument of positions below `count`, which a mask is not.
fn positions(call: &Call, name: &str, count: usize) -> Result<Vec<u32>> {
    let numbers = Tensor::from(
        call.get::<Vec<f64>>(name)
            .or_else(|error| call.get(name).map(|one| vec![one]).map_err(|_| error))?,
    );
    Ok(call.about(name, Selector::from_tensor(&numbers, count))?.positions().into_owned())
}

fn pick(call: &mut Call) -> Result<Cells> {
    let matrix = take_tensor(call, "m")?;
    let &[rows, width] = matrix.shape() else {
        return Err(call.blame("m", error!("expected a matrix, found {}", matrix.describe())));
    };
    let columns = positions(call, "cols", width)?;
    if columns.len() != rows {
        return Err(call.wrong("cols", &format!("a position for each of the {rows} rows")));
    }
    Ok(matrix.cells().take(
        &(0..).zip(columns).map(|(row, column)| row * width as u32 + column).collect::<Vec<_>>(),
    ))
}

fn one_hot(call: &mut Call) -> Result<Tensor> {
    let count = call.count("count")?;
    tensor::reserve(&[call.get::<Cells>("positions")?.len(), count], call.monitor())?;
    if call
        .get::<Cells>("positions")?
        .numbers()
        .is_some_and(|numbers| numbers.iter().any(|&position| position < 0.0))
    {
        return Err(call.wrong("positions", "positions from 0 up"));
    }
    let positions = positions(call, "positions", count)?;
    let rows = Tensor::from(Array2::from_shape_fn((positions.len(), count), |(row, column)| {
        f64::from(positions[row] as usize == column)
    }));
    Ok(if matches!(call.value("positions"), Value::Number(_)) { rows.row(0) } else { rows })
}
