//! The one error type. Inner code states the facts and a remedy; callers add the position.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use super::Span;

/// Boxed, so that a `Result` is hardly wider than its value.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub message: String,
    pub span: Option<Span>,
    pub hints: Vec<String>,
    /// The calls that led here, innermost first.
    pub trace: Vec<Caller>,
    /// The user asked to stop, so `attempt` lets it through.
    pub is_interruption: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    pub function: String,
    pub call: Span,
}

impl Diagnostic {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    pub fn interruption() -> Self {
        let mut diagnostic = Self::new("interrupted");
        diagnostic.is_interruption = true;
        diagnostic
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Says where in the data the fault lies: "in column `x`: …".
    pub fn within(mut self, place: impl std::fmt::Display) -> Self {
        if !self.is_interruption {
            self.message = format!("in {place}: {}", self.message);
        }
        self
    }

    /// Sets the position, unless code nearer to the cause already has.
    pub fn at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    /// Offers the candidate that `typed` is probably a typo of, if there is one.
    pub fn suggest<S: AsRef<str>>(
        self,
        typed: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        match nearest(typed, candidates) {
            Some(name) => self.hint(format!("did you mean `{}`?", name.as_ref())),
            None => self,
        }
    }

    /// Like `suggest`, and also lists the candidates, which are the `plural`.
    pub fn choices<S: AsRef<str>>(self, typed: &str, plural: &str, candidates: &[S]) -> Self {
        if candidates.is_empty() {
            return self;
        }
        let mut names = candidates.iter().map(S::as_ref);
        let goes_on =
            |name: &&str| name.strip_prefix(typed).is_some_and(|rest| rest.starts_with('.'));
        match names.find(goes_on).filter(|_| plural == "columns") {
            Some(name) => {
                self.hint(format!("a name with a dot goes in backticks: $`{name}`, or t.`{name}`"))
            }
            None => self.suggest(typed, candidates),
        }
        .hint(format!("the {plural} are {}", list_names(candidates)))
    }

    /// The message and its hints, without a position.
    pub fn plain_text(&self) -> String {
        let with_hint = |text, hint| format!("{text}\nHelp: {hint}");
        printable(&self.hints.iter().fold(self.message.clone(), with_hint)).into_owned()
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// `error!("no column {name}")` makes a `Diagnostic`.
macro_rules! error {
    ($($format:tt)*) => { $crate::syntax::Diagnostic::new(format!($($format)*)) };
}
pub(crate) use error;

/// Control characters are spelt out, but for those `kept`, so that no text can steer a terminal.
pub fn spell_controls<'t>(text: &'t str, kept: &[char]) -> Cow<'t, str> {
    let is_spelt = |character: char| character.is_control() && !kept.contains(&character);
    if !text.contains(is_spelt) {
        return text.into();
    }
    let mut spelt = String::with_capacity(text.len());
    for character in text.chars() {
        if is_spelt(character) {
            spelt.extend(character.escape_debug())
        } else {
            spelt.push(character)
        }
    }
    spelt.into()
}

/// Safe for a terminal, with its lines and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    spell_controls(text, &['\n', '\t'])
}

fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = typed.to_lowercase();
    let length = typed.chars().count();
    let allowed = (length + 1) / 3;
    let close = candidates.into_iter().filter_map(|candidate| {
        let name = candidate.as_ref().to_lowercase();
        if name.chars().count().abs_diff(length) > allowed {
            return None;
        }
        let distance = strsim::osa_distance(&typed, &name);
        (distance <= allowed).then_some((distance, name, candidate))
    });
    close.min_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1))).map(|(_, _, candidate)| candidate)
}

/// "`a`, `b` and `c`", cut short when there are many.
pub fn list_names<S: AsRef<str>>(names: &[S]) -> String {
    list(names.iter().map(|name| format!("`{}`", name.as_ref())))
}

/// "a, b and c", cut short when there are many.
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 20;
    let count = items.len();
    let mut items: Vec<String> = items.take(SHOWN).collect();
    if count > SHOWN {
        items.push(format!("{} more", count - SHOWN));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// "1 row", "2 rows", "3 classes".
pub fn plural(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
