//! The answers to the editor's questions, with positions as JavaScript counts them.

use std::ops::Range;

use mls::runtime::Session;
use mls::syntax::{Source, highlight, parse, without_syntax_errors};
use mls::tools::assist::{Cursor, Offer, OfferKind, Usage};
use mls::view::html;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::offsets::{byte_at, units};

/// A text with more is not mls, and the editor would drown in them.
const MOST_MISTAKES: usize = 200;

/// Each stretch that has a colour, as its two ends and its class in a report.
pub fn colours(text: &str) -> Json {
    let mut end = 0;
    let coloured = highlight(text).into_iter().filter_map(|(role, stretch)| {
        let start = end;
        end += units(stretch);
        role.filter(|_| end > start).map(|role| json!([start, end, html::class_of_role(role)]))
    });
    coloured.collect()
}

/// What `mls check` finds in the text itself. `session` must be new, so that the text's spans count
/// from 0.
pub fn mistakes(session: &mut Session, name: &str, text: &str) -> Json {
    let mistakes = session.check(name, text).err().unwrap_or_default();
    let own = mistakes.iter().filter_map(|mistake| {
        let span = mistake.span.filter(|span| span.end as usize <= text.len())?;
        let mut found = range(text, span.start as usize..span.end as usize);
        found["message"] = mistake.plain_text().into();
        Some(found)
    });
    own.take(MOST_MISTAKES).collect()
}

/// A cursor in a script, or at the prompt, where the name is empty.
#[derive(Deserialize)]
pub struct Place {
    name: String,
    text: String,
    offset: usize,
}

impl Place {
    /// The top-level statement on the cursor's line, or else the next. One that does not parse
    /// counts as its line, so that running it shows its error.
    pub fn statement(&self) -> Option<Json> {
        let line = self.line();
        let (sound, _) = without_syntax_errors(&Source::detached(&self.text));
        if sound[line.clone()] != self.text[line.clone()] {
            return Some(range(&self.text, line));
        }
        let source = Source::detached(&sound);
        let statements = parse(&source).ok()?;
        let mut places = statements.iter().map(|statement| source.bytes(statement.span));
        places.find(|bytes| bytes.end > line.start).map(|bytes| range(&self.text, bytes))
    }

    pub fn completions(&self, session: &mut Session) -> Json {
        let found = self.cursor().completions(session);
        let offers: Json = found.offers.into_iter().map(offer).collect();
        json!({"from": units(&self.text[..found.start]), "offers": offers})
    }

    /// The function whose name the cursor touches, and its manual.
    pub fn hover(&self, session: &mut Session) -> Option<Json> {
        let cursor = self.cursor();
        let word = cursor.word()?;
        let manual = cursor.manual_of(session, &word)?;
        let mut found = range(&self.text, word.bytes);
        found["html"] = html::render(&manual.document()).into();
        Some(found)
    }

    /// The usage of the call around the cursor, cut around the parameter that is being given.
    pub fn signature(&self, session: &mut Session) -> Option<Json> {
        let cursor = self.cursor();
        let call = cursor.call()?;
        let usages = Usage::all_of(&cursor.manual(session, &call.function)?);
        let fitting = usages.iter().find(|usage| usage.active(&call).is_some());
        let usage @ Usage { label, parameters } = fitting.or(usages.first())?;
        let active = usage.active(&call).map(|index| &parameters[index]);
        let Range { start, end } = active.map_or(0..0, |parameter| parameter.bytes.clone());
        Some(json!({
            "before": label[..start],
            "active": label[start..end],
            "after": label[end..],
            "meaning": active.map_or("", |parameter| parameter.meaning),
        }))
    }

    fn cursor(&self) -> Cursor {
        Cursor::new(&self.name, &self.text, byte_at(&self.text, self.offset))
    }

    fn line(&self) -> Range<usize> {
        let at = byte_at(&self.text, self.offset);
        let start = self.text[..at].rfind('\n').map_or(0, |line_end| line_end + 1);
        start..self.text[at..].find('\n').map_or(self.text.len(), |length| at + length)
    }
}

/// As CodeMirror's `Completion`.
fn offer(Offer { text, kind }: Offer) -> Json {
    let (kind, info) = match kind {
        OfferKind::Function(manual) => ("function", manual.paragraphs().next()),
        OfferKind::Option(meaning) => ("option", Some(meaning.to_owned())),
        OfferKind::Keyword => ("keyword", None),
        OfferKind::Variable => ("variable", None),
        OfferKind::Field => ("property", None),
        OfferKind::Path => ("text", None),
    };
    json!({"label": text, "type": kind, "info": info.unwrap_or_default()})
}

fn range(text: &str, bytes: Range<usize>) -> Json {
    json!({"from": units(&text[..bytes.start]), "to": units(&text[..bytes.end])})
}
