//! The apostrophe that keeps a spreadsheet from running a text as a formula.

use crate::data::parse::numbers::parse_number;

/// A text that already has apostrophes before a formula gets one more, so that taking one off is
/// always right.
pub fn is_needed(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let start = text.trim_start();
    let is_formula =
        start.starts_with(['=', '+', '-', '@']) && start.len() > 1 && parse_number(start).is_none();
    is_formula || text.starts_with(['\t', '\r'])
}

pub fn remove(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_needed(rest)).unwrap_or(text)
}
