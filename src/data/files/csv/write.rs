//! Writes a table as comma-separated text that reads back as the same table.

use std::ops::Range;

use encoding_rs::UTF_8;

use super::blocks::{self, each, is_worth_threads};
use super::check_notes;
use super::head::Head;
use super::records::Source;
use super::separator::{self, Parting};
use super::short_cells::Short;
use super::written::{Column, spell};
use crate::data::files::tabular::sample::Look;
use crate::data::files::tabular::totals;
use crate::data::files::{ReadOptions, encoding};
use crate::data::{Cells, Result, Table};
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
    let blocks = each(starts, is_large, |start| -> Result<Vec<u8>> {
        monitor.check()?;
        Ok(spell_rows(&columns, start..rows.min(start + step)))
    });
    let mut parts = blocks.into_iter().collect::<Result<Vec<_>>>()?;
    let mut header = header(table, &columns, options.guard) + "\n";
    if rows > 0 && needs_mark(table, &columns, &header, &parts) {
        header = header.trim_end_matches('\n').to_owned() + "\r\n";
    }
    let needs_bom =
        || encoding != UTF_8 || !header.is_ascii() || !columns.iter().all(Column::is_ascii);
    if options.bom.unwrap_or_else(|| is_unicode && needs_bom()) {
        header.insert(0, '\u{FEFF}');
    }
    parts.insert(0, header.into_bytes());
    match encoding == UTF_8 {
        true => Ok(parallel::concat(&parts)),
        false => encoding::encode(text_of(&parts), encoding),
    }
}

fn text_of(blocks: &[Vec<u8>]) -> String {
    String::from_utf8(blocks.concat()).expect("every cell is spelt in UTF-8")
}

fn header(table: &Table, columns: &[Column], is_guarded: bool) -> String {
    let names = table.names().iter().zip(columns).map(|(name, column)| {
        spell(name, column.is_quoted_as_text() || Look::of(name).is_value(), is_guarded)
    });
    names.collect::<Vec<_>>().join(",")
}

/// Whether the reader, left to itself, would make another table of the text. There is one block of
/// rows or more. See `literal` for the mark.
fn needs_mark(table: &Table, columns: &[Column], header: &str, blocks: &[Vec<u8>]) -> bool {
    let (start, options) = (header.to_owned() + &text_of(&blocks[..1]), ReadOptions::default());
    let is_head_right = Head::read(Source::new(&start, b','), 0, &options).is_ok_and(|head| {
        head.data_start == header.len()
            && table.names().iter().eq(&head.names)
            && (0..columns.len())
                .all(|at| head.is_quoted_as_text(at, false) == columns[at].is_quoted_as_text())
    });
    let end = text_of(&blocks[blocks.len().saturating_sub(2)..]);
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

/// A batch of rows at a time, whose cells are first spelt column by column.
fn spell_rows(columns: &[Column], rows: Range<usize>) -> Vec<u8> {
    const BATCH_CELLS: usize = 1 << 10;
    /// A word of a short cell holds its comma too.
    const SPAN: usize = size_of::<Short>();
    let (width, mut long) = (columns.len(), String::new());
    let (mut bytes, mut end) = (Vec::with_capacity(8 * rows.len() * width), 0);
    let step = BATCH_CELLS.div_ceil(width).max(16).min(rows.len());
    let mut shorts = vec![Short::EMPTY; step * width];
    for first in rows.clone().step_by(step) {
        let batch = first..rows.end.min(first + step);
        for (at, column) in columns.iter().enumerate() {
            column.spell_short(batch.clone(), shorts[at..].iter_mut().step_by(width));
        }
        bytes.resize(end + SPAN * shorts.len(), 0);
        for (row, shorts) in batch.zip(shorts.chunks_exact(width)) {
            let start = end;
            for (column, short) in columns.iter().zip(shorts) {
                if let Some((word, length)) = short.spelling() {
                    bytes[end..][..SPAN].copy_from_slice(word);
                    end += length;
                } else {
                    let text = column.spell_long(row, &mut long).as_bytes();
                    bytes.resize(bytes.len() + text.len(), 0);
                    bytes[end..][..text.len()].copy_from_slice(text);
                    end += text.len();
                }
                bytes[end] = b',';
                end += 1;
            }
            // A row of nothing but commas would be passed over as blank.
            if end - start == width {
                let filler = if columns[0].is_quoted_as_text() { b"NA" } else { b"\"\"" };
                bytes[start..][..2].copy_from_slice(filler);
                bytes[start + 2..end + 2].fill(b',');
                end += 2;
            }
            bytes[end - 1] = b'\n';
        }
    }
    bytes.truncate(end);
    bytes
}
