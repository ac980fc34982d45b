//! From a call to a fitted Cox regression.

use super::CoxModel;
use super::teaching::typical;
use crate::data::design::{Recipe, Task};
use crate::kernels::linalg::cholesky::PRODUCTS_RESOLUTION;
use crate::kernels::models::glm::{Error, Separation};
use crate::kernels::models::survival::cox;
use crate::kernels::stats::descriptive::extent;
use crate::models::framework::aliasing::{Aliasing, written_factors};
use crate::models::framework::generalized::unpenalized_error;
use crate::models::framework::separation::{abridged, column_names, level_facts};
use crate::models::framework::supervised::Training;
use crate::models::survival::follow_up::Study;
use crate::runtime::{Call, Result, Value};
use crate::syntax::{Diagnostic, error};

pub fn fit(call: &mut Call) -> Result<Value> {
    let Study { examples, follow_up, timeline, is_event } = Study::read(call)?;
    // Levels are coded as if there were an intercept, for which the baseline hazard stands.
    let recipe = Recipe { drop_first_level: true, ..Recipe::default() };
    let mut training = examples.prepare(call, recipe, Some(Task::Regress))?;
    let events = timeline.events();
    if events == 0 {
        let error = error!("`{}` marks no event, so there is nothing to fit", follow_up.event);
        return Err(
            call.blame("event", error.hint("it is true or 1 where a time ended in the event"))
        );
    }
    let mut counted = vec![0.0; training.schema.rows];
    timeline.informative().iter().for_each(|&row| counted[row as usize] = 1.0);
    let (written, weights) = (&written_factors(examples.formula.as_deref()), Some(&counted[..]));
    let (resolution, monitor) = (PRODUCTS_RESOLUTION, &*call.task());
    let mut aliasing = Aliasing { written, weights, resolution, monitor, left_out: Vec::new() };
    let run = |training: &Training| cox::fit(training.x.view(), &timeline, monitor);
    let worded = |error, training: &Training| match error {
        Error::Design(error) => unpenalized_error(error, &training.schema.encoder),
        Error::Separated(found) if !found.columns.is_empty() => {
            unbounded(&found, training, &is_event)
        }
        _ => error!("the fit did not converge").hint("use fewer inputs"),
    };
    let (fit, log_risks) = aliasing.fit(&mut training, run, worded)?;
    let (end, mut schema) = (extent(training.response.numbers()).1, training.schema);
    schema.encoder.intercept = false;
    let (typical, left_out) = (typical(log_risks), aliasing.left_out);
    Ok(Value::model(CoxModel { schema, follow_up, fit, events, end, typical, left_out }))
}

fn unbounded(separation: &Separation, training: &Training, is_event: &[bool]) -> Diagnostic {
    const OUTCOME: &str = "so the coefficients would grow without end";
    let levels = level_facts(separation, training, None, |level, rows| {
        rows.iter().all(|&row| !is_event[row]).then(|| format!("`{level}`"))
    });
    if levels.is_empty() {
        let names = column_names(separation, training);
        return error!(
            "by {names}, no row that is still at risk ever outranks the one with the event, \
             {OUTCOME}"
        )
        .hint("leave such a term out, or compare its groups with `kaplan_meier`");
    }
    error!("no row with {} has an event, {OUTCOME}", abridged(levels, "levels"))
        .hint("merge such a level with another, or compare the groups with `kaplan_meier`")
}
