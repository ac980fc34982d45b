//! The tests as scripts call them.

use super::{counts, samples};
use crate::runtime::{Builtin, SEED};

type Setting = (&'static str, &'static str);

const ALTERNATIVE: Setting = (
    "alternative = \"two-sided\"",
    "Or \"less\" or \"greater\", to look for a departure in that direction only. Choose before \
     you see the data.",
);
const LEVEL: Setting =
    ("level = 0.95", "The confidence of the interval, which is one-sided if the alternative is.");
const PAIRED: Setting = (
    "paired = false",
    "Whether `x` and `y` are two measurements of the same units, in the same order.",
);
const SHARE: Setting = ("p = 0.5", "The chance of a success under the null hypothesis.");
const CORRECT: Setting =
    ("correct = true", "Whether to make the continuity correction, for counts being whole.");

pub fn builtins() -> Vec<Builtin> {
    of_numbers().into_iter().chain(of_counts()).map(Builtin::by_name).collect()
}

fn of_numbers() -> Vec<Builtin> {
    vec![
        Builtin::new("t_test(x, y = none) | t_test(data, formula)", samples::t_test)
            .about(
                "Tests a mean, or the first of two means less the second. Two samples are two \
                 vectors, or a table and `y ~ group`, whose groups come in sorted or level \
                 order.\n\n\
                 Like every test it gives a record that shows as a page, which `explain` works \
                 through and `plot` draws. The fields are `statistic`, `df`, `p_value`, \
                 `estimate` (the mean or the difference), its interval `lower` and `upper`, and \
                 `effect_size` (Cohen's d).",
            )
            .options(&[
                ("mean = 0", "The mean, or the difference, under the null hypothesis."),
                PAIRED,
                (
                    "equal_variance = false",
                    "Whether to pool the variances, as Student's test does. By default it is \
                     Welch's, which is as good when they are equal and right when they are not.",
                ),
                ALTERNATIVE,
                LEVEL,
            ])
            .example("t_test(dataset(\"mtcars\"), mpg ~ am)"),
        Builtin::new(
            "wilcoxon_test(x, y = none) | wilcoxon_test(data, formula)",
            samples::wilcoxon_test,
        )
        .about(
            "What `t_test` asks, but of ranks, so that outliers and skew do no harm: the signed \
             rank test of one sample or of pairs, and the rank sum (Mann–Whitney) test of two \
             samples. `statistic` is R's V or W.\n\n\
             It is exact when each sample has under 50 values, without ties or zeros. Otherwise \
             zeros are dropped, and the normal approximation is corrected for ties and for \
             continuity.",
        )
        .options(&[
            ("median = 0", "The median, or the shift of `x` from `y`, under the null hypothesis."),
            PAIRED,
            ALTERNATIVE,
        ])
        .example("wilcoxon_test(dataset(\"mtcars\"), hp ~ am)"),
        Builtin::new("variance_test(x, y) | variance_test(data, formula)", samples::variance_test)
            .about(
                "The F test of two variances. `estimate` is the first over the second, and `df` a \
                 pair. It is right only for normal data; `levene_test` asks less.",
            )
            .options(&[ALTERNATIVE, LEVEL])
            .example("variance_test(dataset(\"mtcars\"), mpg ~ am)"),
        Builtin::new("levene_test(data, formula)", samples::levene_test)
            .about(
                "Tests whether the groups of `y ~ group` are equally spread, by an analysis of \
                 variance of the distances from each group's median. `df` is a pair.",
            )
            .example("levene_test(dataset(\"iris\"), petal_length ~ species)"),
        Builtin::new("kruskal_test(data, formula)", samples::kruskal_test)
            .about(
                "Tests whether some group of `y ~ group` tends to have higher values than \
                 another: an analysis of variance of the ranks, corrected for ties.",
            )
            .example("kruskal_test(dataset(\"mtcars\"), mpg ~ cyl)"),
        Builtin::new("tukey(data, formula)", samples::tukey)
            .about(
                "Which groups of `y ~ group` differ in their means, by Tukey's honest significant \
                 differences. It gives a table `first second estimate lower upper p_value` with a \
                 row for each pair, where `estimate` is the second mean less the first.\n\n\
                 The intervals and p-values allow for all the pairs being looked at. The groups \
                 may differ in size, and are taken to share one variance.",
            )
            .option("level = 0.95", "The confidence that all the intervals hold at once.")
            .example("tukey(dataset(\"mtcars\"), mpg ~ cyl)"),
        Builtin::new("shapiro_test(x)", samples::shapiro_test)
            .about(
                "Shapiro and Wilk's test of whether 3 to 5000 values come from a normal \
                 distribution. `qq_plot` shows how they depart from it.",
            )
            .example("shapiro_test(dataset(\"mtcars\").hp)"),
        Builtin::new("ks_test(x, y) | ks_test(x, d) | ks_test(data, formula)", samples::ks_test)
            .about(
                "Kolmogorov and Smirnov's two-sided test of whether `x` follows a continuous \
                 distribution `d`, or two samples follow the same one. `statistic` is the widest \
                 gap between the two cdfs.\n\n\
                 It is exact for under 100 values without ties, and for two samples whose sizes \
                 multiply to under 10,000. The parameters of `d` must not be taken from `x`.",
            )
            .example("ks_test(sample(dist.t(3), 80), dist.normal())"),
        Builtin::new("cor_test(x, y)", samples::cor_test)
            .about(
                "Tests whether two vectors rise and fall together. `estimate` is the correlation, \
                 and Pearson's has an interval from 4 pairs on. Spearman's is tested by t. \
                 Kendall's is exact for up to 33 pairs without ties, and else normal.",
            )
            .options(&[
                ("method = \"pearson\"", "Or, by ranks, \"spearman\" or \"kendall\"."),
                ALTERNATIVE,
                LEVEL,
            ])
            .example("cars = dataset(\"mtcars\")\ncor_test(cars.wt, cars.mpg)"),
        Builtin::new(
            "permutation_test(x, y, f = none) | permutation_test(data, formula, f = none)",
            samples::permutation_test,
        )
        .about(
            "Tests whether two samples come from one distribution, by dealing their values out \
             anew many times. `statistic` is `f(x, y)`, by default the difference of the means, \
             and `draws` has its value in each shuffle.\n\n\
             A tail is the share of the deals, the observed one among them, that are at least as \
             extreme. The two-sided p-value is twice the smaller tail.",
        )
        .options(&[("times = 9999", "How many times to shuffle."), ALTERNATIVE, SEED])
        .example(
            "permutation_test(dataset(\"mtcars\"), mpg ~ am, fn(a, b) => median(a) - median(b), \
             times = 999)",
        ),
    ]
}

fn of_counts() -> Vec<Builtin> {
    vec![
        Builtin::new("proportion_test(successes, trials)", counts::proportion_test)
            .about(
                "Tests a share against `p`, with Wilson's interval; or, given vectors, whether \
                 several shares are equal. `statistic` is χ². `estimate` is the share, the first \
                 of two less the second, or all of more than two.",
            )
            .options(&[SHARE, CORRECT, ALTERNATIVE, LEVEL])
            .example("proportion_test([62, 41], [200, 190])"),
        Builtin::new("binomial_test(successes, trials)", counts::binomial_test)
            .about(
                "Tests a share against `p` exactly, with Clopper and Pearson's interval. The \
                 two-sided p-value adds up the counts that are no likelier than the observed one.",
            )
            .options(&[SHARE, ALTERNATIVE, LEVEL])
            .example("binomial_test(9, 30, p = 1 / 6)"),
        Builtin::new(
            "chi_square_test(data, a, b) | chi_square_test(counts)",
            counts::chi_square_test,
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
        Builtin::new("fisher_test(data, a, b) | fisher_test(counts)", counts::fisher_test)
            .about(
                "Tests the independence of a 2 × 2 table exactly, however small its counts. They \
                 are given as for `chi_square_test`. `statistic` is the first cell, and \
                 `estimate` the odds ratio that is likeliest given the margins.",
            )
            .options(&[ALTERNATIVE, LEVEL])
            .example("fisher_test([[8, 2], [3, 9]])"),
        Builtin::new("mcnemar_test(data, a, b) | mcnemar_test(counts)", counts::mcnemar_test)
            .about(
                "Tests whether a yes-or-no answer is as common on two occasions, when each unit \
                 answered on both. The 2 × 2 table is given as for `chi_square_test`.",
            )
            .options(&[CORRECT])
            .example("mcnemar_test([[40, 18], [6, 36]])"),
    ]
}
