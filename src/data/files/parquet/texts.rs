//! Columns of texts, to which each row group adds a run.

use parquet::data_type::{ByteArray, ByteArrayType, DataType};

use super::column::Column;
use super::meaning::Meaning;
use crate::data::files::encoding::joined;
use crate::data::{Cells, Result, Run, Texts};
use crate::kernels::exec::room;

impl Column<'_> {
    pub fn strings(&self) -> Result<Cells> {
        let texts = self.pooled::<ByteArrayType>(|bytes: &ByteArray, run| {
            let text = str::from_utf8(bytes.data()).map_err(|_| self.unsupported())?;
            Ok(run.push(&joined(text)))
        })?;
        Ok(Cells::Texts(match self.meaning {
            // Its dictionary has the levels in order, also those that no row has.
            Some(Meaning::Ordered) => {
                let texts = texts.into_coded();
                Texts::category(room::copy_of(texts.codes()), texts.dictionary().clone())
            }
            _ => texts,
        }))
    }

    /// `spell` of each stored value.
    pub fn texts<T: DataType>(
        &self,
        spell: impl Fn(&T::T) -> Result<String> + Sync,
    ) -> Result<Cells> {
        self.pooled::<T>(|value, run| Ok(run.push(&spell(value)?))).map(Cells::Texts)
    }

    /// `add` puts a value's text into a run, and gives its position there.
    fn pooled<T: DataType>(
        &self,
        add: impl Fn(&T::T, &mut Run) -> Result<u32> + Sync,
    ) -> Result<Texts> {
        let (entries, groups) = self.each_group(&|group, cells| {
            let (rows, mut run) = (cells.room_left(), Run::default());
            self.decode::<T, _>(group, cells, Texts::MISSING, |value| add(value, &mut run))?;
            Ok((rows, run.tightened()))
        })?;
        let (sizes, runs): (Vec<usize>, Vec<Run>) = groups.into_iter().unzip();
        Ok(Texts::of_runs(entries, &sizes, runs))
    }
}
