//! Column expressions: the arguments of a table verb in which `$name` is a column. Each becomes a
//! function of the table.

use super::expression::field;
use super::operand::Place;
use super::scope::FunctionScope;
use super::{Compiler, Operand};
use crate::data::Text;
use crate::runtime::columns::{ColumnUse, OuterRead, TextSlip};
use crate::runtime::signature::{Parameter, Signature};
use crate::runtime::{Builtin, FromValue, Value};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Name};
use crate::syntax::{Node, Span, error, spell_name};

/// The hidden parameter of a column expression. No script can spell it.
const TABLE: &str = "$";

impl Compiler<'_> {
    /// An argument in which `$name` is a column. In R the bare name would be, so a mistake at one
    /// gets that hint.
    pub(super) fn argument_of_verb(
        &mut self,
        value: &Expr,
        arguments: &[Argument],
        verb: &Builtin,
    ) -> Operand {
        let earlier = self.mistakes.len();
        let code = if self.mentions_column(value)
            || verb.option_names().contains(&"by") && varies_by_group(value, arguments)
        {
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

    /// Whether an expression has a `$` that no inner verb claims.
    fn mentions_column(&self, expr: &Expr) -> bool {
        let mut found = false;
        Node::Expr(expr).walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Call(callee, arguments), .. })
                if matches!(callee.as_name().and_then(|name| self.machine.library.native(name)), Some(Value::Builtin(verb)) if verb.reads_columns) =>
            {
                let mut unclaimed = arguments.iter().enumerate().filter(|(index, argument)| !may_name_columns(*index, argument));
                found |= unclaimed.any(|(_, argument)| self.mentions_column(&argument.value));
                false
            }
            _ => {
                found |= matches!(node, Node::Expr(Expr { kind: ExprKind::Column(_) | ExprKind::ColumnNamed(_), .. }));
                !found
            }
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
        usage.plain_call = self
            .call_of_one(expr)
            .filter(|(_, argument)| matches!(argument.kind, ExprKind::Column(_)))
            .map(|(function, _)| function);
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

    /// The table of the column expression that is being compiled. Outside one, that is a mistake.
    fn table(&mut self, column: &str, remedy: &str, span: Span) -> Option<Operand> {
        let table = self.resolve(TABLE).filter(|_| !self.column_uses.is_empty());
        if table.is_none() {
            let error = error!(
                "`${column}` means a column only inside `filter`, `mutate`, `summarize` and \
                 `sort_by`"
            );
            self.mistake(error.hint(format!("here, name the table too: `{remedy}`")), span);
        }
        Some(table?.read(TABLE, span))
    }
}

/// Not the table, and not `by`.
pub(super) fn may_name_columns(index: usize, argument: &Argument) -> bool {
    match &argument.label {
        Label::Positional => index > 0,
        Label::Named(name) => index > 0 && name.text != "by",
        Label::Spread => false,
    }
}

/// Whether an argument without a `$` must still be evaluated for each group, as `uniform()` must.
fn varies_by_group(value: &Expr, arguments: &[Argument]) -> bool {
    use ExprKind::{Bool, Missing, Name, None, Number, Text};
    let may_group = |argument: &Argument| match &argument.label {
        Label::Named(name) => name.text == "by",
        label => *label == Label::Spread,
    };
    let is_named = |argument: &Argument| {
        std::ptr::eq(&argument.value, value) && matches!(argument.label, Label::Named(_))
    };
    arguments.iter().any(may_group)
        && arguments.iter().any(is_named)
        && !matches!(value.kind, Number(_) | Bool(_) | Text(_) | Name(_) | Missing | None)
}

/// The `t` of `t |> filter(…) |> mutate(…)`.
fn source_variable(table: &Expr) -> Option<&str> {
    match &table.kind {
        ExprKind::Call(_, arguments) => source_variable(&arguments.first()?.value),
        _ => table.as_name(),
    }
}
