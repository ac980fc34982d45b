//! The error for separated classes, which names the columns or levels that separate them.

use crate::kernels::models::glm::Separation;
use crate::models::framework::supervised::Training;
use crate::syntax::{Diagnostic, error, list};

/// The levels or columns that a message names.
const MOST_NAMED: usize = 5;

pub fn error(separation: &Separation, training: &Training) -> Diagnostic {
    let cause = by_one_number(separation, training)
        .or_else(|| by_levels(separation, training))
        .unwrap_or_else(|| by_combination(separation, training));
    error!("{cause}, so the coefficients would grow without end")
}

/// A number column on which one class lies wholly to one side of the others, but for ties.
fn by_one_number(separation: &Separation, training: &Training) -> Option<String> {
    let (encoder, names) = (&training.schema.encoder, training.schema.target.class_names());
    let codes = training.response.codes();
    let lowest_class = |column: usize, sign: f64| {
        let cells = || training.x.column(column).into_iter().map(move |x| sign * x).zip(codes);
        let mut highest = vec![f64::NEG_INFINITY; names.len()];
        cells().for_each(|(x, &code)| highest[code as usize] = x.max(highest[code as usize]));
        let class = (0..names.len()).min_by(|&a, &b| highest[a].total_cmp(&highest[b]))?;
        let mut others = cells().filter(|&(_, &code)| code as usize != class);
        others.all(|(x, _)| x >= highest[class]).then_some(class)
    };
    let mut numbers = separation.columns.iter().filter(|&&at| encoder.is_number(at));
    numbers.find_map(|&column| {
        let class = lowest_class(column, 1.0).or_else(|| lowest_class(column, -1.0))?;
        let name = &encoder.columns[column].name;
        Some(match names.len() {
            2 => format!("`{name}` separates the classes"),
            _ => format!("`{name}` separates {} from the other classes", names[class]),
        })
    })
}

/// Levels whose rows lack a class.
fn by_levels(separation: &Separation, training: &Training) -> Option<String> {
    let (encoder, x) = (&training.schema.encoder, &training.x);
    let mut columns = separation.columns.clone();
    columns.retain(|&column| !encoder.is_number(column));
    columns.sort_unstable();
    let coded = columns.iter().filter_map(|&column| {
        lacking_class(&encoder.columns[column].name, |row| x[[row, column]] != 0.0, training)
    });
    // A baseline has no column. If it separates, all the other levels' coefficients grow.
    let baselines = encoder.variables.iter().enumerate().filter_map(|(index, variable)| {
        let levels = variable.levels()?.len();
        let is_own = |&&at: &&usize| matches!(encoder.columns[at].parts[..], [(of, Some(1..))] if of == index);
        let own = Vec::from_iter(columns.iter().filter(is_own).copied());
        if own.is_empty() || own.len() + 1 < levels {
            return None;
        }
        let is_baseline = |row: usize| own.iter().all(|&column| x[[row, column]] == 0.0);
        lacking_class(&variable.label(Some(0)), is_baseline, training)
    });
    let facts = Vec::from_iter(baselines.chain(coded));
    (!facts.is_empty())
        .then(|| format!("the classes are separated: {}", abridged(facts, "levels lack a class")))
}

/// What is to be said of the rows at a level, if a class is not among them.
fn lacking_class(
    level: &str,
    is_at_level: impl Fn(usize) -> bool,
    training: &Training,
) -> Option<String> {
    let (target, codes) = (&training.schema.target, training.response.codes());
    let mut is_present = vec![false; target.class_count()];
    for row in (0..codes.len()).filter(|&row| is_at_level(row)) {
        is_present[codes[row] as usize] = true;
    }
    let (present, absent): (Vec<usize>, Vec<usize>) =
        (0..is_present.len()).partition(|&class| is_present[class]);
    let (extent, class) = match (&present[..], &absent[..]) {
        ([], _) | (_, []) => return None,
        (&[only], _) => ("every", only),
        (_, &[first, ..]) => ("no", first),
    };
    let (label, class) = (target.label(), &target.class_names()[class]);
    Some(format!("{extent} row with `{level}` has {label} = {class}"))
}

fn by_combination(separation: &Separation, training: &Training) -> String {
    let name = |&column: &usize| format!("`{}`", training.schema.encoder.columns[column].name);
    let names = Vec::from_iter(separation.columns.iter().map(name));
    let verb = if names.len() == 1 { "separates" } else { "together separate" };
    let what = match separation.is_complete {
        true => "the classes completely",
        false => "some rows of one class from all the others",
    };
    format!("{} {verb} {what}", abridged(names, "columns"))
}

/// `others` follows the count of the items that are not shown.
fn abridged(mut items: Vec<String>, others: &str) -> String {
    if items.len() > MOST_NAMED {
        let count = items.drain(MOST_NAMED - 1..).count();
        items.push(format!("{count} more {others}"));
    }
    list(items.into_iter())
}
