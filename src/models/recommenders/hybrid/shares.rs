//! Each model's share in a blend: worked out for one pair, and drawn for one user.

use super::blend::{Blend, stretched};
use super::member::{self, Purpose};
use crate::data::{Table, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive;
use crate::models::recommenders::explanation::Working;
use crate::models::recommenders::history::History;
use crate::models::recommenders::ids::UNKNOWN;
use crate::models::recommenders::pictures::Scene;
use crate::models::recommenders::{Method, Pair, Side, is_known};
use crate::runtime::{Result, record};
use crate::syntax::{error, list_names};
use crate::view::Document;
use crate::view::chart::Figure;
use crate::view::figures::figure;

const ITEMS_DRAWN: usize = 10;

/// A model's scores for one user, of all the items that it knows.
struct Opinion {
    place: usize,
    scores: Vec<f64>,
    range: (f64, f64),
}

/// What a model says about one pair.
struct Say {
    place: usize,
    score: f64,
    range: (f64, f64),
    /// Its weight, among those of the models that have a say.
    weight: f64,
}

impl Say {
    fn contribution(&self) -> f64 {
        self.weight * stretched(self.score, self.range)
    }
}

impl Blend {
    pub(super) fn work_out_rating(
        &self,
        history: &History,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Working> {
        let knows = |&place: &usize| is_known(self.members[place].own(pair));
        let places: Vec<usize> = (0..self.members.len()).filter(knows).collect();
        if places.is_empty() {
            let reason = "The hybrid has no model that knows both the user and the item";
            return Ok(Working::fallback(
                reason,
                "the item's mean rating",
                history.mean_rating(pair),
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
    ) -> Result<Working> {
        let says = self.says(&self.opinions(user, purpose, monitor)?, item);
        if says.is_empty() {
            let reason = "The hybrid has no model that knows both the user's taste and the item";
            return Ok(Working::fallback(reason, "a neutral score", 0.0));
        }
        let column = |read: fn(&Say) -> f64| says.iter().map(read).collect::<Vec<f64>>();
        let places: Vec<usize> = says.iter().map(|say| say.place).collect();
        let models = table! {
            "model" => places.iter().map(|&place| self.members[place].name()),
            "score" => column(|say| say.score),
            "lowest" => column(|say| say.range.0),
            "highest" => column(|say| say.range.1),
            "stretched" => column(|say| stretched(say.score, say.range)),
            "weight" => column(|say| say.weight),
            "contribution" => column(Say::contribution),
        }?;
        let opening = match purpose {
            Purpose::Prediction => {
                "The models' scores have different scales. Each is stretched, so that the model's lowest score for this user is 0 and its highest 1; if those are equal, it counts as 0.5."
            }
            Purpose::List => {
                "A list blends the scores of the models' own lists, in which predictions from few ratings are shrunk. Each is stretched to run from 0 to 1 for this user."
            }
        };
        self.sum_up(opening, "score = Σ weight·stretched", &places, models)
    }

    pub(super) fn best_items_by_model(&self, scene: &Scene) -> Result<Figure> {
        let (history, call, monitor) = (scene.history, scene.call, scene.call.task());
        let [users] = scene.chosen([(Side::Users, usize::MAX)])?;
        if call.has("data") && users.len() > 1 {
            let error = error!("this picture is of one user, but `data` names {}", users.len());
            return Err(call.blame("data", error.hint("choose one, or pass one row")));
        }
        // The most active, among those who have enough items left to be recommended.
        let merit = |&user: &u32| {
            let owned = history.items_of(user).len();
            (self.knows_taste(history, user), (history.items.len() - owned).min(ITEMS_DRAWN), owned)
        };
        let user = users.into_iter().rev().max_by_key(merit).unwrap_or_default();
        let best = self.recommend(history, &[user], ITEMS_DRAWN, &*monitor)?.concat();
        let (mut items, mut title): (Vec<u32>, _) =
            (best.iter().map(|entry| entry.item).collect(), "The best new items");
        if items.is_empty() {
            items = history.popular(&[], ITEMS_DRAWN).iter().map(|entry| entry.item).collect();
            title = "The most popular items";
        }
        let opinions = self.opinions(user, Purpose::List, &*monitor)?;
        let labels = member::labels(&self.members).into_iter();
        let mut series: Vec<_> = labels.map(|label| (label, vec![0.0; items.len()])).collect();
        for (row, &item) in items.iter().enumerate() {
            self.says(&opinions, item)
                .iter()
                .for_each(|say| series[say.place].1[row] = say.contribution());
        }
        let title = format!("{title} for user {}, by model", history.users.quoted(user));
        Ok(scene.item_bars(&items, "blended score", series).titled(title).into())
    }

    /// Of the models that know the user's taste.
    fn opinions(&self, user: u32, purpose: Purpose, monitor: &dyn Monitor) -> Result<Vec<Opinion>> {
        let members = self.members.iter().enumerate();
        let opinions =
            members.filter(|(_, member)| member.knows_taste(user)).map(|(place, member)| {
                let scores = member.score_all_items(&[user], purpose, monitor)?;
                Ok(Opinion { place, range: descriptive::extent(&scores), scores })
            });
        opinions.collect()
    }

    /// Of those that also know the item.
    fn says(&self, opinions: &[Opinion], item: u32) -> Vec<Say> {
        let own = |opinion: &Opinion| self.members[opinion.place].items.own(item);
        let known: Vec<&Opinion> =
            opinions.iter().filter(|&opinion| own(opinion) != UNKNOWN).collect();
        let places: Vec<usize> = known.iter().map(|opinion| opinion.place).collect();
        let say = |(opinion, weight): (&Opinion, f64)| {
            let score = opinion.scores[own(opinion) as usize];
            Say { place: opinion.place, score, range: opinion.range, weight }
        };
        known.into_iter().zip(self.weights_among(&places)).map(say).collect()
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
    ) -> Result<Working> {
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
        Ok(Working::new(page, record! {"models" => models}, result))
    }
}
