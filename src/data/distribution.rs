//! Distributions as scripts and saved files know them: by name, with named parameters.

use std::fmt;

use super::number::general;
use super::{Datum, Stored};
use crate::kernels::stats::distributions::Distribution::{self, *};
use crate::kernels::stats::distributions::MOST_FREEDOM;

/// Up to here a float holds every whole number, with room to add a few.
pub const MOST_TRIALS: f64 = 1e15;
/// A hypergeometric tail is a sum, whose length grows with the root of the counts.
pub const MOST_IN_URN: f64 = 1e12;

/// A parameter that cannot be, and what it should be.
pub struct Impossible {
    pub parameter: &'static str,
    pub expected: &'static str,
}

/// The distribution of this `family`, whose parameters `get` gives by name. They are not checked.
pub fn named(family: &str, get: impl Fn(&str) -> f64) -> Option<Distribution> {
    Some(match family {
        "normal" => Normal { mean: get("mean"), sd: get("sd") },
        "t" => T { df: get("df") },
        "chi_square" => ChiSquare { df: get("df") },
        "f" => F { df1: get("df1"), df2: get("df2") },
        "uniform" => Uniform { low: get("low"), high: get("high") },
        "exponential" => Exponential { rate: get("rate") },
        "gamma" => Gamma { shape: get("shape"), rate: get("rate") },
        "beta" => Beta { a: get("a"), b: get("b") },
        "lognormal" => LogNormal { mean: get("mean"), sd: get("sd") },
        "binomial" => Binomial { n: get("n"), p: get("p") },
        "poisson" => Poisson { rate: get("rate") },
        "geometric" => Geometric { p: get("p") },
        "hypergeometric" => Hypergeometric {
            successes: get("successes"),
            failures: get("failures"),
            draws: get("draws"),
        },
        _ => return None,
    })
}

struct Parameter {
    name: &'static str,
    value: f64,
    is_possible: bool,
    expected: &'static str,
}

/// Its family's name, and its parameters.
fn spelt(distribution: Distribution) -> (&'static str, Vec<Parameter>) {
    let given =
        |name, value, is_possible, expected| Parameter { name, value, is_possible, expected };
    let finite = |name, x: f64| given(name, x, x.is_finite(), "a finite number");
    let positive = |name, x: f64| given(name, x, x > 0.0 && x.is_finite(), "a number above 0");
    let shape = |name, x: f64| match x > 0.0 {
        true => {
            let is_moderate = (1.0 / MOST_FREEDOM..=MOST_FREEDOM).contains(&x);
            given(name, x, is_moderate, "a number from 1e-100 to 1e100")
        }
        false => positive(name, x),
    };
    let is_count = |x: f64, most: f64| x == x.floor() && (0.0..=most).contains(&x);
    let in_urn =
        |name, x| given(name, x, is_count(x, MOST_IN_URN), "a whole number from 0 to 1e12");
    match distribution {
        Normal { mean, sd } => ("normal", vec![finite("mean", mean), positive("sd", sd)]),
        T { df } => ("t", vec![shape("df", df)]),
        ChiSquare { df } => ("chi_square", vec![shape("df", df)]),
        F { df1, df2 } => ("f", vec![shape("df1", df1), shape("df2", df2)]),
        Uniform { low, high } => {
            let is_above = high > low && (high - low).is_finite();
            let high = given("high", high, is_above, "a finite number above `low`");
            ("uniform", vec![finite("low", low), high])
        }
        Exponential { rate } => ("exponential", vec![positive("rate", rate)]),
        Gamma { shape: k, rate } => ("gamma", vec![shape("shape", k), positive("rate", rate)]),
        Beta { a, b } => ("beta", vec![shape("a", a), shape("b", b)]),
        LogNormal { mean, sd } => ("lognormal", vec![finite("mean", mean), positive("sd", sd)]),
        Binomial { n, p } => {
            let n = given("n", n, is_count(n, MOST_TRIALS), "a whole number from 0 to 1e15");
            ("binomial", vec![n, given("p", p, (0.0..=1.0).contains(&p), "a number from 0 to 1")])
        }
        Poisson { rate } => {
            let is_possible = (0.0..=MOST_TRIALS).contains(&rate);
            ("poisson", vec![given("rate", rate, is_possible, "a number from 0 to 1e15")])
        }
        Geometric { p } => {
            ("geometric", vec![given("p", p, p > 0.0 && p <= 1.0, "a number above 0, up to 1")])
        }
        Hypergeometric { successes, failures, draws } => {
            let expected = "a whole number from 0 to `successes + failures`";
            let draws = given("draws", draws, is_count(draws, successes + failures), expected);
            let urn = vec![in_urn("successes", successes), in_urn("failures", failures), draws];
            ("hypergeometric", urn)
        }
    }
}

pub fn checked(distribution: Distribution) -> Result<Distribution, Impossible> {
    match spelt(distribution).1.into_iter().find(|parameter| !parameter.is_possible) {
        Some(Parameter { name, expected, .. }) => Err(Impossible { parameter: name, expected }),
        None => Ok(distribution),
    }
}

/// As a script would write it, to six digits.
impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (family, parameters) = spelt(*self);
        let written = |Parameter { name, value, .. }: &Parameter| {
            format!(
                "{name} = {}",
                general(*value, if value.fract() == 0.0 { 16 } else { 6 }, false)
            )
        };
        write!(f, "dist.{family}({})", Vec::from_iter(parameters.iter().map(written)).join(", "))
    }
}

impl Stored for Distribution {
    fn store(&self) -> Datum {
        let (family, parameters) = spelt(*self);
        let parts = parameters.iter().map(|part| (part.name.into(), part.value.store()));
        Datum::Tagged(family.into(), Datum::Record(parts.collect()).into())
    }

    fn restore(datum: &Datum) -> Option<Distribution> {
        let Datum::Tagged(family, parts) = datum else { return None };
        checked(named(family, |name| parts.part(name).unwrap_or(f64::NAN))?).ok()
    }
}
