//! Opens a workbook of any of the four formats, and reads what calamine leaves to its caller.

use std::io::Cursor;

use calamine::{Data, DataRef, Dimensions, Ods, Reader, SheetType, Sheets, Xls, Xlsb, Xlsx};
use memchr::memmem;

use super::cells::{Style, cell};
use super::sheet::{Entry, address};
use super::{FORMAT, ods};
use crate::data::Result;
use crate::data::files::compression::{is_workbook, member_names, open_zip, read_member};
use crate::data::files::damaged;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error};

pub struct Workbook<'a> {
    book: Sheets<Cursor<&'a [u8]>>,
    survey: Survey,
}

/// What a first look through the parts of an archive shows. It spares most workbooks further passes.
#[derive(Default)]
struct Survey {
    has_formulas: bool,
    has_merged_cells: bool,
    asks_for_calculation: bool,
    ods_sheets: Vec<ods::Extras>,
}

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8], monitor: &dyn Monitor) -> Result<Self> {
        let reader = Cursor::new(bytes);
        if bytes.starts_with(&[0xD0, 0xCF]) {
            let book = Xls::new(reader).map_err(|cause| {
                error!("this is no `.xls` workbook that can be read, or it has a password: {cause}")
                    .hint("open it, and save it as `.xlsx` without a password")
            })?;
            return Ok(Workbook { book: Sheets::Xls(book), survey: Survey::default() });
        } else if !bytes.starts_with(b"PK") {
            return Err(not_a_workbook(bytes));
        }
        let (names, survey) = survey(bytes, monitor)?;
        let has = |ending: &str| names.iter().any(|name| name.ends_with(ending));
        let book = if has("workbook.bin") {
            Sheets::Xlsb(Xlsb::new(reader).map_err(broken)?)
        } else if has("workbook.xml") {
            Sheets::Xlsx(Xlsx::new(reader).map_err(broken)?)
        } else if !survey.ods_sheets.is_empty() {
            Sheets::Ods(Ods::new(reader).map_err(broken)?)
        } else {
            return Err(error!("this is a document, but not a workbook, or it has a password"));
        };
        Ok(Workbook { book, survey })
    }

    /// Without those that are only a chart or a macro.
    pub fn sheets(&self) -> Vec<calamine::Sheet> {
        let sheets = self.book.sheets_metadata().iter();
        sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect()
    }

    pub fn entries(&mut self, sheet: &str, monitor: &dyn Monitor) -> Result<Vec<Entry>> {
        let extras = self.survey.ods_sheets.iter().find(|extras| extras.name == sheet);
        let mut entries = Vec::new();
        let mut keep = |(row, column), value: Data, style: &Style| {
            let code = extras.and_then(|extras| extras.codes.get(&(row, column)));
            let cell = code.cloned().or_else(|| cell(value, style));
            entries.extend(cell.map(|cell| Entry { row, column, cell }));
            monitor.check()
        };
        match &mut self.book {
            Sheets::Xlsx(book) => {
                if self.survey.has_formulas {
                    check_formulas(book, sheet, self.survey.asks_for_calculation, monitor)?;
                }
                let plain = Style::plain(book.has_1904_epoch());
                let mut reader = book.worksheet_cells_reader(sheet).map_err(broken)?;
                let styles: Vec<Style> =
                    reader.styles().iter().map(|style| plain.with(style)).collect();
                while let Some((found, style)) = reader.next_cell_with_style_id().map_err(broken)? {
                    let value = found.get_value().clone().into();
                    keep(found.get_position(), value, styles.get(style).unwrap_or(&plain))?;
                }
            }
            Sheets::Xlsb(book) => {
                let plain = Style::plain(book.has_1904_epoch());
                let mut reader = book.worksheet_cells_reader(sheet).map_err(broken)?;
                while let Some(found) = reader.next_cell().map_err(broken)? {
                    keep(found.get_position(), found.get_value().clone().into(), &plain)?;
                }
            }
            book => {
                let plain =
                    Style::plain(matches!(book, Sheets::Xls(book) if book.has_1904_epoch()));
                let range = book.worksheet_range(sheet).map_err(broken)?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, value) in range.used_cells() {
                    keep((top + row as u32, left + column as u32), value.clone(), &plain)?;
                }
            }
        }
        Ok(entries)
    }

    pub fn merged_ranges(&mut self, sheet: &str) -> Result<Vec<Dimensions>> {
        match &mut self.book {
            Sheets::Xlsx(_) if !self.survey.has_merged_cells => Ok(Vec::new()),
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(sheet).map_err(broken),
            Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(sheet).map_err(broken),
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet).map_err(broken),
            Sheets::Ods(_) => {
                let extras = self.survey.ods_sheets.iter().find(|extras| extras.name == sheet);
                Ok(extras.map_or(Vec::new(), |extras| extras.merged.clone()))
            }
        }
    }
}

/// Unpacks each part once. calamine stops before a part's checksum, and would unpack one of any size.
fn survey(bytes: &[u8], monitor: &dyn Monitor) -> Result<(Vec<String>, Survey)> {
    let mut archive = open_zip(bytes, FORMAT)?;
    if !is_workbook(&archive) {
        return Err(error!("this is a zip archive, not a workbook")
            .hint("`read_csv` reads a text file inside one"));
    }
    let (names, mut survey, mut size) = (member_names(&archive), Survey::default(), 0.0);
    for (index, name) in names.iter().enumerate() {
        let part = read_member(&mut archive, index, FORMAT, monitor)?;
        size += part.len() as f64;
        monitor.reserve(2.0 * size - part.len() as f64)?;
        let has = |marks: &[&str]| {
            marks.iter().any(|mark| memmem::find(&part, mark.as_bytes()).is_some())
        };
        survey.has_formulas |= has(&["</f>", ":f>"]);
        survey.has_merged_cells |= has(&["mergeCell"]);
        survey.asks_for_calculation |= has(&["fullCalcOnLoad=\"1\"", "fullCalcOnLoad=\"true\""]);
        if name == "content.xml" {
            survey.ods_sheets = ods::extras(&part, monitor)?;
        }
    }
    Ok((names, survey))
}

/// A program that writes formulas without calculating them leaves no result, or 0 for each.
fn check_formulas(
    book: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    asks_for_calculation: bool,
    monitor: &dyn Monitor,
) -> Result<()> {
    let refusal = |(row, column), fault: &str| {
        error!("the formula in cell {} {fault}", address(row, column))
            .hint("open the workbook in a spreadsheet program, recalculate it and save it")
    };
    let mut reader = book.worksheet_cells_reader(sheet).map_err(broken)?;
    let (mut first, mut are_all_zero) = (None, true);
    while let Some(record) = reader.next_cell_with_formula_metadata().map_err(broken)? {
        monitor.check()?;
        match record.value {
            _ if record.formula.is_none() => continue,
            DataRef::Empty => return Err(refusal(record.pos, "has no stored result")),
            DataRef::Float(0.0) | DataRef::Int(0) => {}
            DataRef::DateTime(serial) if serial.as_f64() == 0.0 => {}
            _ => are_all_zero = false,
        }
        first = first.or(Some(record.pos));
    }
    match first.filter(|_| are_all_zero && asks_for_calculation) {
        Some(place) => Err(refusal(place, "was never calculated, and its 0 only holds the place")),
        None => Ok(()),
    }
}

fn not_a_workbook(bytes: &[u8]) -> Diagnostic {
    let start = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    error!("this is not a workbook").hint(match start {
        [b'<', ..] => {
            "it is a web page or XML under a workbook's name: open it in a spreadsheet program, \
             and save it as `.xlsx`"
        }
        _ => "`read_excel` reads .xlsx, .xls, .xlsb and .ods, and `read_csv` reads text files",
    })
}

pub(super) fn broken(cause: impl std::fmt::Display) -> Diagnostic {
    damaged(FORMAT, &cause.to_string())
}
