//! Selection among a formula's terms, for the models that have `select`.

use super::supervised::Training;
use super::word_for;
use crate::data::design::{DesignColumn, Encoder, Variable};
use crate::data::number::MISSING;
use crate::data::{Table, Text, table};
use crate::kernels::models::regress::design::columns_of;
use crate::kernels::optimize::stepwise::best_subset::MOST_GROUPS;
use crate::kernels::optimize::stepwise::{
    Direction, Group, Information, Search, Selection, Step, Strategy, Subset,
};
use crate::runtime::{Call, Result};
use crate::syntax::error;

/// The options of a model that calls `select_by_information`. Options can go by position, so all but
/// the first are declared after those that 0.1.0 had.
pub const SELECT: [(&str, &str); 3] = [
    (
        "select = none",
        "Chooses terms: \"forward\", \"backward\" or \"stepwise\", one at a time; or the \"best\" \
         of all subsets of up to 20 terms. An interaction comes only with its parts.",
    ),
    (
        "criterion = \"aic\"",
        "What `select` minimises: \"aic\", or \"bic\", which keeps fewer terms.",
    ),
    ("size = none", "For `select`: keep just so many terms, and not the number that scores best."),
];

const DIRECTIONS: [(&str, Direction); 3] = [
    ("forward", Direction::Forward),
    ("backward", Direction::Backward),
    ("stepwise", Direction::Stepwise),
];
const CRITERIA: [(&str, Information); 2] =
    [("aic", Information::Akaike), ("bic", Information::Bayes)];

pub fn direction(call: &Call) -> Result<Option<Direction>> {
    call.optional("select", |call, name| call.choice(name, &DIRECTIONS))
}

/// What the options `SELECT` ask for.
pub fn asked_search(call: &Call) -> Result<Option<Search>> {
    if !call.has("select") {
        return call.refuse(&["criterion", "size"], "needs `select =`").map(|()| None);
    }
    let greedy = DIRECTIONS.map(|(word, direction)| (word, Strategy::Greedy(direction)));
    let strategy =
        call.choice("select", &[&greedy[..], &[("best", Strategy::BestSubset)]].concat())?;
    if strategy == Strategy::Greedy(Direction::Stepwise) {
        call.refuse(&["size"], "needs a search that goes one way, or \"best\"")?;
    }
    let (information, size) =
        (call.choice("criterion", &CRITERIA)?, call.optional("size", Call::get)?);
    Ok(Some(Search { strategy, information, size }))
}

/// Whether the search starts from the fit of all terms, so that aliased columns must go first.
pub fn is_backward(call: &Call) -> Result<bool> {
    let backward = Strategy::Greedy(Direction::Backward);
    Ok(asked_search(call)?.is_some_and(|search| search.strategy == backward))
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
    let (groups, names) = groups(&training.schema.encoder, label);
    let selection = search(training, &groups, direction)?;
    keep_columns(training, &selection.columns);
    steps_table(&selection, direction, &names, criterion).map(Some)
}

/// The same for a model with the options `SELECT`. A search of all subsets gives a table of them.
pub fn select_by_information(
    call: &Call,
    training: &mut Training,
    run: impl FnOnce(&Training, &[Group], Search) -> Result<Selection>,
) -> Result<Option<Table>> {
    let Some(search) = asked_search(call)? else { return Ok(None) };
    let is_exhaustive = search.strategy == Strategy::BestSubset;
    let name = if is_exhaustive { Variable::written } else { label };
    let (groups, names) = groups(&training.schema.encoder, name);
    if is_exhaustive && groups.len() > MOST_GROUPS {
        let error = error!(
            "{} terms have too many subsets to try them all: the most is {MOST_GROUPS}",
            groups.len()
        );
        let lasso = if call.declares("lasso") { ", or `lasso = \"cv\"`" } else { "" };
        return Err(call.blame("select", error.hint(format!("use `select = \"stepwise\"`{lasso}"))));
    }
    if search.size.is_some_and(|size| size > groups.len()) {
        return Err(call.wrong("size", &format!("at most {}, the number of terms,", groups.len())));
    }
    let selection = run(training, &groups, search)?;
    if let Some(size) = search.size.filter(|&size| size != selection.groups.len()) {
        let error = error!("the search found no {size} terms that can be fitted together")
            .hint("there are too few rows, or some terms repeat others: ask for fewer");
        return Err(call.blame("size", error));
    }
    keep_columns(training, &selection.columns);
    let criterion = word_for(&CRITERIA, &search.information);
    Ok(Some(match search.strategy {
        Strategy::Greedy(direction) => steps_table(&selection, direction, &names, criterion)?,
        Strategy::BestSubset => subsets_table(&selection.subsets, &names, criterion)?,
    }))
}

/// In a summary, over the table that `select_by_information` gave.
pub fn heading(steps: &Table) -> String {
    let criterion = if steps.find("bic").is_some() { "BIC" } else { "AIC" };
    match (steps.find("size"), steps.len()) {
        (None, _) => format!("Selection by {criterion}"),
        (Some(_), 1) => format!("The best subset by {criterion}"),
        (Some(_), _) => format!("The best subset of each size, by {criterion}"),
    }
}

fn subsets_table(subsets: &[Subset], names: &[Text], criterion: &str) -> Result<Table> {
    let terms = |subset: &Subset| -> Text {
        let names = Vec::from_iter(subset.groups.iter().map(|&group| names[group].as_str()));
        if names.is_empty() { "(none)".into() } else { names.join(" + ").into() }
    };
    table! {
        "size" => subsets.iter().map(|subset| subset.groups.len()),
        criterion => subsets.iter().map(|subset| subset.value),
        "terms" => subsets.iter().map(terms),
    }
}

fn steps_table(
    selection: &Selection,
    direction: Direction,
    names: &[Text],
    criterion: &str,
) -> Result<Table> {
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
    Ok(path)
}

pub fn keep_columns(training: &mut Training, columns: &[usize]) {
    training.x = columns_of(training.x.view(), columns).into();
    training.schema.encoder = training.schema.encoder.keeping(columns);
}

fn label(variable: &Variable) -> String {
    variable.label(None)
}

/// The terms, with their names. Neighbouring columns whose variables have the same names are one
/// term: those of a text input or a spline, and by `Variable::written` the powers of a `poly`.
pub fn groups(encoder: &Encoder, name: fn(&Variable) -> String) -> (Vec<Group>, Vec<Text>) {
    let name = |at: usize| name(&encoder.variables[at]);
    let parts = |column: &DesignColumn| Vec::from_iter(column.variables().into_iter().map(name));
    let columns = Vec::from_iter(encoder.columns.iter().map(parts));
    let terms = Vec::from_iter(columns.chunk_by(PartialEq::eq).map(|run| (&run[0], run.len())));
    let mut end = 0;
    let describe = |&(parts, width): &(&Vec<String>, usize)| {
        let is_margin = |other: &Vec<String>| {
            other.len() < parts.len() && other.iter().all(|part| parts.contains(part))
        };
        // Only a product has margins, so plain terms need no search.
        let candidates = if parts.len() > 1 { 0..terms.len() } else { 0..0 };
        let margins = candidates.filter(|&other| is_margin(terms[other].0)).collect();
        end += width;
        (Group { columns: end - width..end, margins }, parts.join(":").into())
    };
    terms.iter().map(describe).unzip()
}
