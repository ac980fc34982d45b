//! Finding, replacing and splitting, by a pattern or by plain text.

use std::rc::Rc;

use super::{change, reserve_longer, texts_of};
use crate::data::number::MISSING;
use crate::data::pattern::{Pattern, Template};
use crate::data::{Cells, TEXT_COST, Table, Tensor, Text, Texts};
use crate::runtime::{Builtin, Call, List, Record, Result, Value};

/// A search costs about as much as work on this many numbers.
const SEARCH_COST: usize = 16 * TEXT_COST;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("matches(s, pattern)", matches)
            .cell_by_cell()
            .about(
                "Whether a regular expression occurs anywhere in a text. Write it as a raw text, \
                 r\"…\", in which a backslash is itself.\n\n\
                 `.` is any character, `\\d` a digit, `\\w` a letter, digit or `_`, `\\s` a \
                 space, and `[a-c]` one of a set. `?`, `*`, `+` and `{2,4}` repeat, `|` gives a \
                 choice, and `(…)` makes a group. `^` is the start, `$` the end, and `\\b` the \
                 edge of a word. `(?i)` ignores case.",
            )
            .example(r#"matches(["010-1234-5678", "none"], r"\d{4}$")"#),
        Builtin::new("count_matches(s, pattern)", count_matches)
            .cell_by_cell()
            .about("How often a regular expression occurs in a text, without overlaps.")
            .example(r#"count_matches(["banana", "kiwi"], "[aeiou]")"#),
        Builtin::new("extract(s, pattern)", extract)
            .cell_by_cell()
            .about(
                "The first match of a regular expression, or its first group if it has one; \
                 `missing` if there is no match. Named groups, `(?<name>…)`, give a record, or \
                 for a vector a table.",
            )
            .example(r#"extract(["Braund, Mr. Owen", "nobody"], r", (\w+)\.")"#),
        Builtin::new("extract_all(s, pattern)", extract_all)
            .about(
                "Every match of a regular expression, each one whole. A vector of texts gives a \
                 list of vectors.",
            )
            .example(r#"extract_all("사과 3개, 배 12개", r"\d+")"#),
        Builtin::new("replace(s, old, new)", replace)
            .cell_by_cell()
            .about("With every `old` replaced by `new`.")
            .option(
                "regex = false",
                "Whether `old` is a regular expression. In `new`, `$1` or `${name}` is then a \
                 group, and `$$` a dollar sign.",
            )
            .example(r#"replace("Kim, Minjun", r"(\w+), (\w+)", "$2 $1", regex = true)"#),
        Builtin::new("split_text(s, sep)", split_text)
            .about(
                "The pieces between separators; an empty `sep` gives the characters. A vector of \
                 texts gives a list of vectors.",
            )
            .option("regex = false", "Whether `sep` is a regular expression.")
            .option(
                "part = none",
                "Only the piece at this position, from the end if negative; `missing` if there is \
                 none.",
            )
            .example(r#"split_text("a,b,c", ",")"#),
    ]
}

fn pattern_of(call: &Call, name: &str) -> Result<Rc<Pattern>> {
    call.about(name, Pattern::new(&call.get::<Text>(name)?))
}

/// `search` of each text, with the call's pattern.
fn search_each<T: Copy + Send + Sync>(
    call: &Call,
    missing: T,
    search: fn(&Pattern, &str) -> T,
    to_cells: fn(Vec<T>) -> Cells,
) -> Result<Value> {
    let pattern = pattern_of(call, "pattern")?;
    if let Value::Text(text) = call.value("s") {
        return Ok(to_cells(vec![search(&pattern, text)]).get(0).into());
    }
    let (tensor, own_pattern) = (texts_of(call, "s")?, pattern.for_threads());
    let found = tensor.cells().texts().map_with(missing, SEARCH_COST, || {
        let pattern = own_pattern();
        move |text: &str| search(&pattern, text)
    });
    Ok(tensor.with_cells(to_cells(found)).into())
}

fn matches(call: &mut Call) -> Result<Value> {
    search_each(call, None, |pattern, text| Some(pattern.is_match(text)), Cells::Bools)
}

fn count_matches(call: &mut Call) -> Result<Value> {
    search_each(
        call,
        MISSING,
        |pattern, text| pattern.find_all(text).count() as f64,
        Cells::Numbers,
    )
}

fn extract(call: &mut Call) -> Result<Value> {
    let (tensor, pattern) = (texts_of(call, "s")?, pattern_of(call, "pattern")?);
    let own_pattern = pattern.for_threads();
    let extracted = |group: usize| {
        let texts = tensor.cells().texts().rewrite(SEARCH_COST, || {
            let pattern = own_pattern();
            move |text: &str, out: &mut String| append(pattern.first(text, group), out)
        });
        tensor.with_cells(Cells::Texts(texts))
    };
    let named = pattern.named_groups().map(|(name, group)| (Text::from(name), extracted(group)));
    Ok(match (pattern.named_groups().next(), tensor.axes()) {
        (None, _) => extracted(pattern.group_count().min(1)).into(),
        (Some(_), 0) => named.map(|(name, text)| (name, text.into())).collect::<Record>().into(),
        (Some(_), _) => Table::new(named)?.into(),
    })
}

fn extract_all(call: &mut Call) -> Result<Value> {
    let (tensor, pattern) = (texts_of(call, "s")?, pattern_of(call, "pattern")?);
    let own_pattern = pattern.for_threads();
    Ok(pieces_of_each(&tensor, || {
        let pattern = own_pattern();
        move |text: &str| vector_of(pattern.find_all(text).map(|found| &text[found]))
    }))
}

/// Says whether there was a piece.
fn append(piece: Option<&str>, out: &mut String) -> bool {
    piece.inspect(|piece| out.push_str(piece)).is_some()
}

fn vector_of<'t>(pieces: impl IntoIterator<Item = &'t str>) -> Texts {
    Texts::of(&pieces.into_iter().map(Some).collect::<Vec<_>>())
}

/// A vector for one text, and a list of them for several. Equal texts share theirs.
fn pieces_of_each<F: FnMut(&str) -> Texts>(tensor: &Tensor, start: impl Fn() -> F + Sync) -> Value {
    let texts = tensor.cells().texts();
    let texts = texts.trimmed();
    let pieces = texts.each_distinct(SEARCH_COST, start).into_iter();
    let vectors: Vec<Value> = pieces.map(|pieces| Tensor::from(pieces).into()).collect();
    let vector = |&code: &u32| vectors.get(code as usize).cloned().unwrap_or(Value::MISSING);
    match tensor.axes() {
        0 => vector(&texts.codes()[0]),
        _ => texts.codes().iter().map(vector).collect::<List>().into(),
    }
}

fn replace(call: &mut Call) -> Result<Value> {
    let (old, new): (Text, Text) = (call.get("old")?, call.get("new")?);
    if old.is_empty() {
        return Err(call.wrong("old", "a text that is not empty"));
    }
    if call.get("regex")? {
        return replace_matches(call, &new);
    }
    if new.len() > old.len() {
        let added = (new.len() - old.len()) as f64;
        reserve_longer(call, new.len(), |text| text.matches(&*old).count() as f64 * added)?;
    }
    change(call, |text, out| out.push_str(&text.replace(&*old, &new)))
}

fn replace_matches(call: &Call, new: &str) -> Result<Value> {
    let (tensor, pattern) = (texts_of(call, "s")?, pattern_of(call, "old")?);
    let template = &call.about("new", Template::new(new, &pattern))?;
    reserve_longer(call, new.len(), |text| {
        let quoted = |found: std::ops::Range<usize>| (found.len() * template.group_count()) as f64;
        pattern.find_all(text).map(|found| new.len() as f64 + quoted(found)).sum()
    })?;
    let own_pattern = pattern.for_threads();
    let replaced = tensor.cells().texts().rewrite(SEARCH_COST, || {
        let pattern = own_pattern();
        move |text: &str, out: &mut String| {
            pattern.replace_all(text, template, out);
            true
        }
    });
    Ok(tensor.with_cells(Cells::Texts(replaced)).into())
}

enum Separator<'s> {
    Plain(&'s str),
    Pattern(Rc<Pattern>),
}

impl Separator<'_> {
    fn split<'t>(&self, text: &'t str) -> Vec<&'t str> {
        match self {
            Separator::Plain("") => text.split_inclusive(|_| true).collect(),
            // One character is found several times sooner.
            Separator::Plain(plain) if let Ok(only) = plain.parse::<char>() => {
                text.split(only).collect()
            }
            Separator::Plain(plain) => text.split(plain).collect(),
            Separator::Pattern(pattern) => pattern.split(text),
        }
    }
}

fn split_text(call: &mut Call) -> Result<Value> {
    let (sep, part) = (call.get::<Text>("sep")?, call.optional("part", Call::get::<i64>)?);
    let is_pattern = call.get::<bool>("regex")? && !sep.is_empty();
    let pattern = is_pattern.then(|| pattern_of(call, "sep")).transpose()?;
    let own_pattern = pattern.as_deref().map(Pattern::for_threads);
    let separator =
        || own_pattern.as_ref().map_or(Separator::Plain(&sep), |own| Separator::Pattern(own()));
    if let (Value::Text(text), None) = (call.value("s"), part) {
        return Ok(Tensor::from(vector_of(separator().split(text))).into());
    }
    let tensor = texts_of(call, "s")?;
    let Some(part) = part else {
        return Ok(pieces_of_each(&tensor, || {
            let separator = separator();
            move |text: &str| vector_of(separator.split(text))
        }));
    };
    let picked = tensor.cells().texts().rewrite(SEARCH_COST, || {
        let separator = separator();
        move |text: &str, out: &mut String| {
            let pieces = separator.split(text);
            let position = if part < 0 { part + pieces.len() as i64 } else { part };
            append(usize::try_from(position).ok().and_then(|at| pieces.get(at).copied()), out)
        }
    });
    Ok(tensor.with_cells(Cells::Texts(picked)).into())
}
