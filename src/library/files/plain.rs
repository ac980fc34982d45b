//! Values as plain data, which is what a file can hold, and back.

use std::rc::Rc;

use foldhash::HashMap;

use crate::data::storage::datum::MAX_DEPTH;
use crate::data::{Cells, Datum, Formula, Stored, Tensor};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::distributions::Distribution;
use crate::models;
use crate::models::framework::significance::TestResult;
use crate::runtime::{List, Origin, Record, Result, Value};
use crate::syntax::error;

const FORMULA: &str = "formula";
const DISTRIBUTION: &str = "distribution";
const TEST: &str = "test";

/// Refused if it does not fit in memory once each part is written wherever it is used. Without
/// `keep_findings`, a test's result is only its fields, as JSON needs.
pub fn to_datum(value: &Value, keep_findings: bool, monitor: &dyn Monitor) -> Result<Datum> {
    monitor.reserve(unshared_size(value, 0, &mut HashMap::default()))?;
    nested_datum(value, keep_findings, 0)
}

/// Roughly, in bytes. `known` has the sizes of the containers met so far, by address.
fn unshared_size(value: &Value, depth: usize, known: &mut HashMap<usize, f64>) -> f64 {
    let of_tensor = |tensor: &Tensor| match tensor.cells() {
        Cells::Numbers(floats) | Cells::Dates(floats) => size_of_val(&floats[..]) as f64,
        other => other.len() as f64,
    };
    let (address, parts) = match value {
        Value::Text(text) => return text.len() as f64,
        Value::Tensor(tensor) => return of_tensor(tensor),
        Value::Table(table) => return table.columns().iter().map(|column| of_tensor(column)).sum(),
        Value::List(list) if depth < MAX_DEPTH => (Rc::as_ptr(list).addr(), &list[..]),
        Value::Record(record) if depth < MAX_DEPTH => (Rc::as_ptr(record).addr(), record.values()),
        _ => return 0.0,
    };
    if let Some(&size) = known.get(&address) {
        return size;
    }
    let of_part = |part| size_of::<Datum>() as f64 + unshared_size(part, depth + 1, known);
    let size = parts.iter().map(of_part).sum();
    known.insert(address, size);
    size
}

fn nested_datum(value: &Value, keep_findings: bool, depth: usize) -> Result<Datum> {
    interrupt::checkpoint();
    if depth >= MAX_DEPTH {
        return Err(error!(
            "this value is nested more than {MAX_DEPTH} deep, which is too deep to write"
        ));
    }
    let part = |value: &Value| nested_datum(value, keep_findings, depth + 1);
    Ok(match value {
        _ if keep_findings && let Some(Origin::Finding(finding)) = value.origin() => {
            Datum::Tagged(TEST.into(), finding.store().into())
        }
        Value::None => Datum::None,
        Value::Tensor(tensor) => Datum::Tensor(tensor.clone()),
        Value::Table(table) => Datum::Table(table.clone()),
        Value::List(list) => Datum::List(list.iter().map(part).collect::<Result<_>>()?),
        Value::Record(record) => Datum::Record(
            record
                .iter()
                .map(|(key, value)| Ok((key.clone(), part(value)?)))
                .collect::<Result<_>>()?,
        ),
        Value::Formula(formula) => Datum::Tagged(FORMULA.into(), formula.store().into()),
        Value::Distribution(law) => Datum::Tagged(DISTRIBUTION.into(), law.store().into()),
        Value::Model(model) => models::store(model),
        Value::Plot(_) => {
            return Err(error!("a plot can be written only as a picture")
                .hint("save it alone, to a name that ends in `.png` or `.svg`"));
        }
        other => Datum::Cell(other.as_cell().ok_or_else(|| {
            error!("a function cannot be written to a file")
                .hint("keep functions in a script, and `import` it")
        })?),
    })
}

/// With `make_tensors`, lists follow the sequence rule, as JSON's arrays should.
pub fn from_datum(datum: Datum, make_tensors: bool) -> Result<Value> {
    let part = |datum| from_datum(datum, make_tensors);
    Ok(match datum {
        Datum::None => Value::None,
        Datum::Cell(cell) => cell.into(),
        Datum::Tensor(tensor) if tensor.axes() == 0 => tensor.cells().get(0).into(),
        Datum::Tensor(tensor) => Value::Tensor(tensor),
        Datum::Table(table) => Value::Table(table),
        Datum::List(items) if make_tensors => {
            items.into_iter().map(part).collect::<Result<Value>>()?
        }
        Datum::List(items) => items.into_iter().map(part).collect::<Result<List>>()?.into(),
        Datum::Record(fields) => fields
            .into_iter()
            .map(|(key, field)| Ok((key, part(field)?)))
            .collect::<Result<Record>>()?
            .into(),
        Datum::Tagged(tag, parts) => {
            let restored = match tag.as_str() {
                FORMULA => Formula::restore(&parts).map(Value::from),
                DISTRIBUTION => Distribution::restore(&parts).map(Value::from),
                TEST => TestResult::restore(&parts).map(Value::from),
                _ => models::restore(&tag, &parts),
            };
            restored.ok_or_else(|| {
                error!("it holds a `{tag}` that is damaged, or that this mls does not know")
                    .hint("save it again; or, if a newer mls saved it, upgrade")
            })?
        }
    })
}
