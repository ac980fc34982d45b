//! Delimited text. Reading goes from the separator (`separator`) to the first rows (`head`), then
//! through blocks of rows on all threads (`blocks`, `columns`), and ends with each column's kind.

mod baskets;
mod blocks;
mod columns;
mod dialects;
mod guard;
mod head;
mod literal;
mod records;
mod separator;
mod short_cells;
mod spellings;
mod strays;
#[cfg(test)]
mod tests;
mod write;
mod written;

use std::borrow::Cow;

pub use self::baskets::read_baskets;
use self::blocks::Block;
use self::columns::{Column, Reader};
use self::head::{Head, Sample};
use self::records::Source;
use self::separator::Parting;
pub use self::write::{WriteOptions, write};
use super::tabular::{Grid, Raw, footer, names};
use super::{Quote, ReadOptions, encoding};
use crate::data::{Kind, Result, Table};
use crate::kernels::exec::monitor::Monitor;

pub fn read(bytes: &[u8], options: &ReadOptions, monitor: &dyn Monitor) -> Result<Table> {
    let text = encoding::decode(bytes, options.encoding.as_deref())?;
    // Old Windows programs end a file with Ctrl-Z.
    let text = text.trim_end_matches('\x1A');
    let is_literal = literal::is_marked(text) && options.skip.is_none();
    let options = if is_literal { &literal::options(options) } else { options };
    let (text, separator, start) = open(text, options)?;
    let mut source = Source::new(&text, separator);
    let head = Head::read(source, start, options)?;
    let names = names::unique_names(&head.names);
    let habit = head.habit(separator, options)?;
    let quoted: Vec<bool> =
        (0..names.len()).map(|at| head.is_quoted_as_text(at, is_literal)).collect();
    let wanted: Vec<Option<Kind>> = (options.kinds(&names)?.into_iter().zip(&quoted))
        .map(|(kind, quoted)| kind.or(quoted.then_some(Kind::Text)))
        .collect();
    let plans: Vec<_> =
        (0..names.len()).map(|at| head.plan(at, wanted[at], habit, options)).collect();

    let mut blocks = blocks::split(source, head.data_start, names.len(), monitor)?;
    match options.skip_footer {
        Some(count) => drop_last_rows(source, &mut blocks, count)?,
        None => {
            check_notes(source, &blocks, head.names.iter().filter(|name| !name.is_empty()).count())?
        }
    }
    if head.takes_blanks_as_gaps {
        // Those after the last value are no rows.
        let end = blocks.last().map_or(0, |block| block.span.end);
        let text = source.text[..end].trim_end();
        source = Source { text, keeps_blanks: true, ..source };
        blocks = blocks::split(source, head.data_start, 1, monitor)?;
    }
    let columns =
        Reader { source, plans: &plans, quoted: &quoted, options, monitor }.read(&mut blocks)?;

    let raw = |column| match column {
        Column::Converted(cells) => Raw::Typed(cells),
        Column::Spelled(spellings) => Raw::Spelled(spellings.into_texts(&blocks)),
    };
    let columns = blocks::each(columns, blocks::is_worth_threads(blocks.len()), raw);
    let locate_row = &|row| source.place(blocks::start_of_row(source, &blocks, row).unwrap_or(0));
    let grid = Grid { written: &head.names, names, wanted, habit, is_literal, options, locate_row };
    grid.finish(columns)
}

/// The text in the one dialect that the reader knows, its separator, and where it starts after the
/// skipped lines.
fn open<'a>(text: &'a str, options: &ReadOptions) -> Result<(Cow<'a, str>, u8, usize)> {
    let start_of = |text: &str| {
        let skipped = options.skip.unwrap_or(0).min(text.len());
        let start = (0..skipped).fold(0, |at, _| blocks::after_line(text, at));
        start.max(separator::declared(text).map_or(0, |(_, length)| length))
    };
    let has_quotes = options.quote != Quote::None;
    let parting = match (options.sep, separator::declared(text)) {
        (Some(separator), _) => Parting::At(separator::checked(separator)?),
        (None, Some((separator, _))) => Parting::At(separator),
        (None, None) if has_quotes => separator::detect(text, start_of(text)),
        (None, None) => separator::detect(&text.replace('"', "'"), start_of(text)),
    };
    let (text, separator) = dialects::normalised(text, parting, has_quotes);
    let start = start_of(&text);
    Ok((text, separator, start))
}

fn drop_last_rows(source: Source, blocks: &mut Vec<Block>, count: usize) -> Result<()> {
    let starts = blocks::last_starts(source, blocks, count)?;
    footer::rows_kept(starts.len(), count)?;
    if let Some(&end) = starts.first() {
        blocks.retain(|block| block.span.start < end);
        blocks.iter_mut().for_each(|block| block.span.end = block.span.end.min(end));
    }
    Ok(())
}

fn check_notes(source: Source, blocks: &[Block], width: usize) -> Result<()> {
    let starts = blocks::last_starts(source, blocks, footer::SAMPLE)?;
    let Some(&start) = starts.first() else { return Ok(()) };
    let last =
        Sample::new(source, start..source.text.len(), footer::SAMPLE, &ReadOptions::default())?;
    footer::check_notes(&last.rows, width, &|start| source.place(start))
}
