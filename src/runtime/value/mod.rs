//! The values of the language. Containers are shared until written to, so no value ever changes
//! behind another variable's back.

mod display;
mod equality;
mod record;
mod sequence;

use std::rc::Rc;

pub use self::record::Record;
pub(crate) use self::record::record;
pub use self::sequence::{Elements, List, Steps};
use super::gradient::Traced;
use super::{Builtin, Closure, Fitted};
use crate::data::number::MISSING;
use crate::data::{Cell, Cells, Formula, Table, Tensor, Text};
use crate::kernels::stats::distributions::Distribution;
use crate::syntax::plural;
use crate::view::chart::{Chart, Figure};

/// Two words. Every payload is a 64-bit integer or a thin pointer, so that a value, and a `Result`
/// of one, travels in two registers; a float or a `bool` payload would send it through memory. Any
/// further variant behind an `Rc` keeps that.
#[derive(Clone)]
pub enum Value {
    /// NaN is `missing`, of whatever kind.
    Number(Float),
    True,
    False,
    None,
    Date(Float),
    Text(Text),
    Tensor(Rc<Tensor>),
    List(Rc<List>),
    Record(Rc<Record>),
    Table(Rc<Table>),
    Function(Rc<Closure>),
    Builtin(Rc<Builtin>),
    Formula(Rc<Formula>),
    Distribution(Rc<Distribution>),
    Model(Rc<Fitted>),
    Plot(Rc<Figure>),
    /// A number or a tensor that depends on the argument of a running `grad`.
    Traced(Rc<Traced>),
}

const _: () = assert!(size_of::<Option<Value>>() == 16);

/// A float kept as its bits.
#[derive(Clone, Copy)]
pub struct Float(u64);

impl Float {
    #[inline(always)]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl Value {
    pub const MISSING: Value = Value::Number(Float(MISSING.to_bits()));

    /// What `type(x)` gives.
    pub fn type_name(&self) -> &'static str {
        match self {
            _ if self.is_missing() => "missing",
            Value::Number(_) => "number",
            Value::True | Value::False => "bool",
            Value::None => "none",
            Value::Date(_) => "date",
            Value::Text(_) => "text",
            Value::Tensor(_) => "tensor",
            Value::List(_) => "list",
            Value::Record(_) => "record",
            Value::Table(_) => "table",
            Value::Function(_) | Value::Builtin(_) => "function",
            Value::Formula(_) => "formula",
            Value::Distribution(_) => "distribution",
            Value::Model(_) => "model",
            Value::Plot(_) => "plot",
            Value::Traced(_) => self.plain().type_name(),
        }
    }

    /// For messages: "the number 3", "a list of 2 values".
    pub fn describe(&self) -> String {
        match self {
            Value::True | Value::False | Value::None => format!("`{}`", self.preview()),
            _ if self.is_missing() => "`missing`".to_owned(),
            Value::Number(_) | Value::Date(_) | Value::Text(_) => {
                format!("the {} {}", self.type_name(), self.preview())
            }
            Value::Tensor(tensor) => tensor.describe(),
            Value::List(list) => format!("a list of {}", plural(list.len(), "value")),
            Value::Table(table) => table.describe(),
            Value::Model(model) => format!("a model from `{}`", model.name()),
            Value::Traced(_) => format!("{} that `grad` is tracing", self.plain().describe()),
            _ => format!("a {}", self.type_name()),
        }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self, Value::Number(number) if number.get().is_nan())
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Value::None)
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Value::Function(_) | Value::Builtin(_))
    }

    /// The number, or the value back.
    #[inline(always)]
    pub fn into_number(self) -> Result<f64, Value> {
        match self {
            Value::Number(number) => {
                // There is nothing to free, and this spares the call that would find that out.
                std::mem::forget(self);
                Ok(number.get())
            }
            other => Err(other),
        }
    }

    /// `drop`, with the usual kinds handled in place: the general way is a call and a jump table.
    #[inline(always)]
    pub fn discard(self) {
        match self {
            _ if !self.owns_memory() => std::mem::forget(self),
            Value::Text(text) => drop(text),
            Value::Record(record) => drop(record),
            other => drop(other),
        }
    }

    /// `clone`, likewise.
    #[inline(always)]
    pub fn clone_inline(&self) -> Value {
        match self {
            Value::Number(number) => Value::Number(*number),
            Value::Text(text) => Value::Text(text.clone()),
            Value::Record(record) => Value::Record(record.clone()),
            other => other.clone(),
        }
    }

    #[inline(always)]
    pub fn owns_memory(&self) -> bool {
        !matches!(
            self,
            Value::Number(_) | Value::True | Value::False | Value::None | Value::Date(_)
        )
    }

    #[inline]
    pub fn as_cell(&self) -> Option<Cell> {
        Some(match self {
            Value::Number(number) => Cell::Number(number.get()),
            Value::True => Cell::Bool(true),
            Value::False => Cell::Bool(false),
            Value::Date(moment) => Cell::Date(moment.get()),
            Value::Text(text) => Cell::Text(text.clone()),
            _ => return None,
        })
    }

    /// A tensor, or a single value as a tensor without axes; otherwise the value back.
    pub fn into_tensor(self) -> Result<Rc<Tensor>, Value> {
        match self {
            Value::Tensor(tensor) => Ok(tensor),
            other => other.as_cell().map(|cell| Rc::new(Tensor::single(cell))).ok_or(other),
        }
    }

    fn holds_values(&self) -> bool {
        matches!(self, Value::List(_) | Value::Record(_) | Value::Function(_))
    }
}

/// Runs one level of a walk through nested values, on a new piece of stack if this one is nearly
/// used up. A script can nest values to any depth.
pub(super) fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, work)
}

/// Frees the values inside a container.
#[inline]
pub(super) fn release(values: &mut [Value]) {
    let clear = |values: &mut [Value]| {
        values.iter_mut().for_each(|value| std::mem::replace(value, Value::None).discard())
    };
    if values.iter().any(Value::holds_values) { with_room(|| clear(values)) } else { clear(values) }
}

pub(super) fn release_slots(slots: &mut Vec<Option<Value>>) {
    if !slots.is_empty() {
        with_room(|| slots.clear());
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(number: f64) -> Self {
        Value::Number(Float(number.to_bits()))
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(flag: bool) -> Self {
        if flag { Value::True } else { Value::False }
    }
}

impl From<Cell> for Value {
    #[inline]
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Number(number) => number.into(),
            Cell::Bool(flag) => flag.into(),
            Cell::Text(text) => Value::Text(text),
            Cell::Date(moment) => Value::Date(Float(moment.to_bits())),
        }
    }
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Self {
        if tensor.axes() == 0 {
            tensor.cells().get(0).into()
        } else {
            Value::Tensor(Rc::new(tensor))
        }
    }
}

impl<D: ndarray::Dimension> From<ndarray::Array<f64, D>> for Value {
    fn from(array: ndarray::Array<f64, D>) -> Self {
        Tensor::from(array).into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::None, T::into)
    }
}

macro_rules! value_from {
    ($($type:ty => |$name:ident| $value:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($name: $type) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    () => |_nothing| Value::None;
    usize => |count| (count as f64).into();
    Text => |text| Value::Text(text);
    &str => |text| Value::Text(text.into());
    String => |text| Value::Text(text.into());
    Vec<f64> => |numbers| Tensor::from(numbers).into();
    Vec<Text> => |texts| texts.into_iter().collect::<Tensor>().into();
    &[usize] => |counts| counts.iter().copied().collect::<Tensor>().into();
    &[u32] => |counts| counts.iter().copied().collect::<Tensor>().into();
    Cells => |cells| Tensor::from(cells).into();
    List => |list| Value::List(Rc::new(list));
    Record => |record| Value::Record(Rc::new(record));
    Table => |table| Value::Table(Rc::new(table));
    Formula => |formula| Value::Formula(Rc::new(formula));
    Distribution => |distribution| Value::Distribution(Rc::new(distribution));
    Figure => |figure| Value::Plot(Rc::new(figure));
    Chart => |chart| Figure::from(chart).into();
}
