//! A few rows of a grid as they look, before anything is known about their columns.

use std::fmt;

use crate::data::parse::numbers::parse_either;
use crate::data::parse::{dates, is_gap, parse_bool};

/// What a cell appears to be, taken alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Empty,
    /// A marker such as `NA`, which suits a column of any kind.
    Gap,
    Word,
    Number(f64),
    Date,
    Bool,
}

impl Look {
    pub fn of(text: &str) -> Look {
        let text = text.trim();

        if is_gap(text) {
            if text.is_empty() { Look::Empty } else { Look::Gap }
        } else if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            parse_bool(text).map_or(Look::Word, |_| Look::Bool)
        } else if let Some(number) = parse_either(text) {
            Look::Number(number.value)
        } else if dates::is_date(text) {
            Look::Date
        } else {
            Look::Word
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Look::Number(_) | Look::Date | Look::Bool)
    }

    pub fn is_like(self, other: Look) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

/// A row that is not blank.
#[derive(Clone, Debug)]
pub struct Row {
    pub looks: Vec<Look>,
    /// What each cell says, were it a name.
    pub texts: Vec<String>,
    /// Where it is, in the reader's own terms. The reader turns this into a `Place` for an error.
    pub start: usize,
    pub follows_blank: bool,
}

impl Row {
    /// The first filled cell.
    pub fn lead(&self) -> &str {
        self.texts.iter().find(|text| !text.is_empty()).map_or("", String::as_str)
    }

    pub fn look(&self, column: usize) -> Look {
        self.looks.get(column).copied().unwrap_or(Look::Empty)
    }

    pub fn text(&self, column: usize) -> &str {
        self.texts.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> usize {
        self.looks.iter().filter(|&&look| look != Look::Empty).count()
    }

    /// The number of cells up to the last filled one.
    pub fn extent(&self) -> usize {
        self.looks.iter().rposition(|&look| look != Look::Empty).map_or(0, |last| last + 1)
    }

    pub fn has_values(&self) -> bool {
        self.looks.iter().any(|look| look.is_value())
    }

    pub fn is_comment(&self) -> bool {
        self.lead().starts_with('#') && self.looks.first() == Some(&Look::Word)
    }
}

/// "line 58" of a file or "row 58" of a sheet.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub unit: &'static str,
    pub number: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.unit, self.number)
    }
}

pub type Locate<'a> = &'a (dyn Fn(usize) -> Place + Sync);

/// The first value in a column, if most of what is in it are values.
pub fn typical_value(rows: &[Row], column: usize) -> Option<Look> {
    let looks = || rows.iter().map(|row| row.look(column));
    let words = looks().filter(|&look| look == Look::Word).count();
    let mut values = looks().filter(|look| look.is_value());
    values.next().filter(|_| values.count() + 1 > words)
}
