//! Gradient descent against known tastes, and the decomposition against a dense one.

use ndarray::{Array2, s};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::linalg;
use crate::kernels::linalg::csr::Triplets;
use crate::kernels::stats::random::Random;

const SGD: sgd::Settings = sgd::Settings { factors: 5, reg: 0.0, rate: 0.02, epochs: 60, seed: 1 };

/// Of rank two, with a bias.
fn true_rating(user: u32, item: u32) -> f64 {
    3.0 + 0.4 * f64::from(5 * item).cos() + 2.0 * f64::from(user + 2 * item).sin()
}

/// About half of the cells, and always the first.
fn ratings(users: u32, items: u32) -> CsrMatrix {
    let mut random = Random::new(7);
    let all = (0..users).flat_map(|u| (0..items).map(move |i| (u, i, true_rating(u, i))));
    let (rows, columns, values): (Vec<_>, Vec<_>, Vec<_>) =
        all.filter(|cell| cell.0 + cell.1 == 0 || random.uniform() < 0.5).collect();
    let shape = (users as usize, items as usize);
    CsrMatrix::summing(Triplets { rows: &rows, columns: &columns, values: &values, shape })
}

#[test]
fn descent_recovers_unseen_ratings_in_any_units() {
    for (unit, offset) in [(1.0, 1e9), (1e-9, 0.0), (1e30, 0.0)] {
        let data = ratings(60, 41).map(|rating| offset + unit * rating);
        let model = sgd::fit(&data, &SGD, &Unwatched).unwrap();
        for (user, item) in (0..60).zip((0..41).cycle()) {
            let rating = (model.score(user, item) - offset) / unit;
            assert!((rating - true_rating(user as u32, item as u32)).abs() < 0.1);
        }
    }
}

#[test]
fn the_decomposition_matches_a_dense_one() {
    for (users, items, factors, tolerance) in
        [(30, 12, 3, 1e-6), (12, 30, 40, 1e-6), (1, 1, 2, 1e-6), (420, 405, 2, 1e-3)]
    {
        let data = ratings(users, items);
        let means = data.transposed().row_means(0.0);
        let mut centred = Array2::zeros((users as usize, items as usize));
        for user in 0..data.row_count() {
            data.cells(user).for_each(|(item, value)| centred[[user, item]] = value - means[item]);
        }
        let dense = linalg::svd(centred.view()).unwrap();
        let kept = s![.., ..factors.min(dense.s.len())];
        let expected = (dense.u * dense.s).slice(kept).dot(&dense.v.slice(kept).t());
        let model = svd::fit(&data, factors, &Unwatched).unwrap();
        for ((user, item), cell) in expected.indexed_iter() {
            assert!((model.score(user, item) - means[item] - cell).abs() < tolerance);
        }
    }
}

#[test]
fn equal_ratings_are_fitted() {
    let data = ratings(3, 5).map(|_| 0.1);
    assert_eq!(svd::fit(&data, 4, &Unwatched).unwrap().score(2, 4), 0.1);
    assert!((sgd::fit(&data, &SGD, &Unwatched).unwrap().score(2, 4) - 0.1).abs() < 0.05);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let (data, settings) = (ratings(1000, 150), sgd::Settings { factors: 62, epochs: 1, ..SGD });
    let both = || (sgd::fit(&data, &settings, &Unwatched).unwrap(), svd::fit(&data, 3, &Unwatched));
    assert_eq!(on_threads(1, both), on_threads(2, both));
}

#[test]
fn failures_are_errors() {
    let (data, halted) = (ratings(20, 20), Err(FactorizeError::Halted(Halt::Interrupted)));
    let hasty = sgd::fit(&data, &sgd::Settings { rate: 5.0, ..SGD }, &Unwatched);
    assert_eq!(hasty, Err(FactorizeError::Diverged { epoch: 1 }));
    assert_eq!(svd::fit(&data.map(|x| x * 1e300), 2, &Unwatched), Err(FactorizeError::Overflow));
    assert_eq!(sgd::fit(&data, &SGD, &Strict::STOPPED), halted);
    assert_eq!(svd::fit(&data, 2, &Strict::STOPPED), halted);
}
