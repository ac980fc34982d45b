//! How the explanation of a forecast begins and ends.

use crate::data::{Text, date};
use crate::models::framework::explanation::Explanation;
use crate::models::framework::forecast::IntervalForecast;
use crate::runtime::{Result, Value};
use crate::syntax::{Diagnostic, error, list_names};
use crate::view::figures::figure;

pub fn title(model: &str) -> String {
    format!("{model}: the next forecast, step by step")
}

pub fn opening(model: &str) -> Explanation {
    Explanation::titled(title(model))
}

/// `forecast` has one step.
pub fn conclude(mut steps: Explanation, forecast: &IntervalForecast) -> Result<Value> {
    let (mean, lower, upper) = (forecast.means[0], forecast.lower[0], forecast.upper[0]);
    if mean.is_nan() {
        return Err(error!(
            "nothing that was observed bears on the next step, so it has no forecast"
        )
        .hint("its season is missing throughout: fill it in, or drop the seasonal difference"));
    }
    let when =
        forecast.first_date().map_or(String::new(), |next| format!(" for {}", date::show(next)));
    steps.page = steps.page.pairs([
        (format!("Forecast{when}"), figure(mean)),
        ("95% interval".to_owned(), format!("{} to {}", figure(lower), figure(upper))),
    ]);
    Ok(steps.part("lower", lower).part("upper", upper).into_value(mean))
}

/// Says what stands in for the inputs that `explain` was not given.
pub fn held_inputs(names: &[Text]) -> String {
    format!(
        "No row was given, so the next step is taken to have the last row's {}. `explain(m, row)` \
         takes other values.",
        list_names(names)
    )
}

pub fn inputs_needed(names: &[Text]) -> Diagnostic {
    error!("the next forecast depends on the next value of {}", list_names(names))
        .hint("pass a record with the next step's inputs, as in `explain(m, row)`")
}
