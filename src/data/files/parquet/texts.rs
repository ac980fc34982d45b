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
use crate::data::{Cells, Names, Result, Text, Texts};
use crate::kernels::exec::room;

impl Column<'_> {
    pub fn strings(&self) -> Result<Cells> {
        let code = |bytes: &[u8], texts: &mut Names| {
            let text = str::from_utf8(bytes).map_err(|_| self.unsupported())?;
            Ok(texts.intern(&joined(text)) as u32)
        };
        let texts = self.coded(&|group, cells, texts| {
            // An ordered column's dictionary has its levels in order, also those that no row has.
            let entries = dictionary_of(self.pages(group)?).map_err(broken)?;
            let codes: Vec<u32> =
                entries.iter().map(|entry| code(entry, texts)).collect::<Result<_>>()?;
            let positions = Positions { pages: self.pages(group)?, count: codes.len() as u32 };
            let code_at = |&position: &i32| Ok(codes[position as usize]);
            // A writer gives its dictionary up once that grows large.
            self.decode::<Int32Type, _>(positions, cells, Texts::MISSING, code_at).or_else(|_| {
                let code_of = |bytes: &ByteArray| code(bytes.data(), texts);
                self.decode::<ByteArrayType, _>(self.pages(group)?, cells, Texts::MISSING, code_of)
            })
        })?;
        Ok(Cells::Texts(match self.meaning {
            Some(Meaning::Ordered) => {
                Texts::category(room::copy_of(texts.codes()), texts.dictionary().clone())
            }
            _ => texts,
        }))
    }

    /// `code` adds a stored value's text to a dictionary, and gives its position.
    pub fn texts<T: DataType>(
        &self,
        code: impl Fn(&T::T, &mut Names) -> Result<usize> + Sync,
    ) -> Result<Cells> {
        let texts = self.coded(&|group, cells, texts| {
            let code_of = |value: &T::T| Ok(code(value, texts)? as u32);
            self.decode::<T, _>(self.pages(group)?, cells, Texts::MISSING, code_of)
        });
        texts.map(Cells::Texts)
    }

    /// Each row group is coded against a dictionary of its own, and those are then made one.
    fn coded(&self, code_group: &CodeGroup) -> Result<Texts> {
        let mut codes = room::filled(0, self.rows);
        let mut dictionaries = self.each_group(&mut codes, &|group, cells| {
            let mut texts = Names::default();
            code_group(group, cells, &mut texts).map(|()| texts)
        })?;
        if dictionaries.len() < 2 {
            return Ok(Texts::coded(codes, dictionaries.pop().unwrap_or_default().into()));
        }
        let entries: Vec<Option<&Text>> =
            room::collect(dictionaries.iter().flat_map(Names::iter).map(Some));
        let merged = Texts::of(&entries);
        let mut rest = merged.codes();
        let recodings: Vec<&[u32]> =
            dictionaries.iter().filter_map(|texts| rest.split_off(..texts.len())).collect();
        self.each_group(&mut codes, &|group, cells| {
            for code in cells {
                *code = recodings[group].get(*code as usize).copied().unwrap_or(Texts::MISSING);
            }
            Ok(())
        })?;
        Ok(merged.with_codes(codes))
    }
}

type CodeGroup<'f> = dyn Fn(usize, &mut [u32], &mut Names) -> Result<()> + Sync + 'f;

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
