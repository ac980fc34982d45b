//! A GLM's way from one row to its mean, and its own charts.

use super::LogLinear;
use super::fitting::check_outcomes;
use crate::kernels::models::glm::log_link::Kind;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::generalized::row_sum;
use crate::models::framework::pictures::{self, Predictor};
use crate::models::framework::supervised::{Estimator, Schema, Supervised};
use crate::runtime::{Call, Result};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint};
use crate::view::figures::figure;

pub fn explain(model: &LogLinear, schema: &Schema, row: &Row, mean: f64) -> Result<Explanation> {
    let sum = row_sum(&schema.encoder, row, &model.fit.coefficients.to_vec())?;
    let dispersion = if model.kind == Kind::Gamma { model.fit.dispersion } else { 1.0 };
    let sd = (dispersion * model.distribution().variance(mean)).sqrt();
    let [log_mean, mean, sd] = [sum.total, mean, sd].map(figure);
    Ok(Explanation::default()
        .step("The log of the mean: each term's value × its weight", sum.block("log mean"))
        .paragraph(format!(
            "The mean is exp({log_mean}) = {mean}. By this family, such rows scatter about it \
             with an sd of {sd}."
        ))
        .part("terms", sum.terms)
        .part("log_mean", sum.total))
}

/// Plain residuals fan out by design. These are as wide at every mean, if the family is right.
pub fn draw_residuals(model: &Supervised<LogLinear>, call: &Call) -> Result<Chart> {
    let (shown, name) = (model.shown(call)?, &model.schema.target.column);
    let means = model.estimator.predict(shown.x.view(), &*call.task())?.numbers().to_vec();
    let (actual, mut residuals) = (shown.amounts(), vec![0.0; means.len()]);
    call.about("data", check_outcomes(&actual, model.estimator.kind, name))?;
    model.estimator.distribution().unit_deviances(&actual, &means, &mut residuals);
    for ((residual, actual), mean) in residuals.iter_mut().zip(&actual).zip(&means) {
        *residual = residual.sqrt() * (actual - mean).signum();
    }
    Ok(Chart::new(Axis::linear(format!("fitted {name}")), Axis::linear("deviance residual"))
        .titled(format!("{}: residuals", model.caption()))
        .with(Layer::new(Mark::Horizontal(0.0), Paint::Muted))
        .with(Layer::points(means, residuals)))
}

pub fn draw_terms(model: &Supervised<LogLinear>, call: &Call) -> Result<Figure> {
    let fit = &model.estimator.fit;
    let predictor = Predictor {
        label: format!("log(mean {})", model.schema.target.column),
        coefficients: &fit.coefficients.to_vec(),
        covariance: Some(fit.covariance.matrix()),
        freedom: model.estimator.freedom(),
    };
    pictures::terms(&model.caption(), &model.shown(call)?, &predictor, call.monitor())
}
