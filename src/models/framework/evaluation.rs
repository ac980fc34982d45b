//! `evaluate` and `threshold`, for every model with a target.

use ndarray::Array2;

use super::inputs::NewRows;
use super::metrics::{check_pair, likelihoods, positive_class};
use super::outcomes::{Classification, Outcomes};
use crate::data::Cells;
use crate::data::design::{Encoder, Response, Rows, Target};
use crate::runtime::{Call, FromValue, Result, Value};
use crate::syntax::{Diagnostic, error, plural};

/// Rows, and their true answers.
pub struct Known {
    pub rows: Rows,
    pub actual: Cells,
}

impl Known {
    /// From a record `{x, y}`, or after a formula from a table with the target.
    pub fn of(data: &Value, encoder: &Encoder, target: &Target) -> Result<Option<Known>> {
        match data {
            Value::Table(table) if encoder.positional.is_empty() => {
                let actual = table.column(&target.column)?.cells().clone();
                Ok(Some(Known { rows: Rows::Table(table.clone()), actual }))
            }
            Value::Record(pair)
                if let Some((x, actual)) =
                    pair.get("x").zip(pair.get("y").and_then(Cells::from_value))
                    && let Some(NewRows { rows, .. }) = NewRows::of(x, encoder)? =>
            {
                require_an_answer_each(&rows, &actual)?;
                Ok(Some(Known { rows, actual }))
            }
            _ => Ok(None),
        }
    }
}

pub fn require_an_answer_each(rows: &Rows, answers: &Cells) -> Result<()> {
    if rows.len() == answers.len() {
        return Ok(());
    }
    let (rows, answers) = (plural(rows.len(), "row"), plural(answers.len(), "target value"));
    Err(error!("there are {rows} of inputs, but {answers}"))
}

/// A classifier's output beyond its predictions, with a column for each class.
pub enum Evidence {
    Probabilities(Array2<f64>),
    Scores(Array2<f64>),
}

/// What `evaluate` gives for any model with a target. `positive` is the model's own positive class.
pub fn evaluate(
    call: &Call,
    (target, positive): (&Target, usize),
    (actual, predicted): (Cells, Cells),
    evidence: Option<Evidence>,
) -> Result<Value> {
    let positive = match &target.classes {
        Some(classes) if classes.len() == 2 && call.has("positive") => {
            Some(call.about("positive", positive_class(classes, Some(call.get("positive")?)))?)
        }
        Some(classes) if classes.len() == 2 => Some(positive),
        _ => call.refuse(&["positive"], "needs a model of two classes").map(|()| None)?,
    };
    let data = call.either("data", "x");
    call.about(data, check_pair(&actual, &predicted))?;
    let outcomes = outcomes((target, positive), (actual, predicted), evidence);
    call.about(data, outcomes.evaluation(call.monitor()))
}

/// `positive` is one of two classes.
pub fn outcomes(
    (target, positive): (&Target, Option<usize>),
    (actual, predicted): (Cells, Cells),
    evidence: Option<Evidence>,
) -> Outcomes {
    let classification = target.classes.as_ref().map(|classes| Classification {
        positive: positive.map(|place| classes.get(place)),
        scores: positive.zip(evidence.as_ref()).map(
            |(place, Evidence::Probabilities(matrix) | Evidence::Scores(matrix))| {
                matrix.column(place).to_vec()
            },
        ),
        likelihoods: match &evidence {
            Some(Evidence::Probabilities(matrix)) => {
                Some(likelihoods(&actual, classes, matrix.view()))
            }
            _ => None,
        },
    });
    let are_amounts = classification.is_none();
    Outcomes { actual, predicted, classification, are_amounts }
}

/// The classes that the call's `threshold` makes of two, where `evidence` is each row's probability
/// or score of the positive one.
pub fn cut_off(
    call: &Call,
    (target, positive): (&Target, usize),
    evidence: Option<Evidence>,
) -> Result<Response> {
    let (threshold, matrix) = match evidence.filter(|_| target.class_count() == 2) {
        Some(Evidence::Probabilities(matrix)) => (call.fraction("threshold")?, matrix),
        Some(Evidence::Scores(matrix)) => (call.finite("threshold")?, matrix),
        None => {
            return Err(call.blame("threshold", error!("a threshold needs a model of two classes")));
        }
    };
    let decide = |&score: &f64| (if score > threshold { positive } else { 1 - positive }) as u32;
    Ok(Response::Classes(matrix.column(positive).iter().map(decide).collect()))
}

pub fn answers_apart() -> Diagnostic {
    error!("this model was fitted without a formula, so the answers must be given apart")
        .hint("write `evaluate(m, x, y)`")
}
