//! Cells whose spelling fits in one word. It is copied whole, and the next cell overwrites its unused
//! bytes, since any step that depended on its length would be a branch that cannot be predicted.

use std::hint::select_unpredictable;

const WORD: usize = size_of::<u128>();
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// A spelling, with its length in the last byte.
#[derive(Clone, Copy)]
pub struct Short([u8; WORD]);

impl Short {
    pub const EMPTY: Short = Short([0; WORD]);
    /// Stands for a cell that has to be spelt apart.
    pub const TOO_LONG: Short = Short([u8::MAX; WORD]);

    pub fn of_text(text: &str) -> Short {
        if text.len() >= WORD {
            return Short::TOO_LONG;
        }
        let mut bytes = [text.len() as u8; WORD];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Short(bytes)
    }

    /// What `write_number` spells, if that is at most eight digits and six decimals. No other digits
    /// that few read back as this number.
    #[inline(always)]
    pub fn of_number(number: f64) -> Short {
        let size = number.abs();
        if !(1e-4..1e8).contains(&size) & (size != 0.0) {
            return Short::TOO_LONG;
        }
        let whole = size as i64;
        let digits = eight_digits(whole as u32);
        let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
        let mut word = u128::from((digits | ZEROS) >> (8 * leading_zeros));
        let mut length = 8 - leading_zeros;
        if whole as f64 != size {
            let millionths = (size * 1e6 + 0.5) as i64;
            if millionths as f64 / 1e6 != size {
                return Short::TOO_LONG;
            }
            // The point takes the place of a leading zero.
            let decimals = eight_digits(10 * (millionths - 1_000_000 * whole) as u32);
            let pointed = (decimals | ZEROS) ^ u64::from(b'0' ^ b'.');
            word |= u128::from(pointed) << (8 * length);
            length += 8 - decimals.leading_zeros() as usize / 8;
        }
        let signed = (word << 8 | u128::from(b'-'), length + 1);
        let (word, length) = select_unpredictable(number < 0.0, signed, (word, length));
        Short((word & u128::MAX >> 8 | (length as u128) << 120).to_le_bytes())
    }

    /// The word and how many of its bytes count.
    #[inline(always)]
    pub fn spelling(&self) -> Option<(&[u8; WORD], usize)> {
        let length = usize::from(self.0[WORD - 1]);
        (length < WORD).then_some((&self.0, length))
    }
}

/// The digits of a number below 10⁸ as the bytes of a word, the first in the lowest.
#[inline(always)]
fn eight_digits(number: u32) -> u64 {
    static FOUR_DIGITS: [u32; 10_000] = {
        let (mut table, mut n) = ([0; 10_000], 0);
        while n < 10_000 {
            table[n as usize] =
                (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
            n += 1;
        }
        table
    };
    let four = |digits: u32| u64::from(FOUR_DIGITS[digits as usize]);
    four(number / 10_000) | four(number % 10_000) << 32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::parse::numbers::write_number;
    use crate::kernels::stats::random::Random;

    #[test]
    fn numbers_are_spelt_as_everywhere_else() {
        let mut random = Random::new(1);
        let edges = [-0.0, 1e-4, 0.000099, -99_999_999.999_999, 1e8, 0.1 + 0.2, f64::NAN];
        let drawn = (0..40_000).map(|_| {
            let digits = (random.uniform() - 0.5) * 10_f64.powi(random.below(17) as i32);
            digits.round() / 10_f64.powi(random.below(9) as i32)
        });
        let mut short = 0;
        for number in drawn.chain(edges).chain((0..10_000).map(f64::from)) {
            if let Some((word, length)) = Short::of_number(number).spelling() {
                let mut expected = String::new();
                write_number(&mut expected, number);
                assert_eq!(&word[..length], expected.as_bytes(), "{expected}");
                short += 1;
            }
        }
        assert!(short > 30_000);
    }
}
