//! `for`, `while` and comprehensions.

use super::assignment::Binder;
use super::invoke::BoundCall;
use super::operator::Branch;
use super::scope::assignments;
use super::{Compiler, Operand};
use crate::runtime::machine::{Code, Frame, Outcome, Reason, Stop};
use crate::runtime::{Intrinsic, Machine, Steps, Value};
use crate::syntax::Span;
use crate::syntax::ast::{Clause, Expr, ExprKind, Pattern, Statement};

/// `for pattern in sequence`
struct Head {
    binder: Binder,
    sequence: Sequence,
    span: Span,
}

enum Sequence {
    Range(BoundCall),
    Value(Operand),
}

enum ClauseCode {
    For(Head),
    If(Code<bool>),
}

/// Hands on a condition's result.
struct Verdict;

impl Branch for Verdict {
    type Output = bool;

    #[inline(always)]
    fn go(&self, is_true: bool, _: &mut Machine, _: &mut Frame) -> Outcome<bool> {
        Ok(is_true)
    }
}

impl Head {
    /// Runs `body` for each element, until it answers `false`.
    #[inline(always)]
    fn each(
        &self,
        machine: &mut Machine,
        frame: &mut Frame,
        mut body: impl FnMut(&mut Machine, &mut Frame) -> Outcome<bool>,
    ) -> Outcome<()> {
        let (mut steps, mut elements) = (None, None);
        let count = match &self.sequence {
            Sequence::Range(call) => {
                steps.insert(call.with_arguments(machine, frame, |call| Steps::of(call))?).count
            }
            Sequence::Value(value) => {
                let result = value.fetch(machine, frame)?.elements();
                elements.insert(machine.locate(result, self.span)?).len()
            }
        };
        for index in 0..count {
            machine.check_interruption(self.span)?;
            let element = match steps {
                Some(steps) => steps.get(index).into(),
                None => elements.as_mut().and_then(Iterator::next).unwrap_or(Value::None),
            };
            self.binder.bind(element, machine, frame)?;
            if !body(machine, frame)? {
                break;
            }
        }
        Ok(())
    }
}

/// Whether a loop goes on after its body ended this way.
#[inline(always)]
fn goes_on(outcome: Outcome<()>, machine: &mut Machine) -> Outcome<bool> {
    outcome.map(|()| true).or_else(|Stop| {
        match machine.reason.take_if(|reason| matches!(reason, Reason::Break | Reason::Continue)) {
            Some(jump) => Ok(matches!(jump, Reason::Continue)),
            None => Err(Stop),
        }
    })
}

impl Compiler<'_> {
    pub(super) fn for_loop(
        &mut self,
        pattern: &Pattern,
        sequence: &Expr,
        body: &[Statement],
    ) -> Code<()> {
        let head = Head {
            sequence: self.iterated(sequence),
            binder: self.binder(pattern),
            span: sequence.span,
        };
        self.open_loop(pattern.names().iter().map(|name| name.text.clone()).collect(), body);
        let body = self.steps(body);
        self.scope().loops.pop();
        Box::new(move |machine, frame| {
            head.each(machine, frame, |machine, frame| goes_on(body.run(machine, frame), machine))
        })
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &[Statement]) -> Code<()> {
        let (test, span) = (self.test(condition).branch(Verdict), condition.span);
        self.open_loop(Vec::new(), body);
        let body = self.steps(body);
        self.scope().loops.pop();
        Box::new(move |machine, frame| {
            while test(machine, frame)? && goes_on(body.run(machine, frame), machine)? {
                machine.check_interruption(span)?;
            }
            Ok(())
        })
    }

    /// From the second round on, a line can see what later lines of the body have set.
    fn open_loop(&mut self, variables: Vec<String>, body: &[Statement]) {
        let set = assignments(body).into_iter().filter(|assigned| !assigned.is_update);
        self.scope().maybe_set.extend(set.map(|assigned| assigned.name.to_owned()));
        self.scope().loops.push(variables);
    }

    fn iterated(&mut self, sequence: &Expr) -> Sequence {
        if let ExprKind::Call(callee, arguments) = &sequence.kind
            && let Some(builtin) = self.certain_builtin(callee)
            && matches!(builtin.intrinsic, Some(Intrinsic::Range))
        {
            return self
                .bind_builtin(builtin, arguments, sequence.span)
                .map_or_else(Sequence::Value, Sequence::Range);
        }
        Sequence::Value(self.expression(sequence))
    }

    pub(super) fn comprehension(&mut self, element: &Expr, clauses: &[Clause]) -> Operand {
        let (outer_variables, mut newly_set) = (self.scope().variables.len(), Vec::new());
        let clause = |clause: &Clause| match clause {
            Clause::If(condition) => ClauseCode::If(self.test(condition).branch(Verdict)),
            Clause::For(pattern, over) => {
                let sequence = self.iterated(over);
                for name in pattern.names() {
                    self.scope().add(&name.text);
                    newly_set.extend(
                        (!self.scope().maybe_set.contains(&name.text)).then(|| name.text.clone()),
                    );
                }
                ClauseCode::For(Head { sequence, binder: self.binder(pattern), span: over.span })
            }
        };
        let clauses: Vec<ClauseCode> = clauses.iter().map(clause).collect();
        let (element, span) = (self.expression(element), element.span);
        self.scope().variables.truncate(outer_variables);
        newly_set.iter().for_each(|name| _ = self.scope().maybe_set.remove(name));
        Operand::code(move |machine, frame| {
            let mut sequence = Value::empty_sequence();
            gather(&clauses, (&element, span), &mut sequence, machine, frame)?;
            Ok(sequence)
        })
    }
}

fn gather(
    clauses: &[ClauseCode],
    element: (&Operand, Span),
    sequence: &mut Value,
    machine: &mut Machine,
    frame: &mut Frame,
) -> Outcome<()> {
    match clauses.split_first() {
        None => {
            let result = sequence.grow(element.0.fetch(machine, frame)?, &*machine.host);
            machine.locate(result, element.1)
        }
        Some((ClauseCode::If(test), rest)) if test(machine, frame)? => {
            gather(rest, element, sequence, machine, frame)
        }
        Some((ClauseCode::If(_), _)) => Ok(()),
        Some((ClauseCode::For(head), rest)) => head.each(machine, frame, |machine, frame| {
            gather(rest, element, sequence, machine, frame).map(|()| true)
        }),
    }
}
