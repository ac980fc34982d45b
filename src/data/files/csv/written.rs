//! A column as it is written: how its cells are spelt and quoted, so that they read back the same.

use std::borrow::Cow;
use std::ops::Range;

use super::guard;
use super::short_cells::Short;
use crate::data::files::ReadOptions;
use crate::data::files::tabular::kinds::{self, Context, Habit};
use crate::data::files::tabular::sample::{Look, Place};
use crate::data::number::{MISSING, exact};
use crate::data::parse::bool_name;
use crate::data::parse::dates::is_year_dot_month;
use crate::data::parse::numbers::{Mark, write_number};
use crate::data::{Cells, Run, Texts, date};

pub enum Column<'a> {
    Numbers(&'a [f64]),
    Bools(&'a [Option<bool>]),
    Dates(&'a [f64]),
    /// Each distinct text is spelt once.
    Texts {
        texts: Texts,
        spellings: Run,
        short_spellings: Vec<Short>,
        is_quoted_as_text: bool,
    },
}

impl<'a> Column<'a> {
    pub fn new(name: &str, cells: &'a Cells, is_guarded: bool) -> Self {
        match cells {
            Cells::Numbers(numbers) => Column::Numbers(numbers),
            Cells::Bools(flags) => Column::Bools(flags),
            Cells::Dates(dates) => Column::Dates(dates),
            Cells::Texts(texts) => {
                let texts = texts.compacted();
                let distinct = texts.dictionary().iter();
                // The reader cannot tell quotes that are needed throughout from those that mark a text.
                let is_quoted_anyway = (needs_quotes(name) || Look::of(name).is_value())
                    && distinct.clone().all(|text| needs_quotes(text));
                let is_quoted_as_text =
                    is_quoted_anyway && distinct.len() > 0 || would_be_misread(&texts);
                let mut spellings = Run::default();
                for text in distinct {
                    spellings.push(&spell(text, is_quoted_as_text, is_guarded));
                }
                let short_spellings = spellings.iter().map(Short::of_text).collect();
                Column::Texts { texts, spellings, short_spellings, is_quoted_as_text }
            }
        }
    }

    pub fn is_quoted_as_text(&self) -> bool {
        matches!(self, Column::Texts { is_quoted_as_text: true, .. })
    }

    pub fn is_ascii(&self) -> bool {
        let Column::Texts { spellings, .. } = self else { return true };
        spellings.end_to_end().is_ascii()
    }

    /// Whether its numbers would pass for months, or its quotes for strays.
    pub fn invites_doubt(&self) -> bool {
        match self {
            Column::Numbers(numbers) => {
                let mut known = numbers.iter().filter(|number| !number.is_nan()).peekable();
                known.peek().is_some() && known.all(|&number| is_year_dot_month(&exact(number)))
            }
            Column::Texts { spellings, .. } => spellings.iter().any(|text| {
                text.starts_with('"') && text.contains(['\n', '\r']) && text.contains(',')
            }),
            _ => false,
        }
    }

    /// About how many bytes the column will take.
    pub fn size(&self) -> f64 {
        match self {
            Column::Numbers(floats) | Column::Dates(floats) => floats.len() as f64 * 12.0,
            Column::Bools(flags) => flags.len() as f64 * 6.0,
            Column::Texts { texts, spellings, .. } => {
                let codes = texts.codes().iter().filter(|&&code| code != Texts::MISSING);
                codes.map(|&code| spellings.get(code as usize).len() as u64).sum::<u64>() as f64
            }
        }
    }

    pub fn spell_short<'s>(&self, rows: Range<usize>, shorts: impl Iterator<Item = &'s mut Short>) {
        match self {
            Column::Numbers(numbers) => shorts.zip(&numbers[rows]).for_each(|(short, &number)| {
                *short = if number.is_nan() { Short::EMPTY } else { Short::of_number(number) };
            }),
            Column::Dates(dates) => {
                // Rows in time order repeat their day.
                let (mut last, mut day) = ((MISSING.to_bits(), Short::EMPTY), String::new());
                for (short, &moment) in shorts.zip(&dates[rows]) {
                    if moment.to_bits() != last.0 {
                        last = (moment.to_bits(), short_date(moment, &mut day));
                    }
                    *short = last.1;
                }
            }
            Column::Bools(flags) => shorts.zip(&flags[rows]).for_each(|(short, flag)| {
                *short = Short::of_text(flag.map_or("", bool_name));
            }),
            Column::Texts { texts, short_spellings, .. } => {
                for (short, &code) in shorts.zip(&texts.codes()[rows]) {
                    *short = *short_spellings.get(code as usize).unwrap_or(&Short::EMPTY);
                }
            }
        }
    }

    /// A cell that is not short, and so not missing either.
    #[inline(never)]
    pub fn spell_long<'s>(&'s self, row: usize, scratch: &'s mut String) -> &'s str {
        scratch.clear();
        match self {
            Column::Numbers(numbers) => write_number(scratch, numbers[row]),
            Column::Dates(dates) => date::write(scratch, dates[row]),
            Column::Bools(_) => unreachable!("bools are short"),
            Column::Texts { texts, spellings, .. } => {
                return spellings.get(texts.codes()[row] as usize);
            }
        }
        scratch
    }
}

fn short_date(moment: f64, scratch: &mut String) -> Short {
    if moment.is_nan() {
        return Short::EMPTY;
    } else if moment as i64 % date::DAY as i64 != 0 {
        return Short::TOO_LONG;
    }
    scratch.clear();
    date::write(scratch, moment);
    Short::of_text(scratch)
}

/// Whether the reader would make anything but these texts of them.
fn would_be_misread(texts: &Texts) -> bool {
    let context = Context {
        name: "",
        wanted: None,
        habit: Habit::Usual(Mark::Point),
        is_literal: false,
        options: &ReadOptions::default(),
        locate_row: &|number| Place { unit: "row", number },
    };
    texts.dictionary().position("").is_some()
        || !texts.dictionary().is_empty() && !matches!(kinds::convert(texts, &context), Ok(None))
}

fn needs_quotes(text: &str) -> bool {
    text.contains([',', ';', '\t', '|', '"', '\n', '\r', '\u{1A}', '\u{FEFF}'])
        || text.trim() != text
        || matches!(text, "NA" | "#N/A")
}

pub fn spell(text: &str, is_always_quoted: bool, is_guarded: bool) -> Cow<'_, str> {
    let guard = if is_guarded && guard::is_needed(text) { "'" } else { "" };
    if is_always_quoted || needs_quotes(text) {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else if guard.is_empty() {
        text.into()
    } else {
        format!("{guard}{text}").into()
    }
}
