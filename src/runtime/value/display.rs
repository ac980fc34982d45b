//! How values are shown.

use super::{Record, Value};
use crate::data::tensor::show_shape;
use crate::data::{Cell, Tensor, number};
use crate::runtime::Origin;
use crate::syntax::{plural, spell_name};
use crate::view::terminal::Page;
use crate::view::{Block, Document, Grid, GridColumn, ROWS_SHOWN, abridge, figures};

/// Containers deeper than this are shown as `…`.
const DEEPEST: usize = 6;
/// How many times more cells a vector shows than a table shows rows.
const CELLS_A_ROW: usize = 5;
/// The longest value that is still written on one line.
const ONE_LINE: usize = 80;

impl Value {
    pub fn document(&self) -> Document {
        self.abridged(ROWS_SHOWN)
    }

    /// With at most `rows` rows of each table or matrix.
    pub fn abridged(&self, rows: usize) -> Document {
        self.nested(rows, 0)
    }

    /// Appends what showing the value prints.
    #[inline]
    pub fn write_text(&self, out: &mut String) {
        match self.plain() {
            Value::Text(text) => out.push_str(text),
            Value::Number(value) => number::write_exact(out, value.get()),
            other => out.push_str(&Page::PLAIN.render(&other.document())),
        }
    }

    /// One short line with exact numbers, for messages.
    pub fn preview(&self) -> String {
        let mut line = Line { text: String::new(), cell: Cell::quoted, is_whole: true };
        line.write(self, 0);
        line.finish()
    }

    fn nested(&self, rows: usize, depth: usize) -> Document {
        if let Some(cell) = self.as_cell() {
            return Block::Verbatim(cell.to_string()).into();
        }
        match self.origin() {
            Some(Origin::Page(page) | Origin::Illustrated(page, _)) => return page.clone(),
            Some(Origin::Finding(finding)) => return finding.page(),
            _ => {}
        }
        let line = Line::of(self);
        let part = |value: &Value| value.nested(rows, depth + 1);
        match self {
            Value::Table(table) => {
                let minor_columns = match self.origin() {
                    Some(Origin::MinorColumns(names)) => *names,
                    _ => &[],
                };
                Block::Grid(Grid { minor_columns, ..Grid::of_data(table, rows) }).into()
            }
            Value::Tensor(tensor) => show_tensor(tensor, rows),
            Value::Model(model) => model.summary(),
            Value::Plot(figure) => Block::Figure(figure.clone()).into(),
            Value::Traced(_) => self.plain().nested(rows, depth),
            Value::Record(record) if !line.is_whole && depth < DEEPEST => {
                show_record(record, rows, &part)
            }
            Value::List(list) if !line.is_whole && depth < DEEPEST => {
                let (positions, gap) = abridge(list.len(), rows);
                let entries = positions
                    .iter()
                    .map(|&position| (format!("[{position}]"), &list[position as usize]));
                show_entries(entries, gap, &part)
                    .paragraph(gap.map_or(String::new(), |_| plural(list.len(), "value")))
            }
            _ => Block::Verbatim(line.finish()).into(),
        }
    }
}

fn show_record(record: &Record, rows: usize, part: &dyn Fn(&Value) -> Document) -> Document {
    let (positions, gap) = abridge(record.len(), 2 * rows);
    let entry = |&position: &u32| {
        (record.keys()[position as usize].to_string(), &record.values()[position as usize])
    };
    show_entries(positions.iter().map(entry), gap, part)
        .paragraph(gap.map_or(String::new(), |_| plural(record.len(), "field")))
}

/// Short values line up as pairs; each larger one gets a section.
fn show_entries<'v>(
    entries: impl Iterator<Item = (String, &'v Value)>,
    gap: Option<usize>,
    part: &dyn Fn(&Value) -> Document,
) -> Document {
    let mut blocks = Vec::new();
    for (index, (label, value)) in entries.enumerate() {
        let line = Line::of(value);
        let mut pairs =
            Vec::from_iter((gap == Some(index)).then(|| ("…".to_owned(), String::new())));
        pairs.extend(line.is_whole.then(|| (label.clone(), line.text)));
        match blocks.last_mut() {
            Some(Block::Pairs(open)) => open.extend(pairs),
            _ => blocks.extend((!pairs.is_empty()).then_some(Block::Pairs(pairs))),
        }
        blocks.extend((!line.is_whole).then(|| Block::Section(label, part(value))));
    }
    Document { blocks }
}

fn show_tensor(tensor: &Tensor, rows: usize) -> Document {
    if tensor.axes() == 1 {
        let (positions, gap) = abridge(tensor.len(), rows.saturating_mul(CELLS_A_ROW));
        let mut items: Vec<String> =
            tensor.cells().take(&positions).iter().map(|cell| figures::literal(&cell)).collect();
        gap.inspect(|&gap| {
            items.insert(gap, format!("… {} more …", tensor.len() - positions.len()))
        });
        return Block::Sequence(items).into();
    }
    let caption = show_shape(tensor.shape());
    if tensor.axes() > 2 {
        // Fewer slices at each level, so that many axes do not multiply the output.
        let (slices, _) =
            abridge(tensor.len(), if tensor.axes() == 3 { rows.div_ceil(5) } else { 1 });
        let slice = |&position: &u32| {
            Block::Section(
                format!("[{position}]"),
                show_tensor(&tensor.row(position as usize), rows),
            )
        };
        return Document { blocks: slices.iter().map(slice).collect() }
            .paragraph(format!("{caption} tensor"));
    }
    let (positions, gap) = abridge(tensor.len(), rows);
    let width = tensor.shape()[1];
    let column = |index: usize| {
        let cells: Vec<u32> =
            positions.iter().map(|row| row * width as u32 + index as u32).collect();
        GridColumn::new(&index.to_string(), &tensor.cells().take(&cells))
    };
    // No page is wide enough for more.
    let columns = std::iter::once(GridColumn::of_positions(&positions))
        .chain((0..width.min(1000)).map(column))
        .collect();
    Block::Grid(Grid {
        columns,
        gap,
        may_drop_columns: true,
        minor_columns: &[],
        caption: Some(format!("{caption} matrix")),
    })
    .into()
}

/// A value on one line, written as in a program.
struct Line {
    text: String,
    cell: fn(&Cell) -> String,
    /// Nothing was left out.
    is_whole: bool,
}

impl Line {
    fn of(value: &Value) -> Line {
        let mut line = Line { text: String::new(), cell: figures::literal, is_whole: true };
        line.write(value, 0);
        line.is_whole &= line.text.chars().count() <= ONE_LINE || value.as_cell().is_some();
        line
    }

    fn finish(self) -> String {
        match self.text.char_indices().nth(2 * ONE_LINE) {
            Some((end, _)) => format!("{}…", &self.text[..end]),
            None => self.text,
        }
    }

    fn write(&mut self, value: &Value, depth: usize) {
        let text = match value {
            Value::Traced(_) => return self.write(value.plain(), depth),
            Value::Record(record) => {
                let fields = record
                    .iter()
                    .map(|(key, value)| (format!("{}: ", spell_name(key)), value.clone()));
                return self.write_all(["{", "}"], fields, depth);
            }
            Value::Tensor(_) | Value::List(_) => {
                let elements =
                    value.elements().into_iter().flatten().map(|element| (String::new(), element));
                return self.write_all(["[", "]"], elements, depth);
            }
            Value::Table(_) | Value::Model(_) | Value::Plot(_) => {
                self.is_whole = false;
                format!("<{}>", value.describe())
            }
            Value::Function(closure) => closure.heading(),
            Value::Builtin(builtin) => format!("fn {}", builtin.manual.usages().join(" or ")),
            Value::Formula(formula) => formula.text.to_string(),
            Value::Distribution(distribution) => distribution.to_string(),
            other => other.as_cell().map_or("none".to_owned(), |cell| (self.cell)(&cell)),
        };
        self.text.push_str(&text);
    }

    fn write_all(
        &mut self,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = (String, Value)>,
        depth: usize,
    ) {
        self.text.push_str(open);
        for (index, (label, item)) in items.enumerate() {
            self.text.push_str(if index > 0 { ", " } else { "" });
            if depth >= DEEPEST || self.text.chars().count() > ONE_LINE {
                self.text.push('…');
                self.is_whole = false;
                break;
            }
            self.text.push_str(&label);
            self.write(&item, depth + 1);
        }
        self.text.push_str(close);
    }
}
