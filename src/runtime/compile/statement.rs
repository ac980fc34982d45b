//! Blocks, `if`, and the statements that jump.

use super::Compiler;
use super::operand::Operand;
use super::operator::Branch;
use crate::runtime::Machine;
use crate::runtime::Value;
use crate::runtime::machine::{Code, Frame, Outcome, Reason};
use crate::syntax::ast::{Expr, ExprKind, Statement, StatementKind};
use crate::syntax::error;

/// What becomes of a block's value.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Value,
    /// It is the function's result, so a `return` in it need not jump.
    Result,
}

/// Statements whose values are dropped.
pub struct Steps(pub Vec<Code<()>>);

impl Steps {
    #[inline(always)]
    pub fn run(&self, machine: &mut Machine, frame: &mut Frame) -> Outcome<()> {
        self.0.iter().try_for_each(|step| step(machine, frame))
    }
}

impl Compiler<'_> {
    /// The value of the last statement, if that is an expression.
    pub(super) fn block(&mut self, statements: &[Statement], usage: Usage) -> Operand {
        let mut steps = Vec::new();
        let mut value = Operand::Constant(Value::None);
        for (index, statement) in statements.iter().enumerate() {
            let rest = &statements[index + 1..];
            match &statement.kind {
                StatementKind::Return(Some(result))
                    if usage == Usage::Result && rest.is_empty() =>
                {
                    value = self.result(result, usage)
                }
                StatementKind::Expression(result) if rest.is_empty() => {
                    value = self.result(result, usage)
                }
                // `if c { return a }; rest` is `if c { a } else { rest }`.
                StatementKind::Expression(Expr {
                    kind: ExprKind::If(condition, yes, None),
                    ..
                }) if usage == Usage::Result
                    && matches!(
                        yes.last(),
                        Some(Statement { kind: StatementKind::Return(_), .. })
                    ) =>
                {
                    value = self.conditional(condition, yes, rest, usage);
                    break;
                }
                _ => steps.push(self.statement(statement)),
            }
        }
        if steps.is_empty() {
            return value;
        }
        let steps = Steps(steps);
        Operand::code(move |machine, frame| {
            steps.run(machine, frame)?;
            value.fetch(machine, frame)
        })
    }

    fn result(&mut self, expr: &Expr, usage: Usage) -> Operand {
        match &expr.kind {
            ExprKind::If(condition, yes, no) => {
                self.conditional(condition, yes, no.as_deref().unwrap_or_default(), usage)
            }
            _ => self.expression(expr),
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        yes: &[Statement],
        no: &[Statement],
        usage: Usage,
    ) -> Operand {
        let test = self.test(condition);
        Operand::Code(test.branch(Choose([self.block(yes, usage), self.block(no, usage)])))
    }

    pub(super) fn steps(&mut self, statements: &[Statement]) -> Steps {
        Steps(statements.iter().map(|statement| self.statement(statement)).collect())
    }

    fn statement(&mut self, statement: &Statement) -> Code<()> {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Expression(Expr { kind: ExprKind::If(condition, yes, no), .. }) => {
                let test = self.test(condition);
                test.branch(Choose([
                    self.steps(yes),
                    self.steps(no.as_deref().unwrap_or_default()),
                ]))
            }
            StatementKind::Expression(expr) => {
                self.refuse_dropped_result(expr);
                dropping(self.expression(expr))
            }
            StatementKind::Bind(pattern, value) => self.bind(pattern, value),
            StatementKind::Update { place, operator, value } => {
                self.update(place, *operator, value)
            }
            StatementKind::Function(name, function) => {
                let closure = self.function(Some(&name.text), function, span);
                self.store(&name.text, closure)
            }
            StatementKind::For(pattern, sequence, body) => self.for_loop(pattern, sequence, body),
            StatementKind::While(condition, body) => self.while_loop(condition, body),
            StatementKind::Break | StatementKind::Continue if self.scope().loops.is_empty() => {
                let word = self.source.slice(span).to_owned();
                dropping(
                    self.mistake(error!("`{word}` belongs inside a `for` or `while` loop"), span),
                )
            }
            StatementKind::Break => Box::new(|machine, _| Err(machine.stop(Reason::Break))),
            StatementKind::Continue => Box::new(|machine, _| Err(machine.stop(Reason::Continue))),
            StatementKind::Return(_) if self.is_top_level() => {
                dropping(self.mistake(error!("`return` belongs inside a function"), span))
            }
            StatementKind::Return(value) => {
                let value = value
                    .as_ref()
                    .map_or(Operand::Constant(Value::None), |value| self.expression(value));
                Box::new(move |machine, frame| {
                    let value = value.fetch(machine, frame)?;
                    Err(machine.stop(Reason::Return(value)))
                })
            }
            StatementKind::Import { .. } => {
                dropping(self.mistake(error!("`import` belongs at the top level of a file"), span))
            }
        }
    }
}

fn dropping(value: Operand) -> Code<()> {
    Box::new(move |machine, frame| value.fetch(machine, frame).map(Value::discard))
}

/// The branch for `true`, then that for `false`.
struct Choose<T>([T; 2]);

impl Branch for Choose<Operand> {
    type Output = Value;

    #[inline(always)]
    fn go(&self, is_true: bool, machine: &mut Machine, frame: &mut Frame) -> Outcome {
        if is_true { self.0[0].fetch(machine, frame) } else { self.0[1].fetch(machine, frame) }
    }
}

impl Branch for Choose<Steps> {
    type Output = ();

    #[inline(always)]
    fn go(&self, is_true: bool, machine: &mut Machine, frame: &mut Frame) -> Outcome<()> {
        if is_true { self.0[0].run(machine, frame) } else { self.0[1].run(machine, frame) }
    }
}
