//! Reference figures are from MASS 7.3-66, to eleven digits.

use ndarray::{Axis, array};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::{assert_close, normal, single_columns, three_classes};
use crate::kernels::linalg::{cholesky, inv};
use crate::kernels::optimize::stepwise::Direction;
use crate::kernels::stats::moments::Classes;
use crate::kernels::stats::posterior::{TooFar, decide, probabilities};

fn three(codes: &[u32]) -> Classes<'_> {
    Classes { codes, count: 3 }
}

fn both_probabilities(x: &Array2<f64>, codes: &[u32], shrink: f64) -> [Array2<f64>; 2] {
    let settings = Settings { priors: None, shrink };
    let lda = Lda::fit(x.view(), three(codes), settings, &Unwatched).unwrap();
    let qda = Qda::fit(x.view(), three(codes), settings, &Unwatched).unwrap();
    [lda.logits(x.view(), &Unwatched), qda.logits(x.view(), &Unwatched)]
        .map(|logits| probabilities(logits.unwrap()).unwrap())
}

#[test]
fn linear_figures_match_mass() {
    let (x, codes) = three_classes();
    let settings = Settings { priors: Some(&[0.5, 0.3, 0.2]), shrink: 0.0 };
    let lda = Lda::fit(x.view(), three(&codes), settings, &Unwatched).unwrap();
    for functions in [&lda.functions, &lda.contrasts] {
        let found = probabilities(functions.apply(x.view(), &Unwatched).unwrap()).unwrap();
        assert_close(found.row(0), &[0.3195415975, 0.4437711326, 0.2366872699], 1e-9);
    }
    let axes =
        [1.1622526222, 0.10257955892, -0.68643158995, -0.8485085504, 1.1016482463, -1.0542439728];
    assert_close(&lda.axes.weights, &axes, 1e-9);
    let reduced = lda.axes.apply(x.view(), &Unwatched).unwrap();
    assert_close(reduced.row(0), &[0.51476267434, -0.056011013628], 1e-9);
    assert_close(&lda.eigenvalues, &[0.82575456128, 0.069100228312], 1e-9);
}

#[test]
fn quadratic_probabilities_match_mass() {
    let (x, codes) = three_classes();
    let [_, found] = both_probabilities(&x, &codes, 0.0);
    assert_close(found.row(0), &[0.28357291989, 0.015923977799, 0.70050310231], 1e-9);
}

#[test]
fn units_and_offsets_change_no_probability() {
    let (x, codes) = three_classes();
    let odd = &x * &array![1e-9, 1.0, 1e30] + array![0.0, 1e9, 0.0];
    let [usual, odd] = [x, odd].map(|x| both_probabilities(&x, &codes, 0.2));
    assert_close(odd.iter().flatten(), usual.iter().flatten(), 1e-6);
}

#[test]
fn singular_covariances_are_explained_and_shrinking_mends_some() {
    let (mut x, codes) = three_classes();
    let (settings, classes) = (Settings::default(), three(&codes));
    x.column_mut(2).iter_mut().step_by(3).for_each(|cell| *cell = 0.1);
    let flat = Error::NoSpread { class: Some(0), column: 2 };
    assert_eq!(Qda::fit(x.view(), classes, settings, &Unwatched), Err(flat));
    x.outer_iter_mut().for_each(|mut row| row[2] = 3.0 * row[0]);
    let dependent = Error::Dependent { class: None, columns: vec![0, 2] };
    assert_eq!(Lda::fit(x.view(), classes, settings, &Unwatched), Err(dependent));
    both_probabilities(&x, &codes, 0.1);
    let wide = normal(40, 50, 1);
    let few = Error::TooFewRows { class: None, rows: 40, needed: 53 };
    assert_eq!(Lda::fit(wide.view(), classes, settings, &Unwatched), Err(few));
    both_probabilities(&wide, &codes, 0.1);
}

/// The scatter of some rows about their mean, with all but its diagonal shrunk.
fn shrunk_scatter(rows: &Array2<f64>, shrink: f64) -> Array2<f64> {
    let centred = rows - rows.mean_axis(Axis(0)).unwrap();
    let scatter = centred.t().dot(&centred);
    Array2::from_diag(&scatter.diag()) * shrink + scatter * (1.0 - shrink)
}

/// The low-rank form starts at 16 columns for qda, and at 48 for lda.
#[test]
fn wide_data_meets_the_definitions_in_either_form() {
    let codes = [0, 1, 2].repeat(4);
    for (columns, shrink) in [(15, 0.3), (16, 0.3), (47, 0.01), (48, 0.01), (60, 1.0)] {
        let x = normal(12, columns, 1) * normal(1, columns, 2).exp() + 5.0;
        let members =
            [0, 1, 2].map(|class| x.select(Axis(0), &[0, 3, 6, 9].map(|row| row + class)));
        let scatters = members.each_ref().map(|rows| shrunk_scatter(rows, shrink));
        let settings = Settings { priors: Some(&[0.5, 0.3, 0.2]), shrink };

        let lda = Lda::fit(x.view(), three(&codes), settings, &Unwatched).unwrap();
        let pooled = (&scatters[0] + &scatters[1] + &scatters[2]) / 9.0;
        assert_close(&lda.functions.weights.dot(&pooled), &lda.means, 1e-9);
        let patterns = lda.axes.weights.dot(&pooled);
        assert_close(&patterns.dot(&lda.axes.weights.t()), &Array2::eye(2), 1e-9);
        assert_close([0, 1].map(|axis| lda.pattern(axis)).iter().flatten(), &patterns, 1e-9);

        let qda = Qda::fit(x.view(), three(&codes), settings, &Unwatched).unwrap();
        let distances = qda.shapes.squared_distances(x.view(), &Unwatched).unwrap();
        for (class, scatter) in scatters.iter().enumerate() {
            let (covariance, offsets) = (scatter / 3.0, &x - &lda.means.row(class));
            let expected =
                (offsets.dot(&inv(covariance.view()).unwrap()) * &offsets).sum_axis(Axis(1));
            assert_close(distances.column(class), &expected, 1e-9);
            let expected = 2.0 * cholesky(covariance.view()).unwrap().diag().ln().sum();
            assert_close(&[qda.log_determinants[class]], &[expected], 1e-9);
        }
    }
}

#[test]
fn wide_data_needs_no_table_of_columns_by_columns() {
    let (x, codes) = (normal(12, 2000, 1), [0, 1, 2].repeat(4));
    let (settings, monitor) = (Settings { priors: None, shrink: 0.5 }, Strict::with_budget(2e6));
    assert!(Lda::fit(x.view(), three(&codes), settings, &monitor).is_ok());
    assert!(Qda::fit(x.view(), three(&codes), settings, &monitor).is_ok());
}

#[test]
fn without_inputs_the_priors_remain() {
    for found in both_probabilities(&Array2::zeros((4, 0)), &[0, 1, 2, 2], 0.0) {
        assert_close(found.row(0), &[0.25, 0.25, 0.5], 1e-15);
    }
}

#[test]
fn decisions_follow_costs_and_ties_go_to_the_earlier_class() {
    let logits = array![[0.6, 0.4], [0.5, 0.5], [1.0, 0.0]].ln();
    assert_eq!(decide(logits.clone(), None), Ok(vec![0, 0, 0]));
    assert_eq!(decide(logits, Some(array![[0.0, 1.0], [5.0, 0.0]].view())), Ok(vec![1, 1, 0]));
    assert_eq!(decide(array![[1.0, 1.0], [0.0, 0.0]].ln(), None), Err(TooFar { row: 1 }));
}

#[test]
fn threads_change_nothing_and_interruption_stops() {
    let (x, codes) = (normal(60_000, 10, 1), [0, 1, 2].repeat(20_000));
    let run = || both_probabilities(&x, &codes, 0.0);
    assert_eq!(on_threads(1, run), on_threads(2, run));
    let stopped = Lda::fit(x.view(), three(&codes), Settings::default(), &Strict::STOPPED);
    assert_eq!(stopped, Err(Halt::Interrupted.into()));
}

/// The lambda is `manova`'s, and each test is `anova`'s for the class after the other inputs.
#[test]
fn selection_goes_by_partial_f_tests() {
    let ((x, codes), groups) = (three_classes(), single_columns(3));
    let run = |direction| select(x.view(), three(&codes), &groups, direction, &Unwatched).unwrap();
    let (backward, stepwise) = (run(Direction::Backward), run(Direction::Stepwise));
    assert_eq!([&backward.columns, &stepwise.columns], [&[0]; 2]);
    assert_close(&[backward.start], &[0.50242278549], 1e-9);
    let tests = backward.steps.iter().chain(&stepwise.steps).filter_map(|step| step.test);
    let figures = Vec::from_iter(tests.flat_map(|test| [test.f, test.p_value]));
    assert_close(&figures, &[0.75461, 0.47769, 2.08745, 0.138759, 13.13121, 4.9038e-5], 1e-5);
}
