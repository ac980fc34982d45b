//! Opens a workbook and lists the filled cells of one sheet.

use std::io::{self, Cursor, Read};

use calamine::{CellErrorType, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use jiff::civil::{DateTime, Time};

use crate::data::files::{damaged, without_panics};
use crate::data::parse::dates;
use crate::data::{Cell, Result, composed, date};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error, list_names, plural};

const FORMAT: &str = "workbook";

#[derive(Clone, Debug)]
pub enum Sheet {
    Name(String),
    /// From 0, as all positions are.
    Position(usize),
}

/// A filled cell. Rows and columns count from 0.
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub cell: Cell,
}

/// In order of row, then column.
pub fn entries(bytes: &[u8], sheet: Option<Sheet>, monitor: &dyn Monitor) -> Result<Vec<Entry>> {
    check_archive(bytes, monitor)?;
    without_panics(FORMAT, || {
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(broken)?;
        let is_named = sheet.is_some();
        let name = choose(workbook.sheets_metadata(), sheet)?;
        let names = workbook.sheet_names();
        let mut reader = workbook.worksheet_cells_reader(&name).map_err(broken)?;
        let mut entries = Vec::new();
        while let Some(record) = reader.next_cell_with_formula_metadata().map_err(broken)? {
            monitor.check()?;
            let (row, column) = record.pos;
            if record.formula.is_some() && record.value == DataRef::Empty {
                return Err(error!(
                    "the formula in cell {} has no stored result",
                    address(row, column)
                )
                .hint(
                    "open the workbook in a spreadsheet program and save it, which calculates it",
                ));
            }
            entries.extend(cell(record.value).map(|cell| Entry { row, column, cell }));
        }
        if entries.is_empty() {
            return Err(error!("sheet `{name}` is empty")
                .hint(format!("`sheet` chooses among {}", list_names(&names))));
        }
        drop(reader);
        entries.sort_by_key(|entry| (entry.row, entry.column));
        if !is_named
            && may_be_a_cover(&entries)
            && let Some(other) = other_filled_sheet(&mut workbook, &name)
        {
            return Err(error!("sheet `{name}` has only lines of text, so it may be a cover")
                .hint(format!("say which sheet is meant, as in `sheet = {other:?}`")));
        }
        Ok(entries)
    })
}

/// Whether every row is one cell, and most are texts.
fn may_be_a_cover(entries: &[Entry]) -> bool {
    let texts = entries.iter().filter(|entry| matches!(entry.cell, Cell::Text(_))).count();
    entries.windows(2).all(|pair| pair[0].row < pair[1].row) && 2 * texts > entries.len()
}

fn other_filled_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Option<String> {
    let others = workbook.sheets_metadata().to_vec().into_iter();
    let mut others =
        others.filter(|sheet| sheet.name != name && sheet.visible == SheetVisible::Visible);
    let is_filled = |sheet: &calamine::Sheet| {
        let reader = workbook.worksheet_cells_reader(&sheet.name);
        reader.is_ok_and(|mut reader| matches!(reader.next_cell(), Ok(Some(_))))
    };
    others.find(is_filled).map(|sheet| sheet.name)
}

fn broken(cause: impl std::fmt::Display) -> Diagnostic {
    damaged(FORMAT, &cause.to_string())
}

/// A workbook is a zip archive. Its reader stops before the checksum of a part, and would unpack one
/// of any size, so each part is unpacked once beforehand.
fn check_archive(bytes: &[u8], monitor: &dyn Monitor) -> Result<()> {
    match bytes {
        [b'P', b'K', ..] => {}
        [0xD0, 0xCF, ..] => {
            return Err(error!("this is an old `.xls` workbook, or one with a password")
                .hint("save it again as `.xlsx`, without a password"));
        }
        _ => {
            return Err(
                error!("this is not an `.xlsx` workbook").hint("`read_csv` reads text files")
            );
        }
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
    let mut size = 0;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(broken)?;
        while let step @ 1.. =
            io::copy(&mut part.by_ref().take(1 << 22), &mut io::sink()).map_err(broken)?
        {
            size += step;
            monitor.reserve(size as f64 * 2.0)?;
            monitor.check()?;
        }
    }
    Ok(())
}

fn choose(sheets: &[calamine::Sheet], wanted: Option<Sheet>) -> Result<String> {
    let sheets = || sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<&str> = sheets().map(|sheet| sheet.name.as_str()).collect();
    let position = match wanted {
        None => sheets().position(|sheet| sheet.visible == SheetVisible::Visible).unwrap_or(0),
        Some(Sheet::Position(position)) => position,
        Some(Sheet::Name(name)) => {
            names.iter().position(|known| composed(known) == composed(&name)).ok_or_else(|| {
                error!("this workbook has no sheet `{name}`").choices(&name, "sheets", &names)
            })?
        }
    };
    names.get(position).map(|&name| name.to_owned()).ok_or_else(|| {
        let count = plural(names.len(), "sheet");
        error!("there is no sheet {position}: this workbook has {count}, counted from 0")
            .choices("", "sheets", &names)
    })
}

/// `None` for an empty cell.
fn cell(value: DataRef) -> Option<Cell> {
    let text = |text: &str| (!text.trim().is_empty()).then(|| Cell::Text(text.into()));
    match value {
        DataRef::Empty => None,
        DataRef::Int(number) => Some(Cell::Number(number as f64)),
        DataRef::Float(number) => Some(Cell::Number(number)),
        DataRef::Bool(flag) => Some(Cell::Bool(flag)),
        DataRef::SharedString(string) => text(string),
        DataRef::String(string) | DataRef::DurationIso(string) => text(&string),
        DataRef::DateTime(serial) => Some(moment(serial)),
        DataRef::DateTimeIso(iso) => dates::parse_all(&[&iso], None)
            .map_or_else(|_| text(&iso), |all| Some(Cell::Date(all[0]))),
        DataRef::Error(CellErrorType::NA) => Some(Cell::MISSING),
        DataRef::Error(other) => text(&other.to_string()),
    }
}

/// A duration is a number of days, and a time of day without a date is a text.
fn moment(serial: ExcelDateTime) -> Cell {
    let days = serial.as_f64();
    if serial.is_duration() || !(0.0..2_958_466.0).contains(&days) {
        return Cell::Number(days);
    }
    let clock = (days.fract() * date::DAY).round();
    if days < 1.0 {
        return Cell::Text(
            Time::MIN
                .wrapping_add(jiff::SignedDuration::from_millis(clock as i64))
                .to_string()
                .into(),
        );
    }
    let (year, month, day, hour, ..) = serial.to_ymd_hms_milli();
    // The library has already moved on to the next day if the time rounds up to midnight.
    let clock = if hour == 0 { clock % date::DAY } else { clock };
    let midnight =
        DateTime::new(year as i16, month as i8, day as i8, 0, 0, 0, 0).map(date::from_civil);
    midnight
        .ok()
        .and_then(|midnight| date::checked(midnight + clock).ok())
        .map_or(Cell::Number(days), Cell::Date)
}

/// `B7`
pub fn address(row: u32, column: u32) -> String {
    let places = std::iter::successors(Some(column), |place| (place / 26).checked_sub(1));
    let letters = places.fold(String::new(), |rest, place| {
        format!("{}{rest}", char::from(b'A' + (place % 26) as u8))
    });
    format!("{letters}{}", u64::from(row) + 1)
}
