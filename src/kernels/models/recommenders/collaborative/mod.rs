//! Neighbourhood (k-NN) collaborative filtering: a rating from those of similar users, or items.
//!
//! Both are one method, on a matrix whose rows are the neighbours: users × items, or its transpose.
//! The model is the ratings themselves. Similarities are made a row at a time, when they are asked
//! for, so a request should bring all its pairs or users at once.

mod lists;
mod similarity;

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use ndarray::{Array2, aview1};

use self::similarity::{BATCH_ROWS, Comparison, Similarities};
use super::shrinkage::{Shrinkage, Significance};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::stats::descriptive;

/// The sizes of ratings whose differences can be raised to the fourth power.
const SAFE_SIZES: RangeInclusive<f64> = 1e-50..=1e50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Users,
    Items,
}

/// Computed wholly on the ratings that two rows have in common, their means included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Similarity {
    Pearson,
    Cosine,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub neighbours: Side,
    pub similarity: Similarity,
    /// The most neighbours behind a prediction: at least 1. Of equals, the lower code is taken.
    pub k: Option<usize>,
    /// A neighbour's similarity must exceed this.
    pub min_similarity: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Collaborative {
    pub settings: Settings,
    pub users: RatingRows,
    pub items: RatingRows,
    pub shrinkage: Shrinkage,
    fallback_order: Vec<Vec<u32>>,
}

/// The ratings with a row for each user, or for each item.
#[derive(Clone, Debug, PartialEq)]
pub struct RatingRows {
    pub ratings: CsrMatrix,
    /// That of all ratings for a row that has none.
    pub means: Vec<f64>,
}

/// What lies behind one prediction.
pub struct Neighbourhood {
    /// The user, or the item, whose neighbours these are, and its mean rating.
    pub own: u32,
    pub mean: f64,
    /// How many others have the rating.
    pub candidates: usize,
    /// The most similar first.
    pub neighbours: Vec<Neighbour>,
    pub prediction: f64,
}

pub struct Neighbour {
    pub code: u32,
    pub similarity: f64,
    pub rating: f64,
    pub mean: f64,
}

/// This rating is too large, or too close to zero, to compute with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OutOfRange {
    pub value: f64,
}

/// `ratings` is users × items, and has at least one cell.
pub fn fit(ratings: CsrMatrix, settings: Settings) -> Result<Collaborative, OutOfRange> {
    let is_unsafe = |value: &&f64| **value != 0.0 && !SAFE_SIZES.contains(&value.abs());
    if let Some(&value) = ratings.values().iter().find(is_unsafe) {
        return Err(OutOfRange { value });
    }
    let mean = descriptive::mean(ratings.values());
    let side = |ratings: CsrMatrix| RatingRows { means: ratings.row_means(mean), ratings };
    let shrinkage = Shrinkage::new(&ratings);
    let (items, users) = (side(ratings.transposed()), side(ratings));
    let fallback_order = lists::fallback_order(settings.neighbours, &items.means, &shrinkage);
    Ok(Collaborative { settings, users, items, shrinkage, fallback_order })
}

impl Collaborative {
    /// For each `(user, item)`: `own mean + Σ similarity × (rating − mean) / Σ |similarity|`, or
    /// the own mean alone. Not clipped to the range of the ratings.
    pub fn predict(&self, pairs: &[(u32, u32)], monitor: &dyn Monitor) -> Result<Vec<f64>, Halt> {
        let mut cells: Vec<_> = pairs.iter().map(|&pair| self.cell(pair)).zip(0usize..).collect();
        cells.sort_unstable();
        let groups: Vec<_> = cells.chunk_by(|(a, _), (b, _)| a.0 == b.0).collect();
        let rows: Vec<u32> = groups.iter().map(|group| group[0].0.0).collect();
        let mut predictions = vec![0.0; pairs.len()];
        self.comparison(self.settings.neighbours).for_rows(
            &rows,
            monitor,
            |group, similarities| {
                let mut predictor = Predictor::new(self, similarities);
                let predict = |&((_, column), place)| (place, predictor.predict(column as usize));
                groups[group].iter().map(predict).collect::<Vec<_>>()
            },
            |_, made| made.into_iter().for_each(|(place, value)| predictions[place] = value),
        )?;
        Ok(predictions)
    }

    pub fn neighbourhood(&self, pair: (u32, u32)) -> Neighbourhood {
        let (own, column) = self.cell(pair);
        self.comparison(self.settings.neighbours).with_row(own as usize, |similarities| {
            let mut predictor = Predictor::new(self, similarities);
            let prediction = predictor.predict(column as usize);
            let Predictor { columns, means, mut neighbours, .. } = predictor;
            neighbours.sort_unstable_by_key(Neighbour::rank);
            let candidates =
                columns.row(column as usize).0.iter().filter(|&&row| row != own).count();
            Neighbourhood { own, mean: means[own as usize], candidates, neighbours, prediction }
        })
    }

    /// How many ratings the similarity of two neighbours rests on.
    pub fn common_ratings(&self, own: u32, other: u32) -> usize {
        let ratings = &self.sides(self.settings.neighbours).0.ratings;
        let columns = ratings.row(other as usize).0.iter();
        columns.filter(|&&column| ratings.is_observed(own as usize, column as usize)).count()
    }

    /// The `n` other users or items of the highest weighted similarity, where that is defined.
    pub fn similar(&self, side: Side, code: u32, n: usize) -> Vec<Scored> {
        let significance = self.significance(side);
        self.comparison(side)
            .with_row(code as usize, |found| TopK::among(found.others(significance), n))
    }

    /// Of all pairs of neighbours; NaN where undefined, on the diagonal too.
    pub fn similarities(&self, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        let count = self.sides(self.settings.neighbours).0.means.len();
        self.similarities_among(&all_codes(count), monitor)
    }

    /// The same for just these neighbours.
    pub fn similarities_among(
        &self,
        codes: &[u32],
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Halt> {
        let count = codes.len();
        monitor.reserve(8.0 * count as f64 * (count + BATCH_ROWS) as f64)?;
        let mut matrix = Array2::zeros((count, count));
        self.comparison(self.settings.neighbours).for_rows(
            codes,
            monitor,
            |_, all| codes.iter().map(|&other| all.values[other as usize]).collect::<Vec<_>>(),
            |row, values| matrix.row_mut(row).assign(&aview1(&values)),
        )?;
        Ok(matrix)
    }

    /// Each user's mean plain similarity to the `nearest` that `similar` gives; NaN without any.
    pub fn gray_sheep(&self, nearest: usize, monitor: &dyn Monitor) -> Result<Vec<f64>, Halt> {
        let mut means = Vec::new();
        self.comparison(Side::Users).for_rows(
            &all_codes(self.users.means.len()),
            monitor,
            |_, similarities| {
                let best =
                    TopK::among(similarities.others(self.significance(Side::Users)), nearest);
                let plain = best.iter().map(|other| similarities.values[other.item as usize]);
                plain.sum::<f64>() / best.len() as f64
            },
            |_, mean| means.push(mean),
        )?;
        Ok(means)
    }

    /// The side that has a row for each of `side`, and its transpose.
    fn sides(&self, side: Side) -> (&RatingRows, &RatingRows) {
        match side {
            Side::Users => (&self.users, &self.items),
            Side::Items => (&self.items, &self.users),
        }
    }

    fn significance(&self, side: Side) -> Significance {
        match side {
            Side::Users => self.shrinkage.users.of_similarity,
            Side::Items => self.shrinkage.items.of_similarity,
        }
    }

    /// The row and the column of a pair.
    fn cell(&self, (user, item): (u32, u32)) -> (u32, u32) {
        match self.settings.neighbours {
            Side::Users => (user, item),
            Side::Items => (item, user),
        }
    }

    fn comparison(&self, side: Side) -> Comparison<'_> {
        let (RatingRows { ratings: rows, .. }, RatingRows { ratings: columns, .. }) =
            self.sides(side);
        Comparison { similarity: self.settings.similarity, rows, columns }
    }
}

fn all_codes(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}

impl Neighbour {
    fn rank(&self) -> Scored {
        Scored { item: self.code, score: self.similarity }
    }
}

/// Of the neighbours' deviations from their means, weighted by similarity.
#[derive(Clone, Copy, Default)]
struct WeightedMean {
    sum: f64,
    weight: f64,
    count: usize,
}

impl WeightedMean {
    fn add(&mut self, similarity: f64, deviation: f64) {
        self.sum += similarity * deviation;
        self.weight += similarity.abs();
        self.count += 1;
    }

    fn value(self) -> f64 {
        if self.weight > 0.0 { self.sum / self.weight } else { 0.0 }
    }
}

/// Predicts the cells of one row.
struct Predictor<'a> {
    settings: Settings,
    similarities: &'a Similarities,
    columns: &'a CsrMatrix,
    means: &'a [f64],
    /// Those behind the last prediction.
    neighbours: Vec<Neighbour>,
}

impl<'a> Predictor<'a> {
    fn new(model: &'a Collaborative, similarities: &'a Similarities) -> Self {
        let settings = model.settings;
        let (RatingRows { means, .. }, RatingRows { ratings: columns, .. }) =
            model.sides(settings.neighbours);
        Self { settings, similarities, columns, means, neighbours: Vec::new() }
    }

    fn predict(&mut self, column: usize) -> f64 {
        self.choose_neighbours(column);
        let mut shift = WeightedMean::default();
        for Neighbour { similarity, rating, mean, .. } in &self.neighbours {
            shift.add(*similarity, rating - mean);
        }
        self.means[self.similarities.row] + shift.value()
    }

    fn choose_neighbours(&mut self, column: usize) {
        self.neighbours.clear();
        for (other, rating) in self.columns.cells(column) {
            let similarity = self.similarities.values[other];
            if similarity > self.settings.min_similarity && other != self.similarities.row {
                let (code, mean) = (other as u32, self.means[other]);
                self.neighbours.push(Neighbour { code, similarity, rating, mean });
            }
        }
        if let Some(k) = self.settings.k.filter(|&k| k < self.neighbours.len()) {
            self.neighbours.select_nth_unstable_by_key(k, Neighbour::rank);
            self.neighbours.truncate(k);
        }
    }
}
