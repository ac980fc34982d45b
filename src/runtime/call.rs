//! One call of a builtin: its arguments by name, and errors that underline the one at fault.

use std::sync::Arc;

use super::signature::Signature;
use super::{FromValue, Host, Machine, Result, Value};
use crate::data::{Text, number};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::random::Random;
use crate::syntax::{Author, Diagnostic, Span, error};

/// The option that `Call::random` reads.
pub const SEED: (&str, &str) =
    ("seed = none", "A whole number that gives this call a random stream of its own.");

pub struct Call<'a> {
    pub machine: &'a mut Machine,
    pub(super) signature: &'a Signature,
    /// One for each parameter.
    pub(super) values: &'a mut [Value],
    /// Where each was written, unless it is a default.
    pub(super) spans: &'a [Option<Span>],
    /// Further positional arguments without a name, and further named ones.
    pub extras: Vec<(Option<Text>, Value, Span)>,
    pub span: Span,
}

impl Call<'_> {
    /// The function that was called.
    pub fn name(&self) -> &str {
        &self.signature.function
    }

    #[inline]
    pub fn value(&self, name: &str) -> &Value {
        self.place(name).map_or(&Value::None, |place| &self.values[place])
    }

    /// Moves an argument out, so that its memory can be reused if nobody else holds it.
    pub fn take(&mut self, name: &str) -> Value {
        let place = self.place(name);
        place.map_or(Value::None, |place| std::mem::replace(&mut self.values[place], Value::None))
    }

    /// Puts another value in an argument's place, for a routine that reads it from the call.
    pub fn replace(&mut self, name: &str, value: Value) {
        if let Some(place) = self.place(name) {
            self.values[place] = value;
        }
    }

    /// A misspelt name would read as `none`, and the option be accepted and ignored.
    #[inline]
    fn place(&self, name: &str) -> Option<usize> {
        debug_assert!(self.declares(name), "`{}` does not declare `{name}`", self.name());
        self.signature.position(name)
    }

    /// For a routine that several functions or forms share: whether this one has the parameter.
    pub fn declares(&self, name: &str) -> bool {
        self.signature.position(name).is_some()
    }

    /// `has`, in such a routine.
    pub fn has_declared(&self, name: &str) -> bool {
        self.declares(name) && self.has(name)
    }

    /// `optional`, in such a routine.
    pub fn optional_declared<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Self, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        self.has_declared(name).then(|| read(self, name)).transpose()
    }

    /// The first argument, whatever its name.
    pub fn first(&self) -> &str {
        &self.signature.parameters[0].name
    }

    pub fn parameters(&self) -> Vec<Text> {
        self.signature.parameters.iter().map(|parameter| Text::from(&*parameter.name)).collect()
    }

    /// Whether it is anything but `none`.
    pub fn has(&self, name: &str) -> bool {
        !self.value(name).is_none()
    }

    /// Whether the caller wrote it, with a value other than `none`.
    pub fn was_given(&self, name: &str) -> bool {
        self.has(name) && self.span_of(name).is_some()
    }

    /// Whichever of two names this form uses for one parameter.
    pub fn either(&self, name: &'static str, other: &'static str) -> &'static str {
        if self.declares(name) { name } else { other }
    }

    pub fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        T::from_value(self.value(name)).ok_or_else(|| self.wrong(name, T::EXPECTED))
    }

    /// `read` of an argument, unless that is `none`.
    pub fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Self, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        self.has(name).then(|| read(self, name)).transpose()
    }

    /// A number that passes `test`, which `expected` puts into words.
    pub fn number_where(
        &self,
        name: &str,
        expected: &str,
        test: impl Fn(f64) -> bool,
    ) -> Result<f64> {
        f64::from_value(self.value(name))
            .filter(|&number| test(number))
            .ok_or_else(|| self.wrong(name, expected))
    }

    pub fn finite(&self, name: &str) -> Result<f64> {
        self.number_where(name, "a finite number", f64::is_finite)
    }

    pub fn positive(&self, name: &str) -> Result<f64> {
        self.number_where(name, "a number above 0", |number| number > 0.0 && number.is_finite())
    }

    pub fn non_negative(&self, name: &str) -> Result<f64> {
        self.number_where(name, "a number from 0 up", |number| number >= 0.0 && number.is_finite())
    }

    /// From 0 to 1, both included.
    pub fn fraction(&self, name: &str) -> Result<f64> {
        self.number_where(name, "a number from 0 to 1", |number| (0.0..=1.0).contains(&number))
    }

    /// Between 0 and 1, neither included.
    pub fn strict_fraction(&self, name: &str) -> Result<f64> {
        self.number_where(name, "a number between 0 and 1", |number| number > 0.0 && number < 1.0)
    }

    /// A whole number from 1 up.
    pub fn count(&self, name: &str) -> Result<usize> {
        let is_count = |value| number::whole(value).is_some_and(|count| count >= 1);
        Ok(self.number_where(name, "a whole number from 1 up", is_count)? as usize)
    }

    pub fn function(&self, name: &str) -> Result<Value> {
        Some(self.value(name))
            .filter(|value| value.is_function())
            .cloned()
            .ok_or_else(|| self.wrong(name, "a function"))
    }

    /// What a text argument stands for.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let typed = Text::from_value(self.value(name)).unwrap_or_default();
        choices.iter().find(|(word, _)| **word == *typed).map(|&(_, choice)| choice).ok_or_else(
            || {
                let words: Vec<String> =
                    choices.iter().map(|(word, _)| format!("\"{word}\"")).collect();
                let expected = match words.split_last() {
                    Some((last, others)) if !others.is_empty() => {
                        format!("{} or {last}", others.join(", "))
                    }
                    _ => words.concat(),
                };
                self.wrong(name, &expected).suggest(&typed, choices.iter().map(|(word, _)| word))
            },
        )
    }

    /// An error if any of these options was given, since here it would have no effect.
    pub fn refuse(&self, names: &[&str], reason: &str) -> Result<()> {
        match names.iter().find(|name| self.was_given(name)) {
            Some(name) => Err(self.blame(name, error!("`{name}` {reason}").hint("leave it out"))),
            None => Ok(()),
        }
    }

    #[cold]
    pub fn wrong(&self, name: &str, expected: &str) -> Diagnostic {
        let found = self.value(name).describe();
        self.blame(name, error!("`{}` needs {expected} for `{name}`, but got {found}", self.name()))
    }

    /// Points an error at an argument.
    pub fn blame(&self, name: &str, error: Diagnostic) -> Diagnostic {
        error.at(self.span_of(name).unwrap_or(self.span))
    }

    /// Points a result's error at an argument.
    pub fn about<T>(&self, name: &str, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.blame(name, error))
    }

    /// An argument as the user wrote it, unless another function passed it on.
    pub fn written(&self, name: &str) -> Option<&str> {
        let span = self.span_of(name).filter(|&span| span != self.span)?;
        let source = self.machine.sources.containing(span);
        (source.author == Author::User).then(|| source.slice(span))
    }

    fn span_of(&self, name: &str) -> Option<Span> {
        self.spans[self.signature.position(name)?]
    }

    /// Calls a function that was passed in.
    pub fn apply(&mut self, function: &Value, arguments: &[Value]) -> Result<Value> {
        self.machine.apply(function, arguments, self.span)
    }

    /// The host, as the script that makes this call sees its files.
    pub fn files(&self) -> Arc<dyn Host> {
        let Machine { host, sources, .. } = &*self.machine;
        host.acting_for(&sources.containing(self.span).name).unwrap_or_else(|| host.clone())
    }

    /// For the memory budget and interruption.
    pub fn monitor(&self) -> &dyn Monitor {
        &*self.machine.host
    }

    /// A monitor that also shows progress.
    pub fn task(&self) -> Box<dyn Monitor> {
        self.machine.host.clone().task(self.name())
    }

    /// A stream of its own if `seed` was given, otherwise one drawn from the script's.
    pub fn random(&mut self) -> Result<Random> {
        Ok(match self.optional("seed", Call::get)? {
            Some(seed) => Random::new(seed).fork(),
            None => self.machine.random.fork(),
        })
    }
}
