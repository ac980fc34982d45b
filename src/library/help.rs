//! The manual, for `help`, `?name` and `mls doc`.

use std::rc::Rc;

use indexmap::IndexSet;

use super::significance;
use crate::runtime::{Builtin, Library, Machine, Module, Result, Value};
use crate::syntax::ast::{Pattern, Statement, StatementKind};
use crate::syntax::{Diagnostic, Node, Source, error, hint_for_name, parse};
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
    native.chain(written).filter(|(_, names): &(_, Vec<_>)| !names.is_empty()).collect()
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
        None => return Err(unknown(&machine.library, name)),
    })
}

fn unknown(library: &Library, name: &str) -> Diagnostic {
    let error = error!("there is no function `{name}`");
    match hint_for_name(name) {
        Some(hint) => error.hint(hint),
        None => error.suggest(name, library.names()).hint("`mls doc` lists them all"),
    }
}

/// The text of a function that is written in mls, and then that of the private names which it uses.
pub fn source_of(library: &Library, name: &str) -> Result<Document> {
    let is_test = |(topic, builtins): &(&str, Vec<Rc<Builtin>>)| {
        *topic == significance::TOPIC && builtins.iter().any(|builtin| builtin.name == name)
    };
    let first = match library.native(name) {
        _ if library.topics.iter().any(is_test) => significance::procedure_of(name),
        Some(_) => {
            return Err(error!("`{name}` is written in Rust, so it has no source in mls")
                .hint(format!("`mls doc {name}` shows its manual")));
        }
        None if library.contains(name) => name.to_owned(),
        None => return Err(unknown(library, name)),
    };
    let definitions: Vec<Definition> = library.modules.iter().flat_map(definitions).collect();
    let (mut wanted, mut texts) = (IndexSet::from([first]), Vec::new());
    for place in 0.. {
        let Some(name) = wanted.get_index(place) else { break };
        if let Some(definition) = definitions.iter().find(|definition| definition.name == *name) {
            texts.push(definition.text);
            wanted.extend(definition.private_names.iter().cloned());
        }
    }
    Ok(Document::default().verbatim(texts.join("\n\n")))
}

/// A function or a constant of a module.
struct Definition {
    name: String,
    /// With the comments just above it.
    text: &'static str,
    private_names: Vec<String>,
}

fn definitions(module: &Module) -> Vec<Definition> {
    let source = Source::detached(module.text);
    let definition = |statement: &Statement| {
        let (StatementKind::Function(name, _) | StatementKind::Bind(Pattern::Name(name), _)) =
            &statement.kind
        else {
            return None;
        };
        let mut private_names = Vec::new();
        Node::Statement(statement).walk(&mut |node| {
            if let Node::Expr(expr) = node {
                private_names
                    .extend(expr.as_name().filter(|name| name.starts_with('_')).map(str::to_owned));
            }
            true
        });
        let bytes = source.bytes(statement.span);
        let above = module.text[..bytes.start].split_inclusive('\n').rev();
        let comments: usize = above.take_while(|line| line.starts_with('#')).map(str::len).sum();
        let text = &module.text[bytes.start - comments..bytes.end];
        Some(Definition { name: name.text.clone(), text, private_names })
    };
    parse(&source).iter().flatten().filter_map(definition).collect()
}
