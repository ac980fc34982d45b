//! Linear regression: least squares, penalties and gradient descent.

mod summary;
mod teaching;

use ndarray::ArrayView2;

use crate::data::design::{Recipe, Response, Task};
use crate::data::{Table, Text, Unsaved, stored, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::regress::{self, Descent, Error, Fit, Inference, Penalty, Problem};
use crate::kernels::stats::distributions::{f_upper, t_quantile};
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::selection::select;
use crate::models::framework::summary::coefficient_table;
use crate::models::framework::supervised::{Estimator, Examples, Schema, Training, UNSEEN};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::models::framework::wording;
use crate::runtime::{Builtin, Call, Fields, Record, Result, SEED, Value};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::Document;
use crate::view::figures::{figure, significant};

const DEFAULT_STEPS: usize = 1000;

pub fn builtins() -> Vec<Builtin> {
    let regress = Builtin::new("regress(data, formula) | regress(x, y)", fit)
        .about(
            "Linear regression. Use it to predict a number, and to learn how much each input moves it.

            In the summary, an estimate is the change in the target for one unit of its term, the others held fixed; a level such as `sex=male` is measured against the level left out. A small p_value says that the estimate is hard to explain by chance, and lower and upper bound it with 95% confidence. R² is the share of the target's variance that the fit explains.

            The figures are those of R's `lm`, whose AIC counts sigma as a parameter; statsmodels' is 2 lower. Penalties minimise RSS / 2n + ridge * sum(b^2) / 2 + lasso * sum(abs(b)) on standardised inputs, and `coef` is in the data's units. After selection, p-values look better than they are.

            `explain` gives `terms`, a table of each term's contribution. The kinds of `plot` are \"fit\" (the fitted line, or with more inputs actual against fitted), \"residuals\", and after gradient descent \"history\".

            Fields: coef, terms, coefficients, r2, fitted, residuals; for least squares also adj_r2, sigma, f, f_p_value, loglik, aic, bic and vif; history after gradient descent; steps after selection.",
        )
        .option("method = \"ols\"", "Least squares, or \"gd\" for gradient descent.")
        .option("weights = none", "A vector with a weight for each row.")
        .option("ridge = 0", "Shrinks the coefficients towards 0.")
        .option("lasso = 0", "Shrinks them, and sets the least useful to exactly 0.")
        .option("select = none", "Chooses terms by AIC: \"forward\", \"backward\" or \"stepwise\".")
        .option("rate = none", "For \"gd\": the learning rate of textbook steps from zero, on the inputs as they are. Without one, descent finds its own way to the least-squares answer.")
        .option("iterations = none", "For \"gd\": how many steps; 1000 if there is a rate.")
        .option("batch = none", "For \"gd\" with a rate: rows drawn for each step, which makes it stochastic.")
        .options(&[UNSEEN, SEED])
        .example("regress(dataset(\"mtcars\"), mpg ~ wt + hp)");
    vec![regress]
}

pub struct Regression {
    coefficients: Vec<f64>,
    line: Projection,
    r2: f64,
    /// Fitted values and residuals.
    rows: Unsaved<(Vec<f64>, Vec<f64>)>,
    method: Method,
    is_weighted: bool,
    steps: Option<Table>,
}

enum Method {
    LeastSquares(Box<Inference>),
    Penalized { ridge: f64, lasso: f64 },
    Descent { rate: Option<f64>, batch: Option<usize>, history: Vec<f64> },
}

stored!(Regression { coefficients, line, r2, rows, method, is_weighted, steps });
stored!(enum Method { LeastSquares(inference), Penalized { ridge, lasso }, Descent { rate, batch, history } });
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
    central_leverage
} if vif.len() == spread.centre.len());

fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let mut training = examples.prepare(
        call,
        Recipe { drop_first_level: true, ..Recipe::default() },
        Some(Task::Regress),
    )?;
    let regression = Regression::fit(call, &mut training)?;
    Ok(training.into_model(regression))
}

impl Regression {
    /// Takes its options from the call; one that the call's function lacks has its default.
    pub fn fit(call: &mut Call, training: &mut Training) -> Result<Regression> {
        let weights =
            call.optional("weights", |call, name| weights(call, name, training.schema.rows))?;
        let amount =
            |name| Ok::<_, Diagnostic>(call.optional(name, Call::non_negative)?.unwrap_or(0.0));
        let (ridge, lasso) = (amount("ridge")?, amount("lasso")?);
        let descends = call
            .optional("method", |call, name| call.choice(name, &[("ols", false), ("gd", true)]))?
            == Some(true);
        if descends && ridge + lasso > 0.0 {
            return Err(call.blame(
                "method",
                error!("gradient descent takes no penalty").hint("leave `method` out"),
            ));
        } else if descends || ridge + lasso > 0.0 {
            call.refuse(&["select"], "works only with plain least squares")?;
        }
        if !descends {
            call.refuse(&["rate", "iterations", "batch"], "is for `method = \"gd\"`")?;
        }
        let monitor = call.task();
        let steps = select(call, training, "aic", |training, groups, direction| {
            regress::select(&problem(training, &weights), groups, direction, &*monitor)
                .map_err(|error| worded(error, &training.schema))
        })?;
        let problem = problem(training, &weights);
        let fitted = if descends {
            descend(call, &problem, &*monitor)?
        } else if ridge + lasso > 0.0 {
            regress::penalized(&problem, Penalty { ridge, lasso }, &*monitor)
                .map(|fit| (fit, Method::Penalized { ridge, lasso }))
        } else {
            regress::least_squares(&problem, &*monitor)
                .map(|(fit, inference)| (fit, Method::LeastSquares(inference.into())))
        };
        let (Fit { coefficients, line, fitted, residuals, r2, .. }, method) =
            fitted.map_err(|error| worded(error, &training.schema))?;
        let rows = Unsaved::new((fitted, residuals));
        Ok(Regression {
            coefficients: coefficients.to_vec(),
            line,
            r2,
            rows,
            method,
            is_weighted: weights.is_some(),
            steps,
        })
    }

    /// The inference of a least-squares fit.
    pub fn inference(&self) -> Option<&Inference> {
        if let Method::LeastSquares(inference) = &self.method { Some(inference) } else { None }
    }

    /// The line and the inference of a least-squares fit.
    pub fn least_squares(&self) -> Option<(&Projection, &Inference)> {
        Some((&self.line, self.inference()?))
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

fn problem<'t>(training: &'t Training, weights: &'t Option<Vec<f64>>) -> Problem<'t> {
    Problem {
        x: training.x.view(),
        y: training.response.numbers(),
        weights: weights.as_deref(),
        intercept: training.schema.encoder.intercept,
    }
}

fn weights(call: &Call, name: &str, rows: usize) -> Result<Vec<f64>> {
    let are_usable = |weights: &Vec<f64>| {
        weights.len() == rows
            && weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
            && weights.iter().any(|&weight| weight > 0.0)
    };
    call.get(name).ok().filter(are_usable).ok_or_else(|| {
        call.wrong(name, &format!("{} from 0 up, not all 0,", plural(rows, "finite number")))
    })
}

fn descend(
    call: &mut Call,
    problem: &Problem,
    monitor: &dyn Monitor,
) -> Result<std::result::Result<(Fit, Method), Error>> {
    let (rate, batch) =
        (call.optional("rate", Call::positive)?, call.optional("batch", Call::count)?);
    let iterations = call.optional("iterations", Call::count)?;
    let descended = match rate {
        Some(rate) => {
            let seed = if batch.is_some() { call.random()?.seed() } else { 0 };
            regress::descend(
                problem,
                Descent { rate, iterations: iterations.unwrap_or(DEFAULT_STEPS), batch, seed },
                monitor,
            )
        }
        None => {
            call.refuse(&["batch"], "needs a `rate`")?;
            regress::descend_without_rate(problem, iterations, monitor)
        }
    };
    Ok(descended.map(|(fit, history)| (fit, Method::Descent { rate, batch, history })))
}

fn worded(error: Error, schema: &Schema) -> Diagnostic {
    const STANDARDISE: &str = "standardised inputs allow a much larger one; or leave `rate` out";
    let names = schema.encoder.names();
    match error {
        Error::TooFewRows { rows, terms } => wording::too_few_rows(rows, terms),
        Error::Dependent(dependence) => wording::dependence(&dependence, &names),
        Error::Moments(error) => wording::moments(error, &names),
        Error::Unstable { limit } => error!(
            "at this rate gradient descent diverges: each step overshoots further than the last"
        )
        .hint(format!("the largest stable rate for these inputs is {}", significant(limit, 4)))
        .hint(STANDARDISE),
        Error::Diverged { safe_rate } => {
            error!("at this rate and batch size gradient descent diverged")
                .hint(format!("a rate of {} is stable for any batch", significant(safe_rate, 4)))
                .hint(STANDARDISE)
        }
        Error::NotConverged => {
            error!("the fit did not converge, because some inputs are nearly the same")
                .hint("leave some out, or use a larger `ridge`")
        }
        Error::Overflow => wording::overflow(),
    }
}

fn f_p_value(inference: &Inference) -> f64 {
    f_upper(inference.f, inference.vif.len() as f64, inference.freedom as f64)
}

impl Estimator for Regression {
    const NAME: &'static str = "regress";
    const VERB_OPTIONS: &'static [&'static str] = &["interval", "level"];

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
            .try_with("coefficients", || self.coefficient_table(schema))
            .with("r2", || self.r2)
            .try_with("fitted", || Ok(self.rows.get()?.0.clone()))
            .try_with("residuals", || Ok(self.rows.get()?.1.clone()))
            .with_some("steps", &self.steps);
        match &self.method {
            Method::LeastSquares(fit) => fields
                .with("adj_r2", || fit.adj_r2)
                .with("sigma", || fit.sigma)
                .with("f", || fit.f)
                .with("f_p_value", || f_p_value(fit))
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
                }),
            Method::Descent { history, .. } => fields.try_with(
                "history",
                || table! {"iteration" => 1..=history.len(), "mse" => history.iter().copied()},
            ),
            Method::Penalized { .. } => fields,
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

    fn caption(&self, schema: &Schema) -> String {
        match self.method {
            Method::LeastSquares(_) => self.title(schema),
            Method::Penalized { .. } => "Penalised regression".to_owned(),
            Method::Descent { rate: Some(rate), .. } => {
                format!("Gradient descent at rate {}", figure(rate))
            }
            Method::Descent { .. } => "Gradient descent".to_owned(),
        }
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        Ok(Response::Numbers(self.line.apply(x, monitor)?.column(0).to_vec()))
    }

    fn margins(&self, x: ArrayView2<f64>, call: &Call) -> Result<Option<Vec<f64>>> {
        let Some(adds_noise) = call.optional("interval", |call, name| {
            call.choice(name, &[("confidence", false), ("prediction", true)])
        })?
        else {
            return call.refuse(&["level"], "needs `interval =`").map(|()| None);
        };
        let inference = self.inference().ok_or_else(|| {
            call.blame("interval", error!("intervals need a plain least-squares fit"))
        })?;
        let reach =
            t_quantile(0.5 + call.strict_fraction("level")? / 2.0, inference.freedom as f64);
        let noise = if adds_noise { inference.sigma.powi(2) } else { 0.0 };
        Ok(Some(
            inference
                .variances(x, call.monitor())?
                .into_iter()
                .map(|variance| reach * (variance + noise).sqrt())
                .collect(),
        ))
    }
}
