//! The tables that measure a classifier, each with its picture.

use std::rc::Rc;

use crate::data::Table;
use crate::data::number::exact;
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::metrics::{Comparison, Ranking};
use crate::runtime::{FromValue, Origin, Result, Value};
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Ramp, Scale, Stroke};
use crate::view::figures::{percent, significant};

pub fn confusion(comparison: &Comparison, monitor: &dyn Monitor) -> Result<Value> {
    Ok(drawn_by(comparison.confusion(monitor)?, confusion_chart))
}

pub fn roc(ranking: &Ranking) -> Result<Value> {
    Ok(drawn_by(ranking.curve()?, roc_chart))
}

fn drawn_by(table: Table, draw: fn(&Table) -> Result<Chart>) -> Value {
    let origin = Origin::drawing(move |table, _| {
        Ok(draw(&Rc::<Table>::from_value(table).unwrap_or_default())?.into())
    });
    origin.of_table(table)
}

fn confusion_chart(table: &Table) -> Result<Chart> {
    let classes = &table.names().to_vec()[1..];
    let counts = table.select(classes)?.matrix()?;
    let names = Scale::Categories(classes.iter().map(ToString::to_string).collect());
    let (first, last) = (-0.5, classes.len() as f64 - 0.5);
    let texts = counts.iter().map(|&count| exact(count)).collect();
    let cells = Mark::Cells { extent: [first, first, last, last], columns: classes.len(), texts };
    let paint = Paint::Amounts { values: counts.iter().copied().collect(), ramp: Ramp::Rising };
    let x = Axis::new("predicted", names.clone()).between(first, last);
    Ok(Chart::new(x, Axis::new("actual", names).between(last, first))
        .titled(format!("Confusion matrix: {} right", percent(counts.diag().sum() / counts.sum())))
        .with(Layer::new(cells, paint).labelled("rows")))
}

fn roc_chart(table: &Table) -> Result<Chart> {
    let x = table.numbers("false_positive_rate")?.into_owned();
    let y = table.numbers("true_positive_rate")?.into_owned();
    let strips = x.windows(2).zip(y.windows(2)).map(|(x, y)| (x[1] - x[0]) * y[0].midpoint(y[1]));
    let label = format!("AUC {}", significant(strips.sum(), 3));
    let chance = Mark::Line { x: vec![0.0, 1.0], y: vec![0.0, 1.0], stroke: Stroke::Dashed };
    Ok(Chart::new(Axis::linear("false positive rate"), Axis::linear("true positive rate"))
        .titled("ROC curve")
        .with(Layer::new(chance, Paint::Muted).labelled("chance"))
        .with(Layer::line(x, y).labelled(label)))
}
