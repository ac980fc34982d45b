//! The tests of counts.

use super::counts::{Counts, Trials};
use super::{ALTERNATIVE, LEVEL, Setting, is, run};
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::error;

const SHARE: Setting = ("p = 0.5", "The chance of a success under the null hypothesis.");
const CORRECT: Setting =
    ("correct = true", "Whether to make the continuity correction, for counts being whole.");

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("proportion_test(successes, trials)", proportion_test)
            .about(
                "Tests a share against `p`, with Wilson's interval; or, given vectors, whether \
                 several shares are equal. `statistic` is χ². `estimate` is the share, the first \
                 of two less the second, or all of more than two.",
            )
            .options(&[SHARE, CORRECT, ALTERNATIVE, LEVEL])
            .example("proportion_test([62, 41], [200, 190])"),
        Builtin::new("binomial_test(successes, trials)", binomial_test)
            .about(
                "Tests a share against `p` exactly, with Clopper and Pearson's interval. The \
                 two-sided p-value adds up the counts that are no likelier than the observed one.",
            )
            .options(&[SHARE, ALTERNATIVE, LEVEL])
            .example("binomial_test(9, 30, p = 1 / 6)"),
        Builtin::new(
            "chi_square_test(data, a, b) | chi_square_test(counts)",
            chi_square_test,
        )
        .about(
            "Tests whether two columns of classes, named `a` and `b`, are independent. `counts` \
             may be their `crosstab` or a matrix instead. Of a vector of counts, or the `count` \
             of one column, it tests the fit to the shares `p`.\n\n\
             `effect_size` is Cramér's V. `expected` and Pearson's `residuals` are tensors, with \
             a row for each class of `a`.",
        )
        .options(&[
            (
                "p = none",
                "For one vector of counts: each class's share, adding up to 1. By default they \
                 are equal.",
            ),
            (
                "correct = true",
                "Whether to make Yates' correction, which is only for a 2 × 2 table.",
            ),
        ])
        .example("chi_square_test(dataset(\"penguins\"), \"species\", \"island\")"),
        Builtin::new("fisher_test(data, a, b) | fisher_test(counts)", fisher_test)
            .about(
                "Tests the independence of a 2 × 2 table exactly, however small its counts. They \
                 are given as for `chi_square_test`. `statistic` is the first cell, and \
                 `estimate` the odds ratio that is likeliest given the margins.",
            )
            .options(&[ALTERNATIVE, LEVEL])
            .example("fisher_test([[8, 2], [3, 9]])"),
        Builtin::new("mcnemar_test(data, a, b) | mcnemar_test(counts)", mcnemar_test)
            .about(
                "Tests whether a yes-or-no answer is as common on two occasions, when each unit \
                 answered on both. The 2 × 2 table is given as for `chi_square_test`.",
            )
            .options(&[CORRECT])
            .example("mcnemar_test([[40, 18], [6, 36]])"),
    ]
}

fn binomial_test(call: &mut Call) -> Result<Value> {
    let trials = Trials::read(call)?;
    if trials.successes.len() > 1 {
        return Err(call
            .wrong("successes", "one count")
            .hint("`proportion_test` compares several groups"));
    }
    let data = vec![trials.successes[0].into(), trials.trials[0].into()];
    run(call, data, trials.summary()?, &["p", "alternative", "level"])
}

fn proportion_test(call: &mut Call) -> Result<Value> {
    let trials = Trials::read(call)?;
    let groups = trials.successes.len();
    if groups > 1 {
        call.refuse(&["p"], "has no part in comparing groups with each other")?;
        if trials.successes == trials.trials || trials.successes.iter().all(|&count| count == 0.0) {
            return Err(error!(
                "every trial has the same outcome, so the groups cannot be compared"
            ));
        }
    }
    if groups > 2 {
        call.refuse(&["level"], "applies only to one group or two, which have an interval")?;
        if !is(call, "alternative", "two-sided") {
            call.refuse(&["alternative"], "applies only to one group or two")?;
        }
    }
    let summary = trials.summary()?;
    let data = vec![trials.successes.into(), trials.trials.into()];
    run(call, data, summary, &["p", "correct", "alternative", "level"])
}

fn chi_square_test(call: &mut Call) -> Result<Value> {
    let counts = Counts::read(call)?;
    let shares = match counts.cells.ncols() {
        1 if !call.declares("a") => Value::from(counts.shares(call)?),
        _ => {
            call.refuse(&["p"], "applies only to one vector of counts")?;
            counts.refuse_empty_lines()?;
            Value::None
        }
    };
    run(call, vec![counts.as_value(), shares], counts.summary()?, &["correct"])
}

fn fisher_test(call: &mut Call) -> Result<Value> {
    let counts = Counts::read(call)?;
    counts.refuse_unless_square(call)?;
    counts.refuse_empty_lines()?;
    run(call, vec![counts.as_value()], counts.summary()?, &["alternative", "level"])
}

fn mcnemar_test(call: &mut Call) -> Result<Value> {
    let counts = Counts::read(call)?.aligned();
    counts.refuse_unless_square(call)?;
    run(call, vec![counts.as_value()], counts.summary()?, &["correct"])
}
