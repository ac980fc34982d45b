//! Reading, writing and adding parts of a traced tensor. Forward and backward, each costs in
//! proportion to the part and not to the tensor, so that a loop over cells stays linear.

use std::rc::Rc;

use super::Traced;
use super::tape::{Node, Tape};
use super::traced::tape_of;
use crate::data::Tensor;
use crate::data::tensor::{Shape, sources};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::index::{self, Key, cell_position, masked_cells, selectors};
use crate::runtime::{List, Result, Value, update};

pub fn index(whole: &Traced, keys: &[Key], monitor: &dyn Monitor) -> Result<Value> {
    whole.tape.check_room()?;
    let part = index::index(&whole.value, keys, monitor)?;
    let (_, positions) = locate(&whole.value.tensor(), keys, monitor)?;
    Ok(gather(&whole.tape, whole.node, positions, part))
}

/// One element of the first axis.
pub fn element(whole: &Traced, position: usize) -> Value {
    let (row, node) = (whole.value.tensor().row(position), whole.node);
    let start = position * row.cells().len();
    whole.tape.record(row.into(), 0, move |outer, gradients, _| {
        gradients.of(node)[start..].iter_mut().zip(outer).for_each(|(total, part)| *total += part);
        Ok(())
    })
}

/// Traces `result`, whose cells are those of `source` at `positions`. A position past the end of
/// `source` stands for a constant.
pub(super) fn gather(tape: &Rc<Tape>, source: Node, positions: Vec<u32>, result: Value) -> Value {
    tape.record(result, positions.len(), move |outer, gradients, _| {
        let gradient = gradients.of(source);
        for (position, part) in positions.into_iter().zip(outer) {
            if let Some(total) = gradient.get_mut(position as usize) {
                *total += part;
            }
        }
        Ok(())
    })
}

/// `target[keys] = value`, where either is traced.
pub fn assign(target: &mut Value, keys: &[Key], value: Value, monitor: &dyn Monitor) -> Result<()> {
    let tape = tape_of([&*target, &value]).expect("one side is traced");
    tape.check_room()?;
    update::assign(target.plain_mut(), keys, value.plain().clone(), monitor)?;
    let (shape, positions) = locate(&target.tensor(), keys, monitor)?;
    let (old, new, origins) = (target.node(), value.node(), sources(&value.tensor(), &shape));
    *target =
        tape.record(target.plain().clone(), positions.len(), move |mut outer, gradients, _| {
            // From the last write, since that is the one that counts where a position is repeated.
            for (position, origin) in positions.into_iter().zip(origins).rev() {
                let part = std::mem::take(&mut outer[position as usize]);
                if let Some(new) = new {
                    gradients.of(new)[origin as usize] += part;
                }
            }
            if let Some(old) = old {
                gradients.add(old, outer);
            }
            Ok(())
        });
    Ok(())
}

/// `Value::push`, where the sequence or the element is traced.
pub fn push(sequence: &mut Value, element: Value) -> Result<()> {
    let tape = tape_of([&*sequence, &element]).expect("one side is traced");
    let (old, new) = (sequence.node(), element.node());
    let before = sequence.shape().iter().product();
    let are_numbers = element.holds_numbers() && (sequence.holds_numbers() || before == 0);
    let is_added = match (sequence.plain_mut(), element.plain()) {
        (Value::Tensor(_), _) if !are_numbers => false,
        (Value::Tensor(tensor), Value::Tensor(row)) => Rc::make_mut(tensor).push_row(row),
        (Value::Tensor(tensor), number) => {
            number.as_cell().is_some_and(|cell| Rc::make_mut(tensor).push_cell(cell))
        }
        // Pushing onto a number has its usual complaint.
        (number, element) => return number.push(element.clone()),
    };
    *sequence = if is_added {
        tape.record(sequence.plain().clone(), 0, move |mut outer, gradients, _| {
            if let Some(new) = new {
                gradients.add(new, outer[before..].to_vec());
            }
            if let Some(old) = old {
                outer.truncate(before);
                gradients.add(old, outer);
            }
            Ok(())
        })
    } else {
        sequence.elements()?.chain([element]).collect::<List>().into()
    };
    Ok(())
}

/// The shape of the part that the keys select, and the flat positions of its cells.
fn locate(tensor: &Tensor, keys: &[Key], monitor: &dyn Monitor) -> Result<(Shape, Vec<u32>)> {
    if let Some(position) = cell_position(tensor, keys) {
        return Ok((Shape::new(), vec![position? as u32]));
    }
    match masked_cells(tensor, keys)? {
        Some(positions) => Ok(([positions.len()][..].into(), positions)),
        None => tensor.locate(&selectors(tensor, keys)?, monitor),
    }
}
