//! Decompresses a column's pages within a budget. The parquet crate would trust the size that a page
//! states, and unpack gzip and Brotli without any bound.

use std::io::Read;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use crate::kernels::exec::monitor::Halt;

pub struct Pages {
    /// Told that the pages are not compressed, it hands them over as they are.
    packed: SerializedPageReader<Bytes>,
    compression: Compression,
    /// The most bytes that one page may unpack to.
    budget: f64,
    refusal: Refusal,
}

/// Says why a page was refused, which the crate's errors could carry only as words.
pub type Refusal = Arc<OnceLock<Halt>>;

impl AsRef<Refusal> for Pages {
    fn as_ref(&self) -> &Refusal {
        &self.refusal
    }
}

impl Pages {
    pub fn new(file: &Bytes, chunk: &ColumnChunkMetaData, rows: i64, budget: f64) -> Result<Pages> {
        let as_stored =
            chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
        let packed =
            SerializedPageReader::new(Arc::new(file.clone()), &as_stored, rows as usize, None)?;
        Ok(Pages { packed, compression: chunk.compression(), budget, refusal: Refusal::default() })
    }

    /// Appends to `out`.
    fn unpack(&self, packed: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self.compression {
            _ if packed.is_empty() => Ok(()),
            Compression::SNAPPY => {
                let room = self.room(out, snap::raw::decompress_len(packed).map_err(general)?)?;
                snap::raw::Decoder::new().decompress(packed, room).map(drop).map_err(general)
            }
            Compression::GZIP(_) => self.stream(flate2::read::MultiGzDecoder::new(packed), out),
            Compression::BROTLI(_) => {
                self.stream(brotli_decompressor::Decompressor::new(packed, 1 << 16), out)
            }
            #[cfg(not(target_family = "wasm"))]
            Compression::ZSTD(_) => self.stream(zstd::Decoder::with_buffer(packed)?, out),
            Compression::LZ4 if packed.starts_with(&[0x04, 0x22, 0x4D, 0x18]) => {
                self.stream(lz4_flex::frame::FrameDecoder::new(packed), out)
            }
            Compression::LZ4 if let Some(blocks) = hadoop_blocks(packed) => {
                blocks.into_iter().try_for_each(|block| self.lz4_block(block, out))
            }
            _ => self.lz4_block(packed, out),
        }
    }

    fn stream(&self, from: impl Read, out: &mut Vec<u8>) -> Result<()> {
        from.take((self.budget as u64).saturating_add(1)).read_to_end(out)?;
        self.admit(out.len())
    }

    /// A block does not say how large it is, so the room doubles until it fits.
    fn lz4_block(&self, packed: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let (start, mut size) = (out.len(), 2 * packed.len() + 64);
        loop {
            let outcome = lz4_flex::block::decompress_into(packed, self.room(out, size)?);
            out.truncate(start + outcome.as_ref().map_or(0, |&length| length));
            match outcome {
                Err(lz4_flex::block::DecompressError::OutputTooSmall { .. }) => size *= 2,
                other => return other.map(drop).map_err(general),
            }
        }
    }

    fn room<'o>(&self, out: &'o mut Vec<u8>, size: usize) -> Result<&'o mut [u8]> {
        let start = out.len();
        self.admit(start + size)?;
        out.resize(start + size, 0);
        Ok(&mut out[start..])
    }

    fn admit(&self, size: usize) -> Result<()> {
        Halt::unless_within(size as f64, self.budget).map_err(|halt| {
            self.refusal.get_or_init(|| halt);
            general("a page is too large")
        })
    }
}

/// Hadoop puts two sizes before each LZ4 block. Older writers gave a bare block the same name.
fn hadoop_blocks(mut packed: &[u8]) -> Option<Vec<&[u8]>> {
    let mut blocks = Vec::new();
    while !packed.is_empty() {
        let (&[_, _, _, _, size @ ..], rest) = packed.split_first_chunk::<8>()?;
        let block;
        (block, packed) = rest.split_at_checked(u32::from_be_bytes(size) as usize)?;
        blocks.push(block);
    }
    Some(blocks)
}

fn general(cause: impl ToString) -> ParquetError {
    ParquetError::General(cause.to_string())
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.packed.get_next_page()? else { return Ok(None) };
        let (buffer, levels) = match &mut page {
            _ if self.compression == Compression::UNCOMPRESSED => return Ok(Some(page)),
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(Some(page)),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        let (levels, packed) =
            buffer.split_at_checked(levels).ok_or_else(|| general("a page is cut off"))?;
        let mut unpacked = levels.to_vec();
        self.unpack(packed, &mut unpacked)?;
        *buffer = unpacked.into();
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.packed.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.packed.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

/// The byte strings of a column's dictionary page, if it starts with one.
pub fn dictionary_of(mut pages: Pages) -> Result<Vec<Bytes>> {
    let Some(Page::DictionaryPage { mut buf, .. }) = pages.get_next_page()? else {
        return Ok(Vec::new());
    };
    let mut entries = Vec::new();
    while let Some((&length, rest)) = buf.split_first_chunk::<4>() {
        let end = 4 + (u32::from_le_bytes(length) as usize).min(rest.len());
        entries.push(buf.split_to(end).slice(4..));
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::data::files::parquet::write;
    use crate::data::files::testing::awkward_table;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::stats::random::Random;

    #[test]
    fn no_codec_unpacks_past_the_budget() {
        let file = Bytes::from(write(&awkward_table(&mut Random::new(1), 1), &Unwatched).unwrap());
        let metadata =
            parquet::file::metadata::ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
        let zeros = vec![0; 200_000];
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&zeros).unwrap();
        let block = lz4_flex::block::compress(&zeros);
        let sizes = [zeros.len(), block.len()].map(|size| (size as u32).to_be_bytes());
        let codecs = [
            (Compression::GZIP(Default::default()), gzip.finish().unwrap()),
            (Compression::SNAPPY, snap::raw::Encoder::new().compress_vec(&zeros).unwrap()),
            (Compression::ZSTD(Default::default()), zstd::encode_all(&zeros[..], 1).unwrap()),
            (Compression::LZ4, [sizes.as_flattened(), &block].concat()),
            (Compression::LZ4_RAW, block),
        ];
        for (compression, packed) in codecs {
            for budget in [1e5, 1e6] {
                let chunk = metadata.row_group(0).column(0);
                let pages = Pages { compression, ..Pages::new(&file, chunk, 1, budget).unwrap() };
                let mut out = Vec::new();
                let is_read = pages.unpack(&packed, &mut out).is_ok() && out == zeros;
                assert_eq!(is_read, budget == 1e6, "{compression}");
                assert!(out.len() as f64 <= budget + 1.0);
            }
        }
    }
}
