//! Operators and conditions. A comparison is fused with the branch that follows it.

use super::Compiler;
use super::numeric::{Numeric, Read, Reader, with_shapes};
use super::operand::Operand;
use crate::data::tensor::arithmetic::{transposed_matrix_product, with_arithmetic};
use crate::data::tensor::compare::with_comparison;
use crate::runtime::machine::{Code, Frame, Outcome};
use crate::runtime::{Intrinsic, Machine, Value, operators};
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{Arithmetic, Comparison, Logic, Operator, Span, error};

/// What is done with the result of a condition.
pub trait Branch: 'static {
    type Output;

    fn go(&self, is_true: bool, machine: &mut Machine, frame: &mut Frame) -> Outcome<Self::Output>;
}

/// A condition that is waiting to be fused with its branch.
pub struct Test {
    /// Decides, if both sides turn out to be numbers.
    numeric: Option<(Comparison, [Numeric; 2])>,
    general: Operand,
    span: Span,
}

impl Test {
    pub fn branch<B: Branch>(self, branch: B) -> Code<B::Output> {
        let Test { numeric, general, span } = self;
        let Some((operator, sides)) = numeric else {
            return Box::new(move |machine, frame| {
                branch_on(&general, &branch, machine, frame, span)
            });
        };
        let [a, b] = sides.map(Numeric::reader);
        with_comparison!(operator, test => with_shapes!(a, b => {
            Box::new(move |machine: &mut Machine, frame: &mut Frame| {
                let (a, b) = (a.read(machine, frame), b.read(machine, frame));
                if a.is_nan() || b.is_nan() {
                    std::hint::cold_path();
                    return branch_on(&general, &branch, machine, frame, span);
                }
                branch.go(test(a, b), machine, frame)
            })
        }))
    }
}

#[inline(never)]
fn branch_on<B: Branch>(
    condition: &Operand,
    branch: &B,
    machine: &mut Machine,
    frame: &mut Frame,
    span: Span,
) -> Outcome<B::Output> {
    let value = condition.fetch(machine, frame)?;
    let is_true = decide(value, machine, span)?;
    branch.go(is_true, machine, frame)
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
    a: &Operand,
    b: &Operand,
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

pub fn arithmetic(operator: Arithmetic, a: Operand, b: Operand, span: Span) -> Operand {
    with_arithmetic!(operator, function => Operand::code(move |machine, frame| {
        match numbers(&a, &b, machine, frame)? {
            Ok((a, b)) => Ok(function(a, b).into()),
            Err((a, b)) => general(Operator::Arithmetic(operator), a, b, machine, span),
        }
    }))
}

#[inline(always)]
pub(super) fn add(a: Value, b: Value, machine: &mut Machine, span: Span) -> Outcome {
    match (&a, &b) {
        (Value::Number(left), Value::Number(right)) => {
            let sum = left.get() + right.get();
            a.discard();
            b.discard();
            Ok(sum.into())
        }
        _ => general(Operator::Arithmetic(Arithmetic::Add), a, b, machine, span),
    }
}

impl Compiler<'_> {
    pub(super) fn test(&mut self, condition: &Expr) -> Test {
        let numeric = match &condition.kind {
            ExprKind::Binary(Operator::Comparison(operator), a, b) => {
                self.numeric(a).zip(self.numeric(b)).map(|sides| (*operator, sides.into()))
            }
            _ => None,
        };
        let general = match numeric {
            Some(_) => self.fallback(|compiler| compiler.expression(condition)),
            None => self.expression(condition),
        };
        Test { numeric, general, span: condition.span }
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
        if matches!(operator, Operator::In | Operator::NotIn)
            && let Some(lookup) = self.among_keys(operator, a, b, span)
        {
            return lookup;
        }
        let (a, b) = match operator {
            Operator::Comparison(_) => self.compared(a, b),
            _ => (self.expression(a), self.expression(b)),
        };
        match operator {
            Operator::Arithmetic(operator) => arithmetic(operator, a, b, span),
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
                if operator != Operator::MatrixProduct
                    && let (Some(Value::Text(key)), Some(Value::Record(record))) =
                        (a.peek(&machine.globals, frame), b.peek(&machine.globals, frame))
                {
                    return Ok((record.get(key).is_some() == (operator == Operator::In)).into());
                }
                let (a, b) = (a.fetch(machine, frame)?, b.fetch(machine, frame)?);
                general(operator, a, b, machine, span)
            }),
        }
    }

    /// `key in keys(r)`, without listing the keys.
    fn among_keys(
        &mut self,
        operator: Operator,
        key: &Expr,
        right: &Expr,
        span: Span,
    ) -> Option<Operand> {
        let [record] = self.arguments_of(right, Intrinsic::Keys)?;
        let (key, record, keys, call) = (
            self.expression(key),
            self.expression(record),
            self.library_value("keys")?,
            right.span,
        );
        Some(Operand::code(move |machine, frame| {
            match (key.fetch(machine, frame)?, record.fetch(machine, frame)?) {
                (Value::Text(key), Value::Record(record)) => {
                    Ok((record.keys().position(&key).is_some() == (operator == Operator::In))
                        .into())
                }
                (key, other) => {
                    let listed = machine.apply(&keys, &[other], call);
                    general(operator, key, machine.locate(listed, call)?, machine, span)
                }
            }
        }))
    }

    /// `transpose(a) @ b`, the heart of gradient descent, without a copy of `a`.
    fn transposed_product(&mut self, left: &Expr, b: &Expr, span: Span) -> Option<Operand> {
        let [a] = self.arguments_of(left, Intrinsic::Transpose)?;
        let (a, b, transpose, call) =
            (self.expression(a), self.expression(b), self.library_value("transpose")?, left.span);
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
