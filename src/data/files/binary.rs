//! Cells as machines hold them, which is how NumPy's and PyTorch's files do too.

use crate::data::number::MISSING;
use crate::data::{Cells, Result};
use crate::syntax::error;

#[derive(Clone, Copy)]
pub struct Format {
    pub element: Element,
    /// In bytes: 1, 2, 4 or 8.
    pub size: usize,
    pub is_big_endian: bool,
}

#[derive(Clone, Copy)]
pub enum Element {
    Bool,
    Float,
    /// The upper half of a 32-bit float.
    BrainFloat,
    Signed,
    Unsigned,
}

impl Format {
    pub fn numbers(self, data: &[u8]) -> Result<Vec<f64>> {
        match self.size {
            1 => self.numbers_of::<1>(data),
            2 => self.numbers_of::<2>(data),
            4 => self.numbers_of::<4>(data),
            _ => self.numbers_of::<8>(data),
        }
    }

    /// What `numbers` gave, as cells of the format's kind.
    pub fn cells(self, numbers: Vec<f64>) -> Cells {
        match self.element {
            Element::Bool => Cells::Bools(numbers.iter().map(|&flag| Some(flag != 0.0)).collect()),
            _ => Cells::Numbers(numbers),
        }
    }

    fn numbers_of<const SIZE: usize>(self, data: &[u8]) -> Result<Vec<f64>> {
        let Format { element, is_big_endian, .. } = self;
        let spare_bits = 64 - 8 * SIZE;
        let words = data.as_chunks::<SIZE>().0.iter().map(|cell| {
            let mut word = [0; 8];
            word[..SIZE].copy_from_slice(cell);
            if is_big_endian {
                u64::from_be_bytes(word) >> spare_bits
            } else {
                u64::from_le_bytes(word)
            }
        });
        let exact = |whole: i128| match whole.unsigned_abs() <= 1 << 53 {
            true => Ok(whole as i64 as f64),
            false => Err(error!("{whole} is past 2^53, where numbers no longer keep every digit")
                .hint(
                    "in Python, convert the array with `.astype(float)` if rounding is harmless",
                )),
        };
        match element {
            Element::Float => Ok(words.map(float::<SIZE>).collect()),
            Element::BrainFloat => Ok(words.map(|word| float::<4>(word << 16)).collect()),
            Element::Signed => words
                .map(|word| exact(((word << spare_bits) as i64 >> spare_bits).into()))
                .collect(),
            Element::Unsigned | Element::Bool => words.map(|word| exact(word.into())).collect(),
        }
    }
}

fn float<const SIZE: usize>(bits: u64) -> f64 {
    let number = match SIZE {
        2 => half(bits as u16),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    if number.is_nan() { MISSING } else { number }
}

/// An IEEE 754 float of 16 bits.
pub(super) fn half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3FF);
    let size = match i32::from(bits >> 10 & 0x1F) {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => MISSING,
        exponent => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}
