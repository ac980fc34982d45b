//! Reference figures are from R 4.5.3, to eleven digits.

use ndarray::{Array2, concatenate};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::{assert_close, normal, single_columns, waves};
use crate::kernels::linalg::cholesky::Dependence;
use crate::kernels::optimize::penalty_path::{Folds, Shrinkage};
use crate::kernels::optimize::stepwise::{Direction, Search};
use crate::kernels::stats::random::Random;

/// Three inputs, a target, and weights of which some are 0.
fn example() -> (Array2<f64>, Vec<f64>, Vec<f64>) {
    let all = waves(40, 5);
    let y = (all.dot(&array![1.0, -2.0, 0.0, 1.0, 0.0]) + 1.0).to_vec();
    let weights = all.column(4).iter().map(|w| (w + 0.8).max(0.0)).collect();
    (all.slice(s![.., ..3]).to_owned(), y, weights)
}

fn plain<'a>(x: &'a Array2<f64>, y: &'a [f64]) -> Problem<'a> {
    Problem { x: x.view(), y, weights: None, intercept: true }
}

fn figures(fit: &Fit, inference: &Inference) -> [f64; 7] {
    let Inference { adj_r2, sigma, f, loglik, aic, bic, .. } = *inference;
    [fit.r2(), adj_r2, sigma, f, loglik, aic, bic]
}

#[test]
fn weighted_figures_match_lm() {
    let (x, y, weights) = example();
    let problem = Problem { weights: Some(&weights), ..plain(&x, &y) };
    let (fit, inference) = least_squares(&problem, &Unwatched).unwrap();
    let coefficients = [0.8988017809, 0.95200576627, -2.1531391265, 0.11976895522];
    assert_close(&fit.coefficients, &coefficients, 1e-9);
    let errors = [0.13021631577, 0.17717835883, 0.18138365012, 0.19219278635];
    assert_close(&inference.standard_errors, &errors, 1e-9);
    let expected = [
        0.84815736973,
        0.83244951143,
        0.74733612985,
        53.995735978,
        -38.985973915,
        87.97194783,
        95.454485637,
    ];
    assert_close(&figures(&fit, &inference), &expected, 1e-9);
    assert_close(&inference.vif, &[1.0133620595, 1.0046534107, 1.0092210524], 1e-9);
    let variances = inference.variances(x.view(), &Unwatched).unwrap();
    assert_close(&variances[..2], &[0.07166396268, 0.075842019675], 1e-9);
    assert_close(&fit.line.apply(x.view(), &Unwatched).unwrap(), &fit.fitted, 1e-13);
}

#[test]
fn figures_without_an_intercept_match_lm() {
    let (x, y, _) = example();
    let problem = Problem { intercept: false, ..plain(&x, &y) };
    let (fit, inference) = least_squares(&problem, &Unwatched).unwrap();
    assert_close(&fit.coefficients, &[0.57601838368, -1.9973353869, -0.22899248111], 1e-9);
    assert_close(&inference.standard_errors, &[0.25681279852, 0.27016148215, 0.25667111552], 1e-9);
    let expected = [
        0.6086736606,
        0.57694449794,
        1.1070787749,
        19.183413922,
        -59.267302973,
        126.53460595,
        133.29012376,
    ];
    assert_close(&figures(&fit, &inference), &expected, 1e-9);
}

#[test]
fn units_and_offsets_change_no_prediction() {
    let (x, y, _) = example();
    let x = (x * 100.0).round();
    let odd = &x * &array![1e-9, 1.0, 1e30] + array![0.0, 1e9, 0.0];
    let [usual, odd] = [x, odd].map(|x| {
        let (fit, inference) = least_squares(&plain(&x, &y), &Unwatched).unwrap();
        [fit.fitted, inference.variances(x.view(), &Unwatched).unwrap()].concat()
    });
    assert_close(&odd, &usual, 1e-9);
}

/// NIST's Wampler1, whose certified coefficients are all 1.
#[test]
fn an_ill_conditioned_polynomial_is_solved() {
    let x = Array2::from_shape_fn((21, 5), |(x, power)| (x as f64).powi(power as i32 + 1));
    let y = (x.sum_axis(Axis(1)) + 1.0).to_vec();
    let (fit, _) = least_squares(&plain(&x, &y), &Unwatched).unwrap();
    assert_close(&fit.coefficients, &[1.0; 6], 1e-8);
}

#[test]
fn a_dependence_names_its_columns() {
    let (x, y, _) = example();
    for offset in [0.0, 1e9] {
        let x = &x + offset;
        for (mix, constant, columns) in [
            (array![0.3, 0.0, 0.7], 0.0, vec![0, 2, 3]),
            (array![0.0, 1.8, 0.0], 32.0 + offset, vec![1, 3]),
            (array![0.0, 0.0, 0.0], 0.1, vec![3]),
            (array![0.0, 0.0, 0.0], 0.0, vec![3]),
        ] {
            let repeat = (x.dot(&mix) + constant).insert_axis(Axis(1));
            let x = concatenate![Axis(1), x, repeat].as_standard_layout().into_owned();
            let expected = Dependence { columns, with_intercept: constant != 0.0 };
            assert_eq!(
                least_squares(&plain(&x, &y), &Unwatched),
                Err(Error::Design(expected.into()))
            );
        }
    }
}

#[test]
fn few_rows_or_no_columns() {
    let y = [1.0, 2.0, 6.0];
    let fit_to = |columns| least_squares(&plain(&normal(3, columns, 1), &y), &Unwatched);
    assert_close(&fit_to(0).unwrap().0.coefficients, &[3.0], 1e-15);
    assert!(fit_to(2).unwrap().1.sigma.is_nan());
    assert_eq!(fit_to(3), Err(design::Error::TooFewRows { rows: 3, terms: 4 }.into()));
}

#[test]
fn both_methods_agree_on_any_threads() {
    let (x, y) = (normal(60_000, 10, 1), normal(60_000, 1, 2).column(0).to_vec());
    let close = &x * 1e-5 + x.slice(s![.., ..1]);
    let [easy, hard] = [x, close].map(|x| {
        let run = || least_squares(&plain(&x, &y), &Unwatched).unwrap();
        let found = on_threads(1, run);
        assert_eq!(on_threads(2, run), found);
        assert_eq!(least_squares(&plain(&x, &y), &Strict::STOPPED), Err(Halt::Interrupted.into()));
        found.0.fitted
    });
    assert_close(&hard, &easy, 1e-9);
}

/// scikit-learn 1.9.1, `Ridge` and `ElasticNet` on standardised columns.
#[test]
fn penalties_match_scikit_learn() {
    let (x, y, _) = example();
    for (ridge, lasso, expected) in [
        (0.5, 0.0, [0.42807593722, -1.2759684404, 0.022489593196]),
        (0.0, 0.1, [0.61461076149, -1.8205140971, 0.0]),
        (0.2, 0.05, [0.52364766638, -1.5561493335, 0.0]),
    ] {
        let fit = elastic_net(&plain(&x, &y), Penalty { ridge, lasso }, &Unwatched).unwrap();
        assert_close(&fit.line.weights, &expected, 1e-9);
        assert_eq!(fit.coefficients[3] == 0.0, lasso > 0.0);
    }
}

/// The KKT conditions, worked out plainly.
fn assert_optimal(x: &Array2<f64>, y: &[f64], penalty: Penalty) {
    let fit = elastic_net(&plain(x, y), penalty, &Unwatched).unwrap();
    let sds = x.std_axis(Axis(0), 1.0).mapv(|sd| if sd > 0.0 { sd } else { 1.0 });
    let covariances = ndarray::aview1(&fit.residuals).dot(x) / &sds / y.len() as f64;
    assert_balanced(covariances.view(), (&fit.line.weights.row(0) * &sds).view(), penalty);
}

/// Each standardised input's covariance with the residuals equals the pull of the penalty.
fn assert_balanced(covariances: ArrayView1<f64>, slopes: ArrayView1<f64>, penalty: Penalty) {
    let Penalty { ridge, lasso } = penalty;
    let tolerance = 1e-8 * (1.0 + slopes.abs().sum());
    for (covariance, &slope) in covariances.iter().zip(&slopes) {
        let left = covariance - ridge * slope;
        let due = if slope == 0.0 { left.clamp(-lasso, lasso) } else { lasso.copysign(slope) };
        assert!(
            (left - due).abs() < tolerance,
            "{} inputs, {penalty:?}: {left}, not {due}",
            slopes.len()
        );
    }
}

/// On both sides of as many columns as rows.
#[test]
fn the_elastic_net_is_optimal_on_wide_repeated_and_nearly_equal_inputs() {
    let penalties =
        [(0.0, 1e-5), (0.0, 0.1), (0.0, 9.0), (1.0, 0.0), (1e-7, 0.0), (0.3, 1e-3), (1e-8, 0.01)];
    for (seed, columns) in (1..).zip([20, 30, 31, 80, 300]) {
        let (x, y) = (normal(30, columns, seed), normal(30, 1, 9).column(0).to_vec());
        let nearly_equal = &x * 1e-3 + normal(30, 1, 8);
        let repeated = Array2::from_shape_fn(x.dim(), |(i, j)| x[[i % 20, j % 25]]);
        for x in [x, nearly_equal, repeated] {
            for (ridge, lasso) in penalties {
                assert_optimal(&x, &y, Penalty { ridge, lasso });
            }
        }
    }
}

#[test]
fn faint_penalties_converge_on_degenerate_wide_inputs() {
    for seed in 0..40 {
        let (rows, kind) = (4 + seed as usize % 9, seed % 4);
        let x = normal(rows, rows + 1 + 7 * seed as usize % 40, seed);
        let x = match kind {
            0 => x,
            1 => x.mapv(|cell| f64::from(cell > 0.8)),
            2 => x * 1e-6 + normal(rows, 1, seed + 100),
            _ => normal(rows, 2, seed + 100).dot(&x.slice(s![..2, ..])),
        };
        let y = normal(rows, 1, seed + 200).column(0).to_vec();
        let ridge = [0.0, 0.0, 1e-12, 1e-5, 3.0][seed as usize % 5];
        for lasso in [1e-10, 1e-7, 1e-3, 0.2] {
            assert_optimal(&x, &y, Penalty { ridge, lasso });
        }
    }
}

/// A row of weight 0 changes nothing but which solver is used.
#[test]
fn wide_and_tall_solvers_agree_with_weights_and_constant_columns() {
    let (mut x, y) = (normal(60, 40, 1) + 3.0, normal(60, 1, 2).column(0).to_vec());
    x.column_mut(7).fill(0.1);
    let weights =
        Vec::from_iter((0..60).map(|row| if row < 25 { 1.0 + f64::from(row % 3) } else { 0.0 }));
    for (intercept, ridge, lasso) in [(true, 0.5, 0.0), (true, 0.0, 0.05), (false, 0.1, 0.02)] {
        let [wide, tall] = [25, 60].map(|rows| {
            let (x, weights) = (x.slice(s![..rows, ..]), Some(&weights[..rows]));
            let problem = Problem { x, y: &y[..rows], weights, intercept };
            let descent = Descent { rate: 1e-3, iterations: 20, batch: None, seed: 0 };
            let (descended, history) = gradient_descent(&problem, descent, &Unwatched).unwrap();
            let penalized = elastic_net(&problem, Penalty { ridge, lasso }, &Unwatched).unwrap();
            [penalized.coefficients.to_vec(), descended.coefficients.to_vec(), history].concat()
        });
        assert_close(&wide, &tall, 1e-8);
    }
}

#[test]
fn wide_fits_need_memory_for_little_more_than_their_data() {
    let (x, y) = (normal(10, 2000, 1), normal(10, 1, 2).column(0).to_vec());
    let (problem, monitor) = (plain(&x, &y), Strict::with_budget(24.0 * x.len() as f64));
    for (ridge, lasso) in [(1.0, 0.0), (0.0, 0.1), (1.0, 1e-4)] {
        elastic_net(&problem, Penalty { ridge, lasso }, &monitor).unwrap();
    }
    let descent = Descent { rate: 1e-4, iterations: 3, batch: None, seed: 0 };
    gradient_descent(&problem, descent, &monitor).unwrap();
    select(&problem, &single_columns(200), &[], Search::by_aic(Direction::Forward), &monitor)
        .unwrap();
}

#[test]
fn planted_combinations_are_aliased_and_nothing_else_is() {
    for seed in 0..20 {
        let mut x =
            normal(40, 12, seed) * normal(1, 12, seed + 100).mapv(|power| (4.0 * power).exp());
        let planted = [2 + seed as usize % 3, 5 + seed as usize % 2, 8 + seed as usize % 4];
        for column in planted {
            let earlier = x.slice(s![.., ..column]);
            let mix = &normal(1, column, seed).row(0) / &earlier.std_axis(Axis(0), 1.0);
            let combination = earlier.dot(&mix) + seed as f64;
            x.column_mut(column).assign(&combination);
        }
        let design = Design { sample: Sample::of(x.view()), intercept: true };
        assert_eq!(design.aliased(RESOLUTION, &Unwatched).unwrap(), planted);
    }
}

#[test]
fn r2_is_centred_exactly_when_the_columns_span_a_constant() {
    let (x, y, weights) = example();
    let fit = |x: &Array2<f64>, intercept| {
        let problem = Problem { intercept, weights: Some(&weights), ..plain(x, &y) };
        let (fit, inference) = least_squares(&problem, &Unwatched).unwrap();
        (fit.spans_constant, figures(&fit, &inference))
    };
    let rest = (1.0 - x.sum_axis(Axis(1))).insert_axis(Axis(1));
    let mixture = concatenate![Axis(1), x, rest].as_standard_layout().into_owned();
    assert!(fit(&mixture, false).0);
    assert_close(&fit(&mixture, false).1, &fit(&x, true).1, 1e-10);
    assert!(!fit(&(x + 1e6), false).0);
}

#[test]
fn descent_takes_the_textbook_steps_below_the_stable_rate() {
    let (x, y, _) = example();
    let (x, y) = (x + 1.0, Array1::from(y));
    let problem = plain(&x, y.as_slice().unwrap());
    let descent = Descent { rate: 0.1, iterations: 7, batch: None, seed: 0 };
    let (fit, history) = gradient_descent(&problem, descent, &Unwatched).unwrap();
    let (design, mut b) = (concatenate![Axis(1), Array2::ones((40, 1)), x], Array1::zeros(4));
    for _ in 0..7 {
        b = &b - design.t().dot(&(design.dot(&b) - &y)) * (0.1 / 40.0);
    }
    assert_close(&fit.coefficients, &b, 1e-13);
    assert_close(&history[6..], &[fit.rss / 40.0], 1e-13);
    let steepest = crate::kernels::linalg::svd(design.view()).unwrap().s[0].powi(2) / 40.0;
    let refused = gradient_descent(&problem, Descent { rate: 1.0, ..descent }, &Unwatched);
    assert!(
        matches!(refused, Err(Error::Unstable { limit }) if (limit * steepest - 2.0).abs() < 1e-12)
    );
    let wild = Descent { rate: 1.99 / steepest, iterations: 500, batch: Some(1), seed: 0 };
    assert!(matches!(gradient_descent(&problem, wild, &Unwatched), Err(Error::Diverged { .. })));
}

#[test]
fn stochastic_and_free_descents_reach_least_squares() {
    let (x, y, weights) = example();
    let problem = Problem { weights: Some(&weights), ..plain(&x, &y) };
    let best = least_squares(&problem, &Unwatched).unwrap().0.coefficients;
    let descent = Descent { rate: 0.01, iterations: 5000, batch: Some(8), seed: 0 };
    assert_close(
        &gradient_descent(&problem, descent, &Unwatched).unwrap().0.coefficients,
        &best,
        0.01,
    );
    assert_close(
        &conjugate_gradient(&problem, None, &Unwatched).unwrap().0.coefficients,
        &best,
        1e-9,
    );
}

#[test]
fn selection_matches_step_and_passes_over_a_repeated_column() {
    let (x, y, _) = example();
    let repeated = Array2::from_shape_fn((40, 4), |(row, column)| x[[row, column % 3]]);
    for (x, direction) in [(&x, Direction::Backward), (&repeated, Direction::Stepwise)] {
        let found = select(
            &plain(x, &y),
            &single_columns(x.ncols()),
            &[],
            Search::by_aic(direction),
            &Unwatched,
        )
        .unwrap();
        assert_eq!(found.columns, [0, 1]);
        assert_close(&[found.steps.last().unwrap().value], &[94.652694159], 1e-10);
    }
}

#[test]
fn a_lasso_path_is_optimal_on_repeated_and_related_inputs_on_any_threads() {
    for (seed, (rows, columns)) in (1..).zip([(60, 12), (30, 30), (30, 200)]) {
        let (x, y) = (normal(rows, columns, seed), normal(rows, 1, 9).column(0).to_vec());
        let related = &x * 1e-3 + normal(rows, 1, 8);
        let repeated =
            Array2::from_shape_fn(x.dim(), |(i, j)| f64::from(x[[i % 20, j % 25]] > 0.5));
        let folds = Folds::dealt(rows, 3, &mut Random::new(seed));
        let search = CrossValidation {
            shrinkage: Shrinkage::Lasso,
            fixed: 0.0,
            folds: &folds,
            turn_back: None,
        };
        for x in [x, related, repeated] {
            let run = |monitor: &dyn Monitor| search.run(&plain(&x, &y), monitor);
            let (_, path) = on_threads(1, || run(&Unwatched)).unwrap();
            assert_eq!(on_threads(2, || run(&Unwatched)).unwrap().1, path);
            assert_eq!(run(&Strict::STOPPED), Err(Halt::Interrupted.into()));
            let sds = x.std_axis(Axis(0), 1.0).mapv(|sd| if sd > 0.0 { sd } else { 1.0 });
            let z = (&x - x.mean_axis(Axis(0)).unwrap()) / sds;
            for (slopes, &lasso) in path.slopes.outer_iter().zip(&path.penalties) {
                let covariances = (&ndarray::aview1(&y) - z.dot(&slopes)).dot(&z) / rows as f64;
                assert_balanced(covariances.view(), slopes, search.penalty(lasso));
            }
        }
    }
}
