//! Linear regression: least squares, penalties and gradient descent.

mod diagnostics;
mod fitting;
mod intervals;
mod settings;
mod summary;
mod teaching;

use ndarray::ArrayView2;

pub use self::settings::Settings;
use crate::data::design::{Encoded, Recipe, Response, Task, split_offset};
use crate::data::{Table, Text, Unsaved, stored, table};
use crate::kernels::exec::interrupt::Stoppable;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::regress::Inference;
use crate::kernels::stats::distributions::f_upper;
use crate::models::framework::aliasing::written_factors;
use crate::models::framework::estimates::estimates;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::penalties::{FOLDS, PenaltyPath};
use crate::models::framework::selection::SELECT;
use crate::models::framework::summary::coefficient_table;
use crate::models::framework::supervised::{Estimator, Examples, Schema, UNSEEN};
use crate::models::framework::teaching::{Panels, Picture, usual_pictures};
use crate::runtime::{Builtin, Call, Fields, Record, Result, SEED, Value};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::figure;

pub fn builtins() -> Vec<Builtin> {
    let regress = Builtin::new("regress(data, formula) | regress(x, y)", fit)
        .about(
            "Linear regression. Use it to predict a number, and to learn how much each input \
             moves it.\n\n\
             In the summary, an estimate is the change in the target for one unit of its term, \
             the others held fixed; a level such as `sex=male` is measured against the first \
             level. A small p_value says that the estimate is hard to explain by chance, and \
             lower and upper bound it with 95% confidence. R² is the share of the target's \
             variance that the fit explains. If no combination of the terms is constant, as in `y \
             ~ x - 1`, it is measured about 0 and called uncentred.\n\n\
             Without a penalty or a `rate`, a column that is constant or a combination of earlier \
             ones is left out, and named in `left_out`. That holds for a level's or a bool's \
             column, and for any that came from `.` or from a matrix; a number term that you \
             wrote out is an error.\n\n\
             The figures are those of R's `lm`, whose AIC counts sigma as a parameter; \
             statsmodels' is 2 lower. Penalties minimise RSS / 2n + ridge * sum(b^2) / 2 + lasso \
             * sum(abs(b)) on standardised inputs, and `coef` is in the data's units. After \
             selection, p-values look better than they are.\n\n\
             A penalty of \"cv\" tries 100 penalties, and fits all rows with the one whose \
             cross-validated mean squared error is least. With `weights`, that mean is weighted \
             too.\n\n\
             `explain` gives `terms`, a table of each term's contribution. The kinds of `plot` \
             are \"fit\" (the fitted line, or with more inputs actual against fitted), \
             \"residuals\" and \"terms\" (each input's effect); for least squares \
             \"diagnostics\", after a penalty of \"cv\" \"path\", and after gradient descent \
             \"history\".\n\n\
             Fields: coef, terms, estimates (by name), left_out, coefficients, r2, fitted, \
             residuals. For least squares also covariance, adj_r2, sigma, f, f_p_value, loglik, \
             aic, bic, vif, durbin_watson, and for each row leverage, studentized and cooks. \
             After a penalty of \"cv\", penalty and path; history after gradient descent; steps \
             after selection.",
        )
        .option(
            "method = \"ols\"",
            "Least squares; \"pls\" for partial least squares; or \"gd\" for gradient descent.",
        )
        .option(
            "weights = none",
            "A vector with a weight for each row. A prediction interval then needs the new rows' \
             weights too.",
        )
        .option("ridge = 0", "Shrinks the coefficients towards 0. \"cv\" chooses how much.")
        .option("lasso = 0", "Shrinks them, and sets the least useful to exactly 0. Also \"cv\".")
        .options(&SELECT[..1])
        .option(
            "rate = none",
            "For \"gd\": the learning rate of textbook steps from zero, on the inputs as they \
             are. Without one, descent finds its own way to the least-squares answer.",
        )
        .option("iterations = none", "For \"gd\": how many steps; 1000 if there is a rate.")
        .option(
            "batch = none",
            "For \"gd\" with a rate: rows drawn for each step, which makes it stochastic.",
        )
        .options(&[UNSEEN, SEED, FOLDS])
        .options(&SELECT[1..])
        .option(
            "robust = false",
            "Standard errors (HC3), tests and intervals that hold when the rows' scatter differs.",
        )
        .option(
            "components = none",
            "For \"pls\": how many combinations of the standardised inputs the fit may use.",
        )
        .example("regress(dataset(\"mtcars\"), mpg ~ wt + hp)");
    vec![regress]
}

pub struct Regression {
    coefficients: Vec<f64>,
    line: Projection,
    r2: f64,
    /// A file of 0.1.0 lacks this and `left_out`.
    spans_constant: Option<bool>,
    rows: Unsaved<TrainingRows>,
    method: Method,
    is_weighted: bool,
    steps: Option<Table>,
    left_out: Option<Vec<Text>>,
}

struct TrainingRows {
    fitted: Vec<f64>,
    residuals: Vec<f64>,
    weights: Option<Vec<f64>>,
}

enum Method {
    LeastSquares(Box<Inference>),
    Penalized { ridge: f64, lasso: f64, path: Option<PenaltyPath> },
    PartialLeastSquares { components: usize },
    Descent { rate: Option<f64>, batch: Option<usize>, history: Vec<f64> },
}

stored!(Regression {
    coefficients,
    line,
    r2,
    spans_constant,
    rows,
    method,
    is_weighted,
    steps,
    left_out
});
stored!(enum Method {
    LeastSquares(inference),
    Penalized { ridge, lasso, path },
    PartialLeastSquares { components },
    Descent { rate, batch, history },
});
stored!(Inference {
    standard_errors,
    freedom,
    sigma,
    adj_r2,
    f,
    loglik,
    aic,
    bic,
    vif,
    spread,
    central_leverage,
    sandwich,
    durbin_watson
} if vif.len() == spread.centre.len()
    && sandwich.iter().all(|sandwich| sandwich.shape() == [standard_errors.len(); 2]));

fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let mut training = examples.prepare(
        call,
        Recipe { drop_first_level: true, offset: true, ..Recipe::default() },
        Some(Task::Regress),
    )?;
    let settings = Settings::read(call, &training.schema)?;
    let written = written_factors(examples.formula.as_deref());
    let regression = Regression::fit(call, &mut training, settings, &written)?;
    Ok(training.into_model(regression))
}

impl Regression {
    /// The inference of a least-squares fit.
    pub fn inference(&self) -> Option<&Inference> {
        if let Method::LeastSquares(inference) = &self.method { Some(inference) } else { None }
    }

    /// The same, if its tests assume one variance for all rows.
    pub fn classical_inference(&self) -> Option<&Inference> {
        self.inference().filter(|inference| inference.sandwich.is_none())
    }

    /// Those of the training rows, which a saved model lacks.
    pub fn weights(&self) -> Option<&[f64]> {
        self.rows.get().ok()?.weights.as_deref()
    }

    /// The line and the inference of a least-squares fit.
    pub fn least_squares(&self) -> Option<(&Projection, &Inference)> {
        Some((&self.line, self.inference()?))
    }

    /// Encoded rows without their offsets.
    fn inputs<'x>(&self, x: ArrayView2<'x, f64>) -> ArrayView2<'x, f64> {
        split_offset(x, self.line.centre.len()).0
    }

    /// Whether R² and F are measured about the mean.
    fn is_centred(&self, schema: &Schema) -> bool {
        self.spans_constant.unwrap_or(schema.encoder.intercept)
    }

    /// The degrees of freedom of F's numerator, and its p-value.
    fn f_test(&self, inference: &Inference, schema: &Schema) -> (usize, f64) {
        let tested = self.coefficients.len().saturating_sub(self.is_centred(schema).into());
        (tested, f_upper(inference.f, tested as f64, inference.freedom as f64))
    }

    fn coefficient_table(&self, schema: &Schema) -> Result<Table> {
        let terms = schema.encoder.terms();
        match self.inference() {
            Some(inference) => coefficient_table(
                terms,
                &self.coefficients,
                &inference.standard_errors.to_vec(),
                Some(inference.freedom as f64),
            ),
            None => table! {"term" => terms, "estimate" => self.coefficients.iter().copied()},
        }
    }
}

impl Estimator for Regression {
    const NAME: &'static str = "regress";
    const VERB_OPTIONS: &'static [&'static str] = &["interval", "level", "weights"];

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        let terms = schema.encoder.terms().len();
        classes == 0
            && self.line.weights.dim() == (1, inputs)
            && self.coefficients.len() == terms
            && self
                .inference()
                .is_none_or(|fit| (fit.vif.len(), fit.standard_errors.len()) == (inputs, terms))
    }

    fn title(&self, _: &Schema) -> String {
        if self.is_weighted { "Weighted linear regression" } else { "Linear regression" }.to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        summary::page(self, schema)
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        let fields = Fields::default()
            .with("coef", || self.coefficients.clone())
            .with("terms", || schema.encoder.terms())
            .try_with("estimates", || estimates(schema.encoder.terms(), self.coefficients.clone()))
            .with("left_out", || self.left_out.clone().unwrap_or_default())
            .try_with("coefficients", || self.coefficient_table(schema))
            .with("r2", || self.r2)
            .try_with("fitted", || Ok(self.rows.get()?.fitted.clone()))
            .try_with("residuals", || Ok(self.rows.get()?.residuals.clone()))
            .with_some("steps", &self.steps);
        match &self.method {
            Method::LeastSquares(fit) => fields
                .try_with("covariance", || Ok(fit.covariance(&Stoppable)?))
                .with("adj_r2", || fit.adj_r2)
                .with("sigma", || fit.sigma)
                .with("f", || fit.f)
                .with("f_p_value", || self.f_test(fit, schema).1)
                .with("loglik", || fit.loglik)
                .with("aic", || fit.aic)
                .with("bic", || fit.bic)
                .with("vif", || {
                    schema
                        .encoder
                        .names()
                        .into_iter()
                        .zip(&fit.vif)
                        .map(|(name, &vif): (Text, _)| (name, vif.into()))
                        .collect::<Record>()
                })
                .and(diagnostics::fields(self, fit, schema)),
            Method::Descent { history, .. } => fields.try_with(
                "history",
                || table! {"iteration" => 1..=history.len(), "mse" => history.iter().copied()},
            ),
            Method::Penalized { path, .. } => fields.and(PenaltyPath::fields(path)),
            Method::PartialLeastSquares { .. } => fields,
        }
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        _: &Response,
        _: &dyn Monitor,
    ) -> Result<Explanation> {
        teaching::explain(self, schema, row)
    }

    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        let history: Picture<Self> = ("history", teaching::draw_history);
        [usual_pictures(schema), vec![history]].concat()
    }

    fn panels(&self, _: &Schema) -> Vec<Panels<Self>> {
        vec![
            ("terms", teaching::draw_terms),
            ("diagnostics", diagnostics::draw),
            ("path", teaching::draw_path),
        ]
    }

    fn caption(&self, schema: &Schema) -> String {
        match self.method {
            Method::LeastSquares(_) => self.title(schema),
            Method::Penalized { .. } => "Penalised regression".to_owned(),
            Method::PartialLeastSquares { components } => {
                format!("Partial least squares with {}", plural(components, "component"))
            }
            Method::Descent { rate: Some(rate), .. } => {
                format!("Gradient descent at rate {}", figure(rate))
            }
            Method::Descent { .. } => "Gradient descent".to_owned(),
        }
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        let (x, offsets) = split_offset(x, self.line.centre.len());
        let mut fitted = self.line.apply(x, monitor)?.column(0).to_vec();
        fitted.iter_mut().zip(offsets.iter().flatten()).for_each(|(fit, offset)| *fit += offset);
        Ok(Response::Numbers(fitted))
    }

    fn margins(&self, rows: &Encoded, call: &Call) -> Result<Option<Vec<f64>>> {
        intervals::half_widths(self, rows, call)
    }
}
