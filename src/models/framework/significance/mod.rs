//! The result of any significance test: a record of its figures, which shows as a page, explains its
//! arithmetic and draws its tail. It holds summaries only, never the rows.

mod page;
mod picture;

use ndarray::ArrayD;

pub use self::picture::density_chart;
use crate::data::{Table, Text, stored};
use crate::kernels::stats::descriptive::all_finite;
use crate::kernels::stats::distributions::Distribution;
use crate::runtime::{Finding, Origin, Record, Value};
use crate::view::Document;
use crate::view::chart::Figure;

/// Where a test has no interval, its p-value is still read against 1 less this.
pub const USUAL_LEVEL: f64 = 0.95;

#[derive(Clone)]
pub struct TestResult {
    pub title: Text,
    pub hypotheses: Hypotheses,
    /// The data in brief, such as the groups' sizes and means.
    pub data: Option<Table>,
    /// What `explain` lays out before the steps, such as each cell's part in the statistic.
    pub working: Option<Table>,
    pub steps: Vec<Step>,
    /// The place of the statistic among the steps.
    pub statistic: usize,
    /// The place of the step that follows `law`: the statistic, or a standardised form of it.
    pub compared: usize,
    pub law: Law,
    pub tail: Tail,
    pub p_value: f64,
    /// None, one or a pair.
    pub df: Vec<f64>,
    pub estimate: Option<Measure>,
    pub interval: Option<(f64, f64)>,
    pub level: f64,
    pub effect_size: Option<Measure>,
    /// Further fields of the record.
    pub extras: Vec<(Text, ArrayD<f64>)>,
    /// What the test assumes, and any warning.
    pub notes: Vec<Text>,
}

/// Each a clause without a capital or a full stop.
#[derive(Clone)]
pub struct Hypotheses {
    pub null: Text,
    pub alternative: Text,
}

#[derive(Clone)]
pub struct Step {
    pub name: Text,
    pub value: f64,
    /// What it is, in words; or `= ` and a formula of earlier steps' names, which `explain` fills in.
    pub how: Text,
}

/// One figure or several, and what they are.
#[derive(Clone)]
pub struct Measure {
    pub values: Vec<f64>,
    pub meaning: Text,
}

/// How a statistic is distributed if the null hypothesis is true. `about` says that in words.
#[derive(Clone)]
pub enum Law {
    Known(Distribution),
    /// The values rise in equal steps, and their chances go by the weights.
    Lattice {
        values: Vec<f64>,
        weights: Vec<f64>,
        about: Text,
    },
    /// Equally likely values, sorted.
    Draws {
        values: Vec<f64>,
        about: Text,
    },
}

/// The outcomes that count as at least as extreme as the observed one.
#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    Lower,
    Upper,
    /// The smaller tail, and as much on the other side.
    Both,
    /// Every count that is no likelier.
    Unlikely,
}

stored!(Hypotheses { null, alternative });
stored!(Step { name, value, how });
stored!(Measure { values, meaning } if !values.is_empty());
stored!(
    enum Tail {
        Lower,
        Upper,
        Both,
        Unlikely,
    }
);
stored!(enum Law {
    Known(distribution),
    Lattice { values, weights, about }
        if values.len() >= 2 && values.len() == weights.len() && all_finite(values) && all_finite(weights),
    Draws { values, about } if !values.is_empty() && values.is_sorted(),
});
stored!(TestResult {
    title, hypotheses, data, working, steps, statistic, compared, law, tail, p_value, df, estimate,
    interval, level, effect_size, extras, notes,
} if *statistic < steps.len()
    && steps.get(*compared).is_some_and(|step| !step.value.is_nan())
    && (0.0..=1.0).contains(p_value)
    && (0.0..1.0).contains(level));

impl Step {
    pub fn new(name: &str, value: f64, how: &str) -> Step {
        Step { name: name.into(), value, how: how.into() }
    }
}

impl TestResult {
    /// A test whose statistic is the last of its `steps`, and is extreme in the upper tail of `law`.
    /// Any other part is added by `TestResult { data, notes, ..result }`.
    pub fn upper_tail(
        title: &str,
        hypotheses: Hypotheses,
        steps: Vec<Step>,
        law: Distribution,
    ) -> TestResult {
        let statistic = steps.len() - 1;
        TestResult {
            title: title.into(),
            hypotheses,
            data: None,
            working: None,
            statistic,
            compared: statistic,
            law: Law::Known(law),
            tail: Tail::Upper,
            p_value: law.tails(steps[statistic].value).upper,
            steps,
            df: match law {
                Distribution::T { df } | Distribution::ChiSquare { df } => vec![df],
                Distribution::F { df1, df2 } => vec![df1, df2],
                _ => Vec::new(),
            },
            estimate: None,
            interval: None,
            level: USUAL_LEVEL,
            effect_size: None,
            extras: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn fields(&self) -> Record {
        let numbers = |values: &[f64]| match values {
            [] => None,
            [only] => Some(Value::from(*only)),
            several => Some(several.to_vec().into()),
        };
        let measured = |measure: &Option<Measure>| numbers(&measure.as_ref()?.values);
        let usual = [
            ("statistic", Some(self.steps[self.statistic].value.into())),
            ("df", numbers(&self.df)),
            ("p_value", Some(self.p_value.into())),
            ("estimate", measured(&self.estimate)),
            ("lower", self.interval.map(|(lower, _)| lower.into())),
            ("upper", self.interval.map(|(_, upper)| upper.into())),
            ("effect_size", measured(&self.effect_size)),
        ];
        let extras = self.extras.iter().map(|(name, cells)| (name.clone(), cells.clone().into()));
        usual
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .chain(extras)
            .collect()
    }
}

impl Finding for TestResult {
    fn page(&self) -> Document {
        page::summary(self)
    }

    fn explanation(&self) -> Value {
        page::explanation(self)
    }

    fn figure(&self) -> Figure {
        picture::tail_chart(self).into()
    }
}

impl From<TestResult> for Value {
    fn from(result: TestResult) -> Value {
        let fields = result.fields();
        Origin::Finding(Box::new(result)).of_record(fields)
    }
}
