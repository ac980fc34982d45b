//! A `Document` as Markdown, for manuals.

use super::terminal::Page;
use super::{Block, Document};

/// Without a final line end.
pub fn render(document: &Document) -> String {
    document.blocks.iter().map(block).collect::<Vec<_>>().join("\n\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Title(title) => format!("# {}", escape(title)),
        Block::Heading(heading) => format!("**{}**", escape(heading)),
        Block::Paragraph(text) => escape(text),
        Block::Pairs(pairs) => {
            let item =
                |(label, value): &(String, String)| format!("- `{label}`: {}", escape(value));
            pairs.iter().map(item).collect::<Vec<_>>().join("\n")
        }
        Block::Section(label, inner) => format!("**{}**\n\n{}", escape(label), render(inner)),
        Block::Verbatim(code) => format!("```mls\n{code}\n```"),
        drawn => format!("```\n{}\n```", Page::PLAIN.render(&drawn.clone().into())),
    }
}

/// Words between backticks are code already. Around them, no sign is meant as markup.
fn escape(text: &str) -> String {
    let (mut escaped, mut is_code) = (String::new(), false);
    for character in text.chars() {
        is_code ^= character == '`';
        if !is_code && matches!(character, '\\' | '*' | '<' | '~' | '$') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
