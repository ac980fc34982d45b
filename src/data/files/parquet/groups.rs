//! Decodes a column's row groups, each on its own thread, straight into their places.

use std::hint::select_unpredictable;

use parquet::basic::Encoding;
use parquet::data_type::DataType;

use super::broken;
use super::column::Column;
use super::hybrid::{self, Run};
use super::pages::{Contents, Pages};
use super::values::{Take, Values};
use crate::data::Result;
use crate::kernels::exec::parallel;
use crate::kernels::exec::shares::{Share, Shares};
use crate::syntax::Diagnostic;

/// Decoding a cell costs about as much as this many steps of arithmetic.
const CELL_COST: usize = 8;

impl Column<'_> {
    /// `convert` of each stored value.
    pub fn gather<T: DataType, V: Copy + Send + Sync>(
        &self,
        missing: V,
        convert: impl Fn(&T::T) -> Result<V> + Sync,
    ) -> Result<Vec<V>> {
        let decode = |group, cells: &mut Share<V>| {
            self.decode(group, cells, missing, &mut |values, take| {
                values.convert::<T, V>(self.field, &convert, missing, take)
            })
        };
        Ok(self.each_group(&decode)?.0)
    }

    /// The cells that `work` writes for each row group, and what else it gives.
    pub fn each_group<V: Copy + Send, R: Send>(
        &self,
        work: &Work<V, R>,
    ) -> Result<(Vec<V>, Vec<R>)> {
        let groups = self.metadata.row_groups().iter();
        let sizes: Vec<usize> = groups.map(|group| group.num_rows() as usize).collect();
        if sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size)) != Some(self.rows) {
            return Err(self.wrong_length());
        }
        let mut cells = Shares::new(&sizes);
        let work = |(group, mut share)| work(group, &mut share);
        let results = parallel::par_map(cells.each().enumerate(), self.rows * CELL_COST, work)?;
        Ok((cells.join(), results))
    }

    /// Fills `cells` from the pages of one row group. What is in its dictionary is converted once.
    pub fn decode<V: Copy>(
        &self,
        group: usize,
        cells: &mut Share<V>,
        missing: V,
        convert: &mut Convert<V>,
    ) -> Result<()> {
        let group = self.metadata.row_group(group);
        let budget = self.monitor.memory_budget() / 2.0;
        let mut pages = Pages::new(self.bytes, group.column(self.index), group.num_rows(), budget)?;
        let (mut dictionary, mut is_present) = (Vec::new(), Vec::new());
        while let Some(contents) = pages.next_page()? {
            self.monitor.check()?;
            let (marks, mut values) = match contents {
                Contents::Dictionary(values) => {
                    convert(values, &mut |entries| {
                        dictionary.extend_from_slice(entries);
                        Ok(self.monitor.check()?)
                    })?;
                    continue;
                }
                Contents::Data { marks, values } => (marks, values),
            };
            let rows = values.count;
            if rows > cells.room_left() {
                return Err(self.wrong_length());
            }
            if let Some(marks) = marks {
                values.count =
                    read_marks(&marks, rows, &mut is_present).ok_or_else(|| self.garbled())?;
            }
            let present = values.count;
            match values.encoding {
                _ if present == 0 => {}
                Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                    look_up(&values, &dictionary, cells).ok_or_else(|| self.garbled())?;
                }
                _ => convert(values, &mut |batch| {
                    cells.extend(batch.iter().copied());
                    Ok(self.monitor.check()?)
                })?,
            }
            if present < rows {
                cells.grow(rows - present, missing);
                spread(cells.latest(rows), present, &is_present, missing);
            }
        }
        if cells.room_left() == 0 { Ok(()) } else { Err(self.wrong_length()) }
    }

    fn wrong_length(&self) -> Diagnostic {
        broken(format!("column `{}` has the wrong length", self.field.name()))
    }

    fn garbled(&self) -> Diagnostic {
        broken(format!("a page of column `{}` makes no sense", self.field.name()))
    }
}

type Work<'f, V, R> = dyn Fn(usize, &mut Share<V>) -> Result<R> + Sync + 'f;
/// Hands over the cells that some values stand for.
type Convert<'f, V> = dyn FnMut(Values, &mut Take<V>) -> Result<()> + 'f;

/// Decodes a page's definition levels, and counts the rows that have a value.
fn read_marks(marks: &[u8], rows: usize, is_present: &mut Vec<bool>) -> Option<usize> {
    let mut present = 0;
    is_present.clear();
    hybrid::decode(marks, 1, rows, &mut |run| {
        match run {
            Run::Repeated { value, count } => {
                is_present.resize(is_present.len() + count, value == 1);
                present += if value == 1 { count } else { 0 };
            }
            Run::Listed(levels) => {
                is_present.extend(levels.iter().map(|&level| level == 1));
                present += levels.iter().sum::<u32>() as usize;
            }
        }
        Some(())
    })?;
    Some(present)
}

fn look_up<V: Copy>(positions: &Values, dictionary: &[V], cells: &mut Share<V>) -> Option<()> {
    let (&width, packed) = positions.bytes.split_first()?;
    let first = dictionary.first()?;
    hybrid::decode(packed, width.into(), positions.count, &mut |run| {
        let mut is_sound = true;
        match run {
            Run::Repeated { value, count } => {
                _ = cells.grow(count, *dictionary.get(value as usize)?)
            }
            Run::Listed(positions) => cells.extend(positions.iter().map(|&position| {
                *dictionary.get(position as usize).unwrap_or_else(|| {
                    std::hint::cold_path();
                    is_sound = false;
                    first
                })
            })),
        }
        is_sound.then_some(())
    })
}

/// Moves the first `present` cells to the rows that have a value.
fn spread<V: Copy>(cells: &mut [V], mut present: usize, is_present: &[bool], missing: V) {
    for (row, &has_value) in is_present.iter().enumerate().rev() {
        present -= usize::from(has_value);
        cells[row] = select_unpredictable(has_value, cells[present], missing);
    }
}
