//! NumPy's `.npy` files of numbers or bools.

use std::io::Read;

use ndarray::{ArrayD, ShapeBuilder};

use super::binary::{Element, Format};
use crate::data::tensor::{self, show_shape};
use crate::data::{Cells, Result, Tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::room;
use crate::syntax::{Diagnostic, error};

const MAGIC: &[u8] = b"\x93NUMPY";

/// The bytes that are converted at a time, and the most that a header may have.
const STRETCH: u64 = 1 << 18;

/// From a `file` of `length` bytes, which is never in memory beside its numbers. An array without
/// axes gives a vector of one cell.
pub fn read(mut file: impl Read, length: u64, monitor: &dyn Monitor) -> Result<Tensor> {
    let mut read_more = |bytes: &mut Vec<u8>| {
        let count = file.by_ref().take(STRETCH).read_to_end(bytes);
        count.map_err(|cause| error!("it cannot be read: {cause}"))
    };
    let mut opening = Vec::new();
    read_more(&mut opening)?;
    let rest = opening
        .strip_prefix(MAGIC)
        .ok_or_else(|| error!("this is not a NumPy `.npy` file").hint("`numpy.save` writes one"))?;
    let (header, data) = split_header(rest).ok_or_else(|| damaged("its header cannot be read"))?;
    let (element, size) = header.element()?;
    let needed = header.shape.iter().fold(size as f64, |bytes, &length| bytes * length as f64);
    let present = length.saturating_sub((opening.len() - data.len()) as u64);
    if needed != present as f64 {
        let shape = show_shape(&header.shape);
        return Err(damaged(&format!("{shape} cells take {needed} bytes, but it has {present}")));
    }
    let count = tensor::reserve(&header.shape, monitor)?;
    let format = Format { element, size, is_big_endian: header.descr.starts_with('>') };
    let (mut numbers, mut pending) = (Vec::with_capacity(count), data.to_vec());
    while numbers.len() < count {
        monitor.check()?;
        if read_more(&mut pending)? == 0 && pending.len() < size {
            return Err(damaged("it was cut short while it was read"));
        }
        let whole = (pending.len() / size).min(count - numbers.len()) * size;
        numbers.extend(format.numbers(&pending[..whole])?);
        pending.drain(..whole);
    }
    let cells = format.cells(header.in_row_order(numbers)?);
    Ok(Tensor::new(&header.shape, cells))
}

pub fn write(tensor: &Tensor) -> Result<Vec<u8>> {
    match tensor.cells() {
        Cells::Numbers(numbers) => {
            let mut bytes = preamble("<f8", tensor.shape());
            room::ask::<f64>(numbers.len());
            bytes.reserve(numbers.len() * 8);
            bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
            Ok(bytes)
        }
        Cells::Bools(flags) if flags.contains(&None) => {
            Err(error!("NumPy's bools cannot be missing, and some of these are")
                .hint("multiply by 1 to write them as numbers"))
        }
        Cells::Bools(flags) => {
            let mut bytes = preamble("|b1", tensor.shape());
            room::ask::<u8>(flags.len());
            bytes.extend(flags.iter().map(|&flag| u8::from(flag == Some(true))));
            Ok(bytes)
        }
        _ => Err(error!("a `.npy` file holds numbers or bools, not {}", tensor.describe())
            .hint("`save` keeps any value")),
    }
}

fn preamble(descr: &str, shape: &[usize]) -> Vec<u8> {
    let lengths: String = shape.iter().map(|length| format!("{length},")).collect();
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({lengths}), }}");
    // The data starts at a multiple of 64 bytes.
    let start = MAGIC.len() + 4;
    let width = (start + header.len() + 1).next_multiple_of(64) - start - 1;
    let header = format!("{header:width$}\n");
    [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat()
}

fn damaged(cause: &str) -> Diagnostic {
    super::damaged("`.npy` file", cause)
}

struct Header<'a> {
    descr: &'a str,
    is_fortran: bool,
    shape: Vec<usize>,
}

/// The header is a Python dictionary of three keys.
fn split_header(bytes: &[u8]) -> Option<(Header<'_>, &[u8])> {
    let (length, rest) = match *bytes {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    let header = str::from_utf8(header).ok()?;
    let value = |key: &str| Some(header.split_once(key)?.1.split_once(':')?.1.trim_start());
    let lengths = value("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
    let lengths = lengths.filter(|length| !length.is_empty());
    let shape: Vec<usize> =
        lengths.map(|length| length.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
    let header = Header {
        descr: value("descr")?.split(['\'', '"']).find(|part| !part.is_empty())?,
        is_fortran: value("fortran_order")?.starts_with("True"),
        shape: if shape.is_empty() { vec![1] } else { shape },
    };
    Some((header, data))
}

impl Header<'_> {
    /// What a cell is, and its size in bytes.
    fn element(&self) -> Result<(Element, usize)> {
        match self.descr.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
            b"b1" => Ok((Element::Bool, 1)),
            [b'f', size @ (b'2' | b'4' | b'8')] => Ok((Element::Float, (size - b'0').into())),
            [kind @ (b'i' | b'u'), size @ (b'1' | b'2' | b'4' | b'8')] => {
                let element = if *kind == b'i' { Element::Signed } else { Element::Unsigned };
                Ok((element, (size - b'0').into()))
            }
            _ => Err(error!("this array holds neither real numbers nor bools")
                .hint("in Python, convert it with `.astype(float)`, or write a CSV file")),
        }
    }

    fn in_row_order(&self, numbers: Vec<f64>) -> Result<Vec<f64>> {
        if !self.is_fortran {
            return Ok(numbers);
        }
        let array = ArrayD::from_shape_vec(self.shape.clone().f(), numbers);
        Ok(array.map_err(|_| damaged("its shape is impossible"))?.iter().copied().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::files::testing::mutations;
    use crate::data::number::MISSING;
    use crate::kernels::exec::monitor::Unwatched;

    fn read(bytes: &[u8]) -> Result<Tensor> {
        super::read(bytes, bytes.len() as u64, &Unwatched)
    }

    fn numbers(descr: &str, data: &[u8]) -> Result<Vec<f64>> {
        let count = data.len() / descr[2..].parse::<usize>().unwrap();
        let tensor = read(&[&preamble(descr, &[count]), data].concat())?;
        Ok(tensor.numbers()?.into_owned())
    }

    #[test]
    fn reads_each_type_and_byte_order() {
        assert_eq!(numbers(">i2", &[0xFF, 0xFE, 1, 0]).unwrap(), [-2.0, 256.0]);
        assert_eq!(numbers("|u1", &[200]).unwrap(), [200.0]);
        assert_eq!(numbers("<f2", &[0, 0xBE]).unwrap(), [-1.5]);
        assert_eq!(numbers(">f4", &1.5f32.to_be_bytes()).unwrap(), [1.5]);
        assert_eq!(
            numbers("<f8", &f64::NAN.to_le_bytes()).unwrap()[0].to_bits(),
            MISSING.to_bits()
        );
        assert!(numbers("<u8", &[0xFF; 8]).unwrap_err().message.contains("2^53"));
        assert!(numbers("<c8", &[0; 8]).is_err());
    }

    #[test]
    fn reads_a_file_of_several_stretches() {
        let long: Tensor = (0..STRETCH as usize / 3).collect();
        assert!(read(&write(&long).unwrap()).unwrap().equals(&long));
    }

    #[test]
    fn turns_fortran_order_round() {
        let mut bytes = [&preamble("|u1", &[2, 3])[..], &[0, 3, 1, 4, 2, 5]].concat();
        let at = bytes.windows(5).position(|word| word == b"False").unwrap();
        bytes[at..at + 5].copy_from_slice(b"True ");
        let tensor = read(&bytes).unwrap();
        assert_eq!(*tensor.numbers().unwrap(), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    }

    #[test]
    fn round_trips_and_survives_damage() {
        let matrix = Tensor::new(&[2, 2], Cells::Numbers(vec![0.1, MISSING, -1e300, 4.0]));
        for tensor in [matrix, [true, false].into_iter().collect(), Vec::new().into()] {
            let bytes = write(&tensor).unwrap();
            assert!(read(&bytes).unwrap().equals(&tensor));
            assert!(read(&bytes[..bytes.len() - 1]).is_err());
            mutations(&bytes, 2000).for_each(|bytes| drop(read(&bytes)));
        }
    }
}
