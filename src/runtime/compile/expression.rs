//! Literals, indexing and fields.

use std::rc::Rc;

use super::numeric::Sink;
use super::scope::Known;
use super::statement::Usage;
use super::{Compiler, Operand};
use crate::data::tensor::Slice;
use crate::data::{Names, Text, composed};
use crate::runtime::index::{self, Key};
use crate::runtime::machine::{Frame, Outcome};
use crate::runtime::{FromValue, Machine, Record, Value, operators};
use crate::syntax::ast::{Expr, ExprKind, Name, Subscript};
use crate::syntax::{Span, error};

/// A subscript that is ready to be evaluated.
pub enum KeyCode {
    Value(Operand),
    Slice(Box<[Operand; 3]>, Span),
}

/// Runs `$body` with `$fetch` bound to a function that evaluates the subscripts. Up to two that are
/// not slices are nearly all, and their keys are made in place on the stack.
macro_rules! with_keys {
    ($codes:expr, $fetch:ident => $body:expr) => {{
        let mut codes: Vec<KeyCode> = $codes;
        let is_plain =
            codes.len() <= 2 && codes.iter().all(|code| matches!(code, KeyCode::Value(_)));
        let mut plain = codes.extract_if(.., |_| is_plain);
        let leading = (plain.next(), plain.next());
        drop(plain);
        match leading {
            (None, _) if is_plain => {
                let $fetch = |_: &mut Machine, _: &mut Frame| Ok([]);
                $body
            }
            (Some(KeyCode::Value(first)), None) => {
                let $fetch = move |machine: &mut Machine, frame: &mut Frame| {
                    first.fetch(machine, frame).map(|first| [Key::Value(first)])
                };
                $body
            }
            (Some(KeyCode::Value(row)), Some(KeyCode::Value(column))) => {
                let $fetch = move |machine: &mut Machine, frame: &mut Frame| {
                    let (row, column) = (row.fetch(machine, frame)?, column.fetch(machine, frame)?);
                    Ok([Key::Value(row), Key::Value(column)])
                };
                $body
            }
            _ => {
                let $fetch = move |machine: &mut Machine, frame: &mut Frame| {
                    let mut keys = Vec::new();
                    for code in &codes {
                        keys.push(code.fetch(machine, frame)?);
                    }
                    Ok(keys)
                };
                $body
            }
        }
    }};
}
pub(super) use with_keys;

struct Give;

impl Sink for Give {
    type Output = Value;

    #[inline(always)]
    fn accept(&self, value: Value, _: &mut Machine, _: &mut Frame) -> Value {
        value
    }
}

impl Compiler<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Operand {
        self.expression_for(expr, Usage::Value)
    }

    pub(super) fn expression_for(&mut self, expr: &Expr, usage: Usage) -> Operand {
        match self.calculation(expr) {
            Some(numeric) => {
                let general = self.fallback(|compiler| compiler.general_expression(expr, usage));
                Operand::Code(numeric.or_else(general, Give))
            }
            None => self.general_expression(expr, usage),
        }
    }

    fn general_expression(&mut self, expr: &Expr, usage: Usage) -> Operand {
        if usage != Usage::Value
            && let Some(growth) = self.growth(expr, usage)
        {
            return growth;
        }
        let span = expr.span;
        match &expr.kind {
            ExprKind::Number(number) => Operand::Constant((*number).into()),
            ExprKind::Bool(flag) => Operand::Constant((*flag).into()),
            ExprKind::None => Operand::Constant(Value::None),
            ExprKind::Missing => Operand::Constant(Value::MISSING),
            ExprKind::Text(text) => Operand::Constant(text.as_str().into()),
            ExprKind::Format(parts) => self.format(parts),
            ExprKind::Name(name) => self.read_name(name, span),
            ExprKind::Column(name) => self.column(name, span),
            ExprKind::ColumnNamed(name) => self.column_named(name, span),
            ExprKind::Sequence(items) => self.sequence(items),
            ExprKind::Comprehension(element, clauses) => self.comprehension(element, clauses),
            ExprKind::Record(fields) => self.record(fields),
            ExprKind::Negate(inner) => self.negate(inner, span),
            ExprKind::Not(inner) => {
                let inner = self.expression(inner);
                Operand::code(move |machine, frame| {
                    let result = operators::not(inner.fetch(machine, frame)?);
                    machine.locate(result, span)
                })
            }
            ExprKind::Binary(operator, a, b) => self.binary(*operator, a, b, span),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span, usage),
            ExprKind::Index(inner, subscripts) => self.index(inner, subscripts, span),
            ExprKind::Field(..) if let Some(mistake) = self.foreign_path(expr) => mistake,
            ExprKind::Field(inner, name) => {
                self.check_export(inner, name);
                field(self.expression(inner), &name.text, name.span)
            }
            ExprKind::If(condition, yes, no) => {
                self.conditional(condition, yes, no.as_deref().unwrap_or_default(), usage)
            }
            ExprKind::Function(function) => self.function(None, function, span),
            ExprKind::Formula(target, terms) => self.formula(target.as_deref(), terms, span),
        }
    }

    fn sequence(&mut self, items: &[Expr]) -> Operand {
        let items: Vec<Operand> = items.iter().map(|item| self.expression(item)).collect();
        let constant = |item: &Operand| {
            if let Operand::Constant(value) = item { Some(value.clone()) } else { None }
        };
        match items.iter().map(constant).collect::<Option<Value>>() {
            Some(sequence) => Operand::Constant(sequence),
            None => Operand::code(move |machine, frame| {
                items.iter().map(|item| item.fetch(machine, frame)).collect()
            }),
        }
    }

    fn record(&mut self, fields: &[(Name, Expr)]) -> Operand {
        let mut keys = Names::default();
        for (key, _) in fields {
            let known = keys.len();
            if keys.intern(&composed(&key.text)) < known {
                self.mistake(error!("this record has two fields named `{}`", key.text), key.span);
            }
        }
        let keys = Rc::new(keys);
        let values: Vec<Operand> = fields.iter().map(|(_, value)| self.expression(value)).collect();
        Operand::code(move |machine, frame| {
            Record::try_from_fn(&keys, |position| values[position].fetch(machine, frame))
                .map(Value::Record)
        })
    }

    fn index(&mut self, inner: &Expr, subscripts: &[Subscript], span: Span) -> Operand {
        let inner = self.expression(inner);
        with_keys!(self.keys(subscripts, span), keys => Operand::code(move |machine, frame| {
            let (inner, keys) = (inner.fetch(machine, frame)?, keys(machine, frame)?);
            let result = index::index(&inner, &keys, &*machine.host);
            machine.locate(result, span)
        }))
    }

    pub(super) fn keys(&mut self, subscripts: &[Subscript], span: Span) -> Vec<KeyCode> {
        let key = |subscript: &Subscript| match subscript {
            Subscript::Value(index) => KeyCode::Value(self.expression(index)),
            Subscript::Slice(bounds) => {
                let bound = |bound: &Option<Expr>| {
                    bound
                        .as_ref()
                        .map_or(Operand::Constant(Value::None), |bound| self.expression(bound))
                };
                KeyCode::Slice(Box::new(bounds.each_ref().map(bound)), span)
            }
        };
        subscripts.iter().map(key).collect()
    }

    /// What `module.name` is certain to be, after checking that the module has that name.
    pub(super) fn check_export(&mut self, module: &Expr, name: &Name) -> Known {
        let Some(Known::Module(module)) = module.as_name().map(|alias| self.known(alias)) else {
            return Known::Nothing;
        };
        module.scope.get(&name.text).map(|(_, known)| known.clone()).unwrap_or_else(|| {
            let names: Vec<&str> = module.scope.slots().map(|(name, _)| name).collect();
            self.mistake(
                error!("the imported file does not define `{}`", name.text)
                    .choices(&name.text, "names", &names),
                name.span,
            );
            Known::Nothing
        })
    }
}

pub fn field(inner: Operand, name: &str, span: Span) -> Operand {
    let name = Text::from(name);
    Operand::code(move |machine, frame| {
        let result = match inner.peek(&machine.globals, frame) {
            Some(variable) => variable.field(&name),
            None => inner.fetch(machine, frame)?.field(&name),
        };
        machine.locate(result, span)
    })
}

impl KeyCode {
    pub fn fetch(&self, machine: &mut Machine, frame: &mut Frame) -> Outcome<Key> {
        match self {
            KeyCode::Value(index) => Ok(Key::Value(index.fetch(machine, frame)?)),
            KeyCode::Slice(bounds, span) => fetch_slice(bounds, *span, machine, frame),
        }
    }
}

fn fetch_slice(
    bounds: &[Operand; 3],
    span: Span,
    machine: &mut Machine,
    frame: &mut Frame,
) -> Outcome<Key> {
    let mut bound = |position: usize| match bounds[position].fetch(machine, frame)? {
        Value::None => Ok(None),
        // No sequence is this long, so any larger bound clamps alike.
        Value::Number(far) if far.get().abs() > f64::from(u32::MAX) => {
            Ok(Some(i64::from(u32::MAX) * far.get().signum() as i64))
        }
        value => i64::from_value(&value).map(Some).ok_or_else(|| {
            let error = error!("a slice takes whole numbers, not {}", value.describe())
                .hint("`//` divides and rounds down");
            machine.raise(error, span)
        }),
    };
    Ok(Key::Slice(Box::new(Slice { start: bound(0)?, stop: bound(1)?, step: bound(2)? })))
}
