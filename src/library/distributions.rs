//! Probability distributions as values, and the functions that count ways.

use std::rc::Rc;

use super::arguments::take_tensor;
use crate::data::Tensor;
use crate::data::distribution::{checked, named};
use crate::data::number::exact;
use crate::data::tensor::arithmetic::{combine, map};
use crate::data::tensor::reduce::Reduction;
use crate::kernels::stats::distributions::Distribution;
use crate::kernels::stats::special;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::error;

const FAMILIES: [(&str, &str, &str); 13] = [
    (
        "dist.normal(mean = 0, sd = 1)",
        "The normal distribution: the bell curve, which sums of many small effects approach.",
        "heights = dist.normal(mean = 170, sd = 8)\ncdf(heights, 186, upper = true)",
    ),
    (
        "dist.t(df)",
        "Student's t: how far a sample's mean strays, in standard errors estimated with `df` \
         degrees of freedom.",
        "quantile(dist.t(9), [0.025, 0.975])",
    ),
    (
        "dist.chi_square(df)",
        "The distribution of a sum of `df` squared standard normal values.",
        "cdf(dist.chi_square(3), 7.81, upper = true)",
    ),
    (
        "dist.f(df1, df2)",
        "The distribution of the ratio of two independent estimates of one variance, with `df1` \
         degrees of freedom above and `df2` below.",
        "quantile(dist.f(2, 27), 0.95)",
    ),
    (
        "dist.uniform(low = 0, high = 1)",
        "Every value between two bounds is as likely as another.",
        "var(dist.uniform(0, 12))",
    ),
    (
        "dist.exponential(rate = 1)",
        "The wait for an event that comes `rate` times in a unit of time. The mean is 1 / rate.",
        "cdf(dist.exponential(rate = 4), 0.5)",
    ),
    (
        "dist.gamma(shape, rate = 1)",
        "The wait for `shape` events that come at this `rate`; `shape` need not be whole. The \
         mean is shape / rate.",
        "mean(dist.gamma(3, rate = 2))",
    ),
    (
        "dist.beta(a, b)",
        "A distribution of shares, from 0 to 1, with the mean a / (a + b).",
        "quantile(dist.beta(8, 4), [0.05, 0.95])",
    ),
    (
        "dist.lognormal(mean = 0, sd = 1)",
        "Positive values whose logarithm is normal. `mean` and `sd` are the logarithm's.",
        "incomes = dist.lognormal(10, 0.7)\n[median(incomes), mean(incomes)]",
    ),
    (
        "dist.binomial(n, p)",
        "The number of successes in `n` independent trials, each with the chance `p`.",
        "pdf(dist.binomial(4, 0.5), range(5))",
    ),
    (
        "dist.poisson(rate)",
        "The number of independent events in a period that has `rate` of them on average.",
        "cdf(dist.poisson(2.5), 4, upper = true)",
    ),
    (
        "dist.geometric(p)",
        "The number of failures before the first success, in trials with the chance `p`.",
        "mean(dist.geometric(1 / 6))",
    ),
    (
        "dist.hypergeometric(successes, failures, draws)",
        "The number of successes among `draws` items taken without replacement from so many \
         `successes` and `failures`.",
        "pdf(dist.hypergeometric(6, 39, 6), 3)",
    ),
];

const USES: &str =
    "It is a value for `pdf`, `cdf`, `quantile`, `sample`, `mean`, `var`, `sd` and `plot`.";

pub fn builtins() -> Vec<Builtin> {
    let families = FAMILIES.map(|(usage, about, example)| {
        let mut builtin = Builtin::new(usage, distribution).example(example);
        builtin.manual.about = format!("{about}\n\n{USES}").into();
        builtin
    });
    let others = [
        Builtin::new("pdf(d, x)", |call| {
            let law: Distribution = call.get("d")?;
            at_each(call, "x", move |x| law.density(x))
        })
        .about("The density of a distribution at each `x`; for counts, the probability of `x`.")
        .example("pdf(dist.poisson(2), [0, 1, 2])"),
        Builtin::new("cdf(d, x)", |call| {
            let (law, is_upper): (Distribution, bool) = (call.get("d")?, call.get("upper")?);
            at_each(
                call,
                "x",
                move |x| if is_upper { law.tails(x).upper } else { law.tails(x).lower },
            )
        })
        .about("The probability of a value up to and including each `x`. `quantile` goes back.")
        .option(
            "upper = false",
            "The probability of a value above `x` instead. Unlike `1 - cdf(d, x)`, it keeps its \
             digits when it is tiny.",
        )
        .example("cdf(dist.normal(), [-1.96, 0, 1.96])"),
        Builtin::new("choose(n, k)", choose)
            .about("The number of ways to pick `k` of `n` things, whatever their order.")
            .example("choose(45, 6)"),
        Builtin::new("factorial(n)", |call| {
            let counts = cells_where(call, "n", "whole numbers from 0 up", is_count)?;
            map(counts, |n| if n.is_nan() { n } else { special::factorial(n) })
        })
        .about(
            "1 × 2 × … × n. It is `inf` beyond 170, where `log_gamma(n + 1)` gives its logarithm.",
        )
        .example("factorial([0, 3, 10])"),
        Builtin::new("log_gamma(x)", |call| at_each(call, "x", special::log_gamma))
            .about("The logarithm of the gamma function's size; for a whole `x`, of (x - 1)!.")
            .example("log_gamma(1001) / log(10)"),
    ];
    families.into_iter().chain(others).collect()
}

fn distribution(call: &mut Call) -> Result<Distribution> {
    let family = call.name().trim_start_matches("dist.");
    let unchecked = named(family, |name| call.get(name).unwrap_or(f64::NAN));
    checked(unchecked.expect("every declared family has its name"))
        .map_err(|impossible| call.wrong(impossible.parameter, impossible.expected))
}

fn at_each(call: &mut Call, name: &str, function: impl Fn(f64) -> f64 + Sync) -> Result<Tensor> {
    let tensor = take_tensor(call, name)?;
    call.about(name, map(tensor, function))
}

fn is_count(n: f64) -> bool {
    n >= 0.0 && n.fract() == 0.0
}

/// An argument whose every cell passes `test`, or is missing.
fn cells_where(
    call: &mut Call,
    name: &str,
    expected: &str,
    test: fn(f64) -> bool,
) -> Result<Rc<Tensor>> {
    let tensor = take_tensor(call, name)?;
    let numbers = call.about(name, tensor.numbers())?;
    if let Some(&stray) = numbers.iter().find(|&&number| !number.is_nan() && !test(number)) {
        let error =
            error!("`{}` needs {expected} for `{name}`, but got {}", call.name(), exact(stray));
        return Err(call.blame(name, error));
    }
    drop(numbers);
    Ok(tensor)
}

fn choose(call: &mut Call) -> Result<Tensor> {
    let n = cells_where(call, "n", "whole numbers from 0 up", is_count)?;
    let k = cells_where(call, "k", "whole numbers", |k| k.fract() == 0.0)?;
    let ways = |n: f64, k: f64| if (n + k).is_nan() { n + k } else { special::choose(n, k) };
    combine(n, k, ways, call.monitor())
}

fn refuse_scope(call: &Call) -> Result<()> {
    call.refuse(&["axis", "keep_axis", "skip_missing"], "does not apply to a distribution")
}

/// `mean(d)` and the like.
pub(super) fn summary(call: &Call, law: Distribution, reduction: Reduction) -> Result<Value> {
    refuse_scope(call)?;
    Ok(Value::from(match reduction {
        Reduction::Mean => law.mean(),
        Reduction::Variance => law.variance(),
        Reduction::Deviation => law.sd(),
        Reduction::Quantile(share) => law.quantile(share),
        _ => {
            let error = error!("`{}` does not apply to a distribution", call.name());
            return Err(
                call.blame("x", error.hint("draw values from it first, with `sample(d, n)`"))
            );
        }
    }))
}

pub(super) fn quantile(law: Distribution, call: &mut Call) -> Result<Value> {
    refuse_scope(call)?;
    let shares = cells_where(call, "q", "shares from 0 to 1", |q| (0.0..=1.0).contains(&q))?;
    Ok(map(shares, move |share| law.quantile(share))?.into())
}
