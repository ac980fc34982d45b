//! A model with its steps. The model within was fitted on the prepared table, and is only ever shown
//! prepared rows.

use std::rc::Rc;

use super::scope::Scope;
use super::{Preparation, steps};
use crate::data::design::{GAPS_REMEDY, Rows};
use crate::data::{Column, Datum, Formula, Stored, Text};
use crate::models;
use crate::runtime::{
    Body, Builtin, Call, Fields, Fitted, FromValue, Model, Origin, Record, Result, Value, Verb,
};
use crate::syntax::Diagnostic;
use crate::view::{Block, Document};

const PREPARE: (&str, &str) = (
    "prepare = none",
    "A step or a list of them, such as `[step.impute(), step.lump()]`. They are fitted on these \
     rows first, and become part of the model. It gains the fields `preparation` and \
     `prepared_inputs`.",
);

pub struct Prepared {
    preparation: Preparation,
    model: Rc<Fitted>,
}

/// A function that fits a model on rows, with the option `prepare`.
pub fn taking_steps(fit: Builtin) -> Builtin {
    fit.options(&[PREPARE]).around(fit_prepared)
}

/// A function of a model `m`, which is given the model within, and `data` as that knows it.
pub fn unwrapping(builtin: Builtin) -> Builtin {
    builtin.around(|call, body| {
        if call.declares("m")
            && let Value::Model(model) = call.value("m").clone()
            && let Some(prepared) = model.downcast::<Prepared>()
        {
            prepared.prepare_argument(call, "data")?;
            call.replace("m", Value::Model(prepared.model.clone()));
        }
        body(call)
    })
}

fn fit_prepared(call: &mut Call, fit: &Body) -> Result<Value> {
    let steps = call.optional("prepare", steps::read)?.unwrap_or_default();
    let (data, second) = (call.first().to_owned(), call.either("formula", "y"));
    let formula =
        call.declares(second).then(|| Rc::<Formula>::from_value(call.value(second))).flatten();
    let event = call.declares("event").then(|| Text::from_value(call.value("event"))).flatten();
    let scope = formula.as_ref().map_or_else(Scope::default, |formula| Scope::of(formula, event));
    let given = call.value(&data).clone();
    // A formula in the data's place has the model's own error.
    if steps.is_empty() || matches!(given, Value::Formula(_)) {
        return fit(call).map_err(|error| offering_imputation(error, &given, &scope));
    }
    if call.declares("precomputed") && call.get("precomputed")? {
        call.refuse(&["prepare"], "works on measurements, not on distances")?;
    }

    let rows: Rows = call.get(&data)?;
    let learned = Preparation::learn(&rows, &steps, &scope, &*call.task());
    let (mut preparation, table) = call.about("prepare", learned)?;
    let prepared = Value::from(table);
    call.replace(&data, prepared.clone());
    let model = fit(call).map_err(|error| offering_imputation(error, &prepared, &scope))?;
    let model = Rc::<Fitted>::from_value(&model).expect("the function fits a model");

    let inputs = Vec::from_value(&model.field("inputs")?).unwrap_or_default();
    preparation.inputs = preparation.sources(&rows.names(), &inputs);
    if formula.is_some() {
        preparation.positional.clear();
    }
    Ok(Value::model(Prepared { preparation, model }))
}

/// The error for missing values, with the step that would mend it if some are in inputs.
fn offering_imputation(error: Diagnostic, data: &Value, scope: &Scope) -> Diagnostic {
    let has_gaps = |(name, column): (&Text, &Column)| {
        scope.is_input(name) && column.cells().count_missing() > 0
    };
    let is_mendable = error.hints.iter().any(|hint| hint == GAPS_REMEDY)
        && match data {
            Value::Table(table) => table.iter().any(has_gaps),
            Value::Tensor(matrix) => matrix.cells().count_missing() > 0,
            _ => false,
        };
    match is_mendable {
        true => error
            .hint("or have the model fill them, in new rows too, with `prepare = step.impute()`"),
        false => error,
    }
}

impl Prepared {
    /// The model that stands on the prepared rows, or `model` itself if it has no steps.
    pub fn within(model: &Fitted) -> &Fitted {
        model.downcast::<Prepared>().map_or(model, |prepared| &prepared.model)
    }

    /// Whether a model's saved parts are those of one with steps.
    pub fn is_stored_in(parts: &Datum) -> bool {
        matches!(parts, Datum::Record(parts) if parts.iter().any(|(name, _)| name == "prepared"))
    }

    /// Puts prepared rows in an argument's place. What is not rows is left for the model to refuse.
    fn prepare_argument(&self, call: &mut Call, name: &str) -> Result<()> {
        if call.has_declared(name) {
            let rows = call.about(name, self.prepared(call.value(name), call))?;
            call.replace(name, rows);
        }
        Ok(())
    }

    /// The same for rows with their answers, which may come as a record `{x, y}`.
    fn prepare_examples(&self, call: &mut Call) -> Result<()> {
        match call.value("data") {
            Value::Record(pair) if let (Some(x), Some(_)) = (pair.get("x"), pair.get("y")) => {
                let mut pair = Record::clone(pair);
                pair.set("x".into(), call.about("data", self.prepared(x, call))?);
                call.replace("data", pair.into());
                Ok(())
            }
            _ => self.prepare_argument(call, "data"),
        }
    }

    /// One row stays a record, so that its answer is one value.
    fn prepared(&self, rows: &Value, call: &Call) -> Result<Value> {
        let Some((table, is_single)) = self.preparation.read(rows)? else {
            return Ok(rows.clone());
        };
        let table = self.preparation.apply(&table, &*call.task())?;
        Ok(if is_single { Record::of_row(&table, 0).into() } else { table.into() })
    }

    fn explain(&self, call: &mut Call) -> Result<Value> {
        let row = call.value("row").clone();
        // To a tree of clusters, a number is a training row's position.
        if matches!(row, Value::Number(_)) && !self.model.verbs().contains(&Verb::Predict) {
            return self.model.answer(Verb::Explain, call);
        }
        self.prepare_argument(call, "row")?;
        let explained = self.model.answer(Verb::Explain, call)?;
        let (Some((row, _)), Value::Record(parts)) = (self.preparation.read(&row)?, &explained)
        else {
            return Ok(explained);
        };
        let page =
            with_steps(explained.document(), 1, self.preparation.trace(&row, call.monitor())?);
        let origin = match explained.origin() {
            Some(Origin::Illustrated(_, figure)) => Origin::Illustrated(page, figure.clone()),
            _ => Origin::Page(page),
        };
        Ok(origin.of_record(Record::clone(parts)))
    }
}

/// The page with `steps` under a heading, after its first so many blocks.
fn with_steps(mut page: Document, after: usize, steps: Block) -> Document {
    let rest = Document { blocks: page.blocks.split_off(after.min(page.blocks.len())) };
    page.heading("Preparation").with(steps).then(rest)
}

impl Model for Prepared {
    fn name(&self) -> &'static str {
        self.model.name()
    }

    fn summary(&self) -> Result<Document> {
        let page = Model::summary(&**self.model)?;
        let is_opening = |block: &&Block| matches!(block, Block::Title(_) | Block::Paragraph(_));
        let opening = page.blocks.iter().take(2).take_while(is_opening).count();
        Ok(with_steps(page, opening, self.preparation.overview()))
    }

    fn fields(&self) -> Fields<'_> {
        let own = self.model.field_names().into_iter().filter(|&name| name != "inputs");
        own.fold(Fields::default(), |fields, name| {
            fields.try_with(name, move || self.model.field(name))
        })
        .with("inputs", || self.preparation.inputs.clone())
        .try_with("prepared_inputs", || self.model.field("inputs"))
        .with("preparation", || Value::model(self.preparation.clone()))
    }

    fn verbs(&self) -> Vec<Verb> {
        self.model.verbs()
    }

    fn verb_options(&self) -> &'static [&'static str] {
        self.model.verb_options()
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Explain => return self.explain(call),
            Verb::Evaluate if !call.declares("data") => self.prepare_argument(call, "x")?,
            Verb::Evaluate | Verb::Plot => self.prepare_examples(call)?,
            _ => self.prepare_argument(call, "data")?,
        }
        self.model.answer(verb, call)
    }
}

/// The model is a part, and not the whole with one part more: a version that knows no steps must
/// refuse the file, and not predict without them.
impl Stored for Prepared {
    fn store(&self) -> Datum {
        Datum::record([
            ("preparation", self.preparation.store()),
            ("prepared", models::store(&self.model)),
        ])
    }

    fn restore(datum: &Datum) -> Option<Prepared> {
        let Datum::Record(parts) = datum else { return None };
        let (_, Datum::Tagged(name, model)) = parts.iter().find(|(name, _)| name == "prepared")?
        else {
            return None;
        };
        let model = Rc::from_value(&models::restore(name, model)?)?;
        Some(Prepared { preparation: datum.part("preparation")?, model })
    }
}
