//! A model within a hybrid. Each has codes of its own, since their ids may differ.

use crate::data::{Datum, Stored, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::csr::{CsrMatrix, Triplets};
use crate::models::recommenders::ids::{Ids, UNKNOWN};
use crate::models::recommenders::interactions::Interactions;
use crate::models::recommenders::{Pair, Recommender, Shortlist};
use crate::runtime::{Result, Value};
use crate::syntax::error;

pub struct Member {
    pub model: Recommender,
    pub users: Translation,
    pub items: Translation,
}

/// Which of a model's scores are wanted: those for a list are shrunk.
#[derive(Clone, Copy)]
pub enum Purpose {
    Prediction,
    List,
}

pub struct Translation {
    /// The member's code for each of the hybrid's, or `UNKNOWN`.
    own: Vec<u32>,
    /// The hybrid's code for each of the member's.
    joint: Vec<u32>,
}

/// The interactions of all the `models` together, of which there is at least one. It has ratings if
/// they all have the same column of them; where they disagree on a pair, the earlier model is
/// right.
pub fn joint_interactions(
    models: Vec<Recommender>,
    monitor: &dyn Monitor,
) -> Result<(Interactions, Vec<Member>)> {
    let users = joint_ids(models.iter().map(|model| &model.interactions.users).collect())?;
    let items = joint_ids(models.iter().map(|model| &model.interactions.items).collect())?;
    let rating = models[0].interactions.rating.clone();
    let rating = rating
        .filter(|name| models.iter().all(|model| model.interactions.rating.as_ref() == Some(name)));
    monitor.reserve(
        models.iter().map(|model| 36.0 * model.interactions.matrix.values().len() as f64).sum(),
    )?;
    let members: Vec<Member> = models
        .into_iter()
        .map(|model| Member::new(model, &users, &items))
        .collect::<Result<_>>()?;

    let (mut rows, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (place, member) in members.iter().enumerate() {
        for ((user, item), value) in member.model.interactions.cells() {
            let pair = (member.users.joint(user), member.items.joint(item));
            if !members[..place].iter().any(|earlier| earlier.has(pair)) {
                rows.push(pair.0);
                columns.push(pair.1);
                values.push(value);
            }
        }
        monitor.check()?;
    }
    let triplets = Triplets {
        rows: &rows,
        columns: &columns,
        values: &values,
        shape: (users.len(), items.len()),
    };
    let mut interactions = Interactions::new(users, items, CsrMatrix::summing(triplets), rating);
    interactions.count = members.iter().find_map(|member| member.model.interactions.count.clone());
    Ok((interactions, members))
}

fn joint_ids(each: Vec<&Ids>) -> Result<Ids> {
    let first = each[0];
    if let Some(other) = each.iter().find(|ids| ids.column != first.column) {
        return Err(error!(
            "one model has `{}` where another has `{}`",
            first.column, other.column
        )
        .hint("fit them all with the same user column and item column, in that order"));
    }
    let others: Vec<_> = each[1..].iter().map(|ids| &ids.cells).collect();
    Ok(Ids::gather(&first.column, &first.cells, &others)?.0)
}

impl Member {
    pub fn new(model: Recommender, users: &Ids, items: &Ids) -> Result<Member> {
        let users = Translation::new(&model.interactions.users, users, "user")?;
        let items = Translation::new(&model.interactions.items, items, "item")?;
        Ok(Member { model, users, items })
    }

    pub fn name(&self) -> Text {
        self.model.method.name().into()
    }

    pub fn own(&self, (user, item): Pair) -> Pair {
        (self.users.own(user), self.items.own(item))
    }

    pub fn has_profile(&self, user: u32) -> bool {
        self.model.has_profile(self.users.own(user))
    }

    pub fn shrinks(&self) -> bool {
        self.model.method.shrinks(&self.model.interactions)
    }

    /// How many items the user has in this model's data.
    pub fn item_count(&self, user: u32) -> usize {
        self.model.interactions.items_of(self.users.own(user)).len()
    }

    pub fn predict(
        &self,
        pairs: impl Iterator<Item = Pair>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        self.model.predict(&pairs.map(|pair| self.own(pair)).collect::<Vec<_>>(), monitor)
    }

    /// For one user after another, the score of each of its own items. It knows the users.
    pub fn score_all_items(
        &self,
        users: &[u32],
        purpose: Purpose,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let interactions = &self.model.interactions;
        let pairs_of =
            |user: u32| (0..interactions.items.len() as u32).map(move |item| (user, item));
        let pairs: Vec<Pair> =
            users.iter().flat_map(|&user| pairs_of(self.users.own(user))).collect();
        match purpose {
            Purpose::Prediction => self.model.method.scores(interactions, &pairs, monitor),
            Purpose::List => self.model.list_scores(&pairs, monitor),
        }
    }

    /// Its list for those of the `liked` items that it knows, if there are any.
    pub fn recommend_liked(
        &self,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Option<Shortlist>> {
        let Recommender { interactions, method } = &self.model;
        let mut own: Vec<u32> = liked
            .iter()
            .map(|&item| self.items.own(item))
            .filter(|&item| item != UNKNOWN)
            .collect();
        own.sort_unstable();
        let list =
            (!own.is_empty()).then(|| method.recommend_liked(interactions, &own, n, monitor));
        Ok(list.transpose()?.map(|list| self.joint_list(list)))
    }

    pub fn joint_list(&self, mut list: Shortlist) -> Shortlist {
        list.iter_mut().for_each(|entry| entry.item = self.items.joint(entry.item));
        list
    }

    fn has(&self, pair: Pair) -> bool {
        self.model.interactions.value(self.own(pair)).is_some()
    }
}

/// For a legend: their names, with their places if two have the same.
pub fn labels(members: &[Member]) -> Vec<String> {
    let label = |(place, member): (usize, &Member)| match members
        .iter()
        .filter(|other| other.name() == member.name())
        .count()
    {
        1 => member.name().to_string(),
        _ => format!("{} (model {place})", member.name()),
    };
    members.iter().enumerate().map(label).collect()
}

/// The field `models`.
pub fn as_values(members: &[Member]) -> Value {
    members.iter().map(|member| Value::model(member.model.clone())).collect()
}

pub fn store(members: &[Member]) -> Datum {
    Datum::List(members.iter().map(|member| member.model.store()).collect())
}

impl Translation {
    fn new(own: &Ids, joint: &Ids, noun: &str) -> Result<Translation> {
        Ok(Translation {
            own: own.codes(&joint.cells)?,
            joint: joint.known_codes(&own.cells, noun)?,
        })
    }

    pub fn own(&self, joint: u32) -> u32 {
        self.own[joint as usize]
    }

    pub fn joint(&self, own: u32) -> u32 {
        self.joint[own as usize]
    }
}
