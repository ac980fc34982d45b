//! The items with the most users, for everyone alike.

use super::explanation::Working;
use super::features::Descriptions;
use super::history::{Accepts, History, IMPLICIT};
use super::pictures::{Picture, Scene};
use super::{Method, Pair, Recommender, Shortlist, Side};
use crate::data::{Datum, Table, Tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{Builtin, Call, Fields, Result, Value, record};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::chart::{Figure, Scale};
use crate::view::figures::figure;

const ITEMS_SHOWN: usize = 10;
const ITEMS_DRAWN: usize = 15;

pub fn builtins() -> Vec<Builtin> {
    let popular = Builtin::new("popular(data, formula)", fit)
        .about(
            "Recommends the items that the most users have, less those that the user has already. Use it as the baseline that any other recommender must beat, and for users of whom little is known.

            The formula is `~ user + item` or `rating ~ user + item`. A score is the item's number of users, however often each came and whatever they thought of it; of equals the first id wins. With ratings, `predict` gives the item's mean rating.

            `explain(m, {user, item})` gives the item's rank and its mean rating. `plot` draws the \"ranking\". Like every recommender it also has the kinds \"matrix\" (who has rated what, among the most active or those in `data`) and \"tail\" (every item's number of users).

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

fn ranking_bars(scene: &Scene) -> Result<Figure> {
    let history = scene.history;
    let [mut items] = scene.chosen([(Side::Items, ITEMS_DRAWN)])?;
    items.sort_by_key(|&item| std::cmp::Reverse(history.user_count(item) as usize));
    let users = items.iter().map(|&item| history.user_count(item)).collect();
    let mut chart = scene.item_bars(&items, "users", vec![(String::new(), users)]);
    chart.x.scale = Scale::Whole;
    Ok(chart.titled(format!("Users of {}", scene.describe(Side::Items, &items))).into())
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

    fn save(&self) -> Datum {
        Datum::None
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

    fn explain(&self, history: &History, (_, item): Pair, _: &dyn Monitor) -> Result<Working> {
        let (users, ranking) = (history.user_count(item), history.popular(&[], usize::MAX));
        let rank = 1 + ranking.iter().take_while(|entry| entry.item != item).count();
        let page = Document::default().paragraph(format!(
            "It makes no difference who asks. The item has {}, which is its score, and gives it place {rank} of {}.",
            plural(users as usize, "user"),
            ranking.len()
        ));
        let parts = record! {"users" => users, "rank" => rank};
        if !history.has_ratings() {
            return Ok(Working::new(page, parts, users));
        }
        let ratings = history.cells().filter(|&((_, rated), _)| rated == item);
        let (total, mean): (f64, f64) =
            (ratings.map(|(_, rating)| rating).sum(), history.item_mean(item));
        let page = page.verbatim(format!(
            "rating = sum of its ratings / users = {} / {users} = {}",
            figure(total),
            figure(mean)
        ));
        Ok(Working::new(page, parts, mean).with("total", total))
    }

    fn pictures(&self) -> Vec<Picture<'_>> {
        vec![Picture::new("ranking", ranking_bars)]
    }
}
