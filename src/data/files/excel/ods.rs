//! What calamine does not tell of an OpenDocument sheet: its merged ranges, and codes as they are shown.

use calamine::Dimensions;
use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};

use super::workbook::broken;
use crate::data::{Cell, Result};
use crate::kernels::exec::monitor::Monitor;

/// What calamine takes for a cell, of which it holds every one up to the last that is filled.
const CELL_BYTES: f64 = 64.0;

#[derive(Default)]
pub struct Extras {
    pub name: String,
    pub merged: Vec<Dimensions>,
    /// Number cells that are shown with leading zeros, by row and column.
    pub codes: HashMap<(u32, u32), Cell>,
}

/// Also asks for the memory that the sheets will take, since a few bytes can repeat a cell without end.
pub fn extras(content: &[u8], monitor: &dyn Monitor) -> Result<Vec<Extras>> {
    let mut reader = quick_xml::Reader::from_reader(content);
    let mut sheets: Vec<Extras> = Vec::new();
    // The rows and columns of the cell that is being read, and whether it holds a number.
    let (mut rows, mut columns, mut is_number) = (0..0, 0..0, false);
    let (mut width, mut earlier_cells, mut cells) = (0, 0.0, 0.0);
    loop {
        monitor.check()?;
        match (reader.read_event().map_err(broken)?, sheets.last_mut()) {
            (Event::Eof, _) => return Ok(sheets),
            (Event::Start(tag) | Event::Empty(tag), sheet) => {
                let count =
                    |name| attribute(&tag, name).and_then(|text| text.parse().ok()).unwrap_or(1);
                match (tag.name().as_ref(), sheet) {
                    ("table:table", _) => {
                        let name = attribute(&tag, "table:name").unwrap_or_default();
                        sheets.push(Extras { name, ..Extras::default() });
                        (rows, width, earlier_cells) = (0..0, 0, cells);
                    }
                    ("table:table-row", _) => {
                        rows = rows.end
                            ..u32::saturating_add(rows.end, count("table:number-rows-repeated"));
                        columns = 0..0;
                    }
                    ("table:table-cell" | "table:covered-table-cell", Some(sheet)) => {
                        columns = columns.end
                            ..u32::saturating_add(
                                columns.end,
                                count("table:number-columns-repeated"),
                            );
                        let kind = attribute(&tag, "office:value-type");
                        is_number = kind.as_deref() == Some("float");
                        if kind.is_some() {
                            width = width.max(columns.end);
                            cells = earlier_cells + f64::from(width) * f64::from(rows.end);
                            monitor.reserve(cells * CELL_BYTES)?;
                        }
                        if let height @ 2.. = count("table:number-rows-spanned") {
                            let bottom = rows.start.saturating_add(height - 1);
                            sheet.merged.push(Dimensions::new(
                                (rows.start, columns.start),
                                (bottom, columns.start),
                            ));
                        }
                    }
                    _ => {}
                }
            }
            (Event::Text(shown), Some(sheet)) if is_number && is_code(&shown) => {
                let places =
                    rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)));
                sheet.codes.extend(places.map(|place| (place, Cell::Text((&*shown).into()))));
            }
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let value =
        tag.try_get_attribute(name).ok()??.normalized_value(quick_xml::XmlVersion::Implicit1_0);
    Some(value.ok()?.into_owned())
}

fn is_code(shown: &str) -> bool {
    shown.len() > 1 && shown.starts_with('0') && shown.bytes().all(|byte| byte.is_ascii_digit())
}
