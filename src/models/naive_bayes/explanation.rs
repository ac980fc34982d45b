//! Each input's log likelihood in each class, and their sums.

use super::Bayes;
use crate::data::{Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::posterior;
use crate::models::framework::explanation::{
    Abridged, Explanation, Row, highest_wins, leading, softmax_step,
};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;

/// The sums of this many classes are worked out on the page.
const CLASSES_WORKED: usize = 3;

pub fn explain(
    model: &Bayes,
    schema: &Schema,
    row: &Row,
    winner: usize,
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let classes = schema.target.class_names();
    let logits = model.logits(row.matrix(), monitor)?;
    let scores = logits.row(0).to_vec();
    let values = model.coded(row.matrix());
    let features = model.fit.features.iter().zip(&values);
    // A row for each term, and in it a figure for each class.
    let logs: Vec<Vec<f64>> = std::iter::once(model.fit.priors.mapv(f64::ln).to_vec())
        .chain(features.map(|(feature, &value)| feature.of(value, classes.len())))
        .collect();
    let names = || std::iter::once(Text::from("prior")).chain(model.names.iter().cloned());

    let mut steps = Explanation::default().paragraph(
        "Each class multiplies its prior by the likelihood of each of the row's values: a normal \
         density, a level's share, or a share raised to the count. Their logs are added instead.",
    );
    for class in leading(&scores, CLASSES_WORKED) {
        let mut own: Vec<f64> = logs.iter().map(|term| term[class]).collect();
        let terms = table! {
            "term" => names(),
            "likelihood" => own.iter().map(|log| log.exp()),
            "log" => own.clone(),
        }?;
        own[0] = f64::INFINITY;
        let block = Abridged::by_size(&terms, &own).adding(&["log"]).with_total("score").block();
        steps = steps.step(format!("The score of {}", classes[class]), block);
    }
    let each = |class: usize| logs.iter().map(move |term| term[class]);
    let terms = table! {
        "class" => classes.iter().flat_map(|class| vec![class.clone(); logs.len()]),
        "term" => classes.iter().flat_map(|_| names()),
        "log" => (0..classes.len()).flat_map(each),
    }?;
    let probabilities = posterior::probabilities(logits)?.row(0).to_vec();
    Ok(steps
        .part("terms", terms)
        .then(softmax_step(&classes, &scores, &probabilities)?)
        .paragraph(highest_wins(&classes, &probabilities, winner, "highest probability")))
}
