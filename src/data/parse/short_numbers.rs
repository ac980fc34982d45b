//! Reads many plain numbers of up to eight characters at once. Each is one 64-bit word, worked on
//! without a branch, so that the compiler can put several in a vector.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::numbers::Mark;
use crate::kernels::simd::vectorized;

/// A word with 1 in each byte.
const EACH: u64 = u64::MAX / 255;
/// A word that is no number.
const REFUSED: u64 = u64::MAX;

/// Fills `out` with the number in each cell of `bytes`, or with NaN where that takes a closer look.
/// Without a `mark`, only whole numbers are read.
#[inline(always)]
pub fn parse_short(
    bytes: &[u8],
    mut cells: impl Iterator<Item = Range<usize>>,
    mark: Option<Mark>,
    out: &mut [f64],
) {
    let marks = mark.map_or(0, |mark| EACH * u64::from(mark as u8 ^ b'0'));
    let mut words = [REFUSED; 64];
    for out in out.chunks_mut(words.len()) {
        for ((sign, word), cell) in out.iter_mut().zip(&mut words).zip(&mut cells) {
            (*sign, *word) = load(bytes, cell).unwrap_or((1.0, REFUSED));
        }
        vectorized!(simd => multiply(simd, out, &words, marks));
    }
}

/// A cell's sign, and its other characters less `'0'`, moved up so that zeros come before them.
#[inline(always)]
fn load(bytes: &[u8], cell: Range<usize>) -> Option<(f64, u64)> {
    let window: &[u8; 9] = bytes.get(cell.start..)?.first_chunk()?;
    let sign = usize::from(window[0] == b'-');
    let word = u64::from_le_bytes(*window[sign..].first_chunk()?) ^ (EACH * u64::from(b'0'));
    let spare = (cell.start + sign + 8).wrapping_sub(cell.end);
    let has_leading_zero = (word as u16).swap_bytes() < 10;
    (spare < 8 && !has_leading_zero).then(|| ([1.0, -1.0][sign], word << (8 * spare)))
}

#[simd]
fn multiply<S: Simd>(_simd: S, signs: &mut [f64], words: &[u64], marks: u64) {
    for (sign, &word) in signs.iter_mut().zip(words) {
        *sign *= value(word, marks);
    }
}

#[inline(always)]
fn value(word: u64, marks: u64) -> f64 {
    // 1 in each byte that is no digit. There may be one such, the mark.
    let others = ((word.wrapping_add(EACH * 0x76) | word) >> 7) & EACH;
    let mark = (others << 8).wrapping_sub(others);
    let before = if others == 0 { 0 } else { others - 1 };
    let is_number =
        (others & before | (word ^ marks) & mark == 0) & (word != marks << 56 || marks == 0);
    let digits = (word & before) << 8 | word & !(before | mark);
    // A 1 in the mark's place spells the power of ten. Both are exact, so the quotient is rounded once.
    let scale = eight_digits(if others == 0 { 1 << 56 } else { others });
    if is_number { eight_digits(digits) / scale } else { f64::NAN }
}

/// The number whose digits are the bytes of `word`, lowest byte first.
#[inline(always)]
fn eight_digits(word: u64) -> f64 {
    const WHOLE: f64 = (1u64 << 52) as f64;
    let pairs = word.wrapping_mul(10).wrapping_add(word >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    let whole = (fours & 0xFFFF) * 10_000 + (fours >> 32);
    // The same as `whole as f64`, for which most processors have no vector instruction.
    f64::from_bits(WHOLE.to_bits() | whole) - WHOLE
}
