//! Logistic regression, for two classes or more.

mod explanation;
mod fitting;
mod separation;
mod summary;

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::design::{Response, split_offset};
use crate::data::{Table, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::glm::Covariance;
use crate::kernels::models::logistic::Logistic;
use crate::kernels::optimize::stepwise::Information;
use crate::kernels::simd::elementary::Elementary;
use crate::kernels::stats::distributions::normal_quantile;
use crate::kernels::stats::posterior;
use crate::models::framework::estimates::estimates;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::generalized::{asked_confidence, wald_bounds};
use crate::models::framework::penalties::{FOLDS, PenaltyPath};
use crate::models::framework::pictures::{self, Predictor};
use crate::models::framework::selection::SELECT;
use crate::models::framework::supervised::{Estimator, Schema, Supervised, UNSEEN};
use crate::models::framework::teaching::Panels;
use crate::models::framework::weights::{CLASS_WEIGHTS, WEIGHTS};
use crate::runtime::{Builtin, Call, Fields, Result, SEED, Value, Verb};
use crate::syntax::error;
use crate::view::Document;
use crate::view::chart::Figure;

/// What cross-validation judges a penalty by.
const LOSS: &str = "log loss";

pub fn builtins() -> Vec<Builtin> {
    let logistic = Builtin::new("logistic(data, formula) | logistic(x, y)", fitting::fit)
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
             errors from that matrix at its estimates. Penalties add ridge * sum(b^2) / 2 + lasso \
             * sum(abs(b)) on standardised inputs to the summed log loss, which is scikit-learn's \
             C = 1 / ridge, and glmnet's lambda = lasso / rows.\n\n\
             Without a penalty, columns that add nothing are left out as in `regress`, and named \
             in `left_out`. With two classes, an `offset(…)` term is added to the log odds, and \
             `probability(m, data, interval = \"confidence\")` gives the positive class's with \
             its interval.\n\n\
             `explain` gives `terms`, each term's contribution to the log odds, and then \
             `log_odds` and `probability`, or with several classes the table `classes`. The kinds \
             of `plot` are the decision \"regions\", with two classes each input's effect in \
             \"terms\", and after a penalty of \"cv\" its \"path\".\n\n\
             Fields: coef (with several classes, a row for each but the first), estimates, terms, \
             left_out, coefficients, loglik, deviance, null_deviance, aic, bic, classes; \
             covariance without `ridge` or `lasso`; steps after selection; penalty and path after \
             \"cv\".",
        )
        .option(
            "method = \"ml\"",
            "Maximum likelihood, or \"firth\" for estimates that stay finite when the classes are \
             separated.",
        )
        .option(
            "ridge = 0",
            "Shrinks the coefficients towards 0. \"cv\" chooses how far by cross-validation.",
        )
        .options(&SELECT[..1])
        .option(
            "positive = none",
            "Of two classes, the one whose odds are modelled. By default the one that the labels \
             point to, such as true, 1 or \"yes\", or else the last.",
        )
        .options(&[UNSEEN, WEIGHTS, CLASS_WEIGHTS])
        .option(
            "lasso = 0",
            "Shrinks the coefficients, and sets the least useful to exactly 0. It can be \"cv\" \
             too.",
        )
        .options(&SELECT[1..])
        .options(&[FOLDS, SEED])
        .example("logistic(dataset(\"breast_cancer\"), diagnosis ~ mean_radius + mean_texture)");
    vec![logistic]
}

pub struct LogisticRegression {
    fit: Logistic,
    ridge: f64,
    positive: usize,
    steps: Option<Table>,
    path: Option<PenaltyPath>,
    /// The sum of the weights, if the rows had any.
    weight: Option<f64>,
    /// A file of 0.1.0 lacks these three, and the fit's covariance.
    lasso: Option<f64>,
    is_firth: Option<bool>,
    left_out: Option<Vec<Text>>,
}

stored!(LogisticRegression {
    fit,
    ridge,
    positive,
    steps,
    path,
    weight,
    lasso,
    is_firth,
    left_out
});
stored!(Logistic { coefficients, standard_errors, covariance, log_odds, loglik, null_loglik, aic, iterations }
    if standard_errors.iter().all(|errors| errors.dim() == coefficients.dim()));

impl LogisticRegression {
    pub fn is_maximum_likelihood(&self) -> bool {
        self.ridge == 0.0 && self.lasso.unwrap_or(0.0) == 0.0 && self.is_firth != Some(true)
    }

    /// A row for each class but the one that they are set against.
    fn coefficients(&self) -> Array2<f64> {
        if self.positive == 0 {
            0.0 - &self.fit.coefficients
        } else {
            self.fit.coefficients.clone()
        }
    }

    /// Of encoded rows: each class's against the first.
    fn log_odds(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        let (x, offset) = split_offset(x, self.fit.log_odds.centre.len());
        let mut log_odds = self.fit.log_odds.apply(x, monitor)?;
        if let Some(offset) = offset {
            log_odds.column_mut(1).scaled_add([-1.0, 1.0][self.positive], &offset);
        }
        Ok(log_odds)
    }

    fn bic(&self, schema: &Schema) -> f64 {
        let (deviance, rows) = (-2.0 * self.fit.loglik, self.weight.unwrap_or(schema.rows as f64));
        deviance + Information::Bayes.price(rows) * (self.fit.aic - deviance) / 2.0
    }
}

fn draw_terms(model: &Supervised<LogisticRegression>, call: &Call) -> Result<Figure> {
    let Supervised { schema, estimator } = model;
    let predictor = Predictor {
        label: format!("the log odds of {}", schema.target.class_names()[estimator.positive]),
        coefficients: &estimator.coefficients().row(0).to_vec(),
        covariance: estimator.fit.covariance.as_ref().map(Covariance::matrix),
        freedom: None,
    };
    pictures::terms(&model.caption(), &model.shown(call)?, &predictor, call.monitor())
}

fn draw_path(model: &Supervised<LogisticRegression>, call: &Call) -> Result<Figure> {
    PenaltyPath::draw(&model.estimator.path, &model.caption(), LOSS, call)
}

impl Estimator for LogisticRegression {
    const NAME: &'static str = "logistic";
    const VERB_OPTIONS: &'static [&'static str] = &["threshold", "positive", "interval", "level"];

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        classes >= 2
            && self.positive < 2
            && self.fit.log_odds.weights.dim() == (classes, inputs)
            && self.fit.coefficients.dim() == (classes - 1, schema.encoder.terms().len())
            && self.fit.covariance.iter().all(|of| of.suits(classes - 1, &schema.encoder))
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
        let of_term = |cells: ndarray::ArrayView1<f64>| match cells.len() {
            1 => Value::from(cells[0]),
            _ => cells.to_vec().into(),
        };
        let fields = Fields::default()
            .with("coef", coefficients)
            .try_with("estimates", move || {
                estimates(
                    schema.encoder.terms(),
                    self.coefficients().axis_iter(Axis(1)).map(of_term),
                )
            })
            .with("terms", || schema.encoder.terms())
            .with("left_out", || self.left_out.clone().unwrap_or_default())
            .try_with("coefficients", || summary::coefficient_table(self, schema))
            .with("loglik", || self.fit.loglik)
            .with("deviance", || -2.0 * self.fit.loglik)
            .with("null_deviance", || -2.0 * self.fit.null_loglik)
            .with("aic", || self.fit.aic)
            .with("bic", || self.bic(schema))
            .with_some("steps", &self.steps)
            .and(PenaltyPath::fields(&self.path));
        match &self.fit.covariance {
            Some(covariance) => fields.with("covariance", || covariance.matrix()),
            None => fields,
        }
    }

    fn panels(&self, schema: &Schema) -> Vec<Panels<Self>> {
        match schema.target.class_count() {
            2 => vec![("terms", draw_terms), ("path", draw_path)],
            _ => vec![("path", draw_path)],
        }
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
        Ok(Response::Classes(posterior::decide(self.log_odds(x, monitor)?, None)?))
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        &[Verb::Probability, Verb::Scores]
    }

    fn matrix(&self, verb: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        let log_odds = self.log_odds(x, monitor)?;
        Ok(match verb {
            Verb::Probability => posterior::probabilities(log_odds)?,
            _ => &log_odds - &log_odds.column(1 - self.positive).insert_axis(Axis(1)),
        })
    }

    fn positive(&self) -> Option<usize> {
        Some(self.positive)
    }

    fn bounds(&self, verb: Verb, x: ArrayView2<f64>, call: &Call) -> Result<Option<Array2<f64>>> {
        if verb != Verb::Probability {
            let reason = "is for `probability`, since a class has no interval";
            return call.refuse(&["interval", "level"], reason).map(|()| None);
        }
        let Some(upper) = asked_confidence(call)? else { return Ok(None) };
        let error = match &self.fit.covariance {
            _ if self.fit.coefficients.nrows() > 1 => {
                error!("intervals need a model of two classes")
                    .hint("to have one for a class, fit that class against all the others")
            }
            Some(covariance) => {
                let scores = self.matrix(Verb::Scores, x, call.monitor())?;
                let (log_odds, reach) =
                    (scores.column(self.positive).to_vec(), normal_quantile(upper));
                let sigmoid = |log_odds| Elementary::Sigmoid.of(log_odds);
                return wald_bounds((x, &log_odds), (covariance, reach), sigmoid, &*call.task())
                    .map(Some);
            }
            None if self.fit.standard_errors.is_some() => {
                error!("this model was saved by an older version, without what intervals need")
                    .hint("fit it again")
            }
            None => error!("intervals need a fit without `ridge` or `lasso`")
                .hint("`method = \"firth\"` also shrinks, and has them"),
        };
        Err(call.blame("interval", error))
    }
}
