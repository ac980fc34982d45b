//! What the first rows of a file show: the names, where the data starts, and how to read each column.

use std::borrow::Cow;

use super::columns::Plan;
use super::guard;
use super::records::{Record, Source, Span, content, inside_quotes};
use crate::data::files::ReadOptions;
use crate::data::files::kinds::Habit;
use crate::data::files::layout::{self, Look, Row};
use crate::data::parse::numbers::{Mark, evident_mark, parse_plain};
use crate::data::parse::{dates, is_gap};
use crate::data::{Kind, Result};

/// Cells are kept trimmed, with their quotes.
pub struct Head<'a> {
    header: Vec<&'a str>,
    /// The filled cells of the first rows of data, column by column.
    samples: Vec<Vec<&'a str>>,
    pub data_start: usize,
}

impl<'a> Head<'a> {
    pub fn read(source: Source<'a>, start: usize, options: &ReadOptions) -> Result<Self> {
        let Sample { mut rows, cells } =
            Sample::new(source, start..source.text.len(), layout::SAMPLE)?;
        for (at, row) in rows.iter_mut().enumerate() {
            take_quoted_as_words(row, &cells[at], cells.get(at + 1));
        }
        let layout = layout::find(&rows, options, &|start| source.place(start))?;
        let header = match layout.header {
            Some(header) => cells[header].clone(),
            None => vec![""; cells.iter().map(Vec::len).max().unwrap_or(0)],
        };
        let sample = |column: usize| {
            let cells =
                cells[layout.first_data..].iter().filter_map(|row| row.get(column).copied());
            cells.filter(|raw| !raw.is_empty()).collect()
        };
        let samples = (0..header.len()).map(sample).collect();
        let data_start = rows.get(layout.first_data).map_or(source.text.len(), |row| row.start);
        Ok(Head { header, samples, data_start })
    }

    /// The names as they are written, some perhaps empty or repeated.
    pub fn names(&self, options: &ReadOptions) -> Vec<String> {
        let name = |raw: &&str| match options.guard {
            Some(false) => content(raw).into_owned(),
            _ => guard::remove(&content(raw)).to_owned(),
        };
        self.header.iter().map(name).collect()
    }

    /// Whether quotes single this column out as text: its name and cells have them without need,
    /// while another name is bare. That is how the writer keeps `"12"` from coming back as a number.
    pub fn is_quoted_as_text(&self, column: usize) -> bool {
        let (name, sample) = (self.header[column], &self.samples[column]);
        let is_quoted = |raw: &&str| inside_quotes(raw).is_some();
        let cells = || sample.iter().filter(|raw| **raw != "NA");
        is_quoted(&name)
            && cells().next().is_some()
            && cells().all(is_quoted)
            && (has_needless_quotes(name) || cells().any(|raw| has_needless_quotes(raw)))
            && self.header.iter().any(|name| !name.is_empty() && !is_quoted(name))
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
        let format = options.date_format.as_deref();
        if format.is_some_and(|format| values().all(|text| dates::fits_format(&text, format))) {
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
}

impl<'a> Sample<'a> {
    pub fn new(source: Source<'a>, span: Span, count: usize) -> Result<Self> {
        let mut sample = Sample::default();
        source.visit(span, |Record { start, cells, follows_blank }| {
            let texts = || cells.iter().map(|cell| source.content(cell));
            let looks = texts().map(|text| Look::of(&text)).collect();
            let lead = texts().find(|text| !text.is_empty()).unwrap_or_default().into_owned();
            sample.rows.push(Row { looks, lead, start, follows_blank });
            sample.cells.push(cells.iter().map(|cell| source.raw(cell)).collect());
            sample.rows.len() < count
        })?;
        Ok(sample)
    }
}
