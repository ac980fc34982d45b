//! One row's neighbours, and their votes or their mean.

use super::{NearestNeighbors, Outcomes, WEIGHTINGS};
use crate::data::{Table, Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::distances::Metric;
use crate::kernels::geometry::neighbors::{Neighbors, TIE, Weighting};
use crate::models::framework::explanation::{Abridged, Explanation, Row};
use crate::models::framework::supervised::Schema;
use crate::models::framework::word_for;
use crate::runtime::Result;
use crate::syntax::{list, plural};
use crate::view::figures::{figure, percent};

pub fn explain(
    model: &NearestNeighbors,
    schema: &Schema,
    row: &Row,
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let found = model.index.nearest(row.matrix(), model.k, monitor)?;
    let (rows, weights) = (found.rows.row(0), found.weights(model.weighting).row(0).to_vec());
    let mut neighbours = table! {"row" => rows.to_vec(), "distance" => found.distances.row(0).to_vec(), "weight" => weights.clone()}?;
    let heading =
        format!("The nearest {}, {}", plural(model.k, "training row"), weighting(model, &found));
    let steps = distance_step(model, schema, row, &found)?;
    let steps = match &model.outcomes {
        Outcomes::Classes { labels, .. } => {
            let names = schema.target.class_names();
            neighbours.add_all(
                &table! {"class" => rows.iter().map(|&row| names[labels[row]].clone())}?,
            )?;
            steps
                .step(heading, Abridged::head(&neighbours).adding(&["weight"]).block())
                .then(vote(model, &found, labels, &names)?)
        }
        Outcomes::Numbers(values) => {
            neighbours.add_all(&table! {
                "target" => rows.iter().map(|&row| values[row]),
                "contribution" => rows.iter().zip(&weights).map(|(&row, weight)| weight * values[row]),
            }?)?;
            let shown =
                Abridged::head(&neighbours).adding(&["weight", "contribution"]).with_total("sum");
            steps.step(heading, shown.block()).paragraph(format!(
                "Each contributes its weight × its {}, so the sum is their weighted mean.",
                schema.target.label()
            ))
        }
    };
    Ok(steps.part("neighbors", neighbours))
}

fn weighting(model: &NearestNeighbors, found: &Neighbors) -> String {
    match model.weighting {
        Weighting::Uniform => "with equal weights".to_owned(),
        Weighting::Inverse | Weighting::InverseSquare if found.distances[[0, 0]] == 0.0 => {
            "of which those at distance 0 take all the weight".to_owned()
        }
        other => format!("with weights {}, as shares of their sum", word_for(&WEIGHTINGS, &other)),
    }
}

/// How one distance comes about: the first that is not 0, if there is one.
fn distance_step(
    model: &NearestNeighbors,
    schema: &Schema,
    row: &Row,
    found: &Neighbors,
) -> Result<Explanation> {
    let rank = found.distances.iter().position(|&distance| distance > 0.0).unwrap_or(0);
    let (position, distance) = (found.rows[[0, rank]], figure(found.distances[[0, rank]]));
    let other = model.index.rows().row(position).to_vec();
    let (name, part, rule): (_, fn(f64, f64) -> f64, _) = match model.index.metric() {
        Metric::Euclidean => (
            "squared_gap",
            |a, b| (a - b).powi(2),
            "Euclidean distance is the square root of that sum",
        ),
        Metric::Manhattan => ("gap", |a, b| (a - b).abs(), "Manhattan distance is that sum"),
        Metric::Cosine => (
            "product",
            |a, b| a * b + 0.0,
            "cosine distance is 1 less that sum over the lengths of both rows",
        ),
        Metric::Correlation => (
            "product",
            |a, b| a * b + 0.0,
            "correlation distance is 1 less the correlation of those two columns",
        ),
    };
    let parts: Vec<f64> = row.cells().iter().zip(&other).map(|(&a, &b)| part(a, b)).collect();
    let table: Table = table! {"input" => schema.encoder.names(), "this_row" => row.cells().to_vec(), "neighbor" => other, name => parts.clone()}?;
    let shown = Abridged::by_size(&table, &parts)
        .adding(std::slice::from_ref(&name))
        .with_total("sum")
        .block();
    Ok(Explanation::default()
        .step(format!("The distance to one neighbour, training row {position}"), shown)
        .paragraph(format!("The {rule}: {distance}.")))
}

fn vote(
    model: &NearestNeighbors,
    found: &Neighbors,
    labels: &[usize],
    names: &[Text],
) -> Result<Explanation> {
    let proportions = found.proportions(labels, names.len(), model.weighting).row(0).to_vec();
    let winner = found.winners(labels, names.len(), model.weighting)[0];
    let mut counts = vec![0usize; names.len()];
    found.rows.iter().for_each(|&row| counts[labels[row]] += 1);
    let votes = table! {"class" => names.iter().cloned(), "neighbors" => counts, "share" => proportions.clone()}?;
    let tied = names
        .iter()
        .zip(&proportions)
        .filter(|(_, proportion)| **proportion >= proportions[winner] - TIE);
    let tied: Vec<String> = tied.map(|(name, _)| name.to_string()).collect();
    let (class, proportion) = (&names[winner], percent(proportions[winner]));
    Ok(Explanation::default()
        .step(
            "The vote",
            Abridged::by_rank(&votes, &proportions).adding(&["neighbors", "share"]).block(),
        )
        .paragraph(match tied.len() {
            1 => format!("The class with the most weight is {class}, with {proportion}."),
            _ => format!(
                "The classes {} tie at {proportion}. Of those, {class} has the nearest member.",
                list(tied.into_iter())
            ),
        })
        .part("votes", votes))
}
