//! A function's ways to be called, parameter by parameter.

use std::ops::Range;

use super::OpenCall;
use crate::runtime::Manual;
use crate::syntax::{Source, Span, Token, read_name, tokenize};

pub struct Usage {
    /// Such as `round(x, digits = 0)`, with every option.
    pub label: String,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: String,
    /// Its place in the label.
    pub bytes: Range<usize>,
    /// Empty unless the manual explains it.
    pub meaning: &'static str,
    /// Whether it is usually given by name.
    pub is_option: bool,
    /// `values...` takes all further positional arguments, and `...options` all named ones.
    takes_positional: bool,
    takes_named: bool,
}

impl Usage {
    pub fn all_of(manual: &Manual) -> Vec<Usage> {
        let options: Vec<&str> = manual.options.iter().map(|&(option, _)| option).collect();
        let labels = manual.usages_with(&options.join(", "));
        labels.into_iter().map(|label| Usage::read(label, manual)).collect()
    }

    fn read(label: String, manual: &Manual) -> Usage {
        let source = Source::detached(&label);
        let (mut parameters, mut item, mut depth) = (Vec::new(), Vec::new(), 0);
        for (token, span) in tokenize(&source) {
            if depth == 1 && matches!(token, Token::Comma | Token::ParenClose) {
                parameters.extend(Parameter::read(&source, &item, manual));
                item.clear();
            } else if depth > 0 {
                item.push((token, span));
            }
            depth += i32::from(token.closer().is_some()) - i32::from(token.is_closer());
        }
        Usage { label, parameters }
    }

    /// The parameter that the argument being typed goes to.
    pub fn active(&self, call: &OpenCall) -> Option<usize> {
        let mut parameters = self.parameters.iter();
        match &call.label {
            Some(label) => parameters
                .clone()
                .position(|parameter| parameter.name == *label && !parameter.takes_named)
                .or_else(|| parameters.position(|parameter| parameter.takes_named)),
            None if !call.labels.is_empty() => None,
            None => parameters
                .take(call.position)
                .position(|parameter| parameter.takes_positional || parameter.takes_named)
                .or((call.position < self.parameters.len()).then_some(call.position)),
        }
    }
}

impl Parameter {
    fn read(source: &Source, tokens: &[(Token, Span)], manual: &Manual) -> Option<Parameter> {
        let (first, last) = (tokens.first()?, tokens.last()?);
        let name = tokens.iter().find(|(token, _)| *token != Token::Ellipsis)?.1;
        let declaration = source.slice(first.1.to(last.1));
        let option = manual.options.iter().find(|(option, _)| *option == declaration);
        Some(Parameter {
            name: read_name(source.slice(name)),
            bytes: source.bytes(first.1.to(last.1)),
            meaning: option.map_or("", |(_, meaning)| meaning),
            is_option: option.is_some() || tokens.iter().any(|(token, _)| *token == Token::Assign),
            takes_positional: last.0 == Token::Ellipsis,
            takes_named: first.0 == Token::Ellipsis,
        })
    }
}
