//! The items with the most users, for everyone alike.

use super::explanation::Derivation;
use super::features::Descriptions;
use super::interactions::{Accepts, IMPLICIT, Interactions};
use super::pictures::{Picture, PlotContext};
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
            "Recommends the items that the most users have, less those that the user has already. \
             Use it as the baseline that any other recommender must beat, and for users of whom \
             little is known.\n\n\
             The formula is `~ user + item` or `rating ~ user + item`. A score is the item's \
             number of users, however often each came and whatever they thought of it; of equals \
             the first id wins. With ratings, `predict` gives the item's mean rating.\n\n\
             `explain(m, {user, item})` gives the item's rank and its mean rating. `plot` draws \
             the \"ranking\". Like every recommender it also has the kinds \"matrix\" (who has \
             rated what, among the most active or those in `data`) and \"tail\" (every item's \
             number of users).\n\n\
             Fields: ranking (a table of every item), user_ids, item_ids.",
        )
        .options(&[IMPLICIT])
        .example("m = popular(dataset(\"ratings\"), ~ user + item)\nrecommend(m, 7, n = 3)");
    vec![popular]
}

/// The interactions tell all that it needs.
pub(super) struct Popular;

fn fit(call: &mut Call) -> Result<Value> {
    let interactions =
        Interactions::read(call, Accepts::RatingsOrEvents, &Descriptions::read(call)?)?;
    Ok(Recommender::value(interactions, Popular))
}

fn ranking(interactions: &Interactions, n: usize) -> Result<Table> {
    let (items, users): (Vec<u32>, Vec<f64>) =
        interactions.popular(&[], n).iter().map(|entry| (entry.item, entry.score)).unzip();
    let mut columns = vec![
        ("item", Tensor::from(interactions.items.cells.take(&items))),
        ("users", users.into()),
    ];
    if interactions.has_ratings() {
        columns.push((
            "mean_rating",
            items.iter().map(|&item| interactions.item_mean(item)).collect(),
        ));
    }
    Table::new(columns)
}

fn ranking_bars(context: &PlotContext) -> Result<Figure> {
    let interactions = context.interactions;
    let [mut items] = context.chosen([(Side::Items, ITEMS_DRAWN)])?;
    items.sort_by_key(|&item| std::cmp::Reverse(interactions.user_count(item) as usize));
    let users = items.iter().map(|&item| interactions.user_count(item)).collect();
    let mut chart = context.item_bars(&items, "users", vec![(String::new(), users)]);
    chart.x.scale = Scale::Whole;
    Ok(chart.titled(format!("Users of {}", context.describe(Side::Items, &items))).into())
}

impl Method for Popular {
    fn name(&self) -> &'static str {
        "popular"
    }

    fn title(&self, _: &Interactions) -> &'static str {
        "Most popular items"
    }

    fn summary(&self, interactions: &Interactions) -> Result<Document> {
        Ok(Document::default().table("By number of users", &ranking(interactions, ITEMS_SHOWN)?))
    }

    fn fields<'m>(&'m self, interactions: &'m Interactions) -> Fields<'m> {
        Fields::default().try_with("ranking", || ranking(interactions, interactions.items.len()))
    }

    fn save(&self) -> Datum {
        Datum::None
    }

    fn scores(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        _: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        Ok(pairs.iter().map(|&(_, item)| interactions.user_count(item)).collect())
    }

    fn ratings(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        _: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        Ok(pairs.iter().map(|&(_, item)| interactions.item_mean(item)).collect())
    }

    fn unknown_user_score(&self, interactions: &Interactions, item: u32) -> f64 {
        interactions.user_count(item)
    }

    fn recommend(
        &self,
        interactions: &Interactions,
        users: &[u32],
        n: usize,
        _: &dyn Monitor,
    ) -> Result<Vec<Shortlist>> {
        Ok(users.iter().map(|&user| interactions.popular(interactions.items_of(user), n)).collect())
    }

    fn recommend_liked(
        &self,
        interactions: &Interactions,
        liked: &[u32],
        n: usize,
        _: &dyn Monitor,
    ) -> Result<Shortlist> {
        Ok(interactions.popular(liked, n))
    }

    fn explain(
        &self,
        interactions: &Interactions,
        (_, item): Pair,
        _: &dyn Monitor,
    ) -> Result<Derivation> {
        let (users, ranking) =
            (interactions.user_count(item), interactions.popular(&[], usize::MAX));
        let rank = 1 + ranking.iter().take_while(|entry| entry.item != item).count();
        let page = Document::default().paragraph(format!(
            "It makes no difference who asks. The item has {}, which is its score, and gives it \
             place {rank} of {}.",
            plural(users as usize, "user"),
            ranking.len()
        ));
        let parts = record! {"users" => users, "rank" => rank};
        if !interactions.has_ratings() {
            return Ok(Derivation::new(page, parts, users));
        }
        let ratings = interactions.cells().filter(|&((_, rated), _)| rated == item);
        let (total, mean): (f64, f64) =
            (ratings.map(|(_, rating)| rating).sum(), interactions.item_mean(item));
        let page = page.verbatim(format!(
            "rating = sum of its ratings / users = {} / {users} = {}",
            figure(total),
            figure(mean)
        ));
        Ok(Derivation::new(page, parts, mean).with("total", total))
    }

    fn pictures(&self) -> Vec<Picture<'_>> {
        vec![Picture::new("ranking", ranking_bars)]
    }
}
