//! What the first rows of a file show: the names, where the data starts, and how to read each column.

use std::borrow::Cow;

use super::blocks::after_line;
use super::columns::Plan;
use super::guard;
use super::records::{Record, Source, Span, content, inside_quotes};
use crate::data::files::ReadOptions;
use crate::data::files::tabular::kinds::Habit;
use crate::data::files::tabular::layout::{self, Layout};
use crate::data::files::tabular::sample::{Look, Row};
use crate::data::parse::numbers::{Mark, evident_mark, parse_plain};
use crate::data::parse::{dates, is_gap};
use crate::data::{Kind, Result};

/// Cells are kept trimmed, with their quotes.
pub struct Head<'a> {
    /// As they are written, some perhaps empty or repeated.
    pub names: Vec<String>,
    /// The cells of a header of one row.
    header: Vec<&'a str>,
    /// The filled cells of the first rows of data, column by column.
    samples: Vec<Vec<&'a str>>,
    pub data_start: usize,
    /// In a file of one column a blank line is an empty cell, unless every other line is blank.
    pub takes_blanks_as_gaps: bool,
}

impl<'a> Head<'a> {
    pub fn read(source: Source<'a>, start: usize, options: &ReadOptions) -> Result<Self> {
        let Sample { mut rows, mut cells, ends } =
            Sample::new(source, start..source.text.len(), layout::SAMPLE, options)?;
        if options.header_rows() != Some(0) && has_row_names(&cells) {
            cells[0].insert(0, "");
            rows[0].looks.insert(0, Look::Empty);
            rows[0].texts.insert(0, String::new());
        }
        for (at, row) in rows.iter_mut().enumerate() {
            take_quoted_as_words(row, &cells[at], cells.get(at + 1));
        }
        let Layout { names, header } = layout::find(&rows, options, &|start| source.place(start))?;
        let (data, data_cells) = (&rows[header.end..], &cells[header.end..]);
        let sample = |column: usize| {
            let cells = data_cells.iter().filter_map(|row| row.get(column).copied());
            cells.filter(|raw| !raw.is_empty()).collect()
        };
        let samples = (0..names.len()).map(sample).collect();
        let is_double_spaced = data.len() > 2 && data[1..].iter().all(|row| row.follows_blank);
        let takes_blanks_as_gaps = names.len() == 1 && !is_double_spaced;
        let data_start = match header.end.checked_sub(1).filter(|_| takes_blanks_as_gaps) {
            Some(last) => ends[last],
            None => data.first().map_or(source.text.len(), |row| row.start),
        };
        let mut header = if header.len() == 1 { cells[header.start].clone() } else { Vec::new() };
        header.resize(names.len(), "");
        Ok(Head { names, header, samples, data_start, takes_blanks_as_gaps })
    }

    /// Whether quotes single this column out as text: its name and cells have them without need,
    /// while another name is bare or the file `is_literal`. That is how the writer keeps `"12"` from coming back as a number.
    pub fn is_quoted_as_text(&self, column: usize, is_literal: bool) -> bool {
        let (name, sample) = (self.header[column], &self.samples[column]);
        let is_quoted = |raw: &&str| inside_quotes(raw).is_some();
        let cells = || sample.iter().filter(|raw| **raw != "NA");
        is_quoted(&name)
            && cells().next().is_some()
            && cells().all(is_quoted)
            && (is_literal
                || (has_needless_quotes(name) || cells().any(|raw| has_needless_quotes(raw)))
                    && self.header.iter().any(|name| !name.is_empty() && !is_quoted(name)))
    }

    /// How to read a number that allows either decimal mark, going by the other columns.
    pub fn habit(&self, separator: u8, options: &ReadOptions) -> Result<Habit> {
        if let Some(mark) = options.mark()? {
            return Ok(Habit::Stated(mark));
        }
        let marks: Vec<Mark> =
            (0..self.header.len()).filter_map(|c| self.mark(c, options)).collect();
        Ok(match (separator, marks.contains(&Mark::Point), marks.contains(&Mark::Comma)) {
            (b',', _, false) | (_, true, false) => Habit::Usual(Mark::Point),
            (b',', _, true) | (_, true, true) | (b';', false, false) => Habit::Unknown,
            (_, false, true) => Habit::Usual(Mark::Comma),
            (_, false, false) => Habit::LikelyPoint,
        })
    }

    /// The decimal mark that a column of numbers shows.
    fn mark(&self, column: usize, options: &ReadOptions) -> Option<Mark> {
        let values = || self.values(column, options);
        let mark =
            values().filter(|text| text.contains(['.', ','])).find_map(|text| evident_mark(&text));
        mark.filter(|_| values().all(|text| matches!(Look::of(&text), Look::Number(_))))
    }

    /// The quickest way to read a column that its first cells allow.
    pub fn plan(
        &self,
        column: usize,
        wanted: Option<Kind>,
        habit: Habit,
        options: &ReadOptions,
    ) -> Plan {
        let values = || self.values(column, options);
        let mark = match habit {
            Habit::Stated(mark) => Some(mark),
            Habit::Usual(mark) => self.mark(column, options).or(Some(mark)),
            _ => self.mark(column, options),
        };
        let may_be = |kind| wanted.is_none_or(|wanted| wanted == kind);
        let format = options.dates.format.as_deref();
        let all_are = |test: &dyn Fn(&str) -> bool| values().all(|text| test(&text));
        if format.is_some_and(|format| all_are(&|text| dates::fits_format(text, format)))
            || wanted.is_none() && values().next().is_some() && all_are(&dates::is_year_dot_month)
        {
            Plan::Spellings
        } else if may_be(Kind::Number)
            && values().all(|text| parse_plain(text.as_bytes(), mark).is_some())
        {
            Plan::Numbers(mark)
        } else if may_be(Kind::Date) && values().all(|t| dates::parse_iso(t.as_bytes()).is_some()) {
            Plan::Dates
        } else {
            Plan::Spellings
        }
    }

    fn values(&self, column: usize, options: &ReadOptions) -> impl Iterator<Item = Cow<'a, str>> {
        let texts = self.samples[column].iter().map(|raw| content(raw));
        texts.filter(|text| !is_gap(text) && !options.calls_missing(text))
    }
}

/// Whether the first row is R's header, which has no name above the quoted row names.
pub fn has_row_names(rows: &[Vec<&str>]) -> bool {
    let [names, below @ ..] = rows else { return false };
    let is_quoted = |raw: &&str| inside_quotes(raw).is_some();
    names.iter().all(is_quoted)
        && below.iter().all(|row| row.len() == names.len() + 1 && is_quoted(&row[0]))
        && below.iter().any(|row| !row[names.len()].is_empty())
        // One quoted cell above two is as likely a title.
        && (names.len() > 1 || below.iter().all(|row| !is_quoted(&row[1])))
}

/// `"2024"` above a bare `17` is a name.
fn take_quoted_as_words(row: &mut Row, cells: &[&str], below: Option<&Vec<&str>>) {
    for (column, (look, raw)) in row.looks.iter_mut().zip(cells).enumerate() {
        let under = below.map(|cells| cells.get(column).copied().unwrap_or_default());
        let is_bare_below = under.is_none_or(|raw| !raw.starts_with('"'));
        if look.is_value() && has_needless_quotes(raw) && is_bare_below {
            *look = Look::Word;
        }
    }
}

fn has_needless_quotes(raw: &str) -> bool {
    inside_quotes(raw)
        .is_some_and(|inside| !inside.contains([',', ';', '|', '\t', ' ', '"', '\n', '\r']))
}

/// Some neighbouring rows, described for `layout` and `footer`.
#[derive(Default)]
pub struct Sample<'a> {
    pub rows: Vec<Row>,
    cells: Vec<Vec<&'a str>>,
    /// Where the line after each starts.
    ends: Vec<usize>,
}

impl<'a> Sample<'a> {
    pub fn new(
        source: Source<'a>,
        span: Span,
        count: usize,
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut sample = Sample::default();
        source.visit(span, |Record { start, cells, follows_blank }| {
            let text = |cell| match options.guard {
                Some(false) => source.content(cell).into_owned(),
                _ => guard::remove(&source.content(cell)).to_owned(),
            };
            let texts: Vec<String> = cells.iter().map(text).collect();
            let looks = texts.iter().map(|text| options.look_of(text, Look::of(text))).collect();
            sample.rows.push(Row { looks, texts, start, follows_blank });
            sample.ends.push(after_line(source.text, cells.last().map_or(start, |cell| cell.end)));
            sample.cells.push(cells.iter().map(|cell| source.raw(cell)).collect());
            sample.rows.len() < count
        })?;
        Ok(sample)
    }
}
