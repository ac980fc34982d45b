//! Probability distributions, and short ways to the tails and quantiles that summaries print.
//!
//! Tails are computed directly, so tiny ones keep their digits. In the short ways, an argument that
//! is NaN, or degrees of freedom that are not positive, give NaN.

mod counts;
mod family;
mod quantile;
mod sampling;

pub use self::counts::Urn;
pub use self::family::Distribution;
pub use self::quantile::least_positive;
pub use super::special::Tails;
use super::special::normal_tails;

/// More degrees of freedom than this are as good as infinitely many.
pub const MOST_FREEDOM: f64 = 1e100;

pub fn normal_two_sided(z: f64) -> f64 {
    2.0 * normal_tails(z.abs()).upper
}

pub fn t_two_sided(t: f64, freedom: f64) -> f64 {
    given(freedom, |df| 2.0 * Distribution::T { df }.tails(t.abs()).upper)
}

/// The degrees of freedom are those of the numerator, then of the denominator.
pub fn f_upper(f: f64, above: f64, below: f64) -> f64 {
    given(above, |df1| given(below, |df2| Distribution::F { df1, df2 }.tails(f).upper))
}

pub fn chi_squared_upper(statistic: f64, freedom: f64) -> f64 {
    given(freedom, |df| Distribution::ChiSquare { df }.tails(statistic).upper)
}

/// The value at which the cdf is `probability`.
pub fn normal_quantile(probability: f64) -> f64 {
    Distribution::STANDARD_NORMAL.quantile(probability)
}

pub fn t_quantile(probability: f64, freedom: f64) -> f64 {
    given(freedom, |df| Distribution::T { df }.quantile(probability))
}

fn given(freedom: f64, figure: impl FnOnce(f64) -> f64) -> f64 {
    if freedom > 0.0 { figure(freedom.min(MOST_FREEDOM)) } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_r_to_eight_digits() {
        let cases = [
            (normal_two_sided(1.5), 1.33614402538e-01),
            (normal_two_sided(-30.0), 9.81342785430e-198),
            (t_two_sided(2.5, 7.0), 4.09922185858e-02),
            (t_two_sided(-40.0, 100.0), 2.46210760214e-63),
            (t_two_sided(1e-6, 4e5), 9.99999202116e-01),
            (t_two_sided(1.8, 4e5), 7.18613914105e-02),
            (f_upper(470.0, 3.0, 28.0), 4.83601443037e-24),
            (f_upper(1.01, 500.0, 1e6), 4.29125597631e-01),
            (chi_squared_upper(300.0, 4.0), 1.08343949195e-63),
            (normal_quantile(1e-12), -7.03448382530e+00),
            (t_quantile(0.975, 1.0), 1.27062047362e+01),
            (t_quantile(0.1, 29.0), -1.31143364730e+00),
            (t_quantile(0.975, 9e4), 1.95999034346e+00),
            (t_quantile(0.975, 1e6), 1.95996635681e+00),
        ];
        for (found, expected) in cases {
            assert!((found / expected - 1.0).abs() < 1e-8, "{found} is not {expected}");
        }
    }

    #[test]
    fn edges_have_answers() {
        let (nan, infinity) = (f64::NAN, f64::INFINITY);
        let undefined = [
            t_two_sided(nan, 3.0),
            t_two_sided(1.0, 0.0),
            f_upper(1.0, 0.0, 2.0),
            chi_squared_upper(nan, 1.0),
            chi_squared_upper(1.0, 0.0),
            t_quantile(0.9, 0.0),
            t_quantile(nan, 2.0),
            normal_two_sided(nan),
        ];
        assert!(undefined.iter().all(|area| area.is_nan()));
        assert_eq!([t_two_sided(infinity, 3.0), t_two_sided(0.0, 3.0)], [0.0, 1.0]);
        assert_eq!([t_quantile(0.5, 3.0), t_quantile(1.0, 3.0)], [0.0, infinity]);
    }
}
