//! A linear regression's summary: its equation, its coefficients, and how well it fits.

use super::{Method, Regression, f_p_value};
use crate::data::number::exact;
use crate::kernels::models::regress::Inference;
use crate::models::framework::summary::equation;
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, significant};

type Lines = Vec<(&'static str, String)>;

pub fn page(model: &Regression, schema: &Schema) -> Result<Document> {
    let (encoder, target) = (&schema.encoder, schema.target.label());
    let equation = equation(&target, &model.coefficients, &encoder.terms(), encoder.intercept);
    let mut page = Document::default().paragraph(equation);
    if let Some(steps) = &model.steps {
        page = page.table("Selection by AIC", steps);
    }
    let tests = if model.inference().is_some() { ", with t tests and 95% intervals" } else { "" };
    let page = page.table(format!("Coefficients{tests}"), &model.coefficient_table(schema)?);
    let r2 = ("R²", figure(model.r2));
    Ok(page.pairs(match &model.method {
        Method::LeastSquares(inference) => least_squares(model.r2, inference),
        Method::Penalized { ridge, lasso } => {
            let [ridge, lasso] = [*ridge, *lasso].map(exact);
            vec![r2, ("Penalty", format!("ridge {ridge}, lasso {lasso}, on standardised inputs"))]
        }
        Method::Descent { rate, batch, history } => {
            [vec![r2], descent(*rate, *batch, history)].concat()
        }
    }))
}

fn least_squares(r2: f64, fit: &Inference) -> Lines {
    let [r2, adjusted, sigma, f] = [r2, fit.adj_r2, fit.sigma, fit.f].map(figure);
    let [loglik, aic, bic] = [fit.loglik, fit.aic, fit.bic].map(figure);
    let (terms, p_value) = (fit.vif.len(), significant(f_p_value(fit), 4));
    vec![
        ("R²", format!("{r2} (adjusted {adjusted})")),
        ("Residual sd", format!("{sigma} on {} of freedom", plural(fit.freedom, "degree"))),
        ("F", format!("{f} on {terms} and {} (p = {p_value})", fit.freedom)),
        ("Log-likelihood", format!("{loglik} (AIC {aic}, BIC {bic})")),
    ]
}

fn descent(rate: Option<f64>, batch: Option<usize>, history: &[f64]) -> Lines {
    let rate = rate
        .map_or("along conjugate directions".to_owned(), |rate| format!("at rate {}", exact(rate)));
    let batch = batch.map_or(String::new(), |batch| format!(", each on {}", plural(batch, "row")));
    vec![
        ("Gradient descent", format!("{} {rate}{batch}", plural(history.len(), "step"))),
        ("Final mse", history.last().map_or(String::new(), |&mse| figure(mse))),
    ]
}
