//! Completion: names, options, columns, fields and paths.

use super::context::Typing;
use super::meaning::{manual_of_value, value_at, written_manual};
use super::{Cursor, Usage};
use crate::runtime::{Host, Manual, Session, Value};
use crate::syntax::{KEYWORDS, Outline, Span, Token, composed, read_name, spell_name, tokenize};

pub struct Completions {
    /// An offer replaces the bytes from here to the cursor.
    pub start: usize,
    /// Sorted.
    pub offers: Vec<Offer>,
}

pub struct Offer {
    pub text: String,
    pub kind: OfferKind,
}

pub enum OfferKind {
    Keyword,
    Variable,
    Function(Manual),
    /// With its meaning.
    Option(&'static str),
    /// Of a table, a record or a model.
    Field,
    Path,
}

impl Cursor {
    pub fn completions(&self, session: &mut Session) -> Completions {
        let mut offers = match (self.context.typing, self.context.last()) {
            (Typing::Other, _) => Vec::new(),
            (Typing::Text, _) => {
                let columns = self.columns(session).into_iter();
                columns
                    .map(|text| Offer { text, kind: OfferKind::Field })
                    .chain(self.paths(&*session.machine.host))
                    .collect()
            }
            (Typing::Code, Some(Token::Dollar)) => fields(self.columns(session)),
            (Typing::Code, Some(Token::Dot)) => self.members(session),
            (Typing::Code, _) => self.words(session),
        };
        offers.retain(|offer| self.fits(&offer.text));
        offers.sort_by(|a, b| a.text.cmp(&b.text));
        offers.dedup_by(|a, b| a.text == b.text);
        Completions { start: self.context.start, offers }
    }

    fn fits(&self, word: &str) -> bool {
        let typed = composed(self.context.typed().trim_start_matches('`'));
        composed(word.trim_start_matches('`')).starts_with(&*typed)
    }

    fn words(&self, session: &mut Session) -> Vec<Offer> {
        if self.context.is_in_formula() {
            return fields(self.columns(session));
        }
        let has_letters = !self.context.typed().is_empty();
        let starts_argument = self.context.starts_item_of(Token::ParenOpen);
        let mut offers = if starts_argument { self.options(session) } else { Vec::new() };
        if has_letters || offers.is_empty() {
            offers.extend(self.names(session));
            offers
                .extend(KEYWORDS.map(|word| Offer { text: word.into(), kind: OfferKind::Keyword }));
        }
        // The argument may turn out to be a formula.
        if has_letters && starts_argument {
            offers.extend(fields(self.columns(session)));
        }
        offers
    }

    /// Those of the call that it does not have yet.
    fn options(&self, session: &mut Session) -> Vec<Offer> {
        let Some(call) = self.call() else { return Vec::new() };
        let usages = self.manual(session, &call.function).map(|manual| Usage::all_of(&manual));
        let parameters = usages.into_iter().flatten().flat_map(|usage| usage.parameters);
        parameters
            .filter(|parameter| parameter.is_option && !call.labels.contains(&parameter.name))
            .map(|option| Offer {
                text: format!("{} = ", option.name),
                kind: OfferKind::Option(option.meaning),
            })
            .collect()
    }

    /// Those of the text, the session and the library.
    fn names(&self, session: &mut Session) -> Vec<Offer> {
        let offset = self.offset as u32;
        let defined =
            self.outline.visible_at(offset).filter(|found| !found.name.span.reaches(offset));
        let mut offers: Vec<Offer> = defined
            .filter(|found| self.fits(&found.name.text))
            .map(|found| named(&found.name.text, written_manual(&self.source, found)))
            .collect();
        offers.extend(session.variables().map(|(name, value)| named(name, manual_of_value(value))));
        offers.extend(self.library_names(session, ""));
        offers
    }

    /// What follows `prefix` in the library's names.
    fn library_names(&self, session: &mut Session, prefix: &str) -> Vec<Offer> {
        let machine = &mut session.machine;
        let names = machine.library.names();
        let offer = |name: &str| {
            let text = name.strip_prefix(prefix).filter(|rest| self.fits(rest))?.to_owned();
            let manual = manual_of_value(&machine.library_value(name)?);
            Some(Offer { text, kind: manual.map_or(OfferKind::Variable, OfferKind::Function) })
        };
        names.into_iter().filter_map(offer).collect()
    }

    /// After `a.b.`
    fn members(&self, session: &mut Session) -> Vec<Offer> {
        let path = self.context.path();
        if let Some(source) = self.imported(session, &path.join(".")) {
            let outline = Outline::of(&source);
            let offers = outline.top_level();
            return offers
                .map(|found| named(&found.name.text, written_manual(&source, found)))
                .collect();
        }
        let value = value_at(session, path.iter().map(String::as_str));
        if let Some(value) = value.filter(|value| !value.is_function()) {
            return fields(field_names(&value));
        }
        let members = self.library_names(session, &format!("{}.", path.join(".")));
        if members.is_empty() { fields(self.used_after(Token::Dot)) } else { members }
    }

    /// Those of the tables that the text names, and those that it has used.
    fn columns(&self, session: &Session) -> Vec<String> {
        let tables = session.variables().filter(|(name, value)| {
            matches!(value, Value::Table(_)) && self.context.mentions(name)
        });
        let columns = tables.flat_map(|(_, table)| field_names(table));
        columns.chain(self.used_after(Token::Dollar)).collect()
    }

    /// The names that follow `mark` elsewhere in the text: all that is known before anything runs.
    fn used_after(&self, mark: Token) -> Vec<String> {
        let name = |pair: &[(Token, Span)]| match *pair {
            [(before, _), (Token::Name, span)] if before == mark => Some(span),
            _ => None,
        };
        let tokens = tokenize(&self.source);
        let spans = tokens.windows(2).filter_map(name);
        spans
            .filter(|span| !span.reaches(self.offset as u32))
            .map(|span| read_name(self.source.slice(span)))
            .collect()
    }

    /// Hidden files are offered only once the dot is typed.
    fn paths(&self, host: &dyn Host) -> Vec<Offer> {
        let typed = self.context.typed();
        let (folder, begun) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let entries = host.list(&self.source.beside(folder).join("."));
        let offer = |(name, is_folder): (String, bool)| {
            let slash = if is_folder { "/" } else { "" };
            (!name.starts_with('.') || begun.starts_with('.'))
                .then(|| Offer { text: format!("{folder}{name}{slash}"), kind: OfferKind::Path })
        };
        entries.into_iter().flatten().flatten().filter_map(offer).collect()
    }
}

fn named(name: &str, manual: Option<Manual>) -> Offer {
    let kind = manual.map_or(OfferKind::Variable, OfferKind::Function);
    Offer { text: spell_name(name).into_owned(), kind }
}

fn fields(names: Vec<String>) -> Vec<Offer> {
    names.iter().map(|name| Offer { kind: OfferKind::Field, ..named(name, None) }).collect()
}

fn field_names(value: &Value) -> Vec<String> {
    match value {
        Value::Table(table) => table.names().iter().map(ToString::to_string).collect(),
        Value::Record(record) => record.keys().iter().map(ToString::to_string).collect(),
        Value::Model(model) => model.field_names().into_iter().map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}
