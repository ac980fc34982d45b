//! Floats as integer sort keys, which compare faster.

/// A whole number that orders as `number` does. The two zeros have one key, and NaN the greatest.
#[inline]
pub fn sort_key(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    let key = bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63);
    if number.is_nan() { u64::MAX } else { key }
}
