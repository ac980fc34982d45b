//! Writes a tree as indented JSON, with a table's row or a vector on one line.

use crate::data::parse::bool_name;
use crate::data::parse::numbers::write_number;
use crate::data::{Cell, Cells, Datum, Result, date};
use crate::kernels::exec::interrupt;
use crate::syntax::error;

/// A date becomes a text, and both `none` and `missing` become `null`.
pub fn write(datum: &Datum) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    writer.datum(datum)?;
    writer.out.push('\n');
    Ok(writer.out.into_bytes())
}

#[derive(Default)]
struct Writer {
    out: String,
    depth: usize,
}

impl Writer {
    fn datum(&mut self, datum: &Datum) -> Result<()> {
        match datum {
            Datum::None => self.cell(&Cell::MISSING),
            Datum::Cell(cell) => self.cell(cell),
            Datum::Tensor(tensor) => self.block(tensor.cells(), tensor.shape(), 0),
            Datum::Table(table) => self.group("[]", true, 0..table.len(), |this, row| {
                this.group("{}", false, table.iter(), |this, (name, column)| {
                    this.key(name);
                    this.cell(&column.cells().get(row))
                })
            }),
            Datum::List(items) => self.group("[]", true, items.iter(), Self::datum),
            Datum::Record(fields) => self.group("{}", true, fields.iter(), |this, (key, value)| {
                this.key(key);
                this.datum(value)
            }),
            Datum::Tagged(tag, _) => {
                Err(error!("JSON has no way to hold a value of the kind `{tag}`")
                    .hint("`save` keeps any value; or write only its numbers and tables"))
            }
        }
    }

    /// The cells of a `shape` from `start` on, as nested arrays.
    fn block(&mut self, cells: &Cells, shape: &[usize], start: usize) -> Result<()> {
        let Some((&length, inner)) = shape.split_first() else {
            return self.cell(&cells.get(start));
        };
        let stride: usize = inner.iter().product();
        self.group("[]", !inner.is_empty(), 0..length, |this, index| {
            this.block(cells, inner, start + index * stride)
        })
    }

    /// Items between two `brackets`, each on a line of its own if `is_tall`.
    fn group<T>(
        &mut self,
        brackets: &str,
        is_tall: bool,
        items: impl ExactSizeIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let is_tall = is_tall && items.len() > 0;
        self.out.push_str(&brackets[..1]);
        self.depth += 1;
        for (index, item) in items.enumerate() {
            interrupt::at_step(index);
            if index > 0 {
                self.out.push_str(if is_tall { "," } else { ", " });
            }
            if is_tall {
                self.new_line();
            }
            write(self, item)?;
        }
        self.depth -= 1;
        if is_tall {
            self.new_line();
        }
        self.out.push_str(&brackets[1..]);
        Ok(())
    }

    fn new_line(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.depth));
    }

    fn cell(&mut self, cell: &Cell) -> Result<()> {
        match *cell {
            Cell::Number(number) if number.is_nan() => self.out.push_str("null"),
            Cell::Number(number) if number.is_infinite() => {
                return Err(error!("JSON has no way to hold `{cell}`")
                    .hint("replace it with `missing` or a finite number, or use `save`"));
            }
            Cell::Number(number) => write_number(&mut self.out, number),
            Cell::Bool(flag) => self.out.push_str(bool_name(flag)),
            Cell::Text(ref text) => {
                // A column holds a repeated text once, so the file can be far larger than it.
                interrupt::checkpoint();
                self.text(text)
            }
            Cell::Date(moment) => self.text(&date::show(moment).replace(' ', "T")),
        }
        Ok(())
    }

    fn key(&mut self, key: &str) {
        self.text(key);
        self.out.push_str(": ");
    }

    fn text(&mut self, text: &str) {
        if text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
            return self.out.extend(["\"", text, "\""]);
        }
        // Only a map or a failing sink makes the serialiser fail.
        self.out.push_str(&serde_json::to_string(text).unwrap_or_default());
    }
}
