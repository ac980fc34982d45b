//! A Cox regression's summary: its coefficients, its hazard ratios, and its overall tests.

use super::CoxModel;
use crate::data::{Table, Text, table};
use crate::kernels::stats::distributions::chi_squared_upper;
use crate::models::framework::aliasing::left_out_sentence;
use crate::models::framework::generalized::ratio_table;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::figure;

/// More terms than this are not listed a second time.
const MOST_RATIOS: usize = 12;

pub fn page(model: &CoxModel) -> Result<Document> {
    let (schema, encoder, fit) = (&model.schema, model.encoder(), &model.fit);
    let sizes = format!(
        "Fitted on {} with {}: {} and {} censored. {}",
        plural(schema.rows, "row"),
        plural(encoder.inputs().len(), "input"),
        plural(model.events, "event"),
        schema.rows - model.events,
        encoder.preparation()
    );
    let mut page =
        Document::titled(format!("Cox regression: {}", schema.formula.clone().unwrap_or_default()))
            .paragraph(sizes.trim_end())
            .paragraph(left_out_sentence(&model.left_out));
    if !encoder.columns.is_empty() {
        let coefficients = model.coefficient_table()?;
        page = page.table("Log hazard ratios, with z tests and 95% intervals", &coefficients);
        if coefficients.len() <= MOST_RATIOS {
            let ratios = ratio_table(&coefficients, "hazard_ratio")?;
            page = page.table("One unit more multiplies the hazard by", &ratios);
        }
        page = page.table("Tests that no input matters", &test_table(model)?);
    }
    let [concordance, loglik, aic] = [fit.concordance, fit.loglik, model.aic()].map(figure);
    Ok(page.pairs([
        ("Concordance", format!("{concordance} (chance gives 0.5)")),
        ("Partial log-likelihood", format!("{loglik} (AIC {aic})")),
    ]))
}

/// It has no rows if there are no inputs.
pub fn test_table(model: &CoxModel) -> Result<Table> {
    let (fit, df) = (&model.fit, model.encoder().columns.len());
    let ratio = (2.0 * (fit.loglik - fit.null_loglik)).max(0.0);
    let tests = [("likelihood ratio", ratio), ("Wald", fit.wald), ("score (log-rank)", fit.score)];
    let tests = || tests.into_iter().filter(|_| df > 0);
    table! {
        "test" => tests().map(|(name, _)| Text::from(name)),
        "statistic" => tests().map(|(_, statistic)| statistic),
        "df" => tests().map(|_| df),
        "p_value" => tests().map(|(_, statistic)| chi_squared_upper(statistic, df as f64)),
    }
}
