//! `predict` and `recommend`: from the user's ids to codes, and back.

use std::rc::Rc;
use std::sync::Arc;

use super::ids::{Ids, UNKNOWN};
use super::{Pair, Recommender, Shortlist};
use crate::data::number::MISSING;
use crate::data::{Cells, Names, Table, Tensor, Texts};
use crate::runtime::{Call, Result, Value};
use crate::syntax::error;

pub fn predict(model: &Recommender, call: &Call) -> Result<Value> {
    let (table, is_single) = pairs_table(model, call, "data")?;
    let asked = call.about("data", Asked::in_table(model, &table))?;
    call.about("data", asked.require_some_known(model))?;
    let mut predictions = model.predict(&asked.pairs, &*call.task())?;
    for (row, prediction) in predictions.iter_mut().enumerate() {
        if asked.users.is_missing(row) || asked.items.is_missing(row) {
            *prediction = MISSING;
        }
    }
    Ok(if is_single { predictions[0].into() } else { predictions.into() })
}

/// An argument as a table, and whether it was given as one row.
pub fn pairs_table(model: &Recommender, call: &Call, name: &str) -> Result<(Rc<Table>, bool)> {
    match call.value(name) {
        Value::Table(table) => Ok((table.clone(), false)),
        Value::Record(record) => {
            let table = call.about(name, record.to_table())?;
            Ok((table.into(), record.values().iter().all(|value| value.as_cell().is_some())))
        }
        _ => {
            let (user, item) = (&model.interactions.users.column, &model.interactions.items.column);
            Err(call.wrong(name, &format!("a table or a record with `{user}` and `{item}`")))
        }
    }
}

/// The pairs in a table, as ids and as codes.
pub struct Asked<'t> {
    pub users: &'t Cells,
    pub items: &'t Cells,
    pub pairs: Vec<Pair>,
}

impl<'t> Asked<'t> {
    pub fn in_table(model: &Recommender, table: &'t Table) -> Result<Asked<'t>> {
        let interactions = &model.interactions;
        let (users, items) =
            (interactions.users.column_of(table)?, interactions.items.column_of(table)?);
        let pairs =
            interactions.users.codes(users)?.into_iter().zip(interactions.items.codes(items)?);
        Ok(Asked { users, items, pairs: pairs.collect() })
    }

    /// If nothing is known, one mean for every row would pass for an answer.
    fn require_some_known(&self, model: &Recommender) -> Result<()> {
        let is_complete = |&row: &usize| !self.users.is_missing(row) && !self.items.is_missing(row);
        let is_any_known = self.pairs.iter().any(|&pair| pair != (UNKNOWN, UNKNOWN));
        let Some(row) = (0..self.pairs.len()).find(is_complete).filter(|_| !is_any_known) else {
            return Ok(());
        };
        let (user, item) = (self.users.get(row).quoted(), self.items.get(row).quoted());
        let (users, items) = (&model.interactions.users.column, &model.interactions.items.column);
        Err(error!(
            "the model knows none of these users and items, such as user {user} and item {item}"
        )
        .hint(format!(
            "check that `{users}` and `{items}` are not swapped; `m.user_ids` and `m.item_ids` \
             list those that it knows"
        )))
    }
}

pub fn recommend(model: &Recommender, call: &Call) -> Result<Table> {
    let n = call.count("n")?;
    match (call.has("user"), call.has("liked")) {
        (true, false) => recommend_to_users(model, call, n),
        (false, true) => recommend_to_newcomer(model, call, n),
        _ => Err(error!("`recommend` needs either a user or `liked`")
            .hint("write `recommend(m, user)`, or `recommend(m, liked = items)` for a newcomer")),
    }
}

fn recommend_to_users(model: &Recommender, call: &Call, n: usize) -> Result<Table> {
    let users = ids_in(call, "user")?;
    let codes = call.about("user", model.interactions.users.codes(&users))?;
    let lists = model.recommend(&codes, n, &*call.task())?;
    let owners: Vec<u32> = (0..)
        .zip(&lists)
        .flat_map(|(owner, list)| std::iter::repeat_n(owner, list.len()))
        .collect();

    let mut table = Table::default();
    if call.value("user").as_cell().is_none() {
        table.add("user".into(), Tensor::from(users.take(&owners)).into())?;
    }
    table.add_all(&scores_table("item", &model.interactions.items, &lists)?)?;
    let is_unknown: Vec<bool> = codes.iter().map(|&user| !model.has_profile(user)).collect();
    if is_unknown.contains(&true) {
        let mut reasons = Names::default();
        let codes = [model.method.name(), "popular"].map(|reason| reasons.intern(reason) as u32);
        let codes = owners.iter().map(|&owner| codes[usize::from(is_unknown[owner as usize])]);
        table.add(
            "reason".into(),
            Tensor::from(Texts::coded(codes.collect(), Arc::new(reasons))).into(),
        )?;
    }
    Ok(table)
}

fn recommend_to_newcomer(model: &Recommender, call: &Call, n: usize) -> Result<Table> {
    let items = &model.interactions.items;
    let mut liked = call.about("liked", items.known_codes(&ids_in(call, "liked")?, "item"))?;
    if liked.is_empty() {
        let error =
            error!("`liked` has no items").hint("an unknown user's id gets the popular items");
        return Err(call.blame("liked", error));
    }
    liked.sort_unstable();
    liked.dedup();
    let list = model.method.recommend_liked(
        &model.interactions,
        &liked,
        n.min(items.len()),
        &*call.task(),
    );
    scores_table("item", items, &[call.about("liked", list)?])
}

fn ids_in(call: &Call, name: &str) -> Result<Cells> {
    let ids: Cells = call.get(name).map_err(|_| call.wrong(name, "an id or a vector of ids"))?;
    if ids.count_missing() > 0 {
        let error = error!("`{name}` has a missing id").hint("remove it with `drop_missing`");
        return Err(call.blame(name, error));
    }
    Ok(ids)
}

/// The lists one after another, as a column of ids under `heading` and a column `score`.
pub fn scores_table(heading: &str, ids: &Ids, lists: &[Shortlist]) -> Result<Table> {
    let (codes, scores): (Vec<u32>, Vec<f64>) =
        lists.iter().flatten().map(|entry| (entry.item, entry.score)).unzip();
    Table::new([(heading, Tensor::from(ids.cells.take(&codes))), ("score", Tensor::from(scores))])
}
