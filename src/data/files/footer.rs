//! Notices last rows that are not data, such as a total or a note on the source, and asks about them.

use super::layout::{Locate, Look, Row};
use crate::data::{Cell, Cells, Result, Table};
use crate::syntax::{Diagnostic, error, plural};

/// How many of the last rows are looked at, blank ones aside.
pub const SAMPLE: usize = 10;

const NOTE_OPENINGS: [&str; 13] = [
    "source:", "sources:", "note:", "notes:", "* ", "# ", "```", "※", "©", "출처", "자료:", "주:",
    "주)",
];
const TOTAL_WORDS: [&str; 18] = [
    "total", "totals", "subtotal", "sum", "all", "overall", "totale", "totaal", "summe", "gesamt",
    "합계", "총계", "총합", "소계", "계", "전체", "合計", "合计",
];

/// How many rows are left when `skip_footer` has taken its share.
pub fn rows_kept(rows: usize, skipped: usize) -> Result<usize> {
    rows.checked_sub(skipped).ok_or_else(|| {
        error!("`skip_footer` is {skipped}, but the table has only {}", plural(rows, "row"))
    })
}

/// Refuses lone texts below a table of several columns, if they are set off or start like a note.
pub fn check_notes(last_rows: &[Row], width: usize, locate: Locate) -> Result<()> {
    let is_lone = |row: &&Row| row.filled() == 1 && row.looks[row.extent() - 1] == Look::Word;
    let lone = last_rows.iter().rev().take_while(is_lone).count();
    if width < 2 || lone == last_rows.len() {
        return Ok(());
    }
    let is_note = |row: &Row| {
        let lead = row.lead.to_lowercase();
        row.follows_blank || NOTE_OPENINGS.iter().any(|opening| lead.starts_with(opening))
    };
    let Some(first) = (last_rows.len() - lone..last_rows.len()).find(|&at| is_note(&last_rows[at]))
    else {
        return Ok(());
    };
    let Row { start, lead, .. } = &last_rows[first];
    let error = error!("{}, {lead:?}, looks like a note below the table", locate(*start));
    Err(with_remedy(error, last_rows.len() - first))
}

/// Refuses a last row in which every number is the sum of its column.
pub fn check_total(table: &Table, locate_row: Locate) -> Result<()> {
    let Some(last) = table.len().checked_sub(1).filter(|&last| last > 0) else { return Ok(()) };
    let cells = table.columns().iter().map(|column| column.cells().get(last));
    let labels: Vec<Cell> = cells.filter(|c| matches!(c, Cell::Text(_) | Cell::Date(_))).collect();
    let label = labels.iter().find(|label| is_total_label(&label.to_text()));
    if label.is_none() && (!labels.is_empty() || last < 3) {
        return Ok(());
    }
    // A spreadsheet saves figures rounded as it shows them, but adds them up unrounded.
    let tolerance = if label.is_some() { 2e-3 } else { 1e-9 };
    let mut totals = Vec::new();
    for column in table.columns() {
        let Cells::Numbers(numbers) = column.cells() else { continue };
        if numbers[last].is_nan() {
            continue;
        }
        let sum: f64 = numbers[..last].iter().filter(|number| !number.is_nan()).sum();
        if !sum.is_finite() || (sum - numbers[last]).abs() > tolerance * sum.abs() + 1e-12 {
            return Ok(());
        }
        totals.push(numbers[last]);
    }
    let shown = match label {
        Some(label) if !totals.is_empty() => label.quoted(),
        None if totals.iter().filter(|total| total.abs() > 1e-9).count() > 1 => {
            format!("with {}", Cell::Number(totals[0]))
        }
        _ => return Ok(()),
    };
    Err(with_remedy(error!("{}, {shown}, is the total of the rows above it", locate_row(last)), 1))
}

fn is_total_label(text: &str) -> bool {
    let text = text.to_lowercase();
    let is_total = |word: &str| TOTAL_WORDS.contains(&word);
    text.split(|character: char| !character.is_alphabetic()).any(is_total)
        || is_total(&text.replace(' ', ""))
}

fn with_remedy(error: Diagnostic, rows: usize) -> Diagnostic {
    error.hint(format!(
        "`skip_footer = {rows}` leaves it out, and `skip_footer = 0` keeps it as data"
    ))
}
