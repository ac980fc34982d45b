//! A number or tensor whose history is on a tape, and finding such values inside others.

use std::rc::Rc;

use super::tape::{Node, Tape};
use crate::data::{Kind, Tensor};
use crate::runtime::value::with_room;
use crate::runtime::{FromValue, List, Record, Result, Value};

#[derive(Clone)]
pub struct Traced {
    /// A number or a tensor.
    pub(super) value: Value,
    pub(super) node: Node,
    pub(super) tape: Rc<Tape>,
}

impl Value {
    #[inline]
    pub fn is_traced(&self) -> bool {
        matches!(self, Value::Traced(_))
    }

    /// The value without its history. Whatever is computed from this has no gradient.
    #[inline]
    pub fn plain(&self) -> &Value {
        if let Value::Traced(traced) = self { &traced.value } else { self }
    }

    pub(super) fn plain_mut(&mut self) -> &mut Value {
        if let Value::Traced(traced) = self { &mut Rc::make_mut(traced).value } else { self }
    }

    pub(super) fn node(&self) -> Option<Node> {
        if let Value::Traced(traced) = self { Some(traced.node) } else { None }
    }

    pub(super) fn holds_numbers(&self) -> bool {
        match self.plain() {
            Value::Tensor(tensor) => tensor.kind() == Kind::Number,
            other => matches!(other, Value::Number(_)),
        }
    }

    /// A single value has no axes.
    pub(super) fn shape(&self) -> &[usize] {
        if let Value::Tensor(tensor) = self.plain() { tensor.shape() } else { &[] }
    }

    /// For an operand or a result of work on tensors that has succeeded.
    pub(super) fn tensor(&self) -> Rc<Tensor> {
        FromValue::from_value(self.plain()).expect("the operation took it as a tensor")
    }
}

/// The tape of the first traced value among these, or inside their lists and records.
pub fn tape_of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<Rc<Tape>> {
    values.into_iter().find_map(|value| match value {
        Value::Traced(traced) => Some(traced.tape.clone()),
        Value::List(list) => with_room(|| tape_of(&list[..])),
        Value::Record(record) => with_room(|| tape_of(record.values())),
        _ => None,
    })
}

/// The same lists and records, with `change` of each other value in them.
pub fn map_leaves(value: &Value, change: &mut dyn FnMut(&Value) -> Result<Value>) -> Result<Value> {
    let mut inner = |part: &Value| with_room(|| map_leaves(part, change));
    match value {
        Value::List(list) => Ok(list.iter().map(inner).collect::<Result<List>>()?.into()),
        Value::Record(record) => {
            let fields = record.iter().map(|(key, field)| Ok((key.clone(), inner(field)?)));
            Ok(fields.collect::<Result<Record>>()?.into())
        }
        leaf => change(leaf),
    }
}
