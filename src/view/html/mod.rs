//! HTML for reports and notebooks. It holds no script, loads nothing, and keeps all text as text.

mod code;
mod document;
mod math;
mod page;
mod prose;

pub use self::code::{class as class_of_role, diagnostic};
pub use self::document::{STYLE, render};
pub use self::page::Article;
pub use self::prose::expressions;

/// Safe between tags and inside a quoted attribute.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\n' | '\t' => escaped.push(character),
            _ if character.is_control() => escaped.extend(character.escape_debug()),
            _ => escaped.push(character),
        }
    }
    escaped
}
