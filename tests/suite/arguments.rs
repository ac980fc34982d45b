//! Whatever its arguments, every function of the library gives a value that can be used, or an error.

use mls::kernels::stats::random::Random;
use mls::library;
use mls::models::REGISTRY;
use mls::runtime::Value;
use mls::syntax::ast::{Argument, ExprKind, Label};
use mls::syntax::{Node, Source, parse};

use crate::runner::{Folder, check_all, project, read};
use crate::trials::{effort, random, some, survive};

/// These ask for a length of work, so with a huge one it is right to go on until stopped.
const DURATIONS: [&str; 4] = ["epochs", "iterations", "restarts", "times"];

/// A model that was fitted, however oddly, must not be taken for a damaged one.
const TRY: &str = r#"fn try(make) {
  value = use(make)
  if type(value) == "model" and attempt(fn() => save(value, "m.mlsd")).ok { _ = load("m.mlsd") }
}"#;

struct Function {
    name: &'static str,
    /// `$` works only in a direct call.
    reads_columns: bool,
    options: Vec<String>,
    /// The quoted words of its manual, which include the choices of its options.
    words: Vec<String>,
    example: String,
}

/// The contents of `tests/awkward.mls`.
struct Awkward {
    opening: String,
    values: Vec<String>,
    huge: Vec<String>,
    /// Expressions of `IT`.
    changes: Vec<String>,
}

/// Each argument's name, if it has one, and its code.
type Arguments = Vec<(Option<String>, String)>;

#[test]
fn any_values_may_be_passed() {
    check_functions(|function, awkward, folder| {
        let mut random = random(function.name);
        let mut calls: Vec<Arguments> =
            awkward.values.iter().map(|value| vec![(None, value.clone())]).collect();
        for _ in 0..150 * effort() {
            let count = [1, 2, 2, 2, 3, 3, 4][random.below(7)];
            let mut arguments: Arguments =
                (0..count).map(|_| (None, pick(&awkward.values, &mut random))).collect();
            if count == 1 || random.below(2) == 0 {
                function.add_any_option(&mut arguments, awkward, &mut random);
            }
            calls.push(arguments);
        }
        survive(folder, &awkward.opening_for(function), &lines("called", &calls, awkward))
    });
}

#[test]
fn any_argument_of_an_example_may_be_replaced() {
    check_functions(|function, awkward, folder| {
        let (before, valid) = function.example_call().unwrap_or_default();
        let mut calls = Vec::new();
        for (place, (_, code)) in valid.iter().enumerate() {
            let changed = awkward.changes.iter().map(|it| it.replace("IT", &format!("({code})")));
            for replacement in changed.chain(awkward.values.iter().cloned()) {
                calls.push(valid.clone());
                calls.last_mut().unwrap()[place].1 = replacement;
            }
        }
        let mut random = random(function.name);
        for _ in 0..function.options.len() * awkward.values.len() {
            let is_spoilt = random.below(3) == 0 && !calls.is_empty();
            let mut arguments = if is_spoilt { pick(&calls, &mut random) } else { valid.clone() };
            function.add_any_option(&mut arguments, awkward, &mut random);
            calls.push(arguments);
        }
        let callee = if function.reads_columns { function.name } else { "called" };
        let opening = format!("{}\n{before}", awkward.opening_for(function));
        survive(folder, &opening, &lines(callee, &some(calls, 40, function.name), awkward))
    });
}

/// Each model of the contract, fitted on spoilt data, and asked about spoilt rows.
#[test]
fn any_model_may_be_given_any_rows() {
    let awkward = Awkward::read();
    check_all(&crate::contract::models(), |&model| {
        let mut trials = Vec::new();
        for rows in awkward.changes.iter().map(|change| change.replace("IT", "data")) {
            trials.push(format!("try(fn() => fit({rows}))"));
            trials.push(format!("try(fn() => explain(fit({rows}), data[0]))"));
            trials.push(format!("try(fn() => answers(fitted, {rows}))"));
            trials.push(format!("try(fn() => explain(fitted, ({rows})[0]))"));
            trials.push(format!("try(fn() => plot(fitted, data = {rows}))"));
        }
        for value in &awkward.values {
            for verb in ["predict", "evaluate", "transform", "explain", "forecast", "recommend"] {
                trials.push(format!("try(fn() => {verb}(fitted, {value}))"));
            }
        }
        let opening = crate::contract::script(model, "fitted = fit(data)\n") + &awkward.opening;
        survive(&Folder::new(), &opening, &some(trials, 40, model))
    });
}

fn check_functions(check: impl Fn(&Function, &Awkward, &Folder) -> Result<(), String> + Sync) {
    let (library, awkward) = (library::standard(&[]), Awkward::read());
    let declared = |name: &'static str| match library.native(name) {
        Some(Value::Builtin(builtin)) => {
            let options = builtin.option_names().into_iter().map(str::to_owned).collect();
            // A chart does without `$`, and so can be called past the early checks.
            let needs_columns = builtin.reads_columns && !builtin.is_drawing;
            Some((name.to_owned(), (name, needs_columns, Some(options))))
        }
        Some(_) => None,
        None => Some((name.to_owned(), (name, false, None))),
    };
    let functions: Vec<_> = library.names().into_iter().filter_map(declared).collect();
    assert!(functions.len() > REGISTRY.len());
    check_all(&functions, |(name, reads_columns, options): &(_, _, Option<Vec<String>>)| {
        let folder = Folder::new();
        let manual = folder.mls(&["doc", name]).succeeded()?;
        let (about, example) = manual.split_once("\nExample\n").ok_or("it has no example")?;
        let function = Function {
            name,
            reads_columns: *reads_columns,
            options: options.clone().unwrap_or_else(|| defaults_in(about)),
            words: about.split('"').skip(1).step_by(2).map(|word| format!("{word:?}")).collect(),
            example: example.to_owned(),
        };
        check(&function, &awkward, &folder)
    });
}

/// The names in a manual that are followed by ` = `.
fn defaults_in(manual: &str) -> Vec<String> {
    let is_boundary = |c: char| !c.is_ascii_alphabetic() && c != '_';
    let name = |(end, _)| Some(manual[..end].rsplit(is_boundary).next()?.to_owned());
    manual.match_indices(" = ").filter_map(name).filter(|name| !name.is_empty()).collect()
}

fn pick<T: Clone>(items: &[T], random: &mut Random) -> T {
    items[random.below(items.len())].clone()
}

fn lines(callee: &str, calls: &[Arguments], awkward: &Awkward) -> Vec<String> {
    let is_endless = |(name, code): &(Option<String>, String)| {
        name.as_deref().is_some_and(|name| DURATIONS.contains(&name)) && awkward.huge.contains(code)
    };
    let written = |(name, code): &(Option<String>, String)| match name {
        Some(name) => format!("{name} = {code}"),
        None => code.clone(),
    };
    let line = |arguments: &Arguments| {
        let arguments: Vec<String> = arguments.iter().map(written).collect();
        format!("try(fn() => {callee}({}))", arguments.join(", "))
    };
    calls.iter().filter(|arguments| !arguments.iter().any(is_endless)).map(line).collect()
}

impl Function {
    fn add_any_option(&self, arguments: &mut Arguments, awkward: &Awkward, random: &mut Random) {
        if self.options.is_empty() {
            return;
        }
        let name = Some(pick(&self.options, random));
        let is_word = !self.words.is_empty() && random.below(4) == 0;
        arguments.retain(|(given, _)| *given != name);
        arguments.push((name, pick(if is_word { &self.words } else { &awkward.values }, random)));
    }

    /// The statements of the example before its first call of the function, and that call's arguments.
    fn example_call(&self) -> Option<(&str, Arguments)> {
        let source = Source::detached(&self.example);
        let written = |argument: &Argument| {
            let code = source.slice(argument.value.span);
            match &argument.label {
                Label::Positional => Some((None, code.to_owned())),
                Label::Named(name) => Some((Some(source.slice(name.span).into()), code.into())),
                Label::Spread => None,
            }
        };
        parse(&source).ok()?.iter().find_map(|statement| {
            let mut found = None;
            Node::Statement(statement).walk(&mut |node| {
                if let Node::Expr(expr) = node
                    && let ExprKind::Call(callee, arguments) = &expr.kind
                    && source.slice(callee.span) == self.name
                {
                    found = Some(arguments.iter().filter_map(written).collect());
                }
                found.is_none()
            });
            Some((&self.example[..source.bytes(statement.span).start], found?))
        })
    }
}

impl Awkward {
    fn read() -> Awkward {
        let file = read(&project("tests/awkward.mls"));
        let (opening, lists) = file.split_once("awkward = ").unwrap();
        let (values, changes) = lists.split_once("changes = ").unwrap();
        let items = |list: &str, ending: &str| -> Vec<String> {
            let item = |line: &str| Some(line.strip_prefix("  ")?.strip_suffix(ending)?.to_owned());
            list.lines().filter_map(item).collect()
        };
        let huge = items(values, ", # huge");
        Awkward {
            opening: format!("{opening}{TRY}"),
            values: [items(values, ","), huge.clone()].concat(),
            huge,
            changes: items(changes, ","),
        }
    }

    /// A call through a variable is checked when it runs, so that one mistake does not stop them all.
    fn opening_for(&self, function: &Function) -> String {
        format!("{}\ncalled = {}", self.opening, function.name)
    }
}
