//! Bytes to text and back, in the encoding that the script or a byte-order mark names.

use std::borrow::Cow;

use encoding_rs::{EUC_KR, Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};

use crate::data::{Result, Texts, composed};
use crate::syntax::{Diagnostic, error};

pub fn named(label: Option<&str>) -> Result<&'static Encoding> {
    let Some(label) = label else { return Ok(UTF_8) };
    match label.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
        "cp949" | "ms949" => Some(EUC_KR),
        "cp932" => Some(SHIFT_JIS),
        "utf8sig" => Some(UTF_8),
        bare => [label, bare].iter().find_map(|l| Encoding::for_label_no_replacement(l.as_bytes())),
    }
    .ok_or_else(|| {
        error!("there is no encoding {label:?}").hint(
            "the usual ones are \"utf-8\", \"cp949\", \"windows-1252\", \"shift_jis\" and \"gbk\"",
        )
    })
}

/// The text, without its byte-order mark. UTF-8 is not copied.
pub fn decode<'a>(bytes: &'a [u8], label: Option<&str>) -> Result<Cow<'a, str>> {
    let (text, encoding, has_errors) = named(label)?.decode(bytes);
    if text.bytes().take(1024).any(|byte| byte == 0) {
        return Err(not_text(bytes));
    }
    if has_errors {
        let line = line_of(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(error!("line {line} is not {} text", encoding.name()).hint(
            "name the file's encoding: `encoding = \"cp949\"` for Korean Windows, `encoding = \
             \"windows-1252\"` for Western; or save it again as UTF-8",
        ));
    }
    Ok(text)
}

/// Joins the accents and jamo that a Mac writes apart, so that a word equals itself however it was
/// typed. Full composition would also swap some hanja for their twins.
pub fn joined(text: &str) -> Cow<'_, str> {
    match composed(text) {
        Cow::Owned(short) if short.chars().count() < text.chars().count() => short.into(),
        _ => text.into(),
    }
}

/// A text file's lines, without their ends.
pub fn lines(bytes: &[u8], label: Option<&str>) -> Result<Texts> {
    let text = decode(bytes, label)?;
    let lines = text.lines().flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    Ok(Texts::of(&lines.map(|line| Some(joined(line))).collect::<Vec<_>>()))
}

fn not_text(bytes: &[u8]) -> Diagnostic {
    error!("this is not a text file: it has NUL bytes").hint(match bytes {
        [b'P', b'K', ..] | [0xD0, 0xCF, ..] => "a workbook is read by `read_excel`",
        [b'P', b'A', b'R', b'1', ..] => "a Parquet file is read by `read_parquet`",
        [0x1F, 0x8B, ..]
        | [b'B', b'Z', b'h', ..]
        | [0xFD | 0x28 | b'7', b'7' | 0xB5 | b'z', ..] => "it is compressed: unpack it first",
        _ => "if it is UTF-16 without a byte-order mark, say `encoding = \"utf-16le\"`",
    })
}

pub fn encode(text: String, encoding: &'static Encoding) -> Result<Vec<u8>> {
    if encoding == UTF_8 {
        return Ok(text.into_bytes());
    }
    if is_utf16(encoding) {
        let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(bytes).collect());
    }
    let (bytes, _, has_errors) = encoding.encode(&text);
    if !has_errors {
        return Ok(bytes.into_owned());
    }
    let is_foreign = |character: char| encoding.encode(character.encode_utf8(&mut [0; 4])).2;
    let (at, character) = text.char_indices().find(|&(_, c)| is_foreign(c)).unwrap_or_default();
    let line = line_of(&text, at);
    Err(error!("the encoding has no \"{character}\", which would be on line {line}")
        .hint("leave `encoding` out: UTF-8 holds every character"))
}

pub fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// The line, from 1, that holds a byte.
pub fn line_of(text: &str, at: usize) -> usize {
    1 + count_line_ends(&text.as_bytes()[..at])
}

/// A line ends in LF, CR LF or CR.
pub fn count_line_ends(bytes: &[u8]) -> usize {
    let returns = memchr::memchr_iter(b'\r', bytes);
    let lone_returns = returns.filter(|&at| bytes.get(at + 1) != Some(&b'\n')).count();
    memchr::memchr_iter(b'\n', bytes).count() + lone_returns
}
