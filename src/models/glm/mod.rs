//! Generalised linear models with a log link, for counts and for positive amounts.

mod fitting;
mod summary;
mod teaching;

use ndarray::{Array2, ArrayView2};

use crate::data::design::Response;
use crate::data::{Table, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::glm::log_link::{Distribution, Fit, Kind};
use crate::kernels::stats::distributions::{normal_quantile, t_quantile};
use crate::models::framework::estimates::estimates;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::generalized::{
    asked_confidence, linear_predictors, raised, wald_bounds,
};
use crate::models::framework::summary::coefficient_table;
use crate::models::framework::supervised::{Estimator, Schema, UNSEEN};
use crate::models::framework::teaching::{Panels, Picture, usual_pictures};
use crate::models::framework::word_for;
use crate::runtime::{Builtin, Call, Fields, Result, Verb};
use crate::view::Document;

const FAMILIES: [(&str, Kind); 3] = [
    ("poisson", Kind::Poisson),
    ("negative_binomial", Kind::NegativeBinomial),
    ("gamma", Kind::Gamma),
];

pub fn builtins() -> Vec<Builtin> {
    let glm = Builtin::new("glm(data, formula) | glm(x, y)", fitting::fit)
        .about(
            "A generalised linear model with a log link. Use it for counts, and for amounts above \
             0 whose spread grows with their mean. For classes there is `logistic`.\n\n\
             In the summary, an estimate is the change in the log of the mean for one unit of its \
             term, so exp(estimate) multiplies the mean. `predict` gives the mean. To model a \
             rate, add the term `offset(log(exposure))`.\n\n\
             The figures are those of R's `glm` and `glm.nb`, with Wald intervals. `dispersion` \
             is Pearson's χ² over the residual degrees of freedom. Only gamma's standard errors \
             use it, with t tests. A Poisson takes it to be 1, and its summary says when it is \
             clearly more. The negative binomial's variance is mean + mean² / theta; `theta` is \
             `inf` if the counts vary no more than a Poisson's. Columns that add nothing are left \
             out as in `regress`.\n\n\
             `explain` gives `terms`, each term's contribution, and their sum `log_mean`. The \
             kinds of `plot` are \"fit\", the deviance \"residuals\", and each input's effect in \
             \"terms\".\n\n\
             Fields: family, coef, estimates, terms, left_out, coefficients, covariance, loglik, \
             deviance, null_deviance, residual_df, dispersion, aic, bic; theta for the negative \
             binomial.",
        )
        .option(
            "family = none",
            "\"poisson\" for counts, \"negative_binomial\" for counts that vary more, or \
             \"gamma\" for amounts. It must be given.",
        )
        .option(
            "weights = none",
            "A vector that multiplies each row's log-likelihood. As in R, degrees of freedom \
             count the rows whose weight is above 0.",
        )
        .options(&[UNSEEN])
        .example("glm(dataset(\"mtcars\"), carb ~ hp + wt, family = \"poisson\")");
    vec![glm]
}

pub struct LogLinear {
    kind: Kind,
    fit: Fit,
    /// Of the rows that had any, if they were weighted.
    mean_weight: Option<f64>,
    left_out: Vec<Text>,
}

stored!(LogLinear { kind, fit, mean_weight, left_out }
    if fit.theta.is_some() == (*kind == Kind::NegativeBinomial) && (*kind != Kind::Gamma || fit.freedom > 0));
stored!(
    enum Kind {
        Poisson,
        NegativeBinomial,
        Gamma,
    }
);
stored!(Fit {
    coefficients, covariance, log_mean, theta, loglik, aic, deviance, null_deviance, dispersion, freedom,
} if theta.is_none_or(|theta| theta > 0.0));

impl LogLinear {
    fn distribution(&self) -> Distribution {
        match self.kind {
            Kind::Gamma => Distribution::Gamma,
            _ => Distribution::negative_binomial(self.fit.theta.unwrap_or(f64::INFINITY)),
        }
    }

    /// Of the t tests, which only a family with a dispersion of its own needs.
    fn freedom(&self) -> Option<f64> {
        (self.kind == Kind::Gamma).then_some(self.fit.freedom as f64)
    }

    fn bic(&self) -> f64 {
        let Fit { loglik, freedom, .. } = self.fit;
        let terms = self.fit.coefficients.len() as f64;
        let parameters = terms + f64::from(self.kind != Kind::Poisson);
        parameters * (freedom as f64 + terms).ln() - 2.0 * loglik
    }

    fn coefficient_table(&self, schema: &Schema) -> Result<Table> {
        let [estimates, errors] =
            [self.fit.coefficients.to_vec(), self.fit.covariance.standard_errors().to_vec()];
        coefficient_table(schema.encoder.terms(), &estimates, &errors, self.freedom())
    }
}

impl Estimator for LogLinear {
    const NAME: &'static str = "glm";
    const VERB_OPTIONS: &'static [&'static str] = &["interval", "level"];

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        classes == 0
            && self.fit.log_mean.weights.dim() == (1, inputs)
            && self.fit.coefficients.len() == schema.encoder.terms().len()
            && self.fit.covariance.suits(1, &schema.encoder)
    }

    fn title(&self, _: &Schema) -> String {
        match self.kind {
            Kind::Poisson => "Poisson regression",
            Kind::NegativeBinomial => "Negative binomial regression",
            Kind::Gamma => "Gamma regression",
        }
        .to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        summary::page(self, schema)
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        let fit = &self.fit;
        Fields::default()
            .with("family", || Text::from(word_for(&FAMILIES, &self.kind)))
            .with("coef", || fit.coefficients.to_vec())
            .try_with("estimates", || estimates(schema.encoder.terms(), fit.coefficients.to_vec()))
            .with("terms", || schema.encoder.terms())
            .with("left_out", || self.left_out.clone())
            .try_with("coefficients", || self.coefficient_table(schema))
            .with("covariance", || fit.covariance.matrix())
            .with("loglik", || fit.loglik)
            .with("deviance", || fit.deviance)
            .with("null_deviance", || fit.null_deviance)
            .with("residual_df", || fit.freedom)
            .with("dispersion", || fit.dispersion)
            .with("aic", || fit.aic)
            .with("bic", || self.bic())
            .with_some("theta", &fit.theta)
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        Ok(Response::Numbers(raised(linear_predictors(&self.fit.log_mean, x, monitor)?)?))
    }

    fn bounds(&self, _: Verb, x: ArrayView2<f64>, call: &Call) -> Result<Option<Array2<f64>>> {
        let Some(upper) = asked_confidence(call)? else { return Ok(None) };
        let reach = self.freedom().map_or(normal_quantile(upper), |df| t_quantile(upper, df));
        let monitor = &*call.task();
        let log_means = linear_predictors(&self.fit.log_mean, x, monitor)?;
        wald_bounds((x, &log_means), (&self.fit.covariance, reach), f64::exp, monitor).map(Some)
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        _: &dyn Monitor,
    ) -> Result<Explanation> {
        teaching::explain(self, schema, row, response.numbers()[0])
    }

    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        vec![usual_pictures(schema)[0], ("residuals", teaching::draw_residuals)]
    }

    fn panels(&self, _: &Schema) -> Vec<Panels<Self>> {
        vec![("terms", teaching::draw_terms)]
    }
}
