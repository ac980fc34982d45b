//! Calls. Where the callee is certain, its arguments are checked and placed before the script runs.

use std::mem::discriminant;
use std::rc::Rc;

use super::invoke::{ArgumentCode, BoundCall, Passing, VariableCall, call_field};
use super::scope::Known;
use super::statement::Usage;
use super::{Compiler, Operand};
use crate::runtime::signature::Mismatch;
use crate::runtime::{Builtin, Intrinsic, Value};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Name};
use crate::syntax::{Operator, Span, error};

impl Compiler<'_> {
    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[Argument],
        span: Span,
        usage: Usage,
    ) -> Operand {
        if let Some(code) = self.question_about_rows(callee, arguments, span) {
            return code;
        }
        if let Some(builtin) = self.certain_builtin(callee) {
            return self
                .bind_builtin(builtin, arguments, span)
                .map_or_else(|general| general, BoundCall::into_operand);
        }
        if let Some(mistake) = self.foreign_path(callee) {
            return mistake;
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
        let function = match self.column_uses.is_empty() {
            true => self.library_callee(callee),
            false => self.callee_among_columns(callee),
        };
        let spent =
            arguments.iter().filter_map(|argument| self.spent_place(&argument.value, usage));
        let arguments =
            ArgumentCode { spent: spent.collect(), ..self.arguments(arguments, function) };
        match (&callee.kind, variable) {
            (ExprKind::Name(name), Some(place)) => {
                VariableCall { place, name: name.as_str().into(), fallback, arguments, span }
                    .into_operand()
            }
            (ExprKind::Field(inner, name), _) if variable.is_some() || fallback.is_none() => {
                if variable.is_none() && inner.as_name().is_some() {
                    self.check_member(inner, name);
                }
                let owner = inner.as_name().unwrap_or_default().to_owned();
                let inner = match (variable, &fallback) {
                    (Some(place), Some(_)) => Operand::code(move |machine, frame| {
                        Ok(place.slot(&mut machine.globals, frame).clone().into())
                    }),
                    _ => self.expression(inner),
                };
                call_field(inner, owner, name.clone(), fallback, arguments, span)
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

    /// The library's function that a callee means, unless the script defines one of that name.
    pub(super) fn library_callee(&mut self, callee: &Expr) -> Option<Value> {
        let name = library_name(callee)?;
        let is_own = matches!(self.file.get(&name), Some((_, Known::Function(_))));
        self.library_value(&name).filter(|value| value.is_function() && !is_own)
    }

    /// `library_callee`, inside a verb's argument. No cell is a plot, so there a variable such as
    /// `density` is the script's own function.
    pub(super) fn callee_among_columns(&mut self, callee: &Expr) -> Option<Value> {
        let function = self.library_callee(callee)?;
        let is_chart = matches!(&function, Value::Builtin(builtin) if builtin.is_drawing);
        (!is_chart || self.certain_builtin(callee).is_some()).then_some(function)
    }

    /// The arguments of `expr`, if it calls the builtin that has this intrinsic with `N` positional ones.
    pub(super) fn arguments_of<'t, const N: usize>(
        &mut self,
        expr: &'t Expr,
        intrinsic: Intrinsic,
    ) -> Option<[&'t Expr; N]> {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let arguments: &[Argument; N] = arguments[..].try_into().ok()?;
        let is_plain = arguments.iter().all(|argument| matches!(argument.label, Label::Positional));
        let is_it =
            discriminant(&self.certain_builtin(callee)?.intrinsic?) == discriminant(&intrinsic);
        (is_plain && is_it).then(|| arguments.each_ref().map(|argument| &argument.value))
    }

    /// The error is the code for a call that must be matched when it is made.
    pub(super) fn bind_builtin(
        &mut self,
        builtin: Rc<Builtin>,
        arguments: &[Argument],
        span: Span,
    ) -> Result<BoundCall, Operand> {
        let bound = self
            .check_arguments(arguments, span, |positional, names| builtin.bind(positional, names));
        let code = self.arguments(arguments, Some(Value::Builtin(builtin.clone())));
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
        bind: impl Fn(usize, &[&str]) -> Result<T, Mismatch>,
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

    /// `function` is the library's, if that is what is called.
    fn arguments(&mut self, arguments: &[Argument], function: Option<Value>) -> ArgumentCode {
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
            let code = self.argument(function.as_ref(), arguments, index);
            let passing = match label {
                Label::Positional => Passing::Position,
                Label::Named(name) => Passing::Name(name.text.as_str().into()),
                Label::Spread => Passing::Spread,
            };
            items.push((passing, code, value.span));
        }
        ArgumentCode {
            items,
            spent: Vec::new(),
            arity: arguments.iter().all(is_positional).then_some(arguments.len()),
        }
    }

    /// A call of one of the library's plotting functions, or an overlay with one.
    fn is_plot(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Binary(Operator::Arithmetic(_), a, b) => self.is_plot(b) || self.is_plot(a),
            ExprKind::Call(callee, _) => callee.as_name().is_some_and(|name| {
                self.resolve(name).is_none()
                    && matches!(self.library_value(name), Some(Value::Builtin(builtin)) if builtin.is_drawing)
            }),
            _ => false,
        }
    }

    pub(super) fn refuse_dropped_result(&mut self, expr: &Expr) {
        let (callee, arguments) = match &expr.kind {
            _ if self.is_plot(expr) => {
                let error = error!("this plot is dropped here, so nothing is drawn").hint(
                    "inside a loop or a function, draw it with `show(…)`, or keep it with `save`",
                );
                self.mistake(error, expr.span);
                return;
            }
            ExprKind::Call(callee, arguments) => (callee, arguments),
            ExprKind::Binary(Operator::Arithmetic(_) | Operator::Comparison(_), ..)
            | ExprKind::Negate(_)
            | ExprKind::Not(_)
            | ExprKind::Name(_) => {
                let error = error!("this value is dropped here, so the line has no effect")
                    .hint("keep it with `=`, or show it with `print`")
                    .hint("to go on with a sum on the next line, end this one with the operator");
                self.mistake(error, expr.span);
                return;
            }
            _ => return,
        };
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
                "`{name}` changes nothing in place: keep its result, as in `{} = {name}(…)`, or \
                 show it with `print`",
                kept.unwrap_or("x")
            ));
            self.mistake(error, expr.span);
        }
    }
}

/// `mean` or `layer.dense`.
fn library_name(callee: &Expr) -> Option<String> {
    match &callee.kind {
        ExprKind::Field(inner, name) => Some(format!("{}.{}", inner.as_name()?, name.text)),
        _ => callee.as_name().map(str::to_owned),
    }
}
