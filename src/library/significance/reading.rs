//! From the record that a procedure in `stdlib/` gives to a test's result. `stdlib/significance.mls`
//! lists its fields.

use std::rc::Rc;

use ndarray::ArrayD;

use crate::data::{Table, Tensor, Text};
use crate::kernels::exec::room;
use crate::models::framework::significance::{
    Hypotheses, Law, Measure, Step, Tail, TestResult, USUAL_LEVEL,
};
use crate::runtime::{FromValue, Record, Result, Value};
use crate::syntax::error;

pub fn result(described: &Value) -> Result<TestResult> {
    let result = Rc::<Record>::from_value(described).and_then(|record| read(&record));
    let result = result.expect("a procedure describes its result");
    let (lower, upper) = result.interval.unwrap_or_default();
    let figures = result.steps.iter().map(|step| step.value).chain([result.p_value, lower, upper]);
    if figures.into_iter().any(f64::is_nan) {
        return Err(
            error!("these numbers are too large or too small to test").hint("change their unit")
        );
    }
    Ok(result)
}

fn read(record: &Record) -> Option<TestResult> {
    let steps = field::<Rc<Record>>(record, "steps")?;
    let place = |name: &str| steps.keys().position(&field::<Text>(record, name)?);
    let hypotheses = field::<Rc<Record>>(record, "hypotheses")?;
    let step = |(name, step): (&Text, &Value)| {
        let Measure { values, meaning } = measure(step)?;
        Some(Step::new(name, values[0], &meaning))
    };
    let extra = |(name, cells): (&Text, &Value)| {
        let tensor = Rc::<Tensor>::from_value(cells)?;
        Some((name.clone(), ArrayD::from_shape_vec(tensor.shape(), numbers(cells)?).ok()?))
    };
    let extras = field::<Rc<Record>>(record, "extras").unwrap_or_default();
    Some(TestResult {
        title: field(record, "title")?,
        hypotheses: Hypotheses {
            null: field(&hypotheses, "null")?,
            alternative: field(&hypotheses, "alternative")?,
        },
        data: None,
        working: field::<Rc<Table>>(record, "working").map(Rc::unwrap_or_clone),
        steps: steps.iter().map(step).collect::<Option<_>>()?,
        statistic: place("statistic")?,
        compared: place("compared").or(place("statistic"))?,
        law: law(record.get("law")?)?,
        tail: match field::<Text>(record, "tail")?.as_str() {
            "less" => Tail::Lower,
            "greater" => Tail::Upper,
            "two-sided" => Tail::Both,
            _ => Tail::Unlikely,
        },
        p_value: field(record, "p_value")?,
        df: record.get("df").and_then(numbers).unwrap_or_default(),
        estimate: record.get("estimate").and_then(measure),
        interval: record.get("interval").and_then(numbers).map(|ends| (ends[0], ends[1])),
        level: USUAL_LEVEL,
        effect_size: record.get("effect_size").and_then(measure),
        extras: extras.iter().map(extra).collect::<Option<_>>()?,
        notes: field(record, "notes")?,
    })
}

fn field<T: FromValue>(record: &Record, name: &str) -> Option<T> {
    T::from_value(record.get(name)?)
}

fn numbers(value: &Value) -> Option<Vec<f64>> {
    Some(room::owned(Rc::<Tensor>::from_value(value)?.numbers().ok()?))
}

/// `[figures, "what they are"]`
fn measure(value: &Value) -> Option<Measure> {
    let mut parts = value.elements().ok()?;
    Some(Measure { values: numbers(&parts.next()?)?, meaning: Text::from_value(&parts.next()?)? })
}

fn law(value: &Value) -> Option<Law> {
    let Value::Record(record) = value else { return FromValue::from_value(value).map(Law::Known) };
    let (values, about) = (field(record, "values")?, field(record, "about")?);
    Some(match field(record, "weights") {
        Some(weights) => Law::Lattice { values, weights, about },
        None => Law::Draws { values, about },
    })
}
