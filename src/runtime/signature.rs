//! Matching arguments to parameters. Early checks and calls, of builtins and of scripts' own
//! functions, all go through `bind`, so they agree.

use crate::data::Text;
use crate::syntax::{Diagnostic, error, list_names, plural};

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub function: Text,
    pub parameters: Vec<Parameter>,
    /// How many parameters may be given by position.
    pub positional: usize,
    /// Takes any number of further positional arguments.
    pub is_variadic: bool,
    /// Takes any further named arguments.
    pub has_rest: bool,
    /// One name may come twice among those.
    pub rest_may_repeat: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Text,
    pub is_required: bool,
}

/// Why arguments do not fit.
pub struct Mismatch {
    pub error: Diagnostic,
    /// The argument at fault, counting the positional ones first.
    pub culprit: Option<usize>,
    pub is_surplus: bool,
}

impl Signature {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// The parameters that are optional, or can only be given by name.
    pub fn option_names(&self) -> impl Iterator<Item = &str> {
        let options = self
            .parameters
            .iter()
            .enumerate()
            .filter(|(place, parameter)| !parameter.is_required || *place >= self.positional);
        options.map(|(_, parameter)| parameter.name.as_str())
    }

    /// For each named argument its parameter, or `None` if it goes to the rest.
    pub fn bind(&self, positional: usize, names: &[&str]) -> Result<Vec<Option<usize>>, Mismatch> {
        if positional > self.positional && !self.is_variadic {
            return Err(Mismatch {
                error: self.surplus(positional),
                culprit: Some(self.positional),
                is_surplus: true,
            });
        }
        let function = &self.function;
        let mut places = Vec::with_capacity(names.len());
        for (index, &name) in names.iter().enumerate() {
            let fault = |error| {
                Err(Mismatch { error, culprit: Some(positional + index), is_surplus: false })
            };
            // Beside a rest, a required parameter's name is free once a position has filled it.
            let is_free = |place: usize| place < positional && self.parameters[place].is_required;
            let place = self.position(name).filter(|&place| !(self.has_rest && is_free(place)));
            if place.is_none() && !self.has_rest {
                let known: Vec<&Text> =
                    self.parameters.iter().map(|parameter| &parameter.name).collect();
                return fault(error!("`{function}` has no option `{name}`").choices(
                    name,
                    "parameters",
                    &known,
                ));
            }
            if place.is_some_and(|place| place < positional.min(self.positional))
                || (place.is_some() || !self.rest_may_repeat) && names[..index].contains(&name)
            {
                return fault(error!("`{name}` is given twice in this call of `{function}`"));
            }
            places.push(place);
        }
        let later = self.parameters.iter().enumerate().skip(positional);
        let absent = later
            .filter(|(place, parameter)| parameter.is_required && !places.contains(&Some(*place)));
        let absent: Vec<&Text> = absent.map(|(_, parameter)| &parameter.name).collect();
        if absent.is_empty() {
            return Ok(places);
        }
        let error = error!("this call of `{function}` lacks {}", list_names(&absent));
        Err(Mismatch { error, culprit: None, is_surplus: false })
    }

    fn surplus(&self, given: usize) -> Diagnostic {
        let (function, most) = (&self.function, plural(self.positional, "argument"));
        match self.parameters.get(self.positional) {
            Some(option) => error!("`{function}` takes {most} by position, but got {given}")
                .hint(format!("its options go by name, as in `{} = …`", option.name)),
            None if self.has_rest => {
                error!("`{function}` takes {most} by position, but got {given}")
                    .hint("give the others a name, as in `name = …`")
            }
            None => error!("`{function}` takes {most}, but got {given}"),
        }
    }
}
