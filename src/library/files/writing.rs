//! The `write_…` functions.

use std::rc::Rc;

use super::access::write;
use super::plain::to_datum;
use crate::data::files::csv::{self, WriteOptions};
use crate::data::files::{excel, json, npy, parquet, safetensors};
use crate::data::{Table, Tensor};
use crate::library::arguments::text_option;
use crate::runtime::{Builtin, Call, Record, Result, Value};
use crate::syntax::error;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("write_csv(t, path)", write_csv)
            .about("Writes a table as CSV, with every digit, so that `read_csv` gives it back.")
            .option(
                "bom = none",
                "Begin with a byte-order mark. By default only if some text is not ASCII, as \
                 Excel needs.",
            )
            .option("encoding = none", "Such as \"cp949\". By default UTF-8.")
            .option("guard = true", "Put ' before text that a spreadsheet would run as a formula.")
            .example("write_csv(dataset(\"iris\"), \"iris.csv\")")
            .with_effect(),
        Builtin::new("write_excel(t, path)", write_excel)
            .about(
                "Writes a table as an .xlsx workbook, or a record of tables as a sheet for each \
                 field, under its name. The header is bold and stays in view, and the columns are \
                 wide enough for their contents. Texts are written as text cells, never as \
                 formulas.",
            )
            .example(
                "iris = dataset(\"iris\")\n\
                 write_excel({counts: count(iris, \"species\"), flowers: iris}, \"iris.xlsx\")",
            )
            .with_effect(),
        Builtin::new("write_parquet(t, path)", |call| {
            write(call, &["parquet"], |monitor| {
                parquet::write(&*call.get::<Rc<Table>>("t")?, monitor)
            })
        })
        .about("Writes a table as a Parquet file.")
        .example("write_parquet(dataset(\"iris\"), \"iris.parquet\")")
        .with_effect(),
        Builtin::new("write_json(value, path)", |call| {
            write(call, &["json"], |monitor| {
                json::write(&call.about("value", to_datum(call.value("value"), false, monitor))?)
            })
        })
        .about(
            "Writes a value as JSON. A table becomes an array of objects, and `missing` becomes \
             null.",
        )
        .example("write_json({rate: 0.1, sizes: [8, 16]}, \"settings.json\")")
        .with_effect(),
        Builtin::new("write_npy(x, path)", |call| {
            write(call, &["npy"], |_| call.about("x", npy::write(&*call.get::<Rc<Tensor>>("x")?)))
        })
        .about("Writes a tensor of numbers or bools as a NumPy file.")
        .example("write_npy(eye(2), \"eye.npy\")")
        .with_effect(),
        Builtin::new("write_safetensors(record, path)", write_safetensors)
            .about(
                "Writes a record of tensors, such as a network's `weights`, in the format that \
                 PyTorch loads with `safetensors`. Numbers keep all 64 bits.",
            )
            .example("write_safetensors({weight: eye(2), bias: [0, 1]}, \"line.safetensors\")")
            .with_effect(),
    ]
}

fn write_excel(call: &mut Call) -> Result<()> {
    let sheets: Result<Vec<(&str, &Table)>> = match call.value("t") {
        Value::Table(table) => Ok(vec![("Sheet1", table)]),
        Value::Record(record) if !record.is_empty() => (record.iter())
            .map(|(name, value)| match value {
                Value::Table(table) => Ok((name.as_str(), &**table)),
                other => Err(error!("a sheet is a table, but `{name}` is {}", other.describe())
                    .hint("make a table of it with `table({…})`, or leave it out")),
            })
            .collect(),
        _ => Err(call.wrong("t", "a table, or a record with a table for each sheet,")),
    };
    let sheets = call.about("t", sheets)?;
    write(call, &["xlsx"], |monitor| call.about("t", excel::write(&sheets, monitor)))
}

fn write_safetensors(call: &mut Call) -> Result<()> {
    let record: Rc<Record> = call.get("record")?;
    let tensors = record.iter().map(|(name, value)| {
        let tensor = value.clone().into_tensor();
        Ok((
            name,
            tensor.map_err(|other| error!("`{name}` is {}, not a tensor", other.describe()))?,
        ))
    });
    let tensors: Vec<_> = call.about("record", tensors.collect())?;
    write(call, &["safetensors"], |monitor| {
        call.about("record", safetensors::write(&tensors, monitor))
    })
}

fn write_csv(call: &mut Call) -> Result<()> {
    let options = WriteOptions {
        bom: call.optional("bom", Call::get)?,
        encoding: text_option(call, "encoding")?,
        guard: call.get("guard")?,
    };
    write(call, &["csv"], |monitor| csv::write(&*call.get::<Rc<Table>>("t")?, &options, monitor))
}
