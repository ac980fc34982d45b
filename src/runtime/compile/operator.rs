//! Operators. Two numbers are handled in the closure itself, which is compiled for each operator and
//! shape of operands, and fused with the branch or the store that follows.

use super::Compiler;
use super::operand::{Fetch, Operand};
use crate::data::tensor::arithmetic::{transposed_matrix_product, with_arithmetic};
use crate::data::tensor::compare::with_comparison;
use crate::runtime::machine::{Code, Frame, Outcome, store};
use crate::runtime::{Intrinsic, Machine, Value, operators};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label};
use crate::syntax::{Arithmetic, Comparison, Logic, Operator, Span, error};

/// Runs `$body` with `$a` and `$b` narrowed to the types that read them fastest.
macro_rules! with_shapes {
    ($a:ident, $b:ident => $body:expr) => {
        match ($a, $b) {
            (Operand::Local($a), Operand::Local($b)) => $body,
            (Operand::Local($a), Operand::Constant(Value::Number($b))) => {
                let $b = $b.get();
                $body
            }
            ($a, Operand::Constant(Value::Number($b))) => {
                let $b = $b.get();
                $body
            }
            (Operand::Constant(Value::Number($a)), $b) => {
                let $a = $a.get();
                $body
            }
            (Operand::Local($a), $b) => $body,
            ($a, $b) => $body,
        }
    };
}

/// What is done with the result of arithmetic.
pub trait Sink: 'static {
    type Output;

    fn accept(&self, value: Value, frame: &mut Frame) -> Self::Output;
}

struct Give;

impl Sink for Give {
    type Output = Value;

    #[inline(always)]
    fn accept(&self, value: Value, _: &mut Frame) -> Value {
        value
    }
}

pub struct StoreLocal(pub usize);

impl Sink for StoreLocal {
    type Output = ();

    #[inline(always)]
    fn accept(&self, value: Value, frame: &mut Frame) {
        store(&mut frame[self.0], value);
    }
}

/// What is done with the result of a condition.
pub trait Branch: 'static {
    type Output;

    fn go(&self, is_true: bool, machine: &mut Machine, frame: &mut Frame) -> Outcome<Self::Output>;
}

/// A condition that is waiting to be fused with its branch.
pub enum Test {
    Compare(Comparison, Operand, Operand, Span),
    Other(Operand, Span),
}

impl Test {
    pub fn branch<B: Branch>(self, branch: B) -> Code<B::Output> {
        match self {
            Test::Other(value, span) => Box::new(move |machine, frame| {
                let value = value.fetch(machine, frame)?;
                let is_true = decide(value, machine, span)?;
                branch.go(is_true, machine, frame)
            }),
            Test::Compare(operator, a, b, span) => {
                with_comparison!(operator, test => with_shapes!(a, b => {
                    Box::new(move |machine: &mut Machine, frame: &mut Frame| {
                        let is_true = match numbers(&a, &b, machine, frame)? {
                            Ok((a, b)) if !(a.is_nan() || b.is_nan()) => test(a, b),
                            Ok((a, b)) => decide_slowly(operator, a.into(), b.into(), machine, span)?,
                            Err((a, b)) => decide_slowly(operator, a, b, machine, span)?,
                        };
                        branch.go(is_true, machine, frame)
                    })
                }))
            }
        }
    }
}

#[inline(never)]
fn decide_slowly(
    operator: Comparison,
    a: Value,
    b: Value,
    machine: &mut Machine,
    span: Span,
) -> Outcome<bool> {
    decide(general(Operator::Comparison(operator), a, b, machine, span)?, machine, span)
}

#[inline(always)]
fn decide(value: Value, machine: &mut Machine, span: Span) -> Outcome<bool> {
    let is_true = matches!(value, Value::True);
    if !is_true && !matches!(value, Value::False) {
        return Err(machine.raise(operators::bad_condition(&value), span));
    }
    value.discard();
    Ok(is_true)
}

/// Both operands: as numbers if they are, otherwise as values.
#[inline(always)]
fn numbers(
    a: &impl Fetch,
    b: &impl Fetch,
    machine: &mut Machine,
    frame: &mut Frame,
) -> Outcome<Result<(f64, f64), (Value, Value)>> {
    Ok(match a.fetch(machine, frame)?.into_number() {
        Ok(a) => b.fetch(machine, frame)?.into_number().map(|b| (a, b)).map_err(|b| (a.into(), b)),
        Err(a) => Err((a, b.fetch(machine, frame)?)),
    })
}

#[inline(never)]
fn general(operator: Operator, a: Value, b: Value, machine: &mut Machine, span: Span) -> Outcome {
    let result = operators::binary(operator, a, b, &*machine.host);
    machine.locate(result, span)
}

pub fn arithmetic<S: Sink>(
    operator: Arithmetic,
    a: Operand,
    b: Operand,
    span: Span,
    sink: S,
) -> Code<S::Output> {
    with_arithmetic!(operator, function => with_shapes!(a, b => Box::new(move |machine: &mut Machine, frame: &mut Frame| {
        match numbers(&a, &b, machine, frame)? {
            Ok((a, b)) => Ok(sink.accept(function(a, b).into(), frame)),
            Err((a, b)) => Ok(sink.accept(general(Operator::Arithmetic(operator), a, b, machine, span)?, frame)),
        }
    })))
}

pub fn arithmetic_value(operator: Arithmetic, a: Operand, b: Operand, span: Span) -> Operand {
    Operand::Code(arithmetic(operator, a, b, span, Give))
}

impl Compiler<'_> {
    pub(super) fn test(&mut self, condition: &Expr) -> Test {
        match &condition.kind {
            ExprKind::Binary(Operator::Comparison(operator), a, b) => {
                let (a, b) = self.compared(a, b);
                Test::Compare(*operator, a, b, condition.span)
            }
            _ => Test::Other(self.expression(condition), condition.span),
        }
    }

    fn compared(&mut self, a: &Expr, b: &Expr) -> (Operand, Operand) {
        if matches!(a.kind, ExprKind::Missing) || matches!(b.kind, ExprKind::Missing) {
            let error = error!("a comparison with `missing` is always `missing`")
                .hint("write `is_missing(x)`");
            self.mistake(error, a.span.to(b.span));
        }
        (self.expression(a), self.expression(b))
    }

    pub(super) fn binary(&mut self, operator: Operator, a: &Expr, b: &Expr, span: Span) -> Operand {
        if operator == Operator::MatrixProduct
            && let Some(product) = self.transposed_product(a, b, span)
        {
            return product;
        }
        let (a, b) = match operator {
            Operator::Comparison(_) => self.compared(a, b),
            _ => (self.expression(a), self.expression(b)),
        };
        match operator {
            Operator::Arithmetic(operator) => arithmetic_value(operator, a, b, span),
            Operator::Comparison(comparison) => with_comparison!(comparison, test => {
                Operand::code(move |machine, frame| match numbers(&a, &b, machine, frame)? {
                    Ok((a, b)) if a.is_nan() || b.is_nan() => Ok((a + b).into()),
                    Ok((a, b)) => Ok(test(a, b).into()),
                    Err((a, b)) => general(operator, a, b, machine, span),
                })
            }),
            Operator::Logic(logic) => {
                Operand::code(move |machine, frame| match (logic, a.fetch(machine, frame)?) {
                    (Logic::Or, decided @ Value::True) | (Logic::And, decided @ Value::False) => {
                        Ok(decided)
                    }
                    (_, a) => match (&a, b.fetch(machine, frame)?) {
                        (Value::True | Value::False, b @ (Value::True | Value::False)) => Ok(b),
                        (_, b) => general(operator, a, b, machine, span),
                    },
                })
            }
            _ => Operand::code(move |machine, frame| {
                // Counting by key asks this of two variables at every step.
                if operator == Operator::In
                    && let (Some(Value::Text(key)), Some(Value::Record(record))) =
                        (a.peek(&machine.globals, frame), b.peek(&machine.globals, frame))
                {
                    return Ok(record.get(key).is_some().into());
                }
                let (a, b) = (a.fetch(machine, frame)?, b.fetch(machine, frame)?);
                general(operator, a, b, machine, span)
            }),
        }
    }

    /// `transpose(a) @ b`, the heart of gradient descent, without a copy of `a`.
    fn transposed_product(&mut self, left: &Expr, b: &Expr, span: Span) -> Option<Operand> {
        let ExprKind::Call(callee, arguments) = &left.kind else { return None };
        let [Argument { label: Label::Positional, value: a }] = &arguments[..] else { return None };
        let transpose = self
            .certain_builtin(callee)
            .filter(|builtin| matches!(builtin.intrinsic, Some(Intrinsic::Transpose)))?;
        let (a, b, transpose, call) =
            (self.expression(a), self.expression(b), Value::Builtin(transpose), left.span);
        Some(Operand::code(move |machine, frame| {
            match (a.fetch(machine, frame)?, b.fetch(machine, frame)?) {
                (Value::Tensor(a), Value::Tensor(b))
                    if a.axes() == 2 && b.axes() <= 2 && a.len() == b.len() =>
                {
                    let product = transposed_matrix_product(&a, &b, &*machine.host);
                    Ok(machine.locate(product, span)?.into())
                }
                (a, b) => {
                    let transposed = machine.apply(&transpose, &[a], call);
                    general(
                        Operator::MatrixProduct,
                        machine.locate(transposed, call)?,
                        b,
                        machine,
                        span,
                    )
                }
            }
        }))
    }

    pub(super) fn negate(&mut self, inner: &Expr, span: Span) -> Operand {
        match self.expression(inner) {
            Operand::Constant(Value::Number(number)) => Operand::Constant((-number.get()).into()),
            inner => Operand::code(move |machine, frame| {
                match inner.fetch(machine, frame)?.into_number() {
                    Ok(number) => Ok((-number).into()),
                    Err(other) => machine.locate(operators::negate(other), span),
                }
            }),
        }
    }
}
