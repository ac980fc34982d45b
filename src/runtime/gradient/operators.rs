//! The operators, where an operand is traced.

use std::rc::Rc;

use ndarray::{Array2, ArrayView2};

use super::tape::Tape;
use super::traced::tape_of;
use super::{cellwise, chain, refusal};
use crate::data::number::floor_divide;
use crate::data::tensor::arithmetic::with_arithmetic;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::products::multiply;
use crate::runtime::{Result, Value, operators};
use crate::syntax::{Arithmetic, Operator};

pub fn binary(operator: Operator, a: &Value, b: &Value, monitor: &dyn Monitor) -> Result<Value> {
    let result = match (operator, a.plain(), b.plain()) {
        (Operator::Arithmetic(operator), Value::Number(a), Value::Number(b)) => {
            with_arithmetic!(operator, function => function(a.get(), b.get()).into())
        }
        (_, a, b) => operators::binary(operator, a.clone(), b.clone(), monitor)?,
    };
    let tape = || -> Result<Rc<Tape>> {
        if !result.holds_numbers() {
            return Err(refusal("dates or texts"));
        }
        let tape = tape_of([a, b]).expect("an operand is traced");
        tape.check_room().map(|()| tape)
    };
    Ok(match operator {
        Operator::Arithmetic(operator) if operator != Arithmetic::FloorDivide => {
            cellwise::record(&tape()?, &[a, b], result, move |which, cells, result| {
                slope(operator, which == 0, [cells[0], cells[1]], result)
            })
        }
        Operator::MatrixProduct => record_product(&tape()?, a, b, result),
        // A small change of the operands leaves the others' results as they are.
        _ => result,
    })
}

pub fn negate(value: &Value) -> Result<Value> {
    let tape = tape_of([value]).expect("the operand is traced");
    tape.check_room()?;
    Ok(cellwise::record(&tape, &[value], operators::negate(value.plain().clone())?, |_, _, _| -1.0))
}

fn slope(operator: Arithmetic, is_left: bool, [a, b]: [f64; 2], result: f64) -> f64 {
    match (operator, is_left) {
        (Arithmetic::Add, _) | (Arithmetic::Subtract | Arithmetic::Remainder, true) => 1.0,
        (Arithmetic::Subtract, false) => -1.0,
        (Arithmetic::Multiply, true) => b,
        (Arithmetic::Multiply, false) => a,
        (Arithmetic::Divide, true) => 1.0 / b,
        (Arithmetic::Divide, false) => -result / b,
        (Arithmetic::FloorDivide, _) => 0.0,
        (Arithmetic::Remainder, false) => -floor_divide(a, b),
        (Arithmetic::Power, true) if b == 2.0 => 2.0 * a,
        (Arithmetic::Power, true) => chain(b, a.powf(b - 1.0)),
        (Arithmetic::Power, false) => chain(result, a.ln()),
    }
}

fn record_product(tape: &Rc<Tape>, a: &Value, b: &Value, result: Value) -> Value {
    let (nodes, a, b) = ([a.node(), b.node()], a.tensor(), b.tensor());
    let kept = result.shape().iter().product();
    tape.record(result, kept, move |outer, gradients, monitor| {
        // A vector is a row on the left and a column on the right.
        let left = a.as_rows(if a.axes() == 1 { 1 } else { a.len() })?;
        let right = b.as_rows(b.len())?;
        let outer = ArrayView2::from_shape((left.nrows(), right.ncols()), &outer)
            .expect("a gradient has its result's shape");
        let cells = |product: Array2<f64>| product.into_raw_vec_and_offset().0;
        if let Some(node) = nodes[0] {
            gradients.add(node, cells(multiply(outer, right.t(), monitor)?));
        }
        if let Some(node) = nodes[1] {
            gradients.add(node, cells(multiply(left.t(), outer, monitor)?));
        }
        Ok(())
    })
}
