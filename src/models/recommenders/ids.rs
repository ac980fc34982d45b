//! The users' ids, or the items', and the codes from 0 that stand for them.

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::data::groups::Locator;
use crate::data::storage::are_levels;
use crate::data::{Cells, Datum, Groups, Kind, Stored, Table, Text};
use crate::runtime::Result;
use crate::syntax::{Diagnostic, error};

/// The code of an id that the model has not seen, or of a missing one.
pub const UNKNOWN: u32 = Cells::ABSENT;

pub struct Ids {
    /// The column that they came from.
    pub column: Text,
    /// Distinct and sorted. A code is a position here.
    pub cells: Cells,
    locator: OnceCell<Locator>,
}

impl Ids {
    /// The ids in `cells` and in `more`, with the code of each of `cells`. Neither has gaps.
    pub fn gather(column: &Text, cells: &Cells, more: &[&Cells]) -> Result<(Ids, Vec<u32>)> {
        let mut all = Cow::Borrowed(cells);
        for other in more {
            all.to_mut().extend(other).map_err(|_| {
                let (kind, other) = (cells.kind(), other.kind());
                convert(
                    error!("`{column}` holds {kind}s in one table and {other}s in another"),
                    kind,
                )
            })?;
        }
        let Groups { mut codes, firsts, .. } = Groups::of(&all);
        codes.truncate(cells.len());
        Ok((Ids::new(column.clone(), all.take(&firsts)), codes))
    }

    fn new(column: Text, cells: Cells) -> Ids {
        Ids { column, cells, locator: OnceCell::new() }
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn all_codes(&self) -> Vec<u32> {
        (0..self.len() as u32).collect()
    }

    pub fn quoted(&self, code: u32) -> String {
        self.cells.get(code as usize).quoted()
    }

    /// `UNKNOWN` for a new id.
    pub fn codes(&self, ids: &Cells) -> Result<Vec<u32>> {
        self.locator.get_or_init(|| Locator::new(&self.cells)).locate(ids).ok_or_else(|| {
            let (column, kind) = (&self.column, self.cells.kind());
            convert(
                error!("the model's ids in `{column}` are {kind}s, but got {}s", ids.kind()),
                kind,
            )
        })
    }

    /// A new id is an error. `noun` is "user" or "item".
    pub fn known_codes(&self, ids: &Cells, noun: &str) -> Result<Vec<u32>> {
        let codes = self.codes(ids)?;
        let Some(place) = codes.iter().position(|&code| code == UNKNOWN) else { return Ok(codes) };
        let id = ids.get(place);
        let mut error = error!("the model has not seen the {noun} {}", id.quoted());
        if let Cells::Texts(known) = &self.cells {
            error = error.suggest(&id.to_text(), known.iter().flatten());
        }
        Err(error.hint(format!("`m.{noun}_ids` lists those that it knows")))
    }

    /// A table's column of such ids.
    pub fn column_of<'t>(&self, table: &'t Table) -> Result<&'t Cells> {
        Ok(table.column(&self.column)?.cells())
    }
}

fn convert(error: Diagnostic, wanted: Kind) -> Diagnostic {
    match wanted {
        Kind::Bool => error,
        _ => error.hint(format!("convert them with `{wanted}(…)`")),
    }
}

impl Stored for Ids {
    fn store(&self) -> Datum {
        Datum::record([("column", self.column.store()), ("ids", self.cells.store())])
    }

    fn restore(datum: &Datum) -> Option<Ids> {
        Some(Ids::new(datum.part("column")?, datum.part("ids").filter(are_levels)?))
    }
}
