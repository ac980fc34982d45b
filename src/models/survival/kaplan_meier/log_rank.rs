//! The log-rank test, as a result like that of any other test.

use super::groups::Grouping;
use crate::data::{Table, Tensor, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::survival::{LogRank, Timeline, log_rank};
use crate::kernels::stats::distributions::Distribution;
use crate::kernels::stats::moments::Classes;
use crate::models::framework::significance::{Hypotheses, Step, TestResult};
use crate::runtime::Result;

/// With fewer expected events in a group, χ² is a rough guide.
const FEW_EVENTS: f64 = 5.0;

/// `None` if no two groups can be compared.
pub fn test(
    timeline: &Timeline,
    groups: Classes,
    (grouping, level): (&Grouping, f64),
    monitor: &dyn Monitor,
) -> Result<Option<TestResult>> {
    let found = (groups.count > 1).then(|| log_rank(timeline, groups, monitor)).transpose()?;
    let Some(found) = found.filter(|found| found.freedom > 0) else { return Ok(None) };
    let mut data = Table::new([("group", Tensor::from(grouping.labels.clone()))])?;
    data.add_all(&table! {
        "rows" => groups.sizes(),
        "observed" => found.observed.to_vec(),
        "expected" => found.expected.to_vec(),
    }?)?;
    let inputs = grouping.inputs();
    let hypotheses = Hypotheses {
        null: format!("every group by {inputs} has the same survival curve").into(),
        alternative: "the event comes sooner in some groups than in others".into(),
    };
    let mut notes = vec![
        "Censoring is taken to say nothing of a row's risk. The test can miss a difference \
         between curves that cross."
            .into(),
    ];
    if found.expected.iter().any(|&expected| expected < FEW_EVENTS) {
        notes.push("Some group expects fewer than 5 events, so the p-value is rough.".into());
    }
    let law = Distribution::ChiSquare { df: found.freedom as f64 };
    let result = TestResult::upper_tail("Log-rank test", hypotheses, steps(&found, grouping), law);
    let extras = [("observed", found.observed), ("expected", found.expected)];
    let extras = extras.map(|(name, cells)| (name.into(), cells.into_dyn())).into();
    Ok(Some(TestResult { data: Some(data), notes, extras, level, ..result }))
}

fn steps(found: &LogRank, grouping: &Grouping) -> Vec<Step> {
    if found.observed.len() > 2 {
        let how = "from the groups' observed less expected events d and their covariance V, as d · \
             inv(V) · d without one group";
        return vec![Step::new("chi_square", found.statistic, how)];
    }
    let expected =
        "the sum, over the event times, of the events then × that group's share of those at risk";
    vec![
        Step::new("observed", found.observed[0], &format!("the events in {}", grouping.names()[0])),
        Step::new("expected", found.expected[0], expected),
        Step::new(
            "variance",
            found.variances[0],
            "the sum of those times' hypergeometric variances",
        ),
        Step::new("chi_square", found.statistic, "= (observed − expected)² / variance"),
    ]
}
