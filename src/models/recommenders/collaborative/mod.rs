//! Collaborative filtering by neighbours: `user_cf` and `item_cf`.

mod explanation;

use super::explanation::{Derivation, shrinkage_note};
use super::features::Descriptions;
use super::interactions::{Accepts, Interactions};
use super::similarity::{self, Measure};
use super::{Method, Pair, Recommender, Shortlist, Side};
use crate::data::{Datum, Stored, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::recommenders::collaborative::{
    self, Collaborative, OutOfRange, Settings, Similarity,
};
use crate::models::framework::word_for;
use crate::runtime::{Builtin, Call, Fields, Result, Value};
use crate::syntax::error;
use crate::view::Document;
use crate::view::figures::figure;

const SIMILARITIES: [(&str, Similarity); 2] =
    [("pearson", Similarity::Pearson), ("cosine", Similarity::Cosine)];

const OPTIONS: [(&str, &str); 3] = [
    (
        "similarity = \"pearson\"",
        "Or \"cosine\". Either is computed wholly on the ratings that the two have in common: a \
         gap is not a 0.",
    ),
    (
        "k = none",
        "The most neighbours behind a prediction, counting only those that have the rating; by \
         default all.",
    ),
    (
        "min_similarity = 0",
        "A neighbour's similarity must be above this. Below 0, opposite tastes count too.",
    ),
];

pub fn user_builtins() -> Vec<Builtin> {
    let user_cf = Builtin::new("user_cf(data, formula)", |call| fit(call, Side::Users))
        .about(
            "User-based collaborative filtering: people who agreed with you before predict what \
             you will think. Use it on `rating ~ user + item` when users have many items in \
             common, and the method should be easy to follow by hand.\n\n\
             A prediction is the user's own mean, plus the neighbours' deviations from their \
             means, weighted by similarity; without a neighbour it is the own mean. Nothing is \
             estimated, so the summary restates the rule: judge it with `evaluate` on held-out \
             ratings.\n\n\
             The means inside Pearson's correlation are those of the common ratings, and a \
             deviation is from the neighbour's overall mean. Two common ratings are enough for a \
             correlation of ±1, so `recommend` and `similar` give less weight to what rests on \
             few. Similarities are worked out for each request: ask about many users or pairs at \
             once.\n\n\
             `explain(m, {user, item})` lists the neighbours with their similarities, ratings and \
             deviations. `plot` draws the \"similarity\" of the most active users, or of those in \
             `data`; other kinds are \"matrix\" and \"tail\", as for `popular`.\n\n\
             Fields: means (one for each user), user_ids, item_ids. See also `similar`, \
             `similarities` and `gray_sheep`.",
        )
        .options(&OPTIONS)
        .example(
            "m = user_cf(dataset(\"ratings\"), rating ~ user + item, k = 20)\n\
             recommend(m, 7, n = 3)",
        );
    vec![user_cf]
}

pub fn item_builtins() -> Vec<Builtin> {
    let item_cf = Builtin::new("item_cf(data, formula)", |call| fit(call, Side::Items))
        .about(
            "Item-based collaborative filtering: your ratings of similar items predict what you \
             will think of this one. Use it on `rating ~ user + item` when there are more users \
             than items, or for \"people who liked this also liked\".\n\n\
             It is `user_cf` with the roles exchanged. A prediction is the item's mean, plus the \
             user's deviations from the means of the neighbouring items, weighted by similarity; \
             without a neighbour it is the item's mean. Nothing is estimated, so the summary \
             restates the rule: judge it with `evaluate` on held-out ratings.\n\n\
             The cosine is that of the plain ratings, and not the \"adjusted\" one. `recommend` \
             and `similar` give less weight to what rests on few ratings. Similarities are worked \
             out for each request: ask about many users or pairs at once.\n\n\
             `explain(m, {user, item})` lists the neighbouring items with their similarities, \
             ratings and deviations. `plot` draws the \"similarity\" of the most popular items, \
             or of those in `data`; other kinds are \"matrix\" and \"tail\", as for `popular`.\n\n\
             Fields: means (one for each item), user_ids, item_ids. See also `similar` and \
             `similarities`.",
        )
        .options(&OPTIONS)
        .example(
            "m = item_cf(dataset(\"ratings\"), rating ~ user + item, k = 20)\n\
             recommend(m, 7, n = 3)",
        );
    std::iter::once(item_cf).chain(similarity::builtins()).collect()
}

stored!(Settings { neighbours, similarity, k, min_similarity }
    if *k != Some(0) && (-1.0..1.0).contains(min_similarity));
stored!(
    enum Side {
        Users,
        Items,
    }
);
stored!(
    enum Similarity {
        Pearson,
        Cosine,
    }
);

fn fit(call: &mut Call, neighbours: Side) -> Result<Value> {
    let settings = Settings {
        neighbours,
        similarity: call.choice("similarity", &SIMILARITIES)?,
        k: call.optional("k", Call::count)?,
        min_similarity: call.number_where(
            "min_similarity",
            "a number from -1 to below 1",
            |threshold| (-1.0..1.0).contains(&threshold),
        )?,
    };
    let interactions = Interactions::read(call, Accepts::Ratings, &Descriptions::read(call)?)?;
    call.monitor().reserve(24.0 * interactions.matrix.values().len() as f64)?;
    let fit = collaborative::fit(interactions.matrix.clone(), settings).map_err(
        |OutOfRange { value }| {
            let error =
                error!("the rating {} is too large or too small to compute with", figure(value));
            call.blame("data", error.hint("change the ratings' unit"))
        },
    )?;
    Ok(Recommender::value(interactions, fit))
}

pub(super) fn load(saved: &Datum, interactions: &Interactions) -> Option<Collaborative> {
    collaborative::fit(interactions.matrix.clone(), Settings::restore(saved)?).ok()
}

impl Method for Collaborative {
    fn name(&self) -> &'static str {
        match self.settings.neighbours {
            Side::Users => "user_cf",
            Side::Items => "item_cf",
        }
    }

    fn title(&self, _: &Interactions) -> &'static str {
        match self.settings.neighbours {
            Side::Users => "User-based collaborative filtering",
            Side::Items => "Item-based collaborative filtering",
        }
    }

    fn summary(&self, interactions: &Interactions) -> Result<Document> {
        let Settings { neighbours, similarity, k, min_similarity } = self.settings;
        let (own, candidates) = match neighbours {
            Side::Users => ("user", "users who have rated the item"),
            Side::Items => ("item", "items that the user has rated"),
        };
        let how_many = k.map_or("all".to_owned(), |k| format!("the {k} most similar"));
        Ok(Document::default()
            .pairs([
                (
                    "Similarity",
                    format!("{}, on the ratings in common", word_for(&SIMILARITIES, &similarity)),
                ),
                ("Neighbours", format!("{how_many} {candidates}")),
                ("Threshold", format!("a similarity above {}", figure(min_similarity))),
            ])
            .verbatim(format!(
                "rating = {own}'s mean + Σ similarity·(rating − neighbour's mean) / Σ |similarity|"
            ))
            .paragraph(shrinkage_note(interactions)))
    }

    fn fields<'m>(&'m self, _: &'m Interactions) -> Fields<'m> {
        let own = if self.settings.neighbours == Side::Users { &self.users } else { &self.items };
        Fields::default().with("means", || own.means.clone())
    }

    fn save(&self) -> Datum {
        self.settings.store()
    }

    fn scores(&self, _: &Interactions, pairs: &[Pair], monitor: &dyn Monitor) -> Result<Vec<f64>> {
        Ok(self.predict(pairs, monitor)?)
    }

    fn shrinks(&self, _: &Interactions) -> bool {
        self.shrinkage.has_effect()
    }

    fn recommend(
        &self,
        interactions: &Interactions,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Shortlist>> {
        let lists = Collaborative::recommend(self, users, n, monitor)?;
        Ok(lists.into_iter().map(|list| interactions.clipped(list)).collect())
    }

    fn recommend_liked(
        &self,
        _: &Interactions,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Shortlist> {
        Ok(Collaborative::recommend_liked(self, liked, n, monitor)?)
    }

    fn explain(
        &self,
        interactions: &Interactions,
        pair: Pair,
        _: &dyn Monitor,
    ) -> Result<Derivation> {
        explanation::of(self, interactions, pair)
    }

    fn measure(&self, side: Side) -> Option<Measure<'_>> {
        Some(Measure::Ratings(self, side))
    }
}
