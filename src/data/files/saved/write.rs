//! A tree to bytes.

use super::{MAGIC, MISSING_BOOL, VERSION, node, run};
use crate::data::storage::datum::MAX_DEPTH;
use crate::data::{Cell, Cells, Datum, Result, Texts};
use crate::syntax::error;

pub fn write(datum: &Datum) -> Result<Vec<u8>> {
    let mut out = Out([&MAGIC[..], &VERSION.to_le_bytes()].concat());
    out.datum(datum, 0)?;
    let Out(mut bytes) = out;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

struct Out(Vec<u8>);

impl Out {
    fn datum(&mut self, datum: &Datum, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(error!("a value nested more than {MAX_DEPTH} deep cannot be saved"));
        }
        match datum {
            Datum::None => self.0.push(node::NONE),
            Datum::Cell(cell) => self.cell(cell),
            Datum::Tensor(tensor) if tensor.axes() == 0 => self.cell(&tensor.cells().get(0)),
            Datum::Tensor(tensor) => {
                self.open(node::TENSOR, tensor.axes());
                tensor.shape().iter().for_each(|&length| self.count(length));
                self.cells(tensor.cells());
            }
            Datum::Table(table) => {
                self.open(node::TABLE, table.width());
                self.count(table.len());
                for (name, column) in table.iter() {
                    self.text(name);
                    self.cells(column.cells());
                }
            }
            Datum::List(items) => {
                self.open(node::LIST, items.len());
                items.iter().try_for_each(|item| self.datum(item, depth + 1))?;
            }
            Datum::Record(fields) => {
                self.open(node::RECORD, fields.len());
                for (key, value) in fields {
                    self.text(key);
                    self.datum(value, depth + 1)?;
                }
            }
            Datum::Tagged(tag, parts) => {
                self.0.push(node::TAGGED);
                self.text(tag);
                self.datum(parts, depth + 1)?;
            }
        }
        Ok(())
    }

    fn cell(&mut self, cell: &Cell) {
        match cell {
            Cell::Number(number) => self.floats(node::NUMBER, &[*number]),
            Cell::Date(moment) => self.floats(node::DATE, &[*moment]),
            Cell::Bool(flag) => self.0.extend([node::BOOL, u8::from(*flag)]),
            Cell::Text(text) => {
                self.0.push(node::TEXT);
                self.text(text);
            }
        }
    }

    fn cells(&mut self, cells: &Cells) {
        match cells {
            Cells::Numbers(numbers) => self.floats(run::NUMBERS, numbers),
            Cells::Dates(dates) => self.floats(run::DATES, dates),
            Cells::Bools(flags) => {
                self.0.push(run::BOOLS);
                self.0.extend(flags.iter().map(|flag| flag.map_or(MISSING_BOOL, u8::from)));
            }
            Cells::Texts(texts) if texts.is_category() => self.texts(run::CATEGORY, texts),
            // The dictionary may still hold the texts of rows that were filtered out.
            Cells::Texts(texts) => self.texts(run::TEXTS, &texts.compacted()),
        }
    }

    fn floats(&mut self, tag: u8, floats: &[f64]) {
        self.0.push(tag);
        self.0.extend(floats.iter().flat_map(|float| float.to_le_bytes()));
    }

    fn texts(&mut self, tag: u8, texts: &Texts) {
        self.open(tag, texts.dictionary().len());
        texts.dictionary().iter().for_each(|text| self.text(text));
        self.0.extend(texts.codes().iter().flat_map(|code| code.to_le_bytes()));
    }

    fn text(&mut self, text: &str) {
        self.count(text.len());
        self.0.extend(text.as_bytes());
    }

    fn open(&mut self, tag: u8, count: usize) {
        self.0.push(tag);
        self.count(count);
    }

    /// Seven bits a byte, lowest first.
    fn count(&mut self, mut count: usize) {
        while count >= 0x80 {
            self.0.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.0.push(count as u8);
    }
}
