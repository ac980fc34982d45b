//! Measures of predictions against the truth.

use crate::data::{Cell, Cells, Groups};
use crate::models::framework::metrics::{ClassScores, Comparison, Errors, Ranking, positive_class};
use crate::models::measures;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{error, plural};

const POSITIVE: (&str, &str) =
    ("positive = none", "The class to measure. Without it, the mean over all classes.");
const RANKED: (&str, &str) =
    ("positive = none", "The class that high scores stand for; by default the last.");

pub fn builtins() -> Vec<Builtin> {
    let of_classes = |usage, measure: fn(ClassScores) -> f64| {
        Builtin::new(usage, move |call| class_scores(call).map(measure)).options(&[POSITIVE])
    };
    let of_numbers = |usage, measure: fn(&Errors) -> f64| {
        Builtin::new(usage, move |call| Ok(measure(&errors(call)?)))
    };
    vec![
        Builtin::new("accuracy(actual, predicted)", |call| Ok(comparison(call)?.accuracy()))
            .about("The share of predictions that are right.")
            .example(r#"accuracy(["a", "b", "b"], ["a", "a", "b"])"#),
        Builtin::new("confusion(actual, predicted)", |call| measures::confusion(&comparison(call)?, call.monitor()))
            .about("A table of counts, with a row for each actual class and a column for each predicted one. `plot` draws it.")
            .example(r#"confusion(["a", "b", "b"], ["a", "a", "b"])"#),
        of_classes("precision(actual, predicted)", |scores| scores.precision)
            .about("Of the rows predicted to be in a class, the share that are. It is 0 for a class that is never predicted.")
            .example(r#"precision(["a", "b", "b"], ["a", "a", "b"], positive = "a")"#),
        of_classes("recall(actual, predicted)", |scores| scores.recall)
            .about("Of the rows in a class, the share that were predicted to be.")
            .example(r#"recall(["a", "b", "b"], ["a", "a", "b"], positive = "b")"#),
        of_classes("f1(actual, predicted)", |scores| scores.f1)
            .about("The harmonic mean of precision and recall.")
            .example(r#"f1(["a", "b", "b"], ["a", "a", "b"])"#),
        Builtin::new("auc(actual, predicted)", |call| Ok(ranking(call)?.area()))
            .about("The area under the ROC curve: the chance that a positive row scores above a negative one. `predicted` is a table from `probability` or `scores`, or a vector of scores for the positive class.")
            .options(&[RANKED])
            .example(r#"auc(["no", "yes", "no", "yes"], [0.1, 0.8, 0.5, 0.4])"#),
        Builtin::new("roc(actual, predicted)", |call| measures::roc(&ranking(call)?))
            .about("The ROC curve as a table: the false and true positive rates at each threshold. `predicted` is as for `auc`. `plot` draws it.")
            .options(&[RANKED])
            .example(r#"roc(["no", "yes", "no", "yes"], [0.1, 0.8, 0.5, 0.4])"#),
        of_numbers("mse(actual, predicted)", Errors::mse).about("The mean squared error.").example("mse([3, 5], [2, 7])"),
        of_numbers("rmse(actual, predicted)", Errors::rmse).about("The root of the mean squared error, in the target's own unit.").example("rmse([3, 5], [2, 7])"),
        of_numbers("mae(actual, predicted)", Errors::mae).about("The mean absolute error.").example("mae([3, 5], [2, 7])"),
        of_numbers("mape(actual, predicted)", Errors::mape)
            .about("The mean absolute error in percent of the actual values; `missing` if one of them is 0.")
            .example("mape([100, 200], [110, 190])"),
        of_numbers("r2(actual, predicted)", Errors::r2)
            .about("1 minus the squared error over that of always predicting the mean. It can be negative, and is `missing` if the actual values do not vary.")
            .example("r2([3, 5, 8], [2, 6, 8])"),
    ]
}

/// Vectors, or tensors of one shape taken cell by cell.
fn pair(call: &Call) -> Result<(Cells, Cells)> {
    match (call.value("actual"), call.value("predicted")) {
        (Value::Tensor(a), Value::Tensor(b)) if a.shape() == b.shape() => {
            Ok((a.cells().clone(), b.cells().clone()))
        }
        _ => Ok((call.get("actual")?, call.get("predicted")?)),
    }
}

fn comparison(call: &Call) -> Result<Comparison> {
    pair(call).and_then(|(actual, predicted)| Comparison::new(&actual, &predicted))
}

fn errors(call: &Call) -> Result<Errors> {
    pair(call).and_then(|(actual, predicted)| Errors::new(&actual, &predicted))
}

fn class_scores(call: &Call) -> Result<ClassScores> {
    let comparison = comparison(call)?;
    Ok(match call.optional("positive", Call::get::<Cell>)? {
        Some(class) => comparison.by_class()
            [call.about("positive", positive_class(&comparison.classes, Some(class)))?],
        None => comparison.macro_mean(),
    })
}

fn ranking(call: &Call) -> Result<Ranking> {
    let actual: Cells = call.get("actual")?;
    let firsts: Vec<u32> = Groups::of(&actual)
        .firsts
        .into_iter()
        .filter(|&row| !actual.is_missing(row as usize))
        .collect();
    if firsts.len() < 2 || firsts.len() > 2 && !call.has("positive") {
        return Err(call
            .blame(
                "actual",
                error!(
                    "`{}` needs rows of two classes, but these have {}",
                    call.name(),
                    plural(firsts.len(), "class")
                ),
            )
            .hint("among more classes, `positive =` sets one against the rest"));
    }
    let classes = actual.take(&firsts);
    let positive = classes.get(
        call.about("positive", positive_class(&classes, call.optional("positive", Call::get)?))?,
    );
    let scores = match call.value("predicted") {
        Value::Table(table) => {
            call.about("predicted", table.numbers(&positive.to_text()))?.into_owned()
        }
        _ => call.get("predicted").map_err(|error| {
            error.hint("pass `probability(m, data)` or `scores(m, data)`, not classes")
        })?,
    };
    Ranking::new(&actual, &positive, scores)
}
