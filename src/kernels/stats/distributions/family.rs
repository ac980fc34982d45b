//! The families of distributions, with their supports, moments, densities and tails.

use self::Distribution::*;
use super::counts;
use crate::kernels::stats::special::{
    Tails, beta_kernel, beta_tails, gamma_kernel, gamma_tails, log_gamma, normal_density,
    normal_tails,
};

/// From here on t² / df may overflow, and the tail of t is a plain power.
const FAR_T: f64 = 1e100;

/// Its methods take the parameters to be possible, and give NaN for NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Normal {
        mean: f64,
        sd: f64,
    },
    T {
        df: f64,
    },
    ChiSquare {
        df: f64,
    },
    F {
        df1: f64,
        df2: f64,
    },
    Uniform {
        low: f64,
        high: f64,
    },
    Exponential {
        rate: f64,
    },
    Gamma {
        shape: f64,
        rate: f64,
    },
    Beta {
        a: f64,
        b: f64,
    },
    /// The parameters are those of the logarithm.
    LogNormal {
        mean: f64,
        sd: f64,
    },
    Binomial {
        n: f64,
        p: f64,
    },
    Poisson {
        rate: f64,
    },
    /// Of the failures before the first success.
    Geometric {
        p: f64,
    },
    Hypergeometric {
        successes: f64,
        failures: f64,
        draws: f64,
    },
}

impl Distribution {
    pub const STANDARD_NORMAL: Distribution = Normal { mean: 0.0, sd: 1.0 };

    pub fn is_discrete(self) -> bool {
        matches!(self, Binomial { .. } | Poisson { .. } | Geometric { .. } | Hypergeometric { .. })
    }

    /// The least and the greatest possible value.
    pub fn support(self) -> (f64, f64) {
        match self {
            Normal { .. } | T { .. } => (f64::NEG_INFINITY, f64::INFINITY),
            Uniform { low, high } => (low, high),
            Beta { .. } => (0.0, 1.0),
            Binomial { p: 0.0, .. } | Poisson { rate: 0.0 } | Geometric { p: 1.0 } => (0.0, 0.0),
            Binomial { n, p } => (if p == 1.0 { n } else { 0.0 }, n),
            Hypergeometric { successes, failures, draws } => {
                ((draws - failures).max(0.0), draws.min(successes))
            }
            _ => (0.0, f64::INFINITY),
        }
    }

    /// Infinite if it diverges, and NaN if it is undefined. So is the variance.
    pub fn mean(self) -> f64 {
        match self {
            Normal { mean, .. } => mean,
            T { df: ..=1.0 } => f64::NAN,
            T { .. } | Hypergeometric { draws: 0.0, .. } => 0.0,
            ChiSquare { df } => df,
            F { df2, .. } => df2 / (df2 - 2.0).max(0.0),
            Uniform { low, high } => low.midpoint(high),
            Exponential { rate } => 1.0 / rate,
            Gamma { shape, rate } => shape / rate,
            Beta { a, b } => a / (a + b),
            LogNormal { mean, sd } => (mean + sd * sd / 2.0).exp(),
            Binomial { n, p } => n * p,
            Poisson { rate } => rate,
            Geometric { p } => (1.0 - p) / p,
            Hypergeometric { successes, failures, draws } => {
                draws * successes / (successes + failures)
            }
        }
    }

    pub fn variance(self) -> f64 {
        match self {
            Normal { sd, .. } => sd * sd,
            T { df: ..=1.0 } | F { df2: ..=2.0, .. } => f64::NAN,
            T { df } => df / (df - 2.0).max(0.0),
            ChiSquare { df } => 2.0 * df,
            F { df1, df2 } => {
                2.0 * self.mean().powi(2) * (df1 + df2 - 2.0) / (df1 * (df2 - 4.0).max(0.0))
            }
            Uniform { low, high } => (high - low).powi(2) / 12.0,
            Exponential { rate } | Gamma { rate, .. } => self.mean() / rate,
            Beta { a, b } => self.mean() * b / (a + b) / (a + b + 1.0),
            LogNormal { sd, .. } => (sd * sd).exp_m1() * self.mean().powi(2),
            Binomial { n, p } => n * p * (1.0 - p),
            Poisson { rate } => rate,
            Geometric { p } => self.mean() / p,
            Hypergeometric { successes, failures, draws } => match successes + failures {
                ..=1.0 => 0.0,
                all => self.mean() * failures / all * (all - draws) / (all - 1.0),
            },
        }
    }

    pub fn sd(self) -> f64 {
        if let Normal { sd, .. } = self { sd } else { self.variance().sqrt() }
    }

    /// For counts, the probability of `x`.
    pub fn density(self, x: f64) -> f64 {
        let (least, greatest) = self.support();
        match self {
            _ if x.is_nan() => x,
            _ if x < least || x > greatest || x.is_infinite() => 0.0,
            _ if self.is_discrete() && x != x.floor() => 0.0,
            _ if least == greatest => 1.0,
            Normal { mean, sd } => normal_density((x - mean) / sd) / sd,
            T { df } => {
                let ratio = x.abs() / df.sqrt();
                let log = if ratio > FAR_T { 2.0 * ratio.ln() } else { (ratio * ratio).ln_1p() };
                t_peak(df) * (-0.5 * (df + 1.0) * log).exp()
            }
            ChiSquare { df } => Gamma { shape: df / 2.0, rate: 0.5 }.density(x),
            F { df1, .. } if x == 0.0 => density_at_edge(df1 / 2.0, 1.0),
            F { df1, df2 } => {
                let (part, rest) = shares(df1 / df2 * x);
                beta_kernel(df1 / 2.0, df2 / 2.0, part, rest) / x
            }
            Uniform { low, high } => 1.0 / (high - low),
            Exponential { rate } => rate * (-rate * x).exp(),
            Gamma { shape, rate } if x == 0.0 => density_at_edge(shape, rate),
            Gamma { shape, rate } => gamma_kernel(shape, (rate * x).min(f64::MAX)) / x,
            Beta { a, b } if x == 0.0 => density_at_edge(a, b),
            Beta { a, b } if x == 1.0 => density_at_edge(b, a),
            Beta { a, b } => beta_kernel(a, b, x, 1.0 - x) / (x * (1.0 - x)),
            LogNormal { .. } if x == 0.0 => 0.0,
            LogNormal { mean, sd } => Normal { mean, sd }.density(x.ln()) / x,
            Binomial { n, p } => counts::binomial(x, n, p, 1.0 - p),
            Poisson { rate } if x == 0.0 => (-rate).exp(),
            Poisson { rate } => gamma_kernel(x, rate) / x,
            Geometric { p } => p * (x * (-p).ln_1p()).exp(),
            Hypergeometric { successes, failures, draws } => {
                counts::Urn { successes, failures, draws }.probability(x)
            }
        }
    }

    pub fn tails(self, x: f64) -> Tails {
        let (least, greatest) = self.support();
        let x = if self.is_discrete() { x.floor() } else { x };
        match self {
            _ if x.is_nan() => Tails::from_lower(x),
            _ if x >= greatest => Tails::from_upper(0.0),
            _ if x < least || x == least && !self.is_discrete() => Tails::from_lower(0.0),
            Normal { mean, sd } => normal_tails((x - mean) / sd),
            T { .. } if x < 0.0 => self.tails(-x).swapped(),
            T { df } => Tails::from_upper(match x / df.sqrt() {
                ratio @ FAR_T.. => t_peak(df) / df.sqrt() * ratio.powf(-df),
                ratio => 0.5 * odds_tails(0.5, df / 2.0, ratio * ratio).upper,
            }),
            ChiSquare { df } => gamma_tails(df / 2.0, x / 2.0),
            F { df1, df2 } => odds_tails(df1 / 2.0, df2 / 2.0, df1 / df2 * x),
            Uniform { low, high } => {
                Tails { lower: (x - low) / (high - low), upper: (high - x) / (high - low) }
            }
            Exponential { rate } => Tails::from_log_upper(-rate * x),
            Gamma { shape, rate } => gamma_tails(shape, rate * x),
            Beta { a, b } => beta_tails(a, b, x, 1.0 - x),
            LogNormal { mean, sd } => Normal { mean, sd }.tails(x.ln()),
            Binomial { n, p } => counts::binomial_tails(x, n, p),
            Poisson { rate } => gamma_tails(x + 1.0, rate).swapped(),
            Geometric { p } => Tails::from_log_upper((x + 1.0) * (-p).ln_1p()),
            Hypergeometric { successes, failures, draws } => {
                counts::Urn { successes, failures, draws }.tails(x)
            }
        }
    }
}

/// Where a density goes like x^(shape − 1), and is `height` if the shape is 1.
fn density_at_edge(shape: f64, height: f64) -> f64 {
    match shape {
        ..1.0 => f64::INFINITY,
        1.0 => height,
        _ => 0.0,
    }
}

/// The density of t at 0.
fn t_peak(df: f64) -> f64 {
    if df < 2.0 {
        return (log_gamma((df + 1.0) / 2.0) - log_gamma(df / 2.0) - log_gamma(0.5)).exp()
            / df.sqrt();
    }
    // From its density at 1, which is the beta's kernel there.
    let (part, rest) = shares(1.0 / df);
    beta_kernel(0.5, df / 2.0, part, rest) * (0.5 * (df + 1.0) * (1.0 / df).ln_1p()).exp()
}

/// The x and 1 − x whose ratio is `odds`.
fn shares(odds: f64) -> (f64, f64) {
    if odds == f64::INFINITY { (1.0, 0.0) } else { (odds / (1.0 + odds), 1.0 / (1.0 + odds)) }
}

fn odds_tails(a: f64, b: f64, odds: f64) -> Tails {
    let (part, rest) = shares(odds);
    beta_tails(a, b, part, rest)
}
