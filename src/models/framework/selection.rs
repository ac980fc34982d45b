//! Stepwise selection among a formula's terms, for the models that have `select`.

use super::supervised::Training;
use crate::data::design::Encoder;
use crate::data::number::MISSING;
use crate::data::{Table, Text, table};
use crate::kernels::models::regress::design::columns_of;
use crate::kernels::optimize::stepwise::{Direction, Group, Selection, Step};
use crate::runtime::{Call, Result};

const DIRECTIONS: [(&str, Direction); 3] = [
    ("forward", Direction::Forward),
    ("backward", Direction::Backward),
    ("stepwise", Direction::Stepwise),
];

pub fn direction(call: &Call) -> Result<Option<Direction>> {
    call.optional("select", |call, name| call.choice(name, &DIRECTIONS))
}

/// If the call has `select`, runs `search` and narrows the training data to what it chose. Gives the
/// path, in which the figure that was minimised is named `criterion`.
pub fn select(
    call: &Call,
    training: &mut Training,
    criterion: &str,
    search: impl FnOnce(&Training, &[Group], Direction) -> Result<Selection>,
) -> Result<Option<Table>> {
    let Some(direction) = direction(call)? else { return Ok(None) };
    let (groups, names) = groups(&training.schema.encoder);
    let selection = search(training, &groups, direction)?;
    keep_columns(training, &selection.columns);

    let steps = &selection.steps;
    let texts = |first: &str, of: &dyn Fn(&Step) -> Text| {
        std::iter::once(first.into()).chain(steps.iter().map(of)).collect::<Vec<Text>>()
    };
    let numbers =
        |first: f64, of: fn(&Step) -> f64| std::iter::once(first).chain(steps.iter().map(of));
    let start = if direction == Direction::Backward { "(all)" } else { "(none)" };
    let mut path = table! {
        "step" => 0..=steps.len(),
        "action" => texts("start", &|step| if step.enters { "add" } else { "remove" }.into()),
        "term" => texts(start, &|step| names[step.group].clone()),
        criterion => numbers(selection.start, |step| step.value),
    }?;
    if steps.iter().any(|step| step.test.is_some()) {
        path.add_all(&table! {
            "f" => numbers(MISSING, |step| step.test.map_or(MISSING, |test| test.f)),
            "p_value" => numbers(MISSING, |step| step.test.map_or(MISSING, |test| test.p_value)),
        }?)?;
    }
    Ok(Some(path))
}

pub fn keep_columns(training: &mut Training, columns: &[usize]) {
    training.x = columns_of(training.x.view(), columns).into();
    training.schema.encoder = training.schema.encoder.keeping(columns);
}

/// The terms, with their names. A text input's columns enter and leave together.
fn groups(encoder: &Encoder) -> (Vec<Group>, Vec<Text>) {
    let runs = encoder.columns.chunk_by(|a, b| a.variables() == b.variables());
    let terms: Vec<(Vec<usize>, usize)> = runs.map(|run| (run[0].variables(), run.len())).collect();
    let mut end = 0;
    let describe = |(variables, width): &(Vec<usize>, usize)| {
        let is_margin = |other: &Vec<usize>| {
            other.len() < variables.len()
                && other.iter().all(|variable| variables.contains(variable))
        };
        // Only a product has margins, so plain terms need no search.
        let candidates = if variables.len() > 1 { 0..terms.len() } else { 0..0 };
        let margins = candidates.filter(|&other| is_margin(&terms[other].0)).collect();
        let names: Vec<String> =
            variables.iter().map(|&variable| encoder.variables[variable].label(None)).collect();
        end += width;
        (Group { columns: end - width..end, margins }, names.join(":").into())
    };
    terms.iter().map(describe).unzip()
}
