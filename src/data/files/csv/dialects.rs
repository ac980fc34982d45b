//! Rewrites the rarer dialects, line for line, into the one that the fast reader knows.

use std::borrow::Cow;

use super::separator::Parting;

/// The text and its separator. Without `has_quotes`, a quote is an ordinary character.
pub fn normalised(text: &str, parting: Parting, has_quotes: bool) -> (Cow<'_, str>, u8) {
    let (text, separator): (Cow<str>, u8) = match parting {
        Parting::At(b' ') if text.contains('\t') => (text.replace('\t', " ").into(), b' '),
        Parting::At(separator) => (text.into(), separator),
        Parting::AtWideGaps => {
            (by_line(text, |line| between_wide_gaps(line).join("\t")).into(), b'\t')
        }
    };
    if has_quotes || !text.contains('"') {
        return (text, separator);
    }
    let joint = char::from(separator).to_string();
    let quoted = |cell: &str| match cell.contains('"') {
        true => format!("\"{}\"", cell.trim().replace('"', "\"\"")),
        false => cell.to_owned(),
    };
    let line = |line: &str| line.split(&joint).map(quoted).collect::<Vec<_>>().join(&joint);
    (by_line(&text, line).into(), separator)
}

/// The cells of a line whose columns are lined up. One space parts nothing.
pub fn between_wide_gaps(line: &str) -> Vec<&str> {
    let pieces = line.split('\t').flat_map(|piece| piece.split("  "));
    pieces.map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

fn by_line(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    let mut rewritten = String::with_capacity(text.len());
    for line in text.split_inclusive(['\n', '\r']) {
        let content = line.trim_end_matches(['\n', '\r']);
        rewritten.extend([&rewrite(content), &line[content.len()..]]);
    }
    rewritten
}
