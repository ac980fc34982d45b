//! Delimited text. Reading goes from the separator (`separator`) to the first rows (`head`), then
//! through blocks of rows on all threads (`blocks`, `columns`), and ends with each column's kind.

mod baskets;
mod blocks;
mod columns;
mod guard;
mod head;
mod records;
mod separator;
mod spellings;
#[cfg(test)]
mod tests;
mod write;

pub use self::baskets::read_baskets;
use self::blocks::Block;
use self::columns::{Column, Reader};
use self::head::{Head, Sample};
use self::records::Source;
pub use self::write::{WriteOptions, write};
pub use super::ReadOptions;
use super::kinds::{self, Context};
use super::{encoding, footer, layout};
use crate::data::{Cells, Kind, Result, Table};
use crate::kernels::exec::monitor::Monitor;

pub fn read(bytes: &[u8], options: &ReadOptions, monitor: &dyn Monitor) -> Result<Table> {
    let text = encoding::decode(bytes, options.encoding.as_deref())?;
    // Old Windows programs end a file with Ctrl-Z.
    let (source, start) = open(text.trim_end_matches('\x1A'), options)?;
    let head = Head::read(source, start, options)?;
    let written = head.names(options);
    let names = layout::unique_names(&written);
    let habit = head.habit(source.separator, options)?;
    let quoted: Vec<bool> = (0..names.len()).map(|column| head.is_quoted_as_text(column)).collect();
    let wanted: Vec<Option<Kind>> = (options.kinds(&names)?.into_iter().zip(&quoted))
        .map(|(kind, quoted)| kind.or(quoted.then_some(Kind::Text)))
        .collect();
    let plans: Vec<_> =
        (0..names.len()).map(|at| head.plan(at, wanted[at], habit, options)).collect();

    let mut blocks = blocks::split(source, head.data_start, names.len(), monitor)?;
    match options.skip_footer {
        Some(count) => drop_last_rows(source, &mut blocks, count)?,
        None => {
            check_notes(source, &blocks, written.iter().filter(|name| !name.is_empty()).count())?
        }
    }
    let columns = Reader { source, options, monitor }.read(&mut blocks, &plans)?;

    let locate_row = &|row| source.place(blocks::start_of_row(source, &blocks, row).unwrap_or(0));
    let finish = |(at, column): (usize, Column)| -> Result<Cells> {
        let mut cells = match column {
            Column::Converted(cells) => cells,
            Column::Spelled(spellings) => kinds::convert(
                spellings.into_texts(&blocks, quoted[at], options, monitor)?,
                &Context { name: &names[at], wanted: wanted[at], habit, options, locate_row },
            )?,
        };
        kinds::clear_marked(&mut cells, options);
        Ok(cells)
    };
    let columns = columns.into_iter().enumerate().collect();
    let columns = blocks::each(columns, blocks::is_worth_threads(blocks.len()), finish);
    let table = layout::assemble(&written, names, columns.into_iter().collect::<Result<_>>()?)?;
    if options.skip_footer.is_none() {
        footer::check_total(&table, locate_row)?;
    }
    Ok(table)
}

/// The text with its separator, and where it starts after the skipped lines.
fn open<'a>(text: &'a str, options: &ReadOptions) -> Result<(Source<'a>, usize)> {
    let declared = separator::declared(text);
    let skipped = options.skip.unwrap_or(0).min(text.len());
    let start = (0..skipped).fold(0, |at, _| blocks::after_line(text, at));
    let start = start.max(declared.map_or(0, |(_, length)| length));
    let separator = match (options.sep, declared) {
        (Some(separator), _) => separator::checked(separator)?,
        (None, Some((separator, _))) => separator,
        (None, None) => separator::detect(text, start),
    };
    Ok((Source { text, separator }, start))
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
    let last = Sample::new(source, start..source.text.len(), footer::SAMPLE)?;
    footer::check_notes(&last.rows, width, &|start| source.place(start))
}
