//! Writes a table as comma-separated text that reads back as the same table.

use encoding_rs::UTF_8;

use super::blocks::{self, each, is_worth_threads};
use super::head::Head;
use super::records::Source;
use super::separator::{self, Parting};
use super::{check_notes, guard};
use crate::data::files::tabular::kinds::{self, Context, Habit};
use crate::data::files::tabular::sample::{Look, Place};
use crate::data::files::tabular::totals;
use crate::data::files::{ReadOptions, encoding};
use crate::data::number::exact;
use crate::data::parse::bool_name;
use crate::data::parse::dates::is_year_dot_month;
use crate::data::parse::numbers::{Mark, write_number};
use crate::data::{Cells, Result, Table, Texts, date};
use crate::kernels::exec::monitor::{Monitor, Unwatched};
use crate::kernels::exec::parallel;
use crate::syntax::error;

const BLOCK_CELLS: usize = 1 << 15;

#[derive(Clone, Debug)]
pub struct WriteOptions {
    /// By default there is one if any text is not ASCII, as Excel needs it to recognise UTF-8.
    pub bom: Option<bool>,
    pub encoding: Option<String>,
    pub guard: bool,
}

pub fn write(table: &Table, options: &WriteOptions, monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let encoding = encoding::named(options.encoding.as_deref())?;
    let is_unicode = encoding == UTF_8 || encoding::is_utf16(encoding);
    if options.bom == Some(true) && !is_unicode {
        return Err(error!("only UTF-8 and UTF-16 have a byte-order mark").hint("leave `bom` out"));
    }
    let columns: Vec<Column> = table
        .iter()
        .map(|(name, column)| Column::new(name, column.cells(), options.guard))
        .collect();
    monitor.reserve(columns.iter().map(Column::size).sum())?;
    let (rows, step) = (table.len(), BLOCK_CELLS.div_ceil(columns.len().max(1)));
    let starts: Vec<usize> = (0..rows).step_by(step).collect();
    let is_large = is_worth_threads(starts.len());
    let blocks = each(starts, is_large, |start| -> Result<String> {
        monitor.check()?;
        let mut block = String::with_capacity(8 * step.min(rows) * columns.len());
        (start..rows.min(start + step)).for_each(|row| write_row(&mut block, &columns, row));
        Ok(block)
    });
    let mut parts =
        [Ok(String::new())].into_iter().chain(blocks).collect::<Result<Vec<String>>>()?;
    parts[0] = header(table, &columns, options.guard) + "\n";
    if rows > 0 && needs_mark(table, &columns, &parts) {
        parts[0] = parts[0].trim_end_matches('\n').to_owned() + "\r\n";
    }
    let needs_bom =
        || encoding != UTF_8 || !parts[0].is_ascii() || !columns.iter().all(Column::is_ascii);
    if options.bom.unwrap_or_else(|| is_unicode && needs_bom()) {
        parts[0].insert(0, '\u{FEFF}');
    }
    match encoding == UTF_8 {
        true => Ok(parallel::concat(&parts)),
        false => encoding::encode(parts.concat(), encoding),
    }
}

fn header(table: &Table, columns: &[Column], is_guarded: bool) -> String {
    let names = table.names().iter().zip(columns).map(|(name, column)| {
        spell(name, column.is_quoted_as_text() || Look::of(name).is_value(), is_guarded)
    });
    names.collect::<Vec<_>>().join(",")
}

/// Whether the reader, left to itself, would make another table of the text. `parts` are the header
/// and one block of rows or more. See `literal` for the mark.
fn needs_mark(table: &Table, columns: &[Column], parts: &[String]) -> bool {
    let (start, options) = (parts[..2].concat(), ReadOptions::default());
    let is_head_right = Head::read(Source::new(&start, b','), 0, &options).is_ok_and(|head| {
        head.data_start == parts[0].len()
            && table.names().iter().eq(&head.names)
            && (0..columns.len())
                .all(|at| head.is_quoted_as_text(at, false) == columns[at].is_quoted_as_text())
    });
    let end = parts[1.max(parts.len() - 2)..].concat();
    let end = Source::new(&end, b',');
    let has_notes = blocks::split(end, 0, columns.len(), &Unwatched)
        .and_then(|blocks| check_notes(end, &blocks, columns.len()))
        .is_err();
    let cells: Vec<&Cells> = table.columns().iter().map(|column| column.cells()).collect();
    !is_head_right
        || has_notes
        || separator::detect(&start, 0) != Parting::At(b',')
        || columns.iter().any(Column::invites_doubt)
        || !totals::find(&cells).is_empty()
}

fn write_row(out: &mut String, columns: &[Column], row: usize) {
    let start = out.len();
    for column in columns {
        column.write(out, row);
        out.push(',');
    }
    // A row of nothing but commas would be passed over as blank.
    if out.len() - start == columns.len() {
        out.insert_str(start, if columns[0].is_quoted_as_text() { "NA" } else { "\"\"" });
    }
    out.pop();
    out.push('\n');
}

enum Column<'a> {
    Numbers(&'a [f64]),
    Bools(&'a [Option<bool>]),
    Dates(&'a [f64]),
    /// Each distinct text is spelt once.
    Texts {
        texts: Texts,
        spellings: Vec<String>,
        is_quoted_as_text: bool,
    },
}

impl<'a> Column<'a> {
    fn new(name: &str, cells: &'a Cells, is_guarded: bool) -> Self {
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
                let spellings = distinct.map(|t| spell(t, is_quoted_as_text, is_guarded)).collect();
                Column::Texts { texts, spellings, is_quoted_as_text }
            }
        }
    }

    fn is_quoted_as_text(&self) -> bool {
        matches!(self, Column::Texts { is_quoted_as_text: true, .. })
    }

    fn is_ascii(&self) -> bool {
        let Column::Texts { spellings, .. } = self else { return true };
        spellings.iter().all(|text| text.is_ascii())
    }

    /// Whether its numbers would pass for months, or its quotes for strays.
    fn invites_doubt(&self) -> bool {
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
    fn size(&self) -> f64 {
        match self {
            Column::Numbers(floats) | Column::Dates(floats) => floats.len() as f64 * 12.0,
            Column::Bools(flags) => flags.len() as f64 * 6.0,
            Column::Texts { texts, spellings, .. } => {
                let size = |&code: &u32| spellings.get(code as usize).map_or(0, String::len) as f64;
                texts.codes().iter().map(size).sum()
            }
        }
    }

    fn write(&self, out: &mut String, row: usize) {
        match self {
            Column::Numbers(floats) | Column::Dates(floats) if floats[row].is_nan() => {}
            Column::Numbers(numbers) => write_number(out, numbers[row]),
            Column::Dates(dates) => date::write(out, dates[row]),
            Column::Bools(flags) => out.push_str(flags[row].map_or("", bool_name)),
            Column::Texts { texts, spellings, .. } => {
                out.push_str(spellings.get(texts.codes()[row] as usize).map_or("", String::as_str));
            }
        }
    }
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

fn spell(text: &str, is_always_quoted: bool, is_guarded: bool) -> String {
    let guard = if is_guarded && guard::is_needed(text) { "'" } else { "" };
    if is_always_quoted || needs_quotes(text) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}
