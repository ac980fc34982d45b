//! The tests of samples of numbers.

use std::rc::Rc;

use super::samples::{Sample, Samples, parameters};
use super::{ALTERNATIVE, LEVEL, Setting, is, run, work_out};
use crate::data::{Table, tensor};
use crate::kernels::stats::significance::shapiro;
use crate::runtime::{Builtin, Call, FromValue, Origin, Result, SEED, Value};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Scale};
use crate::view::figures::label;

const PAIRED: Setting = (
    "paired = false",
    "Whether `x` and `y` are two measurements of the same units, in the same order.",
);
const MOST_PAIRS_DRAWN: usize = 45;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("t_test(x, y = none) | t_test(data, formula)", t_test)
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
            wilcoxon_test,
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
        Builtin::new("variance_test(x, y) | variance_test(data, formula)", variance_test)
            .about(
                "The F test of two variances. `estimate` is the first over the second, and `df` a \
                 pair. It is right only for normal data; `levene_test` asks less.",
            )
            .options(&[ALTERNATIVE, LEVEL])
            .example("variance_test(dataset(\"mtcars\"), mpg ~ am)"),
        Builtin::new("levene_test(data, formula)", levene_test)
            .about(
                "Tests whether the groups of `y ~ group` are equally spread, by an analysis of \
                 variance of the distances from each group's median. `df` is a pair.",
            )
            .example("levene_test(dataset(\"iris\"), petal_length ~ species)"),
        Builtin::new("kruskal_test(data, formula)", kruskal_test)
            .about(
                "Tests whether some group of `y ~ group` tends to have higher values than \
                 another: an analysis of variance of the ranks, corrected for ties.",
            )
            .example("kruskal_test(dataset(\"mtcars\"), mpg ~ cyl)"),
        Builtin::new("tukey(data, formula)", tukey)
            .about(
                "Which groups of `y ~ group` differ in their means, by Tukey's honest significant \
                 differences. It gives a table `first second estimate lower upper p_value` with a \
                 row for each pair, where `estimate` is the second mean less the first.\n\n\
                 The intervals and p-values allow for all the pairs being looked at. The groups \
                 may differ in size, and are taken to share one variance. `plot` of the table \
                 draws the intervals.",
            )
            .option("level = 0.95", "The confidence that all the intervals hold at once.")
            .example("tukey(dataset(\"mtcars\"), mpg ~ cyl)"),
        Builtin::new("shapiro_test(x)", shapiro_test)
            .about(
                "Shapiro and Wilk's test of whether 3 to 5000 values come from a normal \
                 distribution. `qq_plot` shows how they depart from it.",
            )
            .example("shapiro_test(dataset(\"mtcars\").hp)"),
        Builtin::new("ks_test(x, y) | ks_test(x, d) | ks_test(data, formula)", ks_test)
            .about(
                "Kolmogorov and Smirnov's two-sided test of whether `x` follows a continuous \
                 distribution `d`, or two samples follow the same one. `statistic` is the widest \
                 gap between the two cdfs.\n\n\
                 It is exact for under 100 values without ties, and for two samples whose sizes \
                 multiply to under 10,000. The parameters of `d` must not be taken from `x`.",
            )
            .example("ks_test(sample(dist.t(3), 80), dist.normal())"),
        Builtin::new("cor_test(x, y)", cor_test)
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
            permutation_test,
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

fn t_test(call: &mut Call) -> Result<Value> {
    let samples = Samples::perhaps_paired(call)?;
    let is_pooled = call.get("equal_variance")?;
    if is_pooled && (samples.each.len() == 1 || call.get("paired")?) {
        call.refuse(&["equal_variance"], "applies only to two independent samples")?;
    }
    samples.refuse_fewer(call, if is_pooled { 1 } else { 2 })?;
    if call.get("paired")? {
        samples.refuse_equal_differences()?;
    }
    samples.refuse_unsquarable()?;
    samples.run(call, &["mean", "paired", "equal_variance", "alternative", "level"])
}

fn wilcoxon_test(call: &mut Call) -> Result<Value> {
    Samples::perhaps_paired(call)?.run(call, &["median", "paired", "alternative"])
}

fn variance_test(call: &mut Call) -> Result<Value> {
    let samples = Samples::two(call)?;
    samples.refuse_fewer(call, 2)?;
    samples.refuse_unsquarable()?;
    samples.run(call, &["alternative", "level"])
}

fn permutation_test(call: &mut Call) -> Result<Value> {
    Samples::two(call)?.run(call, &["f", "times", "alternative", "seed"])
}

fn shapiro_test(call: &mut Call) -> Result<Value> {
    let samples = Samples::of_vectors(call, &["x"])?;
    samples.refuse_fewer(call, *shapiro::SIZES.start())?;
    let (size, most) = (samples.each[0].values.len(), shapiro::SIZES.end());
    if size > *most {
        let error = error!("`shapiro_test` takes up to {most} values, but got {size}");
        return Err(call.blame("x", error.hint(
            "with so many, a departure too slight to matter is significant: look at `qq_plot(x)`",
        )));
    }
    samples.refuse_unsquarable()?;
    run(call, vec![samples.each[0].as_value()], samples.summary()?, &[])
}

fn ks_test(call: &mut Call) -> Result<Value> {
    let (first, second) = parameters(call);
    let Value::Distribution(law) = call.value(second).clone() else {
        return Samples::two(call)?.run(call, &[]);
    };
    if law.is_discrete() {
        let error = error!("`ks_test` needs a continuous distribution, and {law} is one of counts");
        return Err(
            call.blame(second, error.hint("compare counts with `chi_square_test(counts, p = …)`"))
        );
    }
    let samples = Samples::of_vectors(call, &[first])?;
    run(call, vec![samples.each[0].as_value(), Value::Distribution(law)], samples.summary()?, &[])
}

fn cor_test(call: &mut Call) -> Result<Value> {
    let samples = Samples::of_vectors(call, &["x", "y"])?;
    samples.refuse_unmatched(call)?;
    let is_pearson = is(call, "method", "pearson");
    if !is_pearson {
        call.refuse(&["level"], "applies only to Pearson's correlation, which has an interval")?;
    }
    samples.refuse_fewer(call, if call.was_given("level") { 4 } else { 3 })?;
    if let Some(Sample { name, .. }) = samples.each.iter().find(|sample| sample.spread() == 0.0) {
        return Err(error!("`{name}` is the same in every row, so it has no correlation"));
    }
    samples.run(call, &["method", "alternative", "level"])
}

fn kruskal_test(call: &mut Call) -> Result<Value> {
    let samples = Samples::of_groups(call, "data", "formula")?;
    run(call, vec![samples.as_groups()], samples.summary()?, &[])
}

fn levene_test(call: &mut Call) -> Result<Value> {
    let samples = Samples::of_groups(call, "data", "formula")?;
    samples.refuse_unsquarable()?;
    run(call, vec![samples.as_groups()], samples.summary()?, &[])
}

fn tukey(call: &mut Call) -> Result<Value> {
    let samples = Samples::of_groups(call, "data", "formula")?;
    samples.refuse_unsquarable()?;
    let count = samples.each.len();
    tensor::reserve(&[count, count, 6], call.monitor())?;
    let pairs = work_out(call, vec![samples.as_groups()], &["level"])?;
    let pairs = Rc::<Table>::from_value(&pairs).expect("the procedure gives a table");
    let drawn = pairs.clone();
    Ok(Origin::drawing(move |_, _| Ok(pair_intervals(&drawn)?.into()))
        .of_table(Table::clone(&pairs)))
}

/// Each of Tukey's intervals as a line, from the top down. Those that miss 0 stand out.
fn pair_intervals(pairs: &Table) -> Result<Chart> {
    let shown = pairs.len().min(MOST_PAIRS_DRAWN);
    let (first, second) = (pairs.column("first")?.cells(), pairs.column("second")?.cells());
    let (lower, upper) = (pairs.numbers("lower")?, pairs.numbers("upper")?);
    let name = |row| format!("{} − {}", label(&second.get(row)), label(&first.get(row)));
    let up = Axis::new("", Scale::Categories((0..shown).map(name).collect()));
    let mut chart =
        Chart::new(Axis::linear("difference of the means"), up.between(shown as f64 - 0.5, -0.5))
            .with(Layer::new(Mark::Vertical(0.0), Paint::Ink));
    for (row, (&lower, &upper)) in lower.iter().zip(&*upper).enumerate().take(shown) {
        let paint = if lower > 0.0 || upper < 0.0 { Paint::Series(0) } else { Paint::Muted };
        chart = chart.with(Layer::line(vec![lower, upper], vec![row as f64; 2]).painted(paint));
    }
    let (estimates, heights) = (pairs.numbers("estimate")?, (0..shown).map(|row| row as f64));
    chart = chart
        .with(Layer::points(estimates[..shown].to_vec(), heights.collect()).painted(Paint::Ink));
    let note = format!("Not drawn: the last {}.", plural(pairs.len() - shown, "pair"));
    Ok(if shown < pairs.len() { chart.noted(note) } else { chart })
}
