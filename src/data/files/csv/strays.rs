//! Notices two stray quotes that would make one cell of all that lies between them.

use super::columns::Plan;
use super::records::{Source, Span};
use crate::data::files::tabular::sample::Look;
use crate::syntax::{Diagnostic, error};

/// Whether a record with quotes in it would be whole rows of the table, were they ordinary characters.
pub fn are_in(source: Source, record: Span, plans: &[Plan]) -> bool {
    let (text, separator) = (&source.text[record], char::from(source.separator));
    let lines = || text.split(['\n', '\r']).filter(|line| !line.is_empty());
    let is_row = |line: &str| {
        let fits = |(cell, plan): (&str, &Plan)| {
            *plan == Plan::Spellings || Look::of(cell.trim_matches('"')) != Look::Word
        };
        line.split(separator).count() == plans.len() && line.split(separator).zip(plans).all(fits)
    };
    // Among texts alone, two lines of prose may have just the right commas.
    let is_telling = separator == '\t'
        || lines().count() > 2
        || plans.iter().any(|plan| *plan != Plan::Spellings) && lines().count() > 1;
    plans.len() > 1 && text.contains('"') && is_telling && lines().all(is_row)
}

pub fn refusal(source: Source, record: Span) -> Diagnostic {
    let (first, last) = (source.line(record.start), source.line(record.end.saturating_sub(1)));
    error!("a quote on line {first} and one on line {last} would make one cell of all between them")
        .hint("if quotes in this file are ordinary characters, say `quote = none`")
        .hint("if they do hold a cell together, say `quote = '\"'`")
}
