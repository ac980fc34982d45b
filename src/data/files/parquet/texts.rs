//! Columns of texts. Where a row group has a dictionary, its cells are read as positions in that.

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type};
use parquet::errors::{ParquetError, Result as ParquetResult};

use super::broken;
use super::column::Column;
use super::meaning::Meaning;
use super::pages::{Pages, Refusal, dictionary_of};
use crate::data::files::encoding::joined;
use crate::data::{Cells, Result, Run, Texts};
use crate::kernels::exec::room;

impl Column<'_> {
    pub fn strings(&self) -> Result<Cells> {
        let code = |bytes: &[u8], run: &mut Run| {
            let text = str::from_utf8(bytes).map_err(|_| self.unsupported())?;
            Ok(run.push(&joined(text)))
        };
        let texts = self.gathered(&|group, cells, run| {
            // An ordered column's dictionary has its levels in order, also those that no row has.
            let entries = dictionary_of(self.pages(group)?).map_err(broken)?;
            let codes: Vec<u32> =
                entries.iter().map(|entry| code(entry, run)).collect::<Result<_>>()?;
            let positions = Positions { pages: self.pages(group)?, count: codes.len() as u32 };
            let code_at = |&position: &i32| Ok(codes[position as usize]);
            // A writer gives its dictionary up once that grows large.
            self.decode::<Int32Type, _>(positions, cells, Texts::MISSING, code_at).or_else(|_| {
                let code_of = |bytes: &ByteArray| code(bytes.data(), run);
                self.decode::<ByteArrayType, _>(self.pages(group)?, cells, Texts::MISSING, code_of)
            })
        })?;
        Ok(Cells::Texts(match self.meaning {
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
        let texts = self.gathered(&|group, cells, run| {
            let code_of = |value: &T::T| Ok(run.push(&spell(value)?));
            self.decode::<T, _>(self.pages(group)?, cells, Texts::MISSING, code_of)
        });
        texts.map(Cells::Texts)
    }

    fn gathered(&self, read_group: &ReadGroup) -> Result<Texts> {
        let mut entries = room::filled(0, self.rows);
        let groups = self.each_group(&mut entries, &|group, cells| {
            let mut run = Run::default();
            read_group(group, cells, &mut run).map(|()| (cells.len(), run.tightened()))
        })?;
        let (sizes, runs): (Vec<usize>, Vec<Run>) = groups.into_iter().unzip();
        Ok(Texts::of_runs(entries, &sizes, runs))
    }
}

/// Fills a row group's cells with the positions of their texts, which it adds to a run.
type ReadGroup<'f> = dyn Fn(usize, &mut [u32], &mut Run) -> Result<()> + Sync + 'f;

/// Pages whose dictionary is replaced by the numbers 0, 1, 2…, so that they decode to positions.
/// A page that does not use the dictionary is an error.
struct Positions {
    pages: Pages,
    count: u32,
}

impl AsRef<Refusal> for Positions {
    fn as_ref(&self) -> &Refusal {
        self.pages.as_ref()
    }
}

impl PageReader for Positions {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let Some(mut page) = self.pages.get_next_page()? else { return Ok(None) };
        if let Page::DictionaryPage { buf, .. } = &mut page {
            *buf = (0..self.count).flat_map(u32::to_le_bytes).collect();
        } else if !matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY)
        {
            return Err(ParquetError::General("a page has no dictionary".into()));
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for Positions {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
