//! The odds ratio of a 2 × 2 table given its margins, under which the first cell follows Fisher's
//! noncentral hypergeometric distribution.

use crate::kernels::stats::distributions::{Urn, least_positive};

pub struct OddsRatio {
    /// The conditional maximum of the likelihood, at which the first cell equals its mean.
    pub estimate: f64,
    pub lower: f64,
    pub upper: f64,
}

/// No row or column is empty. Each end of the interval leaves a tail of `risk`.
pub fn conditional([[a, b], [c, d]]: [[f64; 2]; 2], risk: f64) -> OddsRatio {
    let urn = Urn { successes: a + c, failures: b + d, draws: a + b };
    let least_where = |holds: &dyn Fn((f64, f64), (f64, f64)) -> bool| {
        least_positive(|odds| holds(urn.beyond(a, -1.0, odds), urn.beyond(a, 1.0, odds)))
    };
    let (is_least, is_greatest) = (a * d == 0.0, b * c == 0.0);
    let allowed = risk / (1.0 - risk);
    OddsRatio {
        estimate: match (is_least, is_greatest) {
            (true, _) => 0.0,
            (_, true) => f64::INFINITY,
            _ => least_where(&|(_, below), (_, above)| above >= below),
        },
        lower: match is_least {
            true => 0.0,
            false => least_where(&|(below, _), (above, _)| 1.0 + above >= allowed * below),
        },
        upper: match is_greatest {
            true => f64::INFINITY,
            false => least_where(&|(below, _), (above, _)| 1.0 + below <= allowed * above),
        },
    }
}
