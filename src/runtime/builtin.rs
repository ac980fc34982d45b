//! A library function, declared once. Calls, early checks, help and completion all read this.

use std::cell::OnceCell;

use super::signature::{Mismatch, Parameter, Signature};
use super::{AllGroups, Call, Derivative, Groupwise, Result, Value, gradient};
use crate::data::table::Grouped;
use crate::kernels::exec::interrupt;
use crate::view::{Block, Document};

pub type Body = Box<dyn Fn(&mut Call) -> Result<Value>>;

pub struct Builtin {
    pub name: &'static str,
    pub manual: Manual,
    /// Whether a call is worth making if its result is dropped.
    pub has_effect: bool,
    /// Whether it gives a plot, which is worth nothing until it is shown or saved.
    pub is_drawing: bool,
    /// Whether `$name` in an argument is a column of the first one.
    pub reads_columns: bool,
    /// Whether its `by` has such arguments evaluated for each group.
    pub(super) groups_rows: bool,
    /// The parameters that take the keys of groups: names, and expressions with `$`.
    pub(super) keys: &'static [&'static str],
    pub(super) all_groups: AllGroups,
    pub intrinsic: Option<Intrinsic>,
    pub(super) derivative: Derivative,
    surplus_hint: Option<&'static str>,
    pub(super) body: Body,
    /// Read from the manual when first needed, so that start-up does no parsing.
    forms: OnceCell<Vec<Form>>,
}

/// The evaluator may do these itself, with the same result as the body.
#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// The body's effect on one number. It gives NaN for NaN.
    Scalar(fn(f64) -> f64),
    /// The body's result for the usual kinds of its one argument, which is then only looked at.
    Shortcut(fn(&Value) -> Option<Value>),
    /// A loop walks it without building it.
    Range,
    /// `xs = push(xs, v)` grows `xs` in place.
    Push,
    /// `t = concat([t, row])` grows `t` in place.
    Concat,
    /// `k in keys(r)` looks the key up.
    Keys,
    /// `transpose(a) @ b` reads `a` as it lies.
    Transpose,
    /// Without arguments, in a column expression, it is the number of rows.
    RowCount,
    /// Likewise their positions.
    RowNumber,
}

/// What a user is told about a function.
#[derive(Clone, Default)]
pub struct Manual {
    /// `name(a, b = 1)`; several are joined by ` | `. `...rest` takes named arguments and
    /// `values...` positional ones.
    pub usage: std::borrow::Cow<'static, str>,
    /// Each `name = default` with its meaning. They follow the parameters of every usage.
    pub options: Vec<(&'static str, &'static str)>,
    pub options_go_by_name: bool,
    /// Paragraphs, parted by an empty line.
    pub about: std::borrow::Cow<'static, str>,
    pub example: std::borrow::Cow<'static, str>,
}

/// One usage, ready for binding.
pub(super) struct Form {
    pub signature: Signature,
    pub defaults: Vec<Value>,
}

impl Builtin {
    pub fn new<T: Into<Value>>(
        usage: &'static str,
        body: impl Fn(&mut Call) -> Result<T> + 'static,
    ) -> Builtin {
        Builtin {
            name: usage.split('(').next().unwrap_or(usage),
            manual: Manual { usage: usage.into(), ..Manual::default() },
            has_effect: false,
            is_drawing: false,
            reads_columns: false,
            groups_rows: false,
            keys: &[],
            all_groups: AllGroups::InTurn,
            intrinsic: None,
            derivative: Derivative::Unknown,
            surplus_hint: None,
            body: Box::new(move |call| body(call).map(T::into)),
            forms: OnceCell::new(),
        }
    }

    pub fn about(mut self, about: &'static str) -> Builtin {
        self.manual.about = about.into();
        self
    }

    pub fn option(self, declaration: &'static str, meaning: &'static str) -> Builtin {
        self.options(&[(declaration, meaning)])
    }

    pub fn options(mut self, options: &[(&'static str, &'static str)]) -> Builtin {
        self.manual.options.extend(options);
        self
    }

    pub fn example(mut self, example: &'static str) -> Builtin {
        self.manual.example = example.into();
        self
    }

    /// The options cannot be given by position.
    pub fn by_name(mut self) -> Builtin {
        self.manual.options_go_by_name = true;
        self
    }

    /// The same declaration, whose calls go through `wrapper` on their way to its body.
    pub fn around(self, wrapper: fn(&mut Call, &Body) -> Result<Value>) -> Builtin {
        let body = self.body;
        Builtin { body: Box::new(move |call| wrapper(call, &body)), ..self }
    }

    pub fn with_effect(self) -> Builtin {
        Builtin { has_effect: true, ..self }
    }

    pub fn drawing(self) -> Builtin {
        Builtin { is_drawing: true, ..self }
    }

    pub fn reading_columns(self) -> Builtin {
        Builtin { reads_columns: true, ..self }
    }

    /// It reads columns, and one group at a time if it is given `by`.
    pub fn grouping_rows(self) -> Builtin {
        Builtin { groups_rows: true, ..self.reading_columns().keyed_by(&["by"]) }
    }

    pub fn keyed_by(self, keys: &'static [&'static str]) -> Builtin {
        Builtin { keys, ..self }
    }

    /// Each cell of the result depends only on the arguments' cells in its place, so the rows of all
    /// groups can go through one call.
    pub fn cell_by_cell(self) -> Builtin {
        Builtin { all_groups: AllGroups::CellByCell, ..self }
    }

    /// What the body would give for each group's part of its first argument. `None` leaves the
    /// groups to the body, in turn, and is the answer wherever that would fail.
    pub fn for_all_groups(
        self,
        rule: impl Fn(&mut Call, &Grouped) -> Option<Groupwise> + 'static,
    ) -> Builtin {
        Builtin { all_groups: AllGroups::Rule(Box::new(rule)), ..self }
    }

    pub fn intrinsic(self, intrinsic: Intrinsic) -> Builtin {
        Builtin { intrinsic: Some(intrinsic), ..self }
    }

    /// How `grad` goes through it.
    pub fn derivative(self, derivative: Derivative) -> Builtin {
        Builtin { derivative, ..self }
    }

    /// What someone who passes too many arguments probably wants.
    pub fn surplus_hint(self, hint: &'static str) -> Builtin {
        Builtin { surplus_hint: Some(hint), ..self }
    }

    pub fn option_names(&self) -> Vec<&str> {
        self.forms().iter().flat_map(|form| form.signature.option_names()).collect()
    }

    #[inline]
    pub(super) fn invoke(&self, call: &mut Call) -> Result<Value> {
        interrupt::catch(|| match call.machine.is_tracing {
            true => gradient::call_builtin(self, call),
            false => (self.body)(call),
        })
    }

    pub(super) fn forms(&self) -> &[Form] {
        self.forms
            .get_or_init(|| self.manual.usage.split(" | ").map(|usage| self.form(usage)).collect())
    }

    /// The first form that fits, with each named argument's place in it.
    pub(super) fn bind(
        &self,
        positional: usize,
        names: &[&str],
    ) -> std::result::Result<(usize, Vec<Option<usize>>), Mismatch> {
        let mut mismatches = Vec::new();
        for (index, form) in self.forms().iter().enumerate() {
            match form.signature.bind(positional, names) {
                Ok(places) => return Ok((index, places)),
                Err(mismatch) => mismatches.push(mismatch),
            }
        }
        // The form that got furthest is the one that the user meant.
        let furthest = mismatches
            .into_iter()
            .rev()
            .max_by_key(|mismatch| (!mismatch.is_surplus, mismatch.culprit.unwrap_or(usize::MAX)));
        let mut mismatch = furthest.expect("a builtin has a usage");
        match self.surplus_hint {
            Some(hint) if mismatch.is_surplus => mismatch.error.hints.insert(0, hint.to_owned()),
            _ if mismatch.culprit.is_none() => mismatch
                .error
                .hints
                .push(format!("call it as `{}`", self.manual.usages().join("` or `"))),
            _ => {}
        }
        Err(mismatch)
    }

    fn form(&self, usage: &str) -> Form {
        let mut form = Form {
            signature: Signature {
                function: self.name.into(),
                rest_may_repeat: self.groups_rows,
                ..Signature::default()
            },
            defaults: Vec::new(),
        };
        let own = parameters_of(usage).map(|declaration| (declaration, true));
        let options = self
            .manual
            .options
            .iter()
            .map(|(declaration, _)| (*declaration, !self.manual.options_go_by_name));
        for (declaration, is_positional) in own.chain(options) {
            if declaration.contains("...") {
                form.signature.has_rest |= declaration.starts_with("...");
                form.signature.is_variadic |= declaration.ends_with("...");
                continue;
            }
            let (name, default) = declaration
                .split_once(" = ")
                .map_or((declaration, None), |(name, default)| (name, Some(default)));
            form.signature
                .parameters
                .push(Parameter { name: name.into(), is_required: default.is_none() });
            form.signature.positional += usize::from(is_positional);
            form.defaults.push(default.map_or(Value::None, literal));
        }
        form
    }
}

fn parameters_of(usage: &str) -> impl Iterator<Item = &str> {
    let inside =
        usage.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or_default();
    inside.split(", ").filter(|declaration| !declaration.is_empty())
}

/// A default as a declaration writes it. A test reads every declaration, so a slip cannot ship.
fn literal(text: &str) -> Value {
    match text {
        "none" => Value::None,
        "missing" => Value::MISSING,
        "true" | "false" => (text == "true").into(),
        _ if text.starts_with('"') => text.trim_matches('"').into(),
        _ if text.starts_with('[') => {
            text.trim_matches(['[', ']']).split(", ").map(literal).collect()
        }
        _ => text.parse::<f64>().expect("a default is a literal").into(),
    }
}

impl Manual {
    /// Each way to call the function, with `…` for its options.
    pub fn usages(&self) -> Vec<String> {
        self.usages_with("…")
    }

    /// Each way to call the function, with `options` standing for its options.
    pub fn usages_with(&self, options: &str) -> Vec<String> {
        let with_options = |usage: &str| match usage.strip_suffix(')') {
            Some(open) if !self.options.is_empty() => {
                format!("{open}{}{options})", if open.ends_with('(') { "" } else { ", " })
            }
            _ => usage.to_owned(),
        };
        self.usage.split(" | ").map(with_options).collect()
    }

    /// Each on one line.
    pub fn paragraphs(&self) -> impl Iterator<Item = String> {
        self.about.split("\n\n").map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn document(&self) -> Document {
        let usages = Document::default().verbatim(self.usages().join("\n"));
        let mut document = self.paragraphs().fold(usages, Document::paragraph);
        if !self.options.is_empty() {
            let label = if self.options_go_by_name { "Options, by name" } else { "Options" };
            let options = self
                .options
                .iter()
                .map(|&(declaration, meaning)| (declaration, meaning.to_owned()));
            document =
                document.with(Block::Section(label.to_owned(), Document::default().pairs(options)));
        }
        if !self.example.is_empty() {
            document = document.with(Block::Section(
                "Example".to_owned(),
                Document::default().verbatim(&*self.example),
            ));
        }
        document
    }
}
