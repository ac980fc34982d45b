//! Top-k lists from neighbours, at a cost that follows the ratings within reach and not all the
//! ids.
//!
//! Only the items that some neighbour speaks for are predicted. Any other gets the plain mean, and
//! the best of those are read off an order that was sorted once.

use std::cell::Cell;

use foldhash::HashMap;

use super::similarity::{BATCH_ROWS, Comparison, Similarities};
use super::{Collaborative, Side, WeightedMean, all_codes};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::linalg::csr::{CsrMatrix, Triplets};
use crate::kernels::models::recommenders::shrinkage::Shrinkage;

/// What gathering and sorting one neighbour costs, beside passing over one rating.
const SORTING_WORK: usize = 16;

thread_local! {
    /// A sparse accumulator with a place for each column, all empty between two rows.
    static ACCUMULATOR: Cell<Vec<WeightedMean>> = Cell::default();
}

/// The items in groups of equal shrinkage weight. Within a group, they are in the order of the
/// scores that they have without any neighbour, which is the same for every user.
pub(super) fn fallback_order(side: Side, means: &[f64], shrinkage: &Shrinkage) -> Vec<Vec<u32>> {
    let weight = |item: u32| shrinkage.items.prediction_weight(item as usize);
    let mean = |item: u32| if side == Side::Items { means[item as usize] } else { 0.0 };
    let mut items = all_codes(means.len());
    items.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)).then(mean(b).total_cmp(&mean(a))));
    items.chunk_by(|&a, &b| weight(a) == weight(b)).map(<[u32]>::to_vec).collect()
}

impl Collaborative {
    /// For each of `users`, the `n` unrated items of the highest shrunk prediction.
    pub fn recommend(
        &self,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let n = n.min(self.items.means.len());
        monitor.reserve(TopK::bytes_needed(users.len(), 2 * n + BATCH_ROWS))?;
        match self.settings.neighbours {
            Side::Users => self.lists_by_user(users, n, monitor),
            Side::Items if self.has_little_reach(users) => {
                users.iter().map(|&user| self.list_from_rated_items(user, n, monitor)).collect()
            }
            Side::Items => self.lists_by_item(users, n, monitor),
        }
    }

    /// The `n` other items of the highest mean weighted similarity to the `liked` ones, which are
    /// ascending and at least one. An undefined similarity counts as 0.
    pub fn recommend_liked(
        &self,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Scored>, Halt> {
        let (mut totals, significance) = (HashMap::default(), self.significance(Side::Items));
        self.comparison(Side::Items).for_rows(
            liked,
            monitor,
            |_, similarities| similarities.others(significance).collect::<Vec<_>>(),
            |_, others| {
                others
                    .iter()
                    .for_each(|other| *totals.entry(other.item).or_insert(0.0) += other.score)
            },
        )?;
        let is_new = |entry: &Scored| liked.binary_search(&entry.item).is_err();
        let reached =
            totals.iter().map(|(&item, total)| Scored { item, score: total / liked.len() as f64 });
        let unreached = (0..self.items.means.len() as u32)
            .filter(|item| !totals.contains_key(item))
            .map(|item| Scored { item, score: 0.0 });
        Ok(TopK::among(reached.filter(is_new).chain(unreached.filter(is_new).take(n)), n))
    }

    fn lists_by_user(
        &self,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let rank = |place: usize, similarities: &Similarities| {
            let mut list = ListBuilder::new(self, users[place], n);
            for (item, prediction) in self.predict_row(similarities, &self.users.ratings) {
                list.offer(item, prediction);
            }
            list.finish()
        };
        let mut lists = Vec::new();
        self.comparison(Side::Users).for_rows(users, monitor, rank, |_, list| lists.push(list))?;
        Ok(lists)
    }

    /// Whether comparing each user's own items costs less than one pass over all the ratings.
    fn has_little_reach(&self, users: &[u32]) -> bool {
        let (by_user, by_item) = (&self.users.ratings, &self.items.ratings);
        let items = users.iter().flat_map(|&user| by_user.row(user as usize).0);
        let mut raters = items.flat_map(|&item| by_item.row(item as usize).0);
        let spend =
            |left: usize, &rater: &u32| left.checked_sub(by_user.row(rater as usize).0.len());
        raters.try_fold(by_user.values().len() / SORTING_WORK, spend).is_some()
    }

    /// Similarity is symmetric, so the rated items' rows hold every neighbour that this user has.
    fn list_from_rated_items(
        &self,
        user: u32,
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Scored>, Halt> {
        let mut terms = Vec::new();
        for (rated, rating) in self.users.ratings.cells(user as usize) {
            monitor.check()?;
            let deviation = rating - self.items.means[rated];
            self.comparison(Side::Items).with_row(rated, |similarities| {
                terms.extend(self.neighbours_in(similarities).map(|other| {
                    (other.item, Scored { item: rated as u32, score: other.score }, deviation)
                }));
            });
        }
        terms.sort_unstable_by_key(|&(item, neighbour, _)| (item, self.summing_order(neighbour)));
        let mut list = ListBuilder::new(self, user, n);
        for terms in terms.chunk_by(|a, b| a.0 == b.0) {
            let (item, mut shift) = (terms[0].0, WeightedMean::default());
            for &(_, neighbour, deviation) in terms.iter().take(self.most_neighbours()) {
                shift.add(neighbour.score, deviation);
            }
            list.offer(item, self.items.means[item as usize] + shift.value());
        }
        Ok(list.finish())
    }

    /// Each item's similarities serve all the users, and are needed only to the items they rated.
    fn lists_by_item(
        &self,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let (ratings, item_count) = (&self.users.ratings, self.items.means.len());
        let asked: usize = users.iter().map(|&user| ratings.row(user as usize).0.len()).sum();
        monitor.reserve(36.0 * asked as f64 + 24.0 * ratings.values().len() as f64)?;
        let cells = (0..).zip(users).flat_map(|(place, &user)| {
            ratings.cells(user as usize).map(move |(item, rating)| (item as u32, place, rating))
        });
        let (rows, columns, values): (Vec<u32>, Vec<u32>, Vec<f64>) = cells.collect();
        let shape = (item_count, users.len());
        let raters =
            CsrMatrix::summing(Triplets { rows: &rows, columns: &columns, values: &values, shape });
        let is_rated = raters.rows_in_use();
        let columns = &ratings.filter_map(|_, item, rating| is_rated[item].then_some(rating));

        let mut lists: Vec<_> = users.iter().map(|&user| ListBuilder::new(self, user, n)).collect();
        Comparison { columns, ..self.comparison(Side::Items) }.for_rows(
            &all_codes(item_count),
            monitor,
            |_, similarities| self.predict_row(similarities, &raters),
            |item, predictions| {
                for (place, prediction) in predictions {
                    lists[place as usize].offer(item as u32, prediction);
                }
            },
        )?;
        lists.into_iter().map(|list| monitor.check().map(|()| list.finish())).collect()
    }

    /// The prediction for each column in which a neighbour's row of `ratings` has a cell.
    fn predict_row(&self, similarities: &Similarities, ratings: &CsrMatrix) -> Vec<(u32, f64)> {
        let (means, most) = (&self.sides(self.settings.neighbours).0.means, self.most_neighbours());
        let mut neighbours: Vec<Scored> = self.neighbours_in(similarities).collect();
        neighbours.sort_unstable_by_key(|&neighbour| self.summing_order(neighbour));
        let (mut shifts, mut reached) = (ACCUMULATOR.take(), Vec::new());
        shifts.resize(shifts.len().max(ratings.column_count()), WeightedMean::default());
        for Scored { item: other, score: similarity } in neighbours {
            for (column, rating) in ratings.cells(other as usize) {
                let shift = &mut shifts[column];
                if shift.count == 0 {
                    reached.push(column);
                }
                if shift.count < most {
                    shift.add(similarity, rating - means[other as usize]);
                }
            }
        }
        let predict = |column: usize| {
            (column as u32, means[similarities.row] + std::mem::take(&mut shifts[column]).value())
        };
        let predictions = reached.into_iter().map(predict).collect();
        ACCUMULATOR.set(shifts);
        predictions
    }

    fn neighbours_in(&self, similarities: &Similarities) -> impl Iterator<Item = Scored> {
        similarities.plain_others().filter(|other| other.score > self.settings.min_similarity)
    }

    fn most_neighbours(&self) -> usize {
        self.settings.k.unwrap_or(usize::MAX)
    }

    /// The most similar first if only `k` count; otherwise by code, as `predict` sums them.
    fn summing_order(&self, neighbour: Scored) -> Scored {
        if self.settings.k.is_some() { neighbour } else { Scored { score: 0.0, ..neighbour } }
    }
}

/// One user's list, from the predictions that are offered and the plain means of all other items.
struct ListBuilder<'a> {
    model: &'a Collaborative,
    user: usize,
    best: TopK,
    /// The items that have been offered, and whose plain mean might otherwise get them in.
    predicted: Vec<u32>,
}

impl<'a> ListBuilder<'a> {
    fn new(model: &'a Collaborative, user: u32, n: usize) -> Self {
        Self { model, user: user as usize, best: TopK::new(n), predicted: Vec::new() }
    }

    fn offer(&mut self, item: u32, prediction: f64) {
        if self.best.admits(self.without_neighbours(item)) {
            self.predicted.push(item);
        }
        let entry = self.scored(item, prediction);
        if self.best.admits(entry) && !self.has_rated(item) {
            self.best.offer(entry);
        }
    }

    fn finish(mut self) -> Vec<Scored> {
        self.predicted.sort_unstable();
        for group in &self.model.fallback_order {
            for &item in group {
                let entry = self.without_neighbours(item);
                if !self.best.admits(entry) {
                    break;
                }
                if self.predicted.binary_search(&item).is_err() && !self.has_rated(item) {
                    self.best.offer(entry);
                }
            }
        }
        self.best.into_list()
    }

    fn without_neighbours(&self, item: u32) -> Scored {
        let mean = match self.model.settings.neighbours {
            Side::Users => self.model.users.means[self.user],
            Side::Items => self.model.items.means[item as usize],
        };
        self.scored(item, mean)
    }

    fn scored(&self, item: u32, prediction: f64) -> Scored {
        Scored { item, score: self.model.shrinkage.score(self.user, item as usize, prediction) }
    }

    fn has_rated(&self, item: u32) -> bool {
        self.model.users.ratings.is_observed(self.user, item as usize)
    }
}
