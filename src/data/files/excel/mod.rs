//! Workbooks: .xlsx, .xls, .xlsb and .ods. A sheet is laid out as a CSV file is, but its cells have kinds of their own.

mod cells;
mod ods;
mod sheet;
#[cfg(test)]
mod tests;
mod workbook;
mod write;

pub use self::sheet::Sheet;
use self::sheet::{Entry, address};
use self::workbook::Workbook;
pub use self::write::write;
use super::tabular::kinds::Habit;
use super::tabular::sample::{Look, Place, Row};
use super::tabular::{Grid, Raw, footer, layout, names};
use super::{ReadOptions, without_panics};
use crate::data::parse::numbers::{Mark, evident_mark};
use crate::data::parse::{dates, is_gap};
use crate::data::{Cell, Cells, Kind, Result, Table, Text, tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

const FORMAT: &str = "workbook";

pub fn sheet_names(bytes: &[u8], monitor: &dyn Monitor) -> Result<Vec<Text>> {
    let sheets = without_panics(FORMAT, || Ok(Workbook::open(bytes, monitor)?.sheets()))?;
    Ok(sheets.iter().map(|sheet| super::encoding::joined(&sheet.name).into()).collect())
}

/// Without a `sheet`, the first that is not hidden. `sep`, `quote`, `encoding` and `guard` do not apply.
pub fn read(
    bytes: &[u8],
    sheet: Option<Sheet>,
    options: &ReadOptions,
    monitor: &dyn Monitor,
) -> Result<Table> {
    let mut entries = without_panics(FORMAT, || sheet::entries(bytes, sheet, monitor))?;
    entries.retain(|entry| entry.row as usize >= options.skip.unwrap_or(0));
    let filled = Filled::new(&entries);
    let locate = &|row: usize| Place { unit: "row", number: row + 1 };
    let layout = layout::find(&filled.describe(0, layout::SAMPLE, options), options, locate)?;
    let header = &filled.rows[layout.header.clone()];
    let mut rows = filled.rows[layout.header.end..].to_vec();
    rows.truncate(footer::rows_kept(rows.len(), options.skip_footer.unwrap_or(0))?);
    check_strays(header, &rows)?;
    if options.skip_footer.is_none() {
        let last = filled.describe(
            filled.rows.len() - rows.len().min(footer::SAMPLE),
            footer::SAMPLE,
            options,
        );
        let named = layout.names.iter().filter(|name| !name.is_empty()).count();
        footer::check_notes(&last, named, locate)?;
    }
    let mut numbers: Vec<u32> = rows.iter().map(|row| row[0].row).collect();
    if filled.columns.len() == 1 {
        (numbers, rows) = with_blank_rows(header.last().map(|row| row[0].row + 1), &rows);
    }

    tensor::reserve(&[rows.len(), filled.columns.len()], monitor)?;
    let mut written = layout.names;
    written.resize(filled.columns.len(), String::new());
    let names = names::unique_names(&written);
    let wanted = options.kinds(&names)?;
    let mark = options.mark()?.unwrap_or_else(|| shown_mark(&rows));
    let mut columns = Vec::new();
    for (&column, &wanted) in filled.columns.iter().zip(&wanted) {
        monitor.check()?;
        columns.push(raw_column(&rows, column, wanted, mark, options));
    }
    let (habit, locate_row) = (Habit::Stated(mark), &|row: usize| locate(numbers[row] as usize));
    // A number cell is a number, whatever it looks like.
    Grid { written: &written, names, wanted, habit, is_literal: true, options, locate_row }
        .finish(columns)
}

/// In a sheet of one column, a blank row is an empty cell. Gives each row's number too.
fn with_blank_rows<'a>(first: Option<u32>, rows: &[&'a [Entry]]) -> (Vec<u32>, Vec<&'a [Entry]>) {
    let Some((top, bottom)) = rows.first().zip(rows.last()) else { return Default::default() };
    let numbers: Vec<u32> = (first.unwrap_or(top[0].row)..=bottom[0].row).collect();
    let mut all = vec![&[][..]; numbers.len()];
    rows.iter().for_each(|row| all[(row[0].row - numbers[0]) as usize] = row);
    (numbers, all)
}

/// The rows and columns that have anything in them, so that empty space costs nothing.
struct Filled<'a> {
    rows: Vec<&'a [Entry]>,
    columns: Vec<u32>,
}

impl<'a> Filled<'a> {
    fn new(entries: &'a [Entry]) -> Self {
        let mut columns: Vec<u32> = entries.iter().map(|entry| entry.column).collect();
        columns.sort_unstable();
        columns.dedup();
        Filled { rows: entries.chunk_by(|a, b| a.row == b.row).collect(), columns }
    }

    fn position(&self, entry: &Entry) -> usize {
        self.columns.partition_point(|&column| column < entry.column)
    }

    /// Up to `count` rows from `first`.
    fn describe(&self, first: usize, count: usize, options: &ReadOptions) -> Vec<Row> {
        let rows = self.rows.iter().enumerate().skip(first).take(count);
        let described = rows.map(|(at, entries)| {
            let mut looks = vec![Look::Empty; self.columns.len()];
            let mut texts = vec![String::new(); self.columns.len()];
            for entry in *entries {
                let (at, text) = (self.position(entry), entry.cell.to_string());
                (looks[at], texts[at]) = (options.look_of(&text, look(&entry.cell)), text);
            }
            let row = &entries[0].row;
            let follows_blank = at > 0 && self.rows[at - 1][0].row + 1 < *row;
            Row { looks, texts, start: *row as usize, follows_blank }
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
fn check_strays(header: &[&[Entry]], rows: &[&[Entry]]) -> Result<()> {
    let named = header.iter().copied().flatten();
    let Some(last) = named.max_by_key(|entry| entry.column) else { return Ok(()) };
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
fn raw_column(
    rows: &[&[Entry]],
    column: u32,
    wanted: Option<Kind>,
    mark: Mark,
    options: &ReadOptions,
) -> Raw {
    let is_marker = |text: &str| text == "#N/A" || options.calls_missing(text);
    let cell = |row: &&[Entry]| match row.binary_search_by_key(&column, |entry| entry.column) {
        Ok(at) if !matches!(&row[at].cell, Cell::Text(text) if is_marker(text)) => {
            row[at].cell.clone()
        }
        _ => Cell::MISSING,
    };
    let kinds = || rows.iter().filter_map(|row| cell(row).kind());
    let kind = wanted.or_else(|| kinds().next()).unwrap_or(Kind::Number);
    let fits_format = |cell: Cell| {
        let fits =
            |format: &String| cell.kind().is_none() || dates::fits_format(&cell.to_text(), format);
        kind != Kind::Date && options.dates.format.as_ref().is_some_and(fits)
    };
    if kinds().all(|other| other == kind) && !rows.iter().map(cell).all(fits_format) {
        let mut cells = Cells::missing(kind, 0);
        rows.iter().for_each(|row| cells.push(cell(row)));
        return Raw::Typed(cells);
    }
    let spell = |cell: Cell| match (cell.kind()?, mark) {
        (Kind::Number, Mark::Comma) => Some(cell.to_text().replace('.', ",").into()),
        _ => Some(cell.to_text()),
    };
    Raw::Spelled(rows.iter().map(cell).map(spell).collect())
}
