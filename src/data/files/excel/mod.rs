//! Excel workbooks. A sheet is laid out as a CSV file is, but its cells have kinds of their own.

mod sheet;
#[cfg(test)]
mod tests;
mod write;

pub use self::sheet::Sheet;
use self::sheet::{Entry, address};
pub use self::write::write;
use super::kinds::{self, Context, Habit};
use super::layout::{self, Look, Place, Row};
use super::{ReadOptions, footer};
use crate::data::parse::is_gap;
use crate::data::parse::numbers::{Mark, evident_mark};
use crate::data::{Cell, Cells, Kind, Result, Table, Texts, tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

/// Without a `sheet`, the first that is not hidden. `sep`, `encoding` and `guard` do not apply.
pub fn read(
    bytes: &[u8],
    sheet: Option<Sheet>,
    options: &ReadOptions,
    monitor: &dyn Monitor,
) -> Result<Table> {
    let mut entries = sheet::entries(bytes, sheet, monitor)?;
    entries.retain(|entry| entry.row as usize >= options.skip.unwrap_or(0));
    let grid = Grid::new(&entries);
    let locate = &|row: usize| Place { unit: "row", number: row + 1 };
    let layout = layout::find(&grid.describe(0, layout::SAMPLE), options, locate)?;
    let header = layout.header.map_or(&[][..], |header| grid.rows[header]);
    let mut written = vec![String::new(); grid.columns.len()];
    for entry in header {
        written[grid.position(entry)] = entry.cell.to_text().trim().to_owned();
    }
    let mut rows = &grid.rows[layout.first_data..];
    rows = &rows[..footer::rows_kept(rows.len(), options.skip_footer.unwrap_or(0))?];
    check_strays(header, rows)?;
    if options.skip_footer.is_none() {
        let first = grid.rows.len() - rows.len().min(footer::SAMPLE);
        footer::check_notes(&grid.describe(first, footer::SAMPLE), header.len(), locate)?;
    }

    tensor::reserve(&[rows.len(), grid.columns.len()], monitor)?;
    let names = layout::unique_names(&written);
    let locate_row = &|row: usize| locate(rows[row][0].row as usize);
    let habit = Habit::Stated(options.mark()?.unwrap_or_else(|| shown_mark(rows)));
    let mut columns = Vec::new();
    for ((&column, name), wanted) in grid.columns.iter().zip(&names).zip(options.kinds(&names)?) {
        monitor.check()?;
        columns.push(convert(rows, column, Context { name, wanted, habit, options, locate_row })?);
    }
    let table = layout::assemble(&written, names, columns)?;
    if options.skip_footer.is_none() {
        footer::check_total(&table, locate_row)?;
    }
    Ok(table)
}

/// The rows and columns that have anything in them, so that empty space costs nothing.
struct Grid<'a> {
    rows: Vec<&'a [Entry]>,
    columns: Vec<u32>,
}

impl<'a> Grid<'a> {
    fn new(entries: &'a [Entry]) -> Self {
        let mut columns: Vec<u32> = entries.iter().map(|entry| entry.column).collect();
        columns.sort_unstable();
        columns.dedup();
        Grid { rows: entries.chunk_by(|a, b| a.row == b.row).collect(), columns }
    }

    fn position(&self, entry: &Entry) -> usize {
        self.columns.partition_point(|&column| column < entry.column)
    }

    /// Up to `count` rows from `first`.
    fn describe(&self, first: usize, count: usize) -> Vec<Row> {
        let rows = self.rows.iter().enumerate().skip(first).take(count);
        let described = rows.map(|(at, entries)| {
            let mut looks = vec![Look::Empty; self.columns.len()];
            entries.iter().for_each(|entry| looks[self.position(entry)] = look(&entry.cell));
            let Entry { row, cell, .. } = &entries[0];
            let follows_blank = at > 0 && self.rows[at - 1][0].row + 1 < *row;
            Row { looks, lead: cell.to_string(), start: *row as usize, follows_blank }
        });
        described.collect()
    }
}

fn look(cell: &Cell) -> Look {
    match cell {
        Cell::Number(number) if number.is_nan() => Look::Gap,
        Cell::Number(number) => Look::Number(*number),
        Cell::Bool(_) => Look::Bool,
        Cell::Date(_) => Look::Date,
        Cell::Text(text) if is_gap(text.trim()) => Look::Gap,
        Cell::Text(_) => Look::Word,
    }
}

/// The decimal mark of numbers that were typed as text: a comma if only that is seen to be one.
fn shown_mark(rows: &[&[Entry]]) -> Mark {
    let cells = rows.iter().take(layout::SAMPLE).copied().flatten();
    let marks: Vec<Mark> = cells
        .filter_map(|entry| match &entry.cell {
            Cell::Text(text) if text.contains(['.', ',']) => evident_mark(text.trim()),
            _ => None,
        })
        .collect();
    if marks.is_empty() || marks.contains(&Mark::Point) { Mark::Point } else { Mark::Comma }
}

/// Refuses a row that has nothing in the table, and only something off to its right.
fn check_strays(header: &[Entry], rows: &[&[Entry]]) -> Result<()> {
    let Some(last) = header.last() else { return Ok(()) };
    match rows.iter().map(|row| &row[0]).find(|entry| entry.column.saturating_sub(1) > last.column)
    {
        Some(Entry { row, column, cell }) => {
            Err(error!("cell {}, {}, is outside the table", address(*row, *column), cell.quoted())
                .hint("clear it in the workbook; `skip_footer` leaves out rows below the table"))
        }
        None => Ok(()),
    }
}

/// Cells of one kind stay as they are. A mixture is settled as the same column of a CSV file would be.
fn convert(rows: &[&[Entry]], column: u32, context: Context) -> Result<Cells> {
    let options = context.options;
    let cell = |row: &&[Entry]| match row.binary_search_by_key(&column, |entry| entry.column) {
        Ok(at) if !matches!(&row[at].cell, Cell::Text(text) if options.calls_missing(text)) => {
            row[at].cell.clone()
        }
        _ => Cell::MISSING,
    };
    let kinds = || rows.iter().filter_map(|row| cell(row).kind());
    let kind = context.wanted.or_else(|| kinds().next()).unwrap_or(Kind::Number);
    let mut cells = Cells::missing(kind, 0);
    if kinds().all(|other| other == kind) {
        rows.iter().for_each(|row| cells.push(cell(row)));
    } else {
        let spell = |cell: Cell| match (cell.kind()?, context.habit) {
            (Kind::Number, Habit::Stated(Mark::Comma)) => {
                Some(cell.to_text().replace('.', ",").into())
            }
            _ => Some(cell.to_text()),
        };
        let texts: Texts = rows.iter().map(cell).map(spell).collect();
        cells = kinds::convert(texts, &context)?;
    }
    kinds::clear_marked(&mut cells, options);
    Ok(cells)
}
