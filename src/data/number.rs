//! What is particular to mls about a 64-bit float: missing values, floored division, spelling.

/// A number that the data lacked. Every NaN is `missing`; this payload only lets an error tell a
/// gap in the data from the NaN of `0 / 0`.
pub const MISSING: f64 = f64::from_bits(0x7FF8_0000_0000_0000 | PAYLOAD);
const PAYLOAD: u64 = 0x006D_6C73;

/// The largest number up to which every whole number is exact.
pub const MAX_WHOLE: f64 = (1u64 << 53) as f64;

pub fn is_gap_in_data(number: f64) -> bool {
    number.is_nan() && number.to_bits() as u32 == PAYLOAD as u32
}

/// The number as an integer, if it is exactly one.
#[inline]
pub fn whole(number: f64) -> Option<i64> {
    let integer = number as i64;
    (integer as f64 == number && number.abs() <= MAX_WHOLE).then_some(integer)
}

/// The remainder with the divisor's sign.
#[inline]
pub fn floor_remainder(a: f64, b: f64) -> f64 {
    // The integer instruction is several times faster than the library's `fmod`.
    let (dividend, divisor) = (a as i64, b as i64);
    let are_whole = dividend as f64 == a && divisor as f64 == b && a.abs().max(b) <= MAX_WHOLE;
    let remainder = if are_whole && divisor > 0 { (dividend % divisor) as f64 } else { a % b };
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { remainder + b } else { remainder }
}

/// The quotient that goes with `floor_remainder`: `1 // 0.1` is 9, as the remainder is almost 0.1.
#[inline]
pub fn floor_divide(a: f64, b: f64) -> f64 {
    let remainder = floor_remainder(a, b);
    if remainder.is_finite() {
        ((a - remainder) / b).round()
    } else if b.is_infinite() && a.is_finite() {
        -1.0
    } else {
        a / b
    }
}

#[inline]
pub fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if base.is_nan() || exponent.is_nan() {
        // `powf` makes 1 of `missing^0` and `1^missing`.
        base + exponent
    } else {
        base.powf(exponent)
    }
}

/// Appends the shortest spelling that reads back as the same number.
#[inline]
pub fn write_exact(out: &mut String, number: f64) {
    match whole(number) {
        // Counts and codes are mostly short, and copying a few bytes would cost a call.
        Some(digit @ 0..10) => out.push(char::from(b'0' + digit as u8)),
        Some(integer) => out.push_str(itoa::Buffer::new().format(integer)),
        None => write_fraction(out, number),
    }
}

/// Or whatever else is no whole number.
fn write_fraction(out: &mut String, number: f64) {
    use std::fmt::Write;
    let size = number.abs();
    // Writing to a `String` cannot fail.
    let _ = match size {
        _ if number.is_nan() => out.write_str("missing"),
        // The next arm's spelling, but sooner. Past this range the two lay digits out differently.
        1e-4..MAX_WHOLE => out.write_str(zmij::Buffer::new().format_finite(number)),
        1e-4..1e16 | f64::INFINITY => write!(out, "{number}"),
        _ => out.write_str(&pad_exponent(&format!("{number:e}"))),
    };
}

pub fn exact(number: f64) -> String {
    let mut text = String::new();
    write_exact(&mut text, number);
    text
}

/// C's `%g`: a finite number to so many significant digits, with an exponent only if it is very
/// small or has more whole digits than that.
pub fn general(number: f64, digits: usize, keep_zeros: bool) -> String {
    let trimmed = |text: &str| match text.contains('.') && !keep_zeros {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let scientific = format!("{number:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i64>() {
        Ok(exponent) if (-4..digits as i64).contains(&exponent) => {
            trimmed(&format!("{number:.*}", (digits as i64 - 1 - exponent) as usize))
        }
        _ => pad_exponent(&format!("{}e{exponent}", trimmed(mantissa))),
    }
}

/// Turns Rust's `1e-7` into the usual `1e-07`.
pub fn pad_exponent(scientific: &str) -> String {
    let Some((digits, exponent)) = scientific.split_once('e') else { return scientific.to_owned() };
    let (sign, size) = exponent.strip_prefix('-').map_or(('+', exponent), |size| ('-', size));
    format!("{digits}e{sign}{size:0>2}")
}

/// Significant digits of a figure that is shown.
pub const DIGITS: i32 = 6;

pub fn significant(number: f64, digits: i32) -> String {
    if !number.is_finite() || whole(number).is_some() {
        return exact(number);
    }
    let rounds_to_whole = decimals_for(number, digits) == 0 && number.abs() < 1e15;
    if rounds_to_whole { format!("{number:.0}") } else { general(number, digits as usize, false) }
}

/// The shortest figure, from the usual digits up, of which a printed statement `is_true`.
pub fn faithful(number: f64, is_true: impl Fn(f64) -> bool) -> String {
    (DIGITS..17)
        .map(|digits| significant(number, digits))
        .find(|shown| shown.parse().is_ok_and(&is_true))
        .unwrap_or_else(|| exact(number))
}

pub fn decimals_for(number: f64, digits: i32) -> usize {
    // A total that is 1 but for rounding must look the same from either side.
    let size = number.abs() * (1.0 + 1e-12);
    (digits - 1 - size.log10().floor() as i32).max(0) as usize
}
