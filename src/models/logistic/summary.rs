//! A logistic regression's summary: its equation, its coefficients, and its deviance.

use super::{LOSS, LogisticRegression};
use crate::data::{Table, table};
use crate::models::framework::aliasing::left_out_sentence;
use crate::models::framework::generalized::full_equation;
use crate::models::framework::penalties::PenaltyPath;
use crate::models::framework::supervised::Schema;
use crate::models::framework::{selection, summary};
use crate::runtime::Result;
use crate::view::Document;
use crate::view::figures::figure;

/// A longer table leaves out the terms that the lasso has set to 0.
const MOST_WITH_ZEROS: usize = 15;

pub fn page(model: &LogisticRegression, schema: &Schema) -> Result<Document> {
    let (classes, fit) = (schema.target.class_names(), &model.fit);
    let left_out = left_out_sentence(model.left_out.as_deref().unwrap_or_default());
    let mut page = Document::default().paragraph(left_out);
    if classes.len() == 2 {
        let left = format!("log odds of {}", classes[model.positive]);
        let coefficients = model.coefficients().row(0).to_vec();
        page = page.paragraph(full_equation(&left, &coefficients, &schema.encoder));
    }
    if let Some(steps) = &model.steps {
        page = page.table(selection::heading(steps), steps);
    }
    let (detail, coefficients) = shown_coefficients(model, schema)?;
    let heading = format!("Log odds against {}{detail}", classes[1 - model.positive]);
    let [deviance, null] = [fit.loglik, fit.null_loglik].map(|loglik| figure(-2.0 * loglik));
    let mut lines = vec![
        ("Deviance", format!("{deviance} ({null} without the inputs)")),
        ("Log-likelihood", figure(fit.loglik)),
    ];
    let penalties = (model.ridge, model.lasso.unwrap_or(0.0));
    if penalties != (0.0, 0.0) {
        lines.extend(PenaltyPath::lines(&model.path, penalties, LOSS));
    } else if model.is_firth == Some(true) {
        lines.push(("Penalty", "Firth's, which the figures above do not include".to_owned()));
    } else {
        lines.push(("AIC", figure(fit.aic)));
    }
    let counted = |weight| format!("they count as {} rows in all", figure(weight));
    lines.extend(model.weight.map(|weight| ("Weights", counted(weight))));
    Ok(page.table(heading, &coefficients).pairs(lines))
}

/// With the end of their heading.
fn shown_coefficients(model: &LogisticRegression, schema: &Schema) -> Result<(String, Table)> {
    let table = coefficient_table(model, schema)?;
    let kept = (0..).zip(&model.fit.coefficients).filter(|(_, estimate)| **estimate != 0.0);
    let kept: Vec<u32> = kept.map(|(position, _)| position).collect();
    Ok(match table.len() - kept.len() {
        _ if model.fit.standard_errors.is_some() => {
            (", with z tests and 95% intervals".to_owned(), table)
        }
        zeros @ 1.. if table.len() > MOST_WITH_ZEROS => {
            (format!(", without the {zeros} of 0"), table.take(&kept))
        }
        _ => (String::new(), table),
    })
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
