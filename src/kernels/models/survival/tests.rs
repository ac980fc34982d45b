use ndarray::{Array1, Array2};

use super::*;
use crate::kernels::exec::monitor::{Halt, Strict, Unwatched};
use crate::kernels::fixtures::{assert_close, normal};
use crate::kernels::stats::moments::Classes;

/// Times that follow the first column, with many ties, of which about a third are censored.
fn study(rows: usize, seed: u64) -> (Array2<f64>, Vec<f64>, Vec<bool>) {
    let (x, noise) = (normal(rows, 2, seed), normal(rows, 2, seed + 100));
    let times = (&noise.column(0) - &x.column(0)).mapv(|log| (3.0 * log + 20.0).round());
    (x, times.to_vec(), noise.column(1).iter().map(|&draw| draw < 0.4).collect())
}

/// Efron's partial log-likelihood, event by event.
fn plain_loglik(logs: &Array1<f64>, times: &[f64], is_event: &[bool]) -> f64 {
    let rows = || 0..times.len();
    let of_event = |row: usize| {
        let tied = || rows().filter(move |&other| is_event[other] && times[other] == times[row]);
        let gone = tied().filter(|&other| other < row).count() as f64 / tied().count() as f64;
        let at_risk: f64 =
            rows().filter(|&at| times[at] >= times[row]).map(|at| logs[at].exp()).sum();
        logs[row] - (at_risk - gone * tied().map(|at| logs[at].exp()).sum::<f64>()).ln()
    };
    rows().filter(|&row| is_event[row]).map(of_event).sum()
}

#[test]
fn cox_finds_the_peak_and_curvature_of_the_plain_likelihood() {
    for seed in 0..5 {
        let (x, times, is_event) = study(60, seed);
        let (fit, _) = cox::fit(x.view(), &Timeline::new(&times, &is_event), &Unwatched).unwrap();
        let information = crate::kernels::linalg::inv(fit.covariance.matrix().view()).unwrap();
        for column in 0..2 {
            let [below, peak, above] = [-1e-3, 0.0, 1e-3].map(|nudge| {
                let mut slopes = fit.log_risk.weights.row(0).to_owned();
                slopes[column] += nudge;
                plain_loglik(&x.dot(&slopes), &times, &is_event)
            });
            let curvature = (2.0 * peak - below - above) / 1e-6;
            assert_close(&[peak, above], &[fit.loglik, below], 1e-8);
            assert_close(&[curvature / information[[column, column]]], &[1.0], 1e-4);
        }
    }
}

#[test]
fn a_far_outlier_whose_event_comes_first_changes_nothing() {
    let (mut x, mut times, mut is_event) = study(60, 1);
    (times[0], is_event[0]) = (0.0, true);
    let timeline = Timeline::new(&times, &is_event);
    let [near, far] = [100.0, 1e4].map(|size| {
        x[[0, 0]] = size;
        cox::fit(x.view(), &timeline, &Unwatched).unwrap().0.log_risk.weights
    });
    assert_close(&far, &near, 1e-7);
    assert_eq!(cox::fit(x.view(), &timeline, &Strict::STOPPED), Err(Halt::Interrupted.into()));
}

#[test]
fn concordance_matches_a_count_of_all_pairs() {
    let (x, times, is_event) = study(80, 2);
    let (risks, mut pairs, mut agreeing) = (x.column(0).round().to_vec(), 0.0, 0.0);
    for (first, other) in
        ndarray::indices((80, 80)).into_iter().filter(|&(first, _)| is_event[first])
    {
        if times[other] > times[first] || times[other] == times[first] && !is_event[other] {
            pairs += 1.0;
            agreeing += f64::from(risks[first] > risks[other])
                .midpoint(f64::from(risks[first] >= risks[other]));
        }
    }
    assert_close(
        &[concordance(&Timeline::new(&times, &is_event), &risks)],
        &[agreeing / pairs],
        1e-14,
    );
}

/// Without ties, the two are the same test.
#[test]
fn the_log_rank_test_is_the_score_test_of_cox() {
    let (x, _, is_event) = study(90, 3);
    let (timeline, codes) =
        (Timeline::new(&x.column(0).exp().to_vec(), &is_event), [0, 1, 2].repeat(30));
    let indicators = Array2::from_shape_fn((90, 2), |(row, level)| f64::from(row % 3 == level));
    let score = cox::fit(indicators.view(), &timeline, &Unwatched).unwrap().0.score;
    let test = log_rank(&timeline, Classes { codes: &codes, count: 3 }, &Unwatched).unwrap();
    assert_close(&[test.statistic, test.freedom as f64], &[score, 2.0], 1e-10);
}
