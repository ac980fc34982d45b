//! Calls. Where the callee is certain, its arguments are checked and placed before the script runs.

use std::rc::Rc;

use smallvec::SmallVec;

use super::operand::{Place, unset};
use super::scope::Known;
use super::{Compiler, Operand};
use crate::data::Text;
use crate::runtime::function::{Arguments, SMALL_FRAME, with_frame, with_small_frame};
use crate::runtime::machine::{Frame, Outcome, store};
use crate::runtime::signature::Mismatch;
use crate::runtime::{Builtin, Call, Intrinsic, Machine, Result, Value};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Name};
use crate::syntax::{Diagnostic, Node, Span, error};

/// The arguments of a call, in the order written.
struct ArgumentCode {
    items: Vec<(Passing, Operand, Span)>,
    /// Their number, if all are positional.
    arity: Option<usize>,
}

enum Passing {
    Position,
    Name(Text),
    Spread,
}

/// A call of a builtin whose arguments already know their parameters.
pub struct BoundCall {
    builtin: Rc<Builtin>,
    form: usize,
    arguments: Vec<(usize, Operand)>,
    spans: Vec<Option<Span>>,
    span: Span,
}

impl BoundCall {
    #[inline]
    pub fn with_arguments<T>(
        &self,
        machine: &mut Machine,
        frame: &mut Frame,
        body: impl FnOnce(&mut Call) -> Result<T>,
    ) -> Outcome<T> {
        let form = &self.builtin.forms()[self.form];
        let mut values: SmallVec<[Value; 4]> = SmallVec::new();
        form.defaults.iter().for_each(|default| values.push(default.clone()));
        for (place, argument) in &self.arguments {
            std::mem::replace(&mut values[*place], argument.fetch(machine, frame)?).discard();
        }
        let (spans, span) = (&self.spans, self.span);
        let result = body(&mut Call {
            machine,
            signature: &form.signature,
            values: &mut values,
            spans,
            extras: Vec::new(),
            span,
        });
        machine.locate(result, span)
    }

    fn into_operand(mut self) -> Operand {
        let intrinsic = self.builtin.intrinsic.filter(|_| self.arguments.len() == 1);
        if !matches!(intrinsic, Some(Intrinsic::Scalar(_) | Intrinsic::Shortcut(_))) {
            return Operand::code(move |machine, frame| {
                self.with_arguments(machine, frame, |call| self.builtin.invoke(call))
            });
        }
        let ((place, argument), callee, span) =
            (self.arguments.remove(0), Value::Builtin(self.builtin), self.span);
        let written = self.spans[place].unwrap_or(span);
        let in_full = move |value, machine: &mut Machine| {
            machine.call(&callee, Arguments::from_iter([(None, value, written)]), span)
        };
        match intrinsic {
            Some(Intrinsic::Scalar(function)) => {
                Operand::code(move |machine, frame| {
                    match argument.fetch(machine, frame)?.into_number() {
                        Ok(number) => Ok(function(number).into()),
                        Err(other) => in_full(other, machine),
                    }
                })
            }
            Some(Intrinsic::Shortcut(shortcut)) => Operand::code(move |machine, frame| {
                if let Some(result) = argument.peek(&machine.globals, frame).and_then(shortcut) {
                    return Ok(result);
                }
                let value = argument.fetch(machine, frame)?;
                shortcut(&value).map_or_else(|| in_full(value, machine), Ok)
            }),
            _ => unreachable!("the others were given their code above"),
        }
    }
}

impl ArgumentCode {
    fn pass_to(
        &self,
        callee: Value,
        machine: &mut Machine,
        frame: &mut Frame,
        span: Span,
    ) -> Outcome {
        match callee {
            Value::Function(closure)
                if self.arity.is_some() && closure.routine.arity == self.arity =>
            {
                with_frame(closure.routine.slots, |inner| {
                    fill(inner, &self.items, machine, frame)?;
                    machine.enter::<true>(&closure, inner, span)
                })
            }
            other => self.pass_by_binding(other, machine, frame, span),
        }
    }

    #[inline(never)]
    fn pass_by_binding(
        &self,
        callee: Value,
        machine: &mut Machine,
        frame: &mut Frame,
        span: Span,
    ) -> Outcome {
        let mut arguments = Arguments::new();
        for (passing, argument, span) in &self.items {
            match (passing, argument.fetch(machine, frame)?) {
                (Passing::Position, value) => arguments.push((None, value, *span)),
                (Passing::Name(name), value) => arguments.push((Some(name.clone()), value, *span)),
                (Passing::Spread, Value::Record(record)) => {
                    arguments.extend(
                        record
                            .iter()
                            .map(|(name, value)| (Some(name.clone()), value.clone(), *span)),
                    );
                }
                (Passing::Spread, other) => {
                    return Err(machine
                        .raise(error!("`...` spreads a record, not {}", other.describe()), *span));
                }
            }
        }
        machine.call(&callee, arguments, span)
    }
}

impl Compiler<'_> {
    pub(super) fn call(&mut self, callee: &Expr, arguments: &[Argument], span: Span) -> Operand {
        if let Some(builtin) = self.certain_builtin(callee) {
            return self
                .bind_builtin(builtin, arguments, span)
                .map_or_else(|general| general, BoundCall::into_operand);
        }
        let fallback = library_name(callee)
            .and_then(|name| self.library_value(&name))
            .filter(Value::is_function);
        let variable = callee.root().as_name().and_then(|name| self.resolve(name));
        let known = match (&callee.kind, &fallback, variable) {
            (_, Some(Value::Function(closure)), None) => {
                Known::Function(closure.routine.signature.clone())
            }
            (ExprKind::Name(name), ..) => self.known(name),
            (ExprKind::Field(module, name), ..) => self.check_export(module, name),
            _ => Known::Nothing,
        };
        if let Known::Function(signature) = &known {
            self.check_arguments(arguments, span, |positional, names| {
                signature.bind(positional, names)
            });
        }
        let reads_columns = matches!((&known, &fallback), (Known::Nothing, Some(Value::Builtin(builtin))) if builtin.reads_columns);
        let arguments = self.arguments(arguments, reads_columns);
        match (&callee.kind, variable) {
            (ExprKind::Name(name), Some(place)) => {
                VariableCall { place, name: name.as_str().into(), fallback, arguments, span }
                    .into_operand()
            }
            (ExprKind::Field(inner, name), _) if variable.is_some() || fallback.is_none() => {
                if variable.is_none() && inner.as_name().is_some() {
                    self.check_member(inner, name);
                }
                let inner = match (variable, &fallback) {
                    (Some(place), Some(_)) => Operand::code(move |machine, frame| {
                        Ok(place.slot(&mut machine.globals, frame).clone().into())
                    }),
                    _ => self.expression(inner),
                };
                call_field(inner, name.clone(), fallback, arguments, span)
            }
            _ => {
                let callee = self.expression(callee);
                Operand::code(move |machine, frame| {
                    arguments.pass_to(callee.fetch(machine, frame)?, machine, frame, span)
                })
            }
        }
    }

    /// `layer.name`, where the library has no such function.
    fn check_member(&mut self, namespace: &Expr, name: &Name) {
        let prefix = format!("{}.", namespace.as_name().unwrap_or_default());
        let members: Vec<&str> = self
            .machine
            .library
            .names()
            .iter()
            .filter_map(|known| known.strip_prefix(&prefix))
            .collect();
        if !members.is_empty() {
            self.mistake(
                error!("`{prefix}{}` is not defined", name.text)
                    .choices(&name.text, "choices", &members),
                name.span,
            );
        }
    }

    /// The builtin that a callee means, if no variable can stand in its way.
    pub(super) fn certain_builtin(&mut self, callee: &Expr) -> Option<Rc<Builtin>> {
        let Value::Builtin(builtin) = self.machine.library.native(&library_name(callee)?)?.clone()
        else {
            return None;
        };
        self.resolve(callee.root().as_name()?).is_none().then_some(builtin)
    }

    /// The error is the code for a call that must be matched when it is made.
    pub(super) fn bind_builtin(
        &mut self,
        builtin: Rc<Builtin>,
        arguments: &[Argument],
        span: Span,
    ) -> std::result::Result<BoundCall, Operand> {
        let bound = self
            .check_arguments(arguments, span, |positional, names| builtin.bind(positional, names));
        let code = self.arguments(arguments, builtin.reads_columns);
        let is_fixed = |form: usize| {
            let signature = &builtin.forms()[form].signature;
            !signature.has_rest && !signature.is_variadic
        };
        let Some((form, named)) = bound.filter(|&(form, _)| is_fixed(form)) else {
            return Err(Operand::code(move |machine, frame| {
                code.pass_by_binding(Value::Builtin(builtin.clone()), machine, frame, span)
            }));
        };
        let places = (0..arguments.len() - named.len()).chain(named.into_iter().flatten());
        let mut spans = vec![None; builtin.forms()[form].defaults.len()];
        let placed = places.zip(code.items).map(|(place, (_, argument, span))| {
            spans[place] = Some(span);
            (place, argument)
        });
        Ok(BoundCall { arguments: placed.collect(), builtin, form, spans, span })
    }

    /// The binding, if the arguments fit and none is spread.
    fn check_arguments<T>(
        &mut self,
        arguments: &[Argument],
        span: Span,
        bind: impl Fn(usize, &[&str]) -> std::result::Result<T, Mismatch>,
    ) -> Option<T> {
        let (mut names, mut spans, mut is_spread) = (Vec::new(), Vec::new(), false);
        for argument in arguments {
            match &argument.label {
                Label::Positional if names.is_empty() && !is_spread => {
                    spans.push(argument.value.span)
                }
                Label::Positional => return None,
                Label::Named(name) => {
                    names.push(name.text.as_str());
                    spans.push(name.span);
                }
                Label::Spread => is_spread = true,
            }
        }
        match bind(spans.len() - names.len(), &names) {
            Ok(binding) => return (!is_spread).then_some(binding),
            // The spread may bring what is lacking.
            Err(Mismatch { culprit: None, .. }) if is_spread => {}
            Err(mismatch) => self
                .mistakes
                .push(mismatch.error.at(mismatch.culprit.map_or(span, |index| spans[index]))),
        }
        None
    }

    fn arguments(&mut self, arguments: &[Argument], reads_columns: bool) -> ArgumentCode {
        let is_positional = |argument: &Argument| matches!(argument.label, Label::Positional);
        if let Some(late) = arguments
            .iter()
            .skip_while(|argument| is_positional(argument))
            .find(|argument| is_positional(argument))
        {
            self.mistake(
                error!("an argument without a name cannot follow a named one")
                    .hint("move it forward, or name it"),
                late.value.span,
            );
        }
        let mut items = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let Argument { label, value } = argument;
            let is_of_columns =
                reads_columns && may_name_columns(index, argument) && self.mentions_column(value);
            let code =
                if is_of_columns { self.column_expression(value) } else { self.expression(value) };
            let passing = match label {
                Label::Positional => Passing::Position,
                Label::Named(name) => Passing::Name(name.text.as_str().into()),
                Label::Spread => Passing::Spread,
            };
            items.push((passing, code, value.span));
        }
        ArgumentCode {
            items,
            arity: arguments.iter().all(is_positional).then_some(arguments.len()),
        }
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
                found |= matches!(node, Node::Expr(Expr { kind: ExprKind::Column(_), .. }));
                !found
            }
        });
        found
    }

    pub(super) fn refuse_dropped_result(&mut self, expr: &Expr) {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return };
        let Some(name) = library_name(callee)
            .filter(|_| callee.root().as_name().is_some_and(|root| self.resolve(root).is_none()))
        else {
            return;
        };
        let is_pure = match self.library_value(&name) {
            Some(Value::Builtin(builtin)) => !builtin.has_effect,
            other => other.is_some_and(|value| value.is_function()),
        };
        if is_pure {
            let kept = arguments.first().and_then(|first| {
                first.value.root().as_name().map(|_| self.source.slice(first.value.span))
            });
            let error = error!("the result of `{name}` is dropped here, so the call has no effect").hint(format!(
                "`{name}` changes nothing in place: keep its result, as in `{} = {name}(…)`, or show it with `print`",
                kept.unwrap_or("x")
            ));
            self.mistake(error, expr.span);
        }
    }
}

/// Not the table, and not `by`.
fn may_name_columns(index: usize, argument: &Argument) -> bool {
    match &argument.label {
        Label::Positional => index > 0,
        Label::Named(name) => index > 0 && name.text != "by",
        Label::Spread => false,
    }
}

/// `mean` or `layer.dense`.
fn library_name(callee: &Expr) -> Option<String> {
    match &callee.kind {
        ExprKind::Field(inner, name) => Some(format!("{}.{}", inner.as_name()?, name.text)),
        _ => callee.as_name().map(str::to_owned),
    }
}

/// Evaluates positional arguments straight into the callee's frame.
#[inline(always)]
fn fill(
    inner: &mut Frame,
    items: &[(Passing, Operand, Span)],
    machine: &mut Machine,
    frame: &mut Frame,
) -> Outcome<()> {
    for (slot, (_, argument, _)) in inner.iter_mut().zip(items) {
        store(slot, argument.fetch(machine, frame)?);
    }
    Ok(())
}

/// A call of whatever a variable holds.
struct VariableCall {
    place: Place,
    name: Text,
    /// The library's function, for when the variable holds none.
    fallback: Option<Value>,
    arguments: ArgumentCode,
    span: Span,
}

impl VariableCall {
    fn into_operand(self) -> Operand {
        match self.arguments.arity {
            Some(1) => self.with_arity::<1>(),
            Some(2) => self.with_arity::<2>(),
            Some(3) => self.with_arity::<3>(),
            _ => Operand::code(move |machine, frame| self.run(machine, frame)),
        }
    }

    /// The usual call, of a small function with a few positional arguments, has no loop or second call in it.
    fn with_arity<const ARITY: usize>(self) -> Operand {
        Operand::code(move |machine, frame| match self.place.slot(&mut machine.globals, frame) {
            Some(Value::Function(closure))
                if closure.routine.arity == Some(ARITY)
                    && (ARITY..=SMALL_FRAME).contains(&closure.routine.slots) =>
            {
                let closure = closure.clone();
                with_small_frame(
                    closure.routine.slots,
                    #[inline(always)]
                    |inner| {
                        fill(inner, &self.arguments.items[..ARITY], machine, frame)?;
                        machine.enter::<true>(&closure, inner, self.span)
                    },
                )
            }
            _ => self.run(machine, frame),
        })
    }

    #[inline(never)]
    fn run(&self, machine: &mut Machine, frame: &mut Frame) -> Outcome {
        let callee = match (self.place.slot(&mut machine.globals, frame), &self.fallback) {
            (Some(function), _) if function.is_function() => function.clone(),
            (_, Some(fallback)) => fallback.clone(),
            (other, None) => {
                let error = not_callable(&self.name, other.as_ref());
                return Err(machine.raise(error, self.span));
            }
        };
        self.arguments.pass_to(callee, machine, frame, self.span)
    }
}

#[cold]
fn not_callable(name: &str, value: Option<&Value>) -> Diagnostic {
    let Some(value) = value else { return unset(name) };
    let error = error!("`{name}` is {}, not a function", value.describe());
    match value {
        Value::Tensor(_) | Value::List(_) | Value::Table(_) => {
            error.hint(format!("an index goes in square brackets: `{name}[0]`"))
        }
        Value::Model(_) => error.hint(format!("write `predict({name}, data)`")),
        _ => error,
    }
}

fn call_field(
    inner: Operand,
    name: Name,
    fallback: Option<Value>,
    arguments: ArgumentCode,
    span: Span,
) -> Operand {
    Operand::code(move |machine, frame| {
        let callee = match (inner.fetch(machine, frame)?.field(&name.text), &fallback) {
            (Ok(function), _) if function.is_function() => function,
            (_, Some(fallback)) => fallback.clone(),
            (found, None) => {
                let mut error = found
                    .map_or_else(|error| error, |value| not_callable(&name.text, Some(&value)));
                let function = if name.text == "append" { "push" } else { &name.text };
                if machine.library.contains(function) {
                    error.hints = vec![format!(
                        "mls has functions, not methods: write `{function}(x, …)`, or `x |> {function}(…)`"
                    )];
                }
                return Err(machine.raise(error, name.span));
            }
        };
        arguments.pass_to(callee, machine, frame, span)
    })
}
