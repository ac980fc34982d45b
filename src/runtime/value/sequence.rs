//! Making sequences by the one rule, and walking them.

use std::ops::{Deref, DerefMut, Range};
use std::rc::Rc;

use super::{Record, Value, release};
use crate::data::tensor;
use crate::data::{Characters, Result, Tensor, number};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::runtime::{Call, gradient};
use crate::syntax::error;

#[derive(Clone, Default)]
pub struct List(Vec<Value>);

/// A sequence this small grows without asking.
const FEW_WORDS: usize = 1 << 12;

impl Value {
    /// Appends an element. A tensor stays one while the elements allow it, and then becomes a list.
    /// On an error nothing has changed.
    #[inline]
    pub fn push(&mut self, element: Value) -> Result<()> {
        match self {
            Value::List(list) => Rc::make_mut(list).push(element),
            Value::Tensor(tensor) if !element.is_traced() => {
                let is_added = match (element.as_cell(), &element) {
                    (Some(cell), _) => Rc::make_mut(tensor).push_cell(cell),
                    (_, Value::Tensor(row)) => Rc::make_mut(tensor).push_row(row),
                    _ => false,
                };
                if !is_added {
                    *self = self.elements()?.chain([element]).collect::<List>().into();
                }
            }
            Value::Tensor(_) | Value::Traced(_) => return gradient::push(self, element),
            other => {
                let error =
                    error!("`push` adds to a tensor or a list, not to {}", other.describe());
                return Err(if matches!(other, Value::Table(_)) {
                    error.hint("join tables with `concat([a, b])`")
                } else {
                    error
                });
            }
        }
        Ok(())
    }

    /// `push`, for a sequence that a loop may grow without end. The budget is asked whenever the
    /// length doubles, as the storage then does.
    #[inline]
    pub fn grow(&mut self, element: Value, monitor: &dyn Monitor) -> Result<()> {
        let (length, words) = match self {
            Value::Tensor(tensor) => (tensor.len(), tensor.cells().len()),
            Value::List(list) => (list.len(), 2 * list.len()),
            _ => (0, 0),
        };
        if words > FEW_WORDS && length.is_power_of_two() {
            tensor::reserve(&[2 * words], monitor)?;
        }
        self.push(element)
    }

    /// Whether `append` gives what `concat` would, and is worth it: `more` is short beside this.
    pub fn can_append(&self, more: &Value, monitor: &dyn Monitor) -> bool {
        let is_worthwhile = |rows: usize, more: usize, width: usize| {
            more < rows / 4 && tensor::reserve(&[rows + more, width], monitor).is_ok()
        };
        match (self, more) {
            (Value::Tensor(a), Value::Tensor(b)) => {
                a.can_append(b) && is_worthwhile(a.cells().len(), b.cells().len(), 1)
            }
            (Value::Table(a), Value::Table(b)) => {
                a.can_append(b) && is_worthwhile(a.len(), b.len(), a.width())
            }
            (Value::List(a), Value::List(b)) => is_worthwhile(a.len(), b.len(), 2),
            (Value::List(a), Value::Tensor(b)) => is_worthwhile(a.len(), b.len(), 2),
            _ => false,
        }
    }

    /// Adds the rows of a value that `can_append` has accepted. On an error nothing has changed.
    pub fn append(&mut self, more: &Value) -> Result<()> {
        match (self, more) {
            (Value::Tensor(a), Value::Tensor(b)) => Rc::make_mut(a).append(b),
            (Value::Table(a), Value::Table(b)) => Rc::make_mut(a).append(b),
            (Value::List(list), _) => {
                let elements: Vec<Value> = more.elements()?.collect();
                Rc::make_mut(list).extend(elements);
                Ok(())
            }
            _ => unreachable!("`can_append` accepts no others"),
        }
    }

    pub fn empty_sequence() -> Value {
        Vec::<f64>::new().into()
    }

    /// The elements along the first axis: cells, rows as tensors or records, or characters.
    pub fn elements(&self) -> Result<Elements> {
        let count = match self.plain() {
            Value::Text(text) => Characters::count_in(text),
            Value::Tensor(tensor) => tensor.len(),
            Value::List(list) => list.len(),
            Value::Table(table) => table.len(),
            other => {
                let error = error!("expected a sequence, found {}", other.describe());
                return Err(match other {
                    Value::Record(_) => error.hint("use `keys(r)` or `values(r)`"),
                    Value::Number(_) if !other.is_missing() => {
                        error.hint("`range(n)` counts from 0 to n - 1")
                    }
                    _ => error,
                });
            }
        };
        Ok(Elements { source: self.clone(), positions: 0..count, bytes_passed: 0 })
    }
}

/// By the sequence rule: a tensor if the elements allow it, otherwise a list.
impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        let mut sequence = Value::empty_sequence();
        elements
            .into_iter()
            .for_each(|element| sequence.push(element).expect("a sequence takes any element"));
        sequence
    }
}

pub struct Elements {
    source: Value,
    positions: Range<usize>,
    /// Of a text.
    bytes_passed: usize,
}

impl Iterator for Elements {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        let position = self.positions.next()?;
        interrupt::at_step(position);
        Some(match &self.source {
            Value::Tensor(tensor) if tensor.axes() == 1 => tensor.cells().get(position).into(),
            Value::Tensor(tensor) => tensor.row(position).into(),
            Value::List(list) => list[position].clone_inline(),
            Value::Table(table) => Record::of_row(table, position).into(),
            Value::Traced(traced) => gradient::element(traced, position),
            Value::Text(text) => {
                let start = self.bytes_passed;
                self.bytes_passed = text.ceil_char_boundary(start + 1);
                text[start..self.bytes_passed].into()
            }
            _ => return None,
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl ExactSizeIterator for Elements {}

/// The numbers of a `range`, which a loop walks without building them.
#[derive(Clone, Copy)]
pub struct Steps {
    start: f64,
    step: f64,
    pub count: usize,
}

impl Steps {
    /// From the arguments of `range`.
    pub fn of(call: &Call) -> Result<Steps> {
        let start = if call.declares("start") { call.finite("start")? } else { 0.0 };
        let (stop, step) = (call.finite("stop")?, call.finite("step")?);
        if step == 0.0 {
            return Err(call.blame("step", error!("a range's step cannot be 0")));
        }
        let mut steps = Steps {
            start,
            step,
            count: ((stop - start) / step).ceil().min(number::MAX_WHOLE) as usize,
        };
        // Rounding must not let `range(1, 1.3, 0.1)` reach its stop. The start is always kept.
        let rounding = 4.0 * f64::EPSILON * start.abs().max(stop.abs()) / step.abs();
        let slack = rounding.clamp(if number::whole(step).is_some() { 0.0 } else { 1e-10 }, 0.25);
        if steps.count > 1 && (stop - steps.get(steps.count - 1)) / step <= slack {
            steps.count -= 1;
        }
        Ok(steps)
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> f64 {
        self.start + index as i64 as f64 * self.step
    }

    pub fn to_tensor(self) -> Tensor {
        parallel::generate(self.count, 1, |index| self.get(index)).into()
    }
}

impl Deref for List {
    type Target = Vec<Value>;

    fn deref(&self) -> &Vec<Value> {
        &self.0
    }
}

impl DerefMut for List {
    fn deref_mut(&mut self) -> &mut Vec<Value> {
        &mut self.0
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        List(elements.into_iter().collect())
    }
}

impl Drop for List {
    fn drop(&mut self) {
        release(&mut self.0);
    }
}
