//! Program texts and positions in them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Diagnostic, error};

/// With this limit, and few files in a session, 32 bits are enough for an offset.
pub const MAX_PROGRAM_BYTES: usize = 64 << 20;

/// The text of a script file: UTF-8, or as its byte-order mark says.
pub fn decode_program(bytes: &[u8], name: &str) -> Result<String, Diagnostic> {
    if bytes.len() > MAX_PROGRAM_BYTES {
        return Err(error!("`{name}` is too large for a script: the limit is 64 MB")
            .hint("keep data in a file of its own, and read it"));
    }
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if is_damaged {
        let line = text.lines().position(|line| line.contains('\u{FFFD}')).unwrap_or(0) + 1;
        return Err(error!("line {line} of `{name}` is not UTF-8")
            .hint("save the script as UTF-8; in Notepad that is the Encoding box of Save As"));
    }
    Ok(text.into_owned())
}

/// A stretch of program text. Every source of a session has its own range of offsets, so a span
/// also says which source it lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// Whether a cursor at `offset` is inside it or at either end.
    pub fn reaches(self, offset: u32) -> bool {
        (self.start..=self.end).contains(&offset)
    }
}

/// Who wrote a source. Errors point only at what the user can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    User,
    Library,
}

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    pub author: Author,
    offset: u32,
}

/// An expression that stands in a source's comments, as a value in a report's prose does.
pub struct Excerpt {
    /// In bytes.
    pub start: usize,
    /// As long as in the source, but with blanks for what is no code.
    pub code: String,
}

impl Source {
    /// A source that belongs to no session, for looking at text without running it.
    pub fn detached(text: &str) -> Source {
        Source { name: String::new(), text: text.to_owned(), author: Author::User, offset: 0 }
    }

    /// Like `detached`, for a text that has a path.
    pub fn named(name: &str, text: &str) -> Source {
        Source { name: name.to_owned(), ..Source::detached(text) }
    }

    /// The excerpt alone, with the spans that it has here.
    pub(super) fn narrowed(&self, excerpt: &Excerpt) -> Source {
        let (text, offset) = (excerpt.code.clone(), self.offset + excerpt.start as u32);
        Source { name: self.name.clone(), text, author: self.author, offset }
    }

    /// Where a path that this source imports leads.
    pub fn beside(&self, path: &str) -> PathBuf {
        Path::new(&self.name).with_file_name("").join(path)
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span { start: self.offset + bytes.start as u32, end: self.offset + bytes.end as u32 }
    }

    pub fn bytes(&self, span: Span) -> Range<usize> {
        (span.start - self.offset) as usize..(span.end - self.offset) as usize
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[self.bytes(span)]
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        1 + self.text[..self.bytes(span).start].matches('\n').count()
    }

    /// How far the line on which a span starts is indented.
    pub fn indent(&self, span: Span) -> usize {
        let before = &self.text[..self.bytes(span).start];
        let line = before.rsplit('\n').next().unwrap_or(before);
        line.len() - line.trim_start().len()
    }
}

/// Every text that a session has read.
#[derive(Default)]
pub struct Sources(Vec<Rc<Source>>);

impl Sources {
    pub fn add(&mut self, name: &str, text: &str, author: Author) -> Rc<Source> {
        let offset = self.0.last().map_or(0, |last| last.offset + last.text.len() as u32 + 1);
        let source =
            Rc::new(Source { name: name.to_owned(), text: text.to_owned(), author, offset });
        self.0.push(source.clone());
        source
    }

    pub fn containing(&self, span: Span) -> &Rc<Source> {
        &self.0[self.0.partition_point(|source| source.offset <= span.start) - 1]
    }
}
