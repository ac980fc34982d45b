//! Numbers as programs write them (`-1.5e3`) and as spreadsheets show them (`$1,200.50`, `12,5 %`).

use std::fmt::Write;

use smallvec::SmallVec;

use crate::data::number::{MAX_WHOLE, write_exact};

/// The character before the fraction. The other one may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Mark {
    Point = b'.',
    Comma = b',',
}

/// A number, and what its spelling says besides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelled {
    pub value: f64,
    /// The digits are an identifier, which a number would spoil: `007`, or a whole number past 2^53.
    pub is_code: bool,
    pub currency: Option<&'static str>,
    pub is_percent: bool,
    /// Only digits in brackets, which may be a negative amount or a footnote.
    pub is_bracketed: bool,
}

const CURRENCIES: [&str; 20] = [
    "US$", "R$", "$", "€", "£", "¥", "￥", "₩", "￦", "₹", "₽", "원", "円", "元", "USD", "EUR",
    "GBP", "KRW", "JPY", "CHF",
];
/// Currencies that are never written with a decimal comma.
const POINT_CURRENCIES: [&str; 9] = ["US$", "$", "£", "¥", "￥", "₩", "￦", "원", "円"];
const LARGEST_WHOLE: &[u8] = b"9007199254740992";

/// What `number(text)` gives: any spelling with a decimal point, a code's digits too.
pub fn parse_number(text: &str) -> Option<f64> {
    parse_spelled(text, Mark::Point).map(|spelled| spelled.value)
}

/// Appends a spelling that the readers take for this very number.
pub fn write_number(out: &mut String, number: f64) {
    if number.abs() > MAX_WHOLE {
        // Written out in full, it would be taken for a code.
        _ = write!(out, "{number:e}");
    } else {
        write_exact(out, number);
    }
}

/// Reads a number with its sign, currency, percent sign and grouped thousands.
pub fn parse_spelled(text: &str, mark: Mark) -> Option<Spelled> {
    let text = text.trim();
    if let Some(value) = parse_plain(text.as_bytes(), Some(mark)) {
        let (is_code, is_percent, is_bracketed) = (false, false, false);
        return Some(Spelled { value, is_code, currency: None, is_percent, is_bracketed });
    }
    parse_ornamented(text, mark)
}

fn parse_ornamented(text: &str, mark: Mark) -> Option<Spelled> {
    // Only `inf` and the currencies start with a letter, which spares a column of words the rest.
    let first = *text.as_bytes().first()?;
    let leads = |currency: &&str| currency.as_bytes()[0] == first && text.starts_with(currency);
    if first.is_ascii_alphabetic() && !matches!(first, b'i' | b'I') && !CURRENCIES.iter().any(leads)
    {
        return None;
    }
    if text.contains(|character| ('０'..='９').contains(&character)) {
        return parse_spelled(&text.chars().map(narrowed).collect::<String>(), mark);
    }
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (outer_sign, rest) = strip_sign(bracketed.unwrap_or(text));
    let (currency, rest) = strip_currency(rest);
    let (inner_sign, rest) = strip_sign(rest);
    let percent = rest.strip_suffix(['%', '％']).map(str::trim_end);
    let signs = [bracketed.map(|_| -1.0), outer_sign, inner_sign];
    if signs.iter().flatten().count() > 1 || percent.is_some() && currency.is_some() {
        return None;
    }
    let body = percent.unwrap_or(rest);
    let (size, is_code) = parse_unsigned(body, mark, percent.is_some())?;
    let is_digits = body.bytes().all(|byte| byte.is_ascii_digit());
    let is_bare = currency.is_none() && percent.is_none();
    let is_phone = outer_sign == Some(1.0) && is_digits && body.len() >= 10;
    Some(Spelled {
        value: size * signs.into_iter().flatten().next().unwrap_or(1.0),
        is_code: is_bare && (is_code || is_phone),
        currency,
        is_percent: percent.is_some(),
        is_bracketed: is_bare && is_digits && bracketed.is_some(),
    })
}

/// The number with a decimal point if it can be read so, and else with a comma.
pub fn parse_either(text: &str) -> Option<Spelled> {
    parse_spelled(text, Mark::Point).or_else(|| parse_spelled(text, Mark::Comma))
}

/// The mark that this text has to be read with, if it allows only one.
pub fn evident_mark(text: &str) -> Option<Mark> {
    match (parse_spelled(text, Mark::Point), parse_spelled(text, Mark::Comma)) {
        (Some(_), None) => Some(Mark::Point),
        (None, Some(_)) => Some(Mark::Comma),
        _ => None,
    }
}

/// Whether an amount in this currency has its thousands, and not its fraction, after a comma.
pub fn implies_point(currency: &str) -> bool {
    POINT_CURRENCIES.contains(&currency)
}

/// The ASCII twin of a full-width character, as East Asian keyboards type them.
fn narrowed(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - 0xFEE0) as u8),
        _ => character,
    }
}

fn strip_sign(text: &str) -> (Option<f64>, &str) {
    match (text.strip_prefix(['-', '−']), text.strip_prefix('+')) {
        (Some(rest), _) => (Some(-1.0), rest),
        (_, Some(rest)) => (Some(1.0), rest),
        _ => (None, text),
    }
}

fn strip_currency(text: &str) -> (Option<&'static str>, &str) {
    let is_digit = |character: char| character.is_ascii_digit();
    if text.starts_with(is_digit) && text.ends_with(is_digit) {
        return (None, text);
    }
    let found = CURRENCIES.into_iter().find_map(|currency| {
        let rest = text.strip_prefix(currency).or_else(|| text.strip_suffix(currency))?;
        Some((Some(currency), rest.trim()))
    });
    found.unwrap_or((None, text))
}

/// The size of a number, and whether its digits are a code.
fn parse_unsigned(text: &str, mark: Mark, is_percent: bool) -> Option<(f64, bool)> {
    if text.eq_ignore_ascii_case("inf") || text.eq_ignore_ascii_case("infinity") {
        return Some((f64::INFINITY, false));
    }
    let (whole, tail) =
        text.split_at(text.find([mark as u8 as char, 'e', 'E']).unwrap_or(text.len()));
    let mut plain = ungrouped(whole, mark)?;
    let is_code = has_leading_zero(&plain) || tail.is_empty() && is_past_exact(&plain);
    match tail.strip_prefix(mark as u8 as char) {
        Some(fraction) => plain.extend([b'.'].into_iter().chain(fraction.bytes())),
        None => plain.extend(tail.bytes()),
    }
    // Moving the point keeps `7.3%` the same number as `0.073`, which dividing would not.
    let is_shifted = is_percent && !tail.contains(['e', 'E']);
    if is_shifted {
        plain.extend(*b"e-2");
    }
    let size: f64 = fast_float2::parse(&plain).ok().filter(|size: &f64| size.is_finite())?;
    Some((if is_percent && !is_shifted { size / 100.0 } else { size }, is_code))
}

/// The digits of a whole part, which may be grouped in thousands or, as in India, in lakhs.
fn ungrouped(whole: &str, mark: Mark) -> Option<SmallVec<[u8; 32]>> {
    let Some(grouper) = whole.chars().find(|character| !character.is_ascii_digit()) else {
        return Some(whole.as_bytes().into());
    };
    let other_mark = if mark == Mark::Point { ',' } else { '.' };
    if grouper != other_mark && !" \u{a0}\u{202f}\u{2009}'’".contains(grouper) {
        return None;
    }
    let groups: SmallVec<[&str; 8]> = whole.split(grouper).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let all_have = |length| middle.iter().all(|group| group.len() == length);
    let is_regular = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all_have(3) || grouper == ',' && first.len() <= 2 && all_have(2));
    let digits: SmallVec<[u8; 32]> = groups.iter().flat_map(|group| group.bytes()).collect();
    (is_regular && digits.iter().all(u8::is_ascii_digit)).then_some(digits)
}

fn has_leading_zero(digits: &[u8]) -> bool {
    matches!(digits, [b'0', b'0'..=b'9', ..])
}

fn is_past_exact(digits: &[u8]) -> bool {
    (digits.len(), digits) > (LARGEST_WHOLE.len(), LARGEST_WHOLE)
}

/// The quick way for the usual cell: a number with no ornament that is no code. Without a `mark`,
/// it has to be whole. Agrees with `parse_spelled`.
pub fn parse_plain(text: &[u8], mark: Option<Mark>) -> Option<f64> {
    match text {
        [b'-', digits @ ..] => parse_digits(digits, mark).map(|size| -size),
        digits => parse_digits(digits, mark),
    }
}

fn parse_digits(text: &[u8], mark: Option<Mark>) -> Option<f64> {
    if !text.first()?.is_ascii_digit() || has_leading_zero(text) {
        return None;
    }
    if text.iter().all(u8::is_ascii_digit) {
        return fast_float2::parse(text).ok().filter(|_| !is_past_exact(text));
    }
    let size: f64 = match mark? {
        Mark::Point => fast_float2::parse(text).ok()?,
        Mark::Comma if text.contains(&b'.') => return None,
        Mark::Comma => {
            let pointed = text.iter().map(|&byte| if byte == b',' { b'.' } else { byte });
            fast_float2::parse(pointed.collect::<SmallVec<[u8; 32]>>()).ok()?
        }
    };
    size.is_finite().then_some(size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::parse::short_numbers::parse_short;
    use crate::kernels::stats::random::Random;

    #[test]
    fn reads_what_spreadsheets_show() {
        let points = [
            ("1,234.5", 1234.5),
            ("-$3.25", -3.25),
            ("$-3.25", -3.25),
            ("($1,200)", -1200.0),
            ("12,000원", 12000.0),
            ("7.3%", 0.073),
            ("−2", -2.0),
            ("１２．５", 12.5),
            ("1'234", 1234.0),
            ("12,34,567", 1234567.0),
            (" 1E+3 ", 1000.0),
            (".5", 0.5),
            ("-Inf", f64::NEG_INFINITY),
        ];
        for (text, value) in points {
            assert_eq!(parse_number(text), Some(value), "{text}");
        }
        for (text, value) in [("1.234,56 €", 1234.56), ("1 234,5", 1234.5), ("12,5 %", 0.125)] {
            assert_eq!(parse_spelled(text, Mark::Comma).unwrap().value, value, "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_number() {
        for text in ["", "-", ".", "1,5", "0,250", "1.2.3", "--1", "e5", "1e999", "nan", "$", "%"] {
            assert_eq!(parse_number(text), None, "{text}");
        }
    }

    #[test]
    fn tells_codes_from_numbers() {
        let is_code = |text| parse_spelled(text, Mark::Point).unwrap().is_code;
        assert!(["007", "9007199254740993", "+821012345678"].into_iter().all(is_code));
        assert!(!["0", "0.5", "9007199254740992", "+5", "1e20"].into_iter().any(is_code));
    }

    #[test]
    fn the_quick_ways_agree_with_the_full_one() {
        let mut random = Random::new(1);
        let alphabet = b"00112345678999..,,-e+ /:";
        let bytes: Vec<u8> = (0..50_000).map(|_| alphabet[random.below(alphabet.len())]).collect();
        let cells: Vec<_> =
            (0..bytes.len()).map(|at| at..bytes.len().min(at + random.below(12))).collect();
        for mark in [None, Some(Mark::Point), Some(Mark::Comma)] {
            let mut short = vec![0.0; cells.len()];
            parse_short(&bytes, cells.iter().cloned(), mark, &mut short);
            assert!(short.iter().filter(|number| !number.is_nan()).count() > 3000);
            for (cell, short) in cells.iter().zip(short) {
                let text = str::from_utf8(&bytes[cell.clone()]).unwrap();
                let quick =
                    [parse_plain(text.as_bytes(), mark), Some(short).filter(|n| !n.is_nan())];
                for value in quick.into_iter().flatten() {
                    let full = parse_ornamented(text, mark.unwrap_or(Mark::Point)).expect(text);
                    assert_eq!((value.to_bits(), false), (full.value.to_bits(), full.is_code));
                }
            }
        }
    }
}
