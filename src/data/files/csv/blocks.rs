//! Cuts the rows of a file into blocks that threads can read apart, and finds rows again by position.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::records::{BadQuote, Source, Span};
use crate::data::Result;
use crate::data::files::encoding::count_line_ends;
use crate::kernels::exec::monitor::Monitor;

/// Each block learns its columns' texts anew, so a large file has larger ones.
const BLOCK_BYTES: RangeInclusive<usize> = 1 << 19..=1 << 21;
const BLOCKS: usize = 64;
const TAIL_BYTES: usize = 1 << 11;

/// Whole records.
#[derive(Clone, Debug)]
pub struct Block {
    pub span: Span,
    /// At first this counts blank records too. Once the block is read, it counts only its rows.
    pub rows: usize,
    /// Where a record near its end starts, so that its last rows are found without the others.
    tail: usize,
}

/// The blocks from `start` to the end. Each is scanned from a line start, in the hope that this is
/// not inside quotes, and again if the block before it shows that it was.
pub fn split(
    source: Source,
    start: usize,
    width: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Block>> {
    let length = source.text.len();
    let size = (length / BLOCKS).clamp(*BLOCK_BYTES.start(), *BLOCK_BYTES.end()).max(width * 512);
    let mut guesses = Vec::new();
    let mut at = start;
    while at < length {
        let end = after_line(source.text, at + size);
        guesses.push(at..end);
        at = end;
    }
    let is_large = is_worth_threads(guesses.len());
    let scans = each(guesses, is_large, |guess| (guess.clone(), scan(source, guess)));
    let mut blocks = Vec::new();
    let mut at = start;
    for (guess, scanned) in scans {
        monitor.check()?;
        if at < guess.end {
            let scanned = if at == guess.start { scanned } else { scan(source, at..guess.end) };
            let block = scanned.map_err(|quote| source.explain(quote))?;
            at = block.span.end;
            blocks.push(block);
        }
    }
    Ok(blocks)
}

/// Where the line after the one that holds `position` starts.
pub fn after_line(text: &str, position: usize) -> usize {
    let rest = text.as_bytes().get(position..).unwrap_or_default();
    match memchr::memchr2(b'\n', b'\r', rest) {
        Some(end) => position + end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 },
        None => text.len(),
    }
}

/// The records that start in `span`.
fn scan(source: Source, span: Span) -> std::result::Result<Block, BadQuote> {
    let bytes = &source.text.as_bytes()[span.clone()];
    let near_end = span.end.saturating_sub(TAIL_BYTES).max(span.start);
    if has_plain_quotes(bytes, source.separator) {
        let is_open = !matches!(bytes.last(), Some(b'\n' | b'\r'));
        let rows = count_line_ends(bytes) + usize::from(is_open);
        return Ok(Block { span, rows, tail: after_line(source.text, near_end) });
    }
    let (mut records, mut cells, mut rows) = (source.records(span.start), Vec::new(), 0);
    let mut tail = span.start;
    while records.position() < span.end {
        tail = if records.position() < near_end { records.position() } else { tail };
        cells.clear();
        records.read(&mut cells)?;
        rows += 1;
    }
    Ok(Block { span: span.start..records.position(), rows, tail })
}

/// Whether any quotes are in pairs that start a cell and end on its line, so that lines are records.
fn has_plain_quotes(bytes: &[u8], separator: u8) -> bool {
    let (mut opened, mut closed) = (None, None);
    for at in memchr::memchr_iter(b'"', bytes) {
        if let Some(start) = opened.take() {
            closed = Some(at);
            if memchr::memchr2(b'\n', b'\r', &bytes[start..at]).is_some() {
                return false;
            }
            continue;
        }
        // Straight after a closing quote, it is a doubled one.
        let is_in_place = |before: usize| {
            closed == Some(before) || [separator, b'\n', b'\r'].contains(&bytes[before])
        };
        if !at.checked_sub(1).is_none_or(is_in_place) {
            return false;
        }
        opened = Some(at);
    }
    opened.is_none()
}

/// Where each of the last `count` rows starts, or all the rows if there are fewer.
pub fn last_starts(source: Source, blocks: &[Block], count: usize) -> Result<Vec<usize>> {
    let mut starts = Vec::new();
    for block in blocks.iter().rev() {
        if starts.len() >= count {
            break;
        }
        let tail = block.tail.min(block.span.end);
        for part in [tail..block.span.end, block.span.start..tail] {
            if starts.len() < count {
                starts.extend(row_starts(source, part)?.into_iter().rev());
            }
        }
    }
    starts.truncate(count);
    starts.reverse();
    Ok(starts)
}

/// Where a row starts, once the blocks have been read.
pub fn start_of_row(source: Source, blocks: &[Block], mut row: usize) -> Option<usize> {
    for block in blocks {
        if row < block.rows {
            return row_starts(source, block.span.clone()).ok()?.get(row).copied();
        }
        row -= block.rows;
    }
    None
}

fn row_starts(source: Source, span: Span) -> Result<Vec<usize>> {
    let mut starts = Vec::new();
    source.visit(span, |record| {
        starts.push(record.start);
        true
    })?;
    Ok(starts)
}

pub fn is_worth_threads(blocks: usize) -> bool {
    blocks > 2
}

/// `work` of each item, on all threads if the file is large.
pub fn each<T: Send, R: Send>(
    items: Vec<T>,
    is_large: bool,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if is_large {
        items.into_par_iter().with_max_len(1).map(&work).collect()
    } else {
        items.into_iter().map(work).collect()
    }
}
