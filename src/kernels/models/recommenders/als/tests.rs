//! Factorisations against their objectives, written out cell by cell.

use ndarray::Array2;

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::linalg::csr::Triplets;
use crate::kernels::models::recommenders::factorization::Picks;

const EXPLICIT: Settings =
    Settings { feedback: Feedback::Explicit, factors: 3, reg: 0.05, iterations: 15, seed: 1 };
const IMPLICIT: Settings =
    Settings { feedback: Feedback::Implicit { alpha: 2.0 }, reg: 1.0, ..EXPLICIT };

fn matrix(cells: &[(u32, u32, f64)], shape: (usize, usize)) -> CsrMatrix {
    let (rows, columns, values): (Vec<_>, Vec<_>, Vec<_>) = cells.iter().copied().collect();
    CsrMatrix::summing(Triplets { rows: &rows, columns: &columns, values: &values, shape })
}

/// Between 0.2 and 5.8, of rank two with biases.
fn true_rating(user: u32, item: u32) -> f64 {
    let (user, item) = (f64::from(user), f64::from(item));
    3.0 + 0.4 * (3.0 * user).sin() + 0.4 * (5.0 * item).cos() + 2.0 * (user + 2.0 * item).sin()
}

/// About half of the cells.
fn ratings(users: u32, items: u32) -> CsrMatrix {
    let mut random = Random::new(7);
    let all = (0..users)
        .flat_map(|user| (0..items).map(move |item| (user, item, true_rating(user, item))));
    let cells: Vec<_> = all.filter(|_| random.uniform() < 0.5).collect();
    matrix(&cells, (users as usize, items as usize))
}

fn objective(model: &Factorization, data: &CsrMatrix, settings: &Settings) -> f64 {
    let (users, items) = (model.user_factors(), model.item_factors());
    let (products, biases) = (users.dot(&items.t()), model.biases());
    let sizes = [&users, &items].map(|factors| factors.pow2().sum_axis(ndarray::Axis(1)));
    let mut total =
        if biases.is_none() { settings.reg * (sizes[0].sum() + sizes[1].sum()) } else { 0.0 };
    for ((user, item), product) in products.indexed_iter() {
        let (columns, values) = data.row(user);
        let value = columns.binary_search(&(item as u32)).ok().map(|cell| values[cell]);
        total += match (settings.feedback, value, &biases) {
            (Feedback::Implicit { alpha }, Some(value), _) if value > 0.0 => {
                (1.0 + alpha * value) * (1.0 - product).powi(2)
            }
            (Feedback::Implicit { .. }, ..) => product * product,
            (Feedback::Explicit, Some(value), Some((user_biases, item_biases))) => {
                let (a, b) = (user_biases[user], item_biases[item]);
                let size = sizes[0][user] + sizes[1][item] + a * a + b * b;
                (value - model.mean - a - b - product).powi(2) + settings.reg * size
            }
            (Feedback::Explicit, ..) => 0.0,
        };
    }
    total
}

#[test]
fn the_history_is_the_objective_and_falls() {
    let data = ratings(60, 40).map(f64::floor);
    for (settings, factors) in [(EXPLICIT, 3), (EXPLICIT, 20), (IMPLICIT, 3), (IMPLICIT, 16)] {
        let settings = Settings { factors, ..settings };
        let model = fit(&data, &settings, &Unwatched).unwrap();
        assert!((model.history[14] / objective(&model, &data, &settings) - 1.0).abs() < 1e-5);
        assert!(model.history.windows(2).all(|pair| pair[1] <= pair[0] * (1.0 + 1e-6)));
    }
}

#[test]
fn the_fit_ends_at_a_minimum() {
    let data = ratings(12, 9);
    for settings in [EXPLICIT, IMPLICIT] {
        let model = fit(&data, &Settings { iterations: 300, ..settings }, &Unwatched).unwrap();
        let lowest = objective(&model, &data, &settings);
        // The last of these columns is the item's bias, if it has one.
        for column in [0, 1, model.item_vectors.ncols() - 1] {
            for shift in [-1e-3, 1e-3] {
                let mut moved = model.clone();
                moved.item_vectors[[4, column]] += shift;
                moved.user_vectors[[5, column.min(3)]] += shift;
                assert!(objective(&moved, &data, &settings) > lowest);
            }
        }
    }
}

/// From `AlternatingLeastSquares(use_cg = False)` of implicit 0.7.3, to 2e-3.
#[test]
fn implicit_scores_match_an_exact_solver() {
    let visitors: [&[u32]; 5] = [&[0, 1, 2, 3, 4], &[0, 1, 2, 3], &[1, 2, 5], &[0, 1], &[5; 9]];
    let visits = (0..)
        .zip(visitors)
        .flat_map(|(item, users)| users.iter().map(move |&user| (user, item, 1.0)));
    let data = matrix(&visits.collect::<Vec<_>>(), (6, 5));
    let model =
        fit(&data, &Settings { factors: 5, iterations: 200, ..IMPLICIT }, &Unwatched).unwrap();
    for (item, expected) in [0.02731, 0.03894, 0.89085, 0.01937, 0.95034].into_iter().enumerate() {
        assert!((model.score(5, item) - expected).abs() < 2e-3);
    }
}

#[test]
fn unseen_ratings_are_recovered_in_any_units() {
    for (unit, offset) in [(1.0, 0.0), (1.0, 1e9), (1e-9, 0.0), (1e30, -1e33)] {
        let data = ratings(60, 40).map(|rating| offset + unit * rating);
        let model =
            fit(&data, &Settings { factors: 2, reg: 0.0, iterations: 30, ..EXPLICIT }, &Unwatched)
                .unwrap();
        for (user, item) in (0..60).zip((0..40).cycle()) {
            let rating = (model.score(user, item) - offset) / unit;
            assert!(
                (rating - true_rating(user as u32, item as u32)).abs() < 1e-3,
                "{unit} {offset}"
            );
        }
    }
}

#[test]
fn degenerate_data_is_fitted() {
    let lone = matrix(&[(1, 1, 4.0)], (3, 2));
    for data in [
        lone.map(|_| 0.0),
        lone,
        ratings(9, 7).map(|_| 0.1),
        ratings(9, 7).map(|rating| rating * 1e-30),
        ratings(1, 9),
    ] {
        for (settings, reg) in
            [(EXPLICIT, 0.0), (EXPLICIT, 0.1), (EXPLICIT, 1e6), (IMPLICIT, 0.0), (IMPLICIT, 1e20)]
        {
            let settings = Settings { factors: 20, reg, iterations: 40, ..settings };
            let model = fit(&data, &settings, &Unwatched).unwrap();
            assert!(
                objective(&model, &data, &settings) <= model.history[0] * 1.001 + 1e-5,
                "{settings:?}"
            );
        }
    }
}

#[test]
fn bad_data_is_refused() {
    let refusal =
        |cells: &[_], settings| fit(&matrix(cells, (2, 2)), settings, &Unwatched).unwrap_err();
    assert_eq!(refusal(&[(1, 0, 1e30)], &IMPLICIT), AlsError::Overflow);
    assert_eq!(refusal(&[(1, 0, 1e300), (0, 0, 0.0)], &EXPLICIT), AlsError::Overflow);
}

#[test]
fn recommendations_carry_the_scores_of_unseen_items() {
    let data = ratings(20, 30);
    let model = fit(&data, &EXPLICIT, &Unwatched).unwrap();
    let list = &model.recommend(&data, &[3], 99, &Unwatched).unwrap()[0];
    assert_eq!(list.len() + data.row(3).0.len(), 30);
    assert!(
        list.is_sorted()
            && list.iter().all(|entry| entry.score == model.score(3, entry.item as usize))
    );
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let data = ratings(1100, 40);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&data, &Settings { iterations: 2, ..IMPLICIT }, &Unwatched).unwrap())
    };
    assert_eq!(on(1), on(2));
}

const IMPATIENT: Strict = Strict { is_stopped: true, budget: 1e9 };

#[test]
fn work_obeys_the_monitor() {
    let data = ratings(5, 5);
    assert_eq!(fit(&data, &IMPLICIT, &IMPATIENT), Err(AlsError::Halted(Halt::Interrupted)));
    let vast = fit(&data, &Settings { factors: usize::MAX, ..IMPLICIT }, &IMPATIENT);
    assert!(matches!(vast, Err(AlsError::Halted(Halt::OutOfMemory { .. }))));
    let model = fit(&data, &IMPLICIT, &Unwatched).unwrap();
    assert_eq!(model.recommend(&data, &[0], 3, &IMPATIENT), Err(Halt::Interrupted));
}

#[test]
fn features_give_new_items_their_ratings() {
    let data = ratings(60, 80).filter_map(|_, item, rating| (item < 75).then_some(rating));
    let mut model = fit(&data, &Settings { reg: 1e-3, ..EXPLICIT }, &Unwatched).unwrap();
    let values = Array2::from_shape_fn((80, 3), |(item, column)| {
        let item = item as f64;
        1e9 + [(5.0 * item).cos(), (2.0 * item).sin(), (2.0 * item).cos()][column]
    });
    let codes: Vec<u32> = (0..80).collect();
    let features = crate::kernels::models::recommenders::features::Features {
        codes: &codes,
        values: values.view(),
    };
    model.describe_items(&data, features, &Unwatched).unwrap();
    for (user, item) in (0..60).zip((75..80).cycle()) {
        assert!((model.score(user, item) - true_rating(user as u32, item as u32)).abs() < 0.1);
    }
}

#[test]
fn a_newcomer_is_served_like_a_user_with_the_same_events() {
    let data = ratings(30, 20).map(|_| 1.0);
    let model = fit(&data, &Settings { iterations: 300, ..IMPLICIT }, &Unwatched).unwrap();
    let picks = Picks { items: data.row(4).0, value: 1.0, feedback: IMPLICIT.feedback, reg: 1.0 };
    let list = model.recommend_liked(picks, None, 99, &Unwatched).unwrap();
    assert_eq!(list.len() + picks.items.len(), 20);
    assert!(list.iter().all(|e| (e.score - model.score(4, e.item as usize)).abs() < 1e-3));
}
