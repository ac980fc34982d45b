//! Recommenders. Ids, cold start, clipping and the verbs are handled once, around a `Method` that
//! works on codes.

pub mod als;
pub mod collaborative;
pub mod content;
mod evaluation;
mod explanation;
pub mod factorize;
mod factors;
mod features;
pub mod hybrid;
mod ids;
mod interactions;
mod pictures;
pub mod popular;
mod similarity;
mod verbs;

use std::rc::Rc;

use self::explanation::Derivation;
use self::ids::UNKNOWN;
use self::interactions::Interactions;
use self::pictures::Picture;
use self::similarity::Measure;
use crate::data::{Datum, Stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::models::recommenders::collaborative::Side;
use crate::models::framework::explanation::Explanation;
use crate::runtime::{Call, Fields, Model, Result, Value, Verb};
use crate::view::Document;

/// A user's code and an item's.
type Pair = (u32, u32);

/// Best first.
type Shortlist = Vec<Scored>;

/// One way to recommend. It is given the interactions that it was fitted on, and only codes from
/// there.
trait Method {
    /// The function that fits it.
    fn name(&self) -> &'static str;

    fn title(&self, interactions: &Interactions) -> &'static str;

    /// What follows the title and the sizes of the data.
    fn summary(&self, interactions: &Interactions) -> Result<Document>;

    fn fields<'m>(&'m self, interactions: &'m Interactions) -> Fields<'m>;

    /// What the interactions do not give back. `restore_method` reads it.
    fn save(&self) -> Datum;

    /// How well each pair goes together.
    fn scores(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>>;

    /// Asked only if the interactions are ratings. They need not be within range.
    fn ratings(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        self.scores(interactions, pairs, monitor)
    }

    /// Whether its lists go by other numbers than `scores`, because of shrinkage.
    fn shrinks(&self, _history: &Interactions) -> bool {
        false
    }

    /// The numbers that it ranks items by.
    fn list_scores(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let mut scores = self.scores(interactions, pairs, monitor)?;
        if self.shrinks(interactions) {
            for (score, &(user, item)) in scores.iter_mut().zip(pairs) {
                *score = interactions.shrinkage().score(user as usize, item as usize, *score);
            }
        }
        Ok(scores)
    }

    /// The steps from a prediction to one of `list_scores`. Asked only if it `shrinks`.
    fn explain_list_score(
        &self,
        interactions: &Interactions,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Option<Explanation>> {
        let prediction = self.scores(interactions, &[pair], monitor)?[0];
        Ok(Some(explanation::of_shrinkage(interactions, pair, prediction)))
    }

    /// An item's score for an unknown user, if the interactions are events.
    fn unknown_user_score(&self, _history: &Interactions, _item: u32) -> f64 {
        0.0
    }

    /// Whether it has learned anything about the user to rank by.
    fn has_profile(&self, _history: &Interactions, _user: u32) -> bool {
        true
    }

    /// For each of `users`, the `n` best items that they do not have.
    fn recommend(
        &self,
        interactions: &Interactions,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Shortlist>>;

    /// The `n` best other items for someone who has just the `liked` ones: at least one, ascending.
    fn recommend_liked(
        &self,
        interactions: &Interactions,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Shortlist>;

    /// The steps to one of `ratings`, or to one of `scores` if the interactions are events.
    fn explain(
        &self,
        interactions: &Interactions,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Derivation>;

    /// Those of its own, which come before the ones that all recommenders have.
    fn pictures(&self) -> Vec<Picture<'_>> {
        Vec::new()
    }

    /// How it compares two users, or two items, if it does.
    fn measure(&self, _side: Side) -> Option<Measure<'_>> {
        None
    }
}

/// Cheap to copy, so that a hybrid need not duplicate its members.
#[derive(Clone)]
pub struct Recommender {
    interactions: Rc<Interactions>,
    method: Rc<dyn Method>,
}

impl Recommender {
    fn value(interactions: Interactions, method: impl Method + 'static) -> Value {
        Value::model(Recommender { interactions: Rc::new(interactions), method: Rc::new(method) })
    }

    /// A rating within the range seen, or else a score. Either code may be `UNKNOWN`.
    fn predict(&self, pairs: &[Pair], monitor: &dyn Monitor) -> Result<Vec<f64>> {
        let (interactions, method) = (&*self.interactions, &*self.method);
        let known: Vec<Pair> = pairs.iter().copied().filter(|&pair| is_known(pair)).collect();
        let modelled = match interactions.has_ratings() {
            true => method.ratings(interactions, &known, monitor)?,
            false => method.scores(interactions, &known, monitor)?,
        };
        let mut modelled = modelled.into_iter();
        let predict = |&pair: &Pair| {
            let prediction = if is_known(pair) { modelled.next() } else { None };
            interactions.clip(prediction.unwrap_or_else(|| self.fallback(pair)))
        };
        Ok(pairs.iter().map(predict).collect())
    }

    /// The numbers that lists are ranked by. An unknown item scores as one that has no raters.
    fn list_scores(&self, pairs: &[Pair], monitor: &dyn Monitor) -> Result<Vec<f64>> {
        let (interactions, method) = (&*self.interactions, &*self.method);
        let known: Vec<Pair> = pairs.iter().copied().filter(|&pair| is_known(pair)).collect();
        let mut scores = method.list_scores(interactions, &known, monitor)?.into_iter();
        let has_priors = interactions.has_ratings() && method.shrinks(interactions);
        let score = |&pair: &Pair| match pair {
            _ if is_known(pair) => scores.next().unwrap_or_default(),
            (user, _) if has_priors && user != UNKNOWN => {
                interactions.shrinkage().priors[user as usize]
            }
            _ => 0.0,
        };
        Ok(pairs.iter().map(score).collect())
    }

    /// For a pair with an unknown user or item.
    fn fallback(&self, pair: Pair) -> f64 {
        match pair {
            _ if self.interactions.has_ratings() => self.interactions.mean_rating(pair),
            (_, UNKNOWN) => 0.0,
            (_, item) => self.method.unknown_user_score(&self.interactions, item),
        }
    }

    fn has_profile(&self, user: u32) -> bool {
        user != UNKNOWN && self.method.has_profile(&self.interactions, user)
    }

    /// A list for each user: the method's if it knows their taste, and else the popular items.
    fn recommend(&self, users: &[u32], n: usize, monitor: &dyn Monitor) -> Result<Vec<Shortlist>> {
        let n = n.min(self.interactions.items.len());
        // Twice, since the lists become a table.
        monitor.reserve(2.0 * TopK::bytes_needed(users.len(), n))?;
        let known: Vec<u32> =
            users.iter().copied().filter(|&user| self.has_profile(user)).collect();
        let mut personal = match known.is_empty() {
            true => Vec::new().into_iter(),
            false => self.method.recommend(&self.interactions, &known, n, monitor)?.into_iter(),
        };
        let list = |&user: &u32| {
            let list = if self.has_profile(user) { personal.next() } else { None };
            list.unwrap_or_else(|| self.interactions.popular(self.interactions.items_of(user), n))
        };
        Ok(users.iter().map(list).collect())
    }
}

fn noun_for(side: Side) -> &'static str {
    if side == Side::Users { "user" } else { "item" }
}

fn is_known((user, item): Pair) -> bool {
    user != UNKNOWN && item != UNKNOWN
}

impl Model for Recommender {
    fn name(&self) -> &'static str {
        self.method.name()
    }

    fn summary(&self) -> Result<Document> {
        Ok(Document::titled(self.method.title(&self.interactions))
            .paragraph(self.interactions.describe())
            .then(self.method.summary(&self.interactions)?))
    }

    fn fields(&self) -> Fields<'_> {
        self.method
            .fields(&self.interactions)
            .with("user_ids", || self.interactions.users.cells.clone())
            .with("item_ids", || self.interactions.items.cells.clone())
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Predict, Verb::Recommend, Verb::Evaluate, Verb::Explain, Verb::Plot]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["liked", "n"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Recommend => verbs::recommend(self, call).map(Value::from),
            Verb::Evaluate => evaluation::evaluate(self, call).map(Value::from),
            Verb::Explain => explanation::explain(self, call),
            Verb::Plot => pictures::plot(self, call).map(Value::from),
            _ => verbs::predict(self, call),
        }
    }
}

impl Stored for Recommender {
    fn store(&self) -> Datum {
        let method = Datum::Tagged(self.name().into(), self.method.save().into());
        Datum::record([("history", self.interactions.store()), ("method", method)])
    }

    fn restore(datum: &Datum) -> Option<Recommender> {
        let interactions: Interactions = datum.part("history")?;
        let Datum::Record(parts) = datum else { return None };
        let (_, Datum::Tagged(name, saved)) = parts.iter().find(|(key, _)| key == "method")? else {
            return None;
        };
        Some(Recommender {
            method: restore_method(name, saved, &interactions)?,
            interactions: interactions.into(),
        })
    }
}

fn restore_method(
    name: &str,
    saved: &Datum,
    interactions: &Interactions,
) -> Option<Rc<dyn Method>> {
    Some(match name {
        "popular" => Rc::new(popular::Popular),
        "user_cf" | "item_cf" => Rc::new(collaborative::load(saved, interactions)?),
        "content" => Rc::new(content::load(saved, interactions)?),
        "als" | "factorize" => Rc::new(factors::load(saved, interactions)?),
        "hybrid" => hybrid::load(saved, interactions)?,
        _ => return None,
    })
}
