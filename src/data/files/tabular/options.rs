//! What a script can say about a table in a file, where the file does not say it itself.

use super::sample::Look;
use crate::data::parse::dates::Conventions;
use crate::data::parse::numbers::Mark;
use crate::data::{Kind, Result, Text, composed};
use crate::syntax::error;

/// An option that is left out is found from the file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub sep: Option<char>,
    pub quote: Quote,
    /// How many rows the names take.
    pub header: Option<usize>,
    pub names: Option<Vec<Text>>,
    /// Lines to pass at the top, blank ones included.
    pub skip: Option<usize>,
    /// Rows to leave out at the bottom, blank ones not counted.
    pub skip_footer: Option<usize>,
    pub decimal: Option<char>,
    pub encoding: Option<String>,
    pub types: Vec<(Text, Kind)>,
    pub missing_values: Vec<Text>,
    pub dates: Conventions,
    pub totals: Option<Totals>,
    pub guard: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Quote {
    /// Quotes hold a cell together, unless they look like strays.
    #[default]
    Doubted,
    Trusted,
    /// They are ordinary characters.
    None,
}

/// What becomes of rows that are the sum of others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Totals {
    Drop,
    Keep,
}

impl ReadOptions {
    /// With `names`, a file has no header unless the script says so.
    pub fn header_rows(&self) -> Option<usize> {
        self.header.or(self.names.as_ref().map(|_| 0))
    }

    pub fn mark(&self) -> Result<Option<Mark>> {
        match self.decimal {
            None => Ok(None),
            Some('.') => Ok(Some(Mark::Point)),
            Some(',') => Ok(Some(Mark::Comma)),
            Some(other) => Err(error!("`decimal` must be \".\" or \",\", not \"{other}\"")),
        }
    }

    /// The kind that `types` asks of each column.
    pub fn kinds(&self, names: &[Text]) -> Result<Vec<Option<Kind>>> {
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

    /// How a cell looks, once the script's words for a gap are known.
    pub fn look_of(&self, text: &str, look: Look) -> Look {
        if look == Look::Word && self.calls_missing(text) { Look::Gap } else { look }
    }

    pub fn calls_missing(&self, text: &str) -> bool {
        self.missing_values.iter().any(|marker| marker == text.trim())
    }
}
