//! The chain rule for work that is done cell by cell, with broadcasting.

use std::rc::Rc;

use smallvec::SmallVec;

use super::tape::{Node, Tape};
use crate::data::Tensor;
use crate::data::tensor::sources;
use crate::runtime::{FromValue, Result, Value};

/// One link of the chain rule. Nothing flows through a zero, even from an infinite or missing slope,
/// so that a cell which `if_else` or a mask left out cannot spoil the gradient.
pub fn chain(outer: f64, slope: f64) -> f64 {
    if outer == 0.0 || slope == 0.0 { 0.0 } else { outer * slope }
}

/// Traces `result`. `slope(which, cells, result)` is the derivative of a cell of the result with
/// respect to operand `which`, given that cell and the operands' cells that made it.
pub fn record(
    tape: &Rc<Tape>,
    operands: &[&Value],
    result: Value,
    slope: impl Fn(usize, &[f64], f64) -> f64 + 'static,
) -> Value {
    let traced: SmallVec<[(usize, Node); 2]> = (operands.iter().enumerate())
        .filter_map(|(which, operand)| Some((which, operand.node()?)))
        .collect();
    let numbers: Option<SmallVec<[f64; 3]>> =
        operands.iter().map(|operand| f64::from_value(operand.plain())).collect();
    if let (Some(numbers), Some(number)) = (numbers, f64::from_value(&result)) {
        let links: SmallVec<[(Node, f64); 2]> =
            traced.iter().map(|&(which, node)| (node, slope(which, &numbers, number))).collect();
        return tape.record(result, 0, move |outer, gradients, _| {
            links.iter().for_each(|&(node, slope)| gradients.of(node)[0] += chain(outer[0], slope));
            Ok(())
        });
    }
    let operands: Vec<Rc<Tensor>> = operands.iter().map(|operand| operand.tensor()).collect();
    let output = result.tensor();
    tape.record(result, output.cells().len(), move |outer, gradients, _| {
        let spread = |operand| Spread::new(operand, output.shape());
        let operands = operands.iter().map(spread).collect::<Result<Vec<_>>>()?;
        let (results, mut cells) = (output.numbers()?, vec![0.0; operands.len()]);
        for (which, node) in traced {
            let gradient = gradients.of(node);
            for (at, (&outer, &result)) in outer.iter().zip(&*results).enumerate() {
                for (cell, operand) in cells.iter_mut().zip(&operands) {
                    *cell = operand.numbers[operand.source(at)];
                }
                gradient[operands[which].source(at)] += chain(outer, slope(which, &cells, result));
            }
        }
        Ok(())
    })
}

/// An operand as it was broadcast over the result.
struct Spread<'t> {
    numbers: std::borrow::Cow<'t, [f64]>,
    /// `None` if it has the result's shape.
    sources: Option<Vec<u32>>,
}

impl<'t> Spread<'t> {
    fn new(operand: &'t Rc<Tensor>, shape: &[usize]) -> Result<Self> {
        let sources = (operand.shape() != shape).then(|| sources(operand, shape));
        Ok(Spread { numbers: operand.numbers()?, sources })
    }

    /// The position of the cell that went into the result at `at`.
    fn source(&self, at: usize) -> usize {
        self.sources.as_ref().map_or(at, |sources| sources[at] as usize)
    }
}
