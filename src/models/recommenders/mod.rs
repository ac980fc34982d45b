//! Recommenders. Ids, strangers, clipping and the verbs are handled once, around a `Method` that
//! works on codes.

pub mod als;
pub mod collaborative;
pub mod content;
mod evaluation;
mod explanation;
pub mod factorize;
mod factors;
mod features;
mod history;
pub mod hybrid;
mod ids;
mod likeness;
mod pictures;
pub mod popular;
mod verbs;

use std::rc::Rc;

use self::explanation::Working;
use self::history::History;
use self::ids::UNKNOWN;
use self::likeness::Likeness;
use self::pictures::Picture;
use crate::data::{Datum, Stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::recommenders::collaborative::Kind as Side;
use crate::kernels::models::recommenders::top_k::{Best, Scored};
use crate::models::framework::explanation::Explanation;
use crate::runtime::{Call, Fields, Model, Result, Value, Verb};
use crate::view::Document;

/// A user's code and an item's.
type Pair = (u32, u32);

/// Best first.
type Shortlist = Vec<Scored>;

/// One way to recommend. It is given the history that it was fitted on, and only codes from there.
trait Method {
    /// The function that fits it.
    fn name(&self) -> &'static str;

    fn title(&self, history: &History) -> &'static str;

    /// What follows the title and the sizes of the data.
    fn summary(&self, history: &History) -> Result<Document>;

    fn fields<'m>(&'m self, history: &'m History) -> Fields<'m>;

    /// What the history does not give back. `restore_method` reads it.
    fn save(&self) -> Datum;

    /// How well each pair goes together.
    fn scores(&self, history: &History, pairs: &[Pair], monitor: &dyn Monitor) -> Result<Vec<f64>>;

    /// Asked only if the history has ratings. They need not be within range.
    fn ratings(
        &self,
        history: &History,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        self.scores(history, pairs, monitor)
    }

    /// Whether its lists go by other numbers than `scores`, because of shrinkage.
    fn shrinks(&self, _history: &History) -> bool {
        false
    }

    /// The numbers that it ranks items by, before they are clipped.
    fn list_scores(
        &self,
        history: &History,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let mut scores = self.scores(history, pairs, monitor)?;
        if self.shrinks(history) {
            for (score, &(user, item)) in scores.iter_mut().zip(pairs) {
                *score = history.shrinkage().score(user as usize, item as usize, *score);
            }
        }
        Ok(scores)
    }

    /// The steps from a prediction to one of `list_scores`. Asked only if it `shrinks`.
    fn explain_list_score(
        &self,
        history: &History,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Option<Explanation>> {
        let prediction = self.scores(history, &[pair], monitor)?[0];
        Ok(Some(explanation::of_shrinkage(history, pair, prediction)))
    }

    /// An item's score for an unknown user, if the history has events.
    fn stranger_score(&self, _history: &History, _item: u32) -> f64 {
        0.0
    }

    /// Whether it has learned anything about the user to rank by.
    fn knows_taste(&self, _history: &History, _user: u32) -> bool {
        true
    }

    /// For each of `users`, the `n` best items that they do not have.
    fn recommend(
        &self,
        history: &History,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Shortlist>>;

    /// The `n` best other items for someone who has just the `liked` ones: at least one, ascending.
    fn recommend_liked(
        &self,
        history: &History,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Shortlist>;

    /// The steps to one of `ratings`, or to one of `scores` if the history has events.
    fn explain(&self, history: &History, pair: Pair, monitor: &dyn Monitor) -> Result<Working>;

    /// Those of its own, which come before the ones that all recommenders have.
    fn pictures(&self) -> Vec<Picture<'_>> {
        Vec::new()
    }

    /// How it compares two users, or two items, if it does.
    fn likeness(&self, _side: Side) -> Option<Likeness<'_>> {
        None
    }
}

/// Cheap to copy, so that a hybrid shares its members.
#[derive(Clone)]
pub struct Recommender {
    history: Rc<History>,
    method: Rc<dyn Method>,
}

impl Recommender {
    fn value(history: History, method: impl Method + 'static) -> Value {
        Value::model(Recommender { history: Rc::new(history), method: Rc::new(method) })
    }

    /// A rating within the range seen, or else a score. Either code may be `UNKNOWN`.
    fn predict(&self, pairs: &[Pair], monitor: &dyn Monitor) -> Result<Vec<f64>> {
        let (history, method) = (&*self.history, &*self.method);
        let known: Vec<Pair> = pairs.iter().copied().filter(|&pair| is_known(pair)).collect();
        let modelled = match history.has_ratings() {
            true => method.ratings(history, &known, monitor)?,
            false => method.scores(history, &known, monitor)?,
        };
        let mut modelled = modelled.into_iter();
        let predict = |&pair: &Pair| {
            let prediction = if is_known(pair) { modelled.next() } else { None };
            history.clip(prediction.unwrap_or_else(|| self.guess(pair)))
        };
        Ok(pairs.iter().map(predict).collect())
    }

    /// The numbers that lists are ranked by. An unknown item scores as one that has no raters.
    fn list_scores(&self, pairs: &[Pair], monitor: &dyn Monitor) -> Result<Vec<f64>> {
        let (history, method) = (&*self.history, &*self.method);
        let known: Vec<Pair> = pairs.iter().copied().filter(|&pair| is_known(pair)).collect();
        let mut scores = method.list_scores(history, &known, monitor)?.into_iter();
        let has_priors = history.has_ratings() && method.shrinks(history);
        let score = |&pair: &Pair| match pair {
            _ if is_known(pair) => scores.next().unwrap_or_default(),
            (user, _) if has_priors && user != UNKNOWN => history.shrinkage().priors[user as usize],
            _ => 0.0,
        };
        Ok(pairs.iter().map(score).collect())
    }

    /// For a pair with an unknown user or item.
    fn guess(&self, pair: Pair) -> f64 {
        match pair {
            _ if self.history.has_ratings() => self.history.mean_rating(pair),
            (_, UNKNOWN) => 0.0,
            (_, item) => self.method.stranger_score(&self.history, item),
        }
    }

    fn knows_taste(&self, user: u32) -> bool {
        user != UNKNOWN && self.method.knows_taste(&self.history, user)
    }

    /// A list for each user: the method's if it knows their taste, and else the popular items.
    fn recommend(&self, users: &[u32], n: usize, monitor: &dyn Monitor) -> Result<Vec<Shortlist>> {
        let n = n.min(self.history.items.len());
        // Twice, since the lists become a table.
        monitor.reserve(2.0 * Best::bytes_needed(users.len(), n))?;
        let known: Vec<u32> =
            users.iter().copied().filter(|&user| self.knows_taste(user)).collect();
        let mut personal = match known.is_empty() {
            true => Vec::new().into_iter(),
            false => self.method.recommend(&self.history, &known, n, monitor)?.into_iter(),
        };
        let list = |&user: &u32| {
            let list = if self.knows_taste(user) { personal.next() } else { None };
            list.unwrap_or_else(|| self.history.popular(self.history.items_of(user), n))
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
        Ok(Document::titled(self.method.title(&self.history))
            .paragraph(self.history.describe())
            .then(self.method.summary(&self.history)?))
    }

    fn fields(&self) -> Fields<'_> {
        self.method
            .fields(&self.history)
            .with("user_ids", || self.history.users.cells.clone())
            .with("item_ids", || self.history.items.cells.clone())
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
        Datum::record([("history", self.history.store()), ("method", method)])
    }

    fn restore(datum: &Datum) -> Option<Recommender> {
        let history: History = datum.part("history")?;
        let Datum::Record(parts) = datum else { return None };
        let (_, Datum::Tagged(name, saved)) = parts.iter().find(|(key, _)| key == "method")? else {
            return None;
        };
        Some(Recommender {
            method: restore_method(name, saved, &history)?,
            history: history.into(),
        })
    }
}

fn restore_method(name: &str, saved: &Datum, history: &History) -> Option<Rc<dyn Method>> {
    Some(match name {
        "popular" => Rc::new(popular::Popular),
        "user_cf" | "item_cf" => Rc::new(collaborative::load(saved, history)?),
        "content" => Rc::new(content::load(saved, history)?),
        "als" | "factorize" => Rc::new(factors::load(saved, history)?),
        "hybrid" => hybrid::load(saved, history)?,
        _ => return None,
    })
}
