//! The options `weights` and `class_weights`, for every model that takes them.

use std::rc::Rc;

use super::supervised::Training;
use crate::runtime::{Call, FromValue, Record, Result, Value};
use crate::syntax::{error, plural};

pub const WEIGHTS: (&str, &str) =
    ("weights = none", "A vector with a weight for each row. A weight of 2 is the row twice.");
pub const CLASS_WEIGHTS: (&str, &str) = (
    "class_weights = none",
    "A record that multiplies the weights of some classes' rows, or \"balanced\" to give every \
     class the same weight in all.",
);

/// Each row's own weight times that of its class, if the call has either option.
pub fn combined_weights(call: &Call, training: &Training) -> Result<Option<Vec<f64>>> {
    let rows = training.schema.rows;
    let own = row_weights(call, rows)?;
    let Some(factors) = class_weights(call, training, own.as_deref())? else { return Ok(own) };
    let mut weights = own.unwrap_or_else(|| vec![1.0; rows]);
    for (weight, &class) in weights.iter_mut().zip(training.response.codes()) {
        *weight *= factors[class as usize];
    }
    if !has_usable_sum(&weights) {
        let error = error!("the weights are too large or too small to compute with");
        return Err(call.blame("class_weights", error.hint("use numbers nearer to 1")));
    }
    Ok(Some(weights))
}

/// The call's `weights`: none is negative, and some are positive.
pub fn row_weights(call: &Call, rows: usize) -> Result<Option<Vec<f64>>> {
    let are_usable = |weights: &Vec<f64>| {
        weights.len() == rows
            && weights.iter().all(|&weight| weight >= 0.0)
            && has_usable_sum(weights)
    };
    call.optional("weights", |call, name| {
        call.get(name).ok().filter(are_usable).ok_or_else(|| {
            call.wrong(name, &format!("{} from 0 up, not all 0,", plural(rows, "finite number")))
        })
    })
}

/// The call's `class_weights`, as a positive factor for each class. Balancing counts the rows by
/// their `weights`.
pub fn class_weights(
    call: &Call,
    training: &Training,
    weights: Option<&[f64]>,
) -> Result<Option<Vec<f64>>> {
    const NAME: &str = "class_weights";
    if !training.schema.classifies() {
        return call.refuse(&[NAME], "is for classification").map(|()| None);
    }
    let wrong = || call.wrong(NAME, "a record of numbers above 0, or \"balanced\",");
    let record: Rc<Record> = match call.value(NAME) {
        Value::None => return Ok(None),
        Value::Text(word) if word.as_str() == "balanced" => {
            return Ok(Some(balanced(&training.classes().totals(weights))));
        }
        other => FromValue::from_value(other).ok_or_else(wrong)?,
    };
    let classes = training.schema.target.class_names();
    let mut factors = vec![1.0; classes.len()];
    for (name, factor) in record.iter() {
        let class = classes.iter().position(|class| class == name).ok_or_else(|| {
            call.blame(
                NAME,
                error!("there is no class `{name}`").choices(name, "classes", &classes),
            )
        })?;
        let is_usable = |factor: &f64| *factor > 0.0 && factor.is_finite();
        factors[class] = f64::from_value(factor).filter(is_usable).ok_or_else(wrong)?;
    }
    Ok(Some(factors))
}

/// The factors that make the classes' `totals` equal, and keep their sum.
fn balanced(totals: &[f64]) -> Vec<f64> {
    let present = totals.iter().filter(|&&total| total > 0.0).count();
    let share = totals.iter().sum::<f64>() / present as f64;
    totals.iter().map(|&total| if total > 0.0 { share / total } else { 1.0 }).collect()
}

fn has_usable_sum(weights: &[f64]) -> bool {
    let sum: f64 = weights.iter().sum();
    sum > 0.0 && sum.is_finite()
}
