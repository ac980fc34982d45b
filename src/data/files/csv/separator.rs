//! Finds which character separates the cells, from the first records.

use super::blocks::after_line;
use super::dialects::between_wide_gaps;
use super::head;
use super::records::{Source, Span, inside_quotes};
use crate::data::Result;
use crate::data::files::tabular::layout::{SAMPLE, commonest};
use crate::data::files::tabular::sample::Look;
use crate::syntax::error;

/// Of two that fit equally, the later is chosen: it is the less likely to be part of a cell.
pub const USUAL: [u8; 4] = [b',', b'|', b';', b'\t'];

pub fn checked(separator: char) -> Result<u8> {
    u8::try_from(separator)
        .ok()
        .filter(|byte| {
            byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(byte)
        })
        .ok_or_else(|| {
            error!("{separator:?} cannot separate cells")
                .hint("the usual values of `sep` are \",\", \";\", \"\\t\", \"|\" and \" \"")
        })
}

/// The separator that Excel's first line `sep=;` names, and the length of that line.
pub fn declared(text: &str) -> Option<(u8, usize)> {
    let length = after_line(text, 0);
    match text[..length].trim_end_matches(['\r', '\n']).trim_matches('"').as_bytes() {
        &[b's', b'e', b'p', b'=', separator] => Some((checked(separator.into()).ok()?, length)),
        _ => None,
    }
}

/// What parts the cells of a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Parting {
    /// For a space, any run of spaces and tabs.
    At(u8),
    /// Runs that have a tab, or two spaces or more.
    AtWideGaps,
}

pub fn detect(text: &str, start: usize) -> Parting {
    let mut trials = trials(text, start);
    let most_rows = trials.iter().map(Trial::split_rows).max().unwrap_or(0);
    trials.retain(|trial| trial.is_table() && trial.split_rows() * 2 > most_rows);
    let best = match trials.len() {
        0 | 1 => trials.first(),
        _ => trials.iter().max_by_key(|trial| trial.merit()),
    };
    if best.is_none_or(Trial::may_be_lined_up)
        && let Some(parting) = lined_up(text, start, best.map_or(1, Trial::width))
    {
        return parting;
    }
    Parting::At(match best {
        // A column of decimal commas, from where semicolons separate.
        Some(trial) if trial.source.separator == b',' && trial.is_one_number_a_line() => b';',
        Some(trial) => trial.source.separator,
        None if Trial::new(text, start, b',').is_one_number_a_line() => b';',
        None => b',',
    })
}

/// How white space parts the columns, if it makes an even table of at least `least` of them.
fn lined_up(text: &str, start: usize, least: usize) -> Option<Parting> {
    let end = (0..SAMPLE).fold(start, |at, _| after_line(text, at));
    let sample = &text[start..end];
    let lines = sample.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let widths: Vec<usize> = lines.map(|line| between_wide_gaps(line).len()).collect();
    let is_even = widths.len() > 1 && widths.iter().all(|&width| width == widths[0]);
    let spaced = sample.replace('\t', " ");
    let trial = Trial::new(&spaced, 0, b' ');
    let has_runs = sample.contains("  ") || sample.contains('\t');
    if trial.width() >= least && trial.is_grid(has_runs) && !(is_even && widths[0] >= least.max(2))
    {
        return Some(Parting::At(b' '));
    }
    // Lines far down may have narrower gaps, which plain spaces part as well.
    let is_plain = trial.width() == widths.first().copied().unwrap_or(0) && trial.is_grid(true);
    (is_even && widths[0] >= least.max(2)).then_some(if is_plain {
        Parting::At(b' ')
    } else {
        Parting::AtWideGaps
    })
}

/// Baskets have no header and no width, so the separator is the one found on the most lines.
pub fn detect_in_baskets(text: &str) -> u8 {
    let trials = trials(text, 0);
    let split = |trial: &&Trial| trial.rows.iter().filter(|row| row.len() > 1).count();
    trials.iter().max_by_key(split).map_or(b',', |trial| trial.source.separator)
}

fn trials(text: &str, start: usize) -> Vec<Trial<'_>> {
    let end = (0..4 * SAMPLE).fold(start, |at, _| after_line(text, at));
    let is_present = |&byte: &u8| memchr::memchr(byte, &text.as_bytes()[start..end]).is_some();
    let trials = USUAL.into_iter().filter(is_present).map(|byte| Trial::new(text, start, byte));
    trials.filter(|trial| trial.first < trial.rows.len()).collect()
}

/// The first records as one separator would split them.
struct Trial<'a> {
    source: Source<'a>,
    rows: Vec<Vec<Span>>,
    /// The first row of full width, above which there would be titles.
    first: usize,
}

impl<'a> Trial<'a> {
    fn new(text: &'a str, start: usize, separator: u8) -> Self {
        let (source, mut rows) = (Source::new(text, separator), Vec::new());
        let (mut records, mut cells) = (source.records(start), Vec::new());
        while rows.len() < SAMPLE
            && records.position() < text.len()
            && records.read(&mut cells).is_ok()
        {
            if !source.is_blank(&cells) {
                rows.push(cells.clone());
            }
            cells.clear();
        }
        let widths: Vec<usize> = rows.iter().map(Vec::len).filter(|&width| width > 1).collect();
        let width = commonest(&widths).unwrap_or(2);
        let first = rows.iter().take_while(|row| row.len() < width).count();
        Trial { source, rows, first }
    }

    fn body(&self) -> &[Vec<Span>] {
        &self.rows[self.first..]
    }

    fn split_rows(&self) -> usize {
        self.body().iter().filter(|row| row.len() > 1).count()
    }

    fn is_table(&self) -> bool {
        self.rows[0].len() > 1 || self.split_rows() > 1 && self.split_rows() * 2 > self.body().len()
    }

    /// Few rows left whole, then many rows of one width, then much that reads as values.
    fn merit(&self) -> (isize, usize, usize) {
        let whole_rows = self.body().len() - self.split_rows();
        let even_rows = self.body().iter().filter(|row| row.len() == self.body()[0].len()).count();
        let values = self.body().iter().flatten().filter(|cell| self.look(cell).is_value());
        (-(whole_rows as isize), even_rows, values.map(Span::len).sum())
    }

    /// Whether a name stands alone above lines that are each a number, some with bare commas.
    fn is_one_number_a_line(&self) -> bool {
        let [name, below @ ..] = &self.rows[..] else { return false };
        let line = |row: &Vec<Span>| row[0].start..row[row.len() - 1].end;
        name.len() == 1
            && below.iter().any(|row| row.len() > 1)
            && below.iter().all(|row| matches!(self.look(&line(row)), Look::Number(_) | Look::Gap))
    }

    fn width(&self) -> usize {
        commonest(&self.rows.iter().map(Vec::len).collect::<Vec<_>>()).unwrap_or(0)
    }

    /// Whether it leaves the first line whole, or tabs give rows of different widths or wide gaps in
    /// every one.
    fn may_be_lined_up(&self) -> bool {
        let has_gap = |row: &Vec<Span>| row.iter().any(|cell| self.source.raw(cell).contains("  "));
        match self.source.separator {
            b'\t' => {
                self.rows.iter().any(|row| row.len() != self.rows[0].len()) && !self.has_row_names()
                    || self.rows.iter().all(has_gap)
            }
            _ => self.rows[0].len() == 1 && has_gap(&self.rows[0]),
        }
    }

    /// R writes no name above its quoted row names.
    fn has_row_names(&self) -> bool {
        let raw = |row: &Vec<Span>| row.iter().map(|cell| self.source.raw(cell)).collect();
        head::has_row_names(&self.rows.iter().map(raw).collect::<Vec<_>>())
    }

    /// Spaces are also inside cells, so they separate only where every bare column but one is
    /// numbers; or, if the file `has_runs` of them, where any is.
    fn is_grid(&self, has_runs: bool) -> bool {
        let [names, below @ ..] = &self.rows[..] else { return false };
        let width = names.len() + usize::from(self.has_row_names());
        let fits = |row: &Vec<Span>| {
            let is_apart = |cell: &&Span| {
                self.look(cell) != Look::Word || inside_quotes(self.source.raw(cell)).is_some()
            };
            let least = if has_runs { 1 } else { 2.max(row.len() - 1) };
            row.len() == width
                && width > 1
                && row.iter().filter(is_apart).count() >= least
                && !self.look(&(row[0].start..row[row.len() - 1].end)).is_value()
        };
        !below.is_empty() && below.iter().all(fits)
    }

    fn look(&self, cell: &Span) -> Look {
        Look::of(&self.source.content(cell))
    }
}
