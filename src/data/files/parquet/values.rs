//! The values of one page, in any encoding that needs no dictionary.

use std::ops::Range;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::DataType;
use parquet::errors::Result as ParquetResult;
use parquet::schema::types::ColumnDescriptor;

use super::{broken, cut_off};
use crate::data::Result;
use crate::kernels::exec::parallel::blocks;

/// Few enough to stay in the nearest cache.
const BATCH: usize = 1 << 10;

/// Takes one batch after another.
pub type Take<'f, V> = dyn FnMut(&[V]) -> Result<()> + 'f;

pub struct Values {
    pub bytes: Bytes,
    pub encoding: Encoding,
    pub count: usize,
}

impl Values {
    pub fn convert<T: DataType, V: Copy>(
        self,
        field: &ColumnDescriptor,
        mut convert: impl FnMut(&T::T) -> Result<V>,
        blank: V,
        take: &mut Take<V>,
    ) -> Result<()> {
        let mut cells = vec![blank; BATCH.min(self.count)];
        self.for_batches::<T>(field, &mut |batch| {
            for (cell, value) in cells.iter_mut().zip(batch) {
                *cell = convert(value)?;
            }
            take(&cells[..batch.len()])
        })
    }

    /// `convert` of where each string is in a plain page, which puts its length before it. The crate
    /// would count a reference to the page for each.
    pub fn convert_strings(
        &self,
        mut convert: impl FnMut(Range<usize>) -> Result<u32>,
        take: &mut Take<u32>,
    ) -> Result<()> {
        let (mut cells, mut end) = (Vec::with_capacity(BATCH), 0);
        for batch in blocks(self.count, BATCH) {
            cells.clear();
            for _ in batch {
                let (&length, rest) = self.bytes[end..].split_first_chunk().ok_or_else(cut_off)?;
                let length =
                    rest.get(..u32::from_le_bytes(length) as usize).ok_or_else(cut_off)?.len();
                end += size_of::<u32>() + length;
                cells.push(convert(end - length..end)?);
            }
            take(&cells)?;
        }
        Ok(())
    }

    fn for_batches<T: DataType>(
        self,
        field: &ColumnDescriptor,
        visit: &mut Take<T::T>,
    ) -> Result<()> {
        // The crate decodes only whole columns, so these pass for one that can have no gaps.
        let column = ColumnDescriptor::new(field.self_type_ptr(), 0, 0, field.path().clone());
        let page = Page::DataPage {
            buf: self.bytes,
            num_values: self.count as u32,
            encoding: self.encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let mut reader = ColumnReaderImpl::<T>::new(column.into(), Box::new(OnePage(Some(page))));
        let mut batch = Vec::new();
        for wanted in blocks(self.count, BATCH).map(|batch| batch.len()) {
            batch.clear();
            reader.read_records(wanted, None, None, &mut batch).map_err(broken)?;
            visit(batch.get(..wanted).ok_or_else(cut_off)?)?;
        }
        Ok(())
    }
}

struct OnePage(Option<Page>);

impl PageReader for OnePage {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        Ok(self.0.as_ref().map(|_| PageMetadata {
            num_rows: None,
            num_levels: None,
            is_dict: false,
        }))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.get_next_page().map(drop)
    }
}

impl Iterator for OnePage {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}
