//! Names for what leaves a likelihood without a maximum: some levels, or some columns together.

use super::supervised::Training;
use crate::kernels::models::glm::Separation;
use crate::syntax::list;

/// The levels or columns that a message names.
const MOST_NAMED: usize = 5;

/// What `describe` has to say of the levels that take part. It is given a level's name and its rows.
pub fn level_facts(
    separation: &Separation,
    training: &Training,
    weights: Option<&[f64]>,
    describe: impl Fn(&str, &[usize]) -> Option<String>,
) -> Vec<String> {
    let (encoder, x) = (&training.schema.encoder, &training.x);
    let describe = |level: &str, is_at_level: &dyn Fn(usize) -> bool| {
        let counts = |&row: &usize| is_at_level(row) && weights.is_none_or(|all| all[row] > 0.0);
        let rows = Vec::from_iter((0..x.nrows()).filter(counts));
        if rows.is_empty() { None } else { describe(level, &rows) }
    };
    let mut columns = separation.columns.clone();
    columns.retain(|&column| !encoder.is_number(column));
    columns.sort_unstable();
    let coded = columns
        .iter()
        .filter_map(|&at| describe(&encoder.columns[at].name, &|row| x[[row, at]] != 0.0));
    // A baseline has no column. If it is at fault, all the other levels' coefficients grow.
    let baselines = encoder.variables.iter().enumerate().filter_map(|(index, variable)| {
        let levels = variable.levels()?.len();
        let is_own = |&&at: &&usize| matches!(encoder.columns[at].parts[..], [(of, Some(1..))] if of == index);
        let own = Vec::from_iter(columns.iter().filter(is_own).copied());
        if own.is_empty() || own.len() + 1 < levels {
            return None;
        }
        describe(&variable.label(Some(0)), &|row| own.iter().all(|&at| x[[row, at]] == 0.0))
    });
    baselines.chain(coded).collect()
}

/// The columns that take part, as a list.
pub fn column_names(separation: &Separation, training: &Training) -> String {
    let name = |&column: &usize| format!("`{}`", training.schema.encoder.columns[column].name);
    abridged(separation.columns.iter().map(name).collect(), "columns")
}

/// `others` follows the count of the items that are not shown.
pub fn abridged(mut items: Vec<String>, others: &str) -> String {
    if items.len() > MOST_NAMED {
        let count = items.drain(MOST_NAMED - 1..).count();
        items.push(format!("{count} more {others}"));
    }
    list(items.into_iter())
}
