//! Each model's contribution to a blend: worked out for one pair, and drawn for one user.

use super::blend::{Blend, min_max_scaled};
use super::member::{self, Purpose};
use crate::data::{Table, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive;
use crate::models::recommenders::explanation::Derivation;
use crate::models::recommenders::ids::UNKNOWN;
use crate::models::recommenders::interactions::Interactions;
use crate::models::recommenders::pictures::PlotContext;
use crate::models::recommenders::{Method, Pair, Side, is_known};
use crate::runtime::{Result, record};
use crate::syntax::{error, list_names};
use crate::view::Document;
use crate::view::chart::Figure;
use crate::view::figures::figure;

const ITEMS_DRAWN: usize = 10;

/// A model's scores for one user, of all the items that it knows.
struct MemberScores {
    place: usize,
    scores: Vec<f64>,
    range: (f64, f64),
}

/// A model's part in one pair's score.
struct Contribution {
    place: usize,
    score: f64,
    range: (f64, f64),
    /// Its weight, among those of the models that know the pair.
    weight: f64,
}

impl Contribution {
    fn amount(&self) -> f64 {
        self.weight * min_max_scaled(self.score, self.range)
    }
}

impl Blend {
    pub(super) fn work_out_rating(
        &self,
        interactions: &Interactions,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Derivation> {
        let knows = |&place: &usize| is_known(self.members[place].own(pair));
        let places: Vec<usize> = (0..self.members.len()).filter(knows).collect();
        if places.is_empty() {
            let reason = "The hybrid has no model that knows both the user and the item";
            return Ok(Derivation::fallback(
                reason,
                "the item's mean rating",
                interactions.mean_rating(pair),
            ));
        }
        let rate =
            |&place: &usize| Ok(self.members[place].predict([pair].into_iter(), monitor)?[0]);
        let ratings = places.iter().map(rate).collect::<Result<Vec<f64>>>()?;
        let weights = self.weights_among(&places);
        let contributions = weights.iter().zip(&ratings).map(|(weight, rating)| weight * rating);
        let models = table! {
            "model" => places.iter().map(|&place| self.members[place].name()),
            "rating" => ratings.clone(),
            "weight" => weights.clone(),
            "contribution" => contributions,
        }?;
        let opening = "Each model predicts the rating, and the blend is their weighted mean.";
        self.sum_up(opening, "rating = Σ weight·rating", &places, models)
    }

    pub(super) fn work_out_score(
        &self,
        (user, item): Pair,
        purpose: Purpose,
        monitor: &dyn Monitor,
    ) -> Result<Derivation> {
        let contributions = self.contributions(&self.member_scores(user, purpose, monitor)?, item);
        if contributions.is_empty() {
            let reason = "The hybrid has no model that knows both the user's taste and the item";
            return Ok(Derivation::fallback(reason, "a neutral score", 0.0));
        }
        let column =
            |read: fn(&Contribution) -> f64| contributions.iter().map(read).collect::<Vec<f64>>();
        let places: Vec<usize> = contributions.iter().map(|part| part.place).collect();
        let models = table! {
            "model" => places.iter().map(|&place| self.members[place].name()),
            "score" => column(|part| part.score),
            "lowest" => column(|part| part.range.0),
            "highest" => column(|part| part.range.1),
            "stretched" => column(|part| min_max_scaled(part.score, part.range)),
            "weight" => column(|part| part.weight),
            "contribution" => column(Contribution::amount),
        }?;
        let opening = match purpose {
            Purpose::Prediction => {
                "The models' scores have different scales. Each is stretched, so that the model's \
                 lowest score for this user is 0 and its highest 1; if those are equal, it counts \
                 as 0.5."
            }
            Purpose::List => {
                "A list blends the scores of the models' own lists, in which predictions from few \
                 ratings are shrunk. Each is stretched to run from 0 to 1 for this user."
            }
        };
        self.sum_up(opening, "score = Σ weight·stretched", &places, models)
    }

    pub(super) fn best_items_by_model(&self, context: &PlotContext) -> Result<Figure> {
        let (interactions, call, monitor) =
            (context.interactions, context.call, context.call.task());
        let [users] = context.chosen([(Side::Users, usize::MAX)])?;
        if call.has("data") && users.len() > 1 {
            let error = error!("this picture is of one user, but `data` names {}", users.len());
            return Err(call.blame("data", error.hint("choose one, or pass one row")));
        }
        // The most active, among those who have enough items left to be recommended.
        let merit = |&user: &u32| {
            let owned = interactions.items_of(user).len();
            (
                self.has_profile(interactions, user),
                (interactions.items.len() - owned).min(ITEMS_DRAWN),
                owned,
            )
        };
        let user = users.into_iter().rev().max_by_key(merit).unwrap_or_default();
        let best = self.recommend(interactions, &[user], ITEMS_DRAWN, &*monitor)?.concat();
        let (mut items, mut title): (Vec<u32>, _) =
            (best.iter().map(|entry| entry.item).collect(), "The best new items");
        if items.is_empty() {
            items = interactions.popular(&[], ITEMS_DRAWN).iter().map(|entry| entry.item).collect();
            title = "The most popular items";
        }
        let member_scores = self.member_scores(user, Purpose::List, &*monitor)?;
        let labels = member::labels(&self.members).into_iter();
        let mut series: Vec<_> = labels.map(|label| (label, vec![0.0; items.len()])).collect();
        for (row, &item) in items.iter().enumerate() {
            self.contributions(&member_scores, item)
                .iter()
                .for_each(|part| series[part.place].1[row] = part.amount());
        }
        let title = format!("{title} for user {}, by model", interactions.users.quoted(user));
        Ok(context.item_bars(&items, "blended score", series).titled(title).into())
    }

    /// Of the models that know the user's taste.
    fn member_scores(
        &self,
        user: u32,
        purpose: Purpose,
        monitor: &dyn Monitor,
    ) -> Result<Vec<MemberScores>> {
        let members = self.members.iter().enumerate();
        let member_scores =
            members.filter(|(_, member)| member.has_profile(user)).map(|(place, member)| {
                let scores = member.score_all_items(&[user], purpose, monitor)?;
                Ok(MemberScores { place, range: descriptive::extent(&scores), scores })
            });
        member_scores.collect()
    }

    /// Of those that also know the item.
    fn contributions(&self, member_scores: &[MemberScores], item: u32) -> Vec<Contribution> {
        let own = |scored: &MemberScores| self.members[scored.place].items.own(item);
        let known: Vec<&MemberScores> =
            member_scores.iter().filter(|&scored| own(scored) != UNKNOWN).collect();
        let places: Vec<usize> = known.iter().map(|scored| scored.place).collect();
        let part = |(scored, weight): (&MemberScores, f64)| {
            let score = scored.scores[own(scored) as usize];
            Contribution { place: scored.place, score, range: scored.range, weight }
        };
        known.into_iter().zip(self.weights_among(&places)).map(part).collect()
    }

    /// They add up to 1.
    fn weights_among(&self, places: &[usize]) -> Vec<f64> {
        let total: f64 = places.iter().map(|&place| self.weights[place]).sum();
        places.iter().map(|&place| self.weights[place] / total).collect()
    }

    /// `models` has a row for each of `places`.
    fn sum_up(
        &self,
        opening: &str,
        rule: &str,
        places: &[usize],
        models: Table,
    ) -> Result<Derivation> {
        let result = descriptive::sum(&models.numbers("contribution")?);
        let silent = (0..self.members.len()).filter(|place| !places.contains(place));
        let silent: Vec<_> = silent.map(|place| self.members[place].name()).collect();
        let note = match silent.is_empty() {
            true => String::new(),
            false => format!(
                "Nothing is known of this pair to {}, so the others share out the whole weight.",
                list_names(&silent)
            ),
        };
        let page = Document::default()
            .paragraph(opening)
            .table("Models", &models)
            .paragraph(note)
            .verbatim(format!("{rule} = {}", figure(result)))
            .paragraph(format!(
                "For a model's own steps, use `explain(m.models[{}], row)`.",
                places[0]
            ));
        Ok(Derivation::new(page, record! {"models" => models}, result))
    }
}
