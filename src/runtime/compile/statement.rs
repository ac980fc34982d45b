//! Blocks, `if`, and the statements that jump.

use super::Compiler;
use super::operand::{Operand, Place};
use super::operator::Branch;
use crate::runtime::Machine;
use crate::runtime::Value;
use crate::runtime::machine::{Code, Frame, Outcome, Reason};
use crate::syntax::ast::{Expr, ExprKind, Pattern, Statement, StatementKind};
use crate::syntax::error;

/// What becomes of a block's value.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Value,
    /// It is the function's result, so a `return` in it need not jump.
    Result,
    /// It replaces the value of a variable.
    Replacement {
        variable: Place,
        /// The function then returns that variable.
        is_last_change: bool,
    },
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
                    value = self.expression_for(result, usage)
                }
                StatementKind::Expression(result) if rest.is_empty() => {
                    value = self.expression_for(result, usage)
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
                _ => {
                    let is_last_change = usage == Usage::Result && only_returns(rest, statement);
                    steps.push(self.statement(statement, is_last_change))
                }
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
        Steps(statements.iter().map(|statement| self.statement(statement, false)).collect())
    }

    fn statement(&mut self, statement: &Statement, is_last_change: bool) -> Code<()> {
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
            StatementKind::Bind(pattern, value) => self.bind(pattern, value, is_last_change),
            StatementKind::Update { place, operator, value } => {
                self.update(place, *operator, value, is_last_change)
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
                let value = value.as_ref().map_or(Operand::Constant(Value::None), |value| {
                    self.expression_for(value, Usage::Result)
                });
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

/// Whether all that follows `change` is to give the variable that it sets.
fn only_returns(rest: &[Statement], change: &Statement) -> bool {
    let changed = match &change.kind {
        StatementKind::Bind(Pattern::Name(name), _) => Some(name.text.as_str()),
        StatementKind::Update { place, .. } => place.root().as_name(),
        _ => None,
    };
    let [
        Statement {
            kind: StatementKind::Expression(result) | StatementKind::Return(Some(result)),
            ..
        },
    ] = rest
    else {
        return false;
    };
    changed.is_some() && result.as_name() == changed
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
