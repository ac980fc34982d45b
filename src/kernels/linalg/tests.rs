//! The decompositions are held to their definitions.

use ndarray::{Array2, array, concatenate, s};

use super::*;
use crate::kernels::fixtures::{assert_close, degenerate_matrices, normal};
use crate::kernels::stats::random::Random;

#[test]
fn solves_regular_systems_in_any_units() {
    let a = array![[1.0, 1.0, 2.0], [1.0, 3.0, 1.0], [0.0, 1.0, 1.0]];
    let (x, units) = (normal(3, 2, 1), array![[1e30], [1e-20], [1e-20]]);
    let b = a.dot(&x);
    assert_close(&solve((&a * &units).view(), (&b * &units).view()).unwrap(), &x, 1e-13);
    let stretched = &a * &units.t();
    assert_close(&(solve(stretched.view(), b.view()).unwrap() * &units), &x, 1e-13);
    assert_close(&(lstsq(stretched.view(), b.view()).unwrap() * &units), &x, 1e-13);
    assert_close(&inv(a.view()).unwrap().dot(&a), &Array2::eye(3), 1e-14);
    assert_close(&[det(a.view()), det(a.slice(s![..;-1, ..]))], &[3.0, -3.0], 1e-14);
    let extreme = Array2::from_diag(&array![1e300, 1e300, 1e-300, 1e-300]);
    assert_close(&[det(extreme.view())], &[1.0], 1e-14);
}

#[test]
fn refuses_what_has_no_answer() {
    for size in 1..80 {
        let a = normal(size, size - 1, 1).dot(&normal(size - 1, size, 2));
        assert_eq!(inv(a.view()), Err(Error::Singular), "{size}");
    }
    assert_eq!(inv(array![[1., 2., 3.], [4., 5., 6.], [7., 8., 9.]].view()), Err(Error::Singular));
    assert_eq!(det(Array2::ones((3, 3)).view()), 0.0);
    assert_eq!(cholesky(array![[1., 2.], [2., 1.]].view()), Err(Error::NotPositiveDefinite));
    let skew = array![[1., 2.], [0., 1.]];
    assert_eq!(eigen(skew.view()), Err(Error::Asymmetric { row: 0, column: 1 }));
}

#[test]
fn least_squares_gives_the_shortest_of_many_answers() {
    let found = lstsq(array![[1., 2.], [2., 4.]].view(), array![[5.], [10.]].view());
    assert_close(&found.unwrap(), &[1.0, 2.0], 1e-14);
}

#[test]
fn factors_multiply_back_at_any_shape_and_rank() {
    let shapes = [(0, 0), (0, 3), (3, 0), (1, 1), (7, 3), (3, 7), (200, 70), (140, 150)];
    for ((rows, columns), rank) in shapes.into_iter().flat_map(|s| [(s, 0), (s, 2), (s, 200)]) {
        let a = normal(rows, rank, 1).dot(&normal(rank, columns, 2));
        let Qr { q, r } = qr(a.view()).unwrap();
        assert_close(&q.dot(&r), &a, 1e-10);
        assert_close(&q.t().dot(&q), &Array2::eye(q.ncols()), 1e-12);
        let Svd { u, s, v } = svd(a.view()).unwrap();
        assert_close(&(u * &s).dot(&v.t()), &a, 1e-10);
        assert_close(&a.dot(&lstsq(a.view(), a.view()).unwrap()), &a, 1e-9);
        let square = a.t().dot(&a) + Array2::<f64>::eye(columns);
        let Eigen { values, vectors } = eigen(square.view()).unwrap();
        assert_close(values.iter().take(s.len()), &(&s * &s + 1.0), 1e-9);
        assert_close(&(&vectors * &values).dot(&vectors.t()), &square, 1e-9);
        let lower = cholesky(square.view()).unwrap();
        assert_close(&lower.dot(&lower.t()), &square, 1e-9);
        assert_close(&inv(square.view()).unwrap().dot(&square), &Array2::eye(columns), 1e-8);
    }
}

fn frobenius(a: &Array2<f64>) -> f64 {
    let unit = unit_of(a);
    (a / unit).pow2().sum().sqrt() * unit
}

#[track_caller]
fn assert_orthonormal(q: &Array2<f64>, name: &str) {
    let error = frobenius(&(q.t().dot(q) - Array2::<f64>::eye(q.ncols())));
    assert!(error < 1e-11, "{name}: the columns are off by {error:e}");
}

#[track_caller]
fn assert_same(found: &Array2<f64>, expected: &Array2<f64>, tolerance: f64, name: &str) {
    let (error, size) = (frobenius(&(found - expected)), frobenius(expected));
    assert!(error <= tolerance * size, "{name}: off by {:e}", error / size);
}

/// faer changes its method at 128 columns, and where one side is 11/6 of the other.
const SHAPES: [(usize, usize); 7] =
    [(9, 5), (40, 60), (127, 127), (128, 128), (236, 129), (237, 129), (130, 260)];

#[test]
fn singular_values_of_degenerate_matrices_multiply_back() {
    for (name, a) in degenerate_matrices(&SHAPES) {
        let Svd { u, s, v } = svd(a.view()).unwrap();
        assert!(s.iter().rev().is_sorted() && s.iter().all(|&value| value >= 0.0), "{name}");
        assert_orthonormal(&u, &name);
        assert_orthonormal(&v, &name);
        assert_same(&(u * &s).dot(&v.t()), &a, 1e-12, &name);
    }
}

#[test]
fn eigenvalues_of_degenerate_matrices_multiply_back() {
    for (name, a) in degenerate_matrices(&[(30, 30), (127, 127), (129, 129)]) {
        for symmetric in [&a + &a.t(), a.t().dot(&a)] {
            let Eigen { values, vectors } = eigen(symmetric.view()).unwrap();
            assert!(values.iter().rev().is_sorted(), "{name}");
            assert_orthonormal(&vectors, &name);
            assert_same(&(&vectors * &values).dot(&vectors.t()), &symmetric, 1e-12, &name);
        }
    }
}

/// A solution that is a combination of the rows is the shortest one.
#[test]
fn least_squares_of_degenerate_matrices_fits_and_is_shortest() {
    for (name, a) in degenerate_matrices(&[(9, 5), (40, 60), (237, 129), (130, 200)]) {
        let balanced = &a / &units_along(a.view(), Axis(1));
        let b = normal(a.nrows(), 1, 1);
        let residual = &b - &a.dot(&lstsq(a.view(), b.view()).unwrap());
        let slope = frobenius(&balanced.t().dot(&residual));
        assert!(slope <= 1e-9 * frobenius(&balanced) * frobenius(&b), "{name}: {slope:e}");

        let shortest = a.t().dot(&b);
        let found = lstsq(a.view(), a.dot(&shortest).view()).unwrap();
        if name.contains("scaled") {
            assert_same(&a.dot(&found), &a.dot(&shortest), 1e-9, &name);
        } else {
            assert_same(&found, &shortest, 1e-9, &name);
        }
    }
}

/// By hand: columns in the ratio 1 to 2 take a fifth and two fifths of their common coefficient.
#[test]
fn least_squares_keeps_small_columns_beside_huge_dependent_ones() {
    let (u, v) = (normal(20, 1, 1), normal(20, 1, 2));
    for huge in [1e3, 1e9, 1e18, 1e100] {
        let a = concatenate![Axis(1), v, &u * huge, &v * 2.0, &u * (2.0 * huge)];
        let x = lstsq(a.view(), (&u * 5.0 + &v * 10.0).view()).unwrap();
        assert_close(&(x * array![[1.0], [huge], [1.0], [huge]]), &[2.0, 1.0, 4.0, 2.0], 1e-9);
    }
}

/// faer's QR, which a tall matrix goes through first, drops a difference as small as this.
#[test]
fn a_tall_matrix_keeps_a_slight_independence() {
    let rows = 20_000;
    let sign = |row: usize| if row.is_multiple_of(2) { 1.0 } else { -1.0 };
    let slight = 2f64.powi(-35);
    let a = Array2::from_shape_fn((rows, 2), |(i, j)| 1.0 + j as f64 * slight * sign(i));
    let expected = slight * (rows as f64 / 2.0).sqrt();
    assert_close(&[svd(a.view()).unwrap().s[1] / expected], &[1.0], 1e-3);
}

/// What is left of two distinct rows underflows, unless they are dithered.
#[test]
fn two_distinct_rows_have_two_singular_values() {
    for seed in 0..12 {
        let mut random = Random::new(seed);
        let distinct = Array2::from_shape_simple_fn((2, 130), || random.below(5) as f64);
        let a = distinct.select(Axis(0), &Vec::from_iter((0..130).map(|_| random.below(2))));
        let Svd { u, s, v } = svd(a.view()).unwrap();
        assert!(s.iter().rev().is_sorted() && s[2] < 1e-13 * s[0]);
        assert_same(&(u * &s).dot(&v.t()), &a, 1e-13, "two rows");
    }
}
