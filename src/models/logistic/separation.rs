//! The error for separated classes, which names the columns or levels that separate them.

use crate::kernels::models::glm::Separation;
use crate::models::framework::separation::{abridged, column_names, level_facts};
use crate::models::framework::supervised::Training;
use crate::syntax::{Diagnostic, error};

pub fn error(separation: &Separation, training: &Training, weights: Option<&[f64]>) -> Diagnostic {
    let cause = by_one_number(separation, training)
        .or_else(|| by_levels(separation, training, weights))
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
fn by_levels(
    separation: &Separation,
    training: &Training,
    weights: Option<&[f64]>,
) -> Option<String> {
    let describe = |level: &str, rows: &[usize]| lacking_class(level, rows, training);
    let facts = level_facts(separation, training, weights, describe);
    (!facts.is_empty())
        .then(|| format!("the classes are separated: {}", abridged(facts, "levels lack a class")))
}

/// What is to be said of the rows at a level, if a class is not among them.
fn lacking_class(level: &str, rows: &[usize], training: &Training) -> Option<String> {
    let (target, codes) = (&training.schema.target, training.response.codes());
    let mut is_present = vec![false; target.class_count()];
    rows.iter().for_each(|&row| is_present[codes[row] as usize] = true);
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
    let verb = if separation.columns.len() == 1 { "separates" } else { "together separate" };
    let what = match separation.is_complete {
        true => "the classes completely",
        false => "some rows of one class from all the others",
    };
    format!("{} {verb} {what}", column_names(separation, training))
}
