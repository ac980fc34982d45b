//! A logistic regression's summary: its equation, its coefficients, and its deviance.

use super::LogisticRegression;
use crate::data::number::exact;
use crate::data::{Table, table};
use crate::models::framework::aliasing::left_out_sentence;
use crate::models::framework::summary::{self, equation};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::view::Document;
use crate::view::figures::figure;

pub fn page(model: &LogisticRegression, schema: &Schema) -> Result<Document> {
    let (classes, encoder, fit) = (schema.target.class_names(), &schema.encoder, &model.fit);
    let left_out = left_out_sentence(model.left_out.as_deref().unwrap_or_default());
    let mut page = Document::default().paragraph(left_out);
    if classes.len() == 2 {
        let left = format!("log odds of {}", classes[model.positive]);
        let coefficients = model.coefficients().row(0).to_vec();
        page = page.paragraph(equation(&left, &coefficients, &encoder.terms(), encoder.intercept));
    }
    if let Some(steps) = &model.steps {
        page = page.table("Selection by AIC", steps);
    }
    let tests = if model.ridge > 0.0 { "" } else { ", with z tests and 95% intervals" };
    let heading = format!("Log odds against {}{tests}", classes[1 - model.positive]);
    let [deviance, null] = [fit.loglik, fit.null_loglik].map(|loglik| figure(-2.0 * loglik));
    let last = if model.ridge > 0.0 {
        ("Penalty", format!("ridge {}, on standardised inputs", exact(model.ridge)))
    } else if model.is_firth == Some(true) {
        ("Penalty", "Firth's, which the figures above do not include".to_owned())
    } else {
        ("AIC", figure(fit.aic))
    };
    Ok(page.table(heading, &coefficient_table(model, schema)?).pairs([
        ("Deviance", format!("{deviance} ({null} without the inputs)")),
        ("Log-likelihood", figure(fit.loglik)),
        last,
    ]))
}

pub fn coefficient_table(model: &LogisticRegression, schema: &Schema) -> Result<Table> {
    let (terms, classes) = (schema.encoder.terms(), schema.target.class_names());
    let estimates: Vec<f64> = model.coefficients().into_iter().collect();
    let all_terms = terms.iter().cycle().take(estimates.len()).cloned().collect();
    let figures = match &model.fit.standard_errors {
        Some(errors) => {
            let errors = Vec::from_iter(errors.iter().copied());
            summary::coefficient_table(all_terms, &estimates, &errors, None)?
        }
        None => table! {"term" => all_terms, "estimate" => estimates}?,
    };
    if classes.len() == 2 {
        return Ok(figures);
    }
    let owners = classes[1..].iter().flat_map(|class| vec![class.clone(); terms.len()]);
    let mut table = table! {"class" => owners}?;
    table.add_all(&figures)?;
    Ok(table)
}
