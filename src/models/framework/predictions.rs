//! The verbs of every `Estimator` that work on new rows: `predict`, `evaluate`, and those that give
//! a table.

use ndarray::Array2;

use super::evaluation::{self, Evidence, Known};
use super::inputs::NewRows;
use super::supervised::{Estimator, Schema, Supervised};
use crate::data::Table;
use crate::data::design::{Encoded, Response, Rows, Target};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::Inputs;
use crate::runtime::{Call, Result, Value, Verb};

/// New rows, as an estimator takes them.
struct Ready<'r> {
    /// Rows that are read in place all count as complete, and have no columns here.
    encoded: Encoded<'r>,
    inputs: Option<Inputs<'r>>,
}

impl<E: Estimator> Supervised<E> {
    pub(super) fn predict(&self, call: &Call) -> Result<Value> {
        let new = NewRows::read(call, "data", &self.schema.encoder)?;
        let (ready, monitor) = (self.encode(call, "data", &new.rows)?, call.task());
        if let Some(table) = self.bounded(Verb::Predict, &ready, call)? {
            return Ok(table);
        }
        let decode = |response| ready.encoded.spread(self.schema.target.decode(response));
        if call.has_declared("threshold") {
            let evidence = self.evidence(&ready, &*monitor)?;
            let classes = evaluation::cut_off(call, self.judged_target(), evidence)?;
            return Ok(new.answer(decode(classes)));
        }
        let response = self.responses(&ready, &*monitor)?;
        let Some(margins) = self.estimator.margins(&ready.encoded, call)? else {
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

    /// The table `fit lower upper`, if the estimator has `bounds` for this call.
    fn bounded(&self, verb: Verb, ready: &Ready, call: &Call) -> Result<Option<Value>> {
        let Some(bounds) = self.estimator.bounds(verb, ready.encoded.x.view(), call)? else {
            return Ok(None);
        };
        let table = Table::from_matrix(
            ["fit", "lower", "upper"].map(crate::data::Text::from).to_vec(),
            bounds.view(),
        )?;
        Ok(Some(ready.encoded.spread_table(table).into()))
    }

    fn encode<'r>(&self, call: &Call, name: &str, rows: &'r Rows) -> Result<Ready<'r>> {
        let encoder = &self.schema.encoder;
        if self.estimator.in_place().is_some() {
            let inputs = call.about(name, encoder.read_in_place(rows, call.monitor()))?;
            let encoded = Encoded { x: Array2::zeros((rows.len(), 0)).into(), places: None };
            return Ok(Ready { encoded, inputs: Some(inputs) });
        }
        let coded =
            self.estimator.prefers_level_codes(rows.len()).then(|| encoder.by_level_codes());
        let encoded = coded.as_ref().unwrap_or(encoder).encode(rows, call.monitor());
        Ok(Ready { encoded: call.about(name, encoded)?, inputs: None })
    }

    fn responses(&self, ready: &Ready, monitor: &dyn Monitor) -> Result<Response> {
        match self.estimator.in_place().zip(ready.inputs.as_ref()) {
            Some((estimator, inputs)) => estimator.responses(inputs, monitor),
            None => self.estimator.predict(ready.encoded.x.view(), monitor),
        }
    }

    fn matrix(&self, verb: Verb, ready: &Ready, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        match self.estimator.in_place().zip(ready.inputs.as_ref()) {
            Some((estimator, inputs)) => estimator.probabilities(inputs, monitor),
            None => self.estimator.matrix(verb, ready.encoded.x.view(), monitor),
        }
    }

    /// The target, and the position of its positive class.
    pub(super) fn judged_target(&self) -> (&Target, usize) {
        let target = &self.schema.target;
        (target, self.estimator.positive().unwrap_or(target.positive()))
    }

    /// Probabilities if the model has them. Scores tell something only of two classes.
    fn evidence(&self, ready: &Ready, monitor: &dyn Monitor) -> Result<Option<Evidence>> {
        let (verbs, classes) =
            (self.estimator.matrix_verbs(&self.schema), self.schema.target.class_count());
        crate::data::tensor::reserve(&[ready.encoded.x.nrows(), classes], monitor)?;
        Ok(if verbs.contains(&Verb::Probability) {
            Some(Evidence::Probabilities(self.matrix(Verb::Probability, ready, monitor)?))
        } else if verbs.contains(&Verb::Scores) && classes == 2 {
            Some(Evidence::Scores(self.matrix(Verb::Scores, ready, monitor)?))
        } else {
            None
        })
    }

    pub(super) fn tabulate(&self, verb: Verb, call: &Call) -> Result<Value> {
        let new = NewRows::read(call, "data", &self.schema.encoder)?;
        let ready = self.encode(call, "data", &new.rows)?;
        if verb == Verb::Probability
            && let Some(table) = self.bounded(verb, &ready, call)?
        {
            return Ok(table);
        }
        let names = if verb == Verb::Transform {
            self.estimator.axis_names()
        } else {
            self.schema.target.class_names()
        };
        crate::data::tensor::reserve(&[new.rows.len(), names.len()], call.monitor())?;
        let matrix = self.matrix(verb, &ready, &*call.task())?;
        Ok(ready.encoded.spread_table(Table::from_matrix(names, matrix.view())?).into())
    }

    pub(super) fn evaluate(&self, call: &Call) -> Result<Value> {
        let Known { rows, actual } = self.known_rows(call)?;
        let (ready, monitor) = (self.encode(call, call.either("data", "x"), &rows)?, call.task());
        let predicted =
            ready.encoded.spread(self.schema.target.decode(self.responses(&ready, &*monitor)?));
        let evidence = self.evidence(&ready, &*monitor)?;
        evaluation::evaluate(call, self.judged_target(), (actual, predicted), evidence)
    }

    /// The rows that `evaluate` is given, and their true answers.
    fn known_rows(&self, call: &Call) -> Result<Known> {
        let Schema { formula, encoder, target, .. } = &self.schema;
        if !call.declares("data") {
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
