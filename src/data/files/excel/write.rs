//! Writes tables as the sheets of a workbook. Text is always a text cell, so it is never run as a formula.

use foldhash::HashMap;
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Formula, Workbook, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::sheet::address;
use crate::data::{Cell, Cells, Kind, Result, Table, date, number};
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
const LONGEST_NAME: usize = 31;
/// Of a column, in digits. A longer text wraps.
const NARROWEST: usize = 8;
const WIDEST: usize = 100;
/// The most characters that Excel spends on a number without a format. It rounds the rest away.
const GENERAL_DIGITS: usize = 11;

type Written = std::result::Result<(), XlsxError>;

/// There is at least one sheet.
pub fn write(sheets: &[(&str, &Table)], monitor: &dyn Monitor) -> Result<Vec<u8>> {
    check_names(sheets.iter().map(|&(name, _)| name))?;
    let is_too_large = |table: &Table| table.len() > MAX_ROWS || table.width() > MAX_COLUMNS;
    if let Some((_, table)) = sheets.iter().find(|(_, table)| is_too_large(table)) {
        let size = table.describe();
        return Err(error!(
            "{size} does not fit a sheet of {MAX_ROWS} rows and {MAX_COLUMNS} columns"
        )
        .hint("`write_csv` and `write_parquet` have no such limit"));
    }
    let cells: f64 =
        sheets.iter().map(|(_, table)| table.len() as f64 * table.width() as f64).sum();
    monitor.reserve(cells * 150.0)?;
    let failed = |cause| error!("the workbook cannot be written: {cause}");
    let mut workbook = Workbook::new();
    for (name, table) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).map_err(failed)?;
        fill(sheet.set_freeze_panes(1, 0).map_err(failed)?, table, monitor)?;
    }
    interrupt::abandonable(cells > LONG_SHEET as f64, move || workbook.save_to_buffer())
        .map_err(failed)
}

/// Excel would call a workbook with any of these names damaged.
fn check_names<'n>(names: impl Iterator<Item = &'n str>) -> Result<()> {
    let is_banned = |sign: char| sign.is_control() || "\\/?*:[]\u{fffe}\u{ffff}".contains(sign);
    let mut known = HashMap::default();
    for name in names {
        let reason = if let Some(sign) = name.chars().find(|&sign| is_banned(sign)) {
            format!("allows no `{sign}` in one")
        } else if !(1..=LONGEST_NAME).contains(&name.encode_utf16().count()) {
            format!("allows from 1 to {LONGEST_NAME} characters")
        } else if name.starts_with('\'') || name.ends_with('\'') {
            "allows no `'` at either end".to_owned()
        } else if name.eq_ignore_ascii_case("history") {
            "keeps that name for itself".to_owned()
        } else if let Some(other) = known.insert(name.to_lowercase(), name) {
            format!("takes it for the same as `{other}`")
        } else {
            continue;
        };
        return Err(error!("`{name}` cannot be a sheet's name: Excel {reason}")
            .hint("give that field of the record another name"));
    }
    Ok(())
}

fn fill(sheet: &mut Worksheet, table: &Table, monitor: &dyn Monitor) -> Result<()> {
    let title = sheet.name();
    let at = |row: u32, column: u16| {
        let title = &title;
        move |cause| {
            error!("cell {} of `{title}` cannot be written: {cause}", address(row, column.into()))
        }
    };
    for ((name, cells), column) in
        table.iter().map(|(name, column)| (name, column.cells())).zip(0..)
    {
        let style = Style::of(cells);
        write_name(sheet, column, name, cells.kind(), style.width).map_err(at(0, column))?;
        for (cell, row) in cells.iter().zip(1..) {
            monitor.check()?;
            write_cell(sheet, row, column, &cell, style.format.as_ref())
                .map_err(at(row, column))?;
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
    Ok(())
}

/// How a column's cells are shown.
struct Style {
    format: Option<Format>,
    /// In digits. Excel shows a date or a number that does not fit as `###`.
    width: usize,
}

impl Style {
    fn of(cells: &Cells) -> Style {
        let coded = |code: &str| Some(Format::new().set_num_format(code));
        let widths = interrupt::steps(cells.len()).map(|row| text_width(&cells.get(row).to_text()));
        match (cells, widths.max().unwrap_or(0)) {
            (Cells::Dates(dates), width) => {
                let has_times = dates.iter().any(|moment| (moment % date::DAY).abs() > 0.0);
                let code = if has_times { "yyyy-mm-dd hh:mm:ss" } else { "yyyy-mm-dd" };
                Style { format: coded(code), width: width.max(code.len()) }
            }
            (Cells::Numbers(numbers), width) if width > GENERAL_DIGITS => {
                // Without a format, a large amount or an id would read as 1.23457E+11.
                match numbers.iter().all(|&x| !x.is_finite() || number::whole(x).is_some()) {
                    true => Style { format: coded("0"), width },
                    false => Style { format: None, width: GENERAL_DIGITS + 1 },
                }
            }
            (_, width) => {
                Style { format: (width > WIDEST).then(|| Format::new().set_text_wrap()), width }
            }
        }
    }
}

/// In digits, which are narrower than capitals.
fn text_width(text: &str) -> usize {
    let broad = text.chars().filter(|letter| letter.is_uppercase() || "mw@%".contains(*letter));
    text.width() + broad.count().div_ceil(2)
}

fn write_name(sheet: &mut Worksheet, column: u16, name: &str, kind: Kind, width: usize) -> Written {
    // A name stands above its cells, wherever Excel puts those.
    let align = match kind {
        Kind::Number | Kind::Date => FormatAlign::Right,
        Kind::Bool => FormatAlign::Center,
        _ => FormatAlign::Left,
    };
    let format = Format::new().set_bold().set_border_bottom(FormatBorder::Thin).set_align(align);
    let bold_width = text_width(name) + text_width(name) / 8;
    sheet.set_column_width(column, (width.max(bold_width).clamp(NARROWEST, WIDEST) + 2) as f64)?;
    sheet.write_string_with_format(0, column, name, &format).map(drop)
}

fn write_cell(
    sheet: &mut Worksheet,
    row: u32,
    column: u16,
    cell: &Cell,
    format: Option<&Format>,
) -> Written {
    let number = match *cell {
        Cell::Number(number) if number.is_nan() => return Ok(()),
        Cell::Bool(flag) => return sheet.write_boolean(row, column, flag).map(drop),
        Cell::Number(number) => Some(number).filter(|number| number.is_finite()),
        Cell::Date(moment) => Some(moment / date::DAY + EPOCH).filter(|&day| day >= FIRST_DAY),
        _ => None,
    };
    match (number, format) {
        (Some(number), Some(format)) => sheet.write_number_with_format(row, column, number, format),
        (Some(number), None) => sheet.write_number(row, column, number),
        (None, Some(format)) => {
            sheet.write_string_with_format(row, column, cell.to_string(), format)
        }
        (None, None) => sheet.write_string(row, column, cell.to_string()),
    }
    .map(drop)
}
