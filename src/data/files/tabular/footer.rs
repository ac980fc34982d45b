//! Notices notes below a table, such as one on its source, and asks about them.

use super::sample::{Locate, Look, Row};
use crate::data::Result;
use crate::syntax::{error, plural};

/// How many of the last rows are looked at, blank ones aside.
pub const SAMPLE: usize = 10;

const NOTE_OPENINGS: [&str; 13] = [
    "source:", "sources:", "note:", "notes:", "* ", "# ", "```", "※", "©", "출처", "자료:", "주:",
    "주)",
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
        let lead = row.lead().to_lowercase();
        row.follows_blank || NOTE_OPENINGS.iter().any(|opening| lead.starts_with(opening))
    };
    let Some(first) = (last_rows.len() - lone..last_rows.len()).find(|&at| is_note(&last_rows[at]))
    else {
        return Ok(());
    };
    let (row, count) = (&last_rows[first], last_rows.len() - first);
    Err(error!("{}, {:?}, looks like a note below the table", locate(row.start), row.lead()).hint(
        format!("`skip_footer = {count}` leaves it out, and `skip_footer = 0` keeps it as data"),
    ))
}
