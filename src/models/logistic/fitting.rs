//! From a call's options to a fitted logistic regression.

use super::{LogisticRegression, separation};
use crate::data::design::{Recipe, Task};
use crate::kernels::linalg::cholesky::PRODUCTS_RESOLUTION;
use crate::kernels::models::glm::Error;
use crate::kernels::models::logistic::{self, Penalty, Problem};
use crate::kernels::optimize::penalty_path::{Folds, Shrinkage};
use crate::models::framework::aliasing::{Aliasing, design_error, written_factors};
use crate::models::framework::metrics::positive_class;
use crate::models::framework::penalties::{Penalties, PenaltyPath};
use crate::models::framework::selection::{is_backward, select_by_information};
use crate::models::framework::supervised::{Examples, Training};
use crate::models::framework::weights::combined_weights;
use crate::runtime::{Call, Result, Value};
use crate::syntax::{Diagnostic, error};

pub fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let recipe = Recipe { drop_first_level: true, offset: true, ..Recipe::default() };
    let mut training = examples.prepare(call, recipe, Some(Task::Classify))?;
    let (positive, weights) = (orient(call, &mut training)?, combined_weights(call, &training)?);
    let (weights, monitor) = (weights.as_deref(), &*call.task());
    if let Some(class) = weightless_class(&training, weights) {
        let error = error!("every row of class {class} has the weight 0");
        return Err(call.blame("weights", error.hint("leave those rows out with `filter`")));
    }
    let worded = |error, training: &Training| worded(error, training, weights, call);
    let penalties = Penalties::read(call, training.schema.rows)?;
    let (mut penalty, mut path) = (penalty(call, &penalties)?, None);
    if let Some(search @ (shrinkage, folds)) = &penalties.search {
        require_classes(&training, weights, folds)?;
        let found = logistic::path(&problem(&training, weights, penalty), search, monitor);
        let found = found.map_err(|error| worded(error, &training))?;
        let chosen = path.insert(PenaltyPath::new(search, found, &training.schema.encoder.names()));
        penalty = match shrinkage {
            Shrinkage::Ridge => {
                Penalty::Elastic { ridge: chosen.penalty(), lasso: penalties.lasso }
            }
            Shrinkage::Lasso => {
                Penalty::Elastic { ridge: penalties.ridge, lasso: chosen.penalty() }
            }
        };
    }
    let (written, resolution) =
        (&written_factors(examples.formula.as_deref()), PRODUCTS_RESOLUTION);
    let mut aliasing = Aliasing { written, weights, resolution, monitor, left_out: Vec::new() };
    if is_backward(call)? {
        aliasing.leave_out(&mut training)?;
    }
    let steps = select_by_information(call, &mut training, |training, groups, search| {
        let optional = aliasing.optional(&training.schema.encoder);
        logistic::select(&problem(training, weights, penalty), groups, &optional, search, monitor)
            .map_err(|error| worded(error, training))
    })?;
    let run = |training: &Training| logistic::fit(&problem(training, weights, penalty), monitor);
    let (fit, (ridge, lasso)) = (aliasing.fit(&mut training, run, worded)?, penalty.amounts());
    Ok(training.into_model(LogisticRegression {
        fit,
        ridge,
        lasso: Some(lasso),
        positive,
        steps,
        path,
        weight: weights.map(|weights| weights.iter().sum()),
        is_firth: Some(penalty == Penalty::Firth),
        left_out: Some(aliasing.left_out),
    }))
}

/// Gives the positive class. An offset is of its log odds, and is turned into one of the second's.
fn orient(call: &Call, training: &mut Training) -> Result<usize> {
    let Some(classes) = training.schema.target.classes.as_ref().filter(|all| all.len() == 2) else {
        if training.offset.is_some() {
            return Err(error!("an offset needs a target of two classes")
                .hint("with more, each class has log odds of its own: make it an ordinary term"));
        }
        return call.refuse(&["positive"], "needs a target of two classes").map(|()| 1);
    };
    let positive = positive_class(classes, call.optional("positive", Call::get)?);
    let positive = call.about("positive", positive)?;
    if positive == 0 {
        training.offset.iter_mut().flatten().for_each(|offset| *offset = -*offset);
    }
    Ok(positive)
}

fn penalty(call: &Call, penalties: &Penalties) -> Result<Penalty> {
    let is_firth = call.choice("method", &[("ml", false), ("firth", true)])?;
    let penalty = match (is_firth, penalties.is_any()) {
        (false, false) => return Ok(Penalty::None),
        (false, true) => Penalty::Elastic { ridge: penalties.ridge, lasso: penalties.lasso },
        (true, false) => Penalty::Firth,
        (true, true) => {
            let error =
                error!("Firth's method is a penalty of its own, and takes no `ridge` or `lasso`");
            return Err(call.blame("method", error.hint("use one or the other")));
        }
    };
    call.refuse(&["select"], "works only without a penalty")?;
    Ok(penalty)
}

fn weightless_class(training: &Training, weights: Option<&[f64]>) -> Option<String> {
    let class = training.classes().totals(Some(weights?)).iter().position(|&total| total == 0.0)?;
    Some(training.schema.target.class_names()[class].to_string())
}

fn require_classes(training: &Training, weights: Option<&[f64]>, folds: &Folds) -> Result<()> {
    let lacking = |fold| weightless_class(training, Some(&folds.training_weights(fold, weights)));
    match (0..folds.count).find_map(lacking) {
        Some(class) => Err(error!(
            "one fold has all the rows of class {class}, so the fit without it has none"
        )
        .hint("give the penalty as a number, or pass `folds` that spread that class")),
        None => Ok(()),
    }
}

fn problem<'t>(
    training: &'t Training,
    weights: Option<&'t [f64]>,
    penalty: Penalty,
) -> Problem<'t> {
    Problem {
        x: training.x.view(),
        classes: training.classes(),
        weights,
        offset: training.offset.as_deref(),
        intercept: training.schema.encoder.intercept,
        penalty,
    }
}

fn worded(error: Error, training: &Training, weights: Option<&[f64]>, call: &Call) -> Diagnostic {
    match error {
        Error::Design(error) => design_error(error, &training.schema.encoder),
        Error::Separated(separation) if !separation.columns.is_empty() => {
            let place = if call.has("select") { " in place of `select`" } else { "" };
            separation::error(&separation, training, weights)
                .hint(format!("use `method = \"firth\"`{place}, which keeps them finite"))
                .hint("or add a penalty, such as `ridge = 1`, which gives no standard errors")
        }
        _ if training.offset.is_some() => error!("the fit did not converge")
            .hint("check the offset: it is added to the log odds, which are rarely beyond ±10"),
        _ => error!("the fit did not converge").hint("add a penalty, such as `ridge = 1`"),
    }
}
