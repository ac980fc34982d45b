//! Printing, asking about values, and the script's surroundings.

use std::path::Path;

use super::help;
use crate::data::{Characters, Formula, Text};
use crate::runtime::{
    Builtin, Call, Derivative, Groupwise, Intrinsic, Result, Value, formula_from_text,
};
use crate::syntax::Diagnostic;
use crate::view::Document;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("print(values...)", print)
            .about("Writes values on one line, with spaces between them.")
            .example(r#"print("mean:", mean([1, 2, 6]))"#)
            .with_effect()
            .derivative(Derivative::Carried),
        Builtin::new("show(x)", show)
            .about(
                "Shows a value as a line at the top level would, also from inside a loop or a \
                 function.",
            )
            .option("rows = 20", "How many rows of a table or matrix to show at most.")
            .example(r#"show(dataset("mtcars"), rows = 32)"#)
            .with_effect()
            .derivative(Derivative::Carried),
        Builtin::new("type(x)", |call| Ok(call.value("x").type_name()))
            .about(
                "The name of a value's kind: number, bool, text, date, missing, none, tensor, \
                 list, record, table, function, formula, distribution, model or plot.",
            )
            .example("type([1, 2])")
            .derivative(Derivative::Carried),
        Builtin::new("len(x)", |call| {
            len(call.value("x")).ok_or_else(|| call.wrong("x", "a sequence, table, record or text"))
        })
        .intrinsic(Intrinsic::Shortcut(len))
        .about(
            "The number of elements of a sequence, rows of a table, fields of a record or \
             characters of a text.",
        )
        .example("len([4, 5, 6])")
        .for_all_groups(|_, x| Some(Groupwise::singles(x.partition.counts())))
        .derivative(Derivative::Carried),
        Builtin::new("equal(a, b)", |call| Ok(call.value("a").equals(call.value("b"))))
            .about(
                "Whether two whole values are the same. Unlike `==` it gives one answer, and \
                 `missing` matches `missing`.",
            )
            .example("equal([1, missing], [1, missing])")
            .derivative(Derivative::Carried),
        Builtin::new("help() | help(f)", help)
            .about(
                "Shows the manual of a function, or without one the list of all functions. Your \
                 own functions show the `#'` lines above them.",
            )
            .example("help(mean)")
            .with_effect(),
        Builtin::new("clock()", |call| Ok(call.machine.host.clock()))
            .about(
                "Seconds since the script began. The difference of two readings times the work \
                 between them.",
            )
            .example("start = clock()\ntotal = sum(range(1000))\nclock() - start < 1"),
        Builtin::new("here(path)", here)
            .about("A path beside the script that calls this, wherever that script is run from.")
            .example(r#"here("data.csv")"#),
        Builtin::new("error(message)", |call| {
            let mut error = Diagnostic::new(message(call.value("message")));
            error.hints.extend(call.has("hint").then(|| message(call.value("hint"))));
            Err::<(), _>(error)
        })
        .option("hint = none", "A remedy, which is shown under the message.")
        .about("Stops the script with a message, unless `attempt` catches it.")
        .example(r#"attempt(fn() => error("no rows")).error"#)
        .with_effect()
        .derivative(Derivative::Carried),
        Builtin::new("formula(text)", |call| -> Result<Formula> {
            call.about("text", formula_from_text(&call.get::<Text>("text")?))
        })
        .about(
            "Builds a formula from a text, for when the columns are only known as the script runs.",
        )
        .example(r#"formula("mpg ~ " + join_text(["wt", "hp"], " + "))"#),
    ]
}

pub fn message(value: &Value) -> String {
    let mut text = String::new();
    value.write_text(&mut text);
    text
}

fn print(call: &mut Call) -> Result<()> {
    let document = match &call.extras[..] {
        [(_, only, _)] => only.document(),
        several => {
            let parts: Vec<String> = several.iter().map(|(_, value, _)| message(value)).collect();
            // A table would lose its alignment after other text on its first line.
            let gap = |pair: &[String]| {
                if pair.iter().any(|part| part.trim().contains('\n')) { "\n" } else { " " }
            };
            let rest: String = parts.windows(2).flat_map(|pair| [gap(pair), &pair[1]]).collect();
            Document::default().verbatim(parts.first().cloned().unwrap_or_default() + &rest)
        }
    };
    call.machine.host.show(&document)
}

fn show(call: &mut Call) -> Result<()> {
    call.machine.host.show(&call.value("x").abridged(call.count("rows")?))
}

fn len(value: &Value) -> Option<Value> {
    Some(Value::from(match value.plain() {
        Value::Tensor(tensor) => tensor.len(),
        Value::List(list) => list.len(),
        Value::Table(table) => table.len(),
        Value::Record(record) => record.len(),
        Value::Text(text) => Characters::count_in(text),
        _ => return None,
    }))
}

fn help(call: &mut Call) -> Result<()> {
    let document = match call.take("f") {
        Value::None => help::index(&call.machine.library),
        Value::Text(name) => help::manual_of(call.machine, &name, None)?,
        other => help::manual_of(call.machine, "this", Some(other))?,
    };
    call.machine.host.show(&document)
}

fn here(call: &mut Call) -> Result<String> {
    let script = Path::new(&call.machine.sources.containing(call.span).name);
    Ok(script.with_file_name("").join(&*call.get::<Text>("path")?).display().to_string())
}
