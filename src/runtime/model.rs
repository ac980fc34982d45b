//! What every fitted model answers to.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use super::{Call, Record, Result, Value};
use crate::data::Stored;
use crate::syntax::{error, list_names};
use crate::view::Document;

/// The library functions whose meaning depends on the model that they are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Predict,
    Probability,
    Scores,
    Transform,
    Evaluate,
    Forecast,
    Recommend,
    Explain,
    Contributions,
    Plot,
}

/// A model is immutable, and exists only once it has been fitted.
pub trait Model: Any + Stored {
    /// The function that fits it.
    fn name(&self) -> &'static str;

    fn summary(&self) -> Result<Document>;

    fn fields(&self) -> Fields<'_>;

    fn verbs(&self) -> Vec<Verb>;

    /// The verbs' options that mean something for it. Any other is refused.
    fn verb_options(&self) -> &'static [&'static str];

    /// Carries out one of `verbs`, with the arguments of its call.
    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value>;
}

type Getter<'m> = Box<dyn Fn() -> Result<Value> + 'm>;

/// A model's fields, each worked out only when it is read.
#[derive(Default)]
pub struct Fields<'m>(Vec<(&'static str, Getter<'m>)>);

impl<'m> Fields<'m> {
    pub fn with<T: Into<Value>>(self, name: &'static str, get: impl Fn() -> T + 'm) -> Self {
        self.try_with(name, move || Ok(get()))
    }

    pub fn try_with<T: Into<Value>>(
        mut self,
        name: &'static str,
        get: impl Fn() -> Result<T> + 'm,
    ) -> Self {
        self.0.push((name, Box::new(move || get().map(T::into))));
        self
    }

    /// A field that only some fits have.
    pub fn with_some<T: Clone + Into<Value>>(
        self,
        name: &'static str,
        value: &'m Option<T>,
    ) -> Self {
        value.iter().fold(self, |fields, value| fields.with(name, || value.clone()))
    }

    pub fn and(mut self, others: Fields<'m>) -> Self {
        self.0.extend(others.0);
        self
    }
}

/// A model as a value. It remembers the fields that were read, so that a loop may index one.
pub struct Fitted {
    model: Box<dyn Model>,
    known: RefCell<Record>,
}

impl Fitted {
    pub fn field_names(&self) -> Vec<&'static str> {
        self.fields().0.iter().map(|(name, _)| *name).collect()
    }

    pub fn field(&self, name: &str) -> Result<Value> {
        if let Some(value) = self.known.borrow().get(name) {
            return Ok(value.clone());
        }
        let Some((_, get)) = self.fields().0.into_iter().find(|(known, _)| *known == name) else {
            return Err(error!("a model from `{}` has no field `{name}`", self.name()).choices(
                name,
                "fields",
                &self.field_names(),
            ));
        };
        let value = get()?;
        self.known.borrow_mut().set(name.into(), value.clone());
        Ok(value)
    }

    pub fn summary(&self) -> Document {
        self.model
            .summary()
            .unwrap_or_else(|error| Document::titled(self.name()).paragraph(error.plain_text()))
    }

    pub fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        let verbs = self.verbs();
        if verbs.contains(&verb) {
            return self.model.answer(verb, call);
        }
        let names: Vec<String> =
            verbs.iter().map(|verb| format!("{verb:?}").to_lowercase()).collect();
        let error = error!("`{}` does not apply to this model from `{}`", call.name(), self.name());
        Err(error.hint(match names.is_empty() {
            true => format!("its results are in its fields: {}", list_names(&self.field_names())),
            false => format!("it answers to {}", list_names(&names)),
        }))
    }

    pub fn downcast<M: Model>(&self) -> Option<&M> {
        (&*self.model as &dyn Any).downcast_ref()
    }

    pub fn equals(&self, other: &Fitted) -> bool {
        self.name() == other.name() && self.store().equals(&other.store())
    }
}

impl Deref for Fitted {
    type Target = dyn Model;

    fn deref(&self) -> &Self::Target {
        &*self.model
    }
}

impl Value {
    pub fn model(model: impl Model) -> Value {
        Value::Model(Rc::new(Fitted { model: Box::new(model), known: RefCell::default() }))
    }
}
