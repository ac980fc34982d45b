//! From the rows of a header to a name for each column.

use super::sample::Row;
use crate::data::{Names, Text, composed};

/// Each column's names from the top down, joined by `_`. An upper cell reaches right over blanks,
/// as a merged one does, and a name that is repeated below itself counts once.
pub fn joined_names(header: &[Row]) -> Vec<String> {
    let width = header.iter().map(|row| row.texts.len()).max().unwrap_or(0);
    let mut reaching = vec![""; header.len()];
    let name = |column: usize| {
        let own: Vec<&str> = header.iter().map(|row| row.text(column)).collect();
        // Nothing reaches past the start of an upper cell, or into a column without a name.
        let top = own.iter().position(|text| !text.is_empty()).unwrap_or(0);
        reaching[top..].copy_from_slice(&own[top..]);
        let mut parts: Vec<&str> = reaching.iter().copied().filter(|x| !x.is_empty()).collect();
        parts.dedup();
        // A cell with no other name below it is a column's own, and heads no group.
        if parts.len() < 2 {
            reaching.fill("");
        }
        parts.join("_")
    };
    (0..width).map(name).collect()
}

/// A name of its own for each column: `column_3` for an empty one, `score_2` for a repeat.
pub fn unique_names<S: AsRef<str>>(written: &[S]) -> Vec<Text> {
    let written: Vec<Text> = written.iter().map(|name| composed(name.as_ref()).into()).collect();
    let reserved: Names = written.iter().cloned().collect();
    let mut uses = vec![0; reserved.len()];
    let mut names = Names::default();
    for (position, name) in written.iter().enumerate() {
        let uses = &mut uses[reserved.position(name).unwrap_or(0)];
        *uses += 1;
        if *uses == 1 && !name.is_empty() {
            names.insert(name.clone());
            continue;
        }
        let (stem, first) =
            if name.is_empty() { ("column", position + 1) } else { (&**name, *uses) };
        let is_free = |name: &String| reserved.position(name).or(names.position(name)).is_none();
        let free = (first..).map(|number| format!("{stem}_{number}")).find(is_free);
        names.intern(&free.unwrap_or_default());
    }
    names.to_vec()
}
