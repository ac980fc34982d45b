//! What the validation in `stdlib/` needs and a script cannot write.

use crate::data::design::{Task, implied_task};
use crate::data::groups::locate;
use crate::data::{Cell, Cells, Groups, Text};
use crate::models::framework::metrics::{check_pair, positive_class};
use crate::models::framework::outcomes::{Classification, Outcomes, is_higher_better};
use crate::runtime::{Builtin, Call, Result, Value, record};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("_within(place, f)", within).with_effect(),
        Builtin::new("_reads_argument(f)", |call| match call.value("f") {
            Value::Function(closure) => Ok(closure.reads_first_argument()),
            _ => Ok(true),
        }),
        Builtin::new("_is_higher_better(figure)", |call| {
            Ok(is_higher_better(&call.get::<Text>("figure")?))
        }),
        Builtin::new("_evaluate_rows(actual, predicted, rows, positive)", evaluate_rows),
        Builtin::new("_pooled(evaluations)", pooled),
    ]
}

/// `f()`, with `place` named in any error.
fn within(call: &mut Call) -> Result<Value> {
    let (place, function) = (call.get::<Text>("place")?, call.function("f")?);
    call.apply(&function, &[]).map_err(|error| error.within(place))
}

/// What `evaluate` would say of some `rows` of a function's predictions. Whether they are classes is
/// decided on all rows, so that every fold gets the same figures.
fn evaluate_rows(call: &mut Call) -> Result<Value> {
    let (actual, predicted): (Cells, Cells) = (call.get("actual")?, call.get("predicted")?);
    check_pair(&actual, &predicted)?;
    let task = implied_task(&actual);
    let classes = actual.take(&Groups::of(&actual).firsts);
    let are_all_classes = match (&actual, predicted.numbers()) {
        (Cells::Numbers(_), Some(numbers)) => locate(&Cells::Numbers(numbers.into()), &classes)
            .is_some_and(|places| !places.contains(&Cells::ABSENT)),
        _ => true,
    };
    let are_classes = task != Ok(Task::Regress) && are_all_classes;
    let positive = match call.optional("positive", Call::get::<Cell>)? {
        given if are_classes && classes.len() == 2 => {
            Some(classes.get(positive_class(&classes, given)?))
        }
        _ => call.refuse(&["positive"], "needs a target of two classes").map(|()| None)?,
    };
    let rows: Vec<u32> = call.get::<Vec<usize>>("rows")?.iter().map(|&row| row as u32).collect();
    let outcomes = Outcomes {
        actual: actual.take(&rows),
        predicted: predicted.take(&rows),
        classification: are_classes.then(|| Classification { positive, ..Default::default() }),
        // A few whole numbers, each predicted exactly, get the figures of both.
        are_amounts: !are_classes || task.is_err(),
    };
    outcomes.evaluation(call.monitor())
}

/// `{evaluation, actual, predicted}` of several evaluations' rows together, or `none` for a
/// recommender's.
fn pooled(call: &mut Call) -> Result<Value> {
    let evaluations: Vec<Value> = call.value("evaluations").elements()?.collect();
    let parts: Option<Vec<&Outcomes>> = evaluations.iter().map(Outcomes::behind).collect();
    let Some([first, others @ ..]) = parts.as_deref() else { return Ok(Value::None) };
    let mut all = Outcomes::clone(first);
    others.iter().try_for_each(|part| all.pool(part))?;
    let (actual, predicted) = (all.actual.clone(), all.predicted.clone());
    let evaluation = all.evaluation(call.monitor())?;
    Ok(record! {"evaluation" => evaluation, "actual" => actual, "predicted" => predicted}.into())
}
