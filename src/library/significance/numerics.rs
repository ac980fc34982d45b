//! The kernels that the tests in `stdlib/` call. Their arguments have been checked by then.

use crate::kernels::stats::distributions::Distribution;
use crate::kernels::stats::significance::studentized_range::StudentizedRange;
use crate::kernels::stats::significance::{kolmogorov, odds_ratio, ranks, shapiro};
use crate::runtime::{Builtin, Call, Result, record};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("_signed_rank_ways(n)", |call| Ok(ranks::signed_rank_ways(call.get("n")?))),
        Builtin::new("_rank_sum_ways(m, n)", |call| {
            Ok(ranks::rank_sum_ways(call.get("m")?, call.get("n")?))
        }),
        Builtin::new("_concordance_ways(n)", |call| Ok(ranks::concordance_ways(call.get("n")?))),
        Builtin::new("_chance_of_no_likelier(law, observed)", |call| {
            let law: Distribution = call.get("law")?;
            let (below, above) = law.no_likelier(call.get("observed")?);
            Ok((law.tails(below).lower + law.tails(above - 1.0).upper).min(1.0))
        }),
        Builtin::new("_conditional_odds_ratio(a, b, c, d, risk)", |call| {
            let cells = [[call.get("a")?, call.get("b")?], [call.get("c")?, call.get("d")?]];
            let found = odds_ratio::conditional(cells, call.get("risk")?);
            Ok(
                record! {"odds_ratio" => found.estimate, "interval" => vec![found.lower, found.upper]},
            )
        }),
        Builtin::new("_kolmogorov_tails(x)", |call| each(call, "x", kolmogorov::limiting_tail)),
        Builtin::new("_exact_one_sample_tail(distance, n)", |call| {
            Ok(kolmogorov::one_sample_tail(call.get("distance")?, call.get("n")?))
        }),
        Builtin::new("_exact_two_sample_tail(distance, m, ends_run)", |call| {
            let ends_run: Vec<bool> = call.get("ends_run")?;
            Ok(kolmogorov::two_sample_tail(call.get("distance")?, call.get("m")?, &ends_run))
        }),
        Builtin::new("_shapiro_weights(n)", |call| Ok(shapiro::weights(call.get("n")?))),
        Builtin::new("_shapiro_z(w, n)", |call| {
            Ok(shapiro::normalized(call.get("w")?, call.get("n")?))
        }),
        Builtin::new("_studentized_range_tails(q, groups, df)", |call| {
            let mut law = studentized_range(call)?;
            each(call, "q", |q| law.upper_tail(q))
        }),
        Builtin::new("_studentized_range_quantile(level, groups, df)", |call| {
            Ok(studentized_range(call)?.quantile(call.get("level")?))
        }),
    ]
}

fn each(call: &Call, name: &str, function: impl FnMut(f64) -> f64) -> Result<Vec<f64>> {
    Ok(call.get::<Vec<f64>>(name)?.into_iter().map(function).collect())
}

fn studentized_range(call: &Call) -> Result<StudentizedRange> {
    Ok(StudentizedRange::new(call.get("groups")?, call.get("df")?))
}
