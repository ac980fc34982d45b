//! Rosenblatt's perceptron: one unit, corrected after each mistake.

use ndarray::{Array2, ArrayView2};

use crate::data::design::{Recipe, Response, Task};
use crate::data::{Table, Text, stored, table};
use crate::kernels::exec::monitor::Monitor;
pub use crate::kernels::models::networks::perceptron::Perceptron;
use crate::kernels::models::networks::perceptron::{self, PerceptronError, Settings};
use crate::models::framework::explanation::{Explanation, Row, Sum};
use crate::models::framework::inputs::require_inputs;
use crate::models::framework::pictures::loss_by_round;
use crate::models::framework::summary::equation;
use crate::models::framework::supervised::{Estimator, Examples, Schema, Supervised, UNSEEN};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::runtime::{Builtin, Call, Fields, Result, Value, Verb};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::Document;
use crate::view::chart::{Chart, Scale};

stored!(Perceptron { weights, bias, mistakes } if !mistakes.is_empty());

pub fn builtins() -> Vec<Builtin> {
    let perceptron = Builtin::new("perceptron(data, formula) | perceptron(x, y)", fit)
        .about(
            "The classic perceptron, for two classes: it answers the last one when `weights @ x + \
             bias > 0`. From zero weights it takes the rows in order, and after each mistake adds \
             `rate * (target - answer) * x` to the weights and `rate * (target - answer)` to the \
             bias. The inputs are not scaled, so every step can be checked by hand.\n\n\
             Use it to teach. If a line separates the classes it finds one, though not the best; \
             if none does, as for XOR, it never settles. The summary says which happened. For \
             real work use `logistic`, `svm` or `mlp`.\n\n\
             `scores` gives `weights @ x + bias` for the last class, and its negative for the \
             first. Unlike scikit-learn, it does not shuffle, and a score of 0 is right for the \
             first class.\n\n\
             `explain` gives `terms`, each input's contribution, and their sum, the `score`. The \
             kinds of `plot` are \"regions\" and \"history\", the mistakes by epoch.\n\n\
             Fields: weights, bias, converged, history (epoch, mistakes), classes.",
        )
        .option("rate = 1", "The size of each correction. From zero weights, it only scales them.")
        .option(
            "epochs = 100",
            "The most passes over the rows. It stops after one without a mistake.",
        )
        .options(&[UNSEEN])
        .example(
            "gate = table({a: [0, 0, 1, 1], b: [0, 1, 0, 1], y: [0, 0, 0, 1]})\n\
             perceptron(gate, y ~ a + b)",
        );
    vec![perceptron]
}

fn fit(call: &mut Call) -> Result<Value> {
    let settings = Settings { rate: call.positive("rate")?, epochs: call.count("epochs")? };
    let examples = Examples::read(call)?;
    let training = examples.prepare(call, Recipe::default(), Some(Task::Classify))?;
    let Schema { encoder, target, .. } = &training.schema;
    require_inputs(call, encoder)?;
    if target.class_count() != 2 {
        let classes = plural(target.class_count(), "class");
        return Err(error!(
            "a perceptron parts two classes, but `{}` has {classes}",
            target.column
        )
        .hint("keep two of them with `filter`, or use `mlp` or `logistic`"));
    }
    if !encoder.intercept {
        let error = error!("a perceptron always has a bias").hint("leave out the `- 1` or `+ 0`");
        return Err(call.blame("formula", error));
    }
    let codes = training.response.codes();
    let fitted = perceptron::fit(training.x.view(), codes, &settings, &*call.task())?;
    Ok(training.into_model(fitted))
}

impl From<PerceptronError> for Diagnostic {
    fn from(error: PerceptronError) -> Self {
        match error {
            PerceptronError::Overflow { row } => {
                error!("the score of row {row} is too large to compute with")
                    .hint("change the units of the largest columns")
            }
            PerceptronError::Halted(halt) => halt.into(),
        }
    }
}

fn history(model: &Perceptron) -> Result<Table> {
    table! {"epoch" => 1..=model.mistakes.len(), "mistakes" => model.mistakes.clone()}
}

fn draw_history(model: &Supervised<Perceptron>, call: &Call) -> Result<Chart> {
    call.refuse(&["data"], "has no bearing on the history of the fit")?;
    let mistakes: Vec<f64> = model.estimator.mistakes.iter().map(|&count| count as f64).collect();
    let mut chart = loss_by_round(
        "Perceptron: mistakes by epoch",
        "epoch",
        "mistakes",
        &[("mistakes", &mistakes)],
    );
    chart.y.scale = Scale::Whole;
    Ok(chart)
}

fn outcome(model: &Perceptron) -> String {
    match (model.mistakes.len(), model.mistakes.last().copied().unwrap_or(0)) {
        (epoch, 0) => format!("It converged: epoch {epoch} had no mistakes."),
        (epoch, mistakes) => format!(
            "It did not converge: epoch {epoch} still had {}. Either no line separates the \
             classes, or it needs more epochs. A hidden layer, as in `mlp`, can bend the boundary.",
            plural(mistakes, "mistake")
        ),
    }
}

impl Estimator for Perceptron {
    const NAME: &'static str = "perceptron";

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        classes == 2 && inputs > 0 && self.weights.len() == inputs
    }

    fn title(&self, _: &Schema) -> String {
        "Perceptron".to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let terms: Vec<Text> =
            [Text::from("bias")].into_iter().chain(schema.encoder.names()).collect();
        let weights: Vec<f64> =
            [self.bias].into_iter().chain(self.weights.iter().copied()).collect();
        let positive = &schema.target.class_names()[1];
        Ok(Document::default()
            .paragraph(equation("score", &weights, &terms, true))
            .paragraph(format!(
                "It answers {positive} when the score is above 0. {}",
                outcome(self)
            ))
            .table("Weights", &table! {"term" => terms, "weight" => weights}?))
    }

    fn fields<'m>(&'m self, _: &'m Schema) -> Fields<'m> {
        Fields::default()
            .with("weights", || self.weights.clone())
            .with("bias", || self.bias)
            .with("converged", || self.has_converged())
            .try_with("history", || history(self))
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        _: &dyn Monitor,
    ) -> Result<Explanation> {
        let sum = Sum::new(
            Some(("bias", self.bias)),
            schema.encoder.names(),
            row.cells(),
            self.weights.clone(),
        )?;
        let winner = response.codes()[0] as usize;
        let (side, class) = (["not above", "above"][winner], &schema.target.class_names()[winner]);
        Ok(Explanation::default()
            .step("The score: each input's value × its weight, and the bias", sum.block("score"))
            .paragraph(format!("The score is {side} 0, which means {class}."))
            .part("terms", sum.terms)
            .part("score", sum.total))
    }

    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        let history: Picture<Self> = ("history", draw_history);
        [usual_pictures(schema), vec![history]].concat()
    }

    fn predict(&self, x: ArrayView2<f64>, _: &dyn Monitor) -> Result<Response> {
        Ok(Response::Classes(self.scores(x)?.iter().map(|&score| u32::from(score > 0.0)).collect()))
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        &[Verb::Scores]
    }

    fn matrix(&self, _: Verb, x: ArrayView2<f64>, _: &dyn Monitor) -> Result<Array2<f64>> {
        let scores = self.scores(x)?;
        Ok(scores.into_iter().map(|score| [0.0 - score, score]).collect::<Vec<_>>().into())
    }
}
