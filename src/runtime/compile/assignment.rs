//! Setting variables, unpacking, and updating a part of one in place.

use super::expression::{KeyCode, with_keys};
use super::numeric::{Numeric, Sink};
use super::operand::{Place, unset};
use super::operator::arithmetic;
use super::statement::Usage;
use super::{Compiler, Operand};
use crate::data::Text;
use crate::runtime::index::Key;
use crate::runtime::machine::{Code, Frame, Outcome, store};
use crate::runtime::update::{Change, Path, update};
use crate::runtime::{Intrinsic, Machine, Value};
use crate::syntax::ast::{Expr, ExprKind, Pattern};
use crate::syntax::{Arithmetic, Node, Operator, Span, error, plural};

/// A pattern with its names resolved.
pub enum Binder {
    Variable(Place),
    Sequence(Vec<Binder>, Span),
    Record(Vec<(Text, Place, Span)>),
}

impl Binder {
    #[inline(always)]
    pub fn bind(&self, value: Value, machine: &mut Machine, frame: &mut Frame) -> Outcome<()> {
        if let Binder::Variable(place) = self {
            store(place.slot(&mut machine.globals, frame), value);
            return Ok(());
        }
        // All parts are found before any is stored, so that a mismatch changes nothing.
        let mut parts = Vec::new();
        self.unpack(value, &mut parts, machine)?;
        parts
            .into_iter()
            .for_each(|(place, part)| store(place.slot(&mut machine.globals, frame), part));
        Ok(())
    }

    fn unpack(
        &self,
        value: Value,
        parts: &mut Vec<(Place, Value)>,
        machine: &mut Machine,
    ) -> Outcome<()> {
        match self {
            Binder::Variable(place) => parts.push((*place, value)),
            Binder::Sequence(binders, span) => {
                let elements = machine.locate(value.elements(), *span)?;
                if elements.len() != binders.len() {
                    let error = error!(
                        "cannot unpack {} into {}",
                        value.describe(),
                        plural(binders.len(), "name")
                    );
                    return Err(machine.raise(error, *span));
                }
                binders
                    .iter()
                    .zip(elements)
                    .try_for_each(|(binder, element)| binder.unpack(element, parts, machine))?;
            }
            Binder::Record(fields) => {
                for (name, place, span) in fields {
                    parts.push((*place, machine.locate(value.field(name), *span)?));
                }
            }
        }
        Ok(())
    }
}

impl Sink for Place {
    type Output = ();

    #[inline(always)]
    fn accept(&self, value: Value, machine: &mut Machine, frame: &mut Frame) {
        store(self.slot(&mut machine.globals, frame), value);
    }
}

impl Compiler<'_> {
    pub(super) fn binder(&mut self, pattern: &Pattern) -> Binder {
        match pattern {
            Pattern::Name(name) => Binder::Variable(self.target(&name.text)),
            Pattern::Sequence(parts, span) => {
                Binder::Sequence(parts.iter().map(|part| self.binder(part)).collect(), *span)
            }
            Pattern::Record(names) => Binder::Record(
                names
                    .iter()
                    .map(|name| (name.text.as_str().into(), self.target(&name.text), name.span))
                    .collect(),
            ),
        }
    }

    pub(super) fn bind(
        &mut self,
        pattern: &Pattern,
        value: &Expr,
        is_last_change: bool,
    ) -> Code<()> {
        let Pattern::Name(name) = pattern else {
            let (value, binder) = (self.expression(value), self.binder(pattern));
            return Box::new(move |machine, frame| {
                let value = value.fetch(machine, frame)?;
                binder.bind(value, machine, frame)
            });
        };
        let place = Expr { kind: ExprKind::Name(name.text.clone()), span: name.span };
        if let Some(element) = self.pushed_onto(&place, value) {
            return self.change_in_place(&place, element, Change::Push, value.span, is_last_change);
        }
        let usage = self.replacing(&name.text, is_last_change);
        let value = match &value.kind {
            ExprKind::Binary(Operator::Arithmetic(operator), a, b) => {
                return self.store_arithmetic(&name.text, *operator, [a, b], value.span, usage);
            }
            ExprKind::Function(function) => self.function(Some(&name.text), function, value.span),
            _ => {
                let numeric = self.calculation(value);
                return self.store_result(&name.text, numeric, |compiler| {
                    compiler.expression_for(value, usage)
                });
            }
        };
        self.store(&name.text, value)
    }

    pub(super) fn update(
        &mut self,
        place: &Expr,
        operator: Option<Arithmetic>,
        value: &Expr,
        is_last_change: bool,
    ) -> Code<()> {
        let span = place.span.to(value.span);
        match (place.as_name(), operator) {
            (Some(name), Some(operator)) => {
                let usage = self.replacing(name, is_last_change);
                self.store_arithmetic(name, operator, [place, value], span, usage)
            }
            (_, Some(operator)) => {
                self.change_in_place(place, value, Change::Combine(operator), span, is_last_change)
            }
            (_, None) => match self.pushed_onto(place, value) {
                Some(element) => {
                    self.change_in_place(place, element, Change::Push, span, is_last_change)
                }
                None => self.change_in_place(place, value, Change::Set, span, is_last_change),
            },
        }
    }

    fn replacing(&mut self, name: &str, is_last_change: bool) -> Usage {
        self.resolve(name)
            .map_or(Usage::Value, |variable| Usage::Replacement { variable, is_last_change })
    }

    pub(super) fn store(&mut self, name: &str, value: Operand) -> Code<()> {
        let place = self.target(name);
        Box::new(move |machine, frame| {
            let value = value.fetch(machine, frame)?;
            store(place.slot(&mut machine.globals, frame), value);
            Ok(())
        })
    }

    fn store_arithmetic(
        &mut self,
        name: &str,
        operator: Arithmetic,
        [a, b]: [&Expr; 2],
        span: Span,
        usage: Usage,
    ) -> Code<()> {
        if a.as_name() == Some(name) {
            self.require_set(name, a.span);
        }
        let operands = self.numeric(a).zip(self.numeric(b));
        let numeric =
            operands.map(|operands| Numeric::Arithmetic(operator, Box::new(operands.into())));
        self.store_result(name, numeric, |compiler| {
            let growth =
                (operator == Arithmetic::Add).then(|| compiler.sum_onto([a, b], span, usage));
            growth.flatten().unwrap_or_else(|| {
                arithmetic(operator, compiler.expression(a), compiler.expression(b), span)
            })
        })
    }

    fn store_result(
        &mut self,
        name: &str,
        numeric: Option<Numeric>,
        general: impl FnOnce(&mut Self) -> Operand,
    ) -> Code<()> {
        match numeric {
            Some(numeric) => numeric.or_else(self.fallback(general), self.target(name)),
            None => {
                let value = general(self);
                self.store(name, value)
            }
        }
    }

    /// For a variable that is about to be updated. A library function of its name is no stand-in.
    fn require_set(&mut self, name: &str, span: Span) {
        let is_constant =
            self.machine.library.native(name).is_some_and(|value| !value.is_function());
        if self.is_surely_unset(name) && !is_constant {
            self.mistake(self.unset_here(name), span);
            self.target(name);
        }
    }

    /// The `v` of `place = push(place, v)`.
    fn pushed_onto<'t>(&mut self, place: &Expr, value: &'t Expr) -> Option<&'t Expr> {
        let [sequence, element] = self.arguments_of(value, Intrinsic::Push)?;
        // The subscripts will be evaluated once instead of twice, so they must give the same both times.
        let mut is_repeatable = true;
        Node::Expr(place).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) = node {
                is_repeatable &= self.certain_builtin(callee).is_some_and(|builtin| {
                    !builtin.has_effect && !builtin.option_names().contains(&"seed")
                });
            }
            true
        });
        let spelling = |expr: &Expr| self.source.slice(expr.span);
        let is_variable = place
            .root()
            .as_name()
            .is_some_and(|name| self.machine.library.native(name).is_none_or(Value::is_function));
        (is_repeatable && is_variable && spelling(place) == spelling(sequence)).then_some(element)
    }

    fn change_in_place(
        &mut self,
        place: &Expr,
        value: &Expr,
        change: Change,
        span: Span,
        is_last_change: bool,
    ) -> Code<()> {
        let root = place.root();
        let name = Text::from(root.as_name().unwrap_or_default());
        self.require_set(&name, root.span);
        let value = self.expression(value);
        let (mut keys, mut steps) = (Vec::new(), Vec::new());
        self.path_to(place, &mut keys, &mut steps);
        let (variable, root_span) = (self.target(&name), root.span);
        with_keys!(keys, keys => Box::new(move |machine, frame| {
            let (value, keys) = (value.fetch(machine, frame)?, keys(machine, frame)?);
            let path = Path { keys: &keys, steps: &steps };
            let result = machine.change(variable, frame, is_last_change, #[inline(always)] |target, host| {
                update(target, path, change, value, host)
            });
            machine.locate(result.unwrap_or_else(|| Err(unset(&name).at(root_span))), span)
        }))
    }

    fn path_to(&mut self, place: &Expr, keys: &mut Vec<KeyCode>, steps: &mut Vec<usize>) {
        let (ExprKind::Field(inner, _) | ExprKind::Index(inner, _)) = &place.kind else { return };
        self.path_to(inner, keys, steps);
        let before = keys.len();
        match &place.kind {
            ExprKind::Field(_, name) => {
                keys.push(KeyCode::Value(Operand::Constant(name.text.as_str().into())))
            }
            ExprKind::Index(_, subscripts) => keys.extend(self.keys(subscripts, place.span)),
            _ => {}
        }
        steps.push(keys.len() - before);
    }
}
