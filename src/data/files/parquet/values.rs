//! The values of one page, in any encoding that needs no dictionary, as the parquet crate decodes them.

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::DataType;
use parquet::errors::Result as ParquetResult;
use parquet::schema::types::ColumnDescriptor;

use super::broken;
use crate::data::Result;

/// Few enough to stay in the nearest cache.
const BATCH: usize = 1 << 10;

pub struct Values {
    pub bytes: Bytes,
    pub encoding: Encoding,
    pub count: usize,
}

impl Values {
    pub fn for_batches<T: DataType>(
        self,
        field: &ColumnDescriptor,
        visit: &mut dyn FnMut(&[T::T]) -> Result<()>,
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
        for first in (0..self.count).step_by(BATCH) {
            let wanted = BATCH.min(self.count - first);
            batch.clear();
            reader.read_records(wanted, None, None, &mut batch).map_err(broken)?;
            visit(batch.get(..wanted).ok_or_else(|| broken("a page is cut off"))?)?;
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
