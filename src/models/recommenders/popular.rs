//! The items with the most users, for everyone alike.

use super::features::Descriptions;
use super::history::{Accepts, History, IMPLICIT};
use super::{Method, Pair, Recommender, Shortlist};
use crate::data::{Table, Tensor, Tree};
use crate::kernels::monitor::Monitor;
use crate::runtime::{Builtin, Call, Fields, Result, Value};
use crate::view::Document;

const ITEMS_SHOWN: usize = 10;

pub fn builtins() -> Vec<Builtin> {
    let popular = Builtin::new("popular(data, formula)", fit)
        .about(
            "Recommends the items that the most users have, less those that the user has already. Use it as the baseline that any other recommender must beat, and for users of whom little is known.

            The formula is `~ user + item` or `rating ~ user + item`. A score is the item's number of users, however often each came and whatever they thought of it; of equals the first id wins. With ratings, `predict` gives the item's mean rating.

            Fields: ranking (a table of every item), user_ids, item_ids.",
        )
        .options(&[IMPLICIT])
        .example("m = popular(dataset(\"ratings\"), ~ user + item)\nrecommend(m, 7, n = 3)");
    vec![popular]
}

/// The history knows all that it needs.
pub(super) struct Popular;

fn fit(call: &mut Call) -> Result<Value> {
    let history = History::read(call, Accepts::RatingsOrEvents, &Descriptions::read(call)?)?;
    Ok(Recommender::value(history, Popular))
}

fn ranking(history: &History, n: usize) -> Result<Table> {
    let (items, users): (Vec<u32>, Vec<f64>) =
        history.popular(&[], n).iter().map(|entry| (entry.item, entry.score)).unzip();
    let mut columns =
        vec![("item", Tensor::from(history.items.cells.take(&items))), ("users", users.into())];
    if history.has_ratings() {
        columns.push(("mean_rating", items.iter().map(|&item| history.item_mean(item)).collect()));
    }
    Table::new(columns)
}

impl Method for Popular {
    fn name(&self) -> &'static str {
        "popular"
    }

    fn title(&self, _: &History) -> &'static str {
        "Most popular items"
    }

    fn summary(&self, history: &History) -> Result<Document> {
        Ok(Document::default().table("By number of users", &ranking(history, ITEMS_SHOWN)?))
    }

    fn fields<'m>(&'m self, history: &'m History) -> Fields<'m> {
        Fields::default().try_with("ranking", || ranking(history, history.items.len()))
    }

    fn save(&self) -> Tree {
        Tree::None
    }

    fn scores(&self, history: &History, pairs: &[Pair], _: &dyn Monitor) -> Result<Vec<f64>> {
        Ok(pairs.iter().map(|&(_, item)| history.user_count(item)).collect())
    }

    fn ratings(&self, history: &History, pairs: &[Pair], _: &dyn Monitor) -> Result<Vec<f64>> {
        Ok(pairs.iter().map(|&(_, item)| history.item_mean(item)).collect())
    }

    fn stranger_score(&self, history: &History, item: u32) -> f64 {
        history.user_count(item)
    }

    fn recommend(
        &self,
        history: &History,
        users: &[u32],
        n: usize,
        _: &dyn Monitor,
    ) -> Result<Vec<Shortlist>> {
        Ok(users.iter().map(|&user| history.popular(history.items_of(user), n)).collect())
    }

    fn recommend_liked(
        &self,
        history: &History,
        liked: &[u32],
        n: usize,
        _: &dyn Monitor,
    ) -> Result<Shortlist> {
        Ok(history.popular(liked, n))
    }
}
