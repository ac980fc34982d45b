//! A `Document` as HTML, to stand inside an element of class `mls`.

use unicode_width::UnicodeWidthStr;

use super::escape;
use crate::view::{Block, Document, Grid, GridColumn};

/// It takes its colours from the text around it, and so suits a notebook's theme.
pub const STYLE: &str = include_str!("document.css");

/// Of a user's table, further columns are only named.
const COLUMNS_SHOWN: usize = 30;
/// A column with a longer cell wraps.
const LONGEST_UNWRAPPED: usize = 40;

pub fn render(document: &Document) -> String {
    let blocks: String = document.blocks.iter().map(block).collect();
    if document.is_plain() { blocks } else { format!("<div class=\"result\">\n{blocks}</div>\n") }
}

fn block(block: &Block) -> String {
    let html = match block {
        Block::Title(title) => format!("<p class=\"title\">{}</p>", escape(title)),
        Block::Heading(heading) => format!("<p class=\"heading\">{}</p>", escape(heading)),
        Block::Paragraph(text) => format!("<p>{}</p>", with_code(text)),
        // A browser drops a line end that comes first.
        Block::Verbatim(text) if text.contains('\n') => format!("<pre>\n{}</pre>", escape(text)),
        Block::Verbatim(text) => line(text),
        Block::Sequence(items) => line(&format!("[{}]", items.join(", "))),
        Block::Pairs(pairs) => {
            let pair = |(label, value): &(String, String)| {
                format!("<dt>{}</dt><dd>{}</dd>", escape(label), escape(value))
            };
            format!("<dl>{}</dl>", pairs.iter().map(pair).collect::<String>())
        }
        Block::Grid(grid) => table(grid),
        Block::Figure(figure) => format!("<figure>{}</figure>", figure.svg()),
        Block::Section(label, inner) => format!(
            "<p class=\"heading\">{}</p><div class=\"part\">{}</div>",
            escape(label),
            inner.blocks.iter().map(self::block).collect::<String>()
        ),
    };
    html + "\n"
}

/// One line has no alignment to lose, so it may wrap.
fn line(text: &str) -> String {
    format!("<pre class=\"line\">{}</pre>", escape(text))
}

/// Words between backticks are code.
fn with_code(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return escape(text);
    }
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => escape(piece),
        _ => format!("<code>{}</code>", escape(piece)),
    };
    text.split('`').enumerate().map(piece).collect()
}

fn table(grid: &Grid) -> String {
    let positions = usize::from(grid.columns.first().is_some_and(GridColumn::holds_positions));
    let limit = if grid.may_drop_columns { positions + COLUMNS_SHOWN } else { usize::MAX };
    let (columns, hidden) = grid.columns.split_at(grid.columns.len().min(limit));
    let classes: Vec<&str> = columns.iter().map(class).collect();
    let row = |tag: &str, text: &dyn Fn(&GridColumn) -> &str| {
        let cell = |(column, class)| format!("<{tag}{class}>{}</{tag}>", escape(text(column)));
        format!("<tr>{}</tr>\n", columns.iter().zip(&classes).map(cell).collect::<String>())
    };
    let length = columns.first().map_or(0, |column| column.cells.len());
    let mut rows: Vec<String> =
        (0..length).map(|index| row("td", &|column| &column.cells[index])).collect();
    if let Some(gap) = grid.gap {
        rows.insert(gap, row("td", &|_| "⋮"));
    }
    // Paper cannot scroll, so the style shrinks a table by its width in letters.
    let letters: usize =
        columns.iter().map(|column| width(column).min(LONGEST_UNWRAPPED) + 2).sum();
    format!(
        "<div class=\"grid\"><table style=\"--letters:{letters}\">\n<thead>{}</thead>\n\
         <tbody>{}</tbody></table></div>{}",
        row("th", &|column| &column.header),
        rows.concat(),
        note(grid, hidden)
    )
}

fn width(column: &GridColumn) -> usize {
    column.cells.iter().chain([&column.header]).map(|text| text.width()).max().unwrap_or(0)
}

fn class(column: &GridColumn) -> &'static str {
    match column.is_numeric {
        _ if column.holds_positions() => " class=\"position\"",
        true => " class=\"number\"",
        false if width(column) > LONGEST_UNWRAPPED => " class=\"long\"",
        false => "",
    }
}

fn note(grid: &Grid, hidden: &[GridColumn]) -> String {
    let names = hidden.iter().map(|column| column.header.clone());
    grid.note(names)
        .map_or(String::new(), |note| format!("<p class=\"note\">{}</p>", escape(&note)))
}
