//! The neighbours behind one rating.

use super::SIMILARITIES;
use crate::data::{Table, Tensor, table};
use crate::kernels::models::recommenders::collaborative::{
    Collaborative, Neighbour, Neighbourhood, Settings,
};
use crate::models::framework::explanation::Abridged;
use crate::models::framework::word_for;
use crate::models::recommenders::explanation::{Derivation, weighted_deviations};
use crate::models::recommenders::interactions::Interactions;
use crate::models::recommenders::{Pair, Side, noun_for};
use crate::runtime::{Result, record};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::figure;

pub fn of(fit: &Collaborative, interactions: &Interactions, pair: Pair) -> Result<Derivation> {
    let (side, found) = (fit.settings.neighbours, fit.neighbourhood(pair));
    let (noun, neighbours) = (noun_for(side), neighbour_table(fit, interactions, &found)?);
    let page = Document::default().paragraph(selection(fit.settings, &found));
    let mean = found.mean;
    let weighted_sum: f64 = neighbours.numbers("weighted")?.iter().sum();
    let weight: f64 = found.neighbours.iter().map(|other| other.similarity.abs()).sum();
    // Similarities of both signs do not add up to the divisor.
    let has_opposites = found.neighbours.iter().any(|other| other.similarity < 0.0);
    let added: &[&str] = if has_opposites { &["weighted"] } else { &["similarity", "weighted"] };
    let page = match weight > 0.0 {
        true => page
            .heading("Neighbours, the most similar first")
            .with(Abridged::head(&neighbours).adding(added).with_total("sum").block())
            .paragraph(
                "`common` counts the ratings that the similarity rests on. A deviation is the \
                 rating less the neighbour's own mean, and `weighted` is similarity × deviation.",
            )
            .verbatim(weighted_deviations(
                &format!("{noun}'s mean + Σ weighted / Σ |similarity|"),
                mean,
                weighted_sum,
                weight,
            )),
        false => page.paragraph(format!("That leaves the {noun}'s mean, {}.", figure(mean))),
    };
    let parts = record! {"mean" => mean, "neighbors" => neighbours};
    Ok(Derivation::new(page, parts, found.prediction))
}

/// How the neighbours were chosen.
fn selection(settings: Settings, found: &Neighbourhood) -> String {
    let pool = match settings.neighbours {
        Side::Users => format!("The item was rated by {}", plural(found.candidates, "other user")),
        Side::Items => format!("The user has rated {}", plural(found.candidates, "other item")),
    };
    let threshold = format!(
        "a similarity ({}) above {} with this {}",
        word_for(&SIMILARITIES, &settings.similarity),
        figure(settings.min_similarity),
        noun_for(settings.neighbours)
    );
    match found.neighbours.len() {
        0 if found.candidates == 0 => format!("{pool}."),
        0 => format!("{pool}, and none has {threshold}."),
        k if settings.k == Some(k) => {
            format!("{pool}. Of those with {threshold}, k = {k} keeps the most similar.")
        }
        count => format!("{pool}. Those with {threshold} are the neighbours: {count} in all."),
    }
}

fn neighbour_table(
    fit: &Collaborative,
    interactions: &Interactions,
    found: &Neighbourhood,
) -> Result<Table> {
    let (side, neighbours) = (fit.settings.neighbours, &found.neighbours);
    let column = |read: fn(&Neighbour) -> f64| neighbours.iter().map(read).collect::<Vec<f64>>();
    let codes: Vec<u32> = neighbours.iter().map(|other| other.code).collect();
    let mut table =
        Table::new([(noun_for(side), Tensor::from(interactions.ids(side).cells.take(&codes)))])?;
    table.add_all(&table! {
        "common" => codes.iter().map(|&other| fit.common_ratings(found.own, other) as f64).collect::<Vec<f64>>(),
        "similarity" => column(|other| other.similarity),
        "rating" => column(|other| other.rating),
        "mean" => column(|other| other.mean),
        "deviation" => column(|other| other.rating - other.mean),
        "weighted" => column(|other| other.similarity * (other.rating - other.mean)),
    }?)?;
    Ok(table)
}
