//! PNG and JPEG images, as channel × height × width in 0..1.

use std::io::Cursor;

use ndarray::{ArrayView3, Axis};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{damaged, without_panics};
use crate::data::{Cells, Result, Tensor, tensor};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

const PNG: &str = "PNG image";
const JPEG: &str = "JPEG image";
/// In bytes of samples.
const LONG_DECODING: usize = 1 << 22;

/// An image as its file stores it.
struct Pixels {
    /// Height, width, channels and the bytes of one sample, the most significant first.
    shape: [usize; 4],
    bytes: Vec<u8>,
    /// As EXIF numbers it, if the file says.
    orientation: Option<u16>,
}

/// The format is told from the bytes, whatever the file is called.
pub fn read(bytes: &[u8], monitor: &dyn Monitor) -> Result<Tensor> {
    let pixels = match bytes {
        [0x89, b'P', b'N', b'G', ..] => without_panics(PNG, || read_png(bytes, monitor))?,
        [0xff, 0xd8, ..] => without_panics(JPEG, || read_jpeg(bytes, monitor))?,
        _ => {
            return Err(error!("this is not a PNG or JPEG image")
                .hint("save it as one of those from an image viewer"));
        }
    };
    Ok(pixels.upright())
}

fn read_png(bytes: &[u8], monitor: &dyn Monitor) -> Result<Pixels> {
    let fault = |cause: png::DecodingError| damaged(PNG, &cause.to_string());
    let mut decoder = png::Decoder::new(Cursor::new(bytes.to_vec()));
    // Palettes become colours, and samples of 1, 2 or 4 bits whole bytes.
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(fault)?;
    let ((colors, depth), (width, height)) = (reader.output_color_type(), reader.info().size());
    let shape = [height as usize, width as usize, colors.samples(), depth as usize / 8];
    let mut bytes = allocate(shape, monitor)?;
    interrupt::abandonable(bytes.len() > LONG_DECODING, move || {
        reader.next_frame(&mut bytes).map_err(fault)?;
        let orientation = reader.info().exif_metadata.as_deref().and_then(orientation);
        Ok(Pixels { shape, bytes, orientation })
    })
}

fn read_jpeg(bytes: &[u8], monitor: &dyn Monitor) -> Result<Pixels> {
    let fault = |cause: zune_jpeg::errors::DecodeErrors| damaged(JPEG, cause.to_string().trim());
    // Cameras leave padding between the headers, which a strict decoder would refuse.
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes.to_vec()), options);
    decoder.decode_headers().map_err(fault)?;
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colors = if is_grey { ColorSpace::Luma } else { ColorSpace::RGB };
    // Unless it is strict now, it makes up the part of an image that a short file lacks.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colors));
    let (width, height) = decoder.dimensions().ok_or_else(|| damaged(JPEG, "it has no size"))?;
    let shape = [height, width, colors.num_components(), 1];
    let mut bytes = allocate(shape, monitor)?;
    interrupt::abandonable(bytes.len() > LONG_DECODING, move || {
        decoder.decode_into(&mut bytes).map_err(fault)?;
        Ok(Pixels { shape, bytes, orientation: decoder.exif().and_then(|exif| orientation(exif)) })
    })
}

/// Room for the stored samples, if the budget allows the far larger tensor that they will become.
fn allocate(
    [height, width, channels, depth]: [usize; 4],
    monitor: &dyn Monitor,
) -> Result<Vec<u8>> {
    let cells = tensor::reserve(&[channels, height, width], monitor).map_err(|mut error| {
        error.hints = vec![format!("the image has {width} × {height} pixels; save a smaller copy")];
        error
    })?;
    Ok(vec![0; cells * depth])
}

/// The orientation tag in the first directory of an EXIF block.
fn orientation(exif: &[u8]) -> Option<u16> {
    const TAG: usize = 0x0112;
    const ENTRY_BYTES: usize = 12;
    let number = |at: usize, size: usize| {
        let digits = exif.get(at..)?.get(..size)?.iter().map(|&byte| usize::from(byte));
        let append = |number, digit| number << 8 | digit;
        Some(if exif[0] == b'I' { digits.rev().fold(0, append) } else { digits.fold(0, append) })
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + index * ENTRY_BYTES);
    let entry = entries.find(|&entry| number(entry, 2) == Some(TAG))?;
    number(entry + 8, 2).map(|value| value as u16)
}

impl Pixels {
    fn upright(self) -> Tensor {
        let [height, width, channels, depth] = self.shape;
        let samples: Vec<u16> = (self.bytes.chunks_exact(depth))
            .map(|sample| sample.iter().fold(0, |level, &byte| level << 8 | u16::from(byte)))
            .collect();
        let mut image = ArrayView3::from_shape([height, width, channels], &samples)
            .expect("the shape counts the samples")
            .permuted_axes([2, 0, 1]);
        if matches!(self.orientation, Some(5..=8)) {
            image.swap_axes(1, 2);
        }
        if matches!(self.orientation, Some(3 | 4 | 7 | 8)) {
            image.invert_axis(Axis(1));
        }
        if matches!(self.orientation, Some(2 | 3 | 6 | 7)) {
            image.invert_axis(Axis(2));
        }
        let white = f64::from(if depth == 1 { u8::MAX.into() } else { u16::MAX });
        let level = |(step, &level): (usize, &u16)| {
            interrupt::at_step(step);
            f64::from(level) / white
        };
        let levels = image.iter().enumerate().map(level).collect();
        Tensor::new(image.shape(), Cells::Numbers(levels))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::files::testing::mutations;
    use crate::kernels::exec::monitor::{Strict, Unwatched};

    /// 16 × 8 pixels, red on the left and blue on the right, to be turned clockwise.
    const SIDEWAYS: &[u8] = include_bytes!("../../../tests/images/sideways.jpg");

    /// A grey image of 2 rows, 1 2 3 and 4 5 6, in 16 bits.
    fn grey_png(orientation: u8) -> Vec<u8> {
        let mut info = png::Info::with_size(3, 2);
        info.bit_depth = png::BitDepth::Sixteen;
        let exif = [&b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[orientation, 0, 0, 0]];
        info.exif_metadata = Some(exif.concat().into());
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap();
        writer.write_image_data(&[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6]).unwrap();
        writer.finish().unwrap();
        bytes
    }

    #[test]
    fn every_orientation_is_turned_upright() {
        let upright =
            ["123456", "321654", "654321", "456123", "142536", "415263", "635241", "362514"];
        for (orientation, expected) in (1..).zip(upright) {
            let image = read(&grey_png(orientation), &Unwatched).unwrap();
            let levels = image.numbers().unwrap();
            let digits: String = levels.iter().map(|x| (x * 65535.0).round().to_string()).collect();
            assert_eq!(digits, expected);
            assert_eq!(image.shape(), if orientation < 5 { [1, 2, 3] } else { [1, 3, 2] });
        }
    }

    #[test]
    fn a_photo_has_its_colours_first() {
        let image = read(SIDEWAYS, &Unwatched).unwrap();
        assert_eq!(image.shape(), [3, 16, 8]);
        let halves = image.numbers().unwrap();
        for (half, expected) in halves.chunks(64).zip([1.0, 0.0, 0.0, 0.0, 0.0, 1.0]) {
            assert!(half.iter().all(|level| (level - expected).abs() < 0.02));
        }
    }

    #[test]
    fn short_or_oversized_files_are_errors() {
        for bytes in [SIDEWAYS, &grey_png(1)] {
            let short = read(&bytes[..bytes.len() - 24], &Unwatched).unwrap_err();
            assert!(short.message.contains("damaged"));
            let large = read(bytes, &Strict::with_budget(40.0)).unwrap_err();
            assert!(large.plain_text().contains("save a smaller copy"));
            mutations(bytes, 300).for_each(|bytes| _ = read(&bytes, &Strict::with_budget(1e6)));
        }
    }
}
