//! ARIMA: its options, its fit and its forecasts.

mod equation;
mod explanation;
mod picture;
mod summary;

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2};

use super::observed::{self, DATES, Observed, PERIOD};
use crate::data::design::{Encoder, Matrix, Recipe, Rows};
use crate::data::formula::Function;
use crate::data::number::MISSING;
use crate::data::storage::agree;
use crate::data::{Kind, Table, Text, Unsaved, stored};
use crate::kernels::models::series::arima::{
    self, Arima, AutoSettings, Error, Order, Orders, Settings, Trial,
};
use crate::kernels::stats::descriptive::all_finite;
use crate::models::framework::forecast::{History, Horizon, IntervalForecast};
use crate::models::framework::inputs::NewRows;
use crate::models::framework::summary::coefficient_table;
use crate::models::framework::wording;
use crate::runtime::{Builtin, Call, Fields, Model, Result, Value, Verb};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::Document;

const TRANSFORMS: [(&str, Function); 2] = [("log", Function::Log), ("sqrt", Function::Sqrt)];

pub fn builtins() -> Vec<Builtin> {
    let arima = Builtin::new("arima(x)", fit)
        .about(
            "ARIMA: each value from the values (ar) and the surprises (ma) before it, after \
             differences have removed trend and seasons. Use it to `forecast` a series whose past \
             echoes in its present. Values may be `missing`.\n\n\
             The summary prints the fitted equation. A lower AICc is better, among models with \
             the same differences and transform. A small Ljung-Box p-value says that the \
             residuals still hold a pattern.\n\n\
             Signs and figures are those of R's `arima`, by exact likelihood: ma terms are added, \
             the constant is the mean rather than the equation's intercept, and sigma2 is not \
             corrected for the coefficients. Intervals take the orders and coefficients as known, \
             as R's do; the summary says when a series is so short that this makes them too \
             narrow.\n\n\
             `explain(m)` puts the last values and surprises into the equation, which adds up to \
             the next forecast; with `inputs`, `explain(m, row)` takes the next step's. `plot(m)` \
             draws the history, the forecast and its band; the other kinds are \"fit\" and \
             \"residuals\". With `inputs` it draws the fit, and `plot(forecast(m, steps, inputs = \
             …))` the forecast.\n\n\
             Fields: order, seasonal_order, period, coef (ar, ma, sar, sma, constant, inputs), \
             terms, coefficients, sigma2, loglik, aic, aicc, bic, fitted, residuals, inputs; \
             search when the order was chosen. After a transform, only fitted and the forecasts \
             are in the data's units.",
        )
        .option(
            "order = none",
            "[p, d, q]: the ar terms, differences and ma terms. By default, tests choose the \
             differences and a stepwise search by AICc the rest.",
        )
        .option(
            "seasonal_order = none",
            "[P, D, Q]: the same, a whole period apart. Without `order`, it is chosen too.",
        )
        .options(&[PERIOD])
        .option(
            "constant = none",
            "The mean if nothing is differenced (on by default), or the drift per step with one \
             difference (off by default). Without `order`, it is chosen.",
        )
        .option(
            "inputs = none",
            "A table of outside regressors, with a row for each value. `forecast` then needs \
             their future.",
        )
        .option(
            "transform = none",
            "\"log\" or \"sqrt\", for swings that grow with the level. It is undone in forecasts.",
        )
        .options(&[DATES])
        .example(
            "air = dataset(\"airpassengers\")\n\
             m = arima(air.passengers, order = [0, 1, 1], seasonal_order = [0, 1, 1], transform = \
             \"log\", dates = air.date)\n\
             forecast(m, 3)",
        );
    vec![arima]
}

pub struct ArimaModel {
    fit: Arima,
    transform: Option<Function>,
    encoder: Option<Encoder>,
    history: History,
    /// The last of them stands in when `explain` is given none.
    inputs: Unsaved<Option<Rows>>,
    search: Option<Vec<Trial>>,
}

stored!(ArimaModel { fit, transform, encoder, history, inputs, search }
    if history.series.len() == fit.noise.len()
        && fit.coefficients.len()
        == fit.settings.orders.arma_count()
            + usize::from(fit.settings.constant)
            + encoder.as_ref().map_or(0, |encoder| encoder.columns.len()));
stored!(Arima {
    settings,
    coefficients,
    standard_errors,
    sigma2,
    log_likelihood,
    observations,
    residuals,
    fitted,
    noise,
}
    if coefficients.len() == standard_errors.len()
        && all_finite(coefficients)
        && *sigma2 >= 0.0
        && agree([noise.len(), residuals.len(), fitted.len()])
        && (1..=noise.len()).contains(observations)
        && settings.orders.suit(noise));
stored!(Trial { settings, aicc });
stored!(Settings { orders, constant });
stored!(Orders { plain, seasonal, period } if *period >= 1);
stored!(Order { ar, differences, ma });

fn fit(call: &mut Call) -> Result<Value> {
    let series = Observed::with_gaps(call)?;
    let transform = call.optional("transform", |call, name| call.choice(name, &TRANSFORMS))?;
    let values = call.about("x", transformed(&series, transform))?;
    let rows = call.optional("inputs", Call::get::<Rows>)?;
    let encoded = rows.as_ref().map(|rows| encode(call, rows, values.len())).transpose();
    let (encoder, x) = call.about("inputs", encoded)?.unzip();
    let x = x.unwrap_or_else(|| Array2::zeros((values.len(), 0)).into());

    let (plain, seasonal) =
        (call.optional("order", order)?, call.optional("seasonal_order", order)?);
    let period = match (plain, seasonal) {
        (_, Some(seasonal)) if seasonal != Order::default() => series.seasonal_period(call)?,
        (Some(_), None) => call
            .refuse(&["period"], "has no effect with `order` but no `seasonal_order`")
            .map(|()| 1)?,
        _ => series.period(call)?.unwrap_or(1),
    };
    let orders =
        Orders { plain: plain.unwrap_or_default(), seasonal: seasonal.unwrap_or_default(), period };
    let constant = constant(call, &orders)?;
    let outcome = if plain.is_some() {
        let settings = Settings { orders, constant: constant.unwrap_or(orders.differences() == 0) };
        arima::fit(&values, x.view(), settings, &*call.task()).map(|fit| (fit, None))
    } else {
        arima::select(&values, x.view(), AutoSettings { period, seasonal, constant }, &*call.task())
            .map(|selection| (selection.model, Some(selection.trials)))
    };
    let (fit, search) = outcome.map_err(|error| worded(error, &encoder))?;
    let (history, inputs) = (series.history(), Unsaved::new(rows.clone()));
    Ok(Value::model(ArimaModel { fit, transform, encoder, history, inputs, search }))
}

fn order(call: &Call, name: &str) -> Result<Order> {
    match call.get::<Vec<usize>>(name).as_deref() {
        Ok(&[ar, differences, ma]) => Ok(Order { ar, differences, ma }),
        _ => Err(call
            .wrong(name, "three whole numbers from 0 up")
            .hint("they count the ar terms, the differences and the ma terms, as in `[1, 1, 0]`")),
    }
}

fn constant(call: &Call, orders: &Orders) -> Result<Option<bool>> {
    let constant = call.optional("constant", Call::get::<bool>)?;
    if constant == Some(true) && orders.differences() > 1 {
        let error = error!(
            "{} differences remove a mean and a drift alike, so there is no constant to fit",
            orders.differences()
        );
        return Err(call.blame("constant", error.hint("leave it out")));
    }
    Ok(constant)
}

fn transformed(series: &Observed, transform: Option<Function>) -> Result<Cow<'_, [f64]>> {
    let values = series.values();
    let Some(function) = transform else { return Ok(values.into()) };
    let results: Vec<f64> = values.iter().map(|&value| function.apply(value)).collect();
    match (0..values.len()).find(|&t| !values[t].is_nan() && !results[t].is_finite()) {
        None => Ok(results.into()),
        Some(t) if function == Function::Log => Err(series
            .too_low(t, "a logarithm needs values above 0")
            .hint("`transform = \"sqrt\"` allows a 0")),
        Some(t) => Err(series
            .too_low(t, "a square root needs values from 0 up")
            .hint("leave `transform` out")),
    }
}

fn encode<'r>(call: &Call, rows: &'r Rows, count: usize) -> Result<(Encoder, Matrix<'r>)> {
    if rows.len() != count {
        let (values, rows) = (plural(count, "value"), plural(rows.len(), "row"));
        return Err(error!("the series has {values}, but `inputs` has {rows}"));
    }
    if let Rows::Table(table) = rows
        && let Some((name, _)) = table.iter().find(|(_, column)| column.kind() == Kind::Date)
    {
        return Err(error!("`{name}` holds dates, which cannot be an input")
            .hint("leave it out of `inputs`, and pass it as `dates =`"));
    }
    let recipe = Recipe { drop_first_level: true, ..Recipe::default() };
    Encoder::fit(rows, None, None, recipe, call.monitor())
}

fn worded(error: Error, encoder: &Option<Encoder>) -> Diagnostic {
    match error {
        Error::TooShort { observed, needed } => error!(
            "this model needs at least {}, but the series has {observed}",
            plural(needed, "known value")
        )
        .hint(
            "each difference and coefficient uses up one, and a seasonal difference a whole \
             period: use lower orders or a longer series",
        ),
        Error::RedundantInput { input } => {
            let names = encoder.as_ref().map(Encoder::names).unwrap_or_default();
            let name =
                names.get(input).map_or("the constant".to_owned(), |name| format!("`{name}`"));
            error!(
                "the effect of {name} cannot be told: after any differences it is zero, or a \
                 combination of the constant and the inputs before it"
            )
            .hint("leave it out")
        }
        Error::NoVariation => error!(
            "the series is constant once its differences and inputs are taken out, which leaves \
             nothing for ar and ma terms to explain"
        )
        .hint("set their counts to 0, or leave `order` out"),
        Error::NotConverged => error!("the fit did not converge")
            .hint("use lower orders, or leave `order` out to have it chosen"),
        Error::UnitRoot => error!(
            "the fitted ar terms amount to a difference, and are too near one to compute with"
        )
        .hint("use one more difference and fewer ar terms"),
        Error::Overflow => wording::out_of_range_series(),
        Error::Halted(halt) => halt.into(),
    }
}

fn counts(order: Order) -> Value {
    [order.ar, order.differences, order.ma].as_slice().into()
}

impl ArimaModel {
    fn orders(&self) -> &Orders {
        &self.fit.settings.orders
    }

    fn inverse_transform(&self) -> Option<fn(f64) -> f64> {
        self.transform.and_then(Function::inverse)
    }

    fn fitted(&self) -> Vec<f64> {
        self.fit
            .fitted
            .iter()
            .copied()
            .map(self.inverse_transform().unwrap_or(std::convert::identity))
            .collect()
    }

    /// What follows the process: the series, or what a constant and inputs leave of it.
    fn subject(&self) -> &'static str {
        if self.fit.coefficients.len() > self.orders().arma_count() { "n" } else { "y" }
    }

    fn input_terms(&self) -> Vec<Text> {
        self.encoder.as_ref().map(Encoder::names).unwrap_or_default()
    }

    fn constant_name(&self) -> &'static str {
        match (self.orders().differences(), &self.encoder) {
            (0, None) => "mean",
            (0, Some(_)) => "intercept",
            _ => "drift",
        }
    }

    fn terms(&self) -> Vec<Text> {
        let groups = ["ar", "ma", "sar", "sma"].into_iter().zip(self.orders().groups());
        groups
            .flat_map(|(prefix, group)| crate::data::design::numbered(prefix, 1..=group.len()))
            .chain(self.fit.settings.constant.then(|| self.constant_name().into()))
            .chain(self.input_terms())
            .collect()
    }

    fn coefficient_table(&self) -> Result<Table> {
        coefficient_table(self.terms(), &self.fit.coefficients, &self.fit.standard_errors, None)
    }

    /// `inputs` has an encoded row for each step.
    fn forecast(
        &self,
        horizon: Horizon,
        inputs: ArrayView2<f64>,
        call: &Call,
    ) -> Result<IntervalForecast> {
        let dates = observed::future_dates(&self.history.calendar, horizon.steps)?;
        let forecast = self.fit.forecast(inputs, &*call.task());
        let forecast = forecast.map_err(|error| worded(error, &self.encoder))?;
        Ok(horizon
            .back_transformed(self.inverse_transform())
            .dated(dates)
            .after(Some(&self.history))
            .intervals(&forecast))
    }

    fn future_inputs(&self, call: &Call, steps: usize) -> Result<Array2<f64>> {
        let Some(encoder) = &self.encoder else {
            call.refuse(&["inputs"], "does not apply to a model that was fitted without any")?;
            return Ok(Array2::zeros((steps, 0)));
        };
        if !call.has("inputs") {
            return Err(observed::inputs_needed(&encoder.inputs()));
        }
        let new = NewRows::read(call, "inputs", encoder)?;
        observed::check_future_rows(call, &new.rows, steps)?;
        if let Rows::Table(table) = &new.rows {
            let due = observed::future_dates(&self.history.calendar, steps)?;
            let columns = observed::date_columns(table, &[]);
            call.about("inputs", observed::check_input_dates(&columns, due.as_deref()))?;
        }
        let encoded = call.about("inputs", encoder.encode(&new.rows, call.monitor()))?;
        match encoded.first_incomplete() {
            Some(row) => Err(call.blame("inputs", observed::incomplete_inputs(row))),
            None => Ok(encoded.x.into_owned()),
        }
    }
}

impl Model for ArimaModel {
    fn name(&self) -> &'static str {
        "arima"
    }

    fn summary(&self) -> Result<Document> {
        summary::of(self)
    }

    fn fields(&self) -> Fields<'_> {
        let fit = &self.fit;
        let fields = Fields::default()
            .with("order", || counts(self.orders().plain))
            .with("seasonal_order", || counts(self.orders().seasonal))
            .with("period", || self.orders().period)
            .with("coef", || fit.coefficients.clone())
            .with("terms", || self.terms())
            .try_with("coefficients", || self.coefficient_table())
            .with("sigma2", || fit.sigma2)
            .with("loglik", || fit.log_likelihood)
            .with("aic", || fit.aic())
            .with("aicc", || fit.aicc())
            .with("bic", || fit.bic())
            .with("fitted", || self.fitted())
            .with("residuals", || {
                // Those lost to differencing are gaps, and no fault of arithmetic.
                let marked = |&residual: &f64| if residual.is_nan() { MISSING } else { residual };
                fit.residuals.iter().map(marked).collect::<Vec<f64>>()
            })
            .with("inputs", || self.encoder.as_ref().map(Encoder::inputs).unwrap_or_default());
        match &self.search {
            Some(trials) => fields.try_with("search", || summary::trial_table(trials)),
            None => fields,
        }
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Forecast, Verb::Explain, Verb::Plot]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["level", "inputs"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Explain => self.explain(call),
            Verb::Plot => Ok(picture::of(self, call)?.into()),
            _ => {
                let horizon = Horizon::read(call)?;
                let inputs = self.future_inputs(call, horizon.steps)?;
                self.forecast(horizon, inputs.view(), call)?.into_value()
            }
        }
    }
}
