//! Logistic regression, for two classes or more.

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::design::{Recipe, Response, Task};
use crate::data::number::exact;
use crate::data::{Table, stored, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::logistic::{self, Error, Logistic, Problem};
use crate::kernels::stats::posterior;
use crate::models::framework::explanation::{
    Explanation, Row, Sum, Sums, class_sums, highest_wins, softmax_step,
};
use crate::models::framework::metrics::positive_class;
use crate::models::framework::selection::select;
use crate::models::framework::summary::{coefficient_table, equation};
use crate::models::framework::supervised::{Estimator, Examples, Schema, Training, UNSEEN};
use crate::models::framework::wording;
use crate::runtime::{Builtin, Call, Fields, Result, Value, Verb};
use crate::syntax::{Diagnostic, error};
use crate::view::Document;
use crate::view::figures::figure;

pub fn builtins() -> Vec<Builtin> {
    let logistic = Builtin::new("logistic(data, formula) | logistic(x, y)", fit)
        .about(
            "Logistic regression. Use it for the probability of a class, and to learn how each input moves the odds.

            In the summary, an estimate is the change in the log odds of the positive class for one unit of its term, so exp(estimate) multiplies the odds. Several classes make one multinomial model, with each class set against the first. `scores` gives those log odds.

            The figures are those of R's `glm`, with Wald intervals. Unlike scikit-learn it has no penalty by default, so classes that a line separates are an error. `ridge` adds ridge * sum(b^2) / 2 on standardised inputs to the summed log loss, which is scikit-learn's C = 1 / ridge.

            `explain` gives `terms`, each term's contribution to the log odds, and then `log_odds` and `probability`, or with several classes the table `classes`. `plot` draws the decision \"regions\".

            Fields: coef (with several classes, a row for each but the first), terms, coefficients, loglik, deviance, aic, classes; steps after selection.",
        )
        .option("ridge = 0", "Shrinks the coefficients towards 0.")
        .option("select = none", "Chooses terms by AIC: \"forward\", \"backward\" or \"stepwise\".")
        .option("positive = none", "Of two classes, the one whose odds are modelled; by default the last.")
        .options(&[UNSEEN])
        .example("logistic(dataset(\"breast_cancer\"), diagnosis ~ mean_radius + mean_texture)");
    vec![logistic]
}

pub struct LogisticRegression {
    fit: Logistic,
    ridge: f64,
    positive: usize,
    steps: Option<Table>,
}

stored!(LogisticRegression { fit, ridge, positive, steps });
stored!(Logistic { coefficients, standard_errors, log_odds, loglik, null_loglik, aic, iterations }
    if standard_errors.iter().all(|errors| errors.dim() == coefficients.dim()));

fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let mut training = examples.prepare(
        call,
        Recipe { drop_first_level: true, ..Recipe::default() },
        Some(Task::Classify),
    )?;
    let (ridge, monitor) = (call.non_negative("ridge")?, call.task());
    let positive = match &training.schema.target.classes {
        Some(classes) if classes.len() == 2 => {
            call.about("positive", positive_class(classes, call.optional("positive", Call::get)?))?
        }
        _ => call.refuse(&["positive"], "needs a target of two classes").map(|()| 1)?,
    };
    if ridge > 0.0 {
        call.refuse(&["select"], "works only without a penalty")?;
    }
    let steps = select(call, &mut training, "aic", |training, groups, direction| {
        logistic::select(&problem(training, ridge), groups, direction, &*monitor)
            .map_err(|error| worded(error, &training.schema))
    })?;
    let fit = logistic::fit(&problem(&training, ridge), &*monitor)
        .map_err(|error| worded(error, &training.schema))?;
    Ok(training.into_model(LogisticRegression { fit, ridge, positive, steps }))
}

fn problem<'t>(training: &'t Training, ridge: f64) -> Problem<'t> {
    Problem {
        x: training.x.view(),
        classes: training.classes(),
        intercept: training.schema.encoder.intercept,
        ridge,
    }
}

fn worded(error: Error, schema: &Schema) -> Diagnostic {
    match error {
        Error::TooFewRows { rows, terms } => wording::too_few_rows(rows, terms),
        Error::Dependent(dependence) => wording::dependence(&dependence, &schema.encoder.names()),
        Error::Moments(error) => wording::moments(error, &schema.encoder.names()),
        Error::Separable { completely } => {
            let how = if completely {
                "the classes completely"
            } else {
                "some rows of one class from all the others"
            };
            error!("the inputs separate {how}, so the coefficients would grow without end")
                .hint("add a penalty, such as `ridge = 1`")
        }
        Error::NotConverged => {
            error!("the fit did not converge").hint("add a penalty, such as `ridge = 1`")
        }
    }
}

impl LogisticRegression {
    /// A row for each class but the one that they are set against.
    fn coefficients(&self) -> Array2<f64> {
        if self.positive == 0 { -&self.fit.coefficients } else { self.fit.coefficients.clone() }
    }

    /// Of two classes.
    fn odds_step(&self, schema: &Schema, row: &Row, probability: f64) -> Result<Explanation> {
        let (encoder, coefficients) = (&schema.encoder, self.coefficients().row(0).to_vec());
        let (intercept, slopes) = coefficients.split_at(usize::from(encoder.intercept));
        let intercept = intercept.first().map(|&size| ("intercept", size));
        let sum = Sum::new(intercept, encoder.names(), row.cells(), slopes.to_vec())?;
        let classes = schema.target.class_names();
        let (class, other) = (&classes[self.positive], &classes[1 - self.positive]);
        let [exponent, own, rest] = [0.0 - sum.total, probability, 1.0 - probability].map(figure);
        Ok(Explanation::default()
            .step(format!("The log odds of {class}: each term's value × its weight"), sum.block("log odds"))
            .paragraph(format!("The probability of {class} is 1 / (1 + exp({exponent})) = {own}, which leaves {rest} for {other}."))
            .part("terms", sum.terms)
            .part("log_odds", sum.total)
            .part("probability", probability))
    }

    /// Of three classes or more.
    fn class_steps(&self, schema: &Schema, row: &Row, scores: &[f64]) -> Result<Explanation> {
        let (encoder, classes) = (&schema.encoder, schema.target.class_names());
        let (intercepts, weights) =
            self.fit.coefficients.view().split_at(Axis(1), usize::from(encoder.intercept));
        let sums = Sums {
            owners: ("class", &classes[1..]),
            constants: encoder.intercept.then(|| ("intercept", intercepts.column(0).to_vec())),
            names: encoder.names(),
            values: row.cells(),
            weights,
        };
        let baseline = format!(
            "A class's score is its log odds against {}, whose own score is 0.",
            classes[0]
        );
        let steps = class_sums(&sums, &scores[1..], |class| format!("The score of {class}"))?;
        Ok(Explanation::default().paragraph(baseline).then(steps))
    }

    fn coefficient_table(&self, schema: &Schema) -> Result<Table> {
        let (terms, classes) = (schema.encoder.terms(), schema.target.class_names());
        let estimates: Vec<f64> = self.coefficients().into_iter().collect();
        let all_terms = terms.iter().cycle().take(estimates.len()).cloned().collect();
        let figures = match &self.fit.standard_errors {
            Some(errors) => coefficient_table(
                all_terms,
                &estimates,
                &errors.iter().copied().collect::<Vec<_>>(),
                None,
            )?,
            None => table! {"term" => all_terms, "estimate" => estimates}?,
        };
        if classes.len() == 2 {
            return Ok(figures);
        }
        let mut table = table! {"class" => classes[1..].iter().flat_map(|class| vec![class.clone(); terms.len()])}?;
        table.add_all(&figures)?;
        Ok(table)
    }
}

impl Estimator for LogisticRegression {
    const NAME: &'static str = "logistic";

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        classes >= 2
            && self.positive < 2
            && self.fit.log_odds.weights.dim() == (classes, inputs)
            && self.fit.coefficients.dim() == (classes - 1, schema.encoder.terms().len())
    }

    fn title(&self, schema: &Schema) -> String {
        if schema.target.class_count() == 2 {
            "Logistic regression"
        } else {
            "Multinomial logistic regression"
        }
        .to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let (classes, encoder, mut page) =
            (schema.target.class_names(), &schema.encoder, Document::default());
        if classes.len() == 2 {
            let left = format!("log odds of {}", classes[self.positive]);
            page = page.paragraph(equation(
                &left,
                &self.coefficients().row(0).to_vec(),
                &encoder.terms(),
                encoder.intercept,
            ));
        }
        if let Some(steps) = &self.steps {
            page = page.table("Selection by AIC", steps);
        }
        let tests = if self.ridge > 0.0 { "" } else { ", with z tests and 95% intervals" };
        let heading = format!("Log odds against {}{tests}", classes[1 - self.positive]);
        let last = if self.ridge > 0.0 {
            ("Penalty", format!("ridge {}, on standardised inputs", exact(self.ridge)))
        } else {
            ("AIC", figure(self.fit.aic))
        };
        Ok(page.table(heading, &self.coefficient_table(schema)?).pairs([
            (
                "Deviance",
                format!(
                    "{} ({} without the inputs)",
                    figure(-2.0 * self.fit.loglik),
                    figure(-2.0 * self.fit.null_loglik)
                ),
            ),
            ("Log-likelihood", figure(self.fit.loglik)),
            last,
        ]))
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        let coefficients = || match self.coefficients() {
            single if single.nrows() == 1 => Value::from(single.row(0).to_vec()),
            several => several.into(),
        };
        Fields::default()
            .with("coef", coefficients)
            .with("terms", || schema.encoder.terms())
            .try_with("coefficients", || self.coefficient_table(schema))
            .with("loglik", || self.fit.loglik)
            .with("deviance", || -2.0 * self.fit.loglik)
            .with("aic", || self.fit.aic)
            .with_some("steps", &self.steps)
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation> {
        let (classes, winner) = (schema.target.class_names(), response.codes()[0] as usize);
        let of_row = |verb| self.matrix(verb, row.matrix(), monitor).map(|all| all.row(0).to_vec());
        let (scores, probabilities) = (of_row(Verb::Scores)?, of_row(Verb::Probability)?);
        let steps = match classes.len() {
            2 => self.odds_step(schema, row, probabilities[self.positive])?,
            _ => self.class_steps(schema, row, &scores)?.then(softmax_step(
                &classes,
                &scores,
                &probabilities,
            )?),
        };
        Ok(steps.paragraph(highest_wins(&classes, &probabilities, winner, "highest probability")))
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        Ok(Response::Classes(posterior::decide(self.fit.log_odds.apply(x, monitor)?, None)?))
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        &[Verb::Probability, Verb::Scores]
    }

    fn matrix(&self, verb: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        let log_odds = self.fit.log_odds.apply(x, monitor)?;
        Ok(match verb {
            Verb::Probability => posterior::probabilities(log_odds)?,
            _ => &log_odds - &log_odds.column(1 - self.positive).insert_axis(Axis(1)),
        })
    }

    fn positive(&self) -> Option<usize> {
        Some(self.positive)
    }
}
