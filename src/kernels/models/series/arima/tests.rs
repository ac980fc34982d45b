use faer::linalg::solvers::DenseSolveCore;
use ndarray::{Array, Axis};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::linalg::products::as_faer;
use crate::kernels::models::series;
use crate::kernels::stats::random::Random;

/// R's `USAccDeaths - 9000`.
fn deaths() -> Vec<f64> {
    series::tests::deaths().iter().map(|count| count - 9000.0).collect()
}

fn settings(plain: [usize; 3], seasonal: [usize; 3], period: usize, constant: bool) -> Settings {
    let [plain, seasonal] =
        [plain, seasonal].map(|[ar, differences, ma]| Order { ar, differences, ma });
    Settings { orders: Orders { plain, seasonal, period }, constant }
}

fn no_inputs(rows: usize) -> Array2<f64> {
    Array2::zeros((rows, 0))
}

fn fit_alone(series: &[f64], settings: Settings) -> Result<Arima, Error> {
    fit(series, no_inputs(series.len()).view(), settings, &Unwatched)
}

fn noise(length: usize, seed: u64) -> Vec<f64> {
    let mut random = Random::new(seed);
    (0..length).map(|_| random.normal()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], relative: f64) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= relative * b.abs();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} {expected:?}"
    );
}

/// From R 4.5's `arima(kappa = 1e9)` and `predict`. The tolerances allow for where its search
/// stops.
struct Reference<'a> {
    coefficients: &'a [f64],
    standard_errors: &'a [f64],
    loglik_aic_bic: [f64; 3],
    /// The means of steps 1 and 14, then their standard errors.
    forecast: [f64; 4],
}

impl Reference<'_> {
    #[track_caller]
    fn check(&self, model: &Arima, future: ArrayView2<f64>) {
        assert_close(&model.coefficients, self.coefficients, 3e-3);
        assert_close(&model.standard_errors, self.standard_errors, 1e-2);
        assert_close(&[model.log_likelihood, model.aic(), model.bic()], &self.loglik_aic_bic, 1e-5);
        let Forecast { means, standard_errors } = model.forecast(future, &Unwatched).unwrap();
        assert_close(
            &[means[0], means[13], standard_errors[0], standard_errors[13]],
            &self.forecast,
            2e-3,
        );
    }
}

#[test]
fn the_airline_model_matches_r() {
    let model = fit_alone(&deaths(), settings([0, 1, 1], [0, 1, 1], 12, false)).unwrap();
    let reference = Reference {
        coefficients: &[-0.43027, -0.55273],
        standard_errors: &[0.12255, 0.17734],
        loglik_aic_bic: [-425.4411, 856.8822, 863.1148],
        forecast: [-663.94, -1281.63, 315.46, 790.70],
    };
    reference.check(&model, no_inputs(14).view());
    assert_close(&[model.sigma2, model.residuals[71]], &[99352.4, 210.16], 1e-3);
    assert_eq!(model.residuals.iter().position(|residual| !residual.is_nan()), Some(13));
}

#[test]
fn gaps_and_a_drift_match_r() {
    let mut series = deaths();
    [0, 5, 30, 31, 71].into_iter().for_each(|t| series[t] = f64::NAN);
    let model = fit_alone(&series, settings([1, 0, 0], [1, 1, 0], 12, true)).unwrap();
    let reference = Reference {
        coefficients: &[0.75532, -0.39336, -11.953],
        standard_errors: &[0.09182, 0.13066, 11.163],
        loglik_aic_bic: [-401.7870, 811.5739, 819.6033],
        forecast: [-969.45, -2214.22, 432.21, 607.72],
    };
    reference.check(&model, no_inputs(14).view());
    let lost: Vec<usize> = (13..72).filter(|&t| model.residuals[t].is_nan()).collect();
    assert_eq!((model.observations, lost), (55, vec![17, 30, 31, 71]));
}

#[test]
fn a_mean_and_an_input_match_r() {
    let wave = Array::from_shape_fn((86, 1), |(t, _)| (TAU * t as f64 / 12.0).cos());
    let (past, future) = wave.view().split_at(Axis(0), 72);
    let model = fit(&deaths(), past, settings([1, 0, 1], [0; 3], 1, true), &Unwatched).unwrap();
    let reference = Reference {
        coefficients: &[0.59944, -0.11053, -170.24, -952.73],
        standard_errors: &[0.21755, 0.27982, 144.96, 146.61],
        loglik_aic_bic: [-557.5163, 1125.0326, 1136.4160],
        forecast: [-502.57, -994.53, 556.75, 652.40],
    };
    reference.check(&model, future);
}

#[test]
fn the_likelihood_is_that_of_the_full_covariance_matrix() {
    let orders = settings([2, 0, 1], [1, 0, 1], 4, false).orders;
    let process = Process::new(&orders, &[0.9, -0.4, 0.5, 0.6, -0.3]);
    let (series, response) = (noise(120, 1), process.impulse_response(1000));
    let covariance = |lag: usize| response.iter().zip(&response[lag..]).map(|(a, b)| a * b).sum();
    let covariances: Vec<f64> = (0..series.len()).map(covariance).collect();
    for gaps in [&[][..], &[3, 4, 100, 119]] {
        let observed: Vec<bool> = (0..series.len()).map(|t| !gaps.contains(&t)).collect();
        let times: Vec<usize> = (0..series.len()).filter(|&t| observed[t]).collect();
        let count = times.len();
        let matrix =
            Array::from_shape_fn((count, count), |(i, j)| covariances[times[i].abs_diff(times[j])]);
        let (matrix, values) =
            (as_faer(matrix.view()), faer::Col::from_fn(count, |i| series[times[i]]));
        let squares = values.transpose() * matrix.partial_piv_lu().inverse() * &values;
        let expected = 0.5 * (squares.ln() + matrix.determinant().ln() / count as f64);

        let variables = aview1(&series).insert_axis(Axis(0)).to_owned();
        let likelihood = Likelihood::new(variables, Polynomial::default(), &observed);
        assert_close(
            &[likelihood.solve(&process, &Unwatched).unwrap().unwrap().loss()],
            &[expected],
            1e-10,
        );
    }
}

#[test]
fn dummies_for_gaps_change_the_likelihood_by_a_constant() {
    let orders = settings([1, 1, 1], [0, 1, 1], 12, false).orders;
    let observed: Vec<bool> = (0..72).map(|t| ![2, 14, 40].contains(&t)).collect();
    let variables = Array::from_shape_vec((2, 72), [noise(72, 2), deaths()].concat()).unwrap();
    let skipping = Likelihood::new(variables, Polynomial::differences(&orders), &observed);
    let dummies = skipping.with_gap_dummies(orders.window(), 72 - 13 - 3).unwrap();
    let [first, second] = [[0.0; 3], [0.7, -0.2, -0.9]].map(|coefficients| {
        let loss = |form| search::loss(form, &orders, &coefficients, &Unwatched).unwrap();
        loss(&skipping) - loss(&dummies)
    });
    assert!((first - second).abs() < 1e-10, "{first} {second}");
}

#[test]
fn units_and_offsets_do_not_matter() {
    let mut gapped = deaths();
    gapped[20] = f64::NAN;
    for series in [deaths(), gapped] {
        for settings in
            [settings([1, 0, 1], [0; 3], 1, true), settings([1, 1, 0], [0, 1, 1], 12, false)]
        {
            let plain = fit_alone(&series, settings).unwrap();
            for (unit, offset) in [(1e-100, 0.0), (1e100, 0.0), (1.0, 1e13)] {
                let moved: Vec<f64> = series.iter().map(|x| x * unit + offset).collect();
                let model = fit_alone(&moved, settings).unwrap();
                assert_close(&model.coefficients[..2], &plain.coefficients[..2], 1e-3);
                assert_close(&model.standard_errors[..2], &plain.standard_errors[..2], 1e-3);
                assert_close(&[model.sigma2 / unit / unit], &[plain.sigma2], 1e-4);
            }
            let huge: Vec<f64> = series.iter().map(|x| x * 1e300).collect();
            assert_eq!(fit_alone(&huge, settings).unwrap_err(), Error::Overflow);
        }
    }
}

#[test]
fn a_needless_difference_reaches_the_unit_circle() {
    let changes: Vec<f64> = noise(200, 3).windows(2).map(|pair| pair[1] - pair[0]).collect();
    let model = fit_alone(&changes, settings([0, 1, 1], [0; 3], 1, false)).unwrap();
    assert_close(&model.coefficients, &[-1.0], 1e-3);
    assert!(model.standard_errors[0] < 0.05);
}

#[test]
fn a_constant_series_is_forecast_to_stay() {
    let model = fit_alone(&[0.1; 5000], settings([0; 3], [0; 3], 1, true)).unwrap();
    let forecast = model.forecast(no_inputs(1).view(), &Unwatched).unwrap();
    assert_close(&[forecast.means[0], forecast.standard_errors[0]], &[0.1, 0.0], 1e-14);
    let refused = fit_alone(&[0.1; 50], settings([1, 0, 0], [0; 3], 1, true));
    assert_eq!(refused.unwrap_err(), Error::NoVariation);
}

#[test]
fn a_season_that_was_never_seen_has_no_forecast() {
    let mut series = noise(40, 4);
    series.iter_mut().skip(1).step_by(4).for_each(|value| *value = f64::NAN);
    let model = fit_alone(&series, settings([0, 1, 1], [0, 1, 0], 4, false)).unwrap();
    let means = model.forecast(no_inputs(4).view(), &Unwatched).unwrap().means;
    assert_eq!(
        means.iter().map(|mean| mean.is_nan()).collect::<Vec<_>>(),
        [false, true, false, false]
    );
}

#[test]
fn refuses_what_cannot_be_estimated() {
    let short = fit_alone(&deaths()[..13], settings([0, 1, 1], [0, 1, 1], 12, false));
    assert_eq!(short.unwrap_err(), Error::TooShort { observed: 13, needed: 16 });
    let inputs =
        Array::from_shape_fn(
            (72, 2),
            |(t, j)| if j == 0 { (t % 5) as f64 } else { 0.1 * t as f64 },
        );
    let redundant = fit(&deaths(), inputs.view(), settings([1, 1, 0], [0; 3], 1, true), &Unwatched);
    assert_eq!(redundant.unwrap_err(), Error::RedundantInput { input: 1 });
}

#[test]
fn awkward_series_give_a_sound_fit_or_a_plain_refusal() {
    let mut random = Random::new(5);
    for _ in 0..300 {
        let (length, shape, gaps) = (random.below(30), random.below(6), random.below(2));
        let value = |t: usize| match shape {
            _ if random.below(5) < gaps => f64::NAN,
            0 => (t * t) as f64,
            1 => (t % 2) as f64,
            2 => f64::from(t == 7),
            3 => 2f64.powi(t as i32),
            4 => 1e3 + random.normal(),
            _ => random.normal(),
        };
        let series: Vec<f64> = (0..length).map(value).collect();
        let [plain, seasonal] = [3, 2].map(|bound| [(); 3].map(|()| random.below(bound)));
        let constant = plain[1] + seasonal[1] < 2 && random.below(2) == 0;
        let settings = settings(plain, seasonal, 2 + random.below(3), constant);
        let has_noise = shape >= 4;
        match fit_alone(&series, settings) {
            Ok(model) => {
                assert!(model.log_likelihood.is_finite() || model.sigma2 == 0.0);
                let forecast = model.forecast(no_inputs(3).view(), &Unwatched);
                assert!(
                    forecast.err().is_none_or(|error| error == Error::UnitRoot && !has_noise),
                    "{series:?} {settings:?}"
                );
            }
            Err(Error::TooShort { .. } | Error::NoVariation) => {}
            Err(error) => {
                assert!(error == Error::UnitRoot && !has_noise, "{series:?} {settings:?}")
            }
        }
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let [one, two] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit_alone(&noise(400, 6), settings([1, 0, 1], [0, 0, 1], 12, true)))
            .unwrap()
    });
    assert_eq!((one.coefficients, one.residuals), (two.coefficients, two.residuals));
}

#[test]
fn stops_when_asked() {
    let stopped = fit(
        &deaths(),
        no_inputs(72).view(),
        settings([1, 0, 0], [0; 3], 1, true),
        &Strict::STOPPED,
    );
    assert_eq!(stopped.unwrap_err(), Error::Halted(Halt::Interrupted));
}

const FREE: AutoSettings = AutoSettings { period: 12, seasonal: None, constant: None };

fn select_alone(series: &[f64], settings: AutoSettings) -> Selection {
    select(series, no_inputs(series.len()).view(), settings, &Unwatched).unwrap()
}

/// `auto.arima(USAccDeaths)` has these orders, and an AICc of 857.32.
#[test]
fn selects_as_r_does_in_any_units_and_across_gaps() {
    let airline = settings([0, 1, 1], [0, 1, 1], 12, false);
    let Selection { model, trials } = select_alone(&deaths(), FREE);
    assert_close(&[model.aicc()], &[857.32], 1e-5);
    assert_eq!(model.coefficients, fit_alone(&deaths(), airline).unwrap().coefficients);
    assert_eq!(trials.iter().filter_map(|trial| trial.aicc).reduce(f64::min), Some(model.aicc()));
    for (factor, offset) in [(1e-9, 0.0), (1e30, 0.0), (1.0, 1e9)] {
        let mut series: Vec<f64> = deaths().iter().map(|x| x * factor + offset).collect();
        assert_eq!(select_alone(&series, FREE).model.settings, airline);
        series[40] = f64::NAN;
        assert_eq!(select_alone(&series, FREE).model.settings.orders.seasonal.differences, 1);
    }
}

#[test]
fn selection_keeps_what_the_caller_fixed() {
    let seasonal = Order { ar: 1, differences: 1, ma: 0 };
    let fixed = AutoSettings { seasonal: Some(seasonal), constant: Some(true), ..FREE };
    for Trial { settings, .. } in select_alone(&deaths(), fixed).trials {
        assert!(settings.constant && settings.orders.seasonal == seasonal);
        assert_eq!(settings.orders.plain.differences, 0);
    }
}

#[test]
fn selection_differences_only_what_the_inputs_leave() {
    let inputs = Array2::from_shape_fn((120, 1), |(t, _)| (t * t) as f64);
    let series: Vec<f64> = noise(120, 3).iter().zip(&inputs).map(|(e, x)| e + 2.0 * x).collect();
    let model = select(&series, inputs.view(), FREE, &Unwatched).unwrap().model;
    assert_eq!(model.settings.orders.differences(), 0);
    assert_close(&model.coefficients[model.coefficients.len() - 1..], &[2.0], 1e-4);
}

#[test]
fn selection_continues_exact_patterns() {
    let next = |series: &[f64], constant| {
        let model = select_alone(series, AutoSettings { constant, ..FREE }).model;
        model.forecast(no_inputs(1).view(), &Unwatched).unwrap().means
    };
    for (length, constant) in [(2, None), (3, None), (40, None), (40, Some(false))] {
        assert_close(&next(&vec![5.1; length], constant), &[5.1], 1e-12);
    }
    for power in [1, 2] {
        let series: Vec<f64> = (0..20).map(|t| 0.1 * f64::from(t).powi(power)).collect();
        assert_close(&next(&series, None), &[0.1 * 20f64.powi(power)], 1e-2);
    }
}

#[test]
fn selection_ignores_threads_and_stops_when_asked() {
    let [one, two] = [1, 2].map(|threads| on_threads(threads, || select_alone(&deaths(), FREE)));
    assert_eq!(one.trials, two.trials);
    let stopped = select(&deaths(), no_inputs(72).view(), FREE, &Strict::STOPPED);
    assert_eq!(stopped.err(), Some(Error::Halted(Halt::Interrupted)));
}
