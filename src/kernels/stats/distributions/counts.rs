//! Probabilities of counts: the binomial's, the hypergeometric's, and what exact tests ask of them.

use super::Distribution;
use super::quantile::least_count;
use crate::kernels::exec::interrupt;
use crate::kernels::stats::special::{Tails, beta_kernel, beta_tails, choose};

/// Up to so many trials the schoolbook formula serves, and gives a fair coin's figures exactly.
const FEW_TRIALS: f64 = 50.0;
/// Probabilities that differ by a smaller share than this count as equal, as in R.
const AS_LIKELY: f64 = 1e-7;

/// The probability of `k` successes in `n` trials, where `q` is 1 − p.
pub(super) fn binomial(k: f64, n: f64, p: f64, q: f64) -> f64 {
    let power = |p: f64, q: f64| if p < 0.5 { p.powf(n) } else { (n * (-q).ln_1p()).exp() };
    match k {
        _ if n <= FEW_TRIALS => choose(n, k) * p.powi(k as i32) * q.powi((n - k) as i32),
        0.0 => power(q, p),
        _ if k == n => power(p, q),
        _ => beta_kernel(k, n - k, p, q) * (n / (k * (n - k))),
    }
}

/// For `k` from 0 to n − 1.
pub(super) fn binomial_tails(k: f64, n: f64, p: f64) -> Tails {
    if n > FEW_TRIALS {
        return beta_tails(k + 1.0, n - k, p, 1.0 - p).swapped();
    }
    let sum = |first: f64, last: f64| -> f64 {
        (first as u32..=last as u32).map(|k| binomial(k.into(), n, p, 1.0 - p)).sum()
    };
    match sum(0.0, k) {
        lower @ ..=0.5 => Tails::from_lower(lower),
        _ => Tails::from_upper(sum(k + 1.0, n)),
    }
}

/// Draws without replacement, which can give more than one count of successes.
#[derive(Clone, Copy)]
pub struct Urn {
    pub successes: f64,
    pub failures: f64,
    pub draws: f64,
}

impl Urn {
    pub(super) fn probability(self, k: f64) -> f64 {
        let Urn { successes, failures, draws } = self;
        let all = successes + failures;
        // Any p would cancel. With this one nothing underflows before the result does.
        let of = |k, n| binomial(k, n, draws / all, (all - draws) / all);
        of(k, successes) / of(draws, all) * of(draws - k, failures)
    }

    /// The smaller tail is summed from `k` outwards.
    pub(super) fn tails(self, k: f64) -> Tails {
        let Urn { successes, failures, draws } = self;
        let from = |k: f64, step: f64| self.probability(k) * (1.0 + self.beyond(k, step, 1.0).0);
        if k + 0.5 < draws * successes / (successes + failures) {
            Tails::from_lower(from(k, -1.0))
        } else {
            Tails::from_upper(from(k + 1.0, 1.0))
        }
    }

    /// The probability of the counts past `k` in the direction of `step`, as a multiple of that of
    /// `k`, if a success has these `odds` of being drawn; and the same with each weighted by its
    /// distance from `k`. A sum that dwarfs every other is cut short.
    pub fn beyond(self, k: f64, step: f64, odds: f64) -> (f64, f64) {
        let Urn { successes, failures, draws } = self;
        let rise = |k: f64| {
            (successes - k) * (draws - k) / ((k + 1.0) * (failures - draws + k + 1.0)) * odds
        };
        let (mut term, mut sum, mut moment) = (1.0, 0.0, 0.0);
        for distance in 1.. {
            interrupt::at_step(distance);
            let next = k + step * distance as f64;
            if next < (draws - failures).max(0.0) || next > draws.min(successes) {
                break;
            }
            term *= if step > 0.0 { rise(next - 1.0) } else { 1.0 / rise(next) };
            (sum, moment) = (sum + term, moment + term * distance as f64);
            if term <= 1e-20 * sum || sum > 1e100 {
                break;
            }
        }
        (sum, moment)
    }
}

impl Distribution {
    /// The counts that are no likelier than `observed` are those up to the first of these, and
    /// those from the second on.
    pub fn no_likelier(self, observed: f64) -> (f64, f64) {
        let bound = self.density(observed) * (1.0 + AS_LIKELY);
        let centre = self.mean().floor();
        let mode =
            if self.density(centre + 1.0) > self.density(centre) { centre + 1.0 } else { centre };
        if self.density(mode) <= bound {
            return (mode, mode + 1.0);
        }
        let first_likelier = least_count(mode, |k| k >= mode || self.density(k) > bound);
        (first_likelier - 1.0, least_count(mode, |k| k > mode && self.density(k) <= bound))
    }
}
