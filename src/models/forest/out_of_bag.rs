//! A forest's figures on the rows that its trees did not see.

use ndarray::Array2;

use crate::data::design::Response;
use crate::data::{Datum, Stored, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::models::ensemble::Link;
use crate::models::framework::evaluation::{self, Evidence};
use crate::models::framework::supervised::{Schema, Training};
use crate::runtime::{FromValue, Record, Result, Value};
use crate::view::Document;
use crate::view::figures::figure;

/// Those that a summary shows, if the model has them.
const SHOWN: [&str; 6] = ["accuracy", "balanced_accuracy", "auc", "rmse", "mae", "r2"];

pub struct Judgement {
    /// How many were judged.
    rows: usize,
    pub figures: Figures,
}

stored!(Judgement { rows, figures });

/// The record that `evaluate` gives. It is saved without the rows behind it.
pub struct Figures(pub Value);

impl Judgement {
    /// Of the training `rows` that have these `scores`, if there are any.
    pub fn new(
        training: &Training,
        rows: &[u32],
        scores: Array2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Option<Judgement>> {
        if rows.is_empty() {
            return Ok(None);
        }
        let (target, places) = (&training.schema.target, rows.iter().map(|&row| row as usize));
        let actual = target.decode(match &training.response {
            Response::Classes(codes) => Response::Classes(places.map(|row| codes[row]).collect()),
            Response::Numbers(y) => Response::Numbers(places.map(|row| y[row]).collect()),
        });
        let evidence = target.classes.is_some().then(|| Evidence::Probabilities(scores.clone()));
        let predicted = target.decode(Link::of_means(scores.ncols()).responses(scores)?);
        let positive = (target.class_count() == 2).then(|| target.positive());
        let outcomes = evaluation::outcomes((target, positive), (actual, predicted), evidence);
        Ok(Some(Judgement { rows: rows.len(), figures: Figures(outcomes.evaluation(monitor)?) }))
    }

    pub fn summary(&self, schema: &Schema) -> Document {
        let shown = SHOWN.into_iter().filter_map(|name| {
            let Value::Record(figures) = &self.figures.0 else { return None };
            Some((name, figure(f64::from_value(figures.get(name)?)?)))
        });
        let rows = match self.rows {
            rows if rows == schema.rows => "each row".to_owned(),
            rows => format!("each of {rows} rows"),
        };
        Document::default()
            .heading(format!("Out of bag: {rows} judged by the trees that did not see it"))
            .pairs(shown)
    }
}

impl Stored for Figures {
    fn store(&self) -> Datum {
        let Value::Record(figures) = &self.0 else { return Datum::None };
        let part = |value: &Value| match value {
            Value::Table(table) => Datum::Table(table.clone()),
            other => other.as_cell().map_or(Datum::None, Datum::Cell),
        };
        Datum::Record(figures.iter().map(|(name, value)| (name.clone(), part(value))).collect())
    }

    fn restore(datum: &Datum) -> Option<Figures> {
        let Datum::Record(parts) = datum else { return None };
        let figures = parts.iter().map(|(name, part)| match part {
            Datum::Table(table) => Some((name.clone(), Value::Table(table.clone()))),
            Datum::Cell(cell) => Some((name.clone(), cell.clone().into())),
            _ => None,
        });
        Some(Figures(figures.collect::<Option<Record>>()?.into()))
    }
}
