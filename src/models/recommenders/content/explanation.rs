//! The features behind a score, and the user's own items behind a rating.

use super::ContentBased;
use crate::data::design::numbered;
use crate::data::{Table, Tensor, Text, table};
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::stats::descriptive;
use crate::models::framework::explanation::Abridged;
use crate::models::recommenders::Pair;
use crate::models::recommenders::explanation::{Derivation, weighted_deviations};
use crate::models::recommenders::interactions::Interactions;
use crate::runtime::{Result, record};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::figure;

/// The most features that are named as what two items share.
const MOST_NAMED: usize = 3;

impl ContentBased {
    pub(super) fn work_out(&self, interactions: &Interactions, pair: Pair) -> Result<Derivation> {
        let score = self.work_out_score(pair)?;
        if !interactions.has_ratings() {
            return Ok(score);
        }
        let rating = self.work_out_rating(interactions, pair)?;
        let steps = score
            .steps
            .paragraph(
                "`recommend` ranks by that score. A rating comes from the user's own ratings of \
                 items like this one.",
            )
            .then(rating.steps);
        Ok(Derivation { steps, ..rating })
    }

    /// What the cells of a profile or of an item's vector stand for.
    pub(super) fn axis_names(&self) -> Vec<Text> {
        match self.fit.loadings {
            Some(_) => numbered("component ", 0..self.fit.items.0.ncols()),
            None => self.features.clone(),
        }
    }

    fn work_out_score(&self, (user, item): Pair) -> Result<Derivation> {
        let (fit, user, item) = (&self.fit, user as usize, item as usize);
        let (profile, vector) = (fit.profiles.0.row(user), fit.items.0.row(item));
        let features = table! {
            "feature" => self.axis_names(),
            "profile" => profile.to_vec(),
            "item" => vector.to_vec(),
            "product" => (&profile * &vector).to_vec(),
        }?;
        let score = fit.score(user, item);
        let opening = if !fit.items.is_nonzero(item) {
            "The item has no features to go by, so its score is 0."
        } else if !fit.profiles.is_nonzero(user) {
            "The user's profile is all zeros, so every item's score is 0."
        } else {
            "The user's profile and the item's features are each scaled to length 1, so their \
             products add up to their cosine."
        };
        let page = Document::default()
            .paragraph(opening)
            .heading("Features")
            .with(
                Abridged::by_size(&features, &features.numbers("product")?)
                    .adding(&["product"])
                    .with_total("sum")
                    .block(),
            )
            .verbatim(format!("score = Σ profile·item = {}", figure(score)));
        Ok(Derivation::new(page, record! {"features" => features, "score" => score}, score))
    }

    fn work_out_rating(
        &self,
        interactions: &Interactions,
        (user, item): Pair,
    ) -> Result<Derivation> {
        let (data, user, place) = (&interactions.matrix, user as usize, item as usize);
        let Some(rating) = self.fit.rating(data, user, place) else {
            let (reason, mean) =
                ("The model has no rating from this user", interactions.item_mean(item));
            return Ok(Derivation::fallback(reason, "the item's mean rating", mean));
        };
        let mean = descriptive::mean(data.row(user).1);
        let mut alike: Vec<(Scored, f64)> = self.fit.rated_alike(data, user, place).collect();
        alike.sort_unstable_by_key(|(other, _)| *other);
        let neighbours = self.neighbour_table(interactions, &alike, place, mean)?;
        let rated = format!("The user has rated {}", plural(data.row(user).0.len(), "item"));
        let page = if alike.is_empty() {
            Document::default().paragraph(format!(
                "{rated}, but no other with a positive cosine to this one. That leaves the user's \
                 mean, {}.",
                figure(mean)
            ))
        } else {
            let total = |name| neighbours.numbers(name).map(|column| descriptive::sum(&column));
            let rule = "user's mean + Σ weighted / Σ cosine";
            let heading = "Rated items with a positive cosine, the most alike first";
            Document::default()
                .heading(heading)
                .with(
                    Abridged::head(&neighbours)
                        .adding(&["cosine", "weighted"])
                        .with_total("sum")
                        .block(),
                )
                .paragraph(
                    "A deviation is the rating less the user's mean, and `weighted` is cosine × \
                     deviation.",
                )
                .verbatim(weighted_deviations(rule, mean, total("weighted")?, total("cosine")?))
        };
        Ok(Derivation::new(page, record! {"mean" => mean, "neighbors" => neighbours}, rating))
    }

    fn neighbour_table(
        &self,
        interactions: &Interactions,
        alike: &[(Scored, f64)],
        item: usize,
        mean: f64,
    ) -> Result<Table> {
        let codes: Vec<u32> = alike.iter().map(|(other, _)| other.item).collect();
        let names = self.axis_names();
        let mut table =
            Table::new([("item", Tensor::from(interactions.items.cells.take(&codes)))])?;
        table.add_all(&table! {
            "shared" => codes.iter().map(|&other| self.in_common(&names, item, other as usize)),
            "cosine" => alike.iter().map(|(other, _)| other.score),
            "rating" => alike.iter().map(|(_, rating)| *rating),
            "deviation" => alike.iter().map(|(_, rating)| rating - mean),
            "weighted" => alike.iter().map(|(other, rating)| other.score * (rating - mean)),
        }?)?;
        Ok(table)
    }

    /// The features that add most to the cosine of two items.
    fn in_common(&self, names: &[Text], item: usize, other: usize) -> Text {
        let products = &self.fit.items.0.row(item) * &self.fit.items.0.row(other);
        let features = (0..).zip(products).map(|(item, score)| Scored { item, score });
        let in_common = TopK::among(features.filter(|feature| feature.score > 0.0), MOST_NAMED);
        let names: Vec<&str> =
            in_common.iter().map(|at| names[at.item as usize].as_str()).collect();
        names.join(", ").into()
    }
}
