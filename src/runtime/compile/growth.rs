//! Growing a variable in place where its old value is not needed again: `xs = push(xs, v)`,
//! `s += piece`, `t = concat([t, row])`, and the same as a function's result. Copying it each time
//! would make a loop quadratic.

use smallvec::SmallVec;

use super::interpolation::Interpolation;
use super::operand::Place;
use super::operator::add;
use super::statement::Usage;
use super::{Compiler, Operand};
use crate::runtime::function::Arguments;
use crate::runtime::machine::{Frame, Outcome};
use crate::runtime::{Host, Intrinsic, Machine, Result, Value};
use crate::syntax::ast::{Expr, ExprKind, StatementKind};
use crate::syntax::{Arithmetic, Node, Operator, Span};

/// A variable whose value may be used up.
pub struct Spent {
    place: Place,
    read: Operand,
    /// Nothing can fail between this change and the end of the function.
    is_last_change: bool,
    /// The result goes straight back into it.
    is_replaced: bool,
}

impl Compiler<'_> {
    /// The code of `expr`, if it adds to a variable that `usage` has no more need of.
    pub(super) fn growth(&mut self, expr: &Expr, usage: Usage) -> Option<Operand> {
        if let Some([sequence, element]) = self.arguments_of(expr, Intrinsic::Push) {
            let variable = self.spent(sequence, usage, expr)?;
            return Some(push(variable, self.expression(element), expr.span, sequence.span));
        }
        if let Some([parts]) = self.arguments_of(expr, Intrinsic::Concat)
            && let ExprKind::Sequence(items) = &parts.kind
            && let [first, more] = &items[..]
        {
            let variable = self.spent(first, usage, expr)?;
            let builtin = self.library_value("concat")?;
            return Some(concat(variable, self.expression(more), builtin, parts.span, expr.span));
        }
        let ExprKind::Binary(Operator::Arithmetic(Arithmetic::Add), a, b) = &expr.kind else {
            return None;
        };
        self.sum_onto([a, b], expr.span, usage)
    }

    /// `a + b`, where `a` is such a variable or a sum that starts with one.
    pub(super) fn sum_onto(
        &mut self,
        [mut first, last]: [&Expr; 2],
        span: Span,
        usage: Usage,
    ) -> Option<Operand> {
        let mut terms = vec![(last, span)];
        while let ExprKind::Binary(Operator::Arithmetic(Arithmetic::Add), a, b) = &first.kind {
            terms.push((b, first.span));
            first = a;
        }
        if terms.iter().any(|(term, _)| assigns(term)) {
            return None;
        }
        let variable = self.spent(first, usage, first)?;
        if let ([_], ExprKind::Format(parts)) = (&terms[..], &last.kind) {
            return Some(sum_with_format(variable, self.interpolation(parts), span));
        }
        let terms = terms.into_iter().rev().map(|(term, span)| (self.expression(term), span));
        Some(sum(variable, terms.collect(), span))
    }

    /// The place of `expr`, if it is a variable that `usage` has no more need of.
    pub(super) fn spent_place(&mut self, expr: &Expr, usage: Usage) -> Option<Place> {
        let name = expr.as_name().filter(|name| !self.is_surely_unset(name))?;
        self.resolve(name).filter(|&place| match usage {
            Usage::Value => false,
            Usage::Result => matches!(place, Place::Local(_)),
            Usage::Replacement { variable, .. } => place == variable,
        })
    }

    /// `variable` is read after the rest of `whole`, which therefore must not set it.
    fn spent(&mut self, variable: &Expr, usage: Usage, whole: &Expr) -> Option<Spent> {
        let place = self.spent_place(variable, usage).filter(|_| !assigns(whole))?;
        let is_last_change = !matches!(usage, Usage::Replacement { is_last_change: false, .. });
        let is_replaced = usage != Usage::Result;
        Some(Spent { place, read: self.expression(variable), is_last_change, is_replaced })
    }
}

fn assigns(expr: &Expr) -> bool {
    let mut found = false;
    Node::Expr(expr).walk(&mut |node| {
        found |= matches!(node, Node::Statement(statement) if !matches!(statement.kind, StatementKind::Expression(_)));
        !found
    });
    found
}

impl Spent {
    /// Changes the variable, which must be set, and gives what `change` does.
    fn change<T>(
        &self,
        machine: &mut Machine,
        frame: &mut Frame,
        span: Span,
        change: impl FnOnce(&mut Value, &dyn Host) -> Result<T>,
    ) -> Outcome<T> {
        if self.place.slot(&mut machine.globals, frame).is_none() {
            self.read.fetch(machine, frame)?;
        }
        let result = machine.change(self.place, frame, self.is_last_change, change);
        machine.locate(result.expect("reading an unset variable has failed"), span)
    }

    /// The value after a change. Taking it out for a moment spares counting a reference.
    #[inline]
    fn result(&self, machine: &mut Machine, frame: &mut Frame) -> Outcome {
        match self.place.slot(&mut machine.globals, frame).take_if(|_| self.is_replaced) {
            Some(value) => Ok(value),
            None => self.read.fetch(machine, frame),
        }
    }

    /// For a variable that holds a text.
    fn append(
        &self,
        pieces: &[&str],
        span: Span,
        machine: &mut Machine,
        frame: &mut Frame,
    ) -> Outcome {
        self.change(machine, frame, span, |value, host| match value {
            Value::Text(text) => text.append(pieces, host),
            _ => unreachable!("no term sets the variable"),
        })?;
        self.result(machine, frame)
    }
}

fn push(variable: Spent, element: Operand, span: Span, written: Span) -> Operand {
    Operand::code(move |machine, frame| {
        let element = element.fetch(machine, frame)?;
        variable.change(machine, frame, span, |sequence, host| {
            sequence.grow(element, host).map_err(|error| error.at(written))
        })?;
        variable.result(machine, frame)
    })
}

fn concat(variable: Spent, more: Operand, builtin: Value, parts: Span, span: Span) -> Operand {
    Operand::code(move |machine, frame| {
        let more = more.fetch(machine, frame)?;
        if variable
            .place
            .slot(&mut machine.globals, frame)
            .as_ref()
            .is_some_and(|first| first.can_append(&more, &*machine.host))
        {
            variable.change(machine, frame, span, |first, _| first.append(&more))?;
            return variable.result(machine, frame);
        }
        let both = [variable.read.fetch(machine, frame)?, more].into_iter().collect();
        machine.call(&builtin, Arguments::from_iter([(None, both, parts)]), span)
    })
}

fn sum(variable: Spent, terms: Vec<(Operand, Span)>, span: Span) -> Operand {
    Operand::code(move |machine, frame| {
        if let Some(Value::Text(_)) = variable.place.slot(&mut machine.globals, frame) {
            return append_texts(&variable, &terms, span, machine, frame);
        }
        let mut sum = variable.read.fetch(machine, frame)?;
        for (term, span) in &terms {
            let term = term.fetch(machine, frame)?;
            sum = add(sum, term, machine, *span)?;
        }
        Ok(sum)
    })
}

/// `page += f"…"` makes no text of its own for the piece.
fn sum_with_format(variable: Spent, format: Interpolation, span: Span) -> Operand {
    Operand::code(move |machine, frame| {
        if let Some(Value::Text(_)) = variable.place.slot(&mut machine.globals, frame) {
            return format.lend(machine, frame, |piece, machine, frame| {
                variable.append(&[piece], span, machine, frame)
            });
        }
        let first = variable.read.fetch(machine, frame)?;
        format.lend(machine, frame, |piece, machine, _| add(first, piece.into(), machine, span))
    })
}

#[inline(never)]
fn append_texts(
    variable: &Spent,
    terms: &[(Operand, Span)],
    span: Span,
    machine: &mut Machine,
    frame: &mut Frame,
) -> Outcome {
    // `collect` would copy these about, which costs more than the appending.
    let mut values = SmallVec::<[Value; 4]>::new();
    for (term, _) in terms {
        values.push(term.fetch(machine, frame)?);
    }
    let mut pieces = SmallVec::<[&str; 4]>::new();
    for value in &values {
        if let Value::Text(piece) = value {
            pieces.push(piece);
        }
    }
    if pieces.len() < values.len() {
        let first = variable.read.fetch(machine, frame)?;
        let mut steps = values.iter().zip(terms);
        return steps
            .try_fold(first, |sum, (term, (_, span))| add(sum, term.clone(), machine, *span));
    }
    variable.append(&pieces, span, machine, frame)
}
