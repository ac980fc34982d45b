//! The normal, Student's t, F and chi-squared distributions: tail areas (the survival function,
//! 1 − cdf) for p-values, and quantiles (the inverse cdf) for intervals.
//!
//! Tails are computed directly, so tiny ones keep their digits. An argument that is NaN, or degrees
//! of freedom that are not positive, give NaN.

use std::f64::consts::SQRT_2;

use statrs::function::beta::checked_beta_reg;
use statrs::function::erf::{erfc, erfc_inv};
use statrs::function::gamma::checked_gamma_ur;

/// From here on a series around the normal quantile is more accurate than inverting the t's tail.
const NEARLY_NORMAL: f64 = 1e5;
/// From here on the incomplete beta function loses more digits than taking the limit does.
const AS_IF_INFINITE: f64 = 1e9;

pub fn normal_two_sided(z: f64) -> f64 {
    erfc(z.abs() / SQRT_2)
}

pub fn t_two_sided(t: f64, freedom: f64) -> f64 {
    f_upper(t * t, 1.0, freedom)
}

/// The degrees of freedom are those of the numerator, then of the denominator.
pub fn f_upper(f: f64, above: f64, below: f64) -> f64 {
    if f.is_nan() || !(above > 0.0 && below > 0.0) {
        return f64::NAN;
    }
    let scaled = above * f.max(0.0);
    if below > AS_IF_INFINITE {
        return chi_squared_upper(scaled, above);
    }
    let (a, b, x) = (above / 2.0, below / 2.0, scaled / (scaled + below));
    let area = if x < (a + 1.0) / (a + b + 2.0) {
        checked_beta_reg(a, b, x).map(|lower| 1.0 - lower)
    } else {
        checked_beta_reg(b, a, below / (scaled + below))
    };
    area.unwrap_or(f64::NAN)
}

pub fn chi_squared_upper(statistic: f64, freedom: f64) -> f64 {
    match statistic {
        _ if freedom.is_nan() || freedom <= 0.0 => f64::NAN,
        ..=0.0 => 1.0,
        f64::INFINITY => 0.0,
        _ => checked_gamma_ur(freedom / 2.0, statistic / 2.0).unwrap_or(f64::NAN),
    }
}

/// The value at which the cdf is `probability`.
pub fn normal_quantile(probability: f64) -> f64 {
    if (0.0..=1.0).contains(&probability) {
        0.0 - SQRT_2 * erfc_inv(2.0 * probability)
    } else {
        f64::NAN
    }
}

pub fn t_quantile(probability: f64, freedom: f64) -> f64 {
    let z = normal_quantile(probability);
    if freedom.is_nan() || freedom <= 0.0 {
        return f64::NAN;
    }
    if !z.is_normal() {
        return z;
    }
    if freedom >= NEARLY_NORMAL {
        // Abramowitz and Stegun, 26.7.5.
        let square = z * z;
        let (first, second) = ((square + 1.0) / 4.0, ((5.0 * square + 16.0) * square + 3.0) / 96.0);
        return z * (1.0 + (first + second / freedom) / freedom);
    }
    // Positive floats are ordered as their bits, so halving those needs no first guess.
    let tails = 2.0 * probability.min(1.0 - probability);
    let (mut low, mut high) = (0, f64::INFINITY.to_bits());
    while high - low > 1 {
        let middle = low.midpoint(high);
        if t_two_sided(f64::from_bits(middle), freedom) > tails {
            low = middle;
        } else {
            high = middle;
        }
    }
    f64::from_bits(high).copysign(z)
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
