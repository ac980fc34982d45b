//! How an ARIMA model is shown.

use super::{ArimaModel, equation};
use crate::data::number::MISSING;
use crate::data::{Table, table};
use crate::kernels::exec::monitor::Unwatched;
use crate::kernels::models::series::arima::{Arima, Order, Trial};
use crate::kernels::models::series::ljung_box;
use crate::kernels::stats::distributions::chi_squared_upper;
use crate::models::series::observed::data_line;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, significant};

const TRIALS_SHOWN: usize = 5;
/// With fewer observations for each parameter, 95% intervals cover clearly less than they claim.
const OBSERVATIONS_PER_PARAMETER: usize = 25;

pub fn of(model: &ArimaModel) -> Result<Document> {
    let fit = &model.fit;
    let mut page =
        Document::titled(title(model)).paragraph(preparation(model)).then(equation::of(model));
    if !fit.coefficients.is_empty() {
        page =
            page.table("Coefficients, with z tests and 95% intervals", &model.coefficient_table()?);
    }
    if let Some(trials) = &model.search {
        let mut best: Vec<Trial> =
            trials.iter().copied().filter(|trial| trial.aicc.is_some()).collect();
        best.sort_by(|a, b| aicc(a).total_cmp(&aicc(b)));
        best.truncate(TRIALS_SHOWN);
        let heading = format!("The lowest AICc of {} tried", plural(trials.len(), "model"));
        page = page.table(heading, &trial_table(&best)?);
    }
    let [loglik, aic, aicc, bic] =
        [fit.log_likelihood, fit.aic(), fit.aicc(), fit.bic()].map(figure);
    let figures = [
        ("Variance of e", format!("{} (sd {})", figure(fit.sigma2), figure(fit.sigma2.sqrt()))),
        ("Log-likelihood", format!("{loglik} (AIC {aic}, AICc {aicc}, BIC {bic})")),
    ];
    page =
        page.pairs(figures.into_iter().chain(residual_test(fit).map(|test| ("Ljung-Box", test))));
    let is_short = fit.observations < OBSERVATIONS_PER_PARAMETER * (fit.coefficients.len() + 1);
    if is_short && fit.sigma2 > 0.0 {
        page = page.paragraph(format!(
            "Forecast intervals take this model as known, so from only {} they are too narrow. \
             `backtest` shows the real errors.",
            plural(fit.observations, "value")
        ));
    }
    Ok(page)
}

/// `P`, `D` and `Q` are left out if no trial has any.
pub fn trial_table(trials: &[Trial]) -> Result<Table> {
    let columns = |[ar, differences, ma]: [&str; 3], orders: Vec<Order>| {
        table! {
            ar => orders.iter().map(|order| order.ar),
            differences => orders.iter().map(|order| order.differences),
            ma => orders.iter().map(|order| order.ma),
        }
    };
    let (plain, seasonal): (Vec<Order>, Vec<Order>) = trials
        .iter()
        .map(|trial| (trial.settings.orders.plain, trial.settings.orders.seasonal))
        .unzip();
    let mut table = columns(["p", "d", "q"], plain)?;
    if seasonal.iter().any(|order| *order != Order::default()) {
        table.add_all(&columns(["P", "D", "Q"], seasonal)?)?;
    }
    table.add_all(&table! {
        "constant" => trials.iter().map(|trial| trial.settings.constant),
        "aicc" => trials.iter().map(aicc),
    }?)?;
    Ok(table)
}

fn aicc(trial: &Trial) -> f64 {
    trial.aicc.unwrap_or(MISSING)
}

pub fn title(model: &ArimaModel) -> String {
    let counts = |Order { ar, differences, ma }| format!("({ar},{differences},{ma})");
    let orders = model.orders();
    let mut title = format!("ARIMA{}", counts(orders.plain));
    if orders.seasonal != Order::default() {
        title += &format!("{}[{}]", counts(orders.seasonal), orders.period);
    }
    match &model.encoder {
        Some(_) => format!("Regression with {title} errors"),
        None if model.fit.settings.constant => format!("{title} with {}", model.constant_name()),
        None => title,
    }
}

fn preparation(model: &ArimaModel) -> String {
    let noise = &model.fit.noise;
    let gaps = noise.iter().filter(|value| value.is_nan()).count();
    let lost = noise.len().saturating_sub(gaps + model.fit.observations);
    let sentences = [
        Some(data_line(noise.len(), &model.history.calendar)),
        (gaps > 0).then(|| format!("Gaps take up {gaps} of them.")),
        (lost > 0).then(|| format!("Differencing uses up {}.", plural(lost, "value"))),
        model.transform.map(|function| {
            format!("y is the {} of the series, and forecasts are turned back.", function.name())
        }),
        model.encoder.as_ref().map(|encoder| encoder.preparation()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Over two periods or 10 lags, as Hyndman and Athanasopoulos advise, with a degree of freedom less
/// for each ar and ma term. `None` if the residuals are too few or all alike.
fn residual_test(fit: &Arima) -> Option<String> {
    let orders = &fit.settings.orders;
    let residuals: Vec<f64> = fit.residuals.iter().copied().filter(|e| !e.is_nan()).collect();
    let usual = if orders.seasonal == Order::default() { 10 } else { 2 * orders.period };
    let lags = usual.min(residuals.len() / 5).max(orders.arma_count() + 3);
    let statistic = ljung_box(&residuals, Some(lags), &Unwatched).ok()?.statistic;
    let freedom = lags - orders.arma_count();
    let p_value = significant(chi_squared_upper(statistic, freedom as f64), 4);
    Some(format!(
        "{} over {lags} lags, on {freedom} degrees of freedom (p = {p_value})",
        figure(statistic)
    ))
}
