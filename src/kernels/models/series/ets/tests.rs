use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::assert_close;
use crate::kernels::models::series::Seasonality::{Additive, Multiplicative};
use crate::kernels::models::series::tests::deaths;
use crate::kernels::optimize::lbfgs::Objective;
use crate::kernels::stats::distributions::t_quantile;
use crate::kernels::stats::random::Random;

fn form(trend: Trend, kind: Option<Seasonality>, period: usize) -> Settings {
    Settings { trend, seasons: kind.map(|kind| Seasons { kind, period }), ..Settings::default() }
}

/// A model of the deaths in which every state moves.
fn lively(kind: Seasonality) -> Ets {
    let (alpha, beta, gamma) = (Some(0.5), Some(0.1), Some(0.3));
    let settings = Settings { alpha, beta, gamma, ..form(Trend::Damped, Some(kind), 12) };
    fit(&deaths()[..67], settings, &Unwatched).unwrap()
}

/// From statsmodels 0.15, `ExponentialSmoothing(…).fit(method="least_squares")`.
#[test]
fn errors_are_as_small_as_those_of_statsmodels() {
    for (trend, kind, sse) in [
        (Trend::None, None, 37_852_223.0),
        (Trend::Linear, None, 37_851_458.0),
        (Trend::Damped, None, 37_815_280.0),
        (Trend::None, Some(Additive), 4_589_532.0),
        (Trend::Linear, Some(Additive), 4_572_108.0),
    ] {
        let found = fit(&deaths(), form(trend, kind, 12), &Unwatched).unwrap().sse;
        assert!((0.97..1.000_001).contains(&(found / sse)), "{trend:?} {kind:?} {found}");
    }
    // Weighting mild seasons costs the plain sum of squares little.
    let weighted = fit(&deaths(), form(Trend::Linear, Some(Multiplicative), 12), &Unwatched);
    assert_close(&[weighted.unwrap().sse], &[4_503_106.0], 0.01);
    let (alpha, beta, gamma) = (Some(0.5), Some(0.1), Some(0.2));
    let given = Settings { alpha, beta, gamma, ..form(Trend::Linear, Some(Additive), 12) };
    assert_close(&[fit(&deaths(), given, &Unwatched).unwrap().sse], &[5_420_035.636], 1e-7);
}

#[test]
fn the_gradient_matches_finite_differences() {
    let series: Vec<f64> = deaths()[..41].iter().map(|x| x / 1e4).collect();
    for (kind, gamma) in [(Additive, None), (Multiplicative, None), (Multiplicative, Some(0.2))] {
        let settings = Settings { gamma, ..form(Trend::Damped, Some(kind), 3) };
        let initial = States { level: 0.9, slope: 0.01, seasons: vec![0.9, 1.2, 1.0] };
        let point = objective::encode([0.4, 0.3, 0.2, 0.6], &initial);
        let mut objective = SquaredErrors::new(&series, settings);
        objective.value(&point);
        let gradient = objective.gradient(&point);
        for axis in (0..point.len()).filter(|&axis| axis != 2 || gamma.is_none()) {
            let [ahead, behind] = [1e-6, -1e-6].map(|step| {
                let mut moved = point.clone();
                moved[axis] += step;
                objective.value(&moved)
            });
            assert_close(&[gradient[axis]], &[(ahead - behind) / 2e-6], 1e-7);
        }
    }
}

/// Runs the equations as they are printed, adding `shock(step, prediction)` to each prediction.
fn simulate(
    model: &Ets,
    from: &States,
    steps: usize,
    mut shock: impl FnMut(usize, f64) -> f64,
) -> Vec<f64> {
    let Weights { alpha, beta, gamma, phi } = model.weights;
    let States { mut level, mut slope, mut seasons } = from.clone();
    let kind = model.settings.seasons.unwrap().kind;
    let step = |t: usize| {
        let (base, season) = (level + phi * slope, seasons[t % 12]);
        let prediction = if kind == Additive { base + season } else { base * season };
        let x = prediction + shock(t, prediction);
        let next = alpha * kind.remove(x, season) + (1.0 - alpha) * base;
        (level, slope) = (next, beta * (next - level) + (1.0 - beta) * phi * slope);
        seasons[t % 12] = gamma * kind.remove(x, base) + (1.0 - gamma) * season;
        x
    };
    (0..steps).map(step).collect()
}

#[test]
fn states_and_forecasts_follow_the_printed_equations() {
    for model in [Additive, Multiplicative].map(lively) {
        let forecast = model.forecast(40, &Unwatched).unwrap();
        let residual = |t, _| model.residuals.get(t).copied().unwrap_or(0.0);
        let path = simulate(&model, &model.initial, 107, residual);
        assert_close(&path, deaths()[..67].iter().chain(&forecast.means), 1e-10);

        let mut variances = [0.0_f64; 40];
        for shocked in 0..40 {
            let size = |mean| if model.settings.multiplies() { mean } else { 1.0 };
            let shock = |t, mean| if t == shocked { 1e-5 * model.sigma * size(mean) } else { 0.0 };
            for (t, x) in simulate(&model, &model.last, 40, shock).into_iter().enumerate() {
                variances[t] += ((x - forecast.means[t]) / 1e-5).powi(2);
            }
        }
        assert_close(&forecast.standard_errors, &variances.map(f64::sqrt), 1e-5);
    }
}

#[test]
fn units_do_not_matter() {
    let settings = form(Trend::Linear, Some(Additive), 12);
    let usual = fit(&deaths(), settings, &Unwatched).unwrap();
    for (factor, offset) in [(1e-9, 0.0), (1e30, 0.0), (1.0, 1e9)] {
        let series: Vec<f64> = deaths().iter().map(|x| x * factor + offset).collect();
        let model = fit(&series, settings, &Unwatched).unwrap();
        let found = [model.weights.alpha, model.sse / factor / factor];
        assert_close(&found, &[usual.weights.alpha, usual.sse], 1e-5);
    }
}

#[test]
fn exact_patterns_are_continued() {
    let settings = form(Trend::Linear, Some(Additive), 4);
    let patterns: [fn(usize) -> f64; 2] = [|_| 5.0, |t| (t + t % 4 * 3) as f64];
    for pattern in patterns {
        let series: Vec<f64> = (0..24).map(pattern).collect();
        let model = fit(&series[..18], settings, &Unwatched).unwrap();
        assert_close(&model.forecast(6, &Unwatched).unwrap().means, &series[18..], 1e-9);
    }
}

#[test]
fn threads_do_not_change_a_fit_with_a_long_period() {
    let mut random = Random::new(1);
    let series: Vec<f64> = (0..1100).map(|t| f64::from(t % 365) + random.normal()).collect();
    let run = || fit(&series, form(Trend::Linear, Some(Additive), 365), &Unwatched).unwrap();
    let [one, two] = [1, 2].map(|threads| on_threads(threads, run));
    assert!(one == two && (one.sse / (1100.0 - 365.0) - 1.0).abs() < 0.2);
}

/// The fraction of the last `period` values of 60 simulated series that 95% intervals cover, by step.
fn coverage(settings: Settings, length: usize, value: fn(usize, f64) -> f64) -> Vec<f64> {
    let (mut random, period) = (Random::new(2), settings.period());
    let mut covered = vec![0.0; period];
    for _ in 0..60 {
        let series: Vec<f64> = (0..length + period).map(|t| value(t, random.normal())).collect();
        let model = fit(&series[..length], settings, &Unwatched).unwrap();
        let reach = t_quantile(0.975, model.degrees_of_freedom.unwrap() as f64);
        let forecast = model.forecast(period, &Unwatched).unwrap();
        for (step, actual) in series[length..].iter().enumerate() {
            let error = (actual - forecast.means[step]).abs();
            covered[step] += f64::from(error <= reach * forecast.standard_errors[step]) / 60.0;
        }
    }
    covered
}

#[test]
fn intervals_cover_every_season_and_short_series() {
    const SEASONS: [f64; 6] = [3.0, 8.0, 60.0, 300.0, 90.0, 8.0];
    let steady = |t: usize, e: f64| SEASONS[t % 6] * (1.0 + 0.1 * e);
    let growing = |t: usize, e: f64| (5 + t) as f64 * SEASONS[t % 6] * (1.0 + 0.1 * e);
    for covered in [
        coverage(form(Trend::None, Some(Multiplicative), 6), 48, steady),
        coverage(form(Trend::Linear, Some(Multiplicative), 6), 48, growing),
        coverage(form(Trend::None, Some(Additive), 6), 18, |t, e| SEASONS[t % 6] + e),
    ] {
        assert!((0.91..0.99).contains(&mean(&covered)) && extent(&covered).0 > 0.85, "{covered:?}");
    }
}

#[test]
fn selection_finds_the_seasons_that_made_the_series() {
    // AICc is wrong now and then, so two series of three must agree.
    let chosen = |value: fn(f64, f64, f64) -> f64| {
        let mut random = Random::new(3);
        let [first, second, third] = [(); 3].map(|()| {
            let at = |t: u32| value(f64::from(t), f64::from(t % 6) - 2.0, random.normal());
            let series: Vec<f64> = (0..72).map(at).collect();
            let (model, _) = select(&series, form(Trend::Linear, None, 1), 6, &Unwatched).unwrap();
            model.settings.seasons.map(|seasons| seasons.kind)
        });
        if first == second { first } else { third }
    };
    assert_eq!(chosen(|t, season, e| 20.0 + t + 3.0 * season + e), Some(Additive));
    assert_eq!(chosen(|t, season, e| (t - 9.0) * (3.0 + season) + e), Some(Additive));
    assert_eq!(chosen(|_, season, e| (season + 0.1 * e).exp()), Some(Multiplicative));
    assert_eq!(chosen(|t, _, e| 20.0 + t + e), None);
    assert_eq!(chosen(|t, _, e| (t / 20.0 + 0.05 * e).exp()), None);
    assert_eq!(chosen(|t, _, _| 1.0 + 0.1 * t), None);
    assert_eq!(chosen(|_, season, _| 0.3 + season * 1e-16), None);
}

#[test]
fn says_what_cannot_be_done() {
    let settings = form(Trend::None, Some(Multiplicative), 2);
    let failure = |series: &[f64]| fit(series, settings, &Unwatched).unwrap_err();
    assert_eq!(failure(&[1.0, 2.0, 3.0]), Error::TooShort { observed: 3, needed: 4 });
    assert_eq!(failure(&[1.0, 2.0, 0.0, 4.0]), Error::NotPositive { position: 2 });
    assert_eq!(failure(&[1e200, 2e200, 9e200, 1e200, 3e200]), Error::Overflow);
    assert_eq!(fit(&deaths(), settings, &Strict::STOPPED), Err(Error::Halted(Halt::Interrupted)));
}
