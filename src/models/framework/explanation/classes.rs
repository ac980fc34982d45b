//! The steps that classifiers share: from scores to probabilities, and from those to a class.

use super::{Abridged, Explanation, Sums, leading};
use crate::data::{Text, table};
use crate::kernels::stats::descriptive::extent;
use crate::runtime::Result;
use crate::syntax::list;

/// The scores of this many classes are worked out on the page.
const CLASSES_WORKED: usize = 3;

/// Works through the sums of the classes with the highest `scores`.
pub fn class_sums(
    sums: &Sums,
    scores: &[f64],
    heading: impl Fn(&Text) -> String,
) -> Result<Explanation> {
    let steps = sums.steps(&leading(scores, CLASSES_WORKED), heading, "score")?;
    Ok(steps.paragraph(match scores.len() > CLASSES_WORKED {
        true => "Those are the highest scores. The others are found in the same way.",
        false => "",
    }))
}

/// Its part `classes` is a table `class score relative probability`.
pub fn softmax_step(names: &[Text], scores: &[f64], probabilities: &[f64]) -> Result<Explanation> {
    let highest = extent(probabilities).1;
    let classes = table! {
        "class" => names.iter().cloned(),
        "score" => scores.iter().copied(),
        "relative" => probabilities.iter().map(|probability| probability / highest),
        "probability" => probabilities.iter().copied(),
    }?;
    let shown = Abridged::by_rank(&classes, scores).adding(&["relative", "probability"]);
    let heading = "Probabilities: relative = exp(score − highest score), as a share of their sum";
    Ok(Explanation::default()
        .step(heading, shown.with_total("sum").block())
        .part("classes", classes))
}

/// A sentence on why `winner` won, by a `merit` such as "highest probability" or in a tie.
pub fn highest_wins(names: &[Text], values: &[f64], winner: usize, merit: &str) -> String {
    let tied = names.iter().zip(values).filter(|(_, value)| **value == values[winner]);
    let tied: Vec<String> = tied.map(|(name, _)| name.to_string()).collect();
    match tied.len() {
        0 | 1 => format!("The class with the {merit} is {}.", names[winner]),
        _ => format!(
            "The classes {} share the {merit}, and a tie goes to the earliest.",
            list(tied.into_iter())
        ),
    }
}
