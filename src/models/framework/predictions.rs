//! The verbs of every `Estimator` that work on new rows: `predict`, `evaluate`, and those that give
//! a table.

use ndarray::ArrayView2;

use super::evaluation::{self, Known};
use super::inputs::NewRows;
use super::metrics::positive_class;
use super::supervised::{Estimator, Schema, Supervised};
use crate::data::Table;
use crate::data::design::{Encoded, Response, Rows};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{Call, Result, Value, Verb};
use crate::syntax::error;

impl<E: Estimator> Supervised<E> {
    pub(super) fn predict(&self, call: &Call) -> Result<Value> {
        let new = NewRows::read(call, "data", &self.schema.encoder)?;
        let (encoded, monitor) = (self.encode(call, "data", &new.rows)?, call.task());
        let decode = |response| encoded.spread(self.schema.target.decode(response));
        if call.has("threshold") {
            return Ok(new.answer(decode(self.cut_off(call, encoded.x.view(), &*monitor)?)));
        }
        let response = self.estimator.predict(encoded.x.view(), &*monitor)?;
        let Some(margins) = self.estimator.margins(encoded.x.view(), call)? else {
            return Ok(new.answer(decode(response)));
        };
        let column = |name, side: f64| {
            let ends = response
                .numbers()
                .iter()
                .zip(&margins)
                .map(|(fit, margin)| if side == 0.0 { *fit } else { fit + side * margin });
            (name, crate::data::Tensor::from(decode(Response::Numbers(ends.collect()))))
        };
        Ok(Table::new([column("fit", 0.0), column("lower", -1.0), column("upper", 1.0)])?.into())
    }

    fn encode<'r>(&self, call: &Call, name: &str, rows: &'r Rows) -> Result<Encoded<'r>> {
        call.about(name, self.schema.encoder.encode(rows, call.monitor()))
    }

    /// The verb that ranks rows for a class, if there are two classes.
    fn ranking_verb(&self) -> Option<Verb> {
        let verbs = self.estimator.matrix_verbs(&self.schema);
        [Verb::Probability, Verb::Scores]
            .into_iter()
            .find(|verb| verbs.contains(verb))
            .filter(|_| self.schema.target.class_count() == 2)
    }

    fn cut_off(&self, call: &Call, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        let verb = self.ranking_verb().ok_or_else(|| {
            call.blame("threshold", error!("a threshold needs a model of two classes"))
        })?;
        let threshold = if verb == Verb::Probability {
            call.fraction("threshold")?
        } else {
            call.finite("threshold")?
        };
        let positive = self.estimator.positive();
        let decide =
            |&score: &f64| (if score > threshold { positive } else { 1 - positive }) as u32;
        Ok(Response::Classes(
            self.estimator.matrix(verb, x, monitor)?.column(positive).iter().map(decide).collect(),
        ))
    }

    pub(super) fn tabulate(&self, verb: Verb, call: &Call) -> Result<Value> {
        let new = NewRows::read(call, "data", &self.schema.encoder)?;
        let encoded = self.encode(call, "data", &new.rows)?;
        let names = if verb == Verb::Transform {
            self.estimator.axis_names()
        } else {
            self.schema.target.class_names()
        };
        crate::data::tensor::reserve(&[new.rows.len(), names.len()], call.monitor())?;
        let matrix = self.estimator.matrix(verb, encoded.x.view(), &*call.task())?;
        Ok(encoded.spread_table(Table::from_matrix(names, matrix.view())?).into())
    }

    pub(super) fn evaluate(&self, call: &Call) -> Result<Value> {
        let Known { rows, actual } = self.known_rows(call)?;
        let (encoded, monitor) = (self.encode(call, call.either("data", "x"), &rows)?, call.task());
        let predicted = encoded.spread(
            self.schema.target.decode(self.estimator.predict(encoded.x.view(), &*monitor)?),
        );
        let positive = match (self.ranking_verb(), &self.schema.target.classes) {
            (Some(verb), Some(classes)) => {
                let chosen = call.optional("positive", |call, name| {
                    call.about(name, positive_class(classes, Some(call.get(name)?)))
                })?;
                let positive = chosen.unwrap_or(self.estimator.positive());
                Some((
                    classes.get(positive),
                    self.estimator
                        .matrix(verb, encoded.x.view(), &*monitor)?
                        .column(positive)
                        .to_vec(),
                ))
            }
            _ => call.refuse(&["positive"], "needs a model of two classes").map(|()| None)?,
        };
        let figures = match self.schema.classifies() {
            true => evaluation::of_classes(&actual, &predicted, positive, call.monitor()),
            false => evaluation::of_numbers(&actual, &predicted),
        };
        Ok(call.about(call.either("data", "x"), figures)?.into())
    }

    /// The rows that `evaluate` is given, and their true answers.
    fn known_rows(&self, call: &Call) -> Result<Known> {
        let Schema { formula, encoder, target, .. } = &self.schema;
        if !call.has("data") {
            return Ok(Known {
                rows: NewRows::read(call, "x", encoder)?.rows,
                actual: call.get("y")?,
            });
        }
        call.about("data", Known::of(call.value("data"), encoder, target))?.ok_or_else(|| {
            match formula {
                Some(_) => call.wrong("data", "a table with the inputs and the target"),
                None => evaluation::answers_apart(),
            }
        })
    }
}
