//! Each class's discriminant score for one row, and the decision that follows.

use ndarray::{Array2, aview1};

use super::{Linear, Options, Quadratic};
use crate::data::{Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::posterior;
use crate::models::framework::explanation::{
    Abridged, Explanation, Row, Sums, class_sums, highest_wins, softmax_step,
};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;

pub fn linear(
    model: &Linear,
    schema: &Schema,
    row: &Row,
    winner: usize,
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let (functions, classes) = (&model.fit.functions, schema.target.class_names());
    let scores = functions.apply(row.matrix(), monitor)?.row(0).to_vec();
    let sums = Sums {
        owners: ("class", &classes),
        constants: Some(("intercept", functions.constants().to_vec())),
        names: schema.encoder.names(),
        values: row.cells(),
        weights: functions.weights.view(),
    };
    let logits = model.fit.logits(row.matrix(), monitor)?;
    Ok(Explanation::default()
        .paragraph(
            "Each class scores the row with its classification function, whose intercept includes \
             the log of the class's prior.",
        )
        .then(class_sums(&sums, &scores, |class| format!("The score of {class}"))?)
        .then(decision(&model.options, &classes, &scores, logits, winner)?))
}

pub fn quadratic(
    model: &Quadratic,
    schema: &Schema,
    row: &Row,
    winner: usize,
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let (fit, classes) = (&model.fit, schema.target.class_names());
    let logits = fit.logits(row.matrix(), monitor)?;
    let scores = logits.row(0).to_vec();
    let terms = table! {
        "class" => classes.clone(),
        "prior" => fit.priors.to_vec(),
        "log_determinant" => fit.log_determinants.to_vec(),
        "squared_distance" => fit.shapes.squared_distances(row.matrix(), monitor)?,
        "score" => scores.clone(),
    }?;
    let heading = "Scores: log(prior) − log_determinant / 2 − squared_distance / 2";
    Ok(Explanation::default()
        .paragraph(
            "Each class measures the row's distance from its mean in units of its own covariance, \
             which is Mahalanobis's distance. The determinant of that covariance is what a class \
             pays for being spread out.",
        )
        .step(heading, Abridged::by_rank(&terms, &scores).block())
        .part("terms", terms)
        .then(decision(&model.options, &classes, &scores, logits, winner)?))
}

fn decision(
    options: &Options,
    classes: &[Text],
    scores: &[f64],
    logits: Array2<f64>,
    winner: usize,
) -> Result<Explanation> {
    let probabilities = posterior::probabilities(logits)?.row(0).to_vec();
    let steps = softmax_step(classes, scores, &probabilities)?;
    let Some(costs) = &options.costs else {
        return Ok(steps.paragraph(highest_wins(
            classes,
            &probabilities,
            winner,
            "highest probability",
        )));
    };
    let expected = aview1(&probabilities).dot(costs);
    let table =
        table! {"prediction" => classes.iter().cloned(), "expected_cost" => expected.to_vec()}?;
    let heading =
        "Expected cost: each class's probability × the cost of this prediction for it, summed";
    Ok(steps
        .step(heading, Abridged::by_rank(&table, &(-&expected).to_vec()).block())
        .paragraph(highest_wins(classes, &expected.to_vec(), winner, "lowest expected cost"))
        .part("costs", table))
}
