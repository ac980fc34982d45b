//! `explain` for every recommender: the pair, the method's own steps, fallbacks and clipping.

use super::ids::{Ids, UNKNOWN};
use super::interactions::Interactions;
use super::verbs::{Asked, pairs_table};
use super::{Pair, Recommender, is_known};
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::explanation::Explanation;
use crate::runtime::{Call, Record, Result, Value, record};
use crate::syntax::{error, plural};
use crate::view::Document;
use crate::view::figures::figure;

/// How a rating or a score came about.
pub struct Derivation {
    pub steps: Explanation,
    /// What the steps come to.
    pub result: f64,
}

pub fn explain(model: &Recommender, call: &Call) -> Result<Value> {
    let (interactions, monitor) = (&*model.interactions, call.task());
    let (table, _) = pairs_table(model, call, "row")?;
    if table.len() != 1 {
        let error = error!("`explain` takes one row, but got {}", plural(table.len(), "row"));
        return Err(call.blame("row", error.hint("choose one, as in `test[0]`")));
    }
    let asked = call.about("row", Asked::in_table(model, &table))?;
    for (cells, Ids { column, .. }) in
        [(asked.users, &interactions.users), (asked.items, &interactions.items)]
    {
        if cells.is_missing(0) {
            let error = error!("this row's `{column}` is missing, so it has no prediction");
            return Err(call.blame("row", error.hint("name both a user and an item")));
        }
    }
    let Derivation { steps, .. } = model.work_out(asked.pairs[0], &*monitor)?;
    let prediction = model.predict(&asked.pairs, &*monitor)?[0];

    let (user, item) = (asked.users.get(0).quoted(), asked.items.get(0).quoted());
    let title = match interactions.has_ratings() {
        true => format!("How user {user} would rate item {item}"),
        false => format!("How item {item} scores for user {user}"),
    };
    let page = Document::titled(title)
        .paragraph(format!(
            "{}.{}",
            model.method.title(interactions),
            past(interactions, asked.pairs[0])
        ))
        .then(steps.page)
        .pairs([("Prediction", figure(prediction))]);
    let mut whole = Explanation { page, ..steps };
    if let Some(listing) = model.work_out_list_score(asked.pairs[0], &*monitor)? {
        whole.page = whole.page.heading("Its score in a list").then(listing.page);
        whole = whole.part("ranking", listing.parts);
    }
    Ok(whole.into_value(prediction))
}

/// A sentence on the pair, if the training data has it.
fn past(interactions: &Interactions, pair: Pair) -> String {
    match interactions.value(pair).map(figure) {
        None => String::new(),
        Some(rating) if interactions.has_ratings() => {
            format!(" In the training data, the user has rated this item {rating}.")
        }
        Some(_) => " The user has this item already, so `recommend` leaves it out.".to_owned(),
    }
}

/// How a rating model's unclipped `prediction` becomes the score that its lists go by.
pub fn of_shrinkage(
    interactions: &Interactions,
    (user, item): Pair,
    prediction: f64,
) -> Explanation {
    let (shrinkage, raters) = (interactions.shrinkage(), interactions.user_count(item));
    let (user, item) = (user as usize, item as usize);
    let (prior, weight) = (shrinkage.priors[user], shrinkage.items.prediction_weight(item));
    let (enough, score) =
        (shrinkage.items.of_prediction.enough, shrinkage.score(user, item, prediction));
    let evidence = match raters as usize {
        0 => format!(
            "The item is known only by its features, and counts as having the median number of \
             ratings, {}",
            figure(shrinkage.items.counts[item])
        ),
        raters => format!("The item has {}", plural(raters, "rating")),
    };
    let page = match weight < 1.0 {
        false => Document::default().paragraph(format!(
            "{evidence}. From {enough} on, half those of the most rated item, a list goes by the \
             prediction itself, unclipped."
        )),
        true => Document::default()
            .paragraph(format!(
                "{evidence}, and full weight needs {enough}, half those of the most rated item. \
                 The rest of the weight goes to a prior: the user's mean rating, less half the sd \
                 of all ratings."
            ))
            .verbatim(format!(
                "score = weight·rating + (1 − weight)·prior\n      = {}·{} + {}·{}\n      = {}",
                figure(weight),
                figure(prediction),
                figure(1.0 - weight),
                figure(prior),
                figure(score)
            )),
    };
    let parts = record! {
        "raters" => raters,
        "weight" => weight,
        "rating" => prediction,
        "prior" => prior,
        "score" => score,
    };
    Explanation { page, parts, picture: None }
}

/// A summary's sentence on shrinkage, if there is any.
pub fn shrinkage_note(interactions: &Interactions) -> String {
    let shrinkage = interactions.shrinkage();
    match interactions.has_ratings() && shrinkage.has_effect() {
        true => format!(
            "In lists, an item with fewer than {} ratings has its prediction shrunk.",
            shrinkage.items.of_prediction.enough
        ),
        false => String::new(),
    }
}

/// Empty unless clipping shows: a sum may pass the end of the range by rounding alone.
fn clipping_note(interactions: &Interactions, value: f64) -> String {
    let (value, end) = (figure(value), figure(interactions.clip(value)));
    match value == end {
        true => String::new(),
        false => {
            format!("{value} lies outside the range of the ratings, so it is clipped to {end}.")
        }
    }
}

impl Recommender {
    /// The steps from `predict` to the `score` of `recommend`, where shrinkage parts them.
    pub(super) fn work_out_list_score(
        &self,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Option<Explanation>> {
        match is_known(pair) && self.has_profile(pair.0) && self.method.shrinks(&self.interactions)
        {
            true => self.method.explain_list_score(&self.interactions, pair, monitor),
            false => Ok(None),
        }
    }

    /// The steps of `predict`. Either code may be `UNKNOWN`.
    pub(super) fn work_out(&self, pair: Pair, monitor: &dyn Monitor) -> Result<Derivation> {
        let interactions = &*self.interactions;
        let Derivation { steps, result } = match is_known(pair) {
            true => self.method.explain(interactions, pair, monitor)?,
            false => self.work_out_fallback(pair),
        };
        let steps = steps.paragraph(clipping_note(interactions, result));
        Ok(Derivation { steps, result: interactions.clip(result) })
    }

    fn work_out_fallback(&self, pair: Pair) -> Derivation {
        let (fallback, has_ratings) = (self.fallback(pair), self.interactions.has_ratings());
        let (unknown, stand_in) = match pair {
            (UNKNOWN, UNKNOWN) => ("user and item", "the mean of all ratings"),
            (UNKNOWN, _) => ("user", "the item's mean rating"),
            _ => ("item", "the user's mean rating"),
        };
        let stand_in = match has_ratings {
            true => stand_in,
            false if fallback == 0.0 => "a neutral score",
            false => "the item's number of users",
        };
        let reason = format!("The model has not seen this {unknown}");
        Derivation::fallback(&reason, stand_in, fallback).with("unknown", unknown)
    }
}

impl Derivation {
    pub fn new(page: Document, parts: Record, result: f64) -> Derivation {
        Derivation { steps: Explanation { page, parts, picture: None }, result }
    }

    /// Where the method has nothing to go by.
    pub fn fallback(reason: &str, stand_in: &str, value: f64) -> Derivation {
        let sentence = format!("{reason}, so it falls back on {stand_in}, {}.", figure(value));
        let page = Document::default().paragraph(sentence);
        Derivation::new(page, record! {"fallback" => value}, value)
    }

    pub fn with(self, name: &str, part: impl Into<Value>) -> Derivation {
        Derivation { steps: self.steps.part(name, part), ..self }
    }
}

/// `rating = 3.2 + 1.5 / 2 = 3.95`, under the `rule` in words.
pub fn weighted_deviations(rule: &str, mean: f64, weighted_sum: f64, weight: f64) -> String {
    let sign = if weighted_sum < 0.0 { '−' } else { '+' };
    let [mean, weighted_sum, weight, rating] =
        [mean, weighted_sum.abs(), weight, mean + weighted_sum / weight].map(figure);
    format!("rating = {rule}\n       = {mean} {sign} {weighted_sum} / {weight}\n       = {rating}")
}
