//! A fitted network, and the verbs on new rows.

use std::rc::Rc;

use ndarray::{Array2, ArrayD};

use super::forecaster::Series;
use super::inputs::{Axes, Batch, Inputs};
use super::outputs::{Outputs, probabilities};
use super::training::Schedule;
use super::{explanation, pictures, summary, wording};
use crate::data::tensor::show_shape;
use crate::data::{Datum, Stored, Table, Tensor, Text, Unsaved, number, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::networks::{self, History, Network, NetworkError, lines};
use crate::models::framework::evaluation::{self, Evidence};
use crate::models::framework::inputs::NewRows;
use crate::runtime::{Call, Fields, FromValue, Model, Record, Result, Value, Verb};
use crate::syntax::error;
use crate::view::Document;

/// The function that chose the layers.
#[derive(Clone, Copy, PartialEq)]
pub enum Preset {
    Network,
    Mlp,
    Cnn,
    Rnn,
    Lstm,
    Gru,
}

pub struct NeuralNetwork {
    pub(super) preset: Preset,
    pub(super) formula: Option<Text>,
    pub(super) rows: usize,
    pub(super) inputs: Inputs,
    pub(super) outputs: Outputs,
    pub(super) network: Network,
    pub(super) schedule: Schedule,
    /// Only a forecaster has one.
    pub(super) series: Option<Series>,
    /// The training data, for pictures.
    pub(super) kept: Unsaved<Value>,
}

stored!(
    enum Preset {
        Network,
        Mlp,
        Cnn,
        Rnn,
        Lstm,
        Gru,
    }
);
stored!(NeuralNetwork { preset, formula, rows, inputs, outputs, network, schedule, series, kept }
    if inputs.suit(&network.input)
        && outputs.suit(network)
        && series.iter().all(|series| series.suits(&network.input, outputs)));
stored!(History { loss, validation_loss, kept_epoch }
    if (1..=loss.len()).contains(kept_epoch) && [0, loss.len()].contains(&validation_loss.len()));

impl Stored for Network {
    fn store(&self) -> Datum {
        Datum::record([
            ("input", self.input.store()),
            ("layers", self.layers.store()),
            ("parameters", self.parameters.store()),
            ("history", self.history.store()),
        ])
    }

    fn restore(datum: &Datum) -> Option<Network> {
        let restored = Network {
            input: datum.part("input")?,
            layers: datum.part("layers")?,
            parameters: datum.part("parameters")?,
            history: datum.part("history")?,
        };
        let stages = networks::summarize(&restored.input, &restored.layers).ok()?;
        let count = stages.iter().map(|stage| stage.parameters).fold(0, usize::saturating_add);
        (count > 0 && count == restored.parameters.len()).then_some(restored)
    }
}

impl Model for NeuralNetwork {
    fn name(&self) -> &'static str {
        match self.preset {
            Preset::Network => "network",
            Preset::Mlp => "mlp",
            Preset::Cnn => "cnn",
            Preset::Rnn => "rnn",
            Preset::Lstm => "lstm",
            Preset::Gru => "gru",
        }
    }

    fn summary(&self) -> Result<Document> {
        summary::of(self)
    }

    fn fields(&self) -> Fields<'_> {
        let fields = Fields::default()
            .try_with("history", || summary::history(&self.network.history))
            .with("parameters", || self.network.parameters.len())
            .try_with("weights", || self.weights())
            .with_some("classes", &self.outputs.target.classes);
        match &self.inputs {
            Inputs::Columns { encoder } => fields.with("inputs", || encoder.inputs()),
            Inputs::Texts { column, tokenizer } => fields
                .with("inputs", || Vec::from_iter(column.clone()))
                .with("vocabulary", || tokenizer.vocabulary()),
            Inputs::Cells { .. } => fields,
        }
    }

    fn verbs(&self) -> Vec<Verb> {
        let own: &[Verb] = match self.series {
            Some(_) => &[Verb::Forecast],
            None if self.outputs.classifies() => &[Verb::Probability, Verb::Scores],
            None => &[],
        };
        [&[Verb::Predict], own, &[Verb::Transform, Verb::Evaluate, Verb::Explain, Verb::Plot]]
            .concat()
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["threshold", "positive", "layer", "level"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match (verb, &self.series) {
            (Verb::Forecast, Some(series)) => series.forecast(self, call),
            (Verb::Evaluate, _) => self.evaluate(call),
            (Verb::Explain, _) => explanation::explain(self, call),
            (Verb::Plot, _) => Ok(pictures::plot(self, call)?.into()),
            _ => self.answer_for_rows(verb, call),
        }
    }
}

impl NeuralNetwork {
    fn weights(&self) -> Result<Record> {
        let weights = self.network.weights().map_err(wording::plain)?.into_iter();
        Ok(weights.map(|(name, array)| (name.into(), array.to_owned().into())).collect())
    }

    fn answer_for_rows(&self, verb: Verb, call: &Call) -> Result<Value> {
        if call.declares("level") {
            call.refuse(&["level"], "applies only to `forecast`")?;
        }
        let new = self.inputs.read(call, "data", call.value("data"))?;
        let batch = call.about("data", self.inputs.encode(call, &new.rows))?;
        let position = if verb == Verb::Transform { self.chosen_layer(call)? } else { self.last() };
        let raw = call.about("data", self.layer_output(&batch, position, &*call.task()))?;
        let answers = match verb {
            Verb::Predict => self.predictions(call, &batch, &raw)?,
            Verb::Transform => spread_numbers(&batch, raw),
            Verb::Probability if raw.ndim() == 2 => {
                return self.by_class(&batch, &probabilities(&raw));
            }
            Verb::Probability => {
                let cells = Tensor::from(probabilities(&raw)).into_cells();
                batch.spread(cells, &raw.shape()[1..])
            }
            _ if raw.ndim() == 2 => return self.by_class(&batch, &lines(&raw).to_owned()),
            _ => spread_numbers(&batch, raw),
        };
        let row_shape = answers.shape()[1..].to_vec();
        Ok(if new.is_single { Tensor::new(&row_shape, answers.into_cells()) } else { answers }
            .into())
    }

    pub(super) fn last(&self) -> usize {
        self.network.layers.len() - 1
    }

    /// By default, what the last layer is given.
    fn chosen_layer(&self, call: &Call) -> Result<usize> {
        if !call.has("layer") {
            return Ok(self.last().saturating_sub(1));
        }
        let count = self.network.layers.len() as i64;
        let expected = format!("a layer's position, from 0 to {},", self.last());
        let exists = |layer| number::whole(layer).is_some_and(|at| (-count..count).contains(&at));
        Ok((call.number_where("layer", &expected, exists)? as i64).rem_euclid(count) as usize)
    }

    pub(super) fn layer_output(
        &self,
        batch: &Batch,
        position: usize,
        monitor: &dyn Monitor,
    ) -> Result<ArrayD<f64>> {
        // The weights may happen to fit other images or windows, but were not trained for them.
        let has_fixed_size = self.series.is_some()
            || matches!(self.inputs, Inputs::Cells { axes: Axes::Pixels, .. });
        if has_fixed_size && position == self.last() && batch.shape != self.network.input {
            let (given, trained) = (batch.shape.clone(), self.network.input.clone());
            return Err(wording::plain(NetworkError::InputShape { given, trained }));
        }
        let output = self.network.layer_output(batch.view(), position, monitor);
        output.map_err(|error| wording::of_prediction(error, batch))
    }

    pub(super) fn predictions(
        &self,
        call: &Call,
        batch: &Batch,
        raw: &ArrayD<f64>,
    ) -> Result<Tensor> {
        let Outputs { target, shape, .. } = &self.outputs;
        let cells = match call.has_declared("threshold") {
            true => {
                let evidence = self.evidence(raw);
                target.decode(evaluation::cut_off(call, (target, target.positive()), evidence)?)
            }
            false => self.outputs.decode(raw),
        };
        // New sequences may have another number of steps than the training target had.
        let mut answer_shape = raw.shape()[1..].to_vec();
        if self.outputs.classifies() {
            answer_shape.pop();
        }
        if answer_shape.iter().skip(shape.len()).all(|&length| length == 1) {
            answer_shape.resize(shape.len(), 1);
        }
        Ok(batch.spread(cells, &answer_shape))
    }

    fn by_class(&self, batch: &Batch, lines: &Array2<f64>) -> Result<Value> {
        let table = Table::from_matrix(self.outputs.target.class_names(), lines.view())?;
        Ok(batch.encoded.spread_table(table).into())
    }

    /// With a target for each step, every step counts as a case.
    fn evaluate(&self, call: &Call) -> Result<Value> {
        let name = call.either("data", "x");
        let (new, actual) = self.known_rows(call, name)?;
        let batch = call.about(name, self.inputs.encode(call, &new.rows))?;
        let raw = call.about(name, self.layer_output(&batch, self.last(), &*call.task()))?;
        let predicted = self.predictions(call, &batch, &raw)?;
        if predicted.cells().len() != actual.cells().len() || predicted.len() != actual.len() {
            let (predicted, actual) = (show_shape(predicted.shape()), show_shape(actual.shape()));
            return Err(error!("there are {predicted} predictions, but {actual} known answers"));
        }
        let (target, pair) =
            (&self.outputs.target, (actual.cells().clone(), predicted.into_cells()));
        evaluation::evaluate(call, (target, target.positive()), pair, self.evidence(&raw))
    }

    fn evidence(&self, raw: &ArrayD<f64>) -> Option<Evidence> {
        self.outputs.classifies().then(|| Evidence::Probabilities(probabilities(raw)))
    }

    /// The rows that `evaluate` is given, and their true answers.
    fn known_rows(&self, call: &Call, name: &str) -> Result<(NewRows, Rc<Tensor>)> {
        let data = call.value(name);
        let (x, y) = match data {
            _ if name == "x" => (data, call.get("y")?),
            Value::Table(table) if self.formula.is_some() => {
                let column = call.about(name, table.column(&self.outputs.target.column))?;
                (data, Rc::new(Tensor::clone(column)))
            }
            Value::Record(pair)
                if let Some(x) = pair.get("x")
                    && let Some(y) = pair.get("y").and_then(Rc::<Tensor>::from_value) =>
            {
                (x, y)
            }
            _ if self.formula.is_some() => {
                return Err(call.wrong(name, "a table with the inputs and the target"));
            }
            _ => return Err(evaluation::answers_apart()),
        };
        Ok((self.inputs.read(call, name, x)?, y))
    }
}

fn spread_numbers(batch: &Batch, raw: ArrayD<f64>) -> Tensor {
    let shape = raw.shape()[1..].to_vec();
    batch.spread(Tensor::from(raw).into_cells(), &shape)
}
