//! Measures of predictions against the truth.

use std::rc::Rc;

use crate::data::design::labelled_positive;
use crate::data::{Cell, Cells, Groups, Table, Tensor};
use crate::kernels::exec::room;
use crate::models::framework::metrics::{
    self, ClassScores, Comparison, Errors, Ranking, positive_class,
};
use crate::models::measures;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{Diagnostic, error, list, plural};

const POSITIVE: (&str, &str) = (
    "positive = none",
    "The class to measure. Of two, by default the one that the labels tell: `true`, 1, a \
     category's last level, or a word such as yes, positive, 양성 or O against X. Other labels need \
     it.",
);
const AVERAGE: (&str, &str) = (
    "average = none",
    "\"macro\" gives the mean over all classes, which is the default for three or more.",
);
const RANKED: (&str, &str) = (
    "positive = none",
    "The class that high scores stand for. It is needed for a vector of scores, unless the labels \
     tell it, as for `precision`.",
);

pub fn builtins() -> Vec<Builtin> {
    let of_classes = |usage, measure: fn(ClassScores) -> f64| {
        Builtin::new(usage, move |call| class_scores(call).map(measure))
            .options(&[POSITIVE, AVERAGE])
    };
    let of_numbers = |usage, measure: fn(&Errors) -> f64| {
        Builtin::new(usage, move |call| Ok(measure(&errors(call)?)))
    };
    vec![
        Builtin::new("accuracy(actual, predicted)", |call| Ok(comparison(call)?.accuracy()))
            .about("The share of predictions that are right.")
            .example(r#"accuracy(["a", "b", "b"], ["a", "a", "b"])"#),
        Builtin::new("balanced_accuracy(actual, predicted)", |call| {
            Ok(comparison(call)?.balanced_accuracy())
        })
        .about(
            "The mean of the classes' recalls, so that a rare class counts as much as a common \
             one.",
        )
        .example(r#"balanced_accuracy(["a", "a", "a", "b"], ["a", "a", "a", "a"])"#),
        Builtin::new("confusion(actual, predicted)", |call| {
            measures::confusion(&comparison(call)?, call.monitor())
        })
        .about(
            "A table of counts, with a row for each actual class and a column for each predicted \
             one. `plot` draws it.",
        )
        .example(r#"confusion(["a", "b", "b"], ["a", "a", "b"])"#),
        of_classes("precision(actual, predicted)", |scores| scores.precision)
            .about(
                "Of the rows predicted to be in a class, the share that are. It is 0 for a class \
                 that is never predicted.",
            )
            .example(r#"precision(["a", "b", "b"], ["a", "a", "b"], positive = "a")"#),
        of_classes("recall(actual, predicted)", |scores| scores.recall)
            .about("Of the rows in a class, the share that were predicted to be.")
            .example(r#"recall(["a", "b", "b"], ["a", "a", "b"], positive = "b")"#),
        of_classes("f1(actual, predicted)", |scores| scores.f1)
            .about("The harmonic mean of precision and recall.")
            .example(r#"f1(["no", "yes", "yes"], ["no", "no", "yes"])"#),
        Builtin::new("auc(actual, predicted)", |call| Ok(ranking(call)?.area()))
            .about(
                "The area under the ROC curve: the chance that a positive row scores above a \
                 negative one. `predicted` is a table from `probability` or `scores`, or a vector \
                 of scores for the positive class.",
            )
            .options(&[RANKED])
            .example(r#"auc(["no", "yes", "no", "yes"], [0.1, 0.8, 0.5, 0.4])"#),
        Builtin::new("roc(actual, predicted)", |call| measures::roc(&ranking(call)?))
            .about(
                "The ROC curve as a table: the false and true positive rates at each threshold. \
                 `predicted` is as for `auc`. `plot` draws it.",
            )
            .options(&[RANKED])
            .example(r#"roc(["no", "yes", "no", "yes"], [0.1, 0.8, 0.5, 0.4])"#),
        Builtin::new("log_loss(actual, predicted)", log_loss)
            .about(
                "The mean of minus the log of the probability given to each row's actual class; \
                 lower is better. `predicted` is a table from `probability`. A probability of 0 \
                 counts as 2.2e-16.",
            )
            .example(r#"log_loss(["a", "b"], table({a: [0.9, 0.4], b: [0.1, 0.6]}))"#),
        of_numbers("mse(actual, predicted)", Errors::mse)
            .about("The mean squared error.")
            .example("mse([3, 5], [2, 7])"),
        of_numbers("rmse(actual, predicted)", Errors::rmse)
            .about("The root of the mean squared error, in the target's own unit.")
            .example("rmse([3, 5], [2, 7])"),
        of_numbers("mae(actual, predicted)", Errors::mae)
            .about("The mean absolute error.")
            .example("mae([3, 5], [2, 7])"),
        of_numbers("mape(actual, predicted)", Errors::mape)
            .about(
                "The mean absolute error in percent of the actual values; `missing` if one of \
                 them is 0.",
            )
            .example("mape([100, 200], [110, 190])"),
        of_numbers("r2(actual, predicted)", Errors::r2)
            .about(
                "1 minus the squared error over that of always predicting the mean. It can be \
                 negative, and is `missing` if the actual values do not vary.",
            )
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
    let classes = &comparison.classes;
    if call.optional("average", |call, name| call.choice(name, &[("macro", ())]))?.is_some() {
        call.refuse(&["positive"], "has no part in a mean over all classes")?;
        return Ok(comparison.macro_mean());
    }
    let labelled = labelled_positive(classes);
    let positive = match call.optional("positive", Call::get::<Cell>)? {
        // A few rows may lack the positive class, but any other absent one is probably a typo.
        Some(class) if labelled.as_ref() == Some(&class) => class,
        Some(class) => classes.get(call.about("positive", positive_class(classes, Some(class)))?),
        None if classes.len() > 2 => return Ok(comparison.macro_mean()),
        None => labelled.ok_or_else(|| {
            which_is_positive(classes)
                .hint("or ask for the mean over both, with `average = \"macro\"`")
        })?,
    };
    Ok(comparison.of_class(&positive).unwrap_or_default())
}

fn which_is_positive(classes: &Cells) -> Diagnostic {
    let names = list(classes.iter().map(|class| class.quoted()));
    error!("nothing in {names} says which class is the positive one")
        .hint(format!("name it, as in `positive = {}`", classes.get(classes.len() - 1).quoted()))
}

fn log_loss(call: &mut Call) -> Result<f64> {
    let actual: Cells = call.get("actual")?;
    let table: Rc<Table> =
        call.get("predicted").map_err(|error| error.hint("pass `probability(m, data)`"))?;
    let chances = call.about("predicted", table.matrix())?;
    let totals = chances.sum_axis(ndarray::Axis(1)).to_vec();
    metrics::check_pair(&actual, &Cells::Numbers(totals.clone()))?;
    if chances.iter().any(|&chance| chance < 0.0)
        || totals.iter().any(|sum| (sum - 1.0).abs() > 0.02)
    {
        let error = error!("these are no probabilities: each row must add up to 1");
        return Err(call.blame("predicted", error.hint("pass `probability(m, data)`")));
    }
    for &row in &Groups::of(&actual).firsts {
        call.about("predicted", table.position(&actual.get(row as usize).to_text()))?;
    }
    let classes = table.names().iter().cloned().collect::<Tensor>().into_cells();
    Ok(metrics::log_loss(&metrics::likelihoods(&actual, &classes, chances.view())))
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
    // A table has a column for either class, so the last will do.
    let is_told = call.has("positive") || matches!(call.value("predicted"), Value::Table(_));
    if !is_told
        && labelled_positive(&classes).is_none()
        && call.get::<Vec<f64>>("predicted").is_ok()
    {
        return Err(which_is_positive(&classes).hint("or pass the whole table from `probability`"));
    }
    let positive = classes.get(
        call.about("positive", positive_class(&classes, call.optional("positive", Call::get)?))?,
    );
    let scores = match call.value("predicted") {
        Value::Table(table) => {
            room::owned(call.about("predicted", table.numbers(&positive.to_text()))?)
        }
        _ => call.get("predicted").map_err(|error| {
            error.hint("pass `probability(m, data)` or `scores(m, data)`, not classes")
        })?,
    };
    Ranking::new(&actual, &positive, scores)
}
