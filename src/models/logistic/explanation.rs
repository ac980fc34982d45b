//! A logistic regression's way from one row to its probabilities.

use ndarray::Axis;

use super::LogisticRegression;
use crate::data::design::Response;
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::explanation::{
    Explanation, Row, Sums, class_sums, highest_wins, softmax_step,
};
use crate::models::framework::generalized::row_sum;
use crate::models::framework::supervised::{Estimator, Schema};
use crate::runtime::{Result, Verb};
use crate::view::figures::figure;

pub fn of(
    model: &LogisticRegression,
    schema: &Schema,
    row: &Row,
    response: &Response,
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let (classes, winner) = (schema.target.class_names(), response.codes()[0] as usize);
    let of_row = |verb| model.matrix(verb, row.matrix(), monitor).map(|all| all.row(0).to_vec());
    let (scores, probabilities) = (of_row(Verb::Scores)?, of_row(Verb::Probability)?);
    let steps = match classes.len() {
        2 => odds_step(model, schema, row, &probabilities)?,
        _ => class_steps(model, schema, row, &scores)?.then(softmax_step(
            &classes,
            &scores,
            &probabilities,
        )?),
    };
    Ok(steps.paragraph(highest_wins(&classes, &probabilities, winner, "highest probability")))
}

/// Of two classes.
fn odds_step(
    model: &LogisticRegression,
    schema: &Schema,
    row: &Row,
    probabilities: &[f64],
) -> Result<Explanation> {
    let sum = row_sum(&schema.encoder, row, &model.coefficients().row(0).to_vec())?;
    let classes = schema.target.class_names();
    let (class, other) = (&classes[model.positive], &classes[1 - model.positive]);
    let probability = probabilities[model.positive];
    // The other's own figure, since 1 less a probability near 1 is mostly rounding.
    let [exponent, own, rest] =
        [0.0 - sum.total, probability, probabilities[1 - model.positive]].map(figure);
    let heading = format!("The log odds of {class}: each term's value × its weight");
    let sigmoid = format!("1 / (1 + exp({exponent})) = {own}");
    Ok(Explanation::default()
        .step(heading, sum.block("log odds"))
        .paragraph(format!(
            "The probability of {class} is {sigmoid}, which leaves {rest} for {other}."
        ))
        .part("terms", sum.terms)
        .part("log_odds", sum.total)
        .part("probability", probability))
}

/// Of three classes or more.
fn class_steps(
    model: &LogisticRegression,
    schema: &Schema,
    row: &Row,
    scores: &[f64],
) -> Result<Explanation> {
    let (encoder, classes) = (&schema.encoder, schema.target.class_names());
    let (intercepts, weights) =
        model.fit.coefficients.view().split_at(Axis(1), usize::from(encoder.intercept));
    let sums = Sums {
        owners: ("class", &classes[1..]),
        constants: encoder.intercept.then(|| ("intercept", intercepts.column(0).to_vec())),
        names: encoder.names(),
        values: row.cells(),
        weights,
    };
    let baseline =
        format!("A class's score is its log odds against {}, whose own score is 0.", classes[0]);
    let steps = class_sums(&sums, &scores[1..], |class| format!("The score of {class}"))?;
    Ok(Explanation::default().paragraph(baseline).then(steps))
}
