//! The Rust types that a builtin can ask an argument to be, each with its wording for errors.

use std::rc::Rc;

use super::{Fitted, Record, Value};
use crate::data::design::Rows;
use crate::data::{Cell, Cells, Formula, Table, Tensor, Text, number};
use crate::kernels::exec::room;
use crate::kernels::stats::distributions::Distribution;
use crate::view::chart::Figure;

pub trait FromValue: Sized {
    const EXPECTED: &'static str;

    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! conversions {
    ($($type:ty, $expected:literal, |$value:ident| $convert:expr;)*) => {$(
        impl FromValue for $type {
            const EXPECTED: &'static str = $expected;

            #[inline]
            fn from_value($value: &Value) -> Option<Self> {
                $convert
            }
        }
    )*};
}

/// The payload of one variant.
macro_rules! payload {
    ($value:ident, $variant:ident) => {
        if let Value::$variant(payload) = $value { Some(payload.clone()) } else { None }
    };
}

conversions! {
    f64, "a number", |value| payload!(value, Number).map(|number| number.get());
    i64, "a whole number", |value| number::whole(f64::from_value(value)?);
    u64, "a whole number from 0 up", |value| i64::from_value(value)?.try_into().ok();
    usize, "a whole number from 0 up", |value| i64::from_value(value)?.try_into().ok();
    bool, "`true` or `false`", |value| matches!(value, Value::True | Value::False).then_some(matches!(value, Value::True));
    Text, "a text", |value| payload!(value, Text);
    char, "one character", |value| Text::from_value(value)?.parse().ok();
    Cell, "a single value", |value| value.as_cell();
    Rc<Record>, "a record", |value| payload!(value, Record);
    Rc<Table>, "a table", |value| payload!(value, Table);
    Rc<Formula>, "a formula", |value| payload!(value, Formula);
    Distribution, "a distribution, such as `dist.normal()`,", |value| payload!(value, Distribution).map(|shared| *shared);
    Rc<Fitted>, "a model", |value| payload!(value, Model);
    Rc<Figure>, "a plot", |value| payload!(value, Plot);
    Rc<Tensor>, "a tensor or a single value", |value| value.clone().into_tensor().ok();
    Vec<f64>, "a vector of numbers", |value| {
        let tensor = payload!(value, Tensor).filter(|tensor| tensor.axes() == 1)?;
        Some(room::owned(tensor.cells().numbers()?))
    };
    Vec<usize>, "a whole number from 0 up, or a sequence of them", |value| one_or_many(value);
    Vec<Text>, "a name or a sequence of names", |value| one_or_many(value);
    Vec<bool>, "`true`, `false` or a sequence of them", |value| one_or_many(value);
    Cells, "a value or a vector", |value| match value {
        Value::List(list) => Cells::from_value(&list.iter().cloned().collect::<Value>().into_tensor().ok().map(Value::Tensor)?),
        other => Rc::<Tensor>::from_value(other).filter(|tensor| tensor.axes() <= 1).map(|tensor| tensor.cells().clone()),
    };
    Rows, "a table, a matrix or a vector", |value| match value {
        Value::Table(table) => Some(Rows::Table(table.clone())),
        Value::Tensor(tensor) if tensor.axes() <= 2 => Some(Rows::Tensor(tensor.clone())),
        _ => None,
    };
}

fn one_or_many<T: FromValue>(value: &Value) -> Option<Vec<T>> {
    match value {
        Value::Tensor(_) | Value::List(_) => {
            value.elements().ok()?.map(|element| T::from_value(&element)).collect()
        }
        one => Some(vec![T::from_value(one)?]),
    }
}
