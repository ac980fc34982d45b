//! Splits text into records and cells, 64 bytes at a time, and says what a cell holds.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use fearless_simd_macros::simd;

use crate::data::Result;
use crate::data::files::encoding::{joined, line_of};
use crate::data::files::tabular::sample::Place;
use crate::kernels::simd::vectorized;
use crate::syntax::{Diagnostic, error};

/// The windows of 64 bytes whose marks are found at a time.
const STRETCH: usize = 8;

/// Where a cell is in the text, with its quotes and padding.
pub type Span = Range<usize>;

/// A whole file and its separator, which is ASCII.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    pub separator: u8,
    /// A blank line is a row too, as it is in a file of one column.
    pub keeps_blanks: bool,
}

/// A cell whose quotes make no sense, by the position of the first. It is cheap to make, unlike an
/// error with a line number, as a scan from a guessed start may meet many.
#[derive(Clone, Copy, Debug)]
pub enum BadQuote {
    Unclosed(usize),
    TextAfter(usize),
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        Source { text, separator, keeps_blanks: false }
    }

    /// The records from `start`, where one begins.
    pub fn records(self, start: usize) -> Records<'a> {
        let (bytes, separator) = (self.text.as_bytes(), self.separator);
        let ahead = marks_from(bytes, start, separator);
        let (window, marks) = (0, ahead[0]);
        Records {
            bytes,
            separator,
            at: start,
            start,
            window,
            marks,
            ahead,
            has_quoted_lines: false,
        }
    }

    /// Calls `visit` with each record that starts in `range` and is not blank, while it says true.
    pub fn visit(self, range: Span, mut visit: impl FnMut(Record) -> bool) -> Result<()> {
        let mut records = self.records(range.start);
        let (mut cells, mut follows_blank) = (Vec::new(), false);
        while records.position() < range.end {
            let start = records.position();
            cells.clear();
            records.read(&mut cells).map_err(|quote| self.explain(quote))?;
            let is_blank = self.is_blank(&cells);
            if !is_blank && !visit(Record { start, cells: &cells, follows_blank }) {
                break;
            }
            follows_blank = is_blank;
        }
        Ok(())
    }

    /// Whether a record has nothing in it. `""` among bare cells is how a row of missing cells is
    /// told from a blank one.
    #[inline]
    pub fn is_blank(self, cells: &[Span]) -> bool {
        let first = cells.first().and_then(|cell| self.text.as_bytes()[cell.clone()].first());
        if first.is_some_and(u8::is_ascii_alphanumeric) || self.keeps_blanks {
            return false;
        }
        let all_are = |raw: &str| cells.iter().all(|cell| self.raw(cell) == raw);
        all_are("") || cells.len() > 1 && all_are("\"\"")
    }

    /// A cell without its padding, but with its quotes.
    pub fn raw(self, cell: &Span) -> &'a str {
        trimmed(&self.text[cell.clone()])
    }

    pub fn content(self, cell: &Span) -> Cow<'a, str> {
        content(self.raw(cell))
    }

    pub fn line(self, position: usize) -> usize {
        line_of(self.text, position)
    }

    pub fn place(self, position: usize) -> Place {
        Place { unit: "line", number: self.line(position) }
    }

    pub fn explain(self, quote: BadQuote) -> Diagnostic {
        match quote {
            BadQuote::Unclosed(at) => error!("a quote on line {} is never closed", self.line(at)),
            BadQuote::TextAfter(at) => {
                error!("a cell quoted on line {} goes on after its closing quote", self.line(at))
            }
        }
        .hint("end the cell with a quote, and double each quote inside it: \"a 27\"\" screen\"")
        .hint("if quotes in this file are ordinary characters, say `quote = none`")
    }
}

pub struct Record<'r> {
    pub start: usize,
    pub cells: &'r [Span],
    pub follows_blank: bool,
}

/// `str::trim`, with a quick test for the usual cell that has no padding.
#[inline]
pub fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim(),
    }
}

/// What is between the quotes of a trimmed cell, if it has any.
pub fn inside_quotes(raw: &str) -> Option<&str> {
    raw.strip_prefix('"')?.strip_suffix('"')
}

/// What a trimmed cell says. Quotes keep its spaces.
pub fn content(raw: &str) -> Cow<'_, str> {
    match unquoted(raw) {
        Cow::Borrowed(text) => joined(text),
        Cow::Owned(text) => joined(&text).into_owned().into(),
    }
}

/// `content`, for a cell that has nothing to be joined.
#[inline]
pub fn unquoted(raw: &str) -> Cow<'_, str> {
    match inside_quotes(raw) {
        Some(inside) if memchr::memchr(b'"', inside.as_bytes()).is_some() => {
            inside.replace("\"\"", "\"").into()
        }
        inside => inside.unwrap_or(raw).into(),
    }
}

/// A *mark* is a separator, a quote or a line end. Only marks are looked at one by one.
pub struct Records<'a> {
    bytes: &'a [u8],
    separator: u8,
    /// Where the next record starts.
    at: usize,
    /// Where the first record started.
    start: usize,
    /// Bit `i` of `marks` is set if byte `start + 64 * window + i` is a mark that has not been passed.
    window: usize,
    marks: u64,
    /// The marks of the stretch of windows that this one is in.
    ahead: [u64; STRETCH],
    /// Raised by a line end between quotes, for whoever reads the records to lower.
    pub has_quoted_lines: bool,
}

impl Records<'_> {
    pub fn position(&self) -> usize {
        self.at
    }

    /// Appends the cells of the next record.
    #[inline(always)]
    pub fn read(&mut self, cells: &mut Vec<Span>) -> std::result::Result<(), BadQuote> {
        let (first, mut start) = (cells.len(), self.at);
        let (end, byte) = loop {
            let (at, byte) = self.next_mark();
            if byte == self.separator {
                cells.push(start..at);
                start = at + 1;
            } else if byte != b'"' {
                break (at, byte);
            } else if self.bytes[start..at].iter().all(|byte| matches!(byte, b' ' | b'\t')) {
                self.pass_quoted(at)?;
            }
        };
        cells.push(start..end);
        let is_pair = byte == b'\r' && self.bytes.get(end + 1) == Some(&b'\n');
        self.at = self.bytes.len().min(1 + if is_pair { self.next_mark().0 } else { end });
        if self.separator == b' ' {
            drop_empty(cells, first);
        }
        Ok(())
    }

    /// The position and byte of the next mark. The end of the text counts as a line end.
    #[inline(always)]
    fn next_mark(&mut self) -> (usize, u8) {
        while self.marks == 0 {
            self.window += 1;
            let first = self.start + 64 * self.window;
            if first >= self.bytes.len() {
                return (self.bytes.len(), b'\n');
            }
            if self.window.is_multiple_of(STRETCH) {
                self.ahead = marks_from(self.bytes, first, self.separator);
            }
            self.marks = self.ahead[self.window % STRETCH];
        }
        let at = self.start + 64 * self.window + self.marks.trailing_zeros() as usize;
        self.marks &= self.marks - 1;
        (at, self.bytes[at])
    }

    #[inline(always)]
    fn pass_quoted(&mut self, opening: usize) -> std::result::Result<(), BadQuote> {
        let mut has_marks = false;
        let closing = loop {
            match self.next_mark() {
                (at, _) if at == self.bytes.len() => return Err(BadQuote::Unclosed(opening)),
                (at, b'"') if self.bytes.get(at + 1) != Some(&b'"') => break at,
                (_, b'"') => _ = self.next_mark(),
                (_, byte) => self.has_quoted_lines |= byte != self.separator,
            }
            has_marks = true;
        };
        let is_inside = |byte: &&u8| **byte != self.separator && !matches!(byte, b'\n' | b'\r');
        let mut after = self.bytes[closing + 1..].iter().take_while(is_inside);
        // `"Jaws" on video` can only be a bare cell. With marks involved, a quote has gone astray.
        match after.any(|&byte| byte == b'"' || has_marks && !matches!(byte, b' ' | b'\t')) {
            true => Err(BadQuote::TextAfter(opening)),
            false => Ok(()),
        }
    }
}

/// A run of spaces is one separator.
#[cold]
fn drop_empty(cells: &mut Vec<Span>, first: usize) {
    cells.extract_if(first.., |cell| cell.start == cell.end).for_each(drop);
}

#[inline(never)]
fn marks_from(bytes: &[u8], start: usize, separator: u8) -> [u64; STRETCH] {
    let rest = &bytes[start..];
    let mut padded;
    let stretch = match rest.first_chunk() {
        Some(stretch) => stretch,
        None => {
            padded = [b'x'; 64 * STRETCH];
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        }
    };
    vectorized!(simd => find_marks(simd, stretch, separator))
}

#[simd]
fn find_marks<S: Simd>(simd: S, stretch: &[u8; 64 * STRETCH], separator: u8) -> [u64; STRETCH] {
    let mut marks = [0; STRETCH];
    for (marks, window) in marks.iter_mut().zip(stretch.chunks_exact(64)) {
        let bytes = u8x64::from_slice(simd, window);
        let line_ends = bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r');
        *marks = (bytes.simd_eq(separator) | bytes.simd_eq(b'"') | line_ends).to_bitmask();
    }
    marks
}
