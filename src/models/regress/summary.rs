//! A linear regression's summary: its equation, its coefficients, and how well it fits.

use super::{Method, Regression};
use crate::data::Table;
use crate::data::number::exact;
use crate::kernels::models::regress::Inference;
use crate::models::framework::aliasing::left_out_sentence;
use crate::models::framework::penalties::PenaltyPath;
use crate::models::framework::selection::heading;
use crate::models::framework::summary::equation;
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, significant};

/// A longer table leaves out the terms that the lasso has set to 0.
const MOST_WITH_ZEROS: usize = 15;

type Line = (&'static str, String);

pub fn page(model: &Regression, schema: &Schema) -> Result<Document> {
    let (encoder, target) = (&schema.encoder, schema.target.label());
    let terms = encoder.terms();
    let kept = kept_terms(model, schema);
    let (estimates, terms): (Vec<_>, Vec<_>) = kept
        .iter()
        .map(|&at| (model.coefficients[at as usize], terms[at as usize].clone()))
        .unzip();
    let mut equation = equation(&target, &estimates, &terms, encoder.intercept);
    if !equation.is_empty() {
        let offsets = encoder.variables.iter().filter(|variable| variable.is_offset());
        equation.extend(offsets.map(|offset| format!(" + {}", offset.factor)));
    }
    let left_out = left_out_sentence(model.left_out.as_deref().unwrap_or_default());
    let mut page = Document::default().paragraph(left_out).paragraph(equation);
    if let Some(steps) = &model.steps {
        page = page.table(heading(steps), steps);
    }
    let (heading, coefficients) = coefficients(model, schema, &kept)?;
    let page = page.table(heading, &coefficients);
    let r2 = (if model.is_centred(schema) { "R²" } else { "Uncentred R²" }, figure(model.r2));
    Ok(page.pairs(match &model.method {
        Method::LeastSquares(inference) => {
            least_squares(r2, inference, model.f_test(inference, schema))
        }
        Method::Penalized { ridge, lasso, path } => {
            [vec![r2], PenaltyPath::lines(path, (*ridge, *lasso), "mse")].concat()
        }
        Method::PartialLeastSquares { components } => {
            let components = plural(*components, "component");
            vec![r2, ("Partial least squares", format!("{components} of the standardised inputs"))]
        }
        Method::Descent { rate, batch, history } => {
            [vec![r2], descent(*rate, *batch, history)].concat()
        }
    }))
}

/// All but those that the lasso has set to 0.
fn kept_terms(model: &Regression, schema: &Schema) -> Vec<u32> {
    let is_lasso = matches!(model.method, Method::Penalized { lasso, .. } if lasso > 0.0);
    let is_kept = |&(term, estimate): &(u32, &f64)| {
        !is_lasso || *estimate != 0.0 || term == 0 && schema.encoder.intercept
    };
    (0..).zip(&model.coefficients).filter(is_kept).map(|(term, _)| term).collect()
}

/// With its heading.
fn coefficients(model: &Regression, schema: &Schema, kept: &[u32]) -> Result<(String, Table)> {
    let table = model.coefficient_table(schema)?;
    Ok(match &model.method {
        Method::LeastSquares(fit) => {
            let robust = if fit.sandwich.is_some() { " from robust (HC3) errors" } else { "" };
            (format!("Coefficients, with t tests and 95% intervals{robust}"), table)
        }
        _ if table.len() > MOST_WITH_ZEROS && kept.len() < table.len() => {
            let zeros = table.len() - kept.len();
            (format!("Coefficients, without the {zeros} of 0"), table.take(kept))
        }
        _ => ("Coefficients".to_owned(), table),
    })
}

fn least_squares((label, r2): Line, fit: &Inference, (tested, p_value): (usize, f64)) -> Vec<Line> {
    let [adjusted, sigma, f] = [fit.adj_r2, fit.sigma, fit.f].map(figure);
    let [loglik, aic, bic] = [fit.loglik, fit.aic, fit.bic].map(figure);
    let test = format!("{f} on {tested} and {} (p = {})", fit.freedom, significant(p_value, 4));
    let mut lines = vec![
        (label, format!("{r2} (adjusted {adjusted})")),
        ("Residual sd", format!("{sigma} on {} of freedom", plural(fit.freedom, "degree"))),
    ];
    lines.extend(
        (tested > 0).then_some((if fit.sandwich.is_some() { "Robust F" } else { "F" }, test)),
    );
    lines.push(("Log-likelihood", format!("{loglik} (AIC {aic}, BIC {bic})")));
    lines
}

fn descent(rate: Option<f64>, batch: Option<usize>, history: &[f64]) -> Vec<Line> {
    let rate = rate
        .map_or("along conjugate directions".to_owned(), |rate| format!("at rate {}", exact(rate)));
    let batch = batch.map_or(String::new(), |batch| format!(", each on {}", plural(batch, "row")));
    vec![
        ("Gradient descent", format!("{} {rate}{batch}", plural(history.len(), "step"))),
        ("Final mse", history.last().map_or(String::new(), |&mse| figure(mse))),
    ]
}
