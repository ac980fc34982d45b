//! A folder of Parquet parts as one table, with a column for each folder named like `city=Seoul`.

use std::rc::Rc;

use super::read::{Selection, read_in_zone};
use crate::data::files::ReadOptions;
use crate::data::files::encoding::joined;
use crate::data::files::tabular::kinds::{self, Context, Habit};
use crate::data::files::tabular::sample::Place;
use crate::data::parse::numbers::Mark;
use crate::data::table::stack::stack_rows;
use crate::data::{Cell, Cells, Names, Result, Table, Tensor, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

/// Whether a file or folder of this name holds data. Writers leave markers and checksums beside it.
pub fn is_part(name: &str) -> bool {
    let is_note = [".txt", ".md", ".json", ".crc"].iter().any(|ending| name.ends_with(ending));
    !name.starts_with(['_', '.']) && !is_note || name.contains('=')
}

/// Each path is the names from the folder down to a part, which `load` reads.
pub fn read_parts(
    paths: &[Vec<String>],
    load: impl Fn(&[String]) -> Result<Vec<u8>>,
    selection: &Selection,
    monitor: &dyn Monitor,
) -> Result<Table> {
    let (mut parts, mut zone, mut keys) = (Vec::new(), None, Names::default());
    for path in paths {
        let folders = path[..path.len() - 1].iter().filter_map(|name| name.split_once('='));
        let folders: Vec<(Text, &str)> =
            folders.map(|(key, value)| (unescaped(key), value)).collect();
        let mut own = selection.clone();
        let is_stored = |name: &Text| folders.iter().all(|(key, _)| key != name);
        // One stored column at least must be read, to count the rows.
        own.columns.take_if(|names| {
            names.retain(is_stored);
            names.is_empty()
        });
        let part = load(path).and_then(|bytes| read_in_zone(bytes, &own, &mut zone, monitor));
        let mut part = part.map_err(|error| error.within(format_args!("`{}`", path.join("/"))))?;
        for (key, value) in folders {
            if part.find(&key).is_none() {
                let is_null = value == "__HIVE_DEFAULT_PARTITION__";
                let cell = if is_null { Cell::MISSING } else { Cell::Text(unescaped(value)) };
                part.add(key.clone(), Rc::new(Cells::repeated(cell, part.len()).into()))?;
                keys.insert(key);
            }
        }
        parts.push(Rc::new(part));
    }
    if parts.is_empty() {
        return Err(error!("this folder has no Parquet files"));
    }
    let mut table = stack_rows(&parts, monitor)?;
    for key in keys.iter() {
        if let Some(cells) = spelt_by(table.column(key)?.cells()) {
            table.set(key.clone(), Rc::new(Tensor::from(cells)))?;
        }
    }
    selection.columns.as_ref().map_or(Ok(table.clone()), |names| table.select(names))
}

/// The numbers, dates or bools that the folders' values spell, if they do.
fn spelt_by(values: &Cells) -> Option<Cells> {
    let context = Context {
        name: "",
        wanted: None,
        habit: Habit::Usual(Mark::Point),
        is_literal: true,
        options: &ReadOptions::default(),
        locate_row: &|number| Place { unit: "row", number },
    };
    let texts = values.texts().compacted();
    // In a folder's name `01` is a month far more often than a code.
    let are_digits =
        texts.dictionary().iter().all(|text| text.len() <= 2 && text.parse::<u8>().is_ok());
    let context = Context { wanted: are_digits.then_some(crate::data::Kind::Number), ..context };
    Some(kinds::convert(&texts, &context).ok()??.cells)
}

fn unescaped(name: &str) -> Text {
    joined(&percent_encoding::percent_decode_str(name).decode_utf8_lossy()).into()
}
