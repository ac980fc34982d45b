//! Decodes a column's row groups, each on its own thread, straight into their places.

use std::hint::select_unpredictable;

use parquet::column::page::PageReader;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::DataType;

use super::column::Column;
use super::pages::{Pages, Refusal};
use super::{BATCH, broken};
use crate::data::Result;
use crate::kernels::exec::{parallel, room};
use crate::syntax::Diagnostic;

/// Decoding a cell costs about as much as this many steps of arithmetic.
const CELL_COST: usize = 8;

impl Column<'_> {
    /// `convert` of each stored value.
    pub fn gather<T: DataType, V: Copy + Default + Send + Sync>(
        &self,
        missing: V,
        convert: impl Fn(&T::T) -> Result<V> + Sync,
    ) -> Result<Vec<V>> {
        let mut cells = room::filled(V::default(), self.rows);
        self.each_group(&mut cells, &|group, part| {
            self.decode::<T, V>(self.pages(group)?, part, missing, &convert)
        })?;
        Ok(cells)
    }

    /// Calls `work` with each row group's number and its part of `cells`.
    pub fn each_group<V: Send, R: Send>(
        &self,
        cells: &mut [V],
        work: &(dyn Fn(usize, &mut [V]) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        let groups = self.metadata.row_groups().iter();
        let sizes: Vec<usize> = groups.map(|group| group.num_rows() as usize).collect();
        if sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size)) != Some(self.rows) {
            return Err(self.wrong_length());
        }
        let parts = parallel::cut(cells, &sizes).enumerate();
        parallel::par_map(parts, self.rows * CELL_COST, |(group, part)| work(group, part))
    }

    pub fn pages(&self, group: usize) -> Result<Pages> {
        let group = self.metadata.row_group(group);
        let budget = self.monitor.memory_budget() / 2.0;
        Pages::new(self.bytes, group.column(self.index), group.num_rows(), budget).map_err(broken)
    }

    /// Fills `cells` from the pages of one row group.
    pub fn decode<T: DataType, V: Copy>(
        &self,
        pages: impl PageReader + AsRef<Refusal> + 'static,
        mut cells: &mut [V],
        missing: V,
        mut convert: impl FnMut(&T::T) -> Result<V>,
    ) -> Result<()> {
        let refusal = pages.as_ref().clone();
        let failure = |cause| refusal.get().map_or_else(|| broken(cause), |&halt| halt.into());
        let mut reader = ColumnReaderImpl::<T>::new(self.field.clone(), Box::new(pages));
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        loop {
            self.monitor.check()?;
            levels.clear();
            values.clear();
            let (count, ..) = reader
                .read_records(BATCH, Some(&mut levels), None, &mut values)
                .map_err(failure)?;
            if count == 0 {
                return if cells.is_empty() { Ok(()) } else { Err(self.wrong_length()) };
            }
            let batch = cells.split_off_mut(..count).ok_or_else(|| self.wrong_length())?;
            for (cell, value) in batch.iter_mut().zip(&values) {
                *cell = convert(value)?;
            }
            if values.len() < count {
                spread(batch, values.len(), &levels, missing);
            }
        }
    }

    fn wrong_length(&self) -> Diagnostic {
        broken(format!("column `{}` has the wrong length", self.field.name()))
    }
}

/// Moves the first `present` cells to the rows whose definition level is 1.
fn spread<V: Copy>(cells: &mut [V], mut present: usize, levels: &[i16], missing: V) {
    for (row, &level) in levels.iter().enumerate().rev() {
        present -= usize::from(level == 1);
        cells[row] = select_unpredictable(level == 1, cells[present], missing);
    }
}
