//! Writes a table as one sheet. Text is always a text cell, so it is never run as a formula.

use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::sheet::address;
use crate::data::{Cell, Cells, Result, Table, date};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

const MAX_ROWS: usize = 1_048_575;
const MAX_COLUMNS: usize = 16_384;
/// Excel's number for 1970-01-01.
const EPOCH: f64 = 25_569.0;
/// Excel's number for 1900-03-01. Before that its calendar is wrong or absent.
const FIRST_DAY: f64 = 61.0;
/// Packing more cells than this takes long enough to want stopping.
const LONG_SHEET: usize = 10_000;

type Written = std::result::Result<(), XlsxError>;

pub fn write(table: &Table, monitor: &dyn Monitor) -> Result<Vec<u8>> {
    if table.len() > MAX_ROWS || table.width() > MAX_COLUMNS {
        let size = table.describe();
        return Err(error!(
            "{size} does not fit a sheet of {MAX_ROWS} rows and {MAX_COLUMNS} columns"
        )
        .hint("`write_csv` and `write_parquet` have no such limit"));
    }
    monitor.reserve(table.len() as f64 * table.width() as f64 * 150.0)?;
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let at = |row: u32, column: u16| {
        move |cause| error!("cell {} cannot be written: {cause}", address(row, column.into()))
    };
    for ((name, cells), column) in
        table.iter().map(|(name, column)| (name, column.cells())).zip(0..)
    {
        write_name(sheet, column, name, cells).map_err(at(0, column))?;
        let format = date_format(cells);
        for (cell, row) in cells.iter().zip(1..) {
            monitor.check()?;
            write_cell(sheet, row, column, &cell, &format).map_err(at(row, column))?;
        }
    }
    // A row with nothing in it would be passed over as blank.
    let is_empty =
        |&row: &usize| table.columns().iter().all(|column| column.cells().is_missing(row));
    for row in (0..table.len()).filter(is_empty).map(|row| row as u32 + 1) {
        sheet
            .write_formula(row, 0, Formula::new("=NA()").set_result("#N/A"))
            .map_err(at(row, 0))?;
    }
    let is_long = table.len() * table.width() > LONG_SHEET;
    interrupt::abandonable(is_long, move || workbook.save_to_buffer())
        .map_err(|cause| error!("the workbook cannot be written: {cause}"))
}

/// Also makes the column wide enough for its first cells: Excel shows a date that does not fit as `###`.
fn write_name(sheet: &mut Worksheet, column: u16, name: &str, cells: &Cells) -> Written {
    let widths = cells.iter().take(100).map(|cell| cell.to_text().width());
    let width = widths.fold(name.width(), usize::max).clamp(8, 50) + 2;
    sheet.set_column_width(column, width as f64)?.set_freeze_panes(1, 0)?;
    sheet.write_string_with_format(0, column, name, &Format::new().set_bold()).map(drop)
}

fn date_format(cells: &Cells) -> Format {
    let has_times =
        matches!(cells, Cells::Dates(dates) if dates.iter().any(|d| (d % date::DAY).abs() > 0.0));
    Format::new().set_num_format(if has_times { "yyyy-mm-dd hh:mm:ss" } else { "yyyy-mm-dd" })
}

fn write_cell(
    sheet: &mut Worksheet,
    row: u32,
    column: u16,
    cell: &Cell,
    dates: &Format,
) -> Written {
    match *cell {
        Cell::Number(number) if number.is_nan() => return Ok(()),
        Cell::Number(number) if number.is_finite() => sheet.write_number(row, column, number),
        Cell::Bool(flag) => sheet.write_boolean(row, column, flag),
        Cell::Date(moment) if moment / date::DAY + EPOCH >= FIRST_DAY => {
            sheet.write_number_with_format(row, column, moment / date::DAY + EPOCH, dates)
        }
        _ => sheet.write_string(row, column, cell.to_string()),
    }
    .map(drop)
}
