//! Similarities and predictions against their definitions, written out pair by pair.

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::geometry::cosine::round_similarity;
use crate::kernels::linalg::csr::Triplets;
use crate::kernels::stats::random::Random;

const PLAIN: Settings = Settings {
    neighbours: Side::Users,
    similarity: Similarity::Pearson,
    k: None,
    min_similarity: 0.0,
};

/// Whole ratings from 0 to 3 in a third of the cells, so ties and undefined pairs are common.
fn ratings(users: u32, items: u32) -> CsrMatrix {
    let mut random = Random::new(3);
    let all = (0..users).flat_map(|user| (0..items).map(move |item| (user, item)));
    let drawn = all.map(|(user, item)| (user, item, random.below(12) as f64));
    let (rows, columns, values): (Vec<_>, Vec<_>, Vec<_>) = drawn.filter(|c| c.2 < 4.0).collect();
    let shape = (users as usize + 1, items as usize + 1);
    CsrMatrix::summing(Triplets { rows: &rows, columns: &columns, values: &values, shape })
}

fn similarity(rows: &CsrMatrix, a: usize, b: usize, kind: Similarity) -> f64 {
    let common = |a, b| {
        let cells = rows.cells(a).filter(|&(column, _)| rows.is_observed(b, column));
        let values: ndarray::Array1<f64> = cells.map(|(_, value)| value).collect();
        &values - if kind == Similarity::Pearson { values.mean().unwrap_or(0.0) } else { 0.0 }
    };
    let (x, y) = (common(a, b), common(b, a));
    round_similarity(x.dot(&y) / (x.dot(&x) * y.dot(&y)).sqrt())
}

fn prediction(model: &Collaborative, pair: (u32, u32)) -> f64 {
    let Settings { neighbours, similarity: kind, k, min_similarity } = model.settings;
    let ((row, column), (rows, columns)) = (model.cell(pair), model.sides(neighbours));
    let others = columns.ratings.cells(column as usize).filter(|cell| cell.0 != row as usize);
    let term = |(other, rating): (usize, f64)| {
        (similarity(&rows.ratings, row as usize, other, kind), rating - rows.means[other])
    };
    let mut terms: Vec<_> = others.map(term).filter(|term| term.0 > min_similarity).collect();
    terms.sort_by(|a, b| b.0.total_cmp(&a.0));
    terms.truncate(k.unwrap_or(usize::MAX));
    let weight: f64 = terms.iter().map(|term| term.0.abs()).sum();
    rows.means[row as usize] + terms.iter().map(|t| t.0 * t.1).sum::<f64>() / weight.max(1e-99)
}

/// With `k`, a list sums its terms in another order than `predict` does.
fn assert_same_scores(found: &[Scored], expected: &[Scored]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found.score - expected.score).abs() < 1e-12, "{found:?} for {expected:?}");
    }
}

/// So sparse that most items are out of a user's reach, with a long tail and a few hits.
#[test]
fn sparse_lists_match_a_full_sort_alone_and_together() {
    let (mut random, users, items) = (Random::new(5), 1500, 900);
    let mut cells = std::collections::BTreeMap::new();
    for cell in 0..4 * users {
        let item = (items as f64 * random.uniform().powf(1.5)) as u32;
        cells.insert((cell as u32 / 4, item), random.below(5) as f64);
    }
    let (rows, columns, values): (Vec<_>, Vec<_>, Vec<_>) =
        cells.into_iter().map(|((user, item), rating)| (user, item, rating)).collect();
    let shape = (users, items);
    let data =
        CsrMatrix::summing(Triplets { rows: &rows, columns: &columns, values: &values, shape });
    let asked: Vec<u32> = (0..20).chain([3]).collect();
    for neighbours in [Side::Users, Side::Items] {
        for k in [None, Some(1)] {
            let settings = Settings { neighbours, similarity: Similarity::Cosine, k, ..PLAIN };
            let model = fit(data.clone(), settings).unwrap();
            for (&user, list) in asked.iter().zip(model.recommend(&asked, 30, &Unwatched).unwrap())
            {
                let unrated = (0..items).filter(|&item| !data.is_observed(user as usize, item));
                let pairs: Vec<_> = unrated.map(|item| (user, item as u32)).collect();
                let scored = |(&(_, item), rating): (&(u32, u32), f64)| Scored {
                    item,
                    score: model.shrinkage.score(user as usize, item as usize, rating),
                };
                let all = pairs.iter().zip(model.predict(&pairs, &Unwatched).unwrap()).map(scored);
                assert_eq!(list, TopK::among(all, 30), "{settings:?}");
                assert_eq!(model.recommend(&[user], 30, &Unwatched).unwrap(), [list]);
            }
        }
    }
}

#[test]
fn predictions_and_lists_follow_the_definition() {
    let pairs: Vec<_> = (0..26).flat_map(|user| (0..21).map(move |item| (user, item))).collect();
    for neighbours in [Side::Users, Side::Items] {
        for (similarity, k, min_similarity) in [
            (Similarity::Pearson, None, 0.0),
            (Similarity::Pearson, Some(3), -0.9),
            (Similarity::Cosine, Some(2), 0.8),
        ] {
            let settings = Settings { neighbours, similarity, k, min_similarity };
            let model = fit(ratings(25, 20), settings).unwrap();
            let found = model.predict(&pairs, &Unwatched).unwrap();
            for (&pair, &found) in pairs.iter().zip(&found) {
                assert!((found - prediction(&model, pair)).abs() < 1e-10, "{settings:?}");
            }
            let lists = model.recommend(&[7, 25, 2], 5, &Unwatched).unwrap();
            for (user, list) in [7, 25, 2].into_iter().zip(lists) {
                let unrated = (0..21).filter(|&item| !model.users.ratings.is_observed(user, item));
                let scored = |item| Scored {
                    item: item as u32,
                    score: model.shrinkage.score(user, item, found[21 * user + item]),
                };
                assert_same_scores(&list, &TopK::among(unrated.map(scored), 5));
            }
        }
    }
}

#[test]
fn correlations_do_not_depend_on_the_units() {
    let data = ratings(20, 15);
    for (unit, offset) in [(1.0, 0.0), (0.1, 0.7), (1.0, 1e9), (1e-9, 0.0), (1e30, 0.0)] {
        let model = fit(data.map(|rating| offset + unit * rating), PLAIN).unwrap();
        for ((a, b), found) in model.similarities(&Unwatched).unwrap().indexed_iter() {
            let expected = similarity(&data, a, b, Similarity::Pearson);
            assert!((found - expected).abs() < 1e-11 || found.is_nan() && expected.is_nan());
        }
    }
}

#[test]
fn gray_sheep_average_the_most_similar_users() {
    let model = fit(ratings(20, 30), PLAIN).unwrap();
    let (means, nearest) =
        (model.gray_sheep(2, &Unwatched).unwrap(), model.similar(Side::Users, 4, 2));
    let all = model.similarities(&Unwatched).unwrap();
    let plain = |place: usize| all[[4, nearest[place].item as usize]];
    assert_eq!(means[4], (plain(0) + plain(1)) / 2.0);
    assert!(means[20].is_nan());
}

#[test]
fn threads_change_nothing_and_work_can_be_stopped() {
    let model = fit(ratings(150, 140), Settings { neighbours: Side::Items, ..PLAIN }).unwrap();
    let on = |threads| on_threads(threads, || model.recommend(&[0, 9], 5, &Unwatched));
    assert_eq!(on(1), on(2));
    assert_eq!(model.predict(&[(0, 0)], &Strict::STOPPED), Err(Halt::Interrupted));
}
