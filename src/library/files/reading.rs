//! The `read_…` functions, and looking at what there is to read.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::access::{naming, read, read_text};
use super::plain::from_datum;
use crate::data::files::excel::{self, Sheet};
use crate::data::files::{
    Quote, ReadOptions, Totals, csv, encoding, json, npy, parquet, safetensors,
};
use crate::data::{Cells, Kind, Table, Tensor, Text, Texts, composed};
use crate::library::arguments::text_option;
use crate::library::dates::{self, CENTURY, ZONE};
use crate::runtime::{Builtin, Call, FromValue, Host, List, Record, Result, Value};
use crate::syntax::error;

const SEPARATOR: (&str, &str) =
    ("sep = none", "The character between cells. By default it is found from the file.");
const ENCODING: (&str, &str) = (
    "encoding = none",
    "Such as \"cp949\" or \"windows-1252\". By default UTF-8, or what a byte-order mark says.",
);
const DECIMAL: (&str, &str) =
    ("decimal = none", "The decimal mark, \".\" or \",\". By default it is found from the cells.");
const LAYOUT: [(&str, &str); 3] = [
    (
        "header = none",
        "`false` if no row holds the names, `true` for one, or how many rows do; theirs are \
         joined by `_`. By default that is found from the file.",
    ),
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
const MORE: [(&str, &str); 4] = [
    (
        "names = none",
        "Names for the columns of a file without a header; with `header`, in place of its own.",
    ),
    (
        "totals = none",
        "\"drop\" or \"keep\", for rows that are totals of others. By default they are an error.",
    ),
    CENTURY,
    ZONE,
];

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("read_csv(path)", read_csv)
            .about(
                "Reads a table from a CSV file as spreadsheets save it, also inside a .gz or \
                 .zip: any usual separator, title rows, a header of several rows, decimal commas, \
                 1,234.5, 12%, 12,000원 and the usual spellings of dates. A column's kind is \
                 decided from all its rows, and codes with leading zeros stay text.\n\n\
                 Where the file could mean two things, the error names the cells and the option \
                 that settles it.",
            )
            .options(&[SEPARATOR])
            .options(&LAYOUT)
            .options(&[DECIMAL, ENCODING])
            .options(&KINDS)
            .option(
                "guard = true",
                "Take off the ' that `write_csv` puts before formula-like text.",
            )
            .options(&MORE)
            .option(
                "quote = \"auto\"",
                "`none` takes quotes as ordinary characters, and `'\"'` trusts every pair to hold \
                 a cell together.",
            )
            .example("write_csv(dataset(\"iris\"), \"iris.csv\")\nread_csv(\"iris.csv\")"),
        Builtin::new("read_excel(path)", read_excel)
            .about(
                "Reads a table from an .xlsx, .xls, .xlsb or .ods workbook. Titles, headers and \
                 totals are found as in `read_csv`, text cells stay text, and a formula gives its \
                 stored result.",
            )
            .option("sheet = none", "A sheet's name or position; by default the first.")
            .options(&LAYOUT)
            .options(&[DECIMAL])
            .options(&KINDS)
            .options(&MORE)
            .example("write_excel(dataset(\"iris\"), \"iris.xlsx\")\nread_excel(\"iris.xlsx\")"),
        Builtin::new("read_parquet(path)", read_parquet)
            .about(
                "Reads a table from a Parquet file, or from a folder of them, where a folder such \
                 as `city=Seoul` gives a column. A duration becomes days, and an ordered category \
                 keeps its order.",
            )
            .option("columns = none", "The columns to read, in this order.")
            .options(&[ZONE])
            .example(
                "write_parquet(dataset(\"iris\"), \"iris.parquet\")\n\
                 read_parquet(\"iris.parquet\")",
            ),
        Builtin::new("read_json(path)", read_json)
            .about(
                "Reads JSON. An array of flat objects is a table, other objects are records, and \
                 null and NaN are `missing`. A .jsonl file has a row on each line.",
            )
            .example("write_json({rate: 0.1}, \"settings.json\")\nread_json(\"settings.json\")"),
        Builtin::new("read_npy(path)", read_npy)
            .about("Reads a tensor of numbers or bools from a NumPy file.")
            .example("write_npy(eye(2), \"eye.npy\")\nread_npy(\"eye.npy\")"),
        Builtin::new("read_safetensors(path)", read_safetensors)
            .about(
                "Reads a record of named tensors, such as a PyTorch model's weights for a \
                 network's `start`.",
            )
            .example(
                "write_safetensors({weight: eye(2)}, \"line.safetensors\")\n\
                 read_safetensors(\"line.safetensors\")",
            ),
        Builtin::new("read_baskets(path)", read_baskets)
            .about(
                "Reads a list of baskets for `apriori`, one basket a line. Empty cells are \
                 ignored.",
            )
            .options(&[SEPARATOR, ENCODING])
            .example(
                "write_csv(table({tea: [\"tea\"], bun: [\"jam\"]}), \"baskets.csv\")\n\
                 read_baskets(\"baskets.csv\")",
            ),
        Builtin::new("read_lines(path)", read_lines)
            .about(
                "Reads a text file as a vector with a text for each line, just as it is but for \
                 the line's end.",
            )
            .options(&[ENCODING])
            .example("write_csv(dataset(\"nile\"), \"nile.csv\")\nread_lines(\"nile.csv\")[:3]"),
        Builtin::new("sheets(path)", |call| {
            read(call, |bytes, monitor| excel::sheet_names(&bytes, monitor))
        })
        .about("The names of a workbook's sheets, in order.")
        .example("write_excel(dataset(\"iris\"), \"iris.xlsx\")\nsheets(\"iris.xlsx\")"),
        Builtin::new("list_files(folder, pattern = \"*\")", list_files)
            .about(
                "The sorted paths of the files in a folder, each starting with `folder`. In \
                 `pattern`, `*` stands for any characters and `?` for one. Hidden files are \
                 listed only by a pattern that starts with a dot.",
            )
            .example("write_csv(dataset(\"iris\"), \"iris.csv\")\nlist_files(\".\", \"*.csv\")"),
    ]
}

/// The options that CSV files and worksheets share.
fn grid_options(call: &Call) -> Result<ReadOptions> {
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
        header: call.optional("header", header_rows)?,
        names: call.optional("names", Call::get)?,
        skip: call.optional("skip", Call::get)?,
        skip_footer: call.optional("skip_footer", Call::get)?,
        decimal: call.optional("decimal", Call::get)?,
        types: call
            .optional("types", Call::get::<Rc<Record>>)?
            .unwrap_or_default()
            .iter()
            .map(kind)
            .collect::<Result<_>>()?,
        missing_values: markers.iter().flatten().map(|cell| cell.to_text()).collect(),
        dates: dates::conventions(call, "date_format")?,
        totals: call.optional("totals", |call, name| {
            call.choice(name, &[("drop", Totals::Drop), ("keep", Totals::Keep)])
        })?,
        ..ReadOptions::default()
    })
}

fn header_rows(call: &Call, name: &str) -> Result<usize> {
    let rows = call.get::<bool>(name).map(usize::from).or_else(|_| call.count(name));
    rows.map_err(|_| call.wrong(name, "`true`, `false`, or how many rows the names take,"))
}

fn read_excel(call: &mut Call) -> Result<Table> {
    let sheet = call.optional("sheet", |call, name| match call.value(name) {
        Value::Text(name) => Ok(Sheet::Name(name.to_string())),
        _ => call
            .get(name)
            .map(Sheet::Position)
            .map_err(|_| call.wrong(name, "a name or a position")),
    })?;
    read(call, |bytes, monitor| excel::read(&bytes, sheet, &grid_options(call)?, monitor))
}

fn read_baskets(call: &mut Call) -> Result<List> {
    let (separator, encoding) = (call.optional("sep", Call::get)?, text_option(call, "encoding")?);
    let baskets = read_text(call, |bytes, monitor| {
        csv::read_baskets(bytes, separator, encoding.as_deref(), monitor)
    })?;
    Ok(baskets.into_iter().map(|items| Tensor::from(items).into()).collect())
}

fn read_safetensors(call: &mut Call) -> Result<Record> {
    let tensors = read(call, |bytes, monitor| safetensors::read(&bytes, monitor))?;
    Ok(tensors.into_iter().map(|(name, tensor)| (name, tensor.into())).collect())
}

fn read_npy(call: &mut Call) -> Result<Tensor> {
    let path: Text = call.get("path")?;
    let (file, length) = call.about("path", call.files().stream(Path::new(&*path)))?;
    npy::read(file, length, &*call.task()).map_err(|error| naming(&path, error))
}

fn read_csv(call: &mut Call) -> Result<Table> {
    let quotes = [("auto", Quote::Doubted), ("\"", Quote::Trusted)];
    let options = ReadOptions {
        sep: call.optional("sep", Call::get)?,
        quote: call
            .optional("quote", |call, name| call.choice(name, &quotes))?
            .unwrap_or(Quote::None),
        encoding: text_option(call, "encoding")?,
        guard: call.optional("guard", Call::get)?,
        ..grid_options(call)?
    };
    read_text(call, |bytes, monitor| csv::read(bytes, &options, monitor))
}

fn read_lines(call: &mut Call) -> Result<Tensor> {
    let label = text_option(call, "encoding")?;
    read_text(call, |bytes, _| encoding::lines(bytes, label.as_deref())).map(Tensor::from)
}

fn read_json(call: &mut Call) -> Result<Value> {
    let path = call.get::<Text>("path")?.to_lowercase();
    let name = path.trim_end_matches(".gz").trim_end_matches(".zip");
    let is_lines = name.ends_with(".jsonl") || name.ends_with(".ndjson");
    read_text(call, |bytes, monitor| from_datum(json::read(bytes, is_lines, monitor)?, true))
}

fn read_parquet(call: &mut Call) -> Result<Table> {
    let selection = parquet::Selection {
        columns: call.optional("columns", Call::get)?,
        zone: dates::asked_zone(call)?,
    };
    let (name, host) = (call.get::<Text>("path")?, call.files());
    let folder = Path::new(&*name);
    let Some(parts) = call.about("path", parts_below(&*host, folder))? else {
        return read(call, |bytes, monitor| parquet::read(bytes, &selection, monitor));
    };
    let load = |part: &[String]| host.read(&folder.join(part.iter().collect::<PathBuf>()));
    parquet::read_parts(&parts, load, &selection, &*call.task())
        .map_err(|error| naming(&name, error))
}

/// The way down to each Parquet part, in order of name. `None` if this is no folder.
fn parts_below(host: &dyn Host, folder: &Path) -> Result<Option<Vec<Vec<String>>>> {
    let Some(mut entries) = host.list(folder)? else { return Ok(None) };
    entries.sort();
    let mut parts = Vec::new();
    for (name, is_folder) in entries.into_iter().filter(|(name, _)| parquet::is_part(name)) {
        let below = if is_folder { parts_below(host, &folder.join(&name))? } else { None };
        let below = below.unwrap_or_else(|| vec![Vec::new()]);
        parts.extend(below.into_iter().map(|rest| [vec![name.clone()], rest].concat()));
    }
    Ok(Some(parts))
}

fn list_files(call: &mut Call) -> Result<Tensor> {
    let (folder, pattern) = (call.get::<Text>("folder")?, call.get::<Text>("pattern")?);
    let pattern = glob::Pattern::new(&composed(&pattern)).map_err(|cause| {
        call.blame("pattern", error!("this pattern cannot be read: {}", cause.msg))
    })?;
    let entries = call.about("folder", call.files().list(Path::new(&*folder)))?;
    let entries =
        entries.ok_or_else(|| call.blame("folder", error!("there is no folder `{folder}`")))?;
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let joint = if folder.ends_with(['/', std::path::MAIN_SEPARATOR]) { "" } else { "/" };
    let mut paths: Vec<Option<String>> = entries
        .into_iter()
        .filter(|(name, is_folder)| !is_folder && pattern.matches_with(&composed(name), options))
        .map(|(name, _)| Some(format!("{folder}{joint}{name}")))
        .collect();
    paths.sort();
    Ok(Texts::of(&paths).into())
}
