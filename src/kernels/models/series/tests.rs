//! Figures are from R 4.5, or statsmodels 0.15 where that is said.

use super::Seasonality::{Additive, Multiplicative};
use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::fixtures::{assert_close, normal};

/// R's `USAccDeaths`.
pub fn deaths() -> Vec<f64> {
    let counts = [
        9007, 8106, 8928, 9137, 10017, 10826, 11317, 10744, 9713, 9938, 9161, 8927, 7750, 6981,
        8038, 8422, 8714, 9512, 10120, 9823, 8743, 9129, 8710, 8680, 8162, 7306, 8124, 7870, 9387,
        9556, 10093, 9620, 8285, 8466, 8160, 8034, 7717, 7461, 7767, 7925, 8623, 8945, 10078, 9179,
        8037, 8488, 7874, 8647, 7792, 6957, 7726, 8106, 8890, 9299, 10625, 9302, 8314, 8850, 8265,
        8796, 7836, 6892, 7791, 8192, 9115, 9434, 10484, 9827, 9110, 9070, 8633, 9240,
    ];
    counts.map(f64::from).to_vec()
}

fn figures(test: Result<Test, Error>) -> [f64; 3] {
    test.map(|test| [test.statistic, test.p_value, test.lags as f64]).unwrap()
}

#[test]
fn correlations_match_r() {
    let plain = acf(&deaths(), None, &Unwatched).unwrap().values;
    assert_close(&[plain[0], plain[1], plain[18]], &[1.0, 0.70747094611, -0.36249778706], 1e-10);
    let partial = pacf(&deaths(), None, &Unwatched).unwrap().values;
    assert_close(&[partial[1], partial[17]], &[-0.1840351384256, -0.0547733403777], 1e-10);
    assert_eq!([plain.len(), partial.len()], [19, 18]);
    let changes: Vec<f64> = deaths().windows(2).map(|pair| pair[1] - pair[0]).collect();
    let found = figures(ljung_box(&changes, Some(5), &Unwatched));
    assert_close(&found, &[6.872750464671, 0.230277346469, 5.0], 1e-9);
}

#[test]
fn many_lags_match_the_definition() {
    // With 724 values, 300 lags are found directly, and the others by transforms of 2,048 cells.
    let x = normal(724, 1, 2).into_raw_vec_and_offset().0;
    let centred: Vec<f64> = x.iter().map(|value| value - mean(&x)).collect();
    let product = |lag: usize| centred.iter().zip(&centred[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let expected: Vec<f64> = (0..x.len()).map(|lag| product(lag) / product(0)).collect();
    for lags in [300, 512, 723] {
        assert_close(&acf(&x, Some(lags), &Unwatched).unwrap().values, &expected[..=lags], 1e-12);
    }
    assert!(matches!(acf(&x, Some(600), &Strict::with_budget(1e4)), Err(Error::Halted(_))));
}

#[test]
fn kpss_matches_r() {
    assert_close(
        &figures(kpss(&deaths()[..40], None, &Unwatched)),
        &[0.32251970784, 0.1, 3.0],
        1e-10,
    );
    let rising: Vec<f64> = (0..50).map(f64::from).collect();
    assert_eq!(kpss(&rising, None, &Unwatched).unwrap().p_value, 0.01);
}

#[test]
fn adf_matches_statsmodels_in_any_units() {
    for (factor, offset) in [(1.0, 0.0), (1e-200, 0.0), (1e200, 0.0), (1.0, 1e12)] {
        let x: Vec<f64> = deaths().iter().map(|x| x * factor + offset).collect();
        assert_close(&figures(adf(&x, None, &Unwatched)), &[-2.538902084, 0.1062936, 12.0], 1e-8);
        assert_close(
            &figures(adf(&x, Some(2), &Unwatched)),
            &[-4.427326411, 2.65467e-4, 2.0],
            1e-8,
        );
    }
}

#[test]
fn adf_without_lags_is_a_simple_regression() {
    let x = normal(5000, 1, 1).into_raw_vec_and_offset().0;
    let (before, after) = (&x[..4999], &x[1..]);
    let product = |a: &[f64], b: &[f64]| {
        let (a_mean, b_mean) = (mean(a), mean(b));
        a.iter().zip(b).map(|(a, b)| (a - a_mean) * (b - b_mean)).sum::<f64>()
    };
    let slope = product(before, after) / product(before, before);
    let rss = product(after, after) - slope * product(before, after);
    let expected = (slope - 1.0) / (rss / 4997.0 / product(before, before)).sqrt();
    assert_close(&figures(adf(&x, Some(0), &Unwatched)), &[expected, 0.0, 0.0], 1e-10);
}

#[test]
fn moving_averages_match_a_plain_loop_and_forget_what_has_passed() {
    let x = deaths();
    for window in 1..80 {
        let found = moving_average(&x, window);
        let (blank, full) = found.split_at((window - 1).min(x.len()));
        assert!(blank.iter().all(|value| value.is_nan()));
        assert_eq!(full, x.windows(window).map(mean).collect::<Vec<_>>());
    }
    let found = moving_average(&[f64::MAX, f64::MAX, 1.0, 2.0, f64::NAN, 3.0, 5.0], 2);
    assert_eq!([found[1], found[3], found[6]], [f64::MAX, 1.5, 4.0]);
    assert!(found[4].is_nan() && found[5].is_nan());
}

#[test]
fn classical_parts_match_r() {
    let parts = |kind| decompose(&deaths(), 12, kind, Method::Classical, &Unwatched).unwrap();
    let Parts { trend, seasonal, .. } = parts(Additive);
    assert_close(&[trend[6], trend[65]], &[9599.375, 8783.5], 1e-12);
    assert_close(&seasonal[..2], &[-805.892361111, -1523.309027778], 1e-11);
    assert_close(&parts(Multiplicative).seasonal[..2], &[0.907775883737, 0.824694931077], 1e-11);

    let (line, cycle) = split_cycle(&trend);
    assert!([5, 66].iter().all(|&t| trend[t].is_nan() && line[t].is_nan() && cycle[t].is_nan()));
    let tilt: f64 = (6..66).map(|t| t as f64 * cycle[t]).sum();
    let found = [line[9] + cycle[9], line[8] - 2.0 * line[9] + line[10], tilt];
    assert_close(&found, &[trend[9], 0.0, 0.0], 1e-7);
}

#[test]
fn stl_matches_r() {
    let parts = |kind| decompose(&deaths(), 12, kind, Method::Stl, &Unwatched).unwrap();
    let Parts { trend, seasonal, .. } = parts(Additive);
    let expected = [-860.4495033402, 819.5394991633, 39.4906336056];
    assert_close(&[0, 29, 71].map(|t| seasonal[t]), &expected, 1e-10);
    assert_close(
        &[0, 29, 71].map(|t| trend[t]),
        &[9988.94900713, 8633.39218933, 9071.57629881],
        1e-10,
    );
    assert_close(&parts(Multiplicative).remainder, &[1.0; 72], 0.08);
}

#[test]
fn says_what_cannot_be_done() {
    let line: Vec<f64> = (0..30).map(|t| 0.1 * f64::from(t)).collect();
    assert_eq!(adf(&line, None, &Unwatched), Err(Error::PerfectFit));
    assert_eq!(adf(&line, Some(14), &Unwatched), Err(Error::TooManyLags { lags: 14, most: 13 }));
    assert_eq!(kpss(&[0.1; 20], None, &Unwatched), Err(Error::Constant));
    assert_eq!(acf(&[1.0], None, &Unwatched), Err(Error::TooShort { observed: 1, needed: 2 }));
    assert_eq!(acf(&line, None, &Strict::STOPPED), Err(Error::Halted(Halt::Interrupted)));
    let failure = |period| decompose(&line, period, Multiplicative, Method::Stl, &Unwatched).err();
    assert_eq!(failure(16), Some(Error::TooShort { observed: 30, needed: 32 }));
    assert_eq!(failure(15), Some(Error::NotPositive { position: 0 }));
}
