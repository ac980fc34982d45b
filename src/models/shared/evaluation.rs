//! The records that `evaluate` gives.

use crate::data::metrics::{Comparison, Errors, Ranking, positive_class};
use crate::data::{Cell, Cells};
use crate::kernels::monitor::Monitor;
use crate::runtime::{Record, Result, Value, record};
use crate::syntax::{Diagnostic, error};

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
    figures.set("confusion".into(), comparison.confusion(monitor)?.into());
    figures.set("by_class".into(), comparison.class_table()?.into());
    Ok(figures)
}

pub fn answers_apart() -> Diagnostic {
    error!("this model was fitted without a formula, so the answers must be given apart")
        .hint("write `evaluate(m, x, y)`")
}
