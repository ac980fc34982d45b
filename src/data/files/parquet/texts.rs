//! Columns of texts, to which each row group adds a run.

use std::borrow::Cow;
use std::ops::Range;

use parquet::basic::Encoding;
use parquet::data_type::{ByteArray, ByteArrayType, DataType};

use super::column::Column;
use super::meaning::Meaning;
use super::values::{Take, Values};
use crate::data::files::encoding::joined;
use crate::data::{Cells, Result, Run, Texts, composed};
use crate::kernels::exec::room;

impl Column<'_> {
    pub fn strings(&self) -> Result<Cells> {
        let texts = self.pooled(&|values, run, take| self.add_strings(values, run, take))?;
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
        let texts = self.pooled(&|values, run, take| {
            values.convert::<T, _>(self.field, |value| Ok(run.push(&spell(value)?)), 0, take)
        });
        texts.map(Cells::Texts)
    }

    fn add_strings(&self, values: Values, run: &mut Run, take: &mut Take<u32>) -> Result<()> {
        let add = |bytes: &[u8], run: &mut Run| {
            Ok(run.push(&joined(str::from_utf8(bytes).map_err(|_| self.unsupported())?)))
        };
        if values.encoding != Encoding::PLAIN {
            let add = |bytes: &ByteArray| add(bytes.data(), run);
            return values.convert::<ByteArrayType, _>(self.field, add, 0, take);
        }
        // Short lengths pass for characters, so one look at the page mostly serves all its texts.
        let page = str::from_utf8(&values.bytes).unwrap_or_default();
        let sound = if let Cow::Borrowed(_) = composed(page) { page } else { "" };
        let add_span = |span: Range<usize>| match sound.get(span.clone()) {
            Some(text) => Ok(run.push(text)),
            None => add(&values.bytes[span], run),
        };
        values.convert_strings(add_span, take)
    }

    fn pooled(&self, add: &Add) -> Result<Texts> {
        let (entries, groups) = self.each_group(&|group, cells| {
            let (rows, mut run) = (cells.room_left(), Run::default());
            self.decode(group, cells, Texts::MISSING, &mut |values, take| {
                add(values, &mut run, take)
            })?;
            Ok((rows, run.tightened()))
        })?;
        let (sizes, runs): (Vec<usize>, Vec<Run>) = groups.into_iter().unzip();
        Ok(Texts::of_runs(entries, &sizes, runs))
    }
}

/// Puts the texts of some values into a run, and hands over their positions there.
type Add<'f> = dyn Fn(Values, &mut Run, &mut Take<u32>) -> Result<()> + Sync + 'f;
