//! A GLM's summary: its equation, its coefficients and their ratios, and how well its family fits.

use super::LogLinear;
use crate::kernels::models::glm::log_link::{Fit, Kind};
use crate::kernels::stats::distributions::chi_squared_upper;
use crate::models::framework::aliasing::left_out_sentence;
use crate::models::framework::generalized::{full_equation, ratio_table};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, significant};

/// Counts are called overdispersed from this dispersion up, if chance would rarely give so much.
const NOTABLE_DISPERSION: f64 = 1.1;
const RARELY: f64 = 0.01;
/// More terms than this are not listed a second time.
const MOST_RATIOS: usize = 12;

pub fn page(model: &LogLinear, schema: &Schema) -> Result<Document> {
    let (fit, encoder) = (&model.fit, &schema.encoder);
    let left = format!("log(mean {})", schema.target.column);
    let tests = if model.freedom().is_some() { "t" } else { "z" };
    let coefficients = model.coefficient_table(schema)?;
    let mut page = Document::default()
        .paragraph(left_out_sentence(&model.left_out))
        .paragraph(full_equation(&left, &fit.coefficients.to_vec(), encoder))
        .table(format!("Coefficients, with {tests} tests and 95% intervals"), &coefficients);
    if (1..=MOST_RATIOS).contains(&encoder.columns.len()) {
        let slopes = Vec::from_iter(u32::from(encoder.intercept)..coefficients.len() as u32);
        let ratios = ratio_table(&coefficients.take(&slopes), "ratio")?;
        page = page.table("One unit more multiplies the mean by", &ratios);
    }
    Ok(page.pairs(lines(model)).paragraph(warning(model)))
}

fn lines(model: &LogLinear) -> Vec<(&'static str, String)> {
    let fit = &model.fit;
    let [deviance, null, loglik, aic, bic] =
        [fit.deviance, fit.null_deviance, fit.loglik, fit.aic, model.bic()].map(figure);
    let freedom = plural(fit.freedom, "degree");
    let mut lines = vec![(
        "Deviance",
        format!("{deviance} on {freedom} of freedom ({null} without the inputs)"),
    )];
    let role = match (model.kind, model.mean_weight) {
        (Kind::Gamma, None) => "the variance is dispersion × mean²",
        (Kind::Gamma, Some(_)) => "the variance is dispersion × mean² / weight",
        (_, None) => "the family expects about 1",
        (_, Some(_)) => "the family expects about the mean weight",
    };
    lines.extend(
        (fit.freedom > 0).then(|| ("Dispersion", format!("{} ({role})", figure(fit.dispersion)))),
    );
    let variance = |theta| format!("{} (the variance is mean + mean² / theta)", figure(theta));
    lines.extend(fit.theta.map(|theta| ("Theta", variance(theta))));
    lines.push(("Log-likelihood", format!("{loglik} (AIC {aic}, BIC {bic})")));
    lines.extend(model.mean_weight.map(|weight| ("Mean weight", figure(weight))));
    lines
}

fn warning(model: &LogLinear) -> String {
    let Fit { dispersion, freedom, theta, .. } = model.fit;
    let dispersion = dispersion / model.mean_weight.unwrap_or(1.0);
    let is_beyond_chance = chi_squared_upper(dispersion * freedom as f64, freedom as f64) < RARELY;
    match model.kind {
        Kind::Poisson if dispersion >= NOTABLE_DISPERSION && is_beyond_chance => format!(
            "The counts are overdispersed: they vary {} times as much as a Poisson's. So the \
             standard errors should be about {} times as large, and the p-values are too small. \
             Try `family = \"negative_binomial\"`.",
            significant(dispersion, 3),
            significant(dispersion.sqrt(), 3)
        ),
        _ if theta == Some(f64::INFINITY) => {
            "The counts vary no more than a Poisson's, so this is the Poisson fit.".to_owned()
        }
        _ => String::new(),
    }
}
