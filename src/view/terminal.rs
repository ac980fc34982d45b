//! A `Document` as lines of text. Widths are counted in screen columns, where Hangul takes two.

use unicode_width::UnicodeWidthStr;

use super::{Block, Document, Grid, GridColumn};
use crate::syntax::{printable, spell_controls};

const GUTTER: &str = "  ";
/// A longer cell of a user's table is cut.
const WIDEST_CELL: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub width: usize,
    pub color: bool,
}

impl Page {
    /// For a file or a pipe, and for `text(x)`: the same on every machine.
    pub const PLAIN: Page = Page { width: 100, color: false };

    /// Without a final line end.
    pub fn render(self, document: &Document) -> String {
        self.lines(document).join("\n")
    }

    fn lines(self, document: &Document) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, block) in document.blocks.iter().enumerate() {
            let previous = index.checked_sub(1).map(|index| &document.blocks[index]);
            if previous.is_some_and(|previous| !matches!(previous, Block::Heading(_))) {
                lines.push(String::new());
            }
            lines.extend(self.block(block));
        }
        lines
    }

    fn block(self, block: &Block) -> Vec<String> {
        match block {
            Block::Title(title) => {
                let lines = wrap(visible(title).split(' '), self.width);
                let rule = "═".repeat(lines.iter().map(|line| line.width()).max().unwrap_or(0));
                lines.iter().map(|line| self.bold(line)).chain([self.dim(&rule)]).collect()
            }
            Block::Heading(heading) => vec![self.bold(&visible(heading))],
            Block::Paragraph(text) => wrap(visible(text).split(' '), self.width.min(100)),
            Block::Verbatim(text) => printable(text).split('\n').map(str::to_owned).collect(),
            Block::Sequence(items) => self.sequence(items),
            Block::Pairs(pairs) => self.pairs(pairs),
            Block::Grid(grid) => self.grid(grid),
            Block::Figure(figure) => figure.lines(self),
            Block::Section(label, inner) => {
                let inner =
                    Page { width: self.width.saturating_sub(GUTTER.len()), ..self }.lines(inner);
                let indent =
                    |line: String| if line.is_empty() { line } else { format!("{GUTTER}{line}") };
                std::iter::once(self.bold(&visible(label)))
                    .chain(inner.into_iter().map(indent))
                    .collect()
            }
        }
    }

    fn sequence(self, items: &[String]) -> Vec<String> {
        let with_comma =
            |(index, item)| format!("{item}{}", if index + 1 < items.len() { "," } else { "" });
        let words: Vec<String> = items.iter().enumerate().map(with_comma).collect();
        let lines = wrap(words.iter().map(String::as_str), self.width.saturating_sub(2));
        format!("[{}]", lines.join("\n ")).split('\n').map(str::to_owned).collect()
    }

    fn pairs(self, pairs: &[(String, String)]) -> Vec<String> {
        let label_width = pairs.iter().map(|(label, _)| visible(label).width()).max().unwrap_or(0);
        let room = self.width.saturating_sub(label_width + GUTTER.len()).max(20);
        let mut lines = Vec::new();
        for (label, value) in pairs {
            let mut label = visible(label);
            for line in wrap(visible(value).split(' '), room) {
                lines.push(format!(
                    "{}{GUTTER}{line}",
                    pad(&std::mem::take(&mut label), label_width, false)
                ));
            }
        }
        lines
    }

    /// Columns that do not fit are named below, or follow in further bands beside the first again.
    fn grid(self, grid: &Grid) -> Vec<String> {
        let mut drawn: Vec<(&GridColumn, Vec<String>)> =
            grid.columns.iter().map(|column| (column, draw_column(column, grid))).collect();
        let mut passed_over = Vec::new();
        for minor in grid.minor_columns {
            let needed: usize =
                drawn.iter().map(|(_, cells)| cells[0].width() + GUTTER.len()).sum();
            if needed > self.width + GUTTER.len() {
                passed_over.extend(drawn.extract_if(.., |(column, _)| column.header == *minor));
            }
        }
        let (columns, drawn): (Vec<&GridColumn>, Vec<Vec<String>>) = drawn.into_iter().unzip();
        let (mut lines, mut next) = (Vec::new(), 1);
        let width_of = |column: usize| drawn[column][0].width() + GUTTER.len();
        while !drawn.is_empty() {
            let (start, mut used) = (next, width_of(0));
            while next < drawn.len()
                && (next == start || used + width_of(next) <= self.width + GUTTER.len())
            {
                used += width_of(next);
                next += 1;
            }
            let line = |row: usize| {
                let cells: Vec<&str> = std::iter::once(0)
                    .chain(start..next)
                    .map(|column| drawn[column][row].as_str())
                    .collect();
                cells.join(GUTTER).trim_end().to_owned()
            };
            lines.extend([self.bold(&line(0)), self.dim(&"─".repeat(used - GUTTER.len()))]);
            lines.extend((1..drawn[0].len()).map(line));
            if next >= drawn.len() || grid.may_drop_columns {
                break;
            }
            lines.push(String::new());
        }
        let hidden =
            passed_over.iter().rev().map(|(column, _)| column).chain(columns.iter().skip(next));
        let hidden: Vec<String> = hidden.map(|column| visible(&column.header)).collect();
        if let Some(note) = grid.note(hidden.into_iter()) {
            lines.extend(wrap(note.split(' '), self.width).iter().map(|line| self.dim(line)));
        }
        lines
    }

    fn bold(self, text: &str) -> String {
        self.styled("1", text)
    }

    fn dim(self, text: &str) -> String {
        self.styled("2", text)
    }

    fn styled(self, code: &str, text: &str) -> String {
        if self.color { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

/// The header and the cells, padded to one width.
fn draw_column(column: &GridColumn, grid: &Grid) -> Vec<String> {
    let limit = if grid.may_drop_columns { WIDEST_CELL } else { usize::MAX };
    let mut cells: Vec<String> =
        column.cells.iter().map(|cell| cut(visible(cell), limit)).collect();
    if let Some(gap) = grid.gap {
        cells.insert(gap, "…".to_owned());
    }
    cells.insert(0, visible(&column.header));
    let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
    cells.iter().map(|cell| pad(cell, width, column.is_numeric)).collect()
}

fn pad(text: &str, width: usize, to_the_right: bool) -> String {
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if to_the_right { padding + text } else { text.to_owned() + &padding }
}

fn cut(text: String, limit: usize) -> String {
    if text.width() <= limit {
        return text;
    }
    let ends = text.char_indices().map(|(at, _)| at).take_while(|&at| text[..at].width() < limit);
    format!("{}…", &text[..ends.last().unwrap_or(0)])
}

/// On one line, which no control character in data can break.
pub(super) fn visible(text: &str) -> String {
    spell_controls(text, &[]).into_owned()
}

fn wrap<'a>(words: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
