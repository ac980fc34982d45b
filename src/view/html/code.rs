//! Highlighted code, and errors that quote it.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::escape;
use crate::syntax::{Role, highlight};

pub fn listing(code: &str) -> String {
    let painted = |(role, text): (Option<Role>, &str)| match role {
        Some(role) => format!("<span class=\"{}\">{}</span>", class(role), escape(text)),
        None => escape(text),
    };
    let code: String = highlight(code).into_iter().map(painted).collect();
    format!("<pre class=\"code\"><code>{code}</code></pre>\n")
}

/// As the page's style knows it.
pub fn class(role: Role) -> &'static str {
    match role {
        Role::Comment => "comment",
        Role::Constant => "constant",
        Role::Text => "text",
        Role::Column => "column",
        Role::Call => "call",
        Role::Keyword => "keyword",
    }
}

/// An error as the terminal draws it. Its sentences wrap, and its quotation does not.
pub fn diagnostic(drawn: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with(['╭', '─']) || line.contains('│')
    {
        true => format!("<pre>{}</pre>", in_columns(line)),
        false => format!("<p>{}</p>", escape(line)),
    };
    drawn.lines().map(line).collect()
}

/// Hangul takes two columns in a terminal but less in a browser, which would shift an underline.
fn in_columns(line: &str) -> String {
    let characters: Vec<char> = line.chars().collect();
    let is_wide = |character: &char| character.width() == Some(2);
    let fitted = |run: &[char]| {
        let text = String::from_iter(run);
        match is_wide(&run[0]) {
            true => format!("<span style=\"width:{}ch\">{text}</span>", text.width()),
            false => escape(&text),
        }
    };
    characters.chunk_by(|a, b| is_wide(a) == is_wide(b)).map(fitted).collect()
}
