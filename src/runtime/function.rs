//! Functions written in mls, and calling any function.

use std::mem::ManuallyDrop;
use std::rc::Rc;

use smallvec::SmallVec;

use super::builtin::Form;
use super::compile::Operand;
use super::grouped::Plan;
use super::machine::{Frame, Outcome, Reason, Slot, Stop, store};
use super::signature::{Mismatch, Signature};
use super::value::release_slots;
use super::{Builtin, Call, ColumnUse, Machine, Manual, Record, Result, Value};
use crate::data::Text;
use crate::syntax::{Caller, Source, Span, error};

/// A function's code. Its frame holds the parameters, the rest if any, then the other variables.
pub(super) struct Routine {
    pub signature: Rc<Signature>,
    /// The number of arguments that fill the parameters one to one, if there is no rest.
    pub arity: Option<usize>,
    /// The same if its variables fit a small frame, and otherwise 0.
    pub small_arity: usize,
    /// With all its arguments given, there is nothing to put in its frame before it runs.
    pub needs_no_preparation: bool,
    pub reads_first_argument: bool,
    pub slots: usize,
    pub defaults: Vec<(usize, Operand)>,
    /// Where the captured values go.
    pub captures: Vec<usize>,
    /// Where the function finds itself, if it is not a file's variable.
    pub own_slot: Option<usize>,
    pub body: Operand,
    /// The body again, if it is simple enough to be worked out for all groups at once.
    pub plan: Option<Plan>,
    /// The `$` columns, if this is a column expression. Its one parameter is then the table.
    pub columns: Option<ColumnUse>,
    pub source: Rc<Source>,
    pub span: Span,
}

pub struct Closure {
    pub(super) routine: Rc<Routine>,
    pub(super) captured: Vec<Slot>,
}

impl Drop for Closure {
    fn drop(&mut self) {
        release_slots(&mut self.captured);
    }
}

impl Closure {
    /// The columns that it reads, if it is an argument with a `$` in it.
    pub fn columns(&self) -> Option<&ColumnUse> {
        self.routine.columns.as_ref()
    }

    /// If not, its result cannot depend on that argument.
    pub fn reads_first_argument(&self) -> bool {
        self.routine.reads_first_argument
    }

    /// `fn name(a, b = 1)`, as written.
    pub fn heading(&self) -> String {
        heading(self.routine.source.slice(self.routine.span))
    }

    pub fn manual(&self) -> Manual {
        Manual::of_written(&self.routine.source, self.routine.span)
    }
}

impl Manual {
    /// From the `#'` lines above a function. Those that are indented further are its example.
    pub fn of_written(source: &Source, span: Span) -> Manual {
        let before = source.text[..source.bytes(span).start].trim_end_matches([' ', '\t']);
        let mut prose: Vec<&str> =
            before.lines().rev().map_while(|line| line.trim_start().strip_prefix("#'")).collect();
        prose.reverse();
        let example: Vec<&str> =
            prose.iter().filter_map(|line| line.strip_prefix("     ")).collect();
        let about: Vec<&str> = prose
            .iter()
            .filter(|line| !line.starts_with("     "))
            .map(|line| line.trim())
            .collect();
        Manual {
            usage: heading(source.slice(span)).trim_start_matches("fn ").to_owned().into(),
            about: about.join("\n").into(),
            example: example.join("\n").into(),
            ..Manual::default()
        }
    }
}

/// A function's text up to the end of its parameters, on one line.
fn heading(text: &str) -> String {
    let mut depth = 0;
    let end = text.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ')' && depth == 0
    });
    text[..end.map_or(text.len(), |end| end + 1)].split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Evaluated arguments, the positional ones first.
pub(super) type Arguments = SmallVec<[(Option<Text>, Value, Span); 4]>;

impl Machine {
    /// Calls a function with positional arguments, on behalf of the builtin called at `span`.
    pub fn apply(&mut self, function: &Value, arguments: &[Value], span: Span) -> Result<Value> {
        self.apply_to_owned(function, arguments.iter().cloned(), span)
    }

    /// `apply`, where the function may change its arguments without copying them.
    pub fn apply_to_owned(
        &mut self,
        function: &Value,
        arguments: impl ExactSizeIterator<Item = Value>,
        span: Span,
    ) -> Result<Value> {
        let outcome = match function {
            Value::Function(closure) if closure.routine.arity == Some(arguments.len()) => {
                with_frame(closure.routine.slots, |frame| {
                    frame.iter_mut().zip(arguments).for_each(|(slot, value)| store(slot, value));
                    self.enter::<true>(closure, frame, span)
                })
            }
            _ => self.call(function, arguments.map(|value| (None, value, span)).collect(), span),
        };
        self.settle(outcome)
    }

    /// The general way, which matches the arguments to the parameters first.
    pub(super) fn call(&mut self, function: &Value, arguments: Arguments, span: Span) -> Outcome {
        match function {
            Value::Function(closure) => {
                let signature = &closure.routine.signature;
                let (positional, named) =
                    self.bind(&arguments, span, |count, names| signature.bind(count, names))?;
                let places = (0..positional).map(Some).chain(named);
                self.call_closure(closure, places.zip(arguments), span)
            }
            Value::Builtin(builtin) => {
                self.with_call(builtin, arguments, span, |call| call.run(builtin))
            }
            other => Err(self.raise(
                error!("{} is not a function, so it cannot be called", other.describe()),
                span,
            )),
        }
    }

    /// The number of positional arguments, and what `bind` makes of that and the others' names.
    fn bind<T>(
        &mut self,
        arguments: &Arguments,
        span: Span,
        bind: impl FnOnce(usize, &[&str]) -> std::result::Result<T, Mismatch>,
    ) -> Outcome<(usize, T)> {
        let names: Vec<&str> = arguments.iter().filter_map(|(name, ..)| name.as_deref()).collect();
        let positional = arguments.len() - names.len();
        let binding = bind(positional, &names).map_err(|mismatch| {
            mismatch.error.at(mismatch.culprit.map_or(span, |index| arguments[index].2))
        });
        Ok((positional, self.locate(binding, span)?))
    }

    /// Hands `run` a call of a builtin, with the arguments in their places.
    pub(super) fn with_call<T>(
        &mut self,
        builtin: &Builtin,
        arguments: Arguments,
        span: Span,
        run: impl FnOnce(&mut Call) -> Outcome<T>,
    ) -> Outcome<T> {
        let (positional, (form, named)) =
            self.bind(&arguments, span, |count, names| builtin.bind(count, names))?;
        let Form { signature, defaults } = &builtin.forms()[form];
        let places = (0..positional).map(|place| (place < signature.positional).then_some(place));
        let (mut values, mut extras) = (defaults.clone(), Vec::new());
        let mut spans = vec![None; values.len()];
        for (place, argument) in places.chain(named).zip(arguments) {
            match place {
                Some(place) => (values[place], spans[place]) = (argument.1, Some(argument.2)),
                None => extras.push(argument),
            }
        }
        run(&mut Call {
            machine: self,
            signature,
            values: &mut values,
            spans: &spans,
            extras,
            span,
        })
    }

    fn call_closure(
        &mut self,
        closure: &Rc<Closure>,
        arguments: impl Iterator<Item = (Option<usize>, (Option<Text>, Value, Span))>,
        span: Span,
    ) -> Outcome {
        let routine = &closure.routine;
        with_frame(routine.slots, |frame| {
            let mut rest = Record::default();
            for (place, (name, value, _)) in arguments {
                match place {
                    Some(place) => frame[place] = Some(value),
                    None => rest.set(name.unwrap_or_default(), value),
                }
            }
            if routine.signature.has_rest {
                frame[routine.signature.parameters.len()] = Some(rest.into());
            }
            self.enter::<false>(closure, frame, span)
        })
    }

    /// Runs a closure whose arguments are in `frame`; all of them, if `IS_COMPLETE`.
    #[inline(always)]
    pub(super) fn enter<const IS_COMPLETE: bool>(
        &mut self,
        closure: &Rc<Closure>,
        frame: &mut Frame,
        span: Span,
    ) -> Outcome {
        let routine = &*closure.routine;
        if self.depth >= self.max_depth || stack_address() < self.stack_floor {
            return Err(self.too_deep(routine, span));
        }
        self.check_interruption(span)?;
        self.depth += 1;
        let outcome = if IS_COMPLETE && routine.needs_no_preparation {
            routine.body.fetch(self, frame)
        } else {
            self.prepare_and_run(closure, frame)
        };
        self.depth -= 1;
        outcome.or_else(|Stop| self.leave(routine, span))
    }

    #[inline(never)]
    fn prepare_and_run(&mut self, closure: &Rc<Closure>, frame: &mut Frame) -> Outcome {
        let routine = &*closure.routine;
        routine
            .captures
            .iter()
            .zip(&closure.captured)
            .for_each(|(&slot, value)| frame[slot].clone_from(value));
        if let Some(slot) = routine.own_slot {
            frame[slot] = Some(Value::Function(closure.clone()));
        }
        for (slot, default) in &routine.defaults {
            if frame[*slot].is_none() {
                frame[*slot] = Some(default.fetch(self, frame)?);
            }
        }
        routine.body.fetch(self, frame)
    }

    /// A `return` ends here; an error notes this call and goes on.
    #[inline(never)]
    fn leave(&mut self, routine: &Routine, call: Span) -> Outcome {
        match self.reason.take() {
            Some(Reason::Return(value)) => Ok(value),
            Some(Reason::Error(mut error)) if routine.columns.is_none() => {
                error.trace.push(Caller { function: routine.signature.function.to_string(), call });
                Err(self.stop(Reason::Error(error)))
            }
            other => {
                self.reason = other;
                Err(Stop)
            }
        }
    }

    #[cold]
    fn too_deep(&mut self, routine: &Routine, span: Span) -> Stop {
        let error =
            error!("the recursion in `{}` is too deep", routine.signature.function).hint(format!(
                "check that it reaches a case that stops; calls may nest {} deep",
                self.max_depth
            ));
        self.raise(error, span)
    }
}

impl Call<'_> {
    #[inline]
    pub(super) fn run(&mut self, builtin: &Builtin) -> Outcome {
        let result = builtin.invoke(self);
        self.machine.locate(result, self.span)
    }
}

/// About where the native stack now ends.
#[inline(always)]
pub(super) fn stack_address() -> usize {
    let marker = 0u8;
    &raw const marker as usize
}

/// Frames up to this size are the quick ones.
pub(super) const SMALL_FRAME: usize = 4;

/// Emptied by hand, which for numbers is no work, where a drop would be a call for each slot.
struct SmallFrame(ManuallyDrop<[Slot; SMALL_FRAME]>);

impl Drop for SmallFrame {
    #[inline(always)]
    fn drop(&mut self) {
        let owns_memory = |slot: &Slot| matches!(slot, Some(value) if value.owns_memory());
        let [a, b, c, d] = &*self.0;
        if owns_memory(a) || owns_memory(b) || owns_memory(c) || owns_memory(d) {
            empty(&mut *self.0);
        }
    }
}

#[inline(always)]
pub(super) fn with_small_frame(run: impl FnOnce(&mut Frame) -> Outcome) -> Outcome {
    let mut frame = SmallFrame(ManuallyDrop::new([const { None }; SMALL_FRAME]));
    run(&mut *frame.0)
}

#[inline(never)]
fn empty(frame: &mut Frame) {
    frame.iter_mut().filter_map(Option::take).for_each(Value::discard);
}

#[inline(never)]
pub(super) fn with_frame(slots: usize, run: impl FnOnce(&mut Frame) -> Outcome) -> Outcome {
    if slots <= SMALL_FRAME {
        return with_small_frame(run);
    }
    let mut frame: SmallVec<[Slot; 16]> = std::iter::repeat_with(|| None).take(slots).collect();
    let outcome = run(&mut frame);
    empty(&mut frame);
    outcome
}
