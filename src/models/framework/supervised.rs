//! Everything about a model with a target but its arithmetic: reading the data, encoding it, and
//! handing each verb to the code that all such models share.

use std::rc::Rc;

use ndarray::{Array2, ArrayView2};

use super::evaluation;
use super::explanation::{Explanation, Row};
use super::pictures::keep;
use super::summary::target_sentence;
use super::teaching::{Panels, Picture, usual_pictures};
use crate::data::design::{Encoded, Encoder, Intake, Matrix, Recipe, Response, Rows, Target, Task};
use crate::data::formula::Factor;
use crate::data::{Cells, Datum, Formula, Stored, Table, Text, Unsaved, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::Inputs;
use crate::kernels::stats::moments::Classes;
use crate::runtime::{Call, Fields, FromValue, Model, Result, Value, Verb};
use crate::syntax::{error, plural};
use crate::view::Document;

pub const UNSEEN: (&str, &str) = (
    "unseen = \"error\"",
    "\"baseline\" lets new data have a level that training lacked, and gives it 0 in every \
     level's column.",
);
pub const TASK: (&str, &str) = (
    "task = none",
    "\"classify\" or \"regress\". By default a text, bool or two-valued target is classes.",
);

pub fn allows_unseen(call: &Call) -> Result<bool> {
    call.choice("unseen", &[("error", false), ("baseline", true)])
}

pub fn asked_task(call: &Call) -> Result<Option<Task>> {
    call.optional_declared("task", |call, name| {
        call.choice(name, &[("classify", Task::Classify), ("regress", Task::Regress)])
    })
}

pub type Answer<E> = fn(&Supervised<E>, &Call) -> Result<Value>;

/// What is particular to one supervised model. It sees only encoded, complete rows.
pub trait Estimator: Stored + Sized + 'static {
    const NAME: &'static str;
    const VERB_OPTIONS: &'static [&'static str] = &["threshold", "positive"];
    /// What carries out that verb, for a model of trees.
    const CONTRIBUTIONS: Option<Answer<Self>> = None;

    /// Whether a loaded one has the inputs and classes of the schema that was saved with it.
    fn suits(&self, schema: &Schema) -> bool;

    fn title(&self, schema: &Schema) -> String;

    /// What follows the title and the line on the data.
    fn summary(&self, schema: &Schema) -> Result<Document>;

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m>;

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response>;

    /// Whether `predict` and `matrix` would rather have this many rows as `Encoder::by_level_codes`
    /// gives them. They must take the 0/1 columns all the same.
    fn prefers_level_codes(&self, _rows: usize) -> bool {
        false
    }

    /// Itself, if it was fitted with `Recipe::in_place`. New rows then reach it with their gaps.
    fn in_place(&self) -> Option<&dyn InPlace> {
        None
    }

    /// The steps from a row to the `response` that `predict` gave for it.
    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation>;

    /// The kinds of `plot`, the default first.
    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        usual_pictures(schema)
    }

    /// Its further kinds, of several charts each.
    fn panels(&self, _: &Schema) -> Vec<Panels<Self>> {
        Vec::new()
    }

    /// What a picture calls it, with the settings that tell two fits apart.
    fn caption(&self, schema: &Schema) -> String {
        self.title(schema)
    }

    /// Which of `probability`, `scores` and `transform` it has.
    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        &[]
    }

    /// The result of one of those: a column for each class, or for each axis.
    fn matrix(
        &self,
        verb: Verb,
        _x: ArrayView2<f64>,
        _monitor: &dyn Monitor,
    ) -> Result<Array2<f64>> {
        unreachable!("{verb:?} is not among the model's verbs")
    }

    fn axis_names(&self) -> Vec<Text> {
        Vec::new()
    }

    /// Of two classes, if the fit depends on which is positive.
    fn positive(&self) -> Option<usize> {
        None
    }

    /// How far each prediction's interval reaches either side, if the call asks for intervals.
    fn margins(&self, _rows: &Encoded, _call: &Call) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// Rows × (fit, lower, upper), if the call of `predict` or `probability` asks for intervals and
    /// they do not reach equally far.
    fn bounds(&self, _: Verb, _x: ArrayView2<f64>, _call: &Call) -> Result<Option<Array2<f64>>> {
        Ok(None)
    }
}

/// `Estimator::predict` and `probability`, for rows as `Encoder::read_in_place` gives them.
pub trait InPlace {
    fn responses(&self, inputs: &Inputs, monitor: &dyn Monitor) -> Result<Response>;

    fn probabilities(&self, inputs: &Inputs, monitor: &dyn Monitor) -> Result<Array2<f64>>;
}

/// What a supervised model remembers of its data.
pub struct Schema {
    pub formula: Option<Text>,
    pub encoder: Encoder,
    pub target: Target,
    pub rows: usize,
    /// The rows themselves, for pictures.
    pub kept: Unsaved<Value>,
}
stored!(Schema { formula, encoder, target, rows, kept } if *rows >= 1);

/// The first two arguments of a supervised model: `(data, formula)` or `(x, y)`.
pub struct Examples {
    pub rows: Rows,
    pub formula: Option<Rc<Formula>>,
    pub target: Factor,
    pub outcomes: Cells,
}

/// Examples, ready for a kernel.
pub struct Training<'e> {
    pub schema: Schema,
    pub x: Matrix<'e>,
    pub response: Response,
    /// Of each row, if the recipe allows one and the formula has one.
    pub offset: Option<Vec<f64>>,
}

pub struct Supervised<E> {
    pub schema: Schema,
    pub estimator: E,
}

impl Examples {
    pub fn read(call: &Call) -> Result<Examples> {
        let (first, second) = (call.first(), call.either("formula", "y"));
        if matches!(call.value(first), Value::Formula(_)) {
            let hint = format!("write `{}(data, y ~ x)`, so that it also pipes", call.name());
            return Err(
                call.blame(first, error!("the data comes first, and then the formula").hint(hint))
            );
        }
        match call.value(second) {
            Value::Formula(formula) => {
                call.about(second, refuse_lags(formula))?;
                call.about(second, Examples::of_formula(call.get(first)?, formula.clone()))
            }
            Value::Text(name) => Err(call
                .wrong(second, "a formula or a vector")
                .hint(format!("write a formula without quotes, such as `{name} ~ .`"))),
            _ => {
                let outcomes = Cells::from_value(call.value(second))
                    .ok_or_else(|| call.wrong(second, "a formula such as `y ~ x`, or a vector,"))?;
                let rows: Rows = call.get(first)?;
                call.about(second, evaluation::require_an_answer_each(&rows, &outcomes))?;
                Ok(Examples { rows, formula: None, target: Factor::Column("y".into()), outcomes })
            }
        }
    }

    pub fn of_formula(table: Rc<Table>, formula: Rc<Formula>) -> Result<Examples> {
        let target = formula.target.clone().ok_or_else(|| {
            error!("this formula has no target").hint("write the column to predict before the `~`")
        })?;
        let outcomes = target.values(&table)?.into_owned();
        if formula.added_factors().any(|factor| {
            !matches!(factor, Factor::Lag(..)) && factor.columns().contains(&target.columns()[0])
        }) {
            return Err(error!(
                "`{}` is the target, so it cannot be an input too",
                target.columns()[0]
            ));
        }
        Ok(Examples { rows: Rows::Table(table), formula: Some(formula), target, outcomes })
    }

    /// Without a task, the call's `task` option decides, or else the target's values.
    pub fn prepare(
        &self,
        call: &Call,
        mut recipe: Recipe,
        task: Option<Task>,
    ) -> Result<Training<'_>> {
        recipe.allow_unseen = recipe.in_place || allows_unseen(call)?;
        let asked = asked_task(call)?;
        let (formula, label) = (self.formula.as_deref(), self.target.to_string());
        let (encoder, x) = Encoder::fit(
            &self.rows,
            formula,
            Some((&label, &self.outcomes)),
            recipe,
            call.monitor(),
        )?;
        let (target, response) = Target::learn(&self.target, &self.outcomes, task.or(asked))?;
        let offset = encoder.offset(&self.rows)?;
        let schema = Schema {
            formula: formula.map(|formula| formula.text.clone()),
            encoder,
            target,
            rows: self.rows.len(),
            kept: keep(call, self),
        };
        Ok(Training { schema, x, response, offset })
    }
}

/// `tsreg` leaves out the rows that lack their lags. Nothing else knows that rows have an order.
fn refuse_lags(formula: &Formula) -> Result<()> {
    match formula.added_factors().find(|factor| matches!(factor, Factor::Lag(_, 1..))) {
        Some(lag) => Err(error!("`{lag}` has no value at the start of the data")
            .hint("use `tsreg`, which leaves those rows out and can forecast")
            .hint(
                "for another model, make the lag a column with `mutate`, and then `drop_missing`",
            )),
        None => Ok(()),
    }
}

impl Training<'_> {
    pub fn classes(&self) -> Classes<'_> {
        Classes { codes: self.response.codes(), count: self.schema.target.class_count() }
    }

    pub fn labels(&self) -> Vec<usize> {
        self.response.codes().iter().map(|&code| code as usize).collect()
    }

    pub fn into_model(self, estimator: impl Estimator) -> Value {
        Value::model(Supervised { schema: self.schema, estimator })
    }
}

impl Schema {
    /// The numbers of encoded inputs and of classes.
    pub fn sizes(&self) -> (usize, usize) {
        (self.encoder.columns.len(), self.target.class_count())
    }

    pub fn classifies(&self) -> bool {
        self.target.classes.is_some()
    }

    pub fn task_name(&self) -> &'static str {
        if self.classifies() { "classification" } else { "regression" }
    }
}

impl<E: Estimator> Supervised<E> {
    pub fn data_line(&self) -> String {
        let Schema { rows, encoder, target, .. } = &self.schema;
        let sizes = format!(
            "Fitted on {} with {}.",
            plural(*rows, "row"),
            plural(encoder.inputs().len(), "input")
        );
        match target_sentence(target, self.judged_target().1) {
            Some(sentence) => format!("{sizes} {sentence}"),
            None => sizes,
        }
    }
}

impl<E: Estimator> Model for Supervised<E> {
    fn name(&self) -> &'static str {
        E::NAME
    }

    fn summary(&self) -> Result<Document> {
        let title = self.estimator.title(&self.schema);
        let title = self
            .schema
            .formula
            .as_ref()
            .map_or(title.clone(), |formula| format!("{title}: {formula}"));
        let opening = Document::titled(title).paragraph(
            format!("{} {}", self.data_line(), self.schema.encoder.preparation()).trim_end(),
        );
        Ok(opening.then(self.estimator.summary(&self.schema)?))
    }

    fn fields(&self) -> Fields<'_> {
        let fields =
            self.estimator.fields(&self.schema).with("inputs", || self.schema.encoder.inputs());
        match &self.schema.target.classes {
            Some(classes) => fields.with("classes", || classes.clone()),
            None => fields,
        }
    }

    fn verbs(&self) -> Vec<Verb> {
        let always = [Verb::Evaluate, Verb::Explain, Verb::Plot];
        let own = E::CONTRIBUTIONS.map(|_| Verb::Contributions);
        [&[Verb::Predict], self.estimator.matrix_verbs(&self.schema), &always, own.as_slice()]
            .concat()
    }

    fn verb_options(&self) -> &'static [&'static str] {
        E::VERB_OPTIONS
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Predict => self.predict(call),
            Verb::Evaluate => self.evaluate(call),
            Verb::Explain => self.explain(call),
            Verb::Plot => self.plot(call),
            Verb::Contributions if let Some(answer) = E::CONTRIBUTIONS => answer(self, call),
            _ => self.tabulate(verb, call),
        }
    }
}

impl<E: Estimator> Stored for Supervised<E> {
    fn store(&self) -> Datum {
        Datum::record([("frame", self.schema.store()), ("estimator", self.estimator.store())])
    }

    fn restore(datum: &Datum) -> Option<Self> {
        let model = Self { schema: datum.part("frame")?, estimator: datum.part("estimator")? };
        let is_in_place = model.schema.encoder.intake == Intake::InPlace;
        (is_in_place == model.estimator.in_place().is_some()
            && model.estimator.suits(&model.schema))
        .then_some(model)
    }
}
