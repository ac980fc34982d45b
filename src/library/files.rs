//! Reading and writing data files. The formats are in `data`, and the write rules in the host.

use std::path::Path;
use std::rc::Rc;

use super::arguments::text_option;
use super::storage::{from_tree, to_tree};
use crate::data::files::csv::{self, WriteOptions};
use crate::data::files::excel::{self, Sheet};
use crate::data::files::{ReadOptions, json, npy, parquet, safetensors};
use crate::data::{Cells, Kind, Table, Tensor, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{Builtin, Call, FromValue, List, Record, Result, Value};
use crate::syntax::{Diagnostic, error, list_names};

const SEPARATOR: (&str, &str) =
    ("sep = none", "The character between cells. By default it is found from the file.");
const ENCODING: (&str, &str) = (
    "encoding = none",
    "Such as \"cp949\" or \"windows-1252\". By default UTF-8, or what a byte-order mark says.",
);
const DECIMAL: (&str, &str) =
    ("decimal = none", "The decimal mark, \".\" or \",\". By default it is found from the cells.");
const LAYOUT: [(&str, &str); 3] = [
    ("header = none", "Whether the first row holds the names. By default it does."),
    ("skip = none", "How many lines to pass over first. By default, title rows are found."),
    (
        "skip_footer = none",
        "How many rows to leave off the end. 0 keeps a row that looks like a total.",
    ),
];
const KINDS: [(&str, &str); 3] = [
    ("types = none", "A record that fixes columns as \"number\", \"text\", \"bool\" or \"date\"."),
    ("missing_values = none", "More spellings that mean missing, such as [\"-999\"]."),
    ("date_format = none", "strftime's codes for the dates, such as \"%d/%m/%Y\"."),
];

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("read_csv(path)", |call| read(call, |bytes, monitor| csv::read(&bytes, &read_options(call)?, monitor)))
            .about("Reads a table from a CSV file as spreadsheets save it: any usual separator, title rows, decimal commas, 1,234.5, 12%, 12,000원 and the usual spellings of dates. A column's kind is decided from all its rows, and codes with leading zeros stay text.\n\nWhere the file could mean two things, the error names the cells and the option that settles it.")
            .options(&[SEPARATOR])
            .options(&LAYOUT)
            .options(&[DECIMAL, ENCODING])
            .options(&KINDS)
            .option("guard = true", "Take off the ' that `write_csv` puts before formula-like text.")
            .example("write_csv(dataset(\"iris\"), \"iris.csv\")\nread_csv(\"iris.csv\")"),
        Builtin::new("read_excel(path)", read_excel)
            .about("Reads a table from an .xlsx workbook. Titles are found as in `read_csv`, text cells stay text, and a formula gives its stored result.")
            .option("sheet = none", "A sheet's name or position; by default the first.")
            .options(&LAYOUT)
            .options(&[DECIMAL])
            .options(&KINDS)
            .example("write_excel(dataset(\"iris\"), \"iris.xlsx\")\nread_excel(\"iris.xlsx\")"),
        Builtin::new("read_parquet(path)", |call| read(call, parquet::read))
            .about("Reads a table from a Parquet file, compressed with snappy, gzip or zstd or not at all.")
            .example("write_parquet(dataset(\"iris\"), \"iris.parquet\")\nread_parquet(\"iris.parquet\")"),
        Builtin::new("read_json(path)", |call| read(call, |bytes, monitor| from_tree(json::read(&bytes, monitor)?, true)))
            .about("Reads JSON. An array of flat objects is a table, other objects are records, and null is `missing`.")
            .example("write_json({rate: 0.1}, \"settings.json\")\nread_json(\"settings.json\")"),
        Builtin::new("read_npy(path)", read_npy)
            .about("Reads a tensor of numbers or bools from a NumPy file.")
            .example("write_npy(eye(2), \"eye.npy\")\nread_npy(\"eye.npy\")"),
        Builtin::new("read_safetensors(path)", read_safetensors)
            .about("Reads a record of named tensors, such as a PyTorch model's weights for a network's `start`.")
            .example("write_safetensors({weight: eye(2)}, \"line.safetensors\")\nread_safetensors(\"line.safetensors\")"),
        Builtin::new("read_baskets(path)", read_baskets)
            .about("Reads a list of baskets for `apriori`, one basket a line. Empty cells are ignored.")
            .options(&[SEPARATOR, ENCODING])
            .example("write_csv(table({tea: [\"tea\"], bun: [\"jam\"]}), \"baskets.csv\")\nread_baskets(\"baskets.csv\")"),
        Builtin::new("write_csv(t, path)", write_csv)
            .about("Writes a table as CSV, with every digit, so that `read_csv` gives it back.")
            .option("bom = none", "Begin with a byte-order mark. By default only if some text is not ASCII, as Excel needs.")
            .option("encoding = none", "Such as \"cp949\". By default UTF-8.")
            .option("guard = true", "Put ' before text that a spreadsheet would run as a formula.")
            .example("write_csv(dataset(\"iris\"), \"iris.csv\")")
            .with_effect(),
        Builtin::new("write_excel(t, path)", |call| write(call, &["xlsx"], |monitor| excel::write(&*call.get::<Rc<Table>>("t")?, monitor)))
            .about("Writes a table as an .xlsx workbook. Texts are written as text cells, never as formulas.")
            .example("write_excel(dataset(\"iris\"), \"iris.xlsx\")")
            .with_effect(),
        Builtin::new("write_parquet(t, path)", |call| write(call, &["parquet"], |monitor| parquet::write(&*call.get::<Rc<Table>>("t")?, monitor)))
            .about("Writes a table as a Parquet file.")
            .example("write_parquet(dataset(\"iris\"), \"iris.parquet\")")
            .with_effect(),
        Builtin::new("write_json(value, path)", |call| write(call, &["json"], |_| json::write(&call.about("value", to_tree(call.value("value"), 0))?)))
            .about("Writes a value as JSON. A table becomes an array of objects, and `missing` becomes null.")
            .example("write_json({rate: 0.1, sizes: [8, 16]}, \"settings.json\")")
            .with_effect(),
        Builtin::new("write_npy(x, path)", |call| write(call, &["npy"], |_| call.about("x", npy::write(&*call.get::<Rc<Tensor>>("x")?))))
            .about("Writes a tensor of numbers or bools as a NumPy file.")
            .example("write_npy(eye(2), \"eye.npy\")")
            .with_effect(),
        Builtin::new("write_safetensors(record, path)", write_safetensors)
            .about("Writes a record of tensors, such as a network's `weights`, in the format that PyTorch loads with `safetensors`. Numbers keep all 64 bits.")
            .example("write_safetensors({weight: eye(2), bias: [0, 1]}, \"line.safetensors\")")
            .with_effect(),
    ]
}

/// Decodes the file at `path`, and names it in any error about its contents.
pub fn read<T>(call: &Call, decode: impl FnOnce(Vec<u8>, &dyn Monitor) -> Result<T>) -> Result<T> {
    let path: Text = call.get("path")?;
    let bytes = call.about("path", call.files().read(Path::new(&*path)))?;
    decode(bytes, &*call.task()).map_err(|error| naming(&path, error))
}

fn read_npy(call: &mut Call) -> Result<Tensor> {
    let path: Text = call.get("path")?;
    let (file, length) = call.about("path", call.files().stream(Path::new(&*path)))?;
    npy::read(file, length, &*call.task()).map_err(|error| naming(&path, error))
}

fn naming(path: &str, error: Diagnostic) -> Diagnostic {
    if error.span.is_some() { error } else { error.within(format_args!("`{path}`")) }
}

/// Writes to `path`, which must have one of the format's extensions.
pub fn write(
    call: &Call,
    extensions: &[&str],
    encode: impl FnOnce(&dyn Monitor) -> Result<Vec<u8>>,
) -> Result<()> {
    let name: Text = call.get("path")?;
    let path = Path::new(&*name);
    if !path
        .extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
    {
        let endings: Vec<String> =
            extensions.iter().map(|extension| format!(".{extension}")).collect();
        let error = error!("`{}` cannot write to `{name}`", call.name());
        return Err(call.blame(
            "path",
            error.hint(format!("it takes names that end in {}", list_names(&endings))),
        ));
    }
    let bytes = encode(&*call.task())?;
    call.about("path", call.files().write(path, &bytes))
}

fn read_options(call: &Call) -> Result<ReadOptions> {
    let kind = |(name, kind): (&Text, &Value)| {
        let kinds = [Kind::Number, Kind::Text, Kind::Bool, Kind::Date];
        let found = Text::from_value(kind)
            .and_then(|word| kinds.into_iter().find(|kind| kind.to_string() == *word));
        let unknown = || {
            error!(
                "the type of `{name}` must be \"number\", \"text\", \"bool\" or \"date\", not {}",
                kind.describe()
            )
        };
        Ok((name.clone(), call.about("types", found.ok_or_else(unknown))?))
    };
    let markers = call.optional("missing_values", |call, name| match call.value(name) {
        Value::List(list) => Ok(list.iter().filter_map(Value::as_cell).collect()),
        _ => Ok(call.get::<Cells>(name)?.iter().collect::<Vec<_>>()),
    })?;
    Ok(ReadOptions {
        sep: call.optional("sep", Call::get)?,
        header: call.optional("header", Call::get)?,
        skip: call.optional("skip", Call::get)?,
        skip_footer: call.optional("skip_footer", Call::get)?,
        decimal: call.optional("decimal", Call::get)?,
        encoding: text_option(call, "encoding")?,
        types: call
            .optional("types", Call::get::<Rc<Record>>)?
            .unwrap_or_default()
            .iter()
            .map(kind)
            .collect::<Result<_>>()?,
        missing_values: markers.iter().flatten().map(|cell| cell.to_text()).collect(),
        date_format: text_option(call, "date_format")?,
        guard: call.optional("guard", Call::get)?,
    })
}

fn read_excel(call: &mut Call) -> Result<Table> {
    let sheet = call.optional("sheet", |call, name| match call.value(name) {
        Value::Text(name) => Ok(Sheet::Name(name.to_string())),
        _ => call
            .get(name)
            .map(Sheet::Position)
            .map_err(|_| call.wrong(name, "a name or a position")),
    })?;
    read(call, |bytes, monitor| excel::read(&bytes, sheet, &read_options(call)?, monitor))
}

fn read_baskets(call: &mut Call) -> Result<List> {
    let (separator, encoding) = (call.optional("sep", Call::get)?, text_option(call, "encoding")?);
    let baskets = read(call, |bytes, monitor| {
        csv::read_baskets(&bytes, separator, encoding.as_deref(), monitor)
    })?;
    Ok(baskets.into_iter().map(|items| Tensor::from(items).into()).collect())
}

fn read_safetensors(call: &mut Call) -> Result<Record> {
    let tensors = read(call, |bytes, monitor| safetensors::read(&bytes, monitor))?;
    Ok(tensors.into_iter().map(|(name, tensor)| (name, tensor.into())).collect())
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
