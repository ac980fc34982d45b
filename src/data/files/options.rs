//! What a script can say about a table in a file, where the file does not say it itself.

use crate::data::parse::numbers::Mark;
use crate::data::{Kind, Result, Text, composed};
use crate::syntax::error;

/// An option that is left out is found from the file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub sep: Option<char>,
    pub header: Option<bool>,
    /// Lines to pass at the top, blank ones included.
    pub skip: Option<usize>,
    /// Rows to leave out at the bottom, blank ones not counted.
    pub skip_footer: Option<usize>,
    pub decimal: Option<char>,
    pub encoding: Option<String>,
    pub types: Vec<(Text, Kind)>,
    pub missing_values: Vec<Text>,
    pub date_format: Option<String>,
    pub guard: Option<bool>,
}

impl ReadOptions {
    pub(super) fn mark(&self) -> Result<Option<Mark>> {
        match self.decimal {
            None => Ok(None),
            Some('.') => Ok(Some(Mark::Point)),
            Some(',') => Ok(Some(Mark::Comma)),
            Some(other) => Err(error!("`decimal` must be \".\" or \",\", not \"{other}\"")),
        }
    }

    /// The kind that `types` asks of each column.
    pub(super) fn kinds(&self, names: &[Text]) -> Result<Vec<Option<Kind>>> {
        let mut kinds = vec![None; names.len()];
        for (name, kind) in &self.types {
            let wanted = composed(name);
            let position = names.iter().position(|known| *known == *wanted).ok_or_else(|| {
                error!("`types` names a column `{name}` that the file does not have")
                    .choices(name, "columns", names)
            })?;
            kinds[position] = Some(*kind);
        }
        Ok(kinds)
    }

    pub(super) fn calls_missing(&self, text: &str) -> bool {
        self.missing_values.iter().any(|marker| marker == text.trim())
    }
}
