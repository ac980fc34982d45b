//! The records that `evaluate` gives.

use super::inputs::NewRows;
use super::metrics::{Comparison, Errors, Ranking, positive_class};
use super::pictures::measures;
use crate::data::design::{Encoder, Rows, Target};
use crate::data::{Cell, Cells};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{FromValue, Record, Result, Value, record};
use crate::syntax::{Diagnostic, error, plural};

/// Rows, and their true answers.
pub struct Known {
    pub rows: Rows,
    pub actual: Cells,
}

impl Known {
    /// From a record `{x, y}`, or after a formula from a table with the target.
    pub fn of(data: &Value, encoder: &Encoder, target: &Target) -> Result<Option<Known>> {
        match data {
            Value::Table(table) if encoder.positional.is_empty() => {
                let actual = table.column(&target.column)?.cells().clone();
                Ok(Some(Known { rows: Rows::Table(table.clone()), actual }))
            }
            Value::Record(pair)
                if let Some((x, actual)) =
                    pair.get("x").zip(pair.get("y").and_then(Cells::from_value))
                    && let Some(NewRows { rows, .. }) = NewRows::of(x, encoder)? =>
            {
                require_an_answer_each(&rows, &actual)?;
                Ok(Some(Known { rows, actual }))
            }
            _ => Ok(None),
        }
    }
}

pub fn require_an_answer_each(rows: &Rows, answers: &Cells) -> Result<()> {
    if rows.len() == answers.len() {
        return Ok(());
    }
    let (rows, answers) = (plural(rows.len(), "row"), plural(answers.len(), "target value"));
    Err(error!("there are {rows} of inputs, but {answers}"))
}

pub fn of_numbers(actual: &Cells, predicted: &Cells) -> Result<Record> {
    let errors = Errors::new(actual, predicted)?;
    Ok(
        record! {"rmse" => errors.rmse(), "mae" => errors.mae(), "mape" => errors.mape(), "r2" => errors.r2()},
    )
}

/// With two classes, `positive` is the positive class and each row's score for it.
pub fn of_classes(
    actual: &Cells,
    predicted: &Cells,
    positive: Option<(Cell, Vec<f64>)>,
    monitor: &dyn Monitor,
) -> Result<Record> {
    let comparison = Comparison::new(actual, predicted)?;
    let accuracy = comparison.accuracy();
    let mut figures = record! {"accuracy" => accuracy, "error_rate" => 1.0 - accuracy, "f1" => comparison.macro_mean().f1};
    if let Some((class, scores)) = positive {
        let place = positive_class(&comparison.classes, Some(class.clone())).ok();
        let own = place.map(|place| comparison.by_class()[place]);
        figures.set("auc".into(), Ranking::new(actual, &class, scores)?.area().into());
        figures.set("positive".into(), Value::from(class.to_text()));
        figures.set("precision".into(), own.map_or(Value::MISSING, |own| own.precision.into()));
        figures.set("recall".into(), own.map_or(Value::MISSING, |own| own.recall.into()));
    }
    figures.set("confusion".into(), measures::confusion(&comparison, monitor)?);
    figures.set("by_class".into(), comparison.class_table()?.into());
    Ok(figures)
}

pub fn answers_apart() -> Diagnostic {
    error!("this model was fitted without a formula, so the answers must be given apart")
        .hint("write `evaluate(m, x, y)`")
}
