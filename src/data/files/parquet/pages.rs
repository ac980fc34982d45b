//! Takes a column's pages apart, within a budget. The parquet crate would trust the size that a page
//! states, and unpack gzip and Brotli without any bound.

use std::io::Read;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::values::Values;
use super::{broken, cut_off};
use crate::data::Result;
use crate::kernels::exec::monitor::Halt;
use crate::syntax::error;

pub struct Pages {
    /// Told that the pages are not compressed, it hands them over as they are.
    packed: SerializedPageReader<Bytes>,
    compression: Compression,
    may_have_gaps: bool,
    /// The most bytes that one page may unpack to.
    budget: f64,
}

pub enum Contents {
    Dictionary(Values),
    /// The values' count takes in the gaps, which `marks` show.
    Data {
        marks: Option<Bytes>,
        values: Values,
    },
}

impl Pages {
    pub fn new(file: &Bytes, chunk: &ColumnChunkMetaData, rows: i64, budget: f64) -> Result<Pages> {
        let as_stored = chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED);
        let packed = as_stored.build().and_then(|as_stored| {
            SerializedPageReader::new(Arc::new(file.clone()), &as_stored, rows as usize, None)
        });
        Ok(Pages {
            packed: packed.map_err(broken)?,
            compression: chunk.compression(),
            may_have_gaps: chunk.column_descr().max_def_level() > 0,
            budget,
        })
    }

    pub fn next_page(&mut self) -> Result<Option<Contents>> {
        let Some(page) = self.packed.get_next_page().map_err(broken)? else { return Ok(None) };
        let (encoding, count) = (page.encoding(), page.num_values() as usize);
        let (marks, bytes) = match page {
            Page::DictionaryPage { buf, .. } => {
                let (bytes, encoding) = (self.unpacked(buf)?, Encoding::PLAIN);
                // Not even a bool takes less than a bit.
                return match count.div_ceil(8) <= bytes.len() {
                    true => Ok(Some(Contents::Dictionary(Values { bytes, encoding, count }))),
                    false => Err(cut_off()),
                };
            }
            Page::DataPage { buf, .. } if !self.may_have_gaps => {
                (Bytes::new(), self.unpacked(buf)?)
            }
            Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
                let mut bytes = self.unpacked(buf)?;
                let length = u32::from_le_bytes(*bytes.first_chunk().ok_or_else(cut_off)?);
                take(&mut bytes, 4)?;
                (take(&mut bytes, length)?, bytes)
            }
            Page::DataPage { .. } => {
                return Err(error!(
                    "this Parquet file marks its gaps in an old way, on whose order programs disagree"
                )
                .hint("read it with the program that wrote it, and write it again"));
            }
            Page::DataPageV2 {
                mut buf,
                def_levels_byte_len,
                rep_levels_byte_len,
                is_compressed,
                ..
            } => {
                take(&mut buf, rep_levels_byte_len)?;
                let marks = take(&mut buf, def_levels_byte_len)?;
                (marks, if is_compressed { self.unpacked(buf)? } else { buf })
            }
        };
        let marks = self.may_have_gaps.then_some(marks);
        Ok(Some(Contents::Data { marks, values: Values { bytes, encoding, count } }))
    }

    fn unpacked(&self, packed: Bytes) -> Result<Bytes> {
        if self.compression == Compression::UNCOMPRESSED {
            return Ok(packed);
        }
        let mut bytes = Vec::new();
        self.unpack(&packed, &mut bytes)?;
        Ok(bytes.into())
    }

    /// Appends to `out`.
    fn unpack(&self, packed: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self.compression {
            _ if packed.is_empty() => Ok(()),
            Compression::SNAPPY => {
                let room = self.room(out, snap::raw::decompress_len(packed).map_err(broken)?)?;
                snap::raw::Decoder::new().decompress(packed, room).map(drop).map_err(broken)
            }
            Compression::GZIP(_) => self.stream(flate2::read::MultiGzDecoder::new(packed), out),
            Compression::BROTLI(_) => {
                self.stream(brotli_decompressor::Decompressor::new(packed, 1 << 16), out)
            }
            #[cfg(not(target_family = "wasm"))]
            Compression::ZSTD(_) => {
                self.stream(zstd::Decoder::with_buffer(packed).map_err(broken)?, out)
            }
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
        from.take((self.budget as u64).saturating_add(1)).read_to_end(out).map_err(broken)?;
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
                other => return other.map(drop).map_err(broken),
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
        Ok(Halt::unless_within(size as f64, self.budget)?)
    }
}

fn take(bytes: &mut Bytes, count: u32) -> Result<Bytes> {
    if count as usize <= bytes.len() { Ok(bytes.split_to(count as usize)) } else { Err(cut_off()) }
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
