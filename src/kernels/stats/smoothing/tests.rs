use super::knots::{Knot, runs, sorted_pairs};
use super::loess::{Loess, fitted};
use super::{density, trend};
use crate::kernels::exec::monitor::{Halt, Strict, Unwatched};
use crate::kernels::fixtures::{assert_close, normal, waves};

fn bowl() -> (Vec<f64>, Vec<f64>) {
    waves(40, 2).rows().into_iter().map(|row| (row[0], row[1] + row[0] * row[0])).unzip()
}

fn draws(count: usize, seed: u64) -> Vec<f64> {
    Vec::from_iter(normal(count, 1, seed))
}

/// Figures from R's `loess(surface = "direct")`, to 1e-9.
#[test]
fn loess_matches_r() {
    let (x, y) = bowl();
    for (span, expected) in [
        (0.3, [1.4382106554, 1.2135844752, 7.9217317115e-05, 1.1828210785]),
        (0.75, [0.945409389817, 1.159070402699, -0.065544708395, 0.502029231257]),
        (2.0, [0.933358087345, 1.169395625577, -0.071255298521, 0.514713737168]),
    ] {
        assert_close(fitted(&x, &y, span, &Unwatched).unwrap().iter().step_by(13), &expected, 1e-9);
    }
    assert_eq!(fitted(&x, &y, 0.5, &Strict::STOPPED), Err(Halt::Interrupted));
}

#[test]
fn the_tree_of_moments_agrees_with_plain_sums() {
    let shapes: [fn(f64) -> f64; 6] = [
        |x| x,
        |x| 1e9 + x,
        |x| (4.0 * x).exp(),
        |x| (20.0 * x).round(),
        |x| x.signum() + 1e-4 * x,
        |x| x.signum(),
    ];
    for (seed, shape) in (0..).zip(shapes) {
        let (x, y) = (Vec::from_iter(draws(700, seed).into_iter().map(shape)), draws(700, 99));
        let pairs = sorted_pairs(&x, y.iter().copied());
        let knots: Vec<Knot> = runs(&pairs, 0.0, 1).map(Knot::of).collect();
        for span in [0.1, 0.75, 3.0] {
            let loess = Loess { pairs: &pairs, knots: &knots, span };
            let plain = Vec::from_iter(x.iter().map(|&x| loess.fit(&loess.window(x)).value));
            assert_close(&fitted(&x, &y, span, &Unwatched).unwrap(), &plain, 1e-8);
        }
    }
}

/// Figures from R's `predict` for `lm`, to 1e-9, and for `loess`. R finds a few more degrees of
/// freedom for the curve's band, by a sum over all pairs of rows, so that agrees to 1e-3.
#[test]
fn trends_match_r() {
    let (x, y) = bowl();
    let line = trend::line(&x, &y).unwrap();
    assert_close(line.y.iter().step_by(50), &[0.25064752195, 0.49975903362, 0.74887054529], 1e-9);
    let upper = [0.6718814605, 0.7649570598, 1.2445255829];
    assert_close(line.upper.iter().step_by(50), &upper, 1e-9);

    let curve = trend::smooth(&x, &y).unwrap();
    assert_close(curve.y.iter().step_by(50), &[0.97858907855, -0.09314380632, 1.29584924985], 1e-9);
    let reach = Vec::from_iter(curve.y.iter().zip(&curve.lower).map(|(y, lower)| y - lower));
    assert_close(reach.iter().step_by(50), &[0.56655774, 0.45131331, 0.52815547], 1e-3);
}

#[test]
fn a_trend_through_many_rows_stays_close_to_the_exact_curve() {
    let x = Vec::from_iter((0..=20_000).map(|row| f64::from(row) / 4000.0));
    let y = Vec::from_iter(x.iter().zip(draws(x.len(), 1)).map(|(x, noise)| x.sin() + noise));
    let exact = fitted(&x, &y, 0.75, &Unwatched).unwrap();
    assert_close(&trend::smooth(&x, &y).unwrap().y, exact.iter().step_by(200), 1e-3);
}

/// The bandwidth is from R's `bw.nrd0`, to 1e-9.
#[test]
fn a_density_has_an_area_of_one_despite_outliers() {
    assert_close([&density::bandwidth(&bowl().0)], &[0.30272933594], 1e-9);
    let (x, y) = density::curve(&[draws(500, 2), vec![1e6, -1e4]].concat()).unwrap();
    let strips = x.windows(2).zip(y.windows(2)).map(|(x, y)| (x[1] - x[0]) * y[0].midpoint(y[1]));
    assert_close([&strips.sum::<f64>()], &[1.0], 1e-3);
    assert!(density::curve(&[3.0, 3.0]).is_none());
}
