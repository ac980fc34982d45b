//! The manual, for `help`, `?name` and `mls doc`.

use crate::runtime::{Library, Machine, Result, Value};
use crate::syntax::{error, hint_for_name};
use crate::view::Document;

/// Each topic's title and the names of its functions, in the manual's order.
pub fn topics(library: &Library) -> Vec<(String, Vec<&'static str>)> {
    let native = library.topics.iter().map(|(topic, builtins)| {
        (topic.to_string(), builtins.iter().map(|builtin| builtin.name).collect())
    });
    let written = library.modules.iter().map(|module| {
        let public = module.functions().filter(|name| !name.starts_with('_'));
        (format!("stdlib/{}", module.name), public.collect())
    });
    native.chain(written).collect()
}

/// Every function, by topic.
pub fn index(library: &Library) -> Document {
    Document::titled("The mls library")
        .pairs(topics(library).into_iter().map(|(topic, names)| (topic, names.join(" "))))
        .paragraph("For one function: `mls doc NAME`, `help(NAME)`, or `?NAME` at the prompt.")
}

/// The page on a value, or else on the library's `name`.
pub fn manual_of(machine: &mut Machine, name: &str, value: Option<Value>) -> Result<Document> {
    let value =
        value.or_else(|| machine.library.contains(name).then(|| machine.library_value(name))?);
    Ok(match value {
        Some(Value::Builtin(builtin)) => builtin.manual.document(),
        Some(Value::Function(closure)) => closure.manual().document(),
        Some(Value::Model(model)) => {
            let fields = format!("This model's fields: {}.", model.field_names().join(", "));
            manual_of(machine, model.name(), None)?.paragraph(fields)
        }
        Some(other) => Document::default().paragraph(format!("`{name}` is {}.", other.describe())),
        None => {
            let error = error!("there is no function `{name}`");
            return Err(match hint_for_name(name) {
                Some(hint) => error.hint(hint),
                None => {
                    error.suggest(name, machine.library.names()).hint("`mls doc` lists them all")
                }
            });
        }
    })
}
