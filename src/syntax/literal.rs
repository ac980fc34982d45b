//! What the spelling of a name, number or text stands for.

use std::borrow::Cow;

use logos::Logos;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Diagnostic, Token, error};

/// The composed (NFC) form, in which names are compared. A Mac may write Hangul as separate jamo.
pub fn composed(name: &str) -> Cow<'_, str> {
    // Most texts have nothing but Latin letters and whole syllables, and need no table.
    // The bytes alone show that below U+0300, and for the syllables from U+B000 to U+CFFF.
    let is_safe = |byte| matches!(byte, ..0xCC | 0xEB | 0xEC);
    let is_whole = |character| matches!(character, ..'\u{300}' | '가'..='힣');
    let has_safe_bytes = || name.bytes().fold(true, |all, byte| all & is_safe(byte));
    if name.is_ascii() || has_safe_bytes() || name.chars().all(is_whole) || is_nfc(name) {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(name.nfc().collect())
    }
}

/// A name as a program must write it: in backticks unless it is an identifier.
pub fn spell_name(name: &str) -> Cow<'_, str> {
    let mut lexer = Token::lexer(name);
    let is_plain = lexer.next() == Some(Ok(Token::Name)) && lexer.slice() == name;
    if is_plain { name.into() } else { format!("`{name}`").into() }
}

pub fn name(spelling: &str) -> String {
    composed(spelling.trim_matches('`')).into_owned()
}

pub fn number(spelling: &str) -> Result<f64, Diagnostic> {
    let number = spelling.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| {
        error!("this number is too large").hint("the largest is about 1.8e308; infinity is `inf`")
    })
}

/// A text in its quotes. After an `r`, a backslash is itself.
pub fn quoted(spelling: &str) -> Result<String, Diagnostic> {
    let inside = &spelling[1..spelling.len() - 1];
    if spelling.starts_with('r') { Ok(inside[1..].to_owned()) } else { text(inside, false) }
}

/// Undoes the escapes of what stands between quotes. In an f-string, braces come doubled.
pub fn text(spelling: &str, is_format: bool) -> Result<String, Diagnostic> {
    let mut text = String::with_capacity(spelling.len());
    let mut characters = spelling.chars();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => escape(&mut characters)?,
            '{' | '}' if is_format && characters.next() != Some(character) => {
                return Err(
                    error!("this f-string has a lone `}}`").hint("write `}}` for a plain brace")
                );
            }
            other => other,
        });
    }
    Ok(text)
}

const SLASH_IN_PATHS: &str = "in a path, `/` works on every system";

fn escape(characters: &mut std::str::Chars) -> Result<char, Diagnostic> {
    match characters.next().unwrap_or(' ') {
        'n' => Ok('\n'),
        't' => Ok('\t'),
        'r' => Ok('\r'),
        plain @ ('\\' | '"' | '\'') => Ok(plain),
        'u' => {
            let parts = characters.as_str().strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let decoded = parts.and_then(|(digits, rest)| {
                *characters = rest.chars();
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)
            });
            decoded.ok_or_else(|| {
                error!("`\\u` needs a code point in braces")
                    .hint("write it as in `\\u{D55C}`")
                    .hint(SLASH_IN_PATHS)
            })
        }
        other => Err(error!("`\\{other}` is not an escape")
            .hint(
                "in a raw text such as `r\"\\d+\"` a backslash is itself, and elsewhere it is \
                 `\\\\`",
            )
            .hint(SLASH_IN_PATHS)),
    }
}
