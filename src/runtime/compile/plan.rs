//! The plan of an expression or of a function's body. It is made after the code, in the same scope.

use super::Compiler;
use super::columns::TABLE;
use super::operand::Place;
use crate::runtime::grouped::Plan;
use crate::runtime::{Intrinsic, Value};
use crate::syntax::ast::{
    Argument, Expr, ExprKind, FormatPart, Label, Pattern, Statement, StatementKind, Subscript,
};

impl Compiler<'_> {
    /// `None` unless the body only sets variables and ends in an expression.
    pub(super) fn plan_of_body(&mut self, body: &[Statement]) -> Option<Plan> {
        let (last, earlier) = body.split_last()?;
        let binding = |statement: &Statement| match &statement.kind {
            StatementKind::Bind(Pattern::Name(name), value) => match self.resolve(&name.text)? {
                Place::Local(slot) => Some((slot, self.plan(value)?)),
                Place::Global(_) => None,
            },
            _ => None,
        };
        let bindings = earlier.iter().map(binding).collect::<Option<_>>()?;
        let (StatementKind::Expression(result) | StatementKind::Return(Some(result))) = &last.kind
        else {
            return None;
        };
        Some(Plan::Body(bindings, self.inner_plan(result)?))
    }

    pub(super) fn plan(&mut self, expr: &Expr) -> Option<Plan> {
        let sees_table = self.scope().find(TABLE).is_some();
        Some(match &expr.kind {
            ExprKind::Number(number) => Plan::Constant((*number).into()),
            ExprKind::Bool(flag) => Plan::Constant((*flag).into()),
            ExprKind::None => Plan::Constant(Value::None),
            ExprKind::Missing => Plan::Constant(Value::MISSING),
            ExprKind::Text(text) => plan_of_text(text),
            ExprKind::Format(parts) => {
                let piece = |part: &FormatPart| match part {
                    FormatPart::Text(text) => Some(plan_of_text(text)),
                    FormatPart::Hole(value, spec) => self.plan(value).filter(|_| spec.is_empty()),
                };
                Plan::Format(parts.iter().map(piece).collect::<Option<_>>()?)
            }
            ExprKind::Name(name) => match self.resolve(name) {
                Some(place) => Plan::Variable(place),
                None => Plan::Constant(self.library_value(name)?),
            },
            ExprKind::Column(name) if sees_table => Plan::Column(plan_of_text(name).into()),
            ExprKind::ColumnNamed(name) if sees_table => Plan::Column(self.inner_plan(name)?),
            ExprKind::Sequence(items) => {
                Plan::Sequence(items.iter().map(|item| self.plan(item)).collect::<Option<_>>()?)
            }
            ExprKind::Record(fields) => {
                let names = fields.iter().map(|(name, _)| name.text.as_str().into()).collect();
                let values = fields.iter().map(|(_, value)| self.plan(value));
                Plan::Record(names, values.collect::<Option<_>>()?)
            }
            ExprKind::Negate(inner) => Plan::Negate(self.inner_plan(inner)?),
            ExprKind::Not(inner) => Plan::Not(self.inner_plan(inner)?),
            ExprKind::Binary(operator, a, b) => {
                Plan::Binary(*operator, self.inner_plan(a)?, self.inner_plan(b)?)
            }
            ExprKind::Call(callee, arguments) => {
                self.plan_of_call(callee, arguments, sees_table)?
            }
            ExprKind::Field(inner, name) => {
                Plan::Field(self.inner_plan(inner)?, name.text.as_str().into())
            }
            ExprKind::Index(inner, subscripts) => match &subscripts[..] {
                [Subscript::Value(index)] => {
                    Plan::Index(self.inner_plan(inner)?, self.inner_plan(index)?)
                }
                [Subscript::Slice(bounds)] => {
                    let [start, stop, step] = bounds.each_ref().map(|bound| match bound {
                        Some(bound) => self.plan(bound),
                        None => Some(Plan::Constant(Value::None)),
                    });
                    Plan::Slice(self.inner_plan(inner)?, [start?, stop?, step?].into())
                }
                _ => return None,
            },
            ExprKind::If(condition, yes, Some(no)) => {
                let [yes, no] = [yes, no].map(|branch| match &branch[..] {
                    [Statement { kind: StatementKind::Expression(value), .. }] => self.plan(value),
                    _ => None,
                });
                Plan::If([self.plan(condition)?, yes?, no?].into())
            }
            _ => return None,
        })
    }

    fn inner_plan(&mut self, expr: &Expr) -> Option<Box<Plan>> {
        self.plan(expr).map(Box::new)
    }

    fn plan_of_call(
        &mut self,
        callee: &Expr,
        arguments: &[Argument],
        sees_table: bool,
    ) -> Option<Plan> {
        let variable = callee.as_name().and_then(|name| self.resolve(name));
        if let Some(question) = self.row_question(callee, arguments) {
            return sees_table.then_some(match question {
                Intrinsic::RowCount => Plan::RowCount(variable),
                _ => Plan::RowNumber(variable),
            });
        }
        let callee = match (variable, self.library_callee(callee)) {
            (Some(place), Some(fallback)) => Plan::FunctionIn(place, fallback),
            _ => self.plan(callee)?,
        };
        let argument = |Argument { label, value }: &Argument| match label {
            Label::Positional => Some((None, self.plan(value)?)),
            Label::Named(name) => Some((Some(name.text.as_str().into()), self.plan(value)?)),
            Label::Spread => None,
        };
        Some(Plan::Call(callee.into(), arguments.iter().map(argument).collect::<Option<_>>()?))
    }
}

fn plan_of_text(text: &str) -> Plan {
    Plan::Constant(text.into())
}
