//! Content-based filtering: the items whose features have the highest cosine with a user's profile.
//!
//! A profile is the weighted sum of the directions of the user's items. An event weighs its value,
//! and a rating its distance above or below the mean of all ratings.

use ndarray::{Array2, ArrayView2, ArrayViewMut1, Axis, s};

use super::factorization::mean_and_scale;
use super::features::{FeatureError, Features};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::cosine::{UnitVectors, round_similarity};
use crate::kernels::geometry::top_k::Scored;
use crate::kernels::linalg;
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::linalg::products::multiply;
use crate::kernels::stats::descriptive;

/// An eigenvalue of a Gram matrix below this fraction of the largest is rounding.
const NEGLIGIBLE_EIGENVALUE: f64 = 1e-12;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether the values are ratings. If not, they count events and are not negative.
    pub has_ratings: bool,
    /// Keeps this many leading singular directions of the items' features: at least 1.
    pub components: Option<usize>,
}

/// What is known of the users beforehand. It weighs as much as one typical item of theirs.
#[derive(Clone, Copy, Debug)]
pub enum Users<'a> {
    /// In the same columns as the items' features.
    Tastes(Features<'a>),
    /// In any columns, from which a regression learns the tastes.
    Traits(Features<'a>),
}

/// Whoever is not described has zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Content {
    pub items: UnitVectors,
    pub profiles: UnitVectors,
    /// Features × components, if they were compressed.
    pub loadings: Option<Array2<f64>>,
}

/// `data` is users × items, and may have empty rows and columns for those that are only described.
pub fn fit(
    data: &CsrMatrix,
    items: Features,
    users: Option<Users>,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Content, FeatureError> {
    let (vectors, width) = (data.row_count() + data.column_count(), items.values.ncols());
    monitor.reserve(24.0 * vectors as f64 * width as f64)?;
    let in_use = data.columns_in_use();
    if users.is_none() && !items.codes.iter().any(|&item| in_use[item as usize]) {
        return Err(FeatureError::NothingInCommon);
    }
    let compress = |count| leading_directions(items.values, count, monitor);
    let loadings = settings.components.map(compress).transpose()?;
    let project = |values: ArrayView2<f64>| match &loadings {
        Some(loadings) => compressed(values, loadings, monitor),
        None => Ok(values.to_owned()),
    };
    let item_vectors = placed(project(items.values)?, items.codes, data.column_count());
    let mut profiles = sum_profiles(data, &item_vectors, settings.has_ratings, monitor)?;
    if let Some(users) = users {
        let (tastes, codes) = match users {
            Users::Tastes(table) => (project(table.values)?, table.codes),
            Users::Traits(table) => {
                let known = UnitVectors::of(profiles.clone());
                (table.regress(known.0.view(), &data.rows_in_use(), monitor)?, table.codes)
            }
        };
        profiles += &placed(tastes, codes, data.row_count()).0;
    }
    Ok(Content { items: item_vectors, profiles: UnitVectors::of(profiles), loadings })
}

fn leading_directions(
    values: ArrayView2<f64>,
    count: usize,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, FeatureError> {
    let scaled = &values / values.fold(f64::MIN_POSITIVE, |size, cell| cell.abs().max(size));
    let (rows, width) = values.dim();
    monitor.reserve(24.0 * (rows.min(width) as f64).powi(2) + 8.0 * count as f64 * width as f64)?;
    if width <= rows {
        let gram = multiply(scaled.t(), scaled.view(), monitor)?;
        return Ok(linalg::eigen(gram.view())?
            .vectors
            .slice(s![.., ..count.min(width)])
            .to_owned());
    }
    // With more features than items, the items' Gram matrix is the smaller one. Components beyond
    // its rank describe no item, and stay zeros.
    let gram = multiply(scaled.view(), scaled.t(), monitor)?;
    let linalg::Eigen { values, vectors } = linalg::eigen(gram.view())?;
    let is_real = |&&value: &&f64| value > NEGLIGIBLE_EIGENVALUE * values[0];
    let rank = values.iter().take(count).take_while(is_real).count();
    let mut loadings = Array2::zeros((width, count.min(width)));
    let directions = multiply(scaled.t(), vectors.slice(s![.., ..rank]), monitor)?;
    loadings.slice_mut(s![.., ..rank]).assign(&(directions / values.slice(s![..rank]).sqrt()));
    Ok(loadings)
}

/// A row that lies outside the components gets zeros, and not a direction made of rounding.
fn compressed(
    values: ArrayView2<f64>,
    loadings: &Array2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let mut scores =
        multiply(UnitVectors::of(values.to_owned()).0.view(), loadings.view(), monitor)?;
    scores.outer_iter_mut().for_each(|row| drop_rounding(row, 1.0));
    Ok(scores)
}

/// Clears a vector that is next to nothing beside the `size` of what it was made of.
fn drop_rounding(mut vector: ArrayViewMut1<f64>, size: f64) {
    if vector.iter().all(|cell| round_similarity(cell / size) == 0.0) {
        vector.fill(0.0);
    }
}

/// The directions of `rows` at their `codes`, among `count` rows of zeros.
fn placed(rows: Array2<f64>, codes: &[u32], count: usize) -> UnitVectors {
    let mut all = Array2::zeros((count, rows.ncols()));
    for (&code, row) in codes.iter().zip(rows.outer_iter()) {
        all.row_mut(code as usize).assign(&row);
    }
    UnitVectors::of(all)
}

/// Each user's weights are scaled to a mean size of 1. If all are zero, the items count alike.
fn sum_profiles(
    data: &CsrMatrix,
    items: &UnitVectors,
    has_ratings: bool,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, FeatureError> {
    let neutral = match data.values() {
        ratings @ [_, ..] if has_ratings => mean_and_scale(ratings).0,
        _ => 0.0,
    };
    let mut profiles = Array2::zeros((data.row_count(), items.0.ncols()));
    for (user, mut profile) in profiles.outer_iter_mut().enumerate() {
        monitor.check()?;
        let count = data.row(user).0.len().max(1) as f64;
        let size: f64 = data.cells(user).map(|(_, value)| (value - neutral).abs() / count).sum();
        if !size.is_finite() {
            return Err(linalg::Error::Overflow.into());
        }
        for (item, value) in data.cells(user) {
            let weight = if size > 0.0 { (value - neutral) / size } else { 1.0 };
            profile.scaled_add(weight, &items.0.row(item));
        }
        drop_rounding(profile, count);
    }
    Ok(profiles)
}

impl Content {
    /// The cosine of the user's profile and the item.
    pub fn score(&self, user: usize, item: usize) -> f64 {
        self.items.cosine(item, self.profiles.0.row(user))
    }

    /// The mean of the user's ratings in `data`, weighted by their items' positive cosines with
    /// `item`; the plain mean if there are no such items, and nothing if there are no ratings.
    pub fn rating(&self, data: &CsrMatrix, user: usize, item: usize) -> Option<f64> {
        let ratings = data.row(user).1;
        let mean = (!ratings.is_empty()).then(|| descriptive::mean(ratings))?;
        let (mut weighted_sum, mut total) = (0.0, 0.0);
        for (Scored { score: weight, .. }, rating) in self.rated_alike(data, user, item) {
            weighted_sum += weight * (rating - mean);
            total += weight;
        }
        Some(if total > 0.0 { mean + weighted_sum / total } else { mean })
    }

    /// The user's other items that have a positive cosine with `item`, and the rating of each.
    pub fn rated_alike(
        &self,
        data: &CsrMatrix,
        user: usize,
        item: usize,
    ) -> impl Iterator<Item = (Scored, f64)> {
        let others = data.cells(user).filter(move |&(other, _)| other != item);
        others.filter_map(move |(other, rating)| {
            let score = self.items.cosine(other, self.items.0.row(item));
            (score > 0.0).then_some((Scored { item: other as u32, score }, rating))
        })
    }

    /// For each of `users`, the `n` items of the highest `score` that are not in its row of `seen`.
    pub fn recommend(
        &self,
        seen: &CsrMatrix,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        self.items.closest(
            &self.profiles,
            users,
            |user, item| seen.is_observed(user, item),
            n,
            monitor,
        )
    }

    /// The `n` best other items for a profile made of the `liked` ones, which are ascending.
    pub fn recommend_liked(
        &self,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Scored>, Halt> {
        let liked: Vec<usize> = liked.iter().map(|&item| item as usize).collect();
        let sum = self.items.0.select(Axis(0), &liked).sum_axis(Axis(0));
        let profile = UnitVectors::of(sum.insert_axis(Axis(0)));
        let is_liked = |_, item| liked.binary_search(&item).is_ok();
        Ok(self.items.closest(&profile, &[0], is_liked, n, monitor)?.swap_remove(0))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::linalg::csr::Triplets;

    const EVENTS: Settings = Settings { has_ratings: false, components: None };

    /// The third user and the last two items have no cells.
    fn fitted(users: Option<Users>, settings: Settings) -> (CsrMatrix, Content) {
        let (rows, columns, values) = (&[0, 1, 1], &[0, 0, 1], &[3.0, 1.0, 5.0]);
        let data = CsrMatrix::summing(Triplets { rows, columns, values, shape: (3, 4) });
        let values = array![[1.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 1.0], [1.0, 0.0, 0.0]];
        let items = Features { codes: &[0, 1, 2, 3], values: values.view() };
        let model = fit(&data, items, users, &settings, &Unwatched).unwrap();
        (data, model)
    }

    #[test]
    fn unrated_items_are_ranked_by_their_cosine() {
        for components in [None, Some(9)] {
            let (data, model) = fitted(None, Settings { components, ..EVENTS });
            let list = model.recommend(&data, &[0], 9, &Unwatched).unwrap().remove(0);
            let expected = [(2, 2.0 / 3.0), (3, 0.5), (1, 0.0)]
                .map(|(item, square)| Scored { item, score: round_similarity(f64::sqrt(square)) });
            assert_eq!(list, expected);
            assert_eq!(model.recommend_liked(&[0], 9, &Unwatched).unwrap(), expected);
        }
    }

    #[test]
    fn columns_of_zeros_change_no_compressed_score() {
        let (data, _) = fitted(None, EVENTS);
        let narrow = array![[1.0, 2.0, 0.0], [0.0, 0.5, 1.0], [1.0, 1.0, 3.0], [1.0, 0.0, 0.0]];
        let wide = ndarray::concatenate![Axis(1), narrow, Array2::zeros((4, 5))];
        for components in [Some(2), Some(6)] {
            let [narrow, wide] = [&narrow, &wide].map(|values| {
                let items = Features { codes: &[0, 1, 2, 3], values: values.view() };
                fit(&data, items, None, &Settings { components, ..EVENTS }, &Unwatched).unwrap()
            });
            assert!((0..4).all(|item| (narrow.score(1, item) - wide.score(1, item)).abs() < 1e-10));
        }
    }

    #[test]
    fn a_low_rating_repels() {
        let (data, model) = fitted(None, Settings { has_ratings: true, ..EVENTS });
        assert_eq!(model.score(1, 3), -0.5);
        assert_eq!((model.rating(&data, 1, 3), model.rating(&data, 2, 3)), (Some(1.0), None));
    }

    #[test]
    fn described_users_have_profiles_without_a_past() {
        let (tastes, ages) = (array![[0.0, 0.0, 7.0]], array![[20.0], [60.0], [70.0]]);
        let tastes = Users::Tastes(Features { codes: &[2], values: tastes.view() });
        let traits = Users::Traits(Features { codes: &[0, 1, 2], values: ages.view() });
        for users in [tastes, traits] {
            let (data, model) = fitted(Some(users), EVENTS);
            assert_eq!(model.recommend(&data, &[2], 1, &Unwatched).unwrap()[0][0].item, 1);
        }
    }
}
