//! The code that a call is compiled to, for each kind of callee.

use std::rc::Rc;

use smallvec::SmallVec;

use super::dotted::hint_for_method;
use super::operand::{Operand, Place, unset};
use crate::data::Text;
use crate::runtime::function::{Arguments, with_frame, with_small_frame};
use crate::runtime::machine::{Frame, Outcome};
use crate::runtime::{Builtin, Call, Intrinsic, Machine, Result, Value};
use crate::syntax::ast::Name;
use crate::syntax::{Diagnostic, Span, error};

/// The arguments of a call, in the order written.
pub struct ArgumentCode {
    pub items: Vec<(Passing, Operand, Span)>,
    /// Their number, if all are positional.
    pub arity: Option<usize>,
    /// The variables among them whose values are not needed after the call.
    pub spent: Vec<Place>,
}

pub enum Passing {
    Position,
    Name(Text),
    Spread,
}

/// A call of a builtin whose arguments already know their parameters.
pub struct BoundCall {
    pub builtin: Rc<Builtin>,
    pub form: usize,
    pub arguments: Vec<(usize, Operand)>,
    pub spans: Vec<Option<Span>>,
    pub span: Span,
}

impl BoundCall {
    #[inline]
    pub fn with_arguments<T>(
        &self,
        machine: &mut Machine,
        frame: &mut Frame,
        body: impl FnOnce(&mut Call) -> Result<T>,
    ) -> Outcome<T> {
        let form = &self.builtin.forms()[self.form];
        let mut values: SmallVec<[Value; 4]> = SmallVec::new();
        form.defaults.iter().for_each(|default| values.push(default.clone()));
        for (place, argument) in &self.arguments {
            std::mem::replace(&mut values[*place], argument.fetch(machine, frame)?).discard();
        }
        let (spans, span) = (&self.spans, self.span);
        let result = body(&mut Call {
            machine,
            signature: &form.signature,
            values: &mut values,
            spans,
            extras: Vec::new(),
            span,
        });
        machine.locate(result, span)
    }

    pub fn into_operand(mut self) -> Operand {
        let intrinsic = self.builtin.intrinsic.filter(|_| self.arguments.len() == 1);
        if !matches!(intrinsic, Some(Intrinsic::Scalar(_) | Intrinsic::Shortcut(_))) {
            return Operand::code(move |machine, frame| {
                self.with_arguments(machine, frame, |call| self.builtin.invoke(call))
            });
        }
        let ((place, argument), callee, span) =
            (self.arguments.remove(0), Value::Builtin(self.builtin), self.span);
        let written = self.spans[place].unwrap_or(span);
        let in_full = move |value, machine: &mut Machine| {
            machine.call(&callee, Arguments::from_iter([(None, value, written)]), span)
        };
        match intrinsic {
            Some(Intrinsic::Scalar(function)) => {
                Operand::code(move |machine, frame| {
                    match argument.fetch(machine, frame)?.into_number() {
                        Ok(number) => Ok(function(number).into()),
                        Err(other) => in_full(other, machine),
                    }
                })
            }
            Some(Intrinsic::Shortcut(shortcut)) => Operand::code(move |machine, frame| {
                if let Some(result) = argument.peek(&machine.globals, frame).and_then(shortcut) {
                    return Ok(result);
                }
                let value = argument.fetch(machine, frame)?;
                let Some(result) = shortcut(&value) else { return in_full(value, machine) };
                value.discard();
                Ok(result)
            }),
            _ => unreachable!("the others were given their code above"),
        }
    }
}

impl ArgumentCode {
    pub fn pass_to(
        &self,
        callee: Value,
        machine: &mut Machine,
        frame: &mut Frame,
        span: Span,
    ) -> Outcome {
        match callee {
            Value::Function(closure)
                if self.arity.is_some() && closure.routine.arity == self.arity =>
            {
                with_frame(closure.routine.slots, |inner| {
                    fill(inner, &self.items, machine, frame)?;
                    self.handing_over(machine, frame, |machine| {
                        machine.enter::<true>(&closure, inner, span)
                    })
                })
            }
            other => self.pass_by_binding(other, machine, frame, span),
        }
    }

    #[inline(never)]
    pub fn pass_by_binding(
        &self,
        callee: Value,
        machine: &mut Machine,
        frame: &mut Frame,
        span: Span,
    ) -> Outcome {
        let mut arguments = Arguments::new();
        for (passing, argument, span) in &self.items {
            match (passing, argument.fetch(machine, frame)?) {
                (Passing::Position, value) => arguments.push((None, value, *span)),
                (Passing::Name(name), value) => arguments.push((Some(name.clone()), value, *span)),
                (Passing::Spread, Value::Record(record)) => {
                    arguments.extend(
                        record
                            .iter()
                            .map(|(name, value)| (Some(name.clone()), value.clone(), *span)),
                    );
                }
                (Passing::Spread, other) => {
                    return Err(machine
                        .raise(error!("`...` spreads a record, not {}", other.describe()), *span));
                }
            }
        }
        match callee {
            Value::Function(_) => {
                self.handing_over(machine, frame, |machine| machine.call(&callee, arguments, span))
            }
            _ => machine.call(&callee, arguments, span),
        }
    }

    #[inline(always)]
    fn has_storage_to_hand_over(&self, machine: &mut Machine, frame: &mut Frame) -> bool {
        let mut spent = self.spent.iter();
        spent.any(|place| {
            place.slot(&mut machine.globals, frame).as_ref().is_some_and(Value::owns_memory)
        })
    }

    #[inline(always)]
    fn handing_over(
        &self,
        machine: &mut Machine,
        frame: &mut Frame,
        call: impl FnOnce(&mut Machine) -> Outcome,
    ) -> Outcome {
        let outer = machine.loan;
        self.spent.iter().for_each(|&place| machine.hand_over(place, frame));
        let outcome = call(machine);
        machine.loan = outer;
        outcome
    }
}

/// Evaluates positional arguments straight into the callee's frame.
#[inline(always)]
fn fill(
    inner: &mut Frame,
    items: &[(Passing, Operand, Span)],
    machine: &mut Machine,
    frame: &mut Frame,
) -> Outcome<()> {
    for (position, (_, argument, _)) in items.iter().enumerate() {
        // The slot is empty, so there is nothing to free.
        std::mem::forget(inner[position].replace(argument.fetch(machine, frame)?));
    }
    Ok(())
}

/// A call of whatever a variable holds.
pub struct VariableCall {
    pub place: Place,
    pub name: Text,
    /// The library's function, for when the variable holds none.
    pub fallback: Option<Value>,
    pub arguments: ArgumentCode,
    pub span: Span,
}

impl VariableCall {
    pub fn into_operand(self) -> Operand {
        match self.arguments.arity {
            Some(1) => self.with_arity::<1>(),
            Some(2) => self.with_arity::<2>(),
            Some(3) => self.with_arity::<3>(),
            _ => Operand::code(move |machine, frame| self.run(machine, frame)),
        }
    }

    /// The usual call, of a small function with a few positional arguments, has no loop or second call in it.
    fn with_arity<const ARITY: usize>(self) -> Operand {
        Operand::code(move |machine, frame| {
            let is_plain = !self.arguments.has_storage_to_hand_over(machine, frame);
            match self.place.slot(&mut machine.globals, frame) {
                Some(Value::Function(closure))
                    if closure.routine.small_arity == ARITY && is_plain =>
                {
                    let closure = closure.clone();
                    with_small_frame(
                        #[inline(always)]
                        |inner| {
                            fill(inner, &self.arguments.items[..ARITY], machine, frame)?;
                            machine.enter::<true>(&closure, inner, self.span)
                        },
                    )
                }
                _ => self.run(machine, frame),
            }
        })
    }

    #[inline(never)]
    fn run(&self, machine: &mut Machine, frame: &mut Frame) -> Outcome {
        let callee = match (self.place.slot(&mut machine.globals, frame), &self.fallback) {
            (Some(function), _) if function.is_function() => function.clone(),
            (_, Some(fallback)) => fallback.clone(),
            (other, None) => {
                let error = not_callable(&self.name, other.as_ref());
                return Err(machine.raise(error, self.span));
            }
        };
        self.arguments.pass_to(callee, machine, frame, self.span)
    }
}

#[cold]
fn not_callable(name: &str, value: Option<&Value>) -> Diagnostic {
    let Some(value) = value else { return unset(name) };
    let error = error!("`{name}` is {}, not a function", value.describe());
    match value {
        Value::Tensor(_) | Value::List(_) | Value::Table(_) => {
            error.hint(format!("an index goes in square brackets: `{name}[0]`"))
        }
        Value::Model(_) => error.hint(format!("write `predict({name}, data)`")),
        _ => error,
    }
}

pub fn call_field(
    inner: Operand,
    owner: String,
    name: Name,
    fallback: Option<Value>,
    arguments: ArgumentCode,
    span: Span,
) -> Operand {
    Operand::code(move |machine, frame| {
        let callee = match (inner.fetch(machine, frame)?.field(&name.text), &fallback) {
            (Ok(function), _) if function.is_function() => function,
            (_, Some(fallback)) => fallback.clone(),
            (found, None) => {
                let mut error = found
                    .map_or_else(|error| error, |value| not_callable(&name.text, Some(&value)));
                if let Some(hint) = hint_for_method(&owner, &name.text, &machine.library) {
                    error.hints = vec![hint];
                }
                return Err(machine.raise(error, name.span));
            }
        };
        arguments.pass_to(callee, machine, frame, span)
    })
}
