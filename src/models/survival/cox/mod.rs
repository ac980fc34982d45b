//! Cox's proportional hazards regression.

mod fitting;
mod summary;
mod teaching;

use std::rc::Rc;

use super::follow_up::{EVENT, FollowUp};
use crate::data::design::{Encoded, Encoder, Rows};
use crate::data::{Cells, Table, Text, stored, table};
use crate::kernels::models::survival::cox::Cox;
use crate::kernels::models::survival::{Timeline, concordance};
use crate::models::framework::estimates::estimates;
use crate::models::framework::generalized::{linear_predictors, raised};
use crate::models::framework::inputs::NewRows;
use crate::models::framework::summary::coefficient_table;
use crate::models::framework::supervised::{Schema, UNSEEN};
use crate::runtime::{Builtin, Call, Fields, Model, Result, Value, Verb, record};
use crate::syntax::error;
use crate::view::Document;

pub fn builtins() -> Vec<Builtin> {
    let cox = Builtin::new("cox(data, formula)", fitting::fit)
        .about(
            "Cox's proportional hazards regression. Use it to learn how each input hastens or \
             delays an event, when some rows are censored, that is, last seen before theirs. \
             Write `time ~ inputs`.\n\n\
             The hazard is the rate of the event among the rows that have not had it yet. In the \
             summary, exp(estimate) is a hazard ratio: one unit of the term multiplies the hazard \
             by it, at all times alike. The concordance is the share of pairs in which the row \
             with the higher risk had its event first; chance gives 0.5.\n\n\
             The figures are those of R's `coxph`, with Efron's rule for tied times. There is no \
             intercept. `predict` gives a row's risk: its hazard over that of a row of the \
             training means, which unlike in R are also taken of 0/1 columns. The row's survival \
             curve is `m.curve.survival ^ risk`. `evaluate` gives the concordance on other \
             rows.\n\n\
             `explain` gives `terms`, each term's contribution, and their sum `log_risk`. The \
             kinds of `plot` are \"curves\" and each input's effect in \"terms\". The curves are \
             of a low, a middle and a high risk, or of each row in `data` if it has up to 8.\n\n\
             Fields: coef, estimates, terms, left_out, inputs, coefficients, covariance, loglik, \
             deviance, null_deviance, aic, concordance; tests, a table of the three tests that no \
             input matters; curve, a table `time hazard survival` with the cumulative hazard of \
             the row of means.",
        )
        .options(&[EVENT, UNSEEN])
        .example(
            "trial = table({weeks: [6, 9, 13, 20, 3, 5, 8, 12], relapsed: [1, 0, 1, 0, 1, 1, 1, \
             1], treated: range(8) < 4})\n\
             cox(trial, weeks ~ treated, event = \"relapsed\")",
        );
    vec![cox]
}

pub struct CoxModel {
    /// Its encoder has no intercept, and its target is the time.
    pub schema: Schema,
    follow_up: FollowUp,
    fit: Cox,
    events: usize,
    /// The last time at which a row was seen.
    end: f64,
    /// The training rows' log risks at `teaching::PERCENTILES`.
    typical: Vec<f64>,
    left_out: Vec<Text>,
}

stored!(CoxModel { schema, follow_up, fit, events, end, typical, left_out }
    if !schema.encoder.intercept
        && !schema.classifies()
        && *events <= schema.rows
        && fit.log_risk.weights.dim() == (1, schema.encoder.columns.len())
        && fit.covariance.suits(1, &schema.encoder));
stored!(Cox { log_risk, covariance, loglik, null_loglik, wald, score, concordance, times, hazards }
    if times.len() == hazards.len());

impl CoxModel {
    fn encoder(&self) -> &Encoder {
        &self.schema.encoder
    }

    fn coefficients(&self) -> Vec<f64> {
        self.fit.log_risk.weights.row(0).to_vec()
    }

    fn coefficient_table(&self) -> Result<Table> {
        let errors = self.fit.covariance.standard_errors().to_vec();
        coefficient_table(self.encoder().terms(), &self.coefficients(), &errors, None)
    }

    fn aic(&self) -> f64 {
        2.0 * (self.encoder().columns.len() as f64 - self.fit.loglik)
    }

    /// At the event times, of a row with this risk.
    fn survival(&self, risk: f64) -> Vec<f64> {
        self.fit.hazards.iter().map(|hazard| (-hazard * risk).exp()).collect()
    }

    /// Of the complete ones among the rows of the argument `data`.
    fn log_risks<'r>(&self, rows: &'r Rows, call: &Call) -> Result<(Encoded<'r>, Vec<f64>)> {
        let encoded = call.about("data", self.encoder().encode(rows, call.monitor()))?;
        let log_risks = linear_predictors(&self.fit.log_risk, encoded.x.view(), &*call.task())?;
        Ok((encoded, log_risks))
    }

    fn predict(&self, call: &Call) -> Result<Value> {
        let new = NewRows::read(call, "data", self.encoder())?;
        let (encoded, log_risks) = self.log_risks(&new.rows, call)?;
        Ok(new.answer(encoded.spread(Cells::Numbers(raised(log_risks)?))))
    }

    fn evaluate(&self, call: &Call) -> Result<Value> {
        if !call.declares("data") {
            return Err(error!("a model from `cox` is judged on one table")
                .hint("write `evaluate(m, data)`, with the inputs, the time and the event"));
        }
        let table: Rc<Table> = call.get("data")?;
        let (times, is_event) = call.about("data", self.follow_up.of_rows(&table))?;
        let rows = Rows::Table(table);
        let (encoded, log_risks) = self.log_risks(&rows, call)?;
        let error = match encoded.first_incomplete() {
            Some(row) => error!("row {row} lacks an input, so it has no risk")
                .hint("remove such rows with `drop_missing`"),
            None => match concordance(&Timeline::new(&times, &is_event), &log_risks) {
                share if share.is_nan() => {
                    error!("no row here is known to have had its event before another")
                        .hint("judge the model on more rows")
                }
                share => return Ok(record! {"concordance" => share}.into()),
            },
        };
        Err(call.blame("data", error))
    }
}

impl Model for CoxModel {
    fn name(&self) -> &'static str {
        "cox"
    }

    fn summary(&self) -> Result<Document> {
        summary::page(self)
    }

    fn fields(&self) -> Fields<'_> {
        let fit = &self.fit;
        Fields::default()
            .with("coef", || self.coefficients())
            .try_with("estimates", || estimates(self.encoder().terms(), self.coefficients()))
            .with("terms", || self.encoder().terms())
            .with("left_out", || self.left_out.clone())
            .with("inputs", || self.encoder().inputs())
            .try_with("coefficients", || self.coefficient_table())
            .with("covariance", || fit.covariance.matrix())
            .with("loglik", || fit.loglik)
            .with("deviance", || -2.0 * fit.loglik)
            .with("null_deviance", || -2.0 * fit.null_loglik)
            .with("aic", || self.aic())
            .with("concordance", || fit.concordance)
            .try_with("tests", || summary::test_table(self))
            .try_with("curve", || {
                table! {
                    "time" => fit.times.clone(),
                    "hazard" => fit.hazards.clone(),
                    "survival" => self.survival(1.0),
                }
            })
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Predict, Verb::Evaluate, Verb::Explain, Verb::Plot]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &[]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Evaluate => self.evaluate(call),
            Verb::Explain => teaching::explain(self, call),
            Verb::Plot => Ok(teaching::draw(self, call)?.into()),
            _ => self.predict(call),
        }
    }
}
