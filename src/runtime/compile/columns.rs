//! Column expressions: the arguments of a table verb in which `$name` is a column. Each becomes a
//! function of the table. Where a function takes the names of columns, `$name` is just the name.

use super::expression::field;
use super::operand::Place;
use super::scope::FunctionScope;
use super::{Compiler, Operand};
use crate::data::{Tensor, Text};
use crate::runtime::columns::{ColumnUse, OuterRead, TextSlip};
use crate::runtime::function::Arguments;
use crate::runtime::signature::{Parameter, Signature};
use crate::runtime::{Builtin, FromValue, Intrinsic, Value};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Name};
use crate::syntax::{Node, Span, error, spell_name};

/// The hidden parameter of a column expression. No script can spell it.
pub(super) const TABLE: &str = "$";

/// What a `$` means in one argument of a library function.
enum Role<'f> {
    /// The argument only names columns.
    Names,
    /// Each of its items names a column of the call's table, or works one out.
    Keys,
    /// A column of this verb's table.
    OwnColumn(&'f Builtin),
    /// What it means outside the call.
    Outer,
}

impl Compiler<'_> {
    pub(super) fn argument(
        &mut self,
        function: Option<&Value>,
        arguments: &[Argument],
        index: usize,
    ) -> Operand {
        let value = &arguments[index].value;
        match self.role(function, arguments, index) {
            // In `sample($x, 1, weights = $w)` there is no table for `$w` to be a name in.
            Role::Names if index > 0 && self.is_made_of_columns(&arguments[0].value) => {
                self.expression(value)
            }
            Role::Names => self.expression(&as_names(value)),
            Role::Keys => self.key_columns(value),
            Role::OwnColumn(verb) => self.argument_of_verb(verb, arguments, index),
            Role::Outer => self.expression(value),
        }
    }

    fn is_made_of_columns(&mut self, value: &Expr) -> bool {
        !self.column_uses.is_empty() && self.mentions_column(value)
    }

    /// A name, a column expression, or a sequence of those.
    fn key_columns(&mut self, value: &Expr) -> Operand {
        match &value.kind {
            ExprKind::Sequence(items) => {
                let keys: Vec<Operand> = items.iter().map(|item| self.key_columns(item)).collect();
                Operand::code(move |machine, frame| {
                    keys.iter().map(|key| key.fetch(machine, frame)).collect()
                })
            }
            _ if !is_naming(value) && self.mentions_column(value) => {
                self.column_expression(value, None)
            }
            _ => self.expression(&as_names(value)),
        }
    }

    fn role<'f>(
        &self,
        function: Option<&'f Value>,
        arguments: &[Argument],
        index: usize,
    ) -> Role<'f> {
        let Some(function) = function else { return Role::Outer };
        let argument = &arguments[index];
        let parameters = parameters_for(function, argument, index);
        let takes_names = (parameters.zip(self.machine.library.names_columns))
            .is_some_and(|([first, own], names_columns)| names_columns(first, own));
        match function {
            Value::Builtin(verb) if parameters.is_some_and(|[_, own]| verb.keys.contains(&own)) => {
                Role::Keys
            }
            _ if takes_names && is_naming(&argument.value) => Role::Names,
            Value::Builtin(verb)
                if verb.reads_columns && index > 0 && argument.label != Label::Spread =>
            {
                Role::OwnColumn(verb)
            }
            _ => Role::Outer,
        }
    }

    /// An argument in which `$name` is a column. In R the bare name would be, so a mistake at one
    /// gets that hint.
    fn argument_of_verb(
        &mut self,
        verb: &Builtin,
        arguments: &[Argument],
        index: usize,
    ) -> Operand {
        let (earlier, value) = (self.mistakes.len(), &arguments[index].value);
        let code = if self.mentions_column(value) || varies_by_group(verb, arguments, index) {
            self.column_expression(value, source_variable(&arguments[0].value))
        } else {
            self.expression(value)
        };
        if self.mistakes.len() == earlier {
            return code;
        }
        let mut callees = Vec::new();
        Node::Expr(value).walk(&mut |node| {
            let Node::Expr(expr) = node else { return true };
            match &expr.kind {
                ExprKind::Call(callee, _) => callees.push(callee.span),
                ExprKind::Name(name) if !callees.contains(&expr.span) => {
                    let hint = format!("for the table's column, write `${}`", spell_name(name));
                    for mistake in &mut self.mistakes[earlier..] {
                        if mistake.span == Some(expr.span) && !mistake.hints.contains(&hint) {
                            mistake.hints.insert(0, hint.clone());
                        }
                    }
                }
                _ => {}
            }
            true
        });
        code
    }

    /// Whether an expression has a `$` or a `count()` that no inner call claims.
    fn mentions_column(&mut self, expr: &Expr) -> bool {
        let mut found = false;
        Node::Expr(expr).walk(&mut |node| {
            let Node::Expr(expr) = node else { return !found };
            let ExprKind::Call(callee, arguments) = &expr.kind else {
                found |= matches!(expr.kind, ExprKind::Column(_) | ExprKind::ColumnNamed(_));
                return !found;
            };
            let function = self.callee_among_columns(callee);
            found |= self.row_question(callee, arguments).is_some()
                || self.mentions_column(callee)
                || (0..arguments.len()).any(|index| {
                    match self.role(function.as_ref(), arguments, index) {
                        Role::Outer => self.mentions_column(&arguments[index].value),
                        _ => false,
                    }
                });
            false
        });
        found
    }

    /// `source` is the variable that the verb's table comes from.
    fn column_expression(&mut self, expr: &Expr, source: Option<&str>) -> Operand {
        self.scopes.push(FunctionScope::default());
        self.scope().add(TABLE);
        self.column_uses.push(ColumnUse::default());
        let body = self.expression(expr);
        let mut usage = self.column_uses.pop().unwrap_or_default();
        self.scope().plan = self.plan(expr);
        usage.text_slips = self.text_slips(expr);
        if !usage.has_columns() {
            usage.outer_reads = self.outer_reads(expr, source);
        }
        let parameters = vec![Parameter { name: TABLE.into(), is_required: true }];
        let signature = Signature { parameters, positional: 1, ..Signature::default() };
        self.close(signature, Vec::new(), body, Some(usage), expr.span)
    }

    /// The name and the argument of a builtin that is called with just one.
    fn call_of_one<'e>(&mut self, expr: &'e Expr) -> Option<(&'static str, &'e Expr)> {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let [Argument { label: Label::Positional, value }] = &arguments[..] else { return None };
        Some((self.certain_builtin(callee)?.name, value))
    }

    /// The `x` of `len($x)`.
    fn measured_column<'e>(&mut self, expr: &'e Expr) -> Option<&'e str> {
        match self.call_of_one(expr)? {
            ("len", Expr { kind: ExprKind::Column(name), .. }) => Some(name),
            _ => None,
        }
    }

    fn text_slips(&mut self, expr: &Expr) -> Vec<(Name, TextSlip)> {
        let named = |name: &str, span| Name { text: name.to_owned(), span };
        let mut slips = Vec::new();
        if let Some(name) = self.measured_column(expr) {
            slips.push((named(name, expr.span), TextSlip::Length));
        } else if let ExprKind::Index(inner, _) = &expr.kind
            && let ExprKind::Column(name) = &inner.kind
        {
            slips.push((named(name, expr.span), TextSlip::Element));
        }
        Node::Expr(expr).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Call(callee, arguments), span }) = node
                && let Some(reduction) = self.certain_builtin(callee)
                && reduction.option_names().contains(&"keep_axis")
                && let Some(name) = arguments.first().and_then(|x| self.measured_column(&x.value))
            {
                slips.push((named(name, *span), TextSlip::ReducedLength));
            }
            true
        });
        slips
    }

    /// The variables from outside that an expression reads, each with the fields that follow it.
    fn outer_reads(&mut self, expr: &Expr, source: Option<&str>) -> Vec<OuterRead> {
        let mut reads = Vec::new();
        Node::Expr(expr).walk(&mut |node| {
            let Node::Expr(mut inner) = node else { return true };
            let mut fields = Vec::new();
            while let ExprKind::Field(owner, name) = &inner.kind {
                fields.insert(0, name.text.clone());
                inner = owner;
            }
            let Some(name) = inner.as_name() else { return true };
            let captured = self.scope().captures.iter().position(|(known, ..)| known == name);
            let place = match captured {
                Some(position) => Some(Place::Local(position)),
                None => self.file.get(name).map(|&(slot, _)| Place::Global(slot)),
            };
            let is_source = source == Some(name) && fields.len() <= 1;
            reads.extend(place.map(|place| OuterRead { place, fields, is_source }));
            false
        });
        reads
    }

    /// `$name`
    pub(super) fn column(&mut self, name: &str, span: Span) -> Operand {
        let spelt = spell_name(name);
        let Some(table) = self.table(&spelt, &format!("t.{spelt}"), span) else {
            return Operand::Constant(Value::None);
        };
        let names = &mut self.column_uses.last_mut().expect("there is a table").names;
        if names.iter().all(|used| used.text != name) {
            names.push(Name { text: name.to_owned(), span });
        }
        field(table, name, span)
    }

    /// `$[name]`
    pub(super) fn column_named(&mut self, name: &Expr, span: Span) -> Operand {
        let Some(table) = self.table("[…]", "t[name]", span) else {
            return Operand::Constant(Value::None);
        };
        self.column_uses.last_mut().expect("there is a table").may_read_any = true;
        let name = self.expression(name);
        Operand::code(move |machine, frame| {
            let (table, name) = (table.fetch(machine, frame)?, name.fetch(machine, frame)?);
            let column = Text::from_value(&name)
                .ok_or_else(|| error!("`$[…]` needs a column's name, not {}", name.describe()))
                .and_then(|name| table.field(&name));
            machine.locate(column, span)
        })
    }

    /// Which of `count()` and `row_number()` a call is, if either.
    pub(super) fn row_question(
        &mut self,
        callee: &Expr,
        arguments: &[Argument],
    ) -> Option<Intrinsic> {
        let Value::Builtin(builtin) = self.library_callee(callee)? else { return None };
        let is_question = |it: &Intrinsic| matches!(it, Intrinsic::RowCount | Intrinsic::RowNumber);
        builtin.intrinsic.filter(is_question).filter(|_| arguments.is_empty())
    }

    /// `count()` or `row_number()` in a column expression. As with any library function, a variable
    /// of that name comes first only while it holds a function.
    pub(super) fn question_about_rows(
        &mut self,
        callee: &Expr,
        arguments: &[Argument],
        span: Span,
    ) -> Option<Operand> {
        let question = self.row_question(callee, arguments)?;
        self.column_uses.last_mut()?.counts_rows = true;
        let (table, variable) = (self.resolve(TABLE)?.read(TABLE, span), callee.as_name()?);
        let variable = self.resolve(variable);
        Some(Operand::code(move |machine, frame| {
            let own = variable.and_then(|place| place.slot(&mut machine.globals, frame).clone());
            if let Some(function) = own.filter(Value::is_function) {
                return machine.call(&function, Arguments::new(), span);
            }
            let table = table.fetch(machine, frame)?;
            let rows = machine.locate(table.elements(), span)?.len();
            Ok(match question {
                Intrinsic::RowCount => rows.into(),
                _ => (0..rows).collect::<Tensor>().into(),
            })
        }))
    }

    /// The table of the column expression that is being compiled. Outside one, that is a mistake.
    fn table(&mut self, column: &str, remedy: &str, span: Span) -> Option<Operand> {
        let table = self.resolve(TABLE).filter(|_| !self.column_uses.is_empty());
        if table.is_none() {
            let error = error!(
                "`${column}` means a column only inside `filter`, `mutate`, `summarize`, \
                 `sort_by` and charts, or alone where a column is named"
            )
            .hint(format!("here, name the table too: `{remedy}`"));
            self.mistake(error, span);
        }
        Some(table?.read(TABLE, span))
    }
}

/// A library function's first parameter, and the one that an argument is for.
fn parameters_for<'f>(
    function: &'f Value,
    argument: &Argument,
    index: usize,
) -> Option<[&'f str; 2]> {
    let find = |signature: &'f Signature| {
        let place = match &argument.label {
            Label::Named(name) => signature.position(&name.text)?,
            Label::Positional if index < signature.positional => index,
            _ => return None,
        };
        Some([0, place].map(|place| signature.parameters[place].name.as_str()))
    };
    match function {
        Value::Builtin(builtin) => builtin.forms().iter().find_map(|form| find(&form.signature)),
        Value::Function(closure) => find(&closure.routine.signature),
        _ => None,
    }
}

/// `$a`, `$[name]`, or a sequence or a record with one of those.
fn is_naming(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Sequence(items) => items.iter().any(is_naming),
        ExprKind::Record(fields) => fields.iter().any(|(_, value)| is_naming(value)),
        kind => matches!(kind, ExprKind::Column(_) | ExprKind::ColumnNamed(_)),
    }
}

/// `["a", name]` for `[$a, $[name]]`.
fn as_names(value: &Expr) -> Expr {
    let kind = match &value.kind {
        ExprKind::Column(name) => ExprKind::Text(name.clone()),
        ExprKind::ColumnNamed(name) => name.kind.clone(),
        ExprKind::Sequence(items) => ExprKind::Sequence(items.iter().map(as_names).collect()),
        ExprKind::Record(fields) => {
            ExprKind::Record(fields.iter().map(|(key, it)| (key.clone(), as_names(it))).collect())
        }
        other => other.clone(),
    };
    Expr { kind, span: value.span }
}

/// Whether an argument without a `$` must still be evaluated for each group, as `uniform()` must.
fn varies_by_group(verb: &Builtin, arguments: &[Argument], index: usize) -> bool {
    use ExprKind::{Bool, Function, Missing, Name, None, Number, Text};
    let may_group = |argument: &Argument| match &argument.label {
        Label::Named(name) => name.text == "by",
        label => *label == Label::Spread,
    };
    let Argument { label, value } = &arguments[index];
    verb.groups_rows
        && arguments.iter().any(may_group)
        && !matches!(label, Label::Named(name) if verb.option_names().contains(&&*name.text))
        && !matches!(
            value.kind,
            Number(_) | Bool(_) | Text(_) | Name(_) | Function(_) | Missing | None
        )
}

/// The `t` of `t |> filter(…) |> mutate(…)`.
fn source_variable(table: &Expr) -> Option<&str> {
    match &table.kind {
        ExprKind::Call(_, arguments) => source_variable(&arguments.first()?.value),
        _ => table.as_name(),
    }
}
