//! Logistic regression, for two classes or more.

mod explanation;
mod separation;
mod summary;

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::design::{Recipe, Response, Task};
use crate::data::{Table, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::cholesky::PRODUCTS_RESOLUTION;
use crate::kernels::models::glm::Error;
use crate::kernels::models::logistic::{self, Logistic, Penalty, Problem};
use crate::kernels::optimize::stepwise::Direction;
use crate::kernels::stats::posterior;
use crate::models::framework::aliasing::{Aliasing, design_error, written_factors};
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::metrics::positive_class;
use crate::models::framework::selection::{direction, select};
use crate::models::framework::supervised::{Estimator, Examples, Schema, Training, UNSEEN};
use crate::runtime::{Builtin, Call, Fields, Result, Value, Verb};
use crate::syntax::{Diagnostic, error};
use crate::view::Document;

pub fn builtins() -> Vec<Builtin> {
    let logistic = Builtin::new("logistic(data, formula) | logistic(x, y)", fit)
        .about(
            "Logistic regression. Use it for the probability of a class, and to learn how each \
             input moves the odds.\n\n\
             In the summary, an estimate is the change in the log odds of the positive class for \
             one unit of its term, so exp(estimate) multiplies the odds. Several classes make one \
             multinomial model, with each class set against the first. `scores` gives those log \
             odds.\n\n\
             The figures are those of R's `glm`, with Wald intervals. Unlike scikit-learn it has \
             no penalty by default, so classes that a line separates are an error, which names \
             the column or level. `method = \"firth\"` fits them all the same: it adds half the \
             log determinant of the information matrix to the log-likelihood, and takes standard \
             errors from that matrix at its estimates. `ridge` adds ridge * sum(b^2) / 2 on \
             standardised inputs to the summed log loss, which is scikit-learn's C = 1 / \
             ridge.\n\n\
             Without `ridge`, columns that add nothing are left out as in `regress`, and named in \
             `left_out`.\n\n\
             `explain` gives `terms`, each term's contribution to the log odds, and then \
             `log_odds` and `probability`, or with several classes the table `classes`. `plot` \
             draws the decision \"regions\".\n\n\
             Fields: coef (with several classes, a row for each but the first), terms, left_out, \
             coefficients, loglik, deviance, aic, classes; steps after selection.",
        )
        .option(
            "method = \"ml\"",
            "Maximum likelihood, or \"firth\" for estimates that stay finite when the classes are \
             separated.",
        )
        .option("ridge = 0", "Shrinks the coefficients towards 0.")
        .option("select = none", "Chooses terms by AIC: \"forward\", \"backward\" or \"stepwise\".")
        .option(
            "positive = none",
            "Of two classes, the one whose odds are modelled. By default the one that the labels \
             point to, such as true, 1 or \"yes\", or else the last.",
        )
        .options(&[UNSEEN])
        .example("logistic(dataset(\"breast_cancer\"), diagnosis ~ mean_radius + mean_texture)");
    vec![logistic]
}

pub struct LogisticRegression {
    fit: Logistic,
    ridge: f64,
    positive: usize,
    steps: Option<Table>,
    /// A file of 0.1.0 lacks this and `left_out`.
    is_firth: Option<bool>,
    left_out: Option<Vec<Text>>,
}

stored!(LogisticRegression { fit, ridge, positive, steps, is_firth, left_out });
stored!(Logistic { coefficients, standard_errors, log_odds, loglik, null_loglik, aic, iterations }
    if standard_errors.iter().all(|errors| errors.dim() == coefficients.dim()));

fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let mut training = examples.prepare(
        call,
        Recipe { drop_first_level: true, ..Recipe::default() },
        Some(Task::Classify),
    )?;
    let (penalty, monitor) = (penalty(call)?, &*call.task());
    let positive = match &training.schema.target.classes {
        Some(classes) if classes.len() == 2 => {
            call.about("positive", positive_class(classes, call.optional("positive", Call::get)?))?
        }
        _ => call.refuse(&["positive"], "needs a target of two classes").map(|()| 1)?,
    };
    let (written, resolution) =
        (&written_factors(examples.formula.as_deref()), PRODUCTS_RESOLUTION);
    let mut aliasing =
        Aliasing { written, weights: None, resolution, monitor, left_out: Vec::new() };
    if direction(call)? == Some(Direction::Backward) {
        aliasing.leave_out(&mut training)?;
    }
    let steps = select(call, &mut training, "aic", |training, groups, direction| {
        let optional = aliasing.optional(&training.schema.encoder);
        logistic::select(&problem(training, penalty), groups, &optional, direction, monitor)
            .map_err(|error| worded(error, training, call))
    })?;
    let fit = loop {
        let fitted = logistic::fit(&problem(&training, penalty), monitor);
        match fitted {
            Err(Error::Design(ref error)) if aliasing.mends(error, &mut training)? => {}
            _ => break fitted.map_err(|error| worded(error, &training, call))?,
        }
    };
    Ok(training.into_model(LogisticRegression {
        fit,
        ridge: penalty.ridge(),
        positive,
        steps,
        is_firth: Some(penalty == Penalty::Firth),
        left_out: Some(aliasing.left_out),
    }))
}

fn penalty(call: &Call) -> Result<Penalty> {
    let is_firth = call.choice("method", &[("ml", false), ("firth", true)])?;
    let penalty = match (is_firth, call.non_negative("ridge")?) {
        (false, 0.0) => return Ok(Penalty::None),
        (false, ridge) => Penalty::Ridge(ridge),
        (true, 0.0) => Penalty::Firth,
        (true, _) => {
            let error = error!("Firth's method is a penalty of its own, and takes no `ridge`");
            return Err(call.blame("ridge", error.hint("use one or the other")));
        }
    };
    call.refuse(&["select"], "works only without a penalty")?;
    Ok(penalty)
}

fn problem<'t>(training: &'t Training, penalty: Penalty) -> Problem<'t> {
    Problem {
        x: training.x.view(),
        classes: training.classes(),
        intercept: training.schema.encoder.intercept,
        penalty,
    }
}

fn worded(error: Error, training: &Training, call: &Call) -> Diagnostic {
    match error {
        Error::Design(error) => design_error(error, &training.schema.encoder),
        Error::Separated(separation) => {
            let place = if call.has("select") { " in place of `select`" } else { "" };
            separation::error(&separation, training)
                .hint(format!("use `method = \"firth\"`{place}, which keeps them finite"))
                .hint("or add a penalty, such as `ridge = 1`, which gives no standard errors")
        }
        Error::NotConverged => {
            error!("the fit did not converge").hint("add a penalty, such as `ridge = 1`")
        }
    }
}

impl LogisticRegression {
    /// A row for each class but the one that they are set against.
    fn coefficients(&self) -> Array2<f64> {
        if self.positive == 0 {
            0.0 - &self.fit.coefficients
        } else {
            self.fit.coefficients.clone()
        }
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
        summary::page(self, schema)
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        let coefficients = || match self.coefficients() {
            single if single.nrows() == 1 => Value::from(single.row(0).to_vec()),
            several => several.into(),
        };
        Fields::default()
            .with("coef", coefficients)
            .with("terms", || schema.encoder.terms())
            .with("left_out", || self.left_out.clone().unwrap_or_default())
            .try_with("coefficients", || summary::coefficient_table(self, schema))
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
        explanation::of(self, schema, row, response, monitor)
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
