//! What a name stands for: a definition in the text or in a file that it imports, a variable of
//! the session, or a function of the library.

use super::{Cursor, Word, WordKind};
use crate::library;
use crate::runtime::{Manual, Session, Value};
use crate::syntax::{Binding, Definition, Outline, Source, decode_program};
use crate::view::Document;

impl Cursor {
    /// The page on the name at the cursor, or else on the call around it.
    pub fn help(&self, session: &mut Session) -> Option<Document> {
        let on_word = self.word().and_then(|word| match &word.kind {
            WordKind::Label(_) => None,
            _ => self.manual_of(session, &word).map(|manual| manual.document()).or_else(|| {
                let value = session.lookup(&word.name)?;
                library::manual_of(&mut session.machine, &word.name, Some(value)).ok()
            }),
        });
        on_word.or_else(|| Some(self.manual(session, &self.call()?.function)?.document()))
    }

    /// The manual of a word, unless it is a variable's name here.
    pub fn manual_of(&self, session: &mut Session, word: &Word) -> Option<Manual> {
        let is_variable = match self.definition(session, word) {
            Some((_, definition)) => !matches!(definition.binding, Binding::Function(_)),
            None => session.lookup(&word.name).is_some_and(|value| !value.is_function()),
        };
        let is_called = matches!(word.kind, WordKind::Callee);
        self.manual(session, &word.name).filter(|_| is_called || !is_variable)
    }

    /// The manual of the function that a call of `name` would reach.
    pub fn manual(&self, session: &mut Session, name: &str) -> Option<Manual> {
        let written = match self.imported_member(session, name) {
            Some((source, definition)) => written_manual(&source, &definition),
            None => self.local(name).and_then(|found| written_manual(&self.source, found)),
        };
        written.or_else(|| {
            let variable = value_at(session, name.split('.')).as_ref().and_then(manual_of_value);
            variable.or_else(|| {
                let machine = &mut session.machine;
                manual_of_value(
                    &machine.library.contains(name).then(|| machine.library_value(name))??,
                )
            })
        })
    }

    /// Where a word is defined, and the source of that if it is not the cursor's own.
    pub fn definition(
        &self,
        session: &Session,
        word: &Word,
    ) -> Option<(Option<Source>, Definition)> {
        let find = |name: &str| match self.imported_member(session, name) {
            Some((source, definition)) => Some((Some(source), definition)),
            None => Some((None, self.local(name)?.clone())),
        };
        match &word.kind {
            WordKind::Value => find(&word.name),
            // In `mean = mean(x)`, the call goes past the variable to the library.
            WordKind::Callee => find(&word.name).filter(|(_, definition)| {
                !matches!(definition.binding, Binding::Variable)
                    || !session.machine.library.contains(&word.name)
            }),
            WordKind::Label(function) => {
                let (source, definition) = find(function)?;
                let Binding::Function(span) = definition.binding else { return None };
                let outline = Outline::of(source.as_ref().unwrap_or(&self.source));
                let parameter = outline.visible_at(span.end).find(|found| {
                    matches!(found.binding, Binding::Parameter) && found.name.text == word.name
                });
                Some((source, parameter?.clone()))
            }
        }
    }

    /// The file that the text imports as `alias`.
    pub(super) fn imported(&self, session: &Session, alias: &str) -> Option<Source> {
        let Binding::Import(path) = &self.local(alias)?.binding else { return None };
        let path = self.source.beside(path);
        let name = path.display().to_string();
        let text = decode_program(&session.machine.host.read_program(&path).ok()?, &name).ok()?;
        Some(Source::named(&name, &text))
    }

    fn imported_member(&self, session: &Session, name: &str) -> Option<(Source, Definition)> {
        let (alias, member) = name.split_once('.')?;
        let source = self.imported(session, alias)?;
        let outline = Outline::of(&source);
        let definition = outline.top_level().filter(|found| found.name.text == member).last()?;
        Some((source, definition.clone()))
    }

    fn local(&self, name: &str) -> Option<&Definition> {
        self.outline.find(name, self.offset as u32)
    }
}

pub(super) fn written_manual(source: &Source, definition: &Definition) -> Option<Manual> {
    let Binding::Function(span) = definition.binding else { return None };
    Some(Manual::of_written(source, span))
}

pub(super) fn manual_of_value(value: &Value) -> Option<Manual> {
    match value {
        Value::Builtin(builtin) => Some(builtin.manual.clone()),
        Value::Function(closure) => Some(closure.manual()),
        _ => None,
    }
}

/// The session's `a.b.c`.
pub(super) fn value_at<'p>(
    session: &mut Session,
    mut path: impl Iterator<Item = &'p str>,
) -> Option<Value> {
    let root = session.lookup(path.next()?)?;
    path.try_fold(root, |value, name| value.field(name).ok())
}
