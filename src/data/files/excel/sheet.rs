//! Chooses a sheet, and lists its filled cells.

use calamine::{Dimensions, SheetVisible};

use super::workbook::Workbook;
use crate::data::{Cell, Result, composed};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{error, list_names, plural};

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
    let mut workbook = Workbook::open(bytes, monitor)?;
    let (sheets, is_named) = (workbook.sheets(), sheet.is_some());
    let name = choose(&sheets, sheet)?;
    let mut entries = workbook.entries(&name, monitor)?;
    if entries.is_empty() {
        let names: Vec<&String> = sheets.iter().map(|sheet| &sheet.name).collect();
        return Err(error!("sheet `{name}` is empty")
            .hint(format!("`sheet` chooses among {}", list_names(&names))));
    }
    entries.sort_by_key(|entry| (entry.row, entry.column));
    if !is_named && may_be_a_cover(&entries) {
        let mut others = sheets
            .iter()
            .filter(|sheet| sheet.name != name && sheet.visible == SheetVisible::Visible);
        let is_filled = |other: &&calamine::Sheet| {
            !workbook.entries(&other.name, monitor).is_ok_and(|entries| entries.is_empty())
        };
        if let Some(other) = others.find(is_filled) {
            return Err(error!("sheet `{name}` has only lines of text, so it may be a cover")
                .hint(format!("say which sheet is meant, as in `sheet = {:?}`", other.name)));
        }
    }
    fill_merged(&mut entries, &workbook.merged_ranges(&name)?, monitor)?;
    Ok(entries)
}

/// A merged range keeps its value in its first cell only. It is repeated down the rows that have
/// something else in them; across, a header's cell reaches by itself.
fn fill_merged(
    entries: &mut Vec<Entry>,
    ranges: &[Dimensions],
    monitor: &dyn Monitor,
) -> Result<()> {
    let mut rows: Vec<u32> = entries.iter().map(|entry| entry.row).collect();
    rows.dedup();
    let find = |place| entries.binary_search_by_key(&place, |entry| (entry.row, entry.column));
    let mut copies = Vec::new();
    for &Dimensions { start: (top, column), end: (bottom, _) } in ranges {
        let Ok(first) = find((top, column)) else { continue };
        let below = rows[rows.partition_point(|&row| row <= top)..]
            .iter()
            .take_while(|&&row| row <= bottom);
        let empty = below.filter(|&&row| find((row, column)).is_err());
        copies.extend(empty.map(|&row| Entry { row, column, cell: entries[first].cell.clone() }));
        monitor.check()?;
    }
    if !copies.is_empty() {
        entries.append(&mut copies);
        entries.sort_by_key(|entry| (entry.row, entry.column));
        entries.dedup_by_key(|entry| (entry.row, entry.column));
    }
    Ok(())
}

/// Whether every row is one cell, and most are texts.
fn may_be_a_cover(entries: &[Entry]) -> bool {
    let texts = entries.iter().filter(|entry| matches!(entry.cell, Cell::Text(_))).count();
    entries.windows(2).all(|pair| pair[0].row < pair[1].row) && 2 * texts > entries.len()
}

fn choose(sheets: &[calamine::Sheet], wanted: Option<Sheet>) -> Result<String> {
    let sheets = || sheets.iter();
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

/// `B7`
pub fn address(row: u32, column: u32) -> String {
    let places = std::iter::successors(Some(column), |place| (place / 26).checked_sub(1));
    let letters = places.fold(String::new(), |rest, place| {
        format!("{}{rest}", char::from(b'A' + (place % 26) as u8))
    });
    format!("{letters}{}", u64::from(row) + 1)
}
