use ndarray::{array, s};

use super::*;
use crate::kernels::exec::monitor::{Halt, Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::{assert_close, normal, single_columns, three_classes, waves};
use crate::kernels::linalg::cholesky::Dependence;
use crate::kernels::linalg::det;
use crate::kernels::models::glm::Separation;
use crate::kernels::optimize::penalty_path::{Folds, Shrinkage};
use crate::kernels::optimize::stepwise::{Direction, Search};
use crate::kernels::stats::posterior::probabilities;

fn problem<'a>(x: &'a Array2<f64>, codes: &'a [u32], ridge: f64) -> Problem<'a> {
    let count = *codes.iter().max().unwrap() as usize + 1;
    let penalty = if ridge > 0.0 { Penalty::Elastic { ridge, lasso: 0.0 } } else { Penalty::None };
    let classes = Classes { codes, count };
    Problem { x: x.view(), classes, weights: None, offset: None, intercept: true, penalty }
}

fn fitted(x: &Array2<f64>, codes: &[u32], ridge: f64) -> Array2<f64> {
    let model = fit(&problem(x, codes, ridge), &Unwatched).unwrap();
    probabilities(model.log_odds.apply(x.view(), &Unwatched).unwrap()).unwrap()
}

fn two_classes() -> (Array2<f64>, Vec<u32>) {
    let codes = waves(40, 4).outer_iter().map(|w| u32::from(w[0] + 1.5 * w[3] > 0.2)).collect();
    (waves(40, 3), codes)
}

/// Classes that follow the first column, through noise.
fn noisy(rows: usize, columns: usize, classes: u32) -> (Array2<f64>, Vec<u32>) {
    let x = normal(rows, columns, 1);
    let signal = x.slice(s![.., ..columns.min(1)]).sum_axis(Axis(1)) + normal(rows, 1, 2).column(0);
    (x, signal.iter().map(|signal| ((signal + 1.0) as u32).min(classes - 1)).collect())
}

/// The gradient of the penalised loss, worked out plainly, is zero.
fn assert_optimal(x: &Array2<f64>, codes: &[u32], ridge: f64) {
    let mut errors = fitted(x, codes, ridge);
    errors.outer_iter_mut().zip(codes).for_each(|(mut row, &code)| row[code as usize] -= 1.0);
    let mut slopes = fit(&problem(x, codes, ridge), &Unwatched).unwrap().log_odds.weights;
    if slopes.nrows() > 2 {
        slopes -= &slopes.mean_axis(Axis(0)).unwrap();
    }
    let gradient = errors.t().dot(x) + slopes * x.var_axis(Axis(0), 1.0) * ridge;
    assert!(gradient.slice(s![1.., ..]).iter().all(|cell| cell.abs() < 1e-5), "{gradient}");
}

/// R 4.5.3, `glm(family = binomial)`.
#[test]
fn figures_match_glm() {
    let (x, codes) = two_classes();
    let model = fit(&problem(&x, &codes, 0.0), &Unwatched).unwrap();
    assert_close(
        &model.coefficients,
        &[-0.68288352094, 0.50013137454, 0.16495312215, 0.039492791423],
        1e-9,
    );
    let errors = [0.36040939703, 0.50670114525, 0.53588502162, 0.53070112058];
    assert_close(&model.standard_errors.unwrap(), &errors, 1e-5);
    let figures = [model.loglik, model.aic, -2.0 * model.null_loglik];
    assert_close(&figures, &[-24.574881253, 57.149762506, 50.446482271], 1e-10);
}

/// scikit-learn 1.9.1, `LogisticRegression(C = 1 / ridge)` on standardised columns.
#[test]
fn probabilities_match_scikit_learn_in_any_units() {
    let (x, codes) = three_classes();
    let last = Vec::from_iter(codes.iter().map(|code| code / 2));
    for x in [&x * &array![1e-9, 1.0, 1e30] + array![0.0, 1e9, 0.0], x] {
        assert_close(
            fitted(&x, &codes, 0.0).row(0),
            &[0.14131563639, 0.4951717122, 0.36351265142],
            1e-7,
        );
        assert_close(
            fitted(&x, &codes, 2.0).row(0),
            &[0.23586109002, 0.41106786376, 0.35307104623],
            1e-7,
        );
        assert_close(fitted(&x, &last, 2.0).row(0), &[0.68783998321, 0.31216001679], 1e-7);
    }
}

#[test]
fn long_and_wide_problems_reach_the_optimum() {
    for (rows, columns, classes, ridge) in [
        (20_000, 3, 2, 0.0),
        (20_000, 3, 3, 5.0),
        (50, 250, 2, 0.1),
        (90, 120, 3, 1.0),
        (60, 0, 3, 0.0),
        (300, 2, 4, 0.0),
    ] {
        let (x, codes) = noisy(rows, columns, classes);
        assert_optimal(&x, &codes, ridge);
    }
}

#[test]
fn many_classes_of_unequal_sizes_reach_the_optimum() {
    let codes = Vec::from_iter((0..200).map(|row| if row < 60 { row } else { row % 2 }));
    for columns in [1, 4] {
        assert_optimal(&normal(200, columns, 1), &codes, 1.0);
    }
}

#[test]
fn separation_is_found_whether_complete_or_partial() {
    let refusal = |x: &Array2<f64>, codes: &[u32]| fit(&problem(x, codes, 0.0), &Unwatched).err();
    for (rows, classes) in [(60, 2), (60, 3), (20_000, 2)] {
        let (mut x, codes) = noisy(rows, 3, classes);
        x.column_mut(2).fill(0.0);
        x[[rows / 2, 2]] = 1.0;
        assert_eq!(
            refusal(&x, &codes),
            Some(Separation { is_complete: false, columns: vec![2] }.into())
        );
        x.column_mut(2).iter_mut().zip(&codes).for_each(|(cell, &code)| *cell = f64::from(code));
        let Some(Error::Separated(found)) = refusal(&x, &codes) else { panic!("it was fitted") };
        assert_eq!((found.is_complete, found.columns[0]), (true, 2));
        assert_optimal(&x, &codes, 1e-6);
    }
}

/// The log-likelihood plus half the log determinant of the information, worked out plainly.
fn jeffreys_posterior(x: &Array2<f64>, codes: &[u32], coefficients: &Array2<f64>) -> f64 {
    let (terms, size) = (coefficients.ncols(), coefficients.len());
    let (mut loglik, mut information) = (0.0, Array2::zeros((size, size)));
    for (row, &code) in x.outer_iter().zip(codes) {
        let row = Array1::from_iter(std::iter::once(1.0).chain(row.iter().copied()));
        let odds = Array1::from_iter(std::iter::once(0.0).chain(coefficients.dot(&row))).exp();
        let p = &odds / odds.sum();
        loglik += p[code as usize].ln();
        information += &Array2::from_shape_fn((size, size), |(i, j)| {
            let (a, b) = (1 + i / terms, 1 + j / terms);
            p[a] * (f64::from(a == b) - p[b]) * row[i % terms] * row[j % terms]
        });
    }
    loglik + det(information.view()).ln() / 2.0
}

#[test]
fn firth_reaches_a_peak_of_the_penalised_likelihood_separated_or_not() {
    for seed in 0..24 {
        let (rows, classes) = ([6, 15, 70][seed % 3], 2 + seed / 12);
        let codes = Vec::from_iter((0..rows).map(|row| (row % classes) as u32));
        let mut x = normal(rows, 1 + seed % 4, seed as u64);
        let gap = [0.5, 8.0][seed / 6 % 2];
        x.column_mut(0).iter_mut().zip(&codes).for_each(|(x, &code)| *x += gap * f64::from(code));
        let problem = Problem { penalty: Penalty::Firth, ..problem(&x, &codes, 0.0) };
        let best = fit(&problem, &Unwatched).unwrap().coefficients;
        for (cell, _) in best.indexed_iter() {
            let [below, peak, above] = [-1e-4, 0.0, 1e-4].map(|nudge| {
                let mut nudged = best.clone();
                nudged[cell] += nudge;
                jeffreys_posterior(&x, &codes, &nudged)
            });
            assert!(peak > below.max(above) && (above - below).abs() < 1e-8, "seed {seed}");
        }
    }
}

#[test]
fn a_wide_ridge_needs_memory_for_little_more_than_its_data() {
    let (x, codes) = noisy(20, 3000, 2);
    fit(&problem(&x, &codes, 1.0), &Strict::with_budget(24.0 * x.len() as f64)).unwrap();
}

#[test]
fn a_far_outlier_on_its_own_side_is_not_separation() {
    let (mut x, codes) = noisy(60, 2, 2);
    let outlier = codes.iter().position(|&code| code == 1).unwrap();
    let [near, far] = [1e3, 1e9].map(|size| {
        x[[outlier, 0]] = size;
        fitted(&x, &codes, 0.0)
    });
    assert_close(&far, &near, 1e-7);
}

#[test]
fn a_constant_column_is_refused_unless_penalised() {
    let (mut x, codes) = two_classes();
    x.column_mut(1).fill(0.1);
    let dependence = Dependence { columns: vec![1], with_intercept: true };
    assert_eq!(fit(&problem(&x, &codes, 0.0), &Unwatched), Err(Error::Design(dependence.into())));
    assert_eq!(fit(&problem(&x, &codes, 1.0), &Unwatched).unwrap().coefficients[[0, 2]], 0.0);
}

#[test]
fn a_column_of_ones_stands_in_for_the_intercept() {
    let (x, codes) = three_classes();
    let ones = Array2::from_shape_fn((40, 4), |(i, j)| if j == 0 { 1.0 } else { x[[i, j - 1]] });
    let with = fit(&problem(&x, &codes, 0.0), &Unwatched).unwrap();
    let without =
        fit(&Problem { intercept: false, ..problem(&ones, &codes, 0.0) }, &Unwatched).unwrap();
    assert_close(&without.coefficients, &with.coefficients, 1e-8);
    assert_close(&without.standard_errors.unwrap(), &with.standard_errors.unwrap(), 1e-4);
}

#[test]
fn selection_keeps_the_input_that_matters() {
    let (x, codes) = noisy(200, 3, 2);
    for direction in [Direction::Stepwise, Direction::Backward] {
        let found = select(
            &problem(&x, &codes, 0.0),
            &single_columns(3),
            &[],
            Search::by_aic(direction),
            &Unwatched,
        );
        assert_eq!(found.unwrap().columns, [0]);
    }
}

#[test]
fn threads_change_nothing_and_interruption_stops() {
    let (x, codes) = noisy(60_000, 10, 2);
    let run = || fit(&problem(&x, &codes, 0.0), &Unwatched).unwrap();
    assert_eq!(on_threads(1, run), on_threads(2, run));
    assert_eq!(fit(&problem(&x, &codes, 0.0), &Strict::STOPPED), Err(Halt::Interrupted.into()));
}

/// The subgradient conditions, worked out plainly. Two of the inputs are all but the same.
#[test]
fn a_lasso_reaches_the_optimum_in_any_shape() {
    for (rows, columns, ridge, lasso) in
        [(3000, 6, 0.0, 20.0), (40, 300, 0.0, 1.0), (40, 90, 2.0, 0.3), (25, 20, 0.0, 1e-3)]
    {
        let (mut x, codes) = noisy(rows, columns, 2);
        let twin = &x.column(0) + &(&x.column(1) * 1e-3);
        x.column_mut(1).assign(&twin);
        let problem =
            Problem { penalty: Penalty::Elastic { ridge, lasso }, ..problem(&x, &codes, 0.0) };
        let line = fit(&problem, &Unwatched).unwrap().log_odds;
        let chances = probabilities(line.apply(x.view(), &Unwatched).unwrap()).unwrap();
        let errors = &chances.column(1) - &Array1::from_iter(codes.iter().map(|&c| f64::from(c)));
        let sds = x.std_axis(Axis(0), 1.0);
        let (pulls, slopes) = (errors.dot(&x) / &sds, &line.weights.row(1) * &sds);
        assert!(errors.sum().abs() < 1e-7 && slopes.iter().any(|&slope| slope == 0.0));
        for (pull, &slope) in pulls.iter().zip(&slopes) {
            let excess = match slope {
                0.0 => pull.abs() - lasso,
                _ => (pull + ridge * slope + lasso.copysign(slope)).abs(),
            };
            assert!(excess < 1e-6, "{rows} × {columns}: {excess}");
        }
    }
}

#[test]
fn a_path_is_the_same_on_any_threads_and_can_be_stopped() {
    let (x, codes) = noisy(150, 4, 3);
    let folds = Folds { codes: (0..150).map(|row| row % 3).collect(), count: 3 };
    let (problem, search) = (problem(&x, &codes, 0.0), (Shrinkage::Lasso, folds));
    let run = || path(&problem, &search, &Unwatched).unwrap();
    assert_eq!(on_threads(1, run), on_threads(3, run));
    assert_eq!(path(&problem, &search, &Strict::STOPPED), Err(Halt::Interrupted.into()));
}

#[test]
fn a_wide_fit_is_the_same_optimum_and_still_tells_separation() {
    for (rows, columns, classes) in [(4500, 150, 2), (8000, 60, 3)] {
        let (mut x, codes) = noisy(rows, columns, classes);
        x.column_mut(1).mapv_inplace(|cell| 50.0 + 0.1 * cell);
        assert_optimal(&x, &codes, 0.0);
        // A few rows of one class, and no others, have this input.
        let rare = (0..rows).map(|row| f64::from(row < 40 && codes[row] == 1));
        x.column_mut(2).assign(&Array1::from_iter(rare));
        let separation = Separation { is_complete: false, columns: vec![2] };
        assert_eq!(fit(&problem(&x, &codes, 0.0), &Unwatched).err(), Some(separation.into()));
    }
}
