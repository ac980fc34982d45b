//! A weighted hybrid: the mean of several models' scores, each after min-max scaling.

use super::member::{self, Member, Purpose};
use crate::data::{Datum, Stored, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::stats::descriptive;
use crate::models::framework::explanation::Explanation;
use crate::models::recommenders::explanation::Derivation;
use crate::models::recommenders::interactions::Interactions;
use crate::models::recommenders::pictures::Picture;
use crate::models::recommenders::{Method, Pair, Shortlist, is_known};
use crate::runtime::{Fields, Result};
use crate::view::Document;

/// Users are scored together, up to about this many pairs at a time.
const BATCH_PAIRS: usize = 1 << 21;

pub struct Blend {
    pub members: Vec<Member>,
    /// Positive.
    pub weights: Vec<f64>,
}

/// A weighted mean for each of some items or pairs, of the models that know it.
#[derive(Clone)]
struct Means {
    totals: Vec<f64>,
    weights: Vec<f64>,
}

impl Blend {
    fn score_pairs(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        purpose: Purpose,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let mut places: Vec<usize> = (0..pairs.len()).collect();
        places.sort_unstable_by_key(|&place| pairs[place].0);
        let mut by_user = places.chunk_by(|&a, &b| pairs[a].0 == pairs[b].0);
        let users: Vec<u32> = by_user.clone().map(|places| pairs[places[0]].0).collect();
        let mut scores = vec![0.0; pairs.len()];
        self.score_users(interactions, &users, purpose, monitor, |_, blend| {
            for &place in by_user.next().unwrap_or_default() {
                scores[place] = blend.get(pairs[place].1 as usize).unwrap_or(0.0);
            }
        })?;
        Ok(scores)
    }

    /// Hands `visit` the blended scores of all items, for each of `users` in turn.
    fn score_users(
        &self,
        interactions: &Interactions,
        users: &[u32],
        purpose: Purpose,
        monitor: &dyn Monitor,
        mut visit: impl FnMut(u32, &Means),
    ) -> Result<()> {
        let item_count = interactions.items.len();
        let batch_size = BATCH_PAIRS.div_ceil(item_count);
        monitor.reserve(64.0 * item_count as f64 * batch_size.min(users.len()) as f64)?;
        for (index, batch) in users.chunks(batch_size).enumerate() {
            let mut blends = vec![Means::new(item_count); batch.len()];
            for (member, &weight) in self.members.iter().zip(&self.weights) {
                add_scores(member, weight, batch, purpose, &mut blends, monitor)?;
            }
            batch.iter().zip(&blends).for_each(|(&user, blend)| visit(user, blend));
            monitor.advance(index * batch_size + batch.len(), users.len())?;
        }
        Ok(())
    }
}

/// Adds a member's scores for all its items to the blend of each user whose taste it knows.
fn add_scores(
    member: &Member,
    weight: f64,
    users: &[u32],
    purpose: Purpose,
    blends: &mut [Means],
    monitor: &dyn Monitor,
) -> Result<()> {
    let items = 0..member.model.interactions.items.len() as u32;
    let (known, blends): (Vec<u32>, Vec<&mut Means>) =
        users.iter().copied().zip(blends).filter(|(user, _)| member.has_profile(*user)).unzip();
    let scores = member.score_all_items(&known, purpose, monitor)?;
    for (blend, scores) in blends.into_iter().zip(scores.chunks(items.len())) {
        blend.add_scaled(items.clone().map(|item| member.items.joint(item)), scores, weight);
    }
    Ok(())
}

/// The lowest of a model's scores counts as 0, and the highest as 1.
pub fn min_max_scaled(score: f64, (lowest, highest): (f64, f64)) -> f64 {
    if highest > lowest { (score - lowest) / (highest - lowest) } else { 0.5 }
}

impl Means {
    fn new(count: usize) -> Means {
        Means { totals: vec![0.0; count], weights: vec![0.0; count] }
    }

    fn add(&mut self, place: usize, value: f64, weight: f64) {
        self.totals[place] += weight * value;
        self.weights[place] += weight;
    }

    fn add_scaled(&mut self, items: impl Iterator<Item = u32>, scores: &[f64], weight: f64) {
        let range = descriptive::extent(scores);
        for (item, &score) in items.zip(scores) {
            self.add(item as usize, min_max_scaled(score, range), weight);
        }
    }

    fn get(&self, place: usize) -> Option<f64> {
        (self.weights[place] > 0.0).then(|| self.totals[place] / self.weights[place])
    }

    /// `owned` is ascending.
    fn best(&self, owned: &[u32], n: usize) -> Shortlist {
        let others =
            (0..self.totals.len() as u32).filter(|item| owned.binary_search(item).is_err());
        TopK::among(
            others.filter_map(|item| Some(Scored { item, score: self.get(item as usize)? })),
            n,
        )
    }
}

impl Method for Blend {
    fn name(&self) -> &'static str {
        "hybrid"
    }

    fn title(&self, _: &Interactions) -> &'static str {
        "Hybrid recommender: a blend"
    }

    fn summary(&self, interactions: &Interactions) -> Result<Document> {
        let names = self.members.iter().map(Member::name);
        let ratings = if interactions.has_ratings() {
            " A predicted rating is the weighted mean of theirs."
        } else {
            ""
        };
        Ok(Document::default()
            .paragraph(format!(
                "Each model's scores for a user are stretched to run from 0 to 1, and a list goes \
                 by their weighted mean.{ratings}"
            ))
            .table("Models", &table! {"model" => names, "weight" => self.weights.clone()}?))
    }

    fn fields<'m>(&'m self, _: &'m Interactions) -> Fields<'m> {
        Fields::default()
            .with("models", || member::as_values(&self.members))
            .with("weights", || self.weights.clone())
    }

    fn save(&self) -> Datum {
        Datum::record([("models", member::store(&self.members)), ("weights", self.weights.store())])
    }

    fn scores(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        self.score_pairs(interactions, pairs, Purpose::Prediction, monitor)
    }

    fn shrinks(&self, _: &Interactions) -> bool {
        self.members.iter().any(Member::shrinks)
    }

    fn list_scores(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        self.score_pairs(interactions, pairs, Purpose::List, monitor)
    }

    fn explain_list_score(
        &self,
        _: &Interactions,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Option<Explanation>> {
        let Derivation { steps, result } = self.work_out_score(pair, Purpose::List, monitor)?;
        Ok(Some(steps.part("score", result)))
    }

    fn ratings(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let mut means = Means::new(pairs.len());
        for (member, &weight) in self.members.iter().zip(&self.weights) {
            for (place, rating) in
                member.predict(pairs.iter().copied(), monitor)?.into_iter().enumerate()
            {
                if is_known(member.own(pairs[place])) {
                    means.add(place, rating, weight);
                }
            }
        }
        let rating =
            |(place, &pair)| means.get(place).unwrap_or_else(|| interactions.mean_rating(pair));
        Ok(pairs.iter().enumerate().map(rating).collect())
    }

    fn has_profile(&self, _: &Interactions, user: u32) -> bool {
        self.members.iter().any(|member| member.has_profile(user))
    }

    fn recommend(
        &self,
        interactions: &Interactions,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Shortlist>> {
        let mut lists = Vec::with_capacity(users.len());
        self.score_users(interactions, users, Purpose::List, monitor, |user, blend| {
            lists.push(blend.best(interactions.items_of(user), n))
        })?;
        Ok(lists)
    }

    fn recommend_liked(
        &self,
        interactions: &Interactions,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Shortlist> {
        let mut blend = Means::new(interactions.items.len());
        for (member, &weight) in self.members.iter().zip(&self.weights) {
            if let Some(list) = member.recommend_liked(liked, interactions.items.len(), monitor)? {
                let scores: Vec<f64> = list.iter().map(|entry| entry.score).collect();
                blend.add_scaled(list.iter().map(|entry| entry.item), &scores, weight);
            }
        }
        Ok(blend.best(liked, n))
    }

    fn explain(
        &self,
        interactions: &Interactions,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Derivation> {
        match interactions.has_ratings() {
            true => self.work_out_rating(interactions, pair, monitor),
            false => self.work_out_score(pair, Purpose::Prediction, monitor),
        }
    }

    fn pictures(&self) -> Vec<Picture<'_>> {
        vec![Picture::new("parts", |context| self.best_items_by_model(context))]
    }
}
